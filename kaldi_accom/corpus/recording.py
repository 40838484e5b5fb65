"""One job's share of `prepare`: the segment table of a recording or a batch, and what was found wrong."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kaldi_accom.corpus import segments as seg
from kaldi_accom.corpus.annotations import annotation_of
from kaldi_accom.corpus.attribution import share_out_transcripts
from kaldi_accom.corpus.clocks import SAME_LENGTH, SHORTEST, Clock, clocks_by_transcript, find_clocks
from kaldi_accom.corpus.diarization.plan import DividedTrack
from kaldi_accom.corpus.interaction_audio import examine_audio
from kaldi_accom.corpus.levels import Sources, signatures
from kaldi_accom.corpus.row import OpenedRow, Row, group_by
from kaldi_accom.corpus.row_reader import RowReader, checked_info
from kaldi_accom.corpus.segments import Segments, Speech
from kaldi_accom.corpus.single_words import mark_words
from kaldi_accom.corpus.tracks import SHADOWING_ROLES
from kaldi_accom.errors import InputError
from kaldi_accom.formats.records import read_record
from kaldi_accom.formats.tables import write_table
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.settings.studies import Settings

LONGEST_WORD_FILE = 20  # seconds
log = logging.getLogger(__name__)


def prepare_recording(
    outputs: Outputs,
    rows: Sequence[Row],
    partners: Sequence[Row],
    settings: Settings,
    conversation: bool,
    divided: Mapping[str, DividedTrack],
) -> None:
    """`partners` are the other speakers' rows, in files of their own.

    The audio of a `conversation` or of shadowing is examined: for speech with no labels, and for mistakes.
    `divided` has the speech of the rows that share an unlabelled track.
    """
    reader, tracks = RowReader(settings), list[Speech]()
    elsewhere = group_by(partners, lambda row: row.meeting)
    for own in group_by(rows, lambda row: row.recording).values():
        meetings = dict.fromkeys(row.meeting for row in own)
        others = [row for key in meetings for row in elsewhere.get(key, []) if row.audio != own[0].audio]
        tracks += _read_recording(own, others, divided, reader, conversation)
    table = seg.segment_table(tracks)
    write_table(table, outputs["segments"], use_dictionary=["track", "level", "label", "excluded"])
    phones = Counter(label for track in tracks for label in track.phones.kept().labels)
    findings = {
        "tracks": [_facts(track, track.id in divided) for track in tracks],
        "problems": [vars(problem) for problem in reader.problems],
        "phones": [{"label": label, "count": count} for label, count in sorted(phones.items())],
    }
    write_table(pa.Table.from_pylist([findings]), outputs["findings"])
    log.info("%d segments in %d tracks; %d problems", len(table), len(tracks), len(reader.problems))


def _read_recording(
    rows: Sequence[Row],
    partners: Sequence[Row],
    divided: Mapping[str, DividedTrack],
    reader: RowReader,
    conversation: bool,
) -> list[Speech]:
    audio, shadowing, tracks = rows[0].audio, rows[0].role in SHADOWING_ROLES, list[Speech]()
    with reader.noting_problems(rows):
        sources = {audio: checked_info(audio)} if audio else {}
        if not (audio and (conversation or shadowing)):
            return reader.read(rows, sources, {})
        info, sources = sources[audio], _readable(partners) | sources
        partners = [row for row in partners if row.audio in sources]
        clocks = _clocks([*rows, *partners], sources, reader) if partners else {}
        shared = {row.id: _stretches(divided[row.id]) for row in rows if row.id in divided}
        tracks = reader.read(rows, sources, clocks)
        for track in (each for each in tracks if each.id in shared):
            track.words, track.unit = shared[track.id], "stretch"
        share_out_transcripts(tracks, info)
        if shadowing:
            mark_words([track for track in tracks if track.row.text and not track.row.labels])
            if info.seconds <= LONGEST_WORD_FILE and all(track.unit != "utterance" for track in tracks):
                return tracks
        # Whatever is wrong with the partners' rows, their own recording's job reports.
        others = RowReader(reader.settings).read(partners, sources, clocks)
        reader.problems += examine_audio(tracks, others, sources)
        by_channel = signatures(audio, info)
        for track in tracks:
            track.signature = by_channel[track.channel]
    return tracks


def _stretches(side: DividedTrack) -> Segments:
    stored = read_record(side.voices, "stretches", list[Segments]) if side.voices else None
    if side.problem or not stored:
        raise InputError(side.problem)
    return replace(stored[side.voice], labels=stored[side.voice].labels.astype(object))


def _readable(rows: Sequence[Row]) -> Sources:
    sources = {}
    for row in rows:
        with suppress(InputError):
            sources[row.audio] = checked_info(row.audio)
    return sources


def _clocks(rows: Sequence[Row], sources: Sources, reader: RowReader) -> dict[str, Clock]:
    """For whole files of one conversation that differ in length."""
    lengths = [info.seconds for info in sources.values()]
    if (
        any(row.start is not None or row.end is not None for row in rows)
        or len({row.meeting for row in rows}) > 1
        or np.ptp(lengths) < SAME_LENGTH
        or min(lengths) < SHORTEST
    ):
        return {}
    speakers = {row.audio: row for row in sorted(rows, key=lambda row: row.speaker)}
    channels = {audio: min(row.channel or 0, sources[audio].channels - 1) for audio, row in speakers.items()}
    ctm_times = reader.settings.ctm_times
    try:
        tiers = {audio: annotation_of(row, ctm_times).words for audio, row in speakers.items() if row.labels}
    except InputError:  # the rows' reading reports it
        return {}
    labelled = {a: reader.sort(tier)[0].kept() for a, tier in tiers.items() if len(tiers) == len(speakers)}
    if labelled and len({(speakers[audio].labels, tier.recording) for audio, tier in tiers.items()}) == 1:
        return clocks_by_transcript(channels, sources, labelled)
    return find_clocks(channels, sources, labelled) or dict.fromkeys(sources, Clock(0.0, "unknown"))


def _facts(track: Speech, divided: bool) -> dict[str, object]:
    """The fields of `Facts`, with only the id for the row."""
    words, doubtful = track.words.kept(), track.words[track.words.reason == seg.DOUBTFUL]
    return {name: getattr(track, name) for name in OpenedRow.__annotations__} | {
        "row": track.id,
        "speech": float(np.sum(words.end - words.start)),
        "words": len(words),
        "left_out": len(track.words) - len(words),
        "phones": int(np.count_nonzero(track.phones.reason == seg.KEPT)),
        "doubtful": float(np.sum(doubtful.end - doubtful.start)) if divided else None,
    }
