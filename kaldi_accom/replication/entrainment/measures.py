"""Levitan and Hirschberg's measures of one interaction, as far as they need nobody from outside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from kaldi_accom.measures.features import INTENSITY, PITCH, Feature
from kaldi_accom.measures.values import FEWEST_TOKENS, Values
from kaldi_accom.replication.entrainment.turns import Turns
from kaldi_accom.stats import entrainment
from kaldi_accom.stats.entrainment import Series, Statistic

_FORMANTS_MAY_DRIFT = "a slow swing in the formants may be the recording's"


@dataclass(frozen=True)
class Test:
    """In a symmetric measure, `speaker` is the one who spoke first."""

    speaker: str
    partner: str
    feature: str
    measure: str
    result: Statistic
    note: str = ""  # why it is not tested
    with_pitch: float = np.nan


def add_measures(rows: Mapping[str, list[dict[str, Any]]], names: dict[str, str], turns: Turns) -> None:
    """Adds rows to the tables `tests` and `feature_means`. `names` are the pair and the interaction."""
    rows["tests"].extend(names | vars(test) | vars(test.result) for test in _tests(turns))
    rows["feature_means"].extend(
        names | {"speaker": own.speech.speaker, "feature": feature, "label": label, "mean": mean}
        for talker, own in enumerate(turns.talkers)
        for feature, label, mean in _means(turns, talker)
    )


def _tests(turns: Turns) -> Iterator[Test]:
    """Of each two speakers, in each feature that both have."""
    for both in combinations(dict.fromkeys(turns.talker.tolist()), 2):
        names = [turns.talkers[talker].speech.speaker for talker in both]
        for column, feature in enumerate(turns.features):
            plain = [turns.series(talker, turns.typical[:, column]) for talker in both]
            if not all(plain):
                continue
            placed = _placed(turns, both, feature) if feature.pattern else turns.typical[:, column]
            replies = np.union1d(turns.exchanges(*both), turns.exchanges(*both[::-1]))
            distances = np.abs(placed[replies] - placed[replies - 1])
            known = np.isfinite(distances)
            at_exchanges = Series(turns.middle[replies[known]], distances[known])
            results = {
                "convergence": entrainment.convergence(*(turns.series(talker, placed) for talker in both)),
                "synchrony": entrainment.synchrony(*plain),
                "turn_convergence": entrainment.turn_convergence(at_exchanges),
            }
            for name, result in results.items():
                note = _FORMANTS_MAY_DRIFT if feature.pattern and name == "synchrony" else feature.unchecked
                yield Test(names[0], names[1], feature.name, name, result, note)
            yield from _replies(turns, both, column)
            yield from _replies(turns, both[::-1], column)


def _means(turns: Turns, talker: int) -> Iterator[tuple[str, str, float]]:
    """Feature, vowel or "", and the mean of the speaker's curve while the others speak too."""
    speech = turns.talkers[talker].speech
    for column, feature in enumerate(turns.features):
        if feature.of_vowels:
            means = Values.of(speech, replace(feature, logarithmic=False)).means(FEWEST_TOKENS)
            yield from ((feature.name, *each) for each in zip(means.labels.tolist(), means.mean, strict=True))
        elif own := turns.series(talker, values := turns.typical[:, column]):
            others = (turns.talker != talker) & np.isfinite(values)
            curve = entrainment.curves(own, Series(turns.middle[others], values[others]))[1]
            yield feature.name, "", (curve if len(curve) else own.values).mean()


def _replies(turns: Turns, both: tuple[int, ...], column: int) -> Iterator[Test]:
    """How the second answers the first."""
    feature, own = turns.features[column], turns.exchanges(*both)
    partner, speaker = (turns.talkers[talker].speech.speaker for talker in both)
    values, departures = turns.typical[:, column], turns.departures[:, column]
    own = own[np.isfinite(values[own] + values[own - 1])]
    heard, reply = (np.array([values[rows], departures[rows]]) for rows in (own - 1, own))
    for measure in (entrainment.turn_proximity, entrainment.turn_synchrony):
        result, with_pitch = measure(heard, reply), np.nan
        if feature == INTENSITY:
            answered = np.isin(own + 1, turns.exchanges(*both[::-1]))
            after = np.append(departures, np.nan)[np.where(answered, own + 1, -1)]
            pitch = turns.departures[own, turns.features.index(PITCH)]
            with_pitch, p = entrainment.beyond_gain(heard[1], after, reply[1], pitch, result.effect)
            result = replace(result, p=np.maximum(result.p, p))
        yield Test(speaker, partner, feature.name, measure.__name__, result, with_pitch=with_pitch)


def _placed(turns: Turns, both: tuple[int, ...], feature: Feature) -> np.ndarray:
    """Each turn on a line along which the second speaker lies above the first.

    Formants differ in a pattern, higher in one vowel and lower in another, so each vowel counts with the sign
    and size of its own gap. The weights sum to zero: a shift of all vowels alike counts for nothing.
    """
    tokens = [Values.of(own.speech, feature) for own in turns.talkers]
    first, second = (tokens[talker].means(FEWEST_TOKENS) for talker in both)
    gaps = [second.at(own.label) - first.at(own.label) for own in tokens]
    known = np.concatenate([gaps[talker][np.isfinite(gaps[talker])] for talker in both])
    if len(known) < 2 or known.std() < 1e-9:
        return np.full(len(turns), np.nan)
    placed = [
        (gap - known.mean()) / known.std() * (own.value - (first, second)[talker == both[1]].at(own.label))
        + known.std() * (talker == both[1])
        for talker, (own, gap) in enumerate(zip(tokens, gaps, strict=True))
    ]
    return turns.mean_of(tokens, placed)
