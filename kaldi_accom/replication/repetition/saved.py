"""A trained distance with the vector that it was trained on, and its JSON file."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.features.config import FrontEndConfig, check_analysis
from kaldi_accom.models.distance import Classifier, LearnedDistance
from kaldi_accom.replication.repetition.vectors import Vector

FORMAT = "kaldi-accom distance"
VERSION = 1  # also of the auditory vector: a distance is void once that changes


@dataclass(frozen=True)
class SavedDistance:
    vector: Vector
    learned: LearnedDistance

    def project(self, samples: np.ndarray) -> np.ndarray:
        """(frames, rank), of one channel at `vector.sample_rate`, for `dtw.path_distance`."""
        return self.project_frames(self.vector.frames(samples))

    def project_frames(self, frames: np.ndarray) -> np.ndarray:
        if frames.shape[1] != len(self.learned.projection):
            raise InputError(
                f"The saved distance has {len(self.learned.projection)} components and its "
                f"{self.vector.name} vector has {frames.shape[1]}, so it has been edited. Copy it again."
            )
        return self.learned.project(frames)


def write_distance(path: Path, saved: SavedDistance) -> None:
    vector, learned = saved.vector, saved.learned
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "vector": vector.name,
        "sample_rate": vector.sample_rate,
        "htk_config": asdict(vector.htk) if vector.htk else None,
        "threshold": learned.classifier.threshold,
        "reduced_threshold": learned.reduced_threshold,
        "eigenvalues": learned.eigenvalues.tolist(),
        "projection": learned.projection.tolist(),
        "matrix": learned.classifier.matrix.tolist(),
    }
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_distance(path: str | os.PathLike) -> SavedDistance:
    fix = "The repetition study saves one as EXP/models/distance.json."
    try:
        fields = json.loads(Path(path).read_bytes())
        if fields["format"] != FORMAT:
            raise ValueError("another format")
        if fields["version"] != VERSION:
            raise InputError(
                f"{path} has version {fields['version']!r}, and this kaldi-accom reads {VERSION}. "
                "Train it again, or use the kaldi-accom that made it."
            )
        return SavedDistance(_vector(fields, str(path)), _learned(fields))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a saved distance. {fix}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or is not a saved distance. {fix}") from error


def _vector(fields: dict[str, Any], source: str) -> Vector:
    htk = fields["htk_config"] and FrontEndConfig(**fields["htk_config"])
    if htk:
        check_analysis(htk, source)
    vector = Vector(int(fields["sample_rate"]), htk)
    if vector.name != fields["vector"] or vector.sample_rate < 1000:
        raise ValueError("no such vector")
    return vector


def _learned(fields: dict[str, Any]) -> LearnedDistance:
    names = "matrix", "threshold", "eigenvalues", "projection", "reduced_threshold"
    arrays = [np.array(fields[name], dtype=float) for name in names]
    matrix, threshold, eigenvalues, projection, reduced_threshold = arrays
    size, rank = projection.shape
    if not (rank and matrix.shape == (size, size) and eigenvalues.shape == (size,)):
        raise ValueError("shapes that do not fit")
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("not numbers")
    classifier = Classifier(matrix, float(threshold))
    return LearnedDistance(classifier, eigenvalues, projection, float(reduced_threshold))
