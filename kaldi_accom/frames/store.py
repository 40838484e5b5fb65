"""The frames of a batch of recordings on disk: for each track, a sequence for each word.

Parquet has a row for each frame: `track`, `word` (from 0, in the segment table's order) and `f1`, `f2`, ...
An ark has a matrix for each word, under the key `TRACK-WORD`.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa

from kaldi_accom.formats.tables import open_table, write_parts
from kaldi_accom.models.sequences import Sequences, starts_of
from kaldi_accom.pipeline.jobs import Outputs

_GROUP_FRAMES = 1 << 14


def word_key(track_id: str, word: int) -> str:
    return f"{track_id}-{word:06d}"


def write_store(path: Path, tracks: Mapping[str, Sequences], kind: str) -> None:
    if path.suffix == ".ark":
        from kaldi_accom.formats.ark import write_ark

        write_ark(path, _matrices(tracks))
        return
    layout = {track: {"words": len(words), "frames": len(words.frames)} for track, words in tracks.items()}
    write_parts(
        _row_groups(tracks),
        path,
        metadata={"kind": kind, "tracks": json.dumps(layout)},
        compression="none",
        use_dictionary=["track", "word"],
        write_statistics=False,
    )


def read_store(path: Path, track_ids: Sequence[str]) -> dict[str, Sequences]:
    return (_read_ark if path.suffix == ".ark" else _read_parquet)(path, track_ids)


def write_scp(outputs: Outputs, ark: Path, location: str) -> None:
    """The job that indexes an ark. Words without frames are left out, since Kaldi's tools refuse them.

    `location` is the ark's path as text, which makes the job stale when the experiment is moved.
    """
    from kaldi_accom.formats.ark import index_ark, read_ark

    entries = zip(index_ark(ark), read_ark(ark), strict=True)
    lines = (f"{key} {location}:{offset}\n" for (key, offset), (_, matrix) in entries if matrix.size)
    outputs["scp"].write_text("".join(lines), encoding="utf-8")


def _row_groups(tracks: Mapping[str, Sequences]) -> Iterator[pa.Table]:
    """Short tracks share a group, since a group costs more than their frames do."""
    parts = list(tracks.values())
    width = next((own for own in parts if len(own.frames)), parts[0]).frames.shape[1]
    owner = np.repeat(np.arange(len(parts), dtype=np.int32), [len(own.frames) for own in parts])
    word = np.concatenate([np.arange(len(own), dtype=np.int32).repeat(own.lengths) for own in parts])
    firsts = starts_of([len(own.frames) for own in parts])
    fields = [("track", pa.dictionary(pa.int32(), pa.string())), ("word", pa.int32())]
    fields += [(f"f{number + 1}", pa.float32()) for number in range(width)]
    schema = pa.schema([pa.field(name, kind, nullable=False) for name, kind in fields])
    for start in range(0, max(1, len(owner)), _GROUP_FRAMES):
        rows = slice(start, start + _GROUP_FRAMES)
        pieces = [  # joining all the tracks first would double a long recording's memory
            parts[n].frames[max(0, start - firsts[n]) : rows.stop - firsts[n]] for n in np.unique(owner[rows])
        ]
        columns = np.ascontiguousarray(np.concatenate(pieces or [np.zeros((0, width))]).T, dtype=np.float32)
        names = pa.DictionaryArray.from_arrays(owner[rows], list(tracks))
        yield pa.Table.from_arrays([names, word[rows], *columns], schema=schema)


def _read_parquet(path: Path, track_ids: Sequence[str]) -> dict[str, Sequences]:
    with open_table(path) as file:
        layout = json.loads(file.metadata.metadata[b"tracks"])
        stops = dict(zip(layout, accumulate(own["frames"] for own in layout.values()), strict=True))
        first = min(stops[track] - layout[track]["frames"] for track in track_ids)
        stop = max(stops[track] for track in track_ids)
        names = file.schema_arrow.names[1:]
        frames, word = np.empty((stop - first, len(names) - 1), np.float32), np.empty(stop - first, np.int32)
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        for group, end in enumerate(accumulate(sizes)):
            low, high = max(first, end - sizes[group]), min(stop, end)
            if low < high:
                table = file.read_row_group(group, names, use_threads=False)
                numbers, *columns = (c.to_numpy() for c in table.slice(low - end + sizes[group], high - low))
                word[low - first : high - first] = numbers
                frames[low - first : high - first] = np.array(columns).T
    tracks = {}
    for track in track_ids:
        rows = slice(stops[track] - layout[track]["frames"] - first, stops[track] - first)
        lengths = np.bincount(word[rows], minlength=layout[track]["words"])
        tracks[track] = Sequences.from_lengths(frames[rows], lengths)
    return tracks


def _matrices(tracks: Mapping[str, Sequences]) -> Iterator[tuple[str, np.ndarray]]:
    empty = np.zeros((0, 0), np.float32)  # the only empty shape that Kaldi reads
    for track, words in sorted(tracks.items()):
        for index in range(len(words)):
            yield word_key(track, index), words[index] if len(words[index]) else empty


def _read_ark(path: Path, track_ids: Sequence[str]) -> dict[str, Sequences]:
    from kaldi_accom.formats.ark import read_ark

    matrices, width, wanted = defaultdict(list), 0, set(track_ids)
    for key, matrix in read_ark(path):
        width = max(width, matrix.shape[1])
        if (track := key.rpartition("-")[0]) in wanted:
            matrices[track].append(matrix)
    none = np.zeros((0, width), np.float32)
    tracks = {}
    for track in track_ids:
        frames = np.concatenate([none, *filter(len, matrices[track])])
        tracks[track] = Sequences.from_lengths(frames, [len(matrix) for matrix in matrices[track]])
    return tracks
