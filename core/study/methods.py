"""The table of what an observer can be asked, and the methods made of those tasks."""

from typing import Literal, NamedTuple

REFERENCE = "reference"  # its name among a scene's stimuli, in trials and in tables

Mode = Literal["passive", "interactive"]
Method = Literal["dscs+pc", "dscs", "dsis", "acr", "pc"]


class Task(NamedTuple):
    pictures: int
    instructions: str
    question: str
    labels: tuple[str, ...]


TASKS = {
    "dscs": Task(
        2,
        "You will see two versions of one scene, side by side. "
        "Say how the quality of the right one compares with that of the left one.",
        "Compared with the left picture, the right one is",
        (
            "Much worse",
            "Worse",
            "Slightly worse",
            "The same",
            "Slightly better",
            "Better",
            "Much better",
        ),
    ),
    "dsis": Task(
        2,
        "You will see two versions of one scene, side by side. One is marked as the reference. "
        "Say how much the faults of the other one bother you.",
        "Compared with the reference, the faults are",
        ("Very annoying", "Annoying", "Slightly annoying", "Visible, not annoying", "Invisible"),
    ),
    "acr": Task(
        1,
        "You will see one scene at a time. Say how good its picture quality is.",
        "The quality is",
        ("Bad", "Poor", "Fair", "Good", "Excellent"),
    ),
    "pc": Task(
        2,
        "You will see two versions of one scene, side by side. "
        "Choose the one with the better quality. If you cannot tell, make your best guess.",
        "Which picture has the better quality?",
        ("Left", "Right"),
    ),
}


def tasks_of(method: Method) -> list[str]:
    """One for each stage."""
    return str(method).split("+")
