"""The inner loops of Baum-Welch and Viterbi over a `Graph`.

A search first sweeps backward. At each step it records every node's `entering` score: the log probability
of all the frames to come, for a path that enters the node then. Going forward, each arc's chance follows from
the scores at its end, and only the few nodes that a likely path passes need visiting.

A sequence of T frames has T + 1 steps: one before each frame, and a closing one that emits nothing.
`steps` numbers them from 0, and has −1 for the last.
"""

import numpy as np
from numba import njit

from kaldi_accom.models import graph_kernels, mixture_kernels
from kaldi_accom.models.compiled import kernel
from kaldi_accom.models.graph_kernels import LANES, Arcs, Order, Reach
from kaldi_accom.models.mixture_kernels import OPTIONS, exp

Band = tuple[int, int, int]  # low, high, base: nodes low to high − 1 score `entering[base + node]`
_kernel, _inline = kernel(graph_kernels, mixture_kernels, **OPTIONS), njit(forceinline=True, **OPTIONS)
_index = np.uint64  # an unsigned index spares numba its check for negative ones
_NEGLIGIBLE = -36.0  # exp of this is lost when added to 1
_LEAST_MASS = 1e-12
_FAR = 16.0  # a probability this far below another, in logarithms, adds 1e-7 of it
# A minimax fit to the fourth root of log(1 + e⁻ˣ) from 0 to _FAR, four coefficients to a row.
_ROOT = (
    (0.9124443321249, -0.1645484019516, -0.003368206586048, 0.003518698285672),
    (0.0002476629097068, -0.0001246976532591, -8.02332443925e-05, 5.305293159174e-05),
    (-1.501879304402e-05, 2.633280358094e-06, -3.121040249732e-07, 2.555669926354e-08),
    (-1.42880779219e-09, 5.212870217072e-11, -1.118964922007e-12, 1.071681494777e-14),
)


@_inline
def _log_add(a: float, b: float) -> float:
    """log(eᵃ + eᵇ) to 2e-7. Each step of a search waits for it, so the terms are summed side by side."""
    high, low = max(a, b), min(a, b)
    x = high - low if low > high - _FAR else _FAR
    x4 = (x * x) * (x * x)
    root = _cubic(_ROOT[0], x) + x4 * _cubic(_ROOT[1], x)
    root += (x4 * x4) * (_cubic(_ROOT[2], x) + x4 * _cubic(_ROOT[3], x))
    square = root * root if x < _FAR else 0.0
    return high + square * square


@_inline
def _cubic(c: tuple[float, ...], x: float) -> float:
    return (c[0] + c[1] * x) + (x * x) * (c[2] + c[3] * x)


@_kernel
def sweep_back(
    arcs: Arcs, order: Order, reach: Reach, log_b: np.ndarray, steps: np.ndarray,
    beam: float, best_only: bool, beta: np.ndarray,
    totals: np.ndarray, bands: np.ndarray, entering: np.ndarray,
) -> None:  # fmt: skip
    """Carries `beta` (each state's log probability of the frames to come) back through `steps`.

    Each step leaves the first node's score in `totals`, and its `Band` in `bands`.
    `beta` and `entering` need room for `LANES` more values at their ends.
    """
    emits = arcs.emits
    stay, move, source, target, log_prob, nulls = order
    banded, lowest, lowest_in_herest, highest, earliest, states_from, nulls_from = reach
    last = len(emits) - 1
    low, high, frame, used = 0, last + 1, log_b.shape[1], 0
    for row in range(len(steps) - 1, -1, -1):
        closing = steps[row] < 0
        frame -= not closing
        if closing:
            for node in range(low, high):
                beta[_index(node)] = -np.inf
            low, high = lowest[last], last + 1
        while not closing and low < high and beta[_index(low)] == -np.inf:
            low += 1
        if not banded:
            low, high = 0, last + 1
        elif low < high and not closing:
            narrow = beam < np.inf and not best_only
            low, high = (lowest_in_herest[low] if narrow else lowest[low]), highest[high - 1] + 1
        base, used = used - low, used + high - low + 1
        band = low, high, base
        for node in range(low, high):
            emitted = 0.0 if closing else log_b[_index(max(emits[_index(node)], 0)), _index(frame)]
            entering[_index(base + node)] = beta[_index(node)] + emitted
        for lane in range(LANES):
            entering[_index(base + high + lane)] = -np.inf
        end = low + (high - low + LANES - 1) // LANES * LANES
        if closing:
            entering[base + last] = 0

        for arc in range(nulls_from[_index(high)], nulls_from[_index(low)]):
            score = _arc_score(target, log_prob, arc, entering, band)
            here = _index(base + source[_index(arc)])
            entering[here] = _either(entering[here], score, best_only)
        if best_only:
            for node in range(low, end):
                n, here = _index(node), _index(base + node)
                beta[n] = max(stay[n] + entering[here], move[n] + entering[here + _index(1)])
        else:
            for node in range(low, end):
                n, here = _index(node), _index(base + node)
                beta[n] = _log_add(stay[n] + entering[here], move[n] + entering[here + _index(1)])
        for arc in range(states_from[_index(high)], states_from[_index(low)]):
            score, n = _arc_score(target, log_prob, arc, entering, band), _index(source[_index(arc)])
            beta[n] = _either(beta[n], score, best_only)

        totals[row] = entering[base] if low == 0 < high else -np.inf
        bands[row, 0], bands[row, 1], bands[row, 2] = band
        if banded and not closing and nulls > 2:  # of one model there is nothing to drop
            low, high = _prune(emits, earliest, beta, low, high, steps[row], beam)


@_inline
def _either(total: float, score: float, best_only: bool) -> float:
    """The score of the better of two ways, or of both together."""
    high = max(total, score)
    return high if best_only or min(total, score) <= high - _FAR else _log_add(total, score)


@_inline
def _arc_score(target: np.ndarray, log_prob: np.ndarray, arc: int, entering: np.ndarray, band: Band) -> float:
    """The arc's own log probability and that of all to come. Just past the band, `entering` holds −inf."""
    (low, high, base), after = band, target[_index(arc)]
    node = after if _index(after - low) < _index(high - low) else high
    return log_prob[_index(arc)] + entering[_index(base + node)]


@_inline
def _best_arc(
    target: np.ndarray, log_prob: np.ndarray, start: int, end: int, entering: np.ndarray, band: Band
) -> tuple[int, float]:
    winner, best = -1, -np.inf
    for arc in range(start, end):
        score = _arc_score(target, log_prob, arc, entering, band)
        winner, best = (arc if score > best else winner), max(score, best)
    return winner, best


@_inline
def _prune(
    emits: np.ndarray, earliest: np.ndarray, beta: np.ndarray, low: int, high: int, step: int, beam: float
) -> tuple[int, int]:
    """As HERest does, drops whole models from the band's ends: those far behind, and those out of reach."""
    best = -np.inf
    for node in range(low, high if beam < np.inf else low, 4):  # beyond the band, beta is −inf
        a = max(beta[_index(node)], beta[_index(node + 1)])
        b = max(beta[_index(node + 2)], beta[_index(node + 3)])
        best = max(best, max(a, b))
    least, first, last = max(best - beam, -1e300), low, high - 1
    while first <= last and beta[_index(first)] < least:
        first += 1
    while first <= last and (beta[_index(last)] < least or earliest[_index(last)] > step):
        last -= 1
    while low < first <= last and emits[_index(first - 1)] >= 0:
        first -= 1
    while first <= last < high - 1 and emits[_index(last + 1)] >= 0:
        last += 1
    for node in range(low, first):
        beta[_index(node)] = -np.inf
    for node in range(last + 1, high):
        beta[_index(node)] = -np.inf
    return first, last + 1


@_kernel
def sweep_forward(
    arcs: Arcs, steps: np.ndarray, totals: np.ndarray, bands: np.ndarray, entering: np.ndarray,
    best_only: bool, least: float, mass: np.ndarray, occupancy: np.ndarray, counts: np.ndarray,
) -> None:  # fmt: skip
    """Carries each node's posterior `mass` through `steps`, adding to (S, T) `occupancy` and arcs' `counts`.

    The graph must be a chain of models. As in HERest, those at either end are dropped whole unless one of
    their nodes has more mass than `least`.
    """
    emits, first, target, log_prob, number = arcs
    arriving, chances = np.zeros(len(emits)), np.empty(len(target))
    frame, start, stop = 0, 0, len(emits)  # no mass lies outside these nodes
    for row in range(len(steps)):
        band = bands[row, 0], bands[row, 1], bands[row, 2]
        if steps[row] == 0 and totals[row] > -np.inf:
            mass[0], start, stop = 1.0, 0, max(stop, 1)
        node, bottom, top = start, len(emits) - 1, 0
        while node < stop:
            if mass[_index(node)] > _LEAST_MASS:
                if mass[_index(node)] > least:
                    bottom, top = min(bottom, node), node
                arc, end, here = first[_index(node)], first[_index(node + 1)], mass[_index(node)]
                if end - arc == 2 and target[_index(arc)] == node == target[_index(arc + 1)] - 1:
                    # Nearly every state can only stay or move on, which takes no loop and one exponential.
                    a = _arc_score(target, log_prob, arc, entering, band)
                    b = _arc_score(target, log_prob, arc + 1, entering, band)
                    lesser = 0.0 if best_only else _chance(min(a, b), max(a, b))
                    most = here / (1 + lesser) if max(a, b) > -np.inf else 0.0
                    stays, moves = most * (1.0 if a >= b else lesser), most * (lesser if a >= b else 1.0)
                    counts[_index(number[_index(arc)])] += stays
                    counts[_index(number[_index(arc + 1)])] += moves
                    arriving[_index(node)] += stays
                    if emits[_index(node + 1)] < 0:
                        mass[_index(node + 1)] += moves
                    else:
                        arriving[_index(node + 1)] += moves
                    stop = max(stop, node + 2)
                else:
                    if end - arc == 1:
                        chances[_index(arc)] = _arc_score(target, log_prob, arc, entering, band) > -np.inf
                    else:
                        here *= _weigh(target, log_prob, arc, end, entering, band, best_only, chances)
                    while arc < end:
                        flow, after = here * chances[_index(arc)], target[_index(arc)]
                        counts[_index(number[_index(arc)])] += flow
                        if emits[_index(after)] < 0:
                            mass[_index(after)] += flow
                        else:
                            arriving[_index(after)] += flow
                        start, stop, arc = min(start, after), max(stop, after + 1), arc + 1
            node += 1
        while emits[_index(bottom)] >= 0:
            bottom -= 1
        top += 1
        while top < len(emits) and emits[_index(top)] >= 0:
            top += 1
        reached = range(start, stop)
        start, stop = len(emits), 0
        for node in reached:
            n = _index(node)
            kept = arriving[n] > _LEAST_MASS and bottom < node < top
            mass[n], arriving[n] = (arriving[n] if kept else 0.0), 0.0
            if mass[n] > 0:
                occupancy[_index(emits[n]), _index(frame)] += mass[n]
                start, stop = min(start, node), node + 1
        frame += steps[row] >= 0


@_inline
def _weigh(
    target: np.ndarray, log_prob: np.ndarray, start: int, end: int,
    entering: np.ndarray, band: Band, best_only: bool, chances: np.ndarray,
) -> float:  # fmt: skip
    """Sets the `chances` of a node's arcs, the best having 1. Returns what makes them add up to 1, or 0."""
    winner, best = _best_arc(target, log_prob, start, end, entering, band)
    total = 0.0
    for arc in range(start, end):
        chance = 1.0 if arc == winner else 0.0
        if arc != winner and not best_only:
            chance = _chance(_arc_score(target, log_prob, arc, entering, band), best)
        chances[_index(arc)], total = chance, total + chance
    return 1 / total if winner >= 0 else 0.0


@_inline
def _chance(score: float, best: float) -> float:
    return np.float64(exp(np.float32(score - best))) if score > best + _NEGLIGIBLE else 0.0


@_kernel
def follow_best(
    arcs: Arcs, steps: np.ndarray, totals: np.ndarray, bands: np.ndarray, entering: np.ndarray,
    log_b: np.ndarray, node: int, path: np.ndarray, gains: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Follows the best arcs from `node`, which is −1 between paths. Returns their count and the last node.

    `path` gets the arcs, and `gains` their scores, each with that of the frame which it emits.
    """
    emits, first, target, log_prob, number = arcs
    frame = taken = 0
    for row in range(len(steps)):
        band = bands[row, 0], bands[row, 1], bands[row, 2]
        if steps[row] == 0 and totals[row] > -np.inf:
            node = 0
        while node >= 0:
            arc, _ = _best_arc(target, log_prob, first[node], first[node + 1], entering, band)
            node = target[arc] if arc >= 0 else -1
            if node >= 0:
                path[taken], gains[taken], taken = number[arc], log_prob[arc], taken + 1
                if emits[node] >= 0:
                    gains[taken - 1] += log_b[emits[node], frame]
                    break
        frame += steps[row] >= 0
    return taken, node
