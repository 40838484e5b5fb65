"""What a section is made of. All text is plain, and the page escapes it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from kaldi_accom.report.charts.plot import Chart
from kaldi_accom.report.tables import Row, Tables
from kaldi_accom.report.wording import plain


class Speaker(NamedTuple):
    """A name that opens the speaker's view."""

    text: str


class Verdict(NamedTuple):
    """A verdict, shown with its marker."""

    text: str


class Strong(NamedTuple):
    text: str


class File(NamedTuple):
    """A link, relative to the page."""

    path: str
    text: str


class Clip(NamedTuple):
    """A button that plays a stretch of a recording, which is cut to `file` beside the page."""

    file: str
    text: str
    audio: str
    channel: int
    start: float
    end: float


MANY_ROWS = 1200  # for a table in which readers look a speaker up
Piece = str | Strong | Speaker | Verdict | File | Clip


class Text:
    """A paragraph. `style` is "", "answer", "warning", "quote", "note", "item" or "heading"."""

    def __init__(self, *pieces: Piece, style: str = "") -> None:
        self.pieces, self.style = pieces, style

    def __str__(self) -> str:
        return "".join(map(words_of, self.pieces))


class Column(NamedTuple):
    key: str
    heading: str
    shown: Callable[[Any], Piece] = plain


@dataclass(frozen=True)
class Table:
    """Columns that the rows lack or leave empty are not shown."""

    caption: str
    rows: pd.DataFrame | Sequence[Row]
    columns: Sequence[Column]
    source: str = ""  # the name of the table with every row
    folded: bool = False
    most: int = 200  # rows


Block = Text | Table | Chart


@dataclass(frozen=True)
class Section:
    """A part of the page, of each speaker's view, or of both. One that gives no block is left out."""

    heading: str
    needs: Sequence[str]  # the tables without which it is not tried
    of_study: Callable[[Tables], Iterable[Block]] | None = None
    of_speaker: Callable[[Tables, str], Iterable[Block]] | None = None
    speaker_heading: str = ""  # where it differs


def words_of(piece: Piece) -> str:
    return piece if isinstance(piece, str) else piece.text


def listing(items: Sequence[Sequence[Piece]], most: int = 6) -> list[Piece]:
    """As `names.listed` does for plain text."""
    items = [*items[:most], [f"{len(items) - most:,} more"]] if len(items) > most else items
    joints = ["", *[", "] * (len(items) - 2), " and "]
    return [piece for joint, item in zip(joints, items, strict=False) for piece in (joint, *item)]


def speakers(names: Iterable[str], most: int = 6) -> list[Piece]:
    return listing([[Speaker(name)] for name in names], most)
