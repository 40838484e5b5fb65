"""From what `prepare` found to passages: speech to transcribe, text to align, and words that lack phones."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from kaldi_accom.annotate.passage import JOINT, LONGEST, Passage, write_passages
from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.segments import NO_TEXT, REASONS, SPEECH_MARKS
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.corpus.voice_activity import find_stretches
from kaldi_accom.formats.audio import audio_info
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.formats.tiers import Interval
from kaldi_accom.pipeline.jobs import Outputs

MARGIN = 0.2  # seconds heard on each side of speech, whose faint edges a detector misses
MARGIN_TO_PARTNER = 0.06  # on the speaker's own microphone, which also hears the partner
NEAR = 0.3  # seconds: spans that come closer are joined
PAUSE = 0.15  # seconds: the shortest at which one passage may end and the next begin


def gather(outputs: Outputs, tracks: Sequence[Track], segments: Path) -> None:
    """What needs no more work is a passage with no spans."""
    rows = group_by(read_rows(segments), lambda row: row["track"])
    found = {track.id: _Labels(track, rows.get(track.id, [])) for track in tracks}
    passages: list[Passage] = []
    for together in group_by(tracks, lambda track: track.audio).values():
        for track in together:
            others = [found[other.id] for other in together if other.speaker != track.speaker]
            passages += _passages(found[track.id], others)
    write_passages((passage for passage in passages if passage.spans), outputs["open"])
    write_passages((passage for passage in passages if not passage.spans), outputs["settled"])


class _Labels:
    """A track's segments, sorted by what each still needs."""

    def __init__(self, track: Track, rows: Sequence[dict]) -> None:
        self.track = track
        self.bare, self.worded, self.phones, self.noises, self.doubts = (list[Interval]() for _ in range(5))
        for row in rows:
            label = Interval(row["start"], row["end"], row["label"])
            marked = track.unit != "word" and row["label"].lower() in SPEECH_MARKS
            if row["level"] != "word":
                (self.phones if row["level"] == "phone" else self.noises).append(label)
            elif row["excluded"] == REASONS[NO_TEXT] or (marked and not row["excluded"]):
                self.bare.append(label)
            elif row["excluded"]:
                subject = "left out:" if marked else f'left out "{label.label}":'
                self.doubts.append(label._replace(label=f"{subject} it {row['excluded']}"))
            else:
                self.worded.append(label)

    @property
    def speech(self) -> list[Interval]:
        return self.bare + self.worded + self.doubts


def _passages(own: _Labels, others: Sequence[_Labels]) -> Iterator[Passage]:
    track = own.track
    passage = partial(Passage, track.id, track.audio, track.channel)
    if track.has_phones:
        yield passage([], words=own.worded + own.bare + own.noises, phones=own.phones, doubts=own.doubts)
        return
    # Whisper's own word times are too rough to hold phones.
    timed = track.unit == "word" and not track.labels.lower().endswith(".json")
    yield passage([], words=own.noises if timed else [], doubts=own.doubts)
    if track.unit == "utterance":
        own.bare.append(Interval(track.start, track.end, ""))
    margins = _Margins(own, others)
    bare = [piece for label in sorted(own.bare) for piece in _short_pieces(label, track)]
    for runs in _packed(_runs(bare), margins):
        yield passage([margins.around(run) for run in runs], lacks="text")
    worded = _runs(own.worded)
    for runs in _packed(worded, margins) if timed else ([run] for run in worded):
        words = [word for run in runs for word in run]
        spans, text = [margins.around(run) for run in runs], " ".join(word.label for word in words)
        yield passage(spans, text, words, lacks="phones") if timed else passage(spans, text, lacks="times")


def _short_pieces(label: Interval, track: Track) -> list[Interval]:
    if label.end - label.start <= LONGEST - 2 * MARGIN:
        return [label]
    sources = {track.audio: audio_info(track.audio)}
    (found,) = find_stretches([(track.audio, track.channel)], sources, label.start, label.end)
    return [Interval(*span, "") for span in zip(found.start.tolist(), found.end.tolist(), strict=True)]


def _runs(labels: Sequence[Interval]) -> list[list[Interval]]:
    """Labels that follow closely. A run that a model could not hear at once is cut at its longest pause."""
    runs: list[list[Interval]] = []
    for label in labels:
        if not runs or label.start - runs[-1][-1].end > 2 * MARGIN + NEAR:
            runs.append([])
        runs[-1].append(label)
        while len(run := runs[-1]) > 1 and run[-1].end - run[0].start > LONGEST - 2 * MARGIN:
            pauses = [(after.start - before.end, at) for at, (before, after) in enumerate(pairwise(run), 1)]
            cut = max(pauses[len(pauses) // 2 :])[1]
            runs[-1:] = run[:cut], run[cut:]
    return runs


def _packed(runs: Sequence[list[Interval]], margins: "_Margins") -> Iterator[list[list[Interval]]]:
    """Whisper takes as long over a second as over thirty, so each passage is filled."""
    filled: list[list[Interval]] = []
    seconds = 0.0
    for run in (part for whole in runs for part in margins.uninterrupted(whole)):
        start, end = margins.around(run)
        if filled and seconds + end - start > LONGEST:
            reach = start + LONGEST - seconds - MARGIN
            pauses = (at for at in range(1, len(run)) if run[at].start - run[at - 1].end > PAUSE)
            cut = max((at for at in pauses if run[at - 1].end <= reach), default=0)
            yield [*filled, run[:cut]] if cut else filled
            filled, seconds, run = [], 0.0, run[cut:]
            start, end = margins.around(run)
        filled.append(run)
        seconds += end - start + JOINT
    if filled:
        yield filled


class _Margins:
    """How far the sound around a run may be heard without taking in other speech."""

    def __init__(self, own: _Labels, others: Sequence[_Labels]) -> None:
        self._track = own.track
        here = [each for each in others if each.track.channel == own.track.channel]
        self._rivals = _Times([*own.doubts, *(label for each in here for label in each.speech)])
        self._partners = _Times([label for each in others for label in each.speech])
        self._own = _Times(own.bare + own.worded)

    def around(self, run: Sequence[Interval]) -> tuple[float, float]:
        start, end = run[0].start, run[-1].end
        rooms = (times.room(start, end) / 2 for times in (self._rivals, self._own, self._partners))
        rivals, own, partners = rooms
        before, after = np.minimum.reduce([rivals, own, partners.clip(MARGIN_TO_PARTNER, MARGIN)]).tolist()
        return round(max(start - before, self._track.start), 4), round(min(end + after, self._track.end), 4)

    def uninterrupted(self, run: list[Interval]) -> list[list[Interval]]:
        """Cut wherever somebody else speaks in a pause, so that their words are not heard twice."""
        cuts = [
            at
            for at, (before, after) in enumerate(pairwise(run), 1)
            if self._rivals.within(before.end, after.start)
            or (after.start - before.end > 2 * MARGIN and self._partners.within(before.end, after.start))
        ]
        return [run[first:stop] for first, stop in pairwise([0, *cuts, len(run)])]


class _Times:
    def __init__(self, labels: Sequence[Interval]) -> None:
        self._starts = np.sort([np.inf, *(label.start for label in labels)])
        self._ends = np.sort([-np.inf, *(label.end for label in labels)])

    def room(self, start: float, end: float) -> np.ndarray:
        """The seconds back to the last label's end, and on to the next one's start."""
        last = self._ends[self._ends.searchsorted(start + 1e-6) - 1]
        following = self._starts[self._starts.searchsorted(end - 1e-6)]
        return np.array([start - last, following - end]).clip(0)

    def within(self, start: float, end: float) -> bool:
        return bool(self._starts[self._starts.searchsorted(start - 1e-6)] < end - 1e-6)
