"""Models joined into one graph of emitting and null nodes: a word, a transcription or a word network."""

from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError

import numpy as np

from kaldi_accom.models.emissions import Emissions

NULL = -1


@dataclass
class Graph:
    """Paths run from the first node to the last, and emit a frame on each arc into an emitting node."""

    emissions: Emissions  # of the states in use
    states: np.ndarray  # their rows in the emissions of the whole set
    emits: np.ndarray  # for each node, its row of `emissions`, or NULL
    source: np.ndarray  # for each arc, as are the rest
    target: np.ndarray
    log_prob: np.ndarray
    cell: np.ndarray  # its place among the transitions of the whole set, or NULL for a link
    owner: np.ndarray  # its model's place in the list that was joined, or the link's in its own

    @cached_property
    def layout(self) -> tuple:
        """The graph as the kernels take it. Raises CycleError if a loop can emit nothing."""
        from kaldi_accom.models import graph_kernels

        arcs, order, reach = graph_kernels.lay_out(self.emits, self.source, self.target, self.log_prob)
        if order.nulls < 0:
            raise CycleError
        return arcs, order, reach
