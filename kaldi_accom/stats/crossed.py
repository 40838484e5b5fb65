"""A mean whose values are grouped in several ways at once, such as by speaker, by word and by listener."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from kaldi_accom.stats.grouped import coded
from kaldi_accom.stats.inference import Estimate


def crossed_mean(values: ArrayLike, factors: Sequence[ArrayLike]) -> Estimate:
    """The error holds for other members of every factor, and a factor with one member is taken as fixed.

    To the variance that independent values would give, each factor adds whatever its groups' totals show
    beyond that. The degrees of freedom are those of the factor that adds most.
    """
    values = np.asarray(values, float)
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else np.nan)
    residuals = (values - values.mean()) / len(values)
    independent = residuals @ residuals * len(values) / (len(values) - 1)
    parts = [(independent, len(values) - 1)]
    for factor in factors:
        totals = np.bincount(coded(factor)[1], residuals)
        if len(totals) > 1:
            between = totals @ totals * len(totals) / (len(totals) - 1)
            parts.append((max(0, between - independent), len(totals) - 1))
    variance = sum(part for part, _ in parts)
    return Estimate(float(values.mean()), float(np.sqrt(variance)), max(parts[1:] or parts)[1])
