"""The features stage: each utterance is trimmed, and stored as one sequence of frames."""

import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kaldi_accom.corpus.tracks import Track
from kaldi_accom.engine.loading import load_tokens
from kaldi_accom.engine.sources import Source
from kaldi_accom.formats.audio import read_samples
from kaldi_accom.formats.tables import write_table
from kaldi_accom.frames.store import write_store
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.repetition.delivery import pitch_at
from kaldi_accom.replication.repetition.trimming import speech_span
from kaldi_accom.replication.repetition.vectors import SHORTEST, Vector

Span = tuple[float, float]  # seconds in the recording


def untrimmed_span(source: Source) -> Span:
    """From a track's first word to its last, or all of it if it has no labels. Empty if it has no word."""
    track = source.track
    if not track.labels:
        return track.start, track.end
    words = load_tokens([source], "word")
    middles = (words.start + words.end) / 2
    own = words.take((track.start <= middles) & (middles <= track.end))  # the others are a neighbour's
    if not len(own):
        return track.start, track.start
    return max(own.start.min(), track.start), min(own.end.max(), track.end)


def read_utterance(track: Track, span: Span, sample_rate: int) -> np.ndarray:
    return read_samples(track.audio, sample_rate, *span)[:, track.channel]


def extract(outputs: Outputs, sources: Sequence[Source], vector: Vector, trim_db: float) -> None:
    """One batch of recordings."""
    rate, stored, pitches, rows = vector.sample_rate, {}, {}, []
    for source in sources:
        track, (start, end) = source.track, untrimmed_span(source)
        samples = read_utterance(track, (start, end), rate)
        if not track.labels:
            speech = speech_span(samples, rate, trim_db)
            samples, start, end = samples[speech], start + speech.start / rate, start + speech.stop / rate
        frames = vector.frames(samples)
        stored[track.id] = Sequences.from_arrays([frames])
        pitch = pitch_at(samples, rate, vector.clock.centres(np.arange(len(frames))))
        pitches[track.id] = Sequences.from_arrays([pitch[:, None]])
        reason = "" if vector.can_describe(samples) else f"silent, or shorter than {SHORTEST:g} s"
        if track.labels and start == end:
            reason = "its labels hold no word"
        row = {"track": track.id, "start": start, "end": end, "n_frames": len(frames), "excluded": reason}
        rows.append(row | {"digest": zlib.crc32(samples.tobytes())})
    write_store(outputs["features"], stored, vector.name)
    write_store(outputs["pitch"], pitches, "USER")
    write_table(pa.Table.from_pylist(rows), outputs["utterances"])
