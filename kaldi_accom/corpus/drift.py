"""Labels that slide against their audio, as when they were made on a copy that ran at another speed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_accom.corpus.levels import FRAME, Levels, covered, decibels
from kaldi_accom.corpus.segments import Segments

STEEPEST = 0.005  # seconds of drift in each second
STEP, MOST_STEPS = 0.02, 200  # seconds between the drifts that are tried, and their number each way
GRAIN = 0.005  # seconds
OFFSETS = np.arange(-25, 26) * STEP  # how far off the labels may be at the recording's start
PAUSE = 0.1  # seconds before a label's start, or after its end, for that edge to be audible
FEWEST_EDGES = 8


@dataclass(frozen=True)
class Drift:
    rate: float  # by how many seconds the speech falls behind its labels in each second
    seconds: float  # what that comes to between the first label and the last
    evidence: float  # by how many standard errors this fits better than any fixed shift


def find_drift(levels: Levels, speakers: Sequence[tuple[Sequence[Segments], int]]) -> Drift | None:
    """The drift under which the level best rises at labels' starts and falls at their ends.

    `speakers` has the (words, channel) of those who share an annotation. None with too few edges heard.
    """
    edges = [(*_edges(words, levels), channel) for words, channel in speakers]
    if sum(len(times) for times, _, _ in edges) < FEWEST_EDGES:
        return None
    spoken = np.concatenate([each.start for words, _ in speakers for each in words])
    last = max(spoken.max(), 1.0)
    steps = min(MOST_STEPS, round(STEEPEST * last / STEP))
    rates = np.linspace(-STEEPEST, STEEPEST, 2 * steps + 1)
    # A fixed shift may be as large as any drift that is tried, or one could pass for the other.
    reach = OFFSETS[-1] + STEEPEST * last
    sliding, fixed = [], []
    for times, signs, channel in edges:
        rise = _rise(levels, channel)
        sliding += [np.array([_fit(rise, times * (1 + rate), signs, OFFSETS) for rate in rates])]
        fixed += [_fit(rise, times, signs, np.arange(-round(reach / STEP), reach / STEP) * STEP)]
    by_rate = np.hstack(sliding)
    best = int(by_rate.sum(axis=1).argmax())
    gain = by_rate[best] - np.hstack(fixed)
    evidence = gain.mean() / (gain.std() / np.sqrt(len(gain)) + 1e-9)
    return Drift(float(rates[best]), float(rates[best] * np.ptp(spoken)), float(evidence))


def _fit(rise: np.ndarray, times: np.ndarray, signs: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """How well each edge meets a rise or a fall, at the offset that suits them all best."""
    fits = signs * rise.take(((times + offsets[:, None]) / GRAIN).astype(int), mode="clip")
    return fits[fits.sum(axis=1).argmax()]


def _edges(words: Sequence[Segments], levels: Levels) -> tuple[np.ndarray, np.ndarray]:
    """The times in the excerpts where speech starts (+1) or stops (−1)."""
    starts, ends = (np.concatenate([getattr(each, side) for each in words]) for side in ("start", "end"))
    starts, ends = starts[~covered(words, starts - PAUSE)], ends[~covered(words, ends + PAUSE)]
    times, signs = np.r_[starts, ends], np.r_[np.ones(len(starts)), -np.ones(len(ends))]
    heard = covered([Segments.of(*([each[at] for each in levels.times] for at in (0, -1)))], times)
    return times[heard], signs[heard]


def _rise(levels: Levels, channel: int) -> np.ndarray:
    """How fast the level rises, at every GRAIN from the recording's start; 0 outside the excerpts."""
    level = decibels(levels.power[:, channel])
    top = np.percentile(level, 97)
    rise = np.zeros(int(levels.time[-1] / GRAIN) + 3, np.float32)
    for times, power in zip(levels.times, levels.powers, strict=True):
        if len(times) > 1:
            first, stop = (int(at / GRAIN) + 1 for at in (times[0], times[-1] - FRAME))
            steps = np.diff(np.maximum(decibels(power[:, channel]), top - 30))
            slope = np.convolve(steps, [1, 2, 3, 2, 1])[2:-2]
            at = (np.arange(first, stop) + 0.5) * GRAIN
            rise[first:stop] = np.interp(at, times[1:] - FRAME / 2, slope)
    return rise
