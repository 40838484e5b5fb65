"""Which speech trains the paper's models, and which it tests. No training word is tested."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import POSTTEST, PRETEST, interaction_order
from kaldi_accom.designs.contrast import Part


@dataclass(frozen=True)
class Split:
    basis: str  # what trains the models, in words
    training: Sequence[Part]  # of one interaction
    cut: float = math.inf  # seconds into it, before which a word trains

    def tested_from(self, part: Part) -> float:
        """The second from which the part's words are tested; infinite if none is."""
        if part.interaction in (PRETEST, POSTTEST):
            return math.inf
        return self.cut if part.interaction == self.training[0].interaction else -math.inf


def splits_of(parts: Sequence[Part], train_share: float) -> dict[str, Split]:
    return {pair: _split(own, train_share) for pair, own in group_by(parts, lambda part: part.pair).items()}


def _split(parts: Sequence[Part], train_share: float) -> Split:
    sessions = group_by(parts, lambda part: part.interaction)
    if len(sessions.get(PRETEST, ())) == len({part.speaker for part in parts}):
        return Split("the pre-test", sessions[PRETEST])
    first, *later = sorted(set(sessions) - {PRETEST, POSTTEST}, key=interaction_order)
    if later:
        return Split("the first interaction", sessions[first])
    tracks = [track for part in sessions[first] for track in part.tracks]
    start, end = min(t.start + t.offset for t in tracks), max(t.end + t.offset for t in tracks)
    cut = start + train_share * (end - start)
    return Split(f"the first {train_share:.0%} of the conversation", sessions[first], cut)
