"""The phonetic tables of whole studies."""

import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

import kaldi_accom
from benchmarks.phonetic import errors
from kaldi_accom.corpus.simulation import simulate
from kaldi_accom.replication.entrainment.findings import MEASURES
from tests.helpers import NAMES, changed_copy, edit_sheet, study

FEATURES = {"pitch", "pitch_range", "intensity", "rate", "vowel_duration", "f1", "f2"}
SECONDS = 40


def analyse(sheet, folder, **settings):
    return study(sheet, folder, phonetic=True, robustness=False, score_tiers=False, components=1, **settings)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("small"), pairs=4, interactions=1, seconds=SECONDS)


@pytest.fixture(scope="module")
def plain(small, tmp_path_factory):
    return analyse(small, tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    plants = ["pitch,size=1,speaker=A,pair=1", "rate,size=1,speaker=A,pair=2"]
    corpus = tmp_path_factory.mktemp("corpus")
    sheet = simulate(corpus, pairs=2, interactions=1, seconds=600, sample_rate=8000, plant=plants)
    return analyse(sheet, tmp_path_factory.mktemp("planted"))


def test_a_planted_feature_is_found_and_no_other(planted):
    found = planted["measures"].query("verdict in ('converges', 'diverges')")
    moved = {("A1", "pitch"), ("A2", "rate"), ("A2", "vowel_duration")}
    assert {("A1", "pitch"), ("A2", "rate")} <= set(zip(found.speaker, found.measure, strict=True)) <= moved
    approaches = planted["phonetic"].query("measure == 'approach' and finding == 'entrains'")
    assert list(approaches.q) == pytest.approx(list(found.q))


def test_a_change_has_a_size_a_unit_and_a_direction(planted):
    (row,) = planted["changes"].query("speaker == 'A1' and measure == 'pitch'").itertuples()
    words = planted["phonetic_words"].query("pair == 'pair1' and used_in_verdict")
    own, theirs = (words[words.speaker == name] for name in ("A1", "B1"))
    assert (row.unit, row.toward, row.verdict) == ("semitones", "toward", "converges")
    assert [row.late, row.early] == pytest.approx(
        np.polyval(np.polyfit(own.time, own.pitch, 1), [600, 0]), abs=0.4
    )
    assert row.partner_value == pytest.approx(theirs.pitch.mean(), abs=0.4)
    assert row.change_low < row.change == pytest.approx(row.late - row.early) and row.change < row.change_high


def test_pitch_and_formants_are_the_synthesizers(plain):
    pitch, formants = errors(plain, seed=0, seconds=SECONDS)
    assert np.median(pitch) < 0.25 and np.mean(pitch < 0.5) > 0.85
    assert (np.median(formants, axis=0) < 0.05).all()


def test_the_vowel_chart_has_the_medians_of_the_tokens(plain):
    vowels = plain["phonetic_vowels"].query("used_in_verdict").groupby(["speaker", "vowel"]).f2_hz.median()
    chart = plain["vowel_changes"].dropna().set_index(["partner", "vowel"]).f2_partner
    assert len(chart) > 20 and list(chart) == pytest.approx(list(vowels[chart.index]), rel=0.01)


def test_each_measure_stands_once(plain):
    table = plain["phonetic"]
    assert not table.duplicated([*NAMES, "feature", "measure"]).any()
    assert table.groupby(["feature", "measure"]).ngroups == len(FEATURES) * len(MEASURES)
    assert set(table[table.speaker.fillna("") == ""].measure) == {
        "proximity",
        "convergence",
        "synchrony",
        "turn_convergence",
    }
    assert {"sex", "group"} < set(plain["phonetic_words"])


def test_formants_that_a_shared_channel_could_make_alike_are_not_tested(plain):
    rows = plain["phonetic"].query("feature in ('f1', 'f2') and measure == 'proximity'")
    assert set(rows.finding) == {"not tested"} and rows.value.notna().all()


def test_the_words_are_those_of_the_holistic_verdict(plain):
    ours, theirs = (plain[name].sort_values(["speaker", "time"]) for name in ("phonetic_words", "words"))
    assert list(ours.used_in_verdict) == list(theirs.used_in_verdict) == list(ours.turn.notna())
    assert ours.overlapped.any() and not ours.used_in_verdict[ours.overlapped].any()


def test_no_number_depends_on_names_or_the_order_of_rows(small, plain, tmp_path):
    def renamed(sheet):
        names = {name: f"s{9 - n}" for n, name in enumerate(sheet.speaker)}
        return sheet.assign(
            speaker=sheet.speaker.map(names),
            pair="p" + sheet.speaker.str[1].map(dict(zip("1234", "dbca", strict=True))),
        )[::-1]

    other = analyse(edit_sheet(small.parent, tmp_path / "study.csv", renamed), tmp_path / "exp")
    numbers = {"phonetic": ["value", "effect", "p"], "phonetic_overall": ["p"], "measures": ["slope", "q"]}
    for name, columns in (
        numbers | {"measures_overall": ["estimate", "p"], "changes": ["early", "change_low"]}
    ).items():
        np.testing.assert_allclose(
            *(np.sort(own[name][columns], 0) for own in (plain, other)), 1e-5, 1e-9, err_msg=name
        )


def test_non_partners_are_matched_on_sex_and_task(small, plain, tmp_path):
    def counts(tables):
        return list(tables["phonetic"].query("measure == 'proximity' and feature == 'rate'").n)

    def by_task(sheet):
        return sheet.drop(columns="sex").assign(Task=np.where(sheet.pair < "pair3", "map", "maze"))

    assert counts(plain) == [4, 4, 6, 6]  # women, men, and two mixed pairs: four of each sex
    tables = analyse(edit_sheet(small.parent, tmp_path / "study.csv", by_task), tmp_path / "exp")
    assert counts(tables) == [0, 0, 2, 2]
    assert "no matched non-partners" in set(tables["phonetic"].note)


def test_one_mono_track_gives_the_same_pitch(small, plain, tmp_path):
    folder = shutil.copytree(small.parent, tmp_path / "corpus")
    samples, rate = soundfile.read(folder / "pair3_1.wav")
    soundfile.write(folder / "pair3_1.wav", samples.sum(1), rate)
    sheet = edit_sheet(
        folder, tmp_path / "study.csv", lambda rows: rows[rows.pair == "pair3"].assign(channel=1)
    )
    mono, stereo = (
        tables["phonetic_turns"].query("pair == 'pair3'").pitch.to_numpy()
        for tables in (analyse(sheet, tmp_path / "exp", crosstalk_db=20), plain)
    )
    assert mono == pytest.approx(stereo, abs=0.25)


def test_speech_without_labels_has_no_rate_and_needs_no_controls(small, tmp_path):
    sheet = edit_sheet(
        small.parent,
        tmp_path / "study.csv",
        lambda rows: rows[:2].drop(columns=["labels", "tier", "phone_tier"]),
    )
    table = analyse(sheet, tmp_path / "exp", controls=False)["phonetic"]
    assert set(table.feature) == {"pitch", "pitch_range", "intensity"}
    assert table.query("measure == 'convergence'").finding.eq("not tested").all()


def test_a_group_has_rows_for_each_two_members(tmp_path):
    tables = analyse(simulate(tmp_path / "corpus", "groups", pairs=1, seconds=60), tmp_path / "exp")
    rows = tables["phonetic"].query("feature == 'pitch'").groupby("measure")
    assert rows.size().to_dict() == {
        name: 6 if name in ("approach", "turn_proximity", "turn_synchrony") else 3 for name in MEASURES
    }
    assert not rows.get_group("synchrony").duplicated(["speaker", "partner"]).any()


def test_shadowing_gives_the_difference_in_distance_word_by_word(tmp_path):
    options = {
        "models": 1,
        "shadowers": 3,
        "controls": 0,
        "conditions": 1,
        "words": 12,
        "plant": "converge,size=0.9",
    }
    sheet = simulate(tmp_path / "corpus", "shadowing", **options)
    tables = kaldi_accom.run(
        "shadowing", sheet, tmp_path / "exp", nj=1, stop_stage=4, settings={"robustness": False}
    )
    assert {"duration", "pitch_by_word", "duration_by_word", "f2_by_word"} < set(tables["measures"].measure)
    words = (
        tables["phonetic_words"]
        .astype({"interaction": str})
        .pivot(index="word", columns=["speaker", "interaction"], values="pitch")
    )
    before, after = ((words["S1", when] - words["M1", "pretest"]).abs().mean() for when in ("pretest", "1"))
    (row,) = tables["changes"].query("speaker == 'S1' and measure == 'pitch'").itertuples()
    assert (row.distance_before, row.difference_in_distance) == pytest.approx(
        (before, before - after), abs=0.1
    )


def test_one_swinging_gain_is_not_entrainment(real_speech, tmp_path):
    def swing(samples):
        return (
            samples * 10 ** ((6 * np.sin(2 * np.pi * np.arange(len(samples)) / 8000 / 30) - 6) / 20)[:, None]
        )

    tables = analyse(
        changed_copy(real_speech / "digit-dialogues", tmp_path / "corpus", swing), tmp_path / "exp"
    )
    rows = pd.concat(tables[name] for name in ("phonetic", "phonetic_overall", "following")).query(
        "feature == 'intensity'"
    )
    assert rows.query("measure == 'turn_synchrony'").value.median() > 0.3
    assert not rows.finding.isin(["entrains", "disentrains", "follows"]).any()


def test_real_calls_give_all_that_needs_no_phone_tier(real_speech, tmp_path):
    table = analyse(real_speech / "phone-calls", tmp_path)["phonetic"]
    assert set(table.feature) == {"pitch", "pitch_range", "intensity", "rate"}
    assert set(table.measure) == set(MEASURES) and table.value.notna().all()
