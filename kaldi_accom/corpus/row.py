"""A row of the sheet, what its files turned out to hold, and a problem with some rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

from kaldi_accom.corpus.tracks import POSTTEST, PRETEST
from kaldi_accom.formats.tables import read_columns
from kaldi_accom.names import listed

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Row:
    """What the sheet says, before any file is opened. It has no row number, which other rows would change."""

    id: str = ""
    recording: str = ""
    speaker: str = ""
    pair: str = ""
    interaction: str = ""
    role: str = ""
    text: str = ""
    condition: str = ""
    set: str = ""
    audio: str = ""
    channel: int | None = None  # from 0
    start: float | None = None
    end: float | None = None
    labels: str = ""
    tier: str = ""
    phone_labels: str = ""
    phone_tier: str = ""
    features: str = ""
    faulty: bool = False  # a cell could not be read, and that has been reported
    batch: str = ""  # as in Track

    @property
    def meeting(self) -> tuple[str, str]:
        """What the rows of one interaction share."""
        return self.pair, self.interaction

    @property
    def is_test(self) -> bool:
        return self.interaction in (PRETEST, POSTTEST)

    @property
    def file_name(self) -> str:
        """Of its recording, for messages."""
        return Path(self.audio or self.features).name


@dataclass
class OpenedRow:
    """A row, with what its files turned out to be."""

    row: Row
    channel: int
    start: float
    end: float
    sample_rate: int = 0  # these three are 0 with no audio
    channels: int = 0
    n_samples: int = 0
    signature: str = ""  # shared by copies of the channel's audio, or ""
    unit: str = "utterance"
    tier: str = ""
    entry: str = ""  # its name in an annotation file of many recordings
    phone_tier: str | None = None
    unattributed: int = 0  # labels that its annotation gives to no speaker
    by_channel: bool = False  # its labels are its channel's share of a transcript that names nobody
    # Where participants' files start at different moments: what to add to a time in this one, to get the
    # time in the conversation; and a key of clocks.BASES, or "unknown" where that was sought in vain.
    clock: float = 0.0
    clock_basis: str = ""

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def lined_up(self) -> bool:
        return self.clock_basis not in ("", "unknown")


@dataclass(kw_only=True)
class Facts(OpenedRow):
    """With its labels only counted, which is all that the review of the whole corpus needs."""

    speech: float  # seconds
    words: int
    left_out: int
    phones: int
    doubtful: float | None  # in a track divided by voice: the seconds that may be the partner's


@dataclass(frozen=True)
class Problem:
    tracks: tuple[str, ...]
    message: str
    check: str = ""  # the name under which `skip_checks` leaves it out, when it is only a strong suspicion


def problem(rows: Sequence[Row | OpenedRow], message: str, check: str = "") -> Problem:
    return Problem(tuple(row.id for row in rows), message, check)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def natural_order(text: str) -> list[str | int]:
    """A sort key under which 10 follows 9."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", text))]


def by_speaker(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return group_by(rows, lambda row: row.speaker)


def name_rows(sheet: Path, numbers: Iterable[int]) -> str:
    rows = sorted(set(numbers))
    return f"{sheet.name}, row{'s' * (len(rows) > 1)} {listed(map(str, rows))}" if rows else sheet.name


def quoted(names: Iterable[str], most: int = 8) -> str:
    return listed((f'"{name}"' for name in names), most)


def read_sheet_rows(path: Path) -> list[tuple[int, Row]]:
    """What `sheet_reader.store_sheet` wrote."""
    columns = read_columns(path)
    rows = map(Row, *(columns[field.name] for field in fields(Row)))
    return list(zip(columns["number"], rows, strict=True))
