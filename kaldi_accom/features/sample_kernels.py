"""Single passes over a sound, where numpy would make several."""

import numpy as np
from numpy import ndarray

from kaldi_accom.models.compiled import kernel

_RUN = 4096  # values that are summed in single precision


@kernel(error_model="numpy", fastmath=True)
def centred_channel(interleaved: ndarray, channels: int, count: int) -> ndarray:
    """Every `channels`-th sample from the first, less their mean, from the 16-bit scale to that of 1."""
    out = np.empty(count, np.float32)
    # A stride that is known to the compiler runs as vectors.
    if channels == 1:
        for i in range(len(out)):
            out[i] = interleaved[i]
    elif channels == 2:
        for i in range(len(out)):
            out[i] = interleaved[2 * i]
    else:
        for i in range(len(out)):
            out[i] = interleaved[channels * i]
    total = 0.0
    for i in range(len(out)):
        total += out[i]
    mean = np.float32(total / max(len(out), 1))
    for i in range(len(out)):
        out[i] = (out[i] - mean) * np.float32(1 / 32768)
    return out


@kernel(error_model="numpy", fastmath=True)
def sum_squares(samples: ndarray, first: ndarray, stop: ndarray) -> ndarray:
    out = np.zeros(len(first))
    for span in range(len(out)):
        end = min(stop[span], len(samples))
        for begin in range(max(first[span], 0), end, _RUN):
            run, total = samples[begin : min(begin + _RUN, end)], np.float32(0)
            for i in range(len(run)):
                total += run[i] * run[i]
            out[span] += total
    return out


@kernel(error_model="numpy", fastmath=True)
def window_levels(
    samples: ndarray, firsts: ndarray, length: int, full_scale: float
) -> tuple[ndarray, ndarray]:
    """For the `length` samples from each of `firsts`: their variance, and whether any reaches full scale."""
    power, clipped = np.empty(len(firsts), np.float32), np.empty(len(firsts), np.bool_)
    window = np.empty(length)
    for n, first in enumerate(firsts):
        part, total, squares, loud = samples[first : first + length], 0.0, 0.0, 0
        for i in range(length):  # first into one place, so that the sums run as vectors
            window[i] = part[i]
        for i in range(length):
            total, squares = total + window[i], squares + window[i] * window[i]
            loud += abs(window[i]) >= full_scale
        power[n], clipped[n] = max(length * squares - total**2, 0) / length**2, loud > 0
    return power, clipped
