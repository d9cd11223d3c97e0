"""The one table of what the window can do. It builds the menus, toolbar, keys and help."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core.metrics import METRICS
from ...core.navigation import OrbitNavigator
from ...core.rays import PINHOLE
from .canvas import Canvas
from .exports import Exports
from .file_menu import FileMenu
from .inspector import Case, Inspector
from .launcher import Launcher
from .menus import Action
from .player import Player
from .scouting import Scouting
from .sources import Sources
from .workspace import Workspace


def file_actions(
    workspace: Workspace, files: FileMenu, exports: Exports, close: Callable[[], Any]
) -> list[Action | None]:
    def is_open() -> bool:
        return workspace.comparison is not None

    def has_camera() -> bool:
        return bool(workspace.comparison and workspace.comparison.cameras)

    def has_views() -> bool:
        return bool(workspace.comparison and workspace.comparison.has_views)

    def is_free() -> bool:
        return bool(workspace.navigator and workspace.navigator.is_free)

    return [
        Action("Open file…", "Ctrl+O", lambda: files.open("scene", False)),
        Action("Open folder…", "Ctrl+Shift+O", lambda: files.open("scene", True)),
        Action("Open recent", "", lambda: None, choices=files.recent),
        Action("Open the demo", "", files.open_demo),
        None,
        Action("Scene settings…", "Ctrl+I", files.edit_test, is_open),
        None,
        Action("Add test file…", "Ctrl+T", lambda: files.open("test", False), is_open),
        Action("Add test folder…", "Ctrl+Shift+T", lambda: files.open("test", True), is_open),
        Action("Set reference file…", "", lambda: files.open("reference", False), is_open),
        Action("Set reference folder…", "", lambda: files.open("reference", True), is_open),
        Action("Take cameras from a capture…", "", lambda: files.open("cameras", True), is_open),
        None,
        Action("Save picture…", "Ctrl+S", exports.ask_picture, is_open),
        Action("Save camera…", "", exports.ask_camera, has_camera),
        Action("Export a figure…", "Ctrl+E", exports.ask_figure, is_open),
        Action("Export a video of the views…", "", lambda: exports.ask_video(False), has_views),
        Action("Export a video of an orbit…", "", lambda: exports.ask_video(True), is_free),
        None,
        Action("Reload", "F5", lambda: workspace.open(workspace.sources), is_open),
        _switch(workspace, "Follow new checkpoints", "", is_open, "", follow=(True, False)),
        Action("Close all", "Ctrl+W", lambda: workspace.open(Sources()), is_open),
        Action("Quit", "Ctrl+Q", close),
    ]


def _switch(
    workspace: Workspace,
    label: str,
    keys: str,
    enabled: Callable[[], Any],
    tool: str,
    **on_off: tuple[Any, Any],
) -> Action:
    """Turns one setting between two values."""
    ((name, (on, off)),) = on_off.items()

    def is_on() -> bool:
        return getattr(workspace.settings, name) == on

    return Action(
        label,
        keys,
        lambda: workspace.change(**{name: off if is_on() else on}),
        enabled,
        is_on,
        tool,
    )


def compare_actions(workspace: Workspace) -> list[Action | None]:
    def scorable() -> bool:
        return bool(workspace.comparison and workspace.comparison.is_scorable)

    def pick(test: int) -> Action:
        return Action(
            f"Test {test + 1}",
            str(test + 1),
            lambda: workspace.change(test=test, reference=False),
            lambda: workspace.comparison and test < len(workspace.comparison.tests),
        )

    def measurable() -> bool:
        return workspace.can_score

    def next_metric() -> None:
        metrics, own = (
            [
                m
                for m in METRICS.values()
                if not m.slow
                and workspace.photographer
                and workspace.photographer.scorer.can_score(m)
            ],
            workspace.settings,
        )
        place = metrics.index(own.metric) + 1 if own.metric in metrics else 0
        workspace.change(metric=metrics[place % len(metrics)])

    return [
        _switch(
            workspace, "Side by side", "B", scorable, "Side by side", layout=("side", "single")
        ),
        _switch(workspace, "Wipe", "V", scorable, "Wipe", layout=("wipe", "single")),
        None,
        _switch(workspace, "Heatmap", "H", measurable, "Heatmap", layer=("heatmap", "picture")),
        _switch(
            workspace, "Difference", "X", scorable, "Difference", layer=("difference", "picture")
        ),
        _switch(workspace, "Auto range", "T", measurable, "Auto range", auto_range=(True, False)),
        Action("Next quick metric", "M", next_metric, scorable),
        Action("Stop, or deselect", "Esc", workspace.stop_scoring, lambda: workspace.comparison),
        Action("Resume scoring", "Shift+Esc", workspace.resume_scoring, measurable),
        None,
        Action("Next worst view", "N", workspace.next_worst, measurable, tool="Next worst"),
        Action("Previous worst view", "P", lambda: workspace.next_worst(-1), measurable),
        None,
        *map(pick, range(9)),
    ]


def camera_actions(
    workspace: Workspace, player: Player, canvas: Canvas, widen: Callable[[int], None]
) -> list[Action | None]:
    def is_open() -> bool:
        return workspace.navigator is not None

    def is_field() -> bool:
        return workspace.field is not None

    def step(label: str, key: str, right: int, down: int) -> Action:
        def run() -> None:
            assert workspace.navigator
            workspace.navigator.step(right, down)
            workspace.navigated()

        return Action(label, key, run, is_open)

    def reset() -> None:
        assert workspace.navigator
        workspace.navigator.reset()
        workspace.change(lens=PINHOLE)
        canvas.fit()
        workspace.navigated()

    def turn_up() -> None:
        assert isinstance(workspace.navigator, OrbitNavigator)
        workspace.told.emit(f"Up is {workspace.navigator.next_up_axis()}")
        workspace.navigated()

    def play(label: str, key: str, path: str, enabled: Callable[[], Any], tool: str) -> Action:
        return Action(
            label, key, lambda: player.toggle(path), enabled, lambda: player.playing == path, tool
        )

    return [
        play("Play the views", "Space", "views", is_open, "Play"),
        play(
            "Play an orbit",
            "O",
            "orbit",
            lambda: workspace.navigator and workspace.navigator.is_free,
            "Orbit",
        ),
        Action("Reset", "R", reset, is_open, tool="Reset"),
        Action(
            "Next up axis", "U", turn_up, lambda: isinstance(workspace.navigator, OrbitNavigator)
        ),
        None,
        step("View to the left", "Left", -1, 0),
        step("View to the right", "Right", 1, 0),
        step("View above", "Up", 0, -1),
        step("View below", "Down", 0, 1),
        None,
        Action("Open the aperture", "]", lambda: widen(1), is_field),
        Action("Close the aperture", "[", lambda: widen(-1), is_field),
    ]


def view_actions(
    workspace: Workspace, canvas: Canvas, toggle_panels: Callable[[], None]
) -> list[Action | None]:
    def is_open() -> bool:
        return workspace.navigator is not None

    def is_orbit() -> bool:
        return isinstance(workspace.navigator, OrbitNavigator)

    def is_free() -> bool:
        return bool(workspace.navigator and workspace.navigator.is_free)

    return [
        Action("Fit", "F", canvas.fit, is_open, tool="Fit"),
        Action("Actual pixels", "Ctrl+0", lambda: canvas.zoom_to(1), is_open, tool="1:1"),
        Action("Magnify", "+ =", lambda: canvas.zoom_by(2), is_open),
        Action("Shrink", "-", lambda: canvas.zoom_by(0.5), is_open),
        None,
        _switch(workspace, "Depth", "Z", is_free, "Depth", layer=("depth", "picture")),
        _switch(workspace, "Alpha", "K", is_free, "", layer=("alpha", "picture")),
        _switch(
            workspace,
            "Epipolar slices",
            "L",
            lambda: workspace.field,
            "Slices",
            slices=(True, False),
        ),
        _switch(workspace, "Cameras in the scene", "C", is_orbit, "", frusta=(True, False)),
        None,
        Action("Hide or show the panels", "Ctrl+B", toggle_panels),
    ]


def splat_actions(
    workspace: Workspace, inspector: Inspector, scouting: Scouting, save: Callable[[], None]
) -> list[Action | None]:
    def case() -> Case | None:
        return inspector.case

    return [
        Action(
            "Scout for the worst viewpoints",
            "G",
            scouting.search,
            lambda: scouting.is_possible,
            tool="Scout",
        ),
        _switch(
            workspace,
            "Colour by blame",
            "J",
            lambda: inspector.can_blame,
            "Blame",
            layer=("blame", "picture"),
        ),
        _switch(workspace, "Select Gaussians", "I", case, "Select", selecting=(True, False)),
        None,
        Action(
            "Hide the selected",
            "Del",
            inspector.hide,
            lambda: (own := case()) and len(own.selected),
        ),
        Action(
            "Undo the last hiding",
            "Ctrl+Z",
            inspector.undo,
            lambda: (own := case()) and own.edits.steps,
        ),
        Action("Save the splats as shown…", "Ctrl+Shift+S", save, case),
        None,
        _switch(workspace, "Gaussians per pixel", "Y", case, "", layer=("count", "picture")),
        Action(
            "Lower the SH degree",
            "Ctrl+D",
            inspector.lower_degree,
            lambda: (own := case()) and own.edits.original.sh_degree,
        ),
    ]


def study_actions(launcher: Launcher, demo: Path | None) -> list[Action | None]:
    actions: list[Action | None] = [
        Action("Run a study…", "", launcher.choose_study),
        Action("Open a study's report…", "", launcher.choose_report),
        Action("Calibrate the display…", "", launcher.calibrate),
    ]
    if demo:
        label = "Try a two-minute study"
        actions.append(Action("Open the demo study's report", "", lambda: launcher.report(demo)))
        actions.append(Action(label, "", lambda: launcher.try_study(demo), tool=label))
    return actions
