"""Rows that claim the same speech: a cell filled down by mistake, or a file copied under two names."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kaldi_accom.corpus.row import Facts, Problem, Row, by_speaker, group_by, problem
from kaldi_accom.corpus.tier_names import split_name


def reuse_problems(tracks: Sequence[Facts]) -> Iterator[Problem]:
    def labels_of(track: Facts) -> tuple[str, ...]:
        return track.row.labels, track.entry, track.row.tier if track.row.tier.startswith("#") else track.tier

    said = set()
    labelled = (track for track in tracks if track.row.labels and not track.by_channel)
    for first, second in _clashes(group_by(labelled, labels_of).values()):
        said.add(frozenset((first.id, second.id)))
        tier = f'the tier "{first.tier}"' if first.tier else "the labels"
        yield problem(
            (first, second),
            f"These rows both take {tier} of {Path(first.row.labels).name}, for the same stretch of time. "
            "Give each its own `labels` or `tier`, or its own `start` and `end`.",
            "reuse",
        )
    for first, second in _clashes(group_by(tracks, lambda each: (each.row.recording, each.channel)).values()):
        if frozenset((first.id, second.id)) not in said:
            yield from _shared_channel(first.row, second.row)
    for pair, members in group_by(tracks, lambda track: track.row.pair).items():
        if pair:
            yield from _copied_audio(members)
            yield from _partners_tier(members)
    yield from _copied_pairs([track for track in tracks if track.signature])


def _clashes(groups: Iterable[list[Facts]]) -> Iterator[tuple[Facts, Facts]]:
    """Tracks of one group that overlap in time. One speaker's audio may serve several pairs."""
    for tracks in groups:
        furthest: dict[str | None, Facts] = {}  # so far: in each pair, and under None in all
        for own in sorted(tracks, key=lambda track: track.start):
            for key in (own.row.pair, None):
                other = furthest.setdefault(key, own)
                overlaps = min(own.end, other.end) - own.start > min(1, (own.end - own.start) / 2)
                apart = other.row.pair != own.row.pair and other.row.speaker != own.row.speaker
                if other is not own and overlaps and (apart or key is not None):
                    yield other, own
                if own.end > other.end:
                    furthest[key] = own


def _shared_channel(first: Row, second: Row) -> Iterator[Problem]:
    name, same_part = first.file_name, (first.start or 0, first.end) == (second.start or 0, second.end)
    if first.speaker == second.speaker:
        yield problem(
            (first, second),
            f'These rows give "{first.speaker}" the same part of {name} twice. '
            "Correct `audio`, or give each row its own `start` and `end`.",
            "reuse",
        )
    elif not (first.labels and second.labels) and (first.labels or second.labels or not same_part):
        yield problem(
            (first, second),
            f'"{first.speaker}" and "{second.speaker}" are on one channel of {name}, but their rows differ. '
            "Correct `channel`, or give each `labels` with a tier of their own, or give both no `labels` and "
            "the same `start` and `end` to have them told apart by voice.",
        )


def _copied_audio(tracks: Sequence[Facts]) -> Iterator[Problem]:
    for sound, same in group_by(tracks, lambda track: track.signature).items():
        files = list({track.row.recording: track.row for track in same}.values())
        # Two speakers' files of one interaction are compared more closely, in `audio_checks`.
        if sound and len({row.interaction for row in files}) > 1:
            yield problem(
                files,
                f"{files[0].file_name} and {files[1].file_name} hold the same audio. Export "
                "each from the original again, or correct `audio`.",
                "same_audio",
            )


def _copied_pairs(tracks: Sequence[Facts]) -> Iterator[Problem]:
    """One speaker's audio may be copied for each pair, as a pre-test or as a recording played to them."""
    rows = [track.row for track in tracks]
    sound = {track.id: (track.signature, round(track.start)) for track in tracks}
    copies = [
        same
        for same in group_by(rows, lambda row: sound[row.id]).values()
        if len(by_speaker(same)) > 1 and len({(row.pair, row.recording) for row in same}) > 1
    ]
    meetings = group_by((row for row in rows if not row.is_test), lambda row: row.meeting).values()
    conversations = (members for members in meetings if len(by_speaker(members)) > 1)
    for alike in group_by(conversations, lambda members: frozenset(sound[r.id] for r in members)).values():
        copies.append([row for members in alike for row in members])
    for same in copies:
        one = same[0]
        elsewhere = (row for row in same if row.pair != one.pair and row.audio != one.audio)
        if two := next((row for row in elsewhere if sound[row.id] == sound[one.id]), None):
            yield problem(
                same,
                f'{two.file_name} of pair "{two.pair}" is a copy of {one.file_name} of pair '
                f'"{one.pair}": they hold the same audio, and would count twice. Remove one pair\'s rows, or '
                "correct `audio`.",
                "same_audio",
            )


def _partners_tier(tracks: Sequence[Facts]) -> Iterator[Problem]:
    speakers = {track.row.speaker for track in tracks}
    for track in tracks:
        row = track.row
        for tier in filter(None, (track.tier, track.phone_tier)):
            # Speakers numbered 1 and 2 or called A and B need not be the tiers or channels of those names.
            if (owner := split_name(tier)[0]) in speakers and owner != row.speaker and len(owner) > 1:
                yield problem(
                    [row],
                    f'"{row.speaker}" is given the tier "{tier}" of {Path(row.labels).name}, which is named '
                    "after their partner. Correct the row's `speaker`, `tier` or `phone_tier`.",
                    "reuse",
                )
