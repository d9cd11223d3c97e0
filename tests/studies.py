"""Small studies, on disk or only described."""

import json

from making import noisy, random_splats, save_field, sliding_texture

from plenoscope.core.formats import ply
from plenoscope.core.study.records import Intake, SceneFacts
from plenoscope.core.study.route import Route
from plenoscope.core.study.study_file import StudyFile

QUICK = {
    "plan": {"training": 0, "opening": 0},
    "timing": {"grey": 0, "min_viewing": 0.25, "min_movement": 0.5, "min_rate": 2},
    "viewing": {"rate": 30},
}


def scene(name, *stimuli, reference="reference", **keys):
    listed = [
        {"name": one.removesuffix(".ply"), "path": f"{name}/{one}", "family": one[0]}
        for one in stimuli
    ]
    return {"name": name, "reference": f"{name}/{reference}", "stimulus": listed} | keys


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(one)}" for key, one in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def save_study(folder, scenes, base=QUICK, **settings):
    tables = {key: base.get(key, {}) | v for key, v in settings.items() if isinstance(v, dict)}
    content = base | settings | tables | {"scene": scenes}
    folder.mkdir(exist_ok=True, parents=True)
    (folder / "study.toml").write_text("".join(f"{k} = {toml(v)}\n" for k, v in content.items()))
    return StudyFile(folder / "study.toml")


def field_scene(folder, name="field", seed=0, peak=1023, splats=True):
    """A 3x3 field of an odd size, with two noisy copies and splats in front of its cameras."""
    views = sliding_texture(3, 3, size=(132, 100), seed=seed)[:, :, :97, :129]
    for version, deviation in {"reference": 0, "mild": 0.03, "harsh": 0.15}.items():
        save_field(folder / name / version, noisy(views, deviation), peak)
    (folder / name / "reference/scene.toml").write_text("[rig]\nbaseline = 0.1\nshift = 0\n")
    ply.write(folder / name / "splats.ply", random_splats(seed=seed))
    return scene(name, "mild", "harsh", *["splats.ply"] * splats)


def splat_scene(folder, name="cloud", **viewing):
    for version, count in {"reference": 120, "thin": 90, "thinner": 60}.items():
        ply.write(folder / name / f"{version}.ply", random_splats(count))
    viewing = {"size": [120, 90], "frames": 6} | viewing
    return scene(name, "thin.ply", "thinner.ply", reference="reference.ply", viewing=viewing)


def described(counts):
    """Scenes with these numbers of stimuli, and no files."""
    return [scene(f"s{i}", *(f"{'abc'[j % 3]}{j}" for j in range(n))) for i, n in enumerate(counts)]


def catalogue_of(study, side=2):
    views = list(range(side * side))
    route = Route(
        views=list(map(str, views)), shape=(side, side), size=(8, 8), order=views, rate=10
    )
    catalogue = {}
    for one in study.scene:
        names = ["reference", *(stimulus.name for stimulus in one.stimulus)]
        catalogue[one.name] = SceneFacts(
            hashes={name: f"hash of {one.name}/{name}" for name in names},
            routes=dict.fromkeys(study.modes, route),
            likeness={name: 1 - 0.2 * i / len(names) for i, name in enumerate(names)},
        )
    return catalogue


def intake(observer="01", lab="north"):
    return Intake(observer=observer, lab=lab, consent=True)
