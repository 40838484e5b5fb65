"""The study sheet's columns, and finding and writing it."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kaldi_accom.corpus.tracks import REFERENCE
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import inert

if TYPE_CHECKING:
    import pandas as pd

SHEET_NAMES = ("study.csv", "study.xlsx", "study.tsv")
PATHS = ("audio", "labels", "phone_labels")
COMMON = (*PATHS, "features", "speaker", "channel", "start", "end", "tier", "phone_tier")
REQUIRED = {
    "dialogue": ("pair", "interaction"),
    "dominoes": ("pair", "interaction"),
    "repetition": ("text", "condition"),
    "shadowing": ("role", "interaction"),
    REFERENCE: (),
}
OPTIONAL = {
    "dialogue": (),
    "dominoes": ("role",),
    "repetition": ("set",),
    "shadowing": ("text", "pair", "condition"),
    REFERENCE: ("pair", "interaction"),
}


def sheets_in(folder: Path) -> list[Path]:
    return [folder / name for name in SHEET_NAMES if (folder / name).exists()]


def find_sheet(corpus: Path) -> Path:
    """The absolute path of the sheet that `corpus` is, or holds."""
    if not corpus.exists():
        raise InputError(f"{corpus} does not exist. Give a folder with a study.csv, or the sheet itself.")
    if not corpus.is_dir():
        return corpus.parent.resolve() / corpus.name
    sheets = sheets_in(corpus.resolve())
    if not sheets:
        raise InputError(
            f"{corpus} has no study.csv. `kaldi-accom init` drafts one from the files in a folder."
        )
    if len(sheets) > 1:
        raise InputError(
            f"{corpus} has both {sheets[0].name} and {sheets[1].name}. Give the path of the one to use."
        )
    return sheets[0]


def csv_text(lines: Iterable[Iterable[Any]], separator: str = ",") -> str:
    """With no cell that a spreadsheet would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows([inert("" if cell is None else str(cell)) for cell in line] for line in lines)
    return text.getvalue()


def sheet_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """CSV, with columns in the order first met."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return csv_text([columns, *(map(row.get, columns) for row in rows)])


def write_sheet(rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    """Never overwrites."""
    text = sheet_text(rows).encode()
    try:
        with path.open("xb") as file:
            file.write(text)
    except FileExistsError as error:
        raise InputError(f"{path} exists, and is never overwritten. Move it away first.") from error


def replace_text(path: Path, text: str) -> None:
    """In one step, so that nobody reads half of it."""
    draft = path.with_name(f".{os.getpid()}-{path.name}")
    draft.write_bytes(text.encode())
    draft.replace(path)


def store_data_frame(table: pd.DataFrame, path: Path) -> Path:
    """Writes a DataFrame as the sheet `path`. Its own paths count from the working directory."""
    import pandas as pd

    from kaldi_accom.features.imported import resolve

    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"The corpus must be a folder, a sheet or a DataFrame, not a {type(table).__name__}."
        )
    table = table.reset_index(level=[name for name in table.index.names if name and name not in table])
    if table.empty or table.columns.has_duplicates:
        raise InputError("The DataFrame needs at least one row, and a different name for each column.")

    def cell(column: str, value: Any) -> str:
        if pd.isna(value) is True or value in ("", "NA"):
            return "NA" if isinstance(value, str) and value else ""
        name = re.sub("[ .-]", "_", column.strip().lower())
        if name in PATHS:
            return str(Path.cwd() / str(value).strip().replace("\\", "/"))
        if name == "features":
            return resolve(str(value), Path.cwd())
        return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)

    rows = [{str(k): cell(str(k), value) for k, value in row.items()} for row in table.to_dict("records")]
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_text(path, sheet_text(rows))
    return path
