"""Summaries of many groups at once, which give NaN for a group that has no value."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def coded(labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels in order, and each label's place among them. `np.unique` would sort them all."""
    each = np.asarray(labels, object).tolist()
    places = {label: place for place, label in enumerate(sorted(set(each)))}
    return np.array(list(places), str), np.fromiter(map(places.__getitem__, each), int, len(each))


def means_by(codes: np.ndarray, values: np.ndarray, weight: np.ndarray, count: int = 0) -> np.ndarray:
    """The weighted mean of the values with each code."""
    totals = np.bincount(codes, weight, count)
    return np.bincount(codes, weight * values, count) / np.where(totals > 0, totals, np.nan)


def mean_known(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """As `np.nanmean`, with no warning where nothing is known."""
    known = np.isfinite(values)
    count = known.sum(axis)
    return np.where(known, values, 0).sum(axis) / np.where(count, count, np.nan)


def quantiles_by(
    codes: np.ndarray, values: np.ndarray, shares: Sequence[float], count: int = 0
) -> np.ndarray:
    """(shares, codes): the quantiles of the values that have each code."""
    order = np.argsort(values)  # in two passes, which is several times as quick as `np.lexsort`
    order = order[np.argsort(codes[order].astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")]
    ordered, sizes = np.append(values[order], 0.0), np.bincount(codes, minlength=count)
    places = np.cumsum(sizes) - sizes + np.outer(shares, np.maximum(sizes - 1, 0))
    return np.where(sizes > 0, np.interp(places, np.arange(len(ordered)), ordered), np.nan)
