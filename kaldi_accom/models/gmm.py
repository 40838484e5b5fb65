"""A mixture of Gaussians with diagonal covariances, and how it grows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

LEAST_WEIGHT = 1e-5  # HTK's MINMIX: a component at or below it is defunct
SPLIT_SDS = 0.2
_PARAMETERS = ("weights", "means", "variances")


class Ties(NamedTuple):
    """The names under which a component, its mean and its variance are shared; "" for what is its own."""

    component: str = ""
    mean: str = ""
    variance: str = ""


@dataclass(frozen=True, eq=False)
class Gmm:
    weights: np.ndarray  # (M,)
    means: np.ndarray  # (M, D)
    variances: np.ndarray  # (M, D)
    macro: str = ""  # the name under which models share it as a state
    ties: Mapping[int, Ties] = field(default_factory=dict)  # of the components that have any

    def __post_init__(self) -> None:
        for name in _PARAMETERS:
            values = np.array(getattr(self, name), np.float64)
            values.flags.writeable = False
            object.__setattr__(self, name, values)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    @property
    def live(self) -> np.ndarray:
        return self.weights > LEAST_WEIGHT

    @property
    def mean(self) -> np.ndarray:
        return self.weights @ self.means

    def ties_of(self, component: int) -> Ties:
        return self.ties.get(component, Ties())

    @cached_property
    def gconsts(self) -> np.ndarray:
        """(M,) log of (2π)^D × the determinant."""
        return np.log(2 * np.pi * self.variances).sum(axis=1)


def padded(states: Sequence[Gmm]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(S, M) weights and (S, M, D) means and variances. Smaller states get components of weight 0."""
    weights = np.zeros((len(states), max(map(len, states))))
    means, variances = np.ones((2, *weights.shape, states[0].dimension))
    for row, state in enumerate(states):
        own = row, slice(len(state))
        weights[own], means[own], variances[own] = state.weights, state.means, state.variances
    return weights, means, variances


def stacked(gmms: Sequence[Gmm]) -> dict[str, np.ndarray]:
    """The parameters of mixtures of one size, each with a first axis over the mixtures."""
    return {name: np.array([getattr(gmm, name) for gmm in gmms]) for name in _PARAMETERS}


def unstacked(arrays: Mapping[str, np.ndarray]) -> list[Gmm]:
    parameters = (arrays.get(name, ()) for name in _PARAMETERS)
    return [Gmm(*each) for each in zip(*parameters, strict=True)]


def narrow_limit(states: Sequence[Gmm]) -> float:
    """The GCONST under which HHEd leaves a component of this set unsplit: 4 sd below the mean."""
    gconsts = np.concatenate([state.gconsts[state.live] for state in states])
    return gconsts.mean() - 4 * gconsts.std() - 1e-9  # equal values must not fall below by rounding


def split(gmm: Gmm, components: int, narrow: float = -np.inf) -> Gmm:
    """HHEd's MU: split the heaviest components, first into defunct places, until `components` are live.

    The two halves share nothing with other components.
    """
    extra, ties = max(components - len(gmm), 0), dict(gmm.ties)
    weights = np.pad(gmm.weights, (0, extra))
    means, variances = (np.pad(values, ((0, extra), (0, 0))) for values in (gmm.means, gmm.variances))
    # Each split costs a component 1, more than any weight, so all are split once before any is twice.
    handicap = np.pad(np.where(gmm.gconsts < narrow, float(components), 0.0), (0, extra))
    for new in np.flatnonzero(weights <= LEAST_WEIGHT)[: max(components - gmm.live.sum(), 0)]:
        old = np.argmax(np.where(weights > LEAST_WEIGHT, weights - handicap, -np.inf))
        step = SPLIT_SDS * np.sqrt(variances[old])
        means[new], means[old] = means[old] - step, means[old] + step
        variances[new] = variances[old]
        weights[new] = weights[old] = weights[old] / 2
        handicap[new] = handicap[old] = handicap[old] + 1
        ties = {index: own for index, own in ties.items() if index not in (old, new)}
    return Gmm(weights, means, variances, gmm.macro, ties)
