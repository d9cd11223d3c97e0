"""A real Dask scheduler with two workers, on loopback."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from making import command, read_csv
from studies import field_scene, save_study, splat_scene

from plenoscope.core.lineup import lineups
from plenoscope.core.metrics import METRICS
from plenoscope.render import Engine
from plenoscope.render.scoring import Scorer
from plenoscope.render.scoring.cluster import Remote, connected


def wait_for(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


@pytest.fixture
def cluster(tmp_path, calls):
    """Its address, and the processes of the scheduler and the workers."""

    def start(*arguments):
        full = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        folder = tmp_path / "site"  # not the client's, so relative paths would not do
        started.append(
            subprocess.Popen(full, env=os.environ | {"DAWDLE": "0.1"}, cwd=folder, **quiet)
        )

    started, file = [], tmp_path / "scheduler.json"
    pages = "--dashboard-address=127.0.0.1:0"
    start("scheduler", "--port=0", pages, f"--scheduler-file={file}")
    try:
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads=1", "--no-nanny", pages)
        yield address, started
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_table_although_a_worker_is_killed(
    cluster, calls, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    save_study(tmp_path, [field_scene(tmp_path), splat_scene(tmp_path, yaw=5, pitch=0)])
    (address, (_, *workers)), metrics = cluster, "--metric=psnr,ssim,iv-psnr,slow,vmaf"
    run = "score", "study.toml", metrics, "--color-fit=global", "--rescore"

    def helpers(worker):
        return {str(child.pid) for child in psutil.Process(worker.pid).children()}

    with ThreadPoolExecutor() as pool:
        running = pool.submit(command, *run, "--out=cluster", f"--scheduler={address}")
        wait_for(lambda: running.done() or all(helpers(w) & set(calls()[10:]) for w in workers))
        assert not running.done(), running.result().stderr
        everyone = helpers(workers[0]) | helpers(workers[1])
        workers[0].kill()
    assert running.result().returncode == 0, running.result().stderr
    assert set(calls()) <= everyone

    assert command(*run, "--out=local").returncode == 0
    for name in ("views.csv", "pooled.csv"):
        assert read_csv(tmp_path / "cluster" / name) == read_csv(tmp_path / "local" / name)
    assert sum(bool(row["value"]) for row in read_csv(tmp_path / "local/views.csv")) > 150

    # A worker that would measure something else is found out.
    (tmp_path / "mine/plugged-2.dist-info").mkdir(parents=True)
    (tmp_path / "mine/plugged-2.dist-info/METADATA").write_text("Name: plugged\nVersion: 2\n")
    points = "[plenoscope.metrics]\ngap = plugged:GAP"
    (tmp_path / "mine/plugged-2.dist-info/entry_points.txt").write_text(points)
    path = f"{tmp_path / 'mine'}{os.pathsep}{os.environ['PYTHONPATH']}"
    options = "--ref=field/reference", "--metric=gap", "--out=other", f"--scheduler={address}"
    refused = command("score", "field/mild", *options, PYTHONPATH=path)
    assert refused.returncode == 2
    assert "other files, weights or versions" in refused.stderr


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_a_lost_scheduler_fails_what_is_left_in_plain_words(cluster, tmp_path):
    (address, (scheduler, *workers)), _ = cluster, field_scene(tmp_path, splats=False)
    (lineup,) = lineups([tmp_path / "field/mild"], tmp_path / "field/reference")
    for worker in workers:
        worker.kill()
    with connected(address, lambda notes: None) as client, ThreadPoolExecutor() as pool:
        scorer = Scorer(lineup.open(), Engine(), means=Remote(client, lineup))
        waiting = pool.submit(scorer.score_all, [METRICS["psnr"]])
        wait_for(lambda: client.futures)
        scheduler.kill()
        sheets = [waiting.result(timeout=60)]
    sheets.append(scorer.score_all([METRICS["psnr"]]))  # as for a later scene
    for sheet in sheets:
        assert [text[:22] for text in sheet.failures(0)["psnr"]] == ["The scheduler was lost"] * 9
