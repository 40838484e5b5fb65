"""What every measure gives, and inference takes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Line:
    """One dimension on which all of a study's speakers lie, such as pitch, or the kind of voice."""

    value: np.ndarray  # (tokens,); only its changes count
    own: float  # where the speaker lies
    partners: np.ndarray  # (partners,) where each partner lies
    # For a measure that has only this line:
    gaps: np.ndarray | None = None  # (partners,) `toward` is the value over these
    wander: float = np.nan  # the standard deviation of its change over an interaction, with nobody to follow
    # For one that has strangers too:
    strangers: np.ndarray | None = None  # where each stranger of `toward` lies


@dataclass(frozen=True)
class TokenScores:
    """One speaker's tokens, in order of part and time. A token is a phone, a sound class or a word."""

    part: np.ndarray  # (tokens,) index into `Compared.interactions`
    word: np.ndarray  # (tokens,) index of its word in that part
    time: np.ndarray  # (tokens,) seconds into the part
    label: np.ndarray  # (tokens,) tokens are compared only with others of their label
    weight: np.ndarray  # (tokens,) how much it says about a move
    # (tokens, partners + strangers): its place toward each. A rise of 1 is the whole gap to the partner.
    # A measure of one dimension has no columns for strangers, as they would all be alike. It has `line`.
    toward: np.ndarray
    # (partners,): the strangers' columns times this vary by chance as that partner's does. By default 1.
    scale: np.ndarray | None = None
    decoys: np.ndarray | None = None  # (tokens, any): columns like the strangers', toward voices of nobody
    # (tokens,): rises by 1 as the speaker gives up all that sets their own voice apart.
    away: np.ndarray | None = None
    # (partners,): the share of the speaker's first speech that is like the partner's, beyond a stranger's.
    resemblance: np.ndarray | None = None
    # (parts, columns of `toward` and `decoys`): the slope that would come of their recordings changing alike.
    alike: np.ndarray | None = None
    line: Line | None = None
    item: np.ndarray | None = None  # (tokens,) a whole number for its word, the same for every speaker
    # (tokens,) numbers from 0. A token that has no other of its label in a test is compared within these.
    wider: np.ndarray | None = None
    unchecked: str = ""  # why a move can be measured and yet have no verdict


@dataclass(frozen=True)
class Compared:
    """Whose scores they are. Names only tell people apart: no number may depend on them."""

    pair: str
    speaker: str
    interactions: tuple[str, ...]  # "pretest" if there is one, the numbered ones in order, then "posttest"
    partners: tuple[str, ...]  # one, or the other members of a group
    strangers: tuple[str, ...]
    heard: bool = True  # False in a control group, who did not hear the partner
