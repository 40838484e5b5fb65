"""Each word's score as a tier, in a copy of the user's TextGrid."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isfinite, nan
from pathlib import Path

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.engine.outline import Outline
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.formats.textgrid import read_textgrid, write_textgrid
from kaldi_accom.formats.tiers import group_tiers
from kaldi_accom.pipeline.jobs import Job, Outputs


def score_tier_jobs(outline: Outline) -> Iterator[Job]:
    """A job for each TextGrid of the tested tracks, or for each recording that has none."""
    exp = outline.exp
    tested = [(track, own) for own in outline.contrasts for part in own.tests for track in part.tracks]
    tracks = [track for track, _ in tested]
    words = {track.id: exp.work_file("words", own.name) for track, own in tested}
    groups = group_by(tracks, lambda track: Path(_textgrid(track) or track.audio or track.features))
    stems = Counter(path.stem.casefold() for path in groups)
    for path, members in groups.items():
        arguments = {
            "labels": path if _textgrid(members[0]) else None,
            "tracks": members,
            "words": sorted({words[track.id] for track in members}),
        }
        # The user's own name where it is free, so that Praat scripts pair it with the audio.
        name = path.stem if stems[path.stem.casefold()] == 1 else members[0].id
        outputs = {"textgrid": exp.root / "results" / "textgrids" / f"{name}.TextGrid"}
        name = f"tiers-{members[0].id}"
        yield Job(name, f"{__name__}:write_score_tiers", arguments, outputs, editable=True)


def write_score_tiers(
    outputs: Outputs, labels: Path | None, tracks: Sequence[Track], words: Sequence[Path]
) -> None:
    """Adds "NAME - toward_partner", and "NAME - llr" where the dialogue paper gives one.

    With no TextGrid, it adds "NAME - words" too.
    """
    own = {track.id for track in tracks}
    rows = [row for path in words for row in read_rows(path) if row["track"] in own]
    partners = Counter(speaker for speaker, _ in {(row["speaker"], row["partner"]) for row in rows})
    entries = []
    for row in rows:
        name = row["speaker"] if partners[row["speaker"]] == 1 else f"{row['speaker']} with {row['partner']}"
        texts = {"toward_partner": _shown(row["toward_partner"])}
        if "loglik_own" in row:
            texts = {"llr": _shown((row["loglik_own"] or nan) - (row["loglik_partner"] or nan)), **texts}
        texts = texts if labels else {"words": row["word"], **texts}
        entries += [("", f"{name} - {tier}", text, row["start"], row["end"]) for tier, text in texts.items()]
    tiers = [*(read_textgrid(labels) if labels else []), *group_tiers(entries)]
    tiers = tiers or group_tiers([("", "words", "", 0, 0)])
    write_textgrid(outputs["textgrid"], tiers, max(track.end for track in tracks))


def _textgrid(track: Track) -> str:
    return track.labels if track.labels.lower().endswith(".textgrid") else ""


def _shown(score: float | None) -> str:
    return f"{score:.4g}" if score is not None and isfinite(score) else ""
