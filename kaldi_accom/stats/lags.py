"""Who follows whom, and how many turns behind: windowed lagged correlation, and cross-recurrence.

Series are (turns, features), in standard deviations, with NaN where a turn has no value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from kaldi_accom.stats.grouped import mean_known

STAND_INS = 20
RADIUS = 0.5  # standard deviations, within which two turns recur
HALF_WINDOW = 10  # turns
_FAR_LAGS = 6


@dataclass(frozen=True)
class Likeness:
    """How like the leader's turns a follower's are, and how like those of stand-ins for the leader."""

    value: np.ndarray  # (lags, features)
    usual: np.ndarray  # (lags, features): what the stand-ins lead one to expect
    spread: np.ndarray  # (lags, features): their standard deviation

    @classmethod
    def of(cls, values: np.ndarray, chance: np.ndarray | float, least: np.ndarray) -> "Likeness":
        """From (1 + stand-ins, lags, features), the leader first. `chance` is what each gives at any lag.

        The spread is pooled over the lags, and is at `least` that of independent turns.
        """
        excess = values - chance
        usual = mean_known(excess[1:], 0)
        spread = np.sqrt(mean_known((excess[1:] - usual) ** 2, (0, 1)) * STAND_INS / (STAND_INS - 1))
        spread = np.maximum(spread, least)
        return cls(values[0], values[0] - excess[0] + usual, np.where(spread > 0, spread, np.nan))

    @property
    def t(self) -> np.ndarray:
        return (self.value - self.usual) / self.spread / np.sqrt(1 + 1 / STAND_INS)


@dataclass(frozen=True)
class LagProfile:
    r: Likeness  # the mean of the windows' correlations
    recurrence: Likeness  # the share of the turns that recur
    windows: np.ndarray  # (lags, windows, features): the correlation with the leader in each


def lag_profile(
    follower: np.ndarray, leader: np.ndarray, latest: np.ndarray, strangers: Sequence[np.ndarray], lags: int
) -> LagProfile:
    """`latest` is, for each of the follower's turns, the leader's last one before it, or −1.

    Where strangers are few, the leader's own turns make up the number, backward and from other starts.
    """
    count, voices, turns = len(leader), [leader, *strangers[:STAND_INS]], np.arange(len(leader))
    starts = np.linspace(0, count, STAND_INS + 1 - len(voices), endpoint=False).astype(int)
    series = np.stack([own[turns % len(own)] for own in voices] + [leader[first - turns] for first in starts])
    back = latest - np.arange(lags)[:, None]
    heard = np.where(back[..., None] >= 0, series[:, back], np.nan)  # (voices, lags, turns, features)
    far = (latest + count * np.arange(1, _FAR_LAGS + 1)[:, None] // (_FAR_LAGS + 1)) % count
    windows, chance = _windowed(heard, follower), mean_known(_recurs(series[:, far], follower), 1)
    error = 1 / np.sqrt(np.maximum(np.isfinite(heard[0] + follower).sum(1), 1))
    rate = np.maximum(chance[0], 0.25)  # independent normal values recur about this often
    recurrence = Likeness.of(_recurs(heard, follower), chance[:, None], error * np.sqrt(rate * (1 - rate)))
    return LagProfile(Likeness.of(mean_known(windows, 2), 0.0, error), recurrence, windows[0])


def best_lag(t: np.ndarray) -> tuple[int, int, float]:
    """The way and the lag of the greatest of (ways, lags) `Likeness.t`, and its p by Šidák's bound."""
    way, lag = divmod(int(np.nanargmax(t)), t.shape[1])
    return way, lag, float(1 - special.stdtr(2 * STAND_INS, t[way, lag]) ** t.size)


def _windowed(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's r in windows along the last axis but one, each of which overlaps the next by half."""
    known = np.isfinite(x + y)
    x, y = np.where(known, x, 0), np.where(known, y, 0)
    firsts = HALF_WINDOW * np.arange(max(x.shape[-2] // HALF_WINDOW, 1))

    def sums(terms: np.ndarray) -> np.ndarray:
        halves = np.add.reduceat(terms, firsts, -2, float)
        return halves[..., 1:, :] + halves[..., :-1, :] if len(firsts) > 1 else halves

    n, of_x, of_y = sums(known), sums(x), sums(y)
    variances = (n * sums(x * x) - of_x**2) * (n * sums(y * y) - of_y**2)
    known_variances = np.where((n > 4) & (variances > 1e-9), variances, np.nan)
    return (n * sums(x * y) - of_x * of_y) / np.sqrt(known_variances)


def _recurs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    apart = np.abs(x - y)
    count = (apart >= 0).sum(-2)
    return (apart < RADIUS).sum(-2) / np.where(count, count, np.nan)


@dataclass(frozen=True)
class Recurrence:
    """Of a cross-recurrence plot (Marwan et al., 2007). A line is two or more points along a diagonal."""

    recurrence_rate: float
    determinism: float  # the share of the points that lie on lines
    mean_line: float
    longest_line: int


def cross_recurrence(one: np.ndarray, other: np.ndarray) -> Recurrence:
    """Of two speakers' (turns,), with no embedding."""
    plot = np.zeros((len(one), len(one) + len(other) + 2), bool)
    np.logical_and(one[:, None] < other + RADIUS, one[:, None] > other - RADIUS, out=plot[:, : len(other)])
    # With rows one point longer, each diagonal becomes a column, and blanks keep the columns apart.
    diagonals = np.append(plot, np.zeros(len(one), bool)).reshape(len(one), -1).T
    edges = np.flatnonzero(np.diff(diagonals, prepend=False, append=False))
    runs = edges[1::2] - edges[::2]
    lines, known = runs[runs > 1], np.isfinite(one).sum() * np.isfinite(other).sum()
    return Recurrence(
        runs.sum() / known if known else np.nan,
        lines.sum() / runs.sum() if len(runs) else np.nan,
        lines.mean() if len(lines) else np.nan,
        int(runs.max(initial=0)),
    )
