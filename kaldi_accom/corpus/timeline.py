"""Where each track lies in the time of its interaction.

A scene is a group of tracks that were recorded at the same time, so that their words can overlap. An
interaction is one scene as a rule, and several where it was saved in parts.
"""

from collections import defaultdict
from collections.abc import Sequence

from kaldi_accom.corpus.row import Facts, group_by
from kaldi_accom.corpus.tracks import SHADOWING_ROLES

Part = list[Facts]  # tracks that share their times


def simultaneous(first: float, second: float) -> bool:
    """Whether two speakers' only files of an interaction are long alike enough to be its two sides."""
    return abs(first - second) <= 0.1 * max(first, second)


def place_tracks(tracks: Sequence[Facts]) -> dict[str, tuple[str, float]]:
    """Each one's `scene` and `offset`. An interaction's scenes follow one another in the sheet's order."""
    placed: dict[str, tuple[str, float]] = {}
    for members in group_by(tracks, _occasion).values():
        if all(track.lined_up for track in members):
            name = min(track.id for track in members)
            placed |= {track.id: (name, track.clock) for track in members}
            continue
        elapsed: dict[str, float] = defaultdict(float)
        for scene in _scenes(members):
            name, first = min(track.id for part in scene for track in part), scene[0][0].row
            whose = first.speaker if first.is_test else "both"
            for part in scene:
                offset = elapsed[whose] - min(track.start for track in part)
                placed |= {track.id: (name, offset) for track in part}
            elapsed[whose] += max(map(_length, scene))
    return placed


def _occasion(track: Facts) -> tuple[str, str, str]:
    row = track.row
    if row.role in SHADOWING_ROLES or not (row.pair or row.text):  # the speaker sits alone
        return *row.meeting, row.speaker
    return *row.meeting, "" if row.pair else row.id


def _length(part: Part) -> float:
    return max(track.end for track in part) - min(track.start for track in part)


def _scenes(tracks: Sequence[Facts]) -> Sequence[Sequence[Part]]:
    """Each scene is one or more parts, which start together."""
    parts = _parts(tracks)
    by_speakers = group_by(parts, lambda part: frozenset(track.row.speaker for track in part))
    sides, speakers = list(by_speakers.values()), {track.row.speaker for track in tracks}
    apart = len(sides) > 1 and sum(map(len, by_speakers)) == len(speakers)  # nobody is on two sides
    if apart and not tracks[0].row.is_test:
        first, *others = sides
        if len(parts) == len(sides) and all(_one_clock(first[0], other[0]) for other in others):
            return [[[track for part in parts for track in part]]]
        lengths = [[_length(part) for part in side] for side in sides]
        if all(_side_by_side(lengths[0], other) for other in lengths[1:]):
            return list(zip(*sides, strict=True))
    return [[part] for part in parts]


def _parts(tracks: Sequence[Facts]) -> list[Part]:
    """Tracks share their times when they share a recording, or an annotation."""
    shared: dict[str, str] = {}
    for (labels, _), same in group_by(tracks, lambda track: (track.row.labels, track.entry)).items():
        if labels and len(recordings := {track.row.recording for track in same}) > 1:
            shared |= dict.fromkeys(recordings, same[0].row.recording)
    return list(group_by(tracks, lambda track: shared.get(track.row.recording, track.row.recording)).values())


def _one_clock(one: Part, two: Part) -> bool:
    """Whether the rows' starts only pick parts of the files, and do not line up two recorders."""
    first, second = _file_length(one), _file_length(two)
    return abs(first - second) < 0.1 or (len(one) + len(two) > 2 and simultaneous(first, second))


def _file_length(part: Part) -> float:
    first = part[0]
    return first.n_samples / first.sample_rate if first.sample_rate else max(track.end for track in part)


def _side_by_side(first: Sequence[float], second: Sequence[float]) -> bool:
    if len(first) != len(second):
        return False
    if len(first) == 1:
        return simultaneous(first[0], second[0])
    return all(abs(a - b) <= 0.01 * a for a, b in zip(first, second, strict=True))
