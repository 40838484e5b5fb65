"""The jobs of `kaldi-accom annotate`. A step that no recording needs has none, and loads no model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from kaldi_accom.annotate.hub import whisper_weights
from kaldi_accom.annotate.language import ENGLISH
from kaldi_accom.annotate.marks import MARKS, machine_steps
from kaldi_accom.annotate.montreal import Montreal, usual_aligner
from kaldi_accom.annotate.writing import Annotated
from kaldi_accom.corpus.draft import to_stderr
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
    passages: Sequence[dict[str, str]]  # each one's `track`, `audio` and `lacks`

    @property
    def untranscribed(self) -> bool:
        return any(passage["lacks"] == "text" for passage in self.passages)


@dataclass
class AnnotationPlan:
    """`language` is "" to have it told. What is cached can be asked for once the steps before it are done."""

    exp: Experiment
    model: str
    language: str
    aligner: Montreal | None

    def stages(self) -> list[Stage]:
        reading = prepare_stage(self.exp, manifests=False).steps
        return [
            Stage("prepare", [*reading, self._gathering]),
            Stage("transcribe", [self._language_of_text, self._language_of_sound, self._transcription]),
            Stage("align", [self._alignment]),
            Stage("write", [self._writing, self._marking]),
        ]

    def _gathering(self) -> Iterator[Job]:
        for batch, tracks in self._batches.items():
            audio = [track.audio for track in tracks]
            arguments = {"tracks": tracks, "segments": self.exp.segments_file(batch)}
            outputs = {kind: self.exp.work_file(kind, batch) for kind in ("open", "settled")}
            yield Job(f"passages-{batch}", f"{_PACKAGE}.gathering:gather", arguments, outputs, reads=audio)

    def _language_of_text(self) -> Iterator[Job]:
        if self._parts and not (self.language or self.aligner or self._untranscribed):
            yield self._language_job("text")

    def _language_of_sound(self) -> Iterator[Job]:
        needed = self._untranscribed or (self._parts and not self.aligner)
        if needed and not (self.language or self._told("text")):
            yield self._language_job("sound", weights=self._weights)

    def _transcription(self) -> Iterator[Job]:
        for part in filter(self._needs_whisper, self._parts):
            arguments = {"weights": self._weights, "language": self._language, "timed": not self._aligns}
            yield self._part_job(part, "whisper:transcribe", "transcribed", self._opened(part) | arguments)

    def _alignment(self) -> Iterator[Job]:
        for part in self._parts if self._aligns else ():
            transcribed = {"passages": self.exp.work_file("transcribed", part.name), "part": None}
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
        outputs = {"sheet": root / SHEET_NAMES[0]}
        yield Job("sheet", f"{writing}:write_study", arguments, outputs, editable=True)

    def _marking(self) -> Iterator[Job]:
        """Labels that were machine-made before remain so."""
        earlier = machine_steps(track.labels for each in self._recordings for track in each.tracks)
        steps = {}
        for each in self._recordings:
            sources = sorted({track.labels for track in each.tracks})
            inherited = [step for source in sources for step in earlier.get(source, [])]
            steps[each.name] = list(dict.fromkeys([*inherited, *self._machine_steps(each.tracks)]))
        outputs = {"marks": self.exp.root / MARKS}
        yield Job("marks", f"{_PACKAGE}.writing:write_record", {"steps": steps}, outputs)

    @cached_property
    def _batches(self) -> dict[str, list[Track]]:
        """Without the copies of a pre-test that serves several pairs."""
        same = group_by(self.exp.tracks, lambda t: (t.speaker, t.audio, t.channel, t.start, t.end))
        return group_by((own[0] for own in same.values() if own[0].audio), lambda track: track.batch)

    @cached_property
    def _parts(self) -> list[_Part]:
        parts = []
        for batch in self._batches:
            rows = read_arrow(self.exp.work_file("open", batch), ["track", "audio", "lacks"]).to_pylist()
            edges = np.linspace(0, len(rows), -(-len(rows) // PART) + 1).astype(int).tolist()
            for number, (first, stop) in enumerate(pairwise(edges), 1):
                parts.append(_Part(f"{batch}-{number}", batch, (first, stop), rows[first:stop]))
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
            files = [self.exp.work_file("settled", batch), *finished]
            recordings.append(Annotated(f"{name}.TextGrid", own, files))
        return recordings

    @cached_property
    def _weights(self) -> Path:
        return whisper_weights(self.model)

    @cached_property
    def _language(self) -> str:
        language = self.language or self._told("text") or self._told("sound")
        if not self.language:
            to_stderr(f'The language seems to be "{language}". If it is not, give --language.')
        return language

    @cached_property
    def _montreal(self) -> Montreal | None:
        if self.aligner or self._language == ENGLISH:
            return self.aligner
        try:
            return usual_aligner(self._language)
        except InputError as lacking:
            to_stderr(f"The TextGrids will have words and no phones. {lacking}")
            return None

    @cached_property
    def _aligns(self) -> bool:
        return bool(self._parts) and (self._montreal is not None or self._language == ENGLISH)

    @cached_property
    def _untranscribed(self) -> bool:
        return any(part.untranscribed for part in self._parts)

    @cached_property
    def _lacks(self) -> dict[str, set[str]]:
        """What each track's passages lack."""
        lacks = defaultdict(set)
        for passage in (passage for part in self._parts for passage in part.passages):
            lacks[passage["track"]].add(passage["lacks"])
        return lacks

    def _untimed(self, tracks: Sequence[Track]) -> bool:
        return any(self._lacks[track.id] - {"phones"} for track in tracks)

    def _needs_whisper(self, part: _Part) -> bool:
        return part.untranscribed if self._aligns else self._untimed(self._batches[part.batch])

    def _finished(self, part: _Part) -> Path:
        if self._aligns or self._needs_whisper(part):
            return self.exp.work_file("aligned" if self._aligns else "transcribed", part.name)
        return self.exp.work_file("open", part.batch)

    def _machine_steps(self, tracks: Sequence[Track]) -> Iterator[str]:
        lacks, untimed = {lack for track in tracks for lack in self._lacks[track.id]}, self._untimed(tracks)
        bare = [(track.channel, track.start) for track in tracks if not track.labels]
        if len(set(bare)) < len(bare):
            yield "speakers on one track were told apart by voice"
        whisper = f"Whisper ({Path(self.model).name if Path(self.model).is_absolute() else self.model})"
        if "text" in lacks:
            yield f"words were transcribed by {whisper}"
        if lacks and self._aligns:
            model = self._montreal.acoustic.stem if self._montreal else None
            aligner = f"the Montreal Forced Aligner ({model})" if model else "PocketSphinx"
            yield f"{'words and phones' if untimed else 'phones'} were aligned by {aligner}"
        elif untimed:
            yield f"words were timed by {whisper}"

    def _language_job(self, clue: str, **more: Path) -> Job:
        batches = list(dict.fromkeys(part.batch for part in self._parts))
        sampled = [self.exp.work_file("open", batch) for batch in batches[:LANGUAGE_SAMPLES]]
        arguments, outputs = {"passages": sampled, **more}, {"language": self.exp.work_file("language", clue)}
        return Job(f"language-of-{clue}", f"{_PACKAGE}.language:language_of_{clue}", arguments, outputs)

    def _told(self, clue: str) -> str:
        unplanned = clue == "text" and self._untranscribed
        return "" if unplanned else read_rows(self.exp.work_file("language", clue))[0]["language"]

    def _opened(self, part: _Part) -> dict[str, object]:
        return {"passages": self.exp.work_file("open", part.batch), "part": part.rows}

    def _part_job(self, part: _Part, function: str, kind: str, arguments: dict[str, object]) -> Job:
        audio = [passage["audio"] for passage in part.passages]
        outputs, cost = {"passages": self.exp.work_file(kind, part.name)}, len(part.passages)
        return Job(part.name, f"{_PACKAGE}.{function}", arguments, outputs, cost, reads=audio)
