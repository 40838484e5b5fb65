"""Lining up what was recognised with what was said, at the costs and with the tie-breaks of HResults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

MAX_CELLS = 100_000_000
Pair = tuple[str | None, str | None]  # what was said, and what was recognised


@dataclass(frozen=True)
class Errors:
    hits: int = 0
    deletions: int = 0
    substitutions: int = 0
    insertions: int = 0
    sentences: int = 0
    right_sentences: int = 0

    @classmethod
    def of(cls, pairs: list[Pair]) -> Self:
        hits = sum(said == heard for said, heard in pairs)
        deleted, inserted = sum(heard is None for _, heard in pairs), sum(said is None for said, _ in pairs)
        substituted = len(pairs) - hits - deleted - inserted
        return cls(hits, deleted, substituted, inserted, 1, int(hits == len(pairs)))

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def words(self) -> int:
        return self.hits + self.deletions + self.substitutions

    def percent(self, count: int) -> float:
        return percent(count, self.words)

    @property
    def correct(self) -> float:
        return self.percent(self.hits)

    @property
    def accuracy(self) -> float:
        return self.percent(self.hits - self.insertions)


def percent(count: int, total: int) -> float:
    """In single precision, as HResults rounds it."""
    return float(np.float32(100 * count / total)) if total else float("nan")


def line_up(said: Sequence[str], heard: Sequence[str], nist: bool) -> list[Pair]:
    """The cheapest edit. A gap costs 7 and a substitution 10 or, by NIST's rule, 3 and 4."""
    gap, change = (3, 4) if nist else (7, 10)
    numbers = {word: number for number, word in enumerate(said)}
    same = np.equal.outer([numbers.get(word, -1) for word in heard], [numbers[word] for word in said])
    # With the cost of a gap taken off for every step, gaps are free, and a row is a running minimum.
    steps = np.where(same, np.int8(-2 * gap), np.int8(change - 2 * gap))
    costs = np.zeros((len(heard) + 1, len(said) + 1), np.int32)
    for above, row, step in zip(costs, costs[1:], steps, strict=False):
        np.minimum.accumulate(np.minimum(above[:-1] + step, above[1:]), out=row[1:])
    pairs: list[Pair] = []
    i, j = len(heard), len(said)
    while i or j:
        cost = costs.item(i, j)
        deletes = bool(j) and costs.item(i, j - 1) == cost
        if i and j and costs.item(i - 1, j - 1) + steps.item(i - 1, j - 1) == cost and not (nist and deletes):
            pairs.append((said[j := j - 1], heard[i := i - 1]))
        else:
            pairs.append((said[j := j - 1], None) if deletes else (None, heard[i := i - 1]))
    return pairs[::-1]
