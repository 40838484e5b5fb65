"""Vowels on the F1–F2 chart, with arrows from early to late beside the partner's."""

from collections.abc import Iterator, Sequence

import pandas as pd

from kaldi_accom.report.blocks import Block, Section
from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.moves import TEST_KEY, moves, when
from kaldi_accom.report.tables import Row, Tables, grouped
from kaldi_accom.report.wording import known, whole

_MOST_PANELS, _MOST_OF_SPEAKER, _MOST_VOWELS = 6, 2, 12
_POINTS = ("early", "late", "partner")  # of each vowel
_LEGEND = {
    "small-dot": "the speaker, early",
    "line": "arrow to the speaker, late",
    "square": "the partner",
    "dotted": "what remains",
}
_CAPTION = (
    "Each vowel's median formants, with front vowels at the left and open ones at the bottom. Within an "
    f"interaction, early and late are its first and last thirds. At most the {_MOST_VOWELS} commonest vowels "
    "are drawn. The arrows describe, and are not tested."
)


def _by_strength(tables: Tables) -> pd.DataFrame:
    """The vowels of each test together, those of the clearest overall move first."""
    vowels = tables["vowel_changes"].dropna(subset=["f1_early", "f2_early", "f1_late", "f2_late"])
    vowels = vowels.merge(tables.once(moves)[[*TEST_KEY, "p"]])
    return vowels.assign(n=-vowels[["n_early", "n_late"]].min(axis=1)).sort_values(["p", "n"], kind="stable")


def _of_study(tables: Tables) -> Iterator[Block]:
    speakers = tables.once(_by_strength)["speaker"].drop_duplicates()
    shown = speakers[speakers.isin(tables.viewed)][:_MOST_PANELS]
    panels = [_panel(_tests_of(tables, speaker)[0]) for speaker in shown]
    caption = (
        f"{_CAPTION} These are the speakers whose moves have the least p. The others are in their views."
    )
    yield Chart("vowel_changes", caption, panels, _LEGEND, 330)


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    tests = _tests_of(tables, speaker)
    cut = f" These are the {_MOST_OF_SPEAKER} of {len(tests)} tests with the least p."
    caption = _CAPTION + cut * (len(tests) > _MOST_OF_SPEAKER)
    yield Chart("", caption, [_panel(rows) for rows in tests[:_MOST_OF_SPEAKER]], _LEGEND, 330)


def _tests_of(tables: Tables, speaker: str) -> list[list[Row]]:
    return [rows[:_MOST_VOWELS] for rows in grouped(tables.of(speaker, _by_strength), *TEST_KEY).values()]


def _formant_axis(rows: Sequence[Row], formant: str) -> Axis:
    hertz = [row[f"{formant}_{whose}"] for row in rows for whose in _POINTS]
    return Axis.numbers(hertz, f"{formant.upper()} (Hz)", zero=False, margin=0.1).reversed()


def _panel(rows: Sequence[Row]) -> Plot:
    title = f"{short(rows[0]['speaker'])} and {short(rows[0]['partner'])}, {when(rows[0])}"
    plot = Plot(_formant_axis(rows, "f2"), _formant_axis(rows, "f1"), title, 260)
    for row in rows:
        early, late, partner = ((row[f"f2_{whose}"], row[f"f1_{whose}"]) for whose in _POINTS)
        tip = (
            f"{row['vowel']}: F1 {whole(early[1])} to {whole(late[1])} Hz, F2 {whole(early[0])} to "
            f"{whole(late[0])} Hz."
        )
        tip += f" The partner's are {whole(partner[1])} and {whole(partner[0])} Hz." * known(partner[0])
        plot.line([late, partner], "dotted")
        plot.arrow(early, late)
        plot.marker(*partner, "square")
        plot.marker(*early, "small-dot", tip, row["speaker"])
        away = -1 if late[1] >= early[1] else 1  # the label stands at the arrow's tail
        plot.label(*early, short(row["vowel"], 40), dy=10 * away)
    return plot


SECTION = Section("Vowels", ("trends", "vowel_changes"), _of_study, _of_speaker)
