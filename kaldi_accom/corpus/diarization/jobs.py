"""The jobs that `plan` asks for. What is wrong with a file travels as a problem, so that `check` lists it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from kaldi_accom.corpus.diarization.division import Profile, divide, profile_of
from kaldi_accom.corpus.diarization.naming import Heard, name_voices
from kaldi_accom.corpus.diarization.plan import Microphone
from kaldi_accom.corpus.row import quoted
from kaldi_accom.corpus.segments import Segments
from kaldi_accom.corpus.voice_activity import find_stretches
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import audio_info
from kaldi_accom.formats.records import read_record, write_records
from kaldi_accom.formats.tables import write_table
from kaldi_accom.pipeline.jobs import Outputs

PROFILE_SECONDS = 300


def divide_track(outputs: Outputs, track: Microphone) -> None:
    try:
        write_records(outputs["voices"], vars(divide(str(track.audio), track.channel, _speech(track))))
    except InputError as error:
        write_records(outputs["voices"], {"problem": str(error)})


def profile_track(outputs: Outputs, track: Microphone) -> None:
    profile = None
    with suppress(InputError):  # the recording's own job reports it
        profile = profile_of(str(track.audio), track.channel, _speech(track, PROFILE_SECONDS))
    write_records(outputs["voices"], {"profiles": [profile] if profile else []})


def name_speakers(
    outputs: Outputs, shared: Sequence[tuple[str, tuple[str, str], Path]], alone: Mapping[str, Sequence[Path]]
) -> None:
    """`shared` has the name of each track's audio, its two speakers, and what `divide_track` wrote."""
    known = {name: [voice for path in paths for voice in _profiles(path)] for name, paths in alone.items()}
    heard = {path: Heard(speakers, voices) for _, speakers, path in shared if (voices := _profiles(path))}
    firsts = dict(zip(heard, name_voices(list(heard.values()), known) if heard else [], strict=True))
    names = []
    for audio, speakers, path in shared:
        problem = read_record(path, "problem", str) or ""
        if path in heard and firsts[path] is None:
            problem = (
                f"The two voices in {audio} do not match those of {quoted(speakers)} in their other "
                "recordings. Check that the rows name the right people. If they do, mark the turns in Praat, "
                "on a tier for each speaker, and name that file in `labels`."
            )
        names.append({"first": firsts.get(path) or 0, "problem": problem})
    write_table(pa.Table.from_pylist(names), outputs["names"])


def _profiles(path: Path) -> list[Profile]:
    return read_record(path, "profiles", list[Profile]) or []


def _speech(track: Microphone, longest: float = np.inf) -> Segments:
    audio, info = str(track.audio), audio_info(track.audio)
    channels = [track.channel, *track.others]
    end = min(track.end or info.seconds, info.seconds, track.start + longest)
    if max(channels) >= info.channels or end <= track.start:
        raise InputError(f"{track.audio.name} lacks the row's channel or times. Correct the row.")
    return find_stretches([(audio, channel) for channel in channels], {audio: info}, track.start, end)[0]
