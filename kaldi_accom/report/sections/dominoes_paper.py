"""The dominoes paper's own table and figures."""

from collections.abc import Iterator

import pandas as pd

from kaldi_accom.corpus.tracks import NAMES
from kaldi_accom.names import listed
from kaldi_accom.report.blocks import Block, Column, Section, Table, Text
from kaldi_accom.report.charts.axis import Axis
from kaldi_accom.report.charts.plot import Chart
from kaldi_accom.report.columns import columns_for, estimate, headed, pairs_column
from kaldi_accom.report.moves import ESTIMATE
from kaldi_accom.report.sections import dominoes_figures as figures
from kaldi_accom.report.tables import Tables, grouped, records
from kaldi_accom.report.wording import counted, fixed, known, probability, stated, whole

_MOST_PAIRS, _MOST_RADARS, _MOST_VOWEL_PANELS = 24, 6, 12
_WHO = columns_for("speaker pair interaction role")
_TOWARD_STRANGERS = {
    "c_lda_non_partners": "C_LDA toward strangers",
    "c_llr_non_partners": "C_LLR toward strangers",
}
_TABLE_ONE = columns_for(
    _WHO,
    headed({"c_lda_paper": "paper's C_LDA", "c_lda_paper_sd": "its sd"}, fixed),
    headed({"c_lda_control": "pre-test control", "c_lda_control_sd": "its sd"}, fixed),
    Column("p_paper", "ANOVA p", probability),
    headed({"c_lda": "signed C_LDA", "c_llr": "C_LLR"} | _TOWARD_STRANGERS, fixed),
)
_RATES = _TOWARD_STRANGERS | {
    "c_llr": "C_LLR",
    "c_lda": "C_LDA",
    "c_distance": "learnt distance",
    "turn_taking_change": "change in turn-taking time",
}
_SIZES = columns_for(
    _WHO,
    headed({"n_words_pretest": "words in the pre-test", "n_words": "words scored"}, whole),
    headed({"n_components": "Gaussians", "n_vowels": "vowels"}, whole),
)
_LOST = columns_for(_WHO[:3], Column("vowel", "vowels"), Column("left_out", "why"))
_VOWEL_LEGEND = {"dot": "signed C_LDA", "interval": "95% interval"}


def _of_study(tables: Tables) -> Iterator[Block]:
    rates, overall = tables["convergence"], tables["overall"]
    yield Text(
        "These rates follow Lelong and Bailly, and are not the verdict. A change of room, microphone or "
        "style moves them too.",
        style="warning",
    )
    if tested := rates["p_paper"].count():
        yield Text(
            "The paper's ANOVA over vowels, at its level of p < 0.1, finds "
            f"{(rates['p_paper'] < 0.1).sum():,} of {counted(tested, 'rate')} to differ from the pre-test "
            "control. The paper's C_LDA has no sign, so a move away counts too."
        )
    caption = "The paper's Table 1. Its control sets one half of the pre-test against the other."
    yield Table(caption, rates, _TABLE_ONE, "convergence")
    means = [
        row | {"rate": row["effect"].replace(row["measure"], _RATES[row["measure"]], 1)}
        for row in records(overall[overall["measure"].isin(_RATES) & (overall["n_pairs"] > 0)])
    ]
    columns = columns_for("rate", estimate("mean", fixed), "p q", pairs_column())
    caption = "The rates over all pairs, and by the sheet's columns"
    yield Table(caption, means, columns, "overall", folded=True)
    sized = rates[rates["n_components"] > 0].groupby("speaker", sort=False)["n_components"].min()
    if len(small := sized[sized < sized.max()]):
        fewer = listed(f"{name} ({count})" for name, count in small.items())
        note = f"Some pre-tests are too short for {sized.max()} Gaussians, and got fewer: {fewer}."
        yield Text(note, style="note")
    yield Table("What each speaker's rates rest on", rates, _SIZES, "convergence", folded=True)
    if len(tables["vowels"]):
        yield from _vowels(tables)
        yield from _both_rates(tables["points"], tables["correlations"].query("x == 'c_lda'"))
        yield from _turn_taking(rates, tables["points"], tables["correlations"].query("x == 'partner_c_lda'"))
    elif tables["tracks"]["has_phones"].any() and rates["c_llr"].notna().any():
        yield Text(
            "No phone label was recognised as a vowel. List the corpus's vowels in the setting `vowels`.",
            style="warning",
        )
    else:
        yield Text("With no vowels from a phone tier, there is no C_LDA and no turn-taking time.")
    if "c_distance" in rates:
        yield from _distance(rates)


def _measured(tables: Tables) -> pd.DataFrame:
    """The vowels with a C_LDA, which is their `estimate`."""
    vowels = tables["vowels"].query("left_out == ''").dropna(subset="c_lda")
    return vowels.rename(columns={"c_lda": "estimate", "c_lda_low": "ci_low", "c_lda_high": "ci_high"})


def _lost(tables: Tables) -> pd.DataFrame:
    lost = tables["vowels"].query("left_out != ''")
    return lost.groupby([*NAMES, "left_out"], sort=False)["vowel"].agg(", ".join).reset_index()


def _scale(tables: Tables) -> Axis:
    return Axis.numbers(tables.once(_measured)[ESTIMATE], "C_LDA")


def _vowels(tables: Tables) -> Iterator[Block]:
    vowels, n_vowels = tables.once(_measured), len(tables["vowels"])
    yield Text("Vowel by vowel", style="heading")
    sizes = vowels.groupby(NAMES, sort=False)["estimate"].mean().abs()
    largest = sizes.nlargest(_MOST_VOWEL_PANELS).reset_index()[NAMES]
    caption = "Who moved, how far, and in which vowels, with the largest moves first."
    if len(sizes) > len(largest):
        caption += f" These are {len(largest)} of {len(sizes):,}. The others are in the speakers' views."
    shown = grouped(records(largest.merge(vowels)), *NAMES).values()
    panels = [figures.vowel_rates(rows, tables.once(_scale)) for rows in shown]
    yield Chart("vowel_rates", caption, panels, _VOWEL_LEGEND, 220)
    sessions = vowels[["pair", "interaction"]].drop_duplicates()
    caption = (
        "The paper's Figure 1. The dotted circles are the two speakers' pre-tests, at 0 and at 1. Each line "
        "is a speaker's vowels later on, and nears the other's circle as they converge."
    )
    caption += f" These are the first {_MOST_RADARS} of {len(sessions):,}." * (len(sessions) > _MOST_RADARS)
    legend = {"dot": "the speaker who starts at 0", "square": "the speaker who starts at 1"}
    yield Chart("vowels", caption, list(figures.radars(vowels.merge(sessions[:_MOST_RADARS]))), legend, 220)
    caption = f"Vowels left out of C_LDA ({n_vowels - len(vowels):,} of {n_vowels:,}), and why"
    yield Table(caption, tables.once(_lost), _LOST, "vowels", folded=True)


def _correlations(tests: pd.DataFrame) -> str:
    parts = (
        f"r = {fixed(row['r'])} for {figures.role_name(row['role'])} (n = {row['n']:,}, "
        f"{stated('p', row['p'])})"
        if known(row["r"])
        else f"not known for {figures.role_name(row['role'])} (n = {row['n']})"
        for row in records(tests)
    )
    return listed(parts) or "not known, as there is no interaction"


def _both_rates(points: pd.DataFrame, tests: pd.DataFrame) -> Iterator[Block]:
    pairs = points["pair"].unique()
    yield Text("Both rates side by side", style="heading")
    yield Text(f"The correlation of the two rates is {_correlations(tests)}.")
    caption = (
        "The paper's Figure 3: each speaker's rates, averaged over the pair's interactions, and one against "
        "the other."
    )
    caption += f" The bars show the first {_MOST_PAIRS} of {len(pairs):,} pairs." * (len(pairs) > _MOST_PAIRS)
    panels = [
        *figures.both_rates(points[points["pair"].isin(pairs[:_MOST_PAIRS])]),
        *figures.scatters(points, tests, "C_LDA", "C_LLR"),
    ]
    yield Chart("rates", caption, panels, {"light-bar": "C_LDA", "dark-bar": "C_LLR"}, 340)


def _turn_taking(rates: pd.DataFrame, points: pd.DataFrame, tests: pd.DataFrame) -> Iterator[Block]:
    yield Text("Turn-taking", style="heading")
    timed, within = rates[rates["n_turns"] > 0], tests[tests["subset"] != "all"]
    if not len(timed):
        yield Text(
            "No turn could be timed: that takes two speakers who were recorded together, with their vowels."
        )
        return
    yield Text(
        "Turn-taking time runs from the last vowel of the partner's word to the first of the speaker's. The "
        "correlation of its change with the partner's C_LDA is "
        f"{_correlations(tests[tests['subset'] == 'all'])}."
        + f" Where that C_LDA lies in the setting `c_lda_range`, it is {_correlations(within)}."
        * bool(len(within))
    )
    caption = (
        "The paper's Figure 4. The change is that of the mean in the last third of a speaker's turns, as a "
        "share of the first third's. Below 0 is faster."
    )
    panels = list(figures.scatters(points, tests, "the partner's C_LDA", "change in turn-taking time"))
    yield Chart("turn_taking", caption, panels, panel_width=340)
    times = [Column("n_turns", "turns", whole), Column("turn_taking_time", "seconds", fixed)]
    columns = columns_for(_WHO, times, _tested("turn_taking_change", "change"))
    caption = "Each speaker's mean turn-taking time, and its change"
    yield Table(caption, timed, columns, "convergence", folded=True)


def _tested(key: str, heading: str) -> list[Column]:
    return [*estimate(heading, key=key, ends=key), Column(f"{key}_q", "q", probability)]


def _distance(rates: pd.DataFrame) -> Iterator[Block]:
    yield Text("Word by word", style="heading")
    caption = (
        "The learnt distance from a speaker's words to the partner's pre-test of the same words, before and "
        "after they met, and the share by which it shrank. Even a perfect imitation keeps some distance. No "
        "control applies here."
    )
    distances = headed({"distance_before": "before", "distance_after": "after"})
    columns = columns_for(
        _WHO, Column("n_words_compared", "words", whole), distances, _tested("c_distance", "shrank by")
    )
    yield Table(caption, rates, columns, "convergence")


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    rates = tables.of(speaker, "convergence")
    yield Table("The paper's rates, which are not the verdict.", rates, _TABLE_ONE[1:])
    if len(tables["vowels"]):
        sessions = list(grouped(tables.of(speaker, _measured), *NAMES).values())[:_MOST_RADARS]
        panels = [figures.vowel_rates(rows, tables.once(_scale)) for rows in sessions]
        yield Chart("", "How far each vowel moved.", panels, _VOWEL_LEGEND)
        yield Table("Vowels left out of C_LDA.", tables.of(speaker, _lost), _LOST[1:])


_NEEDS = ("convergence", "vowels", "points", "correlations")
SECTION = Section("The paper's analysis", _NEEDS, _of_study, _of_speaker)
