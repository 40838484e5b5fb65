"""The jobs of `kaldi-accom annotate`. A step that no recording needs has none, and loads no model."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from kaldi_accom.annotate.hub import whisper_weights
from kaldi_accom.annotate.language import ENGLISH
from kaldi_accom.annotate.marks import MARKS, mark_files
from kaldi_accom.annotate.montreal import Montreal, usual_aligner
from kaldi_accom.annotate.writing import Annotated
from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.sheet import SHEET_NAMES
from kaldi_accom.corpus.stage import prepare_stage
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import read_arrow, read_rows
from kaldi_accom.pipeline.jobs import Job, Stage

DOUBTS = "doubtful.csv"
PART = 10  # passages in a job: five minutes of speech, which is all that a restart loses
LANGUAGE_SAMPLES = 4  # recordings
_PACKAGE = "kaldi_accom.annotate"


@dataclass(frozen=True)
class _Part:
    """Some passages of a batch, which one job transcribes and one aligns."""

    name: str
    batch: str
    rows: tuple[int, int]
    untranscribed: frozenset[str]  # the tracks that have a passage with no text
    untimed: frozenset[str]  # and with no times for its words
    tracks: frozenset[str]


@dataclass
class Annotation:
    """`language` is "" to have it told. What is cached can be asked for once the steps before it are done."""

    exp: Experiment
    model: str
    language: str
    aligner: Montreal | None
    say: Callable[[str], None]

    def stages(self) -> list[Stage]:
        reading = prepare_stage(self.exp, manifests=False).steps
        return [
            Stage("prepare", [*reading, self._gathering]),
            Stage("transcribe", [self._language_of_text, self._language_of_sound, self._transcription]),
            Stage("align", [self._alignment]),
            Stage("write", [self._writing]),
        ]

    def _gathering(self) -> Iterator[Job]:
        for batch, tracks in self._batches.items():
            audio = sorted({Path(track.audio) for track in tracks})
            arguments = {"tracks": tracks, "segments": self.exp.segments_file(batch), "audio": audio}
            outputs = {kind: self._file(kind, batch) for kind in ("open", "settled")}
            yield Job(f"passages-{batch}", f"{_PACKAGE}.gathering:gather", arguments, outputs)

    def _language_of_text(self) -> Iterator[Job]:
        if self._parts and not (self.language or self.aligner or self._work_on["untranscribed"]):
            yield self._language_job("text")

    def _language_of_sound(self) -> Iterator[Job]:
        needed = self._work_on["untranscribed"] or (self._parts and not self.aligner)
        if needed and not (self.language or self._told("text")):
            yield self._language_job("sound", weights=self._weights)

    def _transcription(self) -> Iterator[Job]:
        for part in filter(self._needs_whisper, self._parts):
            arguments = {"weights": self._weights, "language": self._language, "timed": not self._aligns}
            yield self._part_job(part, "whisper:transcribe", "transcribed", self._opened(part) | arguments)

    def _alignment(self) -> Iterator[Job]:
        for part in self._parts if self._aligns else ():
            transcribed = {"passages": self._file("transcribed", part.name), "part": None}
            source = transcribed if self._needs_whisper(part) else self._opened(part)
            yield self._part_job(part, "alignment:align", "aligned", source | {"montreal": self._montreal})

    def _writing(self) -> Iterator[Job]:
        root, writing = self.exp.root, f"{_PACKAGE}.writing"
        by_batch = group_by(self._recordings, lambda recording: recording.tracks[0].batch)
        for batch, recordings in by_batch.items():
            outputs = {recording.name: root / recording.name for recording in recordings}
            yield Job(batch, f"{writing}:write_textgrids", {"recordings": recordings}, outputs, editable=True)
        everything = {"recordings": self._recordings}
        yield Job("doubts", f"{writing}:write_doubts", everything, {"doubts": root / DOUBTS}, editable=True)
        stored = {"rows": self.exp.work_file("prepare", "rows"), "covariates": self.exp.covariates_file}
        arguments = everything | stored | {"sheet": self.exp.sheet, "out": str(root)}
        yield Job(
            "sheet", f"{writing}:write_study", arguments, {"sheet": root / SHEET_NAMES[0]}, editable=True
        )
        sources = {each.name: sorted({track.labels for track in each.tracks}) for each in self._recordings}
        record = {
            "steps": {each.name: list(self._machine_steps(each.tracks)) for each in self._recordings},
            "sources": sources,
            "marks": mark_files(name for names in sources.values() for name in names),
        }
        yield Job("marks", f"{writing}:write_record", record, {"marks": root / MARKS})

    @cached_property
    def _batches(self) -> dict[str, list[Track]]:
        """Without the copies of a pre-test that serves several pairs."""
        same = group_by(self.exp.tracks, lambda t: (t.speaker, t.audio, t.channel, t.start, t.end))
        return group_by((own[0] for own in same.values() if own[0].audio), lambda track: track.batch)

    @cached_property
    def _parts(self) -> list[_Part]:
        parts = []
        for batch in self._batches:
            rows = read_arrow(self._file("open", batch), ["track", "text", "words"])
            tracks, texts = (np.array(rows[name].to_pylist(), object) for name in ("track", "text"))
            untimed = np.array([not len(words) for words in rows["words"]], bool)
            edges = np.linspace(0, len(rows), -(-len(rows) // PART) + 1).astype(int).tolist()
            for number, span in enumerate(pairwise(edges), 1):
                own = slice(*span)
                bare, timeless = (frozenset(tracks[own][mask[own]]) for mask in (texts == "", untimed))
                parts.append(_Part(f"{batch}-{number}", batch, span, bare, timeless, frozenset(tracks[own])))
        return parts

    @cached_property
    def _recordings(self) -> list[Annotated]:
        parts = group_by(self._parts, lambda part: part.batch)
        tracks = group_by((track for own in self._batches.values() for track in own), lambda t: t.recording)
        stems = Counter(Path(own[0].audio).stem.casefold() for own in tracks.values())
        recordings = []
        for recording, own in tracks.items():
            stem, batch = Path(own[0].audio).stem, own[0].batch
            finished = dict.fromkeys(self._finished(part) for part in parts.get(batch, []))
            name = stem if stems[stem.casefold()] == 1 else recording
            recordings.append(Annotated(f"{name}.TextGrid", own, [self._file("settled", batch), *finished]))
        return recordings

    @cached_property
    def _weights(self) -> Path:
        return whisper_weights(self.model)

    @cached_property
    def _language(self) -> str:
        language = self.language or self._told("text") or self._told("sound")
        if not self.language:
            self.say(f'The language seems to be "{language}". If it is not, give --language.')
        return language

    @cached_property
    def _montreal(self) -> Montreal | None:
        if self.aligner or self._language == ENGLISH:
            return self.aligner
        try:
            return usual_aligner(self._language)
        except InputError as lacking:
            self.say(f"The TextGrids will have words and no phones. {lacking}")
            return None

    @cached_property
    def _aligns(self) -> bool:
        return bool(self._parts) and (self._montreal is not None or self._language == ENGLISH)

    @cached_property
    def _work_on(self) -> dict[str, set[str]]:
        kinds = ("untranscribed", "untimed", "tracks")
        return {kind: {track for part in self._parts for track in getattr(part, kind)} for kind in kinds}

    @cached_property
    def _untimed_batches(self) -> set[str]:
        return {part.batch for part in self._parts if part.untimed}

    def _needs_whisper(self, part: _Part) -> bool:
        return bool(part.untranscribed) if self._aligns else part.batch in self._untimed_batches

    def _finished(self, part: _Part) -> Path:
        if self._aligns:
            return self._file("aligned", part.name)
        return (
            self._file("transcribed", part.name)
            if self._needs_whisper(part)
            else self._file("open", part.batch)
        )

    def _machine_steps(self, tracks: Sequence[Track]) -> Iterator[str]:
        untranscribed, untimed, opened = (
            any(track.id in ids for track in tracks) for ids in self._work_on.values()
        )
        bare = [(track.channel, track.start) for track in tracks if not track.labels]
        if len(set(bare)) < len(bare):
            yield "speakers on one track were told apart by voice"
        whisper = f"Whisper ({Path(self.model).name if Path(self.model).is_absolute() else self.model})"
        if untranscribed:
            yield f"words were transcribed by {whisper}"
        if opened and self._aligns:
            aligner = (
                f"the Montreal Forced Aligner ({self._montreal.acoustic.stem})"
                if self._montreal
                else "PocketSphinx"
            )
            yield f"{'words and phones' if untimed else 'phones'} were aligned by {aligner}"
        elif untimed:
            yield f"words were timed by {whisper}"

    def _language_job(self, clue: str, **more: Path) -> Job:
        batches = list(dict.fromkeys(part.batch for part in self._parts))
        sampled = [self._file("open", batch) for batch in batches[:LANGUAGE_SAMPLES]]
        function, outputs = (
            f"{_PACKAGE}.language:language_of_{clue}",
            {"language": self._file("language", clue)},
        )
        return Job(f"language-of-{clue}", function, {"passages": sampled, **more}, outputs)

    def _told(self, clue: str) -> str:
        unplanned = clue == "text" and self._work_on["untranscribed"]
        return "" if unplanned else read_rows(self._file("language", clue))[0]["language"]

    def _opened(self, part: _Part) -> dict[str, object]:
        return {"passages": self._file("open", part.batch), "part": part.rows}

    def _part_job(self, part: _Part, function: str, kind: str, arguments: dict[str, object]) -> Job:
        audio = sorted({Path(track.audio) for track in self._batches[part.batch] if track.id in part.tracks})
        outputs, cost = {"passages": self._file(kind, part.name)}, part.rows[1] - part.rows[0]
        return Job(part.name, f"{_PACKAGE}.{function}", arguments | {"audio": audio}, outputs, cost)

    def _file(self, kind: str, name: str) -> Path:
        return self.exp.work_file(kind, name)
