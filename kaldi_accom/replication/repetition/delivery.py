"""How two utterances differ in pitch and tempo, which no microphone or room can change."""

import numpy as np

from kaldi_accom.features import prosody

_STEP = 0.01  # seconds between pitch measurements
_FEWEST_VOICED = 20  # steps of the alignment
_FAR = 4.0  # semitones. More is an octave error, or says no more that the speech differs.


def pitch_at(samples: np.ndarray, sample_rate: int, times: np.ndarray) -> np.ndarray:
    """In semitones, and NaN where the sound is not voiced."""
    sound = prosody.channel_samples(np.ascontiguousarray(samples)[:, None], 0)
    voiced, hertz = prosody.pitch_contour(sound, sample_rate, _STEP, *prosody.WIDE_PITCH_RANGE)
    if not len(voiced):
        return np.full(len(times), np.nan)
    nearest = np.searchsorted((voiced[1:] + voiced[:-1]) / 2, times)
    near_enough = np.abs(voiced[nearest] - times) <= _STEP / 2 + 1e-6
    return np.where(near_enough, prosody.semitones(hertz)[nearest], np.nan)


def delivery_differences(a: np.ndarray, b: np.ndarray, path: np.ndarray) -> dict[str, float]:
    """From the aligned frames that are voiced in both, since noise and echoes blur the quiet ends.

    Pitch is in semitones, and tempo is the log of a ratio. Both are sizes, without a sign.
    """
    steps = a[path[:, 0]] - b[path[:, 1]]
    voiced = np.isfinite(steps)
    if voiced.sum() < _FEWEST_VOICED:
        return {"pitch_difference": np.nan, "tempo_difference": np.nan}
    spans = 1 + path[voiced].std(0)
    return {
        "pitch_difference": min(float(np.median(np.abs(steps[voiced]))), _FAR),
        "tempo_difference": float(abs(np.log(spans[0] / spans[1]))),
    }
