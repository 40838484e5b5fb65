"""What a lab would add to a corpus: a table of values for tokens, and an outcome for each pair."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.sheet import write_sheet
from kaldi_accom.corpus.simulation.plants import SheetRow, Sitting
from kaldi_accom.corpus.simulation.recording import Channel
from kaldi_accom.corpus.simulation.speakers import generator

VALUES_FILE = "vot.csv"
USUAL_VOT = {"P": 58.0, "T": 70.0, "K": 80.0}  # ms
TOKEN_SPREAD = 8.0  # ms
SUCCESS_BASE, SUCCESS_SLOPE, SUCCESS_SPREAD = 50.0, 100.0, 3.0


def token_values(row: SheetRow, channel: Channel, seed: int) -> Iterator[SheetRow]:
    """A voice onset time for each voiceless stop, as if measured in Praat. The audio does not carry it."""
    rng = generator(seed, row["audio"], row["speaker"], "vot")
    for at, turn in channel.turns:
        for start, end, phone in turn.phone_intervals(at):
            if phone in USUAL_VOT:
                vot = round(USUAL_VOT[phone] + turn.voice.vot + rng.normal(0, TOKEN_SPREAD), 1)
                place = {"audio": row["audio"], "speaker": row["speaker"], "start": start, "end": end}
                yield place | {"label": phone, "vot_ms": vot}


def write_values(folder: Path, values: Sequence[SheetRow]) -> None:
    if values:
        write_sheet(values, folder / VALUES_FILE)


def add_outcome(sittings: Sequence[Sitting], seed: int) -> None:
    """`success` rises with the mean of what is planted toward the partner in a pair's tested rows."""
    for pair, own in group_by(sittings, lambda each: each.row["pair"]).items():
        tested = [each.planted for each in own if each.tested]
        moves = [size.get("converge", 0) + size.get("step", 0) - size.get("diverge", 0) for size in tested]
        success = (
            SUCCESS_BASE + SUCCESS_SLOPE * np.mean(moves) + generator(seed, pair).normal(0, SUCCESS_SPREAD)
        )
        for each in own:
            each.row["success"] = round(float(success), 1)
