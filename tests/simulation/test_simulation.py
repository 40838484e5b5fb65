"""What is planted is measured back from the files, without the studies' help."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from benchmarks.monologue import speech
from kaldi_accom.cli import main
from kaldi_accom.corpus.simulation import Plant, simulate
from kaldi_accom.corpus.simulation.designs import choose_design
from kaldi_accom.corpus.simulation.dialogue import converse
from kaldi_accom.corpus.simulation.speakers import generator, new_pair
from kaldi_accom.errors import InputError
from kaldi_accom.formats.textgrid import read_textgrid

SMALL = {"pairs": 1, "interactions": 1, "seconds": 30}


def spoken(path):
    return {
        tier.name: pd.DataFrame({"label": tier.labels, "start": tier.start, "end": tier.end}).query(
            "label != ''"
        )
        for tier in read_textgrid(path)
    }


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples)))


def inside(words, n_samples, rate, margin=0.0):
    mask = np.zeros(n_samples, bool)
    for word in words.itertuples():
        mask[max(0, round((word.start - margin) * rate)) : round((word.end + margin) * rate)] = True
    return mask


def test_the_seed_decides_the_files_and_added_pairs_change_none(tmp_path):
    def audio(name, **options):
        return simulate(tmp_path / name, **SMALL | options).with_name("pair1_1.wav").read_bytes()

    assert audio("a") == audio("b", pairs=2) != audio("c", seed=1)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_labels_say_where_the_speech_is(tmp_path, rate):
    simulate(tmp_path, sample_rate=rate, **SMALL)
    samples, found = soundfile.read(tmp_path / "pair1_1.wav")
    assert (found, samples.shape) == (rate, (30 * rate, 2))
    tiers = spoken(tmp_path / "pair1_1.TextGrid")
    for channel, speaker in zip(samples.T, ("A1", "B1"), strict=True):
        words, phones = tiers[f"{speaker} - words"], tiers[f"{speaker} - phones"]
        assert -35 < decibels(channel[inside(words, len(channel), rate)]) < -20
        assert decibels(channel[~inside(words, len(channel), rate, 0.01)]) == pytest.approx(-72, abs=0.2)
        assert set(words.start) <= set(phones.start) and set(words.end) <= set(phones.end)


def test_confounds_change_the_channel_as_documented(tmp_path):
    def last_seconds(name, plant):
        samples, _ = soundfile.read(simulate(tmp_path / name, plant=plant, **SMALL).with_name("pair1_1.wav"))
        return samples[-8 * 16000 :, 0]

    def band(samples, low, high):
        return decibels(abs(np.fft.rfft(samples))[8 * low : 8 * high])

    plain = last_seconds("plain", "none")
    # Turns in the last 8 seconds begin from 60% to 100% of the way through.
    assert 7 < decibels(plain) - decibels(last_seconds("gain", "gain")) < 12
    assert decibels(last_seconds("noise", "noise")[-800:]) == pytest.approx(-38, abs=0.5)
    tilted = last_seconds("tilt", "tilt")
    slope = (
        band(tilted, 1800, 2200) - band(plain, 1800, 2200) - band(tilted, 450, 550) + band(plain, 450, 550)
    )
    assert 3.5 < abs(slope) < 6
    thin = last_seconds("highpass", "highpass,size=3")
    assert band(plain, 150, 250) - band(thin, 150, 250) > 8
    assert band(thin, 2000, 3000) == pytest.approx(band(plain, 2000, 3000), abs=0.1)


def test_a_plant_moves_only_its_own_traits():
    own, partner = new_pair(0, 3)
    halfway = own.voice_toward(partner, {"pitch": 1.0}, 0.5, generator())
    assert halfway.pitch == pytest.approx((own.voice.pitch + partner.voice.pitch) / 2)
    assert (halfway.rate, halfway.tract) == (own.voice.rate, own.voice.tract)
    begun, ended = (own.voice_toward(partner, {"diverge": 1.0}, progress, generator()) for progress in (0, 1))
    assert begun.vowels == pytest.approx(partner.voice.vowels)
    assert ended.vowels == pytest.approx(own.voice.vowels)


def test_truth_lists_tested_interactions_and_steps_add_up(tmp_path):
    plants = ["step,size=0.2,speaker=A", Plant("noise", pair="pair1", interaction=3, speaker="B1")]
    simulate(tmp_path, pairs=1, interactions=3, seconds=5, plant=plants)
    truth = pd.read_csv(tmp_path / "truth.csv")
    assert list(truth.interaction) == [2, 2, 3, 3]
    assert list(truth.planted) == ["step", "none", "step", "noise"]
    assert list(truth.size_step) == [0.2, 0, 0.4, 0]


def test_only_the_demo_has_plants_unasked():
    assert choose_design("dialogue", {"seed": 3}, paper=False).plant
    assert not choose_design("dialogue", {"pairs": 4}, paper=False).plant
    assert not choose_design("dominoes", {}, paper=True).plant


def test_dominoes_chain_and_turn_taking(tmp_path):
    options = {"pairs": 1, "words": 300, "sample_rate": 8000, "plant": "turn_taking,size=-0.3,speaker=B"}
    sheet = pd.read_csv(simulate(tmp_path, "dominoes", posttest=True, **options))
    assert list(sheet.interaction.unique()) == ["pretest", "1", "posttest"]
    tiers = spoken(tmp_path / "pair1_1.TextGrid")
    read = spoken(tmp_path / "A1_pretest.TextGrid")["A1 - words"].label
    assert sorted(read) == sorted([*tiers["A1 - words"].label, *tiers["B1 - words"].label])
    first, second = (tiers[f"{name} - phones"].to_numpy().reshape(150, 4, 3) for name in ("A1", "B1"))
    assert (first[:, 2:, 0] == second[:, :2, 0]).all()
    for delays, planted in (second[:, 1, 1] - first[:, 3, 1], -0.3), (first[1:, 1, 1] - second[:-1, 3, 1], 0):
        assert delays[-50:].mean() / delays[:50].mean() - 1 == pytest.approx(planted, abs=0.08)


def test_repetition_keeps_as_many_utterances_as_asked(tmp_path):
    sheet = pd.read_csv(simulate(tmp_path, "repetition", speakers=4, texts=2, utterances=25))
    assert len(sheet) == len(list(tmp_path.glob("*.wav"))) == 25
    assert sheet.groupby("set").speaker.nunique().to_dict() == {"test": 2, "train": 2}


def test_a_follower_takes_up_the_leaders_turn_at_the_planted_lag():
    planted = {0: {}, 1: {"follow": 0.8, "lag": 3}}
    leader, follower = (
        pd.Series([turn.voice.pitch for _, turn in channel.turns])
        for channel in converse(new_pair(0, 1), planted, 900, generator())
    )
    profile = [follower.corr(leader.shift(lag - 1)) for lag in range(-2, 7)]
    assert (np.argmax(profile) - 2, max(profile)) == (3, pytest.approx(0.8, abs=0.08))


def test_a_groups_member_moves_toward_the_one_named_and_the_labs_values_show_it(tmp_path):
    options = {"pairs": 2, "seconds": 200, "sample_rate": 8000, "values": True, "outcome": True}
    plants = ["vot,size=0,pair=1,speaker=A", "converge,size=1,pair=1,speaker=B,toward=A"]
    sheet = pd.read_csv(simulate(tmp_path, "groups", plant=plants, **options))
    assert soundfile.info(tmp_path / "pair1_1.wav").channels == 3
    assert pd.read_csv(tmp_path / "truth.csv").toward.fillna("").tolist() == ["B1", "A1", "", "", "", ""]
    assert sheet.groupby("pair").success.first().tolist() == pytest.approx([50 + 100 / 3, 50], abs=8)
    values = pd.read_csv(tmp_path / "vot.csv")
    values["vot"] = values.vot_ms - values.label.map({"P": 58, "T": 70, "K": 80})
    target, mover = (values[values.speaker == name] for name in ("A1", "B1"))
    first, last = np.polyval(np.polyfit(mover.start, mover.vot, 1), [0, 200]) - target.vot.mean()
    assert abs(first) > 18 and abs(last) < 7


def test_a_shadowing_corpus_is_the_sheet_that_init_drafts(tmp_path):
    sizes = {"models": 2, "shadowers": 4, "controls": 1, "words": 4, "sample_rate": 8000}
    sheet = simulate(tmp_path, "shadowing", plant=["converge,condition=c2", "tire,speaker=C"], **sizes)
    truth = pd.read_csv(tmp_path / "truth.csv")
    assert truth.planted.tolist() == ["none", "none", "converge", "converge", "tire"]
    assert main(["check", str(tmp_path)]) == 0
    written = pd.read_csv(sheet)[["audio", "speaker", "interaction", "text", "labels"]]
    sheet.unlink()
    assert (
        main(["init", str(tmp_path), "--study", "shadowing", "--pattern", "{speaker}/{interaction}/{text}"])
        == 0
    )
    assert set(pd.read_csv(sheet)[written.columns].itertuples(False)) == set(written.itertuples(False))


def test_speech_has_the_length_asked_for():
    samples = speech(2.5, 22050, seed=1)
    assert (samples.dtype, samples.shape) == (np.int16, (55125,))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--plant converges", 'no "converges"'),
        ("--plant pitch,size=0,5", "each at most once"),
        ("--plant pitch,size=nan", "from -1 to 1"),
        ("--plant pitch,pair=9", "matches no speaker"),
        ("--plant turn_taking", 'no "turn_taking"'),
        ("--plant converge,toward=A", "another member's letter"),
        ("--plant follow,lag=0", "only `follow` has a lag"),
        ("--seconds 1e9", "--seconds must be"),
        ("--words 10", "has no --words"),
        ("--study repetition --utterances 999", "has only 160"),
    ],
)
def test_a_bad_option_is_named_and_leaves_no_file(tmp_path, capsys, words, message):
    assert main(["simulate", str(tmp_path), *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "study.csv").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        simulate(tmp_path)
    assert (tmp_path / "study.csv").read_text() == "mine"
