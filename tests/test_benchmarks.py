"""`score` on whole benchmarks: lists of stimuli, plug-ins, failures, the cache and videos."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from making import image, noisy, random_splats, read_csv, save_field, sliding_texture, texture
from studies import field_scene, save_study, splat_scene
from test_metric_values import LAB

from plenoscope.core import open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.formats import pictures, ply
from plenoscope.core.image import write_image
from plenoscope.core.metrics import METRICS
from plenoscope.core.progress import Pace
from plenoscope.render import Engine
from plenoscope.render.scoring import Scorer
from plenoscope.render.scoring.tasks import Means, Task
from plenoscope.viewer.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture
def field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    field_scene(tmp_path)
    return tmp_path / "field"


def pooled(folder, pooling="mean"):
    rows = [row for row in read_csv(folder / "pooled.csv") if row["pooling"] == pooling]
    return {(row["scene"], row["stimulus"], row["metric"]): row for row in rows}


def partly(capsys, *arguments):
    """The output and the message of a run that must finish, but not with everything."""
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    assert ended.value.code == 2
    return capsys.readouterr()


def test_a_list_of_stimuli_gives_its_names_and_the_same_scores(plenoscope, field, tmp_path):
    field_scene(tmp_path, "other", seed=1, splats=False)
    (tmp_path / "stimuli.csv").write_text(
        "Scene;Stimulus;Family;Path\nA;one;coding;field/mild\nA;cloud;splats;field/splats.ply\n\n"
        "B;one;coding;other/harsh\nB;original;reference;other/reference\n"
    )
    plenoscope("score", "stimuli.csv", "--metric", "psnr", "--out", "all")
    plenoscope("score", "other/harsh", "--ref", "other/reference", "--metric=psnr", "--out", "one")
    found = pooled(tmp_path / "all")
    assert [key[:2] for key in found] == [("A", "one"), ("A", "cloud"), ("B", "one")]
    (alone,) = pooled(tmp_path / "one").values()
    assert found["B", "one", "psnr"]["value"] == alone["value"]
    assert "scenes/2-B.html" in (tmp_path / "all/report.html").read_text()


def test_each_view_is_decoded_once_for_all_metrics_and_tests(field, monkeypatch, calls):
    decoded, read = [], pictures.read_image
    monkeypatch.setattr(pictures, "read_image", lambda *a: decoded.append(a[0]) or read(*a))
    comparison = Comparison.open([field / "mild", field / "harsh"], field / "reference")
    decoded.clear()
    Scorer(comparison, Engine()).score_all([METRICS[n] for n in ("psnr", "ssim", "gap", "slow")])
    assert len(decoded) == len(set(decoded)) > 9
    assert len(set(calls())) > 1  # the slow one ran elsewhere


def test_the_list_says_what_is_ready(plenoscope, calls, tmp_path, monkeypatch):
    monkeypatch.setenv("PLENOSCOPE_WEIGHTS", str(tmp_path))
    text = " ".join(plenoscope("score", "--list").split())
    assert all(" ".join([name, METRICS[name].definition]) in text for name in METRICS)
    assert "Lower is better; heatmap; needs a reference, plugged. Ready." in text
    assert "Not ready: absent is missing" in text
    assert "`plenoscope weights lpips` fetches them" in text
    assert "nowhere:METRIC cannot be loaded" in text
    assert METRICS["psnr"].label == "PSNR"


def test_weights_are_fetched_into_a_folder_that_then_serves(plenoscope, field, monkeypatch, calls):
    monkeypatch.setenv("PLENOSCOPE_WEIGHTS", "")
    run = "score", "field/mild", "--ref=field/reference", "--central=1", "--metric=lpips"
    assert "download https://" in plenoscope.refused(*run, "--weights=carried", "--out=out")
    plenoscope("weights", "lpips,dists", "--out", "carried")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    plenoscope(*run, "--weights=carried", "--out=out")
    (row,) = pooled(field.parent / "out").values()
    views = (open_scene(field / name).pictures[4].image() for name in ("reference", "mild"))
    assert float(row["value"]) == pytest.approx(METRICS["lpips"](*views).value, abs=1e-6)
    assert row["library"].startswith("lpips 0.1")
    shutil.rmtree("carried")


def test_failures_are_reported_and_the_rest_finishes(capsys, field, calls, tmp_path):
    shutil.copytree(field / "mild", field / "torn")
    torn = field / "torn/lf_0_2.ppm"
    torn.write_bytes(torn.read_bytes()[:900])
    tests = [field / name for name in ("mild", "harsh", "torn", "absent")]
    options = "--ref", field / "reference", "--metric=psnr,touchy,crash,unready", "--out=out"
    out, err = partly(capsys, "score", *tests, *options)
    assert "Report:" in out
    assert "Traceback" not in err
    for cause in ("ZeroDivisionError: too harsh", "exit status 7", "lf_0_2.ppm", "needs absent"):
        assert cause in err
        assert cause in (tmp_path / "out/report.html").read_text()
    found = {key[1:]: row for key, row in pooled(tmp_path / "out").items()}
    assert len(found) == 16
    assert {key for key, row in found.items() if row["value"]} == {
        *[("mild", metric) for metric in ("psnr", "touchy", "crash")],
        ("harsh", "psnr"),
    }
    assert found["torn", "psnr"]["note"] == "1 failed"
    assert "no such file" in found["absent", "psnr"]["note"]
    views = [r for r in read_csv(tmp_path / "out/views.csv") if r["stimulus"] == "torn"]
    assert sum(bool(row["value"]) for row in views) == 3 * 8


def test_one_scene_of_a_study_may_fail(capsys, tmp_path):
    save_study(tmp_path, [field_scene(tmp_path), splat_scene(tmp_path)])
    shutil.rmtree(tmp_path / "field/reference")
    (tmp_path / "cloud/thin.ply").write_bytes(b"ply\n")
    _, err = partly(capsys, "score", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert "thin.ply" in err
    assert err.count("field/reference") == 1
    valued = {key[:2] for key, row in pooled(tmp_path / "out").items() if row["value"]}
    assert valued == {("cloud", "thinner")}


def test_too_small_is_an_empty_value_with_its_reason(plenoscope, field, tmp_path):
    plenoscope("score", "field/mild", "--ref=field/reference", "--metric=ms-ssim,psnr", "--out=o")
    assert "9 with no value (under 161 pixels a side)" in plenoscope.err
    assert read_csv(tmp_path / "o/views.csv")[0]["note"] == "under 161 pixels a side"
    assert [bool(row["value"]) for row in pooled(tmp_path / "o").values()] == [False, True]


def test_a_metric_with_no_reference_needs_none(plenoscope, tmp_path):
    for name, picture in {"a": texture(96, 64), "b": np.zeros((64, 96, 3))}.items():
        write_image(tmp_path / f"shots/{name}.png", image(picture))
    assert "--ref" in plenoscope.refused("score", tmp_path / "shots", "--out", tmp_path / "o")
    plenoscope("score", tmp_path / "shots", "--metric=piqe", "--out", tmp_path / "o")
    first, second = read_csv(tmp_path / "o/views.csv")
    assert (second["value"], second["note"]) == ("", "flat picture")
    assert pooled(tmp_path / "o")["shots", "shots", "piqe"]["value"] == first["value"]


class TestCache:
    @pytest.fixture
    def run(self, plenoscope, field, calls):
        def run(*options, test="field/mild", ref="field/reference"):
            """The calls that it took, and the views' values."""
            before = len(calls())
            plenoscope("score", test, "--ref", ref, "--metric=slow", "--out=out", *options)
            rows = read_csv(field.parent / "out/views.csv")
            return len(calls()) - before, [row["value"] for row in rows]

        return run

    def test_only_what_has_changed_is_measured_again(self, run, field):
        count, first = run()
        assert count == 9
        shutil.copytree(field, field.with_name("moved"))
        assert run() == run(test="moved/mild", ref="moved/reference") == (0, first)
        changed = field / "mild/lf_0_0.ppm"
        stat = changed.stat()
        shutil.copyfile(field / "harsh/lf_0_0.ppm", changed)
        os.utime(changed, ns=(stat.st_atime_ns, stat.st_mtime_ns))  # the same size and date
        count, second = run()
        assert count == 1
        assert [a == b for a, b in zip(first, second, strict=True)] == [False] + [True] * 8
        assert run("--rescore") == (9, second)

    def test_settings_cameras_and_masks_are_part_of_the_key(self, run, field):
        write_image(field / "mask.png", image(np.ones((97, 129, 3))))
        options = [], ["--color-fit=view"], ["--color-fit=global"], ["--mask=field/mask.png"]
        assert [run(*one)[0] for one in (*options, *options)] == [9] * 4 + [0] * 4
        write_image(field / "mask.png", image(texture(129, 97)))
        assert run(*options[3])[0] == 9

        splats = {"test": "field/splats.ply"}
        seen = [run(**splats), run("--antialiased", **splats)]
        ply.write(field / "splats.ply", random_splats(seed=5))
        seen.append(run(**splats))
        (field / "reference/scene.toml").write_text("[rig]\nbaseline = 0.2\nshift = 0\n")
        seen.append(run(**splats))
        assert len({tuple(values) for _, values in seen}) == 4
        assert run(**splats) == (0, seen[-1][1])

    def test_files_that_change_under_an_open_scene_poison_nothing(self, run, field):
        comparison = Comparison.open([field / "mild", field / "splats.ply"], field / "reference")
        for picture in comparison.tests[0].pictures:
            picture.image()  # as the window keeps them
        shutil.copytree(field / "harsh", field / "mild", dirs_exist_ok=True)
        ply.write(field / "splats.ply", random_splats(seed=5))
        Scorer(comparison, Engine()).score_all([METRICS["slow"]])
        for test in ("field/mild", "field/splats.ply"):
            assert run(test=test)[1] == run("--rescore", test=test)[1]

    def test_a_torn_or_unwritable_cache_costs_only_time(self, run, tmp_path):
        _, first = run()
        for file in (tmp_path / "cache/plenoscope/scores").glob("*/*"):
            file.write_bytes(file.read_bytes()[:70])
        assert run()[1] == first
        assert run() == (0, first)
        shutil.rmtree(tmp_path / "cache")
        (tmp_path / "cache").touch()
        assert run()[1] == first

    @pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT])
    def test_an_interrupted_run_resumes_and_leaves_no_process(self, run, calls, end):
        import psutil

        arguments = [
            "score",
            "field/mild",
            "--ref",
            "field/reference",
            "--metric",
            "slow",
            "--out",
            "out",
        ]
        command = [sys.executable, "-m", "plenoscope.viewer.cli", *arguments]
        # A background job ignores SIGINT, and its children would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command, env=os.environ | {"DAWDLE": "0.4"})
        signal.signal(signal.SIGINT, before)
        with process:
            while len(calls()) < 6 and process.poll() is None:
                time.sleep(0.02)
            helpers = psutil.Process(process.pid).children()
            process.send_signal(end)
        assert process.returncode
        time.sleep(0.3)
        assert all(not h.is_running() or h.status() == psutil.STATUS_ZOMBIE for h in helpers)
        assert 0 < run()[0] < 9


def test_videos_play_the_serpentine_or_the_studys_own_path(plenoscope, tmp_path):
    views = sliding_texture(3, 3, step=2)
    save_field(tmp_path / "s/reference", views)
    save_field(tmp_path / "s/test", noisy(views, 0.1))
    LAB.save(tmp_path / "lab.json")
    fields = [open_scene(tmp_path / "s" / name) for name in ("reference", "test")]

    def expected(name, order, rate, size=(128, 96)):
        pairs = [[field.pictures[view].image().middle(size) for field in fields] for view in order]
        return METRICS[name].bound(METRICS[name].video, LAB)(iter(pairs), len(order), rate).value

    options = (
        "--metric=vmaf,cvvdp,psnr",
        "--display",
        tmp_path / "lab.json",
        "--out",
        tmp_path / "o",
    )
    plenoscope("score", tmp_path / "s/test", "--ref", tmp_path / "s/reference", *options)
    found = pooled(tmp_path / "o", "video")
    assert [key[2] for key in found] == ["vmaf", "cvvdp"]
    for (_, _, name), row in found.items():
        serpentine = expected(name, [0, 1, 2, 5, 4, 3, 6, 7, 8], 10)
        assert float(row["value"]) == pytest.approx(serpentine, abs=1e-4)
    assert row["display"].startswith("lab: 37.9")
    vmaf = [float(r["value"]) for r in read_csv(tmp_path / "o/views.csv") if r["metric"] == "vmaf"]
    assert vmaf[0] > min(vmaf)  # a first frame has no motion, which would make it the worst

    stimuli = [{"name": "test", "path": "s/test"}]
    scenes = [{"name": "s", "reference": "s/reference", "stimulus": stimuli}]
    save_study(tmp_path, scenes, viewing={"stride": 2, "rate": 24, "crop": [100, 80]})
    plenoscope("score", tmp_path / "study.toml", *options)
    row = pooled(tmp_path / "o", "video")["s", "test", "cvvdp"]
    assert float(row["value"]) == pytest.approx(
        expected("cvvdp", [0, 2, 8, 6], 24, (100, 80)), abs=1e-4
    )
    assert row["views"] == "4"


def test_the_memory_budget_limits_the_processes_and_not_the_cores(field, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    comparison = Comparison.open([field / "mild"], field / "reference")
    tasks = [Task(view, {0: [METRICS["mad"]]}) for view in range(9)]
    for memory, processes, threads in (64e9, 8, 1), (2.5e9, 2, 4), (1e8, 1, 8):
        _, terms = Means(8, int(memory)).share_out(comparison, tasks)
        assert (terms.processes, terms.threads) == (processes, threads)


def test_the_time_left_forgets_a_leap_at_the_start():
    clock = iter(np.arange(0, 999, 2.0))
    pace = Pace(lambda: next(clock))
    said = [pace.remaining("Scoring", done, 1000) for done in (0, 500, *range(501, 511))]
    assert (said[0], said[-1]) == ("", "16 min left")
