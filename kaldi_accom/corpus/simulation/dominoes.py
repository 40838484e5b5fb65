"""A synthetic dominoes corpus: each speaker reads a list, and then the two say its words in turn."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.simulation.designs import CorpusDesign
from kaldi_accom.corpus.simulation.lexicon import Word, domino_chain
from kaldi_accom.corpus.simulation.plants import SheetRow, Sitting, assign
from kaldi_accom.corpus.simulation.recording import Channel, write_recording
from kaldi_accom.corpus.simulation.speakers import Speaker, generator, new_pair, pair_row, truth_rows
from kaldi_accom.corpus.simulation.speaking import Turn, speak
from kaldi_accom.corpus.simulation.voices import varied
from kaldi_accom.corpus.tracks import POSTTEST, PRETEST

GAME = "1"
ROLES = ("initiator", "respondent")
TURN_TAKING = 1.1  # seconds, on average
TURN_TAKING_SPREAD = 0.15  # of its log, among speakers and among turns


def write_corpus(folder: Path, design: CorpusDesign) -> tuple[list[SheetRow], list[SheetRow]]:
    """Returns the rows of the sheet and of truth.csv."""
    chain = domino_chain(design.words, generator(design.seed, "chain"))
    couples = [new_pair(design.seed, n + 1, 2, design.same_sex) for n in range(design.pairs)]
    sittings = [
        Sitting(pair_row(number, speaker, name, _group(couple)) | {"role": role}, tested=name == GAME)
        for number, couple in enumerate(couples, 1)
        for name in [PRETEST, GAME] + [POSTTEST] * design.posttest
        for speaker, role in zip(couple, ROLES, strict=True)
    ]
    assign(design.plant, sittings)
    for couple, own in zip(couples, group_by(sittings, lambda each: each.row["pair"]).values(), strict=True):
        for audio, present in group_by(own, lambda each: each.row["audio"]).items():
            rng, rows = generator(design.seed, audio), [each.row for each in present]
            if rows[0]["interaction"] == GAME:
                channels = _play(couple, present, chain, rng)
            else:
                channels = [_read(couple, present[0], chain, rng)]
            seconds = round(max(channel.end for channel in channels) + 0.4, 2)
            write_recording(folder, rows, channels, seconds, design.sample_rate, rng)
    return [each.row for each in sittings], truth_rows(sittings)


def _group(couple: Sequence[Speaker]) -> str:
    return "same-sex" if couple[0].sex == couple[1].sex else "mixed"


def _say(word: Word, couple: Sequence[Speaker], sitting: Sitting, rng: Generator) -> Turn:
    voice = couple[sitting.side].voice_toward(couple[1 - sitting.side], sitting.planted, 1.0, rng)
    return speak([word], varied(voice, rng), rng)


def _read(couple: Sequence[Speaker], sitting: Sitting, chain: Sequence[Word], rng: Generator) -> Channel:
    channel = Channel(sitting.planted, grows=False)
    for index in rng.permutation(len(chain)):
        channel.add(channel.end + rng.uniform(0.3, 0.5), _say(chain[index], couple, sitting, rng))
    return channel


def _play(
    couple: Sequence[Speaker], players: Sequence[Sitting], chain: Sequence[Word], rng: Generator
) -> list[Channel]:
    """Turn-taking time runs from the onset of one word's last vowel to that of the next word's first."""
    channels = [Channel(each.planted, grows=False) for each in players]
    usual = TURN_TAKING * rng.lognormal(0, TURN_TAKING_SPREAD, 2)
    last_vowel = 0.0
    for index, word in enumerate(chain):
        side = index % 2
        turn = _say(word, couple, players[side], rng)
        onsets = [start for start, _, phone in turn.phone_intervals() if phone[-1].isdigit()]
        # None of the change in the first third of the game, and all of it in the last.
        change = players[side].planted.get("turn_taking", 0) * np.clip(3 * index / len(chain) - 1, 0, 1)
        delay = usual[side] * (1 + change) * rng.lognormal(0, TURN_TAKING_SPREAD)
        start = max(last_vowel + delay - onsets[0], channels[side].end + 0.05)
        channels[side].add(start, turn)
        last_vowel = start + onsets[-1]
    return channels
