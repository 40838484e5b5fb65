"""The scripts of HLEd and HDMan: on each line a command and its names."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_script import read_fields
from kaldi_accom.formats.htk_strings import unquote

MANY = 1 << 30


class Command(NamedTuple):
    name: str
    words: list[str]
    place: str


def read_commands(
    path: Path, sizes: Mapping[str, tuple[int, int]], short: Mapping[str, str] | None = None
) -> list[Command]:
    """`sizes` has the fewest and most names that each command takes, and `short` its older spellings.

    Since # can be a name, it begins a comment only where a command could take no more.
    """
    commands = []
    for number, fields in read_fields(path):
        if fields[0].startswith("#"):
            continue
        name, place = (short or {}).get(fields[0], fields[0]), f"{path}, line {number}"
        if name not in sizes:
            raise InputError(
                f"{place}: the command {name[:20]} is not supported. Use {' '.join(sorted(sizes))}."
            )
        (fewest, most), words = sizes[name], [unquote(field) for field in fields[1:]]
        if len(words) < fewest or (len(words) > most and not words[most].startswith("#")):
            count = f"{fewest} or more" if most == MANY else f"{fewest}" + f" to {most}" * (most > fewest)
            raise InputError(f"{place}: {name} takes {count} names, and has {len(words)}.")
        commands.append(Command(name, words[:most], place))
    return commands


def runs_of(names: Sequence[str], wanted: list[str]) -> list[slice]:
    """Parts `names` into each occurrence of the sequence `wanted`, from the left, and single names."""
    runs, start = [], 0
    while start < len(names):
        stop = start + (len(wanted) if names[start : start + len(wanted)] == wanted else 1)
        runs.append(slice(start, stop))
        start = stop
    return runs
