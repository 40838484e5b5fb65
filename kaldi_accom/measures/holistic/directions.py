"""Which changes in a speaker's sounds count as a move toward each other speaker.

A change is regressed on all the voices at once: the speaker's own, the partners' and the strangers'. So only
what sets a voice apart from the others counts toward it. Drifting toward the average voice, toward the other
sex or toward somebody who sounds similar does not. A direction is (sounds, dimensions), like a voice.
"""

from collections.abc import Sequence

import numpy as np

from kaldi_accom.measures.holistic.variation import Variation, Voice

DECOYS = 12


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(m, n) from (sounds, dimensions, m) and (sounds, dimensions, n)."""
    return np.tensordot(left, right, ((0, 1), (0, 1)))


class Directions:
    """`voices` are the speaker's own, then the partners', then the strangers'."""

    def __init__(
        self, voices: Sequence[Voice], partners: int, variation: Variation, count: np.ndarray
    ) -> None:
        self._variation, self._count = variation, count
        means = np.stack([voice.mean for voice in voices], 2)
        self._means = means - means.mean(2, keepdims=True)
        self._weighed = variation.weigh(self._means, count)
        likeness = dot(self._means, self._weighed)
        self._inverse = np.linalg.pinv(likeness, 1e-9, hermitian=True)

        # The speaker and the partners are regressed out in full, so a real move shows in no other column.
        ridge = variation.ridge * np.median(np.diag(likeness)) * np.diag(np.arange(len(voices)) > partners)
        own, apart = np.split(self._means @ np.linalg.pinv(likeness + ridge, 1e-9, hermitian=True), [1], 2)
        self.away = -variation.weigh(own, count)
        shares = -self._inverse[0, 1:] / max(self._inverse[0, 0], 1e-30)  # of each in the speaker's voice
        self.resemblance = shares[:partners] - shares[partners:].sum() / max(len(shares) - partners, 1)
        # A decoy is what sets the first partner apart, with some dimensions reversed: the voice of nobody.
        signs = np.random.default_rng(0).choice([-1, 1], (means.shape[1], DECOYS))
        targets = np.concatenate([apart, self._unexplained(apart[:, :, :1] * signs)], 2)
        directions = variation.weigh(targets, count)
        changes = np.stack([voice.change for voice in voices[1:]], 2)
        self._changes = np.concatenate([changes, changes[:, :, :1] * signs], 2)

        # Each column has the same error, and a partner's is then scaled so that their gap at the start is 1.
        self.columns = directions / np.sqrt(np.maximum(np.sum(targets * directions, (0, 1)), 1e-30))
        ahead = self.columns[:, :, :partners]
        starts = np.stack([voice.mean - voice.change / 2 for voice in voices[: partners + 1]], 2)
        gaps = np.maximum(np.diag(dot(self.columns, means[:, :, 1:] - means[:, :, :1])), 1e-9)
        at_start = np.diag(dot(ahead, starts[:, :, 1:] - starts[:, :, :1]))
        self.scale = 1 / np.clip(at_start, 0.8 * gaps[:partners], 3 * gaps[:partners])
        ahead *= self.scale
        of_others = np.full(len(gaps) - partners + DECOYS, gaps[0])
        self._per_gap = 1 / np.r_[gaps[:partners] / self.scale, of_others]

    def changed_alike(self, change: np.ndarray) -> np.ndarray:
        """(columns,): how much of a move toward each may be a room or a channel that changes for both.

        Such a change is in the speaker's `change`, and about half of it is in the other's mean voice.
        """
        unexplained = self._variation.weigh(self._unexplained(change[:, :, None]), self._count)
        return dot(unexplained, self._changes)[0] / 2 * self._per_gap

    def _unexplained(self, vectors: np.ndarray) -> np.ndarray:
        return vectors - self._means @ (self._inverse @ dot(self._weighed, vectors))


def main_difference(voices: Sequence[Voice], groups: Sequence[str], variation: Variation) -> np.ndarray:
    """The direction in which the groups differ most, such as the sexes, or else in which the voices do."""
    means, count = np.stack([voice.mean for voice in voices], 2), np.mean([v.count for v in voices], 0)
    if all(groups) and len(set(groups)) > 1:
        members = np.equal.outer(np.array(groups), np.array(groups))
        means = means @ (members / members.sum(0))
    means = means - means.mean(2, keepdims=True)
    weighed = variation.weigh(means, count)
    direction = weighed @ np.linalg.eigh(dot(means, weighed))[1][:, -1]
    return direction / (np.linalg.norm(direction) or 1)
