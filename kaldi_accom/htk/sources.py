"""Source files as HTK's tools load them: in SOURCEFORMAT, turned into TARGETKIND."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.features.config import TICKS, front_end_of
from kaldi_accom.features.dynamics import convert
from kaldi_accom.formats.htk_config import HtkConfig
from kaldi_accom.formats.htk_kinds import plain_kind, split_kind
from kaldi_accom.formats.htk_parameters import Parameters, read_bytes, read_parameters
from kaldi_accom.formats.htk_script import ScriptEntry

DATA_MODULES = ("HPARM", "HWAVE")
FORMATS = ("HTK", "WAV", "NIST", "TIMIT", "NOHEAD", "ALIEN")
_OTHER_FORMATS = ("HAUDIO", "SCRIBE", "AIFF", "SDES1", "SUNAU8", "OGI", "ESPS", "ESIG", "ESIGNAL")
_WAV_HEADER, _SHORT_WAV = struct.Struct("<4sI8sIHHIIHH4sI"), 1 << 20
_READERS = ("HPARM", "HWAVE", "HCOPY", "HLIST")  # the modules that may prefix a setting about files


class Waveform(NamedTuple):
    blocks: Iterable[np.ndarray]  # of one channel; can be read once
    n_samples: int
    period: float  # in 100 ns units


class Sources:
    def __init__(
        self, settings: HtkConfig, source_format: str | None = None, allow_nan: bool = False
    ) -> None:
        self.settings = settings
        self.config = front_end_of(settings)
        self.format = (source_format or self.setting("SOURCEFORMAT", "HTK")).upper()
        if self.format == "WAVE":
            self.format = "WAV"
        elif self.format not in FORMATS + _OTHER_FORMATS and settings.find("HEADERSIZE", *_READERS):
            self.format = "ALIEN"  # as HTK takes any name that it does not know
        self.kind = plain_kind(self.setting("SOURCEKIND", "ANON"))
        self.stereo = self.setting("STEREOMODE", "BOTH")
        if self.format not in FORMATS:
            raise InputError(
                f"the source format {self.format} is not supported. Use one of {', '.join(FORMATS)}."
            )
        if self.stereo not in ("LEFT", "RIGHT", "BOTH"):
            raise InputError(
                f"STEREOMODE is {self.stereo}. Set it to LEFT or RIGHT, or remove it for their mean."
            )
        # A script file often names many parts of one file in a row.
        self._read = lru_cache(maxsize=1)(partial(read_parameters, allow_nan=allow_nan))
        self._front_ends: dict[float, Any] = {}  # by the sample period

    def setting(self, name: str, default: str) -> str:
        return self.settings.get(name, default, *_READERS).upper()

    def forget(self) -> None:
        self._read.cache_clear()

    def load(self, entry: ScriptEntry) -> Parameters:
        return self.convert(self.open(entry), entry)

    def open(self, entry: ScriptEntry) -> Waveform | Parameters:
        """The entry's part of its file, as it is stored."""
        if self.format in ("WAV", "NIST"):
            self._check_kind("WAVEFORM", entry.path)
            if not (whole := _read_plain_wav(entry.path)):
                return self._decode(entry)
        elif self.format == "HTK":
            whole = self._read(entry.path)
        else:
            whole = _read_timit(entry.path) if self.format == "TIMIT" else self._read_headerless(entry.path)
        self._check_kind(whole.kind, entry.path)
        frames = whole.frames[entry.span(len(whole.frames))]
        if whole.kind == "WAVEFORM":
            return Waveform([frames[:, 0]], len(frames), self.config.source_rate or whole.period)
        return Parameters(frames, whole.period, whole.kind)

    def convert(self, source: Waveform | Parameters, entry: ScriptEntry) -> Parameters:
        if isinstance(source, Waveform) and self.config.kind in ("ANON", "WAVEFORM"):
            samples = np.concatenate(list(source.blocks))
            if samples.dtype != np.int16:
                samples = np.rint(samples).clip(-32768, 32767).astype(np.int16)
            return Parameters(samples[:, None], source.period, "WAVEFORM")
        if isinstance(source, Waveform):
            return self._analyse(source, entry)
        if self.config.kind == "ANON":
            return source
        config = self.config
        if config.base == "ANON":
            config = replace(config, target_kind=config.kind.replace("ANON", split_kind(source.kind)[0]))
        try:
            return Parameters(convert(source.frames, source.kind, config), source.period, config.kind)
        except InputError as error:
            raise InputError(f"{entry.path}: {error}") from None

    def _analyse(self, waveform: Waveform, entry: ScriptEntry) -> Parameters:
        from kaldi_accom.features.front_end import FrontEnd, Stream  # most calls read stored features

        if (period := waveform.period) not in self._front_ends:
            rate = max(1, round(TICKS / period))
            self._front_ends[period] = FrontEnd(replace(self.config, source_rate=period), rate)
        front = self._front_ends[period]
        if waveform.n_samples < front.clock.window:
            raise InputError(
                f"{entry.name} has {waveform.n_samples} samples, and one window needs {front.clock.window}."
            )
        stream = Stream(front, waveform.n_samples)
        for block in waveform.blocks:
            stream.push(block)
        return Parameters(stream.finish(), int(self.config.target_rate), self.config.kind)

    def _check_kind(self, kind: str, path: Path) -> None:
        if self.kind not in ("ANON", kind):
            raise InputError(
                f"{path} holds {kind}, and SOURCEKIND is {self.kind}. Correct or remove SOURCEKIND."
            )

    def _decode(self, entry: ScriptEntry) -> Waveform:
        from kaldi_accom.formats.audio import audio_info, read_blocks  # slow to import

        info = audio_info(entry.path)
        if info.channels > 2:
            raise InputError(f"{entry.path} has {info.channels} channels, and HTK's tools read one or two.")
        span, rate = entry.span(info.n_samples), info.sample_rate
        blocks = map(self._mono, read_blocks(entry.path, None, span.start / rate, span.stop / rate))
        return Waveform(blocks, span.stop - span.start, self.config.source_rate or TICKS / rate)

    def _mono(self, block: np.ndarray) -> np.ndarray:
        if block.shape[1] == 1 or self.stereo != "BOTH":
            return block[:, -1 if self.stereo == "RIGHT" else 0]
        # HTK halves the sum in whole numbers, toward zero, and so does this cast.
        return ((block[:, 0].astype(np.float32) + block[:, 1]) / 2).astype(block.dtype)

    def _read_headerless(self, path: Path) -> Parameters:
        skip = self.settings.get("HEADERSIZE", -1, *_READERS) if self.format == "ALIEN" else 0
        if skip < 0 or not self.config.source_rate:
            needed = "HEADERSIZE in bytes" if skip < 0 else "SOURCERATE, the sample period (625 for 16 kHz)"
            raise InputError(f"{path}: a file in the format {self.format} needs the setting {needed}.")
        data = read_bytes(path)[skip:]
        if not data or len(data) % 2:
            raise InputError(
                f"{path} has {len(data)} bytes of audio, which is not one or more 16-bit samples."
            )
        samples = np.frombuffer(data, "<i2" if self.setting("BYTEORDER", "VAX") == "VAX" else ">i2")
        return Parameters(samples.astype(np.int16)[:, None], self.config.source_rate, "WAVEFORM")


def _read_plain_wav(path: Path) -> Parameters | None:
    """A short 16-bit mono file with the usual header. Opening a decoder takes longer than analysing it."""
    data = read_bytes(path, _SHORT_WAV)
    if len(data) <= _WAV_HEADER.size or len(data) % 2:
        return None
    rate, size = int.from_bytes(data[24:28], "little") % 2**31, len(data) - _WAV_HEADER.size
    usual = _WAV_HEADER.pack(b"RIFF", size + 36, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", size)
    if not (rate and data.startswith(usual) and len(data) < _SHORT_WAV):
        return None
    return Parameters(np.frombuffer(data, "<i2", offset=len(usual))[:, None], TICKS / rate, "WAVEFORM")


def _read_timit(path: Path) -> Parameters:
    """The .adc files of TIMIT's prototype disc. Its later discs have the format NIST."""
    data = read_bytes(path)
    _, _, _, quarter_microseconds, count = struct.unpack("<4hi", data[:12].ljust(12, b"\0"))
    if not (quarter_microseconds > 0 and 0 < count <= (len(data) - 12) // 2):
        raise InputError(f"{path} is cut short, or is no TIMIT .adc file. For TIMIT's .wav files, use NIST.")
    samples = np.frombuffer(data, "<i2", count, 12).astype(np.int16)
    return Parameters(samples[:, None], 2.5 * quarter_microseconds, "WAVEFORM")
