"""When each participant's file of one conversation begins, if the files did not start together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kaldi_accom.corpus.levels import FRAME, Sources, covered, decibels, frame_power
from kaldi_accom.corpus.segments import Segments
from kaldi_accom.formats.audio import AudioInfo, read_excerpts, stated_start
from kaldi_accom.formats.file_version import file_version

SAME_LENGTH = 0.1  # seconds within which files are taken for one recorder's
HEARD, SHORTEST = 720, 60  # seconds: the most that is listened to, and the least that can show anything
HEARD_WITH_LABELS = 180  # seconds, since labels show the turns and only shared sound is listened for
NEAR = 0.5  # seconds within which the turns bear out a time that the files suggest
BASES = {
    "labels": "by matching each file to its speaker's labels",
    "sound": "by the sound that the microphones share",
    "start": "by starting together, which fits how the speakers take turns",
    "end": "by ending together, which fits how the speakers take turns",
    "stated": "by the times that the files state, which fit how the speakers take turns",
    "turns": "by how the speakers take turns, which can be half a second off",
}


class Clock(NamedTuple):
    seconds: float  # added to a time in the file, gives the time in the conversation
    basis: str  # a key of BASES, or "unknown"


@dataclass(frozen=True)
class _Match:
    """The correlation of two series when the second starts `lags` seconds after the first."""

    lags: np.ndarray
    scores: np.ndarray  # in standard deviations of what other lags give

    @property
    def best(self) -> float:
        return float(self.lags[self.scores.argmax()])

    def stands_out(self, least: float, over_next: float) -> bool:
        elsewhere = self.scores[np.abs(self.lags - self.best) > 2]
        return bool(self.scores.max() >= max(least, over_next * elsewhere.max(initial=0)))


def find_clocks(
    channels: Mapping[str, int], sources: Sources, labelled: Mapping[str, Segments]
) -> dict[str, Clock]:
    """A clock for every file, or for none.

    `channels` gives each file's speaker's channel. `labelled` gives their speech in all files, or is empty.
    """
    lengths = {audio: sources[audio].seconds for audio in channels}
    levels = _levels(channels, sources, HEARD_WITH_LABELS if labelled else HEARD)
    talking = {
        audio: _changes(_turns(_marked(labelled[audio], lengths[audio]) if labelled else _loudness(level)))
        for audio, level in levels.items()
    }
    longest, *others = sorted(channels, key=lambda audio: (-lengths[audio], audio))
    clocks = {}
    for audio in others:
        suggested = {"start": 0.0, "end": lengths[longest] - lengths[audio]}
        first, second = stated_start(longest), stated_start(audio)
        if first is not None and second is not None:
            suggested["stated"] = second - first
        clock = _by_sound(levels[longest], levels[audio])
        if not (clock := clock or _by_turns(talking[longest], talking[audio], suggested)):
            return {}
        clocks[audio] = clock
    clocks[longest] = Clock(0.0, clocks[others[0]].basis)
    earliest = min(clock.seconds for clock in clocks.values())
    return {audio: Clock(round(each.seconds - earliest, 6), each.basis) for audio, each in clocks.items()}


def clocks_by_transcript(
    channels: Mapping[str, int], sources: Sources, labelled: Mapping[str, Segments]
) -> dict[str, Clock]:
    """As `find_clocks`, where one annotation of the whole conversation gives each speaker's speech."""
    lags = {}
    for audio, level in _levels(channels, sources, HEARD).items():
        marked = _marked(labelled[audio], min(HEARD, labelled[audio].end.max(initial=0) + 1))
        if len(marked) * FRAME < SHORTEST:
            return {}
        match = _match(_changes(marked), _changes(_loudness(level)))
        if not match.stands_out(3, 1.3):
            return {}
        lags[audio] = round(match.best, 6) if abs(match.best) > NEAR else 0.0
    # Labels that are off alike in all the files are a mistake, which the `timing` check reports.
    return {audio: Clock(lag, "labels") for audio, lag in lags.items() if np.ptp(list(lags.values())) > NEAR}


def _by_sound(first: np.ndarray, second: np.ndarray) -> Clock | None:
    shared = _match(*(np.diff(level).clip(-6, 6) for level in (first, second)))
    if shared.stands_out(8, 1.5) and _heard_both_ways(first, second, round(shared.best / FRAME)):
        return Clock(shared.best, "sound")
    return None


def _by_turns(first: np.ndarray, second: np.ndarray, suggested: Mapping[str, float]) -> Clock | None:
    """Where neither microphone hears the other speaker, one starts to talk about when the other stops."""
    turns = _match(first, -second)
    basis = min(suggested, key=lambda name: abs(suggested[name] - turns.best))
    if abs(turns.best) <= NEAR:
        basis = "start"
    if abs(suggested[basis] - turns.best) <= NEAR and turns.stands_out(2.7, 1):
        return Clock(suggested[basis], basis)
    return Clock(turns.best, "turns") if turns.stands_out(5.5, 1.4) else None


def _heard_both_ways(first: np.ndarray, second: np.ndarray, lag: int) -> bool:
    """In one room each microphone has the other's speaker at the same lag. A call's echo comes late."""
    first, second = first[max(lag, 0) :], second[max(-lag, 0) :]
    one, two = (level[: min(len(first), len(second))] for level in (first, second))
    agreement = np.diff(one).clip(-6, 6) * np.diff(two).clip(-6, 6)
    lead = (one - np.percentile(one, 99) - two + np.percentile(two, 99))[1:]
    sides = agreement[lead > 0], agreement[lead <= 0]
    return all(side.sum() > 4 * np.sqrt(np.square(side).sum()) for side in sides)


def _marked(speech: Segments, seconds: float) -> np.ndarray:
    return covered([speech], np.arange(FRAME / 2, seconds, FRAME)).astype(float)


def _levels(channels: Mapping[str, int], sources: Sources, most: float) -> dict[str, np.ndarray]:
    return {
        audio: _level(audio, channel, sources[audio], most, file_version(Path(audio)))
        for audio, channel in channels.items()
    }


@lru_cache(maxsize=8)  # the jobs of a conversation's files each need them all
def _level(audio: str, channel: int, info: AudioInfo, most: float, version: object) -> np.ndarray:
    """In dB for each frame, with digital silence raised to a faint background."""
    spans = [(start, start + 10) for start in range(0, int(min(info.seconds, most)), 10)]
    powers = [frame_power(part[:, [channel]], info.sample_rate) for part in read_excerpts(audio, spans)]
    level = decibels(np.concatenate(powers)[:, 0])
    return np.maximum(level, np.percentile(level, 99) - 60)


def _loudness(level: np.ndarray) -> np.ndarray:
    """From 0 for the background to 1 for speech."""
    floor, top = np.percentile(level, [10, 99])
    return ((level - max(floor + 3, top - 35)) / 10).clip(0, 1)


def _turns(activity: np.ndarray) -> np.ndarray:
    """With the brief pauses inside a turn filled, as the partner does not talk in those."""
    return (3 * _running_mean(activity, 0.5)).clip(0, 1)


def _changes(activity: np.ndarray) -> np.ndarray:
    """Less its mean over the seconds around, since whole turns are too few and too regular to match."""
    return activity - _running_mean(activity, 6)


def _running_mean(series: np.ndarray, seconds: float) -> np.ndarray:
    half = round(seconds / FRAME / 2)
    return np.convolve(np.pad(series, half, "reflect"), np.ones(2 * half + 1) / (2 * half + 1), "valid")


def _match(first: np.ndarray, second: np.ndarray) -> _Match:
    """At every lag that leaves half of the shorter series beside the other."""
    size = 1 << (len(first) + len(second)).bit_length()
    products = np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj(), size)
    half = min(len(first), len(second)) // 2
    lags = np.arange(half - len(second), len(first) - half + 1)
    overlap = np.minimum(len(first), lags + len(second)) - np.maximum(lags, 0)
    scores = products[lags] / np.sqrt(overlap)
    return _Match(lags * FRAME, scores / (1.4826 * np.median(np.abs(scores)) + 1e-9))
