"""A study's tables as the sections read them: whole, or a speaker at a time."""

from collections import UserDict, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeVar

import pandas as pd

from kaldi_accom.corpus.row import group_by
from kaldi_accom.formats.tables import read_table
from kaldi_accom.report.findings import Findings

Row = dict[str, Any]
T = TypeVar("T")
Source = str | Callable[["Tables"], pd.DataFrame]  # a table's name, or a function that derives one


class Tables(UserDict):
    """DataFrames by name. Each is read from its file, in `data`, when it is first asked for."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings.tables)
        self.findings = findings
        self.viewed: list[str] = []  # the speakers who get a view, those with most to show first
        self._made: dict[Any, Any] = {}
        self._rows: dict[tuple, dict[str, list[Row]]] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._made:
            self._made[name] = read_table(self.data[name])
        return self._made[name]

    def was_read(self, name: str) -> bool:
        return name in self._made

    def once(self, derive: Callable[["Tables"], T]) -> T:
        """What the function gives for these tables, worked out the first time only."""
        if derive not in self._made:
            self._made[derive] = derive(self)
        return self._made[derive]

    def of(self, speaker: str, source: Source, named_in: tuple[str, ...] = ("speaker",)) -> list[Row]:
        """The rows that name a `viewed` speaker. Slicing a DataFrame for each would be far slower."""
        if (source, named_in) not in self._rows:
            table = self[source] if isinstance(source, str) else self.once(source)
            by_name = self._rows[source, named_in] = defaultdict(list)
            for row in records(table[table[list(named_in)].isin(self.viewed).any(axis=1)]):
                for column in named_in:
                    by_name[row[column]].append(row)
        return self._rows[source, named_in][speaker]

    @cached_property
    def speakers(self) -> list[str]:
        """In the sheet's order."""
        return list(self["tracks"]["speaker"].unique())


def records(table: pd.DataFrame) -> list[Row]:
    """As `to_dict("records")`, which is slower on text."""
    names, columns = list(table), (column.tolist() for _, column in table.items())
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def grouped(rows: Iterable[Row], *keys: str) -> dict[Any, list[Row]]:
    """By the value of one key, or by a tuple of several."""
    return group_by(rows, itemgetter(*keys))


def by_p(tests: pd.DataFrame) -> pd.DataFrame:
    return tests.sort_values("p", kind="stable")


def spread(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most this many rows, evenly spaced from the first to the last."""
    if len(table) <= most:
        return table
    return table.iloc[[i * (len(table) - 1) // (most - 1) for i in range(most)]]
