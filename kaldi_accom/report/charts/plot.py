"""The one description of a chart, which fits any width.

A place is a pair of shares: of the way across the plotting area, and of the way down it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kaldi_accom.report.charts.axis import Axis

Point = Sequence[float]
TOP, BOTTOM, RIGHT = 8, 22, 16  # the margins around a plotting area
_NARROW = 170  # the width of a plotting area on a phone, or among others


class Marker(NamedTuple):
    x: float
    y: float
    look: str  # "" for one that only gives a tip
    tip: str
    speaker: str  # whose view it opens


class Label(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str  # "start", "middle" or "end"
    dx: float  # pixels
    dy: float
    speaker: str


@dataclass
class Panel:
    title: str
    x_title: str
    y_title: str
    height: float
    left: float  # the margin for the y axis's labels
    square: bool = False  # as wide as it is high, whatever the room
    paths: dict[str, list[list[Point]]] = field(default_factory=dict)  # by look, drawn in this order
    arrows: list[tuple[float, float, float, float]] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    image: str = ""  # a PNG in base 64, stretched over the plotting area


@dataclass(frozen=True)
class Chart:
    """With a `name`, it is also saved as a figure. Panels stand side by side where they fit."""

    name: str
    caption: str
    panels: Sequence[Panel]
    legend: Mapping[str, str] = field(default_factory=dict)  # look → what it stands for
    panel_width: float = 280  # the least


class Plot(Panel):
    """A panel that is drawn on in the units of its axes. What has a missing value is not drawn."""

    __slots__ = ("x", "y")  # so that `vars` gives only the panel, which is what is stored

    def __init__(self, x: Axis, y: Axis, title: str = "", height: float = 170, left: float = 0) -> None:
        self.x, self.y = x, y
        left = left or max(24, 10 + y.widest_tick())
        super().__init__(title, x.title, y.title, height, round(left))
        crowded = x.numeric and len(x.ticks) * x.widest_tick() > _NARROW
        zero = next((number for number, (at, _) in enumerate(x.ticks) if at == 0), 0)
        for number, (at, text) in enumerate(x.ticks):
            if not (crowded and (number - zero) % 2):
                self.labels.append(Label(x.place(at), 1, text, "middle", 0, 12, ""))
            if x.numeric:
                self.vertical(at, "grid")
        for (at, text), speaker in zip(y.ticks, y.links or [""] * len(y.ticks), strict=True):
            self.labels.append(Label(0, 1 - y.place(at), text, "end", -6, 0, speaker))
            if y.numeric:
                self.horizontal(at, "grid")
        if x.ticks:
            self.horizontal(y.start)

    def line(self, points: Iterable[Point], look: str = "line") -> None:
        """A look with a fill closes it."""
        if len(places := [self._place(*point) for point in points if _known(*point)]) > 1:
            self.paths.setdefault(look, []).append(list(places))

    def horizontal(self, y: float, look: str = "axis") -> None:
        self.line([(self.x.start, y), (self.x.end, y)], look)

    def vertical(self, x: float, look: str = "axis") -> None:
        self.line([(x, self.y.start), (x, self.y.end)], look)

    def box(self, left: float, right: float, bottom: float, top: float, look: str) -> None:
        if _known(left, right, bottom, top):
            self.line([(left, bottom), (left, top), (right, top), (right, bottom)], look)

    def bar(self, x: float, width: float, top: float, look: str, tip: str, speaker: str = "") -> None:
        self.box(x - width / 2, x + width / 2, 0, top, look)
        self.marker(x, top, "", tip, speaker)

    def estimate(self, row: Mapping[str, Any], y: float, look: str, tip: str, speaker: str = "") -> None:
        """A marker at the row's `estimate`, on a line across its interval."""
        self.line([(row["ci_low"], y), (row["ci_high"], y)], "interval")
        self.marker(row["estimate"], y, look, tip, speaker)

    def arrow(self, start: Point, end: Point) -> None:
        if _known(*start, *end):
            self.arrows.append((*self._place(*start), *self._place(*end)))

    def marker(self, x: float, y: float, look: str, tip: str = "", speaker: str = "") -> None:
        if _known(x, y):
            self.markers.append(Marker(*self._place(x, y), look, tip, speaker))

    def label(
        self, x: float, y: float, text: str, anchor: str = "middle", dx: float = 0, dy: float = 0
    ) -> None:
        if _known(x, y):
            self.labels.append(Label(*self._place(x, y), text, anchor, dx, dy, ""))

    def _place(self, x: float, y: float) -> tuple[float, float]:
        return float(self.x.place(x)), 1 - float(self.y.place(y))


def _known(*values: float) -> bool:
    return math.isfinite(sum(values))
