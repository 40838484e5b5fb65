"""Whether the verdicts hold with other words and sounds."""

from collections.abc import Iterator

import pandas as pd

from kaldi_accom.inference.words import NO_EVIDENCE
from kaldi_accom.report.blocks import Block, Column, Section, Table, Text
from kaldi_accom.report.columns import MEASURED, as_verdict, columns_for
from kaldi_accom.report.moves import TEST_KEY, stacked
from kaldi_accom.report.tables import Tables
from kaldi_accom.report.wording import counted


def _side_by_side(tables: Tables) -> pd.DataFrame:
    """A row for each test, and a column for each variant."""
    tests = stacked(tables["robustness"].rename(columns={"variant": "measure"}))
    wide = tests.pivot(index=TEST_KEY, columns="measure", values="verdict")[tests["measure"].unique()]
    return wide.assign(holds=wide.nunique(axis=1) == 1).reset_index()


def _columns(tables: Tables) -> list[Column]:
    variants = [Column(name, name, as_verdict) for name in tables["robustness"]["variant"].unique()]
    return columns_for("speaker partner pair interaction", MEASURED, variants, "holds")


def _of_study(tables: Tables) -> Iterator[Block]:
    tests = tables.once(_side_by_side)
    yield Text(
        f"{tests['holds'].sum():,} of {counted(len(tests), 'verdict')} are the same under every variant."
    )
    telling = tests[~tests["holds"] | (tests["as set"] != NO_EVIDENCE)].sort_values("holds", kind="stable")
    caption = "Each verdict with other words and sounds, but for those that are “no evidence” under all."
    yield Table(caption, telling, tables.once(_columns), "robustness")


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    tests = tables.of(speaker, _side_by_side)
    yield Table("The verdicts with other words and sounds.", tests, tables.once(_columns)[1:])


SECTION = Section("Robustness", ("robustness",), _of_study, _of_speaker)
