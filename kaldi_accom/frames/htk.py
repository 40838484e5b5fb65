"""Frames as HCopy makes them."""

from dataclasses import dataclass, replace

import numpy as np

from kaldi_accom.corpus.tracks import Track
from kaldi_accom.features.clock import FrameClock
from kaldi_accom.features.config import FrontEndConfig
from kaldi_accom.frames.protocol import FrameStream, WordFrames
from kaldi_accom.models.sequences import Sequences, span_indices


@dataclass(frozen=True)
class HtkFrames:
    config: FrontEndConfig

    def describe(self) -> str:
        config = self.config
        cepstra = f"{config.num_ceps} cepstra from " * (config.base == "MFCC")
        channels = f"{config.num_chans} mel channels, " * (config.base in ("MFCC", "FBANK"))
        limit = f"up to {config.hi_freq / 1000:g} kHz, " * (config.hi_freq > 0)
        timing = f"{config.window_size / 1e4:g} ms windows every {config.target_rate / 1e4:g} ms"
        return f"HTK-compatible {config.kind} features ({cepstra}{channels}{limit}{timing})"

    def below(self, hertz: float) -> "HtkFrames":
        """The same, with no channel above this frequency."""
        limit = self.config.hi_freq
        return HtkFrames(replace(self.config, hi_freq=min(limit, hertz) if limit > 0 else hertz))

    def stream(self, track: Track, words: np.ndarray) -> FrameStream:
        return _Stream(self.config, track, words)


class _Stream:
    """Computes only the frames that the words own."""

    def __init__(self, config: FrontEndConfig, track: Track, words: np.ndarray) -> None:
        from kaldi_accom.features.front_end import FrontEnd, Stream

        front = FrontEnd(config, track.sample_rate)
        first, stop = front.clock.samples([track.start, track.end])
        count = front.clock.count(stop - first)
        rows, self._lengths, self._times = owned_frames(words, front.clock, count, track.start)
        self._stream, self._kind = Stream(front, stop - first, rows), config.kind

    def push(self, samples: np.ndarray) -> None:
        self._stream.push(samples)

    def finish(self) -> WordFrames:
        frames = Sequences.from_lengths(self._stream.finish(), self._lengths)
        return WordFrames(frames, self._times, self._kind)


def owned_frames(
    words: np.ndarray, clock: FrameClock, count: int, origin: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of `count` frames from `origin` seconds on: those in each word, how many that is, and their centres."""
    first, stop = clock.spans(words[:, 0], words[:, 1], count, origin)
    rows = span_indices(first, stop - first)
    return rows, stop - first, origin + clock.centres(rows)
