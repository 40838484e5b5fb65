"""A synthetic repetition corpus: speakers read the same sentences again and again, in several conditions."""

import math
from pathlib import Path

import numpy as np

from kaldi_accom.corpus.simulation.designs import CorpusDesign
from kaldi_accom.corpus.simulation.lexicon import draw_words
from kaldi_accom.corpus.simulation.plants import SheetRow
from kaldi_accom.corpus.simulation.recording import Channel, write_recording
from kaldi_accom.corpus.simulation.speakers import SEXES, generator, new_speaker
from kaldi_accom.corpus.simulation.speaking import speak
from kaldi_accom.corpus.simulation.voices import random_change, varied
from kaldi_accom.errors import InputError

WORDS = 6  # in a sentence


def write_corpus(folder: Path, design: CorpusDesign) -> tuple[list[SheetRow], list[SheetRow]]:
    """Returns the rows of the sheet and of truth.csv. A condition moves every voice the same way."""
    seed, asked = design.seed, design.utterances
    people = [new_speaker(seed, f"s{n + 1}", SEXES[n % 2]) for n in range(design.speakers)]
    sentences = [draw_words(WORDS, generator(seed, "text", text)) for text in range(design.texts)]
    changes = [random_change(generator(seed, "condition", n)) for n in range(design.conditions)]
    sizes = [0.0] + [design.effect] * (design.conditions - 1)
    shape = design.speakers, design.texts, design.conditions, design.repetitions
    if asked > (total := math.prod(shape)):
        raise InputError(f"--utterances is {asked}, and this design has only {total}. Ask for fewer.")
    kept = sorted(generator(seed, "kept").choice(total, asked, replace=False)) or range(total)
    rows = []
    for person, text, condition, repetition in (np.unravel_index(index, shape) for index in kept):
        speaker = people[person]
        row = {
            "audio": f"{speaker.name}_t{text + 1}_c{condition + 1}_{repetition + 1}.wav",
            "speaker": speaker.name,
            "text": f"t{text + 1}",
            "condition": f"c{condition + 1}",
            "set": "train" if 2 * person < design.speakers else "test",
            "sex": speaker.sex,
        }
        rng = generator(seed, row["audio"])
        voice = varied(speaker.voice.plus(changes[condition], sizes[condition]), rng)
        channel = Channel()
        channel.add(rng.uniform(0.15, 0.35), speak(sentences[text], voice, rng))
        seconds = channel.end + rng.uniform(0.15, 0.35)
        write_recording(folder, [row], [channel], seconds, design.sample_rate, rng)
        rows.append(row)
    return rows, [{"condition": f"c{number}", "size": size} for number, size in enumerate(sizes, 1)]
