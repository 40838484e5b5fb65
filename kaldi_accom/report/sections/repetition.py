"""The repetition study: the answer, the paper's orderings and comparison sets, and the corpus."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kaldi_accom.names import listed
from kaldi_accom.report.answer import answer_texts
from kaldi_accom.report.blocks import Block, Column, Section, Table, Text
from kaldi_accom.report.charts.axis import Axis
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.columns import columns_for, estimate, headed
from kaldi_accom.report.moves import ESTIMATE
from kaldi_accom.report.sections.quality import notes
from kaldi_accom.report.tables import Tables, records
from kaldi_accom.report.wording import counted, percent, plain, probability, whole, with_interval

_MEANINGS = {
    "sCsSsT": "a repetition",
    "dCsSsT": "another condition",
    "sCdSsT": "another speaker",
    "sCsSdT-dtw": "another text",
    "sCsSdT-linear": "another text, aligned linearly",
}
_CHANGES = ("condition", "speaker", "text")
_SIZES = {f"delta_{change}": f"Δ for a change of {change}" for change in _CHANGES} | {
    "condition_over_repetition": "Δ for condition, over the distance between repetitions",
    "condition_over_speaker": "Δ for condition, over Δ for speaker",
    "condition_over_text": "Δ for condition, over Δ for text",
}
_SET = columns_for(
    "set", Column("set", "an utterance against", _MEANINGS.__getitem__), Column("n", "pairs of utterances")
)
_HOLDS = Column("verdict", "verdict")  # with no marker, as it is no verdict on a move
_ORDERINGS = columns_for(
    Column("effect", "ordering"),
    Column("effect", "in words", lambda name: " > ".join(_MEANINGS[side] for side in name.split(" > "))),
    _HOLDS,
    estimate("difference", plain),
    "p",
    Column("t_paper", "paper's t"),
    Column("p_paper", "paper's p", probability),
    Column("chance", "pairs that agree", percent),
)
_CUES = {"pitch_condition": "pitch, in semitones", "tempo_condition": "tempo, as a log ratio"}
_BINS = 40


def _answer(tables: Tables) -> Iterator[Block]:
    first, *others = answer_texts(tables)
    effects = tables["effects"].set_index("effect")
    sizes = effects.loc[[f"delta_{change}" for change in _CHANGES]]
    across = Axis.numbers(sizes[ESTIMATE], "Δ, in units of the learnt distance")
    plot = Plot(across, Axis.rows(_CHANGES, "a change of"), height=100)
    plot.vertical(0)
    for y, row in enumerate(records(sizes)):
        plot.estimate(row, y, "dot", f"Δ for {_CHANGES[y]}: {with_interval(row, plain)}")
    yield first
    caption = "How much a change of condition alters an utterance, beside a change of speaker or of text."
    yield Chart("answer", caption, [plot], {"dot": "estimate", "interval": "95% interval"})
    yield from others
    verdicts = effects.loc[effects["kind"] == "ordering", "verdict"].head(5).value_counts()
    counts = listed(f"“{verdict}” for {count}" for verdict, count in verdicts.items())
    tested = counted(int((tables["speaker_sets"]["set"] == "test").sum()), "test speaker")
    yield Text(
        f"Of the paper's five checks of the distance, the verdict is {counts}. The results rest on {tested}."
    )
    for note, rows in tables["comparisons"].groupby("note", sort=False):
        if note:
            yield Text(f"{listed(rows['set'])}: {note}", style="warning")


def _of_study(tables: Tables) -> Iterator[Block]:
    effects, sets = tables["effects"], tables["comparisons"]
    yield Text("Comparison sets", style="heading")
    caption = (
        "The paper's Figure 3: the distances between the test speakers' utterances, weighted to one mix of "
        "conditions. In a set's name, s is the same and d a different Condition, Speaker or Text."
    )
    panels = list(_histograms(tables["distances"], sets))
    yield Chart("histograms", caption, panels, {"line": "the mean"}, 680)
    columns = columns_for(
        _SET, estimate("mean distance", plain, key="mean"), "sd", Column("n_speakers", "speakers")
    )
    yield Table("The five sets.", sets, columns, "comparisons")
    yield Text("Orderings", style="heading")
    yield Text(
        "An ordering holds or fails when the interval of the difference between the two sets' means, from a "
        "jackknife over speakers, lies on one side of zero. Otherwise it is inconclusive. The paper's t-test "
        "counts every pair as independent, though pairs share utterances and speakers, so its p is too "
        "small. The last column is the chance that one pair from each set falls in this order."
    )
    caption = "The paper's five checks of the distance, and then its comparison of condition with speaker."
    orderings = effects[effects["kind"] == "ordering"]
    yield Table(caption, orderings, _ORDERINGS, "effects")
    for row in records(orderings[orderings["reason"] != ""]):
        yield Text(f"{row['effect']} is {row['verdict']}, as {row['reason']}.", style="note")
    yield Text("Speech or recording?", style="heading")
    caption = (
        "How much more two conditions differ than two repetitions do, in what no microphone or room can "
        "change. A cue holds when that excess is more than chance and an echo could give."
    )
    columns = columns_for(Column("effect", "cue", _CUES.__getitem__), _HOLDS, estimate("excess", plain), "p")
    yield Table(caption, effects[effects["kind"] == "cue"], columns, "effects")
    yield Text("Effect sizes", style="heading")
    columns = columns_for(Column("effect", "effect", _SIZES.__getitem__), estimate("estimate", plain))
    yield Table("The paper's equation 3.", effects[effects["effect"].isin(_SIZES)], columns, "effects")


def _histograms(distances: pd.DataFrame, sets: pd.DataFrame) -> Iterator[Plot]:
    edges = np.linspace(0, 1.02 * np.nan_to_num(distances["distance"].max()) or 1, _BINS + 1)
    for number, row in enumerate(records(sets), 1):
        pairs = distances[distances["set"] == row["set"]]
        shares, _ = np.histogram(pairs["distance"], edges, weights=pairs["weight"])
        across = Axis.numbers(edges, "distance between two utterances" * (number == len(sets)))
        title = f"{row['set']}: {_MEANINGS[row['set']]} ({counted(row['n'], 'pair')})"
        top = shares.max() or 1
        up = Axis(0, 1.05 * top, ticks=[(0, "0%"), (top, percent(top))])
        plot = Plot(across, up, title, 50, left=42)
        for low, high, share in zip(edges, edges[1:], shares, strict=False):
            if share:
                tip = f"{plain(low)} to {plain(high)}: {percent(share)} of the set"
                plot.bar((low + high) / 2, high - low, share, "light-bar", tip)
        plot.vertical(row["mean"], "line")
        yield plot


def _speakers_means(tables: Tables) -> pd.DataFrame:
    """Each pair of utterances counts once for each speaker in it."""
    pairs = tables["distances"]
    of_two = pairs[pairs["speaker_a"] != pairs["speaker_b"]]
    sides = pd.concat([pairs.assign(speaker=pairs["speaker_a"]), of_two.assign(speaker=of_two["speaker_b"])])
    return sides.groupby(["speaker", "set"], sort=False)["distance"].agg(n="size", mean="mean").reset_index()


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    uses = {"train": "to train the distance", "test": "to measure the effects"}
    used = listed(uses[row["set"]] for row in tables.of(speaker, "speaker_sets"))
    yield Text(f"This speaker's utterances were {f'used {used}' if used else 'not used'}.")
    caption = (
        "The mean distance in the pairs that this speaker is in. The study gives no verdict on one speaker."
    )
    yield Table(
        caption, tables.of(speaker, _speakers_means), columns_for(_SET, Column("mean", "mean distance"))
    )


def _utterances(tables: Tables) -> pd.DataFrame:
    rows = tables["utterances"].merge(tables["tracks"][["id", "speaker"]], left_on="track", right_on="id")
    used = (rows["excluded"] == "").groupby(rows["speaker"], sort=False)
    counts = pd.DataFrame({"used": used.sum(), "left_out": used.size() - used.sum()})
    return counts.join(tables["speaker_sets"].groupby("speaker")["set"].agg(" and ".join)).reset_index()


def _corpus(tables: Tables) -> Iterator[Block]:
    excluded, rate = tables["excluded"], tables["tracks"]["sample_rate"].min()
    yield from notes(tables)
    yield Text(
        f"There are {counted(len(tables['utterances']), 'utterance')}, analysed at {rate:,} Hz. Left out: "
        f"{len(excluded):,}."
    )
    counts = excluded["reason"].value_counts().reset_index(name="utterances")
    yield Table("Why utterances were left out.", counts, columns_for("reason utterances"), "excluded")
    columns = columns_for("speaker set", headed({"used": "utterances used", "left_out": "left out"}, whole))
    yield Table("Each speaker's utterances.", tables.once(_utterances), columns)


def _left_out(tables: Tables, speaker: str) -> Iterator[Block]:
    rows = tables.of(speaker, "excluded")
    columns = columns_for("text condition", Column("audio", "recording"), "reason")
    yield Table("The utterances left out, and why.", rows, columns)
    if not rows:
        yield Text("No utterance was left out.")


_NEEDS = ("effects", "comparisons", "distances", "speaker_sets", "utterances")
ANSWER = Section("The answer", _NEEDS, _answer)
SECTION = Section("The paper's analysis", _NEEDS, _of_study, _of_speaker, "Distances")
CORPUS = Section("Data quality", _NEEDS, _corpus, _left_out, "Recordings")
