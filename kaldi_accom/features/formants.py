"""Formants by Burg's linear prediction, with the standard settings of Praat's manual.

One frame is analysed at the centre of each vowel, and only its samples are resampled.
"""

from functools import lru_cache

import numpy as np

from kaldi_accom.features.pitch import windowed_sinc

_GAUSSIAN_SECONDS = 0.05
_EMPHASIS_FROM = 50  # Hz
_MARGIN = 50  # Hz; a pole this near to 0 or to the ceiling shapes the spectrum's slope, and is no formant
_REACH = 24  # resampled samples on each side that the resampling filter spans


def lowest_formants(windows: np.ndarray, sample_rate: int, band: float, order: int) -> np.ndarray:
    """(windows, 2): F1 and F2 in Hz, or NaN, from `order` poles between 0 and `band` Hz."""
    from kaldi_accom.features.formant_kernels import find_poles

    tables = _tables(sample_rate, windows.shape[1], band, order)
    hertz = np.angle(find_poles(np.ascontiguousarray(windows, np.float32), *tables)) * (band / np.pi)
    hertz[(hertz < _MARGIN) | (hertz > band - _MARGIN)] = np.nan
    hertz.sort()
    return hertz[:, :2]


@lru_cache(16)
def _tables(
    sample_rate: int, length: int, band: float, order: int
) -> tuple[np.ndarray, np.ndarray, float, np.ndarray, np.ndarray]:
    """Each resampled value's first sample and weights; the pre-emphasis; the window; where roots start."""
    size, ratio = int(_GAUSSIAN_SECONDS * 2 * band), sample_rate / (2 * band)
    # One more value at the start, for the pre-emphasis.
    places = (length - 1) / 2 + (np.arange(-1, size) - (size - 1) / 2) * ratio
    if ratio == 1:
        firsts, weights = places.astype(np.intp), np.ones((len(places), 1))
    else:
        taps = int(2 * _REACH * ratio) // 32 * 32  # whole vectors
        firsts = np.clip(places - taps / 2 + 1, 0, length - taps).astype(np.intp)
        offsets = firsts[:, None] + np.arange(taps) - places[:, None]
        weights = windowed_sinc(offsets / ratio, taps / 2 / ratio)
    edge = np.exp(-12)
    taper = (np.exp(-48 * ((np.arange(size) - (size - 1) / 2) / (size + 1)) ** 2) - edge) / (1 - edge)
    # Near the poles of a neutral vowel, but not in conjugate pairs, which could never become real.
    guesses = 0.9 * np.exp(2j * np.pi * (np.arange(order) + 0.4) / order)
    emphasis = float(np.exp(-np.pi * _EMPHASIS_FROM / band))
    return (firsts, weights.astype(np.float32), emphasis, taper.astype(np.float32), guesses)
