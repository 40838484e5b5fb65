"""The inner loops of Gaussian mixtures. Frames run along the last axis, so a loop over them vectorises."""

import numpy as np
from numba import njit

from kaldi_accom.models.compiled import kernel

OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "nnan", "nsz"}}
_kernel = kernel(**OPTIONS)
_index, _single = np.uint64, np.float32  # an unsigned index spares numba its check for negative ones
_TILE = 64


@njit(forceinline=True, **OPTIONS)
def exp(x: np.float32) -> np.float32:
    """For x ≤ 0, as 2ⁿ × 2ʳ with |r| ≤ ½; the library's exp does not vectorise.

    It stops at 2⁻⁶⁰, clear of subnormal numbers, which are slow.
    """
    power = max(x * _single(1.442695), _single(-60))
    n = np.floor(power + _single(0.5))
    r = power - n
    tail = _single(0.05550712) + r * (_single(0.009671888) + r * _single(0.001326698))
    fraction = _single(1) + r * (_single(0.693147) + r * (_single(0.2402224) + r * tail))
    return fraction * np.int32((np.int32(n) + 127) << 23).view(_single)


@_kernel
def expand(frames: np.ndarray, centre: np.ndarray, powers: np.ndarray) -> None:
    """(T, D) frames become the (2D + 1, T) rows y, y² and 1, where y = x − centre."""
    count, width = frames.shape
    for start in range(0, count, _TILE):
        for d in range(width):
            origin = centre[d]
            for t in range(start, min(start + _TILE, count)):
                powers[d, _index(t)] = frames[_index(t), d] - origin
    for d in range(width):
        for t in range(count):
            powers[_index(width + d), t] = powers[d, t] * powers[d, t]
    powers[-1] = 1


@_kernel
def exponentiate(values: np.ndarray, best: np.ndarray, totals: np.ndarray) -> None:
    """(S, M, T) log densities become densities over the state's best. It sets `best` and their `totals`."""
    states, components, count = values.shape
    for s in range(states):
        for t in range(count):
            best[s, t], totals[s, t] = values[s, 0, t], 0
        for m in range(1, components):
            for t in range(count):
                best[s, t] = max(best[s, t], values[s, m, t])
        for m in range(components):
            for t in range(count):
                values[s, m, t] = density = exp(_single(values[s, m, t] - best[s, t]))
                totals[s, t] += density


@_kernel
def share_out(values: np.ndarray, scales: np.ndarray, least: float) -> None:
    """Multiplies (S, M, T) values by (S, T) scales, and makes those up to `least` zero."""
    states, components, count = values.shape
    for s in range(states):
        for m in range(components):
            for t in range(count):
                share = values[s, m, t] * scales[s, t]
                values[s, m, t] = share if share > _single(least) else _single(0)


@_kernel
def add_sparsely(
    frames: np.ndarray, centre: np.ndarray, values: np.ndarray, totals: np.ndarray, occupancy: np.ndarray,
    least: float, rows: np.ndarray, moments: np.ndarray,
) -> None:  # fmt: skip
    """As `share_out` and a product with the powers, where few states have any of a frame's occupancy.

    The sums of state s are added to `moments[rows[s]]`.
    """
    (states, components, count), width = values.shape, len(centre)
    sums, found = np.empty((components, 2 * width + 1), values.dtype), np.empty(count + 1, np.uint64)
    for s in range(states):
        occupied = 0
        for start in range(0, count, 16):
            above = start + 16 > count
            for t in range(0 if above else 16):  # all at once
                above |= occupancy[s, _index(start + t)] > _single(least)
            for t in range(start, min(start + 16, count) if above else start):
                found[_index(occupied)] = t
                occupied += occupancy[s, _index(t)] > _single(least)
        sums.fill(0)
        for place in range(occupied):
            t = found[place]
            for m in range(components):
                share = occupancy[s, t] * (values[s, m, t] / totals[s, t] if components > 1 else _single(1))
                if share > least:
                    for d in range(width):
                        y = frames[t, d] - centre[d]
                        sums[m, d] += share * y
                        sums[m, _index(width + d)] += share * y * y
                    sums[m, _index(2 * width)] += share
        row = _index(rows[s])
        for m in range(components):
            for term in range(2 * width + 1):
                moments[row, m, term] += sums[m, term]
