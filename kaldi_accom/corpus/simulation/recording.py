"""Turns become a recording: a microphone and a room for each channel, a WAV file and a TextGrid."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr

from kaldi_accom.corpus.simulation.plants import Planted, SheetRow
from kaldi_accom.corpus.simulation.speaking import Turn, amplitude, white_noise
from kaldi_accom.corpus.simulation.synthesis import SYNTHESIS_RATE
from kaldi_accom.formats.audio import AudioInfo, as_int16, write_wav
from kaldi_accom.formats.textgrid import write_textgrid
from kaldi_accom.formats.tiers import Tier

ROOM_LEVEL = -72.0  # dB below full scale
# What each confound comes to at size 1.
NOISE_RISE = 34.0  # dB
GAIN_FALL = 12.0  # dB
TILT = 3.0  # dB an octave
HIGH_PASS = 200.0  # Hz
BLOCK = 1 << 16  # samples


@dataclass
class Channel:
    """One speaker's microphone. What is planted grows over the recording, or is all there from the start."""

    planted: Planted = field(default_factory=dict)
    grows: bool = True
    tilt_sign: int = 0  # 0 is drawn at random
    turns: list[tuple[float, Turn]] = field(default_factory=list)  # in order, each with its start in seconds

    @property
    def end(self) -> float:
        return self.turns[-1][0] + self.turns[-1][1].seconds if self.turns else 0.0

    def add(self, start: float, turn: Turn) -> None:
        self.turns.append((round(start, 3), turn))

    def size(self, kind: str, progress: float) -> float:
        return self.planted.get(kind, 0) * (progress if self.grows else 1)

    def blocks(self, n_samples: int, sample_rate: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """(samples,) int16, holding only the turns that sound in the block."""
        tilt_sign = self.tilt_sign or int(rng.choice([-1, 1]))
        waiting = deque((round(start * sample_rate), turn) for start, turn in self.turns)
        sounding: list[tuple[int, np.ndarray]] = []
        for first in range(0, n_samples, BLOCK):
            stop = min(first + BLOCK, n_samples)
            while waiting and waiting[0][0] < stop:
                at, turn = waiting.popleft()
                heard = self._microphone(turn.samples(rng), at / n_samples, tilt_sign)
                if sample_rate != SYNTHESIS_RATE:
                    heard = soxr.resample(heard, SYNTHESIS_RATE, sample_rate, "MQ")
                sounding.append((at, heard))
            block = self._room(stop - first, first / n_samples, stop / n_samples, rng)
            for at, samples in sounding:
                part = samples[max(0, first - at) : stop - at]
                block[max(0, at - first) :][: len(part)] += part
            sounding = [(at, samples) for at, samples in sounding if at + len(samples) > stop]
            yield as_int16(block)

    def _room(self, n_samples: int, begun: float, ended: float, rng: np.random.Generator) -> np.ndarray:
        first, last = (ROOM_LEVEL + NOISE_RISE * self.size("noise", progress) for progress in (begun, ended))
        level = first if first == last else np.linspace(first, last, n_samples)
        return white_noise(n_samples, rng) * np.float32(3**0.5 * amplitude(level))

    def _microphone(self, samples: np.ndarray, progress: float, tilt_sign: int) -> np.ndarray:
        """Only the voice is changed, so the room's hiss does not give the change away."""
        gain, tilt, corner = (self.size(kind, progress) for kind in ("gain", "tilt", "highpass"))
        if tilt or corner:
            length = 1 << (len(samples) + SYNTHESIS_RATE // 10).bit_length()
            hertz = np.fft.rfftfreq(length, 1 / SYNTHESIS_RATE).clip(1)
            slope = 10 ** (tilt_sign * tilt * TILT * np.log2(hertz.clip(100) / 1000) / 20)
            butterworth = (1 + (corner * HIGH_PASS / hertz) ** 4) ** -0.5
            samples = np.fft.irfft(np.fft.rfft(samples, length) * slope * butterworth)[: len(samples)]
        return samples.astype(np.float32, copy=False) * 10 ** (-gain * GAIN_FALL / 20)


def write_recording(
    folder: Path,
    rows: Sequence[SheetRow],
    channels: Sequence[Channel],
    seconds: float,
    sample_rate: int,
    rng: np.random.Generator,
) -> None:
    """The audio that `rows` of the sheet name, a channel for each, and their labels if they name any."""
    n_samples = round(seconds * sample_rate)
    streams = [channel.blocks(n_samples, sample_rate, rng) for channel in channels]
    blocks = map(np.column_stack, zip(*streams, strict=True))
    write_wav(str(folder / rows[0]["audio"]), AudioInfo(sample_rate, len(channels), n_samples), blocks)
    if "labels" in rows[0]:
        tiers = []
        for row, channel in zip(rows, channels, strict=True):
            words = [word for at, turn in channel.turns for word in turn.word_intervals(at)]
            phones = [phone for at, turn in channel.turns for phone in turn.phone_intervals(at)]
            tiers += [Tier.of(row["tier"], words), Tier.of(row["phone_tier"], phones)]
        write_textgrid(folder / rows[0]["labels"], tiers, seconds)
