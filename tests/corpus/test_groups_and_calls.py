"""Three or more microphones, and participants' files that start at different moments."""

import struct

import numpy as np
import pytest

from kaldi_accom.corpus.review import review
from kaldi_accom.corpus.stage import review_arguments
from kaldi_accom.formats.audio import read_samples, stated_start
from tests.corpus import lab
from tests.corpus.lab import RATE

SECONDS, NAMES = 240, ("Anna", "Beth", "Cara")
THREE, TWO = lab.turns(60, speakers=3), lab.turns(SECONDS)


def microphones(words, leak, seconds=SECONDS):
    """Each has the others at `leak` times their level, and a gain of its own."""
    voices = [lab.bursts(own, seconds, seed) for seed, own in enumerate(words)]
    return [(leak * sum(voices) + (1 - leak) * own) / (1 + n) for n, own in enumerate(voices)]


def sheet(places, labels=""):
    rows = [f"p,1,{name},{place},{labels}" for name, place in zip(NAMES, places, strict=False)]
    return "\n".join(["pair,interaction,speaker,audio,channel,labels", *rows])


@pytest.fixture(
    params=[["a.wav,1", "a.wav,2", "a.wav,3"], ["0.wav,", "1.wav,", "2.wav,"]], ids=["channels", "files"]
)
def places(tmp_path, request):
    heard = microphones(THREE, 0.3, 60)
    lab.audio(tmp_path / "a.wav", *heard)
    for number, samples in enumerate(heard):
        lab.audio(tmp_path / f"{number}.wav", samples)
    lab.grid(tmp_path / "a.TextGrid", dict(zip(NAMES, THREE, strict=True)))
    return request.param


def test_each_of_three_speakers_gets_their_own_speech(tmp_path, places):
    exp = lab.prepare(tmp_path, sheet(places))
    for name, words in zip(NAMES, THREE, strict=True):
        assert lab.agreement(exp, name, words, 60) > 0.97


@pytest.mark.parametrize(
    ("order", "who"), [((2, 1, 0), '"Anna" and "Cara"'), ((1, 2, 0), '"Beth" and "Cara"')]
)
def test_three_speakers_microphones_mixed_up(tmp_path, places, order, who):
    assert len(lab.prepare(tmp_path, sheet(places, "a.TextGrid")).tracks) == 3
    said = lab.refusal(tmp_path, sheet([places[n] for n in order], "a.TextGrid"))
    assert f"{who} seem to be swapped" in said and said.count("study.csv") == 1
    assert '"Anna" is loudest in ' + ("channel 1 of a.wav" if "a.wav" in places[0] else "0.wav") in said


def call(folder, leak, start, end=SECONDS):
    """Beth's file holds only the seconds from `start` to `end`."""
    anna, beth = microphones(TWO, leak)
    lab.audio(folder / "0.wav", anna)
    lab.audio(folder / "1.wav", beth[round(start * RATE) : end * RATE])
    return [(a - start, b - start, word) for a, b, word in TWO[1] if start <= a and b <= end]


def clocks(exp):
    found = review(**review_arguments(exp)).facts.values()
    return [(facts.clock if facts.lined_up else None, facts.clock_basis) for facts in found]


@pytest.mark.parametrize(
    ("leak", "start", "end", "basis", "error"),
    [
        (0.3, 21.3, 230, "sound", 0.02),
        (0, 21.3, 240, "end", 1e-6),
        (0, 0, 200, "start", 0),
        (0, 21.3, 236, "turns", 0.5),
    ],
)
def test_a_participant_who_joins_late(tmp_path, leak, start, end, basis, error):
    beth = call(tmp_path, leak, start, end)
    exp = lab.prepare(tmp_path, sheet(["0.wav,", "1.wav,"]))
    assert clocks(exp) == [(0, basis), (pytest.approx(start, abs=error), basis)]
    anna_track, beth_track = exp.tracks
    assert anna_track.scene == beth_track.scene
    assert beth_track.offset - anna_track.offset == pytest.approx(start, abs=error)
    assert "Files were lined up" in lab.notes(exp)
    assert lab.agreement(exp, "Beth", beth, end - start) > 0.95


def test_each_files_own_labels_show_the_turns(tmp_path):
    for name, words in (("1", call(tmp_path, 0, 101.3, 236)), ("0", TWO[0])):
        lab.grid(tmp_path / f"{name}.TextGrid", {"words": words})
    rows = "p,1,Anna,0.wav,0.TextGrid\np,1,Beth,1.wav,1.TextGrid"
    exp = lab.prepare(tmp_path, f"pair,interaction,speaker,audio,labels\n{rows}")
    assert clocks(exp)[1] == (pytest.approx(101.3, abs=0.5), "turns")


def test_a_calls_transcript_is_moved_to_the_late_file(tmp_path):
    beth = call(tmp_path, 0, 21.3, 230)
    lab.grid(tmp_path / "a.TextGrid", {"Anna": TWO[0], "Beth": [(a + 21.3, b + 21.3, w) for a, b, w in beth]})
    exp = lab.prepare(tmp_path, sheet(["0.wav,", "1.wav,"], "a.TextGrid"))
    assert lab.segments(exp) == TWO[0]
    assert [each[0] for each in lab.segments(exp, "Beth")] == pytest.approx(
        [a for a, _, _ in beth], abs=0.021
    )


def test_the_times_that_broadcast_wavs_state(tmp_path):
    call(tmp_path, 0, 21.3, 236)
    for name, seconds in (("0.wav", 36000), ("1.wav", 36021.3)):
        data = (tmp_path / name).read_bytes()
        chunk = b"bext" + struct.pack("<I338xQ256x", 602, round(seconds * RATE))
        (tmp_path / name).write_bytes(
            b"RIFF" + struct.pack("<I", len(data) + 602) + b"WAVE" + chunk + data[12:]
        )
    assert clocks(lab.prepare(tmp_path, sheet(["0.wav,", "1.wav,"])))[1] == (21.3, "stated")


def test_the_time_that_a_video_states(tmp_path):
    lab.encode(tmp_path / "a.m4a", np.zeros((RATE, 1)))
    lab.encode(tmp_path / "b.m4a", np.zeros((RATE, 1)), creation_time="1970-01-02T00:00:07Z")
    assert (stated_start(tmp_path / "a.m4a"), stated_start(tmp_path / "b.m4a")) == (None, 86407)


def test_unrelated_files_are_not_lined_up(tmp_path):
    call(tmp_path, 0, 0)
    lab.audio(tmp_path / "1.wav", lab.bursts(lab.turns(230, seed=5)[1], 230))
    exp = lab.prepare(tmp_path, sheet(["0.wav,", "1.wav,"]))
    assert clocks(exp) == [(None, "unknown")] * 2 and "taken to start together" in lab.notes(exp)


@pytest.mark.parametrize(
    ("corpus", "leak", "error"), [("digit-dialogues", 0, 0.3), ("phone-calls", 0.1, 0.02)]
)
def test_a_late_start_in_real_speech(real_speech, tmp_path, corpus, leak, error):
    samples = read_samples(sorted((real_speech / corpus).glob("*.flac"))[0]).astype(float)
    anna, beth = (samples + leak * samples[:, ::-1]).T
    lab.audio(tmp_path / "0.wav", anna)
    lab.audio(tmp_path / "1.wav", beth[round(7.3 * RATE) : -2 * RATE])
    assert clocks(lab.prepare(tmp_path, sheet(["0.wav,", "1.wav,"])))[1][0] == pytest.approx(7.3, abs=error)
