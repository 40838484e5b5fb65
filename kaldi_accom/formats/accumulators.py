"""The statistics that `HERest -p` passes from its parallel jobs to the one that adds them.

A version line, a digest of the models and the numbers, then the numbers as little-endian doubles.
"""

import hashlib
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_parameters import read_bytes
from kaldi_accom.models.baum_welch import Statistics
from kaldi_accom.models.hmm import Inventory

_VERSION = b"kaldi-accom accumulators 1\n"
_DIGEST_BYTES = 16


def write_accumulators(path: Path, statistics: Statistics, inventory: Inventory) -> None:
    body = np.concatenate([np.ravel(value) for value in vars(statistics).values()]).astype("<f8").tobytes()
    path.write_bytes(_VERSION + _digest(inventory, body) + body)


def read_accumulators(path: Path, inventory: Inventory) -> Statistics:
    data, empty = read_bytes(path), Statistics.empty(inventory)
    if not data.startswith(_VERSION):
        raise InputError(
            f"{path} was not written by this version of kaldi-accom's HERest -p, and HTK's own accumulators "
            "are not supported. Run every part with the same HERest."
        )
    body = data[len(_VERSION) + _DIGEST_BYTES :]
    if not data.startswith(_digest(inventory, body), len(_VERSION)):
        raise InputError(f"{path} is damaged, or was made from other models or another list. Make it again.")
    sizes = [np.size(value) for value in vars(empty).values()]
    numbers = np.frombuffer(body, "<f8")
    moments, transitions, examples, [total], [frames] = np.split(numbers, np.cumsum(sizes)[:-1])
    return Statistics(
        moments.reshape(empty.moments.shape), transitions, examples.astype(int), total, int(frames)
    )


def _digest(inventory: Inventory, body: bytes) -> bytes:
    digest = hashlib.blake2b(body, digest_size=_DIGEST_BYTES)
    for model in inventory.models:
        mixtures = (part for state in model.states for part in (state.weights, state.means, state.variances))
        for values in (model.transitions, *mixtures):
            digest.update(values.astype("<f4").tobytes())
    return digest.digest()
