"""Writing and checking a study: `study new`, `study check`, and the courses that settings give."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from making import image, save_capture, save_field, sliding_texture
from studies import field_scene, save_study, scene, splat_scene

from plenoscope.core import Camera, InputError, open_scene
from plenoscope.core.study.route import Pose, Route, Steering
from plenoscope.core.study.settings import Study
from plenoscope.core.study.study_file import StudyFile, differences
from plenoscope.render import Engine
from plenoscope.render.study.survey import Survey

BOTH = ["passive", "interactive"]
PLAIN = """title = "A"
method = "dscs+pc"
modes = ["passive"]

[[scene]]
name = "field"
reference = "field/reference"

[[scene.stimulus]]
name = "mild"
path = "field/mild"

[[scene.stimulus]]
name = "harsh"
path = "field/harsh"
"""


def load(folder, text):
    (folder / "study.toml").write_bytes(text.encode())
    return StudyFile(folder / "study.toml").study


def listed(file):
    return [
        (s.name, s.reference, [(one.name, one.path, one.family, one.bpp) for one in s.stimulus])
        for s in StudyFile(file).study.scene
    ]


def test_new_finds_scenes_in_folders_and_its_comments_are_valid_settings(tmp_path, plenoscope):
    for name in ("a", 'b "#2"'):
        field_scene(tmp_path / "set", name, splats=False)
    (tmp_path / "set/a/mild").rename(tmp_path / "set/a/x265-0.03")
    (tmp_path / "set/a/notes.txt").write_text("")
    out = tmp_path / "study.toml"
    plenoscope("study", "new", tmp_path / "set", "--out", out, "--modes", "Passive, interactive")
    assert "notes.txt" in plenoscope.err
    first, second = listed(out)
    assert first[:2] == ("a", "set/a/reference")
    assert [one[::2] for one in first[2]] == [
        ("harsh",) * 2,
        ("splats",) * 2,
        ("x265-0.03", "x265"),
    ]
    assert second[0] == 'b "#2"'
    assert "6 in 2 scenes" in plenoscope("study", "check", out)
    assert "exists" in plenoscope.refused("study", "new", tmp_path / "set", "--out", out)

    default = StudyFile(out).study
    opened = load(tmp_path, re.sub(r"^# (\w+ = |\[\[q)", r"\1", out.read_text(), flags=re.M))
    changed = {text.partition(" was")[0].split(".")[-1] for text in differences(default, opened)}
    assert changed == {"rate", "central", "crop", "size", "up", "expertise"}  # the examples


@pytest.mark.parametrize(
    "text",
    [
        "scene,stimulus,family,path,bpp\nfield,mild,coding,field/mild,0.03\n",
        "\ufeffMy stimuli;;\r\n\r\nPATH; Scene;Stimulus;bpp;family\r\n;;\r\n"
        "field\\mild;field;mild;0,03;coding\r\n",
        "scene\tstimulus\tfamily\tpath\tbpp\nfield\tgt\t\tfield/reference\t\n"
        "field\tmild\tcoding\tfield/mild\t3e-2",
    ],
)
def test_new_reads_a_table_as_spreadsheets_save_it(tmp_path, plenoscope, text):
    field_scene(tmp_path)
    (tmp_path / "stimuli.csv").write_bytes(text.encode())
    plenoscope("study", "new", tmp_path / "stimuli.csv", "--out", tmp_path / "s.toml")
    stimuli = [("mild", "field/mild", "coding", 0.03)]
    assert listed(tmp_path / "s.toml") == [("field", "field/reference", stimuli)]


def test_a_study_may_be_typed_in_any_case_and_with_windows_paths(tmp_path):
    typed = PLAIN.replace('"dscs+pc"', '"DSCS+PC"').replace('["passive"]', '"Passive"')
    typed = typed.replace("[[scene", "[[Scene").replace('"field/mild"', r"'field\mild'")
    assert load(tmp_path, "\ufeff" + typed.replace("\n", "\r\n")) == load(tmp_path, PLAIN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dscs+pc", "mushra", "line 2: method: Input should be 'dscs+pc'"),
        ('path = "field/harsh"', "pth = 'x'", "line 15: scene.stimulus.pth: is not a setting. Did"),
        ('path = "field/harsh"', "", "line 13: scene.stimulus.path: is missing"),
        ('"harsh"', '"Mild"', "line 14: scene.stimulus.name: 'Mild' is used twice"),
        ('"harsh"', '"reference"', "line 14: scene.stimulus.name: is the reference's name"),
        (
            "field/reference",
            r"field\reference",
            "line 7: scene.reference: holds a line break, or a",
        ),
        ('title = "A"', "grey = 1", "line 1: grey: belongs under another heading"),
        ('title = "A"', "title = A", "not TOML: Invalid value (at line 1"),
        ('title = "A"', "plan.subsets = 3", "line 1: plan.subsets: is more than the 2 stimuli"),
        ('title = "A"', "pairs.bins = [-4]", "the scale runs from -3 to 3"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(tmp_path, PLAIN.replace(old, new))


def test_check_reports_every_broken_stimulus_at_once(tmp_path, plenoscope):
    field_scene(tmp_path)
    load(tmp_path, PLAIN + '[[scene.stimulus]]\nname = "gone"\npath = "nowhere"\n')
    view = tmp_path / "field/mild/lf_2_2.ppm"
    view.write_bytes(view.read_bytes()[:999])
    shutil.rmtree(tmp_path / "field/harsh")
    save_field(tmp_path / "field/harsh", sliding_texture(3, 3))
    lines = plenoscope.refused("study", "check", tmp_path / "study.toml").splitlines()[-3:]
    causes = ("11", "lf_2_2.ppm: is cut short"), ("15", "128x96"), ("18", "no such file")
    for line, (number, cause) in zip(lines, causes, strict=True):
        assert f"line {number}:" in line
        assert cause in line


def survey(folder, scenes, **settings):
    return Survey(save_study(folder, scenes, modes=BOTH, **settings), Engine("cpu"), thorough=True)


def test_a_sub_grid_keeps_the_same_views_of_every_version(tmp_path):
    views = sliding_texture(7, 7)
    save_field(tmp_path / "f/reference", views)
    save_field(tmp_path / "f/centre", views[1:6, 1:6])
    found = survey(tmp_path, [scene("f", "centre")], viewing={"central": 5, "stride": 2})
    route = found.catalogue["f"].routes["passive"]
    played = " ".join(route.views[route.played(step).stop][3:] for step in range(11))
    assert played == "1_1 1_3 1_5 3_5 3_3 3_1 5_1 5_3 5_5 5_3 5_1"
    for name in ("reference", "centre"):
        assert found.clips["f", "interactive", name].picture(2).equals(image(views[1, 5]))


def test_black_views_and_twins_are_pointed_out(tmp_path):
    views = sliding_texture(3, 3)
    views[0, 0] = 0
    for name in ("reference", "copy"):
        save_field(tmp_path / "f" / name, views)
    warnings = "\n".join(survey(tmp_path, [scene("f", "copy")]).warnings)
    assert "1 of its 9 views are black" in warnings
    assert "copy has the same content as reference" in warnings


def test_splats_are_drawn_once_and_again_when_they_change(tmp_path):
    scenes = [field_scene(tmp_path)]
    (first := survey(tmp_path, scenes)).prepare()
    (drawn,) = (tmp_path / "study.frames/cpu").iterdir()  # both modes share it
    assert survey(tmp_path, scenes).to_draw == 0
    camera = open_scene(tmp_path / "field/reference").cameras[5]
    right = Engine("cpu").render(open_scene(tmp_path / "field/splats.ply"), camera).quantised(1023)
    assert first.clips["field", "passive", "splats"].picture(5).equals(right)
    field_scene(tmp_path, seed=1)
    (second := survey(tmp_path, scenes)).prepare()
    assert not second.clips["field", "passive", "splats"].picture(5).equals(right)
    assert not drawn.exists()


def test_a_recorded_path_and_a_start_camera_place_splats(tmp_path):
    cameras = [Camera.with_fov(64, 48).looking_at((x, 0, 0), (0, 0, 4), (0, -1, 0)) for x in (1, 2)]
    for name, camera in zip(("10", "9"), cameras, strict=True):
        camera.save(tmp_path / f"path/{name}.json")
    one = splat_scene(tmp_path) | {"cameras": "path", "start": "path/10.json", "viewing": {}}
    courses = survey(tmp_path, [one]).casts["cloud"].courses
    assert courses["passive"].route.views == ["9", "10"]
    free = courses["interactive"]
    assert free.between(free.route.home).matches(cameras[0])
    turned = free.between(Pose(0, 1, 0, 0))
    assert np.degrees(np.arccos(turned.rotation[2] @ cameras[0].rotation[2])) == pytest.approx(30)
    assert (turned.position - cameras[0].position) @ cameras[0].rotation[0] > 0  # to the right


def test_splats_snap_to_a_capture_s_photos(tmp_path):
    one = splat_scene(tmp_path) | {"reference": "cloud/capture", "viewing": {}}
    cameras = [Camera.with_fov(128, 96).posed((x, 0, 0), np.eye(3)) for x in range(3)]
    save_capture(tmp_path / "cloud/capture", cameras, map(image, sliding_texture(1, 3)[0]))
    course = survey(tmp_path, [one]).casts["cloud"].courses["interactive"]
    assert (course.route.shape, course.route.free) == ((1, 3), False)
    assert course.cameras[2].matches(cameras[2])


def test_steering_stays_in_bounds_and_what_is_near_follows_the_hand():
    route = Route(views=list("abcdef"), shape=(2, 3), size=(9, 9), order=[], rate=1)
    steering = Steering(route)
    steering.drag(50, 50)
    assert steering.pose == Pose(0, -1, -1, 0)
    steering.drag(-0.3, 0)
    steering.approach(9)
    assert steering.pose == Pose(1, 0, -1, 0)


def test_the_manual_names_every_setting():
    manual = (Path(__file__).parents[1] / "docs/study-file.md").read_text()
    schema = Study.model_json_schema()
    for table in (schema, *schema["$defs"].values()):
        assert [
            key for key in table["properties"] if not re.search(rf"[`\[.]{key}\b", manual)
        ] == []
