"""Training and scoring on an hour of synthetic speech, against HTK, Kaldi, scikit-learn and hmmlearn.

Peers that are programs read their frames from a file, so our side of those rows reads the same file.
The hour is cut into utterances of 4 s: on single words HTK takes several times longer.
"""

import logging
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, call_seconds, peer_seconds, ratio
from benchmarks.monologue import speech
from kaldi_accom.features.config import read_front_end
from kaldi_accom.features.front_end import FrontEnd
from kaldi_accom.formats.ark import write_ark
from kaldi_accom.formats.htk_parameters import Parameters, read_parameters, write_parameters
from kaldi_accom.formats.mmf import ModelSet, write_mmf
from kaldi_accom.models.gmm import Gmm
from kaldi_accom.models.hmm import Hmm, viterbi_scores
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.models.training import reestimate, train_hmm

FRAMES, UTTERANCE, RATE = 360_000, 400, 16_000
HEREST = "HERest -I mlf -S scp -H mmf -M new list"
PACKAGE = Path(__file__).parent.parent / "kaldi_accom"


class Hour:
    """The frames, in memory and as each peer's files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        frames = FrontEnd(read_front_end(PACKAGE / "conf" / "mfcc.conf"), RATE)(speech(300, RATE, 0))
        # Five minutes, repeated with a little noise, so that no two frames are the same.
        frames = np.resize(frames, (FRAMES, frames.shape[1]))
        frames += np.random.default_rng(0).normal(0, 0.5, frames.shape)
        self.utterances = Sequences.from_lengths(frames, [UTTERANCE] * (FRAMES // UTTERANCE))
        write_parameters(folder / "hour.htk", Parameters(frames, 100_000, "MFCC"), crc=False)
        write_ark(folder / "hour.ark", ((f"u{i}", self.utterances[i]) for i in range(len(self.utterances))))
        parts = (
            f"u{first}=hour.htk[{first},{first + UTTERANCE - 1}]\n" for first in range(0, FRAMES, UTTERANCE)
        )
        (folder / "scp").write_text("".join(parts))
        for name, text in {"mlf": '#!MLF!#\n"*.lab"\nspk\n.\n', "list": "spk\n", "dict": "spk spk\n"}.items():
            (folder / name).write_text(text)
        (folder / "new").mkdir()

    def read(self) -> Sequences:
        return Sequences(read_parameters(self.folder / "hour.htk").frames, self.utterances.offsets)

    def train(self, n_states: int, components: int) -> tuple[Hmm, np.ndarray]:
        hmm, floor = train_hmm(self.utterances.take(np.arange(75)), n_states, components, passes=3)
        write_mmf(self.folder / "mmf", ModelSet("MFCC", {"spk": hmm}, floor))
        return hmm, floor

    def peer(self, line: str) -> float | None:
        return peer_seconds(line.split(), 3, cwd=self.folder)


def rows(scratch: Path) -> Iterator[Row]:
    hour = Hour(scratch)
    for components in (10, 64):
        yield from mixture_rows(components, hour)
    for components in (1, 10):
        yield from three_state_rows(components, hour)


def mixture_rows(components: int, hour: Hour) -> Iterator[Row]:
    (hmm, floor), model = hour.train(1, components), f"{components} components"
    ours = call_seconds(lambda: reestimate(hmm, hour.read(), floor, 1), 5)
    yield ratio(f"EM pass, {model}, against HERest", ours, hour.peer(HEREST), 14)
    ours = call_seconds(lambda: reestimate(hmm, hour.utterances, floor, 1), 5)
    yield ratio(f"EM pass, {model}, against scikit-learn", ours, scikit_learn_pass(hmm.states[0], hour), 2.5)
    yield scoring_row(model, hmm, hour)


def three_state_rows(components: int, hour: Hour) -> Iterator[Row]:
    (hmm, floor), model = hour.train(3, components), f"3 states of {components}"
    ours = call_seconds(lambda: reestimate(hmm, hour.read(), floor, 1), 5)
    name, theirs = fastest({"HERest": hour.peer(HEREST), "hmmlearn": hmmlearn_pass(hmm, hour)})
    yield ratio(f"Baum-Welch, {model}, against {name}", ours, theirs, 5)
    yield scoring_row(model, hmm, hour)


def scoring_row(model: str, hmm: Hmm, hour: Hour) -> Row:
    peers = {"HVite": hour.peer("HVite -a -I mlf -S scp -H mmf -i new/mlf dict list")}
    if len(hmm.states) == 1:
        (hour.folder / "gmm").write_text(kaldi_text(hmm.states[0]))
        peers["Kaldi"] = hour.peer("gmm-global-get-frame-likes gmm ark:hour.ark ark:/dev/null")
    name, theirs = fastest(peers)
    ours = call_seconds(lambda: viterbi_scores(hmm, hour.read()), 5)
    return ratio(f"scoring, {model}, against {name}", ours, theirs, 4)


def fastest(peers: dict[str, float | None]) -> tuple[str, float | None]:
    present = {name: seconds for name, seconds in peers.items() if seconds is not None}
    if not present:
        return " and ".join(peers), None
    best = min(present, key=present.__getitem__)
    others = [
        f"{name} {f'{present[name]:.3g} s' if name in present else 'absent'}"
        for name in peers
        if name != best
    ]
    return best + "".join(f" ({other})" for other in others), present[best]


def kaldi_text(gmm: Gmm) -> str:
    parts = {
        "WEIGHTS": gmm.weights[None, gmm.live],
        "MEANS_INVVARS": (gmm.means / gmm.variances)[gmm.live],
        "INV_VARS": 1 / gmm.variances[gmm.live],
    }
    matrices = {name: "\n".join(" ".join(map(str, row)) for row in values) for name, values in parts.items()}
    return (
        "<DiagGMM>\n" + "".join(f"<{name}> [ {text} ]\n" for name, text in matrices.items()) + "</DiagGMM>\n"
    )


def scikit_learn_pass(gmm: Gmm, hour: Hour) -> float | None:
    """The difference between fits of three passes and of one, which leaves out its start and last E-step."""
    if not find_spec("sklearn"):
        return None
    from sklearn.mixture import GaussianMixture

    start = {"weights_init": gmm.weights, "means_init": gmm.means, "precisions_init": 1 / gmm.variances}
    start = {name: values.astype(np.float32) for name, values in start.items()}
    start["weights_init"] /= start["weights_init"].sum()

    def fit(passes: int) -> Callable[[], object]:
        mixture = GaussianMixture(len(gmm), covariance_type="diag", max_iter=passes, tol=0, **start)
        return lambda: mixture.fit(hour.utterances.frames)

    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        return (call_seconds(fit(3), 2) - call_seconds(fit(1), 2)) / 2


def hmmlearn_pass(hmm: Hmm, hour: Hour) -> float | None:
    """One pass from the same model, but for the exit state, which hmmlearn lacks."""
    if not find_spec("hmmlearn"):
        return None
    from hmmlearn.hmm import GMMHMM, GaussianHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    options = {"n_components": len(hmm.states), "covariance_type": "diag", "n_iter": 1, "init_params": ""}
    weights, means, variances = (
        np.array(v) for v in zip(*((s.weights, s.means, s.variances) for s in hmm.states), strict=True)
    )
    inner = hmm.transitions[1:-1, 1:-1]

    def fit() -> None:
        if weights.shape[1] == 1:
            model = GaussianHMM(**options)
            model.means_, model.covars_ = means[:, 0], variances[:, 0]
        else:
            model = GMMHMM(n_mix=weights.shape[1], **options)
            model.weights_, model.means_, model.covars_ = weights, means, variances
            model._init = lambda frames, lengths: model._check_and_set_n_features(frames)  # skips a k-means
        model.startprob_, model.transmat_ = hmm.transitions[0, 1:-1], inner / inner.sum(axis=1, keepdims=True)
        model.fit(hour.utterances.frames, hour.utterances.lengths)

    return call_seconds(fit, 1)
