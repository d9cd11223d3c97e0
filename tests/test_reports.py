"""What `score` writes for people: rate against quality, the overview, and whose page is whose."""

import re
from pathlib import Path

import numpy as np
import pytest
from making import image, random_splats, read_csv, ring_capture, save_field
from studies import save_study

from plenoscope.core.formats import ply
from plenoscope.core.image import write_image
from plenoscope.core.metrics import METRICS
from plenoscope.core.metrics.pooling import MEAN
from plenoscope.core.stats.rate import method_of
from plenoscope.viewer.report.rates import Chart

GREY = np.full((2, 2, 24, 32, 3), 100 / 255)
# Each is off by so many levels. At every level, b takes half of a's bits.
CODED = {"a-0.4": 2, "a-0.1": 8, "a-0.2": 4, "b-0.05": 8, "b-0.1": 4, "b-0.2": 2}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def list_stimuli(*scenes):
    rows = ["scene,stimulus,family,path,bpp"]
    save_field(Path("reference"), GREY)
    for name, levels in CODED.items():
        save_field(Path("s", name), GREY + levels / 255)
    for scene in scenes:
        rows += [f"{scene},reference,reference,../reference,", f"{scene},raw,other,a-0.1,n/a"]
        rows += [f"{scene},{name},coding,{name},{name[2:]}" for name in CODED]
    Path("s/stimuli.csv").write_text("\n".join(rows))


def test_two_codecs_of_one_family_get_their_own_curves(plenoscope, monkeypatch):
    list_stimuli("grey")
    drawn, files = [], Chart.files
    monkeypatch.setattr(Chart, "files", lambda chart: drawn.append(chart) or files(chart))
    said = plenoscope("score", "s", "--metric=psnr", "--out=o")
    psnrs = 20 * np.log10(255 / np.array([8, 4, 2]))
    assert list(drawn[0].curves) == ["a", "b"]
    assert drawn[0].curves["a"] == pytest.approx(np.column_stack([[0.1, 0.2, 0.4], psnrs]))
    (row,) = read_csv(Path("o/rates/bd_rates.csv"))
    assert (row["curve"], row["anchor"], float(row["bd_rate"])) == ("b", "a", pytest.approx(-50))
    pdf = Path("o/rates/psnr.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    rows = {row["stimulus"]: row for row in read_csv(Path("o/pooled.csv"))}
    assert (rows["raw"]["bpp"], rows["b-0.05"]["bpp"]) == ("", "0.05")
    assert rows["raw"]["reference"] == "reference"
    assert re.search(r"a-0.1 +0.1 +psnr .* lf_0_0 +30.07 dB", said)
    plenoscope("score", "s", "--metric=psnr", "--out=o")
    assert Path("o/rates/psnr.pdf").read_bytes() == pdf
    assert "was there" not in plenoscope.out


def test_a_bd_rate_has_the_same_sign_where_lower_scores_are_better():
    points = np.array([[0.1, 0.3], [0.2, 0.2], [0.4, 0.1]])
    chart = Chart(METRICS["gmsd"], MEAN, "", {"a": points, "b": points * (0.8, 1)})
    assert list(chart.bd_rates()) == [("b", "a", pytest.approx(-20), "")]


def test_a_bd_rate_needs_an_anchor_of_two_points_and_says_what_it_left_out():
    points = np.array([[0.1, 30], [0.2, 33], [0.4, 36]])
    dipping = np.insert(points * (0.5, 1), 2, [0.15, 31], axis=0)
    lone, other = Chart(
        METRICS["psnr"], MEAN, "", {"lone": points[:1], "a": points, "b": dipping}
    ).bd_rates()
    assert lone[:2] == ("lone", "a") and np.isnan(lone[2])
    assert other[:3] == ("b", "a", pytest.approx(-50))
    assert "left out" in other[3]


@pytest.mark.parametrize(
    ("name", "method"),
    [
        *[
            (f"x265{level}", "x265")
            for level in (
                "-0.1",
                "_QP22",
                "qp-37",
                " crf=30",
                "_0.05bpp",
                "-R3",
                "-low",
                "-at-1e-3",
            )
        ],
        *[(name, "") for name in ("x265", "coded-x264", "av1", "ours-v2", "3dgs")],
    ],
)
def test_a_level_is_told_from_a_codecs_name(name, method):
    assert method_of(name) == method


def test_a_lossless_copy_bends_no_curve_and_old_figures_go(plenoscope):
    list_stimuli("grey")
    with Path("s/stimuli.csv").open("a") as file:
        file.write("\ngrey,a-8,coding,../reference,8\ngrey,b-8,coding,../reference,8")
    plenoscope("score", "s", "--metric=psnr", "--out=o")
    assert float(read_csv(Path("o/rates/bd_rates.csv"))[0]["bd_rate"]) == pytest.approx(-50)
    Path("o/rates/psnr-for-the-paper.pdf").touch()
    plenoscope("score", "s/a-0.1", "--ref=reference", "--out=o")
    assert [path.name for path in Path("o/rates").iterdir()] == ["psnr-for-the-paper.pdf"]


def test_a_study_gives_its_rates(plenoscope, tmp_path):
    list_stimuli()
    stimuli = [{"name": name, "path": f"s/{name}", "bpp": float(name[2:])} for name in CODED]
    save_study(tmp_path, [{"name": "grey", "reference": "reference", "stimulus": stimuli}])
    plenoscope("score", "study.toml", "--metric=psnr", "--out=o")
    assert float(read_csv(Path("o/rates/bd_rates.csv"))[0]["bd_rate"]) == pytest.approx(-50)


def test_the_overview_has_every_scenes_scores_and_its_links_lead_somewhere(plenoscope):
    list_stimuli("<b>", "b")
    plenoscope("score", "s", "--metric=psnr", "--pool=mean", "--out=o")
    page = Path("o/report.html").read_text()
    assert "<b>" not in page
    assert page.count(">42.11</td>") == 4
    links = re.findall(r'href="(.*?)#(.*?)"', page)
    assert len(set(links)) == 14
    assert all(f'id="{place}"' in Path("o", file).read_text() for file, place in links)
    assert sorted(path.stem for path in Path("o/rates").glob("*.pdf")) == ["1-b-psnr", "2-b-psnr"]


def test_a_lone_scene_of_a_list_takes_its_own_masks(plenoscope):
    list_stimuli("grey")
    for row, col in np.ndindex(2, 2):
        write_image(Path(f"masks/grey/lf_{row}_{col}.png"), image(np.ones((24, 32, 3))))
    plenoscope("score", "s", "--metric=psnr", "--mask=masks", "--out=o")
    assert {row["mask"] for row in read_csv(Path("o/pooled.csv"))} == {str(Path("masks/grey"))}


def test_commands_that_share_a_folder_keep_each_others_pages(plenoscope):
    ply.write(Path("a.ply"), random_splats(300, 0))
    arguments = "a.ply", "--ref", ring_capture(Path("c"), 4), "--out=o"
    plenoscope("score", *arguments, "--path=c")
    scores = Path("o/report.html").read_text()
    assert "along the path <code>c</code>" in scores
    assert {row["along"] for row in read_csv(Path("o/pooled.csv"))} == {"c"}
    assert "report-score.html" in plenoscope("blame", *arguments)
    plenoscope("scout", *arguments, "--samples=2", "--count=1")
    assert Path("o/report-score.html").read_text() == scores
    assert "most at fault" in Path("o/report-blame.html").read_text()
    assert "worst viewpoints" in Path("o/report.html").read_text()
