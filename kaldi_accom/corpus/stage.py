"""Stage 0, `prepare`: the sheet, then each recording, then one verdict on the corpus, then the manifests."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from kaldi_accom import extras
from kaldi_accom.corpus.diarization import plan as diarization
from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.row import Row, group_by, read_sheet_rows
from kaldi_accom.corpus.tracks import REFERENCE, SHADOWING_ROLES, Track
from kaldi_accom.errors import InputError
from kaldi_accom.formats.file_version import file_version
from kaldi_accom.formats.tables import read_arrow
from kaldi_accom.pipeline.jobs import Job, Stage, Step
from kaldi_accom.settings.studies import Settings

_PACKAGE = "kaldi_accom.corpus"


def prepare_stage(exp: Experiment, manifests: bool = True) -> Stage:
    steps: list[Step] = [*inspection_stage(exp).steps, partial(_tracks_job, exp)]
    if manifests and exp.study != REFERENCE:
        steps.append(partial(_manifests_job, exp))
    return Stage("prepare", steps)


def inspection_stage(exp: Experiment) -> Stage:
    """The steps that look at the corpus and note its problems. `check` runs only these."""
    return Stage("check", [partial(step, exp) for step in (_sheet_job, _voice_jobs, _recording_jobs)])


def review_arguments(exp: Experiment) -> dict[str, Any]:
    """For `review.review`, once the inspection is done."""
    batches = dict.fromkeys(row.batch for row in _rows(exp))
    _sound_rows.cache_clear()  # no later step needs them
    return {
        "sheet": exp.sheet.name,
        "study": exp.study,
        "stored": _stored_sheet(exp),
        "findings": [exp.work_file("findings", batch) for batch in batches],
        "skipped": exp.settings.skip_checks,
        "vowels": exp.settings.vowels,
    }


def _work(exp: Experiment, name: str) -> Path:
    return exp.work_file("prepare", name)


def _stored_sheet(exp: Experiment) -> dict[str, Path]:
    return {"rows": _work(exp, "rows"), "remarks": _work(exp, "remarks"), "covariates": exp.covariates_file}


def _sheet_job(exp: Experiment) -> Iterator[Job]:
    arguments = {"path": exp.sheet, "study": exp.study}
    yield Job("sheet", f"{_PACKAGE}.sheet_reader:store_sheet", arguments, _stored_sheet(exp))


def _rows(exp: Experiment) -> list[Row]:
    path = _work(exp, "rows")
    return _sound_rows(path, file_version(path))


@lru_cache(maxsize=1)
def _sound_rows(path: Path, version: object) -> list[Row]:
    """Read once for all the steps that need them."""
    return list({row.id: row for _, row in read_sheet_rows(path) if not row.faulty}.values())


def _voice_jobs(exp: Experiment) -> Iterator[Job]:
    return diarization.voice_jobs(_rows(exp), exp.root)


def _recording_jobs(exp: Experiment) -> Iterator[Job]:
    rows = _rows(exp)
    partners, divided = _partners_elsewhere(rows), diarization.divided_tracks(rows, exp.root)
    for batch, own in group_by(rows, lambda row: row.batch).items():
        others = list({other.id: other for row in own for other in partners.get(row.id, ())}.values())
        arguments = {
            "rows": own,
            "partners": others,
            "settings": _reading_settings(exp.settings, [*own, *others]),
            "divided": {row.id: divided[row.id] for row in own if row.id in divided},
            "conversation": exp.study not in ("repetition", "shadowing"),
        }
        outputs = {"segments": exp.segments_file(batch), "findings": exp.work_file("findings", batch)}
        files = files_behind([*own, *others])
        files += [name for row in (*own, *others) for name in (row.labels, row.phone_labels)]
        yield Job(batch, f"{_PACKAGE}.recording:prepare_recording", arguments, outputs, reads=files)


def _reading_settings(settings: Settings, rows: Sequence[Row]) -> Settings:
    """With blanks for those that do not bear on these rows, so that they cannot make the job stale."""
    reading = replace(settings.only(Settings), htk_config="", store="parquet", skip_checks=(), vowels=())
    return reading if any(row.features for row in rows) else replace(reading, frame_shift=0, frame_length=0)


def _partners_elsewhere(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """For each row the others' rows in other files, where each speaker has one row for the interaction."""
    together = (row for row in rows if all(row.meeting) and not (row.is_test or row.role in SHADOWING_ROLES))
    return {
        row.id: [other for other in members if other.audio and other.recording != row.recording]
        for members in group_by(together, lambda row: row.meeting).values()
        if len({row.speaker for row in members}) == len(members)
        for row in members
    }


def files_behind(rows: Sequence[Row] | Sequence[Track]) -> list[str | Path]:
    """Their audio, and the files that hold any imported features."""
    files: list[str | Path] = [row.audio for row in rows]
    for features in dict.fromkeys(row.features for row in rows if row.features):
        from kaldi_accom.features.imported import source_files

        with suppress(InputError):  # the job meets it again, and reports it with the other problems
            files += source_files(features)
    return files


def _tracks_job(exp: Experiment) -> Iterator[Job]:
    outputs = {"tracks": exp.tracks_file, "notes": exp.notes_file, "recordings": _work(exp, "recordings")}
    outputs["vowels"] = exp.vowels_file
    yield Job("tracks", f"{_PACKAGE}.review:write_tracks", review_arguments(exp), outputs)


def _manifests_job(exp: Experiment) -> Iterator[Job]:
    if not extras.installed("lhotse"):  # the report says so
        return
    tracks = read_arrow(exp.tracks_file, ["recording", "batch"]).to_pydict()
    files = {batch: exp.segments_file(batch) for batch in set(tracks["batch"])}
    arguments = {
        "tracks": exp.tracks_file,
        "recordings": _work(exp, "recordings"),
        "segments": {recording: files[batch] for recording, batch in zip(*tracks.values(), strict=True)},
    }
    outputs = {name: exp.root / "data" / f"{name}.jsonl.gz" for name in ("recordings", "supervisions")}
    yield Job("manifests", f"{_PACKAGE}.manifests:write_manifests", arguments, outputs, aside=True)
