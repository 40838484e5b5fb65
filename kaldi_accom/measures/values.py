"""Measures of one value of each word or vowel: its level, or its pattern over vowels or words.

Both place the speaker by their mean over all their speech, and not by their baseline. A baseline's chance
error is in the change too, with the opposite sign, which is what biases the difference in distance. The
mean of before and after is unrelated to a chance change (Oldham, 1962).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any
from zlib import crc32

import numpy as np

from kaldi_accom.corpus.tokens import Tokens
from kaldi_accom.corpus.tracks import PRETEST
from kaldi_accom.inference.scores import Line, TokenScores
from kaldi_accom.measures.features import BY_WORD, Feature
from kaldi_accom.measures.speech import Speech
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.stats.grouped import coded, means_by, quantiles_by

FEWEST_TOKENS = 3  # of a vowel, for a speaker's average of it
_FEWEST_LABELS = 4  # of a pattern
_REACH = 4.5  # median absolute deviations (3 standard deviations), beyond which a value is a tracking error
_WANDER_TO_SPREAD = 0.2
_TOO_FEW_STRANGERS = "it takes two strangers in the study to tell a move from a drift"


@dataclass(frozen=True)
class Means:
    """A speaker's mean for each vowel or word."""

    labels: np.ndarray  # sorted
    mean: np.ndarray
    weight: np.ndarray

    @property
    def level(self) -> float:
        return float(self.weight @ self.mean / self.weight.sum()) if len(self.labels) else np.nan

    def at(self, labels: np.ndarray) -> np.ndarray:
        """NaN for a label that the speaker lacks."""
        if not len(self.labels):
            return np.full(len(labels), np.nan)
        index = np.searchsorted(self.labels, labels).clip(max=len(self.labels) - 1)
        return np.where(self.labels[index] == labels, self.mean[index], np.nan)

    def gap_to(self, other: "Means") -> float:
        """How far above the other lies: label by label, if the two mostly say the same things."""
        _, own, theirs = np.intersect1d(self.labels, other.labels, assume_unique=True, return_indices=True)
        if 2 * self.weight[own].sum() <= self.weight.sum():
            return other.level - self.level
        weights = 1 / (1 / self.weight[own] + 1 / other.weight[theirs])
        return float(np.average(other.mean[theirs] - self.mean[own], weights=weights))


@dataclass(frozen=True)
class Values:
    """The tokens that have a value, in time order."""

    word: np.ndarray  # index into the speech's words
    time: np.ndarray
    type: np.ndarray  # of its word
    label: np.ndarray  # its word, or its vowel
    value: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, speech: Speech, feature: Feature, by_word: bool = False, clip: bool = True) -> "Values":
        """With `by_word`, a vowel's label holds its word too. With `clip`, outliers are pulled in."""
        tokens = speech.phones if feature.of_vowels else speech.words
        word = speech.word_of_phones() if feature.of_vowels else np.arange(len(tokens))
        value = values_of(tokens, feature.name)
        value = np.log(np.where(value > 0, value, np.nan)) if feature.logarithmic else value
        rows = np.flatnonzero(np.isfinite(value) & (word >= 0))
        types = speech.words.types[word[rows]]
        label, groups = types, np.zeros(len(rows), int)
        if feature.of_vowels and len(rows):
            vowels = tokens.values["vowel"][rows]
            label = types + " " + vowels if by_word else vowels
            groups = coded(vowels)[1]
        weight = tokens.duration[rows] if feature.by_duration else np.ones(len(rows))
        value = _clipped(value[rows], groups) if clip else value[rows]
        return cls(word[rows], tokens.time[rows], types, label, value, weight)

    @classmethod
    def join(cls, parts: Sequence["Values"]) -> "Values":
        return cls(*(np.concatenate([getattr(part, own.name) for part in parts]) for own in fields(cls)))

    def means(self, fewest: int = 1) -> Means:
        labels, codes = coded(self.label)
        weight, kept = np.bincount(codes, self.weight), np.bincount(codes) >= fewest
        return Means(labels[kept], means_by(codes, self.value, self.weight)[kept], weight[kept])


def values_of(tokens: Tokens, name: str) -> np.ndarray:
    return tokens.values[name] if name in tokens.values else np.full(len(tokens), np.nan)


def _clipped(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Pulls in the outliers of each group. Values that are mostly alike, such as codes, stay as they are."""
    (median,) = quantiles_by(groups, values, [0.5])[:, groups]
    (reach,) = _REACH * quantiles_by(groups, np.abs(values - median), [0.5])[:, groups]
    reach[(reach == 0) | (np.bincount(groups)[groups] < 2 * FEWEST_TOKENS)] = np.inf
    return values.clip(median - reach, median + reach)


@dataclass(frozen=True)
class ValueMeasure:
    """What a level and a pattern share. A speaker's profile is their mean for each label."""

    feature: Feature
    by_word: bool = False

    @property
    def name(self) -> str:
        return self.feature.name + BY_WORD * self.by_word

    @property
    def fewest(self) -> int:
        """The tokens that it takes to show a partner's value of a label."""
        return 1

    def learn(self, sample: Iterable[Speech]) -> None:
        """Nothing comes from the study as a whole."""

    def values(self, speech: Speech) -> Values:
        return Values.of(speech, self.feature, self.by_word)

    def profile(self, speech: Speech, learnt: None = None) -> Means:
        return self.values(speech).means(self.fewest)


class Level(ValueMeasure):
    """How far a speaker's level, such as their pitch, moves toward the partner's."""

    needs_strangers = False

    def describe(self) -> str:
        return (
            "A change in a single value, such as pitch, was measured with each repeated word as its own "
            "control. Its error allowed for how far that value wanders by itself, in people reading alone "
            "and in the study's other speakers. The study's test regressed the changes on the partners' "
            "levels and the speakers' own (Cohen Priva and Sanker, 2019), or on the speakers' own where all "
            "heard one voice, so that a drift that everybody shares did not count."
        )

    def score(
        self, own: Sequence[Speech], partners: Sequence[Means], strangers: Sequence[Means], learnt: Any = None
    ) -> TokenScores:
        parts = [self.values(speech) for speech in own]
        spoken = [(speech, part) for speech, part in zip(own, parts, strict=True) if len(part.value)]
        if not spoken:
            return _scores(parts, np.zeros((0, len(partners))))
        means, (speech, first) = [part.means() for _, part in spoken], spoken[0]
        early = slice(None if speech.interaction == PRETEST else -(-len(first.value) // 3))
        start = np.average(first.value[early], weights=first.weight[early])
        gaps = np.array([[part.gap_to(partner) for partner in partners] for part in means])
        # The size of the gap only scales the result, so the one at the start can serve.
        size = np.maximum(np.abs(gaps.mean(0)), np.abs(gaps[0] + means[0].level - start))
        gap = np.copysign(np.where(size > 0, size, np.nan), gaps.mean(0))
        value, level = np.concatenate([part.value for part in parts]), np.mean([own.level for own in means])
        wander = self.feature.wander or _WANDER_TO_SPREAD * value.std()
        line = Line(value, float(level), level + gaps.mean(0), gap, wander)
        toward = (value - start)[:, None] / gap
        return _scores(parts, toward, not self.feature.of_vowels, line=line, unchecked=self.feature.unchecked)


class Pattern(ValueMeasure):
    """How far a speaker's values for each vowel, or each word, come to rise and fall as the partner's do."""

    @property
    def fewest(self) -> int:
        return 1 if self.by_word else FEWEST_TOKENS

    def describe(self) -> str:
        over = "Values word by word" if self.by_word else "Formants vowel by vowel"
        return (
            f"{over} were tested as patterns: the speaker's changes were regressed on their own values and "
            "the partner's, and the partner's coefficient was set against those of the strangers."
        )

    def score(
        self, own: Sequence[Speech], partners: Sequence[Means], strangers: Sequence[Means], learnt: Any = None
    ) -> TokenScores:
        parts = [self.values(speech) for speech in own]
        whole = Values.join(parts)
        labels, codes = coded(whole.label)
        value, share = whole.value, np.bincount(codes, whole.weight)
        theirs = np.array([each.at(labels) for each in (*partners, *strangers)])
        share = share * np.isfinite(theirs[: len(partners)]).all(0)
        if np.count_nonzero(share) < _FEWEST_LABELS:
            return _scores(parts, np.full((len(value), len(partners)), np.nan))
        share = share / share.sum()
        usual = np.nanmean([part.means().at(labels) for part in parts], 0)
        directions, sizes = _beyond(theirs[np.isfinite(theirs) @ share > 0.5] - usual, usual, share)
        toward, others = directions[: len(partners)], directions[len(partners) :]
        # What a move of the whole gap adds to the partner's column, beyond what it adds to the strangers'.
        gaps = sizes[: len(partners)] * (1 - (toward * share) @ others.sum(0) / max(len(others), 1))
        scale = 1 / np.where(gaps > 1e-9, gaps, np.nan)
        part = np.repeat(np.arange(len(parts)), [len(each.value) for each in parts])
        apart = value - usual[codes]
        apart -= means_by(part, apart, whole.weight)[part]  # a change of level would only add noise
        places = np.r_[toward * scale[:, None], others].T[codes] * apart[:, None]
        places[share[codes] == 0] = np.nan
        unchecked = "" if len(others) > 1 else _TOO_FEW_STRANGERS
        return _scores(parts, places, scale=scale, unchecked=unchecked)


def _beyond(gaps: np.ndarray, own: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row of (voices, labels) without what a shift or a stretch of `own` gives: its direction and size.

    A voice that lacks a label is taken to be like the others there.
    """
    known = np.isfinite(gaps) * share
    gaps = np.nan_to_num(gaps)
    gaps -= (np.sum(gaps * known, 1) / known.sum(1))[:, None]
    gaps = np.where(known > 0, gaps, np.sum(gaps * known, 0) / np.maximum(known.sum(0), 1e-300))
    basis, root = np.column_stack([np.ones(len(own)), own]), np.sqrt(share)[:, None]
    gaps -= (basis @ np.linalg.lstsq(basis * root, gaps.T * root, rcond=None)[0]).T
    sizes = np.sqrt(gaps**2 @ share)
    return gaps / np.maximum(sizes, 1e-9)[:, None], sizes


def _scores(parts: Sequence[Values], toward: np.ndarray, pooled: bool = False, **more: Any) -> TokenScores:
    """A token is compared with others of its word, or else of its label; if `pooled`, of any label."""
    whole = Values.join(parts)
    labels = coded(whole.label)[1]
    numbers = {name: crc32(name.encode()) for name in set(whole.type)}
    item = np.fromiter(map(numbers.__getitem__, whole.type), np.int64, len(labels))
    return TokenScores(
        np.repeat(np.arange(len(parts)), [len(part.value) for part in parts]),
        whole.word,
        whole.time,
        labels << 32 | item,
        whole.weight,
        toward,
        item=item,
        wider=labels * (not pooled),
        **more,
    )


def without_frames(speaker: str, interaction: str, words: Tokens, phones: Tokens) -> Speech:
    """All that these measures need of a speaker."""
    frames = Sequences.from_lengths(np.zeros((0, 1), np.float32), np.zeros(len(words), np.int64))
    return Speech(speaker, interaction, words, phones, frames, np.zeros(0))
