"""The frames that a lab brings, named in the sheet's `features` column."""

from dataclasses import dataclass

import numpy as np

from kaldi_accom.corpus.tracks import Track
from kaldi_accom.features.imported import read_imported
from kaldi_accom.frames.htk import owned_frames
from kaldi_accom.frames.protocol import FrameStream, WordFrames
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.settings.groups import FeatureSettings


@dataclass(frozen=True)
class ImportedFrames:
    settings: FeatureSettings

    def describe(self) -> str:
        return "acoustic features that were computed beforehand"

    def stream(self, track: Track, words: np.ndarray) -> FrameStream:
        return _Stream(self.settings, track, words)


@dataclass(frozen=True)
class _Stream:
    settings: FeatureSettings
    track: Track
    words: np.ndarray

    def push(self, samples: np.ndarray) -> None:
        """The frames are made already."""

    def finish(self) -> WordFrames:
        frames, clock, origin, kind = read_imported(self.track, self.settings)
        rows, lengths, times = owned_frames(self.words, clock, len(frames), origin)
        return WordFrames(Sequences.from_lengths(frames.take(rows, 0), lengths), times, kind)
