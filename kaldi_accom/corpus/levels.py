"""How loud each channel is in a few excerpts of a recording, and how that bears out its labels."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kaldi_accom.corpus.segments import Segments
from kaldi_accom.formats.audio import AudioInfo, read_excerpts

FRAME, EXCERPT = 0.02, 10.0  # seconds
REACH = 1500  # frames by which labels are tried earlier and later
LAGS = np.arange(-REACH, REACH + 1) * FRAME
Sources = dict[str, AudioInfo]  # files of one conversation, whose channels are numbered straight through


def channel_list(sources: Sources) -> list[tuple[str, int]]:
    return [(audio, channel) for audio, info in sources.items() for channel in range(info.channels)]


def frame_power(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """(frames, channels) variance. Some 64 of a frame's samples tell its power well enough."""
    hop = FRAME * sample_rate
    starts = (np.arange(int(len(samples) / hop + 1e-6)) * hop).astype(int)
    picked = starts[:, None] + np.arange(0, int(hop), max(1, int(hop) // 64))
    frames = samples.take(picked, axis=0).transpose(0, 2, 1).astype(np.float32, order="C")
    return frames.var(axis=2).astype(float) + 1e-3


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power)


def covered(segments: Sequence[Segments], times: np.ndarray) -> np.ndarray:
    """Whether each time lies in any segment."""
    starts = np.sort(np.concatenate([[], *(each.start for each in segments)]))
    ends = np.sort(np.concatenate([[], *(each.end for each in segments)]))
    return np.searchsorted(starts, times, "right") > np.searchsorted(ends, times, "right")


def best_split(values: np.ndarray) -> list[np.ndarray]:
    """The lower and the higher values, in order, parted so that least variance is left on the two sides."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return np.split(ordered, [1 + between.argmax()])


@dataclass(frozen=True)
class Levels:
    times: list[np.ndarray]  # for each excerpt, its frames' centres in seconds
    powers: list[np.ndarray]  # and their (frames, channels) power

    @cached_property
    def time(self) -> np.ndarray:
        return np.concatenate(self.times)

    @cached_property
    def power(self) -> np.ndarray:
        return np.concatenate(self.powers)

    def balance(self, speech: Sequence[Segments], rest: Sequence[Segments]) -> np.ndarray:
        """Each channel's power in dB where there is `speech` and no `rest`; NaN under a second of that."""
        alone = covered(speech, self.time) & ~covered(rest, self.time)
        if alone.sum() * FRAME < 1:
            return np.full(self.power.shape[1], np.nan)
        return decibels(self.power[alone].mean(axis=0))

    def fit(self, speech: Sequence[Segments], rest: Sequence[Segments], channel: int) -> np.ndarray | None:
        """1 − (how quiet it is in `speech`) / (how quiet outside all labels), when moved by each of LAGS.

        That is near 1 for labels in their place, and near 0 by chance. Loud and faint sound count alike, so
        unlabelled speech hardly lowers it. None where the excerpts cannot tell.
        """
        frames, quiet = np.zeros((2, 2, len(LAGS)))
        for times, stillness in zip(self.times, self._quiet(channel), strict=True):
            around = times[0] + FRAME * np.arange(-REACH, len(times) + REACH)
            own = covered(speech, around)
            for side, mask in enumerate((own, ~own & ~covered(rest, around))):
                sums = np.concatenate([[0], np.cumsum(mask)])
                frames[side] += (sums[len(times) :] - sums[: -len(times)])[::-1]
                quiet[side] += np.correlate(mask.astype(float), stillness)[::-1]
        if min(*frames[:, REACH], quiet[:, REACH].sum()) < max(2 / FRAME, 0.05 * len(self.time)):
            return None
        inside, outside = quiet / np.maximum(frames, 1)
        enough = (frames > frames[:, [REACH]] / 3).all(axis=0)
        return np.where(enough, (1 - inside / np.maximum(outside, 1e-6)).clip(-1, 1), 0)

    def stillness(self, speech: Sequence[Segments], channel: int) -> float:
        """How quiet it is in `speech`, from 0 to 1."""
        return float(np.concatenate(self._quiet(channel))[covered(speech, self.time)].mean())

    def _quiet(self, channel: int) -> list[np.ndarray]:
        """1 at an excerpt's own background, falling to 0 at 15 dB over it, or half-way to loud speech."""
        top = np.percentile(decibels(self.power[:, channel]), 97)
        quiet = []
        for power in self.powers:
            level = decibels(power[:, channel])
            floor = max(np.sort(level)[len(level) // 10], top - 50)
            quiet.append(1 - ((level - floor) / np.clip((top - floor) / 2, 3, 15)).clip(0, 1))
        return quiet

    def contrast(self, channel: int) -> float:
        """By how many dB the loudest sound stands out."""
        floor, top = np.percentile(decibels(self.power[:, channel]), [5, 99])
        return float(top - floor)

    def same_audio(self, first: int, second: int) -> bool:
        """Whether two channels rise and fall as one, whatever their gains."""
        levels = decibels(self.power[:, [first, second]])
        loud = levels.max(axis=1) > np.percentile(levels.max(axis=1), 99) - 25
        low, high = np.percentile(levels[loud] @ [1, -1], [2, 98])
        return bool(high - low < 1 and loud.sum() * FRAME >= 1 and self.contrast(first) > 10)


def sample_levels(
    sources: Sources,
    speakers: Sequence[Sequence[Segments]],
    parts: Segments,
    each: int,
    clocks: Mapping[str, float] | None = None,
) -> Levels:
    """Up to `each` excerpts for each speaker, spread over their speech, and within the recording's `parts`.

    `clocks` says when the files begin, if not together. Only what all of them hold is heard.
    """
    cells, begins = set(), [(clocks or {}).get(audio, 0.0) for audio in sources]
    for speaker in speakers:
        spoken = np.unique(np.concatenate([(words.start + words.end) / 2 for words in speaker]) // EXCERPT)
        if len(spoken):
            cells |= set(spoken[((np.arange(each) + 0.5) / each * len(spoken)).astype(int)])
    spans = [(max(cell * EXCERPT, *begins), (cell + 1) * EXCERPT) for cell in sorted(cells)]
    by_file = [
        [frame_power(part, info.sample_rate) for part in read_excerpts(audio, np.subtract(spans, begin))]
        for (audio, info), begin in zip(sources.items(), begins, strict=True)
    ]
    levels = Levels([], [])
    for (start, _), *powers in zip(spans, *by_file, strict=True):
        times = start + (np.arange(min(map(len, powers))) + 0.5) * FRAME
        if len(inside := np.flatnonzero(covered([parts], times))):
            used = slice(inside[0], inside[-1] + 1)
            levels.times.append(times[used])
            levels.powers.append(np.hstack([power[used] for power in powers]))
    return levels


def signatures(audio: str, info: AudioInfo) -> list[str]:
    """For each channel, a text that its copies share; "" where the parts that are sampled are silent."""
    spans = [(share * info.seconds, share * info.seconds + 0.25) for share in (0.2, 0.4, 0.6, 0.8)]
    channels = np.concatenate(list(read_excerpts(audio, spans))).astype(np.float32).T
    return [
        hashlib.sha256(each.tobytes()).hexdigest()[:16] if each.size and np.ptp(each) else ""
        for each in channels
    ]
