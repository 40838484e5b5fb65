"""What is taken from the audio itself: mistakes, channels for `init`, and speech with no labels."""

import re
import shutil
from itertools import pairwise

import numpy as np
import pytest

from kaldi_accom.cli import main
from kaldi_accom.corpus.levels import covered
from kaldi_accom.corpus.segments import Segments
from kaldi_accom.corpus.voice_activity import find_stretches
from kaldi_accom.formats.audio import audio_info, read_samples
from kaldi_accom.formats.textgrid import read_textgrid, write_textgrid
from kaldi_accom.formats.tiers import Tier
from tests.corpus import lab
from tests.corpus.lab import SHEET

SECONDS = 90
WORDS = lab.turns(SECONDS)
APART = SHEET.replace("a.wav,1", "x.wav,").replace("a.wav,2", "y.wav,")


@pytest.fixture(scope="module")
def voices():
    return [lab.bursts(own, SECONDS, seed) for seed, own in enumerate(WORDS)]


@pytest.fixture(params=[0, 0.5], ids=["clean", "partner at -6 dB"])
def folder(tmp_path, voices, request):
    """The same talk in stereo as a.wav, and in x.wav and y.wav. Beth's microphone is set 10 dB lower."""
    anna, beth = voices[0] + request.param * voices[1], (voices[1] + request.param * voices[0]) / 3
    for name, channels in {"a": (anna, beth), "x": (anna,), "y": (beth,)}.items():
        lab.audio(tmp_path / f"{name}.wav", *channels)
    lab.grid(tmp_path / "a.TextGrid", {"Anna - words": WORDS[0], "Beth - words": WORDS[1]})
    return tmp_path


@pytest.fixture(scope="module", params=["phone-calls", "digit-dialogues"])
def leaky(request, real_speech, tmp_path_factory):
    """A real corpus, and a copy with the partner mixed in at -6 dB."""
    source, copy = real_speech / request.param, tmp_path_factory.mktemp("leaky")
    for path in source.glob("*.flac"):
        samples = read_samples(path).astype(np.float32)
        lab.audio(copy / path.name, *((samples + 0.5 * samples[:, ::-1]) / 1.5).T, format="WAV")
        shutil.copyfile(path.with_suffix(".TextGrid"), copy / f"{path.stem}.TextGrid")
    return source, copy


def shift(path, seconds, factor=1):
    tiers = read_textgrid(path)
    write_textgrid(
        path, [Tier(t.name, t.labels, t.start * factor + seconds, t.end * factor + seconds) for t in tiers]
    )


def test_swapped_channels(folder):
    assert len(lab.prepare(folder, SHEET).tracks) == len(lab.prepare(folder, APART).tracks) == 2
    said = lab.refusal(folder, SHEET.replace("wav,1", "wav,right").replace("wav,2", "wav,left"))
    assert "seem to be swapped" in said and said.count("study.csv") == 1
    assert len(lab.prepare(folder, skip_checks="channels").tracks) == 2
    said = lab.refusal(folder, SHEET.replace("a.wav,1", "y.wav,").replace("a.wav,2", "x.wav,"))
    assert "Exchange the rows' `audio`" in said and said.count("study.csv") == 1


def test_one_row_on_the_wrong_channel(folder):
    said = lab.refusal(folder, SHEET.replace("wav,2", "wav,1"))
    assert 'row 3: The words of "Beth" are in channel 2 of a.wav' in said and said.count("study.csv") == 1


def test_the_same_audio_on_both_channels_or_in_both_files(folder, voices):
    lab.audio(folder / "a.wav", sum(voices), sum(voices) / 2)
    assert "The same audio is in channel 1 of a.wav and channel 2" in lab.refusal(folder, SHEET)
    assert len(lab.prepare(folder, SHEET.replace("wav,2", "wav,1")).tracks) == 2
    shutil.copyfile(folder / "x.wav", folder / "y.wav")
    assert "The same audio is in x.wav and y.wav" in lab.refusal(folder, APART)


def test_one_recording_copied_as_another_interaction(folder):
    for suffix in ("wav", "TextGrid"):
        shutil.copyfile(folder / f"a.{suffix}", folder / f"b.{suffix}")
    later = "".join(SHEET.splitlines(True)[1:]).replace(",a.", ",b.").replace("p,1", "p,2")
    assert "a.wav and b.wav hold the same audio" in lab.refusal(folder, SHEET + later)


@pytest.mark.parametrize(("seconds", "words"), [(0.2, "0.20 s after"), (-3, "3.00 s before")])
def test_shifted_labels(folder, seconds, words):
    shift(folder / "a.TextGrid", seconds)
    assert f"come about {words} the speech" in lab.refusal(folder, SHEET)


@pytest.mark.parametrize(("factor", "way"), [(0.999, "earlier"), (1.004, "later")])
def test_drifting_labels(folder, factor, way):
    shift(folder / "a.TextGrid", 0, factor)
    said = lab.refusal(folder, SHEET)
    assert "drift against the audio" in said and f"s {way} with every minute" in said
    assert said.count("study.csv") == 1
    shift(folder / "a.TextGrid", 0, float(re.search(r"their times by (\d\.\d+)", said)[1]))
    assert len(lab.prepare(folder).tracks) == 2


def test_drifting_labels_on_real_speech(real_speech, tmp_path):
    source = real_speech / "digit-dialogues"
    header, *rows = (source / "study.csv").read_text().splitlines()[:3]
    row = lab.read_csv(source / "study.csv")[0]
    for column in ("audio", "labels"):
        shutil.copyfile(source / row[column], tmp_path / row[column])
    shift(tmp_path / row["labels"], 0, 0.999)
    assert "drift against the audio" in lab.refusal(tmp_path, "\n".join([header, *rows]))


@pytest.mark.parametrize("names", [("Anna", "Beth"), ("Cara", "Dora")])
def test_a_pairs_recordings_copied_under_new_names(folder, names):
    for suffix in ("wav", "TextGrid"):
        shutil.copyfile(folder / f"a.{suffix}", folder / f"b.{suffix}")
    copy = "".join(SHEET.splitlines(True)[1:]).replace(",a.", ",b.").replace("p,1", "q,1")
    said = lab.refusal(folder, SHEET + copy.replace("Anna,", f"{names[0]},").replace("Beth,", f"{names[1]},"))
    assert 'b.wav of pair "q" is a copy of a.wav of pair "p"' in said and said.count("study.csv") == 1


def test_one_recorded_speaker_may_be_played_to_several_partners(folder):
    shutil.copyfile(folder / "x.wav", folder / "x2.wav")
    lab.audio(folder / "z.wav", lab.bursts(WORDS[1], SECONDS, 7))
    rows = "p,1,Anna,x.wav\np,1,Beth,y.wav\nq,1,Anna,x2.wav\nq,1,Cara,z.wav"
    assert len(lab.prepare(folder, f"pair,interaction,speaker,audio\n{rows}").tracks) == 4


def test_another_recordings_labels(folder):
    lab.grid(
        folder / "a.TextGrid", dict(zip(("Anna - words", "Beth - words"), lab.turns(SECONDS, 1), strict=True))
    )
    assert "may be another recording's" in lab.refusal(folder, SHEET)


def test_digital_silence(folder, voices):
    lab.audio(folder / "a.wav", *(np.where(np.abs(each) > 20, each, 0) for each in voices))
    assert lab.segments(lab.prepare(folder, SHEET)) == WORDS[0]
    lab.audio(folder / "a.wav", voices[0], 0 * voices[1])
    assert "lie over silence in channel 2" in lab.refusal(folder)


def test_loose_turns_and_a_few_keywords_raise_no_alarm(folder):
    starts = sorted((start, who) for who, own in enumerate(WORDS) for start, _, _ in own)
    changes = [now for now, before in zip(starts, [(0, None), *starts], strict=False) if now[1] != before[1]]
    loose = [(who, (a - 0.2, b - 0.2, "some long turn")) for (a, who), (b, _) in pairwise(changes)]
    for tiers in ([[span for who, span in loose if who == n] for n in (0, 1)], [own[::6] for own in WORDS]):
        lab.grid(folder / "a.TextGrid", {"Anna - words": tiers[0], "Beth - words": tiers[1]})
        assert len(lab.segments(lab.prepare(folder, SHEET))) == len(tiers[0])


def test_init_and_check_on_real_speech(leaky, tmp_path, capsys):
    source, copy = leaky
    for path in [*source.glob("*.flac"), *source.glob("*.TextGrid")]:
        (tmp_path / path.name).symlink_to(path)
    truth = lab.read_csv(source / "study.csv")
    columns = [name for name in truth[0] if name not in ("pair", "interaction")]
    for folder in (tmp_path, copy):
        assert main(["init", str(folder)]) == 0
        drafted = lab.read_csv(folder / "study.csv")
        assert [[row[c] for c in columns] for row in drafted] == [[row[c] for c in columns] for row in truth]
        assert [row["interaction"] for row in drafted] == [row["interaction"] for row in truth]
        assert main(["init", str(folder)]) == 2 and "never overwritten" in capsys.readouterr().err
        assert len(lab.prepare(folder, (source / "study.csv").read_bytes()).tracks) == len(truth)
        (folder / "study.csv").unlink()


def test_stretches_go_to_their_speaker_on_real_speech(leaky):
    source, copy = leaky
    rows = lab.read_csv(source / "study.csv")[:2]
    (copy / "bare.csv").write_text(
        "\n".join(",".join(list(row)[:5]) for row in [rows[0], *(r.values() for r in rows)])
    )
    exp = lab.prepare(copy / "bare.csv")
    times, tiers = (
        np.arange(0, 100, 0.01),
        {tier.name: tier for tier in read_textgrid(source / rows[0]["labels"])},
    )
    spoken = [tiers[row["tier"]] for row in rows]
    truth = [covered([Segments.of(t.start, t.end)[np.array(t.labels) != ""]], times) for t in spoken]
    for row, own in zip(rows, truth, strict=True):
        start, end, _ = zip(*lab.segments(exp, row["speaker"]), strict=True)
        found = covered([Segments.of(start, end)], times)
        partners = (truth[0] | truth[1]) & ~own
        assert np.max(np.subtract(end, start)) < 1.001
        assert partners[found].mean() < 0.02 and own[found].mean() > 0.9 and found[own].mean() > 0.55
    assert "voice-activity detector" in lab.notes(exp)


def test_stretches_from_a_file_for_each_speaker(folder):
    exp = lab.prepare(folder, "pair,interaction,speaker,audio\np,1,Anna,x.wav\np,1,Beth,y.wav")
    for speaker, words in zip(("Anna", "Beth"), WORDS, strict=True):
        assert lab.agreement(exp, speaker, words, SECONDS) > 0.97


def test_a_partner_who_hardly_speaks_takes_none_of_the_speech(real_speech, tmp_path):
    path, reader = (
        str(tmp_path / "a.wav"),
        read_samples(real_speech / "readers" / "r118.ogg", lab.RATE, end=60),
    )
    lab.audio(path, reader, lab.bursts([(0, 0.5)], 60))
    alone, beside = (
        find_stretches([(path, channel) for channel in channels], {path: audio_info(path)}, 0, 60)[0]
        for channels in ([0], [0, 1])
    )
    assert np.sum(beside.end - beside.start) > 0.97 * np.sum(alone.end - alone.start) > 30


def test_init_pairs_files_with_their_labels(folder, voices):
    (folder / "wav").mkdir()
    (folder / "x.wav").rename(folder / "wav" / "talk 9_mic2.wav")
    (folder / "y.wav").rename(folder / "wav" / "talk 9_mic1.wav")
    lab.grid(folder / "talk 9.TextGrid", {"transcript - Anna": WORDS[0], "transcript - Beth": WORDS[1]})
    lab.audio(folder / "talk 10.wav", sum(voices), sum(voices))
    lab.grid(folder / "talk 10.TextGrid", {"Anna - word": WORDS[0], "Beth - word": WORDS[1]})
    (folder / "a.TextGrid").unlink()
    (folder / "a.lab").write_text("just a transcript\n")
    (folder / "._a.wav").write_text("left by macOS")
    assert main(["init", str(folder)]) == 0
    assert (folder / "study.csv").read_text().splitlines()[1:] == [
        "a,1,a_A,a.wav,1,,",
        "a,1,a_B,a.wav,2,,",
        "Anna_Beth,9,Anna,wav/talk 9_mic2.wav,1,talk 9.TextGrid,transcript - Anna",
        "Anna_Beth,9,Beth,wav/talk 9_mic1.wav,1,talk 9.TextGrid,transcript - Beth",
        "Anna_Beth,10,Anna,talk 10.wav,1,talk 10.TextGrid,Anna - word",
        "Anna_Beth,10,Beth,talk 10.wav,1,talk 10.TextGrid,Beth - word",
    ]
