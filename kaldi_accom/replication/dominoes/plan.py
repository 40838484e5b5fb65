"""The jobs of Lelong and Bailly's analysis."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import PRETEST
from kaldi_accom.designs.contrast import Contrast, Part
from kaldi_accom.engine.analysis import Analysis
from kaldi_accom.engine.outline import PAPER
from kaldi_accom.engine.tables import gather_jobs
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.names import safe_name
from kaldi_accom.pipeline.jobs import Job
from kaldi_accom.settings import setting_file
from kaldi_accom.settings.groups import DominoesPaperSettings
from kaldi_accom.settings.studies import DominoesSettings

_HERE = "kaldi_accom.replication.dominoes"
_SCORED = ("rates", "vowels", "non_partners")
_TIMED = ("turn_taking", "pace")
_MEASURED = ("distance", "word_distances")
_MOST_NON_PARTNERS = 8  # each costs as much as the partner, and no verdict rests on them


class DominoesPaper(Analysis):
    settings: DominoesSettings
    overall_rows = ("means",)

    @cached_property
    def tables(self) -> list[str]:  # type: ignore[override]
        names = ["convergence", "correlations", "vowels", "non_partners", "turn_taking"]
        return names + ["word_distances"] * bool(self.settings.distance)

    def report_tables(self) -> dict[str, Path]:
        return self.exp.table_files("points")

    def describe(self) -> str:
        settings, rows = self.settings, read_rows(self.exp.table_file("rates"))
        sizes = sorted({row[name] for row in rows for name in ("n_components", "n_components_partner")} - {0})
        size = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else max(sizes, default=settings.components)
        matched = ", which was matched to the later words where they repeated" * settings.match_words
        sentences = [
            f"The analysis of Lelong and Bailly used {self.outline.paper_frames.describe()}. Each pre-test "
            f"was split {settings.splits} times into a training half and a reference half{matched}. For "
            f"C_LLR, a mixture of {size} diagonal Gaussians was trained on each training half, by vector "
            f"quantization and {settings.passes} EM passes. The mean log likelihood ratio of the later "
            "speech was scaled to lie at 0 for the speaker's own reference and at 1 for the partner's."
        ]
        if any(row["n_vowels"] for row in rows):
            sentences.append(
                f"For C_LDA, the {settings.vowel_frames} central frames of each vowel were projected on the "
                "linear discriminant between the two training halves and scaled likewise. It is the mean "
                f"over the vowels that had {settings.min_vowel_tokens} tokens in each recording and in which "
                f"the speakers differed by {settings.min_vowel_separation:g} standard errors."
            )
        if any(row["n_turns"] for row in read_rows(self.exp.table_file("pace"))):
            sentences.append(
                "Turn-taking time ran from the onset of the last vowel of the partner's word to that of the "
                "first vowel of the speaker's next. Its change is the last third of the turns against the "
                "first third."
            )
        if settings.distance:
            sentences.append(
                "Words were also compared with the partner's pre-test tokens of the same word, by dynamic "
                "time warping under a learned distance (Kochanski and Orphanidou)."
            )
        sentences.append(
            "The intervals of these rates came from a linearised jackknife over the words of the later "
            "speech and of both pre-tests. They describe these recordings, and do not allow for a voice's "
            "wander."
        )
        return " ".join(sentences)

    @cached_property
    def _tests(self) -> list[tuple[Contrast, Part]]:
        return [(contrast, part) for contrast in self.outline.contrasts for part in contrast.tests]

    @cached_property
    def _interactions(self) -> dict[str, list[tuple[Contrast, Part]]]:
        return group_by(self._tests, lambda test: safe_name(test[1].pair, test[1].interaction))

    def train(self) -> Iterator[Job]:
        settings = self.settings
        for part in (part for part in self.outline.parts.values() if part.interaction == PRETEST):
            name = safe_name(part.pair, part.speaker)
            arguments = {
                "sources": self.outline.sources(part.tracks, PAPER),
                "fewest_words": settings.min_train_words,
                "fewest_seconds": settings.min_train_seconds,
                "settings": settings.only(DominoesPaperSettings),
            }
            outputs = {"model": self.exp.root / "models" / f"{name}.mmf", "pretest": self._pretest(part)}
            yield Job(name, f"{_HERE}.training:train", arguments, outputs, part.seconds)

    def score(self) -> Iterator[Job]:
        yield from self._distance_jobs()
        yield from self._turn_jobs()
        for contrast, part in self._tests:
            strangers = [each.part for each in self.verdict.strangers_of(contrast) if not each.borrowed]
            arguments = {
                "sources": self.outline.sources(part.tracks, PAPER),
                "pretests": list(map(self._pretest, (part, *contrast.targets))),
                "strangers": {
                    other.speaker: self._pretest(other) for other in strangers[:_MOST_NON_PARTNERS]
                },
                "vowels": self.exp.vowels_file,
                "fewest_words": self.settings.min_test_words,
                "settings": self.settings.only(DominoesPaperSettings),
            }
            outputs = self.exp.table_parts(part.name, *_SCORED)
            yield Job(f"rates-{part.name}", f"{_HERE}.scoring:score", arguments, outputs, part.seconds)

    def _turn_jobs(self) -> Iterator[Job]:
        for name, tests in self._interactions.items():
            arguments = {
                "sources": self.outline.sources([track for _, part in tests for track in part.tracks]),
                "roles": {part.speaker: contrast.role_in(part) for contrast, part in tests},
                "vowels": self.exp.vowels_file,
            }
            outputs = self.exp.table_parts(name, *_TIMED)
            yield Job(f"turns-{name}", f"{_HERE}.turns:time_turns", arguments, outputs)

    def _distance_jobs(self) -> Iterator[Job]:
        if not self.settings.distance:
            return
        from kaldi_accom.replication.repetition.saved import read_distance

        model = setting_file(self.settings.distance)
        if silent := next((track for track in self.exp.tracks if not track.audio), None):
            raise InputError(
                f"{self.exp.sheet}: a row of {silent.speaker} has no `audio`, which a learned distance "
                "listens to. Fill the column, or leave out the setting `distance`."
            )
        read_distance(model).vector.check_rate(self.exp.tracks[0].sample_rate, "The corpus")
        for contrast, part in self._tests:
            parts = [part, contrast.parts[0], *contrast.targets]
            arguments = {
                "parts": [self.outline.sources(each.tracks) for each in parts],
                "model": model,
                "fewest": self.settings.min_test_words,
            }
            outputs = self.exp.table_parts(part.name, *_MEASURED)
            name, audio = f"distance-{part.name}", [track.audio for each in parts for track in each.tracks]
            yield Job(name, f"{_HERE}.distances:measure", arguments, outputs, part.seconds, reads=audio)

    def analyze(self) -> Iterator[Job]:
        exp, measured = self.exp, _MEASURED if self.settings.distance else ()
        yield from gather_jobs(exp, (*_SCORED, *measured), [part.name for _, part in self._tests])
        yield from gather_jobs(exp, _TIMED, list(self._interactions))
        arguments = exp.table_files("verdicts") | {
            "parts": list(map(exp.table_file, ("rates", "pace", *measured[:1]))),
            "c_lda_range": self.settings.c_lda_range,
        }
        outputs = exp.table_files("convergence", "means", "correlations", "points")
        yield Job("convergence", f"{_HERE}.conclusions:conclude", arguments, outputs)

    def _pretest(self, part: Part) -> Path:
        """Of the part's speaker in its pair."""
        return self.exp.work_file("pretests", safe_name(part.pair, part.speaker), "npz")
