"""Readers' pitch, rate and formants, measured once so that the readers can be paired again and again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.voices import corpora
from benchmarks.voices.planting import plant
from benchmarks.voices.readings import Reading, readers
from benchmarks.voices.studies import Parts, Study, disturbed
from kaldi_accom.corpus.tokens import Tokens
from kaldi_accom.corpus.vowels import read_inventory
from kaldi_accom.features.prosody import channel_samples
from kaldi_accom.formats.columns import from_rows
from kaldi_accom.inference.findings import as_one_family
from kaldi_accom.measures.features import F1, F2, INTENSITY, PITCH, PITCH_RANGE, RATE, VOWEL_DURATION, Feature
from kaldi_accom.measures.values import Level, Pattern, without_frames
from kaldi_accom.replication.entrainment import columns
from kaldi_accom.replication.entrainment.arguments import Member, Tracking
from kaldi_accom.replication.entrainment.changes import places_of
from kaldi_accom.replication.entrainment.findings import conclusions
from kaldi_accom.replication.entrainment.measures import add_measures
from kaldi_accom.replication.entrainment.tracking import LabelledAudio, Piece, Tracker
from kaldi_accom.replication.entrainment.turns import Talker, Turns, usual_vowels
from kaldi_accom.stats.grouped import means_by

TRACKER = Tracker(Tracking(pitch_step=0.02, tracker="builtin", by_phones=True))
STOPS = Feature("stops", "stops", "ms", own=True)  # stands for a lab's own: the duration of /p/, /t/ and /k/
FEATURES = (PITCH, PITCH_RANGE, INTENSITY, RATE, VOWEL_DURATION, F1, F2, STOPS)


def measured(reading: Reading) -> Talker:
    samples = np.rint(np.clip(reading.samples, -1, 0.9999) * 32768).astype(np.int16)[:, None]

    def pieces(spans: Sequence[tuple[float, float]]) -> Iterator[Piece]:
        for start, end in spans:
            first, stop = (round(max(time, 0) * reading.rate) for time in (start - 0.05, end + 0.05))
            yield Piece(
                start, end, first / reading.rate, channel_samples(samples[first:stop], 0), reading.rate
            )

    words, phones = (Tokens.at(tier.labels, tier.start, tier.end) for tier in (reading.words, reading.phones))
    heard, vowel_of = LabelledAudio(words, phones, pieces), read_inventory(Counter(phones.label)).vowels
    of_words, of_phones, frames = TRACKER.measure(heard, vowel_of, TRACKER.fit([heard], vowel_of))
    stops = phones.take(np.isin(phones.label, ["P", "T", "K"]) & (words.holding(phones.spans.mean(1)) >= 0))
    holders = words.holding(stops.spans.mean(1))
    of_words[STOPS.name] = means_by(holders, 1000 * stops.duration, np.ones(len(stops)), len(words))
    words, phones = replace(words, values=of_words), replace(phones, values=of_phones)
    speech = replace(without_frames(reading.name, "1", words, phones), group=reading.sex)
    return Talker(speech, np.zeros(len(words), int), frames)


@cache
def reader(name: str, *change: str | float) -> Talker:
    """`change` is nothing, a disturbance, or a move of the spectrum: (target, share, way)."""
    reading = readers()[name]
    if len(change) == 1:
        reading = disturbed(reading, str(change[0]))
    elif change:
        reading = plant(reading, readers()[str(change[0])], float(change[1]), str(change[2]))
    return measured(reading)


def changed(talker: Talker, feature: Feature, amounts: np.ndarray) -> Talker:
    """With an amount added to each word's value, or to its logarithm."""
    words, frames = talker.speech.words, talker.frames
    value = words.values[feature.name]
    value = value * np.exp(amounts) if feature.logarithmic else value + amounts
    if feature == PITCH:
        frames = np.column_stack([frames[:, 0], frames[:, 1] + amounts[frames[:, 0].astype(int)]])
    speech = replace(talker.speech, words=replace(words, values={**words.values, feature.name: value}))
    return Talker(speech, talker.scene, frames)


def in_turns(talkers: Sequence[Talker]) -> list[Talker]:
    """On the clock of the conversation that `corpora.interleave` makes of them."""
    cuts = np.array([_cuts(own.speech.speaker) for own in talkers])
    lengths = np.diff(cuts).T
    delays = (np.cumsum(lengths) - lengths.ravel()).reshape(lengths.shape).T - cuts[:, :-1]
    placed = []
    for own, edges, delay in zip(talkers, cuts, delays, strict=True):
        words, phones = (
            replace(tokens, time=tokens.start + delay[np.searchsorted(edges, tokens.spans.mean(1)) - 1])
            for tokens in (own.speech.words, own.speech.phones)
        )
        placed.append(replace(own, speech=replace(own.speech, words=words, phones=phones)))
    return placed


@cache
def _cuts(name: str) -> np.ndarray:
    return corpora._cuts(readers()[name]) / readers()[name].rate


@dataclass
class Conversations:
    """Speakers who may be put in any pairs. It does what a run does, without the files."""

    talkers: Mapping[str, Talker]
    features: Sequence[Feature] = FEATURES
    # Changes the partners of a numbered pair, once they are on one clock. The slow tests do not see it.
    touch: Callable[[int, list[Talker]], list[Talker]] = lambda number, both: both

    def __post_init__(self) -> None:
        self.studies = studies({name: {"1": own.speech} for name, own in self.talkers.items()}, self.features)

    def tables(self, groups: Sequence[Sequence[str]]) -> dict[str, pd.DataFrame]:
        rows: dict[str, list[dict]] = defaultdict(list)
        turn_tables, members = [], []
        pairs = {name: f"pair{number}" for number, group in enumerate(groups, 1) for name in group}
        for number, group in enumerate(groups, 1):
            talkers, pair = (
                self.touch(number, in_turns([self.talkers[name] for name in group])),
                pairs[group[0]],
            )
            turns = Turns.of(
                talkers, self.features, usual_vowels([t.speech for t in talkers], self.features), 1.0
            )
            names = {"pair": pair, "interaction": "1"}
            turn_tables.append(pd.DataFrame(names | turns.cells))
            add_measures(rows, names, turns)
            for own, partner in permutations(self.talkers[name].speech for name in group):
                strangers = [(p, name) for name, p in pairs.items() if p != pair]
                members.append(Member(pair, "1", own.speaker, "1", own.group, strangers))
                who = {"pair": pair, "compared_as": pair, "speaker": own.speaker, "partner": partner.speaker}
                for study in self.studies:
                    rows["places"] += [
                        who | vars(place) for place in places_of(study.measure, [own], partner)
                    ]
        kinds = {"tests": columns.TESTS, "feature_means": columns.MEANS, "places": columns.PLACES}
        tables = {name: from_rows(kind, rows[name]).to_pandas() for name, kind in kinds.items()}
        tables |= {"phonetic_turns": pd.concat(turn_tables, ignore_index=True)} | judged(self.studies, groups)
        tables["verdicts"] = tables["measures"].query("measure == 'pitch'")
        return tables | conclusions(tables, members, self.features, lags=4)


def studies(speakers: Mapping[str, Parts], features: Sequence[Feature], by_word: bool = False) -> list[Any]:
    measures: list[Any] = [
        Pattern(own, by_word) if own.pattern or by_word else Level(own) for own in features
    ]
    return [Study(speakers, measure=measure) for measure in measures]


def judged(
    each: Sequence[Study], groups: Sequence[Sequence[str]], control: Sequence[str] = ()
) -> dict[str, pd.DataFrame]:
    """The engine's tables for these measures."""
    tables = defaultdict(list)
    for study in each:
        verdicts, name = study.judge(groups, control), study.measure.name
        tables["measures"].append(verdicts.speakers.assign(measure=name))
        tables["measures_overall"].append(verdicts.overall.assign(measure=name))
    whole = {name: as_one_family(pd.concat(parts, ignore_index=True)) for name, parts in tables.items()}
    moves = pd.concat(
        moves.assign(measure=study.measure.name)
        for study in each
        for who, moves in study._moves.items()
        if [who.speaker, *who.partners] in (list(order) for group in groups for order in permutations(group))
    )
    pairs = whole["measures"][["pair", "speaker", "partner"]].drop_duplicates()
    return whole | {"moves": moves.drop(columns="pair").merge(pairs)}
