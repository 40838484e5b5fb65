"""A row's word and phone tiers, from any kind of annotation file."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np

from kaldi_accom.corpus.row import Row, group_by, quoted
from kaldi_accom.corpus.segments import SLACK
from kaldi_accom.corpus.tier_names import NO_PHONES, choose_phones, choose_words, refuse_other_spellings
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import SUFFIXES as AUDIO_SUFFIXES
from kaldi_accom.formats.chat import read_chat
from kaldi_accom.formats.elan import read_elan
from kaldi_accom.formats.file_version import file_version
from kaldi_accom.formats.htk_tiers import read_htk_tiers
from kaldi_accom.formats.json_transcripts import read_json_transcript
from kaldi_accom.formats.label_table import read_label_table
from kaldi_accom.formats.nist import read_ctm, read_rttm
from kaldi_accom.formats.subtitles import read_subtitles
from kaldi_accom.formats.textgrid import read_textgrid
from kaldi_accom.formats.tiers import UNATTRIBUTED, Tier

# By suffix, in the order in which `init` prefers them.
READERS: dict[str, Callable[[Path], list[Tier]]] = {
    ".textgrid": read_textgrid,
    ".eaf": read_elan,
    ".ctm": read_ctm,
    **dict.fromkeys((".mlf", ".lab", ".rec"), read_htk_tiers),
    ".words": read_label_table,
    ".json": read_json_transcript,
    ".cha": read_chat,
    **dict.fromkeys((".vtt", ".srt"), read_subtitles),
    ".rttm": read_rttm,
    **dict.fromkeys((".tsv", ".csv", ".xlsx", ".table", ".aud", ".txt"), read_label_table),
}
SUFFIXES = tuple(READERS)  # in lower case
_reading = threading.Lock()


@dataclass(frozen=True)
class Annotation:
    words: Tier
    phones: Tier | None
    unattributed: int  # how many labels the file gives to no speaker


def annotation_of(row: Row, ctm_times: str) -> Annotation:
    """Times are seconds in the recording."""
    tiers, named = _tiers_of(row, row.labels, row.tier, ctm_times)
    words = choose_words(tiers, replace(row, tier=named))
    if Path(row.labels).suffix.lower() not in (".textgrid", ".eaf"):  # where each line names its speaker
        refuse_other_spellings(tiers, words, row.labels)
    unattributed = sum(len(tier.labels) for tier in tiers if tier.name == UNATTRIBUTED and tier is not words)
    if row.phone_tier.lower() == NO_PHONES:
        return Annotation(_timed(words, row.labels), None, unattributed)
    if row.phone_labels:
        tiers, named = _tiers_of(row, row.phone_labels, row.phone_tier or words.recording, ctm_times)
        row = replace(row, phone_tier=named if row.phone_tier else "")
    phones = choose_phones(tiers, words, row)
    if phones is words:
        raise InputError(f'`tier` and `phone_tier` both mean "{words.name}". Correct one of them.')
    phones = phones and _timed(phones, row.phone_labels or row.labels)
    return Annotation(_timed(words, row.labels), phones, unattributed)


def read_annotations(path: Path, audio: Path) -> dict[str, list[Tier]]:
    """Tiers by recording; under "" when the file does not name its recording."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Correct the path, which is relative to the sheet's folder.")
    if path.suffix.lower() not in READERS:
        kinds = ", ".join(READERS).replace("textgrid", "TextGrid")
        raise InputError(
            f"{path.name} is not named as an annotation file. Its name must end in one of {kinds}."
        )
    with _reading:  # one file may label the whole corpus, and is then read once in each process
        return _read(path, audio if path.suffix.lower() == ".eaf" else None, file_version(path))


@lru_cache(maxsize=4)
def _read(path: Path, audio: Path | None, version: object) -> dict[str, list[Tier]]:
    tiers = read_elan(path, audio) if audio else READERS[path.suffix.lower()](path)
    by_recording = group_by(tiers, lambda tier: tier.recording)
    # A recording that is named by a path can also be found by its end, where no other shares that.
    tails = defaultdict(list)
    for name in by_recording:
        file = PurePosixPath(name.replace("\\", "/"))
        stem = file.stem if file.suffix.lower() in AUDIO_SUFFIXES else file.name
        for tail in (stem, f"{file.parent.name}/{stem}"):
            tails[tail].append(name)
    return {tail: by_recording[names[0]] for tail, names in tails.items() if len(names) == 1} | by_recording


def recording_keys(audio: Path) -> list[str]:
    """What a file of many recordings may call this one, from the most exact name to the least."""
    spaceless = (audio.stem.replace(" ", mark) for mark in "_-")
    return list(dict.fromkeys([f"{audio.parent.name}/{audio.stem}", audio.stem, *spaceless, ""]))


def _tiers_of(row: Row, source: str, cell: str, ctm_times: str) -> tuple[list[Tier], str]:
    """The tiers of the row's recording, and what is left of `cell` to choose among them."""
    path, audio = Path(source), Path(row.audio or row.features)
    by_recording = read_annotations(path, audio)
    if not by_recording:
        raise InputError(f"{path.name} holds no labels. Export it again.")
    own = next((key for key in recording_keys(audio) if key in by_recording), None)
    own_tiers = [tier.name for tier in by_recording.get(own or "", [])]
    if cell and cell in by_recording and cell not in own_tiers:
        key, cell = cell, ""
    elif own is not None:
        key = own
    elif len(names := dict.fromkeys(tiers[0].recording for tiers in by_recording.values())) == 1:
        (key,) = names
    else:
        raise InputError(
            f'{path.name} has nothing for "{audio.stem}", only for {quoted(names, 4)}. '
            "Put the name of this row's recording or utterance in its `tier` column."
        )
    tiers = by_recording[key]
    if path.suffix.lower() != ".ctm":
        return tiers, cell
    if row.start and (ctm_times != "auto" or key != own):
        tiers = [_in_recording(tier, row.start, row.end or np.inf, ctm_times, path) for tier in tiers]
    channels = [tier.alias or tier.name for tier in tiers]
    by_name = any(tier.alias and tier.name == row.speaker for tier in tiers)
    if not cell and row.channel is not None and len(set(channels)) == len(tiers) > 1 and not by_name:
        number, letter = str(row.channel + ("0" not in channels)), chr(ord("A") + row.channel)
        cell = next((name for name in channels if name.upper() in (number, letter)), "")
    return tiers, cell


def _in_recording(tier: Tier, start: float, end: float, ctm_times: str, path: Path) -> Tier:
    if ctm_times == "auto":
        from_utterance = tier.end.max() <= end - start + SLACK
        from_recording = tier.start.min() >= start - SLACK if from_utterance else tier.end.max() > start
        if from_utterance == from_recording:
            raise InputError(
                f'{path.name} does not show whether the times of "{tier.recording}" count from the '
                "recording's start or from the row's. Say which, with --set ctm_times=recording or "
                "ctm_times=utterance."
            )
        ctm_times = "utterance" if from_utterance else "recording"
    if ctm_times == "recording":
        return tier
    return replace(tier, start=(tier.start + start).round(9), end=(tier.end + start).round(9))


def _timed(tier: Tier, source: str) -> Tier:
    """A few labels without times, as WhisperX leaves numerals, are only left out."""
    timed = np.isfinite(tier.start) & np.isfinite(tier.end)
    sound = ~(tier.end < tier.start - 1e-6) & (timed | (2 * timed.sum() >= len(timed)))
    if not sound.all():
        place = int(np.argmin(sound))
        start, end = tier.start[place], tier.end[place]
        fault = f"ends before its start at {start:g} s" if end < start else "has no times of its own"
        raise InputError(
            f'{Path(source).name}, tier "{tier.name}": label {place + 1}, "{tier.labels[place][:40]}", '
            f"{fault}. Give every label its start and end, or name a tier that has them."
        )
    return tier
