"""HTK's way of reading a command line: one-letter options, then file names, then those of the script file."""

import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from kaldi_accom import __version__
from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_config import HtkConfig, Value, read_config
from kaldi_accom.formats.htk_script import ScriptEntry, parse_entry, read_words
from kaldi_accom.formats.htk_settings import unknown_settings, unsupported_settings
from kaldi_accom.formats.htk_strings import NUMBER

_VALUE_NAMES: dict[object, str] = {int: "N", float: "X", Path: "PATH"}


class Finished(Exception):
    """The command line asked only for information, which has been printed."""


@dataclass(frozen=True)
class Option:
    """A flag, or an option with `count` values. Up to `more` numbers may follow, as in -t 250 150 1000."""

    help: str
    value: Callable[[str], Any] | None = None
    more: int = 0
    count: int = 1


def _trace_flags(text: str) -> int:
    return int(text, 8 if text.startswith("0") else 10)


STANDARD = {
    "A": Option("print the command line"),
    "C": Option("read a config file", Path),
    "D": Option("print the config"),
    "F": Option("format of the source files", str),
    "S": Option("read further file names from a script file", Path),
    "T": Option("report progress, if above 0", _trace_flags),
    "V": Option("print the version"),
}


@dataclass
class Arguments:
    tool: str
    given: dict[str, list[Any]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    config: HtkConfig = field(default_factory=HtkConfig)

    def __contains__(self, letter: str) -> bool:
        return letter in self.given

    def get(self, letter: str, default: Any = None) -> Any:
        """The option's last value: True for a flag, a tuple for an option that takes several."""
        return self.given.get(letter, [default])[-1]

    def all(self, letter: str) -> list[Any]:
        return self.given.get(letter, [])

    def choice(self, letter: str, setting: str, default: Value, module: str = "") -> Value:
        """The option's value, or else the config's setting for the `module` or, by default, for this tool."""
        return self.get(letter, self.config.get(setting, default, module or self.tool.upper()))

    @cached_property
    def octal(self) -> bool:
        """Whether letters outside ASCII are written as octal codes."""
        return not self.config.get("NONUMESCAPES", False, "HSHELL")

    def warn(self, message: str) -> None:
        print(f"{self.tool}: warning: {message}", file=sys.stderr)

    @cached_property
    def trace(self) -> int:
        return self.choice("T", "TRACE", 0)

    def take(self, what: str) -> str:
        """Removes and returns the next file name; `what` names it for the user if there is none."""
        if not self.files:
            raise InputError(f"{what} is missing. Run {self.tool} with no arguments to see its usage.")
        return self.files.pop(0)

    def rest(self, what: str) -> list[str]:
        """The file names not yet taken."""
        if not self.files:
            raise InputError(
                f"no {what} is named. List them after the other arguments, or in a script file (-S)."
            )
        return self.files

    def entries(self) -> list[ScriptEntry]:
        return [parse_entry(word) for word in self.rest("data file")]

    def refuse_more(self) -> None:
        if self.files:
            raise InputError(f"{self.files[0]} is one argument too many.")


def parse(
    tool: str, argv: Sequence[str], usage: str, options: Mapping[str, Option], modules: Collection[str] = ()
) -> Arguments:
    """Reads `argv`, refusing by name any option but `options` and the standard ones.

    `usage` names the file arguments. `modules` are the parts of HTK that the tool uses: their settings are
    refused if we lack them. With nothing to do, this prints what was asked for and raises `Finished`.
    """
    options = {**options, **STANDARD}
    if not argv or list(argv) == ["--help"]:
        print(_usage(tool, usage, options))
        raise Finished
    arguments = _split(tool, list(argv), options)
    default = [Path(name)] if (name := os.environ.get("HCONFIG")) else []
    arguments.config = read_config([*default, *arguments.all("C")])
    if problems := list(unsupported_settings(arguments.config, (tool.upper(), *modules))):
        raise InputError(*problems)
    for line in unknown_settings(arguments.config):
        arguments.warn(line)
    if len(arguments.all("S")) > 1:
        raise InputError("-S is given twice. Join the script files into one.")
    if "S" in arguments:
        arguments.files += read_words(arguments.get("S"))
    _print_information(arguments, argv)
    if not arguments.files and set(arguments.given) <= set("ACDV"):
        raise Finished
    return arguments


def _split(tool: str, words: list[str], options: Mapping[str, Option]) -> Arguments:
    arguments = Arguments(tool)
    words.reverse()
    while words:
        word = words.pop()
        if not word.startswith("-"):
            arguments.files.append(word)
        elif word[1:] in options:
            arguments.given.setdefault(word[1:], []).append(_read_value(word, options[word[1:]], words))
        else:
            supported = " ".join(f"-{letter}" for letter in options)
            raise InputError(f"the option {word} is not supported. {tool} takes {supported}.")
    return arguments


def _read_value(name: str, option: Option, stack: list[str]) -> Any:
    if option.value is None:
        return True
    values = []
    for _ in range(option.count):
        word = stack.pop() if stack else ""
        try:
            if not word or (option.value is float and not NUMBER.fullmatch(word)):
                raise ValueError(word)
            values.append(option.value(word))
        except ValueError:
            raise InputError(f"{name} ({option.help}) needs a value, and {word!r} will not do.") from None
    while len(values) <= option.more and stack and NUMBER.fullmatch(stack[-1]):
        values.append(float(stack.pop()))
    return tuple(values) if option.more or option.count > 1 else values[0]


def _usage(tool: str, usage: str, options: Mapping[str, Option]) -> str:
    lines = [f"usage: {tool} [options] {usage}", ""]
    for letter, option in options.items():
        value = _VALUE_NAMES.get(option.value, "VALUE") if option.value else ""
        value += " ..." if option.more or option.count > 1 else ""
        lines.append(f"  -{letter} {value:<7} {option.help}")
    return "\n".join(lines)


def _print_information(arguments: Arguments, argv: Sequence[str]) -> None:
    if "A" in arguments:
        print(arguments.tool, *argv, "")
    if "V" in arguments:
        print(f"{arguments.tool} of kaldi-accom {__version__}, standing in for HTK 3.4.1")
    if "D" in arguments:
        for setting in arguments.config.settings:
            print(f"{setting.module + ': ' if setting.module else ''}{setting.name} = {setting.text}")
