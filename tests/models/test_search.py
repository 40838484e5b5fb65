"""The search, against the textbook recursions on dense matrices in double precision."""

import tracemalloc

import numpy as np
import pytest
from scipy.special import logsumexp

from kaldi_accom.models import search
from kaldi_accom.models.emissions import emissions_of
from kaldi_accom.models.gmm import Gmm
from kaldi_accom.models.hmm import Hmm, Inventory, left_to_right, viterbi_scores
from kaldi_accom.models.search import Search
from kaldi_accom.models.sequences import Sequences
from tests.models.helpers import log_likelihood, random_gmm, random_hmm, sample_gmm, sample_hmm


def direct_log_likelihood(gmm, frames):
    distances = ((frames[:, None].astype(float) - gmm.means) ** 2 / gmm.variances).sum(axis=2)
    return logsumexp(-0.5 * (distances + gmm.gconsts), b=gmm.weights, axis=1)


def direct_score(hmm, frames, combine):
    with np.errstate(divide="ignore"):
        log_a = np.log(hmm.transitions)
    log_b = np.array([direct_log_likelihood(state, frames) for state in hmm.states]).T
    alpha = log_a[0, 1:-1] + log_b[0]
    for row in log_b[1:]:
        alpha = combine(alpha[:, None] + log_a[1:-1, 1:-1], axis=0) + row
    return combine(alpha + log_a[1:-1, -1], axis=0)


@pytest.mark.parametrize(("dimension", "offset"), [(1, 0), (12, 0), (12, 1e4), (768, 50)])
def test_densities_match_the_formula(dimension, offset):
    rng = np.random.default_rng(0)
    gmms = [random_gmm(rng, components, dimension) for components in (1, 7)]
    gmms = [Gmm(gmm.weights, gmm.means + offset, gmm.variances) for gmm in gmms]
    frames = sample_gmm(rng, gmms[1], 300)
    frames[0] += 1000
    expected = [direct_log_likelihood(gmm, frames) for gmm in gmms]
    np.testing.assert_allclose([log_likelihood(gmm, frames) for gmm in gmms], expected, 1e-5, 1e-3)
    np.testing.assert_allclose(
        emissions_of(gmms).log_likelihoods(np.asfortranarray(frames)), expected, 1e-5, 1e-3
    )


def test_a_narrow_component_far_from_the_centre_loses_no_precision():
    gmm = Gmm([0.5, 0.5], [[0, 0], [200, 200]], [[9, 9], [1e-4, 1e-4]])
    frames = sample_gmm(np.random.default_rng(0), gmm, 100)
    np.testing.assert_allclose(log_likelihood(gmm, frames), direct_log_likelihood(gmm, frames), atol=1e-3)


def test_frames_of_another_width_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        log_likelihood(random_gmm(np.random.default_rng(0), 2, 3), np.zeros((5, 4), np.float32))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("best_only", "combine"), [(True, np.max), (False, logsumexp)])
def test_scores_of_any_topology(seed, best_only, combine):
    rng = np.random.default_rng(seed)
    hmm = random_hmm(rng, seed + 1, 2, 3, tee=seed == 3)
    arrays = [rng.normal(0, 3, (length, 3)).astype(np.float32) for length in (1, 2, 30, 7)]
    scores = Search(Inventory([hmm]).chain([0]), best_only).scores(Sequences.from_arrays(arrays))
    np.testing.assert_allclose(scores, [direct_score(hmm, frames, combine) for frames in arrays], 1e-5)


@pytest.mark.parametrize("n_states", [1, 3])
def test_too_short_a_sequence_scores_nan(n_states):
    rng = np.random.default_rng(0)
    hmm, lengths = left_to_right([random_gmm(rng, 2, 3)] * n_states), np.array([0, 1, 2, 3, 0, 9, 0])
    scores = viterbi_scores(hmm, Sequences.from_lengths(sample_gmm(rng, hmm.states[0], 15), lengths))
    assert hmm.min_frames == n_states
    np.testing.assert_array_equal(np.isnan(scores), lengths < n_states)
    assert viterbi_scores(hmm, Sequences.from_lengths(np.zeros((0, 3), np.float32), [])).shape == (0,)


def spoken(rng, words):
    """A graph of joined models, every second one a tee, and frames drawn from them."""
    phone = left_to_right([random_gmm(rng, 2, 3) for _ in range(3)])
    pause = Hmm([random_gmm(rng, 1, 3)], [[0, 0.5, 0.5], [0, 0.5, 0.5], [0, 0, 0]])
    frames = np.concatenate([sample_hmm(rng, hmm) for hmm in [phone, pause] * words])
    return Inventory([phone, pause]).chain([0, 1] * words), frames


def posteriors(searcher, sequences):
    moments = np.zeros(searcher.graph.emissions.coefficients.shape)
    scores, counts = searcher.posteriors(sequences, 0, moments)
    return scores, moments, counts


def test_the_sum_of_two_paths_is_exact_at_every_gap():
    """Two states with one Gaussian, entered with unequal chances: the paths' chances add up to 1."""
    state, frames = Gmm(np.ones(1), np.zeros((1, 1)), np.ones((1, 1))), np.zeros((1, 1), np.float32)
    for gap in np.linspace(0, 20, 81):
        share = 1 / (1 + np.exp(gap))
        hmm = Hmm([state] * 2, [[0, share, 1 - share, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]])
        [score] = Search(Inventory([hmm]).chain([0])).scores(Sequences.one(frames))
        assert score == pytest.approx(-np.log(2 * np.pi) / 2, abs=3e-7)


def test_posteriors_add_up_and_ignore_sequences_with_no_path():
    graph, frames = spoken(np.random.default_rng(0), 5)
    scores, moments, counts = posteriors(Search(graph), Sequences.from_arrays([frames, frames[:4], frames]))
    assert np.isfinite(scores).tolist() == [True, False, True]
    assert moments[..., -1].sum() == pytest.approx(2 * len(frames))
    arriving, leaving = (np.bincount(ends, counts, len(graph.emits)) for ends in (graph.target, graph.source))
    np.testing.assert_allclose(arriving - leaving, [-2, *[0] * (len(graph.emits) - 2), 2], atol=1e-9)


@pytest.mark.parametrize("beam", [np.inf, 200])
def test_pieces_give_what_the_whole_gives(monkeypatch, beam):
    graph, frames = spoken(np.random.default_rng(1), 8)
    # With 64 frames, the closing step is a piece of its own.
    sequences = Sequences.from_arrays([frames, frames[:3], frames[:64], frames[2:]])
    whole, paths = posteriors(Search(graph), sequences), Search(graph, True).best_paths(sequences)
    monkeypatch.setattr(search, "_HELD_VALUES", 0)
    for ours, expected in zip(posteriors(Search(graph, beam=beam), sequences), whole, strict=True):
        np.testing.assert_allclose(ours, expected, 1e-4, 1e-3)
    best = Search(graph, True, beam)
    for path, expected, score in zip(best.best_paths(sequences), paths, best.scores(sequences), strict=True):
        if expected is None:
            assert path is None
        else:
            np.testing.assert_array_equal(path[0], expected[0])
            assert path[1].sum() == pytest.approx(score)


def test_a_long_file_never_holds_its_whole_trellis():
    graph, frames = spoken(np.random.default_rng(2), 2000)
    searcher, sequences = Search(graph, beam=100), Sequences.from_arrays([frames])
    posteriors(searcher, Sequences.from_arrays([frames[:9]]))  # compiling is no part of this
    tracemalloc.start()
    scores, moments, _ = posteriors(searcher, sequences)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(scores[0]) and moments[..., -1].sum() == pytest.approx(len(frames))
    assert peak < len(frames) * len(graph.emits) * 8 / 10


@pytest.mark.parametrize("components", [1, 3])
def test_moments_are_the_same_by_kernels_by_numpy_and_summed_sparsely(components):
    rng = np.random.default_rng(0)
    states = [random_gmm(rng, components, 4) for _ in range(20)]
    frames = sample_gmm(rng, states[0], 200)
    occupancy = (rng.random((20, 200)) ** 8).astype(np.float32)

    def moments(emissions, rows):
        chosen, sums = emissions.take(rows), np.zeros(emissions.coefficients.shape)
        chosen.add_moments(sums, rows, chosen.evaluate(frames), occupancy[rows], 1e-3)
        return sums[rows]

    sparse = moments(emissions_of(states), np.arange(20)[::-1].copy())[::-1]
    for compiled in (True, False):
        np.testing.assert_allclose(
            moments(emissions_of(states, compiled), np.arange(5)), sparse[:5], 1e-3, 1e-2
        )
