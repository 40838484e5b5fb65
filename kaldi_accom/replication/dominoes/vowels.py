"""C_LDA: for each vowel, the move along the discriminant axis between two speakers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_accom.corpus.row import group_by
from kaldi_accom.models.discriminant import discriminant_axis
from kaldi_accom.replication.dominoes.comparison import RateComparison, convergence_rate
from kaldi_accom.replication.dominoes.spoken import Phones
from kaldi_accom.settings.groups import DominoesPaperSettings

_WHERE = ("this interaction", "the speaker's pre-test", "the partner's pre-test")


@dataclass(frozen=True)
class VowelRate:
    vowel: str
    counts: Sequence[int]  # of tokens, on each side of the comparison
    left_out: str = ""  # why
    separation: float = math.nan  # of the two pre-tests, in standard errors
    rate: np.ndarray | None = None  # a statistic
    c_lda_paper: float = math.nan
    c_lda_control: float = math.nan


def vowel_rates(
    comparison: RateComparison,
    phones: Sequence[Phones],
    vowel_of: Mapping[str, str],
    settings: DominoesPaperSettings,
) -> list[VowelRate]:
    """Of every vowel among the `phones` of the comparison's three sides."""
    names = [[vowel_of.get(label, "") for label in own.labels.tolist()] for own in phones]
    tokens, rates = [group_by(range(len(own)), own.__getitem__) for own in names], []
    for vowel in sorted(set().union(*tokens) - {""}):
        chosen = [np.array(own.get(vowel, []), int) for own in tokens]
        words = [own.words[rows] for own, rows in zip(phones, chosen, strict=True)]
        centres = [own.centres[rows] for own, rows in zip(phones, chosen, strict=True)]
        rates.append(_vowel_rate(vowel, comparison, words, centres, settings))
    return rates


def mean_rate(rates: Sequence[VowelRate]) -> np.ndarray:
    """C_LDA as a statistic, or NaN with no vowel."""
    kept = [own.rate for own in rates if own.rate is not None]
    return np.mean(kept, axis=0) if kept else np.array([np.nan])


def _vowel_rate(
    vowel: str,
    comparison: RateComparison,
    words: Sequence[np.ndarray],
    centres: Sequence[np.ndarray],
    settings: DominoesPaperSettings,
) -> VowelRate:
    counts, fewest = [len(own) for own in words], settings.min_vowel_tokens
    if min(counts) < fewest:
        return VowelRate(vowel, counts, f"fewer than {fewest} tokens in {_WHERE[np.argmin(counts)]}")
    counted = [own[:, chosen] for own, chosen in zip(comparison.counted, words, strict=True)]
    usable = (~counted[1]).any(1) & (~counted[2]).any(1) & counted[1].any(1)
    counted = [own[usable] for own in counted]
    if not all(own.any(0).all() for own in counted):
        return VowelRate(vowel, counts, "its tokens are in too few words to split")
    halves = zip(~counted[1], ~counted[2], strict=True)
    training = ((_frames(centres[1][own]), _frames(centres[2][other])) for own, other in halves)
    axes = np.array([discriminant_axis(own, other, settings.shrinkage) for own, other in training])
    projections = [axes @ own.mean(1).T for own in centres]  # each (splits, tokens)
    origin, end = (_mean(projections[side], ~counted[side], 1) for side in (1, 2))
    middle = (origin + end) / 2
    values = [_mean(own - middle, mask, 0)[0] for own, mask in zip(projections, counted, strict=True)]
    later, own, other = comparison.means(values, [np.ones(count) for count in counts], words)
    separation = float((other[0] - own[0]) / (np.linalg.norm((other - own)[1:]) or np.inf))
    if separation < settings.min_vowel_separation:
        return VowelRate(vowel, counts, "the two speakers do not differ enough in it", separation)
    tests = projections[0].mean(1, keepdims=True), _mean(projections[1], counted[1], 1)
    paper, control = (float(np.mean(abs(test - origin) / (end - origin))) for test in tests)
    return VowelRate(vowel, counts, "", separation, convergence_rate(later, own, other), paper, control)


def _mean(values: np.ndarray, mask: np.ndarray, axis: int) -> np.ndarray:
    return (values * mask).sum(axis, keepdims=True) / mask.sum(axis, keepdims=True)


def _frames(centres: np.ndarray) -> np.ndarray:
    return centres.reshape(-1, centres.shape[2])
