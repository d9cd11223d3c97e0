"""What a session stores."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from ..display import DisplayProfile
from .methods import REFERENCE, Mode
from .route import Route
from .settings import Study

Phase = Literal["training", "opening", "test"]  # only test trials count
Win = tuple[Mode, str, str, str]  # mode, scene, winner, loser
Tally = tuple[Mode, str, str, str, int]  # a win, and how often


class SceneFacts(BaseModel):
    """What was found on opening a scene."""

    hashes: dict[str, str]  # by stimulus, the reference included
    cameras: str = ""  # the hash of those that the study file names
    routes: dict[Mode, Route]
    likeness: dict[str, float]  # a rough SSIM, to choose practice trials and to simulate


Catalogue = dict[str, SceneFacts]  # by scene


class Intake(BaseModel):
    """What the operator records of an observer."""

    observer: str
    lab: str
    consent: bool = False
    acuity: str = "not tested"
    colour_vision: str = "not tested"
    answers: dict[str, str] = {}  # by the question's name

    @property
    def who(self) -> tuple[str, str]:
        """Equal for codes that differ only in letter case or spaces."""
        return "".join(self.lab.casefold().split()), "".join(self.observer.casefold().split())


class Header(BaseModel):
    """Fixed when a session begins."""

    id: str
    started: str  # ISO 8601, UTC
    simulated: bool
    intake: Intake
    slot: int  # the observer's turn in their lab, which decides subset, modes, sides and order
    source: str  # the study file's text
    study: Study
    catalogue: Catalogue
    earlier: list[Tally] = []  # other observers' votes, which active selection starts from


class Setup(BaseModel):
    """The equipment of one run: from a start or a resumption until the screen closes."""

    version: str
    renderer: str = ""  # of the screen
    engine: str = ""  # what drew the splats
    screen: str = ""
    width: int = 0  # device pixels
    height: int = 0
    scale_factor: float = 1
    refresh_hz: float = 60
    vsync: bool = False
    bits_requested: int = 10
    bits_granted: int = 8
    profile: DisplayProfile | None = None
    warnings: list[str] = []  # of the pre-flight check


class Trial(NamedTuple):
    number: int  # from 1
    sitting: int  # from 1
    rest: bool  # whether a break comes before it
    mode: Mode
    stage: int  # 1 or 2
    task: str
    phase: Phase
    scene: str
    left: str  # the only one in acr; empty until active selection has chosen
    right: str

    @property
    def shown(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.left, self.right)))

    @property
    def rated(self) -> str:
        return self.right if self.left == REFERENCE and self.right else self.left

    def win_for(self, chosen: str) -> Win:
        """Of a pair."""
        return self.mode, self.scene, chosen, self.right if chosen == self.left else self.left


class Vote(NamedTuple):
    trial: int
    run: int
    time: str  # ISO 8601, UTC
    button: int  # from 1, at the left
    stimulus: str  # the one that was rated, or chosen
    hash: str  # of its content
    score: int | None  # with the side taken out, so that lower is worse; None for a pair
    seconds: float  # from the first picture to the vote
    waited: float  # seconds of grey beyond the set interval
    restarts: int  # after a pause
    movement: float  # crossings of the range
    hold: int  # refreshes that a view is meant to stay; 0 in interactive mode
    beat: int  # refreshes that are meant to lie between two swaps
    dropped: int  # refreshes that were missed
    late: int  # views that stayed too long


class Seen(NamedTuple):
    """A pose, as it reached the screen."""

    time: float  # seconds from the trial's first picture to the swap
    delay: float | None  # seconds from the input that asked for it to the swap
    stop: int
    x: float
    y: float
    z: float
