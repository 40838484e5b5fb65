"""Runs sequences through a graph, in pieces of bounded size: scores, posteriors and best paths."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import pairwise
from math import isqrt
from typing import NamedTuple

import numpy as np

from kaldi_accom.models.emissions import Densities
from kaldi_accom.models.graph import Graph
from kaldi_accom.models.sequences import Sequences, span_indices

_HELD_VALUES = 1 << 23
_kernels = cache(lambda: import_module("kaldi_accom.models.search_kernels"))  # numba is slow to start


class _Piece(NamedTuple):
    """What a backward sweep leaves of some short sequences, or of part of a long one."""

    densities: Densities
    log_b: np.ndarray  # in single precision
    steps: np.ndarray
    totals: np.ndarray
    bands: np.ndarray
    entering: np.ndarray

    @property
    def record(self) -> tuple[np.ndarray, ...]:
        return self.steps, self.totals, self.bands, self.entering

    @property
    def scores(self) -> np.ndarray:
        """Of the sequences that begin here."""
        return self.totals[self.steps == 0]


class Search:
    """Sums over all paths, or with `best_only` takes the best. A sequence with no path scores −inf."""

    def __init__(self, graph: Graph, best_only: bool = False, beam: float = np.inf) -> None:
        self.graph, self.best_only, self.beam = graph, best_only, float(beam)
        self._room = np.empty(0)  # reused by every piece

    def scores(self, sequences: Sequences) -> np.ndarray:
        if self._is_one_state:
            log_b = self.graph.emissions.log_likelihoods(sequences.frames)[0]
            return sequences.sums(log_b) + self._one_state_transitions(sequences.lengths)
        return _for_each(sequences, [piece.scores for piece in self._pieces(sequences, revisit=False)])

    def posteriors(
        self, sequences: Sequences, least_share: float, moments: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The E-step. Adds to the whole set's `moments`, and returns the scores and the arcs' counts."""
        if self._is_one_state and np.isfinite(self._one_state_transitions(sequences.lengths)).all():
            return self._one_state_posteriors(sequences, least_share, moments)
        graph, hard, found = self.graph, self.best_only, []
        arcs, mass, counts = graph.layout[0], np.zeros(len(graph.emits)), np.zeros(len(graph.source))
        for piece in self._pieces(sequences):
            occupancy = piece.log_b  # which is spent, and still in the processor's cache
            occupancy.fill(0)
            _kernels().sweep_forward(arcs, *piece.record, hard, float(least_share), mass, occupancy, counts)
            graph.emissions.add_moments(moments, graph.states, piece.densities, occupancy, least_share, hard)
            found.append(piece.scores)
        return _for_each(sequences, found), counts

    def best_paths(self, sequences: Sequences) -> list[tuple[np.ndarray, np.ndarray] | None]:
        """For each sequence with a path, its arcs and each arc's score, the frame that it emits included."""
        (arcs, order, _), node = self.graph.layout, -1
        found, paths, gains = [], [], []
        for piece in self._pieces(sequences):
            room = len(piece.steps) * (order.nulls + 1)
            path, gain = np.empty(room, np.int64), np.empty(room)
            taken, node = _kernels().follow_best(arcs, *piece.record, piece.log_b, node, path, gain)
            found.append(piece.scores)
            paths.append(path[:taken].copy())
            gains.append(gain[:taken].copy())
        scores = _for_each(sequences, found).tolist()
        if max(scores, default=-np.inf) == -np.inf:
            return [None] * len(scores)
        path, gain = _joined(paths), _joined(gains)
        if len(scores) == 1:
            return [(path, gain)]
        ends = (self.graph.target[path] == len(self.graph.emits) - 1).nonzero()[0] + 1
        each = ((path[start:end], gain[start:end]) for start, end in pairwise([0, *ends.tolist()]))
        return [next(each) if score > -np.inf else None for score in scores]

    def _pieces(self, sequences: Sequences, revisit: bool = True) -> Iterator[_Piece]:
        """In time order. Without `revisit`, only the first piece of each long sequence."""
        emissions, nodes = self.graph.emissions, len(self.graph.emits)
        step, held = emissions.block_frames, _HELD_VALUES // (emissions.values_per_frame + nodes)
        for frames, steps, alone in _batches(sequences, min(step, held // 2)):
            size = max(min(held, 4 * step), isqrt(len(steps))) if alone else len(steps)
            beta = np.empty(nodes + _kernels().LANES)
            beta.fill(-np.inf)
            if len(steps) <= size:
                yield self._sweep(frames, steps, beta)
            else:
                yield from self._in_parts(frames, steps, beta, size, revisit)

    def _in_parts(
        self, frames: np.ndarray, steps: np.ndarray, beta: np.ndarray, size: int, revisit: bool
    ) -> Iterator[_Piece]:
        """Keeps only beta between pieces and sweeps each again when its turn comes, so memory grows as √T."""
        saved = []
        cuts = [slice(start, start + size) for start in range(0, len(steps), size)]
        for cut in cuts[:0:-1]:
            live = np.flatnonzero(beta > -np.inf).astype(np.int32)
            saved.append((cut, live, beta[live]))
            self._sweep(frames[cut], steps[cut], beta)
        yield self._sweep(frames[:size], steps[:size], beta)
        for cut, live, values in reversed(saved if revisit else []):
            beta[:] = -np.inf
            beta[live] = values
            yield self._sweep(frames[cut], steps[cut], beta)

    def _sweep(self, frames: np.ndarray, steps: np.ndarray, beta: np.ndarray) -> _Piece:
        graph, rows = self.graph, len(steps)
        densities = graph.emissions.evaluate(frames)
        log_b = densities.log_b.astype(np.float32, copy=False)
        if len(self._room) < (needed := rows * (len(graph.emits) + 1) + _kernels().LANES):
            # Only what is written takes up memory, and writing to a fresh block is slow.
            self._room = np.empty(needed if 16 * needed < _HELD_VALUES else max(needed, _HELD_VALUES))
        record = np.empty(rows), np.empty((rows, 3), np.int64), self._room
        _kernels().sweep_back(*graph.layout, log_b, steps, self.beam, self.best_only, beta, *record)
        return _Piece(densities, log_b, steps, *record)

    @property
    def _is_one_state(self) -> bool:
        """Entry, loop and exit: there is one path, and nothing to search."""
        source, target = self.graph.source, self.graph.target
        return len(source) == 3 and source.tolist() == [0, 1, 1] and target.tolist() == [1, 1, 2]

    def _one_state_transitions(self, lengths: np.ndarray) -> np.ndarray:
        enter, stay, leave = self.graph.log_prob
        return np.where(lengths > 0, enter + (lengths - 1) * stay + leave, -np.inf)

    def _one_state_posteriors(
        self, sequences: Sequences, least_share: float, moments: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        emissions, frames, log_b = self.graph.emissions, sequences.frames, np.empty(len(sequences.frames))
        step, rows = emissions.block_frames, self.graph.states
        for start in range(0, len(frames), step):
            densities = emissions.evaluate(frames[start : start + step])
            log_b[start : start + step] = densities.log_b[0]
            occupancy = np.ones_like(densities.log_b)
            emissions.add_moments(moments, rows, densities, occupancy, least_share, self.best_only)
            del densities  # so that the next block can have its memory
        counts = np.array([len(sequences), len(frames) - len(sequences), len(sequences)], np.float64)
        return sequences.sums(log_b) + self._one_state_transitions(sequences.lengths), counts


def _batches(sequences: Sequences, size: int) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """The frames and steps of as many sequences as fit into `size` frames, and whether that is only one."""
    if len(sequences) == 1 and (count := int(sequences.offsets[1])):  # as every utterance of a recipe comes
        steps = np.arange(count + 1)
        steps[-1] = -1
        yield sequences.frames[:count], steps, True
        return
    lengths = sequences.lengths[sequences.lengths > 0]
    ends, first = lengths.cumsum(), 0
    while first < len(lengths):
        start = ends[first] - lengths[first]
        stop = max(first + 1, int(ends.searchsorted(start + size, "right")))
        batch = lengths[first:stop]
        steps = span_indices(0 * batch, batch + 1)
        steps[(batch + 1).cumsum() - 1] = -1
        yield sequences.frames[start : ends[stop - 1]], steps, len(batch) == 1
        first = stop


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0)])


def _for_each(sequences: Sequences, found: list[np.ndarray]) -> np.ndarray:
    """The scores of the sequences that have frames, with −inf put in for the rest."""
    if len(known := _joined(found)) == len(sequences):
        return known
    scores = np.full(len(sequences), -np.inf)
    scores[sequences.lengths > 0] = known
    return scores
