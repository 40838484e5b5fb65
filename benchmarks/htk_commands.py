"""Our launchers against HTK's tools, start-up included, on synthetic speech at 16 kHz."""

import compileall
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.features import CONFIG, write_speech
from benchmarks.measure import Row, command_seconds, peer_seconds, ratio
from benchmarks.monologue import speech
from kaldi_accom.formats.htk_parameters import read_parameters
from kaldi_accom.formats.mmf import ModelSet, write_mmf
from kaldi_accom.htk.launchers import write_launchers
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.models.training import train_hmm

RATE = 16000
WORD_FRAMES, UTTERANCE_FRAMES = 40, 400


def launchers(scratch: Path) -> Path:
    compileall.compile_dir(CONFIG.parent.parent / "kaldi_accom", quiet=1)  # as pip does when it installs
    write_launchers(scratch / "bin")
    return scratch / "bin"


def rows(scratch: Path) -> Iterator[Row]:
    folder = launchers(scratch)

    def seconds(words: list[str]) -> float:
        return command_seconds([folder / words[0], *words[1:]], repeats=5, cwd=scratch)

    def against_htk(work: str, words: list[str], must: float) -> Row:
        return ratio(work, seconds(words), peer_seconds(words, repeats=3, cwd=scratch), must)

    _write_short_files(scratch)
    copy = ["HCopy", "-C", str(CONFIG)]
    yield against_htk("HCopy -S, 2,000 files of 1 to 3 s", [*copy, "-S", "short.scp"], 4)
    write_speech(scratch / "hour.wav", 60, RATE)
    yield against_htk("HCopy, one hour", [*copy, "hour.wav", "hour.mfc"], 4)
    for parts, size, states in (
        ("words", WORD_FRAMES, 1),
        *(("utterances", UTTERANCE_FRAMES, n) for n in (1, 3)),
    ):
        _write_training_files(scratch, size, states)
        herest = ["HERest", "-I", "parts.mlf", "-S", "parts.scp", "-H", "mmf", "-M", "next", "list"]
        yield against_htk(f"HERest, an hour of {parts}, {states} × 10 components", herest, 4)
    yield Row("HList, a small file", seconds(["HList", "-h", "0.mfc"]), 0.3, unit=" s", at_most=True)
    (scratch / "edits").write_text("IS sil sil\n")
    editing = seconds(["HLEd", "-i", "edited.mlf", "edits", "parts.mlf"])
    yield Row("HLEd, a small file", editing, 0.1, unit=" s", at_most=True)


def _write_short_files(folder: Path) -> None:
    samples, rng = speech(60, RATE, seed=0), np.random.default_rng(0)
    for index in range(2000):
        first = rng.integers(len(samples) - 3 * RATE)
        soundfile.write(folder / f"{index}.wav", samples[first:][: rng.integers(RATE, 3 * RATE)], RATE)
    (folder / "short.scp").write_text("".join(f"{index}.wav {index}.mfc\n" for index in range(2000)))


def _write_training_files(folder: Path, size: int, states: int) -> None:
    hour = read_parameters(folder / "hour.mfc")
    starts = range(0, len(hour.frames) - size, size)
    lines = [f"p{first}.mfc=hour.mfc[{first},{first + size - 1}]\n" for first in starts]
    (folder / "parts.scp").write_text("".join(lines))
    (folder / "parts.mlf").write_text('#!MLF!#\n"*.lab"\nspeaker\n.\n')
    (folder / "list").write_text("speaker\n")
    (folder / "next").mkdir(exist_ok=True)
    hmm, floor = train_hmm(Sequences.from_lengths(hour.frames[:6000], [size] * (6000 // size)), states)
    write_mmf(folder / "mmf", ModelSet(hour.kind, {"speaker": hmm}, floor))
