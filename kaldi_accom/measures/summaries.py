"""One speaker's token scores, summed up for a reader: by word, over time, and by what was said.

These describe a move. None of them is a test.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_accom.inference.scores import TokenScores
from kaldi_accom.stats.grouped import coded, means_by

_POINTS = 8  # of a course
_FEWEST_TOKENS, _MOST_DRIVERS = 4, 5


@dataclass(frozen=True)
class Point:
    """The mean place of a run of tokens."""

    time: float  # seconds into the interaction
    position: float
    strangers_mean: float
    strangers_sd: float


@dataclass(frozen=True)
class Driver:
    label: str
    n_tokens: int
    slope: float
    contribution: float  # to the slope of all the tokens


def course(
    scores: TokenScores, partner: int, partners: int, untimed: Sequence[bool]
) -> Iterator[tuple[int, Point]]:
    """Points of each part, as if the same sounds had been said throughout. An untimed part has one."""
    kept = (scores.weight > 0) & np.isfinite(scores.toward[:, partner])
    if not kept.any():
        return
    part, time, weight = scores.part[kept], scores.time[kept], scores.weight[kept]
    places = np.column_stack([scores.toward[:, partner], toward_strangers(scores, partner, partners)])[kept]
    codes = coded(scores.label[kept])[1]
    usual = np.column_stack([means_by(codes, column, weight) for column in places.T])
    places += np.average(places, 0, weight) - usual[codes]
    for number in np.unique(part):
        rows = np.flatnonzero(part == number)
        most = 1 if untimed[number] else _POINTS
        for run in np.array_split(rows, np.clip(len(rows) // _FEWEST_TOKENS, 1, most)):
            position, *others = np.average(places[run], 0, weight[run])
            spread = (np.mean(others), np.std(others, ddof=1)) if len(others) > 1 else (np.nan, np.nan)
            yield int(number), Point(time[run].mean(), position, *spread)


def toward_strangers(scores: TokenScores, partner: int, partners: int) -> np.ndarray:
    """(tokens, strangers), on the scale of the places toward this partner."""
    return scores.toward[:, partners:] * (1 if scores.scale is None else scores.scale[partner])


def drivers(
    labels: np.ndarray, word: np.ndarray, along: np.ndarray, position: np.ndarray, weight: np.ndarray
) -> list[Driver]:
    """The labels that add most to the least-squares slope of `position` on `along`, which rises by 1."""
    names, codes = coded(labels)
    counts = np.bincount(np.unique(word * len(names) + codes) % len(names), minlength=len(names))
    # A label that stands in one word alone shows how that word runs, and no change.
    centred = np.nan_to_num(along - means_by(codes, along, weight)[codes]) * (counts[codes] > 1)
    spread, covariation = (np.bincount(codes, weight * centred * values) for values in (centred, position))
    share = covariation * np.sign(covariation.sum())
    ranked = [code for code in np.argsort(-share) if counts[code] >= _FEWEST_TOKENS and share[code] > 1e-12]
    top = ranked[:_MOST_DRIVERS]
    slopes, contributions = covariation[top] / spread[top], covariation[top] / spread.sum()
    return list(map(Driver, names[top].tolist(), counts[top].tolist(), slopes, contributions))
