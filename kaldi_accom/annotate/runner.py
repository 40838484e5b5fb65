"""`kaldi-accom annotate`, as a function."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kaldi_accom import extras
from kaldi_accom.annotate import DEFAULT_MODEL
from kaldi_accom.annotate.montreal import chosen_aligner
from kaldi_accom.annotate.plan import AnnotationPlan
from kaldi_accom.corpus.draft import sheet_for
from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.sheet import REQUIRED, SHEET_NAMES
from kaldi_accom.corpus.sheet_reader import guess_study, open_sheet
from kaldi_accom.corpus.tracks import REFERENCE
from kaldi_accom.errors import InputError
from kaldi_accom.pipeline.run import run_stages
from kaldi_accom.settings.loading import load_settings


def annotate(
    corpus: str | os.PathLike,
    out: str | os.PathLike,
    *,
    model: str | os.PathLike = DEFAULT_MODEL,
    language: str | None = None,
    aligner: tuple[str, str] | None = None,
    study: str | None = None,
    nj: int | None = None,
    scheduler: str | None = None,
    cluster: str | os.PathLike | None = None,
    config: str | os.PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Path:
    """Writes a TextGrid for each recording into `out`, and returns the sheet that names them."""
    extras.require("annotate")
    root = Path(out).resolve()
    if (root / "settings.json").exists():
        raise InputError(f"{out} holds an experiment. Give the labels a folder of their own.")
    if nj is not None and nj < 1:
        raise InputError(f"--nj must be 1 or more, not {nj}.")
    montreal = chosen_aligner(*aligner) if aligner else None
    sheet = sheet_for(corpus, root, study or "dialogue")
    study = study or guess_study(sheet)
    values = load_settings(study, Path(config) if config else None, settings)
    # Rows with labels beside rows without are what this command is for.
    values = replace(values, skip_checks=(*values.skip_checks, "mixed_units"))
    if set(REQUIRED[study]).isdisjoint(open_sheet(sheet).columns):
        study = REFERENCE  # only speakers and their recordings
    exp = Experiment(study, sheet, root, values)
    plan = AnnotationPlan(exp, os.fspath(model), (language or "").lower(), montreal)
    where = Path(cluster) if cluster else None
    run_stages(plan.stages(), root, nj=nj, scheduler=scheduler, cluster=where, visible=[sheet])
    return root / SHEET_NAMES[0]
