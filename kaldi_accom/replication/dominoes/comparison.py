"""A speaker's later words, set against their own pre-test and another speaker's."""

from collections.abc import Sequence

import numpy as np

from kaldi_accom.models.emissions import emissions_of
from kaldi_accom.models.gmm import Gmm
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.replication.dominoes.splits import like_reference
from kaldi_accom.stats.influence import Words, matched_weights, ratio

Sides = Sequence[np.ndarray]  # for the later words, the speaker's own pre-test and the other's, in that order


class RateComparison(Words):
    def __init__(self, labels: Sides, references: Sequence[np.ndarray], match_words: bool) -> None:
        """`references` are the two pre-tests' (splits, words) reference halves."""
        super().__init__(labels)
        self.match_words = match_words
        later = like_reference(self.codes[0], self.codes[1], references[0])
        self.counted = [later | (not match_words), *references]

    def scores(self, side: int, words: Sequences, models: Sequence[Sequence[Gmm]]) -> np.ndarray:
        """(speakers, words) log likelihoods per frame, averaged over the splits in which a word counts."""
        totals, counted = np.zeros((len(models), len(words))), self.counted[side]
        for split, chosen in enumerate(counted):
            if chosen.any():
                some = words.take(chosen)
                densities = emissions_of([own[split] for own in models]).log_likelihoods(some.frames)
                totals[:, chosen] += [some.sums(row) for row in densities]
        return totals / (words.lengths * counted.sum(0))

    def means(self, values: Sides, weights: Sides, words: Sides | None = None) -> list[np.ndarray]:
        """Each side's mean, as a statistic. There is a value for each word, or for each item of `words`."""
        words = words or [np.arange(len(own)) for own in values]
        codes = [self.codes[side][own] for side, own in enumerate(words)]
        if self.match_words:
            weights = [
                matched_weights(*own, codes[0], weights[0]) for own in zip(codes, weights, strict=True)
            ]
        return [self.mean(side, *own) for side, own in enumerate(zip(words, values, weights, strict=True))]

    def llr_means(self, frames: Sequence[Sequences], models: Sequence[Sequence[Gmm]]) -> list[np.ndarray]:
        """L(I₁), L(P₁) and L(P₂): the mean log ratio, per frame, of the speaker's model to the other's."""
        ratios = [np.subtract(*self.scores(side, words, models)) for side, words in enumerate(frames)]
        return self.means(ratios, [words.lengths for words in frames])

    def llr_rate(self, later: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """C_LLR, or NaN where each speaker's reference fits the other's model better than their own."""
        return convergence_rate(later, own, other) if own[0] > other[0] else np.full_like(later, np.nan)


def convergence_rate(later: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far `later` lies from `own` (0) toward `other` (1). All are statistics."""
    return ratio(later - own, other - own)
