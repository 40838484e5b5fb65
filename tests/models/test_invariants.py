"""What must hold of training on any data."""

import logging

import numpy as np
import pytest

from kaldi_accom.errors import InputError
from kaldi_accom.models.baum_welch import Statistics, Update, accumulate, update
from kaldi_accom.models.gmm import Gmm, narrow_limit, split
from kaldi_accom.models.hmm import Inventory, left_to_right, viterbi_scores
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.models.training import train_gmm, train_hmm
from tests.models.helpers import (
    assert_same_model,
    log_likelihood,
    random_gmm,
    random_hmm,
    sample_gmm,
    sample_hmm,
)


def gathered(inventory, sequences):
    statistics = Statistics.empty(inventory)
    accumulate(statistics, inventory, [0], sequences)
    return statistics


@pytest.mark.parametrize("n_states", [1, 2, 4])
def test_likelihood_never_falls(n_states):
    rng = np.random.default_rng(n_states)
    truth, hmm = (random_hmm(rng, n_states, 3, 4) for _ in range(2))
    words, scores = Sequences.from_arrays([sample_hmm(rng, truth) for _ in range(200)]), []
    for _ in range(12):
        inventory = Inventory([hmm])
        statistics = gathered(inventory, words)
        [hmm], _ = update(inventory, statistics, Update(0.01))
        scores.append(statistics.per_frame)
    assert np.diff(scores).min() > -1e-5 and scores[-1] > scores[0] + 1


def test_the_statistics_of_parts_add_up_to_those_of_the_whole():
    rng = np.random.default_rng(0)
    inventory = Inventory([random_hmm(rng, 3, 2, 4)])
    words = Sequences.from_arrays([sample_hmm(rng, inventory.models[0]) for _ in range(60)])
    first, second = (gathered(inventory, words.take(np.arange(60) % 2 == half)) for half in (0, 1))
    for name, value in vars(gathered(inventory, words)).items():
        np.testing.assert_allclose(getattr(first + second, name), value, 1e-4, 1e-3)


def test_a_sampled_hmm_is_recovered():
    rng = np.random.default_rng(0)
    truth = left_to_right([random_gmm(rng, 1, 4) for _ in range(3)], stay=0.8)
    words = Sequences.from_arrays([sample_hmm(rng, truth) for _ in range(600)])
    hmm, _ = train_hmm(words, n_states=3, components=1, passes=10)
    assert_same_model(hmm, truth, tolerance=0.1)
    np.testing.assert_allclose(hmm.transitions, truth.transitions, atol=0.02)


@pytest.mark.parametrize("dimension", [6, 768])
def test_a_sampled_gmm_is_recovered(dimension):
    rng = np.random.default_rng(0)
    truth = random_gmm(rng, 4, dimension, spread=5)
    gmm = train_gmm(sample_gmm(rng, truth, 4000), 4, 10, rng)
    order = [np.linalg.norm(gmm.means - mean, axis=1).argmin() for mean in truth.means]
    np.testing.assert_allclose(gmm.weights[order], truth.weights, atol=0.03)
    np.testing.assert_allclose(gmm.means[order], truth.means, atol=0.25)
    assert np.abs(gmm.variances[order] / truth.variances - 1).mean() < 0.1


def test_the_seed_alone_decides_a_gmm():
    frames = np.random.default_rng(0).normal(size=(2000, 5)).astype(np.float32)
    first, again, other = (train_gmm(frames, 16, 3, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert first.means.tobytes() == again.means.tobytes() != other.means.tobytes()


@pytest.mark.parametrize("floor", [0.01, 0])
@pytest.mark.parametrize("fault", ["all silence", "some silence", "constant value", "five frames"])
def test_frames_that_do_not_vary_give_finite_scores(fault, floor):
    rng = np.random.default_rng(0)
    test = rng.normal(20, 5, (300, 4)).astype(np.float32)
    frames = test[: 5 if fault == "five frames" else 300].copy()
    frames[: {"all silence": 300, "some silence": 150}.get(fault, 0)] = 0
    if fault == "constant value":
        frames[:, 1] = 7.3
    words = Sequences.from_lengths(frames, [5] if len(frames) == 5 else [30] * 10)
    for n_states in (1, 3):
        hmm, _ = train_hmm(words, n_states, 4, variance_floor=floor)
        assert np.isfinite(viterbi_scores(hmm, Sequences.from_arrays([test, frames]))).all()
    assert np.isfinite(log_likelihood(train_gmm(frames, 8, 5, rng, floor), test)).all()


def test_shifting_and_scaling_the_features_only_shifts_the_scores():
    rng = np.random.default_rng(0)
    frames, scores = sample_gmm(rng, random_gmm(rng, 4, 3), 1200), []
    for moved in (frames, frames * 1e-4, frames * 8 + 3000):
        words = Sequences.from_lengths(moved, [40] * 30)
        scores.append(viterbi_scores(train_hmm(words, 1, 4)[0], words) / 40)
    np.testing.assert_allclose(scores[1] + 3 * np.log(1e-4), scores[0], atol=1e-3)
    np.testing.assert_allclose(scores[2] + 3 * np.log(8), scores[0], atol=1e-3)


def test_short_sequences_change_nothing_and_each_pass_is_logged(caplog):
    rng = np.random.default_rng(0)
    words = [rng.normal(size=(length, 3)) for length in (20, 2, 0, 30, 25)]
    with caplog.at_level(logging.INFO, "kaldi_accom"):
        hmm, _ = train_hmm(Sequences.from_arrays(words), 3, 3, passes=2)
    assert [record.args[:2] for record in caplog.records] == [(m, n) for m in (1, 2, 3) for n in (1, 2)]
    assert_same_model(hmm, train_hmm(Sequences.from_arrays([words[0], *words[3:]]), 3, 3, passes=2)[0], 0)
    with pytest.raises(InputError, match="no speech"):
        train_hmm(Sequences.from_arrays(words[1:3]), 3)


def test_a_very_narrow_component_is_not_split():
    gmm = Gmm([0.6, *[0.4 / 29] * 29], np.arange(30)[:, None], [[1e-6], *[[1]] * 29])
    assert split(gmm, 31).weights[0] == 0.3
    assert split(gmm, 31, narrow_limit([gmm])).weights[0] == 0.6
