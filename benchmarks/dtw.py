"""DTW with its path against dtaidistance's C code, on the auditory vectors of synthetic speech."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import pairwise, starmap
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, call_seconds, ratio
from benchmarks.monologue import speech
from kaldi_accom.features.auditory import FRAME_RATE, auditory_vectors
from kaldi_accom.models.dtw import align


def rows(scratch: Path) -> Iterator[Row]:
    frames = auditory_vectors(speech(30, 16000), 16000)
    for name, seconds in (("words", 0.4), ("sentences", 2.5), ("long utterances", 10)):
        utterances = np.array_split(frames, round(len(frames) / FRAME_RATE / seconds))
        ours = call_seconds(partial(_ours, utterances), repeats=10)
        theirs = None
        if find_spec("dtaidistance"):
            theirs = call_seconds(partial(_theirs, [part.astype(np.float64) for part in utterances]))
        yield ratio(f"DTW with path, {name} of {seconds:g} s, against dtaidistance", ours, theirs, 10)


def _ours(utterances: list[np.ndarray]) -> list:
    return list(starmap(align, pairwise(utterances)))


def _theirs(utterances: list[np.ndarray]) -> list:
    from dtaidistance.dtw import warping_path_fast

    return list(starmap(warping_path_fast, pairwise(utterances)))
