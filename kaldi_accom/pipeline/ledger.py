"""What has been made, and from what.

A job's seal is a hash of its fingerprint and of its outputs' contents. The job is up to date when the same
hash comes of today's fingerprint and of the files that are there today, so a seal cannot vouch for an output
that is missing, partial or edited, at whatever moment a run died.
"""

import dataclasses
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from itertools import count
from pathlib import Path
from stat import S_ISREG
from typing import Any, TypedDict

from kaldi_accom.errors import InputError
from kaldi_accom.pipeline.code import code_digest
from kaldi_accom.pipeline.folder import STATE, logged_outputs
from kaldi_accom.pipeline.jobs import Job
from kaldi_accom.pipeline.lock import run_folders

FORMAT_VERSION = 1
JOURNAL = "journal"  # in a run's folder: a file for each worker, with a line for each job that it finished
_HASHED_BYTES = 1 << 20  # a larger input is known by its size and times, and is never read
_SETTLED_NS = 2 * 10**9  # a file that changed more recently may change again within one tick of its clock
_PLAIN = frozenset((str, int, float, bool, bytes, type(None)))
_FUNCTION = re.compile(r"\w+(\.\w+)*:[\w.]+")


class Receipt(TypedDict):
    job: str  # STAGE/NAME
    seal: str
    outputs: dict[str, list[Any]]  # path in the experiment → size, time of modification, digest


def make_receipt(key: str, fingerprint: str, files: Mapping[str, Path]) -> Receipt:
    """`files` maps each output's path in the experiment to where it is now."""
    outputs = {name: [*_size_and_time(path.stat()), _digest(path)] for name, path in files.items()}
    seal = _hash(fingerprint, [entry[2] for entry in outputs.values()])
    return Receipt(job=key, seal=seal, outputs=outputs)


def name_in(root: Path, path: Path) -> str:
    """Relative to the experiment if it lies there, so that the experiment can be moved."""
    return str(path).removeprefix(f"{root}{os.sep}")


class Ledger:
    """Each file is looked at once in the life of a ledger."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._file = root / STATE / "ledger.json"
        stored = self._read()
        self.seals: dict[str, str] = stored.get("seals", {})
        self.failures: dict[str, dict[str, str]] = stored.get("failures", {})  # fingerprint and message
        self._outputs: dict[str, list[Any]] = stored.get("outputs", {})  # as in a receipt, then the stage
        self._inputs: dict[str, list[Any]] = stored.get("inputs", {})  # what stat said, then the digest
        self._signatures: dict[str, str] = {}
        self._modules: set[str] = set()  # those that the arguments being described name
        self.last_inputs: set[str] = set()  # the files among the arguments of the job last fingerprinted
        self._changed = False
        self.read_journals()

    def fingerprint(self, job: Job) -> str:
        self._modules, self.last_inputs = {job.function.partition(":")[0]}, set()
        arguments = self._describe(
            [job.arguments, [Path(name) for name in sorted({*map(str, job.reads)}) if name]]
        )
        return _hash(code_digest(frozenset(self._modules)), job.function, arguments, self.output_names(job))

    def is_done(self, key: str, job: Job, fingerprint: str) -> bool:
        if key not in self.seals:
            return False
        look = self._last_made if job.editable else self._signature
        return self.seals[key] == _hash(fingerprint, [look(name) for name in self.output_names(job)])

    def output_names(self, job: Job) -> list[str]:
        return [name_in(self.root, path) for path in job.outputs.values()]

    def versions(self, name: str) -> list[str]:
        """Of an editable output: the files that hold a person's edits, then the one that may be written."""
        path, names = Path(name), [name]
        while (self.root / names[-1]).exists() and not self._is_untouched(names[-1]):
            names.append(str(path.with_stem(f"{path.stem}.new{len(names) if len(names) > 1 else ''}")))
        return names

    def set_aside(self, name: str) -> Path | None:
        """If a person has edited this output, renames it so that it can be made again. Returns its place."""
        path = self.root / name
        if name not in self._outputs or self._is_untouched(name) or not path.is_file():
            return None
        places = (path.with_stem(f"{path.stem}.edited{n if n > 1 else ''}") for n in count(1))
        return path.rename(next(place for place in places if not place.exists()))

    def folders(self) -> set[Path]:
        """Those on the way from the experiment's folder to any output."""
        innermost = {Path(folder) for folder in {name.rpartition(os.sep)[0] for name in self._outputs}}
        return {self.root / folder for path in innermost for folder in (path, *path.parents)}

    def enter(self, receipt: Receipt) -> None:
        key = receipt["job"]
        self.seals[key] = receipt["seal"]
        self.failures.pop(key, None)
        for name, entry in receipt["outputs"].items():
            self._outputs[name] = [*entry, key.partition("/")[0]]
            self._signatures[name] = entry[2]
        self._changed = True

    def enter_failure(self, key: str, fingerprint: str, message: str) -> None:
        self.failures[key] = {"fingerprint": fingerprint, "message": message}
        self._changed = True

    def read_journals(self) -> None:
        for folder in run_folders(self.root):
            for journal in folder.glob(f"{JOURNAL}/*"):
                with suppress(FileNotFoundError):
                    for line in journal.read_bytes().splitlines():
                        with suppress(ValueError, KeyError, TypeError):  # cut short by a kill or a full disk
                            self.enter(json.loads(line))
        self._signatures.clear()  # a receipt's outputs may never have been moved into place

    def prune(self, stage: str, keys: set[str], outputs: set[str]) -> None:
        """Delete what `stage` once made and no longer plans, unless somebody has edited it since."""
        for name in [
            name for name, entry in self._outputs.items() if entry[3] == stage and name not in outputs
        ]:
            if self._is_untouched(name):
                (self.root / name).unlink()
            del self._outputs[name], self._signatures[name]
            self._changed = True
        for key in {key for key in (*self.seals, *self.failures) if key.startswith(f"{stage}/")} - keys:
            (self.root / "log" / f"{key}.log").unlink(missing_ok=True)
            self.seals.pop(key, None)
            self.failures.pop(key, None)
            self._changed = True

    def save(self, run_folder: Path, spent: Iterable[Path]) -> None:
        """Then remove the `spent` run folders. On a full disk their journals stay for the next run."""
        spent = list(spent)
        for folder in spent:
            for draft in folder.glob("draft-*"):
                shutil.rmtree(draft, ignore_errors=True)
        if self._changed:
            stored = {"seals": self.seals, "failures": self.failures, "outputs": self._outputs}
            draft = run_folder / self._file.name
            draft.write_text(json.dumps({"format": FORMAT_VERSION, "inputs": self._inputs, **stored}))
            draft.replace(self._file)
            self._changed = False
        for folder in spent:
            shutil.rmtree(folder, ignore_errors=True)

    def _read(self) -> dict[str, Any]:
        try:
            stored = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            stored = None
        numbered = isinstance(stored, dict) and isinstance(stored.get("format"), int)
        if numbered and stored["format"] != FORMAT_VERSION:
            raise InputError(
                f"{self._file} has format version {stored['format']}, and this kaldi-accom reads "
                f"{FORMAT_VERSION}. Upgrade kaldi-accom, or use a new experiment folder."
            )
        if numbered and _is_whole(stored):
            return stored
        # Every job is redone, and the logs say which files are ours to replace or delete.
        logged = list(logged_outputs(self.root))
        outputs = {name: [0, 0, digest, key.partition("/")[0]] for key, name, digest in logged}
        return {"outputs": outputs, "seals": {key: "" for key, _, _ in logged}}

    def _is_untouched(self, name: str) -> bool:
        return name in self._outputs and self._signature(name) == self._outputs[name][2]

    def _last_made(self, name: str) -> str:
        """The digest of an editable output as it was made, whatever a person has done to it since."""
        *edited, free = self.versions(name)
        if edited and edited[-1] in self._outputs and not (self.root / free).exists():
            return self._outputs[edited[-1]][2]
        return self._signature(free)

    def _describe(self, value: Any) -> Any:
        """Plain data whose `repr` is the same in every process, with each file's signature."""
        if type(value) in _PLAIN:
            if type(value) is str and ":" in value and _FUNCTION.fullmatch(value):
                self._modules.add(value.partition(":")[0])
            return value
        if isinstance(value, Path):
            name = name_in(self.root, value.absolute())
            self.last_inputs.add(name)
            return (name, self._signature(name))
        if isinstance(value, list | tuple):
            return [self._describe(item) for item in value]
        if isinstance(value, Mapping):
            return [(self._describe(key), self._describe(item)) for key, item in value.items()]
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(item)) for item in value)
        if isinstance(value, type):
            self._modules.add(value.__module__)
            return value.__module__, value.__qualname__
        self._modules.add(type(value).__module__)
        if hasattr(value, "__pydantic_fields_set__"):  # a model, which yields its fields' names and values
            return [type(value).__name__, *map(self._describe, value)]
        if dataclasses.is_dataclass(value):
            fields = (getattr(value, name) for name in value.__dataclass_fields__)
            return [type(value).__name__, *(v if type(v) in _PLAIN else self._describe(v) for v in fields)]
        if isinstance(value, str | int | float | Enum):
            return value
        raise TypeError(f"A job's arguments cannot hold a {type(value).__name__}.")

    def _signature(self, name: str) -> str:
        if name not in self._signatures:
            try:
                self._signatures[name] = self._look_at(name)
            except OSError as error:  # for the job to complain of
                self._signatures[name] = f"error {error.errno}"
        return self._signatures[name]

    def _look_at(self, name: str) -> str:
        path = name if name.startswith(os.sep) else f"{self.root}{os.sep}{name}"
        status = os.stat(path)  # noqa: PTH116 (making a Path would take longer than the call)
        if not S_ISREG(status.st_mode):
            return "not a file"
        if made := self._outputs.get(name):
            if made[:2] != _size_and_time(status):
                if (digest := _digest(Path(path))) != made[2]:
                    return digest
                made[:2], self._changed = _size_and_time(status), True
            return made[2]
        # Copying can preserve the time of modification, but nothing can set the time of change.
        identity = [*_size_and_time(status), status.st_ctime_ns]
        if status.st_size > _HASHED_BYTES:
            return repr(identity)
        identity.append(status.st_ino)
        if self._inputs.get(name, [])[:-1] == identity:
            return self._inputs[name][-1]
        digest = _digest(Path(path))
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self._inputs[name], self._changed = [*identity, digest], True
        return digest


def _is_whole(stored: dict[str, Any]) -> bool:
    kinds = {"seals": str, "failures": dict, "outputs": list, "inputs": list}
    return all(
        isinstance(stored.get(part), dict) and all(isinstance(entry, kind) for entry in stored[part].values())
        for part, kind in kinds.items()
    ) and all(len(entry) == 4 for entry in stored["outputs"].values())


def _size_and_time(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns]


def _digest(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _hash(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
