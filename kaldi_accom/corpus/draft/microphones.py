"""What the levels of a recording say about who is on which channel."""

import math
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from kaldi_accom.corpus.clocks import SHORTEST, find_clocks
from kaldi_accom.corpus.levels import FRAME, Levels, Sources, channel_list, decibels, sample_levels
from kaldi_accom.corpus.segments import Segments

_EXCERPTS = 12
_LEAST_CONTRAST = 6.0  # dB; a channel with less holds no speech
_LEAST_SWING = 6.0  # dB by which the balance of two speakers' microphones changes with who speaks
_SPEECH_RANGE, _LONGEST_PAUSE = 20.0, 1.0  # dB under the loudest speech; seconds within a turn


def speakers_channels(sources: Sources, speech: Sequence[Segments]) -> list[int | None]:
    """The way to give each speaker a channel in which they are loudest, if it wins by 3 dB."""
    count = len(channel_list(sources))
    if count == 1:
        return [0] * len(speech)
    if 0 < math.perm(count, len(speech)) < 50_000:
        levels = sample_levels(sources, [[each] for each in speech], Segments.of([0], [np.inf]), 4)
        if levels.times:
            balances = [levels.balance([own], [each for each in speech if each is not own]) for own in speech]
            ways = np.array(list(permutations(range(count), len(speech))))
            loudness = np.array(balances)[np.arange(len(speech)), ways].sum(axis=1)
            second, best = np.argsort(loudness)[-2:]
            if loudness[best] - loudness[second] > 3:
                return ways[best].tolist()
    if len(sources) == 1 and len(distinct := distinct_channels(sources)) == 1:
        return [distinct[0]] * len(speech)
    return [None] * len(speech)


def distinct_channels(sources: Sources) -> list[int]:
    """Those that are not silent, and do not hear every voice much as a louder channel does."""
    count = len(channel_list(sources))
    if count == 1 or not (levels := _excerpts(sources)).times:
        return list(range(count))
    level = decibels(levels.power)
    tops = np.percentile(level, 99, axis=0)
    below_top, kept = level - tops, list[int]()
    for channel in np.argsort(-np.round(tops / 3), kind="stable").tolist():
        own_voice = (_swing(below_top[:, [channel, other]]) > _LEAST_SWING for other in kept)
        if not kept or (levels.contrast(channel) > _LEAST_CONTRAST and all(own_voice)):
            kept.append(channel)
    return sorted(kept)


def time_speaking(sources: Sources, channel: int) -> float:
    """The share of a file that lies in turns: most of a whole conversation, and about half of one side."""
    levels = _excerpts(sources)
    if not levels.times:
        return 0.0
    floor, top = np.percentile(decibels(levels.power[:, channel]), [5, 99])
    threshold, in_turns = max(top - _SPEECH_RANGE, floor + _LEAST_CONTRAST), 0
    for power in levels.powers:
        loud = np.flatnonzero(decibels(power[:, channel]) > threshold)
        gaps = np.diff(loud, prepend=0, append=len(power))
        in_turns += gaps[gaps * FRAME <= _LONGEST_PAUSE].sum()
    return float(in_turns / len(levels.time))


def hear_one_room(sources: Sources, channels: Mapping[str, int]) -> bool:
    """Whether the files grow loud together, as microphones in one room do, whenever each began."""
    levels, places = _excerpts(sources), channel_list(sources)
    columns = [places.index(place) for place in channels.items()]
    if not levels.times or min(map(levels.contrast, columns)) < _LEAST_CONTRAST:
        return False
    if np.corrcoef(decibels(levels.power[:, columns]).T).min() > 0.4:
        return True
    if min(info.seconds for info in sources.values()) < SHORTEST:
        return False
    found = find_clocks(channels, sources, {})
    return bool(found) and all(clock.basis == "sound" for clock in found.values())


def _excerpts(sources: Sources) -> Levels:
    seconds = min(info.seconds for info in sources.values())
    middles = (np.arange(_EXCERPTS) + 0.5) / _EXCERPTS * seconds
    return sample_levels(sources, [[Segments.of(middles, middles)]], Segments.of([0], [seconds]), _EXCERPTS)


def _swing(levels: np.ndarray) -> float:
    """`levels` is (frames, 2), in dB from each channel's loudest."""
    low, high = np.percentile(levels[levels.max(axis=1) > -_SPEECH_RANGE] @ [1, -1], [3, 97])
    return float(high - low)
