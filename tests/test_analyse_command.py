"""`analyse` from end to end, and tables as people save them."""

import base64
import re

import numpy as np
import pytest
from making import read_csv
from panels import panel, true_scores
from PySide6.QtGui import QDesktopServices
from studies import field_scene, save_study, splat_scene

from plenoscope.core import InputError
from plenoscope.core.stats.vote_tables import read_votes
from plenoscope.render import Engine
from plenoscope.viewer.window import app
from plenoscope.viewer.window.launcher import Launcher
from plenoscope.viewer.window.settings import Settings
from plenoscope.viewer.window.sources import Sources

RATINGS = "observer,lab,scene,stimulus,score\n1,north,shop,x265,2.5\n2,north,shop,x265,-1\n"
PAIRS = "observer,scene,a,b,choice\n1,shop,x,y,a\n2,shop,x,y,b\n"


def read(tmp_path, text):
    (tmp_path / "v.csv").write_bytes(text.encode())
    votes = read_votes([tmp_path / "v.csv"])
    return votes.ratings.to_numpy().tolist(), votes.pairs.to_numpy().tolist()


@pytest.mark.parametrize(
    ("clean", "saved"),
    [
        (
            RATINGS,
            "\ufeffVotes, May;;\r\n\r\n Score ;OBSERVER;Lab;scene;stimulus;\r\n"
            "2,5;1;north;shop;x265;\r\n;;;;;\r\n−1; 2 ;North;SHOP;X265\r\n",
        ),
        (PAIRS, 'sep=\t\nObserver\tScene\tA\tB\tChoice\n1\t"shop"\tx\ty\tA \n\n2\tshop\tx\ty\ty'),
    ],
)
def test_a_spreadsheet_s_table_reads_as_the_clean_one(tmp_path, clean, saved):
    assert read(tmp_path, saved) == read(tmp_path, clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RATINGS.replace("2.5", "2,5"), "line 2: has more cells"),
        (RATINGS.replace("-1", ""), "line 3: score is empty"),
        (RATINGS.replace("-1", "n/a"), "line 3: score is 'n/a'"),
        (RATINGS.replace("2,north", "2,"), "line 3: has no lab"),
        (PAIRS.replace("y,b", "y,left"), "line 3: choice is 'left'"),
        (PAIRS.replace("x,y,b", "x,X,b"), "line 3: compares x with itself"),
        (RATINGS.replace("lab", "mode"), "line 2: mode is 'north'"),
        (PAIRS.replace("x,y,b", "B,A,A"), "line 3: choice A is a name and a column"),
        (PAIRS.replace("choice", "winner"), "no header row"),
    ],
)
def test_a_doubtful_row_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_one_code_in_two_labs_is_two_people(tmp_path):
    ratings = read(tmp_path, RATINGS.replace("2,north", "1,south"))[0]
    assert [row[0] for row in ratings] == ["north/1", "south/1"]


def test_names_stay_text_and_inputs_are_kept(tmp_path, plenoscope):
    votes = panel("ratings", {"passive": true_scores(1)}, 5, np.random.default_rng(0)).ratings
    odd = {"coding-0": "<script>alert(1)</script>", "coding-1": "=1+1", "coding-2": r"$\nope$ 图"}
    votes.replace(odd).to_csv(tmp_path / "scores.csv", index=False)
    assert "would be replaced" in plenoscope.refused(
        "analyse", tmp_path / "scores.csv", "--out", tmp_path
    )
    plenoscope("analyse", tmp_path / "scores.csv", "--out", tmp_path / "out")
    assert "only 5" in plenoscope.err
    assert "<script>alert" not in (tmp_path / "out/report.html").read_text()
    assert "<script>" not in (tmp_path / "out/figures/scores.svg").read_text()
    assert "'=1+1" in {row["stimulus"] for row in read_csv(tmp_path / "out/scores.csv")}


@pytest.fixture
def study(tmp_path, plenoscope):
    scenes = [field_scene(tmp_path, name, seed) for seed, name in enumerate("ab")]
    scenes.append(splat_scene(tmp_path, pitch=0))
    for scene in scenes:
        for i, stimulus in enumerate(scene["stimulus"]):
            stimulus |= {
                "bpp": 1 / (i + 1),
                "family": "coding" if "." not in stimulus["path"] else "splats",
            }
    file = save_study(tmp_path, scenes, modes=["passive", "interactive"], pairs={"bins": [-3]})
    plenoscope("study", "simulate", file.path, "--observers", 12, "--labs", 2)
    plenoscope("score", file.path, "--out", tmp_path / "study.scores")
    return file.path


def test_a_simulated_study_gives_the_full_report_and_its_export_the_same(study, plenoscope):
    out, folder = study.parent / "out", study.parent
    options = "--metrics", folder / "study.scores/pooled.csv", "--resamples", 100
    assert "--simulated" in plenoscope.refused("analyse", study, "--out", out)
    assert "simulated observers" in plenoscope(
        "analyse", study, "--simulated", "--out", out, *options
    )
    page = (out / "report.html").read_text()
    figures = [base64.b64decode(code) for code in re.findall(r'base64,([^"]+)"', page)]
    assert len(figures) == len(list(out.glob("figures/*.svg"))) == 8
    assert all(b"SIMULATED OBSERVERS" in figure for figure in figures)
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert {row["pooling"] for row in read_csv(out / "metric_fits.csv")} >= {"mean", "dwell"}
    assert [row["family"] for row in read_csv(out / "modes.csv")] == ["coding", "splats"]
    assert len(list(folder.glob("study.scores/scenes/*.html"))) == 3

    plenoscope("study", "export", study, "--simulated", "--out", folder / "votes")
    tables = folder / "votes/ratings.csv", folder / "votes/pairs.csv"
    plenoscope("analyse", *tables, "--out", folder / "again", *options)
    assert (folder / "again/modes.csv").read_text() == (out / "modes.csv").read_text()


def test_the_window_opens_a_study_s_report(study, qtbot, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    qtbot.addWidget(window := app.open_window(Sources(), None, Engine("cpu"), Settings()))
    launcher = Launcher(window, window.workspace)
    launcher.report(study)
    qtbot.waitUntil(lambda: bool(opened), timeout=120_000)
    assert opened[0].toLocalFile() == str(study.with_suffix(".report") / "report.html")
    assert read_csv(study.with_suffix(".report") / "metric_fits.csv")
    launcher.report(study.with_name("none.toml"))
    qtbot.waitUntil(window.banner.isVisible, timeout=60_000)
    assert "none.toml: cannot be read" in window.banner.message.text()


def test_rejected_observers_are_told_of_at_the_top(tmp_path, plenoscope):
    votes = panel("ratings", {"passive": true_scores()}, 5, np.random.default_rng(0), 0.1).ratings
    votes.loc[votes["observer"] == "simulated-0", "score"] *= -1
    votes.to_csv(tmp_path / "votes.csv", index=False)
    plenoscope("analyse", tmp_path / "votes.csv", "--screen", "spearman", "--out", tmp_path / "out")
    top = (tmp_path / "out/report.html").read_text().partition("<section>")[0]
    assert "Screening rejected 1 of 5 observers" in top
