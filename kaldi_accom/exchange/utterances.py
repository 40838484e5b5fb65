"""What every import reads into."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from kaldi_accom.features.imported import Piece
from kaldi_accom.formats.tiers import Interval

_SLACK = 0.05  # seconds by which a word may stick out of its utterance


@dataclass
class Utterance:
    """One speaker's stretch of one recording. Text that is not known is ""."""

    id: str
    recording: str  # shared by all that was recorded on one clock, in one file or several
    speaker: str = ""
    audio: str = ""
    channel: int | None = None  # in `audio`, from 0; None when it has several and the speaker's is not known
    span: tuple[float, float] | None = None  # None is the whole of `audio`
    text: str = ""
    words: list[Interval] = field(default_factory=list)
    phones: list[Interval] = field(default_factory=list)
    features: Piece | None = None
    cells: dict[str, str] = field(default_factory=dict)  # more columns of the sheet

    @property
    def for_repetition(self) -> bool:
        """That study has a row for each utterance, and no pairs."""
        return self.cells.keys() & {"condition", "set", "pair"} == {"condition", "set"}

    @property
    def files(self) -> tuple[str, str]:
        """What its times count in: the audio, and any features of the whole of it."""
        return self.audio, self.features.features if self.features and self.features.whole else ""

    def shift(self, seconds: float) -> None:
        self.words, self.phones = shifted(self.words, seconds), shifted(self.phones, seconds)
        self.span = self.span and (self.span[0] + seconds, self.span[1] + seconds)
        self.cells |= shifted_part(self.cells, seconds)


def shifted_part(cells: dict[str, str], seconds: float) -> dict[str, str]:
    """A row's `start` and `end`, where it has them."""
    names = [name for name in ("start", "end") if re.fullmatch(r"-?\d+\.?\d*", cells.get(name, ""))]
    return {name: f"{float(cells[name]) + seconds:.7f}" for name in names}


def shifted(words: Sequence[Interval], seconds: float) -> list[Interval]:
    return [
        Interval(round(start + seconds, 9), round(end + seconds, 9), label) for start, end, label in words
    ]


def count_from_recording(utterances: Sequence[Utterance], level: str, usually_relative: bool) -> list[str]:
    """Makes the times of `level`, "words" or "phones", count from the recording's start. Returns notes.

    Each recording takes the reading that leaves fewer labels outside their utterances. A tie goes to the
    reading that suits the whole corpus, and then to the format's rule.
    """
    strays: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    aligned = [(each, each.span) for each in utterances if each.span and getattr(each, level)]
    for utterance, (start, end) in aligned:
        for relative, origin in ((True, 0.0), (False, start)):
            first, last = origin - _SLACK, origin + end - start + _SLACK
            outside = sum(word.end < first or word.start > last for word in getattr(utterance, level))
            sticking_out = sum(word.start < first or word.end > last for word in getattr(utterance, level))
            strays[relative][utterance.recording] += outside + sticking_out
    overall = min((usually_relative, not usually_relative), key=lambda relative: strays[relative].total())
    unusual = set()
    for utterance, (start, _) in aligned:
        relative = min((overall, not overall), key=lambda reading: strays[reading][utterance.recording])
        if relative:
            setattr(utterance, level, shifted(getattr(utterance, level), start))
        if relative != usually_relative and start:
            unusual.add(utterance.recording)
    counted = "the recording's start" if usually_relative else "each utterance's start"
    note = f"In {len(unusual)} recordings the {level}' times count from {counted}, and were read so."
    return [note] if unusual else []
