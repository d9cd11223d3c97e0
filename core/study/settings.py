"""What a study file can say. Sessions are compared by these values, so defaults must not change.

The descriptions become the comments that `study new` writes.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from ..camera import MAX_SIDE
from ..toml_file import ANY_CASE, Table
from .methods import TASKS, Method, Mode, Task, tasks_of

MOST_STIMULI = 5000
MOST_IN_A_SCENE = 500


def _one_line(text: str) -> str:
    if any(ord(letter) < 32 for letter in text):
        raise ValueError(
            "holds a line break, or a backslash that TOML took for one; write / instead"
        )
    return text


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_one_line)
]
File = Annotated[Name, AfterValidator(lambda text: text.replace("\\", "/"))]
Side = Annotated[int, Field(ge=16, le=MAX_SIDE)]
_LISTED = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


def _setting(default: Any, description: str, example: Any = None, **limits: Any) -> Any:
    """`example` stands in a new study file for a setting that is off by default."""
    return Field(default, description=description, examples=[example or default], **limits)


class Plan(Table):
    modes_each: Annotated[Literal["both", "one"], ANY_CASE] = _setting(
        "both", "with two modes, each observer does both, in alternating order, or one"
    )
    subsets: int = _setting(1, "each observer gets one of this many equal shares", ge=1)
    training: int = _setting(
        4, "practice trials across the range, unless a scene has training = true", ge=0, le=100
    )
    opening: int = _setting(5, "discarded trials that open each mode and sitting", ge=0, le=100)
    sitting_minutes: float = _setting(30, "about how long a sitting lasts", gt=0)
    break_minutes: float = _setting(10, "between breaks within a sitting", gt=0)
    break_seconds: float = _setting(30, "the shortest break", ge=0, le=3600)


class Pairs(Table):
    cap: int = _setting(200, "the most pairs for one observer in one mode", ge=1, le=10_000)
    bins: Annotated[list[int], _LISTED] = _setting(
        [-1, -2], "dscs+pc: compare the stimuli that an observer gave one of these ratings"
    )
    selection: Annotated[Literal["active", "random"], ANY_CASE] = _setting(
        "active", "pc: the most informative pairs so far, or random ones"
    )


class Timing(Table):
    grey: float = _setting(0.5, "seconds of grey before each trial", ge=0, le=60)
    # Never less than a double click takes, which would otherwise vote twice.
    min_viewing: float = _setting(4, "seconds before voting unlocks", ge=0.25, le=3600)
    whole_path: bool = _setting(True, "passive: voting also waits until the path has played once")
    min_movement: float = _setting(
        1, "interactive: voting also waits for this many crossings of the range", ge=0, le=100
    )
    min_rate: float = _setting(
        30, "free movement is refused below this many frames a second", ge=1, le=1000
    )


class Viewing(Table):
    path: Annotated[Literal["auto", "serpentine", "orbit", "cameras"], ANY_CASE] = _setting(
        "auto", "passive: serpentine, orbit or cameras; auto picks by the scene"
    )
    rate: float | None = _setting(
        None, "passive: views a second; by default 10, or 30 on an orbit", 10, ge=0.1, le=240
    )
    central: int | None = _setting(None, "keep a light field's central N x N views", 9, ge=1)
    stride: int = _setting(1, "keep every Nth of the stored views", ge=1)
    crop: tuple[Side, Side] | None = _setting(
        None, "show only this central width and height; nothing is ever shrunk", [900, 700]
    )
    movement: Annotated[Literal["auto", "snap", "free"], ANY_CASE] = _setting(
        "auto", "interactive: snap or free; auto snaps wherever there are stored views"
    )
    frames: int = _setting(180, "in an orbit", ge=2, le=10_000)
    size: tuple[Side, Side] | None = _setting(
        None, "splats alone: the picture's size; by default their cameras', or this", [800, 600]
    )
    up: tuple[float, float, float] | None = _setting(
        None, "splats alone: where up is; by default as their cameras stand, or this", [0, -1, 0]
    )
    yaw: float = _setting(30, "splats alone: degrees that the observer may turn", gt=0, le=180)
    pitch: float = _setting(15, "the same, up and down", ge=0, le=80)
    zoom: float = _setting(1.5, "how many times nearer or farther, in free movement", ge=1, le=10)


class Screen(Table):
    surround: float = _setting(0.5, "the grey around the pictures, from 0 to 1", ge=0, le=1)
    gap: int = _setting(20, "pixels between the two pictures", ge=0, le=4000)


class Text(Table):
    consent: str = _setting(
        "The observer has read the information sheet, and agrees to take part.",
        "what the operator must confirm; empty for nothing",
    )
    instructions: str = _setting("", "for the method's first or only stage")
    question: str = _setting("", "above the buttons")
    labels: list[Name] = _setting([], "the buttons, from the left; 2 to 9", max_length=9)
    pair_instructions: str = _setting(TASKS["pc"].instructions, "dscs+pc: for the second stage")
    pair_question: str = _setting(TASKS["pc"].question, "")
    pair_labels: tuple[Name, Name] = _setting(TASKS["pc"].labels, "")
    passive: str = _setting("The viewpoint moves by itself.", "follows the instructions")
    interactive: str = _setting(
        "Drag with the mouse, or use the arrow keys, to look around the scene.", ""
    )
    voting: str = _setting(
        "Answer with the mouse or the number keys when the buttons light up.", ""
    )
    practice: str = _setting("The first few trials are for practice.", "")
    practice_over: str = _setting("That was the practice. Ask any questions now.", "")
    keep_watching: str = _setting("Keep watching", "in place of the question, until voting unlocks")
    keep_moving: str = _setting("Keep looking around", "")
    reference: str = _setting("Reference", "dsis: marks that side")
    rest: str = _setting("Take a short break, and rest your eyes.", "")
    sitting_over: str = _setting("This sitting is over. Please call the operator.", "")
    finished: str = _setting("That was all. Thank you!", "")
    paused: str = _setting("Paused", "")
    trouble: str = _setting("Please call the operator.", "when a vote cannot be saved")
    go_on: str = _setting("Continue", "the button on these pages")


class Question(Table):
    name: Name
    text: str = ""
    choices: list[Name] = Field(default_factory=list)  # none for free text


class Stimulus(Table):
    name: Name
    path: File
    family: str = ""
    bpp: float | None = Field(None, ge=0)
    antialiased: bool = False


class StudyScene(Table):
    name: Name
    reference: File
    antialiased: bool = False  # of the reference
    training: bool = False  # for practice only
    cameras: File | None = None  # a recorded path
    start: File | None = None  # a camera file
    viewing: Viewing = Field(default_factory=Viewing)
    stimulus: Annotated[list[Stimulus], _LISTED] = Field(min_length=1, max_length=MOST_IN_A_SCENE)


class Study(Table):
    title: str = "Study"
    method: Annotated[Method, ANY_CASE] = "dscs+pc"
    modes: Annotated[list[Annotated[Mode, ANY_CASE]], _LISTED] = Field(["passive"], min_length=1)
    seed: int = 1
    plan: Plan = Field(default_factory=Plan)
    pairs: Pairs = Field(default_factory=Pairs)
    timing: Timing = Field(default_factory=Timing)
    viewing: Viewing = Field(default_factory=Viewing)
    screen: Screen = Field(default_factory=Screen)
    text: Text = Field(default_factory=Text)
    question: Annotated[list[Question], _LISTED] = Field(default_factory=list)
    scene: Annotated[list[StudyScene], _LISTED] = Field(min_length=1)

    @model_validator(mode="after")
    def _fill_in(self) -> Self:
        """So that a session stores the words and values that were really used."""
        task, text = TASKS[tasks_of(self.method)[0]], self.text
        text.instructions = text.instructions or task.instructions
        text.question = text.question or task.question
        text.labels = text.labels or list(task.labels)
        for scene in self.scene:
            own = scene.viewing.model_dump(exclude_unset=True)
            scene.viewing = self.viewing.model_copy(update=own)
        return self

    @property
    def tested(self) -> list[StudyScene]:
        return [scene for scene in self.scene if not scene.training]

    def task(self, stage: int) -> Task:
        """In this study's own words."""
        text, pictures = self.text, TASKS[tasks_of(self.method)[stage - 1]].pictures
        if stage == 1:
            return Task(pictures, text.instructions, text.question, tuple(text.labels))
        return Task(pictures, text.pair_instructions, text.pair_question, text.pair_labels)
