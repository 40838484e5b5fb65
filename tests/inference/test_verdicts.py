"""Inference on synthetic token scores that wander, with no measure behind them."""

import numpy as np
import pandas as pd
import pytest

from kaldi_accom.inference.moves import SHIFT, estimate_moves
from kaldi_accom.inference.power import Pilot, forecast
from kaldi_accom.inference.scores import Compared, TokenScores
from kaldi_accom.inference.verdicts import judge

TOKENS, STRANGERS = 200, tuple("abcdefghijkl")
ALONG = np.linspace(0, 1, TOKENS)


def moves(rng, speaker, partner, pair, slope=0.0, drift=0.0, heard=True):
    """Every column wanders by 0.05 over the interaction. `drift` is a further slope for each."""
    slopes = rng.normal(0, 0.05, 1 + len(STRANGERS)) + drift + slope * np.eye(1 + len(STRANGERS))[0]
    toward = np.outer(ALONG, slopes) + rng.normal(0, 0.1, (TOKENS, len(slopes)))
    zeros, order = np.zeros(TOKENS, int), np.arange(TOKENS)
    scores = TokenScores(zeros, order, ALONG, order % 5, np.ones(TOKENS), toward)
    return estimate_moves(scores, Compared(pair, speaker, ("1",), (partner,), STRANGERS, heard=heard))


def pairs(rng, count, slopes=(0, 0)):
    sides = [
        (f"{a}{n}", f"{b}{n}", str(n), s)
        for n in range(count)
        for a, b, s in zip("AB", "BA", slopes, strict=True)
    ]
    return pd.concat(moves(rng, *side) for side in sides)


def main(verdicts):
    return verdicts.overall.query("kind == 'main'").iloc[0]


def test_a_slope_is_that_of_weighted_least_squares_with_an_intercept_for_each_label():
    rng = np.random.default_rng(0)
    label, weight, toward = rng.integers(4, size=TOKENS), rng.random(TOKENS), rng.normal(size=(TOKENS, 3))
    scores = TokenScores(np.zeros(TOKENS, int), np.arange(TOKENS), 7 + 60 * ALONG, label, weight, toward)
    row = estimate_moves(scores, Compared("1", "A", ("1",), ("B",), ("C", "D"))).iloc[0]
    root = np.sqrt(weight)[:, None]
    expected = np.linalg.lstsq(np.c_[ALONG, np.eye(4)[label]] * root, toward * root)[0][0]
    assert [row["value"], *row["null"]] == pytest.approx(expected)


def test_wander_does_not_raise_the_level_and_intervals_cover():
    speakers = judge(pairs(np.random.default_rng(1), 300, (0, 0.3))).speakers
    still, moved = speakers[::2], speakers[1::2]
    assert 0.01 < (still["p"] < 0.05).mean() < 0.07
    assert ((moved["ci_low"] < 0.3) & (moved["ci_high"] > 0.3)).mean() > 0.9
    assert ((speakers["p"] < 0.05) == (speakers["ci_low"] * speakers["ci_high"] > 0)).all()


def test_a_move_of_the_size_detectable_is_found_about_four_times_in_five():
    rng = np.random.default_rng(2)
    size = judge(pairs(rng, 100, (0, 1))).speakers["detectable"].median()
    found = judge(pairs(rng, 100, (0, size))).speakers["verdict"][1::2] == "converges"
    assert 0.7 < found.mean() < 0.92


def test_a_shared_speaker_is_reported_apart_from_those_who_face_them():
    rng = np.random.default_rng(3)
    rows = [moves(rng, *side) for n in "12345" for side in ((n, "host", n, 0.3), ("host", n, n))]
    verdicts = judge(pd.concat(rows))
    assert main(verdicts)["verdict"] == "converges" and main(verdicts)["estimate"] == pytest.approx(
        0.3, abs=0.06
    )
    host = verdicts.overall.query("kind == 'shared speaker'")
    assert host[["speaker", "verdict"]].to_numpy().tolist() == [["host", "no evidence"]]


def test_a_drift_that_all_shadowers_share_is_counted_once():
    rng, found = np.random.default_rng(4), 0
    for _ in range(15):
        drift = rng.normal(0, 0.2, 1 + len(STRANGERS))
        found += (
            main(judge(pd.concat(moves(rng, n, "model", n, drift=drift) for n in "ABCDEFGHIJKL")))["p"] < 0.05
        )
    assert found <= 2  # as independent speakers, about half


def test_a_control_group_is_subtracted_even_if_it_serves_two_models():
    rng = np.random.default_rng(5)
    rows = [moves(rng, f"S{n}", f"M{n % 2}", f"S{n}", 0.5) for n in range(8)]
    rows += [moves(rng, f"C{n}", f"M{m}", f"C{n} M{m}", 0.2, heard=False) for n in range(6) for m in range(2)]
    verdicts = judge(pd.concat(rows))
    assert verdicts.overall["kind"].tolist() == ["main"]
    assert main(verdicts)["estimate"] == pytest.approx(0.3, abs=0.06)


def test_the_studys_interval_grows_when_pairs_differ():
    rng = np.random.default_rng(6)
    alike = main(judge(pairs(rng, 8, (0.2, 0.2))))
    unlike = main(judge(pd.concat(moves(rng, f"A{n}", f"B{n}", str(n), 1.6 * (n == 0)) for n in range(8))))
    assert alike["verdict"] == "converges" and unlike["verdict"] == "no evidence"


def shifts(size, away, resemblance):
    """Nine pairs' verdicts, if everybody's move from a pre-test has this size and these signs of a room."""
    rows = pairs(np.random.default_rng(9), 9, (size, size)).query("effect == 'steady'")
    return judge(rows.assign(effect=SHIFT, away=away, resemblance=resemblance))


@pytest.mark.parametrize(
    ("size", "away", "verdict"),
    [(-0.1, 0.4, "diverges"), (0.1, 0.6, "converges")],
    ids=["a room that was only in the pre-test", "a room that stays"],
)
def test_a_room_that_every_pair_shares_is_no_finding_of_the_study(size, away, verdict):
    assert main(shifts(size, away, resemblance=0.12))["verdict"] == "drifts"
    assert main(shifts(size, away, resemblance=0))["verdict"] == verdict


def test_a_lasting_room_calls_no_speaker_and_hides_no_move_that_is_all_toward_the_partner():
    assert "converges" not in set(shifts(0.25, 0.8, resemblance=0.3).speakers["shift_verdict"])
    assert (shifts(0.25, 0.25, resemblance=0.3).speakers["shift_verdict"] == "converges").mean() > 0.8


def test_recordings_that_all_change_a_little_alike_are_no_slope_of_the_study():
    rows = pairs(np.random.default_rng(9), 9, (0.06, 0.06))
    assert [main(judge(rows.assign(alike=alike)))["verdict"] for alike in (0, 0.04)] == [
        "converges",
        "drifts",
    ]


def test_a_measure_that_knows_no_resemblance_keeps_its_finding():
    assert main(shifts(0.1, 0.6, resemblance=np.inf))["verdict"] == "converges"


def test_the_one_who_moved_more_is_named_with_an_interval():
    leaders = judge(pairs(np.random.default_rng(7), 4, (0.2, 0.8))).leaders
    assert leaders["moved_more"].tolist() == ["B0", "B1", "B2", "B3"]
    assert ((leaders["ci_low"] < 0.6) & (leaders["ci_high"] > 0.6)).sum() >= 3


def test_a_forecast_from_a_pilot_is_what_a_study_like_it_finds():
    rng = np.random.default_rng(8)
    pilot = Pilot(judge(pairs(rng, 7)).speakers["se"], minutes=5, pairs=7)
    found = pd.concat(judge(pairs(rng, 7, (0, 0.18))).speakers[1::2] for _ in range(15))["verdict"]
    assert forecast(0.18, 7, 5, pilot=pilot).speaker_power == pytest.approx(
        (found == "converges").mean(), abs=0.12
    )


def test_more_pairs_help_the_study_and_more_minutes_help_a_speaker():
    plain, more_pairs, more_minutes = (forecast(0.1, *size, movers=1) for size in ((10, 2), (40, 2), (10, 8)))
    assert more_pairs.study_detectable == pytest.approx(plain.study_detectable / 2, rel=0.1)
    assert more_minutes.speaker_detectable < 0.75 * plain.speaker_detectable
    assert forecast(plain.speaker_detectable, 10, 2, movers=1).speaker_power == pytest.approx(0.8, abs=0.02)
    assert forecast(0.2, 10, 2, movers=0.5).study_power < plain.study_power
