"""MFCCs of 30 minutes of synthetic speech, from a WAV file to a feature file, against Kaldi and HCopy.

Ours is timed in a running process, as a study pays for it. The detail also gives it as a command of its own.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.measure import KALDI_ACCOM, Row, call_seconds, command_seconds, peer_seconds, ratio
from benchmarks.monologue import speech
from kaldi_accom.htk import hcopy

CONFIG = Path(__file__).parent.parent / "conf" / "mfcc.conf"
# The nearest that Kaldi comes to CONFIG. Its dither, on by default, would only slow it.
KALDI_OPTIONS = (
    *("--dither=0", "--window-type=hamming", "--remove-dc-offset=false", "--use-energy=false"),
    *("--num-mel-bins=26", "--num-ceps=12", "--low-freq=0"),
)


def write_speech(path: Path, minutes: int, sample_rate: int) -> Path:
    """One synthetic minute, repeated: the work does not depend on what is said."""
    soundfile.write(path, np.tile(speech(60, sample_rate, seed=0), minutes), sample_rate, "PCM_16")
    return path


def rows(scratch: Path) -> Iterator[Row]:
    for sample_rate in (16000, 44100):
        yield from _rows_at(sample_rate, scratch)


def _rows_at(sample_rate: int, scratch: Path) -> Iterator[Row]:
    audio = write_speech(scratch / "speech.wav", 30, sample_rate)
    (scratch / "wav.scp").write_text(f"speech {audio}\n")
    words = ["-C", str(CONFIG), str(audio), str(scratch / "speech.mfc")]
    ours = call_seconds(lambda: hcopy.main(words), repeats=5)
    with_start = command_seconds([*KALDI_ACCOM, "htk", "HCopy", *words], repeats=3)
    kaldi = [
        "compute-mfcc-feats",
        f"--sample-frequency={sample_rate}",
        *KALDI_OPTIONS,
        "scp:wav.scp",
        "ark:speech.ark",
    ]
    for peer, argv, must in (("Kaldi", kaldi, 5), ("HCopy", ["HCopy", *words], 8)):
        theirs = peer_seconds(argv, repeats=2, cwd=scratch)
        row = ratio(f"MFCC at {sample_rate / 1000:g} kHz, against {peer}", ours, theirs, must)
        yield replace(row, detail=f"{row.detail}; {with_start:.2g} s with Python's start-up")
