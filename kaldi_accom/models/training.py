"""Training one model on its own examples: how it starts, a pass, and the studies' schedules."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.models.baum_welch import MIN_FORWARD, Statistics, Update, accumulate, update, update_states
from kaldi_accom.models.gmm import Gmm, narrow_limit, split
from kaldi_accom.models.hmm import Hmm, Inventory, left_to_right
from kaldi_accom.models.quantization import cell_sums, quantize, quantize_by_splitting
from kaldi_accom.models.sequences import Sequences, span_indices

log = logging.getLogger(__name__)
_BLOCK = 4096


def train_hmm(
    sequences: Sequences,
    n_states: int = 1,
    components: int = 10,
    passes: int = 5,
    variance_floor: float = 0.01,
) -> tuple[Hmm, np.ndarray]:
    """A left-to-right model and its (D,) variance floor, as HCompV, HERest and HHEd would make them.

    From a flat start, `passes` of Baum-Welch at 1, 2, 4, ... components. Sequences with fewer frames than
    the model has states are left out. `variance_floor` is a share of the global variance.
    """
    if (sequences.lengths < n_states).any():
        sequences = sequences.take(sequences.lengths >= n_states)
    flat = global_gaussian(sequences.frames)
    floor = variance_floor * flat.variances[0]
    hmm, size = reestimate(left_to_right([flat] * n_states), sequences, floor, passes), 1
    while size < components:
        size, narrow = min(2 * size, components), narrow_limit(hmm.states)
        grown = Hmm(tuple(split(state, size, narrow) for state in hmm.states), hmm.transitions)
        hmm = reestimate(grown, sequences, floor, passes)
    return hmm, floor


def reestimate(
    hmm: Hmm, sequences: Sequences, floor: np.ndarray | float, passes: int, level: int = logging.INFO
) -> Hmm:
    """`passes` of Baum-Welch, each logged at `level`. Sequences that the model cannot emit are left out."""
    if not sequences.lengths.all():
        sequences = sequences.take(sequences.lengths > 0)
    for number in range(1, passes + 1):
        hmm, _, statistics, floored = train_once(hmm, sequences, Update(floor))
        if not statistics.frames:
            break
        message = "%d components, pass %d: %.5f a frame over %d frames, %d variances floored"
        log.log(level, message, len(hmm.states[0]), number, statistics.per_frame, statistics.frames, floored)
    return hmm


def train_once(
    hmm: Hmm, sequences: Sequences, rule: Update, min_forward: float = MIN_FORWARD, viterbi: bool = False
) -> tuple[Hmm, np.ndarray, Statistics, int]:
    """The new model, the sequences' scores under the old, the statistics, and variances floored."""
    inventory = Inventory([hmm])
    statistics = Statistics.empty(inventory)
    scores = accumulate(statistics, inventory, [0], sequences, min_forward=min_forward, best_only=viterbi)
    [hmm], floored = update(inventory, statistics, rule)
    return hmm, scores, statistics, floored


def train_gmm(
    frames: np.ndarray, components: int, passes: int, rng: "np.random.Generator", variance_floor: float = 0.01
) -> Gmm:
    """EM on (T, D) frames from a vector quantization. A component left without frames has weight 0."""
    flat = global_gaussian(frames)
    floor, centred = variance_floor * flat.variances[0], frames - flat.mean.astype(np.float32)
    labels = quantize((centred * flat.variances**-0.5).astype(np.float32), components, rng)
    blank = Gmm(np.zeros(components), flat.means.repeat(components, 0), flat.variances.repeat(components, 0))
    start = left_to_right([_fit_to_cells(blank, frames, labels, Update(floor))])
    return reestimate(start, Sequences.one(frames), floor, passes, logging.DEBUG).states[0]


def segment_uniformly(hmm: Hmm, examples: Sequences, rule: Update) -> Hmm:
    """Gives each state an equal part of every example, and each component a cluster of those frames."""
    lengths = examples.lengths
    # In single precision, so that a frame on a boundary falls to the same side as in HInit.
    per_state = np.repeat(lengths.astype(np.float32) / len(hmm.states), lengths)
    owners = (span_indices(np.zeros_like(lengths), lengths).astype(np.float32) / per_state).astype(int)
    states = []
    for index, state in enumerate(hmm.states):
        frames = examples.frames[owners == index]
        states.append(_fit_to_cells(state, frames, quantize_by_splitting(frames, len(state)), rule))
    return replace(hmm, states=tuple(states))


def _fit_to_cells(gmm: Gmm, frames: np.ndarray, labels: np.ndarray, rule: Update) -> Gmm:
    """Each component re-estimated from the frames that have its number as their label."""
    centre = frames[0].astype(np.float64)
    columns = np.subtract(frames.T, centre[:, None], order="C")
    sums = [cell_sums(values, labels, len(gmm)) for values in (columns, columns**2)]
    moments = np.column_stack([*sums, np.bincount(labels, minlength=len(gmm))])
    [fitted], _ = update_states([gmm], moments[None], centre, rule, {0: 0})
    return fitted


def global_gaussian(frames: np.ndarray) -> Gmm:
    """The mean and variance of all frames. A dimension that never varies gets a variance of 1."""
    mean, variance = mean_and_variance([frames])
    return Gmm(np.ones(1), mean[None], np.where(variance > (1e-6 * mean) ** 2, variance, 1.0)[None])


def mean_and_variance(arrays: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Of the rows of all the (T, D) arrays, holding one at a time."""
    count, origin, sums = 0, np.zeros(0), np.zeros((2, 1))
    blocks = (frames[start : start + _BLOCK] for frames in arrays for start in range(0, len(frames), _BLOCK))
    for block in blocks:
        origin = origin if count else block[0].astype(np.float64)
        offsets = np.subtract(block.T, origin[:, None], order="C")
        count, sums = count + len(block), sums + np.array([offsets.sum(axis=1), np.vecdot(offsets, offsets)])
    if not count:
        raise InputError("There is no speech to train a model on.")
    return origin + sums[0] / count, sums[1] / count - (sums[0] / count) ** 2
