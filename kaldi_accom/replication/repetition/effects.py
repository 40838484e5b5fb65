"""What the comparison sets show: the paper's orderings, and the effect sizes of its equation 3."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.replication.repetition.comparisons import ComparisonSet
from kaldi_accom.replication.repetition.pairs import CONDITIONS, REPEATS, SPEAKERS, TEXTS, TEXTS_LINEAR
from kaldi_accom.stats.inference import LEVEL, Estimate
from kaldi_accom.stats.jackknife import jackknife

Sets = Mapping[str, ComparisonSet]

# (larger, smaller): the paper's five checks of the distance, then its comparison of condition with speaker.
ORDERINGS = (
    (TEXTS, REPEATS),
    (SPEAKERS, REPEATS),
    (TEXTS, SPEAKERS),
    (TEXTS_LINEAR, SPEAKERS),
    (CONDITIONS, REPEATS),
    (SPEAKERS, CONDITIONS),
)
CHANGES = {"condition": CONDITIONS, "speaker": SPEAKERS, "text": TEXTS}
COLUMNS = (
    *("effect", "kind", "estimate", "ci_low", "ci_high", "p", "verdict", "squared"),
    *("t_paper", "p_paper", "chance", "n_speakers"),
)


def comparisons_table(sets: Sets) -> pd.DataFrame:
    rows = []
    for name, pairs in sets.items():
        mean, n = jackknife(pairs.mean, pairs.n_speakers), len(pairs.distances)
        spread = 1 - pairs.weights @ pairs.weights  # (n − 1) / n for equal weights
        variance = pairs.weights @ (pairs.distances - mean.value) ** 2
        sd = math.sqrt(variance / spread) if n and spread > 0 else math.nan
        unweighted = pairs.distances.mean() if n else math.nan
        rows.append((name, n, mean.value, sd, mean.low, mean.high, unweighted, pairs.n_speakers, pairs.note))
    columns = ["set", "n", "mean", "sd", "ci_low", "ci_high", "mean_unweighted", "n_speakers", "note"]
    return pd.DataFrame(rows, columns=columns)


def effects_table(sets: Sets) -> pd.DataFrame:
    rows = [*(_ordering(sets, larger, smaller) for larger, smaller in ORDERINGS), *_sizes(sets)]
    return pd.DataFrame(rows, columns=COLUMNS).fillna({"verdict": ""})


def signed_root(square: float) -> float:
    return math.copysign(math.sqrt(abs(square)), square)


def _ordering(sets: Sets, larger: str, smaller: str) -> dict[str, Any]:
    above, below = sets[larger], sets[smaller]
    gap, paper = above.minus(below), _pooled_difference(above.distances, below.distances)
    return gap.cells() | {
        "effect": f"{larger} > {smaller}",
        "kind": "ordering",
        "verdict": ("holds" if gap.value > 0 else "fails") if gap.p < LEVEL else "inconclusive",
        "t_paper": paper.value / paper.se if paper.se > 0 else math.nan,
        "p_paper": paper.p,
        "chance": _chance_larger(above, below),
        "n_speakers": min(above.n_speakers, below.n_speakers),
    }


def _pooled_difference(a: np.ndarray, b: np.ndarray) -> Estimate:
    """Student's two-sample test, which takes pairs to be independent."""
    dof = len(a) + len(b) - 2
    if not (len(a) and len(b) and dof):
        return Estimate()
    variance = (len(a) * a.var() + len(b) * b.var()) / dof
    return Estimate(a.mean() - b.mean(), math.sqrt(variance * (1 / len(a) + 1 / len(b))), dof)


def _chance_larger(above: ComparisonSet, below: ComparisonSet) -> float:
    """That a pair drawn by weight from one set is further apart than one from the other. Ties count half."""
    if not (len(above.distances) and len(below.distances)):
        return math.nan
    order = np.argsort(below.distances)
    under = np.append(0, np.cumsum(below.weights[order]))
    places = (np.searchsorted(below.distances[order], above.distances, side) for side in ("left", "right"))
    return float(above.weights @ sum(under[place] for place in places) / 2)


def _sizes(sets: Sets) -> Iterator[dict[str, Any]]:
    """Δ² = D²(set) − D²(repetitions) for each change, then Δ for condition as a share of the others."""
    repeats = sets[REPEATS]
    squares = {"repetition": (repeats.mean_square, repeats.n_speakers)}
    for change, name in CHANGES.items():
        n_speakers = min(sets[name].n_speakers, repeats.n_speakers)
        squares[change] = sets[name].mean_square - repeats.mean_square, n_speakers
        yield _size(f"delta_{change}", "size", *squares[change])
    condition, n_condition = squares.pop("condition")
    for change, (square, n_speakers) in squares.items():
        # A share of something that may be nothing has no meaning.
        divisor = square if (square > 0).all() else np.nan
        yield _size(f"condition_over_{change}", "ratio", condition / divisor, min(n_speakers, n_condition))


def _size(effect: str, kind: str, squares: np.ndarray, n_speakers: int) -> dict[str, Any]:
    """The interval is made for the square, which may be negative, and keeps its sign under the root."""
    square = jackknife(squares, n_speakers)
    return {
        "effect": effect,
        "kind": kind,
        "estimate": signed_root(square.value),
        "ci_low": signed_root(square.low),
        "ci_high": signed_root(square.high),
        "p": square.p if kind == "size" else math.nan,
        "squared": square.value,
        "n_speakers": n_speakers,
    }
