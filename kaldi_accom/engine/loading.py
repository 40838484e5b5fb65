"""Reading one speaker's tokens, frames and levels from an experiment's files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, wraps
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

import numpy as np
import pyarrow as pa

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tokens import Tokens
from kaldi_accom.engine.sources import Screened, Source, Store
from kaldi_accom.errors import InputError
from kaldi_accom.formats.file_version import file_version
from kaldi_accom.formats.records import read_record
from kaldi_accom.formats.tables import read_arrow
from kaldi_accom.frames.levels import Levels
from kaldi_accom.frames.store import read_store
from kaldi_accom.measures.protocol import Measure
from kaldi_accom.measures.speech import Speech
from kaldi_accom.models.sequences import Sequences

Content = TypeVar("Content")
Rows = dict[str, np.ndarray]


@dataclass(frozen=True)
class PerTrack:
    """An array for each track of a batch, end to end."""

    tracks: np.ndarray
    stops: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "PerTrack":
        stops = np.cumsum([len(array) for array in arrays.values()])
        return cls(np.array(list(arrays)), stops, np.concatenate(list(arrays.values()) or [np.zeros(0)]))

    @cached_property
    def by_track(self) -> dict[str, np.ndarray]:
        return dict(zip(self.tracks.tolist(), np.split(self.rows, self.stops[:-1]), strict=False))


@dataclass(frozen=True)
class Timing:
    """What a store does not say of its frames."""

    kind: str
    centres: PerTrack  # of each frame, in seconds in the recording
    lengths: PerTrack  # of each word, in frames


def kept_open(read: Callable[[Path], Content]) -> Callable[[Path], Content]:
    """Remembers the last few files, which jobs ask for many times. One that was rewritten is read again."""
    cached = lru_cache(maxsize=12)(lambda path, version: read(path))

    @wraps(read)
    def read_once(path: Path) -> Content:
        return cached(path, file_version(path))

    return read_once


@kept_open
def read_timing(path: Path) -> Timing:
    return cast(Timing, read_record(path, "timing", Timing))


@kept_open
def _read_levels(path: Path) -> PerTrack:
    return cast(PerTrack, read_record(path, "levels", PerTrack))


@kept_open
def _read_by_track(path: Path) -> dict[tuple[str, str], Rows]:
    """A table in which the rows of each `track` and `level` stand together. ("", "") has no rows."""
    table = read_arrow(path, coded=True)
    columns = {name: _values(table[name]) for name in table.column_names}
    track, level = columns.pop("track"), columns.pop("level")
    firsts = np.flatnonzero(np.r_[len(track) > 0, (track[1:] != track[:-1]) | (level[1:] != level[:-1])])
    places = {(track[a], level[a]): slice(a, b) for a, b in pairwise([*firsts, len(track)])}
    places["", ""] = slice(0)
    return {key: {name: column[rows] for name, column in columns.items()} for key, rows in places.items()}


def _values(column: pa.ChunkedArray) -> np.ndarray:
    """Equal texts become one object, which is quick to make, to hash and to compare."""
    if not pa.types.is_dictionary(column.type):
        return column.to_numpy()
    coded = column.combine_chunks()
    return np.array([*coded.dictionary.to_pylist(), None], object)[coded.indices.fill_null(-1).to_numpy()]


def load_tokens(sources: Sequence[Source], level: str) -> Tokens:
    """The segments of one level ("word", "phone" or "other"), track after track."""
    parts = []
    for source in sources:
        track, segments = source.track, _read_by_track(source.segments)
        own = segments.get((track.id, level), segments["", ""])
        values: Rows = {}
        for path in source.values:
            values |= _read_by_track(path).get((track.id, level), {})
        count, time = len(own["label"]), own["start"] + track.offset
        names = np.array([Path(track.audio or track.features).name, track.id], object)
        audio, ids = names[:, None].repeat(count, 1)
        parts.append(
            Tokens(own["label"], own["start"], own["end"], time, audio, ids, own["excluded"], values)
        )
    return Tokens.join(parts)


def load_levels(sources: Sequence[Source]) -> Levels | None:
    """On the interaction's clock. None if any of the tracks has none."""
    parts = []
    for source in sources:
        rows = _read_levels(source.levels).by_track.get(source.track.id) if source.levels else None
        if rows is None:
            return None
        parts.append(rows + np.array([source.track.offset, 0, 0]))
    times, power, clipped = np.concatenate(parts).T
    return Levels(times, power, clipped > 0) if len(times) else None


def load_speech(sources: Sequence[Source]) -> Speech:
    """Every word of one speaker's part, whether or not it is fit for a verdict."""
    stores = cast(dict[Store, list[Source]], group_by(sources, lambda source: source.store))
    frames: dict[str, Sequences] = {}
    times: Rows = {}
    for store, own in stores.items():
        timing = read_timing(store.timing)
        frames |= read_store(store.frames, [source.track.id for source in own])
        times |= {s.track.id: timing.centres.by_track[s.track.id] + s.track.offset for s in own}
    require_alike({own.frames.shape[1] for own in frames.values() if len(own.frames)}, sources)
    track = sources[0].track
    words, phones = load_tokens(sources, "word"), load_tokens(sources, "phone")
    ids = [source.track.id for source in sources]
    whole, centres = Sequences.join([frames[id] for id in ids]), np.concatenate([times[id] for id in ids])
    return Speech(track.speaker, track.interaction, words, phones, whole, centres, timing.kind, track.unit)


def load_usable(part: Screened) -> tuple[Speech, np.ndarray]:
    """The words that are fit for a verdict, and a mask that picks them from all the part's words."""
    speech, usable = load_speech(part.sources), load_reasons(part) == ""
    speech = replace(speech, phones=speech.phones.take(speech.phones.excluded == ""))
    return replace(speech.take(usable), group=part.group, borrowed=part.borrowed), usable


def load_reasons(part: Screened) -> np.ndarray:
    """For each word, why it is not fit for a verdict, or ""."""
    return _values(read_arrow(part.reasons, coded=True)["reason"])


def read_made(path: Any, measure: Measure, method: str) -> Any:
    """What the measure's method returned in an earlier job. A variant returns what its own measure does."""
    kind: Any = type(getattr(measure, "measure", measure))
    return _record(path, file_version(path), measure.name, kind, method)


@lru_cache(maxsize=96)  # all who face one partner have the same strangers
def _record(path: Path, version: object, name: str, kind: Any, method: str) -> Any:
    return read_record(path, name, get_type_hints(getattr(kind, method))["return"])


def require_alike(widths: set[int], sources: Sequence[Source]) -> None:
    if len(widths) > 1:
        track = sources[0].track
        raise InputError(
            f"{track.features or track.audio}: the frames of {track.speaker} meet frames or models of "
            f"another size ({' and '.join(map(str, sorted(widths)))} values). "
            "Make all features and models with one front end."
        )
