"""The answer, and its picture: moves toward partners against moves toward strangers."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

import pandas as pd

from kaldi_accom.corpus.tracks import interaction_order
from kaldi_accom.report.answer import answer_texts
from kaldi_accom.report.blocks import Block, Section, Text, speakers
from kaldi_accom.report.charts.axis import Axis, short, text_width
from kaldi_accom.report.charts.looks import look_of
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.moves import EFFECTS, ESTIMATE, TEST_KEY, legend_of, moves, when
from kaldi_accom.report.sections.quality import troubled
from kaldi_accom.report.tables import Row, Tables, grouped, records, spread
from kaldi_accom.report.wording import known, percent, stated, with_interval

_MOST_ROWS, _MOST_PANELS = 48, 6  # beyond these, the tests are drawn in order of size
_MOST_RANKED, _MOST_STRIPS = 150, 12
_ROW, _NAMES = 21, 125  # pixels
_MOVE = "move, as a share of the gap"
_ENDS = [*ESTIMATE, "least", "most"]


def _with_range(tables: Tables) -> pd.DataFrame:
    ranges = tables["strangers"].groupby(TEST_KEY)["estimate"].agg(least="min", most="max")
    return tables.once(moves).join(ranges, TEST_KEY)


def _answer(tables: Tables) -> Iterator[Block]:
    texts = answer_texts(tables)
    yield from texts[:2]
    yield _picture(tables.once(_with_range))
    yield from texts[2:]
    if len(poor := tables.once(troubled)["speaker"].unique()):
        names = speakers(poor)
        yield Text("Noise, cross-talk or clipping may affect the results of ", *names, ".", style="warning")


def _picture(tests: pd.DataFrame) -> Chart:
    across = Axis.numbers(tests[_ENDS], _MOVE, percent=True)
    caption = (
        "Each speaker's move toward their partner. Choose a name or a marker to see all that is known of "
        "that speaker."
    )
    n_rows = tests.groupby(["pair", "speaker", "partner"]).ngroups
    if n_rows <= _MOST_ROWS and tests.groupby(["effect", "interaction"]).ngroups <= _MOST_PANELS:
        panels = list(_by_name(records(tests), across))
        width = min(300, 170 + max((panel.left for panel in panels), default=0))
    else:
        panels, width = list(_by_size(tests, across)), 420
        if tests["effect"].value_counts().max() > _MOST_RANKED:
            caption += (
                f" A panel shows {_MOST_RANKED} tests, evenly spaced from the smallest move to the largest."
            )
    legend = legend_of(records(tests.dropna(subset="estimate")[["verdict"]]))
    if tests["least"].notna().any():
        legend["band"] = "range of the moves toward strangers"
    return Chart("answer", caption, panels, legend, width)


def _by_name(rows: Sequence[Row], across: Axis) -> Iterator[Plot]:
    """A row for each speaker and partner, and a panel for each effect and interaction."""
    people = grouped(rows, "pair", "speaker", "partner")
    alone = len({speaker for _, speaker, _ in people}) == len(people)
    names = [_row_name(own[0], alone) for own in people.values()]
    down = Axis.rows(names, links=[speaker for _, speaker, _ in people])
    places, pairs = {key: place for place, key in enumerate(people)}, [pair for pair, *_ in people]
    panels = grouped(rows, "effect", "interaction")
    for key in sorted(panels, key=lambda key: (list(EFFECTS).index(key[0]), interaction_order(key[1]))):
        plot = Plot(across, down, when(panels[key][0]).capitalize(), _ROW * len(people) + 4)
        for place in range(1, len(pairs)):
            if pairs[place] != pairs[place - 1]:
                plot.horizontal(place - 0.5, "grid")
        for row in panels[key]:
            y = places[row["pair"], row["speaker"], row["partner"]]
            plot.box(row["least"], row["most"], y - 0.33, y + 0.33, "band")
            _estimate(plot, row, y)
        plot.vertical(0, "hairline")
        yield plot


def _row_name(row: Row, alone: bool) -> str:
    """Long names leave no room for the partner's, which can go if each speaker is `alone` in one row."""
    speaker, partner = row["speaker"], row["partner"]
    if not row["heard"]:
        return f"{short(speaker, 60)} (control{'' if alone else ', ' + short(partner, 36)})"
    if alone and text_width(speaker + partner) > _NAMES:
        return short(speaker, _NAMES + 20)
    partner = short(partner, max(_NAMES / 2, _NAMES - text_width(speaker)))
    return f"{short(speaker, _NAMES - text_width(partner))} → {partner}"


def _by_size(tests: pd.DataFrame, up: Axis) -> Iterator[Plot]:
    for effect, own in tests.dropna(subset="estimate").groupby("effect"):
        rows = records(spread(own.sort_values("estimate", kind="stable"), _MOST_RANKED))
        across = Axis(-1, len(rows), f"{len(own):,} tests, in order of the move")
        plot = Plot(across, up, EFFECTS[effect].capitalize(), 260)
        for x, row in enumerate(rows):
            plot.box(x - 0.5, x + 0.5, row["least"], row["most"], "band")
            plot.line([(x, row["ci_low"]), (x, row["ci_high"])], "hairline")
            plot.marker(x, row["estimate"], look_of(row["verdict"]), _tip(row), row["speaker"])
        plot.horizontal(0)
        yield plot


def _estimate(plot: Plot, row: Row, y: float) -> None:
    plot.estimate(row, y, look_of(row["verdict"]), _tip(row), row["speaker"])
    if not known(row["estimate"]):  # a marker would pass for an estimate
        plot.label(plot.x.start, y, row["verdict"], "start", dx=4)


def _tip(row: Row) -> str:
    parts = [with_interval(row), row["verdict"]]
    parts += [stated("q", row["q"])] * known(row["q"])
    text = f"{row['speaker']} toward {row['partner']}, {when(row)}: {', '.join(filter(None, parts))}."
    if known(row["least"]):
        text += f" Toward strangers: {percent(row['least'])} to {percent(row['most'])}."
    return text


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    others = grouped(tables.of(speaker, "strangers"), *TEST_KEY)
    tests = [row for row in tables.of(speaker, _with_range) if known(row["least"]) and known(row["estimate"])]
    if not tests:
        return
    caption = (
        "The move toward the partner, above those toward each stranger. A real move stands clear of them."
    )
    if len(tests) > _MOST_STRIPS:
        caption += f" These are the {_MOST_STRIPS} of {len(tests)} tests with the least p."
        tests = sorted(tests, key=itemgetter("p"))[:_MOST_STRIPS]
    across = Axis.numbers([row[end] for row in tests for end in _ENDS], "share of the gap", percent=True)
    panels = []
    for row in tests:
        down = Axis.rows([short(row["partner"], 64), "strangers"], links=[row["partner"], ""])
        plot = Plot(across, down, when(row).capitalize(), 50, left=74)
        plot.vertical(0, "hairline")
        _estimate(plot, row, 0)
        for other in sorted(others[itemgetter(*TEST_KEY)(row)], key=itemgetter("estimate")):
            name, move = other["stranger"], other["estimate"]
            plot.marker(move, 1, "stranger", f"{name}: {percent(move)}", name)
        panels.append(plot)
    yield Chart("", caption, panels, legend_of(tests) | {"stranger": "a stranger"})


ANSWER = Section("The answer", ("trends", "overall", "strangers"), _answer)
SECTION = Section("The partner among the strangers", ("trends", "strangers"), of_speaker=_of_speaker)
