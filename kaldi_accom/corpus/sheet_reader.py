"""From the sheet's cells to rows."""

import difflib
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from kaldi_accom.corpus.batches import batch_names
from kaldi_accom.corpus.covariates import MISSING, decimal_marks, is_number, plain_number
from kaldi_accom.corpus.row import Row, group_by, name_rows, quoted
from kaldi_accom.corpus.shadowing_rows import with_model_pairs
from kaldi_accom.corpus.sheet import COMMON, OPTIONAL, REQUIRED
from kaldi_accom.corpus.sheet_cells import CellReader, letters, read_interaction, track_id
from kaldi_accom.corpus.tracks import PRETEST, REFERENCE
from kaldi_accom.errors import InputError
from kaldi_accom.formats.spreadsheet import Spreadsheet, read_spreadsheet
from kaldi_accom.formats.tables import write_table
from kaldi_accom.names import listed
from kaldi_accom.pipeline.jobs import Outputs

Records = list[tuple[int, dict[str, str]]]


@dataclass
class Sheet:
    rows: list[tuple[int, Row]] = field(default_factory=list)
    covariates: list[dict[str, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def store_sheet(outputs: Outputs, path: Path, study: str) -> None:
    """Problems with single rows are stored, not raised, so that they are listed with the recordings' own."""
    sheet = read_sheet(path, study)
    columns = {name: pa.array([getattr(row, name) for _, row in sheet.rows]) for name in Row.__annotations__}
    write_table(pa.table({"number": [number for number, _ in sheet.rows], **columns}), outputs["rows"])
    text = pa.schema(dict.fromkeys(("track", "name", "value"), pa.string()))
    write_table(pa.Table.from_pylist(sheet.covariates, text), outputs["covariates"])
    write_table(pa.table({"problems": [sheet.problems], "notes": [sheet.notes]}), outputs["remarks"])


def open_sheet(path: Path) -> Spreadsheet:
    table = read_spreadsheet(
        path, lambda names: "speaker" in names and not {"audio", "features"}.isdisjoint(names)
    )
    if table is None:
        raise InputError(
            f"{path} has no header with the columns `audio` and `speaker`. "
            "Add it, and save the sheet as CSV or .xlsx."
        )
    if not table.rows:
        raise InputError(f"{path} has no rows under its header. Add one for each speaker in each recording.")
    absent = set(COMMON) - set(table.columns)  # which may be there as "phone tier" or "phone.tier"
    names = [joined if (joined := re.sub(r"[ .-]", "_", name)) in absent else name for name in table.columns]
    return replace(table, columns=names)


def guess_study(path: Path) -> str:
    table = open_sheet(path)
    records = [cells for _, cells in table.records(path, [])]
    if any(cells.get("role", "").lower() == "shadower" for cells in records):
        return "shadowing"
    if "pair" not in table.columns and not set(REQUIRED["repetition"]).isdisjoint(table.columns):
        return "repetition"
    stages = {letters(cells.get("interaction", "")) for cells in records}
    return "dominoes" if PRETEST in stages else "dialogue"


def read_sheet(path: Path, study: str) -> Sheet:
    table, sheet = open_sheet(path), Sheet()
    known = (*COMMON, *REQUIRED[study], *OPTIONAL[study])
    own = [name for name in table.columns if name and name not in known]
    sheet.problems += _column_problems(path, table.columns, own, study)
    records = list(table.records(Path(path.name), sheet.problems))
    reader = CellReader(path.parent, study, table, [cells for _, cells in records])
    faults: dict[str, list[int]] = defaultdict(list)
    for number, cells in records:
        row, complaints = reader.row({name: cell for name, cell in cells.items() if name in known})
        for complaint in complaints:
            faults[complaint].append(number)
        sheet.rows.append((number, row))
    compared = [*own, "condition"] if study == "shadowing" else own
    covariates = _covariates(records, compared, table.separator, faults, sheet.notes)
    faults |= _merged_interactions(records)
    sheet.problems += [f"{name_rows(path, numbers)}: {complaint}" for complaint, numbers in faults.items()]
    if not sheet.rows:
        raise InputError(*sheet.problems)
    if own:
        sheet.notes.insert(0, f"Columns of {path.name} taken as covariates: {listed(own)}.")
    if any("" in cells for _, cells in records):
        sheet.notes.append(f"A column of {path.name} has no name, and was not used.")
    del table, records  # most of the memory, for a sheet with a row for each word
    rows = with_model_pairs(sheet.rows) if study == "shadowing" else sheet.rows
    rows = rows if study == REFERENCE else _with_shared_tests(rows)
    batches = batch_names([row for _, row in rows])
    sheet.rows = rows
    for place, (number, row) in enumerate(rows):
        rows[place] = number, replace(row, id=track_id(row), batch=batches.get(row.recording, row.recording))
    sheet.covariates = [
        {"track": row.id, "name": name, "value": value}
        for number, row in sheet.rows
        for name, value in covariates[number].items()
    ]
    return sheet


def _covariates(
    records: Records, names: list[str], separator: str, faults: dict[str, list[int]], notes: list[str]
) -> dict[int, dict[str, str]]:
    """Each row's filled cells, with numbers written in one way. Adds to `faults` and `notes`."""
    covariates: dict[int, dict[str, str]] = {number: {} for number, _ in records}
    for name in names:
        column = {number: cells[name] for number, cells in records if name in cells}
        if missing := MISSING.intersection(column.values()):
            notes.append(f"In the column `{name}`, {quoted(sorted(missing))} was taken for a missing value.")
        values = set(column.values()) - missing
        words = sorted(value for value in values if not is_number(value))
        if words and len(values) > 5 * len(words):
            notes.append(f"The column `{name}` is read as text, not numbers, because of {quoted(words)}.")
        marks = decimal_marks(values, separator)
        for number, cell in column.items():
            try:
                if cell not in missing:
                    covariates[number][name] = cell if words else plain_number(cell, marks)
            except ValueError as error:
                faults[f'`{name}` is "{cell}". {error}'].append(number)
    return covariates


def _merged_interactions(records: Records) -> dict[str, list[int]]:
    """1.1 and 1.10 are one number, and nearly always meant for two interactions."""
    written = group_by(records, lambda record: record[1].get("interaction", ""))
    fractions = [cell for cell in written if re.fullmatch(r"[0-9]{1,15}[.,]0*[1-9][0-9]*", cell)]
    faults = {}
    for same in group_by(fractions, read_interaction).values():
        if len({cell.replace(",", ".").lstrip("0") for cell in same}) > 1:
            complaint = (
                f"The interactions {quoted(same)} are the same number. If they are different interactions, "
                "number them so that they sort in order, such as 1.01 and 1.10, or 101 and 110."
            )
            faults[complaint] = [number for number, _ in written[max(same, key=len)]]
    return faults


def _column_problems(path: Path, columns: list[str], own: list[str], study: str) -> list[str]:
    problems = []
    if absent := [f"`{name}`" for name in REQUIRED[study] if name not in columns]:
        problems.append(f"{path.name} has no column {listed(absent)}, which the {study} study needs. Add it.")
    if study == "shadowing" and {"text", "labels"}.isdisjoint(columns):
        problems.append(f"{path.name} has no column `text`. Add it, with the word that each row holds.")
    unused = [name for name in COMMON if name not in columns]
    for name in own:
        bare = re.sub(r"[ _]?(time|s|\(s\)|file|name)$", "", name)
        # Taken for a covariate, a misspelt `labels` or `start` would change the result without a word.
        if close := [bare] if bare in unused else difflib.get_close_matches(name, unused, 1, 0.85):
            problems.append(
                f"{path.name} has a column `{name}` and none called `{close[0]}`. "
                f"Rename it `{close[0]}`, or something less alike if it is a covariate."
            )
    return problems


def _with_shared_tests(rows: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
    """A pre-test or post-test with no pair serves each of the speaker's pairs, in their role there."""
    roles: dict[str, dict[str, str]] = defaultdict(dict)
    for _, row in rows:
        if row.pair:
            roles[row.speaker][row.pair] = roles[row.speaker].get(row.pair) or row.role

    def copies(row: Row) -> list[Row]:
        if row.pair or not row.is_test or not roles[row.speaker]:
            return [row]
        return [replace(row, pair=pair, role=role or row.role) for pair, role in roles[row.speaker].items()]

    return [(number, copy) for number, row in rows for copy in copies(row)]
