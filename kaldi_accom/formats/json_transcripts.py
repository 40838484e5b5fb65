"""The JSON of Whisper and its kin, of the Montreal Forced Aligner and praatio, and of Gentle."""

import json
import math
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kaldi_accom.errors import InputError
from kaldi_accom.formats.text import read_text
from kaldi_accom.formats.tiers import Said, Tier, speakers_layers

# Where Whisper and WhisperX, whisper.cpp, and the transformers library keep their segments.
_SEGMENTS = ("segments", "transcription", "chunks")


def read_json_transcript(path: Path) -> list[Tier]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut short or is not JSON ({error}). Export it again.") from error
    try:
        document = {"segments": document} if isinstance(document, list) else document
        tiers = _tiers(document["tiers"]) if "tiers" in document else speakers_layers(list(_said(document)))
        if tiers or any(document.get(key) == [] for key in _SEGMENTS):
            return tiers
        raise ValueError("it has no segments")
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path} is not a transcript with times, as Whisper, WhisperX, Gentle or the Montreal Forced "
            "Aligner write it. Export it from one of those, or as a table with `start`, `end` and `word`."
        ) from error


def _tiers(tiers: Any) -> list[Tier]:
    """By name, or in a list with their names inside."""
    named = tiers.items() if isinstance(tiers, dict) else [(tier["name"], tier) for tier in tiers]
    found = []
    for name, tier in named:
        intervals = [(float(entry[0]), float(entry[-2]), str(entry[-1])) for entry in tier["entries"]]
        found.append(Tier.of(str(name), intervals, points=any(len(entry) == 2 for entry in tier["entries"])))
    return found


def _said(document: Any) -> Iterator[Said]:
    segments: list[Any] = next((document[key] for key in _SEGMENTS if document.get(key)), [])
    aligned = any(segment.get("words") for segment in segments)
    turns = [_item(segment, "utterances", "") for segment in segments]
    yield from turns
    for segment, turn in zip(segments if aligned else [], turns, strict=False):
        # WhisperX gives no words for a segment that it could not align. It is then listed as left out.
        for word in segment.get("words") or [{"word": turn.text}]:
            yield _item(word, "words", turn.speaker)
    starts = [turn.start for turn in turns]
    for word in [] if aligned else document.get("words") or []:  # OpenAI's service, and Gentle
        said = _item(word, "words", "")
        if turns and not said.speaker:
            said = said._replace(speaker=turns[max(0, bisect_right(starts, said.start) - 1)].speaker)
        yield said
        start = said.start
        for phone in word.get("phones", []):
            end = round(start + float(phone["duration"]), 9)
            yield Said(said.speaker, "phones", str(phone["phone"]), start, end)
            start = end


def _item(item: Any, layer: str, speaker: str) -> Said:
    if "offsets" in item:
        start, end = item["offsets"]["from"] / 1000, item["offsets"]["to"] / 1000
    else:
        start, end = item.get("timestamp") or (item.get("start"), item.get("end"))
    text = item["word"] if "word" in item else item["text"]
    text = "" if text is None else str(text).strip()
    start, end = (math.nan if time is None else float(time) for time in (start, end))
    speaker = speaker if item.get("speaker") is None else str(item["speaker"]).strip()
    return Said(speaker, layer, text, start, end)
