"""Where a speaker's words and frames are, as a job's argument."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kaldi_accom.corpus.tracks import NAMES, Track


@dataclass(frozen=True)
class Store:
    """One kind of frames of a batch of recordings."""

    frames: Path
    timing: Path


@dataclass(frozen=True)
class Source:
    """A track's files. It names only those that the job reads, so that no other makes the job stale."""

    track: Track
    segments: Path
    store: Store | None = None
    levels: Path | None = None
    values: tuple[Path, ...] = ()  # tables of values for its words and phones, such as pitch
    others: tuple["Source", ...] = ()  # who was recorded with it; their offsets put them on its clock

    @property
    def names(self) -> dict[str, Any]:
        """Its pair, interaction and speaker, as cells of a table."""
        return {name: getattr(self.track, name) for name in NAMES}


@dataclass(frozen=True)
class Screened:
    """A part whose words have been screened for the verdict."""

    sources: tuple[Source, ...]
    reasons: Path
    group: str
    borrowed: bool
