"""HTK label files and master label files (MLF). Times are in 100 ns units.

Bytes that are not UTF-8 come back as surrogates, and are written again as they were.
"""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_script import read_text
from kaldi_accom.formats.htk_strings import NUMBER, quote, split_line, unquote

MLF_HEADER = "#!MLF!#"
UNITS_PER_SECOND = 10_000_000
LABEL_FORMATS = ("HTK", "TIMIT", "ESPS")
_TIMIT_SAMPLE = 625
_TIMED = re.compile(r"(\d{1,18})\s+(\d{1,18})\s+([^\s\"'\\]+)", re.ASCII)


class Label(NamedTuple):
    name: str
    start: int | None = None
    end: int | None = None
    score: float | None = None
    # Higher levels that begin here, each with its score: after HVite -m, the word on its first phone.
    extra: tuple[tuple[str, float | None], ...] = ()


Entry = tuple[str, list[Label]]  # a pattern such as */a.lab, and its labels


class Mlf:
    """Transcriptions by pattern, in which * is any text and ? any character."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._literal: dict[str, int] = {}
        self._general: list[int] = []
        for index, (pattern, _) in enumerate(self.entries):
            if is_literal(pattern):
                self._literal.setdefault(pattern, index)
            else:
                self._general.append(index)

    def index(self, name: str, expected: int = -1) -> int | None:
        """Of the first entry that matches a file's name. As in HTK, the `expected` one is tried first."""
        keys, absent = (name, "*/" + name.rpartition("/")[2]), len(self.entries)
        if 0 <= expected < absent:
            pattern = self.entries[expected][0]
            if pattern in keys if pattern in self._literal else matches_wildcards(pattern, name):
                return expected
        first = min(self._literal.get(keys[0], absent), self._literal.get(keys[1], absent))
        for index in self._general:
            if index > first:
                break
            if matches_wildcards(self.entries[index][0], name):
                return index
        return None if first == absent else first


def is_literal(pattern: str) -> bool:
    """A whole name, or */ and the name of a file in any folder."""
    return not re.search(r"[*?/]" if pattern.startswith("*/") else r"[*?]", pattern.removeprefix("*/"))


def matches_wildcards(pattern: str, name: str) -> bool:
    return fnmatch.fnmatchcase(name, pattern.replace("[", "[[]"))


def is_mlf(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(100).lstrip().startswith(MLF_HEADER)
    except (OSError, ValueError):
        return False


def read_labels(path: Path, form: str = "HTK") -> list[Label]:
    lines = [line.strip() for line in read_text(path).split("\n")]
    if lines[0] == MLF_HEADER:
        raise InputError(f"{path} is a master label file, where the labels of one file were expected.")
    if form == "ESPS":
        return _parse_esps(lines, path)
    parse = _parse_timit if form == "TIMIT" else _parse
    return [parse(line, path, number) for number, line in enumerate(lines, 1) if line not in ("", ".")]


def read_mlf(path: Path, form: str = "HTK") -> Mlf:
    lines, parse = read_text(path).split("\n"), _parse_timit if form == "TIMIT" else _parse
    if next(filter(None, map(str.strip, lines)), "") != MLF_HEADER:
        raise InputError(f"{path} is not a master label file: its first line must be {MLF_HEADER}.")
    entries: list[Entry] = []
    labels: list[Label] | None = None  # of the entry that is open
    parsed: dict[str, Label] = {}  # lines with no times recur
    for number, line in enumerate(map(str.strip, lines), 1):
        if labels is None:
            if line not in ("", MLF_HEADER):  # files joined with cat repeat it
                entries.append((_pattern(line, f"{path}, line {number}"), labels := []))
        elif line in parsed:
            labels.append(parsed[line])
        elif line == ".":
            labels = None
        elif line.startswith('"') and line.endswith(('.lab"', '.rec"')):
            raise InputError(
                f'{path}, line {number}: a new entry begins, and the last has no closing "." line.'
            )
        elif line:
            labels.append(label := parse(line, path, number))
            if label.start is None:
                parsed[line] = label
    if labels is not None:
        raise InputError(f'{path} is cut short: the entry "{entries[-1][0]}" has no closing "." line.')
    return Mlf(entries)


def _pattern(line: str, place: str) -> str:
    if re.search(r'"\s*[-=]>', line):
        raise InputError(
            f"{place}: searching a folder with -> or => is not supported. Give the folder with -L."
        )
    if len(line) < 3 or line[0] != '"' or line[-1] != '"':
        raise InputError(
            f'{place}: expected a pattern in double quotes, such as "*/a.lab"; found {line[:60]!r}.'
        )
    return line[1:-1]


def _parse(line: str, path: Path, number: int) -> Label:
    """[start [end]] name [score] {name [score]}"""
    if plain := _TIMED.fullmatch(line):
        return Label(plain[3], int(plain[1]), int(plain[2]))
    words = split_line(line)
    if words == ["///"]:
        raise InputError(
            f"{path}, line {number}: alternative transcriptions (///) are not supported. Keep one."
        )
    times: list[int | None] = []
    while len(times) < 2 and len(words) > 1 and NUMBER.fullmatch(words[0]):
        if len(words[0]) > 30:
            raise InputError(f"{path}, line {number}: a time has too many digits.")
        times.append(round(float(words.pop(0))))
    levels: list[tuple[str, float | None]] = []
    for word in words:
        if levels and levels[-1][1] is None and NUMBER.fullmatch(word):
            levels[-1] = levels[-1][0], float(word)
        else:
            levels.append((unquote(word), None))
    start, end = (*times, None, None)[:2]
    return Label(levels[0][0], start, end, levels[0][1], tuple(levels[1:]))


def _parse_timit(line: str, path: Path, number: int) -> Label:
    """Times are samples at 16 kHz."""
    if not (fields := re.fullmatch(r"(\d{1,15})\s+(\d{1,15})\s+(\S+)", line, re.ASCII)):
        raise InputError(f"{path}, line {number}: a TIMIT label is a first sample, a last sample and a name.")
    return Label(fields[3], int(fields[1]) * _TIMIT_SAMPLE, int(fields[2]) * _TIMIT_SAMPLE)


def _parse_esps(lines: list[str], path: Path) -> list[Label]:
    """After a header that ends in #, a line has the second at which a label ends, a colour and its name."""
    if "#" not in lines:
        raise InputError(f"{path} is no ESPS label file: its header must end with a line that holds only #.")
    labels, start, header = [], 0, lines.index("#") + 1
    for number, fields in enumerate(map(str.split, lines[header:]), header + 1):
        if fields and (len(fields) != 3 or not NUMBER.fullmatch(fields[0]) or len(fields[0]) > 30):
            raise InputError(f"{path}, line {number}: an ESPS label is an end time, a colour and one name.")
        if fields:
            labels.append(Label(fields[2], start, start := round(float(fields[0]) * UNITS_PER_SECOND)))
    return labels


def with_htk_scores(labels: list[Label]) -> list[Label]:
    """HTK writes all the scores of a level, or none if none of them differs from 0."""
    if not any(label.extra or label.score is not None for label in labels):
        return labels
    levels = [[(label.name, label.score), *label.extra] for label in labels]
    scored, shown = {depth for own in levels for depth, (_, score) in enumerate(own) if score}, []
    for label, own in zip(labels, levels, strict=True):
        own = [(name, (score or 0.0) if depth in scored else None) for depth, (name, score) in enumerate(own)]
        shown.append(Label(label.name, label.start, label.end, own[0][1], tuple(own[1:])))
    return shown


def write_mlf(path: Path, entries: Iterable[tuple[str, Sequence[Label]]]) -> None:
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="\n") as file:
        file.writelines(format_mlf(entries))


def format_mlf(entries: Iterable[tuple[str, Sequence[Label]]], octal: bool = True) -> Iterator[str]:
    yield f"{MLF_HEADER}\n"
    for pattern, labels in entries:
        yield f'"{pattern}"\n{format_labels(labels, octal)}.\n'


def format_labels(labels: Sequence[Label], octal: bool = True) -> str:
    lines = []
    for name, start, end, score, extra in labels:
        line = quote(name, False, octal)
        if start is not None:
            line = f"{start} {line}" if end is None else f"{start} {end} {line}"
        if score is not None:
            line += f" {score:f}"
        for name, score in extra:
            line += f" {quote(name, False, octal)}" + ("" if score is None else f" {score:f}")
        lines.append(line)
    return "\n".join([*lines, ""])
