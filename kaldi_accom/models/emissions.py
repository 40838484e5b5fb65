"""Log densities and moments of many Gaussian mixtures at once, as two matrix products.

With y = x − centre, a diagonal Gaussian's log density is linear in (y, y², 1), and the statistics that
re-estimate it are weighted sums of the same three.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import NamedTuple, Self

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.models.gmm import LEAST_WEIGHT, Gmm, padded

_ABSENT = -1e30  # the log density of padding and of defunct components
_MANY_STATES = 16
_CACHED_VALUES = 1 << 19
# The three terms cancel, losing about ε × Σ (mean − centre)² / variance. These bound that sum.
_FLOAT32_SPREAD, _FLOAT64_SPREAD = 2e4, 1e13
_kernels = cache(lambda: import_module("kaldi_accom.models.mixture_kernels"))  # numba is slow to start


class Densities(NamedTuple):
    """One block of T frames under S states of M components. Where M is 1, the last two are not worked out."""

    frames: np.ndarray  # (T, D)
    powers: np.ndarray  # (2D + 1, T): y, y², 1
    log_b: np.ndarray  # (S, T)
    relative: np.ndarray  # (S, M, T): weighted densities, the state's best being 1
    totals: np.ndarray  # (S, T): their sum over components


class Emissions(NamedTuple):
    centre: np.ndarray  # (D,)
    coefficients: np.ndarray  # (S, M, 2D + 1)
    weights: np.ndarray  # (S, M), with 1 for an absent component
    compiled: bool  # numpy takes a third longer than the kernels, but spares a short job numba's start

    def take(self, states: np.ndarray) -> Self:
        coefficients, weights = self.coefficients.take(states, 0), self.weights.take(states, 0)
        return type(self)(self.centre, coefficients, weights, self.compiled)

    @property
    def values_per_frame(self) -> int:
        states, components, terms = self.coefficients.shape
        return states * components + terms

    @property
    def block_frames(self) -> int:
        """Few enough to stay in cache, and enough to hide the cost of calling numpy."""
        return min(max(_CACHED_VALUES // self.values_per_frame, 250), 8000)

    def evaluate(self, frames: np.ndarray) -> Densities:
        states, components, terms = self.coefficients.shape
        if frames.shape[1:] != self.centre.shape:
            raise ValueError(
                f"Frames of shape {frames.shape} do not fit models of {len(self.centre)} values."
            )
        # One allocation, which the C library keeps for the next block; fresh pages would double the time.
        space = np.empty((terms + states * components, len(frames)), self.centre.dtype)
        powers, log_densities = space[:terms], space[terms:]
        relative = log_densities.reshape(states, components, len(frames))
        expand = _kernels().expand if self.compiled else _expand
        expand(frames := np.ascontiguousarray(frames, np.float32), self.centre, powers)
        np.matmul(self.coefficients.reshape(-1, terms), powers, out=log_densities)
        if components == 1:
            return Densities(frames, powers, log_densities, relative, log_densities)
        best, totals = np.empty((2, states, len(frames)), relative.dtype)
        (_kernels().exponentiate if self.compiled else _exponentiate)(relative, best, totals)
        best += np.log(totals)
        return Densities(frames, powers, best, relative, totals)

    def add_moments(
        self,
        moments: np.ndarray,
        rows: np.ndarray,
        densities: Densities,
        occupancy: np.ndarray,
        least_share: float,
        hard: bool = False,
    ) -> None:
        """Adds to `moments[rows]` the powers, weighted by each component's share of the (S, T) occupancy.

        Shares up to `least_share` count as none. With `hard`, as in HInit, the component with the highest
        density takes all, whatever its weight. This uses up `densities.relative`.
        """
        frames, powers, _, shares, totals = densities
        states, components, count = shares.shape
        if states >= _MANY_STATES and not hard:
            least = float(least_share)
            _kernels().add_sparsely(frames, self.centre, shares, totals, occupancy, least, rows, moments)
            return
        if components == 1:
            moments[rows, 0] += (occupancy * (occupancy > least_share)) @ powers.T
            return
        if hard:
            nearest = (shares / self.weights[..., None]).argmax(axis=1)
            shares[:], totals = np.arange(components)[:, None] == nearest[:, None], np.ones_like(totals)
        (_kernels().share_out if self.compiled else _share_out)(shares, occupancy / totals, least_share)
        sums = shares.reshape(states * components, count) @ powers.T
        moments[rows] += sums.reshape(states, components, -1)

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """(S, T) float32 for any number of frames."""
        log_b = np.empty((len(self.coefficients), len(frames)), np.float32)
        step = self.block_frames
        for start in range(0, len(frames), step):
            log_b[:, start : start + step] = self.evaluate(frames[start : start + step]).log_b
        return log_b


def emissions_of(states: Sequence[Gmm], compiled: bool = True) -> Emissions:
    weights, means, variances = padded(states)
    live = weights > LEAST_WEIGHT
    centre = np.mean([state.mean for state in states], axis=0).astype(np.float32)
    offsets, precisions = means[live] - centre, 1 / variances[live]
    distances = (offsets**2 * precisions).sum(axis=1)
    if distances.max() > _FLOAT64_SPREAD:
        raise InputError("A model has variances too small to compute with. Train it with a variance floor.")
    gconsts = np.log(2 * np.pi * variances[live]).sum(axis=1)
    constants = np.log(weights[live]) - 0.5 * (gconsts + distances)
    dtype = np.float32 if distances.max() < _FLOAT32_SPREAD else np.float64
    coefficients = np.zeros((*weights.shape, 2 * len(centre) + 1), dtype)
    coefficients[..., -1] = _ABSENT
    coefficients[live] = np.column_stack([offsets * precisions, -0.5 * precisions, constants])
    weights = np.where(live, weights, 1).astype(np.float32)
    return Emissions(centre.astype(dtype), coefficients, weights, compiled)


def _expand(frames: np.ndarray, centre: np.ndarray, powers: np.ndarray) -> None:
    np.square(np.subtract(frames.T, centre[:, None], out=powers[: len(centre)]), out=powers[len(centre) : -1])
    powers[-1] = 1


def _exponentiate(values: np.ndarray, best: np.ndarray, totals: np.ndarray) -> None:
    values.max(axis=1, out=best)
    np.exp(np.subtract(values, best[:, None], out=values), out=values).sum(axis=1, out=totals)


def _share_out(values: np.ndarray, scales: np.ndarray, least: float) -> None:
    values *= scales[:, None]
    values *= values > least
