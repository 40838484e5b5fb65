"""A row of the sheet, what its files turned out to hold, and a problem with some rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

from kaldi_accom.formats.tables import read_columns
from kaldi_accom.names import listed

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Row:
    """What the sheet says, before any file is opened. It has no row number, which other rows would change."""

    id: str
    recording: str
    speaker: str
    pair: str
    interaction: str
    role: str
    text: str
    condition: str
    set: str
    audio: str
    channel: int | None  # from 0
    start: float | None
    end: float | None
    labels: str
    tier: str
    phone_labels: str
    phone_tier: str
    features: str
    faulty: bool  # a cell could not be read, and that has been reported
    batch: str = ""  # as in Track


@dataclass(frozen=True)
class Facts:
    """A row's files in brief, which is all that the review of the whole corpus needs."""

    id: str
    channel: int
    start: float
    end: float
    unit: str
    tier: str
    entry: str  # its name in an annotation file of many recordings
    phone_tier: str | None
    speech: float  # seconds
    words: int
    left_out: int
    phones: int
    sample_rate: int  # these three are 0 with no audio
    channels: int
    n_samples: int
    signature: str  # shared by copies of the channel's audio, or ""
    # Where participants' files start at different moments: what to add to a time in this one, to get the
    # time in the conversation; and a key of clocks.BASES, or "unknown" where that was sought in vain.
    clock: float | None = None
    clock_basis: str = ""
    unattributed: int = 0  # labels that its annotation gives to no speaker
    by_channel: bool = False  # its labels are its channel's share of a transcript that names nobody
    doubtful: float | None = None  # in a track divided by voice: the seconds that may be the partner's


@dataclass(frozen=True)
class Problem:
    tracks: tuple[str, ...]
    message: str
    check: str = ""  # the name under which `skip_checks` leaves it out, when it is only a strong suspicion


def problem(rows: Sequence[Row], message: str, check: str = "") -> Problem:
    return Problem(tuple(row.id for row in rows), message, check)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def natural_order(text: str) -> list[str | int]:
    """A sort key under which 10 follows 9."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", text))]


def name_rows(sheet: Path, numbers: Iterable[int]) -> str:
    rows = sorted(set(numbers))
    return f"{sheet.name}, row{'s' * (len(rows) > 1)} {listed(map(str, rows))}" if rows else sheet.name


def quoted(names: Iterable[str], most: int = 8) -> str:
    return listed((f'"{name}"' for name in names), most)


def read_numbered_rows(path: Path) -> list[tuple[int, Row]]:
    """What `sheet_reader.store_sheet` wrote."""
    columns = read_columns(path)
    return list(
        zip(columns["number"], map(Row, *(columns[field.name] for field in fields(Row))), strict=True)
    )
