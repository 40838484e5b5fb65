"""What the plan hands to the phonetic jobs. Planning imports this, and so it is light."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Tracking:
    pitch_step: float
    tracker: Literal["builtin", "praat"]
    by_phones: bool  # syllables are counted in one way for all, or their rates could not be compared


@dataclass(frozen=True)
class Pairing:
    """A speaker's parts and a partner's, by their places in the job's list."""

    unit: str  # the `pair` of their rows in the table of moves
    own: tuple[int, ...]
    target: int
    timed: bool  # whether the order of the words is known, so that they have a slope


@dataclass(frozen=True)
class Member:
    """One speaker in one numbered interaction."""

    pair: str
    interaction: str
    speaker: str
    task: str  # from the sheet, or else the interaction
    group: str  # the speaker's values in the `match` columns
    strangers: Sequence[tuple[str, str]]  # their pairs and names

    @property
    def key(self) -> tuple[str, ...]:
        return self.pair, self.interaction, self.speaker
