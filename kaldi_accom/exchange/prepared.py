"""An experiment's tracks, labels and frames, as every export reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.engine.loading import read_timing
from kaldi_accom.engine.outline import Outline
from kaldi_accom.errors import InputError
from kaldi_accom.features.config import read_front_end
from kaldi_accom.features.imported import read_imported
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.formats.tiers import Interval
from kaldi_accom.frames.store import read_store
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.names import safe_name
from kaldi_accom.pipeline.status import snapshot
from kaldi_accom.plan import Plan
from kaldi_accom.settings import setting_file
from kaldi_accom.settings.studies import Settings
from kaldi_accom.studies import STUDIES

EXCLUDED = "<excluded>"  # a word that the study left out is still a sound, but must not come back as a word
_DESIGN = ("pair", "interaction", "role", "text", "condition", "set")


@dataclass(frozen=True)
class Prepared:
    track: Track
    number: int  # of its row, from 1
    cells: dict[str, str]  # what the sheet says beside the speaker and their files
    words: dict[int, Interval]  # those in use, by their place in `frames`
    phones: list[Interval]
    others: list[Interval]
    frames: Sequences | None
    centres: Sequences | None  # each frame's, in seconds
    kind: str  # HTK's name for the frames

    @property
    def clock(self) -> str:
        """Shared by the tracks whose times mean the same moments."""
        return safe_name(self.track.pair, self.track.interaction, self.track.scene, self.track.offset)


def finished_stages(exp: Experiment, needed: str) -> list[str]:
    """The stages that are up to date. Stale ones would pair today's words with yesterday's frames."""
    stages = snapshot(Plan(STUDIES[exp.study], exp).stages()[:3], exp.root).stages
    done = [stage.name for stage in takewhile(lambda stage: stage.state == "done", stages)]
    if needed not in done:
        raise InputError(
            f"The `{needed}` stage of {exp.root} is not done, or is out of date. Run the study first."
        )
    return done


def prepared_tracks(exp: Experiment, with_frames: bool) -> Iterator[Prepared]:
    """A batch of recordings at a time."""
    numbers = {track.id: number for number, track in enumerate(exp.tracks, 1)}
    for batch, tracks in exp.batches.items():
        segments = group_by(read_rows(exp.segments_file(batch)), lambda row: (row["track"], row["level"]))
        stored = read_store(exp.features_file(batch), [track.id for track in tracks]) if with_frames else {}
        for track in tracks:
            words, phones, others = (
                segments.get((track.id, level), []) for level in ("word", "phone", "other")
            )
            left_out = [
                row | {"label": EXCLUDED} for row in words if row["excluded"] and row["end"] > row["start"]
            ]
            frames, centres, kind = stored.get(track.id), None, ""
            if frames is not None:
                timing = read_timing(Outline(exp, None).store(batch).timing)
                centres, kind = Sequences(timing.centres.by_track[track.id], frames.offsets), timing.kind
            yield Prepared(
                track,
                numbers[track.id],
                {name: cell for name in _DESIGN if (cell := getattr(track, name))} | exp.covariates[track.id],
                {place: _word(row) for place, row in enumerate(words) if not row["excluded"]},
                [_word(row) for row in phones if not row["excluded"]],
                sorted(map(_word, others + left_out)),
                frames,
                centres,
                kind,
            )


def frame_timing(track: Track, settings: Settings) -> tuple[float, float]:
    """The seconds between frames, and a frame's length."""
    if track.features:
        clock = read_imported(track, settings)[1]
    else:
        clock = read_front_end(setting_file(settings.htk_config)).clock(track.sample_rate)
    return clock.shift / clock.sample_rate, clock.window / clock.sample_rate


def _word(row: dict) -> Interval:
    return Interval(row["start"], row["end"], row["label"])
