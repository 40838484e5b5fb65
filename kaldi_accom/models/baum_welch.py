"""Re-estimation as HERest does it: accumulate statistics, add them, update the models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kaldi_accom.models.gmm import LEAST_WEIGHT, Gmm, padded
from kaldi_accom.models.hmm import Hmm, Inventory
from kaldi_accom.models.search import Search
from kaldi_accom.models.sequences import Sequences

MIN_FORWARD = 10.0  # HTK's MINFORPROB: a share of a frame below exp(−this) is not counted
LEAST_VARIANCE = 1e-8  # stands in where there is no floor, so that identical frames leave a usable model


@dataclass
class Statistics:
    """All that an update needs to know of the data, for one inventory."""

    moments: np.ndarray  # (states, M, 2D + 1), as `Emissions.add_moments`
    transitions: np.ndarray  # (cells,) expected counts
    examples: np.ndarray  # (models,)
    log_likelihood: float = 0.0
    frames: int = 0

    @classmethod
    def empty(cls, inventory: Inventory) -> Self:
        moments = np.zeros(inventory.emissions.coefficients.shape)
        return cls(moments, np.zeros(inventory.first_cell[-1]), np.zeros(len(inventory.models), np.int64))

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    @property
    def per_frame(self) -> float:
        return self.log_likelihood / self.frames


def accumulate(
    statistics: Statistics,
    inventory: Inventory,
    transcription: Sequence[int],
    sequences: Sequences,
    *,
    beam: float = np.inf,
    min_forward: float = MIN_FORWARD,
    best_only: bool = False,
) -> np.ndarray:
    """Adds sequences that each hold the models of `transcription` in order, and returns their scores.

    One that the models cannot emit scores −inf and adds nothing. `best_only` makes it Viterbi training.
    """
    chosen = np.array(transcription)
    graph = inventory.chain(chosen)
    search = Search(graph, best_only, beam)
    scores, counts = search.posteriors(sequences, math.exp(-min_forward), statistics.moments)
    np.add.at(statistics.transitions, graph.cell, counts)
    used, lengths = scores, sequences.lengths
    if not math.isfinite(total := np.add.reduce(scores)):
        used, lengths = scores[scores > -np.inf], lengths[scores > -np.inf]
        total = used.sum()
    statistics.examples += np.bincount(chosen, None, len(statistics.examples)) * len(used)
    statistics.log_likelihood += total
    statistics.frames += int(np.add.reduce(lengths))
    return scores


class Update(NamedTuple):
    """What to re-estimate, and within which limits."""

    variance_floor: np.ndarray | float = 0.0
    weight_floor: float = 0.0
    parts: str = "tmvw"  # transitions, means, variances, weights
    min_examples: int = 1


def update(
    inventory: Inventory, statistics: Statistics, rule: Update, order: Sequence[int] | None = None
) -> tuple[list[Hmm], int]:
    """The new models, and how many variances were floored. What no frame reached stays as it was.

    What models share is estimated from the data of them all, provided that one of them has enough examples.
    `order` is that in which HERest would take the models, which matters only where they share a mean.
    """
    enough = statistics.examples >= max(rule.min_examples, 1)
    updated = [index for index in order or range(len(inventory.models)) if enough[index]]
    latest_first, centre = reversed(list(enumerate(updated))), inventory.emissions.centre
    turns = {row: turn for turn, index in latest_first for row in inventory.rows_of(index)}
    states, floored = update_states(inventory.states, statistics.moments, centre, rule, turns)

    owners = [model.transitions_macro or index for index, model in enumerate(inventory.models)]
    counts: dict[str | int, np.ndarray] = {}
    for owner, own in zip(owners, np.split(statistics.transitions, inventory.first_cell[1:-1]), strict=True):
        counts[owner] = counts.get(owner, 0) + own
    changing, models = {owners[index] for index in updated if "t" in rule.parts}, []
    for index, (owner, model) in enumerate(zip(owners, inventory.models, strict=True)):
        transitions = model.transitions.copy()
        if owner in changing:
            taken = counts[owner].reshape(transitions.shape)
            leaving = taken.sum(axis=1, keepdims=True)
            np.divide(taken, leaving, out=transitions, where=leaving > 0)
        own_states = tuple(states[row] for row in inventory.rows_of(index))
        models.append(Hmm(own_states, transitions, model.transitions_macro))
    return models, floored


def update_states(
    states: Sequence[Gmm], moments: np.ndarray, centre: np.ndarray, rule: Update, turns: Mapping[int, int]
) -> tuple[list[Gmm], int]:
    """From (S, M, 2D + 1) moments about `centre`. `turns` has the states to update, and when each comes."""
    weights, means, variances = padded(states)
    turn: np.ndarray = np.full(weights.shape, np.inf)
    for row, when in turns.items():
        counts = moments[row, : len(states[row]), -1]
        if "w" in rule.parts and counts.sum() > 0:
            weights[row, : len(counts)] = _floor_weights(counts / counts.sum(), rule.weight_floor)
        turn[row, weights[row] > LEAST_WEIGHT] = when

    # From here on a row is a component, and its sums are about its old mean.
    shape, turn = means.shape, turn.ravel()
    means, variances, moments = (a.reshape(len(turn), -1) for a in (means, variances, moments))
    counts, (first, second), old = moments[:, -1:], np.hsplit(moments[:, :-1], 2), means - centre
    squares, sums = second - old * (2 * first - counts * old), first - counts * old
    component, mean, variance = _owners(states, shape[1])
    shift, mean_turn = _pooled(sums, counts, turn, mean)
    spread, variance_turn = _pooled(squares, counts, turn, variance)
    if "m" in rule.parts:
        means = means + shift
        # HERest centres a variance on the new mean only if one Gaussian has it, before that mean's turn.
        users = np.bincount(variance[component == np.arange(len(turn))], minlength=len(turn))[variance]
        spread -= shift**2 * ((users == 1) & (variance_turn == mean_turn))[:, None]
    floored = 0
    if "v" in rule.parts:
        floor = np.where(np.greater(rule.variance_floor, 0), rule.variance_floor, LEAST_VARIANCE)
        seen = np.isfinite(variance_turn)
        variances[seen] = np.maximum(spread[seen], floor)
        floored = int((spread[seen & (variance == np.arange(len(turn)))] < floor).sum())
    new = zip(states, weights, means.reshape(shape), variances.reshape(shape), strict=True)
    return [Gmm(w[: len(s)], m[: len(s)], v[: len(s)], s.macro, s.ties) for s, w, m, v in new], floored


def _owners(states: Sequence[Gmm], width: int) -> np.ndarray:
    """(3, S × width): for each component, the first that is the same, has its mean, and has its variance."""
    owners, first = np.tile(np.arange(len(states) * width), (3, 1)), dict[tuple[int, str], int]()
    for row, state in enumerate(states):
        for index, ties in state.ties.items():
            place = row * width + index
            for part, name in enumerate(ties):
                owners[part, place] = first.setdefault((part, name), place) if name else owners[0, place]
    return owners


def _pooled(
    sums: np.ndarray, counts: np.ndarray, turn: np.ndarray, owner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The average over all that have one owner, and their first turn. With no frames or turn: 0, inf."""
    sums, counts, turn = sums.copy(), counts.copy(), turn.copy()
    for place in np.flatnonzero(owner != np.arange(len(owner))):
        sums[owner[place]] += sums[place]
        counts[owner[place]] += counts[place]
        turn[owner[place]] = min(turn[owner[place]], turn[place])
    turn[counts[:, 0] <= 0] = np.inf
    average = np.divide(sums, counts, out=np.zeros_like(sums), where=np.isfinite(turn)[:, None])
    return average[owner], turn[owner]


def _floor_weights(weights: np.ndarray, floor: float) -> np.ndarray:
    weights = np.where(weights > LEAST_WEIGHT, weights, 0.0)
    low = weights <= floor
    if floor == 0 or not low.any():
        return weights
    return np.where(low, floor, weights * (1 - floor * low.sum()) / weights[~low].sum())
