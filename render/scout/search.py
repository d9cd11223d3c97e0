"""Samples the space in small pictures, climbs from the worst, and scores those in full."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...core.camera import Camera
from ...core.errors import InputError, PlenoscopeError
from ...core.metrics import Metric
from ...core.metrics.apart import Terms
from ...core.metrics.cross_warp import solid_depth
from ...core.parallel import stream
from ...core.progress import Progress, no_progress
from ..blame import checked_splats
from ..scoring import Scorer
from ..shots import CROSS, STAND_IN, Photographer, Request, Shot
from .advice import Sighting, best_photos
from .space import FREEDOMS, Pose, Space

_SIDE = 256  # pixels, while searching
_STRIDES = (0.4, 0.3, 0.2, 0.15, 0.1, 0.05)  # of the climb's rounds
_TRIES = 4  # in each
_PHOTOS = 3  # to advise


@dataclass(frozen=True, eq=False)
class Place:
    camera: Camera
    metric: Metric
    value: float  # NaN if no photo saw any of it
    unseen: float  # the share of the picture that shows something which no photo saw
    fault: float  # what places are ranked by: the distortion, with a penalty for that share
    nearest: int  # view


class Findings(NamedTuple):
    places: list[Place]  # the worst first
    photos: list[tuple[Camera, float]]  # to take, with the share of the fault that each adds


class _Sample(NamedTuple):
    pose: Pose
    place: Place
    sighting: Sighting


class Scout:
    """By default it uses SSIM where the reference can be drawn anywhere, and else `cross-warp`."""

    def __init__(
        self, scorer: Scorer, test: int = 0, metric: Metric | None = None, reach: float = 1
    ) -> None:
        comparison = scorer.comparison
        splats = checked_splats(scorer, test, "scout")
        if scorer.options.mask:  # there is none between the views
            scorer = Scorer(comparison, scorer.engine, replace(scorer.options, mask=None))
        self.scorer, self.test = scorer, test
        self._quick = STAND_IN if comparison.has_reference_anywhere else CROSS
        self.metric = metric or self._quick
        if self.metric.needs.reference and not comparison.has_reference_anywhere:
            cause = f"has no picture between its photos for {self.metric.name}."
            raise InputError(comparison.entries[0].scene.path, f"{cause} Use cross-warp.")
        if not scorer.can_score(self.metric):
            raise PlenoscopeError(f"{self.metric.name} needs photos. Give --ref a capture.")
        self._quick = self._quick if self.metric.slow else self.metric
        self._space = Space(scorer.pixels, splats, reach)

    def search(
        self,
        count: int = 8,
        samples: int = 300,
        seed: int = 0,
        progress: Progress = no_progress,
        terms: Terms = Terms(),  # noqa: B008
    ) -> Findings:
        self.scorer.fit_colours(progress)
        random, space, done = np.random.default_rng(seed), self._space, 0
        poses = space.random(samples, random) + space.behind_suspects()
        total = len(poses) + count * len(_STRIDES) * _TRIES

        def sampled(poses: Iterable[Pose]) -> list[_Sample]:
            nonlocal done
            found = []
            for sample in stream(self._sample, poses):
                found.append(sample)
                progress("Scouting", done := done + 1, total)
            return found

        first = sampled(poses)
        tops = self._distinct(first, count)
        for stride in _STRIDES:
            steps = random.normal(0, stride, (len(tops), _TRIES, FREEDOMS))
            near = sampled(
                Pose(top.pose.anchor, (top.pose.offsets + step).clip(-1, 1))
                for top, own in zip(tops, steps, strict=True)
                for step in own
            )
            for i, top in enumerate(tops):  # each keeps clear of the others
                others = tops[:i] + tops[i + 1 :]
                own = [s for s in near[i * _TRIES :][:_TRIES] if self._is_apart(s, others)]
                tops[i] = max([top, *own], key=lambda sample: sample.place.fault)
        photos = best_photos([sample.sighting for sample in first[:samples]], _PHOTOS)
        places = self.ranked([top.place.camera for top in tops], progress, terms)
        return Findings(places, [(first[i].place.camera, share) for i, share in photos])

    def ranked(
        self,
        cameras: Sequence[Camera],
        progress: Progress = no_progress,
        terms: Terms = Terms(),  # noqa: B008
    ) -> list[Place]:
        """Scored at full size, the worst first."""
        self.scorer.fit_colours(progress)
        places = []
        for camera in cameras:
            request = Request(self.test, self.metric, None, camera, layer="heatmap")
            places.append(self._place(camera, Photographer(self.scorer).finish(request, terms))[0])
            progress("Scoring the places", len(places), len(cameras))
        return sorted(places, key=lambda place: -place.fault)

    def _sample(self, pose: Pose) -> _Sample:
        camera = self._space.camera(pose)
        share = max(_SIDE / max(camera.size), (self._quick.needs.side + 1) / min(camera.size))
        small = camera.scaled(min(1, share))
        request = Request(self.test, self._quick, None, small, layer="heatmap")
        shot = Photographer(self.scorer).scored(request)
        place, faults = self._place(camera, shot)
        assert shot.frame
        return _Sample(pose, place, Sighting.of(small, solid_depth(shot.frame), faults))

    def _place(self, camera: Camera, shot: Shot) -> tuple[Place, np.ndarray]:
        """With the (H, W) fault of each pixel."""
        metric, frame = shot.request.metric, shot.frame
        assert shot.score and frame and frame.alpha is not None
        value, scale, unseen = shot.score.value, metric.scale, 0.0
        fault = float(np.nan_to_num(scale.to_distortion(value)))
        faults = np.full(frame.alpha.shape, fault, np.float32)
        if shot.distortion is not None:
            faults = np.nan_to_num(shot.distortion)
        if metric.needs.depth and shot.distortion is not None:
            blank = np.isnan(shot.distortion)
            doubt = scale.to_distortion(scale.worst) * self._space.suspicion(camera, frame, blank)
            faults = (faults + doubt).astype(np.float32)
            unseen, fault = float((blank * frame.alpha).mean()), float(faults.mean())
        return Place(camera, metric, value, unseen, fault, self._space.nearest(camera)), faults

    def _distinct(self, samples: Sequence[_Sample], count: int) -> list[_Sample]:
        chosen: list[_Sample] = []
        for sample in sorted(samples, key=lambda sample: -sample.place.fault):
            if len(chosen) < count and self._is_apart(sample, chosen):
                chosen.append(sample)
        return chosen

    def _is_apart(self, sample: _Sample, others: Sequence[_Sample]) -> bool:
        camera = sample.place.camera
        return all(
            np.linalg.norm(camera.position - other.position) > self._space.spacing(camera)
            or camera.rotation[2] @ other.rotation[2] < 0.8
            for other in (own.place.camera for own in others)
        )
