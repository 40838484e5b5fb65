"""The five comparison sets, weighted to one mix of conditions.

Conditions differ in how variable they are, and the sets draw on them unequally. Unweighted, a set that
happened to be rich in a variable condition would seem to show an effect.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kaldi_accom.replication.repetition.pairs import CONDITIONS, SETS
from kaldi_accom.stats.inference import Estimate
from kaldi_accom.stats.jackknife import jackknife, mean_replicates


@dataclass(frozen=True)
class ComparisonSet:
    """`mean` and `mean_square` are jackknife replicates, and NaN for an empty set."""

    distances: np.ndarray
    weights: np.ndarray  # of each pair; they sum to one
    mean: np.ndarray
    mean_square: np.ndarray
    n_speakers: int
    note: str

    def minus(self, other: "ComparisonSet") -> Estimate:
        """How much further apart its pairs are."""
        return jackknife(self.mean - other.mean, min(self.n_speakers, other.n_speakers))


def comparison_sets(pairs: pd.DataFrame) -> dict[str, ComparisonSet]:
    """From columns `set`, `distance`, `speaker_a`, `speaker_b`, `condition_a` and `condition_b`."""
    speaker_names, speakers = _numbered(pairs, "speaker")
    names, conditions = _numbered(pairs, "condition")
    members = {name: (pairs["set"] == name).to_numpy() for name in SETS}
    mix = _condition_mix({name: conditions[rows] for name, rows in members.items() if rows.any()}, len(names))
    sets = {}
    for name, rows in members.items():
        distances, used = pairs["distance"].to_numpy(float)[rows], mix[conditions[rows]].all(axis=1)
        # The mix is that of the pairs across conditions, so those need no weights.
        strata, shares = (~used, np.array([1.0, 0.0])) if name == CONDITIONS else (conditions[rows, 0], mix)
        strata = strata.astype(int)
        weights = shares[strata] / np.bincount(strata)[strata]
        mean, mean_square = (
            mean_replicates(values, speakers[rows], len(speaker_names), strata, shares)
            for values in (distances, distances**2)
        )
        held = np.isin(np.arange(len(names)), conditions[rows])
        note = _note(names[held & (mix == 0)], names[~held & (mix > 0)])
        note = note if rows.any() else f"Empty. Among the test speakers it takes {SETS[name].need}."
        n_speakers = len(np.unique(speakers[rows][used]))
        sets[name] = ComparisonSet(distances, weights / weights.sum(), mean, mean_square, n_speakers, note)
    return sets


def _numbered(pairs: pd.DataFrame, field: str) -> tuple[np.ndarray, np.ndarray]:
    """The field's values in order, and each pair's (N, 2) places among them."""
    numbers, names = pd.factorize(pairs[[f"{field}_a", f"{field}_b"]].to_numpy().ravel(), sort=True)
    return names, numbers.reshape(-1, 2)


def _condition_mix(conditions: dict[str, np.ndarray], count: int) -> np.ndarray:
    """Each condition's share, from each filled set's (N, 2) conditions.

    A pair across conditions counts half for each. Conditions that some set lacks get no share, unless that
    would empty a set: the comparison is then made with what each has.
    """
    if not conditions:
        return np.zeros(count)
    basis = conditions.get(CONDITIONS, np.concatenate(list(conditions.values())))
    everywhere = np.all([np.isin(np.arange(count), held) for held in conditions.values()], axis=0)
    shared = basis[everywhere[basis].all(axis=1)]
    mix = np.bincount((shared if len(shared) else basis).ravel(), minlength=count).astype(float)
    if not all(mix[held].all(axis=1).any() for held in conditions.values()):
        mix = np.ones(count)
    return mix / mix.sum()


def _note(dropped: np.ndarray, lacking: np.ndarray) -> str:
    notes = []
    if len(dropped):
        notes.append(
            f"Pairs in {', '.join(dropped)} have no weight, since another set has none to match them."
        )
    if len(lacking):
        notes.append(
            f"It has no pair in {', '.join(lacking)}, so its mix of conditions is not that of the others."
        )
    return " ".join(notes)
