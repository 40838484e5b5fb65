"""What changed: pitch, rate and other single measures, each with a size, a unit and a direction."""

from collections.abc import Iterator, Sequence

import pandas as pd

from kaldi_accom.inference.words import DRIFTS, NO_EVIDENCE, NOT_CHECKED
from kaldi_accom.names import listed
from kaldi_accom.report.answer import claim, main_effects, unit_of
from kaldi_accom.report.blocks import Block, Column, Section, Speaker, Table, Text, Verdict
from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.looks import look_of
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.columns import MEASURED, columns_for, estimate, headed
from kaldi_accom.report.moves import ESTIMATE, FOUND, TELLING, TEST_KEY, legend_of, ranked, stacked, when
from kaldi_accom.report.sections.overall import SPAN, effect_name, verdict_columns
from kaldi_accom.report.sections.word_distances import DISTANCES
from kaldi_accom.report.tables import Row, Tables, by_p, grouped, records
from kaldi_accom.report.wording import (
    amount,
    any_of,
    counted,
    known,
    measure_name,
    percent,
    sentence,
    with_interval,
)

_MOST_TOLD, _MOST_HINTED, _MOST_ROWS = 6, 2, 24
_COLUMNS = columns_for(
    "speaker measure verdict",
    estimate("change", amount, key="change", ends="change"),
    "unit",
    Column("toward", "direction"),
    Column("estimate", "share of the gap", percent),
    "q partner interaction",
    MEASURED,
)
_USUAL = columns_for("speaker measure partner interaction", headed(DISTANCES, amount), "unit")
_BIASED = (
    "The difference in distance in each measure, word by word. Above 0 is closer. It is biased, and is not "
    "tested"
)


def in_words(change: Row) -> str:
    """Such as "pitch rose 1.2 semitones, toward the partner's"."""
    label, rose = measure_name(change["measure"]), change["change"] > 0
    if not known(change["change"]):
        return f"the move in {label} is {with_interval(change)} of the gap"
    extent = f"{amount(abs(change['change']))} {change['unit']}".strip()
    if known(change["change_low"]):
        low, high = sorted((1 if rose else -1) * change[end] for end in ("change_low", "change_high"))
        extent += f" (95% interval {amount(low)} to {amount(high)})"
    if change["kind"] == "distance":
        return f"the distance from the partner's {label} {'grew' if rose else 'shrank'} by {extent}"
    way = {"toward": ", toward the partner's", "away": ", away from the partner's"}.get(change["toward"], "")
    return f"{label} {'rose' if rose else 'fell'} {extent}{way}"


def _measured(tables: Tables) -> pd.DataFrame:
    """Each test of a further measure, findings first, with its change in units where it has one."""
    tests, key = stacked(tables["measures"]), [*TEST_KEY, "measure"]
    if "changes" in tables:
        tests = tests.merge(tables["changes"].drop(columns=["verdict", "reason"]), "left", key)
    tests = tests.reindex(columns=tests.columns.union(["change", "difference_in_distance"]))
    return ranked(by_p(tests.dropna(subset=["estimate", "change"], how="all")))


def _source(tables: Tables) -> str:
    return "changes" if "changes" in tables else "measures"


def _columns(tables: Tables) -> list[Column]:
    several = tables.once(_measured)["effect"].nunique() > 1
    return [column for column in _COLUMNS if several or column != MEASURED]


def _of_study(tables: Tables) -> Iterator[Block]:
    changes = tables.once(_measured)
    yield from _overall(main_effects(tables["measures_overall"]), unit_of(tables))
    found = changes[changes["verdict"].isin(FOUND)]
    made = counted(int(changes["verdict"].isin([*TELLING, NO_EVIDENCE]).sum()), "test")
    if len(found):
        yield Text(f"Of {made} of one measure in one speaker, these find a move toward the partner or away:")
    elif len(changes):
        yield Text(f"Of {made} of one measure in one speaker, none finds a move toward the partner or away.")
    for row in records(found[:_MOST_TOLD]):
        yield Text(Speaker(row["speaker"]), f", {when(row)}: {in_words(row)}.", style="item")
    if len(found) > _MOST_TOLD:
        yield Text(f"{len(found) - _MOST_TOLD:,} more, which lead the table.", style="item")
    source = _source(tables)
    yield Table("Every change, with findings first", changes, _columns(tables), source, folded=True)
    yield Table(_BIASED, changes.dropna(subset="difference_in_distance"), _USUAL, source, folded=True)


def _overall(effects: Sequence[Row], unit: str) -> Iterator[Block]:
    rows = [row for row in effects if known(row["estimate"])]
    found, measures = [row for row in rows if row["verdict"] in FOUND], grouped(rows, "measure")
    for own in grouped(found, "effect", "verdict").values():
        names = listed((measure_name(row["measure"]) for row in own), 20)
        yield Text(sentence(f"{claim(own[0])} in {names}"), style="answer")
    if found and len(measures) > 1:
        yield Text(
            f"Each of the {len(measures)} measures is tested by itself, so a lone finding among them is less "
            "sure than its q says.",
            style="note",
        )
    if quiet := [name for name, own in measures.items() if all(row["verdict"] == NO_EVIDENCE for row in own)]:
        names = any_of([measure_name(name) for name in quiet])
        yield Text(f"Over the whole study, there is no evidence of a move in {names}.")
    tested = [row for row in rows if row["verdict"] != NOT_CHECKED]
    caption = "The study's mean move in each measure."
    yield Chart("measures", caption, list(_panels(tested)), legend_of(tested), 330)
    caption = "Each measure over the whole study, as a share of the gap in that measure"
    yield Table(
        caption, effects, columns_for("measure", SPAN, verdict_columns(unit)), "measures_overall", folded=True
    )


def _panels(rows: Sequence[Row]) -> Iterator[Plot]:
    ends = [row[end] for row in rows for end in ESTIMATE]
    across = Axis.numbers(ends, "share of the gap in that measure", percent=True)
    for effect, own in grouped(rows, "effect").items():
        down = Axis.rows([short(measure_name(row["measure"]), 160) for row in own])
        plot = Plot(across, down, effect_name(effect).capitalize(), 20 * len(own) + 4)
        plot.vertical(0)
        for y, row in enumerate(own):
            tip = f"{measure_name(row['measure'])}: {with_interval(row)}, {row['verdict']}"
            plot.estimate(row, y, look_of(row["verdict"]), tip)
        yield plot


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    changes = tables.of(speaker, _measured)
    told = [row for row in changes if row["verdict"] in TELLING]
    for row in told[:_MOST_TOLD]:
        reason = f" That is not a finding, as {row['reason']}." * (row["verdict"] == DRIFTS)
        what = f", {in_words(row)}.{reason}"
        yield Text(Verdict(row["verdict"]), f": {when(row)} with ", Speaker(row["partner"]), what)
    if changes and not told:
        clearest = [row for row in changes if row["verdict"] == NO_EVIDENCE][:_MOST_HINTED]
        hint = " These estimates are the clearest, but chance could explain them:" * bool(clearest)
        yield Text(f"No single measure is shown to have moved toward the partner's or away.{hint}")
        yield from (Text(sentence(f"{when(row)}, {in_words(row)}"), style="item") for row in clearest)
    unchecked = (row for row in changes if row["verdict"] == NOT_CHECKED and row["heard"])
    for reason, rows in grouped(unchecked, "reason").items():
        names = listed(dict.fromkeys(measure_name(row["measure"]) for row in rows))
        yield Text(f"There is no verdict on {names}, as {reason}.", style="note")
    caption = (
        "Each change, with the clearest first. For F1, F2 and measures by word, what changes is "
        "the distance from the partner's pattern."
    )
    yield Table(caption, changes, tables.once(_columns)[1:], _source(tables), most=_MOST_ROWS)
    usual = [row for row in changes if known(row["difference_in_distance"])]
    yield Table(_BIASED, usual, _USUAL[1:], folded=True, most=_MOST_ROWS)


SECTION = Section("What changed", ("trends", "measures", "measures_overall"), _of_study, _of_speaker)
