"""HHEd: edits a set of models by a script. It adds transitions and components, ties parts, and clones."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_script import read_fields, read_text
from kaldi_accom.formats.htk_strings import NUMBER, STRING, unquote, without_context
from kaldi_accom.formats.mmf import FLOOR_MACRO, MAX_COMPONENTS
from kaldi_accom.htk.arguments import Option, parse
from kaldi_accom.htk.files import read_model_list
from kaldi_accom.htk.item_lists import ITEM_LIST, KINDS, Item, pick_items
from kaldi_accom.htk.model_files import LISTED, SAVING, Models, load_list
from kaldi_accom.models.gmm import Gmm, narrow_limit, split
from kaldi_accom.models.hmm import Hmm
from kaldi_accom.models.tying import Macros, component, macros_in, with_component, with_macros

OPTIONS = {
    **LISTED,
    **SAVING,
    "o": Option("extension of the new models' own files", str),
    "w": Option("save all the models in this one file", str),
}
_WHOLE, _ITEMS = r"(\d{1,9})", rf"\s*{ITEM_LIST}"
_COMMANDS = {  # what follows each, and an example
    "AT": (rf"{_WHOLE}\s+{_WHOLE}\s+({NUMBER.pattern}){_ITEMS}", "2 4 0.2 {sil.transP}"),
    "RT": (rf"{_WHOLE}\s+{_WHOLE}(){_ITEMS}", "2 4 {sil.transP}"),
    "MU": (rf"(\+?){_WHOLE}{_ITEMS}", "2 {*.state[2-4].mix}"),
    "TI": (rf"""("[^"\n]+"|[^\s{{"]+){_ITEMS}""", "silst {sil.state[3],sp.state[2]}"),
    "UT": (_ITEMS, "{sil.state[3]}"),
    "CL": (f"({STRING})", "newList"),
    "LS": (f"({STRING})", "stats"),
    "TR": (_WHOLE, "1"),
}
_NEXT = re.compile(r"(?:\s|//.*)*+(\S{1,20})\s*")
_PARTS = {"m": "component", "u": "mean", "v": "variance"}


def main(argv: list[str]) -> None:
    args = parse("HHEd", argv, "editFile hmmList", OPTIONS, ("HMODEL",))
    path = Path(args.take("the edit file"))
    commands, editor = list(_read_script(path)), _Editor(load_list(args))
    args.refuse_more()
    for place, name, words in commands:
        try:
            editor.obey(name, words, place)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    editor.models.save(editor.models.hmms, args.get("o"), args.get("w"))


def _read_script(path: Path) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    script, position = read_text(path), 0
    while command := _NEXT.match(script, position):
        name, place = command[1], f"{path}, line {script.count(chr(10), 0, command.start(1)) + 1}"
        if name not in _COMMANDS:
            raise InputError(f"{place}: the command {name} is not supported. Use {' '.join(_COMMANDS)}.")
        if not (words := re.compile(_COMMANDS[name][0], re.ASCII).match(script, command.end())):
            raise InputError(f"{place}: {name} is incomplete. Write it as in {name} {_COMMANDS[name][1]}")
        position = words.end()
        yield place, name, words.groups()


class _Editor:
    """A command changes the items that it lists. Whatever shares those follows when it is done."""

    def __init__(self, models: Models) -> None:
        self.models = models
        self._changed: Macros = {}

    def obey(self, name: str, words: tuple[str, ...], place: str) -> None:
        if name == "CL":
            self._clone(Path(unquote(words[0])))
        elif name == "LS":
            self._check_statistics(Path(unquote(words[0])))
        elif name != "TR":
            kind, items = pick_items(words[-1], self.models.logical, self.models.hmms)
            if kind not in {"AT": "t", "RT": "t", "MU": "ps", "TI": "htsmuv", "UT": "tsmuv"}[name]:
                raise InputError(
                    f"{name} is not supported on {KINDS[kind]}. Write it as in {name} {_COMMANDS[name][1]}"
                )
            if not items:
                self.models.args.warn(f"{place}: nothing matches {{{words[-1]}}}.")
            elif name == "MU":
                self._add_components(items, int(words[1]), bool(words[0]))
            elif name == "TI":
                self._tie(unquote(words[0]), kind, items)
            elif name == "UT":
                self._untie(kind, items)
            else:
                self._set_transition(items, int(words[0]), int(words[1]), float(words[2] or 0))
            self.models.hmms = [with_macros(model, self._changed) for model in self.models.hmms]
            self._changed = {}

    def _state(self, item: Item) -> Gmm:
        state = self.models.hmms[item.model].states[item.state]
        return self._changed.get(("s", state.macro), state)

    def _set_state(self, item: Item, state: Gmm) -> None:
        model = self.models.hmms[item.model]
        states = *model.states[: item.state], state, *model.states[item.state + 1 :]
        self.models.hmms[item.model] = replace(model, states=states)
        if state.macro:
            self._changed["s", state.macro] = state

    def _set_component(self, item: Item, new: Gmm) -> None:
        self._set_state(item, with_component(self._state(item), item.component, new))
        if name := new.ties_of(0).component:
            self._changed["m", name] = new

    def _set_transition(self, items: list[Item], source: int, target: int, probability: float) -> None:
        """The rest of the row is scaled to make room."""
        for item in items:
            model, name = self.models.hmms[item.model], self.models.names[item.model]
            transitions, size = model.transitions.copy(), len(model.transitions)
            if not (1 <= source < size and 2 <= target <= size and 0 <= probability < 1):
                raise InputError(
                    f"{name} can have no transition from {source} to {target} of {probability:g}."
                )
            row = transitions[source - 1]
            row[target - 1] = 0
            row *= (1 - probability) / (row.sum() or 1)
            row[target - 1] = probability
            model = self.models.hmms[item.model] = replace(model, transitions=transitions)
            if row.sum() < 0.9999999 or model.min_frames < 0:
                raise InputError(f"state {source} of {name} needs another way out. Add one with AT first.")
            if model.transitions_macro:
                self._changed["t", model.transitions_macro] = model.transitions

    def _add_components(self, items: list[Item], count: int, more: bool) -> None:
        every = {state.macro or id(state): state for model in self.models.hmms for state in model.states}
        narrow = narrow_limit(list(every.values()))
        for item in {self._state(item).macro or item: item for item in items}.values():
            size = count + len(self._state(item)) * more
            if not 0 < size <= MAX_COMPONENTS:
                raise InputError(f"a state can have 1 to {MAX_COMPONENTS} components.")
            self._set_state(item, split(self._state(item), size, narrow))

    def _tie(self, name: str, kind: str, items: list[Item]) -> None:
        hmms = self.models.hmms
        taken = {("v", FLOOR_MACRO), *macros_in(hmms), *self.models.stored_macros}
        if (kind, name) in taken:
            raise InputError(f'there is a ~{kind} "{name}" already. Choose another name.')
        if kind == "h":
            return self._tie_models(name, [item.model for item in items])
        if kind == "t":
            transitions = hmms[items[0].model].transitions
            if any(hmms[item.model].transitions.shape != transitions.shape for item in items):
                raise InputError("models with different numbers of states cannot share transitions.")
            for item in items:
                hmms[item.model] = Hmm(hmms[item.model].states, transitions, name)
        elif kind == "s":  # the broadest serves for all
            broadest = max(map(self._state, items), key=lambda s: np.where(s.live, s.gconsts, -200).sum())
            for item in items:
                self._set_state(item, replace(broadest, macro=name))
        else:
            self._tie_components(name, kind, items)

    def _tie_components(self, name: str, kind: str, items: list[Item]) -> None:
        """Means become their average, variances their largest, and whole components the first."""
        parts = {item: component(self._state(item), item.component) for item in items}
        distinct = {
            part.ties_of(0).component or (self._state(item).macro or item[:2], item.component): part
            for item, part in parts.items()
        }.values()
        values = {
            "m": {},
            "u": {"means": np.mean([part.means for part in distinct], axis=0)},
            "v": {"variances": np.max([part.variances for part in distinct], axis=0)},
        }[kind]
        for item in items:
            part = parts[items[0] if kind == "m" else item]
            self._set_component(item, replace(_named(part, kind, name), **values))

    def _tie_models(self, name: str, tied: list[int]) -> None:
        models = self.models
        physical = {alias: name if n in tied else models.names[n] for alias, n in models.logical.items()}
        if any(own == name and number not in tied for number, own in enumerate(models.names)):
            raise InputError(f'there is a model "{name}" already. Choose another name.')
        hmms = dict(zip(models.names, models.hmms, strict=True))
        models.rename(physical, hmms | {name: models.hmms[tied[0]]})

    def _untie(self, kind: str, items: list[Item]) -> None:
        for item in items:
            if kind == "t":
                self.models.hmms[item.model] = replace(self.models.hmms[item.model], transitions_macro="")
            elif kind == "s":
                self._set_state(item, replace(self._state(item), macro=""))
            else:
                self._set_component(item, _named(component(self._state(item), item.component), kind, ""))

    def _clone(self, path: Path) -> None:
        """Each model of the new list is a copy of the one of its name or, for a-b+c, of b."""
        physical, logical, copies = read_model_list(path), self.models.logical, {}
        for alias, name in physical.items():
            if (source := logical.get(alias, logical.get(without_context(alias)))) is None:
                raise InputError(f"{path} lists {alias}, and there is no model to copy it from.")
            model = self.models.hmms[source]
            copies[name] = replace(model, states=tuple(s if s.macro else replace(s) for s in model.states))
        self.models.rename(physical, copies)

    def _check_statistics(self, path: Path) -> None:
        """Only the commands that cluster states would use them."""
        for number, fields in read_fields(path):
            model = self.models.logical.get(unquote(fields.pop(1)) if len(fields) > 1 else "")
            size = model is not None and len(self.models.hmms[model].states) + 2
            if len(fields) != size or not all(map(NUMBER.fullmatch, fields)):
                raise InputError(f"{path}, line {number} is not what HERest -s writes for these models.")


def _named(part: Gmm, kind: str, name: str) -> Gmm:
    """The component, with this macro's name for itself (m), its mean (u) or its variance (v)."""
    return replace(part, ties={0: part.ties_of(0)._replace(**{_PARTS[kind]: name})})
