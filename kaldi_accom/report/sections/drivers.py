"""The sounds and words that carry each finding."""

from collections.abc import Iterator

import pandas as pd

from kaldi_accom.report.blocks import Block, Column, Section, Table
from kaldi_accom.report.columns import MEASURED, columns_for
from kaldi_accom.report.moves import FOUND, TEST_KEY, moves
from kaldi_accom.report.tables import Tables, grouped, records
from kaldi_accom.report.wording import percent

_MOST_LISTED = 3
_DRIVERS = columns_for(
    "speaker", Column("sound", "sounds"), Column("word", "words"), "partner interaction", MEASURED
)
_CAPTION = (
    "The sounds and words that add most to each move found, with the share of the gap that each accounts "
    "for. Frequent ones weigh more. This describes the move, and is not a further test."
)


def _drivers(tables: Tables) -> pd.DataFrame:
    """A row for each finding, which lists its sounds in one cell and its words in another."""
    tests = tables.once(moves)
    found = tests.loc[tests["verdict"].isin(FOUND) & tests["speaker"].isin(tables.viewed), TEST_KEY]
    rows = []
    for own in grouped(records(found.merge(tables["drivers"])), *TEST_KEY).values():
        finding = own[0]
        for unit, labels in grouped(own, "unit").items():
            shares = (f"{row['label']} ({percent(row['contribution'])})" for row in labels[:_MOST_LISTED])
            finding[unit] = ", ".join(shares)
        rows.append(finding)
    return pd.DataFrame(rows, columns=[*TEST_KEY, "sound", "word"])


def _of_study(tables: Tables) -> Iterator[Block]:
    yield Table(_CAPTION, tables.once(_drivers), _DRIVERS, "drivers")


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    yield Table(_CAPTION, tables.of(speaker, _drivers), _DRIVERS[1:])


SECTION = Section("Sounds and words", ("trends", "drivers"), _of_study, _of_speaker)
