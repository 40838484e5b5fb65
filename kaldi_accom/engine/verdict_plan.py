"""The jobs from frames to verdicts, for any design and any measures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.sheet import find_sheet
from kaldi_accom.corpus.stage import prepare_stage
from kaldi_accom.corpus.tracks import NAMES, POSTTEST, PRETEST, REFERENCE, interaction_order
from kaldi_accom.designs.contrast import Contrast, Part
from kaldi_accom.designs.strangers import Candidate, Strangers
from kaldi_accom.engine.analysis import Analysis
from kaldi_accom.engine.frames_plan import FramesPlan
from kaldi_accom.engine.outline import Key, Outline, key_of
from kaldi_accom.engine.score_tiers import score_tier_jobs
from kaldi_accom.engine.sources import Screened
from kaldi_accom.engine.tables import gather_job, gather_jobs
from kaldi_accom.inference.scores import Compared
from kaldi_accom.measures.protocol import Measure
from kaldi_accom.measures.variants import WithoutWords
from kaldi_accom.pipeline.jobs import Job, Step
from kaldi_accom.settings.groups import VerdictSettings

_HERE = "kaldi_accom.engine"
_SAMPLE = 48  # speakers from whom the measures learn
_JUDGED = ("strangers", "leaders", "outcomes", "outcome_points")
_OF_MEASURES = ("measures", "measures_overall")


class VerdictPlan:
    def __init__(self, outline: Outline, measures: Sequence[Measure]) -> None:
        self.outline, self.exp, self._declared = outline, outline.exp, measures
        self.analyses: Sequence[Analysis] = ()  # which may add measures, values and columns
        self.settings = cast(VerdictSettings, self.exp.settings)
        self.learnt = self.exp.work_file("measures", "learnt", "npz")
        outlines = [outline]
        if self.settings.reference and self.settings.controls:
            sheet, root = find_sheet(Path(self.settings.reference)), self.exp.root / REFERENCE
            outlines.append(Outline(Experiment(REFERENCE, sheet, root, self.exp.settings), None))
        self.corpora = [FramesPlan(own, outlines) for own in outlines]  # the study's, then any reference

    @property
    def tables(self) -> list[str]:
        """Those that it publishes."""
        always = ["trends", "overall", *_JUDGED, "courses", "drivers", "quality", "excluded"]
        return [*always, *_OF_MEASURES * bool(self.further), *["robustness"] * bool(self.variants)]

    @cached_property
    def main(self) -> Measure:
        """The measure of trends.csv and overall.csv."""
        return self._declared[0]

    @cached_property
    def further(self) -> list[Measure]:
        added = [measure for analysis in self.analyses for measure in analysis.measures()]
        return [*self._declared[1:], *added] if self.settings.controls else []

    @cached_property
    def variants(self) -> list[Measure]:
        """The main measure with other words and sounds, for the robustness table."""
        if not (self.settings.robustness and self.settings.controls):
            return []
        variants: list[Measure] = []
        if not self.settings.skip_function_words:
            variants.append(WithoutWords("without function words", self.main, self.corpora[0].function_words))
        if getattr(self.main, "use_phones", False) and any(track.has_phones for track in self.exp.tracks):
            variants.append(replace(self.main, name="without phones", use_phones=False))  # type: ignore[type-var]
        return variants

    def strangers_of(self, contrast: Contrast) -> list[Candidate]:
        return self.targets[contrast.name][1]

    @cached_property
    def measures(self) -> list[Measure]:
        """All that are run: none, if the verdict is off or nobody spoke enough."""
        if not self.settings.controls or not self._strangers.everybody:
            return []
        return [self.main, *self.further, *self.variants]

    @cached_property
    def _candidates(self) -> dict[tuple[bool, Key], Candidate]:
        """Each speaker's earliest speech in each pair, where there is enough of it."""
        found = {}
        for corpus in self.corpora:
            parts = corpus.outline.parts.values()
            earliest = [own[0] for own in group_by(parts, lambda part: (part.pair, part.speaker)).values()]
            for part in (
                *earliest,
                *(part for contrast in corpus.outline.contrasts for part in contrast.targets),
            ):
                if self._is_enough(corpus, part, shows_voice=True):
                    digest = corpus.quality[key_of(part)]["digest"]
                    group = corpus.outline.values_in(part, self.settings.match)
                    found[corpus.borrowed, key_of(part)] = Candidate(part, digest, group, corpus.borrowed)
        return found

    @cached_property
    def _strangers(self) -> Strangers:
        return Strangers(self._candidates.values())

    @cached_property
    def targets(self) -> dict[str, tuple[list[Candidate], list[Candidate]]]:
        """For each contrast by name: its partners who spoke enough, and its strangers."""
        targets = {}
        for contrast in self.outline.contrasts:
            known = [self._candidates.get((False, key_of(part))) for part in contrast.targets]
            partners = [each for each in known if each and self.measures]
            first = min(partners, key=lambda each: each.key, default=None)
            strangers = self._strangers.of(contrast, first, self.settings.cohort) if first else []
            targets[contrast.name] = partners, strangers
        return targets

    def _is_enough(self, corpus: FramesPlan, part: Part, shows_voice: bool) -> bool:
        row, settings = corpus.quality[key_of(part)], self.settings
        if shows_voice:
            long_enough = row["seconds_used"] >= settings.min_train_seconds
            return long_enough and row["word_count"] >= settings.min_train_words
        return row["word_count"] >= settings.min_test_words

    def screened(self, part: Part, borrowed: bool = False) -> Screened:
        corpus = self.corpora[borrowed]
        sources = corpus.outline.sources(part.tracks, corpus.verdict_store)
        if not borrowed:
            values = {
                batch: tuple(path for analysis in self.analyses for path in analysis.token_values(batch))
                for batch in {track.batch for track in part.tracks}
            }
            sources = tuple(replace(source, values=values[source.track.batch]) for source in sources)
        group = corpus.outline.values_in(part, self.settings.match)
        return Screened(sources, corpus.outline.reasons_file(part), group, borrowed)

    def _profile_file(self, candidate: Candidate) -> Path:
        return self.corpora[candidate.borrowed].exp.work_file("profiles", candidate.part.name, "npz")

    def reference_steps(self) -> list[Step]:
        """Those that prepare the reference corpus."""
        steps = (step for corpus in self.corpora[1:] for step in prepare_stage(corpus.exp).steps)
        return [partial(_of_reference, step) for step in steps]

    def features(self) -> Iterator[Job]:
        for corpus in self.corpora:
            yield from _of_reference(corpus.jobs) if corpus.borrowed else corpus.jobs()

    def train(self) -> Iterator[Job]:
        if not self.measures:
            return
        chosen = sorted(self._strangers.everybody, key=lambda each: each.borrowed)[:_SAMPLE]
        arguments = {"measures": self.measures, "sample": [self.screened(c.part, c.borrowed) for c in chosen]}
        yield Job("learn", f"{_HERE}.measuring:learn", arguments, {"learnt": self.learnt})
        needed = {self._profile_file(c): c for both in self.targets.values() for own in both for c in own}
        for path, candidate in needed.items():
            part = candidate.part
            screened = self.screened(part, candidate.borrowed)
            given = {"measures": self.measures, "part": screened, "learnt": self.learnt}
            name = f"{'reference' if candidate.borrowed else 'profile'}-{part.name}"
            yield Job(name, f"{_HERE}.measuring:profile", given, {"profile": path}, part.seconds)

    def score(self) -> Iterator[Job]:
        for contrast in self.outline.contrasts:
            partners, strangers = self.targets[contrast.name]
            enough = [self._is_enough(self.corpora[0], p, p.interaction == PRETEST) for p in contrast.parts]
            scored = bool(partners) and any(enough[bool(contrast.baseline) :])
            who = Compared(
                contrast.unit,
                contrast.speaker,
                tuple(part.interaction for part in contrast.parts),
                tuple(each.part.speaker for each in partners),
                tuple(each.part.speaker + " (reference)" * each.borrowed for each in strangers),
                contrast.heard,
            )
            arguments = {
                "measures": self.measures if scored else [],
                "pair": contrast.pair,
                "who": who,
                "parts": list(map(self.screened, contrast.parts)),
                "enough": enough,
                "untimed": [part.interaction for part in contrast.parts if not part.timed],
                "targets": [part.speaker for part in contrast.targets],
                "learnt": self.learnt if scored else None,
                "profiles": list(map(self._profile_file, (*partners, *strangers))),
                "word_columns": [
                    path for analysis in self.analyses for path in analysis.word_columns(contrast)
                ],
            }
            outputs = self.exp.table_parts(contrast.name, "moves", "words", "courses", "drivers")
            yield Job(contrast.name, f"{_HERE}.measuring:score", arguments, outputs, contrast.seconds)

    def judge(self) -> Iterator[Job]:
        contrasts, quality = self.outline.contrasts, self.corpora[0].quality
        # In an order set by the speech itself, so that no name or row number can change a random draw.
        by_digest = sorted(contrasts, key=lambda own: [quality[key_of(part)]["digest"] for part in own.parts])
        yield from gather_jobs(self.exp, ["moves"], [contrast.name for contrast in by_digest])
        yield from gather_jobs(self.exp, ["courses", "drivers"], [contrast.name for contrast in contrasts])
        rows = [[*key, values] for key, values in self.outline.covariates.items()]
        outputs = self.exp.table_files("covariates")
        yield Job("covariates", f"{_HERE}.tables:write_covariates", {"rows": rows}, outputs)
        tests = (test for contrast in contrasts for test in self._tests(contrast))
        arguments = self.exp.table_files("moves", "quality", "covariates") | {
            "tests": [
                test
                for own in group_by(tests, lambda test: test["pair"]).values()
                for test in sorted(own, key=lambda test: interaction_order(test["interaction"]))
            ],
            "match": self.settings.match,
            "checked": self.settings.controls,
            "outcomes": self.settings.outcomes,
            "main": self.main.name,
            "further": [measure.name for measure in self.further],
            "variants": [measure.name for measure in self.variants],
        }
        outputs = self.exp.table_files("verdicts", "study_verdicts", "robustness", *_JUDGED, *_OF_MEASURES)
        yield Job("verdicts", f"{_HERE}.judging:give_verdicts", arguments, outputs)

    def _tests(self, contrast: Contrast) -> Iterator[dict[str, Any]]:
        """A row for each of its rows in trends.csv, with whatever stands in the way of a verdict."""
        corpus, partners = self.corpora[0], [each.part for each in self.targets[contrast.name][0]]
        short = contrast.baseline and not self._is_enough(corpus, contrast.baseline, shows_voice=True)
        for part in contrast.tests:
            for target in contrast.targets:
                obstacle = ""
                if not self.settings.controls:
                    obstacle = "the controls are switched off"
                elif target not in partners:
                    obstacle = f"too little usable speech shows how {target.speaker} sounds"
                elif not self._is_enough(corpus, part, shows_voice=False):
                    obstacle = f"under {self.settings.min_test_words} usable words to test"
                no_shift = f"too little usable speech in the pre-test of {part.speaker}" if short else ""
                yield dict(zip(NAMES, key_of(part), strict=True)) | {
                    "partner": target.speaker,
                    "role": contrast.role_in(part),
                    "unit": contrast.unit,
                    "heard": contrast.heard,
                    "has_course": part.timed and part.interaction != POSTTEST,
                    "has_pretest": bool(contrast.baseline),
                    "target_interaction": target.interaction,
                    "obstacle": obstacle,
                    "shift_obstacle": obstacle or no_shift,
                }

    def conclude(self) -> Iterator[Job]:
        """These follow the analyses."""
        exp, analyses = self.exp, self.analyses
        arguments = exp.table_files("verdicts", "study_verdicts") | {
            "speaker_columns": [exp.table_file(name) for own in analyses for name in own.speaker_columns],
            "overall_rows": [exp.table_file(name) for own in analyses for name in own.overall_rows],
        }
        yield Job("trends", f"{_HERE}.judging:assemble", arguments, exp.table_files("trends", "overall"))
        words = (exp.work_file("words", contrast.name) for contrast in self.outline.contrasts)
        yield gather_job("words", words, exp.root / "results" / "words.parquet", exp.table_file("covariates"))
        lists = [exp.work_file("excluded", part.name) for part in self.outline.parts.values()]
        lists += [path for analysis in analyses for path in analysis.exclusions()]
        yield gather_job("excluded", lists, exp.table_file("excluded"))
        if self.settings.score_tiers:
            yield from score_tier_jobs(self.outline)


def _of_reference(step: Step) -> Iterator[Job]:
    """The reference corpus's jobs are the study's, under other names."""
    return (replace(job, name=f"{REFERENCE}-{job.name}") for job in step())
