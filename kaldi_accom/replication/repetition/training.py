"""The jobs that fit the classifier, and test it on speakers whom it has not heard."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import write_table
from kaldi_accom.frames.store import read_store
from kaldi_accom.models.distance import Classifier
from kaldi_accom.models.distance_training import learn_distance
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.repetition.alignment import CLASSES
from kaldi_accom.replication.repetition.saved import SavedDistance, read_distance, write_distance
from kaldi_accom.replication.repetition.vectors import Vector
from kaldi_accom.stats.inference import Estimate
from kaldi_accom.stats.jackknife import jackknife, mean_replicates

FEWEST_DIFFERENCES = 500


def fit(
    outputs: Outputs, parts: Sequence[Path], vector: Vector, penalty: float, eigenvalue_cut: float
) -> None:
    equivalent, different = (drawn.frames for drawn in _read_classes(parts))
    if len(equivalent) < FEWEST_DIFFERENCES:
        raise InputError(
            f"The training speakers' same-text pairs give {len(equivalent)} misaligned frames, and learning "
            f"a distance takes {FEWEST_DIFFERENCES}. Add utterances, lower `misalignment` if they are very "
            "short, or set `model` to a saved distance."
        )
    learned = learn_distance(equivalent, different, penalty, eigenvalue_cut)
    if not learned.rank:
        raise InputError(
            "In the training audio, aligned frames are no closer than others. Check that it is speech."
        )
    write_distance(outputs["model"], SavedDistance(vector, learned))


def evaluate(outputs: Outputs, parts: Sequence[Path], speakers: Sequence[Sequence[str]], model: Path) -> None:
    """The classifier table. `speakers` has the two names of each pair in `parts`."""
    saved = read_distance(model)
    learned, size = saved.learned, len(saved.learned.projection)
    none = Sequences.from_lengths(np.empty((0, size)), [])
    equivalent, different = _read_classes(parts) if parts else (none, none)
    names, numbers = np.unique(speakers, return_inverse=True)
    whose = numbers.reshape(-1, 2).repeat(equivalent.lengths, axis=0)

    def accuracy(classifier: Classifier) -> Estimate:
        correct = classifier.correct(equivalent.frames, different.frames)
        return jackknife(mean_replicates(correct, whose, len(names)), len(names))

    full, reduced = accuracy(learned.classifier), accuracy(learned.reduced)
    row = {
        "accuracy": full.value,
        "accuracy_reduced": reduced.value,
        "rank": learned.rank,
        "ci_low": np.clip(full.low, 0, 1),
        "ci_high": np.clip(full.high, 0, 1),
        "vector": saved.vector.name,
        "dimensions": size,
        "n_speakers": len(names),
        "n_pairs": len(speakers),
        "n_differences": len(whose),
    }
    write_table(pa.Table.from_pylist([row]), outputs["classifier"])


def _read_classes(parts: Sequence[Path]) -> list[Sequences]:
    stores = [read_store(part, CLASSES) for part in parts]
    return [Sequences.join([store[name] for store in stores]) for name in CLASSES]
