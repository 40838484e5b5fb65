"""From one row's cells to a `Row`, with a complaint about each cell that cannot be read."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kaldi_accom.corpus.covariates import decimal_marks, plain_number
from kaldi_accom.corpus.row import Row
from kaldi_accom.corpus.sheet import PATHS, REQUIRED
from kaldi_accom.corpus.tracks import MODEL, POSTTEST, PRETEST, SHADOWING_ROLES
from kaldi_accom.errors import InputError
from kaldi_accom.formats.spreadsheet import Spreadsheet
from kaldi_accom.names import safe_name

_ROLES = {"dominoes": ("initiator", "respondent"), "shadowing": SHADOWING_ROLES}
# R writes NA in an empty cell. In other columns it may be somebody's initials.
_NEVER_NA = (*PATHS, "channel", "start", "end", "phone_tier", "features", "role")
_NUMBER = re.compile(r"\+?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)


class CellReader:
    def __init__(self, folder: Path, study: str, table: Spreadsheet, records: list[dict[str, str]]) -> None:
        self.folder, self.columns, self.study = folder, table.columns, study
        self.required = ("speaker", *REQUIRED[study])
        times = [cells.get(name, "") for cells in records for name in ("start", "end")]
        self.decimal_marks = decimal_marks(times, table.separator)
        self.parsers: dict[str, Callable[[str], Any]] = {
            **dict.fromkeys(PATHS, self.path),
            **dict.fromkeys(("start", "end"), self.seconds),
            "features": self.features,
            "channel": _channel,
            "interaction": read_interaction,
            "role": lambda cell: _one_of(cell, *_ROLES[study]),
            "set": lambda cell: _one_of(cell, "train", "test"),
        }

    def row(self, cells: dict[str, str]) -> tuple[Row, list[str]]:
        cells = {name: cell for name, cell in cells.items() if cell != "NA" or name not in _NEVER_NA}
        values, complaints = defaultdict[str, Any](str), []
        for name, cell in cells.items():
            try:
                values[name] = self.parsers.get(name, _name)(cell)
            except (ValueError, InputError) as error:
                complaints.append(f'`{name}` is "{cell[:80]}". {error}')
        if values["role"] == MODEL and "interaction" not in cells:
            values["interaction"] = cells["interaction"] = PRETEST
        shared = ("pair",) if values["interaction"] in (PRETEST, POSTTEST) else ()
        blank = [name for name in self.required if name not in cells and name not in shared]
        if self.study == "shadowing" and "text" not in cells and "labels" not in cells:
            blank.append("text" if "text" in self.columns else "labels")
        if "audio" not in cells and "features" not in cells:
            blank.append("audio")
        # A column that is absent has one complaint for the whole sheet.
        complaints += [
            f"`{name}` is empty. Fill it in." for name in blank if name in (*self.columns, "audio")
        ]
        if "end" in values and values["end"] <= values.get("start", 0):
            complaints.append(
                "`end` is not after `start`. Give both in seconds from the recording's beginning."
            )
        if source := values["audio"] or values["features"]:
            inside = source.removeprefix(f"{self.folder}/") if values["audio"] else source
            place = os.path.relpath(source, self.folder) if inside == source else inside
            values["recording"] = _named([source.rpartition("/")[2].rpartition(".")[0]], place)
        return Row(**values, faulty=bool(complaints or blank)), complaints

    def path(self, cell: str) -> str:
        path = self.absolute(_name(cell))
        if not cell.isascii() and not os.path.lexists(path):  # macOS keeps accents apart from their letters
            parted = self.absolute(unicodedata.normalize("NFD", cell))
            return parted if os.path.lexists(parted) else path
        return path

    def absolute(self, cell: str) -> str:
        return os.path.normpath(os.path.join(self.folder, cell.replace("\\", "/")))  # noqa: PTH118 (for speed)

    def features(self, cell: str) -> str:
        from kaldi_accom.features.imported import resolve

        return resolve(_name(cell), self.folder)

    def seconds(self, cell: str) -> float:
        if not _NUMBER.fullmatch(cell):
            raise ValueError("Write seconds from the recording's beginning, such as 75.5.")
        return float(plain_number(cell, self.decimal_marks))


def _name(cell: str) -> str:
    if "\0" in cell or len(cell) > 4096:
        raise ValueError("It holds a null character or more than 4,096 others. Type it again.")
    return cell


def letters(cell: str) -> str:
    return re.sub(r"[ _-]", "", cell.lower())


def _channel(cell: str) -> int:
    if cell.lower() in ("left", "right"):
        return int(cell.lower() == "right")
    if not (number := re.fullmatch(r"0*([1-9]\d{0,2})([.,]0*)?", cell)):
        raise ValueError("Write `left`, `right`, or a number counted from 1.")
    return int(number[1]) - 1


def read_interaction(cell: str) -> str:
    if letters(cell) in (PRETEST, POSTTEST):
        return letters(cell)
    if not _NUMBER.fullmatch(cell):
        raise ValueError(f"Write a number that gives the order, `{PRETEST}` or `{POSTTEST}`.")
    return f"{float(cell.replace(',', '.')):.15g}"


def _one_of(cell: str, *choices: str) -> str:
    if cell.lower() not in choices:
        raise ValueError(f"Write `{'` or `'.join(choices)}`.")
    return cell.lower()


def track_id(row: Row) -> str:
    return _named([row.speaker, row.pair, row.interaction], row.recording, row.start or 0)


def _named(shown: list[str], *hidden: object) -> str:
    """A safe name that reads as `shown`, and differs with `hidden` too."""
    return safe_name(*shown).rpartition("-")[0] + safe_name(*shown, *hidden)[-11:]
