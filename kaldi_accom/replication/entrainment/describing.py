"""The job for one pair, or for one speaker who heard a recording: their tables, measures and places."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import POSTTEST, PRETEST
from kaldi_accom.engine.loading import PerTrack, load_reasons, load_tokens
from kaldi_accom.engine.sources import Screened
from kaldi_accom.formats.columns import from_columns, from_rows, joined, numbers
from kaldi_accom.formats.records import read_record
from kaldi_accom.formats.tables import write_tables
from kaldi_accom.measures.features import F1, F2, Feature
from kaldi_accom.measures.screening import OVERLAPS
from kaldi_accom.measures.values import FEWEST_TOKENS, Means, ValueMeasure, Values, values_of, without_frames
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.entrainment import columns
from kaldi_accom.replication.entrainment.arguments import Pairing
from kaldi_accom.replication.entrainment.changes import places_of, vowel_changes_of
from kaldi_accom.replication.entrainment.measures import add_measures
from kaldi_accom.replication.entrainment.tracking import Ranges, read_ranges
from kaldi_accom.replication.entrainment.turns import Talker, Turns, usual_vowels


class MeasuredPart:
    """One speaker's words in one interaction, with their values."""

    def __init__(self, pair: str, part: Screened) -> None:
        track, self.sources = part.sources[0].track, part.sources
        self.names = part.sources[0].names | {"pair": pair}
        words, phones = (load_tokens(part.sources, level) for level in ("word", "phone"))
        vowels = phones.take(np.isfinite(values_of(phones, "vowel_duration")))
        self.all = without_frames(track.speaker, track.interaction, words, vowels)
        self.reasons = load_reasons(part)
        self.speech = self.all.take(self.reasons == "")
        self.turn = np.zeros(len(words), int)  # 0 for none

    @cached_property
    def formants(self) -> list[Means]:
        return [Values.of(self.speech, feature).means(FEWEST_TOKENS) for feature in (F1, F2)]


def describe(
    outputs: Outputs,
    pair: str,
    parts: Sequence[Screened],
    heard: Sequence[Screened],
    pairings: Sequence[Pairing],
    measures: Sequence[ValueMeasure],
    ranges: Mapping[str, Path],
    contours: Sequence[Path],
    syllables_from: str,
    turn_pause: float | None,
) -> None:
    """`heard` follow `parts`, and are in another job's tables. With no `turn_pause` nobody takes turns."""
    spoken = [MeasuredPart(pair, part) for part in (*parts, *heard)]
    features, own = list(dict.fromkeys(measure.feature for measure in measures)), spoken[: len(parts)]
    added = numbers(*(feature.name for feature in features if feature.own))
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for pairing in pairings:
        speeches, target = [spoken[n].speech for n in pairing.own], spoken[pairing.target].speech
        names = {"pair": pair, "speaker": speeches[0].speaker, "partner": target.speaker}
        for measure in measures:
            for place in places_of(measure, speeches, target, pairing.timed):
                rows["places"].append(names | {"compared_as": pairing.unit} | vars(place))
        rows["vowel_changes"] += [names | row for row in vowel_changes_of(speeches, target, pairing.timed)]
    for speaker, theirs in group_by(own, lambda each: each.speech.speaker).items():
        fitted = read_ranges(ranges[speaker]) if ranges else Ranges()
        counts = _counts(theirs)
        counts["syllables_from"] = syllables_from if counts["n_rate"] else ""
        rows["phonetic_speakers"].append({"pair": pair, "speaker": speaker} | counts | vars(fitted))
    _normalise(spoken)
    turns = list(_turns(own, features, contours, turn_pause, rows)) if turn_pause else []
    of_turns, of_words = columns.TURNS | added, columns.WORDS | added
    tables = {name: from_rows(kind, rows[name]) for name, kind in _SMALL.items()} | {
        "phonetic_turns": joined(of_turns, [from_columns(of_turns, len(t["turn"]), t) for t in turns]),
        "phonetic_words": joined(of_words, [_words(each, of_words) for each in own]),
        "phonetic_vowels": joined(columns.VOWELS, list(map(_vowels, own))),
    }
    write_tables(tables, outputs)


_SMALL = {
    "places": columns.PLACES,
    "vowel_changes": columns.VOWEL_CHANGES,
    "phonetic_speakers": columns.SPEAKERS,
    "tests": columns.TESTS,
    "feature_means": columns.MEANS,
}


def _counts(parts: Sequence[MeasuredPart]) -> dict[str, Any]:
    def measured(level: str, name: str) -> int:
        return sum(np.isfinite(values_of(getattr(own.all, level), name)).sum() for own in parts)

    return {f"n_{name}": measured("words", name) for name in ("pitch", "intensity", "rate")} | {
        "n_words": sum((own.all.words.excluded == "").sum() for own in parts),
        "n_overlapped": sum((own.reasons == OVERLAPS).sum() for own in parts),
        "n_vowels": measured("phones", "vowel_duration"),
        "n_formants": measured("phones", "f2"),
    }


def _normalise(spoken: Sequence[MeasuredPart]) -> None:
    """Centres intensity in each part, and log formants on each speaker's first, over the shared vowels."""
    speakers = group_by(spoken, lambda own: own.speech.speaker)
    baselines = {
        name: next((own for own in parts if len(own.formants[1].labels) > 1), parts[0]).formants
        for name, parts in speakers.items()
    }
    shared = reduce(np.intersect1d, (formants[1].labels for formants in baselines.values()))
    for own in spoken:
        words, vowels = own.all.words, own.all.phones
        level, values = values_of(own.speech.words, "intensity"), dict[str, np.ndarray]()
        centre = np.nanmean(level) if np.isfinite(level).any() else np.nan
        words = replace(words, values={**words.values, "intensity": values_of(words, "intensity") - centre})
        for feature, means in zip((F1, F2), baselines[own.speech.speaker], strict=True):
            usual, logs = means.at(shared) if len(shared) else means.mean, values_of(vowels, feature.name)
            values[f"{feature.name}_hz"] = np.exp(logs)
            values[feature.name] = logs - (usual.mean() if len(usual) else np.nan)
        own.all = replace(own.all, words=words, phones=replace(vowels, values={**vowels.values, **values}))
        own.speech = own.all.take(own.reasons == "")


def _turns(
    spoken: Sequence[MeasuredPart],
    features: Sequence[Feature],
    contours: Sequence[Path],
    pause: float,
    rows: Mapping[str, list[dict[str, Any]]],
) -> Iterator[dict[str, Any]]:
    """The cells of each interaction's turns. It adds their `tests` and `feature_means` to `rows`."""
    frames: dict[str, np.ndarray] = {}
    for path in contours:
        frames |= cast(PerTrack, read_record(path, "contours", PerTrack)).by_track
    usual, count = usual_vowels([own.speech for own in spoken], features), 0
    for interaction, members in group_by(spoken, lambda own: own.speech.interaction).items():
        tracks = sorted((s.track for own in members for s in own.sources), key=lambda t: t.start + t.offset)
        order = {scene: n for n, scene in enumerate(dict.fromkeys(track.scene for track in tracks))}
        scenes = {track.id: order[track.scene] for track in tracks}
        turns = Turns.of([_talker(own, scenes, frames) for own in members], features, usual, pause)
        names = {"pair": members[0].names["pair"], "interaction": interaction}
        for own, turn in zip(members, turns.of_words, strict=True):
            own.turn[own.reasons == ""] = count + 1 + turn
        yield names | turns.cells | {"turn": count + 1 + np.arange(len(turns))}
        count += len(turns)
        if interaction not in (PRETEST, POSTTEST):
            add_measures(rows, names, turns)


def _talker(own: MeasuredPart, scenes: Mapping[str, int], contours: Mapping[str, np.ndarray]) -> Talker:
    words, usable = own.all.words, own.reasons == ""
    firsts = {track: len(words) - 1 - n for n, track in enumerate(words.track[::-1])}
    voiced = [contours[track] + [first, 0] for track, first in firsts.items() if track in contours]
    frames = np.concatenate([np.zeros((0, 2)), *voiced])
    word = frames[:, 0].astype(int)
    frames[:, 0] = (np.cumsum(usable) - 1)[word]
    scene = np.array([scenes[track] for track in own.speech.words.track], int)
    return Talker(own.speech, scene, frames[usable[word]])


def _place(own: MeasuredPart, word: np.ndarray) -> dict[str, Any]:
    return own.names | {
        "turn": np.ma.masked_equal(own.turn[word], 0),
        "word": own.all.words.label[word],
        "overlapped": own.reasons[word] == OVERLAPS,
        "used_in_verdict": own.reasons[word] == "",
    }


def _words(own: MeasuredPart, kinds: Mapping[str, pa.DataType]) -> pa.Table:
    """A word has the values of its longest vowel."""
    words, vowels = own.all.words, own.all.phones
    longest, order = np.full(len(words) + 1, -1), np.argsort(vowels.duration.round(6), kind="stable")
    longest[own.all.word_of_phones()[order]] = order
    cells = {name: np.append(values_of(vowels, name), np.nan)[longest[:-1]] for name in columns.OF_VOWELS}
    cells["vowel"] = cells["vowel"].astype(object)
    cells = {**words.values, **vars(words), **cells, **_place(own, np.arange(len(words)))}
    return from_columns(dict(kinds), len(words), cells).filter(pa.array(words.excluded == "", pa.bool_()))


def _vowels(own: MeasuredPart) -> pa.Table:
    word = own.all.word_of_phones()
    kept = np.append(own.all.words.excluded == "", False)[word]
    vowels = own.all.phones.take(kept)
    cells = {**vowels.values, **vars(vowels), **_place(own, word[kept])}
    return from_columns(columns.VOWELS, len(vowels), cells)
