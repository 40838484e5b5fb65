"""How HTK's tools find their models, and where they save them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.mmf import ModelSet, read_mmf, write_mmf
from kaldi_accom.htk.arguments import Arguments, Option
from kaldi_accom.htk.files import file_name, read_model_list, write_safely
from kaldi_accom.models.hmm import Hmm
from kaldi_accom.models.tying import Macros, macros_in

LOADING = {"H": Option("load a file of models", Path)}
LISTED = LOADING | {
    "d": Option("folder of the models that no -H file defines", Path),
    "x": Option("extension of those models' files", str),
}
SAVING = {"B": Option("save in binary"), "M": Option("folder for the new models", str)}
MODEL_MODULES = ("HPARM", "HWAVE", "HLABEL", "HMODEL", "HTRAIN")


class Models:
    """The listed models, and the -H files that they came from."""

    def __init__(
        self, args: Arguments, files: dict[Path, ModelSet], kind: str, floor: np.ndarray | None
    ) -> None:
        self.args, self.files, self.kind, self.variance_floor = args, files, kind, floor
        self.renamed = False

    def set_list(self, physical: Mapping[str, str], hmms: Mapping[str, Hmm]) -> None:
        """`names` are those of the `hmms`. `logical` gives the model for a name in a label or dictionary."""
        index = {name: number for number, name in enumerate(dict.fromkeys(physical.values()))}
        self.names, self.hmms = list(index), [hmms[name] for name in index]
        self.logical = {alias: index[name] for alias, name in physical.items()}

    @property
    def dimension(self) -> int:
        return self.hmms[0].dimension

    @property
    def stored_macros(self) -> Macros:
        return {key: value for held in self.files.values() for key, value in held.macros.items()}

    def rename(self, physical: Mapping[str, str], hmms: Mapping[str, Hmm]) -> None:
        """Takes another list of models. The files lose those of the old list that it leaves out."""
        gone, self.renamed = set(self.names) - set(physical.values()), True
        for held in self.files.values():
            held.models = {name: hmm for name, hmm in held.models.items() if name not in gone}
        self.set_list(physical, hmms)

    def save(self, hmms: Sequence[Hmm], extension: str | None = None, one_file: str | None = None) -> None:
        """Each -H file keeps its name, in the folder -M if that is given."""
        folder, new = self.args.get("M"), dict(zip(self.names, hmms, strict=True))
        if one_file:
            return self._write(Path(file_name(one_file, folder)), ModelSet("", new, self.variance_floor), {})
        macros, files = macros_in(hmms), {path: replace(held) for path, held in self.files.items()}
        housed = {name for held in files.values() for name in held.models}
        loose = {name: hmm for name, hmm in new.items() if name not in housed}
        keep_distinct, stored = self.args.config.get("KEEPDISTINCT", False, "HMODEL"), self.stored_macros
        homeless = [key for key in macros if key not in stored]
        if homeless or (not keep_distinct and len(loose) + self.renamed > 1):
            homes = _homes(list((files := files or {Path("newMacros"): ModelSet()}).values()))
            for key in homeless:
                homes[key[0]].macros = homes[key[0]].macros | {key: macros[key]}
            if not keep_distinct:
                homes["h"].models, loose = homes["h"].models | loose, {}
        macros = stored | macros
        for source, held in files.items():
            target = Path(file_name(str(source), folder))
            held.models = self._updated(held.models, new, source, target)
            held.macros = {key: macros[key] for key in held.macros}
            self._write(target, held, macros)
        for name, hmm in loose.items():
            self._write(Path(file_name(name, folder, extension)), ModelSet("", {name: hmm}), macros)

    def _updated(
        self, old: dict[str, Hmm], new: dict[str, Hmm], source: Path, target: Path
    ) -> dict[str, Hmm]:
        """HTK leaves unlisted models out. They stay here if that would lose their only copy."""
        unlisted = [name for name in old if name not in new]
        if not unlisted or (target.exists() and target.samefile(source)):
            return {name: new.get(name, hmm) for name, hmm in old.items()}
        self.args.warn(f"{target} leaves out what the list does not name: {' '.join(unlisted[:10])}")
        return {name: new[name] for name in old if name in new}

    def _write(self, path: Path, held: ModelSet, housed: Macros) -> None:
        args = self.args
        binary = "B" in args or args.config.get("SAVEBINARY", False, args.tool.upper(), "HMODEL")
        held, elsewhere = replace(held, kind=self.kind, dimension=self.dimension), housed.keys() - held.macros
        write_safely(path, lambda partial: write_mmf(partial, held, binary, elsewhere))


def _homes(files: list[ModelSet]) -> dict[str, ModelSet]:
    """Where HTK puts what has no file yet: with the first of its kind, and never after what may use it."""

    def first_with(letter: str, limit: int) -> int:
        return next((n for n, held in enumerate(files[:limit]) if letter in dict(held.macros.keys())), limit)

    models = next((number for number, held in enumerate(files) if held.models), len(files) - 1)
    if (states := first_with("s", models + 1)) > models:
        states = models - (models > 1)
    return {"h": files[models], "s": files[states]} | dict.fromkeys("mtuv", files[first_with("m", states)])


def load_list(args: Arguments) -> Models:
    """The models that the next argument lists."""
    physical = read_model_list(Path(args.take("the list of models")))
    return _load(args, physical, args.get("d", Path()), f".{args.get('x')}" if "x" in args else "")


def load_one(args: Arguments) -> Models:
    """The model whose file is the next argument. As in HTK, it loses any transition from entry to exit."""
    path = Path(args.take("the model's file"))
    models = _load(args, {path.stem: path.stem}, path.parent, path.suffix)
    transitions = models.hmms[0].transitions.copy()
    if transitions[0, -1]:
        if not transitions[0, :-1].any():
            raise InputError(f"{path}: no transition leads from the entry to an emitting state.")
        args.warn(f"{path.stem} is a tee model, and {args.tool} removes its transition from entry to exit.")
        transitions[0] = np.append(transitions[0, :-1] / transitions[0, :-1].sum(), 0)
        models.hmms[0] = replace(models.hmms[0], transitions=transitions)
    new_name = models.names[0] = args.get("o", path.stem)
    for held in models.files.values():
        held.models = {new_name if name == path.stem else name: hmm for name, hmm in held.models.items()}
    return models


def _load(args: Arguments, physical: dict[str, str], folder: Path, suffix: str) -> Models:
    files: dict[Path, ModelSet] = {}
    macros: Macros = {}
    for path in dict.fromkeys(args.all("H")):
        files[path] = read_mmf(path, macros)
        macros |= files[path].macros
    if "M" in args and len({path.name for path in files}) < len(files):
        raise InputError("two -H files have one name, and would be saved over each other. Rename one.")
    defined: dict[str, Hmm] = {}
    for path, held in files.items():
        for name in sorted(defined.keys() & held.models.keys()):
            args.warn(f'{path} defines "{name}" again, and replaces that of an earlier -H file.')
            next(earlier for earlier in files.values() if name in earlier.models).models.pop(name)
        defined |= held.models
    sources = dict(files)
    for name in (name for name in physical.values() if name not in defined):
        path = folder / (name + suffix)
        sources[path] = _read_own_file(path, name, macros)
        macros |= sources[path].macros
        [defined[name]] = sources[path].models.values()
    models = Models(args, files, *_shared(sources))
    models.set_list(physical, defined)
    return models


def _read_own_file(path: Path, name: str, macros: Macros) -> ModelSet:
    if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        raise InputError(f'the model "{name}" is in no -H file, and there is no file {path}.')
    held = read_mmf(path, macros)
    if list(held.models) not in ([name], [path.name]):
        raise InputError(
            f'{path} must define one model, called "{name}". Correct its ~h line, or load it with -H.'
        )
    return held


def _shared(sources: dict[Path, ModelSet]) -> tuple[str, np.ndarray | None]:
    """The kind of features and the variance floor, on which the files must agree."""
    kinds = {held.kind: path for path, held in sources.items() if held.kind}
    sizes = {f"vectors of {held.dimension}": path for path, held in sources.items() if held.dimension}
    for found in (kinds, sizes):
        if len(found) > 1:
            claims = ", ".join(f"{path} has {what}" for what, path in found.items())
            raise InputError(f"the models disagree: {claims}.")
    if not kinds:
        raise InputError(
            f"{next(iter(sources))} names no kind of features. Begin it with, say, ~o <VecSize> 12 <MFCC>."
        )
    floors = [held.variance_floor for held in sources.values() if held.variance_floor is not None]
    if any(not np.array_equal(floor, floors[0]) for floor in floors):
        raise InputError("two model files give different values of varFloor1. Remove one of them.")
    return next(iter(kinds)), floors[0] if floors else None
