"""Labels as a table with a header, or as Audacity, ELAN and FAVE write them without one."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.spreadsheet import Spreadsheet, read_spreadsheet
from kaldi_accom.formats.text import read_lines
from kaldi_accom.formats.tiers import UNATTRIBUTED, Entry, Tier, group_tiers, marked_regions, parse_seconds

# Ours first, then those of the Montreal Forced Aligner, of Praat's "Down to Table" and of ELAN.
_COLUMNS = {
    "start": ("start", "begin", "tmin", "xmin", "onset"),
    "end": ("end", "stop", "tmax", "xmax", "offset"),
    "duration": ("duration", "dur"),
    "word": ("word", "label", "text", "annotation", "transcript"),
    "tier": ("tier", "speaker", "participant"),
    "recording": ("recording", "file", "audio"),
}
_UNIT = re.compile(
    r"([ _]?time)?(([ _]| - | ?[(\[])"
    r"(s|secs?|seconds|ss\.msec|hh:mm:ss\.ms|(?P<ms>ms|msec|milliseconds))[)\]]?)?$"
)
# A backslash starts the range of frequencies of Audacity's label, and ELAN may name its media first.
_NO_LABEL = ("\\", '"#file:', "#file:")
_NO_TIER = re.compile("(begin time|end time|duration) - |file( path)?$")
_NO_TIME = {"", "na", "n/a", "nan", "none", "null"}
_TIME = re.compile(r"-?(\d+:){0,2}\d+([.,]\d+)?([eE][-+]?\d+)?")


def read_label_table(path: Path) -> list[Tier]:
    """A tier for each value of the `tier` or `speaker` column; one unnamed tier without it."""
    table = read_spreadsheet(path, _is_header, stray_quotes=True)
    if table is None:
        return _read_without_header(path)
    names = _meanings(table.columns)
    tiers = _with_unattributed(group_tiers(_entries(table, names, path)))
    if names["start"] == "tmin":
        return [replace(t, points=np.array_equal(t.start, t.end), praat_length=math.nan) for t in tiers]
    if _is_whispers(names, tiers):
        return [replace(tier, start=tier.start / 1000, end=tier.end / 1000) for tier in tiers]
    return tiers


def _with_unattributed(tiers: Sequence[Tier]) -> list[Tier]:
    named = {tier.recording for tier in tiers if tier.name}
    return [replace(t, name=UNATTRIBUTED) if not t.name and t.recording in named else t for t in tiers]


def _is_header(columns: list[str]) -> bool:
    names = _meanings(columns)
    timed = "start" in names and not names.keys().isdisjoint({"end", "duration"})
    return timed and ("word" in names or names["start"].startswith("begin time - "))


def _meanings(columns: Sequence[str]) -> dict[str, str]:
    bare = {_UNIT.sub("", column, 1): column for column in columns if len(column) < 100}
    return {key: bare[name] for key, names in _COLUMNS.items() for name in reversed(names) if name in bare}


def _entries(table: Spreadsheet, names: Mapping[str, str], path: Path) -> Iterator[Entry]:
    problems = list[str]()
    last = names.get("end") or names["duration"]
    per_second = {
        column: 1000 if (unit := _UNIT.search(column)) and unit["ms"] else 1
        for column in (names["start"], last)
    }
    tiers = [name for name in table.columns if not _NO_TIER.match(name)]  # ELAN can give each tier a column
    for line, cells in table.records(path, problems):
        recording, tier, word = (cells.get(names.get(key, "\0"), "") for key in ("recording", "tier", "word"))
        start, end = (
            math.nan
            if (cell := cells.get(column, "")).lower() in _NO_TIME
            else parse_seconds(cell, path, line) / per_second[column]
            for column in (names["start"], last)
        )
        end = end if "end" in names else round(start + end, 9)
        if "word" not in names:
            yield from (("", name, cells[name], start, end) for name in tiers if name in cells)
            continue
        if cells.get("type") in ("words", "phones", "utterances"):
            tier = f"{tier} - {cells['type']}" if tier else cells["type"]
        # Praat writes an empty interval as a question mark.
        yield recording, tier, "" if word == "?" and names["start"] == "tmin" else word, start, end
    if problems:
        raise InputError(problems[0])


def _is_whispers(names: Mapping[str, str], tiers: Sequence[Tier]) -> bool:
    """Whisper writes whole milliseconds. Nobody's labels last whole seconds, and a minute each."""
    if [names.get(key) for key in ("start", "end", "word")] != ["start", "end", "text"]:
        return False
    spans = np.hstack([np.empty((2, 0)), *([tier.start, tier.end] for tier in tiers)])
    spans = spans[:, np.isfinite(spans).all(axis=0)]
    return bool(spans.size and (spans % 1 == 0).all() and np.median(spans[1] - spans[0]) >= 60)


def _read_without_header(path: Path) -> list[Tier]:
    lines = [] if path.suffix.lower() == ".xlsx" else read_lines(path)
    rows = [(n, line) for n, line in enumerate(lines, 1) if line.strip() and not line.startswith(_NO_LABEL)]
    if rows and sum(bool(_TIME.fullmatch(field)) for field in rows[0][1].split()[:2]) == 2:
        tiers = group_tiers(_audacity_entry(line, path, number) for number, line in rows)
        return [marked_regions(tier) for tier in _with_unattributed(tiers)]
    if rows and (columns := _time_columns(rows[0][1].split("\t"))):
        return group_tiers(_elan_entry(line.split("\t"), columns, path, number) for number, line in rows)
    raise InputError(
        f"{path} has no times that can be read. Give it a header with `start`, `end` and `word`, or "
        "Audacity's lines of start, end and label. A plain transcript needs aligning first."
    )


def _audacity_entry(line: str, path: Path, number: int) -> Entry:
    start, end, label = [*line.split(maxsplit=2), "", ""][:3]
    named = re.match(r"\[\[(\w+)\]\]", label)  # as WhisperX gives the speaker
    speaker, label = (named[1], label[named.end() :]) if named else ("", label)
    return "", speaker, label, parse_seconds(start, path, number), parse_seconds(end, path, number)


def _time_columns(cells: Sequence[str]) -> tuple[int, int] | None:
    """The start's and the end's, in a row of tier, participant, times in one or more notations, and text."""
    times = [n for n, cell in enumerate(cells[:-1]) if n and _TIME.fullmatch(cell) and not cell.isdigit()]
    alike = [n for n in times if (":" in cells[n]) == (":" in cells[times[0]])]
    return (alike[0], alike[1]) if len(alike) > 1 else None


def _elan_entry(cells: Sequence[str], columns: tuple[int, int], path: Path, number: int) -> Entry:
    if len(cells) <= columns[1] + 1:
        raise InputError(
            f"{path}, line {number} has fewer cells than the first. Give it a tier, times and text."
        )
    start, end = (parse_seconds(cells[column], path, number) for column in columns)
    return "", cells[0].strip(), cells[-1], start, end
