"""The one plan, which turns any study into six stages of jobs."""

from kaldi_accom import extras
from kaldi_accom.annotate.marks import machine_made_note
from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.stage import prepare_stage
from kaldi_accom.engine.methods import describe_verdict
from kaldi_accom.engine.outline import Outline
from kaldi_accom.engine.tables import index_jobs, publish_jobs
from kaldi_accom.engine.verdict_plan import VerdictPlan
from kaldi_accom.features.config import read_front_end
from kaldi_accom.pipeline.jobs import Stage, Step
from kaldi_accom.report.findings import Findings
from kaldi_accom.report.plan import report_steps
from kaldi_accom.settings import STAGES, setting_file
from kaldi_accom.studies import Study


class Plan:
    def __init__(self, study: Study, exp: Experiment) -> None:
        read_front_end(setting_file(exp.settings.htk_config))  # a bad config fails before any work
        self.study, self.exp, self.outline = study, exp, Outline(exp, study.design)
        self.verdict = VerdictPlan(self.outline, study.measures) if study.design else None
        self.analyses = [kind(self.outline, self.verdict) for kind in study.analyses]
        if self.verdict:
            self.verdict.analyses = self.analyses

    def stages(self) -> list[Stage]:
        steps: dict[str, list[Step]] = {name: [] for name in STAGES}
        steps["prepare"] += prepare_stage(self.exp).steps
        if verdict := self.verdict:
            steps["prepare"] += verdict.reference_steps()
            steps["features"].append(verdict.features)
            steps["analyze"].append(verdict.judge)
        for analysis in self.analyses:
            analysis.check()
            for name in ("features", "train", "score", "analyze"):
                steps[name].append(getattr(analysis, name))
        steps["features"].append(lambda: index_jobs(self.exp))
        if verdict:
            steps["train"].append(verdict.train)
            steps["score"].append(verdict.score)
            steps["analyze"].append(verdict.conclude)
        steps["analyze"].append(lambda: publish_jobs(self.exp, self._published()))
        steps["report"] += report_steps(self.findings, self.exp.root)
        return [Stage(name, own) for name, own in steps.items()]

    def _published(self) -> list[str]:
        return [name for own in (self.verdict, *self.analyses) if own for name in own.tables]

    def findings(self) -> Findings:
        exp, published = self.exp, self._published()
        tables = exp.table_files(*published) | {"notes": exp.notes_file, "tracks": exp.tracks_file}
        if self.verdict:
            tables["words"] = exp.root / "results" / "words.parquet"
        for analysis in self.analyses:
            tables |= analysis.report_tables()
        methods = [
            *(describe_verdict(self.verdict) if self.verdict else []),
            *(own.describe() for own in self.analyses),
        ]
        labels = machine_made_note(track.labels for track in exp.tracks)
        return Findings(
            self.study.name,
            self.study.question,
            str(exp.sheet),
            tables,
            tuple(published),
            tuple(filter(None, [labels, *methods])),
            tuple(filter(None, [labels, *extras.missing()])),
            str(exp.segments_file("").parent),
        )
