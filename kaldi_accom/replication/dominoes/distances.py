"""How much nearer a speaker's words came to the partner's tokens of them, by a learned distance."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from kaldi_accom.engine.loading import load_tokens
from kaldi_accom.engine.sources import Source
from kaldi_accom.formats.columns import from_columns, from_rows
from kaldi_accom.formats.tables import write_table
from kaldi_accom.models.dtw import path_distance
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.dominoes import columns
from kaldi_accom.replication.repetition.extraction import read_utterance
from kaldi_accom.replication.repetition.saved import SavedDistance, read_distance
from kaldi_accom.replication.repetition.vectors import LONGEST
from kaldi_accom.stats.grouped import means_by
from kaldi_accom.stats.influence import Words, matched_weights, ratio

_MOST_TARGETS = 4  # of the partner's tokens of a word, so that the cost does not grow with their square
_UNSHARED = "has no usable token in one of the pre-tests"
_UNFIT = f"left out of the study, silent, too short, or longer than {LONGEST:g} s"


def measure(outputs: Outputs, parts: Sequence[Sequence[Source]], model: Path, fewest: int) -> None:
    """`parts` are the later speech and the two pre-tests."""
    saved = read_distance(model)
    spoken = [load_tokens(part, "word") for part in parts]
    shared = set.intersection(*({*words.types} for words in spoken)) - {""}
    targets: dict[str, list[np.ndarray]] = {}
    for label, frames in _projected(parts[2], shared, saved):
        if frames is not None and len(targets.setdefault(label, [])) < _MOST_TARGETS:
            targets[label].append(frames)
    after, usual = (_distances(part, targets, saved) for part in parts[:2])
    words = Words([spoken[0].types, spoken[1].types])
    known = np.flatnonzero(np.isfinite(usual))
    before = means_by(words.codes[1][known], usual[known], np.ones(len(known)), len(words.labels))[
        words.codes[0]
    ]
    used = np.flatnonzero(np.isfinite(before + after))
    names = parts[0][0].names
    row = names | {"n_words_compared": len(used)}
    if len(used) >= fewest:
        each = np.ones(len(used))
        weights = matched_weights(words.codes[1][known], np.ones(len(known)), words.codes[0][used], each)
        now, then = words.mean(0, used, after[used], each), words.mean(1, known, usual[known], weights)
        row |= {"distance_before": then[0], "distance_after": now[0]}
        row |= columns.of("c_distance", words.estimate(ratio(then - now, then)))
    write_table(from_rows(columns.DISTANCE, [row]), outputs["distance"])
    left_out = np.select([np.isnan(before), np.isnan(after)], [_UNSHARED, _UNFIT], "")
    cells = names | vars(spoken[0]) | {"word": spoken[0].label, "left_out": left_out}
    cells |= {"distance_before": before, "distance_after": after}
    write_table(from_columns(columns.WORD_DISTANCES, len(after), cells), outputs["word_distances"])


def _distances(
    part: Sequence[Source], targets: Mapping[str, Sequence[np.ndarray]], saved: SavedDistance
) -> np.ndarray:
    """(words,) mean distances to the targets with the same label, or NaN."""
    distances = [
        np.nan if frames is None else np.mean([path_distance(frames, other) for other in targets[label]])
        for label, frames in _projected(part, set(targets), saved)
    ]
    return np.array(distances)


def _projected(
    part: Sequence[Source], wanted: set[str], saved: SavedDistance
) -> Iterator[tuple[str, np.ndarray | None]]:
    """Every word's label, and its frames if it is wanted and has any."""
    for source in part:
        track, words = source.track, load_tokens([source], "word")
        for label, start, end, excluded in zip(
            words.types, words.start, words.end, words.excluded, strict=True
        ):
            frames = None
            if label in wanted and not excluded and end - start <= LONGEST:
                samples = read_utterance(track, (start, end), saved.vector.sample_rate)
                frames = saved.project(samples) if saved.vector.can_describe(samples) else None
            yield label, frames
