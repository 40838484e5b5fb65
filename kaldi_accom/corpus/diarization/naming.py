"""Which voice is which speaker, so that a name means one person in every recording."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_accom.corpus.diarization.division import Profile

LEAST_AGREEMENT = 0.3  # a cosine


@dataclass(frozen=True)
class Heard:
    """A shared track: its speakers in the sheet's order, and its voices in the order in which they talk."""

    speakers: tuple[str, str]
    voices: Sequence[Profile]


def name_voices(tracks: Sequence[Heard], alone: Mapping[str, Sequence[Profile]]) -> list[int | None]:
    """For each track, its first speaker's voice, or None where that is unclear.

    Voices are matched by the difference between the two, which a change of room or microphone leaves much as
    it was. With nothing else to go by, the first speaker is the one who talks first.
    """
    covariance = np.mean([voice.covariance for track in tracks for voice in track.voices], axis=0)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    means = [np.array([whiten @ voice.mean for voice in track.voices]) for track in tracks]
    known = {name: [whiten @ voice.mean for voice in voices] for name, voices in alone.items() if voices}
    chosen: dict[int, int | None] = {}
    waiting = dict.fromkeys(range(len(tracks)))
    while waiting:
        at = max(waiting, key=lambda each: sum(speaker in known for speaker in tracks[each].speakers))
        del waiting[at]
        speakers = tracks[at].speakers
        if any(speaker in known for speaker in speakers):
            chosen[at] = _match(means[at], [known.get(speaker) for speaker in speakers])
        else:
            chosen[at] = _by_other_partner(speakers, means[at], ((tracks[i], means[i]) for i in waiting))
        if (first := chosen[at]) is not None:
            for speaker, mean in zip(speakers, means[at][[first, 1 - first]], strict=True):
                known.setdefault(speaker, []).append(mean)
    return [chosen[at] for at in range(len(tracks))]


def _match(voices: np.ndarray, known: Sequence[list[np.ndarray] | None]) -> int | None:
    one, two = (np.mean(means or voices, axis=0) for means in known)
    found, expected = voices[0] - voices[1], one - two
    agreement = found @ expected / (np.linalg.norm(found) * np.linalg.norm(expected) + 1e-12)
    return int(agreement < 0) if abs(agreement) >= LEAST_AGREEMENT else None


def _by_other_partner(
    speakers: tuple[str, str], voices: np.ndarray, others: Iterable[tuple[Heard, np.ndarray]]
) -> int:
    """A speaker who also talks with somebody else has the voice that the two recordings have in common."""
    for other, other_voices in others:
        if len(common := set(speakers) & set(other.speakers)) == 1:
            distances = np.linalg.norm(voices[:, None] - other_voices, axis=2)
            own = int(distances.min(axis=1).argmin())
            return own if speakers[0] in common else 1 - own
    return 0
