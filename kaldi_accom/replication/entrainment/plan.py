"""The jobs that single values add to a study: pitch, intensity, rate and vowels, and a lab's own."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from kaldi_accom import extras
from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tokens import read_vowels
from kaldi_accom.corpus.tracks import POSTTEST, PRETEST, Track, interaction_order
from kaldi_accom.designs.contrast import Part
from kaldi_accom.engine.analysis import Analysis
from kaldi_accom.engine.outline import key_of
from kaldi_accom.engine.tables import gather_job
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.measures import features as known
from kaldi_accom.measures.features import Feature, label_of
from kaldi_accom.measures.values import Level, Pattern
from kaldi_accom.names import listed, safe_name
from kaldi_accom.pipeline.jobs import Job, Outputs
from kaldi_accom.replication.entrainment.arguments import Member, Pairing, Tracking
from kaldi_accom.settings import setting_file
from kaldi_accom.settings.groups import PhoneticSettings
from kaldi_accom.settings.studies import DialogueSettings

_HERE = __name__.rpartition(".")[0]
_PROGRAMS = {"praat": "Praat", "builtin": "kaldi-accom's tracker, with Praat's methods"}
_FITTING_TRACKS = 24  # of a speaker, spread over the study
_OF_TURNS = ("phonetic", "phonetic_overall", "phonetic_agreement", "following", "recurrence", "lag_profiles")


class Entrainment(Analysis):
    settings: DialogueSettings  # the dominoes study's lack those of `PhoneticSettings`

    @cached_property
    def _phonetic(self) -> bool:
        """The dominoes study has only a lab's own values."""
        return isinstance(self.exp.settings, PhoneticSettings) and self.settings.phonetic

    @cached_property
    def _has_lab(self) -> bool:
        return bool(self.settings.lab_table or self.settings.lab_tiers)

    @cached_property
    def _takes_turns(self) -> bool:
        """Whether people take turns, or else repeat a recording."""
        return not any(contrast.alone for contrast in self.outline.contrasts)

    @cached_property
    def _by_phones(self) -> bool:
        tracks = self.exp.tracks
        aligned = all(track.has_phones for track in tracks if track.unit == "word")
        return aligned and bool(read_vowels(self.exp.vowels_file))

    @cached_property
    def _features(self) -> list[Feature]:
        """Those that the corpus can give."""
        tracks, vowels = self.exp.tracks, bool(read_vowels(self.exp.vowels_file))
        audio, words = any(track.audio for track in tracks), any(track.unit == "word" for track in tracks)
        possible = dict.fromkeys((known.PITCH, known.PITCH_RANGE, known.INTENSITY), audio)
        possible |= {known.RATE: words or self._by_phones, known.DURATION: words and not self._takes_turns}
        possible |= {known.VOWEL_DURATION: vowels} | dict.fromkeys((known.F1, known.F2), vowels and audio)
        rows = read_rows(self.exp.table_file("lab_measures")) if self._has_lab else []
        own = [Feature(row["measure"], row["measure"], row["unit"], own=True) for row in rows]
        return [feature for feature in possible if possible[feature] and self._phonetic] + own

    def measures(self) -> list[Level | Pattern]:
        by_word = (known.PITCH, known.DURATION, known.F1, known.F2)
        return [Pattern(own) if own.pattern else Level(own) for own in self._features] + [
            Pattern(own, by_word=True)
            for own in self._features
            if not self._takes_turns and (own.own or own in by_word)
        ]

    def token_values(self, batch: str) -> list[Path]:
        return [
            self.exp.work_file(kind, batch) for kind in ["values"] * self._phonetic + ["lab"] * self._has_lab
        ]

    def check(self) -> None:
        if self._phonetic and self.settings.tracker == "praat":
            extras.require("phonetic")

    def features(self) -> Iterator[Job]:
        if self._phonetic:
            yield from self._ranges_jobs()
            yield from self._tracking_jobs()
        if self._has_lab:
            yield self._lab_job()

    def analyze(self) -> Iterator[Job]:
        if self._features:
            yield from self._describe_jobs()
            for kind, target in self._described.items():
                covariates = self.exp.table_file("covariates") if target.parent.name == "results" else None
                parts = (self.exp.work_file(kind, name) for name in self._units)
                yield gather_job(kind, parts, target, covariates)
            yield self._conclude_job()

    @cached_property
    def tables(self) -> list[str]:  # type: ignore[override]
        names = ["changes", "vowel_changes", "phonetic_speakers", *["lab_measures"] * self._has_lab]
        return [*names, *_OF_TURNS * self._takes_turns] if self._features else []

    def exclusions(self) -> list[Path]:
        return [self.exp.table_file("lab_left_out")] * self._has_lab

    def describe(self) -> str:
        settings, features = self.settings, self._features
        if not features:
            return ""
        labels = listed((label_of(own.name) for own in features), 99)
        sentences = [f"These single values were measured: {labels}."]
        if known.PITCH in features:
            program = _PROGRAMS[settings.tracker]
            sentences.append(
                f"Pitch (by autocorrelation, every {1000 * settings.pitch_step:g} ms; Boersma, 1993) and any "
                f"formants (by Burg's method) came from {program}, within ranges fitted to each speaker."
            )
        if self._takes_turns:
            sentences.append(
                f"A turn ended when another person spoke, or at a pause of {settings.turn_pause:g} s. Turns "
                "gave the proximity, convergence and synchrony of Levitan and Hirschberg (2011). Each "
                f"speaker's turns were also correlated, in windows, with the partner's last {settings.lags}, "
                "and the best lag was tested against strangers' turns, allowing for the choice."
            )
        return " ".join(sentences)

    def _ranges_file(self, speaker: str) -> Path:
        return self.exp.work_file("ranges", safe_name(speaker), "npz")

    def _contours_file(self, batch: str) -> Path:
        return self.exp.work_file("contours", batch, "npz")

    def _tracking_job(
        self, name: str, function: str, tracks: Sequence[Track], outputs: Outputs, cost: float, **more: object
    ) -> Job:
        how = Tracking(self.settings.pitch_step, self.settings.tracker, self._by_phones)
        arguments = {
            "how": how,
            "sources": self.outline.sources(tracks),
            "vowels": self.exp.vowels_file,
        } | more
        audio = [track.audio for track in tracks]
        return Job(name, f"{_HERE}.tracking:{function}", arguments, outputs, cost, reads=audio)

    def _lab_job(self) -> Job:
        exp, settings = self.exp, self.settings
        arguments = {
            "sources": self.outline.sources(exp.tracks),
            "table": setting_file(settings.lab_table) if settings.lab_table else None,
            "wanted": settings.lab_columns,
            "tiers": settings.lab_tiers,
        }
        outputs = {f"values-{batch}": exp.work_file("lab", batch) for batch in exp.batches}
        outputs |= {"measures": exp.table_file("lab_measures"), "left_out": self.exclusions()[0]}
        labels = [track.labels for track in exp.tracks if settings.lab_tiers]
        return Job("lab-measures", f"{_HERE}.lab:place_values", arguments, outputs, reads=labels)

    def _ranges_jobs(self) -> Iterator[Job]:
        for speaker, tracks in self.exp.tracks_by("speaker").items():
            # In an order that no name or row number can change, and with a copied recording only once.
            once = {(track.recording, track.channel, track.start): track for track in tracks}.values()
            own = sorted(
                once, key=lambda t: (interaction_order(t.interaction), t.end - t.start, t.text, t.start)
            )
            spread = own[:: -(-len(own) // _FITTING_TRACKS)]
            outputs = {"ranges": self._ranges_file(speaker)}
            yield self._tracking_job(f"ranges-{safe_name(speaker)}", "fit_ranges", spread, outputs, 24)

    def _tracking_jobs(self) -> Iterator[Job]:
        for batch, tracks in self.exp.batches.items():
            ranges = {speaker: self._ranges_file(speaker) for speaker in sorted({t.speaker for t in tracks})}
            outputs = {"values": self.exp.work_file("values", batch), "contours": self._contours_file(batch)}
            seconds = sum(track.end - track.start for track in tracks)
            yield self._tracking_job(
                f"phonetic-{batch}", "measure_batch", tracks, outputs, seconds, ranges=ranges
            )

    @cached_property
    def _units(self) -> dict[str, list[Part]]:
        """The parts that one job describes: a pair's, or one speaker's where nobody takes turns."""
        parts = sorted(self.outline.parts.values(), key=lambda part: interaction_order(part.interaction))
        return group_by(parts, lambda part: safe_name(part.pair, *[part.speaker] * (not self._takes_turns)))

    @cached_property
    def _described(self) -> dict[str, Path]:
        """What each of those jobs writes, and where it is gathered."""
        large = ["phonetic_words", "phonetic_vowels", *["phonetic_turns"] * self._takes_turns]
        small = [
            "places",
            "vowel_changes",
            "phonetic_speakers",
            *("tests", "feature_means") * self._takes_turns,
        ]
        results = {name: self.exp.root / "results" / f"{name}.parquet" for name in large}
        return results | self.exp.table_files(*small)

    def _describe_jobs(self) -> Iterator[Job]:
        contrasts = {(contrast.pair, contrast.speaker): contrast for contrast in self.outline.contrasts}
        for name, parts in self._units.items():
            pair, speakers = parts[0].pair, sorted({part.speaker for part in parts})
            own = [contrasts[pair, speaker] for speaker in speakers if (pair, speaker) in contrasts]
            heard = [part for contrast in own for part in contrast.targets if part.speaker not in speakers]
            place = {key_of(part): number for number, part in enumerate([*parts, *heard])}
            batches = {track.batch for part in parts for track in part.tracks}
            contours = (
                sorted(map(self._contours_file, batches)) if self._takes_turns and self._phonetic else []
            )
            arguments = {
                "pair": pair,
                "parts": list(map(self.verdict.screened, parts)),
                "heard": list(map(self.verdict.screened, heard)),
                "pairings": [
                    Pairing(
                        contrast.unit,
                        tuple(place[key_of(p)] for p in contrast.parts),
                        place[key_of(target)],
                        all(p.timed for p in contrast.tests),
                    )
                    for contrast in own
                    for target in contrast.targets
                ],
                "measures": self.measures(),
                "ranges": {speaker: self._ranges_file(speaker) for speaker in speakers if self._phonetic},
                "contours": contours,
                "syllables_from": "phones" if self._by_phones else "spelling",
                "turn_pause": self.settings.turn_pause if self._takes_turns else None,
            }
            outputs = self.exp.table_parts(name, *self._described)
            seconds = sum(part.seconds for part in parts)
            yield Job(f"phonetic-{name}", f"{_HERE}.describing:describe", arguments, outputs, seconds)

    def _conclude_job(self) -> Job:
        inputs = self.exp.table_files("moves", "measures", "measures_overall", "verdicts")
        of_turns = ("tests", "feature_means", "phonetic_turns") * self._takes_turns
        inputs |= {name: self._described[name] for name in ("places", *of_turns)}
        members = list(self._members()) if self._takes_turns else []
        arguments = {
            "inputs": inputs,
            "members": members,
            "features": self._features,
            "lags": self.settings.lags,
        }
        outputs = self.exp.table_files("changes", *_OF_TURNS * self._takes_turns)
        return Job("phonetic", f"{_HERE}.findings:conclude", arguments, outputs)

    def _members(self) -> Iterator[Member]:
        strangers = {}
        for contrast in self.outline.contrasts:
            parts = (own.part for own in self.verdict.strangers_of(contrast) if not own.borrowed)
            strangers[contrast.pair, contrast.speaker] = tuple((part.pair, part.speaker) for part in parts)
        for key, part in self.outline.parts.items():
            if part.interaction not in (PRETEST, POSTTEST):
                task = self.outline.values_in(part, ["task"]) or part.interaction
                group = self.outline.values_in(part, self.settings.match)
                yield Member(*key, task, group, strangers.get((part.pair, part.speaker), ()))
