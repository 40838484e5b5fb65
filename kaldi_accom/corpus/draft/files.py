"""The recordings in a folder, and the annotation that goes with each."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kaldi_accom.corpus import annotations
from kaldi_accom.corpus.row import group_by, natural_order
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import SUFFIXES as AUDIO_SUFFIXES
from kaldi_accom.formats.tiers import Tier
from kaldi_accom.names import listed
from kaldi_accom.pipeline.folder import STATE

MAX_FILES = 1_000_000
_ONLY_LABELS = (".textgrid", ".eaf", ".ctm", ".rttm", ".mlf", ".srt", ".vtt", ".cha")
_OF_MANY_RECORDINGS = (".ctm", ".rttm", ".mlf", ".csv", ".tsv", ".xlsx", ".txt")


def corpus_files(folder: Path, skipped: Path | None = None) -> list[Path]:
    """Audio and what may be annotations, in natural order. Experiments' folders are passed over."""
    found, count, suffixes = [], 0, {*AUDIO_SUFFIXES, *annotations.SUFFIXES}
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if (real := here.resolve()) in visited or real == skipped or (STATE in folders and here != folder):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if (count := count + len(names)) > MAX_FILES:
            raise InputError(
                f"{folder} holds more than {MAX_FILES:,} files, which is the limit. Give a subfolder."
            )
        for path in (here / name for name in names if not name.startswith((".", "~$"))):
            if path.suffix.lower() not in suffixes:
                continue
            if re.search("[\ud800-\udfff]", str(path)):
                raise InputError(
                    f"The name {os.fsencode(path)!r} is not UTF-8, and no sheet can hold it. Rename it."
                )
            found.append(path)
    return sorted(found, key=lambda path: natural_order(str(path)))


class Contents:
    """What a folder holds. `remarks` grows with what the user should know."""

    def __init__(self, folder: Path, files: list[Path]) -> None:
        self.folder = folder
        by_kind = group_by(files, lambda path: path.suffix.lower())
        self.annotations = [path for kind in annotations.SUFFIXES for path in by_kind.get(kind, [])]
        self._by_tail: dict[tuple, list[Path]] = defaultdict(list)
        for path in self.annotations:
            for tail in _tails(path):
                self._by_tail[tail, _stem(path)].append(path)
        self._by_folder = group_by(self.annotations, lambda path: (path.parent, _stem(path)))
        self.remarks: list[str] = []
        self._used: set[Path] = set()
        self.audio = self._originals([path for path in files if path.suffix.lower() in AUDIO_SUFFIXES])
        self._namesakes = group_by(self.audio, _stem)
        may_have_labels = self.audio if self.annotations else []
        self._rivals = Counter((tail, _stem(path)) for path in may_have_labels for tail in _tails(path))
        self._shared: dict[str, Path] = {}  # recording → a file that labels many
        for path in reversed(self.annotations):
            if path.suffix.lower() in _OF_MANY_RECORDINGS and _stem(path) not in self._namesakes:
                with suppress(InputError):  # it is then listed as not used, if it is plainly labels
                    self._shared |= {name: path for name in annotations.read_annotations(path, path) if name}

    def cell(self, path: Path | None) -> str:
        """As the sheet names a file."""
        return path.relative_to(self.folder).as_posix() if path else ""

    def labelled(self, audio: list[Path]) -> Iterator[tuple[list[Path], Path | None]]:
        """Audio with its labels. Files such as talk_A.wav and talk_B.wav go together under talk.TextGrid."""
        found = [(path, *self.annotation(path)) for path in audio]
        for same in group_by(found, lambda each: each[1] if each[2] else each[0]).values():
            yield [path for path, _, _ in same], same[0][1]

    def annotation(self, audio: Path) -> tuple[Path | None, bool]:
        """The audio's labels, and whether their name is only the beginning of the audio's."""
        if not self.annotations:
            return None, False
        candidates = [(path, False) for path in self._named(_stem(audio), audio)]
        keys = annotations.recording_keys(audio)
        candidates += [(self._shared[key], False) for key in keys if key in self._shared]
        for cut in reversed(list(re.finditer(r"[ _.-]+", _stem(audio)))):
            if (stem := _stem(audio)[: cut.start()]) not in self._namesakes:
                candidates += [(path, True) for path in self._named(stem, audio)]
        for path, in_part in candidates:
            if path.suffix.lower() in _ONLY_LABELS or self.tiers(path, audio):  # not text with no times
                self._used.add(path)
                return path, in_part
        return None, False

    def tiers(self, labels: Path, audio: Path) -> list[Tier]:
        try:
            found = annotations.read_annotations(labels, audio)
        except InputError as error:
            self.remarks.append(str(error))
            return []
        return next((found[key] for key in (*annotations.recording_keys(audio), *found) if key in found), [])

    def unused(self) -> list[Path]:
        return [p for p in self.annotations if p.suffix.lower() in _ONLY_LABELS and p not in self._used]

    def _originals(self, sounds: list[Path]) -> list[Path]:
        """Of a.wav and a.mp3, the first."""
        groups = group_by(sounds, lambda path: (path.parent, path.stem)).values()
        ranked = [sorted(same, key=lambda p: AUDIO_SUFFIXES.index(p.suffix.lower())) for same in groups]
        if copies := [path.name for same in ranked for path in same[1:]]:
            self.remarks.append(f"Taken for copies in another format, and left out: {listed(copies)}.")
        return [same[0] for same in ranked]

    def _named(self, stem: str, audio: Path) -> list[Path]:
        """Annotations called `stem`: beside the audio, or elsewhere if it is clear whose they are."""
        if beside := self._by_folder.get((audio.parent, stem)):
            return beside
        # labels/anna/1.lab goes with audio/anna/1.wav, but anna/pre/1.lab not with beth/pre/1.wav.
        for tail in _tails(audio):
            if self._rivals[tail, _stem(audio)] == 1:
                found = self._by_tail.get((tail, stem), [])
                return found if not tail or len({path.parent for path in found}) == 1 else []
        return []


def _tails(path: Path) -> list[tuple[str, ...]]:
    """The last none, one, two and three of the folders that it lies in."""
    folders = path.parts[:-1]
    return [folders[len(folders) - count :] for count in range(min(4, len(folders) + 1))]


def _stem(path: Path) -> str:
    """In lower case, and without what Whisper and Zoom add: a.wav.json and a.transcript.vtt are a's."""
    stem = unicodedata.normalize("NFC", path.stem.casefold())
    first, _, added = stem.rpartition(".")
    return first if first and f".{added}" in (*AUDIO_SUFFIXES, ".transcript", ".cc") else stem
