"""The dialogue paper's own analysis and figure."""

import math
from collections.abc import Iterator, Sequence

from kaldi_accom.report.blocks import Block, Column, Section, Table, Text
from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.columns import columns_for
from kaldi_accom.report.tables import Row, Tables, grouped, records
from kaldi_accom.report.wording import fixed, interaction, known, occasion, probability, stated

_MOST_PAIRS = 12
_COLUMNS = columns_for(
    "speaker partner pair interaction",
    Column("n_words", "words scored"),
    Column("r_paper", "r", fixed),
    Column("p_paper", "p", probability),
)
_CAPTION = "The correlation of each word's log likelihood ratio with time"


def _of_study(tables: Tables) -> Iterator[Block]:
    summary, tests = records(tables["replication"])[0], tables["trends"].dropna(subset="r_paper")
    if not summary["n_tests"]:
        yield Text("No speaker has enough words after training for the paper's test.")
        return
    yield Text(
        f"The paper's test calls {summary['n_significant']:,} of {summary['n_tests']:,} correlations "
        f"significant at 5% (binomial {stated('p', summary['p_binomial'])}, against the 5% that chance would "
        f"give). Of those, {summary['n_converging']:,} point toward the partner and "
        f"{summary['n_diverging']:,} away. The mean of |r| is {fixed(summary['mean_abs_r'], 3)}"
        + (f", and its sd {fixed(summary['sd_abs_r'], 3)}." if known(summary["sd_abs_r"]) else ".")
    )
    yield Text(
        "This is a replication of Solanki et al., and not the verdict. Its test takes words to be "
        "independent and the room to be steady, so it finds trends that are not there.",
        style="warning",
    )
    pairs = tests["pair"].unique()
    caption = f"{_CAPTION}, as in the paper's figure. One star is p < 0.05, and two are p < 0.01."
    caption += f" These are the first {_MOST_PAIRS} of {len(pairs):,} pairs." * (len(pairs) > _MOST_PAIRS)
    shown = records(tests[tests["pair"].isin(pairs[:_MOST_PAIRS])])
    reach = 1.45 * max(0.1, *(abs(row["r_paper"]) for row in shown))
    up = Axis.numbers([-reach, reach], "r (below 0 is convergence)")
    panels = [_panel(own, up) for own in grouped(shown, "pair").values()]
    legend = {"dark-bar": "the first speaker named", "light-bar": "the other"}
    width = 220 if len(grouped(shown, "interaction")) < 6 else 320
    yield Chart("replication", caption, panels, legend, width)
    yield Table(_CAPTION, tests, _COLUMNS, "trends", folded=True)


def _panel(rows: Sequence[Row], up: Axis) -> Plot:
    interactions, names = grouped(rows, "interaction"), list(grouped(rows, "speaker"))
    across = Axis.columns([interaction(name) for name in interactions], "interaction", 12)
    plot = Plot(across, up, f"{short(rows[0]['pair'])}: {', '.join(short(name, 60) for name in names)}", 130)
    for place, (name, own) in enumerate(interactions.items()):
        width = 0.8 / max(len(own), 2)
        for number, row in enumerate(own):
            speaker, r, p = row["speaker"], row["r_paper"], row["p_paper"]
            x = place + width * (number - (len(own) - 1) / 2)
            tip = f"{speaker} toward {row['partner']}, {occasion(name)}: r = {fixed(r)}, {stated('p', p)}"
            plot.bar(x, width, r, "dark-bar" if speaker == names[0] else "light-bar", tip, speaker)
            for stars in range((p < 0.05) + (p < 0.01)):
                plot.marker(x, r + math.copysign(0.13 * (stars + 0.8) * up.end, r), "star")
    plot.horizontal(0)
    return plot


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    rows = [row for row in tables.of(speaker, "trends") if known(row["r_paper"])]
    yield Table(f"{_CAPTION}. Below 0 is convergence. This is not the verdict.", rows, _COLUMNS[1:])


SECTION = Section("The paper's analysis", ("replication", "trends"), _of_study, _of_speaker)
