"""The jobs of difference in distance."""

from collections.abc import Iterator

from kaldi_accom.engine.analysis import Analysis
from kaldi_accom.engine.tables import gather_jobs
from kaldi_accom.pipeline.jobs import Job

_HERE = "kaldi_accom.replication.shadowing.distances"


class DifferenceInDistance(Analysis):
    tables = ("word_distances",)
    speaker_columns = ("speaker_distances",)
    overall_rows = ("mean_distances",)

    def describe(self) -> str:
        return (
            "Difference in distance is a pre-test word's distance to the model talker's token, less that of "
            "the later word. No verdict rests on it, since it depends on how near to the model a speaker "
            "began (Cohen Priva and Sanker, 2019)."
        )

    def score(self) -> Iterator[Job]:
        for contrast in self.outline.contrasts:
            arguments = {
                "pair": contrast.pair,
                "parts": list(map(self.verdict.screened, contrast.parts)),
                "model": self.verdict.screened(contrast.targets[0]),
            }
            outputs = self.exp.table_parts(contrast.name, "word_distances")
            yield Job(f"distance-{contrast.name}", f"{_HERE}:measure", arguments, outputs, contrast.seconds)

    def analyze(self) -> Iterator[Job]:
        yield from gather_jobs(self.exp, self.tables, [contrast.name for contrast in self.outline.contrasts])
        outputs = self.exp.table_files(*self.speaker_columns, *self.overall_rows)
        yield Job("distances", f"{_HERE}:summarise", self.exp.table_files(*self.tables, "verdicts"), outputs)
