"""A row's part of its recording and its labels, with what is wrong with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_accom.corpus import segments as seg
from kaldi_accom.corpus.annotations import annotation_of
from kaldi_accom.corpus.clocks import Clock
from kaldi_accom.corpus.levels import Sources
from kaldi_accom.corpus.row import Problem, Row, problem
from kaldi_accom.corpus.segments import Segments, Speech
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import AudioInfo, audio_info
from kaldi_accom.formats.mp3 import praat_lead
from kaldi_accom.formats.tiers import Tier
from kaldi_accom.settings.studies import Settings

MAX_HOURS, MAX_CHANNELS, SAMPLE_RATES = 24, 64, range(4000, 384_001)
STRAY_SHARE = 0.05  # more words than this past the end, or overlapping, are no mere slip


def checked_info(audio: str) -> AudioInfo:
    path = Path(audio)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Correct `audio`, which is relative to the sheet's folder.")
    info = audio_info(path)
    if not info.n_samples:
        raise InputError(f"{path.name} holds no audio. Copy or export it again.")
    hours = info.seconds / 3600
    if hours > MAX_HOURS or info.channels > MAX_CHANNELS or info.sample_rate not in SAMPLE_RATES:
        raise InputError(
            f"{path.name} has {hours:.1f} hours in {info.channels} channels at "
            f"{info.sample_rate} Hz. The limits are {MAX_HOURS} hours, {MAX_CHANNELS} channels and "
            f"{SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]} Hz. Split or resample it."
        )
    return info


class RowReader:
    """Opens rows' files. What is wrong with them gathers in `problems`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.problems: list[Problem] = []
        self.sorted: dict[Tier, tuple[Segments, Segments]] = {}  # many rows may cut up one tier
        self.feature_seconds: dict[str, float] = {}  # what each `features` cell covers

    def read(self, rows: Iterable[Row], sources: Sources, clocks: Mapping[str, Clock]) -> list[Speech]:
        """A row's channel and labels are tried apart, so that one's fault does not hide the other's."""
        tracks = []
        for row in rows:
            info, channel = sources.get(row.audio), None
            with self.noting_problems([row]):
                channel = _channel(row, info)
            with self.noting_problems([row]):
                seconds = self.seconds(row, info)
                start, end = row.start or 0.0, min(row.end or seconds, seconds)
                track = Speech(row, channel or 0, start, end, **vars(info) if info else {})
                track.clock, track.clock_basis = clocks.get(row.audio, (0.0, ""))
                if row.labels:
                    self.label(track, seconds)
                if channel is not None:
                    tracks.append(track)
        return tracks

    @contextmanager
    def noting_problems(self, rows: Sequence[Row]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems += [problem(rows, message) for message in error.problems]

    def seconds(self, row: Row, info: AudioInfo | None) -> float:
        if row.features and row.features not in self.feature_seconds:
            from kaldi_accom.features.imported import covered_seconds

            self.feature_seconds[row.features] = covered_seconds(row.features, self.settings)
        seconds = info.seconds if info else self.feature_seconds[row.features]
        # An `end` typed by hand is often the length rounded up.
        if (row.start or 0) >= seconds or (row.end or 0) > seconds + 1:
            raise InputError(
                f"`start` or `end` lies past the end of {row.file_name}, which lasts "
                f"{seconds:.2f} s. Give them in seconds."
            )
        return seconds

    def label(self, track: Speech, seconds: float) -> None:
        row = track.row
        annotation = annotation_of(row, self.settings.ctm_times)
        track.tier, track.entry = annotation.words.name, annotation.words.recording
        track.unattributed = annotation.unattributed
        shift = _shift(annotation.words, track)
        words, others = (each.shifted(shift) for each in self.sort(annotation.words))
        track.unit = seg.unit_of(words, self.settings.unit)
        words = seg.within(words, row.start, row.end, seconds)
        track.words = seg.separate(words, turns=track.unit == "turn")
        others = seg.within(others, row.start, row.end, seconds)
        track.others = replace(others, reason=np.zeros_like(others.reason))[others.end > others.start]
        if annotation.phones:
            track.phone_tier = annotation.phones.name
            phones = self.sort(annotation.phones)[0].shifted(_shift(annotation.phones, track))
            track.phones = seg.separate(seg.within(phones, row.start, row.end, seconds))
        self.problems += _stray_words(track, seconds)

    def sort(self, tier: Tier) -> tuple[Segments, Segments]:
        if tier not in self.sorted:
            self.sorted[tier] = seg.sort_labels(tier, self.settings)
        return self.sorted[tier]


def _shift(tier: Tier, track: Speech) -> float:
    """Seconds to add to labels that count from before the recording began, or are an MP3's.

    An MP3 is read as Praat reads it. Other programs skip its first samples, and an aligner's TextGrid shows
    that it did so by its length.
    """
    row, late = track.row, track.clock if track.clock_basis == "labels" else 0.0
    if row.features or not (lead := praat_lead(Path(row.audio)) / track.sample_rate):
        return -late
    skipping = track.n_samples / track.sample_rate - lead
    from_praat = tier.praat_length is not None and not abs(tier.praat_length - skipping) < 0.006
    return -late if from_praat else lead - late


def _channel(row: Row, info: AudioInfo | None) -> int:
    channel = row.channel or 0
    if info and row.channel is None and info.channels > 1:
        raise InputError(
            f"{row.file_name} has {info.channels} channels. Give the speaker's in `channel`, counting from 1."
        )
    if info and channel >= info.channels:
        raise InputError(
            f"{row.file_name} has no channel {channel + 1}: it has {info.channels}, counted from 1. "
            "Correct the row's `channel` column."
        )
    return channel


def _stray_words(track: Speech, seconds: float) -> Iterator[Problem]:
    words, row, name = track.words, track.row, Path(track.row.labels).name
    late, overlapping = (words[words.reason == reason] for reason in (seg.PAST_END, seg.OVERLAPS))
    if len(late) > STRAY_SHARE * len(words) and late.end.max() > seconds + 1:
        yield problem(
            [row],
            f"The labels in {name} run past the end of {row.file_name}, which lasts "
            f"{seconds:.1f} s. The audio is cut short, the labels are another recording's, or their times "
            "are not seconds. Correct the file, or give the row an `end`.",
            "past_end",
        )
    if len(overlapping) > max(2, STRAY_SHARE * len(words)):
        yield problem(
            [row],
            f'In {name}, {len(overlapping)} of the {len(words)} labels of "{row.speaker}" overlap the next, '
            f"the first at {overlapping.start[0]:.2f} s. Give each speaker's words a tier of their own.",
            "overlaps",
        )
