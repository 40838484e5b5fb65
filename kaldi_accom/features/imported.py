"""Frames that a lab brings, named in the sheet's `features` column.

A cell is an HTK parameter file, a Kaldi matrix (`feats.ark:1234`, `feats.ark:KEY`, `feats.scp:KEY` or a file
of its own), or a piece list: a `.json` file in which `import` puts utterances' matrices at their times.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kaldi_accom.errors import InputError
from kaldi_accom.features.clock import FrameClock
from kaldi_accom.formats.ark import index_ark, is_matrix_file
from kaldi_accom.formats.file_version import file_version
from kaldi_accom.formats.htk_labels import UNITS_PER_SECOND
from kaldi_accom.formats.htk_parameters import read_parameters
from kaldi_accom.formats.kaldi_tables import Line, Place, command_in, find_listed, read_kaldi_table
from kaldi_accom.settings.groups import FeatureSettings

if TYPE_CHECKING:
    from kaldi_accom.corpus.tracks import Track

PIECES_VERSION = 1
_KEYED = re.compile(r"(.*\.(?:scp|ark)):(\S+)")


@dataclass(frozen=True)
class Piece:
    """A matrix whose first frame begins at `start` seconds in the recording."""

    features: str
    start: float = 0.0
    end: float | None = None
    frame_shift: float = 0.0  # 0 is "not known"

    @property
    def whole(self) -> bool:
        """Whether it has no times of its own, and so is taken for the whole recording's."""
        return (self.start, self.end) == (0, None)


@dataclass(frozen=True, eq=False)
class PiecewiseClock(FrameClock):
    """Frames with gaps between them: frame i begins at sample `starts[i]`, counted from the origin."""

    starts: np.ndarray

    def centres(self, frames: ArrayLike) -> np.ndarray:
        return (self.starts[np.asarray(frames)] + self.window / 2) / self.sample_rate

    def spans(
        self, start: ArrayLike, end: ArrayLike, n_frames: int, origin: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        centres = self.starts[:n_frames] + self.window / 2 + self.samples(origin)
        first, stop = (np.searchsorted(centres, self.samples(seconds)) for seconds in (start, end))
        return first, np.maximum(first, stop)


def resolve(cell: str, sheet_folder: Path) -> str:
    """The cell with an absolute path."""
    _refuse_command(cell, "`features`")
    return str(sheet_folder.absolute() / cell.replace("\\", "/"))


def source_files(features: str) -> list[Path]:
    """Every file that the frames depend on."""
    files = [_place(piece.features).path for piece in _pieces(features)]
    return list(dict.fromkeys([_named_file(features), *files]))


def covered_seconds(features: str, settings: FeatureSettings) -> float:
    """The seconds that the frames may have been made from: the last shift of audio makes no frame."""
    last = max(_pieces(features), key=lambda piece: piece.end or piece.start)
    frames, shift, _ = _read_piece(last, settings)
    return max(last.end or 0, last.start + len(frames) * shift + settings.frame_length)


def read_imported(track: Track, settings: FeatureSettings) -> tuple[np.ndarray, FrameClock, float, str]:
    """Frames (frames, dimensions) as float32, their clock, its origin in seconds, and HTK's kind name."""
    return read_frames(track.features, track.audio, (track.start, track.end), settings)


def read_frames(
    features: str, audio: str, part: tuple[float, float] | None, settings: FeatureSettings
) -> tuple[np.ndarray, FrameClock, float, str]:
    """As `read_imported`. The audio, if there is any, shows which clock the frames were made on."""
    from kaldi_accom.formats.audio import audio_info

    read = [(piece, *_read_piece(piece, settings)) for piece in _pieces(features)]
    read = [each for each in read if len(each[1])]
    if len({(frames.shape[1], shift, kind) for _, frames, shift, kind in read}) != 1:
        raise InputError(
            f"{features} holds no frames, or frames of several sizes. Make the features again, all alike."
        )
    pieces, matrices, (shift, *_), (kind, *_) = zip(*read, strict=True)
    length, rate = settings.frame_length, UNITS_PER_SECOND
    clocks = [FrameClock(rate, max(1, round(shift * rate)), round(length * rate))]
    layouts: list[Sequence[Piece]] = [pieces]
    if audio:
        # HTK and Kaldi cut the shift down to whole samples: 10 ms at 22.05 kHz drifts 1.4 s in ten minutes.
        info = audio_info(audio)
        rate = info.sample_rate
        clocks.insert(0, FrameClock(rate, max(1, int(shift * rate + 1e-6)), int(length * rate + 1e-6)))
        if len(pieces) == 1 and pieces[0].whole:  # or of just the row's part: the frame count tells
            spans = [(0.0, info.seconds), *([part] if part else [])]
            layouts = [[replace(pieces[0], start=start, end=end)] for start, end in spans]
    options = [(clock, layout) for clock in clocks for layout in layouts]
    clock, layout = min(options, key=lambda option: round(_misfits(option[0], option[1], matrices).sum(), 3))
    _check_fit(clock, layout, matrices)
    if len(layout) == 1:
        return matrices[0], clock, layout[0].start, kind
    return *_joined(clock, layout, matrices), 0.0, kind


def write_pieces(path: Path, pieces: Sequence[Piece]) -> None:
    lines = ",\n".join(json.dumps(asdict(piece)) for piece in pieces)
    path.write_text(f'{{"version": {PIECES_VERSION}, "pieces": [\n{lines}\n]}}\n', encoding="utf-8")


def _pieces(features: str) -> list[Piece]:
    if not features.endswith(".json"):
        return [Piece(features)]
    path = Path(features)
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != PIECES_VERSION or not stored["pieces"]:
            raise ValueError(f"version {stored['version']}, with {len(stored['pieces'])} pieces")
        pieces = [
            Piece(
                str(path.parent / piece["features"]),
                float(piece["start"]),
                None if piece["end"] is None else float(piece["end"]),
                float(piece["frame_shift"]),
            )
            for piece in stored["pieces"]
        ]
        times = [time for each in pieces for time in (each.start, each.end or 0, each.frame_shift)]
        if not all(0 <= time < 1e6 for time in times):
            raise ValueError("a time is impossible")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not a piece list of version {PIECES_VERSION} ({error}). Import the corpus again."
        ) from error
    return sorted(pieces, key=lambda piece: piece.start)


def _named_file(features: str) -> Path:
    keyed = _KEYED.fullmatch(features)
    return Path(keyed[1]) if keyed else Place.parse(features).path


def _place(features: str) -> Place:
    place, keyed = Place.parse(features), _KEYED.fullmatch(features)
    path = _named_file(features)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Restore it, or correct the `features` column.")
    if path.suffix not in (".scp", ".ark") or (path.suffix == ".ark" and place.offset is not None):
        return place
    lines = _index(path, file_version(path))
    key = keyed[2] if keyed else next(iter(lines)) if len(lines) == 1 else ""
    if key not in lines:
        raise InputError(
            f'{path} has {len(lines)} matrices, and none called "{key}". '
            f"In the `features` column, name one as {path.name}:{next(iter(lines), 'KEY')}."
        )
    line = lines[key]
    _refuse_command(line.value, line.where)
    listed = Place.parse(line.value)
    return replace(listed, path=find_listed(listed.path, path, line.where))


@lru_cache(maxsize=8)
def _index(path: Path, version: object) -> dict[str, Line]:
    if path.suffix == ".scp":
        return read_kaldi_table(path)
    return {key: Line(f"{path}:{offset}", str(path)) for key, offset in index_ark(path)}


def _refuse_command(value: str, where: str) -> None:
    if command_in(value) is not None:
        raise InputError(
            f'{where}: "{value}" is a command, and a study runs none. '
            "`kaldi-accom import kaldi --allow-commands` runs it once and saves its output."
        )


def _read_piece(piece: Piece, settings: FeatureSettings) -> tuple[np.ndarray, float, str]:
    """The frames, the seconds between them, and their kind."""
    place = _place(piece.features)
    if place.offset is not None or place.ranges or is_matrix_file(place.path):
        frames, stated, kind = place.read(), piece.frame_shift, "USER"
    else:
        parameters = read_parameters(place.path)
        frames, stated, kind = parameters.frames, parameters.period / UNITS_PER_SECOND, parameters.kind
    if frames.ndim != 2 or kind == "WAVEFORM":
        raise InputError(
            f"{place} is a vector or a waveform. `features` needs a matrix with a row for each frame."
        )
    if not (np.abs(frames) < 1e18).all():  # beyond that, a square overflows float32
        raise InputError(f"{place} holds values that are NaN, infinite or huge. Make the features again.")
    if not (shift := settings.frame_shift or stated):
        raise InputError(
            "Kaldi matrices do not say how far apart their frames are. "
            "Give the seconds, as in --set frame_shift=0.01."
        )
    return frames.astype(np.float32, copy=False), shift, kind


def _misfits(clock: FrameClock, pieces: Sequence[Piece], matrices: Sequence[np.ndarray]) -> np.ndarray:
    """By how many seconds each piece's frames miss its end."""
    ends = np.array([np.nan if piece.end is None else piece.end - piece.start for piece in pieces])
    counts = np.array([len(each) for each in matrices])
    covered = ((counts - 0.5) * clock.shift + clock.window) / clock.sample_rate
    return np.nan_to_num(np.abs(covered - ends))


def _check_fit(clock: FrameClock, pieces: Sequence[Piece], matrices: Sequence[np.ndarray]) -> None:
    """A wrong frame shift, or another recording's frames, would give every word the wrong frames."""
    slack = 0.05 + (clock.window + 3 * clock.shift) / clock.sample_rate
    for piece, frames, misfit in zip(pieces, matrices, _misfits(clock, pieces, matrices), strict=True):
        if misfit > slack:
            seconds = (piece.end or 0) - piece.start
            raise InputError(
                f"{piece.features} has {len(frames)} frames for {seconds:.2f} s of audio: one every "
                f"{seconds / len(frames):.3g} s, not every {clock.shift / clock.sample_rate:.3g} s. "
                "Correct the setting `frame_shift`, or check that these are this recording's features."
            )


def _joined(
    clock: FrameClock, pieces: Sequence[Piece], matrices: Sequence[np.ndarray]
) -> tuple[np.ndarray, PiecewiseClock]:
    """Where utterances overlap, the earlier one's frames are used, so that no moment counts twice."""
    starts, kept, reached = [], [], -np.inf
    for piece, frames in zip(pieces, matrices, strict=True):
        begins = clock.samples(piece.start) + clock.shift * np.arange(len(frames))
        skipped = np.searchsorted(begins, reached + clock.shift / 2)
        starts.append(begins[skipped:])
        kept.append(frames[skipped:])
        reached = max(reached, begins[-1])
    piecewise = PiecewiseClock(clock.sample_rate, clock.shift, clock.window, np.concatenate(starts))
    return np.concatenate(kept), piecewise
