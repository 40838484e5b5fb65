"""Each speaker's course over time, all on one scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from kaldi_accom.corpus.tracks import PRETEST
from kaldi_accom.report.blocks import Block, Section
from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.moves import moves
from kaldi_accom.report.tables import Row, Tables, grouped
from kaldi_accom.report.wording import interaction, occasion, percent

_WHO = ["pair", "speaker", "partner"]
_MOST_PANELS, _MOST_OF_SPEAKER = 18, 6
_FIRST_POINTS = 2
_LINES = (("strangers_mean", "dotted"), ("position", "line"))
_LEGEND = {"line": "toward the partner", "dotted": "toward strangers, on average"}
_CAPTION = (
    "How far toward the partner each run of words lies, as a share of the gap. 0% is where the "
    "speaker began. Every speaker is drawn on the same scale."
)


def _from_start(tables: Tables) -> pd.DataFrame:
    """The main measure's courses, less each one's starting level."""
    points = tables["courses"]
    points = points[points["measure"].isin(points["measure"][:1]) & points["speaker"].isin(tables.viewed)]
    rows = points.groupby(_WHO)
    first = rows["interaction"].transform("first")
    starts = (points["interaction"] == first) & ((first == PRETEST) | (rows.cumcount() < _FIRST_POINTS))
    places = points[["position", "strangers_mean"]]
    start = places.where(starts, axis=0).groupby([points[name] for name in _WHO]).transform("mean")
    return points.assign(**(places - start))


def _scale(tables: Tables) -> Axis:
    places = tables.once(_from_start)[["position", "strangers_mean"]]
    return Axis.numbers(places, "share of the gap", percent=True)


def _of_study(tables: Tables) -> Iterator[Block]:
    tests, caption = tables.once(moves), _CAPTION
    least = tests[tests["speaker"].isin(tables.viewed)].groupby(_WHO, sort=False)["p"].min()
    if len(least) > _MOST_PANELS:
        least = least[least.rank(method="first", na_option="bottom") <= _MOST_PANELS]
        caption += (
            f" These {_MOST_PANELS} have the least p, so they are not typical. The others are in the "
            "speakers' views."
        )
    courses = (grouped(tables.of(key[1], _from_start), *_WHO).get(key) for key in least.index)
    up = replace(tables.once(_scale), title="")
    yield Chart("courses", caption, [_panel(points, up, 110) for points in courses if points], _LEGEND, 220)


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    courses = list(grouped(tables.of(speaker, _from_start), *_WHO).values())
    cut = f" These are the first {_MOST_OF_SPEAKER} of {len(courses)}." * (len(courses) > _MOST_OF_SPEAKER)
    panels = [_panel(points, tables.once(_scale), 180) for points in courses[:_MOST_OF_SPEAKER]]
    yield Chart("", _CAPTION + cut, panels, _LEGEND)


def _panel(points: Sequence[Row], up: Axis, height: float) -> Plot:
    parts, first = grouped(points, "interaction"), points[0]
    across = Axis.columns([interaction(name) for name in parts], "interaction")
    if timed := len(parts) == 1:
        across = Axis.numbers([row["time"] / 60 for row in points], "minutes")
    title = f"{short(first['speaker'], 100)} toward {short(first['partner'], 100)}"
    plot = Plot(across, up, title, height)
    plot.horizontal(0)
    for place, (name, own) in enumerate(parts.items()):
        times = [row["time"] for row in own]
        start, span = times[0], times[-1] - times[0]
        if timed:
            xs = [time / 60 for time in times]
        else:
            xs = [place + 0.84 * ((time - start) / span - 0.5) if span > 0 else place for time in times]
        if place:
            plot.vertical(place - 0.5, "grid")
        for column, look in _LINES:
            plot.line(zip(xs, (row[column] for row in own), strict=True), look)
        for x, row in zip(xs, own, strict=True):
            where = f"{row['time']:.0f} s into" if len(own) > 1 else "in"
            tip = f"{percent(row['position'])}, {where} {occasion(name)}"
            plot.marker(x, row["position"], "small-dot", tip, row["speaker"])
    if len(parts) == len(points):  # blocks of single words have no course of their own
        for column, look in _LINES:
            plot.line(enumerate(row[column] for row in points), look)
    return plot


SECTION = Section("Over time", ("trends", "courses"), _of_study, _of_speaker)
