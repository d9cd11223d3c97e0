"""How the picture sits in a pane: one zoom and one centre, shared by all panes."""

from PySide6.QtCore import QPointF, QRectF


class Magnifier:
    def __init__(self) -> None:
        self.zoom: float | None = None  # device pixels for one of the picture's; None fits
        self._centre = QPointF(0.5, 0.5)  # the share of the picture at the pane's centre

    def fit(self) -> None:
        self.zoom, self._centre = None, QPointF(0.5, 0.5)

    def place(self, pane: QRectF, size: tuple[int, int], ratio: float) -> QRectF:
        """The picture's rectangle, from a whole device pixel on. `ratio` is the screen's scale."""
        scale = (
            self.zoom / ratio if self.zoom else min(pane.width() / size[0], pane.height() / size[1])
        )
        if abs(scale * ratio - 1) * max(size) < 1.5:  # a camera made for this pane: never resample
            scale = 1 / ratio
        width, height = size[0] * scale, size[1] * scale
        x = pane.center().x() - self._centre.x() * width
        y = pane.center().y() - self._centre.y() * height
        return QRectF(round(x * ratio) / ratio, round(y * ratio) / ratio, width, height)

    def zoom_about(
        self, point: QPointF, zoom: float, pane: QRectF, size: tuple[int, int], ratio: float
    ) -> None:
        """Keep what is under `point` there."""
        before = self.place(pane, size, ratio)
        held = (point.x() - before.x()) / before.width(), (point.y() - before.y()) / before.height()
        self.zoom = min(max(zoom, 0.02), 128)
        after = self.place(pane, size, ratio)
        now = QPointF(after.x() + held[0] * after.width(), after.y() + held[1] * after.height())
        self.slide(point - now, after)

    def slide(self, by: QPointF, picture: QRectF) -> None:
        x = self._centre.x() - by.x() / picture.width()
        y = self._centre.y() - by.y() / picture.height()
        self._centre = QPointF(min(max(x, 0), 1), min(max(y, 0), 1))

    def reveal(self, x: float, y: float) -> None:
        """Bring this share of a magnified picture to the centre."""
        if self.zoom:
            self._centre = QPointF(x, y)
