"""The jobs that align a batch of utterance pairs: to draw differences from, or to measure."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from kaldi_accom.formats.tables import write_table
from kaldi_accom.frames.store import read_store, write_store
from kaldi_accom.models.distance_training import draw_differences
from kaldi_accom.models.dtw import align, path_distance, straighten
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.names import stable_hash
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.repetition.delivery import delivery_differences
from kaldi_accom.replication.repetition.pairs import TEXTS, TEXTS_LINEAR
from kaldi_accom.replication.repetition.saved import read_distance
from kaldi_accom.replication.repetition.vectors import Vector

CLASSES = ("equivalent", "different")
Stores = Mapping[Path, Sequence[str]]  # the tracks to read from each


def read_frames(stores: Stores) -> dict[str, np.ndarray]:
    read = (read_store(path, tracks) for path, tracks in stores.items())
    return {track: kept.frames for store in read for track, kept in store.items()}


def draw(
    outputs: Outputs,
    stores: Stores,
    pairs: Sequence[Sequence[str]],
    each: float,
    vector: Vector,
    misalignment: float,
    seed: int,
) -> None:
    """Stores the two classes, with a sequence for each pair and on average `each` differences in it."""
    frames, clock = read_frames(stores), vector.clock
    gap = max(1, round(misalignment * clock.sample_rate / clock.shift))
    counts = np.diff(np.rint(each * np.arange(len(pairs) + 1))).astype(int)
    drawn: list[tuple[np.ndarray, np.ndarray]] = []
    for (first, second), count in zip(pairs, counts, strict=True):
        # Aligned on the plain vectors: a path chosen by the learned distance would flatter its own test.
        a, b = frames[first], frames[second]
        rng = np.random.default_rng(stable_hash(seed, len(a), len(b), len(drawn)))
        drawn.append(draw_differences(a, b, align(a, b), count, gap, rng))
    classes = map(Sequences.from_arrays, zip(*drawn, strict=True))
    write_store(outputs["differences"], dict(zip(CLASSES, classes, strict=True)), vector.name)


def measure(
    outputs: Outputs,
    stores: Stores,
    pairs: Sequence[Sequence[str]],
    name: str,
    model: Path,
    pitches: Stores,
) -> None:
    """The distances of pairs in the set `name`. Pairs of different texts are also measured along a line."""
    saved = read_distance(model)
    frames = {track: saved.project_frames(plain) for track, plain in read_frames(stores).items()}
    rows, pitch = [], read_frames(pitches)
    for first, second in pairs:
        a, b = frames[first], frames[second]
        paths = {name: align(a, b)}
        if name == TEXTS:
            paths[TEXTS_LINEAR] = straighten(paths[name])
        for label, path in paths.items():
            row = {"set": label, "track_a": first, "track_b": second, "distance": path_distance(a, b, path)}
            rows.append(row | delivery_differences(pitch[first][:, 0], pitch[second][:, 0], path))
    write_table(pa.Table.from_pylist(rows), outputs["distances"])
