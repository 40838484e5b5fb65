"""The step of `prepare` that divides shared tracks, and what it leaves for each recording's job."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kaldi_accom.corpus.row import Row, by_speaker, group_by
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.pipeline.jobs import Job

_JOBS = "kaldi_accom.corpus.diarization.jobs"
_REFERENCES = 2  # recordings of a speaker alone by which their voice is known


@dataclass(frozen=True)
class Microphone:
    audio: Path
    channel: int
    start: float
    end: float | None
    others: tuple[int, ...] = ()  # the partner's channel in the same file


@dataclass(frozen=True)
class DividedTrack:
    """One speaker's side of a shared track."""

    voices: Path | None
    voice: int = 0
    problem: str = ""


def voice_jobs(rows: Sequence[Row], root: Path) -> Iterator[Job]:
    """Each shared track is divided in two, and then the voices are matched to the speakers."""
    couples, alone = _couples(rows), defaultdict(list)
    for first, *_ in couples:
        yield _voice_job("divide_track", first, _microphone(first), root)
    for speaker, references in _references(rows, couples).items():
        for microphone, row in islice(references.items(), _REFERENCES):
            yield _voice_job("profile_track", row, microphone, root)
            alone[speaker].append(_voices(row, root))
    if shared := [(own[0].file_name, tuple(by_speaker(own)), _voices(own[0], root)) for own in couples]:
        arguments = {"shared": shared, "alone": dict(alone)}
        yield Job("speakers", f"{_JOBS}:name_speakers", arguments, {"names": _names(root)})


def divided_tracks(rows: Sequence[Row], root: Path) -> dict[str, DividedTrack]:
    """By row, once `voice_jobs` are done."""
    divided, couples = {}, _couples(rows)
    for own, named in zip(couples, read_rows(_names(root)) if couples else [], strict=True):
        for row in own:
            voice = named["first"] if row.speaker == own[0].speaker else 1 - named["first"]
            divided[row.id] = DividedTrack(_voices(own[0], root), voice, named["problem"])
    for own in _unlabelled_tracks(rows):
        if (count := len(by_speaker(own))) > 2:
            problem = (
                f"{count} speakers share one track of {own[0].file_name}, and only two can be "
                "told apart by voice. Mark their turns in Praat, on a tier for each, and name that file in "
                "`labels`."
            )
            divided |= {row.id: DividedTrack(None, problem=problem) for row in own}
    return divided


def _unlabelled_tracks(rows: Sequence[Row]) -> list[list[Row]]:
    bare = (row for row in rows if row.audio and not row.labels and (row.pair or row.interaction))
    return list(group_by(bare, lambda row: (row.audio, row.channel or 0, row.start or 0, row.end)).values())


def _couples(rows: Sequence[Row]) -> list[list[Row]]:
    return [own for own in _unlabelled_tracks(rows) if len(by_speaker(own)) == 2]


def _references(rows: Sequence[Row], couples: Sequence[list[Row]]) -> dict[str, dict[Microphone, Row]]:
    """For the speakers on shared tracks, the rows in which they have a channel to themselves."""
    found: dict[str, dict[Microphone, Row]] = {row.speaker: {} for own in couples for row in own}
    heard = (row for row in rows if row.audio) if found else ()
    for own in group_by(heard, lambda row: (row.audio, row.start or 0, row.end)).values():
        for row in own:
            others = tuple(other.channel or 0 for other in own if other.speaker != row.speaker)
            if row.speaker in found and (row.channel or 0) not in others:
                found[row.speaker].setdefault(_microphone(row, others[:1]), row)
    return found


def _microphone(row: Row, others: tuple[int, ...] = ()) -> Microphone:
    return Microphone(Path(row.audio), row.channel or 0, row.start or 0.0, row.end, others)


def _voice_job(function: str, row: Row, track: Microphone, root: Path) -> Job:
    return Job(f"voices-{row.id}", f"{_JOBS}:{function}", {"track": track}, {"voices": _voices(row, root)})


def _voices(row: Row, root: Path) -> Path:
    return root / "work" / "voices" / f"{row.id}.npz"


def _names(root: Path) -> Path:
    return root / "work" / "voices" / "names.parquet"
