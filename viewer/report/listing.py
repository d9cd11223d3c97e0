"""What a study or a stimuli.csv says of its stimuli, besides where they are."""

from pathlib import Path
from typing import NamedTuple

from ...core.tables import read_table


class Listing(NamedTuple):
    family: str = ""
    bpp: float = 0  # 0 if it is not known


def read_listings(file: Path) -> dict[tuple[str, str], Listing]:
    """By scene and stimulus. A rate that is not a positive number counts as none."""
    if file.suffix.lower() == ".toml":
        from ...core.study.study_file import StudyFile

        return {
            (scene.name, own.name): Listing(own.family, own.bpp or 0)
            for scene in StudyFile(file).study.tested
            for own in scene.stimulus
        }
    found = {}
    for row in read_table(file, ("scene", "stimulus")):
        bpp = row.number("bpp") if "bpp" in row.cells and row.has_number("bpp") else None
        listing = Listing(row.cells.get("family", ""), max(bpp or 0, 0))
        found[row.name("scene"), row.name("stimulus")] = listing
    return found
