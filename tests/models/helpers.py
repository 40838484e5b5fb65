"""Comparison with HTK's models, and small random models with samples from them."""

from pathlib import Path

import numpy as np

from kaldi_accom.formats.htk_parameters import read_parameters
from kaldi_accom.formats.htk_script import read_script
from kaldi_accom.models.emissions import emissions_of
from kaldi_accom.models.gmm import Gmm
from kaldi_accom.models.hmm import Hmm
from kaldi_accom.models.sequences import Sequences

MORE = Path(__file__).parent.parent / "htk-reference" / "more-models"


def read_words(reference, name):
    frames = read_parameters(reference / "models" / f"{name}.htk").frames
    entries = read_script(reference / "models" / f"{name}.scp")
    return Sequences.from_arrays([frames[entry.span(len(frames))] for entry in entries])


def assert_same_model(ours, theirs, tolerance=1e-3):
    """Means are compared in standard deviations, and variances as ratios."""
    np.testing.assert_allclose(ours.transitions, theirs.transitions, atol=tolerance)
    for our, their in zip(ours.states, theirs.states, strict=True):
        live = their.live
        np.testing.assert_array_equal(our.live, live)
        np.testing.assert_allclose(our.weights, their.weights, atol=tolerance)
        np.testing.assert_allclose(
            (our.means - their.means)[live] / their.variances[live] ** 0.5, 0, atol=tolerance
        )
        np.testing.assert_allclose(our.variances[live], their.variances[live], rtol=tolerance)


def log_likelihood(gmm, frames):
    return emissions_of([gmm]).log_likelihoods(frames)[0]


def random_gmm(rng, components, dimension, spread=3.0):
    shape = components, dimension
    return Gmm(rng.dirichlet([20] * components), rng.normal(0, spread, shape), rng.uniform(0.5, 2, shape))


def random_hmm(rng, n_states, components, dimension, tee=False):
    """Every state leads to every other."""
    transitions = np.triu(np.ones((n_states + 2, n_states + 2)), 1)
    transitions[1:-1, 1:] = 1
    transitions[0, -1] = tee
    transitions *= rng.uniform(0.2, 1, transitions.shape)
    transitions[:-1] /= transitions[:-1].sum(axis=1, keepdims=True)
    return Hmm([random_gmm(rng, components, dimension) for _ in range(n_states)], transitions)


def sample_gmm(rng, gmm, count):
    picked = rng.choice(len(gmm), count, p=gmm.weights / gmm.weights.sum())
    return rng.normal(gmm.means[picked], gmm.variances[picked] ** 0.5).astype(np.float32)


def sample_hmm(rng, hmm):
    frames, state = [np.empty((0, hmm.dimension), np.float32)], 0
    while (state := rng.choice(len(hmm.transitions), p=hmm.transitions[state])) <= len(hmm.states):
        frames.append(sample_gmm(rng, hmm.states[state - 1], 1))
    return np.concatenate(frames)


def mutations(data, rng, count):
    """Copies of a file that are cut short, or have a few bytes changed, dropped or repeated."""
    for _ in range(count):
        start = rng.integers(len(data))
        stop = start + rng.integers(1, 9)
        noise = rng.bytes(2) if rng.random() < 0.5 else bytes(rng.choice(list(b'09-.e"<~:\n *'), 2).tolist())
        yield [
            data[:start],
            data[:start] + data[stop:],
            data[:stop] + data[start:],
            data[:start] + noise + data[start + 2 :],
        ][rng.integers(4)]
