"""The sound of m4a, mp4, mov, webm, wma and the like, through PyAV.

Samples are counted, because timestamps are rounded or jitter. Timestamps only show where sound is missing,
as when a call's participant is muted, and that time is filled with silence.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.extras import require
from kaldi_accom.formats.file_version import file_version
from kaldi_accom.formats.sound_files import cut_short

# MP4 and QuickTime, Matroska and WebM, Windows Media, AVI, AMR, and bare AAC.
_MAGIC = re.compile(
    rb"....(ftyp|moov|mdat|wide|free|skip)|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75"
    rb"|RIFF....AVI |#!AMR|\xff[\xf0\xf1\xf8\xf9]",
    re.DOTALL,
)
# FFmpeg also knows playlists, which would have it open other files and addresses.
_ONLY_RECORDINGS = {"format_whitelist": "mov,matroska,asf,avi,amr,aac", "protocol_whitelist": "file"}
GAP = 0.1  # seconds of missing sound that are no jitter
LONGEST = 100 * 3600  # seconds: a later timestamp is damage
_RUN_UP = 0.5  # seconds that a codec is given to settle after a seek


def is_media(header: bytes) -> bool:
    return bool(_MAGIC.match(header))


@dataclass(frozen=True)
class _Index:
    """A track's length, and a packet about every second from which decoding can start again."""

    length: int
    packets: list[tuple[int, int | None]]  # timestamp, and place in the file
    reached: np.ndarray  # the sample that follows each of them


class _Track:
    """One audio stream, decoded forward from where it was last read."""

    def __init__(self, path: Path, container: Any, number: int) -> None:
        self.path, self.container, self.stream = path, container, container.streams[number]
        self.sample_rate, self.channels = self.stream.rate, self.stream.channels
        self.origin = (container.start_time or 0) / 1e6
        self.reached = 0  # the sample that follows the last decoded one
        self.pieces = self._pieces(container.demux(self.stream))
        self.held: list[tuple[int, np.ndarray]] = []  # decoded and still wanted: (first sample, samples)
        self.next = 0  # what lies before this sample has been let go

    def index(self) -> _Index:
        return _index(self.path, self.stream.index, file_version(self.path))

    def read(self, first: int, count: int) -> np.ndarray:
        if first < self.next or first > self.reached + 5 * self.sample_rate:
            self._seek(first)
        self.next = stop = first + count
        while self.reached < stop and (piece := next(self.pieces, None)):
            if self.reached > first:
                self.held.append((piece[0], self._samples(piece[1])))
        block = np.zeros((self.channels, max(0, min(stop, self.reached) - first)), np.float32)
        for at, samples in self.held:
            part = samples[:, max(0, first - at) : max(0, stop - at)]
            block[:, max(0, at - first) :][:, : part.shape[1]] = part
        self.held = [(at, samples) for at, samples in self.held if at + samples.shape[1] > stop]
        return np.multiply(block.T, np.float32(32768), order="C")

    def _pieces(self, packets: Iterator[Any]) -> Iterator[tuple[int, Any, Any]]:
        """(first sample, frame, the packet if this frame is its last)."""
        for packet in packets:
            frames = packet.decode()
            for frame in frames:
                if frame.sample_rate != self.sample_rate:
                    raise cut_short(self.path, "its sample rate changes on the way")
                stated = 0 if frame.time is None else frame.time - self.origin
                if stated > LONGEST:
                    raise cut_short(self.path, "its timestamps make no sense")
                at = round(stated * self.sample_rate)
                at = at if at > self.reached + GAP * self.sample_rate else self.reached
                self.reached = at + frame.samples
                yield at, frame, packet if frame is frames[-1] else None

    def _samples(self, frame: Any) -> np.ndarray:
        """(channels, n), from −1 to 1."""
        samples = frame.to_ndarray()
        if not frame.format.is_planar:
            samples = samples.reshape(frame.samples, -1).T
        if len(samples) not in (1, self.channels):
            raise cut_short(self.path, "its number of channels changes on the way")
        if samples.dtype.kind == "f":
            return samples
        return samples / 2.0 ** (frame.format.bits - 1) - (samples.dtype.kind == "u")

    def _seek(self, first: int) -> None:
        index, self.held = self.index(), []
        mark = int(np.searchsorted(index.reached, first - _RUN_UP * self.sample_rate)) - 1
        # Some containers land later than they are asked to, so ask for an earlier and earlier packet.
        for earlier in (1, 4, 16, len(index.packets)) if mark >= 0 else ():
            self.container.seek(index.packets[max(0, mark - earlier)][0], stream=self.stream)
            packets = self.container.demux(self.stream)
            for packet in packets:
                if packet.pts is None or packet.pts > index.packets[mark][0]:
                    break
                packet.decode()
                if (packet.pts, packet.pos) == index.packets[mark]:
                    self.reached, self.pieces = int(index.reached[mark]), self._pieces(packets)
                    return
        number = self.stream.index
        self.container.close()
        self.container = _container(self.path)
        self.stream = self.container.streams[number]
        self.reached, self.pieces = 0, self._pieces(self.container.demux(self.stream))


class MediaDecoder:
    """The channels of several tracks, as a camera or a screen recorder keeps them, are numbered through."""

    def __init__(self, tracks: list[_Track]) -> None:
        self.tracks, self.path = tracks, tracks[0].path
        self.sample_rate, self.channels = tracks[0].sample_rate, sum(track.channels for track in tracks)

    def length(self) -> int:
        return max(track.index().length for track in self.tracks)

    def read(self, first: int, count: int) -> np.ndarray:
        blocks = [track.read(first, count) for track in self.tracks]
        if len(blocks) == 1:
            return blocks[0]
        longest = max(map(len, blocks))
        return np.hstack([np.pad(block, ((0, longest - len(block)), (0, 0))) for block in blocks])


@contextmanager
def open_media(path: Path) -> Iterator[MediaDecoder]:
    require("media")
    import av

    try:
        with ExitStack() as stack:
            container = stack.enter_context(_container(path))
            streams = [each for each in container.streams.audio if each.codec_context and each.rate]
            if not streams or not all(each.channels for each in streams):
                raise InputError(f"{path} has no sound that can be read. Give the file that has the sound.")
            if len({each.rate for each in streams}) > 1:
                raise InputError(
                    f"{path} has sound tracks of different sample rates. Save each as a WAV file."
                )
            tracks = [_Track(path, container, streams[0].index)]
            tracks += [_Track(path, _container(path), each.index) for each in streams[1:]]
            stack.callback(lambda: [track.container.close() for track in tracks])
            yield MediaDecoder(tracks)
    except av.FFmpegError as error:
        raise cut_short(path, f'FFmpeg says "{error.strerror}"') from error


def creation_time(path: Path) -> float | None:
    """Of the first sample, in seconds since 1970. Some programs state when they saved the file instead."""
    with _container(path) as container:
        try:
            created = datetime.fromisoformat(container.metadata.get("creation_time", "1970-01-01T00:00Z"))
            return created.timestamp() + (container.start_time or 0) / 1e6 or None
        except (ValueError, OverflowError):
            return None


def _container(path: Path) -> Any:
    import av

    return av.open(f"file:{path.absolute()}", container_options=_ONLY_RECORDINGS, metadata_errors="replace")


@lru_cache(maxsize=16)
def _index(path: Path, number: int, version: object) -> _Index:
    with _container(path) as container:
        track = _Track(path, container, number)
        packets, reached = [], [0]
        for _, _, packet in track.pieces:
            due = track.reached > reached[-1] + track.sample_rate
            if due and packet is not None and packet.pts is not None:
                packets.append((packet.pts, packet.pos))
                reached.append(track.reached)
        if track.reached / track.sample_rate < _stated_seconds(container, track.stream) - 1:
            raise cut_short(path)
    return _Index(track.reached, packets, np.array(reached[1:]))


def _stated_seconds(container: Any, stream: Any) -> float:
    """0 where the file does not say how long this track is. Bare AAC and AMR have only FFmpeg's guess."""
    if container.format.name.startswith("mov"):
        return float((stream.duration or 0) * stream.time_base)
    if container.format.name in ("aac", "amr") or len(container.streams) > 1:
        return 0
    return ((container.duration or 0) - (container.start_time or 0)) / 1e6
