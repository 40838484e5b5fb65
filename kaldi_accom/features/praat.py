"""Pitch and formants from Praat itself, with the arguments and results of `pitch` and `formants`.

parselmouth is an optional extra, so it is imported where it is used. Praat is not thread-safe, but
parselmouth keeps the interpreter's lock through each call, and no object here outlives its function.
"""

import numpy as np


def track_pitch(
    samples: np.ndarray, sample_rate: int, step: float, floor: float, ceiling: float
) -> tuple[np.ndarray, np.ndarray]:
    """By `To Pitch (ac)`."""
    import parselmouth

    sound = parselmouth.Sound(samples.astype(float), sample_rate)
    pitch = sound.to_pitch_ac(step, floor, pitch_ceiling=ceiling)
    return pitch.xs(), pitch.selected_array["frequency"]


def lowest_formants(windows: np.ndarray, sample_rate: int, band: float, order: int) -> np.ndarray:
    """By `To Formant (burg)`, on the windows joined into one sound with a frame on each."""
    import parselmouth

    sound = parselmouth.Sound(windows.ravel().astype(float), sample_rate)
    track = sound.to_formant_burg(windows.shape[1] / sample_rate, order / 2, band)
    return np.array([[track.get_value_at_time(number, time) for number in (1, 2)] for time in track.xs()])
