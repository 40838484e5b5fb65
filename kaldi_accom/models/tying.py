"""Parameters that models share, as HTK's macros. Each user holds the macro's name and a copy of its value."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kaldi_accom.models.gmm import Gmm
from kaldi_accom.models.hmm import Hmm

# By HTK's letter and a name: a mean (u), variance (v) or transition matrix (t) is an array,
# and a component (m) or state (s) is a Gmm.
Macros = dict[tuple[str, str], Any]


def macros_in(models: Iterable[Hmm]) -> Macros:
    found: Macros = {}
    for model in models:
        found["t", model.transitions_macro] = model.transitions
        for state in model.states:
            found["s", state.macro] = state
            for index, ties in state.ties.items():
                found["u", ties.mean], found["v", ties.variance] = state.means[index], state.variances[index]
                found["m", ties.component] = component(state, index)
    return {key: value for key, value in found.items() if key[1]}


def component(state: Gmm, index: int) -> Gmm:
    ties = {0: state.ties[index]} if index in state.ties else {}
    return Gmm(np.ones(1), state.means[[index]], state.variances[[index]], ties=ties)


def with_component(state: Gmm, index: int, new: Gmm) -> Gmm:
    means, variances = state.means.copy(), state.variances.copy()
    means[index], variances[index] = new.means[0], new.variances[0]
    ties = {**state.ties, index: new.ties_of(0)}
    return replace(state, means=means, variances=variances, ties={i: t for i, t in ties.items() if any(t)})


def with_macros(model: Hmm, macros: Mapping[tuple[str, str], Any]) -> Hmm:
    """The model, with these new values wherever it uses their names."""
    states = tuple(_refreshed(macros.get(("s", state.macro), state), macros) for state in model.states)
    transitions = macros.get(("t", model.transitions_macro), model.transitions)
    if states == model.states and transitions is model.transitions:
        return model
    return replace(model, states=states, transitions=transitions)


def _refreshed(state: Gmm, macros: Mapping[tuple[str, str], Any]) -> Gmm:
    for index, ties in state.ties.items():
        if any(key in macros for key in zip("muv", ties, strict=True)):
            part = macros.get(("m", ties.component)) or component(state, index)
            own = part.ties_of(0)
            mean = macros.get(("u", own.mean), part.means[0])
            variance = macros.get(("v", own.variance), part.variances[0])
            state = with_component(state, index, replace(part, means=mean[None], variances=variance[None]))
    return state
