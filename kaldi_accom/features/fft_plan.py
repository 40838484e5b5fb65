"""The order of work for the kernel's radix-4 FFT.

A block of n numbers is the signal's polynomial modulo xⁿ − ω^(kn), with ω = exp(−2πi/size), and holds
the bins k, k + size/n, …. Splitting it in four takes one twiddle for the whole block, and a block of one
number is a bin.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_FITS_CACHE = 256  # complex numbers of eight frames: 16 KB


class FftPlan(NamedTuple):
    halve: bool  # the first split is in two, the size being no power of 4
    passes: np.ndarray  # for each run of blocks: first number, a quarter of a block, first and stop block
    twiddles: np.ndarray  # a row for each block: w, w², w³ as real and imaginary parts
    places: np.ndarray  # where each bin ends up


def plan_fft(size: int) -> FftPlan:
    """For a complex transform whose size is a power of two, from 4."""
    halve = size.bit_length() % 2 == 0
    parts = 2 if halve else 4
    passes, angles, blocks = [], [np.empty(0)], 0
    places = np.empty(size, np.int32)
    for first, length, bins in _runs(0, size // parts, np.arange(parts), size):
        if length == 1:
            places[bins] = first + np.arange(len(bins))
        else:
            passes.append((first, length // 4, blocks, blocks + len(bins)))
            angles.append(-2 * np.pi * bins * (length // 4) / size)
            blocks += len(bins)
    twiddles = np.exp(1j * np.outer(np.concatenate(angles), [1, 2, 3])).astype(np.complex64)
    return FftPlan(halve, np.array(passes, np.intp).reshape(-1, 4), twiddles.view(np.float32), places)


def _runs(first: int, length: int, bins: np.ndarray, size: int) -> Iterator[tuple[int, int, np.ndarray]]:
    """Runs of neighbouring blocks with their lowest bins, depth first until a run fits the cache."""
    if len(bins) > 1 and length * len(bins) > _FITS_CACHE:
        for index in range(len(bins)):
            yield from _runs(first + index * length, length, bins[index : index + 1], size)
        return
    yield first, length, bins
    if length > 1:
        yield from _runs(first, length // 4, np.add.outer(bins, np.arange(4) * size // length).ravel(), size)
