"""What every annotation format is read into."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from kaldi_accom.errors import InputError

UNATTRIBUTED = "(no speaker)"  # the tier of what a transcript with speakers gives to none of them
Entry = tuple[str, str, str, float, float]  # recording, tier name, label, start, end


class Interval(NamedTuple):
    """A word, a phone or an utterance. Times are seconds."""

    start: float
    end: float
    label: str


@dataclass(frozen=True, eq=False)
class Tier:
    """Labels in the file's order. Times are seconds, or NaN where the file gives none."""

    name: str
    labels: list[str]
    start: np.ndarray
    end: np.ndarray
    points: bool = False
    recording: str = ""  # in a file that covers several recordings or utterances, which one
    alias: str = ""  # another name by which a row may mean it: its participant's, or its channel's
    untranscribed: bool = False  # an empty label is speech that was marked and has no text, and no pause
    praat_length: float | None = None  # of the sound in Praat; NaN where Praat wrote the times but not that

    @classmethod
    def of(cls, name: str, intervals: Sequence[tuple[float, float, str]], **details: Any) -> Self:
        start, end = (np.array([interval[edge] for interval in intervals], float) for edge in (0, 1))
        return cls(name, [label for _, _, label in intervals], start, end, **details)

    def intervals(self) -> list[Interval]:
        return list(map(Interval, self.start.tolist(), self.end.tolist(), self.labels))


class Said(NamedTuple):
    speaker: str  # "" where the transcript does not say
    layer: str  # "utterances", "words" or "phones"
    text: str
    start: float
    end: float


def speakers_layers(transcript: Sequence[Said]) -> list[Tier]:
    """Tiers named as the Montreal Forced Aligner names them."""
    named = any(said.speaker for said in transcript)
    finest = "words" if any(said.layer == "words" for said in transcript) else "utterances"
    return group_tiers(
        ("", f"{speaker} - {layer}" if speaker else UNATTRIBUTED if named else layer, text, start, end)
        for speaker, layer, text, start, end in transcript
        if speaker or not named or layer == finest
    )


def marked_regions(tier: Tier) -> Tier:
    """For programs in which a pause is simply not marked, so that an empty label is untranscribed speech.

    Labels that leave no gaps came from Praat, and the empty ones among them are pauses after all.
    """
    if not any(label.strip() for label in tier.labels):
        return replace(tier, labels=["speech"] * len(tier.labels))
    gapless = np.allclose(np.sort(tier.start)[1:], np.sort(tier.end)[:-1], rtol=0, atol=0.002)
    return replace(tier, untranscribed=not gapless)


def group_tiers(entries: Iterable[Entry]) -> list[Tier]:
    groups = defaultdict(list)
    for recording, name, label, start, end in entries:
        groups[recording, name].append((start, end, label))
    return [Tier.of(name, intervals, recording=recording) for (recording, name), intervals in groups.items()]


def parse_seconds(text: str, path: Path, line: int) -> float:
    """A time that a program wrote, with a decimal point or comma, and perhaps minutes and hours."""
    try:
        *larger, smallest = text.replace(",", ".").split(":", 2)
        seconds = float(smallest)
        if larger:
            seconds = round(seconds + sum(int(n) * 60**place for place, n in enumerate(larger[::-1], 1)), 9)
    except (ValueError, OverflowError):
        seconds = math.nan
    if not math.isfinite(seconds):
        raise InputError(f'{path}, line {line}: "{text[:40]}" is not a time. Write seconds, such as 12.5.')
    return seconds
