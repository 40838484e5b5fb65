"""Proximity, convergence and synchrony of two speakers in one feature (Levitan and Hirschberg 2011).

A measure's `value` is the field's usual statistic. Its test is made on an `effect` that the tests of
`stats.trend` can bear: smoothed curves, and differences dominated by a fixed gap, would mislead them.
Every effect is positive for entrainment.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kaldi_accom.stats.grouped import mean_known, quantiles_by
from kaldi_accom.stats.inference import Estimate, correlation, mean_test
from kaldi_accom.stats.trend import FEWEST_VALUES, level, trend

NEIGHBOURS = 7  # turns in a point of a speaker's curve
FEWEST_TURNS = 4
_POINTS_PER_TURN = 50
_OUTLIER = 3  # standard deviations
_DRIFT_TURNS = 5  # on each side, in a running level


@dataclass(frozen=True)
class Statistic:
    """`baseline` is the value expected of non-partners, or of shuffled turns."""

    n: int = 0
    value: float = math.nan
    baseline: float = math.nan
    effect: float = math.nan
    p: float = math.nan


@dataclass(frozen=True)
class Series:
    """One speaker's values in time order, with no NaN."""

    time: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.time)

    def curve(self, times: np.ndarray) -> np.ndarray:
        """The mean of the values nearest to each time."""
        k = min(NEIGHBOURS, len(self) // 2)
        means = np.convolve(self.values, np.full(k, 1 / k), "valid")
        return means[np.searchsorted((self.time[:-k] + self.time[k:]) / 2, times)]

    def detrended(self) -> Self:
        """About its own straight line, in standard deviations."""
        if len(self) < FEWEST_TURNS:
            return replace(self, values=np.full(len(self), math.nan))
        time, values = self.time - self.time.mean(), self.values - self.values.mean()
        residuals = values - time * (time @ values) / (time @ time or 1)
        return replace(self, values=_standard(residuals))


def departures(values: np.ndarray) -> np.ndarray:
    """One speaker's (turns, features) about their running median, in standard deviations. NaN stays NaN.

    A median follows a sudden step in the recording as well as a slow drift. It errs right beside the step,
    for both partners alike, so those turns count as 0.
    """
    if not len(values):
        return values
    padded = np.pad(values, [(_DRIFT_TURNS, _DRIFT_TURNS), (0, 0)], constant_values=math.nan)
    windows = np.sort(np.lib.stride_tricks.sliding_window_view(padded, 2 * _DRIFT_TURNS + 1, 0))
    count = np.isfinite(windows).sum(2, keepdims=True)
    middles = np.concatenate([(count - 1) // 2, count // 2], 2)
    median = np.take_along_axis(windows, middles, 2).mean(2)
    apart = values - median - mean_known(values - median, 0)
    spread = np.sqrt(mean_known(apart**2, 0))
    around = np.pad(median, [(2, 2), (0, 0)], "edge")
    apart *= ~(np.abs(around[4:] - around[:-4]) > 2 * spread)
    return (apart / np.where(spread > 1e-9, spread, math.nan)).clip(-_OUTLIER, _OUTLIER)


def typical(values: np.ndarray) -> np.ndarray:
    """Which values are numbers, and no outliers."""
    known = np.isfinite(values)
    if not known.any():
        return known
    return np.abs(values - values[known].mean()) <= _OUTLIER * values[known].std() + 1e-12


def curves(one: Series, other: Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times while both speak, and each speaker's curve at them. All are empty if there is no such time."""
    if min(len(one), len(other)) >= FEWEST_TURNS:
        start, end = max(one.time[0], other.time[0]), min(one.time[-1], other.time[-1])
        if start < end:
            times = np.linspace(start, end, _POINTS_PER_TURN * (len(one) + len(other)))
            return times, one.curve(times), other.curve(times)
    return np.empty(0), np.empty(0), np.empty(0)


def proximity(distance: float, non_partners: np.ndarray) -> Statistic:
    """Minus the partners' distance, ranked among the distances of non-partners."""
    others = non_partners[np.isfinite(non_partners)]
    if not len(others) or math.isnan(distance):
        return Statistic(0, -distance)
    p = (1 + np.count_nonzero(others <= distance)) / (1 + len(others))
    return Statistic(len(others), -distance, -others.mean(), others.mean() - distance, p)


def convergence(one: Series, other: Series) -> Statistic:
    """The correlation with time of minus the distance between the curves. The verdicts give its test."""
    times, a, b = curves(one, other)
    return Statistic(len(one) + len(other), correlation(times, -np.abs(a - b))[0], 0.0)


def synchrony(one: Series, other: Series) -> Statistic:
    """The curves' correlation. The effect is that of one's turns with the other's curve, trends aside."""
    times, a, b = curves(one, other)
    if not len(times):
        return Statistic(len(one) + len(other))
    around = Series(one.time, other.detrended().curve(one.time))
    together = _mean_and_p(one.detrended().values * around.detrended().values)
    return Statistic(len(one) + len(other), correlation(a, b)[0], 0.0, *together)


def turn_proximity(heard: np.ndarray, reply: np.ndarray) -> Statistic:
    """Minus the mean distance of replies from the turns that they follow, against shuffled turns.

    Each is (2, exchanges): the values, and their `departures`.
    """
    if reply.shape[1] < FEWEST_TURNS:
        return Statistic(reply.shape[1])
    x, y = _standard(heard[1]), _standard(reply[1])
    # Less what each turn owes to being far from all the others, whichever it is paired with.
    from_x, from_y = _mean_distances(x, y), _mean_distances(y, x)
    closer = mean_test(from_x + from_y - from_x.mean() - np.abs(x - y))
    p = replace(closer, se=closer.se * _memory(x, y)).p if len(x) >= FEWEST_VALUES else math.nan
    value, shuffled = np.abs(heard[0] - reply[0]).mean(), _mean_distances(heard[0], reply[0]).mean()
    return Statistic(len(x), -value, -shuffled, closer.value, p)


def turn_synchrony(heard: np.ndarray, reply: np.ndarray) -> Statistic:
    """The correlation of replies with the turns that they follow. The effect is that of their departures."""
    count, r, p = reply.shape[1], correlation(heard[1], reply[1])[0], math.nan
    if count >= FEWEST_VALUES and abs(r) <= 1:
        independent = math.sqrt(max(1 - r * r, 1e-12) / (count - 2))
        error = _memory(_standard(heard[1]), _standard(reply[1])) * independent
        p = Estimate(r, error, count - 2).p
    return Statistic(count, correlation(heard[0], reply[0])[0], 0.0, r, p)


def turn_convergence(distances: Series) -> Statistic:
    """The correlation with time of minus the distance at each exchange. The effect is the distance lost."""
    lost = trend(distances.time, -distances.values)
    r = correlation(distances.time, -distances.values)[0]
    return Statistic(len(distances), r, 0.0, lost.value, lost.p)


def beyond_gain(
    before: np.ndarray, after: np.ndarray, reply: np.ndarray, pitch: np.ndarray, sign: float
) -> tuple[float, float]:
    """Evidence that replies follow the partner's level in a way that no gain on both channels could give.

    A gain leaves the reply's `pitch` alone, where vocal effort raises it; and it ties a reply as closely to
    the partner's turn `after` as to the one `before`. Gives the correlation with pitch, and a p for either.
    """
    with_pitch, one_way = (mean_test(terms) for terms in (before * pitch, (before - after) * reply))
    least = np.fmin(with_pitch.p_toward(sign), one_way.p_toward(sign))
    return with_pitch.value, float(np.minimum(2 * least, 1))


def _standard(values: np.ndarray) -> np.ndarray:
    spread = values.std() if len(values) else 0
    return (values - values.mean()) / spread if spread > 1e-9 else np.full(len(values), math.nan)


def _memory(x: np.ndarray, y: np.ndarray) -> float:
    """How much each one's correlation from turn to turn widens the error of their link (Bartlett)."""
    shared = sum((x[lag:] @ x[:-lag]) * (y[lag:] @ y[:-lag]) for lag in range(1, _DRIFT_TURNS + 1))
    return math.sqrt(1 + 2 * max(shared, 0) / len(x) ** 2)


def _mean_and_p(terms: np.ndarray) -> tuple[float, float]:
    """Terms from detrended series lack some slow variation, so `level` alone is a little too liberal."""
    mean = level(terms)
    return mean.value, float(np.max([mean.p, mean_test(terms).p]))


def _mean_distances(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each x, the mean of |x − y| over all y, without a table of every pair."""
    ordered = np.sort(y)
    below, sums = np.searchsorted(ordered, x), np.concatenate([[0], np.cumsum(ordered)])
    return (x * (2 * below - len(y)) + sums[-1] - 2 * sums[below]) / len(y)


def pitch_of_units(unit: np.ndarray, semitones: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The median of each unit's voiced frames, and the span from their first decile to their last."""
    low, median, high = quantiles_by(unit, semitones, [0.1, 0.5, 0.9], count)
    return median, np.where(np.bincount(unit, minlength=count) >= 3, high - low, np.nan)
