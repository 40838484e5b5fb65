"""Who follows whom from turn to turn, at what lag, and how their turns recur."""

from collections.abc import Iterator, Sequence

import pandas as pd

from kaldi_accom.report.blocks import Block, Column, Piece, Section, Speaker, Table, Text, listing
from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.columns import columns_for, headed
from kaldi_accom.report.tables import Row, Tables, by_p, records
from kaldi_accom.report.wording import counted, fixed, measure_name, occasion, percent, stated, tenths, whole

_MOST_PANELS, _MOST_TOLD = 6, 6
_LAG = Column("lag", "best lag", lambda lag: whole(lag) if lag else "")
_BEST = columns_for(
    "pair interaction feature leader follower finding",
    _LAG,
    headed({"r": "r", "strangers_r": "r with strangers"}, fixed),
    Column("strongest_at", "strongest at, s", whole),
    "p q",
)
_RECURRENCE = columns_for(
    "speaker partner interaction feature finding",
    _LAG,
    headed({"near": "alike at that lag", "strangers_near": "the same with strangers"}, percent),
    headed({"recurrence_rate": "alike at any lag", "determinism": "of those, in runs"}, percent),
    Column("mean_line", "mean run", tenths),
    Column("longest_line", "longest run", whole),
    "p q",
)


def _found(tables: Tables) -> pd.DataFrame:
    return by_p(tables["following"].query("finding == 'follows'"))


def _in_words(row: Row) -> Text:
    start = f"In {occasion(row['interaction'])}, the {measure_name(row['feature'])} of "
    test = f"r = {fixed(row['r'])}, against {fixed(row['strangers_r'])} with strangers"
    end = f", at lag {whole(row['lag'])} ({test}; {stated('q', row['q'])})."
    return Text(
        start, Speaker(row["follower"]), " follows that of ", Speaker(row["leader"]), end, style="item"
    )


def _of_study(tables: Tables) -> Iterator[Block]:
    tests, found = by_p(tables["following"]), tables.once(_found)
    if not (made := int(tests["p"].count())):
        return
    yield Text(
        f"Of {counted(made, 'test')} of whether one speaker's turns follow the other's, "
        f"{len(found) or 'none'} can be told from chance."
    )
    yield from map(_in_words, records(found[:_MOST_TOLD]))
    shown = records((found if len(found) else tests.dropna(subset="p")[:3])[:_MOST_PANELS])
    profiles = tables["lag_profiles"][tables["lag_profiles"]["pair"].isin([row["pair"] for row in shown])]
    caption = "The correlation between the two speakers' turns at each lag, for the tests with the least p."
    caption += " None of them is a finding." * (not len(found))
    legend = {"line": "with the partner", "band": "with strangers: the mean, give or take 2 sd"}
    yield Chart("lags", caption, [_profile(row, records(profiles)) for row in shown], legend)
    caption = "The best lag for each pair and feature. The test allows for its being chosen"
    yield Table(caption, tests, _BEST, "following", folded=True)
    if "recurrence" in tables:
        yield from _recurrence(by_p(tables["recurrence"]))


def _recurrence(tests: pd.DataFrame) -> Iterator[Block]:
    cases: list[list[Piece]] = []
    for row in records(tests.query("finding == 'entrains'")):
        where = f" ({measure_name(row['feature'])}, {occasion(row['interaction'])})"
        cases.append([Speaker(row["speaker"]), " and ", Speaker(row["partner"]), where])
    if cases:
        yield Text(
            "Cross-recurrence finds turns more alike than those of strangers for ", *listing(cases), "."
        )
    caption = "Cross-recurrence: how often a turn of the speaker's is like one of the partner's"
    yield Table(caption, tests, _RECURRENCE, "recurrence", folded=True)


def _profile(test: Row, profiles: Sequence[Row]) -> Plot:
    sides = {(test["follower"], test["leader"]): -1, (test["leader"], test["follower"]): 1}
    points = {
        sides[row["leader"], row["follower"]] * row["lag"]: row
        for row in profiles
        if (row["leader"], row["follower"]) in sides
        and all(row[key] == test[key] for key in ("pair", "interaction", "feature"))
    }
    title = f"lag: ← {short(test['follower'], 60)} leads, {short(test['leader'], 60)} leads →"
    reach = max(map(abs, points), default=1) + 0.5
    across = Axis(-reach, reach, title, [(lag, whole(abs(lag))) for lag in points], False)
    where = f"{short(test['pair'])}, {occasion(test['interaction'])}, {measure_name(test['feature'])}"
    plot = Plot(across, Axis.numbers([-1, 1], "r"), where, 130)
    for side in (-1, 1):
        own = [(lag, points[lag]) for lag in sorted(points) if lag * side > 0]
        band = [
            (lag, row["strangers_r"], row["strangers_sd"]) for lag, row in own if row["strangers_sd"] >= 0
        ]
        low = [(lag, max(-1, mean - 2 * sd)) for lag, mean, sd in band]
        high = [(lag, min(1, mean + 2 * sd)) for lag, mean, sd in band]
        plot.line([*low, *high[::-1]], "band")
        plot.line((lag, row["r"]) for lag, row in own)
        for lag, row in own:
            tip = (
                f"{row['follower']} after {row['leader']}, lag {whole(row['lag'])}: r = {fixed(row['r'])}; "
                f"with strangers {fixed(row['strangers_r'])}"
            )
            plot.marker(lag, row["r"], "dot", tip, row["follower"])
    plot.horizontal(0)
    return plot


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    found = tables.of(speaker, _found, ("follower",)) + tables.of(speaker, _found, ("leader",))
    yield from map(_in_words, found[:_MOST_TOLD])


SECTION = Section("Who follows whom", ("following", "lag_profiles"), _of_study, _of_speaker)
