"""The best path through a network of words, told as words, models and states."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from kaldi_accom.models.graph import NULL
from kaldi_accom.models.hmm import Inventory
from kaldi_accom.models.search import Search
from kaldi_accom.models.sequences import Sequences

Link = tuple[int, int, float]  # from, to, and log probability


class Variant(NamedTuple):
    """One way to say a word."""

    word: str
    output: str  # what is written for it
    models: tuple[int, ...]
    log_prob: float


@dataclass(slots=True)
class Span:
    """Frames [start, end). `index` numbers a model in the inventory, or a state in its model (from 2)."""

    index: int
    start: int
    end: int
    score: float = 0.0
    entry: float = 0.0  # of a model: the part of its score that comes before its first state
    states: tuple["Span", ...] = ()


class Word(NamedTuple):
    variant: Variant
    start: int
    end: int
    grammar: float  # the log probability of the links since the word before
    models: list[Span]

    @property
    def score(self) -> float:
        return sum(model.score for model in self.models) + self.grammar + self.variant.log_prob


class Aligner:
    """Paths run along `links` from the first of `words` to the last. A word with no variants is null.

    Only with `states` is a model's span divided further.
    """

    def __init__(
        self, inventory: Inventory, words: Sequence[Sequence[Variant]], links: Sequence[Link], states: bool
    ) -> None:
        self._inventory, self._states, size_of = inventory, states, inventory.sizes.tolist().__getitem__
        self._models: list[int] = []
        self._ends: dict[int, Variant] = {}  # by the link that ends it
        runs: list[int] = []
        inner, doors, node = [], [], 1
        for variants in words:
            way_in, exits = node, []
            for variant in variants:
                if len(variants) > 1:
                    inner.append((way_in, node := node + 1, 0.0))
                self._models += variant.models
                runs += node, len(variant.models)
                node += sum(map(size_of, variant.models)) + len(variant.models)
                exits.append((node, variant))
            node += bool(variants)
            for way_out, variant in exits:
                self._ends[len(inner)] = variant
                inner.append((way_out, node, variant.log_prob))
            doors.append((way_in, node))
            node += 1
        outer = [(doors[source][1], doors[target][0], log_prob) for source, target, log_prob in links]
        every = chain(*inner, *outer, (0, doors[0][0], 0.0), (doors[-1][1], node, 0.0))
        # A search sweeps backward. On reversed time its beam prunes from the start of the speech, as HVite's.
        chains = np.fromiter(self._models, np.int64), np.fromiter(runs, np.int64).reshape(-1, 2)
        self._graph = inventory.join(*chains, np.fromiter(every, float).reshape(-1, 3), backward=True)
        _ = self._graph.layout  # refuses a loop that needs no frame
        self.n_states = int(np.count_nonzero(self._graph.emits != NULL))
        self._search = Search(self._graph, best_only=True)  # kept, with the memory that it has taken

    def align(self, sequences: Sequences, beam: float = np.inf) -> list[list[Word] | None]:
        backward = Sequences(sequences.frames[::-1], sequences.offsets[-1] - sequences.offsets[::-1])
        self._search.beam = float(beam)
        paths = self._search.best_paths(backward)
        return [path and self._words(path[0][::-1], path[1][::-1]) for path in reversed(paths)]

    def _words(self, arcs: np.ndarray, gains: np.ndarray) -> list[Word]:
        """Each gain holds its arc's probability and that of the frame which the arc leaves behind."""
        graph = self._graph
        left, reached = graph.target[arcs], graph.source[arcs]
        moves = (left != reached if self._states else graph.emits[reached] == NULL).nonzero()[0]
        times, last = (graph.emits[left] != NULL).cumsum()[moves], arcs[moves]
        scores = np.add.reduceat(gains, np.concatenate(([0], moves[:-1] + 1)))  # loops go with the exit
        columns = graph.cell[last], graph.owner[last], times, scores
        words: list[Word] = []
        models: list[Span] = []
        grammar, before, by_states, joined, ends = 0.0, 0, self._states, self._models, self._ends
        for cell, owner, time, score in zip(*(column.tolist() for column in columns), strict=True):
            if cell != NULL and by_states:
                self._advance(models, joined[owner], cell, time, score)
            elif cell != NULL:
                models.append(Span(joined[owner], before, time, score))
            elif owner in ends:
                words.append(Word(ends[owner], models[0].start if models else time, time, grammar, models))
                models, grammar = [], 0.0
            else:
                grammar += score
            before = time
        return words

    def _advance(self, models: list[Span], model: int, cell: int, time: int, score: float) -> None:
        state = int(cell - self._inventory.first_cell[model]) // int(self._inventory.sizes[model] + 2) + 1
        if state == 1:
            models.append(Span(model, time, time, score, entry=score))
        else:
            models[-1].states += (Span(state, models[-1].end, time, score),)
            models[-1].end = time
            models[-1].score += score
