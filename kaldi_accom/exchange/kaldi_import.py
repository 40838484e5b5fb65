"""Reads Kaldi data directories."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from kaldi_accom.corpus.row import natural_order, quoted
from kaldi_accom.errors import InputError
from kaldi_accom.exchange.corpus_writer import RESERVED
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.kaldi_ctm import KaldiUtterance, attach_ctms, ctms_in
from kaldi_accom.exchange.utterances import Utterance
from kaldi_accom.features.imported import Piece
from kaldi_accom.formats.ark import copy_wave
from kaldi_accom.formats.audio import audio_info
from kaldi_accom.formats.kaldi_tables import Line, Place, command_in, read_kaldi_table
from kaldi_accom.formats.text import read_text
from kaldi_accom.names import stable_hash

_COLUMN_TABLE = re.compile(r"(spk|reco|utt)2(\w+)")
# Tables such as utt2dur are no columns of the sheet.
BOOKKEEPING = {"spk", "utt", "dur", "num_frames", "num_spk", "uniq", "warp", "file_and_channel", "name"}


@dataclass(frozen=True)
class _Recording:
    """A line of wav.scp, which as a rule is one side of a call."""

    file: str  # what the sides have in common
    side: str = ""
    audio: str = ""
    channel: int | None = None
    seconds: float = math.inf


def read_kaldi(sources: Sequence[Path], target: Destination, features: bool = True) -> list[Utterance]:
    """`sources` are data directories, and CTM files to use in place of those inside them."""
    folders = [source for source in sources if source.is_dir()]
    if not folders:
        raise InputError(
            f"{sources[0]} is not a folder. Give a Kaldi data directory, and then any CTM files."
        )
    found: dict[str, KaldiUtterance] = {}
    for folder in folders:
        for each in _Directory(folder, target).utterances(features):
            if (key := each.utterance.id) in found:
                raise InputError(f'{folder}: "{key}" is also in an earlier directory. Import one of them.')
            found[key] = each
    ordered = sorted(found.values(), key=_order)
    ctms = [source for source in sources if source not in folders]
    attach_ctms(ctms or [ctm for folder in folders for ctm in ctms_in(folder)], ordered, target.notes)
    for utterance, _, _ in ordered:
        endless = utterance.span[1] == math.inf if utterance.span else not utterance.audio
        if endless and not utterance.words:
            raise InputError(
                f'"{utterance.id}" has no audio, no words and no end. Add wav.scp, a CTM or reco2dur.'
            )
    return [each.utterance for each in ordered]


def _order(each: KaldiUtterance) -> tuple:
    return natural_order(each.reco), each.utterance.span or (), each.utterance.id


class _Directory:
    def __init__(self, folder: Path, target: Destination) -> None:
        self.folder, self.target = folder, target
        self.table, self.recording = cache(self._table), cache(self._recording)
        names = (_COLUMN_TABLE.fullmatch(path.name) for path in sorted(folder.iterdir()))
        self.columns = [name for name in names if name and name[2].lower() not in BOOKKEEPING | RESERVED]
        # Lines of wav.scp that name one file are one recording.
        self.names = {self.value("wav.scp", key): key for key in sorted(self.table("wav.scp"), reverse=True)}

    def utterances(self, with_features: bool) -> Iterator[KaldiUtterance]:
        matrices = self.table("feats.scp") if with_features else {}
        keys = self.table("segments") or self.table("wav.scp") or matrices
        if not (self.table("wav.scp") or matrices):
            raise InputError(
                f"{self.folder} has no wav.scp or feats.scp to use. Give a Kaldi data directory."
            )
        if (self.folder / "segments").exists() and not self.table("segments"):
            raise InputError(f"{self.folder / 'segments'} is empty. Make it again, or remove it.")
        speakers = self._speakers(keys)
        pieces = _Pieces(self.folder, matrices, self.target)
        used = set()
        for key in keys:
            reco, span, channel = self._segment(key)
            used.add(reco)
            recording, speaker = self.recording(reco), speakers.get(key, "")
            ids = {"utt": key, "reco": reco, "spk": speaker}
            cells = {name[2].lower(): self.value(name[0], ids[name[1]]) for name in self.columns}
            if not span and not recording.audio and recording.seconds < math.inf:
                span = 0.0, recording.seconds
            utterance = Utterance(
                id=key,
                recording=recording.file,
                speaker=self.value("spk2name", speaker) or speaker,
                audio=recording.audio,
                channel=recording.channel if channel is None else channel,
                span=span,
                text=self.value("text", key),
                features=pieces.of(key, span) if key in matrices else pieces.of(reco, None),
                cells={name: value for name, value in cells.items() if value},
            )
            yield KaldiUtterance(utterance, reco, recording.side)
        pieces.report()
        for name, known in (("wav.scp", used), ("utt2spk", keys), ("feats.scp", {*keys, *used})):
            if unused := [key for key in self.table(name) if key not in known]:
                self.target.notes.append(
                    f"Left out of {self.folder / name}, having no segment: {quoted(unused, 4)}."
                )

    def value(self, name: str, key: str) -> str:
        line = self.table(name).get(key)
        return line.value if line else ""

    def _table(self, name: str) -> dict[str, Line]:
        return read_kaldi_table(self.folder / name) if (self.folder / name).exists() else {}

    def _speakers(self, keys: dict[str, Line]) -> dict[str, str]:
        speakers = {key: line.value for key, line in self.table("utt2spk").items()}
        if speakers and (missing := [key for key in keys if not speakers.get(key)]):
            raise InputError(
                f"{self.folder / 'utt2spk'} gives no speaker for {quoted(missing, 4)}. "
                "Add them, or run Kaldi's utils/fix_data_dir.sh."
            )
        # Kaldi's way to say that the speakers are not known.
        unknown = self.table("segments") and all(key == speaker for key, speaker in speakers.items())
        return {} if unknown else speakers

    def _segment(self, key: str) -> tuple[str, tuple[float, float] | None, int | None]:
        if not self.table("segments"):
            return key, None, None
        line = self.table("segments")[key]
        try:
            reco, first, last, *channel = line.value.split()
            start, end = float(first), float(last)
            if not (0 <= start < end < 1e6 or (end == -1 and 0 <= start < 1e6)) or len(channel) > 1:
                raise ValueError("out of order")
            number = int(channel[0]) if channel else None
        except ValueError as error:
            raise InputError(
                f"{line.where} is not `utterance recording start end`, with the end after the start or -1. "
                "Correct the line."
            ) from error
        if self.table("wav.scp") and reco not in self.table("wav.scp"):
            raise InputError(
                f'{line.where}: wav.scp has no recording "{reco}". Add it, or remove the segment.'
            )
        seconds = self.recording(reco).seconds
        if start >= seconds:
            raise InputError(
                f'{line.where} starts after "{reco}" ends, at {seconds:.2f} s. Correct the line.'
            )
        end = seconds if end == -1 else min(end, seconds)
        whole = self.recording(reco).audio and start == 0 and end > seconds - 0.01
        return reco, None if whole else (start, end), number

    def _recording(self, reco: str) -> _Recording:
        file, side = [*self.value("reco2file_and_channel", reco).split(), "", ""][:2]
        if not (line := self.table("wav.scp").get(reco)):
            stated = self.table("reco2dur").get(reco) or self.table("utt2dur").get(reco)
            return _Recording(file or reco, side, seconds=_seconds(stated) if stated else math.inf)
        if (command := command_in(line.value)) is not None:
            audio = self.target.output_of(command, line.where, "audio", reco, ".wav")
        elif (place := Place.parse(line.value)).offset is not None:
            ark = self.target.find(place.path, self.folder / "wav.scp", line.where)
            audio = self.target.file("audio", f"{stable_hash(ark):016x}-{place.offset}.wav")
            copy_wave(ark, place.offset, audio)
        else:
            audio = self.target.find(line.value, self.folder / "wav.scp", line.where)
        info = audio_info(audio)
        channel = 0 if info.channels == 1 else {"A": 0, "B": 1}.get(side.upper())
        return _Recording(file or self.names[line.value], side, str(audio), channel, info.seconds)


class _Pieces:
    """The matrices of a feats.scp. Each is read once now, so that a damaged ark is found at import."""

    def __init__(self, folder: Path, lines: dict[str, Line], target: Destination) -> None:
        self.scp, self.lines, self.target = folder / "feats.scp", lines, target
        stated = folder / "frame_shift"
        self.shift = _seconds(Line(read_text(stated), str(stated))) if lines and stated.exists() else 0.0
        self.longest = 0.0, 0  # seconds and frames
        self.read = cache(self._read)
        self.arks: dict[Path, Path] = {}

    def of(self, key: str, span: tuple[float, float] | None) -> Piece | None:
        if key not in self.lines:
            return None
        place, n_frames = self.read(key)
        if not span or span[1] == math.inf:
            return Piece(str(place), span[0] if span else 0.0, None, self.shift)
        self.longest = max(self.longest, (span[1] - span[0], n_frames))
        return Piece(str(place), *span, self.shift)

    def report(self) -> None:
        if not self.lines:
            return
        note = f"The study will use the frames of {self.scp}; with --no-features it makes its own."
        if not self.shift:
            seconds, n_frames = self.longest
            guess = f"{seconds / (n_frames + 2):.2g}, to judge by the segments" if n_frames else "SECONDS"
            note += f" Their shift is not in the data: run it with --set frame_shift={guess}."
        self.target.notes.append(note)

    def _read(self, key: str) -> tuple[Place, int]:
        line = self.lines[key]
        if (command := command_in(line.value)) is not None:
            place = Place(self.target.output_of(command, line.where, "features", key, ".mat"), 0)
        else:
            place = Place.parse(line.value)
            if place.path not in self.arks:
                self.arks[place.path] = self.target.find(place.path, self.scp, line.where)
            place = replace(place, path=self.arks[place.path])
        try:
            matrix = place.read()
        except InputError as error:
            raise InputError(f"{line.where}: {error}") from error
        if matrix.ndim != 2:
            raise InputError(f"{line.where} names a vector. Give matrices, with a row for each frame.")
        return place, len(matrix)


def _seconds(line: Line) -> float:
    if not re.fullmatch(r"\s*\d{0,6}\.?\d+(e-?\d\d?)?\s*", line.value) or not float(line.value):
        raise InputError(f'{line.where}: "{line.value[:40]}" is not a number of seconds. Correct it.')
    return float(line.value)
