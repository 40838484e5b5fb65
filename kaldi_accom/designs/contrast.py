"""Whose speech is set against whose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import PRETEST, Track, interaction_order
from kaldi_accom.names import safe_name


@dataclass(frozen=True)
class Part:
    """One speaker's speech in one interaction, pre-test or post-test."""

    pair: str
    interaction: str
    speaker: str
    tracks: tuple[Track, ...]  # in time order
    timed: bool = True  # False where that order is not known, as in a folder of words

    @cached_property
    def name(self) -> str:
        """For its jobs and files."""
        return safe_name(self.pair, self.interaction, self.speaker)

    @property
    def seconds(self) -> float:
        return sum(track.end - track.start for track in self.tracks)


@dataclass(frozen=True)
class Contrast:
    """How far did this speaker move toward each target, and how far toward strangers who were not there?"""

    pair: str
    speaker: str
    baseline: Part | None  # their pre-test
    tests: tuple[Part, ...]  # their interactions in order, then any post-test
    targets: tuple[Part, ...]  # for each partner, the speech that shows how they sound by themselves
    heard: bool = True  # False in a control group, who did not hear the target
    alone: bool = False  # whether the speaker, and not the pair, is the unit of the study's test

    @property
    def unit(self) -> str:
        return f"{self.pair}: {self.speaker}" if self.alone else self.pair

    @cached_property
    def name(self) -> str:
        return safe_name(self.pair, self.speaker)

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.baseline, *self.tests) if self.baseline else self.tests

    @property
    def seconds(self) -> float:
        return sum(part.seconds for part in self.parts)

    def role_in(self, part: Part) -> str:
        """Speakers may swap roles from one interaction to the next. A blank takes the first one given."""
        return next((track.role for own in (part, *self.parts) for track in own.tracks if track.role), "")


# A design says who is compared with whom, given every speaker's parts.
Design = Callable[[Sequence[Part]], list[Contrast]]


def parts_of(tracks: Sequence[Track]) -> list[Part]:
    """Pairs come in the sheet's order, then their interactions in order, then the speakers."""
    parts = []
    for pair, members in group_by(tracks, lambda track: track.pair).items():
        ordered = sorted(members, key=lambda track: interaction_order(track.interaction or PRETEST))
        for (interaction, speaker), own in group_by(ordered, lambda t: (t.interaction, t.speaker)).items():
            placed = sorted(own, key=lambda track: track.start + track.offset) if pair else end_to_end(own)
            parts.append(Part(pair, interaction, speaker, tuple(placed)))
    return parts


def contrast_of(own: Sequence[Part], targets: Sequence[Part]) -> Contrast:
    """From one speaker's parts in one pair, in order."""
    baseline = own[0] if own[0].interaction == PRETEST else None
    return Contrast(own[0].pair, own[0].speaker, baseline, tuple(own[bool(baseline) :]), tuple(targets))


def end_to_end(tracks: Sequence[Track]) -> list[Track]:
    """For recordings that share no clock."""
    starts = accumulate((track.end - track.start for track in tracks), initial=0.0)
    return [replace(track, offset=at - track.start) for track, at in zip(tracks, starts, strict=False)]
