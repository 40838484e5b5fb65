"""Reads a lab's HTK script files, parameter files and labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from kaldi_accom.corpus.annotations import recording_keys
from kaldi_accom.corpus.row import group_by, natural_order, quoted
from kaldi_accom.errors import InputError
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.utterances import Utterance, shifted
from kaldi_accom.features.imported import Piece, read_frames
from kaldi_accom.formats import audio as audio_files
from kaldi_accom.formats.htk_script import ScriptEntry, read_script
from kaldi_accom.formats.htk_tiers import read_htk_tiers
from kaldi_accom.formats.tiers import Interval, Tier
from kaldi_accom.settings.loading import load_settings

_PARAMETERS = (".htk", ".mfc", ".mfcc", ".plp", ".fbk", ".fbank", ".fea", ".feat", ".lpc", ".usr")
_LABELS = (".lab", ".rec")
_MASK = {"%": "(.)", "?": ".", "*": ".*"}


def read_htk(
    sources: Sequence[Path],
    target: Destination,
    speaker_mask: str | None = None,
    recording_mask: str | None = None,
) -> list[Utterance]:
    """Audio and labels belong to the parameter file of the same name, or on their line of a script."""
    given = [source for source in sources if not source.is_dir()]
    if missing := [path for path in given if not path.is_file()]:
        raise InputError(f"{missing[0]} does not exist. Correct the path.")
    inside = [path for source in sources if source.is_dir() for path in sorted(source.iterdir())]
    files = group_by((path.absolute() for path in (*given, *inside)), _role)
    scripts = [path for path in given if _role(path) == "other"]
    entries = [entry for script in scripts for entry in _script_entries(script, target)]
    entries = entries or [(ScriptEntry(str(path), path), None) for path in files.get("parameters", [])]
    if not entries:
        raise InputError(
            f"There are no parameter files. Give a script file, or files ending in {', '.join(_PARAMETERS)}."
        )
    by_stem = group_by(dict.fromkeys(files.get("audio", []) + files.get("labels", [])), lambda p: p.stem)
    in_mlfs = [tier for mlf in files.get("mlf", []) for tier in read_htk_tiers(mlf)]
    transcriptions = group_by(in_mlfs, lambda tier: tier.recording)
    timing, utterances = cache(_timing), []
    for entry, listed_audio in dict(entries).items():
        audio = listed_audio or _namesake(entry.path, by_stem, entry.path.parent, audio_files.SUFFIXES)
        n_frames, shift, channels = timing(entry.path, audio)
        frames = entry.span(n_frames)
        labels = _namesake(Path(entry.name), by_stem, entry.path.parent, _LABELS)
        key = next((key for key in recording_keys(Path(entry.name)) if key in transcriptions), None)
        tiers = transcriptions.get(key or "") or (read_htk_tiers(labels) if labels else [])
        whole = audio and frames.stop - frames.start == n_frames
        utterances.append(
            Utterance(
                id=entry.name,
                recording=_masked(recording_mask, entry.name) or str(audio or entry.path),
                speaker=_masked(speaker_mask, entry.name),
                audio=str(audio or ""),
                channel=0 if channels == 1 else None,
                span=None if whole else (round(frames.start * shift, 9), round(frames.stop * shift, 9)),
                words=shifted(_labels(tiers, "words", ""), frames.start * shift),
                phones=shifted(_labels(tiers, "phones"), frames.start * shift),
                features=Piece(str(entry.path)),
            )
        )
    if not speaker_mask:
        target.notes.append(
            "HTK's files do not name speakers. If the file names do, import with --speaker-mask."
        )
    if unheard := [each.id for each in utterances if not each.audio]:
        target.notes.append(
            f"There is no audio for {quoted(unheard, 4)}, so a change there is `not checked`."
        )
    return sorted(utterances, key=lambda each: (natural_order(each.recording), each.span or (), each.id))


def _namesake(name: Path, given: Mapping[str, list[Path]], folder: Path, kinds: Sequence[str]) -> Path | None:
    """The file of the same stem and one of these suffixes: among those `given`, or else in a folder."""
    found = [path for path in given.get(name.stem, []) if path.suffix.lower() in kinds]
    found = [path for path in found if path.parent == folder] or found
    found = found or [path for suffix in kinds if (path := folder / (name.stem + suffix)).is_file()]
    if len(found) > 1:
        raise InputError(
            f"Both {found[0]} and {found[1]} could belong to {name}. Give the one to use as a source."
        )
    return found[0] if found else None


def _role(path: Path) -> str:
    roles = {"audio": audio_files.SUFFIXES, "labels": _LABELS, "mlf": (".mlf",), "parameters": _PARAMETERS}
    return next((role for role, suffixes in roles.items() if path.suffix.lower() in suffixes), "other")


def _script_entries(script: Path, target: Destination) -> Iterator[tuple[ScriptEntry, Path | None]]:
    """Each parameter file, with the audio that stands before it."""
    audio = None
    for entry in read_script(script):
        path = target.find(entry.path, script, str(script))
        if _role(path) != "audio":
            yield replace(entry, path=path), audio
        elif audio:
            break
        audio = path if _role(path) == "audio" else None
    if audio:
        raise InputError(
            f"{script} gives no parameter file for {audio.name}. For audio alone, use `kaldi-accom init`."
        )


def _timing(parameters: Path, audio: Path | None) -> tuple[int, float, int]:
    """The number of frames, the seconds between them, and the audio's channels."""
    frames, clock, _, _ = read_frames(str(parameters), str(audio or ""), None, load_settings("dialogue"))
    channels = audio_files.audio_info(audio).channels if audio else 1
    return len(frames), clock.shift / clock.sample_rate, channels


def _labels(tiers: Sequence[Tier], *names: str) -> list[Interval]:
    return next((tier.intervals() for tier in tiers if tier.name in names), [])


def _masked(mask: str | None, name: str) -> str:
    """The letters of `name` that stand under the mask's % signs."""
    if not mask:
        return ""
    pattern = "".join(_MASK.get(letter) or re.escape(letter) for letter in mask)
    match = re.fullmatch(pattern, Path(name).name) if "/" not in mask else re.fullmatch(pattern, "/" + name)
    if not match or "%" not in mask:
        raise InputError(
            f'The mask "{mask}" picks no letters from "{name}". Put a % for each, ? and * for the rest.'
        )
    return "".join(match.groups())
