"""Praat's TextGrids: long, short, chronological and binary.

Read here because praatio and pympi-ling both drop a time's minus sign, and misread or refuse 5e-05.
"""

import io
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.text import decode, read_bytes
from kaldi_accom.formats.tiers import Interval, Tier

_BINARY = b"ooBinaryFile\x08TextGrid"
_POINTS = {"IntervalTier": False, "TextTier": True}
_INTERVAL = ("\n" + " " * 12).join(["        intervals [{0}]:", "xmin = {1}", "xmax = {2}", "text = {3}"])
_POINT = ("\n" + " " * 12).join(["        points [{0}]:", "number = {1}", "mark = {3}"])
# To Praat a text file is a run of numbers and quoted texts. Names, [indices] and ! comments are for people.
_FILLER = r'[^"0-9.\-\[!]*'
_VALUE = re.compile(rf'{_FILLER}(?:(?:\[[0-9 ]*\]|![^\r\n]*){_FILLER})*("[^"]*(?:""[^"]*)*"|\S+|\Z)')


def read_textgrid(path: Path) -> list[Tier]:
    data = read_bytes(path)
    if not data.startswith(_BINARY):
        return _parse_text(decode(data, path), path)
    try:
        return _parse_binary(io.BytesIO(data[len(_BINARY) :]))
    except (struct.error, ValueError, KeyError) as error:
        raise _damaged(path, "its binary data") from error


def write_textgrid(path: Path, tiers: Sequence[Tier], seconds: float = 0.0) -> None:
    """Long form, UTF-8, at least `seconds` long. Gaps are filled with empty intervals, as Praat requires."""
    xmin = float(min(tier.start.min(initial=0) for tier in tiers))
    xmax = float(max(tier.end.max(initial=seconds) for tier in tiers))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", f"xmin = {xmin}", f"xmax = {xmax}"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, tier in enumerate(tiers, 1):
        kind, item = ("TextTier", "points") if tier.points else ("IntervalTier", "intervals")
        entries = tier.intervals() if tier.points else _without_gaps(tier.intervals(), xmin, xmax)
        lines.append(f"    item [{number}]:")
        head = [f'class = "{kind}"', f"name = {_quoted(tier.name)}", f"xmin = {xmin}", f"xmax = {xmax}"]
        lines += [" " * 8 + line for line in (*head, f"{item}: size = {len(entries)}")]
        form = _POINT if tier.points else _INTERVAL
        lines += [
            form.format(n, start, end, _quoted(label)) for n, (start, end, label) in enumerate(entries, 1)
        ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _without_gaps(intervals: list[Interval], xmin: float, xmax: float) -> list:
    filled, reached = [], xmin
    for start, end, label in sorted(intervals):
        if start > reached:
            filled.append((reached, start, ""))
        if end > reached and end > start:  # Praat holds one interval for each start
            filled.append((max(start, reached), end, label))
        reached = max(reached, end)
    return [*filled, (reached, xmax, "")] if reached < xmax else filled


def _parse_text(text: str, path: Path) -> list[Tier]:
    values = _VALUE.findall(text)
    while values and not values[-1]:
        values.pop()
    if values[:1] == ['"Praat chronological TextGrid text file"']:
        return _parse_chronological(values[1:], path)
    if len(values) < 4 or not values[0].startswith('"ooTextFile') or values[1] != '"TextGrid"':
        raise InputError(f'{path} is not a TextGrid. In Praat, select the TextGrid and "Save as text file".')
    tiers: list[Tier] = []
    at = 5
    while at < len(values):
        try:
            points, (name,) = _POINTS[values[at].strip('"')], _unquoted([values[at + 1]])
            width, count = 2 if points else 3, int(values[at + 4])
            body = values[at + 5 : at + 5 + width * count]
            if len(body) != width * count:
                raise ValueError("cut short")
            start, end = (np.array(body[column::width], float) for column in (0, width - 2))
            labels = _unquoted(body[width - 1 :: width])
            tiers.append(Tier(name, labels, start, end, points, praat_length=float(values[3])))
        except (ValueError, KeyError, IndexError) as error:
            begun = values[at].strip('"') in _POINTS  # or else the tier before was longer than it said
            raise _damaged(path, f"tier {len(tiers) + begun or 1}") from error
        at += 5 + len(body)
    if values[4:5] != [str(len(tiers))]:
        raise _damaged(path, f"its count of tiers, of which it holds {len(tiers)}")
    return tiers


def _parse_chronological(values: list[str], path: Path) -> list[Tier]:
    """The tiers' heads, and then the labels of all tiers by time, each after its tier's number."""
    try:
        at = 3 + 4 * int(values[2])
        heads = [(_POINTS[values[n].strip('"')], _unquoted([values[n + 1]])[0]) for n in range(3, at, 4)]
        intervals: dict[int, list] = {number: [] for number in range(1, len(heads) + 1)}
        while at < len(values):
            own, width = intervals[int(values[at])], 3 if heads[int(values[at]) - 1][0] else 4
            (label,) = _unquoted([values[at + width - 1]])
            own.append((float(values[at + 1]), float(values[at + width - 2]), label))
            at += width
        return [
            Tier.of(name, own, points=points, praat_length=float(values[1]))
            for (points, name), own in zip(heads, intervals.values(), strict=True)
        ]
    except (ValueError, KeyError, IndexError) as error:
        raise _damaged(path, "its list of labels") from error


def _unquoted(values: list[str]) -> list[str]:
    texts = {
        value: value[1:-1].replace('""', '"') for value in set(values) if value[0] == '"' == value[1:][-1:]
    }
    return [texts[value] for value in values]


def _parse_binary(file: io.BytesIO) -> list[Tier]:
    def take(layout: str) -> tuple:
        return struct.unpack(">" + layout, file.read(struct.calcsize(">" + layout)))

    def text() -> str:
        (length,) = take("H")
        if length != 0xFFFF:
            return take(f"{length}s")[0].decode("latin-1")
        units = b""
        for _ in range(take("H")[0]):  # characters, of which some take two UTF-16 units
            (unit,) = take("2s")
            units += unit + take("2s")[0] if 0xD8 <= unit[0] <= 0xDB else unit
        return units.decode("utf-16-be")

    tiers = []
    _, length, has_tiers = take("dd?")
    for _ in range(take("I")[0] if has_tiers else 0):
        points, name = _POINTS[file.read(take("B")[0]).decode()], text()
        entries = [(take("d" if points else "dd"), text()) for _ in range(take("ddI")[2])]
        intervals = [(times[0], times[-1], label) for times, label in entries]
        tiers.append(Tier.of(name, intervals, points=points, praat_length=length))
    return tiers


def _damaged(path: Path, place: str) -> InputError:
    return InputError(
        f"{path} is cut short or damaged, in {place}. Look there for a wrong `size`, a time that is not a "
        'number like 1.5, or a " in a label that is not doubled; or copy the file again.'
    )
