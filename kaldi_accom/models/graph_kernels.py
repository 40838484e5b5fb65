"""The inner loops that join models into a `Graph`, and lay its arcs out for a search."""

from typing import NamedTuple

import numpy as np
from numba import njit

from kaldi_accom.models.compiled import kernel

LANES = 8  # a search's loops over nodes run on to a multiple of this, as a remainder would be done one by one
_kernel, _inline = kernel(error_model="numpy"), njit(forceinline=True, error_model="numpy")
_index = np.uint64  # an unsigned index spares numba its check for negative ones


@_kernel
def join(
    first_state: np.ndarray, rows: np.ndarray, first_arc: np.ndarray, arcs: np.ndarray, log_probs: np.ndarray,
    models: np.ndarray, runs: np.ndarray, links: np.ndarray, backward: bool,
) -> tuple[np.ndarray, ...]:  # fmt: skip
    """The arrays of a `Graph`, from those of an `Inventory`. See `Inventory.join`."""
    entries, count, last, place = np.full(len(models), 0), len(links), 0, 0
    for run in range(len(runs)):
        node = runs[run, 0]
        for _ in range(runs[run, 1]):
            model, entries[place], place = models[place], node, place + 1
            node += first_state[model + 1] - first_state[model] + 1
            count += first_arc[model + 1] - first_arc[model]
        last = max(last, node)
    for link in range(len(links)):
        last = max(last, int(links[link, 1]))

    emits, numbers, states = np.full(last + 1, -1), np.full(len(rows), -1), np.full(len(rows), 0)
    source, target, cell, owner = np.full(count, 0), np.full(count, 0), np.full(count, -1), np.full(count, 0)
    log_prob, used, arc = np.empty(count), 0, _index(0)
    for place in range(len(models)):
        model, entry = models[place], entries[place]
        for state in range(first_state[model], first_state[model + 1]):
            row, node = _index(rows[_index(state)]), entry + 1 + state - first_state[model]
            if numbers[row] < 0:
                numbers[row], states[used], used = used, row, used + 1
            emits[_index(last - node if backward else node)] = numbers[row]
        for own in range(_index(first_arc[model]), _index(first_arc[model + 1])):
            source[arc], target[arc], cell[arc] = entry + arcs[own, 0], entry + arcs[own, 1], arcs[own, 2]
            log_prob[arc], owner[arc], arc = log_probs[own], place, arc + _index(1)
    for link in range(len(links)):
        source[arc], target[arc], log_prob[arc] = links[link, 0], links[link, 1], links[link, 2]
        owner[arc], arc = link, arc + _index(1)
    for each in range(count if backward else 0):
        source[each], target[each] = last - target[each], last - source[each]
    return states[:used], emits, source, target, log_prob, cell, owner


class Arcs(NamedTuple):
    """A graph's arcs by source: those of node n are `first[n]` to `first[n + 1]` − 1."""

    emits: np.ndarray
    first: np.ndarray
    target: np.ndarray
    log_prob: np.ndarray
    number: np.ndarray  # in the graph


class Order(NamedTuple):
    """How to go through the arcs at one step. Those that `stay` in a state or `move` on are done at once.

    The rest are listed: first the null nodes', each node after those that it leads to, and then the states'.
    """

    stay: np.ndarray
    move: np.ndarray
    source: np.ndarray
    target: np.ndarray
    log_prob: np.ndarray
    nulls: int  # how many there are, or −1 if they form a loop


class Reach(NamedTuple):
    """How the band of live nodes can grow in one step back. With a loop over words, it is the whole graph."""

    banded: bool
    lowest: np.ndarray  # for a band that begins at n
    lowest_in_herest: np.ndarray
    highest: np.ndarray  # for one that ends at n
    earliest: np.ndarray  # the first step at which a path can be in n's model
    states_from: np.ndarray  # where, among the listed arcs, those of the states from n on end
    nulls_from: np.ndarray


@_kernel
def lay_out(
    emits: np.ndarray, source: np.ndarray, target: np.ndarray, log_prob: np.ndarray
) -> tuple[Arcs, Order, Reach]:
    first, number = np.full(len(emits) + 1, 0), np.full(len(source), 0)
    for node in source:
        first[node] += 1
    for node in range(len(emits)):
        first[node + 1] += first[node]
    arcs = Arcs(emits, first, np.empty_like(target), np.empty_like(log_prob), number)
    banded = True
    for arc in range(len(source) - 1, -1, -1):
        place = first[source[arc]] = first[source[arc]] - 1
        number[place], arcs.target[place], arcs.log_prob[place] = arc, target[arc], log_prob[arc]
        banded &= emits[target[arc]] >= 0 or target[arc] > source[arc]
    order = _order(arcs)
    return arcs, order, _reach(arcs, order, banded)


@_inline
def _order(arcs: Arcs) -> Order:
    emits, first, target, log_prob, _ = arcs
    size = len(emits)
    waiting = np.full(size, 0)  # for a null node, the arcs that reach it from null nodes not yet placed
    count = 0
    for node in range(size):
        if emits[node] < 0:
            count += 1
            for arc in range(first[node], first[node + 1]):
                waiting[target[arc]] += 1
    # Filled from the end. A node is placed when the scan reaches it, or later if it still has to wait.
    nulls, placed = np.full(size, 0), size
    for node in range(size):
        followed = placed
        if emits[node] < 0 and not waiting[node]:
            placed -= 1
            nulls[placed] = node
        while followed > placed:
            followed -= 1
            for arc in range(first[nulls[followed]], first[nulls[followed] + 1]):
                after = target[arc]
                waiting[after] -= 1
                if emits[after] < 0 and after < node and not waiting[after]:
                    placed -= 1
                    nulls[placed] = after
    stay, move, listed = np.full(size + LANES, -np.inf), np.full(size + LANES, -np.inf), 0
    sources, targets, log_probs = np.empty_like(target), np.empty_like(target), np.empty_like(log_prob)
    for node in nulls[placed:]:
        for arc in range(first[node], first[node + 1]):
            sources[listed], targets[listed], log_probs[listed] = node, target[arc], log_prob[arc]
            listed += 1
    for node in range(size - 1, -1, -1):
        for arc in range(first[node], first[node + (emits[node] >= 0)]):
            if target[arc] == node:
                stay[node] = log_prob[arc]
            elif target[arc] == node + 1:
                move[node] = log_prob[arc]
            else:
                sources[listed], targets[listed], log_probs[listed] = node, target[arc], log_prob[arc]
                listed += 1
    return Order(stay, move, sources[:listed], targets, log_probs, count if count == size - placed else -1)


@_inline
def _reach(arcs: Arcs, order: Order, banded: bool) -> Reach:
    emits, first, target, _, _ = arcs
    size = len(emits)
    direct, lowest, highest = np.full(size, size - 1), np.full(size, size - 1), np.full(size, 0)
    earliest, states_from, nulls_from = np.full(size, 1 << 60), np.full(size + 1, 0), np.full(size + 1, 0)
    earliest[0], changed = 0, banded
    while changed:
        changed = False
        for node in range(size):
            for arc in range(first[node], first[node + 1]):
                after = target[arc]
                direct[after], highest[after] = min(direct[after], node), max(highest[after], node)
                lowest[after] = min(lowest[after], node, lowest[node] if emits[node] < 0 else node)
                if earliest[node] + (emits[after] >= 0) < earliest[after]:
                    earliest[after] = earliest[node] + (emits[after] >= 0)
                    changed |= after < node
    for node in range(1, size):
        highest[node] = max(node, highest[node], highest[node - 1])
        if emits[node] >= 0 and emits[node - 1] >= 0:
            earliest[node] = min(earliest[node], earliest[node - 1])
    for node in order.source:
        nulls_from[node] += emits[node] < 0
        states_from[node if emits[node] >= 0 else size] += 1
    lowest_so_far, direct_so_far = lowest[size - 1], direct[size - 1]
    for node in range(size - 1, -1, -1):
        states_from[node] += states_from[node + 1]
        nulls_from[node] += nulls_from[node + 1]
        if emits[node] >= 0:
            lowest_so_far, direct_so_far = min(lowest_so_far, lowest[node]), min(direct_so_far, direct[node])
        lowest[node] = min(node, lowest_so_far)
        direct[node] = min(node, max(lowest_so_far, _one_model_back(emits, direct_so_far)))
    return Reach(banded, lowest, direct, highest, earliest, states_from, nulls_from)


@_inline
def _one_model_back(emits: np.ndarray, node: int) -> int:
    """The entry of the model before the one at `node`. HERest's band grows no further, even over a tee."""
    while emits[node] >= 0:
        node -= 1
    node = max(node - 1, 0)
    while emits[node] >= 0:
        node -= 1
    return node
