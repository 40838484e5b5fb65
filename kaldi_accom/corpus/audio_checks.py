"""Mistakes that only the audio shows, and that would give a wrong answer quietly."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from kaldi_accom.corpus.drift import find_drift
from kaldi_accom.corpus.levels import FRAME, LAGS, REACH, Levels, Sources, channel_list, sample_levels
from kaldi_accom.corpus.row import Problem, group_by, problem, quoted
from kaldi_accom.corpus.segments import Segments, Speech
from kaldi_accom.names import listed

GLANCE, SCRUTINY = 2, 12  # excerpts for each speaker: at first, and before anything is reported
MOSTLY_SILENT = 0.45  # see `Levels.stillness`
GOOD_FIT, CHANCE_FIT = 0.5, 0.3  # see `Levels.fit`
LEAST_SHIFT = {"word": 0.1, "turn": 0.5}  # seconds; turns are marked loosely
LEAST_DRIFT = {"word": 0.07, "turn": 0.3}  # seconds, over the whole recording
# Excerpts for each speaker, and the evidence of drift that leads on to more, or at last to a refusal.
DRIFT_ROUNDS = ((GLANCE, -np.inf), (SCRUTINY, 1.5), (48, 3.5))
LEAST_SECONDS, LEAST_LABELS, LEAST_CONTRAST = 20, 5, 15  # with less, nothing can be shown


class _Speaker:
    """One speaker's tracks on one channel. `column` is its place among the channels of all the files."""

    def __init__(self, tracks: Sequence[Speech], column: int) -> None:
        self.tracks, self.column = list(tracks), column
        self.row, self.unit = tracks[0].row, tracks[0].unit
        self.words = [track.words for track in tracks]


def audio_problems(tracks: Sequence[Speech], sources: Sources, clocks: Mapping[str, float]) -> list[Problem]:
    """For the tracks of one interaction. Most are cleared at a glance."""
    channels = channel_list(sources)
    groups = group_by(tracks, lambda track: (track.row.speaker, track.microphone))
    speakers = [_Speaker(same, channels.index(microphone)) for (_, microphone), same in groups.items()]
    parts = Segments.of([track.start for track in tracks], [track.end for track in tracks])

    @cache
    def levels(each: int) -> Levels:
        return sample_levels(sources, [speaker.words for speaker in speakers], parts, each, clocks)

    problems = []
    for each in (GLANCE, SCRUTINY):
        if not levels(each).times:
            return []
        check = _Check(levels(each), speakers, channels)
        problems = list(check.problems())
        if not problems and check.clear:
            break
    if any(each.check != "timing" for each in problems):
        return problems
    labelled = group_by((each for each in speakers if each.row.labels), lambda speaker: speaker.row.labels)
    drifts = [each for same in labelled.values() for each in _drift_problems(same, levels)]
    explained = {track for each in drifts for track in each.tracks}
    return drifts + [each for each in problems if explained.isdisjoint(each.tracks)]


def _drift_problems(speakers: Sequence[_Speaker], levels: Callable[[int], Levels]) -> Iterator[Problem]:
    """For the speakers of one annotation."""
    least = max(LEAST_DRIFT[speaker.unit] for speaker in speakers)
    for each, evidence in DRIFT_ROUNDS:
        drift = find_drift(levels(each), [(speaker.words, speaker.column) for speaker in speakers])
        if drift and (abs(drift.seconds) < least or drift.evidence < evidence):
            return
    if drift:
        yield problem(
            [track for speaker in speakers for track in speaker.tracks],
            f"The labels in {Path(speakers[0].row.labels).name} drift against the audio: they come "
            f"{abs(drift.rate) * 60:.3f} s {'earlier' if drift.rate > 0 else 'later'} with every minute, "
            f"{abs(drift.seconds):.2f} s in all. They may have been made on a copy that runs at another "
            f"speed. Align them to this audio, or multiply their times by {1 + drift.rate:.4f}.",
            "timing",
        )


class _Check:
    """Whether some excerpts bear out the rows' channels and labels."""

    def __init__(self, levels: Levels, speakers: list[_Speaker], channels: list[tuple[str, int]]) -> None:
        self.levels, self.speakers, self.channels = levels, speakers, channels
        self.clear = True  # until some labels do not plainly fit

    def problems(self) -> Iterator[Problem]:
        mixed_up = list(self.copied_channels()) or list(self.channel_problems())
        yield from mixed_up
        for speaker in self.speakers:
            if speaker.row.labels and not any(each.check == "channels" for each in mixed_up):
                yield from self.timing_problems(speaker)

    def copied_channels(self) -> Iterator[Problem]:
        for one, two in combinations(self.speakers, 2):
            if one.column != two.column and self.levels.same_audio(one.column, two.column):
                names = quoted([one.row.speaker, two.row.speaker])
                yield problem(
                    one.tracks + two.tracks,
                    f"The same audio is in {self.place(one.column)} and {self.place(two.column)}. Export the "
                    f"recording again with each microphone on its own channel. If {names} "
                    "really share one track, give both rows the same `audio` and `channel`.",
                    "same_audio",
                )

    def channel_problems(self) -> Iterator[Problem]:
        if len(self.speakers) < 2:
            return
        # Each channel's level in dB while each speaker talks alone.
        heard = {speaker: self.levels.balance(speaker.words, self.rest(speaker)) for speaker in self.speakers}
        if moved := self.exchanges(heard):
            column = "channel" if len({speaker.row.audio for speaker in moved}) == 1 else "audio"
            names = quoted(speaker.row.speaker for speaker in moved)
            places = (f'"{each.row.speaker}" is loudest in {self.place(to)}' for each, to in moved.items())
            yield problem(
                [track for speaker in moved for track in speaker.tracks],
                f"{names} seem to be swapped: {listed(places)}. Exchange the rows' `{column}`.",
                "channels",
            )
        for speaker in self.speakers:
            taken = [other.column for other in self.speakers]
            for other in (
                each for each in self.speakers if each is not speaker and each.column == speaker.column
            ):
                # By how many dB each spare channel favours this speaker, more than the shared one does.
                lead = heard[speaker] - heard[other]
                lead -= lead[speaker.column]
                lead[taken] = 0
                if lead.max() > 8 and self.fits(speaker, int(lead.argmax())):
                    yield self.wrong_channel(speaker, int(lead.argmax()))
                    break

    def exchanges(self, heard: Mapping[_Speaker, np.ndarray]) -> dict[_Speaker, int]:
        """The channels to which speakers would better move, found by exchanging two at a time."""
        columns = {speaker: speaker.column for speaker in self.speakers}
        for _ in self.speakers:
            for one, two in combinations(self.speakers, 2):
                favour = heard[one] - heard[two]
                if favour[columns[two]] - favour[columns[one]] > 3:
                    columns[one], columns[two] = columns[two], columns[one]
        moved = {speaker: column for speaker, column in columns.items() if column != speaker.column}
        return moved if all(self.fits(speaker, column) for speaker, column in moved.items()) else {}

    def rest(self, speaker: _Speaker) -> list[Segments]:
        return [words for other in self.speakers if other is not speaker for words in other.words]

    def timing_problems(self, speaker: _Speaker) -> Iterator[Problem]:
        fit = self.fit(speaker, speaker.column)
        here, best, lag = (0, 0, 0) if fit is None else (fit[REACH], fit.max(), LAGS[fit.argmax()])
        displaced = abs(lag) > LEAST_SHIFT[speaker.unit] - FRAME / 2
        if here >= GOOD_FIT and not (displaced and best > here + 0.03):
            return
        self.clear = False
        # Labels in their place fit best near it, however poorly; far off, they may fit well by chance.
        far = abs(lag) > 1 and best > here + 0.05
        judged = fit is not None and not self.may_be_hidden(speaker)
        if displaced and best > max(here, GOOD_FIT) + 0.1 and (judged or not far):
            yield self.about_labels(
                speaker,
                f"come about {abs(lag):.2f} s {'before' if lag > 0 else 'after'} the speech",
                "If the audio was cut after it was labelled, use the original, or shift the labels.",
            )
        elif here < (GOOD_FIT if far else CHANCE_FIT):
            yield from self.misfit_problems(speaker, judged)

    def may_be_hidden(self, speaker: _Speaker) -> bool:
        """An unlabelled partner or pauses in turns can hide a true fit, unless the labels lie on silence."""
        overheard = len(self.speakers) == 1 and not speaker.row.is_test
        doubtful = overheard or speaker.unit == "turn"
        return doubtful and self.levels.stillness(speaker.words, speaker.column) < MOSTLY_SILENT

    def misfit_problems(self, speaker: _Speaker, judged: bool) -> Iterator[Problem]:
        spare = sorted(set(range(len(self.channels))) - {other.column for other in self.speakers})
        better = [column for column in spare if self.fits(speaker, column, unknown=False)]
        if better and (judged or self.levels.contrast(speaker.column) < LEAST_CONTRAST):
            yield self.wrong_channel(speaker, better[0])
        elif self.levels.power[:, speaker.column].max() < 1 and any(map(len, speaker.words)):
            yield self.about_labels(speaker, "lie over silence", "Correct `audio` or `channel`.")
        elif judged:
            yield self.about_labels(
                speaker,
                "do not follow the speech",
                "They may be another recording's, or shifted in time. Open both in Praat, and correct "
                "`labels`, `tier` or `channel`.",
            )

    def about_labels(self, speaker: _Speaker, fault: str, fix: str) -> Problem:
        labels = f'The labels of "{speaker.row.speaker}" in {Path(speaker.row.labels).name}'
        return problem(speaker.tracks, f"{labels} {fault} in {self.place(speaker.column)}. {fix}", "timing")

    def wrong_channel(self, speaker: _Speaker, column: int) -> Problem:
        return problem(
            speaker.tracks,
            f'The words of "{speaker.row.speaker}" are in {self.place(column)}, not in '
            f"{self.place(speaker.column)}. Correct the row's `channel`.",
            "channels",
        )

    def fit(self, speaker: _Speaker, column: int) -> np.ndarray | None:
        levels = self.levels
        if len(levels.time) * FRAME < LEAST_SECONDS or sum(map(len, speaker.words)) < LEAST_LABELS:
            return None
        rest = self.rest(speaker) + [track.others for other in self.speakers for track in other.tracks]
        return levels.fit(speaker.words, rest, column) if levels.contrast(column) >= LEAST_CONTRAST else None

    def fits(self, speaker: _Speaker, column: int, unknown: bool = True) -> bool:
        fit = self.fit(speaker, column)
        return unknown if fit is None else bool(fit[REACH] >= GOOD_FIT)

    def place(self, column: int) -> str:
        audio, channel = self.channels[column]
        several = (audio, 1) in self.channels
        return f"channel {channel + 1} of " * several + Path(audio).name
