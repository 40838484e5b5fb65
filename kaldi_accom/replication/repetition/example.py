"""The job that writes what the paper's figures show: one pair of utterances, and the distance itself."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import Track
from kaldi_accom.formats.tables import read_table, write_tables
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.repetition.compare import compare
from kaldi_accom.replication.repetition.extraction import read_utterance
from kaldi_accom.replication.repetition.saved import read_distance


def describe(
    outputs: Outputs,
    utterances: Path,
    model: Path,
    pair: Sequence[Track],
    trained_on: Sequence[str],
    tested_on: Sequence[str],
) -> None:
    """`trained_on` is empty for a reused distance."""
    saved, known = read_distance(model), read_table(utterances).set_index("track")
    spans = known.loc[[track.id for track in pair], ["start", "end"]]
    a, b = (
        read_utterance(track, span, saved.vector.sample_rate)
        for track, span in zip(pair, spans.to_numpy(), strict=True)
    )
    found, frames = compare(saved, a, b, 0, 0), saved.vector.frames(a)
    about = pd.DataFrame(pair)[["speaker", "text", "condition", "audio", "channel"]]
    tables = {
        "example": about.join(spans.reset_index()).assign(distance=found.distance, vector=saved.vector.name),
        "example_frames": pd.DataFrame(frames)
        .add_prefix("f")
        .assign(time=saved.vector.clock.centres(np.arange(len(frames)))),
        "example_curve": pd.DataFrame(
            {"time_a": found.time_a, "time_b": found.time_b, "distance": found.curve}
        ),
        "eigenvalues": pd.DataFrame({"eigenvalue": saved.learned.eigenvalues}),
        "speaker_sets": pd.DataFrame(
            [*((name, "train") for name in trained_on), *((name, "test") for name in tested_on)],
            columns=["speaker", "set"],
        ),
    }
    write_tables(tables, outputs)
