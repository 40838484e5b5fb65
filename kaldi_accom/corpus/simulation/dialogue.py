"""A synthetic dialogue corpus: pairs or groups who take turns, with changes that grow over an interaction."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.simulation.designs import CorpusDesign
from kaldi_accom.corpus.simulation.lab_values import add_outcome, token_values, write_values
from kaldi_accom.corpus.simulation.lexicon import draw_words
from kaldi_accom.corpus.simulation.plants import Planted, SheetRow, Sitting, assign
from kaldi_accom.corpus.simulation.recording import Channel, write_recording
from kaldi_accom.corpus.simulation.speakers import (
    Speaker,
    generator,
    new_pair,
    pair_row,
    set_apart,
    target_of,
    truth_rows,
)
from kaldi_accom.corpus.simulation.speaking import speak
from kaldi_accom.corpus.simulation.voices import SPREADS, VoiceTraits, random_change
from kaldi_accom.corpus.tracks import PRETEST

GROUPS = ("self-selected", "random")
MEAN_WORDS, MOST_WORDS = 7, 24  # in a turn
OVERLAP_CHANCE = 0.12
PERSISTENCE = 0.3  # the correlation of a speaker's manner in one turn with that in their next
PROSODY = ("pitch", "melody", "rate", "level")  # what a follower takes from the leader's turn
LIVELINESS = 3  # how much more those vary where somebody follows, or a turn's words would hide it


def write_corpus(folder: Path, design: CorpusDesign) -> tuple[list[SheetRow], list[SheetRow]]:
    """Returns the rows of the sheet and of truth.csv."""
    names = [PRETEST] * design.pretest + [str(number) for number in range(1, design.interactions + 1)]
    groups = [new_pair(design.seed, n + 1, design.members, design.same_sex) for n in range(design.pairs)]
    sittings = [
        Sitting(pair_row(number, speaker, name, _group(number)), tested=len(names) == 1 or name != names[0])
        for number, group in enumerate(groups, 1)
        for name in names
        for speaker in group
    ]
    assign(design.plant, sittings)
    _add_earlier_steps(sittings)
    values: list[SheetRow] = []
    for group, own in zip(groups, group_by(sittings, lambda each: each.row["pair"]).values(), strict=True):
        group = set_apart(group, {kind for each in own for kind in each.planted})
        for audio, present in group_by(own, lambda each: each.row["audio"]).items():
            rng, rows = generator(design.seed, audio), [each.row for each in present]
            channels = converse(group, {each.side: each.planted for each in present}, design.seconds, rng)
            write_recording(folder, rows, channels, design.seconds, design.sample_rate, rng)
            for row, channel in zip(rows, channels, strict=True):
                values += token_values(row, channel, design.seed) if design.values else []
    write_values(folder, values)
    if design.outcome:
        add_outcome(sittings, design.seed)
    return [each.row for each in sittings], truth_rows(sittings, design.members)


def converse(
    group: Sequence[Speaker], planted: dict[int, Planted], seconds: float, rng: np.random.Generator
) -> list[Channel]:
    """A channel for each side of the group that is in `planted`. They take turns until time is up."""
    channels = {side: Channel(planted[side]) for side in planted}
    moods = {side: random_change(rng, between_turns=True) for side in planted}
    manners: dict[int, list[VoiceTraits]] = {side: [] for side in range(len(group))}  # in each turn so far
    widening = LIVELINESS if any("follow" in own for own in planted.values()) else 1
    start, side = 0.3, min(planted)
    while True:
        channel, own, target = channels[side], planted[side], target_of(side, planted[side], len(group))
        start = max(start, channel.end + 0.2)
        moods[side] = _mixed(random_change(rng, between_turns=True), moods[side], PERSISTENCE, tuple(SPREADS))
        manner, lag = moods[side], int(own.get("lag", 0))
        if 0 < lag <= len(manners[target]):
            manner = _mixed(manner, manners[target][-lag], own["follow"], PROSODY)
        manners[side].append(manner)
        voice = group[side].voice_toward(group[target], own, start / seconds, rng)
        words = draw_words(min(MOST_WORDS, 1 + rng.negative_binomial(3, 3 / (2 + MEAN_WORDS))), rng)
        turn = speak(words, voice.plus(manner).plus(manner, widening - 1, PROSODY), rng)
        while words and start + turn.seconds > seconds - 0.1:
            if words := words[:-1]:
                turn = speak(words, turn.voice, rng)
        if not words:
            return list(channels.values())
        channel.add(start, turn)
        overlaps = len(channels) > 1 and rng.random() < OVERLAP_CHANCE
        pause = -min(rng.uniform(0.05, 0.4), turn.seconds / 2) if overlaps else rng.gamma(3, 0.15)
        start = channel.end + pause
        side = int(rng.choice([other for other in channels if other != side] or [side]))


def _mixed(own: VoiceTraits, other: VoiceTraits, correlation: float, traits: Sequence[str]) -> VoiceTraits:
    """As variable as `own`, and correlated with `other` in these traits."""
    return own.plus(own, (1 - correlation**2) ** 0.5 - 1, traits).plus(other, correlation, traits)


def _group(number: int) -> str:
    """Alternates, but out of step with the cycle of sexes."""
    return GROUPS[(number - 1 + (number - 1) // 4) % 2]


def _add_earlier_steps(sittings: Sequence[Sitting]) -> None:
    """A step stays for the speaker's later interactions, and steps add up, at most to the partner's voice."""
    for own in group_by(sittings, lambda each: each.row["speaker"]).values():
        taken = 0.0
        for sitting in own:
            taken = max(-1, min(1, taken + sitting.planted.get("step", 0)))
            if taken or "step" in sitting.planted:
                sitting.planted["step"] = taken
