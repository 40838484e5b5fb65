"""What changed, in each feature's own unit: where a speaker began and ended, and where the partner was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import POSTTEST, PRETEST
from kaldi_accom.inference.columns import WHO
from kaldi_accom.inference.moves import COURSES
from kaldi_accom.measures.speech import Speech
from kaldi_accom.measures.values import FEWEST_TOKENS, Means, Pattern, ValueMeasure, values_of
from kaldi_accom.replication.entrainment.columns import DISTANCES, SHIFT, SLOPE
from kaldi_accom.stats.grouped import coded, quantiles_by

CHANGES = [*WHO, "measure", "effect", "unit", "kind", "early", "late", "change", "change_low", "change_high"]
CHANGES += ["partner_value", "toward", "verdict", "reason", *DISTANCES]
_OF_SLOPES = {"slope": "share", "ci_low": "low", "ci_high": "high"}
_OF_SLOPES |= {name: name for name in ("se", "dof", "p", "q", "verdict", "reason", "course")}
_OF_SHIFTS = {"shift": "share"} | {f"shift_{name}": name for name in ("low", "high", "verdict", "reason")}


@dataclass(frozen=True)
class Place:
    """See `columns.PLACES`."""

    interaction: str
    measure: str
    effect: str
    unit: str
    kind: str
    logarithmic: bool
    n: int
    level: float
    partner_value: float
    gap: float = np.nan  # of a pattern; that of a level is in the table of moves
    distance_before: float = np.nan
    distance_after: float = np.nan
    difference_in_distance: float = np.nan


def places_of(
    measure: ValueMeasure, own: Sequence[Speech], partner: Speech, timed: bool = True
) -> Iterator[Place]:
    """`own` is a speaker's pre-test if they have one, and then their other parts."""
    feature, theirs, tokens = measure.feature, measure.profile(partner), list(map(measure.values, own))
    means = [each.means(measure.fewest) for each in tokens]
    pattern = isinstance(measure, Pattern)
    logarithmic = feature.logarithmic and not pattern
    unit = "log ratio" if pattern and feature.logarithmic else feature.unit
    levels = [_distance(each, theirs) if pattern else each.level for each in means]
    for part, speech in enumerate(own):
        for effect, start in _effects(own, part, timed):
            target, gap = means[start].level + means[start].gap_to(theirs), np.nan
            if pattern:
                target, gap = 0.0, -(levels[start] + levels[part]) / 2
            distances = [np.nan] * 3
            if effect == SHIFT and not feature.unchecked:
                distances = _distances([means[start], means[part]], theirs, pattern, logarithmic)
            names = (speech.interaction, measure.name, effect, unit, "distance" if pattern else "level")
            count, target = len(tokens[part].value), np.nan if feature.unchecked else target
            yield Place(*names, logarithmic, count, levels[start], target, gap, *distances)


def vowel_changes_of(own: Sequence[Speech], partner: Speech, timed: bool) -> Iterator[dict[str, Any]]:
    theirs = _vowels(partner)
    for part, speech in enumerate(own):
        for effect, start in _effects(own, part, timed):
            early, late = _vowels(own[start]), _vowels(speech)
            if effect == SLOPE:
                early, late = _vowels(speech, 0, 1 / 3), _vowels(speech, 2 / 3, 1)
            for vowel in sorted(early.keys() & late.keys()):
                row: dict[str, Any] = {"interaction": speech.interaction, "effect": effect, "vowel": vowel}
                for when, vowels in (("early", early), ("late", late), ("partner", theirs)):
                    row |= zip((f"n_{when}", f"f1_{when}", f"f2_{when}"), vowels.get(vowel, ()), strict=False)
                yield row


def changes_of(places: pd.DataFrame, verdicts: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    """The verdicts' shares of the gap in the features' units. `moved` and `se` count toward the partner."""
    keys = [*WHO, "measure"]
    shares = [
        verdicts.reindex(columns=[*keys, *names]).rename(columns=names).assign(effect=effect)
        for effect, names in ((SLOPE, _OF_SLOPES), (SHIFT, _OF_SHIFTS))
    ]
    gaps = moves[[*keys, "line_gap"]].drop(columns="interaction").dropna().drop_duplicates()
    texts = dict.fromkeys([*keys, "effect"], str)
    table = places.astype(texts).merge(pd.concat(shares).astype(texts))
    gaps = gaps.rename(columns={"pair": "compared_as"})
    table = table.merge(gaps.astype(dict.fromkeys(gaps.columns.drop("line_gap"), str)), "left")
    gap = table["gap"].fillna(table["line_gap"].astype(float)).to_numpy(float)
    logarithmic = table["logarithmic"].to_numpy(bool)
    share, low, high, se, level = table[["share", "low", "high", "se", "level"]].to_numpy(float).T
    made = {name: course(np.linspace(0, 1, 101)).mean() for name, course in COURSES.items()}
    early = level - np.nan_to_num(share * gap * table["course"].map(made).to_numpy(float))

    def in_unit(values: np.ndarray) -> np.ndarray:
        return np.exp(values.clip(-99, 99), where=logarithmic, out=values.copy())

    change, *ends = (in_unit(early + part * gap) - in_unit(early) for part in (share, low, high))
    target = table["partner_value"].to_numpy(float)
    nearer = np.where(table["kind"] == "level", (target - early - share * gap / 2) * change, share)
    return table.assign(
        early=in_unit(early),
        late=in_unit(early) + change,
        change=change,
        change_low=np.minimum(*ends),
        change_high=np.maximum(*ends),
        partner_value=in_unit(target),
        toward=np.select([nearer > 0, nearer < 0], ["toward", "away"], ""),
        moved=np.copysign(change, share),
        se=se * np.abs(gap) * np.where(logarithmic, in_unit(level), 1),
    )[np.isfinite(level)]


def _effects(own: Sequence[Speech], part: int, timed: bool) -> Iterator[tuple[str, int]]:
    """Those that a part has, each with the part that it starts from."""
    if timed and own[part].interaction not in (PRETEST, POSTTEST):
        yield SLOPE, part
    if part and own[0].interaction == PRETEST:
        yield SHIFT, 0


def _distance(own: Means, theirs: Means) -> float:
    """Between two patterns: the standard deviation of their gaps."""
    gaps = theirs.at(own.labels) - own.mean
    known = np.isfinite(gaps)
    variance = np.cov(gaps[known], aweights=own.weight[known], ddof=0) if known.sum() > 1 else np.nan
    return float(np.sqrt(variance))


def _distances(own: Sequence[Means], theirs: Means, centred: bool, logarithmic: bool) -> list[float]:
    """The mean distance from the partner's value of the same word or vowel: before, after, and the fall."""
    values = np.array([each.at(theirs.labels) for each in (*own, theirs)])
    values = values[:, np.isfinite(values).all(0)]
    if values.shape[1] < FEWEST_TOKENS:
        return [np.nan] * 3
    values = np.exp(values) if logarithmic else values - centred * values.mean(1, keepdims=True)
    before, after = np.abs(values[:2] - values[2]).mean(1)
    return [before, after, before - after]


def _vowels(speech: Speech, start: float = 0, stop: float = 1) -> dict[str, tuple[float, ...]]:
    """Each vowel's count, and median F1 and F2 in Hz, between two shares of the speech."""
    phones = speech.phones.take(slice(round(start * len(speech.phones)), round(stop * len(speech.phones))))
    logs = np.column_stack([values_of(phones, name) for name in ("f1", "f2")])
    known = np.isfinite(logs).all(1)
    vowels, codes = coded(values_of(phones, "vowel")[known])
    f1, f2 = (np.exp(quantiles_by(codes, own, [0.5])[0]) for own in logs[known].T)
    return dict(zip(vowels.tolist(), zip(np.bincount(codes), f1, f2, strict=True), strict=True))
