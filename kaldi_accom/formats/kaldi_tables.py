"""Kaldi's text tables, a key and a value on each line, and the places that an scp names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.ark import read_matrix
from kaldi_accom.formats.text import read_lines

_PLACE = re.compile(r"(.*?)(?::([0-9]{1,18}))?(?:\[([0-9:,]*)\])?", re.DOTALL)
_RANGE = re.compile(r"([0-9]{1,9}):([0-9]{1,9})")
# As in Kaldi, a range may overshoot by this many rows: ranges are worked out from times.
_SPARE_ROWS = 3


@dataclass(frozen=True)
class Line:
    value: str
    where: str  # "FILE, line N", for messages


def read_kaldi_table(path: Path) -> dict[str, Line]:
    """In the file's order, which need not be sorted."""
    table: dict[str, Line] = {}
    for number, line in enumerate(read_lines(path), 1):
        if "\0" in line:
            raise InputError(f"{path}, line {number} is not text. Save the file as UTF-8.")
        if not line.strip():
            continue
        key, *rest = line.split(maxsplit=1)
        entry = Line("".join(rest).strip(), f"{path}, line {number}")
        if table.setdefault(key, entry).value != entry.value:
            raise InputError(f'{entry.where}: "{key}" is also on {table[key].where}. Keep one of the two.')
    return table


def write_kaldi_table(path: Path, table: Mapping[str, object]) -> None:
    """Sorted as Kaldi requires: the order of code points is the order of UTF-8 bytes."""
    lines = (f"{key} {table[key]}\n" for key in sorted(table))
    path.write_text("".join(lines), encoding="utf-8", newline="\n")


def command_in(value: str) -> str | None:
    """The shell command in an scp's value, if it is one."""
    return value[:-1].strip() if value.endswith("|") else None


@dataclass(frozen=True)
class Place:
    """`path:offset[rows,columns]`; all but the path may be left out."""

    path: Path
    offset: int | None = None
    ranges: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        path, offset, ranges = _PLACE.fullmatch(text).groups()  # type: ignore[union-attr]
        return cls(Path(path), None if offset is None else int(offset), ranges or "")

    def __str__(self) -> str:
        offset = "" if self.offset is None else f":{self.offset}"
        return f"{self.path}{offset}" + (f"[{self.ranges}]" if self.ranges else "")

    def read(self) -> np.ndarray:
        matrix = read_matrix(self.path, self.offset or 0)
        if not self.ranges:
            return matrix
        ranges = self.ranges.split(",")
        if len(ranges) > matrix.ndim:
            raise InputError(f"{self}: there are more ranges than dimensions. Write [first:last].")
        limits = (len(matrix) + _SPARE_ROWS, *matrix.shape[1:])
        return matrix[tuple(self._slice(*each) for each in zip(ranges, matrix.shape, limits, strict=False))]

    def _slice(self, text: str, size: int, limit: int) -> slice:
        if text in ("", ":"):
            return slice(None)
        match = _RANGE.fullmatch(text)
        if not match or not int(match[1]) <= int(match[2]) < limit or int(match[1]) >= size:
            raise InputError(
                f'{self}: "{text}" is not a range within 0:{size - 1}. Write first:last, both included.'
            )
        return slice(int(match[1]), int(match[2]) + 1)


def find_listed(name: Path, table: Path, where: str, first: Sequence[Path] = ()) -> Path:
    """The file that a table names, looked for in the folders `first`, then in the table's and those above it.

    A relative path counts from the recipe's folder, which as a rule is above the table.
    """
    for folder in (*first, *table.absolute().parents):
        with suppress(OSError):  # a name too long to be a file's
            if (folder / name).is_file():
                return folder / name
    looked = "" if name.is_absolute() else f" in {table.absolute().parent} or any folder above it"
    raise InputError(f'{where}: there is no file "{name}"{looked}. Restore the file, or correct the path.')
