"""The rule by which words are chosen for listening: the two that moved most, and the two in the middle."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kaldi_accom.corpus.tokens import word_type
from kaldi_accom.corpus.tracks import PRETEST
from kaldi_accom.report.tables import Row, grouped

Words = Sequence[Row]  # rows of words.parquet
_EACH = 2


class Example(NamedTuple):
    kind: str  # "strongest" or "typical"
    word: str  # "" where the early and the late token are different words
    change: float  # toward the partner, as a share of the gap
    early: Row
    late: Row
    partner: Row | None


def periods(words: Words, finding: Row) -> tuple[Words, Words]:
    """A speaker's early and late words, for one of their tests."""
    during = [word for word in words if word["interaction"] == finding["interaction"]]
    if finding["effect"] == "shift":
        return [word for word in words if word["interaction"] == PRETEST], during
    times = [word["time"] for word in during] or [0]
    start, span = min(times), max(times) - min(times)
    early = span / (6 if finding["course"] == "early" else 3)
    return (
        [word for word in during if word["time"] - start <= early],
        [word for word in during if word["time"] - start > span * 2 / 3],
    )


def choose(early: Words, late: Words, partners: Words, direction: float) -> list[Example]:
    """`direction` is 1 for a move toward the partner, and -1 for one away."""
    if not (early and late):
        return []
    before, after, theirs = _by_type(early), _by_type(late), _by_type(partners)
    repeated = [word for word in after if word in before]
    shared = [word for word in repeated if word in theirs]
    kept = shared if len(shared) >= 2 * _EACH else repeated
    candidates = [(word, before[word], after[word]) for word in kept]
    if not candidates:
        usual = _most_average(early) | {"toward_partner": _mean(early)}
        candidates = [("", [usual], [word]) for word in late]
    # Short words are hard to hear, so the shorter half is passed over where enough remain.
    lengths = sorted(_length(then) for _, _, then in candidates)
    least = lengths[max(0, min(len(lengths) // 2, len(lengths) - 4 * _EACH))]
    any_word = _middling(partners) if partners else None
    examples = []
    for word, first, then in candidates:
        if _length(then) >= least:
            partner = _middling(theirs[word]) if word in theirs else any_word
            played = _most_average(first), _most_average(then), partner
            examples.append(Example("", word, _mean(then) - _mean(first), *played))
    examples.sort(key=lambda example: -direction * example.change)
    strongest = min(_EACH, len(examples) // 2)
    middle = max(strongest, (len(examples) - 1) // 2)
    chosen = {"strongest": examples[:strongest], "typical": examples[middle : middle + _EACH]}
    return [example._replace(kind=kind) for kind, own in chosen.items() for example in own]


def _by_type(words: Words) -> dict[str, list[Row]]:
    types: dict[str, list[Row]] = defaultdict(list)
    for label, tokens in grouped(words, "word").items():
        types[word_type(label)] += tokens
    return {word: tokens for word, tokens in types.items() if word}


def _length(words: Words) -> float:
    return sum(word["end"] - word["start"] for word in words) / len(words)


def _mean(words: Words) -> float:
    total = sum(word["weight"] * word["toward_partner"] for word in words)
    return total / sum(word["weight"] for word in words)


def _most_average(words: Words) -> Row:
    mean = _mean(words)
    return min(words, key=lambda word: abs(word["toward_partner"] - mean))


def _middling(words: Words) -> Row:
    """The one of median length."""
    return sorted(words, key=lambda word: word["end"] - word["start"])[len(words) // 2]
