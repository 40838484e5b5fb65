"""Audio files as blocks of samples on the 16-bit scale."""

import wave
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr

from kaldi_accom.errors import InputError
from kaldi_accom.formats.media import MediaDecoder, creation_time, is_media, open_media
from kaldi_accom.formats.sound_files import HEADER, SoundDecoder, open_sound_file

# Every kind that is read. Of two files with one stem, `init` takes the kind that comes first.
SUFFIXES = (
    *(".wav", ".flac", ".sph", ".nist", ".aiff", ".aif", ".aifc", ".w64", ".rf64", ".bwf", ".caf", ".au"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma", ".mka", ".amr", ".3gp"),
    *(".mp4", ".m4v", ".mov", ".webm", ".mkv", ".wmv", ".avi"),
)
BLOCK = 1 << 18  # samples of each channel
# Some programs save floats on the 16-bit scale, 2**15 times too large. Far beyond that, powers overflow.
_LOUDEST = 32768 * 2.0**17
Decoder = SoundDecoder | MediaDecoder


@dataclass(frozen=True)
class AudioInfo:
    sample_rate: int
    channels: int
    n_samples: int

    @property
    def seconds(self) -> float:
        return self.n_samples / self.sample_rate


def audio_info(path: Path | str) -> AudioInfo:
    """Refuses a file that holds less than its header promises."""
    with _open(path) as decoder:
        return AudioInfo(decoder.sample_rate, decoder.channels, decoder.length())


def stated_start(path: Path | str) -> float | None:
    """When the recording says that it began, in seconds on its device's clock."""
    with Path(path).open("rb") as file:
        header = file.read(4 * HEADER)
    if is_media(header):
        return creation_time(Path(path))
    # A Broadcast WAV gives the number of samples since midnight, after its descriptions.
    samples = int.from_bytes(header.partition(b"bext")[2][342:350], "little") if header[:1] == b"R" else 0
    return samples / audio_info(path).sample_rate if samples else None


def read_blocks(
    path: Path | str, sample_rate: int | None = None, start: float = 0.0, end: float | None = None
) -> Iterator[np.ndarray]:
    """(n, channels) blocks from `start` to `end` seconds: int16 where that is exact, or else float32."""
    with _open(path) as decoder:
        blocks = _native_blocks(decoder, start, end)
        if sample_rate is None or sample_rate == decoder.sample_rate:
            yield from blocks
            return
        resampler = soxr.ResampleStream(decoder.sample_rate, sample_rate, decoder.channels, dtype="float32")
        for block in blocks:
            yield resampler.resample_chunk(block.astype(np.float32, copy=False))
        yield resampler.resample_chunk(np.empty((0, decoder.channels), np.float32), last=True)


def read_samples(
    path: Path | str, sample_rate: int | None = None, start: float = 0.0, end: float | None = None
) -> np.ndarray:
    """`read_blocks`, as one (n, channels) array."""
    return np.concatenate(list(read_blocks(path, sample_rate, start, end)))


def read_excerpts(path: Path | str, spans: Iterable[tuple[float, float]]) -> Iterator[np.ndarray]:
    """An (n, channels) array at the file's own rate for each (start, end), opening the file once."""
    with _open(path) as decoder:
        for start, end in spans:
            yield np.concatenate(list(_native_blocks(decoder, start, end)))


def as_int16(samples: np.ndarray) -> np.ndarray:
    return samples if samples.dtype == np.int16 else np.rint(samples).clip(-32768, 32767).astype(np.int16)


def write_wav(file: BinaryIO | str, info: AudioInfo, blocks: Iterable[np.ndarray]) -> None:
    """16-bit, from (n, channels) blocks. Unlike soundfile, this can fill a pipe, and waits for no disk."""
    with wave.open(file, "wb") as wav:
        wav.setparams((info.channels, 2, info.sample_rate, info.n_samples, "NONE", ""))
        for block in blocks:
            wav.writeframesraw(as_int16(block).tobytes())


def _native_blocks(decoder: Decoder, start: float, end: float | None) -> Iterator[np.ndarray]:
    """An empty span is one empty block."""
    first = max(0, round(start * decoder.sample_rate))
    stop = 1 << 62 if end is None else max(first, round(end * decoder.sample_rate))
    for at in range(first, max(stop, first + 1), BLOCK):
        block = decoder.read(at, min(BLOCK, stop - at))
        peak = 0 if block.dtype == np.int16 else max(-block.min(initial=0), block.max(initial=0))
        if not peak < _LOUDEST:
            raise InputError(
                f"{decoder.path} has samples that are not numbers, or are far too large to be sound. "
                "Export it again from the original."
            )
        if len(block) or at == first:
            yield block
        if len(block) < BLOCK:
            return


@contextmanager
def _open(path: Path | str) -> Iterator[Decoder]:
    """By what the file holds, since phones and chat programs often give the wrong suffix."""
    try:
        with Path(path).open("rb") as file:
            header = file.read(HEADER)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Correct the path of the audio.") from error
    with open_media(Path(path)) if is_media(header) else open_sound_file(Path(path), header) as decoder:
        yield decoder
