"""Versioned Parquet tables, and CSV copies that are safe to open in a spreadsheet."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from kaldi_accom.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_NEGATIVE_NUMBER = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")
_VERSION_KEY = b"kaldi_accom_format"


def write_table(table: pd.DataFrame | pa.Table, path: Path, **options: Any) -> None:
    """`options` go to pyarrow's ParquetWriter."""
    write_parts([table], path, **options)


def write_tables(tables: Mapping[str, pd.DataFrame | pa.Table], paths: Mapping[str, Path]) -> None:
    """Each table that has a path."""
    for name, path in paths.items():
        write_table(tables[name], path)


def write_parts(
    parts: Iterable[pd.DataFrame | pa.Table], path: Path, metadata: dict | None = None, **options: Any
) -> None:
    """One table from one or more parts with the same columns, holding a part at a time."""
    tables = (p if isinstance(p, pa.Table) else pa.Table.from_pandas(p, preserve_index=False) for p in parts)
    table = next(tables)
    schema = table.schema.with_metadata({**(metadata or {}), _VERSION_KEY: str(FORMAT_VERSION)})
    # Looking for repeats among measured numbers would take most of the time, and find few.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(path, schema, **{"use_dictionary": repeating} | options) as writer:
        writer.write_table(table)
        for table in tables:
            writer.write_table(table if table.schema.equals(schema) else table.cast(schema))


def open_table(path: Path, coded: bool = False) -> pq.ParquetFile:
    """With `coded`, a text column is read as its distinct texts, and a number for each row."""
    try:
        file = pq.ParquetFile(path, read_dictionary=pq.read_schema(path).names if coded else None)
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged. Delete it and run again.") from error
    check_version(path, (file.metadata.metadata or {}).get(_VERSION_KEY, b"unknown").decode())
    return file


def check_version(path: Path, version: str) -> None:
    if version != str(FORMAT_VERSION):
        raise InputError(
            f"{path} has format version {version}, and this kaldi-accom reads {FORMAT_VERSION}. "
            "Upgrade kaldi-accom, or use a new experiment folder."
        )


def read_arrow(path: Path, columns: Sequence[str] | None = None, coded: bool = False) -> pa.Table:
    with open_table(path, coded) as file:
        return file.read(columns, use_threads=False)


def read_table(path: Path, columns: Sequence[str] | None = None) -> pd.DataFrame:
    return read_arrow(path, columns).to_pandas(use_threads=False)


def read_rows(path: Path) -> list[dict[str, Any]]:
    """For small tables, without the cost of importing pandas."""
    return read_arrow(path).to_pylist()


def read_columns(path: Path) -> dict[str, list[Any]]:
    """As lists in which equal texts are one object, to spare memory in a long table of names."""
    table = read_arrow(path)
    return {
        name: [sys.intern(cell) if isinstance(cell, str) else cell for cell in table[name].to_pylist()]
        for name in table.column_names
    }


def write_csv(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for index, part in enumerate(parts):
            text = part.select_dtypes(include=["object", "string"]).columns
            safe = part.assign(**{name: part[name].map(inert) for name in text}).rename(columns=inert)
            safe.to_csv(file, header=index == 0, index=False, float_format="%.7g", lineterminator="\n")


def inert(cell: Any) -> Any:
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if _NEGATIVE_NUMBER.fullmatch(cell) else "'" + cell
    return cell
