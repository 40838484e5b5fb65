"""What planning knows of a prepared study: who is compared with whom, and where everything is."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.designs.contrast import Contrast, Design, Part, parts_of
from kaldi_accom.engine.sources import Source, Store
from kaldi_accom.features.config import read_front_end
from kaldi_accom.frames.htk import HtkFrames
from kaldi_accom.frames.protocol import FrameExtractor
from kaldi_accom.settings import setting_file
from kaldi_accom.settings.groups import FeatureSettings

PAPER, VERDICT = "paper", "verdict"  # the two kinds of frames that a study may have
Key = tuple[str, str, str]  # pair, interaction, speaker


def key_of(part: Part) -> Key:
    return part.pair, part.interaction, part.speaker


@dataclass
class Outline:
    """Each property is first asked for after the stage that it reads from."""

    exp: Experiment
    design: Design | None

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return self.design(self._sheet_parts) if self.design else []

    @cached_property
    def parts(self) -> dict[Key, Part]:
        """All that the design names, and any speech that it leaves aside."""
        named = [part for contrast in self.contrasts for part in (*contrast.parts, *contrast.targets)]
        used = {track.id for part in named for track in part.tracks}
        aside = [part for part in self._sheet_parts if part.tracks[0].id not in used]
        return {key_of(part): part for part in (*named, *aside)}

    @cached_property
    def covariates(self) -> dict[Key, dict[str, str]]:
        """A blank cell takes the value of the speaker's other rows in that pair, if they all agree."""
        given: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for key, part in self.parts.items():
            for track in part.tracks:
                for name, value in self.exp.covariates[track.id].items():
                    given[name, part.pair, part.speaker].add(value)
                    given[name, *key].add(value)

        def value_of(name: str, part: Part) -> str:
            usual = given[name, part.pair, part.speaker]
            return " + ".join(sorted(given[name, *key_of(part)] or (usual if len(usual) == 1 else ())))

        names = dict.fromkeys(name for values in self.exp.covariates.values() for name in values)
        return {key: {name: value_of(name, part) for name in names} for key, part in self.parts.items()}

    def values_in(self, part: Part, columns: Sequence[str]) -> str:
        """What these columns of the sheet say of the speaker, as one text in lower case."""
        values = {name.casefold(): value.casefold() for name, value in self.covariates[key_of(part)].items()}
        return " ".join(filter(None, (values.get(name.casefold()) for name in columns)))

    @cached_property
    def paper_frames(self) -> FrameExtractor:
        """What `features/` holds."""
        if self.exp.tracks[0].features:  # `prepare` allows all rows or none
            from kaldi_accom.frames.imported import ImportedFrames

            return ImportedFrames(self.exp.settings.only(FeatureSettings))
        return HtkFrames(read_front_end(setting_file(self.exp.settings.htk_config)))

    def store(self, batch: str, frames: str = PAPER) -> Store:
        work = self.exp.work_file(f"{frames}_frames", batch)
        return Store(self.exp.features_file(batch) if frames == PAPER else work, work.with_suffix(".npz"))

    def levels_file(self, batch: str) -> Path:
        return self.exp.work_file("levels", batch, "npz")

    def reasons_file(self, part: Part) -> Path:
        """A column `reason` with a row for each word: why it is not fit for a verdict, or ""."""
        return self.exp.work_file("reasons", part.name)

    def sources(self, tracks: Sequence[Track], frames: str | None = None) -> tuple[Source, ...]:
        """With the store of this kind of frames, if the job reads any."""
        files = {
            batch: (self.exp.segments_file(batch), self.store(batch, frames) if frames else None)
            for batch in {track.batch for track in tracks}
        }
        return tuple(Source(track, *files[track.batch]) for track in tracks)

    @cached_property
    def present(self) -> dict[str, list[Track]]:
        """Track id → the others who were recorded with it, with offsets that put them on its clock."""
        others: dict[str, dict[tuple, Track]] = defaultdict(dict)
        for scene in self.exp.tracks_by("scene").values():
            for track, other in _overlapping(scene, lambda each: each.offset):
                others[track.id][other.speaker, other.recording, other.start] = other
        for recording in self.exp.recordings.values():  # a meeting's other speakers may be in other pairs
            for track, other in _overlapping(recording, lambda _: 0.0):
                aligned = replace(other, offset=track.offset)
                others[track.id][other.speaker, other.recording, other.start] = aligned
        return {track.id: list(others[track.id].values()) for track in self.exp.tracks}

    @cached_property
    def _sheet_parts(self) -> list[Part]:
        return parts_of(self.exp.tracks)


def _overlapping(tracks: list[Track], offset: Callable[[Track], float]) -> Iterator[tuple[Track, Track]]:
    """Each two tracks of different speakers that share some time, both ways round."""
    running: list[Track] = []
    for track in sorted(tracks, key=lambda each: each.start + offset(each)):
        running = [other for other in running if other.end + offset(other) > track.start + offset(track)]
        for other in running:
            if other.speaker != track.speaker:
                yield from ((track, other), (other, track))
        running.append(track)
