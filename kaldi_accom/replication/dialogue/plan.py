"""The jobs of Solanki et al.'s analysis."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from kaldi_accom.designs.contrast import Contrast
from kaldi_accom.engine.analysis import Analysis
from kaldi_accom.engine.outline import PAPER
from kaldi_accom.names import safe_name
from kaldi_accom.pipeline.jobs import Job
from kaldi_accom.replication.dialogue.split import Split, splits_of
from kaldi_accom.settings import setting_file
from kaldi_accom.settings.groups import DialoguePaperSettings
from kaldi_accom.settings.studies import DialogueSettings

_HERE = "kaldi_accom.replication.dialogue"


class DialoguePaper(Analysis):
    settings: DialogueSettings
    tables = ("replication",)
    speaker_columns = ("correlations_paper",)

    @cached_property
    def splits(self) -> dict[str, Split]:
        return splits_of(list(self.outline.parts.values()), self.settings.train_share)

    def word_columns(self, contrast: Contrast) -> Sequence[Path]:
        return [self.exp.work_file("scores", contrast.name)]

    def exclusions(self) -> Sequence[Path]:
        return [self.exp.work_file("unscored", contrast.name) for contrast in self.outline.contrasts]

    def describe(self) -> str:
        settings, bases = self.settings, sorted({split.basis for split in self.splits.values()})
        model = (
            "a hidden Markov model that was trained beforehand"
            if settings.models
            else f"a hidden Markov model with {settings.states} state{'s' * (settings.states > 1)} of "
            f"{settings.components} diagonal Gaussians, trained on {' or '.join(bases)} by Baum-Welch from a "
            f"flat start, with {settings.passes} passes after each mixture split and a variance floor of "
            f"{settings.variance_floor:g} of the global variance"
        )
        return (
            f"The analysis of Solanki et al. used {self.outline.paper_frames.describe()}. Each speaker had "
            f"{model}. The log likelihood ratio of the speaker's own model to the partner's was correlated "
            "with each later word's start time."
        )

    def _model(self, pair: str, speaker: str) -> Path:
        return self.exp.root / "models" / f"{safe_name(pair, speaker)}.mmf"

    def train(self) -> Iterator[Job]:
        for split in self.splits.values():
            for part in split.training:
                arguments = {
                    "sources": self.outline.sources(part.tracks, PAPER),
                    "until": split.cut,
                    "given": setting_file(self.settings.models) if self.settings.models else None,
                    "settings": self.settings.only(DialoguePaperSettings),
                }
                model = self._model(part.pair, part.speaker)
                yield Job(model.stem, f"{_HERE}.training:train", arguments, {"model": model}, part.seconds)

    def score(self) -> Iterator[Job]:
        for contrast in self.outline.contrasts:
            split = self.splits[contrast.pair]
            trained = {part.speaker: self._model(part.pair, part.speaker) for part in split.training}
            sources = [self.outline.sources(part.tracks, PAPER) for part in contrast.parts]
            arguments = {
                "parts": list(zip(sources, map(split.tested_from, contrast.parts), strict=True)),
                "own": trained.get(contrast.speaker),
                "partners": {part.speaker: trained.get(part.speaker) for part in contrast.targets},
            }
            outputs = self.exp.table_parts(contrast.name, "scores", "r_paper", "unscored")
            name = f"paper-{contrast.name}"
            yield Job(name, f"{_HERE}.scoring:score", arguments, outputs, contrast.seconds)

    def analyze(self) -> Iterator[Job]:
        arguments = {"parts": [self.exp.work_file("r_paper", own.name) for own in self.outline.contrasts]}
        outputs = self.exp.table_files("correlations_paper", "replication")
        yield Job("replication", f"{_HERE}.scoring:summarise", arguments, outputs)
