"""An interaction's turns, with each feature's value in each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kaldi_accom.measures.features import INTENSITY, PITCH, PITCH_RANGE, Feature
from kaldi_accom.measures.speech import Speech
from kaldi_accom.measures.values import Means, Values
from kaldi_accom.stats.entrainment import Series, departures, pitch_of_units, typical
from kaldi_accom.stats.grouped import means_by


@dataclass(frozen=True)
class Talker:
    """One speaker's usable words in an interaction."""

    speech: Speech
    scene: np.ndarray  # (words,) numbers, in time order: words with the same one were recorded on one clock
    frames: np.ndarray  # (voiced frames, 2): the index of the word, and the pitch


@dataclass(frozen=True)
class Turns:
    """A turn is a run of one speaker's usable words, so an "mm-hm" under the partner's speech breaks none."""

    talkers: Sequence[Talker]
    features: Sequence[Feature]
    of_words: Sequence[np.ndarray]  # for each talker, the turn of each word
    talker: np.ndarray  # (turns,) and so are the rest
    scene: np.ndarray
    time: np.ndarray  # of the start
    duration: np.ndarray
    n_words: np.ndarray
    usual: Mapping[str, Means]  # for each vowel feature, the pair's mean of each vowel

    @classmethod
    def of(
        cls, talkers: Sequence[Talker], features: Sequence[Feature], usual: Mapping[str, Means], pause: float
    ) -> "Turns":
        sizes = [len(own.scene) for own in talkers]
        who, scene = np.repeat(np.arange(len(talkers)), sizes), np.concatenate([own.scene for own in talkers])
        start, end = np.concatenate([own.speech.words.spans for own in talkers]).T
        order = np.lexsort((end, start, scene))
        who, scene, start, end = who[order], scene[order], start[order], end[order]
        begins = np.ones(len(order), bool)
        begins[1:] = (np.diff(who) != 0) | (np.diff(scene) != 0) | (start[1:] - end[:-1] >= pause)
        first, turn = np.flatnonzero(begins), np.empty(len(order), int)
        turn[order] = np.cumsum(begins) - 1
        counts = np.bincount(turn)
        duration = end[first + counts - 1] - start[first]
        of_words = np.split(turn, np.cumsum(sizes)[:-1])
        turns = who[first], scene[first], start[first], duration, counts
        return cls(talkers, features, of_words, *turns, usual)

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def middle(self) -> np.ndarray:
        return self.time + self.duration / 2

    @cached_property
    def values(self) -> np.ndarray:
        """(turns, features). A vowel counts by its departure from the pair's mean for that vowel."""
        by_talker = zip(self.talkers, self.of_words, strict=True)
        turn = np.concatenate([turns[own.frames[:, 0].astype(int)] for own, turns in by_talker])
        pitch = np.concatenate([own.frames[:, 1] for own in self.talkers])
        of_frames = dict(zip((PITCH, PITCH_RANGE), pitch_of_units(turn, pitch, len(self)), strict=True))
        return np.column_stack([of_frames[f] if f in of_frames else self._mean(f) for f in self.features])

    @cached_property
    def typical(self) -> np.ndarray:
        """`values`, with NaN for each speaker's outliers."""
        return self._by_talker(_without_outliers, self.values)

    @cached_property
    def departures(self) -> np.ndarray:
        return self._by_talker(departures, self.typical)

    @property
    def cells(self) -> dict[str, np.ndarray]:
        """Their columns in the table of turns."""
        speakers = np.array([own.speech.speaker for own in self.talkers], object)
        cells = {"speaker": speakers[self.talker], "time": self.time, "duration": self.duration}
        names = (feature.name for feature in self.features)
        return cells | {"n_words": self.n_words} | dict(zip(names, self.values.T, strict=True))

    def series(self, talker: int, values: np.ndarray) -> Series:
        own = (self.talker == talker) & np.isfinite(values)
        return Series(self.middle[own], values[own])

    def exchanges(self, first: int, second: int) -> np.ndarray:
        """The turns of `second` that answer one of `first`."""
        answers = (self.talker[:-1] == first) & (self.talker[1:] == second)
        return 1 + np.flatnonzero(answers & (np.diff(self.scene) == 0))

    def mean_of(self, tokens: Sequence[Values], values: Sequence[np.ndarray]) -> np.ndarray:
        """Each turn's weighted mean, from a value for each of each talker's tokens."""
        turn = np.concatenate([turns[own.word] for turns, own in zip(self.of_words, tokens, strict=True)])
        value, weight = np.concatenate(values), np.concatenate([own.weight for own in tokens])
        known = np.isfinite(value)
        return means_by(turn[known], value[known], weight[known], len(self))

    def _mean(self, feature: Feature) -> np.ndarray:
        plain = replace(feature, logarithmic=False)
        tokens = [Values.of(own.speech, plain, clip=False) for own in self.talkers]
        if feature == INTENSITY:
            return 10 * np.log10(self.mean_of(tokens, [10 ** (own.value / 10) for own in tokens]))
        usual = [self.usual[feature.name].at(own.label) if feature.of_vowels else 0 for own in tokens]
        return self.mean_of(tokens, [own.value - mean for own, mean in zip(tokens, usual, strict=True)])

    def _by_talker(self, change: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
        changed = values.copy()
        for talker in set(self.talker.tolist()):
            changed[self.talker == talker] = change(values[self.talker == talker])
        return changed


def usual_vowels(speeches: Sequence[Speech], features: Sequence[Feature]) -> dict[str, Means]:
    """For each vowel feature, the mean of each vowel in all this speech."""
    plain = (replace(feature, logarithmic=False) for feature in features if feature.of_vowels)
    return {own.name: Values.join([Values.of(speech, own) for speech in speeches]).means() for own in plain}


def _without_outliers(values: np.ndarray) -> np.ndarray:
    return np.where(np.transpose([typical(column) for column in values.T]), values, np.nan)
