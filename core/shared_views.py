"""The views that all the scenes of a comparison have, and the cameras that go with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .camera import Camera
from .errors import InputError
from .image import same_shape
from .light_field import LightField
from .pairing import by_name, check_size
from .paths import Track
from .scene import Scene
from .splats import Splats
from .views import Picture, Views


class SharedViews(NamedTuple):
    names: list[str]
    pictures: list[tuple[Picture, ...]]  # each scene's, one a view; none for splats
    notes: list[str]  # on those that were left out


def shared_views(scenes: Sequence[Scene], lead: Views | None, track: Track | None) -> SharedViews:
    """Those of `lead` that no scene lacks, nor `track`. With no `lead`, the track's."""
    if lead is None:
        return SharedViews(list(track.cameras) if track else [], [()] * len(scenes), [])
    names, notes = lead.names, []
    found: dict[Scene, dict[str, Picture]] = {}
    for scene in scenes:
        if isinstance(scene, LightField) and isinstance(lead, LightField):
            found[scene] = dict(zip(names, scene.pictures, strict=True))
        elif isinstance(scene, Views):
            found[scene] = by_name(scene, names, lead.path)
    holders = [(scene.path, set(pictures)) for scene, pictures in found.items()]
    if track and track.path:
        posed = by_name(lead, list(track.cameras), track.path).values()
        holders.append((track.path, {picture.name for picture in posed}))
    for path, held in holders:
        if lacking := [name for name in lead.names if name not in held]:
            gap = f"lacks {len(lacking)} of {len(lead)} views, such as {lacking[0]}"
            names = [name for name in names if name in held]
            if isinstance(lead, LightField) or not names:
                raise InputError(path, f"{gap}. Add them, so that all cover the same views.")
            notes.append(f"{path} {gap}; those are left out for every test")
    for pictures in found.values():
        for name in names:
            check_size(pictures[name], found[lead][name].size, lead.path)
    stored = [tuple(found[s][name] for name in names) if s in found else () for s in scenes]
    return SharedViews(names, stored, notes)


def cameras_by_view(lead: Views | None, track: Track | None) -> dict[str, Camera]:
    """The track's, scaled to the pictures; or else their own. Empty for plain pictures."""
    if lead is None:
        return track.cameras if track else {}
    if track is None:
        return dict(zip(lead.names, lead.cameras, strict=False))
    pictures = by_name(lead, list(track.cameras), track.path or lead.path)
    return {p.name: _fitted(track, name, p, lead) for name, p in pictures.items()}


def rig_notes(field: LightField, scenes: Sequence[Splats]) -> list[str]:
    """InputError for splats that were fitted to the field in another rig."""
    for splats in scenes:
        if splats.rig and not np.allclose(splats.rig, field.rig.optics, rtol=1e-6, atol=0):
            focal, baseline, shift = splats.rig
            flags = f"--set rig.focal={focal} --set rig.baseline={baseline} --set rig.shift={shift}"
            cause = f"was fitted in another rig than {field.path} has. If that is its light field"
            raise InputError(splats.path, f"{cause}, say so: plenoscope info SCENE {flags}")
    if not field.has_guessed_rig or all(splats.rig for splats in scenes):
        return []
    return [
        f"{field.path} has no [rig] in a scene.toml, so its cameras are a guess; "
        "splats line up with it only if they were fitted to those cameras"
    ]


def _fitted(track: Track, name: str, picture: Picture, owner: Views) -> Camera:
    camera = track.cameras[name]
    raw = picture.size != camera.size or picture.path.parent.resolve() in track.photos
    if track.rectified and raw and owner.kind != "capture":
        message = f"may still have the lens distortion of {track.path}, which splats do not."
        raise InputError(picture.path, f"{message} Give the whole capture, not just its photos.")
    if not same_shape(camera.size, picture.size):
        message = "is {}x{} pixels, but its camera is {}x{}.".format(*picture.size, *camera.size)
        raise InputError(
            picture.path, f"{message} Use the cameras that these pictures were taken with."
        )
    return camera.resized(*picture.size)
