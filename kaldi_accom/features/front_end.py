"""Samples to feature vectors, as HCopy computes them. Every study and tool comes through here."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from kaldi_accom.errors import InputError
from kaldi_accom.features.analysis import Analysis
from kaldi_accom.features.config import FrontEndConfig, check_analysis
from kaldi_accom.features.dynamics import append_deltas, normalise_energy, subtract_mean
from kaldi_accom.features.kernels import copy_even
from kaldi_accom.features.lanes import LANES

_BATCH = 1 << 18  # samples gathered for one call of the kernel
_SLACK = 2  # samples by which a resampled signal may fall short of its length, through rounding


class FrontEnd:
    """`front(samples)` takes one channel on the 16-bit scale, and gives (frames, dimension) float32."""

    def __init__(self, config: FrontEndConfig, sample_rate: int) -> None:
        check_analysis(config)
        self.config = config
        self.clock = config.clock(sample_rate)
        self.analysis = Analysis(config, config.sample_period(sample_rate), self.clock.window)
        self.band_centres = self.analysis.band_centres
        self.dimension = config.static_size * (1 + len(config.difference_windows)) - config.has("N")

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        stream = Stream(self, len(samples))
        stream.push(np.asarray(samples))
        return stream.finish()


class Stream:
    """For a signal in blocks: `push` each, then `finish`. The result is `front(samples)[wanted]`.

    `wanted` holds the numbers of frames, or None for all. Frames that they do not depend on are skipped.
    """

    def __init__(self, front: FrontEnd, n_samples: int, wanted: np.ndarray | None = None) -> None:
        self._front = front
        config, clock = front.config, front.clock
        needed = _needed_frames(clock.count(n_samples), wanted, config)
        self._starts = np.flatnonzero(needed) * clock.shift
        self._wanted_rows = None if wanted is None else needed.cumsum()[wanted] - 1
        self._statics = np.empty((len(self._starts), config.static_size), np.float32)
        self._batch = min(n_samples, _BATCH)
        self._room = self._batch + clock.window
        self._buffer = np.zeros(self._room + LANES, np.float32)
        self._origin = 0  # the sample at the start of the buffer
        self._filled = 0
        self._done = 0  # frames

    def push(self, block: np.ndarray) -> None:
        if block.ndim != 1:
            raise ValueError(f"expected one channel, got samples of shape {block.shape}")
        while len(block):
            part, block = block[: self._room - self._filled], block[self._room - self._filled :]
            self._append(part)
            if self._filled >= self._batch:  # at once, while the samples are in the processor's cache
                self._analyse()

    def finish(self) -> np.ndarray:
        received = self._origin + self._filled
        self.push(np.zeros(_SLACK, np.int16))
        self._analyse()
        if self._done < len(self._starts):
            raise ValueError(f"the signal ended after {received} samples, too soon")
        config, statics = self._front.config, self._statics
        if _normalises_energy(config) and len(statics):
            statics[:, -1] = normalise_energy(statics[:, -1], config)
        if config.has("Z"):
            subtract_mean(statics, config)
        # Where frames were skipped, differences are wrong only in the margins, which are not kept.
        vectors = append_deltas(statics, config)
        return vectors if self._wanted_rows is None else vectors.take(self._wanted_rows, 0)

    def _append(self, source: np.ndarray) -> None:
        target = self._buffer[self._filled : self._filled + len(source)]
        is_half_of_stereo = source.strides[0] == 2 * source.itemsize and source.flags.aligned
        if is_half_of_stereo and source.dtype in (np.int16, np.float32):
            stereo = as_strided(source, (2 * len(source) - 1,), (source.itemsize,), writeable=False)
            origin, window = self._origin + self._filled, self._front.clock.window
            copy_even(stereo, target, self._starts[self._done :], origin, window)
        else:
            target[:] = source
        if source.dtype.kind == "f" and not np.isfinite(target).all():
            raise InputError("The audio has samples that are not numbers.")
        self._filled += len(source)

    def _analyse(self) -> None:
        """Computes the frames that lie wholly in the buffer, and keeps the samples that later ones need."""
        window = self._front.clock.window
        stop = int(self._starts.searchsorted(self._origin + self._filled - window, "right"))
        if stop > self._done:
            rows, self._done = slice(self._done, stop), stop
            self._front.analysis.run(self._buffer, self._starts[rows] - self._origin, self._statics[rows])
        spent = max(0, self._filled - window + 1)
        self._buffer[: self._filled - spent] = self._buffer[spent : self._filled]
        self._origin += spent
        self._filled -= spent


def _normalises_energy(config: FrontEndConfig) -> bool:
    return config.has("E") and config.e_normalise


def _needed_frames(count: int, wanted: np.ndarray | None, config: FrontEndConfig) -> np.ndarray:
    """A mask of the frames on which the wanted ones depend."""
    if wanted is None or config.has("Z") or _normalises_energy(config):
        return np.full(count, wanted is None or len(wanted) > 0)
    needed = np.zeros(count, bool)
    needed[wanted] = True
    for _ in range(sum(config.difference_windows)):  # each adds a frame on both sides
        needed[1:] |= needed[:-1]
        needed[:-1] |= needed[1:]
    return needed
