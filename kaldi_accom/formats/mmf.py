"""HTK model files (MMF), text or binary, of single-stream models with diagonal covariances."""

from collections import ChainMap
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_kinds import BASES, plain_kind
from kaldi_accom.formats.htk_parameters import read_bytes
from kaldi_accom.formats.mmf_tokens import END, Reader, Writer
from kaldi_accom.models.gmm import Gmm, Ties
from kaldi_accom.models.hmm import Hmm
from kaldi_accom.models.tying import Macros, macros_in

FLOOR_MACRO = "varFloor1"
MAX_COMPONENTS = 4096
_VECTORS = {"u": "MEAN", "v": "VARIANCE"}
_SUM_TOLERANCE = 0.01  # HTK's, for weights and rows of transitions


@dataclass
class ModelSet:
    kind: str = ""  # of the features, as `plain_kind` spells it; "" if the file does not say
    models: dict[str, Hmm] = field(default_factory=dict)
    variance_floor: np.ndarray | None = None
    dimension: int = 0  # worked out from the rest, unless the file holds nothing but options
    macros: Macros = field(default_factory=dict)  # the shared parts that the file defines

    def __post_init__(self) -> None:
        if self.models:
            self.dimension = next(iter(self.models.values())).dimension
        elif self.variance_floor is not None:
            self.dimension = len(self.variance_floor)


def read_mmf(path: Path, earlier: Macros | None = None) -> ModelSet:
    """A model with no ~h line is called after the file. It may use the macros of `earlier` files."""
    return _Parser(path, earlier or {}).read()


class _Parser:
    def __init__(self, path: Path, earlier: Macros) -> None:
        self.path, self.reader, self.found = path, Reader(read_bytes(path), path), ModelSet()
        self.macros = ChainMap(self.found.macros, earlier)

    def read(self) -> ModelSet:
        reader, found = self.reader, self.found
        if reader.symbol == END:
            raise InputError(f"{self.path} is empty, where HTK models were expected.")
        while reader.symbol != END:
            if reader.symbol == "~o":
                reader.advance()
                self._options()
            elif reader.symbol in ("~s", "~m", "~t", "~u", "~v"):
                self._define(reader.symbol[1], self._name())
            else:
                name = self._name() if reader.symbol == "~h" else self.path.name
                found.models[name] = self._hmm()  # as in HTK, it replaces an earlier one of its name
        found.variance_floor = found.macros.pop(("v", FLOOR_MACRO), None)
        return found

    def _name(self) -> str:
        if not (name := self.reader.string()):
            raise self.reader.error(f"{self.reader.symbol} needs a name.")
        self.reader.advance()
        return name

    def _define(self, letter: str, name: str) -> None:
        if (letter, name) in self.macros:
            raise self.reader.error(f'~{letter} "{name}" is defined twice. Remove one.')
        value: Any
        if letter == "s":
            value = replace(self._state(), macro=name)
        elif letter == "m":
            mean, variance, ties = self._gaussian()
            value = Gmm(np.ones(1), mean[None], variance[None], ties={0: ties._replace(component=name)})
        else:
            value, _ = self._transitions() if letter == "t" else self._vector(letter)
        self.found.macros[letter, name] = value

    def _use(self, letter: str) -> tuple[Any, str]:
        if (letter, name := self._name()) not in self.macros or name == FLOOR_MACRO:
            raise self.reader.error(
                f'the ~{letter} "{name}" before this is not defined. Load the file that has it first (-H).'
            )
        value = self.macros[letter, name]
        if letter != "t":
            self._agree_on_dimension(value.dimension if letter in "sm" else len(value))
        return value, name

    def _options(self) -> None:
        reader, found = self.reader, self.found
        while True:
            if reader.symbol == "STREAMINFO" and reader.integer() != 1:
                raise reader.error("<STREAMINFO> gives several streams, which is not supported.")
            if reader.symbol in ("STREAMINFO", "VECSIZE"):
                self._agree_on_dimension(reader.integer())
            elif reader.symbol.partition("_")[0] in BASES:
                try:
                    kind = plain_kind(reader.symbol)
                except InputError as error:
                    raise reader.error(str(error)) from None
                if found.kind not in ("", kind) or kind.startswith("DISCRETE"):
                    raise reader.error(
                        f"<{kind}> is not supported here: all models must be of one continuous kind."
                    )
                found.kind = kind
            elif reader.symbol not in ("NULLD", "DIAGC"):
                return
            reader.advance()

    def _agree_on_dimension(self, size: int) -> None:
        if size == 0 or self.found.dimension not in (0, size):
            wanted = self.found.dimension or "values"
            raise self.reader.error(
                f"<{self.reader.symbol}> has size {size}, and vectors must have {wanted}."
            )
        self.found.dimension = size

    def _vector(self, letter: str) -> tuple[np.ndarray, str]:
        if self.reader.symbol == f"~{letter}":
            return self._use(letter)
        self.reader.expect(_VECTORS[letter])
        self._agree_on_dimension(self.reader.integer())
        values = self.reader.floats(self.found.dimension)
        self.reader.advance()
        return values, ""

    def _hmm(self) -> Hmm:
        reader = self.reader
        reader.expect("BEGINHMM")
        reader.advance()
        self._options()
        reader.expect("NUMSTATES")
        size = reader.integer()
        reader.advance()
        self._options()
        states: dict[int, Gmm] = {}
        while len(states) < max(size - 2, 1):
            reader.expect("STATE")
            number = reader.integer()
            if number in states or not 1 < number < size:
                raise reader.error(
                    f"<STATE> {number} is repeated, or is not an emitting state of a model with {size}."
                )
            reader.advance()
            states[number] = self._state()
        hmm = Hmm(tuple(states[number] for number in sorted(states)), *self._transitions())
        if len(hmm.transitions) != size:
            raise reader.error(f"the <TRANSP> before this must have size {size}, as <NUMSTATES> has.")
        if hmm.min_frames < 0:
            raise reader.error("no transitions lead from the model's first state to its last.")
        reader.expect("ENDHMM")
        reader.advance()
        return hmm

    def _state(self) -> Gmm:
        reader, count, listed = self.reader, 1, {}
        if reader.symbol == "~s":
            return self._use("s")[0]
        if reader.symbol == "NUMMIXES":
            if not 0 < (count := reader.integer()) <= MAX_COMPONENTS:
                raise reader.error(f"<NUMMIXES> must be from 1 to {MAX_COMPONENTS}.")
            reader.advance()
        if reader.symbol == "STREAM" and reader.integer() == 1:
            reader.advance()
        if count == 1 and reader.symbol != "MIXTURE":
            listed[1] = (1.0, *self._gaussian())
        while reader.symbol == "MIXTURE" or not listed:
            reader.expect("MIXTURE")
            number, weight = reader.integer(), reader.floats(1)[0]
            if number in listed or not 1 <= number <= count or weight < 0:
                raise reader.error(
                    f"<MIXTURE> {number} is repeated, has a negative weight, or is not one of {count}."
                )
            reader.advance()
            listed[number] = (weight, *self._gaussian())
        defunct = 0.0, np.zeros(self.found.dimension), np.ones(self.found.dimension), Ties()  # never written
        components = [listed.get(number, defunct) for number in range(1, count + 1)]
        weights, means, variances, ties = zip(*components, strict=True)
        if abs(sum(weights) - 1) > _SUM_TOLERANCE:
            raise reader.error(f"the weights of the state before this add up to {sum(weights):.4g}, not 1.")
        shared = {index: own for index, own in enumerate(ties) if any(own)}
        return Gmm(np.array(weights), np.array(means), np.array(variances), ties=shared)

    def _gaussian(self) -> tuple[np.ndarray, np.ndarray, Ties]:
        reader = self.reader
        if reader.symbol == "~m":
            shared, _ = self._use("m")
            return shared.means[0], shared.variances[0], shared.ties[0]
        (mean, mean_macro), (variance, variance_macro) = self._vector("u"), self._vector("v")
        if variance.min() <= 0:
            raise reader.error("the <VARIANCE> before this has a value that is not above 0.")
        if reader.symbol == "GCONST":  # follows from the variance
            reader.floats(1)
            reader.advance()
        return mean, variance, Ties("", mean_macro, variance_macro)

    def _transitions(self) -> tuple[np.ndarray, str]:
        reader = self.reader
        if reader.symbol == "~t":
            return self._use("t")
        reader.expect("TRANSP")
        if (size := reader.integer()) < 3:
            raise reader.error("<TRANSP> must have a size of 3 or more.")
        transitions = reader.floats(size * size).reshape(size, size)
        transitions[-1] = 0
        wrong = (abs(transitions.sum(axis=1) - 1) > _SUM_TOLERANCE) | (transitions.min(axis=1) < 0)
        if wrong[:-1].any():
            raise reader.error(
                f"row {wrong.argmax() + 1} of <TRANSP> must be probabilities that add up to 1."
            )
        if transitions[:, 0].any():
            raise reader.error(
                "the first column of <TRANSP> must be 0: nothing leads back to the entry state."
            )
        reader.advance()
        return transitions, ""


def write_mmf(
    path: Path, model_set: ModelSet, binary: bool = False, elsewhere: Collection[tuple[str, str]] = ()
) -> None:
    """It defines every macro that its models use, but for those that are defined `elsewhere`.

    With no `kind` there is no ~o line, as in HCompV's vFloors.
    """
    writer = Writer(binary)
    if model_set.kind:
        writer.text("~o\n")
        writer.symbol("STREAMINFO", 1, model_set.dimension)
        writer.symbol("VECSIZE", model_set.dimension, end=False)
        writer.symbol("NULLD", end=False)
        writer.text(f"<{plain_kind(model_set.kind)}><DIAGC>")
        writer.end_line()
    if model_set.variance_floor is not None:
        writer.macro("v", FLOOR_MACRO)
        _write_vector(writer, "v", model_set.variance_floor)
    macros = model_set.macros | macros_in(model_set.models.values())
    for letter, name in sorted(macros.keys() - elsewhere, key=lambda key: ("uvtms".index(key[0]), key[1])):
        writer.macro(letter, name)
        if letter in _VECTORS:
            _write_vector(writer, letter, macros[letter, name])
        elif letter == "t":
            _write_transitions(writer, macros[letter, name])
        elif letter == "m":
            _write_gaussian(writer, macros[letter, name], 0)
        else:
            _write_state(writer, macros[letter, name])
    for name, hmm in model_set.models.items():
        writer.macro("h", name)
        _write_hmm(writer, hmm)
    path.write_bytes(writer.data)


def _write_hmm(writer: Writer, hmm: Hmm) -> None:
    writer.symbol("BEGINHMM")
    writer.symbol("NUMSTATES", len(hmm.transitions))
    for number, state in enumerate(hmm.states, 2):
        writer.symbol("STATE", number)
        if state.macro:
            writer.macro("s", state.macro)
        else:
            _write_state(writer, state)
    if hmm.transitions_macro:
        writer.macro("t", hmm.transitions_macro)
    else:
        _write_transitions(writer, hmm.transitions)
    writer.symbol("ENDHMM")


def _write_state(writer: Writer, state: Gmm) -> None:
    if len(state) > 1:
        writer.symbol("NUMMIXES", len(state))
    for index in np.flatnonzero(state.live).tolist():
        if len(state) > 1:
            writer.symbol("MIXTURE", index + 1, number=state.weights[index])
        if name := state.ties_of(index).component:
            writer.macro("m", name)
        else:
            _write_gaussian(writer, state, index)


def _write_gaussian(writer: Writer, state: Gmm, index: int) -> None:
    ties = state.ties_of(index)
    _write_vector(writer, "u", state.means[index], ties.mean)
    _write_vector(writer, "v", state.variances[index], ties.variance)
    writer.symbol("GCONST", number=state.gconsts[index])


def _write_transitions(writer: Writer, transitions: np.ndarray) -> None:
    writer.symbol("TRANSP", len(transitions))
    for row in transitions:
        writer.floats((row / (row.sum() or 1)).tolist())


def _write_vector(writer: Writer, letter: str, values: np.ndarray, macro: str = "") -> None:
    if macro:
        return writer.macro(letter, macro)
    writer.symbol(_VECTORS[letter], len(values))
    writer.floats(values.tolist())
