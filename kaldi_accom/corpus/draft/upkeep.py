"""A draft outside the corpus, which follows the folder's files and never loses the user's edits."""

import hashlib
import json
import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from kaldi_accom.corpus.draft.files import corpus_files
from kaldi_accom.corpus.draft.paths import Cells
from kaldi_accom.corpus.sheet import SHEET_NAMES, csv_text, find_sheet, replace_text, sheet_text, sheets_in
from kaldi_accom.corpus.sheet_reader import open_sheet
from kaldi_accom.errors import InputError
from kaldi_accom.formats.spreadsheet import MAX_BYTES
from kaldi_accom.formats.text import read_text
from kaldi_accom.names import listed

FORMAT_VERSION = 1
_ROWS_SHOWN = 12
Say = Callable[[str], None]


@dataclass
class _Record:
    """What was last drafted, and from what."""

    format: int
    source: list[str]  # the folder and the study
    files: dict[str, list[int]]  # each one's size and time of modification
    digest: str  # of the sheet as it was drafted
    names: list[str]  # of the pairs and speakers in it
    drafted: list[str]  # the files that it names
    remarks: list[str]
    blanks: list[str]


def keep_draft(folder: Path, out: Path, study: str, say: Say) -> Path:
    home = out / "draft"
    sheet = find_sheet(home) if sheets_in(home) else home / SHEET_NAMES[0]
    files, record = corpus_files(folder, skipped=out), _read_record(home)
    stamps = {str(path): _stamp(path) for path in files}
    edited = sheet.exists() and not (record and record.digest == _digest(sheet.read_bytes()))
    if edited and record and record.source[0] != str(folder):
        raise InputError(
            f"{sheet} was drafted for {record.source[0]}, and has been edited. Give that file as the corpus, "
            f"or move it away to have one drafted for {folder}."
        )
    if not (record and sheet.exists() and (record.source, record.files) == ([str(folder), study], stamps)):
        earlier = record
        record, rows = _draft(folder, files, study, stamps)
        home.mkdir(parents=True, exist_ok=True)
        if not edited:
            replace_text(sheet, sheet_text(rows))
            say(f"{folder} has no sheet, so one was drafted, with {len(rows)} rows:")
            say("\n".join(f"  {line}" for line in _excerpt(rows, folder)))
        unplaced = _add_new_rows(sheet, rows, earlier, say) if edited and earlier else []
        replace_text(home / ".record.json", json.dumps(asdict(record)))
        if unplaced:
            replace_text(home / "suggested.csv", sheet_text(rows))
            raise InputError(
                f"{listed(unplaced)} came or changed after you edited {sheet}, and may clash with your "
                f"edits. Copy the rows from {home / 'suggested.csv'}, or run again to go on without them."
            )
    if edited:
        say(f"Using {sheet}, as you edited it.")
        present = _named_in(sheet)
        if absent := [Path(name).name for name in record.drafted if name not in present]:
            say(f"These files of {folder} are in none of its rows, and are not used: {listed(absent)}.")
        return sheet
    for remark in record.remarks:
        say(remark)
    if record.blanks:
        raise InputError(
            f"The files in {folder} do not show everything, so {sheet} has blanks.\n"
            + "\n".join(record.blanks)
            + "\nThen run the same command again. If the files' names say it, this drafts a full sheet: "
            f"kaldi-accom init {shlex.quote(str(folder))} --study {study} --pattern PATTERN"
        )
    say(f"If any of that is wrong, edit {sheet} and run again. Your edits are kept.")
    return sheet


def _draft(
    folder: Path, files: list[Path], study: str, stamps: dict[str, list[int]]
) -> tuple[_Record, list[Cells]]:
    from kaldi_accom.corpus.draft.rows import draft_sheet

    for path in files:
        if path.parent == folder and path.suffix.lower() in (".csv", ".tsv", ".xlsx") and _is_sheet(path):
            raise InputError(
                f"{folder} has no study.csv, but {path.name} looks like a sheet. Give its path as the "
                "corpus, or rename it study.csv."
            )
    draft = draft_sheet(folder, files, study)
    rows = [row | {k: str(folder / row[k]) for k in ("audio", "labels") if row.get(k)} for row in draft.rows]
    names, drafted = _values(rows, "pair", "speaker"), _values(rows, "audio", "labels")
    source, digest = [str(folder), study], _digest(sheet_text(rows).encode())
    return _Record(FORMAT_VERSION, source, stamps, digest, names, drafted, draft.remarks, draft.blanks), rows


def _add_new_rows(sheet: Path, rows: Sequence[Cells], earlier: _Record, say: Say) -> list[str]:
    """Appends the rows of new recordings. If any may depend on an edit, adds none and returns their names."""
    table, present = open_sheet(sheet), _named_in(sheet)
    known = present | earlier.files.keys() | {""}
    new = [row for row in rows if not {row["audio"], row.get("labels", "")} <= known]
    standing = {cell for _, cells in table.records(sheet, []) for cell in cells.values()}
    renamed = set(earlier.names) - standing
    files = list(dict.fromkeys(Path(row["audio"] or row["labels"]).name for row in new))
    if not table.separator or any(
        row["audio"] in present
        or not renamed.isdisjoint((row.get("pair"), row["speaker"]))
        or any(cell and name not in table.columns for name, cell in row.items())
        for row in new
    ):
        return files
    if new:
        lines = csv_text((map(row.get, table.columns) for row in new), table.separator)
        replace_text(sheet, read_text(sheet, MAX_BYTES).rstrip("\r\n") + "\n" + lines)
        say(f"Rows for {listed(files)} were added at the end of {sheet}. Look them over.")
    return []


def _named_in(sheet: Path) -> set[str]:
    rows = [cells for _, cells in open_sheet(sheet).records(sheet, [])]
    return {os.path.normpath(sheet.parent / cell) for cell in _values(rows, "audio", "labels")}


def _values(rows: Sequence[Cells], *columns: str) -> list[str]:
    """What is written in these columns, each once."""
    return list(dict.fromkeys(row[name] for row in rows for name in columns if row.get(name)))


def _excerpt(rows: Sequence[Cells], folder: Path) -> list[str]:
    columns = [name for name in rows[0] if any(row[name] for row in rows) and "tier" not in name]
    lines = [columns, *([row[n].removeprefix(f"{folder}/") for n in columns] for row in rows[:_ROWS_SHOWN])]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    shown = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    more = ["..."] if len(rows) > _ROWS_SHOWN else []
    return [line if line.isprintable() else repr(line) for line in shown] + more


def _is_sheet(path: Path) -> bool:
    try:
        return not {"start", "end"} <= set(columns := open_sheet(path).columns) or "interaction" in columns
    except InputError:
        return False


def _read_record(home: Path) -> _Record | None:
    """None if it is lost, and a sheet that is there then counts as edited."""
    with suppress(OSError, ValueError, TypeError):
        if (record := _Record(**json.loads((home / ".record.json").read_bytes()))).format == FORMAT_VERSION:
            return record
    return None


def _stamp(path: Path) -> list[int]:
    try:
        status = path.stat()
    except OSError:  # a broken link, which the draft reports
        return []
    return [status.st_size, status.st_mtime_ns]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
