"""A hidden Markov model in HTK's form: emitting states between an entry and an exit that emit nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kaldi_accom.models.emissions import emissions_of
from kaldi_accom.models.gmm import Gmm
from kaldi_accom.models.graph import NULL, Graph
from kaldi_accom.models.search import Search
from kaldi_accom.models.sequences import Sequences, starts_of

_NO_LINKS = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Hmm:
    states: tuple[Gmm, ...]
    transitions: np.ndarray  # (states + 2, states + 2) probabilities, from row to column
    transitions_macro: str = ""  # the name under which other models share them

    def __post_init__(self) -> None:
        transitions = np.array(self.transitions, np.float64)
        transitions.flags.writeable = False
        object.__setattr__(self, "transitions", transitions)
        object.__setattr__(self, "states", tuple(self.states))

    @property
    def dimension(self) -> int:
        return self.states[0].dimension

    @cached_property
    def min_frames(self) -> int:
        """The shortest sequence that the model can emit: 0 for a tee model, −1 if it has no way out."""
        reached = self.transitions[0] > 0
        for frames in range(len(self.states) + 1):
            if reached[-1]:
                return frames
            reached = reached @ (self.transitions > 0)
        return -1


class Inventory:
    """Models ready to be joined and searched, with the cells of their transitions numbered throughout.

    `rows` gives the row of `emissions` for each state of each model in turn. A shared state has one row.
    """

    def __init__(self, models: Sequence[Hmm], compiled: bool = True) -> None:
        every = [state for model in models for state in model.states]
        numbers: dict[str | int, int] = {}
        rows = [numbers.setdefault(state.macro or place, len(numbers)) for place, state in enumerate(every)]
        self.models, self.states = models, list(dict(zip(rows, every, strict=True)).values())
        self.emissions, self.rows = emissions_of(self.states, compiled), np.array(rows)
        self.sizes = np.array([len(each.transitions) - 2 for each in models])
        self.first_state = starts_of(self.sizes)
        self.first_cell = starts_of((self.sizes + 2) ** 2)
        probabilities = np.concatenate([each.transitions.ravel() for each in models])
        cells = np.flatnonzero(probabilities)
        self._log_probs, self._first_arc = np.log(probabilities[cells]), cells.searchsorted(self.first_cell)
        model = np.arange(len(models)).repeat(np.diff(self._first_arc))
        sources, targets = np.divmod(cells - self.first_cell[model], self.sizes[model] + 2)
        self._arcs = np.column_stack([sources, targets, cells])

    def rows_of(self, model: int) -> np.ndarray:
        return self.rows[self.first_state[model] : self.first_state[model + 1]]

    def chain(self, models: Sequence[int] | np.ndarray) -> Graph:
        """The models one after another, each one's exit being the next one's entry."""
        if len(models) == 1 and self.sizes[models[0]] == 1:
            return self._one_state(models[0])
        return self.join(np.asarray(models, np.int64), np.array([[0, len(models)]]))

    def join(
        self, models: np.ndarray, runs: np.ndarray, links: np.ndarray = _NO_LINKS, backward: bool = False
    ) -> Graph:
        """Chains of the models, with links between null nodes. `backward` turns every path around.

        A row of `runs` is a chain's first node and its number of models.
        A row of `links` is a source, a target and a log probability.
        """
        from kaldi_accom.models import graph_kernels

        tables = self.first_state, self.rows, self._first_arc, self._arcs, self._log_probs
        arrays = graph_kernels.join(*tables, models, runs, links, backward)
        return Graph(self.emissions.take(arrays[0]), *arrays)

    def _one_state(self, model: int) -> Graph:
        """Such a model needs no search, so numba need not start for it."""
        states, own = self.rows[[self.first_state[model]]], slice(*self._first_arc[model : model + 2])
        (source, target, cell), emits = self._arcs[own].T.copy(), np.array([NULL, 0, NULL])
        arcs = source, target, self._log_probs[own], cell, np.zeros_like(cell)
        return Graph(self.emissions.take(states), states, emits, *arcs)


def left_to_right(states: Sequence[Gmm], stay: float = 0.6) -> Hmm:
    loops = np.array([0, *[stay] * len(states), 0])
    return Hmm(tuple(states), np.diag(loops) + np.diag(1 - loops[:-1], 1))


def viterbi_scores(hmm: Hmm, sequences: Sequences) -> np.ndarray:
    """(W,) log likelihoods of the best paths, exit included, as HVite's. NaN for too short a sequence."""
    scores = Search(Inventory([hmm]).chain([0]), best_only=True).scores(sequences)
    return np.where(np.isfinite(scores) & (sequences.lengths > 0), scores, np.nan)
