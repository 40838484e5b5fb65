import numpy as np
import pytest
from scipy import signal, stats

from kaldi_accom.models.discriminant import discriminant_axis
from kaldi_accom.replication.dominoes.comparison import RateComparison
from kaldi_accom.replication.dominoes.scoring import as_in_the_paper
from kaldi_accom.replication.dominoes.splits import like_reference, reference_halves
from kaldi_accom.replication.dominoes.spoken import Phones
from kaldi_accom.replication.dominoes.turns import relative_variation
from kaldi_accom.replication.dominoes.vowels import mean_rate, vowel_rates
from kaldi_accom.settings.loading import load_settings
from kaldi_accom.stats.influence import Words, matched_weights, ratio


def plain_mean(words, recording, values):
    return words.mean(recording, np.arange(len(values)), values, np.ones(len(values)))


def test_the_discriminant_looks_past_shared_variation():
    rng = np.random.default_rng(0)
    covariance, step = np.array([[4, 1.9], [1.9, 1]]), np.array([1.0, 0])
    first, second = (rng.multivariate_normal(mean, covariance, 20_000) for mean in ([0, 0], step))
    best = np.linalg.solve(covariance, step)
    assert discriminant_axis(first, second, 1e-6) == pytest.approx(best / np.sqrt(best @ step), abs=0.05)


def test_the_discriminant_survives_constant_dimensions_and_equal_classes():
    points = np.array([[0.0, 5], [1, 5], [2, 5]])
    assert discriminant_axis(points, points + np.array([1, 0]), 0.1) == pytest.approx([1.5**0.5, 0])
    assert not discriminant_axis(points, points, 0.1).any()


def test_pulls_give_the_jackknife_error_of_a_ratio():
    above, below = np.random.default_rng(1).normal([[1], [3]], 1, (2, 200))
    words = Words([np.arange(200), np.arange(200, 400)])
    found = ratio(plain_mean(words, 0, above), plain_mean(words, 1, below))
    without = [(own.sum() - own) / 199 for own in (above, below)]
    variance = 199 * (np.var(without[0] / below.mean()) + np.var(above.mean() / without[1]))
    assert found[0] == pytest.approx(above.mean() / below.mean())
    assert found[1:] @ found[1:] == pytest.approx(variance, rel=0.01)


@pytest.mark.parametrize("dependence", [0, 0.5])
@pytest.mark.parametrize("design", ["list", "digits", "conversation"])
def test_intervals_cover_with_word_effects_and_dependent_neighbours(design, dependence):
    rng, covered, zipf = np.random.default_rng(2), [], 1 / np.arange(1, 401)
    for _ in range(400):
        labels = {
            "list": [np.arange(0, 350, 2), rng.permutation(350)],
            "digits": rng.integers(10, size=(2, 150)),
            "conversation": rng.choice(400, (2, 300), p=zipf / zipf.sum()),
        }[design]
        words, effects = Words(labels), rng.normal(size=400)
        later, before = (
            effects[own] + signal.lfilter([1], [1, -dependence], rng.normal(size=len(own))) for own in labels
        )
        weights = matched_weights(words.codes[1], np.ones(len(before)), words.codes[0], np.ones(len(later)))
        change = plain_mean(words, 0, later) - words.mean(1, np.arange(len(before)), before, weights)
        covered.append(words.estimate(change).p > 0.05)
    assert 0.91 <= np.mean(covered) <= 0.985


def test_matched_weights_follow_the_wanted_labels_and_spread_the_rest():
    weights = matched_weights(np.array([0, 0, 1, 2]), np.ones(4), np.array([0, 1, 1, 1, 3]), np.ones(5))
    assert weights == pytest.approx(np.array([0.5, 0.5, 3, 0]) + 0.25)


def test_halves_balance_repeated_words_and_agree_between_speakers_on_the_others():
    labels = np.array([*"aaaabbbbbb", *map(str, range(200))])
    order = np.random.default_rng(0).permutation(len(labels))
    anna, beth = reference_halves(labels, 10, 0), reference_halves(labels[order], 10, 0)
    assert (anna.sum(0) == 5).all() and len({*map(bytes, anna)}) == 10
    assert (anna[:, :4].sum(1) == 2).all() and (anna[:, 4:10].sum(1) == 3).all()
    assert (anna[:, 10:] == beth[:, np.argsort(order)][:, 10:]).all()
    assert (anna != reference_halves(labels, 10, 1)).any()


def test_a_later_word_counts_where_its_counterpart_is_held_out():
    reference = np.array([[1, 0, 0], [0, 1, 1]], bool)
    counted = like_reference(np.array([5, 7, 9, 5, 5]), np.array([5, 7, 5]), reference)
    assert counted.tolist() == [[1, 0, 1, 0, 1], [0, 1, 1, 1, 0]]


@pytest.fixture(scope="module")
def vowels():
    """IPA. The speaker moves 0.2 of the way in i and 0.6 in a. The two share their u, and y is rare."""
    rng = np.random.default_rng(3)
    labels = np.array(["iː", "i", "a", "u", "t"] * 60 + ["y"] * 3)
    gaps = np.where(labels == "u", 0, 12)[:, None, None] * np.eye(5)[0]
    moved = np.where(labels == "a", 0.6, 0.2)[:, None, None]
    words = np.arange(len(labels))
    phones = [
        Phones(labels, words, way * gaps + rng.normal(size=(len(labels), 3, 5))) for way in (moved, 0, 1)
    ]
    vowel_of = {label: label[0] for label in ("iː", "i", "a", "u", "y")}
    halves = [reference_halves(words, 10, seed) for seed in (0, 1)]
    rates = vowel_rates(
        RateComparison([words] * 3, halves, True), phones, vowel_of, load_settings("dominoes")
    )
    return {rate.vowel: rate for rate in rates}


def test_rare_and_shared_vowels_are_left_out_by_name(vowels):
    assert list(vowels) == ["a", "i", "u", "y"]
    assert "do not differ" in vowels["u"].left_out and "fewer than 6 tokens" in vowels["y"].left_out
    assert [vowels[name].rate[0] for name in "ai"] == pytest.approx([0.6, 0.2], abs=0.02)
    assert mean_rate(list(vowels.values()))[0] == pytest.approx(0.4, abs=0.02)


def test_the_papers_test_is_an_anova_against_a_positive_control(vowels):
    papers, controls = zip(
        *((vowels[name].c_lda_paper, vowels[name].c_lda_control) for name in "ai"), strict=True
    )
    assert papers == pytest.approx([0.6, 0.2], abs=0.02) and all(0 < value < 0.03 for value in controls)
    found = as_in_the_paper(list(vowels.values()))
    assert found["p_paper"] == pytest.approx(stats.f_oneway(papers, controls).pvalue)


def test_relative_variation_compares_the_outer_thirds():
    assert relative_variation(np.repeat([2.0, 9, 1.5], 4)).value == pytest.approx(-0.25)
    assert np.isnan(relative_variation(np.ones(8)).value)
    assert np.isnan(relative_variation(np.repeat([-0.1, 1, 1], 4)).value)
