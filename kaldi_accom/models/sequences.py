"""Many observation sequences in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


def span_indices(first: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges [first, first + length), one after another."""
    shifts = (first + lengths - lengths.cumsum()).repeat(lengths)
    return shifts + np.arange(len(shifts))


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of these spans begins when they follow each other from 0, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    starts[1:] = lengths
    return starts.cumsum()


@dataclass(frozen=True)
class Sequences:
    """Sequence i is `frames[offsets[i]:offsets[i + 1]]`, and may be empty."""

    frames: np.ndarray  # (frames, dimensions), float32
    offsets: np.ndarray  # (sequences + 1,), int64, from 0

    @classmethod
    def from_lengths(cls, frames: np.ndarray, lengths: Sequence[int] | np.ndarray) -> Self:
        return cls(frames, starts_of(lengths))

    @classmethod
    def one(cls, frames: np.ndarray) -> Self:
        return cls(frames, np.array([0, len(frames)]))

    @classmethod
    def from_arrays(cls, arrays: Sequence[np.ndarray]) -> Self:
        return cls.from_lengths(np.concatenate(arrays, dtype=np.float32), [len(array) for array in arrays])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        frames = np.concatenate([part.frames for part in parts if len(part.frames)] or [parts[0].frames])
        return cls.from_lengths(frames, np.concatenate([part.lengths for part in parts]))

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.frames[self.offsets[index] : self.offsets[index + 1]]

    def take(self, chosen: np.ndarray) -> Self:
        """The sequences picked by a mask or by indices."""
        lengths = self.lengths[chosen]
        rows = span_indices(self.offsets[:-1][chosen], lengths)
        return self.from_lengths(self.frames.take(rows, 0), lengths)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Per-frame `values` (frames, ...) summed over each sequence, in float64."""
        totals = np.zeros((len(self), *values.shape[1:]))
        filled = self.lengths > 0
        if filled.any():
            totals[filled] = np.add.reduceat(values, self.offsets[:-1][filled], axis=0, dtype=np.float64)
        return totals
