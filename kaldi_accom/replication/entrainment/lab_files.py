"""A lab's own measurements, from a table such as a Praat script writes, or from a tier of intervals."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kaldi_accom.corpus.annotations import read_annotations, recording_keys
from kaldi_accom.corpus.covariates import MISSING, decimal_marks, is_number, plain_number
from kaldi_accom.corpus.row import quoted
from kaldi_accom.corpus.tier_names import split_name
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.errors import InputError
from kaldi_accom.formats.spreadsheet import read_spreadsheet
from kaldi_accom.formats.tiers import Tier, parse_seconds

# What a column may be called, without its spaces and its unit.
_MEANINGS = {
    "file": ("audio", "file", "filename", "recording", "sound", "soundname", "soundfile", "wav", "textgrid"),
    "speaker": ("speaker", "participant", "talker", "subject", "speakerid", "participantid", "subjectid"),
    "pair": ("pair", "dyad"),
    "interaction": ("interaction", "block"),
    "start": ("start", "starttime", "begin", "begintime", "beg", "tmin", "xmin", "onset"),
    "end": ("end", "endtime", "stop", "tmax", "xmax", "offset"),
    "time": ("time", "t", "mid", "midpoint"),
    "word": ("word", "text"),
    "label": ("label", "phone", "phoneme", "segment", "vowel", "consonant"),
}
_NO_MEASURES = ("", "x", "n", "id", "index", "row", "line", "trial", "item", "token", "interval", "channel")
_NO_MEASURES += ("rep", "repetition", "age", "session", "order", "condition", "stress")  # type: ignore[assignment]
_UNIT = re.compile(r" ?\(([^()]*)\)$| ?\[([^][]*)\]$|[ _.](s|sec|seconds|ms|msec|hz|db|st|semitones|bark)$")
_UNITS = {"hz": "Hz", "db": "dB", "msec": "ms", "milliseconds": "ms"}
_MISSING = {
    cell.casefold() for cell in (*MISSING, "", "--undefined--", "undefined", "?", "-", "none", "null")
}
_PAUSES = {"", "sil", "sp", "silent", "silence"}


@dataclass(frozen=True)
class Token:
    """One measured stretch or moment. Text that the file does not give is ""."""

    values: Mapping[str, float]  # by the measure's name
    start: float  # seconds in the recording, or NaN
    end: float
    label: str = ""  # tokens with different labels, such as /p/ and /k/, are not compared
    word: str = ""
    file: str = ""
    speaker: str = ""
    pair: str = ""
    interaction: str = ""
    row: int = 0


@dataclass(frozen=True)
class Measurements:
    source: str  # as a message names it
    units: dict[str, str] = field(default_factory=dict)  # of each measure
    tokens: list[Token] = field(default_factory=list)


def read_lab_table(path: Path, wanted: Sequence[str]) -> Measurements:
    """`wanted` names the columns of values. With none, they are all the other columns of numbers."""
    table = read_spreadsheet(path, lambda names: bool({"file", "speaker"} & _meanings(names).keys()), True)
    if table is None:
        raise InputError(
            f"{path} has no header that says whose tokens it holds. Give it columns `file`, `speaker`, "
            "`start` and `end`, and one for each measure."
        )
    meant, problems = _meanings(table.columns), list[str]()
    rows = list(table.records(path, problems))
    filled = {
        name: [(row, cells[name]) for row, cells in rows if cells.get(name, "").casefold() not in _MISSING]
        for name in table.columns
    }
    chosen = _value_columns(path, filled, meant, wanted)
    marks = decimal_marks((cell for name in chosen for _, cell in filled[name]), table.separator)
    values: dict[int, dict[str, float]] = {row: {} for row, _ in rows}
    for name, (measure, _) in chosen.items():
        for row, cell in filled[name]:
            try:
                if not is_number(cell):
                    raise ValueError("Write a number, or leave the cell empty.")
                values[row][measure] = float(plain_number(cell, marks))
            except ValueError as error:
                problems.append(f'{path}, row {row}: `{name}` is "{cell[:40]}". {error}')
    if problems:
        raise InputError(*problems[:10])
    per_second = {key: 1000 if _name_and_unit(name)[1] == "ms" else 1 for key, name in meant.items()}

    def token(row: int, cells: Mapping[str, str]) -> Token:
        given = {key: cells.get(name, "") for key, name in meant.items()}
        times = [
            parse_seconds(cell, path, row) / per_second[key]
            for key in ("start", "time", "end")
            if (cell := given.pop(key, "")).casefold() not in _MISSING
        ] or [math.nan]
        return Token(values[row], times[0], times[-1], row=row, **given)

    return Measurements(str(path), dict(chosen.values()), [token(*row) for row in rows if values[row[0]]])


def read_lab_tier(name: str, tracks: Sequence[Track]) -> Measurements:
    """The intervals' durations, or their labels if all of those are numbers."""
    marked, seen, others = [], set(), set()
    for track in (track for track in tracks if track.labels):
        audio = Path(track.audio or track.features)
        by_recording = read_annotations(Path(track.labels), audio)
        tiers = next((by_recording[key] for key in recording_keys(audio) if key in by_recording), [])
        others |= {tier.name for tier in tiers}
        for tier, speaker in _tiers_called(name, tiers, track):
            if (key := (track.labels, audio, tier.name, speaker)) not in seen:
                seen.add(key)
                marked += [
                    (label.strip(), start, end, str(audio), speaker)
                    for start, end, label in tier.intervals()
                    if label.strip().casefold() not in _PAUSES
                ]
    if not marked:
        raise InputError(
            f'No `labels` file has marked intervals in a tier "{name}" or "SPEAKER - {name}". Their tiers '
            f"are {quoted(sorted(others), 12) or 'unnamed'}. Correct the setting `lab_tiers`."
        )
    numeric = all(is_number(label) for label, *_ in marked)
    if not numeric and all(start == end for _, start, end, *_ in marked):
        raise InputError(
            f'The tier "{name}" has points, which have no duration. '
            "Mark intervals, or label each point with a number."
        )
    measure = name.casefold()
    tokens = [
        Token({measure: float(plain_number(label, {",", "."}))}, start, end, "", "", file, speaker)
        if numeric
        else Token({measure: 1000 * (end - start)}, start, end, label, "", file, speaker)
        for label, start, end, file, speaker in marked
    ]
    return Measurements(f'The tier "{name}"', {measure: "" if numeric else "ms"}, tokens)


def _tiers_called(name: str, tiers: Sequence[Tier], track: Track) -> Iterator[tuple[Tier, str]]:
    """Each with the track's speaker, or with "" if its name does not say whose it is."""
    own = {who for who in (track.speaker, split_name(track.tier)[0]) if who}
    forms = {_bare(form) for who in own for form in (who + name, name + who)}
    for tier in tiers:
        if _bare(tier.name) in (*forms, _bare(name)):
            yield tier, track.speaker if _bare(tier.name) in forms else ""


def _value_columns(
    path: Path,
    filled: Mapping[str, Sequence[tuple[int, str]]],
    meant: Mapping[str, str],
    wanted: Sequence[str],
) -> dict[str, tuple[str, str]]:
    """Each with its measure's name and unit."""
    named = {column: _name_and_unit(column) for column in filled}
    asked = {_bare(name): name for name in wanted}
    chosen = [column for column in filled if {_bare(column), _bare(named[column][0])} & asked.keys()]
    if missing := asked.keys() - {_bare(name) for column in chosen for name in (column, named[column][0])}:
        raise InputError(
            f'{path} has no column "{asked[min(missing)]}". Its columns are {quoted(filled, 20)}. '
            "Correct the setting `lab_columns`."
        )
    known = {*_NO_MEASURES, *(name for names in _MEANINGS.values() for name in names)}
    chosen = chosen or [
        column
        for column, cells in filled.items()
        if _bare(named[column][0]) not in known
        and 2 * sum(bool(re.match(r"[-+−.,]*\d", c)) for _, c in cells) > len(cells)
    ]
    if not chosen:
        raise InputError(
            f"{path} has no column of measured values. Add one, or name it in the setting `lab_columns`."
        )
    names = [named[column][0] for column in chosen]
    return {own: named[own] if names.count(named[own][0]) == 1 else (own, named[own][1]) for own in chosen}


def _meanings(columns: Sequence[str]) -> dict[str, str]:
    bare = {_bare(_name_and_unit(column)[0]): column for column in columns if len(column) < 100}
    return {key: bare[name] for key, names in _MEANINGS.items() for name in reversed(names) if name in bare}


def _name_and_unit(column: str) -> tuple[str, str]:
    if not (found := _UNIT.search(column)) or not found.start():
        return column, ""
    unit = found[1] or found[2] or found[3] or ""
    return column[: found.start()], _UNITS.get(unit, unit)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
