"""Inner loops of the pitch tracker. `pitch` makes the tables and says what they hold.

The method is that of Boersma (1993), "Accurate short-term analysis of the fundamental frequency and the
harmonics-to-noise ratio of a sampled sound", with the standard settings of Praat's manual.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import ndarray

from kaldi_accom.models.compiled import kernel

SILENCE_THRESHOLD, VOICING_THRESHOLD = 0.03, 0.45
OCTAVE_COST, OCTAVE_JUMP_COST, VOICED_UNVOICED_COST = 0.01, 0.35, 0.14
CANDIDATES = 15
BLOCK = 64  # filtered samples, or lags, that are computed at once
STRETCH = 16 * BLOCK  # decimated samples made in one pass, which stay in the processor's cache
_BITS = 1 / math.log(2)  # per natural logarithm

# Sums may be taken in any order, which lets them run as vectors.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "nnan", "arcp"}}
_kernel, _inline = kernel(**_OPTIONS), njit(forceinline=True, **_OPTIONS)


@intrinsic
def _correlate(_: Any, out: Any, at: Any, x: Any, first: Any, h: Any, tap: Any, taps: Any) -> Any:
    """out[at + i] += Σ x[first + i + j] h[tap + j] over j < taps, for each i < BLOCK.

    The sums stay in vector registers, which numba does not manage by itself. Bounds are not checked.
    """

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> None:
        block, index = ir.VectorType(ir.FloatType(), BLOCK), ir.IntType(32)
        arrays = {i: context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 2, 4)}
        target, signal, weights = (builder.gep(array.data, [values[i + 1]]) for i, array in arrays.items())
        target = builder.bitcast(target, block.as_pointer())
        total = cgutils.alloca_once_value(builder, builder.load(target, align=4))
        with cgutils.for_range(builder, values[6]) as j:
            weight = builder.load(builder.gep(weights, [j.index]))
            weight = builder.insert_element(block(None), weight, index(0))
            spread = builder.shuffle_vector(weight, weight, ir.VectorType(index, BLOCK)(None))
            samples = builder.bitcast(builder.gep(signal, [j.index]), block.as_pointer())
            product = builder.fmul(spread, builder.load(samples, align=4), flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), target, align=4)

    return types.void(out, types.intp, x, types.intp, h, types.intp, types.intp), codegen


@_kernel
def track(
    samples: ndarray, starts: ndarray, low_pass: ndarray, window: ndarray, window_lags: ndarray,
    between: ndarray, shortest_lag: float, cost_scale: float,
) -> ndarray:  # fmt: skip
    """How many octaves each frame lies below the ceiling, or 0 if it is unvoiced.

    `starts` and lags count decimated samples. `cost_scale` multiplies the costs of a change between frames.
    """
    low, power, peaks = _decimate(samples, low_pass)
    loudest = _largest(peaks)
    frame, lags = np.zeros(len(window) + BLOCK, np.float32), np.zeros(len(window) + 2 * BLOCK, np.float32)
    candidates, counts = np.zeros((len(starts), 2, CANDIDATES)), np.ones(len(starts), np.intp)
    fine = np.empty(3, np.float32)
    reach, longest = between.shape[1] // 2, len(window) // 3
    for t in range(len(starts)):
        first, strengths, octaves = starts[t], candidates[t, 0], candidates[t, 1]
        middle = first + len(window) // 2
        loudness = _largest(peaks[middle - longest // 2 : middle + longest // 2 + 1]) / max(loudest, 1e-30)
        silence = max(0.0, 2 - loudness * (1 + VOICING_THRESHOLD) / SILENCE_THRESHOLD)
        strengths[0] = VOICING_THRESHOLD + silence
        # No correlation is above 1, so such a frame is unvoiced even between two voiced ones.
        if strengths[0] < 1 + 2 * VOICED_UNVOICED_COST * cost_scale:
            _autocorrelate(low[first:], power[first:], window, window_lags, frame, lags[reach:])
            for i in range(1, reach + 1):
                lags[reach - i] = lags[reach + i]
            counts[t] = _find_candidates(lags, longest + 1, between, shortest_lag, fine, strengths, octaves)
    return _best_path(candidates, counts, cost_scale)


@_inline
def _decimate(samples: ndarray, low_pass: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """For each run of `factor` samples: the low band, and the mean square and the peak of the whole band."""
    factor, taps = low_pass.shape
    bands = np.zeros((3, (len(samples) // factor // BLOCK + 2) * BLOCK), np.float32)
    low, power, peaks, phase = bands[0], bands[1], bands[2], np.empty(STRETCH + taps, np.float32)
    for first in range(0, len(low), STRETCH):
        count = min(STRETCH, len(low) - first)
        own_power, own_peaks, centred = power[first:], peaks[first:], phase[taps // 2 :]
        for p in range(factor):
            _gather(samples, (first - taps // 2) * factor + p, factor, phase[: count + taps])
            for i in range(0, count, BLOCK):
                _correlate(low, first + i, phase, i, low_pass, p * taps, taps)
            for i in range(count):
                own_power[i] += centred[i] * centred[i] * np.float32(1 / factor)
                own_peaks[i] = max(own_peaks[i], abs(centred[i]))
    return low, power, peaks


@_inline
def _gather(samples: ndarray, first: int, stride: int, out: ndarray) -> None:
    """out[i] = samples[first + i stride], or 0 outside the sound."""
    begin = min(len(out), max(0, -(first // stride)))
    end = max(begin, min(len(out), (len(samples) - first + stride - 1) // stride))
    for i in range(begin):
        out[i] = 0
    source, target = samples[first + begin * stride :], out[begin:]
    for i in range(end - begin):
        target[i] = source[np.uintp(i * stride)]
    for i in range(end, len(out)):
        out[i] = 0


@_inline
def _largest(values: ndarray) -> float:
    """Of values that are not negative, whose bits sort as they do. Whole numbers compare as vectors."""
    largest = np.int32(0)
    for i in range(len(values)):
        largest = max(largest, np.float32(values[i]).view(np.int32))
    return float(np.int32(largest).view(np.float32))


@_inline
def _autocorrelate(
    low: ndarray, power: ndarray, window: ndarray, window_lags: ndarray, frame: ndarray, lags: ndarray
) -> None:
    """Boersma's equation 9: the windowed frame's normalised autocorrelation over the window's own.

    What decimation removed counts as noise, so that a fricative is as unvoiced as it is in the whole band.
    """
    size = len(window)
    mean, energy, inner = np.float32(0), np.float32(1e-30), low[size // 6 : size - size // 6]
    for i in range(len(inner)):
        mean += inner[i]
    mean /= np.float32(len(inner))
    for i in range(size):
        frame[i] = (low[i] - mean) * window[i]
        energy += (power[i] - low[i] * low[i]) * window[i] * window[i]
    lags[:] = 0
    for lag in range(0, len(window_lags), BLOCK):
        _correlate(lags, lag, frame, lag, frame, 0, size - lag)
    scale = np.float32(1) / (lags[0] + max(energy, np.float32(1e-30)))
    for i in range(len(window_lags)):
        lags[i] *= scale * window_lags[i]
    lags[len(window_lags) :] = 0


@_inline
def _find_candidates(
    lags: ndarray, longest: int, between: ndarray, shortest_lag: float,
    fine: ndarray, strengths: ndarray, octaves: ndarray,
) -> int:  # fmt: skip
    """Adds the strongest maxima to the unvoiced candidate, each with its octave. Returns the count."""
    reach, steps, found = between.shape[1] // 2, len(between) // 2, 1
    for lag in range(2, longest + 1):
        near = lags[reach + lag - 1 :]
        if not ((near[1] > VOICING_THRESHOLD / 2) & (near[1] > near[0]) & (near[1] >= near[2])):
            continue
        # A parabola finds the maximum roughly, and one through sinc-interpolated points finds it exactly.
        best = int(steps * (1 + _vertex(near[0], near[1], near[2])) + 0.5)
        around = lags[lag:]
        for k in range(3):
            weights, total = between[np.uintp(best - 1 + k)], np.float32(0)
            for i in range(len(weights)):
                total += weights[i] * around[i]
            fine[k] = total
        shift = min(2.0, max(-2.0, _vertex(fine[0], fine[1], fine[2])))
        height = fine[1] + shift * (fine[2] - fine[0] + shift * (fine[0] - 2 * fine[1] + fine[2])) / 2
        period = lag + (best + shift) / steps - 1
        if period <= shortest_lag:
            continue
        octave = math.log(period / shortest_lag) * _BITS
        strength = (1 / height if height > 1 else height) - OCTAVE_COST * octave
        place = found
        if found < len(strengths):
            found += 1
        else:
            place = 1
            for k in range(2, found):
                place = k if strengths[k] < strengths[place] else place
            if strengths[place] >= strength:
                continue
        strengths[place], octaves[place] = strength, octave
    return found


@_inline
def _vertex(before: float, at: float, after: float) -> float:
    """Where a parabola through values at −1, 0 and 1 is highest."""
    bend = 2 * at - before - after
    return (after - before) / (2 * bend) if bend > 0 else 0.0


@_inline
def _best_path(candidates: ndarray, counts: ndarray, cost_scale: float) -> ndarray:
    """The octaves on the strongest path, by Viterbi's method. Each strength becomes its best path's."""
    origins = np.zeros((len(counts), CANDIDATES), np.uint8)
    for t in range(1, len(counts)):
        for k in range(counts[t]):
            best = -1e30
            for j in range(counts[t - 1]):
                if j and k:
                    cost = OCTAVE_JUMP_COST * abs(candidates[t, 1, k] - candidates[t - 1, 1, j])
                else:
                    cost = VOICED_UNVOICED_COST if j or k else 0.0
                total = candidates[t - 1, 0, j] - cost_scale * cost
                if total > best:
                    best, origins[t, k] = total, j
            candidates[t, 0, k] += best
    octaves, k = np.empty(len(counts)), 0
    for j in range(counts[-1]):
        k = j if candidates[-1, 0, j] > candidates[-1, 0, k] else k
    for t in range(len(counts) - 1, -1, -1):
        octaves[t], k = candidates[t, 1, k], origins[t, k]
    return octaves
