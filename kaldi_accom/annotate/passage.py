"""Some of one speaker's speech, with the time between its spans cut out: what a model hears at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import soxr

from kaldi_accom.formats.audio import audio_info, read_excerpts
from kaldi_accom.formats.tables import read_arrow, write_table
from kaldi_accom.formats.tiers import Interval

RATE = 16000
JOINT = 0.1  # seconds of silence between two spans
LONGEST = 29.5  # seconds: Whisper hears 30
UNKNOWN_PHONES = "spn"  # as the Montreal Forced Aligner marks them


@dataclass(frozen=True)
class AlignedWord:
    """Times are seconds in the sound that was aligned."""

    word: Interval
    phones: Sequence[Interval]
    fits: bool = True


@dataclass(frozen=True)
class Passage:
    """Times are seconds in the recording. A doubt's label is its reason."""

    track: str
    audio: str
    channel: int
    spans: Sequence[tuple[float, float]]
    text: str = ""
    words: Sequence[Interval] = ()
    phones: Sequence[Interval] = ()
    doubts: Sequence[Interval] = ()
    lacks: str = ""  # when it was gathered: its "text", the "times" of its words, or only their "phones"

    @property
    def edges(self) -> np.ndarray:
        """(spans + 1,): where each span begins in the passage's own sound, and where one more would."""
        return np.cumsum([0, *(end - start + JOINT for start, end in self.spans)])

    def placed(self, start: float, end: float) -> tuple[float, float, float]:
        """For a time in the passage's sound: what to add to it, and the limits of the span that it is in."""
        edges = self.edges
        overlap = np.minimum(end, edges[1:] - JOINT) - np.maximum(start, edges[:-1])
        first, last = self.spans[at := int(overlap.argmax())]
        return first - edges[at], first, last

    def in_recording(self, word: Interval, parts: Iterable[Interval] | None = None) -> list[Interval]:
        """A word of the passage's sound, or its `parts`, but for any that lie outside the word's span."""
        shift, first, last = self.placed(word.start, word.end)
        moved = (
            Interval(round(max(start + shift, first), 4), round(min(end + shift, last), 4), text)
            for start, end, text in ([word] if parts is None else parts)
        )
        return [label for label in moved if label.end > label.start]

    def doubted(self, reason: str) -> "Passage":
        return replace(self, doubts=[*self.doubts, *(Interval(*span, reason) for span in self.spans)])


_LABELS = pa.list_(pa.struct({"start": pa.float64(), "end": pa.float64(), "label": pa.string()}))
_LABELLED = ("words", "phones", "doubts")
SCHEMA = pa.schema(
    {"track": pa.string(), "audio": pa.string(), "channel": pa.int32()}
    | {"spans": pa.list_(pa.list_(pa.float64())), "text": pa.string(), "lacks": pa.string()}
    | dict.fromkeys(_LABELLED, _LABELS)
)


def lies_in(part: Interval, whole: Interval) -> bool:
    return whole.start <= (part.start + part.end) / 2 < whole.end


def write_passages(passages: Iterable[Passage], path: Path) -> None:
    write_table(pa.Table.from_pylist([vars(passage) for passage in passages], SCHEMA), path)


def read_passages(path: Path, part: Sequence[int] | None = None) -> list[Passage]:
    """`part` is the first row and the one after the last."""
    table = read_arrow(path)
    return [
        Passage(**row | {name: [Interval(**label) for label in row[name]] for name in _LABELLED})
        for row in (table if part is None else table[part[0] : part[1]]).to_pylist()
    ]


def with_sound(passages: Iterable[Passage]) -> Iterator[tuple[Passage, list[np.ndarray]]]:
    """Each passage with its spans' samples at RATE, on the 16-bit scale. Only one is held at a time."""
    for audio, group in groupby(passages, lambda passage: passage.audio):
        own, rate = list(group), audio_info(audio).sample_rate
        excerpts = read_excerpts(audio, (span for passage in own for span in passage.spans))
        for passage in own:
            sounds = []
            for start, end in passage.spans:
                samples = soxr.resample(next(excerpts)[:, passage.channel].astype(np.float32), rate, RATE)
                length = round((end - start) * RATE)
                sounds.append(np.pad(samples[:length], (0, max(0, length - len(samples)))))
            yield passage, sounds


def joined(sounds: Sequence[np.ndarray]) -> np.ndarray:
    """The passage's own sound, from -1 to 1, at one level however it was recorded."""
    sound = np.concatenate([np.pad(each, (0, round(JOINT * RATE))) for each in sounds])
    return (sound * (0.4 / max(np.percentile(np.abs(sound[::7]), 99.9), 30))).clip(-1, 1).astype(np.float32)
