"""The front end's inner loops.

A work array is (rows, LANES): a row holds one value of eight frames, and complex number i is rows 2i and
2i + 1. `analysis` makes the tables.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy import ndarray

from kaldi_accom.features import fft_plan, lanes
from kaldi_accom.features.lanes import LANES, Lanes, fma, load, load_across, splat, store
from kaldi_accom.models.compiled import kernel

Complex = tuple[Lanes, Lanes]
_kernel = kernel(fft_plan, lanes, error_model="numpy")
_inline = numba.njit(error_model="numpy", forceinline=True)


class Shaping(NamedTuple):
    """What is done to a frame before it is analysed."""

    length: int
    taper: ndarray  # padded with zeros to a multiple of LANES
    emphasis: np.float32
    zero_mean: bool
    raw_energy: bool  # measure the energy before the emphasis and the taper
    shaped_energy: bool  # or after them


@_kernel
def copy_even(source: ndarray, target: ndarray, starts: ndarray, origin: int, window: int) -> None:
    """One channel of interleaved stereo, from sample `origin` on, where the frames at `starts` need it.

    numpy takes six times as long, not knowing the stride.
    """
    stop = 0
    for start in starts:
        first, stop = max(stop, start - origin), max(0, start - origin + window)
        if first >= len(target):
            break
        both, one = source[2 * first :], target[first:stop]
        for i in range(len(one)):
            one[i] = both[2 * i]


@_kernel
def mel_frames(
    samples: ndarray, starts: ndarray, shaping: Shaping, plan: fft_plan.FftPlan,
    power: bool, places: ndarray, factors: ndarray, channels: int, logs: bool, cosines: ndarray,
    energy: ndarray, out: ndarray,
) -> None:  # fmt: skip
    """For the frames that begin at `starts`: their cepstra or, if `cosines` has no rows, their filterbank."""
    wave, spectrum = _rows(2 * len(plan.places)), _rows(2 * len(plan.places))
    bank, results = _rows(channels + 2), _rows(len(cosines) + 1)  # the bank has a spare row at each end
    for first in range(0, len(starts), LANES):
        _shape_frames(samples, starts[first:], shaping, wave, results)
        _put(results, 0, 1, energy, first)
        _fft(wave, len(shaping.taper) // 2, plan.halve, plan.passes, plan.twiddles, spectrum)
        _pool(spectrum, power, places, factors, bank)
        if logs:
            for i in range(1, channels + 1):
                store(bank, i, _log(lanes.maximum(load(bank, i), 1)))
        for n in range(len(cosines)):
            total = splat(0)
            for i in range(channels):
                total = fma(load(bank, i + 1), cosines[n, i], total)
            store(results, n, total)
        if len(cosines):
            _put(results, 0, len(cosines), out, first)
        else:
            _put(bank, 1, channels, out, first)


@_kernel
def correlate_frames(
    samples: ndarray, starts: ndarray, shaping: Shaping, energy: ndarray, out: ndarray
) -> None:
    """Each frame's autocorrelation, at as many lags from 0 as `out` has columns."""
    wave, results = _rows(len(shaping.taper)), _rows(out.shape[1])
    for first in range(0, len(starts), LANES):
        _shape_frames(samples, starts[first:], shaping, wave, results)
        _put(results, 0, 1, energy, first)
        for lag in range(out.shape[1]):
            store(results, lag, _correlation(wave, len(wave), lag))
        _put(results, 0, out.shape[1], out, first)


@_inline
def _rows(count: int) -> ndarray:
    return np.zeros((count, LANES), np.float32)


@_inline
def _shape_frames(
    samples: ndarray, starts: ndarray, shaping: Shaping, wave: ndarray, energy: ndarray
) -> None:
    """Eight frames less their mean, pre-emphasised and tapered."""
    length, taper, emphasis, zero_mean, raw_energy, shaped_energy = shaping
    mean = splat(0)
    if zero_mean or raw_energy:
        for i in range(0, length, LANES):
            tile = load_across(samples, starts, i)
            for j in range(LANES):
                store(wave, i + j, tile[j])
    if zero_mean:
        for i in range(length):
            mean = mean + load(wave, i)
        mean = mean / length
        for i in range(length):
            store(wave, i, load(wave, i) - mean)
    if raw_energy:
        store(energy, 0, _correlation(wave, length, 0))
    first, previous = load_across(samples, starts, 0)[0] - mean, mean
    for i in range(0, length, LANES):
        tile = load_across(samples, starts, i)
        for j in range(LANES):
            x = tile[j] - mean
            store(wave, i + j, fma(previous, -emphasis, x) * taper[np.uintp(i + j)])
            previous = x
    store(wave, 0, first * (1 - emphasis) * taper[0])
    if shaped_energy:
        store(energy, 0, _correlation(wave, length, 0))


@_inline
def _correlation(wave: ndarray, length: int, lag: int) -> Lanes:
    # In order and without fma: linear prediction magnifies rounding, and this rounds as HTK does.
    total = splat(0)
    for i in range(length - lag):
        total = total + load(wave, i) * load(wave, i + lag)
    return total


@_inline
def _fft(wave: ndarray, filled: int, halve: bool, passes: ndarray, twiddles: ndarray, z: ndarray) -> None:
    """The DFT of `filled` complex numbers padded with zeros, in the plan's scrambled order."""
    size, zero = len(z) // 2, splat(0)
    # The first split needs no twiddles, and never reads the padding.
    if halve:
        for i in range(size):
            a, b = load(wave, i), load(wave, i + size) if i + size < 2 * filled else zero
            store(z, i, a + b)
            store(z, i + size, a - b)
    else:
        q = size // 4
        for i in range(q):
            c = _at(wave, i + 2 * q) if i + 2 * q < filled else (zero, zero)
            d = _at(wave, i + 3 * q) if i + 3 * q < filled else (zero, zero)
            _butterfly(z, i, q, _at(wave, i), _at(wave, i + q), c, d)
    for p in range(len(passes)):
        i, q, first_block, stop_block = passes[p, 0], passes[p, 1], passes[p, 2], passes[p, 3]
        if q == 1:  # spelled out, since a loop of one butterfly would cost more than the butterfly
            for block in range(first_block, stop_block):
                _twiddled_butterfly(z, i, 1, twiddles[np.uintp(block)])
                i += 4
        else:
            for block in range(first_block, stop_block):
                for j in range(i, i + q):
                    _twiddled_butterfly(z, j, q, twiddles[np.uintp(block)])
                i += 4 * q


@_inline
def _at(z: ndarray, i: int) -> Complex:
    return load(z, 2 * i), load(z, 2 * i + 1)


@_inline
def _times(x: Complex, real: float, imaginary: float) -> Complex:
    return fma(x[1], -imaginary, x[0] * real), fma(x[0], imaginary, x[1] * real)


@_inline
def _twiddled_butterfly(z: ndarray, i: int, q: int, w: ndarray) -> None:
    b = _times(_at(z, i + q), w[0], w[1])
    c = _times(_at(z, i + 2 * q), w[2], w[3])
    d = _times(_at(z, i + 3 * q), w[4], w[5])
    _butterfly(z, i, q, _at(z, i), b, c, d)


@_inline
def _butterfly(z: ndarray, i: int, q: int, a: Complex, b: Complex, c: Complex, d: Complex) -> None:
    """z[i + jq] = a + b (−i)^j + c (−1)^j + d i^j, for j = 0 … 3."""
    sr, si, tr, ti = a[0] + c[0], a[1] + c[1], a[0] - c[0], a[1] - c[1]
    ur, ui, vr, vi = b[0] + d[0], b[1] + d[1], b[0] - d[0], b[1] - d[1]
    row = 2 * i
    store(z, row, sr + ur)
    store(z, row + 1, si + ui)
    store(z, row + 2 * q, tr + vi)
    store(z, row + 2 * q + 1, ti - vr)
    store(z, row + 4 * q, sr - ur)
    store(z, row + 4 * q + 1, si - ui)
    store(z, row + 6 * q, tr - vi)
    store(z, row + 6 * q + 1, ti + vr)


@_inline
def _pool(z: ndarray, power: bool, places: ndarray, factors: ndarray, bank: ndarray) -> None:
    """Adds each bin of the real signal's spectrum to the two filters that it lies in.

    With Z the DFT of the signal taken as M complex numbers, bins k and M − k have the magnitudes |e ± t| / 2,
    where e = Z[k] + Z[M − k]* and t = −i exp(−iπk/M) (Z[k] − Z[M − k]*).
    """
    for i in range(len(bank)):
        store(bank, i, splat(0))
    for k in range(len(places)):
        (ar, ai), (br, bi) = _at(z, places[k, 0]), _at(z, places[k, 1])
        er, ei = ar + br, ai - bi
        tr, ti = _times((ar - br, ai + bi), factors[k, 0], factors[k, 1])
        xr, xi, yr, yi = er + tr, ei + ti, er - tr, ei - ti
        x, y = fma(xr, xr, xi * xi), fma(yr, yr, yi * yi)
        if not power:
            x, y = lanes.sqrt(x), lanes.sqrt(y)
        low, high = places[k, 2], places[k, 3]
        store(bank, low, fma(x, factors[k, 2], load(bank, low)))
        store(bank, low + 1, fma(x, factors[k, 3], load(bank, low + 1)))
        store(bank, high, fma(y, factors[k, 4], load(bank, high)))
        store(bank, high + 1, fma(y, factors[k, 5], load(bank, high + 1)))


@_inline
def _log(x: Lanes) -> Lanes:
    """ln(m 2^e) = e ln 2 + 2 artanh s, with s = (m − 1)/(m + 1). The terms left out come to under 1e-9."""
    m, e = lanes.split_exponent(x)
    s = (m - 1) / (m + 1)
    u = s * s
    series = fma(fma(fma(fma(u, 2 / 9, 2 / 7), u, 2 / 5), u, 2 / 3), u, 2)
    return fma(e, 0.6931471805599453, s * series)


@_inline
def _put(rows: ndarray, row: int, count: int, out: ndarray, first: int) -> None:
    """`out[first + lane, :count] = rows[row : row + count, lane]`, for the frames that `out` has."""
    for lane in range(min(LANES, len(out) - first)):
        for i in range(count):
            out[np.uintp(first + lane), i] = rows[np.uintp(row + i), lane]
