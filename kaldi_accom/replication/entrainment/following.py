"""Who leads, and when: each feature's lag profile and cross-recurrence for two speakers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import NAMES
from kaldi_accom.measures.features import INTENSITY, PITCH, Feature
from kaldi_accom.stats.entrainment import beyond_gain, departures
from kaldi_accom.stats.lags import HALF_WINDOW, LagProfile, best_lag, cross_recurrence, lag_profile

_FEWEST_TURNS = 12
_MOST_TURNS = 2000  # of each speaker in a recurrence plot, whose size is their product


@dataclass(frozen=True)
class Runs:
    """One speaker's turns in an interaction. Those with nobody else's in between count as one."""

    speaker: str
    place: np.ndarray  # (turns,) among all the speakers' turns
    time: np.ndarray
    values: np.ndarray  # (turns, features), as departures from the speaker's running median

    def latest_of(self, other: "Runs") -> np.ndarray:
        return np.searchsorted(other.place, self.place) - 1


def runs_of(turns: pd.DataFrame, features: Sequence[Feature]) -> dict[tuple[str, ...], Runs]:
    """By pair, interaction and speaker. `turns` are in their order."""
    if turns.empty:
        return {}
    first = np.flatnonzero((turns[NAMES] != turns[NAMES].shift()).any(axis=1))
    values = turns[[feature.name for feature in features]].to_numpy(float)
    time = turns["time"].to_numpy()[first]
    weights = np.isfinite(values) * turns["duration"].to_numpy()[:, None]
    sums, totals = (np.add.reduceat(terms, first) for terms in (np.nan_to_num(values) * weights, weights))
    means = sums / np.where(totals > 0, totals, np.nan)
    parts: Any = turns.iloc[first].groupby(NAMES).indices
    return {key: Runs(key[2], rows, time[rows], departures(means[rows])) for key, rows in parts.items()}


def following_of(
    both: Sequence[Runs], strangers: Sequence[Sequence[Runs]], features: Sequence[Feature], lags: int
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Rows for the tables that they name. `strangers` are those of each of the two."""
    counts, fewest = np.min([np.isfinite(own.values).sum(0) for own in both], 0), max(_FEWEST_TURNS, 3 * lags)
    ways = [(both[0], both[1]), (both[1], both[0])]  # the follower and the leader
    profiles = []
    for (own, leader), others in zip(ways, strangers, strict=True) if counts.max() >= fewest else []:
        stand_ins = [other.values for other in others if len(other.time) >= fewest]
        profiles.append(lag_profile(own.values, leader.values, own.latest_of(leader), stand_ins, lags))
    for column in np.flatnonzero(counts).tolist():
        feature, named = features[column], {"feature": features[column].name, "n": counts[column]}
        t = np.array([[own.r.t[:, column], own.recurrence.t[:, column]] for own in profiles])
        if counts[column] < fewest or not np.isfinite(t).any((0, 2)).all():
            yield from (("following", named), ("recurrence", named))
            continue
        shown = [_profile_rows(*way, profile, column) for way, profile in zip(ways, profiles, strict=True)]
        yield from (("lag_profiles", named | row) for rows in shown for row in rows)

        way, lag, p = best_lag(t[:, 0])
        if feature == INTENSITY:
            p = np.maximum(p, _beyond_gain(*ways[way], lag + 1, column, features.index(PITCH)))
        middle = HALF_WINDOW * (1 + np.nanargmax(profiles[way].windows[lag, :, column]))
        yield "following", named | shown[way][lag] | {"strongest_at": ways[way][0].time[middle], "p": p}

        way, lag, p = best_lag(t[:, 1])
        row, plot = shown[way][lag], cross_recurrence(*(own.values[:_MOST_TURNS, column] for own in both))
        near = {"near": row["recurrence"], "strangers_near": row["strangers_recurrence"]}
        yield "recurrence", named | row | vars(plot) | near | {"p": np.nan if feature.unchecked else p}


def _profile_rows(own: Runs, leader: Runs, profile: LagProfile, column: int) -> list[dict[str, Any]]:
    cells = {"r": profile.r.value, "strangers_r": profile.r.usual, "strangers_sd": profile.r.spread}
    cells |= {"recurrence": profile.recurrence.value, "strangers_recurrence": profile.recurrence.usual}
    names = {"leader": leader.speaker, "follower": own.speaker}
    return [
        names | {"lag": lag + 1} | {name: values[lag, column] for name, values in cells.items()}
        for lag in range(len(profile.windows))
    ]


def _beyond_gain(own: Runs, leader: Runs, lag: int, column: int, pitch: int) -> float:
    """Twice the p, since the stronger of the two directions was chosen."""
    level, latest = np.pad(leader.values[:, column], lag, constant_values=np.nan), own.latest_of(leader) + lag
    heard = level[latest + 1 - lag], level[latest + lag]
    return np.minimum(2 * beyond_gain(*heard, own.values[:, column], own.values[:, pitch], 1)[1], 1)
