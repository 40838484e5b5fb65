"""What the plan asks of an analysis that runs beside the verdict, such as a paper's own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from kaldi_accom.designs.contrast import Contrast
from kaldi_accom.engine.outline import Outline
from kaldi_accom.measures.protocol import Measure
from kaldi_accom.pipeline.jobs import Job

if TYPE_CHECKING:
    from kaldi_accom.engine.verdict_plan import VerdictPlan


class Analysis:
    """It gives its jobs for each of four stages. Everything here has a default that adds nothing."""

    # The names of tables that its jobs write to `exp.table_file(NAME)`:
    tables: Sequence[str] = ()  # to be published as results/NAME.csv
    speaker_columns: Sequence[str] = ()  # for trends.csv, keyed by pair, interaction, speaker and partner
    overall_rows: Sequence[str] = ()  # for overall.csv

    def __init__(self, outline: Outline, verdict: VerdictPlan | None) -> None:
        """In a study with a design, `verdict` knows the strangers and the usable words after `features`."""
        self.outline, self.exp, self.verdict = outline, outline.exp, cast("VerdictPlan", verdict)
        self.settings: Any = outline.exp.settings

    def check(self) -> None:
        """Refuses, before any work is done, settings that cannot work here."""

    def describe(self) -> str:
        """What it does with these settings, for the report's methods. It is asked after `analyze`."""
        return ""

    def features(self) -> Iterable[Job]:
        """These follow the study's frames, and the screening of its words."""
        return []

    def train(self) -> Iterable[Job]:
        return []

    def score(self) -> Iterable[Job]:
        return []

    def analyze(self) -> Iterable[Job]:
        """These follow the verdicts, which they may read from `exp.table_file("verdicts")`."""
        return []

    def report_tables(self) -> dict[str, Path]:
        """Any further tables that the report needs."""
        return {}

    def measures(self) -> Sequence[Measure]:
        """Further measures, whose verdicts go to measures.csv and measures_overall.csv."""
        return []

    def token_values(self, batch: str) -> Sequence[Path]:
        """Tables from its `features` jobs, whose columns become `Tokens.values`.

        Beside `track` and `level`, each has a row for every word or phone of those tracks, in their order.
        """
        return []

    def word_columns(self, contrast: Contrast) -> Sequence[Path]:
        """Columns for words.parquet from its `score` jobs: for each target, every word of every part."""
        return []

    def exclusions(self) -> Sequence[Path]:
        """Rows for excluded.csv."""
        return []
