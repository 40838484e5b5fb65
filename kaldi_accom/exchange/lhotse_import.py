"""Reads lhotse recordings, supervisions and cuts. lhotse parses them, and opens none of their sources."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lhotse import MonoCut, MultiCut, Recording, SupervisionSegment
from lhotse.serialization import deserialize_item, load_json, load_jsonl, load_yaml

from kaldi_accom.corpus.row import quoted
from kaldi_accom.errors import InputError
from kaldi_accom.exchange.corpus_writer import RESERVED
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.utterances import Utterance, count_from_recording
from kaldi_accom.features.imported import Piece
from kaldi_accom.formats.as_wav import file_in_command
from kaldi_accom.formats.audio import audio_info
from kaldi_accom.formats.mp3 import praat_lead
from kaldi_accom.formats.tiers import Interval

# In an exported supervision's `custom`: what makes it a whole row of a sheet again.
ROW_KEY, ROW_VERSION = "kaldi_accom", 1
_LOADERS = {".jsonl": load_jsonl, ".json": load_json, ".yaml": load_yaml}
Found = tuple[Any, Path, str]  # an item, its manifest, and its place there


def read_lhotse(sources: Sequence[Path], target: Destination) -> list[Utterance]:
    """`sources` are manifests, or folders of them."""
    paths = [path for source in sources for path in (_manifests_in(source) if source.is_dir() else [source])]
    recordings, supervisions = _sort_items((found for path in paths for found in _load(path)), target.notes)
    if not supervisions:
        raise InputError(
            "The manifests hold no supervisions. Give recordings with their supervisions, or cuts."
        )
    source_file = cache(lambda name, index: _source_file(*recordings[name], index, target))
    numbered, spread = dict[tuple, tuple[int, Utterance]](), set()
    for supervision, _, where in supervisions:
        try:
            if supervision.recording_id not in recordings:
                raise InputError(
                    f'{where}: no manifest has the recording "{supervision.recording_id}". Give that one too.'
                )
            recording = recordings[supervision.recording_id][0]
            (source, channel), *others = _places(supervision, recording, where)
            audio, seconds, lead = source_file(recording.id, source)
            if any(other != source for other, _ in others):
                spread.add(recording.id)
            several = any(other == source for other, _ in others)
            row, utterance = _utterance(supervision, audio, None if several else channel, seconds)
            if lead and not utterance.features:  # imported times count as other programs do, not as Praat
                utterance.shift(-lead)
            # Cuts repeat a supervision that spans several of them.
            numbered.setdefault((recording.id, utterance.id, round(supervision.start, 3)), (row, utterance))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{where} is not a valid supervision ({error}). Make the manifest again."
            ) from error
    utterances = [utterance for _, utterance in sorted(numbered.values(), key=lambda each: each[0])]
    for level in ("words", "phones"):
        target.notes += count_from_recording(utterances, level, usually_relative=False)
    if spread:
        target.notes.append(
            f"In {quoted(sorted(spread), 4)}, the first of a supervision's several files is used."
        )
    if silent := sorted(recordings.keys() - {name for name, _, _ in numbered}):
        target.notes.append(f"Left out, having no supervisions: {quoted(silent, 4)}.")
    return utterances


def _manifests_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if _suffix(path) in _LOADERS]


def _suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).suffix


def _load(path: Path) -> Iterator[Found]:
    if not path.is_file() or _suffix(path) not in _LOADERS:
        raise InputError(f"{path} is not a manifest. Give .jsonl, .json or .yaml files, gzipped or not.")
    number = 1
    try:
        # lhotse would run a path that starts with "pipe:", which an absolute one cannot.
        for record in _LOADERS[_suffix(path)](path.absolute()):
            yield deserialize_item(record), path, f"{path}, entry {number}"
            number += 1
    except Exception as error:  # lhotse checks nothing, so damage shows as any kind of error
        raise InputError(
            f"{path}, entry {number} is damaged, or is no lhotse recording, supervision or cut "
            f"({str(error)[:200]}). Make the manifest again."
        ) from error


def _sort_items(items: Iterable[Found], notes: list[str]) -> tuple[dict[str, Found], list[Found]]:
    """Recordings by id, and supervisions in their recording's time."""
    recordings, supervisions, stored_features = {}, [], False
    for item, path, where in items:
        if isinstance(item, MonoCut | MultiCut) and item.recording:
            stored_features |= item.has_features
            try:
                supervisions += [(each.with_offset(item.start), path, where) for each in item.supervisions]
            except TypeError as error:
                raise InputError(
                    f"{where} has a time that is not a number. Make the manifest again."
                ) from error
            item = item.recording
        if isinstance(item, Recording):
            recordings[str(item.id)] = item, path, where
        elif isinstance(item, SupervisionSegment):
            supervisions.append((item, path, where))
        elif "Cut" in type(item).__name__:
            raise InputError(
                f"{where} is mixed, padded or has no recording. Give the cuts that it was made from."
            )
        else:
            stored_features = True
    if stored_features:
        notes.append(
            "The manifests' stored features are not imported: the study makes its own from the audio."
        )
    return recordings, supervisions


def _places(supervision: SupervisionSegment, recording: Recording, where: str) -> list[tuple[int, int]]:
    """For each of the supervision's channels, which source has it, and as which of its own."""
    wanted = supervision.channel if isinstance(supervision.channel, list) else [supervision.channel]
    places = [
        (index, source.channels.index(channel))
        for index, source in enumerate(recording.sources)
        for channel in wanted
        if channel in source.channels
    ]
    if not places:
        raise InputError(
            f'{where}: "{recording.id}" has no channel {supervision.channel}. Correct the manifest.'
        )
    return places


def _source_file(recording: Recording, manifest: Path, where: str, index: int, target: Destination) -> tuple:
    """Its path, its seconds, and by how many seconds the manifest's times are later than other programs'."""
    source = recording.sources[index]
    transforms = {
        each["name"] if isinstance(each, dict) else type(each).__name__ for each in recording.transforms or []
    }
    if changes := transforms - {"Resample"}:
        raise InputError(
            f"{where} is altered on loading, by {quoted(sorted(changes))}. Give the original's manifest."
        )
    own = file_in_command(source.source) if source.type == "command" else None
    if own:  # our manifests' way to name a file that lhotse cannot read, so nothing needs to be run
        path = target.find(own, manifest, where)
    elif source.type == "command":
        path = target.output_of(source.source, where, "audio", recording.id, ".wav")
    elif source.type == "file":
        path = target.find(source.source, manifest, where)
    else:
        raise InputError(f'{where} has a source of type "{source.type}". Save the audio as files first.')
    info = audio_info(path)
    return str(path), info.seconds, praat_lead(path) / info.sample_rate if own else 0.0


def _utterance(
    supervision: SupervisionSegment, audio: str, channel: int | None, seconds: float
) -> tuple[int, Utterance]:
    """With its row number, if it was exported from a sheet."""
    custom = {"gender": supervision.gender, "language": supervision.language} | (supervision.custom or {})
    start, end = _times(supervision)
    whole = start < 1e-3 and end > seconds - 1e-3
    utterance = Utterance(
        id=str(supervision.id),
        recording=supervision.recording_id,
        speaker="" if supervision.speaker is None else str(supervision.speaker),
        audio=audio,
        channel=channel,
        span=None if whole else (start, end),
        text=str(supervision.text or ""),
        words=_aligned(supervision, "word", "words", "other"),
        phones=_aligned(supervision, "phone", "phones", "phoneme", "phonemes"),
        cells={
            name.lower(): str(value)
            for name, value in custom.items()
            if isinstance(value, str | int | float) and name.lower() not in {*RESERVED, "start", "end"}
        },
    )
    if not (row := custom.get(ROW_KEY)):
        return 0, utterance
    if row["version"] != ROW_VERSION:
        raise ValueError(
            f"it is an export of version {row['version']}, and this kaldi-accom reads {ROW_VERSION}"
        )
    utterance.recording, utterance.span, utterance.text = str(row["clock"]), None, ""
    utterance.features = Piece(str(row["features"])) if row["features"] else None
    utterance.cells |= {} if whole else {"start": str(start), "end": str(end)}
    if not row["labelled"]:  # the study finds the speech again
        utterance.words = []
    return int(row["number"]), utterance


def _aligned(supervision: SupervisionSegment, *kinds: str) -> list[Interval]:
    items = [item for kind in kinds for item in (supervision.alignment or {}).get(kind, [])]
    return [Interval(*_times(item), str(item.symbol)) for item in items if item.symbol != ""]


def _times(item: Any) -> tuple[float, float]:
    if not math.isfinite(item.start + item.duration) or item.duration < 0:
        raise ValueError(f"a start of {item.start} with a duration of {item.duration}")
    return float(item.start), round(float(item.start + item.duration), 8)
