"""What `prepare` takes from the audio itself, an interaction at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kaldi_accom.corpus.audio_checks import audio_problems
from kaldi_accom.corpus.levels import Sources, channel_list
from kaldi_accom.corpus.row import Problem, group_by
from kaldi_accom.corpus.segments import Speech
from kaldi_accom.corpus.timeline import simultaneous


def examine_audio(
    tracks: Sequence[Speech], partners: Sequence[Speech], sources: Sources
) -> Iterator[Problem]:
    """Fills in the words of `tracks` that have no labels, and yields what is wrong with any of them."""
    others = group_by(partners, lambda track: track.row.meeting)
    done: dict[tuple, Sequence[Speech]] = {}
    for meeting, own in group_by(tracks, lambda track: track.row.meeting).items():
        heard = [*own, *(each for each in others.get(meeting, []) if _same_time(own[0], each))]
        alike = tuple(replace(track.row, id="", pair="", role="") for track in heard)
        if alike not in done:  # one pre-test may serve several pairs
            done[alike] = [_on_common_clock(track) for track in heard]
            # In a fixed order, so that the jobs of files that belong together come to one view.
            ordered = sorted(done[alike], key=lambda track: track.row.speaker)
            files = {track.row.audio: sources[track.row.audio] for track in ordered}
            clocks = {track.row.audio: track.clock for track in ordered}
            _find_speech(ordered, files, clocks)
            yield from audio_problems(ordered, files, clocks)
        for track, found in zip(own, done[alike], strict=False):
            if not track.row.labels:
                track.words, track.unit = found.words.shifted(-track.clock), found.unit


def _same_time(one: Speech, two: Speech) -> bool:
    if one.lined_up and two.lined_up:
        return True
    return one.start == two.start and simultaneous(one.end - one.start, two.end - two.start)


def _on_common_clock(track: Speech) -> Speech:
    shift = track.clock
    words, others = track.words.shifted(shift), track.others.shifted(shift)
    return replace(track, start=track.start + shift, end=track.end + shift, words=words, others=others)


def _find_speech(tracks: Sequence[Speech], sources: Sources, clocks: Mapping[str, float]) -> None:
    microphones = sorted({track.microphone for track in tracks}, key=channel_list(sources).index)
    whole = min(track.start for track in tracks), max(track.end for track in tracks)

    def part_of(track: Speech) -> tuple[float, float]:
        return whole if track.row.start is None and track.row.end is None else (track.start, track.end)

    unmarked = (track for track in tracks if not track.row.labels and track.unit == "utterance")
    for part, same in group_by(unmarked, part_of).items():
        from kaldi_accom.corpus.voice_activity import find_stretches

        found = find_stretches(microphones, sources, *part, clocks)
        for track in same:
            track.words, track.unit = found[microphones.index(track.microphone)], "stretch"
