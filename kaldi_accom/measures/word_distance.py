"""The distance from each word to somebody else's own token of that word, by dynamic time warping."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kaldi_accom.corpus.row import group_by
from kaldi_accom.inference.scores import TokenScores
from kaldi_accom.measures.speech import Speech
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.names import stable_hash

LONGEST = 3.0  # seconds of a word or phrase
_MOST_TOKENS = 3  # of one word, so that the cost does not grow with their square
_MOST_STRANGERS = 12
_LEAST_SHARED = 0.8  # of the partner's words, that a stranger must have said


@dataclass(frozen=True)
class WordList:
    """A few tokens of each word that somebody said."""

    types: np.ndarray
    frames: Sequences

    @classmethod
    def of(cls, speech: Speech) -> "WordList":
        fit = np.flatnonzero(comparable(speech))
        by_type = group_by(fit, speech.words.types.__getitem__)
        kept = [word for same in by_type.values() for word in same[:_MOST_TOKENS]]
        return cls(speech.words.types[kept], speech.frames.take(np.array(kept, int)))

    @cached_property
    def spread(self) -> np.ndarray:
        """Of each dimension over the frames: the unit in which distances to these words are measured."""
        spread = self.frames.frames.std(0) if len(self.frames.frames) else np.zeros(1, np.float32)
        return np.where(spread > 0, spread, 1) * np.float32(np.sqrt(len(spread)))

    def distances(self, speech: Speech, unit: np.ndarray) -> np.ndarray:
        """(words,) the root mean square distance to its tokens of the same word, or NaN."""
        from kaldi_accom.models.dtw import path_distance

        tokens = group_by(range(len(self.types)), self.types.tolist().__getitem__)
        ours, theirs = (Sequences(own.frames / unit, own.offsets) for own in (speech.frames, self.frames))
        squares = np.full(len(ours), np.nan)
        for word in np.flatnonzero(comparable(speech)).tolist():
            if same := tokens.get(speech.words.types[word]):
                squares[word] = sum(path_distance(ours[word], theirs[n]) ** 2 for n in same) / len(same)
        return np.sqrt(squares)


def comparable(speech: Speech) -> np.ndarray:
    """Which words have a text, and are short enough to align."""
    return (speech.words.duration <= LONGEST) & (speech.unit != "stretch") & (speech.words.types != "")


@dataclass(frozen=True)
class WordDistance:
    name: str = "word distance"

    def describe(self) -> str:
        return (
            "For the word distance, each word was aligned with the model talker's own token of it by dynamic "
            "time warping. The fall in squared distance was set against the same fall toward strangers' "
            "tokens of that word, which leaves out how near to the model the speaker began."
        )

    def learn(self, sample: Iterable[Speech]) -> None:
        """Nothing comes from the study as a whole."""

    def profile(self, speech: Speech, learnt: None) -> WordList:
        return WordList.of(speech)

    def score(
        self, own: Sequence[Speech], partners: Sequence[WordList], strangers: Sequence[WordList], learnt: None
    ) -> TokenScores:
        wanted = partners[0].types
        alike = [s for s in strangers if len(wanted) and np.isin(wanted, s.types).mean() >= _LEAST_SHARED]
        targets, unit = (*partners, *alike[:_MOST_STRANGERS]), partners[0].spread
        by_part = [np.column_stack([target.distances(speech, unit) for target in targets]) for speech in own]
        squares = np.concatenate(by_part) ** 2
        part = np.repeat(np.arange(len(own)), [len(speech.words) for speech in own])
        known = np.isfinite(squares[:, : len(partners)]).all(1)
        others = squares[:, len(partners) :]
        # A stranger who lacks a word stands where the others do.
        usual = np.nansum(others, 1) / np.maximum(np.isfinite(others).sum(1), 1)
        others[:] = np.where(np.isfinite(others), others, usual[:, None])
        gap = squares[known & (part == 0), 0]
        types = np.concatenate([speech.words.types for speech in own])
        return TokenScores(
            part=part[known],
            word=np.concatenate([np.arange(len(speech.words)) for speech in own])[known],
            time=np.concatenate([speech.words.time for speech in own])[known],
            label=types[known],
            weight=np.ones(known.sum()),
            toward=-squares[known] / (gap.mean() if gap.any() and others.size else np.nan),
            item=np.array([stable_hash(word) >> 1 for word in types[known]], np.int64),
        )
