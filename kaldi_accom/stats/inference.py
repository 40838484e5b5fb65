"""Estimates with Student's t, and tests on independent units such as pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

LEVEL = 0.05  # of every test, and of the false discovery rate


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error. Whatever could not be estimated is NaN, and so is all that follows."""

    value: float = math.nan
    se: float = math.nan
    dof: float = math.nan

    @property
    def p(self) -> float:
        """Two-sided, against zero."""
        return 2 * float(special.stdtr(self.dof, -abs(self.value / self.se))) if self.se > 0 else math.nan

    def p_toward(self, sign: float) -> float:
        """One-sided: how surely the value has this sign."""
        return self.p / 2 if self.value * sign > 0 else 1 - self.p / 2

    @property
    def margin(self) -> float:
        """Half of the 95% interval."""
        return self.se * float(special.stdtrit(self.dof, 0.975))

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    def cells(self, name: str = "estimate") -> dict[str, Any]:
        """As a table gives it."""
        return {name: self.value, "ci_low": self.low, "ci_high": self.high, "p": self.p}

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.se * abs(factor), self.dof)

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate, with Welch's degrees of freedom."""
        variance = self.se**2 + other.se**2
        spread = self.se**4 / self.dof + other.se**4 / other.dof
        dof = variance**2 / spread if spread else math.nan
        return Estimate(self.value - other.value, math.sqrt(variance), dof)


def mean_test(values: ArrayLike) -> Estimate:
    """The mean of independent values, leaving out NaNs."""
    kept = _finite(values)
    if len(kept) < 2:
        return Estimate(float(kept[0]) if len(kept) else math.nan)
    return Estimate(float(kept.mean()), float(kept.std(ddof=1) / math.sqrt(len(kept))), len(kept) - 1)


def correlation(x: ArrayLike, y: ArrayLike) -> tuple[float, float]:
    """Pearson's r and its p for independent points, leaving out those with a NaN."""
    points = np.array([x, y], dtype=float)
    points = points.compress(np.isfinite(points).all(0), axis=1)
    dof = points.shape[1] - 2
    if dof < 1 or not np.ptp(points, axis=1).all():
        return math.nan, math.nan
    r = float(np.corrcoef(points)[0, 1])
    return r, float(special.betainc(dof / 2, 0.5, max(0.0, 1 - r * r)))


def correlation_interval(r: float, count: int) -> tuple[float, float]:
    """95%, by Fisher's transform."""
    if count < 4 or not abs(r) < 1:
        return math.nan, math.nan
    margin = float(special.ndtri(1 - LEVEL / 2)) / math.sqrt(count - 3)
    return math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin)


def line_test(x: ArrayLike, y: ArrayLike) -> Estimate:
    """The least-squares slope through independent points."""
    r, _ = correlation(x, y)
    if math.isnan(r):
        return Estimate()
    scale, dof = float(np.std(np.asarray(y)) / np.std(np.asarray(x))), np.size(x) - 2
    return Estimate(r * scale, scale * math.sqrt(max(0.0, 1 - r * r) / dof), dof)


def compare_groups(groups: Sequence[ArrayLike]) -> float:
    """The p of Welch's one-way ANOVA, which for two groups is Welch's t-test. Each needs two values."""
    means = [mean_test(group) for group in groups]
    count = len(means)
    if count < 2 or not all(mean.se > 0 for mean in means):
        return math.nan
    value, se, dof = np.array([(mean.value, mean.se, mean.dof) for mean in means]).T
    weight = se**-2
    between = weight @ (value - np.average(value, weights=weight)) ** 2 / (count - 1)
    imbalance = np.sum((1 - weight / weight.sum()) ** 2 / dof) / (count**2 - 1)
    return float(special.fdtrc(count - 1, 1 / (3 * imbalance), between / (1 + 2 * (count - 2) * imbalance)))


def _finite(values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    return array[np.isfinite(array)]
