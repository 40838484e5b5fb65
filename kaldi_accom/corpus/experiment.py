"""An experiment folder: where everything is, and what it was asked to do."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.formats.tables import read_columns, read_rows
from kaldi_accom.settings.studies import Settings


@dataclass
class Experiment:
    """Tracks and covariates can be asked for once `prepare` has written them."""

    study: str
    sheet: Path
    root: Path
    settings: Settings

    @property
    def vowels_file(self) -> Path:
        """Text columns `label` and `vowel`: the phone labels that are vowels."""
        return self.root / "data" / "vowels.parquet"

    @property
    def tracks_file(self) -> Path:
        """A row for each track, with the fields of `Track`, in the sheet's order."""
        return self.root / "data" / "tracks.parquet"

    @property
    def covariates_file(self) -> Path:
        """Text columns `track`, `name` and `value`: the sheet's filled cells in columns of the user's own."""
        return self.root / "data" / "covariates.parquet"

    @property
    def notes_file(self) -> Path:
        """A text column `note`: what the reader of the report should know about the corpus."""
        return self.root / "data" / "notes.parquet"

    def segments_file(self, batch: str) -> Path:
        return self.root / "data" / "segments" / f"{batch}.parquet"

    def features_file(self, batch: str) -> Path:
        return self.root / "features" / f"{batch}.{self.settings.store}"

    def work_file(self, folder: str, name: str, suffix: str = "parquet") -> Path:
        """A file that passes from one job to another."""
        return self.root / "work" / folder / f"{name}.{suffix}"

    def table_parts(self, name: str, *tables: str) -> dict[str, Path]:
        """What the job for `name` adds to each of these tables."""
        return {table: self.work_file(table, name) for table in tables}

    def table_file(self, name: str) -> Path:
        """The exact, typed form of `results/NAME.csv`."""
        return self.work_file("tables", name)

    def table_files(self, *names: str) -> dict[str, Path]:
        return {name: self.table_file(name) for name in names}

    @cached_property
    def tracks(self) -> list[Track]:
        columns = read_columns(self.tracks_file)
        return [Track(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]

    @cached_property
    def recordings(self) -> dict[str, list[Track]]:
        return self.tracks_by("recording")

    @cached_property
    def batches(self) -> dict[str, list[Track]]:
        """The tracks that share a job and its files: those of one recording, or of many small ones."""
        return self.tracks_by("batch")

    @cached_property
    def covariates(self) -> dict[str, dict[str, str]]:
        """Track id → covariate → value."""
        values: dict[str, dict[str, str]] = {track.id: {} for track in self.tracks}
        for row in read_rows(self.covariates_file):
            values[row["track"]][row["name"]] = row["value"]
        return values

    def tracks_by(self, field: str) -> dict[str, list[Track]]:
        return group_by(self.tracks, attrgetter(field))
