"""Running a study, and reading what it found."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kaldi_accom.corpus.draft import sheet_for
from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.errors import InputError
from kaldi_accom.pipeline.run import run_stages
from kaldi_accom.plan import Plan
from kaldi_accom.record import FILE, Record, read_record
from kaldi_accom.results import Results
from kaldi_accom.settings import STAGES
from kaldi_accom.settings.loading import load_settings
from kaldi_accom.studies import STUDIES, Study

if TYPE_CHECKING:
    import pandas as pd


def run(
    study: str | Study,
    corpus: str | os.PathLike | pd.DataFrame,
    exp: str | os.PathLike,
    *,
    stage: int = 0,
    stop_stage: int | None = None,
    nj: int | None = None,
    scheduler: str | None = None,
    cluster: str | os.PathLike | None = None,
    config: str | os.PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Results:
    """What `kaldi-accom run` does. The results hold no tables if it stopped before `analyze`."""
    plan = define(study, corpus, Path(exp), Path(config) if config else None, settings)
    execute(plan, stage, stop_stage, nj, scheduler, Path(cluster) if cluster else None)
    return Results(plan.study.name, plan.exp, STAGES[: None if stop_stage is None else stop_stage + 1])


def read_results(exp: str | os.PathLike) -> Results:
    record = read_record(Path(exp))
    if "analyze" not in record.finished and any(Path(exp, "results").glob("*")):
        raise InputError(
            f"The last run in {exp} stopped before its tables were made, so those in results/ come from "
            "other settings or files. Run the study again, with the settings that you want."
        )
    return Results(record.study, _experiment(record, Path(exp)), record.finished)


def define(
    study: str | Study,
    corpus: str | os.PathLike | pd.DataFrame,
    exp: Path,
    config: Path | None,
    overrides: Mapping[str, Any] | None,
) -> Plan:
    study, root = _named(study) if isinstance(study, str) else study, exp.resolve()
    kind = study.like or study.name
    settings = load_settings(kind, config, overrides)
    if (root / FILE).exists() and (earlier := read_record(root).study) != study.name:
        raise InputError(f"{exp} holds a {earlier} study. Give the {study.name} study a folder of its own.")
    return Plan(study, Experiment(kind, sheet_for(corpus, root, kind), root, settings))


def reopen(exp: Path, config: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Plan:
    """The experiment as it was last run, with any settings given on top."""
    record = read_record(exp)
    return Plan(_named(record.study), _experiment(record, exp, config, overrides))


def execute(
    plan: Plan, first: int, last: int | None, nj: int | None, scheduler: str | None, cluster: Path | None
) -> None:
    last = len(STAGES) - 1 if last is None else min(last, len(STAGES) - 1)
    if not 0 <= first <= last:
        numbered = ", ".join(f"{number} {name}" for number, name in enumerate(STAGES))
        raise InputError(f"No stage lies from {first} to {last}. The stages are {numbered}.")
    if nj is not None and nj < 1:
        raise InputError(f"--nj must be 1 or more, not {nj}.")
    keeper = _RecordKeeper(plan, first)
    run_stages(
        plan.stages(),
        plan.exp.root,
        first=first,
        last=last,
        nj=nj,
        scheduler=scheduler,
        cluster=cluster,
        visible=[plan.exp.sheet],
        on_locked=keeper.begin,
        on_stage_changing=keeper.changing,
        on_stage_done=keeper.done,
    )


class _RecordKeeper:
    """Keeps settings.json true at every moment of a run, wherever that stops."""

    def __init__(self, plan: Plan, first: int) -> None:
        settings = json.loads(json.dumps(asdict(plan.exp.settings)))
        self._record = Record(plan.study.name, str(plan.exp.sheet), settings, plan.study.like, STAGES[:first])
        self._root = plan.exp.root

    def begin(self) -> None:
        if (self._root / FILE).exists():
            earlier = read_record(self._root)
            if replace(earlier, finished=self._record.finished) == self._record:
                self._record = earlier
        self._record.write(self._root)

    def changing(self, stage: str) -> None:
        if stage in self._record.finished:
            self._finished(STAGES.index(stage))

    def done(self, stage: str) -> None:
        if stage not in self._record.finished:
            self._finished(STAGES.index(stage) + 1)

    def _finished(self, count: int) -> None:
        self._record = replace(self._record, finished=STAGES[:count])
        self._record.write(self._root)


def _named(name: str) -> Study:
    if name not in STUDIES:
        raise InputError(f'There is no study "{name}". Choose one of {", ".join(STUDIES)}.')
    return STUDIES[name]


def _experiment(
    record: Record, root: Path, config: Path | None = None, overrides: Mapping[str, Any] | None = None
) -> Experiment:
    kind = record.like or record.study
    settings = load_settings(kind, config, overrides, record.settings)
    return Experiment(kind, Path(record.sheet), root.resolve(), settings)
