"""The measures of single values through the shared inference, on made-up numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kaldi_accom.corpus.tokens import Tokens
from kaldi_accom.inference.findings import as_one_family
from kaldi_accom.inference.line import along_line
from kaldi_accom.inference.moves import estimate_moves
from kaldi_accom.inference.scores import Compared
from kaldi_accom.inference.verdicts import judge
from kaldi_accom.measures.features import DURATION, INTENSITY, PITCH
from kaldi_accom.measures.values import Level, Pattern, without_frames

WORDS = [f"word{n}" for n in range(60)]
PARTS = ("pretest", "posttest")


def speech(interaction, values, feature=PITCH, labels=WORDS):
    start = np.arange(len(labels), dtype=float)
    words = replace(Tokens.at(labels, start, start + 0.5), values={feature.name: np.asarray(values)})
    return without_frames("", interaction, words, words.take(slice(0)))


def moves(measure, name, before, after, partner, strangers=(), pair=None, heard=True, partner_name="model"):
    own = [speech(*each, measure.feature) for each in zip(PARTS, (before, after), strict=True)]
    profiles = [measure.profile(speech("pretest", each, measure.feature)) for each in (partner, *strangers)]
    names = tuple(f"stranger{n}" for n in range(len(strangers)))
    who = Compared(pair or name, name, PARTS, (partner_name,), names, heard=heard)
    return estimate_moves(measure.score(own, profiles[:1], profiles[1:]), who)


def shadowing(measure, change, seed=0):
    """Twelve people and one model. `change` takes a speaker's values and the model's."""
    rng = np.random.default_rng(seed)
    usual = rng.normal(0, 1, len(WORDS))
    model, *voices = 20 + usual + rng.normal(0, 4, (13, 1)) + rng.normal(0, 1, (13, len(WORDS)))
    noise = rng.normal(0, 0.7, (2, 12, len(WORDS)))
    before = voices + noise[0]
    tables = [
        moves(
            measure,
            f"S{n}",
            before[n],
            change(voices[n], model) + noise[1, n],
            model,
            np.delete(before, n, 0),
        )
        for n in range(12)
    ]
    return judge(pd.concat(tables))


@pytest.mark.parametrize("measure", [Level(PITCH), Pattern(PITCH, by_word=True)], ids=["level", "by word"])
def test_a_planted_share_is_recovered(measure):
    overall = shadowing(measure, lambda own, model: own + 0.3 * (model - own)).overall.iloc[0]
    assert overall.verdict == "converges" and overall.estimate == pytest.approx(0.3, abs=0.07)


@pytest.mark.parametrize(
    ("measure", "change"),
    [
        (Level(PITCH), lambda own, model: own + 4),
        (Level(DURATION), lambda own, model: 0.6 * own),
        (Pattern(PITCH, by_word=True), lambda own, model: 0.6 * own),
    ],
    ids=["all rise", "all speed up", "all flatten"],
)
def test_a_change_that_everybody_makes_is_no_finding(measure, change):
    verdicts = shadowing(measure, change)
    assert set(verdicts.overall.verdict) == {"no evidence"}
    assert not verdicts.speakers.shift_verdict.isin(["converges", "diverges"]).any()


def test_a_drift_in_which_words_are_said_is_no_change():
    rng, along = np.random.default_rng(3), np.linspace(0, 1, 400)
    high, measure = rng.random(400) < along, Level(PITCH)
    own = speech("1", 3 * high + 2 * along + rng.normal(0, 0.3, 400), labels=np.where(high, "really", "so"))
    scores = measure.score([own], [measure.profile(speech("1", np.full(len(WORDS), 9.0)))], [])
    found = estimate_moves(scores, Compared("pair", "A", ("1",), ("B",), ())).set_index("effect")
    assert found.line_change["steady"] == pytest.approx(2, abs=0.2)


def test_intensity_has_an_interval_and_no_verdict():
    verdicts = shadowing(Level(INTENSITY), lambda own, model: model)
    assert {*verdicts.speakers.shift_verdict, *verdicts.overall.verdict} == {"not checked"}
    assert verdicts.speakers.shift_low.notna().all() and verdicts.speakers.shift_p.isna().all()


def test_a_noisy_baseline_biases_nothing_where_partners_are_matched():
    """A regression on the baseline would give about 0.2 here, and so would the difference in distance."""
    rng, tables = np.random.default_rng(1), []
    for pair in range(150):
        days = rng.choice([0, 10]) + rng.normal(0, 1, (2, 1, 1)) + rng.normal(0, 1, (2, 2, 1))
        days = days + rng.normal(0, 0.1, (2, 2, len(WORDS)))
        tables += [
            moves(
                Level(PITCH),
                f"{pair}{n}",
                *days[n],
                days[1 - n, 0],
                pair=str(pair),
                partner_name=f"{pair}{1 - n}",
            )
            for n in (0, 1)
        ]
    test = along_line(pd.concat(tables), 1)
    assert abs(test["estimate"]) < 2 * test["se"] < 0.15


def test_a_control_groups_change_is_subtracted():
    rng = np.random.default_rng(2)
    voices, model = rng.normal(0, 4, (16, 1)) + rng.normal(0, 0.1, (16, len(WORDS))), np.ones(len(WORDS))
    later = 0.7 * voices + rng.normal(
        0, 0.2, voices.shape
    )  # all grow calmer, whether or not they heard anybody
    tables = [moves(Level(PITCH), f"S{n}", voices[n], later[n], model, heard=n < 10) for n in range(16)]
    assert along_line(pd.concat(tables[:10]), 1)["estimate"] > 0.25
    assert along_line(pd.concat(tables), 1)["estimate"] == pytest.approx(0, abs=0.03)


def test_one_lucky_measure_among_many_is_no_finding():
    p = [0.03, *np.linspace(0.2, 0.9, 7)]
    tests = pd.DataFrame({"p": p, "q": p, "verdict": ["converges", *["no evidence"] * 7]})
    assert set(as_one_family(tests).verdict) == {"no evidence"}
    assert as_one_family(tests.assign(p=tests.p / 100, q=tests.q / 100)).verdict[0] == "converges"
