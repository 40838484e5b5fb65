"""Stretches of speech, where there are no labels: WebRTC's detector, with cross-talk given to its speaker."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np
import webrtcvad

from kaldi_accom.corpus.levels import (
    EXCERPT,
    FRAME,
    Sources,
    best_split,
    decibels,
    frame_power,
    sample_levels,
)
from kaldi_accom.corpus.segments import Segments
from kaldi_accom.formats.audio import AudioInfo, read_blocks

RATE = 8000  # the detector hears nothing above 4 kHz
HOP = round(FRAME * RATE)
LOUD = 3000  # the level of loud speech that suits the detector, on the 16-bit scale
OVER_BACKGROUND = 6  # dB
SHORTEST_PAUSE, SHORTEST, LONGEST = 7, 5, 50  # frames: a pause between stretches, and a stretch


def find_stretches(
    channels: Sequence[tuple[str, int]],
    sources: Sources,
    start: float,
    end: float,
    clocks: Mapping[str, float] | None = None,
) -> list[Segments]:
    """Those of each (audio, channel) from `start` to `end`. Each channel is another speaker's microphone.

    `clocks` says when the files begin, if not together, on the clock of `start`, `end` and the result.
    """
    count = max(0, int((end - start) / FRAME + 1e-6))
    voiced, power = np.zeros((len(channels), count), bool), np.full((len(channels), count), np.nan)
    for audio in dict(channels):
        begins = (clocks or {}).get(audio, 0.0)
        late = max(0, math.ceil((begins - start) / FRAME))  # frames
        own = [channel for name, channel in channels if name == audio]
        heard = _detect(audio, sources[audio], own, start + late * FRAME - begins, end - begins)
        for channel, (speech, level) in heard.items():
            row, part = channels.index((audio, channel)), slice(late, min(count, late + len(level)))
            if (frames := part.stop - late) > 0:
                # The detector holds on after speech has ended, and takes a noise that grows for speech.
                speech &= decibels(level) > _background(decibels(level)) + OVER_BACKGROUND
                voiced[row, part], power[row, part] = speech[:frames], level[:frames]
    if len(channels) > 1 and voiced.any():
        voiced &= _own_frames(power, voiced)
    return [_stretches(own, np.nan_to_num(level), start) for own, level in zip(voiced, power, strict=True)]


def _detect(
    audio: str, info: AudioInfo, channels: Sequence[int], start: float, end: float
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each channel, whether each frame is speech, and its power."""
    times = np.linspace(start, end, 50, endpoint=False)
    sample = sample_levels({audio: info}, [[Segments.of(times, times)]], Segments.of([start], [end]), 12)
    loud = np.percentile(sample.power, 99, axis=0) if sample.times else np.ones(info.channels)
    gains = LOUD / np.sqrt(np.maximum(loud, 1))
    detectors = {channel: webrtcvad.Vad(2) for channel in channels}
    voiced: dict[int, list[bool]] = {channel: [] for channel in channels}
    powers, left = [], np.empty((0, info.channels), np.float32)
    for block in read_blocks(audio, RATE, start, end):
        samples = np.concatenate([left, block])
        samples, left = np.split(samples, [len(samples) // HOP * HOP])
        powers.append(frame_power(samples, RATE))
        for channel, detector in detectors.items():
            data = (samples[:, channel] * gains[channel]).clip(-32768, 32767).astype(np.int16).tobytes()
            edges = pairwise(range(0, len(data) + 1, 2 * HOP))
            voiced[channel] += [detector.is_speech(data[first:stop], RATE) for first, stop in edges]
    power = np.concatenate(powers)
    return {channel: (np.array(voiced[channel], bool), power[:, channel]) for channel in channels}


def _background(level: np.ndarray) -> np.ndarray:
    """The level of the quietest frames round each frame, in dB."""
    pieces = np.array_split(np.arange(len(level)), max(1, round(len(level) * FRAME / EXCERPT)))
    floors = [np.percentile(level[piece], 3) for piece in pieces]
    return np.interp(np.arange(len(level)), [piece.mean() for piece in pieces], floors)


def _own_frames(power: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """(channels, frames): whose microphone has the sound more strongly than every other, whatever the gains.

    The ratio of two channels has one value when the first speaker talks and another for the second. Frames
    divide half-way between those. With no two such values only one is talking, who has the louder channel.
    A channel claims only frames in which it has speech. Its power is NaN where it was not being recorded.
    """
    level = decibels(np.array([np.convolve(each, np.ones(5))[2:-2] for each in power]))
    own = np.ones(power.shape, bool)
    for one, two in combinations(range(len(power)), 2):
        ratio = level[one] - level[two]
        if (heard := (voiced[one] | voiced[two]) & np.isfinite(ratio)).any():
            low, high = _two_values(ratio[heard])
            middle = (low + high) / 2 if high - low > 6 else 0
            own[one] &= ~((ratio <= middle) & voiced[two])
            own[two] &= ~((ratio > middle) & voiced[one])
    return own


def _two_values(ratios: np.ndarray) -> tuple[float, float]:
    """The medians on each side of the best split. Extremes would follow a noise on one microphone."""
    low, high = best_split(ratios) if len(ratios) > 1 else (ratios, ratios)
    return float(np.median(low)), float(np.median(high))


def _stretches(voiced: np.ndarray, power: np.ndarray, origin: float) -> Segments:
    runs: list[list[int]] = []
    for first, stop in np.flatnonzero(np.diff(voiced, prepend=False, append=False)).reshape(-1, 2):
        if runs and first - runs[-1][1] <= SHORTEST_PAUSE:
            runs[-1][1] = stop
        else:
            runs.append([first, stop])
    pieces = [piece for first, stop in runs if stop - first >= SHORTEST for piece in _cut(first, stop, power)]
    return Segments.of(*(origin + FRAME * np.reshape(pieces, (-1, 2)).T).round(6))


def _cut(first: int, stop: int, power: np.ndarray) -> Iterator[tuple[int, int]]:
    """Into pieces of about a word's length, at the quietest frames. Whole turns would be too few to test."""
    margin = LONGEST // 4
    while stop - first > LONGEST:
        cut = first + margin + int(power[first + margin : min(first + LONGEST, stop - margin)].argmin())
        yield first, cut
        first = cut
    yield first, stop
