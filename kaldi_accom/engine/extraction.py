"""The features job: each recording is decoded once, and becomes every kind of frames that the study needs."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.engine.loading import PerTrack, Timing, load_tokens
from kaldi_accom.engine.sources import Source
from kaldi_accom.formats.audio import read_blocks
from kaldi_accom.formats.records import write_records
from kaldi_accom.frames.levels import LevelMeter, Levels
from kaldi_accom.frames.protocol import FrameExtractor, FrameStream, WordFrames
from kaldi_accom.frames.store import write_store
from kaldi_accom.pipeline.jobs import Outputs

log = logging.getLogger(__name__)


def extract(outputs: Outputs, sources: Sequence[Source], extractors: Mapping[str, FrameExtractor]) -> None:
    made: dict[str, dict[str, WordFrames]] = {name: {} for name in extractors}
    levels: dict[str, Levels] = {}
    for recorded in group_by(sources, lambda source: source.track.recording).values():
        listeners: list[tuple[Track, FrameStream | LevelMeter]] = []
        streams, meters = {}, {}
        for source in recorded:
            track, words = source.track, load_tokens([source], "word")
            log.info("%s: %d words", track.speaker, len(words))
            for name, extractor in extractors.items():
                streams[name, track.id] = extractor.stream(track, np.column_stack([words.start, words.end]))
                listeners.append((track, streams[name, track.id]))
            if "levels" in outputs and track.audio:
                meters[track.id] = LevelMeter(track.start, track.sample_rate)
                listeners.append((track, meters[track.id]))
        if recorded[0].track.audio:
            _play(listeners)
        listeners.clear()
        for name, track_id in list(streams):
            made[name][track_id] = streams.pop((name, track_id)).finish()  # popped, to free its buffers
        levels |= {track_id: meter.finish() for track_id, meter in meters.items()}
    for name, frames in made.items():
        kind = min(own.kind for own in frames.values())
        write_store(outputs[name], {track: own.frames for track, own in frames.items()}, kind)
        centres = PerTrack.of({track: own.times for track, own in frames.items()})
        lengths = PerTrack.of({track: own.frames.lengths for track, own in frames.items()})
        write_records(outputs[f"{name}-timing"], {"timing": Timing(kind, centres, lengths)})
    if "levels" in outputs:
        rows = {track: np.column_stack([own.times, own.power, own.clipped]) for track, own in levels.items()}
        write_records(outputs["levels"], {"levels": PerTrack.of(rows)})


def _play(listeners: Sequence[tuple[Track, FrameStream | LevelMeter]]) -> None:
    """Gives each its track's share of the recording's blocks as they pass."""
    tracks = [track for track, _ in listeners]
    start, end, rate = min(t.start for t in tracks), max(t.end for t in tracks), tracks[0].sample_rate
    position = round(start * rate)
    for block in read_blocks(Path(tracks[0].audio), rate, start, end):
        for track, listener in listeners:
            first, stop = (max(0, round(time * rate) - position) for time in (track.start, track.end))
            if len(samples := block[first:stop, track.channel]):
                listener.push(samples)
        position += len(block)
