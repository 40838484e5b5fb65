"""HTK script files (-S): lists of file names, each of which may be `name=file[first,last]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_strings import split_line

_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
_ENTRY = re.compile(r"(?:([^=\[\0]+)=)?([^\[\0]+)(?:\[(\d{1,18}),(\d{1,18}|-1)\])?")


@dataclass(frozen=True)
class ScriptEntry:
    """Frames (or samples) `first` to `last` of `path`, both included. Labels are looked up by `name`."""

    name: str
    path: Path
    first: int = 0
    last: int | None = None

    def span(self, length: int) -> slice:
        """The entry's part of a file that holds `length` frames."""
        last = length - 1 if self.last is None else self.last
        if (self.first, self.last) != (0, None) and not self.first <= last < length:
            raise InputError(
                f"{self.name}: [{self.first},{last}] is not a part of {self.path}, "
                f"which runs from 0 to {length - 1}."
            )
        return slice(self.first, last + 1)


def parse_entry(word: str) -> ScriptEntry:
    match = _ENTRY.fullmatch(word)
    if not match:
        raise InputError(
            f"{word[:200]!r} is not a file name. Write file, name=file or name=file[first,last]."
        )
    name, file, first, last = match.groups()
    return ScriptEntry(name or file, Path(file), int(first or 0), None if last in (None, "-1") else int(last))


def read_text(path: Path) -> str:
    """One of HTK's text files. Bytes that are not UTF-8 stay as they are, as in a file name."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise InputError(f"{path} is not plain text. Save it as UTF-8.")
    return text


def read_fields(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Of each line that is not blank, its number and its words, still quoted."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if fields := split_line(line):
            yield number, fields


def read_words(path: Path) -> list[str]:
    """Words are parted by any white space, and may be quoted."""
    words = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        for double, single, bare in _WORD.findall(line):
            if bare.startswith(("'", '"')):
                raise InputError(f"{path}, line {number}: a quote is not closed.")
            words.append(double or single or bare)
    return words


def read_script(path: Path) -> list[ScriptEntry]:
    return [parse_entry(word) for word in read_words(path)]
