"""How HTK's tools name the files that they write, and how we write them."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_script import read_fields
from kaldi_accom.formats.htk_strings import unquote


def file_name(name: str, folder: str | None = None, extension: str | None = None) -> str:
    """`name` in another folder or with another extension, by HTK's rules."""
    path, slash, base = name.rpartition("/")
    if extension is not None:
        base = (base.rpartition(".")[0] if "." in base else base) + (f".{extension}" if extension else "")
    return path + slash + base if folder is None else f"{folder.removesuffix('/')}/{base}"


def write_safely(path: Path, write: Callable[[Path], object]) -> None:
    """HTK's tools may save over their input, so the old file stays until the new one is whole."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} cannot be the name of a file.")
    if path.is_symlink() or (path.exists() and not path.is_file()):  # /dev/stdout, for one
        write(path)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        write(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path | str, parts: Iterable[str]) -> None:
    data = "".join(parts).encode(errors="surrogateescape")
    write_safely(Path(path), lambda partial: partial.write_bytes(data))


def read_names(path: Path) -> list[str]:
    """The first word of each line, as in a list of words or phones."""
    return [unquote(fields[0]) for _, fields in read_fields(path)]


def read_model_list(path: Path) -> dict[str, str]:
    """Each name with that of its model. A line is a name, or an alias and its model's name."""
    physical: dict[str, str] = {}
    for number, fields in read_fields(path):
        if len(fields) > 2 or (alias := unquote(fields[0])) in physical:
            raise InputError(f"{path}, line {number}: expected one new model name, or a name and its model.")
        physical[alias] = unquote(fields[-1])
    if not physical:
        raise InputError(f"{path} lists no model.")
    return physical
