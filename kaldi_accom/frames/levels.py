"""How loud a track is from moment to moment, in its pauses too."""

from dataclasses import dataclass

import numpy as np

_WINDOW, _EVERY = 0.01, 8  # seconds, and one window in how many
_FULL_SCALE = 32_000.0


@dataclass(frozen=True)
class Levels:
    """Short windows, some way apart."""

    times: np.ndarray  # seconds
    power: np.ndarray  # on the 16-bit scale, without any constant offset
    clipped: np.ndarray  # whether a sample reaches full scale


class LevelMeter:
    """Takes a track's samples block by block."""

    def __init__(self, start: float, sample_rate: int) -> None:
        self._start, self._rate, self._length = start, sample_rate, round(_WINDOW * sample_rate)
        self._position = 0
        self._blocks = [(np.zeros(0), np.zeros(0, np.float32), np.zeros(0, bool))]

    def push(self, samples: np.ndarray) -> None:
        from kaldi_accom.features.sample_kernels import window_levels

        step = self._length * _EVERY
        firsts = np.arange(-self._position % step, len(samples) - self._length + 1, step)
        power, clipped = window_levels(samples, firsts, self._length, _FULL_SCALE)
        centres = self._position + firsts + self._length / 2
        self._blocks.append((self._start + centres / self._rate, power, clipped))
        self._position += len(samples)

    def finish(self) -> Levels:
        return Levels(*map(np.concatenate, zip(*self._blocks, strict=True)))
