"""The Berlin Database of Emotional Speech, for the repetition study. Five speakers train, and five test."""

import argparse
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from kaldi_accom.corpus.row import quoted
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.script import corpus_parser, run_script
from kaldi_accom.exchange.utterances import Utterance
from kaldi_accom.formats.text import read_text
from kaldi_accom.formats.tiers import Interval

# By the initials of their German names.
EMOTIONS = dict(W="anger", L="boredom", E="disgust", A="fear", F="happiness", T="sadness", N="neutral")  # noqa: C408
TRAINING = {"03", "08", "09", "10", "12"}
RECORDING = re.compile(r"(\d\d)([ab]\d\d)([WLEAFTN])[a-z]\.(?:wav|flac)")
# A time, a colour and a phone. Marks such as +nas follow a tab, or stand alone within the last phone.
PHONE = re.compile(r"^ *(\d+\.\d+) +-?\d+ ([^\s+-][^\s+]*)", re.MULTILINE)


def read_phones(path: Path) -> list[Interval]:
    """Unlike most xlabel files, these give each segment's start. "(" opens a pause, and "." is the end."""
    marks = pairwise(PHONE.findall(read_text(path)))
    return [
        Interval(float(start), float(end), phone)
        for (start, phone), (end, _) in marks
        if phone[0] not in "(."
    ]


def read(args: argparse.Namespace, target: Destination) -> list[Utterance]:
    phones = {path.name[:7]: read_phones(path) for path in args.source.rglob("[0-9]*.lablaut")}
    utterances = []
    for path in sorted(args.source.rglob("*")):
        if match := RECORDING.fullmatch(path.name):
            speaker, text, emotion = match.groups()
            cells = {
                "text": text,
                "condition": EMOTIONS[emotion],
                "set": "train" if speaker in TRAINING else "test",
            }
            utterance = Utterance(path.stem, path.stem, f"s{speaker}", str(path), 0, cells=cells)
            utterance.phones = phones.get(path.stem, [])
            utterances.append(utterance)
    if unlabelled := [each.id for each in utterances if not each.phones]:
        target.notes.append(
            f"There are no phones for {quoted(unlabelled, 4)}: the study trims those by level."
        )
    return utterances


def main(argv: Sequence[str] | None = None) -> None:
    run_script(corpus_parser(__doc__), read, argv)


if __name__ == "__main__":
    main()
