"""Partners set against strangers: in proximity, and in who follows whom."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import NAMES
from kaldi_accom.formats.columns import from_rows
from kaldi_accom.inference.columns import WHO
from kaldi_accom.measures.features import PITCH, Feature
from kaldi_accom.replication.entrainment import columns
from kaldi_accom.replication.entrainment.arguments import Member
from kaldi_accom.replication.entrainment.following import Runs, following_of, runs_of
from kaldi_accom.stats.entrainment import proximity
from kaldi_accom.stats.grouped import mean_known

NO_NON_PARTNERS = "no matched non-partners"
_SHARED_CHANNEL = "a room or a line that partners share makes their formants alike"
_HIGH_VOICE = 8.0  # semitones above 100 Hz, between most men and most women


def comparisons(
    members: Sequence[Member],
    features: Sequence[Feature],
    turns: pd.DataFrame,
    means: pd.DataFrame,
    lags: int,
) -> dict[str, pd.DataFrame]:
    runs, voices = runs_of(turns, features), _Voices(means, members)
    members = [member for member in members if member.key in runs]
    theirs = group_by(members, lambda member: (member.pair, member.speaker))
    pairs = Counter(speaker for _, speaker in theirs)

    def stand_ins(own: Member) -> list[Member]:
        """Each of the speaker's strangers at the same task, or else in their first interaction."""
        found = (theirs[stranger] for stranger in own.strangers if stranger in theirs)
        return [min(parts, key=lambda part: part.task != own.task) for parts in found]

    def non_partners(own: Member, partner: Member) -> list[Member]:
        """Against unmatched ones, any two women or two men would seem close in pitch. An interviewer with an
        average voice would seem close to everybody, so nobody stands in for one."""
        alike = (other for other in stand_ins(own) if voices.kind(other) == voices.kind(partner))
        return list(alike) if pairs[partner.speaker] <= pairs[own.speaker] else []

    kinds = {"proximity": columns.TESTS, "following": columns.FOLLOWING}
    kinds |= {"lag_profiles": columns.LAG_PROFILES, "recurrence": columns.RECURRENCE}
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in kinds}
    for present in group_by(members, lambda member: member.key[:2]).values():
        for both in combinations(sorted(present, key=lambda member: runs[member.key].place[0]), 2):
            names = dict(zip(WHO, (*both[0].key, both[1].speaker), strict=True))
            others = [non_partners(*both), non_partners(*both[::-1])]
            rows["proximity"] += [names | row for row in voices.proximity(both, others, features)]
            strangers: list[list[Runs]] = [[runs[other.key] for other in stand_ins(own)] for own in both]
            for table, row in following_of([runs[own.key] for own in both], strangers, features, lags):
                rows[table].append(names | row)
    return {name: from_rows(kind, rows[name]).to_pandas() for name, kind in kinds.items()}


class _Voices:
    """Every member's mean of each feature, or of each vowel in it."""

    def __init__(self, means: pd.DataFrame, members: Sequence[Member]) -> None:
        self._row = {member.key: row for row, member in enumerate(members)}
        self._means = {}
        for feature, own in means.groupby("feature"):
            labels, known = pd.factorize(own["label"], sort=True)
            self._means[feature] = np.full((len(members), len(known)), np.nan)
            rows = [self._row[key] for key in zip(*(own[name].tolist() for name in NAMES), strict=True)]
            self._means[feature][rows, labels] = own["mean"]

    def kind(self, member: Member) -> tuple[str, str | bool]:
        """Pitch stands in for sex where the sheet has none."""
        pitch = self._means[PITCH.name][self._row[member.key], 0] if PITCH.name in self._means else 0
        return member.task, member.group or bool(pitch > _HIGH_VOICE)

    def proximity(
        self, both: Sequence[Member], others: Sequence[Sequence[Member]], features: Sequence[Feature]
    ) -> Iterator[dict[str, Any]]:
        """`others` stand in for the partner of each."""
        unmet = [(own, other) for own, theirs in zip(both, others, strict=True) for other in theirs]
        couples = [both, *unmet]
        one, other = np.array([[self._row[member.key] for member in couple] for couple in couples]).T
        for feature in (feature for feature in features if feature.name in self._means):
            gaps = self._means[feature.name][one] - self._means[feature.name][other]
            apart = mean_known(np.abs(gaps - feature.pattern * mean_known(gaps, 1)[:, None]), 1)
            if np.isfinite(apart[0]):
                result = proximity(apart[0], apart[1:])
                note = feature.unchecked or ("" if result.n else NO_NON_PARTNERS)
                note = _SHARED_CHANNEL if feature.pattern else note
                yield {"feature": feature.name, "measure": "proximity", "note": note} | vars(result)
