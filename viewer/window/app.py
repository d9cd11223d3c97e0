"""Starts Qt and runs the window."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QSize, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QOffscreenSurface, QOpenGLContext, QSurfaceFormat, QWindow
from PySide6.QtWidgets import QApplication, QWidget

from ...core.errors import InputError, PlenoscopeError
from ...core.files import replacing
from ...render import context
from ...render.engine import Engine
from ...render.scoring import Scorer
from . import theme
from .display import has_display
from .main_window import MainWindow
from .memory import Memory
from .settings import Settings
from .sources import Sources
from .workspace import Workspace, prepare_navigator

_SIZE = QSize(1440, 860)


def start_qt() -> QApplication:
    if isinstance(app := QApplication.instance(), QApplication):
        return app
    # The GUI thread needs the GIL many times a paint, and waits this long for it each time.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # or every full collection walks all of Qt and Numba while it waits
    # pyiqa brings OpenCV's other wheel, which points these at a Qt of its own when imported.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in Path(os.environ.get(name, "")).parts:
            del os.environ[name]
    qInstallMessageHandler(_explain_failure)
    app = QApplication(["plenoscope", *([] if has_display() else ["-platform", "offscreen"])])
    # With no display, Qt warns of each window hint that it has no use for.
    qInstallMessageHandler((lambda *_: None) if app.platformName() == "offscreen" else None)
    theme.apply(app)
    if context.open_context is None:
        lend_context()
    return app


def _explain_failure(kind: QtMsgType, _: QMessageLogContext, text: str) -> None:
    print(text, file=sys.stderr)
    if kind == QtMsgType.QtFatalMsg:  # Qt would abort next
        print("Qt cannot open a window. `make system` installs what it needs.", file=sys.stderr)
        os._exit(2)


def lend_context() -> None:
    """Give the engine one of Qt's contexts, for systems with no EGL."""
    layout = QSurfaceFormat()
    layout.setVersion(3, 3)
    layout.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface = QOffscreenSurface()  # only the GUI thread may make it
    surface.setFormat(layout)
    surface.create()
    kept = []

    def open_context() -> str:
        kept.append(made := QOpenGLContext())
        made.setFormat(layout)
        if not (made.create() and made.makeCurrent(surface)):
            raise RuntimeError("Qt could not make a context")
        return made.functions().glGetString(context.GL_RENDERER)

    context.open_context = open_context


def open_window(
    sources: Sources,
    scorer: Scorer | None,
    engine: Engine,
    settings: Settings,
    demo_study: Path | None = None,
    memory: Memory | None = None,
) -> MainWindow:
    app = start_qt()
    workspace = Workspace(engine, settings)
    window = MainWindow(workspace, memory or Memory(), demo_study)
    room = _SIZE if app.platformName() == "offscreen" else app.primaryScreen().availableSize()
    window.resize(_SIZE.expandedTo(room * 0.7 * bool(memory)).boundedTo(room))
    if memory and window.size() != _SIZE.expandedTo(window.size()):  # its frame would not fit
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.restore_layout()
    workspace.adopt(sources, scorer, prepare_navigator(scorer, workspace.viewport))
    window.show()
    return window


def run_until_closed(window: QWidget | QWindow) -> None:
    timer = QTimer(interval=200)
    timer.timeout.connect(lambda: None)  # Python sees Ctrl+C only when it is called
    timer.start()
    before = signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    start_qt().exec()
    signal.signal(signal.SIGINT, before)


def run(
    window: MainWindow, at_worst: bool = False, errands: Sequence[Callable[[], None]] = ()
) -> None:
    """Until the user closes the window, or it has done its errands, each once all is scored."""
    workspace, errors, left = window.workspace, [], list(errands)

    def stay() -> None:  # once the user has moved, the camera is theirs
        nonlocal at_worst
        at_worst = False

    def check() -> None:
        if at_worst and workspace.is_ranked and not window.scouting.worker.is_busy:
            stay()
            workspace.next_worst()
        elif errands and (errors or not (window.is_busy or left)):
            timer.stop()
            window.close()
        elif left and not window.is_busy:
            try:
                left.pop(0)()
            except PlenoscopeError as error:
                errors.append(str(error))

    workspace.failed.connect(errors.append)
    workspace.moved.connect(stay)
    timer = QTimer(interval=50)
    timer.timeout.connect(check)
    timer.start()
    run_until_closed(window)
    if errands and (errors or timer.isActive()):
        raise PlenoscopeError(errors[0] if errors else "The window closed before all was saved.")


def save_screenshot(window: MainWindow, path: Path) -> None:
    with replacing(path) as scratch:
        if not window.grab().save(str(scratch)):
            raise InputError(path, "cannot be written. Give a .png in a writable folder.")
