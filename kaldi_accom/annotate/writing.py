"""What people get: the TextGrids, the sheet that names them, and the list of doubts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kaldi_accom.annotate.marks import write_marks
from kaldi_accom.annotate.passage import Passage, read_passages
from kaldi_accom.corpus.row import group_by, read_sheet_rows
from kaldi_accom.corpus.sheet import PATHS, csv_text, sheet_text
from kaldi_accom.corpus.sheet_reader import open_sheet
from kaldi_accom.corpus.tier_names import NO_PHONES
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.formats.audio import audio_info
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.formats.textgrid import write_textgrid
from kaldi_accom.formats.tiers import Interval, Tier
from kaldi_accom.pipeline.jobs import Outputs

DOUBTS_TIER = "to check"
WORDLESS = 1.2  # seconds of speech with no word that are worth a look


@dataclass(frozen=True)
class Annotated:
    """One recording. `passages` are the files that hold its finished passages, among those of others."""

    name: str  # of its TextGrid
    tracks: Sequence[Track]
    passages: Sequence[Path]


def write_textgrids(outputs: Outputs, recordings: Sequence[Annotated]) -> None:
    for recording, speakers in _by_speaker(recordings):
        tiers, doubts = [], []
        for speaker, passages in speakers.items():
            tiers.append(Tier.of(f"{speaker} - words", [word for each in passages for word in each.words]))
            if phones := [phone for each in passages for phone in each.phones]:
                tiers.append(Tier.of(f"{speaker} - phones", phones))
            doubts += [
                Interval(start, end, f"{speaker}: {reason}") for start, end, reason in _doubts(passages)
            ]
        if doubts:
            tiers.append(Tier.of(DOUBTS_TIER, _merged(doubts)))
        write_textgrid(outputs[recording.name], tiers, audio_info(recording.tracks[0].audio).seconds)


def write_doubts(outputs: Outputs, recordings: Sequence[Annotated]) -> None:
    lines = [["labels", "speaker", "start", "end", "reason"]]
    for recording, speakers in _by_speaker(recordings):
        found = sorted((doubt, speaker) for speaker, own in speakers.items() for doubt in _doubts(own))
        for (start, end, reason), speaker in found:
            lines.append([recording.name, speaker, f"{start:.2f}", f"{end:.2f}", reason])
    outputs["doubts"].write_bytes(csv_text(lines).encode())


def write_record(outputs: Outputs, steps: Mapping[str, list[str]]) -> None:
    write_marks(outputs["marks"], steps)


def write_study(
    outputs: Outputs, sheet: Path, rows: Path, covariates: Path, recordings: Sequence[Annotated], out: str
) -> None:
    """The corpus's own sheet, with paths that count from `out`, and the new labels."""
    labelled = {
        (recording.tracks[0].audio, speaker): {
            "labels": recording.name,
            "tier": f"{speaker} - words",
            "phone_tier": f"{speaker} - phones" if any(each.phones for each in passages) else NO_PHONES,
        }
        for recording, speakers in _by_speaker(recordings)
        for speaker, passages in speakers.items()
    }
    numbered, own = dict(read_sheet_rows(rows)), group_by(read_rows(covariates), lambda cell: cell["track"])
    table, written = open_sheet(sheet), []
    for number, cells in table.records(sheet, []):
        row = numbered[number]
        cells = {name: cells.get(name, "") for name in table.columns if name}
        # As they were understood, since the sheet may have had decimal commas.
        cells |= {cell["name"]: cell["value"] for cell in own.get(row.id, [])}
        cells |= {name: getattr(row, name) for name in ("start", "end", "features") if cells.get(name)}
        cells |= {name: _from(out, getattr(row, name)) for name in PATHS if name in cells}
        if row.audio:
            cells |= labelled[row.audio, row.speaker] | dict.fromkeys({"phone_labels"} & set(cells), "")
        written.append(cells)
    outputs["sheet"].write_text(sheet_text(written), encoding="utf-8", newline="")


def _from(folder: str, path: str) -> str:
    """Relative where the two lie side by side, so that they can be moved together."""
    relative = os.path.relpath(path, folder) if path else ""
    return path if relative.startswith("../../../") else relative


def _by_speaker(recordings: Sequence[Annotated]) -> Iterator[tuple[Annotated, dict[str, list[Passage]]]]:
    for files, same in group_by(recordings, lambda recording: tuple(recording.passages)).items():
        by_track = group_by((each for path in files for each in read_passages(path)), lambda each: each.track)
        for recording in same:
            speakers: dict[str, list[Passage]] = {}
            for track in recording.tracks:
                speakers.setdefault(track.speaker, []).extend(by_track.get(track.id, []))
            yield recording, speakers


def _doubts(passages: Sequence[Passage]) -> list[Interval]:
    """A speaker's, with neighbours of one reason joined."""
    doubts = [doubt for passage in passages for doubt in (*passage.doubts, *_wordless(passage))]
    return [each for same in group_by(doubts, lambda doubt: doubt.label).values() for each in _merged(same)]


def _wordless(passage: Passage) -> Iterator[Interval]:
    """Whisper passes over fillers, repeats and now and then a whole phrase."""
    for start, end in passage.spans if passage.words and passage.lacks == "text" else ():
        inside = [word for word in passage.words if start <= word.start < end]
        ends, starts = [word.end for word in inside], [word.start for word in inside]
        for first, last in zip([start, *ends], [*starts, end], strict=True):
            if last - first > WORDLESS:
                yield Interval(first, last, "a sound with no words")


def _merged(labels: Sequence[Interval]) -> list[Interval]:
    """One tier cannot hold intervals that overlap, or that have no length."""
    merged: list[Interval] = []
    for start, end, text in sorted(labels):
        end = max(end, start + 0.01)
        if merged and start <= merged[-1].end:
            start, reached, texts = merged.pop()
            end, text = max(end, reached), texts if text in texts else f"{texts}; {text}"
        merged.append(Interval(start, end, text))
    return merged
