"""From a tier's labels to a track's segments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from kaldi_accom.corpus.alphabets import is_disc
from kaldi_accom.corpus.row import OpenedRow
from kaldi_accom.formats.tiers import Tier
from kaldi_accom.settings.groups import CorpusSettings

SLACK = 0.021  # seconds by which a time may be off through rounding alone: two of an aligner's frames
REASONS = (
    "",
    "has no length",
    "overlaps the speaker's next word",
    "crosses the row's start or end",
    "starts before the audio",
    "runs past the end of the audio",
    "has no times",
    "has no text",
    "holds no speech",
    "may be another speaker's",
)
KEPT, NO_LENGTH, OVERLAPS, CUT, BEFORE, PAST_END, NO_TIMES, NO_TEXT, NO_SPEECH, DOUBTFUL = range(len(REASONS))
# What Praat and other detectors write for speech and for pauses, in a tier that has nothing else.
SPEECH_MARKS = {"speech", "sounding", "sound"}
_PAUSES = {"silent", "silence", "non-speech", "nonspeech", "non_speech", "pause"}
# EXP/data/segments/RECORDING.parquet, sorted by track, level and start. Times are seconds in the recording.
#   level     "word" (or the unit that stands in for words), "phone", or "other": a sound that is no word
#   excluded  why the segment is left out of the study, or ""
SCHEMA = pa.schema(
    dict.fromkeys(("track", "level", "label"), pa.string())
    | dict.fromkeys(("start", "end"), pa.float64())
    | {"excluded": pa.string()}
)


@dataclass(frozen=True, eq=False)
class Segments:
    """Columns in order of `start`. `reason` indexes REASONS."""

    labels: np.ndarray
    start: np.ndarray
    end: np.ndarray
    reason: np.ndarray

    @classmethod
    def of(cls, start: Sequence[float] | np.ndarray = (), end: Sequence[float] | np.ndarray = ()) -> Self:
        """Speech with no transcript."""
        labels, reason = np.full(len(start), "speech", object), np.full(len(start), KEPT)
        return cls(labels, np.array(start, float), np.array(end, float), reason)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: np.ndarray) -> "Segments":
        return Segments(self.labels[rows], self.start[rows], self.end[rows], self.reason[rows])

    def kept(self) -> "Segments":
        return self[self.reason == KEPT]

    def shifted(self, seconds: float) -> "Segments":
        if not seconds:
            return self
        return replace(self, start=(self.start + seconds).round(9), end=(self.end + seconds).round(9))


@dataclass
class Speech(OpenedRow):
    """With its labels, or the speech that was found in their place."""

    words: Segments = field(default_factory=Segments.of)
    phones: Segments = field(default_factory=Segments.of)
    others: Segments = field(default_factory=Segments.of)

    @property
    def microphone(self) -> tuple[str, int]:
        return self.row.audio, self.channel


def segment_table(tracks: Sequence[Speech]) -> pa.Table:
    parts = [
        (track.id, level, segments)
        for track in sorted(tracks, key=lambda track: track.id)
        for level, segments in (("other", track.others), ("phone", track.phones), ("word", track.words))
        if len(segments)
    ]
    if not parts:
        return SCHEMA.empty_table()
    ids, levels, segments = zip(*parts, strict=True)
    owners = np.repeat(np.arange(len(parts)), [len(each) for each in segments])
    labels, start, end, reason = (
        np.concatenate([getattr(each, name) for each in segments])
        for name in ("labels", "start", "end", "reason")
    )
    names = pa.array(ids).take(owners), pa.array(levels).take(owners), pa.array(labels, pa.string())
    return pa.table([*names, start, end, pa.array(REASONS).take(reason)], schema=SCHEMA)


def sort_labels(tier: Tier, settings: CorpusSettings) -> tuple[Segments, Segments]:
    """The tier's words (or phones), and its other sounds. Silence is neither."""
    index = {label: code for code, label in enumerate(dict.fromkeys(tier.labels))}
    tidy = [normalize("NFC", " ".join(label.replace("\0", " ").split())) for label in index]
    silent = _silences(tidy, settings.silences)
    other = np.array([bool(_pattern(*settings.non_words).fullmatch(label)) for label in tidy], bool)
    codes = np.fromiter(map(index.__getitem__, tier.labels), int, len(tier.labels))
    texts, reason = np.array(tidy, object)[codes], np.zeros_like(codes)
    sounds, speech = ~silent[codes], (~silent & ~other)[codes]
    if tier.untranscribed:
        blank = (texts == "") & (tier.end > tier.start)
        reason[blank], speech = NO_TEXT, speech | blank
    # A label without times is listed at the end of the last one before it that has them.
    timed = np.isfinite(tier.start) & np.isfinite(tier.end)
    reason[~timed] = NO_TIMES
    reached = np.maximum.accumulate(np.where(timed, tier.end, 0))
    start, end = (np.where(timed, times, reached) for times in (tier.start, tier.end))
    order = np.lexsort((end, start))
    labels = Segments(texts, start, end, reason)
    return labels[order[speech[order]]], labels[order[(sounds & ~speech)[order]]]


def _silences(labels: Sequence[str], silences: Sequence[str]) -> np.ndarray:
    if is_disc(set(labels) - {""}):  # where # and _ are phones
        silences = [label for label in silences if len(label) > 1]
    silent = np.array([bool(_pattern(*silences).fullmatch(label)) for label in labels], bool)
    rest = {label.lower() for label, quiet in zip(labels, silent, strict=True) if not quiet}
    if rest & SPEECH_MARKS and rest <= SPEECH_MARKS | _PAUSES:
        silent |= [label.lower() in _PAUSES for label in labels]
    return silent


def unit_of(words: Segments, setting: str) -> str:
    words = words.kept()
    if setting != "auto" or not len(words):
        return "word" if setting == "auto" else setting
    several_words = " ".join(words.labels).count(" ") + 1 >= 2 * len(words)
    only_marked = {label.lower() for label in set(words.labels)} <= SPEECH_MARKS
    return "turn" if several_words or only_marked or np.mean(words.end - words.start) > 2 else "word"


def separate(segments: Segments, turns: bool = False) -> Segments:
    """Ends each segment where the next starts. A word that loses more than rounding explains is left out."""
    start, end, reason = segments.start, segments.end.copy(), segments.reason.copy()
    real = np.flatnonzero(end > start)
    following = np.append(start[real[1:]], np.inf)[: len(real)]
    if turns:  # one inside another must not cut it short
        end[real] = np.maximum.accumulate(end[real])
    else:
        reason[real[end[real] - following > SLACK]] = OVERLAPS
    end[real] = np.minimum(end[real], following)
    reason[(end <= start) & (reason == KEPT)] = NO_LENGTH
    return replace(segments, end=np.maximum(start, end), reason=reason)


def within(segments: Segments, start: float | None, end: float | None, seconds: float) -> Segments:
    """Those of a row's part of a recording that lasts `seconds`. None is the recording's own edge."""
    inside = segments[
        (segments.end > (-np.inf if start is None else start))
        & (segments.start < (np.inf if end is None else end))
    ]
    first, last = start or 0.0, min(end or seconds, seconds)
    reason = inside.reason.copy()
    reason[inside.start < first - SLACK] = CUT if first else BEFORE
    reason[inside.end > last + SLACK] = CUT if last < seconds else PAST_END
    starts, ends = (np.where(reason == KEPT, t.clip(first, last), t) for t in (inside.start, inside.end))
    reason[(ends <= starts) & (reason == KEPT)] = NO_LENGTH
    return Segments(inside.labels, starts, ends, reason)


@lru_cache
def _pattern(*labels: str) -> re.Pattern[str]:
    """Nothing, or any run of the labels. A * stops at a bracket, so "[laugh] well [noise]" has a word."""
    choices = "|".join(re.escape(label).replace(r"\*", r"[^][{}<>()]*") for label in labels if label)
    return re.compile(rf"(?>(?:{choices})(?: |\Z))*", re.IGNORECASE)
