"""HTK parameter and waveform files: plain, compressed or checksummed, in either byte order."""

import math
import os
import struct
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_kinds import BASE_MASK, BASES, QUALIFIERS, kind_code, kind_name, plain_kind

HEADER_BYTES = 12
AUDIO_MARKS = (b"RIFF", b"NIST", b"fLaC")  # how files that are taken for HTK's by mistake begin
_LAYOUT = "iihH"  # rows, period, bytes a row, kind
_COMPRESSED, _CHECKSUM = QUALIFIERS["C"], QUALIFIERS["K"]
_SCALE_ROWS = 4  # two float vectors take the room of four compressed frames
_ANON = BASES.index("ANON")
_MODULUS = 36897
_CYCLE = 525  # 65536 ** 525 % _MODULUS == 1
_POWERS = np.array([pow(65536, power, _MODULUS) for power in reversed(range(_CYCLE))])


class Parameters(NamedTuple):
    frames: np.ndarray  # (frames, dimensions) float32; a WAVEFORM is (samples, 1) int16
    period: float  # between frames, in 100 ns units; a file holds a whole number
    kind: str  # as `plain_kind` spells it


class Header(NamedTuple):
    rows: int
    period: int
    row_bytes: int
    code: int
    order: str  # ">" or "<"

    @property
    def kind(self) -> str:
        return plain_kind(kind_name(self.code))

    @property
    def n_frames(self) -> int:
        return self.rows - (_SCALE_ROWS if self.code & _COMPRESSED else 0)

    @property
    def value_type(self) -> np.dtype:
        return _value_type(self.code, self.order)

    @property
    def file_bytes(self) -> int:
        return HEADER_BYTES + self.rows * self.row_bytes + (2 if self.code & _CHECKSUM else 0)

    @property
    def plausible(self) -> bool:
        if self.code & BASE_MASK >= _ANON or min(self.n_frames + 1, self.period, self.row_bytes) <= 0:
            return False
        if self.code & BASE_MASK == 0:
            return (self.code, self.row_bytes) == (0, 2)
        return self.row_bytes % self.value_type.itemsize == 0


@lru_cache(maxsize=64)
def _value_type(code: int, order: str) -> np.dtype:
    short = code & _COMPRESSED or BASES[code & BASE_MASK] in ("WAVEFORM", "IREFC", "DISCRETE")
    return np.dtype(order + ("i2" if short else "f4"))


def read_bytes(path: Path, count: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_header(path: Path) -> Header:
    return _header(read_bytes(path, HEADER_BYTES), path.stat().st_size, path)


def _header(start: bytes, size: int, path: Path) -> Header:
    """The byte order is the one in which the header gives the file's true size."""
    if len(start) < HEADER_BYTES:
        raise InputError(f"{path} has {size} bytes, too few for an HTK header. Make the file again.")
    if start.startswith(AUDIO_MARKS):
        raise InputError(
            f"{path} is audio, not an HTK file. For HTK's tools, set SOURCEFORMAT to WAV or NIST."
        )
    header, gap = None, 0
    for order in "><":
        reading = Header._make((*struct.unpack(order + _LAYOUT, start), order))
        if reading.plausible and (header is None or abs(reading.file_bytes - size) < gap):
            header, gap = reading, abs(reading.file_bytes - size)
            if not gap:
                break
    if header is None:
        raise InputError(f"{path} is not an HTK file, or its header is damaged.")
    if gap:
        raise InputError(
            f"{path} is {'cut short or ' if size < header.file_bytes else ''}damaged: its header claims "
            f"{header.n_frames} frames in {header.file_bytes} bytes, and the file has {size}. Make it again."
        )
    if BASES[header.code & BASE_MASK] in ("IREFC", "DISCRETE") or header.code & QUALIFIERS["V"]:
        raise InputError(f"{path} holds {header.kind}, which is not supported.")
    return header


def read_parameters(path: Path, *, allow_nan: bool = False) -> Parameters:
    """HTK writes NaN for the LPC of digital silence. No model can use that, so by default it is refused."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123  (Path.open is slower)
            size = os.fstat(file.fileno()).st_size
            header = _header(file.read(HEADER_BYTES), size, path)
            words = np.empty((size - HEADER_BYTES) // 2, header.order + "u2")
            unread = words.view(np.uint8).data
            while unread:
                if not (count := file.readinto(unread)):
                    raise InputError(f"{path} changed while it was read. Try again.")
                unread = unread[count:]
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if header.code & _CHECKSUM:
        words, stored = words[:-1], int(words[-1])
        if checksum(words) != stored:
            raise InputError(f"{path} is damaged: its checksum does not match its data. Make it again.")
    values = words.view(header.value_type)
    shape = header.rows, header.row_bytes // values.itemsize
    if header.code & _COMPRESSED:
        frames = _expand(values.reshape(shape), header.order)
    else:
        native = values.view(values.dtype.newbyteorder("="))
        native[:] = values  # in place: a second buffer would cost more than the reading
        frames = native.reshape(shape)
    if not allow_nan and not math.isfinite(np.vdot(frames, frames)) and not np.isfinite(frames).all():
        frame = np.isfinite(frames).all(axis=1).argmin()
        raise InputError(
            f"{path}: frame {frame} holds a value that is not a finite number. Make the file again."
        )
    return Parameters(frames, header.period, header.kind)


def write_parameters(
    path: Path,
    parameters: Parameters,
    *,
    compressed: bool = False,
    crc: bool = True,
    little_endian: bool = False,
) -> None:
    """A WAVEFORM is never compressed or checksummed."""
    order = "<" if little_endian else ">"
    frames, code = parameters.frames, kind_code(plain_kind(parameters.kind))
    if code == 0:
        rows = frames.astype(order + "i2", order="C")
    else:
        rows = _compress(frames, order) if compressed else frames.astype(order + "f4", order="C")
        code |= compressed * _COMPRESSED | crc * _CHECKSUM
    row_bytes = rows.shape[1] * rows.itemsize
    if row_bytes > 32767:
        raise InputError(f"{path}: an HTK file cannot hold frames of {rows.shape[1]} values.")
    with path.open("wb") as file:
        file.write(struct.pack(order + _LAYOUT, len(rows), int(parameters.period), row_bytes, code))
        file.write(rows.data)
        if code & _CHECKSUM:
            file.write(struct.pack(order + "H", checksum(rows.reshape(-1).view(order + "u2"))))


def checksum(words: np.ndarray) -> int:
    """c ← (65536 c + w) mod 36897 over 16-bit words. Words a cycle apart have the same weight in it."""
    odd = len(words) % _CYCLE
    sums = np.add.reduce(words[odd:].reshape(-1, _CYCLE), 0, np.int64)
    sums[_CYCLE - odd :] += words[:odd]
    return int((sums % _MODULUS if len(words) >> 30 else sums).dot(_POWERS)) % _MODULUS


def _compress(frames: np.ndarray, order: str) -> np.ndarray:
    """Rows of 16-bit values A x − B that span each column's range, after the float vectors A and B."""
    columns = frames.T.astype(np.float64, order="C")  # long rows are quicker
    high, low = (columns.max(axis=1), columns.min(axis=1)) if len(frames) else np.zeros((2, len(columns)))
    scale = (2 * 32767 / np.where(high - low > 1e-30, high - low, 2 * 32767)).astype(np.float32)
    offset = (scale * (high + low) / 2).astype(np.float32)
    rows = np.empty((_SCALE_ROWS + len(frames), len(columns)), order + "i2")
    rows[:_SCALE_ROWS] = np.array([scale, offset], order + "f4").view(order + "i2").reshape(_SCALE_ROWS, -1)
    columns *= scale.astype(np.float64)[:, None]
    columns -= offset.astype(np.float64)[:, None]
    rows[_SCALE_ROWS:] = np.rint(columns, columns).clip(-32767, 32767, columns).astype(order + "i2").T
    return rows


@np.errstate(all="ignore")
def _expand(rows: np.ndarray, order: str) -> np.ndarray:
    scale, offset = rows[:_SCALE_ROWS].reshape(2, -1).view(order + "f4").astype(np.float32)
    frames = rows[_SCALE_ROWS:].astype(np.float32)
    frames += offset
    frames /= scale
    return frames
