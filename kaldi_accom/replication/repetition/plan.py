"""The jobs of Kochanski and Orphanidou's analysis."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.engine.analysis import Analysis
from kaldi_accom.engine.outline import Outline
from kaldi_accom.engine.tables import gather_jobs
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.frames.auditory import AuditoryFrames
from kaldi_accom.frames.htk import HtkFrames
from kaldi_accom.pipeline.jobs import Job
from kaldi_accom.replication.repetition.extraction import untrimmed_span
from kaldi_accom.replication.repetition.pairs import (
    CONDITIONS,
    SAME_TEXT,
    SETS,
    TEXTS_LINEAR,
    Pair,
    batches,
    sample_pairs,
    training_speakers,
)
from kaldi_accom.replication.repetition.saved import read_distance
from kaldi_accom.replication.repetition.vectors import LONGEST, Vector, choose_vector, length_problem
from kaldi_accom.settings import setting_file
from kaldi_accom.settings.studies import RepetitionSettings

_HERE = "kaldi_accom.replication.repetition"
_MOST_FROM_A_PAIR = 200  # differences; more would only repeat its frames
_EXAMPLE = ("example", "example_frames", "example_curve", "eigenvalues", "speaker_sets")


class RepetitionPaper(Analysis):
    """Each property is first asked for after the stage that it reads from."""

    settings: RepetitionSettings
    tables = ("classifier", "comparisons", "effects", "excluded")

    def __init__(self, outline: Outline, verdict: None) -> None:
        super().__init__(outline, verdict)
        self.model = self.exp.root / "models" / "distance.json"
        self.reused = setting_file(self.settings.model) if self.settings.model else None
        self.utterances = self.exp.table_file("utterances")
        self.distances = self.exp.root / "results" / "distances.parquet"

    def report_tables(self) -> dict[str, Path]:
        return self.exp.table_files("utterances", *_EXAMPLE) | {"distances": self.distances}

    def describe(self) -> str:
        settings = self.settings
        vector = HtkFrames(self.vector.htk).describe() if self.vector.htk else AuditoryFrames().describe()
        tested = len({track.speaker for track in self.test_tracks})
        learnt = (
            "The distance was trained in an earlier study."
            if self.reused
            else f"A distance was learnt from {len(self.training_pairs):,} pairs of utterances with one "
            f"text, by {len(self.trainers)} training speakers. Each pair was aligned by dynamic time "
            "warping, and logistic regression told aligned frames from those "
            f"{settings.misalignment * 1000:g} ms or more off the path. Eigenvalues under "
            f"{settings.eigenvalue_cut:.1%} of the largest were dropped."
        )
        return (
            f"Following Kochanski and Orphanidou, each utterance was described by {vector}. {learnt} It was "
            f"measured on up to {settings.comparison_pairs:,} pairs of utterances in each of five sets, by "
            f"{tested} test speakers, weighted to one mix of conditions. Intervals came from a jackknife "
            "over speakers, with Student's t. "
        ) + (
            "All conditions were stated to share one microphone and room."
            if settings.same_microphone
            else "A difference between conditions was put down to speech only if pitch or tempo, which no "
            "microphone or room can change, also differed more than between repetitions."
        )

    def features(self) -> Iterator[Job]:
        exp = self.exp
        if problems := list(self._problems()):
            raise InputError(*problems)
        for name, tracks in exp.batches.items():
            arguments = {
                "sources": self.outline.sources(tracks),
                "vector": self.vector,
                "trim_db": self.settings.trim_db,
            }
            outputs = exp.table_parts(name, "utterances", "pitch") | {"features": exp.features_file(name)}
            seconds = sum(min(track.end - track.start, LONGEST) for track in tracks)
            audio = [track.audio for track in tracks]
            yield Job(name, f"{_HERE}.extraction:extract", arguments, outputs, seconds, reads=audio)
        yield from gather_jobs(exp, ["utterances"], list(exp.batches))

    def train(self) -> Iterator[Job]:
        if self.reused:
            copy = "kaldi_accom.engine.tables:concatenate"
            yield Job("reuse", copy, {"parts": [self.reused]}, {"text": self.model})
            return
        yield from (draws := self._draws("train", self.training_pairs))
        arguments = {"parts": _outputs(draws), "vector": self.vector}
        arguments |= {"penalty": self.settings.penalty, "eigenvalue_cut": self.settings.eigenvalue_cut}
        yield Job("fit", f"{_HERE}.training:fit", arguments, {"model": self.model})

    def score(self) -> list[Job]:
        return [*self.test_draws, *self.measurements]

    def analyze(self) -> Iterator[Job]:
        exp = self.exp
        speakers = [[a.speaker, b.speaker] for a, b in self.test_pairs]
        arguments = {"parts": _outputs(self.test_draws), "speakers": speakers, "model": self.model}
        yield Job("classifier", f"{_HERE}.training:evaluate", arguments, exp.table_files("classifier"))
        arguments = {
            "parts": _outputs(self.measurements),
            "tracks": exp.tracks_file,
            "utterances": self.utterances,
            "covariates": exp.covariates_file,
            "unused": self._unused(),
            "same_microphone": self.settings.same_microphone,
        }
        outputs = exp.table_files("comparisons", "effects", "excluded")
        yield Job("effects", f"{_HERE}.analysis:analyze", arguments, outputs | {"distances": self.distances})
        arguments = {
            "utterances": self.utterances,
            "model": self.model,
            "pair": list((self.compared.get(CONDITIONS) or next(iter(self.compared.values())))[0]),
            "trained_on": [] if self.reused else sorted(self.trainers),
            "tested_on": sorted({track.speaker for track in self.test_tracks}),
        }
        yield Job("example", f"{_HERE}.example:describe", arguments, exp.table_files(*_EXAMPLE))

    @cached_property
    def vector(self) -> Vector:
        sample_rate = self.exp.tracks[0].sample_rate
        if not self.reused:
            return choose_vector(self.settings, sample_rate)
        vector = read_distance(self.reused).vector
        vector.check_rate(sample_rate, f"{self.exp.sheet}: the slowest audio")
        return vector

    @cached_property
    def n_frames(self) -> dict[str, int]:
        """Of the tracks that can be used."""
        return {row["track"]: row["n_frames"] for row in read_rows(self.utterances) if not row["excluded"]}

    @cached_property
    def tracks(self) -> list[Track]:
        """In an order set by their sound, so that no name or row number can change a draw."""
        digests = {row["track"]: row["digest"] for row in read_rows(self.utterances)}
        return sorted(self.exp.tracks, key=lambda track: digests[track.id])

    @cached_property
    def trainers(self) -> set[str]:
        if self.reused and not any(track.set for track in self.exp.tracks):
            return set()
        return training_speakers(self.tracks, self.settings.seed)

    @cached_property
    def test_tracks(self) -> list[Track]:
        return [t for t in self.tracks if t.id in self.n_frames and t.speaker not in self.trainers]

    @cached_property
    def training_pairs(self) -> list[Pair]:
        tracks = [t for t in self.tracks if t.id in self.n_frames and t.speaker in self.trainers]
        pairs = sample_pairs(tracks, SAME_TEXT, self.settings.training_pairs, self.settings.seed)
        if not pairs:
            raise InputError(
                f"{self.exp.sheet}: no text is said twice, audibly, among the training speakers "
                f"({', '.join(sorted(self.trainers)) or 'there are none'}). Put `train` in the `set` column "
                "for speakers who share texts, or set `model` to a saved distance."
            )
        return pairs

    @cached_property
    def test_pairs(self) -> list[Pair]:
        return sample_pairs(self.test_tracks, SAME_TEXT, self.settings.comparison_pairs, self.settings.seed)

    @cached_property
    def compared(self) -> dict[str, list[Pair]]:
        """The sets that have pairs. The linear one is measured on those of its twin."""
        most, seed = self.settings.comparison_pairs, self.settings.seed
        names = (name for name in SETS if name != TEXTS_LINEAR)
        sets = {name: sample_pairs(self.test_tracks, SETS[name], most, seed) for name in names}
        if not any(sets.values()):
            raise InputError(
                f"{self.exp.sheet}: no two audible utterances of the test speakers differ in at most one of "
                "speaker, text and condition, so there is nothing to compare. Check those columns and `set`."
            )
        return {name: pairs for name, pairs in sets.items() if pairs}

    @cached_property
    def test_draws(self) -> list[Job]:
        return self._draws("test", self.test_pairs)

    @cached_property
    def measurements(self) -> list[Job]:
        jobs = []
        for name, pairs in self.compared.items():
            for label, given, cost in self._batches(name, pairs):
                pitches = {self.exp.work_file("pitch", own.stem): ids for own, ids in given["stores"].items()}
                given |= {"name": name, "model": self.model, "pitches": pitches}
                outputs = self.exp.table_parts(label, "distances")
                jobs.append(Job(label, f"{_HERE}.alignment:measure", given, outputs, cost))
        return jobs

    def _draws(self, name: str, pairs: Sequence[Pair]) -> list[Job]:
        settings, draw = self.settings, f"{_HERE}.alignment:draw"
        each = min(settings.differences / max(1, len(pairs)), _MOST_FROM_A_PAIR)
        how = {
            "each": each,
            "vector": self.vector,
            "misalignment": settings.misalignment,
            "seed": settings.seed,
        }
        return [
            Job(label, draw, given | how, self.exp.table_parts(label, "differences"), cost)
            for label, given, cost in self._batches(name, pairs)
        ]

    def _batches(self, name: str, pairs: Sequence[Pair]) -> Iterator[tuple[str, dict[str, Any], float]]:
        """For each job that aligns some of the pairs: its name, their arguments, and its cost."""
        for number, (batch, cost) in enumerate(batches(pairs, self.n_frames)):
            stored = {track.id: track.batch for pair in batch for track in pair}
            by_batch = group_by(stored, stored.__getitem__)
            stores = {self.exp.features_file(own): tracks for own, tracks in by_batch.items()}
            yield f"{name}-{number:04d}", {"stores": stores, "pairs": [[a.id, b.id] for a, b in batch]}, cost

    def _problems(self) -> Iterator[str]:
        """Whatever stops the study that can be seen without opening audio."""
        if not all(track.audio for track in self.exp.tracks):
            yield f"{self.exp.sheet}: this study cannot use imported `features`. Give every row `audio`."
        for source in self.outline.sources([own for own in self.exp.tracks if own.end - own.start > LONGEST]):
            start, end = untrimmed_span(source)
            place = f"{source.track.audio}: the utterance of {source.track.speaker} from {start:g} s"
            if problem := length_problem(
                end - start, place, "Give each its own row, with `start` and `end`."
            ):
                yield problem

    def _unused(self) -> dict[str, str]:
        """Why each usable track that is in no pair is not."""
        lists = [self.test_pairs, *self.compared.values(), [] if self.reused else self.training_pairs]
        paired = {track.id for pairs in lists for pair in pairs for track in pair}
        return {
            track.id: "a training speaker's, and `model` is already trained"
            if self.reused and track.speaker in self.trainers
            else "in no pair: it has no match, or none was sampled"
            for track in self.exp.tracks
            if track.id in self.n_frames and track.id not in paired
        }


def _outputs(jobs: Sequence[Job]) -> list[Path]:
    return [path for job in jobs for path in job.outputs.values()]
