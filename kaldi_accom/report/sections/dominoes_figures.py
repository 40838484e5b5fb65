"""The dominoes paper's figures, and its rates vowel by vowel."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.plot import Plot
from kaldi_accom.report.tables import Row, grouped, records, spread
from kaldi_accom.report.wording import fixed, occasion, with_interval

_MOST_POINTS = 300
_RADAR = 190  # pixels


def role_name(role: str) -> str:
    return f"{role}s" if role else "speakers with no role"


def both_rates(points: pd.DataFrame) -> Iterator[Plot]:
    """The paper's Figure 3, turned so that names can be read."""
    across = Axis.numbers(points[["c_lda", "c_llr"]], "convergence rate")
    for role, rows in grouped(records(points), "role").items():
        names = [row["speaker"] for row in rows]
        down = Axis.rows(list(map(short, names)), links=names)
        plot = Plot(across, down, role_name(role).capitalize(), 22 * len(rows) + 6)
        for y, row in enumerate(rows):
            for rate, side, look in (("c_lda", -0.38, "light-bar"), ("c_llr", 0, "dark-bar")):
                tip = f"{row['speaker']}: {rate.upper()} {fixed(row[rate])}"
                plot.box(0, row[rate], y + side, y + side + 0.38, look)
                plot.marker(row[rate], y + side + 0.19, "", tip, row["speaker"])
        yield plot


def scatters(points: pd.DataFrame, tests: pd.DataFrame, x_title: str, y_title: str) -> Iterator[Plot]:
    """One for each role. `tests` are rows of correlations.csv that share their `x` and `y`."""
    for test in records(tests[tests["subset"] == "all"]):
        x, y, role = test["x"], test["y"], test["role"]
        own = points[points["role"] == role].dropna(subset=[x, y])
        if own.empty:
            continue
        title = f"{role_name(role).capitalize()}: r = {fixed(test['r']) or 'unknown'}, n = {test['n']:,}"
        plot = Plot(Axis.numbers(points[x], x_title), Axis.numbers(points[y], y_title), title)
        plot.horizontal(0)
        plot.vertical(0)
        for row in records(spread(own.sort_values(x), _MOST_POINTS)):
            tip = f"{row['speaker']} ({row['pair']}): {x_title} {fixed(row[x])}; {y_title} {fixed(row[y])}"
            plot.marker(row[x], row[y], "dot", tip, row["speaker"])
        yield plot


def vowel_rates(rows: Sequence[Row], across: Axis) -> Plot:
    """One speaker's vowels in one interaction."""
    first, down = rows[0], Axis.rows([short(row["vowel"], 40) for row in rows])
    title = f"{short(first['speaker'])}, {short(first['pair'])}, {occasion(first['interaction'])}"
    plot = Plot(across, down, title, 15 * len(rows) + 6, left=40)
    plot.vertical(0)
    for y, row in enumerate(rows):
        plot.estimate(row, y, "dot", _vowel_tip(row), row["speaker"])
    return plot


def radars(vowels: pd.DataFrame) -> Iterator[Plot]:
    """The paper's Figure 1. Going outward from one speaker's pre-test, at 0, leads to the other's, at 1."""
    second = vowels["speaker"] != vowels.groupby("pair")["speaker"].transform("first")
    vowels = vowels.assign(second=second, way=vowels["estimate"].where(~second, 1 - vowels["estimate"]))
    centre, edge = min(-0.4, vowels["way"].min() - 0.1), max(1.1, vowels["way"].max() + 0.05)
    side = Axis(-1.2 * (edge - centre), 1.2 * (edge - centre))

    def at(way: float, turn: float) -> tuple[float, float]:
        point = cmath.rect(way - centre, math.pi / 2 - 2 * math.pi * turn)
        return point.real, point.imag

    for (pair, interaction), rows in grouped(records(vowels), "pair", "interaction").items():
        names = sorted({row["vowel"] for row in rows})
        turns = {name: (number + 0.5) / len(names) for number, name in enumerate(names)}
        speakers = grouped(rows, "speaker", "second")
        key = "; ".join(f"{short(name)} starts at {int(outer)}" for name, outer in speakers)
        title = f"{short(pair)}, {occasion(interaction)}"
        plot = Plot(side, replace(side, title=key), title, _RADAR, left=8)
        plot.square = True
        for name, turn in turns.items():
            plot.line([(0, 0), at(edge, turn)], "grid")
            plot.label(*at(centre + 1.15 * (edge - centre), turn), short(name, 30))
        for way in (0, 0.5, 1):
            plot.line([at(way, step / 48) for step in range(49)], "grid" if way == 0.5 else "dotted")
            plot.label(*at(way, 0), f"{way:g}", dy=-7 if way == 1 else 7 if way == 0 else 0)
        for (_, outer), own in speakers.items():
            own = sorted(own, key=lambda row: row["vowel"])
            corners = [at(row["way"], turns[row["vowel"]]) for row in own]
            plot.line([*corners, corners[0]], "second-line" if outer else "line")
            for corner, row in zip(corners, own, strict=True):
                plot.marker(*corner, "square" if outer else "dot", _vowel_tip(row), row["speaker"])
        yield plot


def _vowel_tip(row: Row) -> str:
    rate = with_interval(row, fixed)
    return f"{row['speaker']}, vowel {row['vowel']}: C_LDA {rate}, from {row['n_tokens']} tokens"
