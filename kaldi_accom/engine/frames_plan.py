"""The jobs that turn one corpus into frames, and screen its words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

from kaldi_accom.corpus.stage import files_behind
from kaldi_accom.corpus.tokens import word_type
from kaldi_accom.engine.outline import PAPER, VERDICT, Key, Outline
from kaldi_accom.engine.sources import Source
from kaldi_accom.engine.tables import gather_jobs
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.formats.text import read_text
from kaldi_accom.frames.kinds import frames_named
from kaldi_accom.frames.protocol import FrameExtractor
from kaldi_accom.pipeline.jobs import Job
from kaldi_accom.settings import setting_file
from kaldi_accom.settings.groups import VerdictSettings

_HERE = "kaldi_accom.engine"


class FramesPlan:
    def __init__(self, outline: Outline, corpora: Sequence[Outline]) -> None:
        """`corpora` are the study's own, and then any reference corpus. `outline` is one of them."""
        self.outline, self.exp, self.borrowed = outline, outline.exp, outline is not corpora[0]
        self.settings = cast(VerdictSettings, self.exp.settings)
        self._study, self._corpora = corpora[0], corpora

    def jobs(self) -> Iterator[Job]:
        yield from self._extract_jobs()
        yield from self._screen_jobs()
        yield from gather_jobs(self.exp, ["quality"], [part.name for part in self.outline.parts.values()])

    @cached_property
    def verdict_frames(self) -> FrameExtractor:
        experiments, name = [outline.exp for outline in self._corpora], self.settings.frames
        imported = [bool(exp.tracks[0].features) for exp in experiments]
        if name == "htk" or (name == "auto" and imported[0]):
            if len(set(imported)) > 1:
                raise InputError(
                    f"Only one of {experiments[0].sheet} and {experiments[1].sheet} has `features`, and "
                    "frames made in two ways cannot be compared. Give both the same kind, or add `--set "
                    "frames=cepstra`."
                )
            return self._study.paper_frames
        for exp in experiments:
            if silent := next((track for track in exp.tracks if not track.audio), None):
                raise InputError(
                    f"{exp.sheet}: a row of {silent.speaker} has no `audio`, from which the verdict's frames "
                    "are made. Fill the column, or give every corpus `features` and leave out the setting "
                    "`frames`."
                )
        highest_hertz = min(exp.tracks[0].sample_rate for exp in experiments) / 2
        return frames_named("cepstra" if name == "auto" else name, highest_hertz)

    @cached_property
    def verdict_store(self) -> str:
        """The verdict's frames are kept apart only if they differ from the paper's."""
        same = not self.settings.controls or self.verdict_frames == self._study.paper_frames
        return PAPER if same and not self.borrowed else VERDICT

    @cached_property
    def quality(self) -> dict[Key, dict[str, Any]]:
        rows = read_rows(self.exp.table_file("quality"))
        return {(row["pair"], row["interaction"], row["speaker"]): row for row in rows}

    @cached_property
    def function_words(self) -> tuple[str, ...]:
        path = setting_file(self.settings.function_words)
        words = re.findall(r"[^\s,;]+", re.sub("#.*", "", read_text(path)))
        if not words:
            raise InputError(f"{path} lists no function words. Put one on each line.")
        return tuple(map(word_type, words))

    def _extract_jobs(self) -> Iterator[Job]:
        extractors = {} if self.borrowed else {PAPER: self.outline.paper_frames}
        if self.verdict_store == VERDICT:
            extractors[VERDICT] = self.verdict_frames
        rate = self._study.exp.tracks[0].sample_rate  # so that a reference corpus gets just the same frames
        for batch, tracks in self.exp.batches.items():
            outputs = {"levels": self.outline.levels_file(batch)} if self.settings.controls else {}
            for name in extractors:
                store = self.outline.store(batch, name)
                outputs |= {name: store.frames, f"{name}-timing": store.timing}
            if self.borrowed:
                tracks = [replace(track, sample_rate=rate) for track in tracks]
            arguments = {"sources": self.outline.sources(tracks), "extractors": extractors}
            seconds = sum(track.end - track.start for track in tracks)
            yield Job(
                batch, f"{_HERE}.extraction:extract", arguments, outputs, seconds, reads=files_behind(tracks)
            )

    def _screen_jobs(self) -> Iterator[Job]:
        def heard(source: Source) -> Source:
            levels = self.outline.levels_file(source.track.batch) if self.settings.controls else None
            return replace(source, levels=levels)

        # The speakers of one recording follow each other, so that its files are read once.
        for key, part in sorted(self.outline.parts.items(), key=lambda item: item[1].tracks[0].batch):
            sources = []
            for source in self.outline.sources(part.tracks, self.verdict_store):
                present = self.outline.sources(self.outline.present[source.track.id])
                sources.append(replace(heard(source), others=tuple(map(heard, present))))
            arguments = {
                "names": key,
                "sources": sources,
                "crosstalk_db": self.settings.crosstalk_db,
                "skipped": self.function_words if self.settings.skip_function_words else (),
            }
            outputs = self.exp.table_parts(part.name, "reasons", "excluded", "quality")
            name = f"screen-{part.name}"
            yield Job(name, f"{_HERE}.screening:screen_part", arguments, outputs, part.seconds)
