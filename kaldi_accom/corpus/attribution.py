"""Whose each label is, when a transcript names nobody but each speaker has a channel."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.segments import DOUBTFUL, KEPT, Segments, Speech
from kaldi_accom.corpus.tier_names import split_name
from kaldi_accom.formats.audio import AudioInfo

# Speech recognisers write these for a whole recording. One TextGrid tier in two rows is a slip in the sheet.
TRANSCRIPTS = (".json", ".srt", ".vtt")
CLEAR_SHARE = 0.8  # of the speech under a label, which must be one speaker's


def share_out_transcripts(tracks: Sequence[Speech], info: AudioInfo) -> None:
    """Leaves each of one recording's tracks the labels that lie on its own channel's speech."""
    transcribed = (track for track in tracks if Path(track.row.labels).suffix.lower() in TRANSCRIPTS)
    nameless = (track for track in transcribed if not split_name(track.tier)[0])
    for same in group_by(nameless, lambda each: (each.row.labels, each.tier, each.start, each.end)).values():
        channels, speakers = {track.channel for track in same}, {track.row.speaker for track in same}
        if not len(same) == len(channels) == len(speakers) > 1:
            continue
        from kaldi_accom.corpus.voice_activity import find_stretches

        same, first = sorted(same, key=lambda track: track.channel), same[0]
        microphones = [track.microphone for track in same]
        speech = find_stretches(microphones, {first.row.audio: info}, first.start, first.end)
        for level in ("words", "phones", "others"):
            labels = getattr(first, level)
            heard = np.array([_seconds_within(own, labels) for own in speech])
            if level == "words":
                doubtful = (heard.max(axis=0) <= CLEAR_SHARE * heard.sum(axis=0)) & (labels.reason == KEPT)
                labels = replace(labels, reason=np.where(doubtful, DOUBTFUL, labels.reason))
            for number, track in enumerate(same):
                setattr(track, level, labels[heard.argmax(axis=0) == number])
                track.by_channel = True


def _seconds_within(speech: Segments, labels: Segments) -> np.ndarray:
    """How much of `speech` lies under each label."""
    totals = np.r_[0, np.cumsum(speech.end - speech.start)]
    edges = np.r_[0, np.c_[speech.start, speech.end].ravel()]
    so_far = np.r_[0, np.c_[totals[:-1], totals[1:]].ravel()]
    return np.interp(labels.end, edges, so_far) - np.interp(labels.start, edges, so_far)
