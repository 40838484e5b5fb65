"""Turn-taking time: from the onset of a word's last vowel to that of the first in the other's next word."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kaldi_accom.corpus.tokens import read_vowels
from kaldi_accom.engine.loading import load_tokens
from kaldi_accom.engine.sources import Source
from kaldi_accom.formats.columns import from_rows
from kaldi_accom.formats.tables import write_table
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.dominoes import columns
from kaldi_accom.stats.inference import Estimate
from kaldi_accom.stats.trend import level

_FEWEST_IN_A_THIRD = 3


class Word(NamedTuple):
    time: float  # in the interaction, as are the other times but `start`
    end: float
    start: float  # in the recording
    speaker: str
    label: str
    audio: str
    first_vowel: float  # onsets; NaN in a word with no vowel
    last_vowel: float


def time_turns(outputs: Outputs, sources: Sequence[Source], roles: Mapping[str, str], vowels: Path) -> None:
    """The job for the speakers of one interaction. Only recordings on one clock have turns."""
    scenes: dict[str, list[Word]] = {}
    vowel_of = read_vowels(vowels)
    for source in sorted(sources, key=lambda source: source.track.start + source.track.offset):
        scenes.setdefault(source.track.scene, []).extend(_words(source, vowel_of))
    successive = (both for words in scenes.values() for both in pairwise(sorted(words)))
    changes = [(a, b) for a, b in successive if a.speaker != b.speaker]
    turns, paces = [], []
    for speaker, role in roles.items():
        names = sources[0].names | {"speaker": speaker}
        who = names | {"role": role}
        own = [who | {"turn": n} | _turn(a, b) for n, (a, b) in enumerate(changes, 1) if b.speaker == speaker]
        times = np.array([turn["turn_taking_time"] for turn in own])
        times = times[np.isfinite(times)]
        usual = {"n_turns": len(times), "turn_taking_time": level(times).value}
        paces.append(names | usual | columns.of("turn_taking_change", relative_variation(times)))
        turns += own
    write_table(from_rows(columns.TURNS, turns).sort_by("turn"), outputs["turn_taking"])
    write_table(from_rows(columns.PACE, paces), outputs["pace"])


def relative_variation(times: np.ndarray) -> Estimate:
    """The last third's mean against the first third's; negative is faster."""
    third = len(times) // 3
    if third < _FEWEST_IN_A_THIRD or not (first := level(times[:third])).value > 0:
        return Estimate()
    last = level(times[-third:])
    error = last.minus(first.scaled(last.value / first.value))
    return Estimate(last.value / first.value - 1, error.se / first.value, error.dof)


def _turn(before: Word, word: Word) -> dict[str, Any]:
    return {
        "partner": before.speaker,
        "audio": word.audio,
        "start": word.start,
        "word": word.label,
        "after_word": before.label,
        "turn_taking_time": word.first_vowel - before.last_vowel,
        "pause": word.time - before.end,
    }


def _words(source: Source, vowel_of: Mapping[str, str]) -> Iterator[Word]:
    words, phones = (load_tokens([source], name) for name in ("word", "phone"))
    vowels = phones.take(np.isin(phones.label, list(vowel_of)))
    first, stop = np.searchsorted((vowels.start + vowels.end) / 2, [words.start, words.end])
    onsets, usable = np.r_[vowels.time, np.nan], (first < stop) & (words.excluded == "")
    speakers = [source.track.speaker] * len(words)
    ends = (onsets[np.where(usable, index, -1)] for index in (first, stop - 1))
    return map(Word, *words.spans.T, words.start, speakers, words.label, words.audio, *ends)
