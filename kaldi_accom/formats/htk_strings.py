"""Names in HTK's model, label, dictionary and network files: quoted or bare, with backslash escapes."""

import re
from functools import lru_cache

STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\S+"""
_WORDS = re.compile(rf"""(?:{STRING})(?!\S)""", re.ASCII)
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)


def split_line(line: str) -> list[str]:
    """The words of a line, still quoted."""
    return _WORDS.findall(line) if '"' in line or "'" in line or not line.isascii() else line.split()


def names_in(line: str) -> list[str]:
    """The words of a line, unquoted."""
    words = split_line(line)
    return list(map(unquote, words)) if '"' in line or "'" in line or "\\" in line else words


def unquote(word: str) -> str:
    """A quote that is never closed, as in 'em, is part of the name."""
    if len(word) > 1 and word[0] == word[-1] and word[0] in "\"'":
        word = word[1:-1]
    if "\\" not in word:
        return word
    plain = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], as_bytes(word))
    return plain.decode(errors="surrogateescape")


def as_bytes(name: str) -> bytes:
    """HTK sorts, pads and changes the case of names byte by byte."""
    return name.encode(errors="surrogateescape")


def padded(name: str, width: int) -> str:
    return name + " " * (width - len(as_bytes(name)))


@lru_cache(maxsize=1 << 16)
def quote(name: str, always: bool = False, octal: bool = True) -> str:
    """As HTK writes a label, but quoted where HTK would read back a number or the end of a transcription.

    Without `octal` (the setting NONUMESCAPES), letters outside ASCII stay as they are.
    """
    if not always and name.startswith('"'):
        return "'" + _escaped(name, "'", octal) + "'"
    if always or name in ("", ".", "///") or name[0] == "'" or " " in name or NUMBER.fullmatch(name):
        return '"' + _escaped(name, '"', octal) + '"'
    return _escaped(name, "", octal)


@lru_cache(maxsize=1 << 16)
def escape(name: str, octal: bool = True) -> str:
    """As HTK writes a name in a dictionary, network or bigram, where it never adds quotes."""
    if not name or " " in name:
        return quote(name, octal=octal)
    return "\\" * (name[0] in "\"'") + _escaped(name, "", octal)


def _escaped(name: str, mark: str, octal: bool) -> str:
    text = name.replace("\\", "\\\\").replace(mark, "\\" + mark) if mark else name.replace("\\", "\\\\")
    if text.isascii() and text.isprintable():
        return text
    unprintable = rb"[^ -~]" if octal else rb"[\x00-\x1f]"
    return re.sub(unprintable, lambda m: b"\\%03o" % m[0][0], as_bytes(text)).decode(errors="surrogateescape")


def without_context(name: str) -> str:
    """The b of a-b+c."""
    centre = name.partition("-")[2] if "-" in name else name
    return centre.rpartition("+")[0] if "+" in centre else centre


def in_context(left: str | None, centre: str, right: str | None, command: str) -> str:
    """a-b+c for the edit command TC, a-b for LC, and b+c for RC."""
    name = f"{left}-{centre}" if left and command != "RC" else centre
    return f"{name}+{right}" if right and command != "LC" else name
