"""Levitan and Hirschberg's measures of each feature, and how they agree with the verdict."""

from collections.abc import Iterator

import pandas as pd

from kaldi_accom.measures.features import FEATURES
from kaldi_accom.names import listed
from kaldi_accom.report.blocks import Block, Column, Section, Table, Text
from kaldi_accom.report.charts.axis import Axis
from kaldi_accom.report.charts.looks import look_of
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.columns import columns_for, estimate, headed, pairs_column
from kaldi_accom.report.moves import FOUND
from kaldi_accom.report.tables import Tables, records, spread
from kaldi_accom.report.wording import (
    amount,
    counted,
    fixed,
    in_words,
    measure_name,
    occasion,
    percent,
    whole,
)

_FOUND = ("entrains", "disentrains")
_MOST_POINTS, _MOST_ROWS = 150, 20
_WHAT = columns_for("feature", Column("measure", "measure", in_words), "finding")
_TESTS = columns_for("pair interaction speaker partner", _WHAT, Column("effect", "effect", amount), "unit q")
_APPROACH = Column("effect", "approach", amount)
_SIDE_BY_SIDE = columns_for("speaker partner interaction verdict feature", _APPROACH, "finding")
_UNITS = {name: feature.unit for name, feature in FEATURES.items()}
_AGREEMENTS = {
    "agree": "agree",
    "disagree": "disagree",
    "holistic only": "only the verdict finds a move",
    "feature only": "only the feature does",
    "neither": "neither does",
    "not tested": "not tested",
}


def _with_units(table: pd.DataFrame) -> pd.DataFrame:
    relative = table["measure"].map({"synchrony": "r", "turn_synchrony": "r", "turn_proximity": "sd"})
    return table.assign(unit=relative.where(relative.notna(), table["feature"].map(_UNITS)))


def _findings(tables: Tables) -> pd.DataFrame:
    return _with_units(tables["phonetic"][tables["phonetic"]["finding"].isin(_FOUND)])


def _by_speaker(tables: Tables) -> pd.DataFrame:
    """A finding on a pair as a whole belongs to each of its speakers."""
    found, members = tables.once(_findings), tables["trends"][["pair", "speaker"]].drop_duplicates()
    shared = found[found["speaker"] == ""].drop(columns="speaker").merge(members)
    return pd.concat([found, shared])


def _of_study(tables: Tables) -> Iterator[Block]:
    overall, tests = _with_units(tables["phonetic_overall"]), tables["phonetic"]
    found, made = tables.once(_findings), counted(int(tests["q"].count()), "test")
    counts = found["feature"].value_counts()
    where = listed(f"{count:,} in {measure_name(name)}" for name, count in counts.items())
    yield Text(
        f"These are the measures of Levitan and Hirschberg. {_on_study(overall)} Of {made} within pairs, "
        f"{f'these are findings: {where}' if where else 'none is a finding'}."
    )
    yield Table("The findings within pairs. An effect above 0 is entrainment.", found, _TESTS, "phonetic")
    caption = "Each feature and measure over the whole study"
    columns = columns_for(_WHAT, estimate("effect", amount), "unit q", pairs_column())
    yield Table(caption, overall, columns, "phonetic_overall", folded=True)
    untested = [
        {"reason": note, "features": listed(map(measure_name, own.unique())), "tests": len(own)}
        for note, own in tests[tests["note"] != ""].groupby("note", sort=False)["feature"]
    ]
    yield Table("What was not tested, and why", untested, columns_for("reason features tests"), folded=True)
    if len(agreement := tables["phonetic_agreement"]):
        yield from _agreement(agreement)


def _on_study(overall: pd.DataFrame) -> str:
    named = [
        f"{measure_name(row['feature'])} ({'negative ' * (row['estimate'] < 0)}{in_words(row['measure'])})"
        for row in records(overall[overall["finding"].isin(_FOUND)])
    ]
    if named:
        return f"Over the whole study there is an effect in {listed(named)}."
    if overall["p"].isna().all():
        return "There are too few pairs to test a feature over the whole study."
    return "Over the whole study, there is no evidence of proximity, convergence or synchrony in any feature."


def _agreement(agreement: pd.DataFrame) -> Iterator[Block]:
    rows, panels, across = [], [], Axis.numbers(agreement["slope"], "the verdict's move", percent=True)
    for feature, own in agreement.groupby("feature", sort=False):
        both = own.dropna(subset=["slope", "effect"])
        varied = len(both) > 2 and both["slope"].std() > 0 and both["effect"].std() > 0
        counts = own["agreement"].value_counts().reindex(list(_AGREEMENTS), fill_value=0)
        r = both["slope"].corr(both["effect"]) if varied else None
        rows.append({"feature": feature, "r": r, **counts})
        if len(both):
            panels.append(_scatter(feature, both, across))
    caption = (
        "Each speaker in each interaction: their move against their approach in a feature. A panel shows at "
        f"most {_MOST_POINTS}."
    )
    legend = {"converges": "converges", "diverges": "diverges", "stranger": "other verdicts"}
    yield Chart("phonetic", caption, panels, legend, 220)
    caption = "How often each feature agrees with the verdict. The correlation describes, and is not tested"
    columns = columns_for("feature", Column("r", "r", fixed), headed(_AGREEMENTS))
    yield Table(caption, rows, columns, "phonetic_agreement", folded=True)
    caption = "Each verdict beside each approach, where either is a finding"
    telling = agreement[agreement["finding"].isin(_FOUND) | agreement["verdict"].isin(FOUND)]
    yield Table(caption, telling, _SIDE_BY_SIDE, "phonetic_agreement", folded=True)


def _scatter(feature: str, points: pd.DataFrame, across: Axis) -> Plot:
    unit = _UNITS.get(feature, "")
    up = Axis.numbers(points["effect"], f"approach, {unit}".strip(", "))
    plot = Plot(across, up, measure_name(feature), 110)
    plot.horizontal(0)
    plot.vertical(0)
    for row in records(spread(points.sort_values("slope"), _MOST_POINTS)):
        tip = (
            f"{row['speaker']}, {occasion(row['interaction'])}: {percent(row['slope'])}, "
            f"{row['verdict']}; approach {amount(row['effect'])} {unit}, {row['finding']}"
        )
        look = look_of(row["verdict"]) if row["verdict"] in FOUND else "stranger"
        plot.marker(row["slope"], row["effect"], look, tip, row["speaker"])
    return plot


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    caption = "The findings for this speaker or their pair. An effect above 0 is entrainment."
    columns = [column for column in _TESTS if column.key != "speaker"]
    yield Table(caption, tables.of(speaker, _by_speaker), columns, most=_MOST_ROWS)


def _measurable(tables: Tables) -> Iterator[Block]:
    """What could not be measured, and how to get it."""
    speakers = tables["phonetic_speakers"]

    def lacking(rows: pd.Series) -> str:
        return "any speaker" if rows.all() else listed(speakers.loc[rows, "speaker"].unique())

    if (silent := speakers["n_intensity"] == 0).any():
        yield Text(f"Pitch, intensity and formants need audio, and there is none for {lacking(silent)}.")
    if (no_vowels := speakers["n_vowels"] == 0).any():
        yield Text(
            "Vowel duration and formants need a phone tier with vowels, and there is none for "
            f"{lacking(no_vowels)}. Name it in the sheet's `phone_tier` column, and list unusual vowel "
            "labels in the setting `vowels`."
        )
    if (no_rate := speakers["n_rate"] == 0).any():
        yield Text(f"Speech rate needs words or phones, and none are labelled for {lacking(no_rate)}.")
    if speakers["syllables_from"].str.contains("spelling").any():
        yield Text(
            "Where there is no phone tier, speech rate counts syllables from the spelling, which is rough."
        )
    counts = {
        "n_words": "words",
        "n_pitch": "with pitch",
        "n_intensity": "with intensity",
        "n_rate": "with rate",
        "n_vowels": "vowels",
        "n_formants": "with formants",
        "pitch_floor": "pitch floor, Hz",
        "pitch_ceiling": "pitch ceiling, Hz",
        "formant_ceiling": "formant ceiling, Hz",
    }
    if "lab_measures" in tables:
        tokens = headed({"n_tokens": "tokens given", "n_placed": "tokens used"})
        columns = columns_for(Column("measure", "measure"), "unit", tokens)
        yield Table("The lab's own measures.", tables["lab_measures"], columns, "lab_measures")
    caption = "How many words and vowels could be measured, and the ranges fitted to each speaker"
    columns = columns_for("speaker pair", headed(counts, whole))
    yield Table(caption, speakers, columns, "phonetic_speakers", folded=True)


_NEEDS = ("phonetic", "phonetic_overall", "phonetic_agreement")
SECTION = Section("Entrainment", _NEEDS, _of_study, _of_speaker)
MEASURABLE = Section("What could be measured", ("phonetic_speakers",), _measurable)
