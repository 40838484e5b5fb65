"""How the pairs' moves go with a numeric column of the sheet, such as task success."""

from collections.abc import Iterator

import pandas as pd

from kaldi_accom.report.answer import unit_of
from kaldi_accom.report.blocks import Block, Column, Section, Table, Text
from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.columns import columns_for, estimate, pairs_column
from kaldi_accom.report.sections.overall import effect_name
from kaldi_accom.report.tables import Row, Tables, by_p, grouped, records, spread
from kaldi_accom.report.wording import any_of, counted, fixed, percent, plain, stated, with_interval
from kaldi_accom.stats.inference import LEVEL

_MOST_PANELS, _MOST_POINTS = 6, 300


def _of_study(tables: Tables) -> Iterator[Block]:
    tests, unit = records(by_p(tables["outcomes"])), unit_of(tables)
    if not tests:
        return
    found = [row for row in tests if row["q"] < LEVEL]
    for row in found[:_MOST_PANELS]:
        yield Text(
            f"Where the move {effect_name(row['effect'])} is larger, {row['outcome']} is "
            f"{'higher' if row['r'] > 0 else 'lower'}: r = {with_interval(row, fixed, key='r')}, "
            f"{stated('q', row['q'])}, over {counted(row['n_pairs'], unit)}. This does not show that either "
            "causes the other.",
            style="answer",
        )
    if not found:
        yield Text(f"There is no evidence that the moves go with {any_of(list(grouped(tests, 'outcome')))}.")
    caption = f"Each dot is a {unit}, and the line is the least-squares fit."
    caption += f" These are the {_MOST_PANELS} tests with the least p." * (len(tests) > _MOST_PANELS)
    yield Chart("outcomes", caption, [_panel(row, tables["outcome_points"]) for row in tests[:_MOST_PANELS]])
    columns = columns_for(
        "outcome",
        Column("effect", "move", effect_name),
        estimate("r", fixed, key="r"),
        estimate("change for a move of the whole gap", plain, key="slope", ends="slope"),
        "p q",
        pairs_column(unit),
    )
    yield Table("Each outcome against each move", tests, columns, "outcomes", folded=True)


def _panel(test: Row, points: pd.DataFrame) -> Plot:
    points = points[(points["effect"] == test["effect"]) & (points["outcome"] == test["outcome"])]
    points = points.sort_values("move")
    fit = [
        (move, points["value"].mean() + test["slope"] * (move - points["move"].mean()))
        for move in points["move"].iloc[[0, -1]]
    ]
    across = Axis.numbers(points["move"], f"move {effect_name(test['effect'])}", percent=True)
    up = Axis.numbers([*points["value"], *(value for _, value in fit)], zero=False)
    plot = Plot(across, up, f"{short(test['outcome'], 160)}: r = {fixed(test['r'])}")
    plot.line(fit, "second-line")
    for row in records(spread(points, _MOST_POINTS)):
        tip = f"{row['pair']}: move {percent(row['move'])}, {test['outcome']} {plain(row['value'])}"
        plot.marker(row["move"], row["value"], "dot", tip)
    return plot


SECTION = Section("Outcomes", ("trends", "outcomes", "outcome_points"), _of_study)
