"""What `scout` leaves behind: cameras, places.csv and a page."""

from pathlib import Path
from typing import Any

from ...core.camera import Camera
from ...core.tables import write_table
from ...core.view_map import view_map
from ...render.overlay import for_display
from ...render.scout import Findings, Scout
from ...render.shots import Photographer, Request
from .folder import write_page
from .pictures import embedded, reduced
from .templates import render_page

_COLUMNS = ("place", "camera", "metric", "value", "not_seen", "nearest_view")


def write_findings(folder: Path, scout: Scout, findings: Findings) -> list[str]:
    """Returns the lines to print."""
    comparison, metric, (places, photos) = scout.scorer.comparison, scout.metric, findings

    def pictures(camera: Camera) -> dict[str, Any]:
        request = Request(scout.test, metric, None, camera, layer="heatmap")
        shot = Photographer(scout.scorer).finish(request)
        assert shot.test
        own = {"reference": shot.shown_reference, "test": for_display(shot.test), "map": shot.shown}
        found = {name: embedded(reduced(p)) for name, p in own.items() if p is not None}
        return found | {"heat": shot.heat}

    cameras = {"places": [place.camera for place in places], "photos": [own for own, _ in photos]}
    page = render_page(
        "scout.html",
        comparison=comparison,
        options=scout.scorer.options,
        metric=metric,
        places=places,
        photos=photos,
        shown={kind: list(map(pictures, own)) for kind, own in cameras.items()},
        layout=view_map(comparison, [*cameras["places"], *cameras["photos"]]),
    )
    for kind, own in cameras.items():
        for old in (folder / kind).glob(f"{kind[:-1]}_[0-9][0-9].json"):  # of an earlier search
            old.unlink()
        for rank, camera in enumerate(own, 1):
            camera.save(folder / kind / f"{kind[:-1]}_{rank:02d}.json")
    rows, lines = [], []
    for rank, place in enumerate(places, 1):
        near, unseen = comparison.view_names[place.nearest], f", {place.unseen:.0%} not seen"
        rows.append(
            (rank, f"places/place_{rank:02d}.json", metric.name, place.value, place.unseen, near)
        )
        score = f"{metric.name} {metric.scale.format(place.value)}{unseen * metric.needs.depth}"
        lines.append(f"Place {rank}, near {near}: {score}")
    write_table(folder / "places.csv", _COLUMNS, rows)
    return lines + write_page(folder, page)
