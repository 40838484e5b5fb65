"""The prepared corpus as lhotse manifests, written a segment file at a time."""

import gc
import gzip
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.formats.as_wav import wav_command
from kaldi_accom.formats.tables import read_arrow, read_rows
from kaldi_accom.pipeline.jobs import Outputs

_CUSTOM = ("pair", "interaction", "role", "condition", "set", "unit")


@contextmanager
def _without_collecting() -> Iterator[None]:
    """torch's import and the alignments make many objects and no garbage, so a search for any is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # which leaves them all in the oldest generation, where the collector seldom looks
        if was_enabled:
            gc.enable()


with _without_collecting():
    from lhotse import AudioSource, Recording, SupervisionSegment
    from lhotse.supervision import AlignmentItem


def write_manifests(outputs: Outputs, tracks: Path, recordings: Path, segments: Mapping[str, Path]) -> None:
    """A supervision for each track that has audio, with alignments in the recording's time."""
    by_recording = group_by((Track(**row) for row in read_rows(tracks)), lambda track: track.recording)
    heard = (row for row in read_rows(recordings) if row["audio"])
    batches = group_by(heard, lambda row: segments[row["recording"]])

    def supervisions() -> Iterator[SupervisionSegment]:
        for path, batch in batches.items():
            own = [track for row in batch for track in by_recording[row["recording"]]]
            yield from _supervisions(own, read_arrow(path))

    with _without_collecting():
        _write(outputs["recordings"], (_recording(**row) for batch in batches.values() for row in batch))
        _write(outputs["supervisions"], supervisions())


def _write(path: Path, manifests: Iterable[Any]) -> None:
    """With no name or date inside, so that equal manifests are equal files."""
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        for manifest in manifests:
            packed.write(json.dumps(manifest.to_dict(), check_circular=False).encode() + b"\n")


def _recording(recording: str, audio: str, sample_rate: int, channels: int, n_samples: int) -> Recording:
    command = wav_command(Path(audio))
    source = AudioSource("command" if command else "file", list(range(channels)), command or audio)
    return Recording(recording, [source], sample_rate, n_samples, n_samples / sample_rate)


def _supervisions(tracks: Sequence[Track], segments: pa.Table) -> Iterator[SupervisionSegment]:
    segments = segments.filter(pc.equal(segments["excluded"], ""))
    start, end = (segments[name].to_numpy() for name in ("start", "end"))
    columns = segments["label"].to_pylist(), start.tolist(), np.round(end - start, 8).tolist()
    items = list(map(AlignmentItem, *columns))
    # The table is sorted, so each track's level is one run of rows.
    keys = pc.binary_join_element_wise(segments["track"], segments["level"], " ")
    runs = pc.run_end_encode(keys.combine_chunks())
    stops = runs.run_ends.to_pylist()
    aligned = dict(zip(runs.values.to_pylist(), map(slice, [0, *stops], stops), strict=True))
    for track in tracks:
        places = {level: aligned.get(f"{track.id} {level}") for level in ("word", "phone")}
        levels = {level: items[place] for level, place in places.items() if place}
        spoken = " ".join(item.symbol for item in levels.get("word", [])) if track.labels else ""
        yield SupervisionSegment(
            id=track.id,
            recording_id=track.recording,
            start=track.start,
            duration=round(track.end - track.start, 8),
            channel=track.channel,
            text=track.text or spoken or None,
            speaker=track.speaker,
            custom={key: getattr(track, key) for key in _CUSTOM if getattr(track, key)},
            alignment=levels or None,
        )
