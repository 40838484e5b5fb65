"""Synthetic speech of any length, for timings and tests that need sound but no corpus."""

import numpy as np

from kaldi_accom.corpus.simulation.dialogue import converse
from kaldi_accom.corpus.simulation.speakers import generator, new_pair


def speech(seconds: float, sample_rate: int = 16000, seed: int = 0) -> np.ndarray:
    """One speaker talking with short pauses: (samples,) int16."""
    rng = generator(seed, "monologue")
    (channel,) = converse(new_pair(seed, 1 + seed % 2), {0: {}}, seconds, rng)
    return np.concatenate(list(channel.blocks(round(seconds * sample_rate), sample_rate, rng)))
