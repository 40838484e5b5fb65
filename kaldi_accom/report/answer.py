"""The study's answer in sentences. Each claims no more than the test behind it."""

from collections.abc import Iterator, Mapping

import pandas as pd

from kaldi_accom.corpus.tracks import MODEL, POSTTEST, SHADOWER
from kaldi_accom.inference.words import CONVERGES, DIVERGES, DRIFTS, NO_EVIDENCE, NOT_CHECKED, TOO_LITTLE
from kaldi_accom.names import listed
from kaldi_accom.report.blocks import Piece, Speaker, Strong, Text, listing, speakers
from kaldi_accom.report.moves import FOUND, VERDICTS, moves, when
from kaldi_accom.report.tables import Row, by_p, records
from kaldi_accom.report.wording import counted, known, percent, plain, sentence, stated, with_interval

Results = Mapping[str, pd.DataFrame]
# The effects of overall.csv, in the order in which they lead.
_SPANS = {
    "from_pretest": "compared with their pre-test",
    "within_interactions": "from the start of an interaction to its end",
    "across_interactions": "from their first interaction to their last",
    "at_posttest": "in the post-test, compared with their pre-test",
}
_WITH_MODEL = "speaker–model pair"  # a control speaker is in one for each model talker
_TALLY = {
    CONVERGES: ("converges", "converge"),
    DIVERGES: ("diverges", "diverge"),
    DRIFTS: ("drifts", "drift"),
    NOT_CHECKED: ("is not checked", "are not checked"),
    NO_EVIDENCE: ("shows no evidence of a move", "show no evidence of a move"),
    TOO_LITTLE: ("has too little speech", "have too little speech"),
}
_YARDSTICKS = {
    "repetition": "the distance between repetitions",
    "speaker": "Δ for speaker",
    "text": "Δ for text",
}
_ON_CONDITION = {
    "changes speech": (
        "condition changes how these speakers sound: a speaker's utterances of one text differ more across "
        "conditions than within one"
    ),
    "may be the recording": "it is not shown that condition changes speech",
    NO_EVIDENCE: (
        "there is no evidence that condition changes how these speakers sound, beyond their own variability"
    ),
    # The first release made no check of the recording.
    "unchecked": "the conditions sound different, but another microphone or room could explain that",
}


def answer(tables: Results) -> list[str]:
    """The leading sentence comes first."""
    return [str(text) for text in answer_texts(tables)]


def answer_texts(tables: Results) -> list[Text]:
    if "overall" in tables:
        return list(_on_moves(tables))
    return list(_on_condition(tables)) if "effects" in tables else []


def main_effects(overall: pd.DataFrame) -> list[Row]:
    rows = records(overall[overall["kind"] == "main"])
    for row in rows:
        if row["effect"].endswith("c_guarded"):  # as the first release named it
            row["effect"] = "at_posttest" if row["phase"] == POSTTEST else "from_pretest"
    order = list(_SPANS)
    return sorted(
        (row for row in rows if row["effect"] in _SPANS), key=lambda row: order.index(row["effect"])
    )


def claim(row: Row, target: str = "their partners", who: str = "speakers") -> str:
    """What one row of overall.csv shows, as a sentence without its capital and full stop."""
    verdict = row["verdict"] if known(row["estimate"]) else TOO_LITTLE
    reason = row["reason"]
    clauses = {
        CONVERGES: f"{who} on average moved toward {target}",
        DIVERGES: f"{who} on average moved away from {target}",
        DRIFTS: f"the sound changed, but this is not shown to be accommodation: {reason}",
        NOT_CHECKED: f"the sound changed, but this is not checked: {reason}",
        NO_EVIDENCE: f"there is no evidence that {who} on average moved toward {target} or away",
        TOO_LITTLE: f"nothing can be said of {who} as a whole: {reason or 'there is too little speech'}",
    }
    return f"{_SPANS[row['effect']]}, {clauses[verdict]}"


def size(row: Row, unit: str) -> str:
    """A sentence, after a space, on the estimate in one row of overall.csv."""
    if row["verdict"] == TOO_LITTLE or not known(row["estimate"]):
        return ""
    details = [f"95% interval {percent(row['ci_low'])} to {percent(row['ci_high'])}"] * known(row["ci_low"])
    details += [stated(name, row[name]) for name in ("p", "q") if known(row[name])]
    details.append(counted(int(row["n_pairs"]), unit))
    return f" The mean move is {percent(row['estimate'])} of the gap ({'; '.join(details)})."


def unit_of(tables: Results) -> str:
    """What the study's tests count."""
    trends = tables["trends" if "trends" in tables else "convergence"]
    if (trends.get("role", pd.Series()) == SHADOWER).any():
        return _WITH_MODEL
    return "group" if trends.duplicated(["pair", "interaction", "speaker"]).any() else "pair"


def _on_moves(tables: Results) -> Iterator[Text]:
    tests, overall, unit = moves(tables), tables["overall"], unit_of(tables)
    heard = tests[tests["heard"]]
    shared = list(dict.fromkeys(row["speaker"] for row in records(overall.query("kind == 'shared speaker'"))))
    targets = heard.loc[~heard["speaker"].isin(shared), "partner"].unique()
    target = "their partners" if unit != _WITH_MODEL else f"the {MODEL} talker{'s' * (len(targets) > 1)}"
    effects = [row for row in main_effects(overall) if row["n_pairs"] or "across" not in row["effect"]]
    for number, row in enumerate(effects):
        finding, rest = sentence(claim(row, target)), size(row, unit)
        if row["verdict"] == NO_EVIDENCE and known(row.get("detectable")):
            rest += f" A mean move under {percent(row['detectable'])} could have been missed."
        leads = number == 0 or row["verdict"] in FOUND
        yield Text(Strong(finding), rest, style="answer") if leads else Text(finding, rest)
        if number == 0:
            yield Text(*_on_speakers(heard, unit == "group"), style="answer")
    for row in records(overall.query("kind == 'kind of voice'")):
        if row["verdict"] in FOUND:
            yield Text(sentence(claim(row, "their partner's kind of voice")) + size(row, unit))
    if len(limits := heard.loc[heard["verdict"] == NO_EVIDENCE, "detectable"].dropna()):
        yield Text(
            "“No evidence” does not mean no change: a typical speaker's test could have missed a move under "
            f"{percent(limits.median())} of the gap."
        )
    if shared:
        start = "A speaker who is in many pairs is left out of these means, and tested apart: "
        yield Text(start, *speakers(shared), ".")
    if len(controls := tests[~tests["heard"]]):
        yield Text(
            f"A control group of {counted(controls['speaker'].nunique(), 'speaker')} heard nobody, and its "
            "mean move is taken off the study's."
        )
    if len(targets) == 1 and heard["speaker"].nunique() > 1:
        yield Text(
            "All who count toward the mean heard the same voice, that of ",
            Speaker(targets[0]),
            ". So the claim is about that voice, and may not hold for others.",
            style="warning",
        )


def _tally(tests: pd.DataFrame) -> str:
    counts = tests["verdict"].value_counts()
    parts = (f"{counts[word]:,} {_TALLY[word][int(counts[word] > 1)]}" for word in VERDICTS if word in counts)
    people = counted(tests["speaker"].nunique(), "speaker")
    return f"Of {counted(len(tests), 'test')} on {people}, {listed(parts)}."


def _on_speakers(tests: pd.DataFrame, in_groups: bool) -> Iterator[Piece]:
    yield _tally(tests)
    for verdict, way in ((CONVERGES, "Toward"), (DIVERGES, "Away from")):
        found = by_p(tests[tests["verdict"] == verdict])
        best = records(found.drop_duplicates(["speaker", "partner"] if in_groups else "speaker"))
        names: list[list[Piece]] = [
            [
                Speaker(row["speaker"]),
                f" {way.lower()} {row['partner']}" * in_groups,
                f" ({percent(abs(row['estimate']))}, {when(row)})" * (len(best) <= 3),
            ]
            for row in best
        ]
        if names:
            yield f" {way} {'a' if in_groups else 'the'} partner: "
            yield from listing(names, 8)
            yield "."


def _on_condition(tables: Results) -> Iterator[Text]:
    """From Δ for condition, which a mere difference in the conditions' variability leaves at zero."""
    effects = tables["effects"].set_index("effect")
    delta = effects.loc["delta_condition"]
    if not known(delta["p"]):
        yield Text(
            "This corpus cannot show whether condition changes how people speak. That takes two test "
            "speakers who repeat a text within a condition, and two who say it across conditions.",
            style="answer",
        )
        return
    shares = {name: effects.loc[f"condition_over_{key}", "estimate"] for key, name in _YARDSTICKS.items()}
    parts = listed(f"{percent(share)} of {name}" for name, share in shares.items() if share >= 0)
    estimate = with_interval(delta, plain)
    verdict = delta["verdict"] or ("unchecked" if delta["ci_low"] > 0 else NO_EVIDENCE)
    finding = sentence(_ON_CONDITION[verdict])
    reason = f" {sentence(delta['reason'])}" if delta.get("reason") else ""
    yield Text(Strong(finding), f"{reason} The size of the change, Δ, is {estimate}.", style="answer")
    if parts:
        yield Text(f"Δ for condition is {parts}.")
