"""An axis: its range, its ticks and their labels."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kaldi_accom.report.charts.looks import FONT_SIZE


@dataclass(frozen=True)
class Axis:
    start: float  # at the left or the bottom
    end: float
    title: str = ""
    ticks: Sequence[tuple[float, str]] = ()
    numeric: bool = True
    links: Sequence[str] = ()  # for each tick, the speaker whom it names

    def place(self, value: float) -> float:
        return (value - self.start) / (self.end - self.start)

    def reversed(self) -> "Axis":
        return Axis(self.end, self.start, self.title, self.ticks)

    def widest_tick(self) -> float:
        return max((text_width(text) for _, text in self.ticks), default=0)

    @classmethod
    def numbers(
        cls, values: Any, title: str = "", percent: bool = False, zero: bool = True, margin: float = 0.05
    ) -> "Axis":
        """Wide enough for every finite value in a list or a table, with up to five round ticks."""
        values = np.append(np.asarray(values, float), [0.0] * zero)
        finite = values[np.isfinite(values)].tolist() or [0.0]
        low, high = min(finite), max(finite)
        margin = margin * (high - low) or 0.1 * abs(high) or 0.1
        low, high = low - margin, high + margin
        power = 10 ** math.floor(math.log10((high - low) / 5))
        step = next(size * power for size in (1, 2, 5, 10) if (high - low) / (size * power) <= 5.5)
        places = [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
        ticks = [(at, (f"{100 * at:g}%" if percent else f"{at:g}").replace("-", "−")) for at in places]
        return cls(low, high, title, ticks)

    @classmethod
    def rows(cls, names: Sequence[str], title: str = "", links: Sequence[str] = ()) -> "Axis":
        """Row 0 is at the top."""
        return cls(len(names) - 0.4, -0.6, title, list(enumerate(names)), False, links)

    @classmethod
    def columns(cls, names: Sequence[str], title: str = "", most: int = 7) -> "Axis":
        """Where more than `most` would crowd, only some are named."""
        ticks = list(enumerate(names))[:: math.ceil(len(names) / most) or 1]
        return cls(-0.5, len(names) - 0.5, title, ticks, False)


def text_width(text: str) -> float:
    """A generous guess, as the reader's fonts are not known."""
    if text.isascii() and not text.isupper():
        return 0.6 * FONT_SIZE * len(text)
    return FONT_SIZE * sum(1 if unicodedata.east_asian_width(c) in "WF" else 0.68 for c in text)


def short(name: object, width: float = 84) -> str:
    """A user's name, with its middle cut out if it is wider. Names often differ only at their ends."""
    text = whole = " ".join("".join(c if c.isprintable() else " " for c in str(name)).split())
    kept = min(len(whole), 80)
    while text_width(text) > width and kept > 2:
        kept -= 1
        text = f"{whole[: kept - kept // 2]}…{whole[-(kept // 2) :]}"
    return text
