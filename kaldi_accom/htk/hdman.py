"""HDMan: makes a task's dictionary from others, editing their pronunciations by scripts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_dictionary import Dictionary
from kaldi_accom.formats.htk_script import read_text
from kaldi_accom.formats.htk_strings import as_bytes, escape, in_context, padded, split_line, without_context
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.edit_scripts import MANY, Command, read_commands, runs_of
from kaldi_accom.htk.files import file_name, read_names, write_text

OPTIONS = {
    "a": Option("characters that begin a comment line (#)", str),
    "b": Option("symbol for a word's boundaries (#)", str),
    "e": Option("folder of the edit scripts", str),
    "g": Option("script for the merged dictionary (global.ded)", str),
    "h": Option("skip this many first lines of the source of this number", int, count=2),
    "i": Option("write the output symbols"),
    "j": Option("write the probabilities"),
    "l": Option("write a log", Path),
    "m": Option("take the pronunciations of all sources, not only the first that has the word"),
    "n": Option("list the phones in this file", Path),
    "o": Option("write no dictionary"),
    "p": Option("list of known phones, which the log counts apart", Path),
    "t": Option("name each pronunciation's source"),
    "w": Option("list of the words wanted", Path),
}
_SIZES = {
    **dict.fromkeys(("IR", "LP", "LW", "UP", "UW"), (0, 0)),
    **dict.fromkeys(("AS", "DC", "DD", "DP", "DW", "FW", "RP", "RW", "SP"), (1, MANY)),
    **{"CR": (4, 4), "DS": (1, 1), "LC": (0, 1), "MP": (2, MANY), "RC": (0, 1), "RS": (1, 1), "TC": (0, 2)},
}


class _Way(NamedTuple):
    """One way to pronounce a word."""

    phones: list[str]  # with the boundary symbol at each end
    probability: float
    source: str


class _Entry(NamedTuple):
    word: str
    output: str
    ways: list[_Way]


@dataclass
class _Log:
    lines: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    required: int = 0
    phones: Counter[str] = field(default_factory=Counter)
    merged: Counter[str] = field(default_factory=Counter)


def main(argv: list[str]) -> None:
    args = parse("HDMan", argv, "newDictionary sourceDictionaries...", OPTIONS)
    target, log = args.take("the new dictionary"), _Log()
    script = _Script(args, args.get("g", "global.ded"), log)
    if "g" in args and not script.found:
        args.warn(f"there is no script {script.path}, so nothing is edited.")
    names = args.rest("source dictionary")
    sources = [_Source(args, name, number, log) for number, name in enumerate(names, 1)]
    words = read_names(args.get("w")) if "w" in args else {w for source in sources for w in source.dictionary}
    words = sorted(words, key=as_bytes)
    entries = _merged(words, sources, script, "m" in args, log)
    lines = [line for entry in entries for line in _format(args, entry, log)]
    log.merged["kept"] -= script.dropped
    if "o" not in args:
        write_text(target, lines)
    if "n" in args:
        write_text(args.get("n"), (f"{escape(phone, args.octal)}\n" for phone in log.phones))
    if "l" in args:
        write_text(args.get("l"), _report(args, target, sources, words, log))
    if absent := [word for word in words if not any(word in source.dictionary for source in sources)]:
        args.warn(f"no source has {len(absent)} of the words: {' '.join(absent[:10])}")
    if args.trace:
        print(f"Output dictionary {target} opened ")
        print(*(f"Source dictionary {name} opened " for name in names), sep="\n")
        created = f"Dictionary {target} created - " * ("o" not in args)
        print(f"{created}{log.required} words processed, {len(log.missing)} missing")


def _in_case(command: str, name: str) -> str:
    """As in HTK, only the letters of ASCII change."""
    changed = as_bytes(name).upper() if command[0] == "U" else as_bytes(name).lower()
    return changed.decode(errors="surrogateescape")


class _Script:
    def __init__(self, args: Arguments, name: str, log: _Log) -> None:
        self.path, self._args = Path(file_name(name, args.get("e"))), args
        self.found = self.path.exists()
        self.commands = read_commands(self.path, _SIZES) if self.found else []
        log.lines += [f"WARNING: no script file {file_name(name, args.get('e'))}\n"] * (not self.found)
        self._contexts = {words[0]: words[1:] for name, words, _ in reversed(self.commands) if name == "DC"}
        self._boundary, self.dropped = args.get("b", "#"), 0
        for name, words, place in self.commands:
            if name == "RS" and words != ["cmu"]:
                raise InputError(f"{place}: RS knows only the stress marks of cmu.")

    def edit(self, entry: _Entry) -> _Entry:
        word, output, ways = entry
        for command in self.commands:
            name, names, place = command
            if name in ("UW", "LW"):
                word = _in_case(name, word)
            elif name == "RW" and word in names[1:]:
                word, output = names[0], names[0] if output == word else output
            elif name == "DW" and word in names:
                ways = []
            elif name == "DS":
                kept = [way for way in ways if way.source != names[0]] or ways[-1:]
                ways, self.dropped = kept, self.dropped + len(ways) - len(kept)
            elif name == "DD" and word == names[0]:
                doomed = [way for way in ways if way.phones[1 : len(names)] == names[1:]]
                ways = [way for way in ways if not doomed or way is not doomed[0]]
                if not doomed:
                    self._args.warn(f"{place}: {word} has no such pronunciation.")
            elif name == "AS":
                order = [(way, names[0]) for way in ways] + [(w, n) for w in ways[::-1] for n in names[1:]]
                ways = [_Way([*way.phones[:-1], n, self._boundary], *way[1:]) for way, n in order]
            else:
                ways = [_Way(self._edited(command, word, way.phones), *way[1:]) for way in ways]
        return _Entry(word, output, ways)

    def _edited(self, command: Command, word: str, phones: list[str]) -> list[str]:
        name, names, _ = command
        match name:
            case "UP" | "LP":
                return [_in_case(name, phone) for phone in phones]
            case "RS":
                return [phone[:-1] if phone[-1:] in "0123456789" else phone for phone in phones]
            case "DP":
                return [phone for phone in phones if phone not in names]
            case "RP":
                return [names[0] if phone in names[1:] else phone for phone in phones]
            case "SP":
                return [part for phone in phones for part in (names[1:] if phone == names[0] else [phone])]
            case "MP" if names[1] in phones:
                runs = (phones[run] for run in runs_of(phones, names[1:]))
                return [names[0] if run == names[1:] else run[0] for run in runs]
            case "FW" if word in names:
                return [*phones[:1], *(f"{word}.{phone}" for phone in phones[1:-1]), *phones[1:][-1:]]
            case "CR":
                new, left, old, right, phones = *names, list(phones)
                for i in range(1, len(phones) - 1):
                    before, phone, after = phones[i - 1 : i + 2]
                    if phone == old and self._fits(left, before) and self._fits(right, after):
                        phones[i] = new
            case "LC" | "RC" | "TC" if len(phones) > 2:
                first, last = (names[0], names[-1]) if names else (None, None)
                around = [None if p == self._boundary else p for p in (first, *phones[1:-1], last)]
                inner = (
                    in_context(left, centre, right, name) if centre else self._boundary
                    for left, centre, right in zip(around, around[1:], around[2:], strict=False)
                )
                return [phones[0], *inner, phones[-1]]
        return phones

    def _fits(self, context: str, phone: str) -> bool:
        return phone in self._contexts[context] if context in self._contexts else context in ("*", phone)


class _Source:
    """A source dictionary, with the script of its name and `.ded`."""

    def __init__(self, args: Arguments, name: str, number: int, log: _Log) -> None:
        self.name, self._boundary, self.used = Path(name).name, args.get("b", "#"), Counter[str]()
        self._script = _Script(args, f"{name}.ded", log)
        given = [command.name for command in self._script.commands]
        skipped = {source: count for count, source in args.all("h")}.get(number, 0)
        lines, comment_marks = read_text(Path(name)).split("\n")[skipped:], tuple(args.get("a", "#"))
        lines = [line for line in lines if not line.lstrip().startswith(comment_marks)]
        if cases := [command for command in given if command in ("UW", "LW")]:
            lines = [_with_word_in_case(cases[-1], line) for line in lines]
            self._script.commands = [c for c in self._script.commands if c.name not in ("UW", "LW")]
        self.dictionary = Dictionary(Path(name), lines, raw="IR" in given)
        if not self.dictionary:
            raise InputError(f"{name} has no words.")

    def entry(self, word: str) -> _Entry:
        found, mark = self.dictionary[word], self._boundary
        ways = [_Way([mark, *way.phones, mark], way.probability, self.name) for way in found]
        entry = self._script.edit(_Entry(word, found[0].output, ways))
        self.used["words"] += bool(entry.ways)
        self.used["ways"] += len(entry.ways)
        return entry


def _with_word_in_case(command: str, line: str) -> str:
    return "".join(line.replace(word, _in_case(command, word), 1) for word in split_line(line)[:1])


def _merged(
    words: list[str], sources: list[_Source], script: _Script, every: bool, log: _Log
) -> Iterator[_Entry]:
    # HTK's log stops counting where the sources end, and takes a repeated word for a missing one.
    end = max(as_bytes(max(source.dictionary)) for source in sources)
    for before, word in zip([None, *words], words, strict=False):
        if before is not None and as_bytes(before) >= end:
            return
        log.required += 1
        having = [source for source in sources if word in source.dictionary and word != before]
        if not having:
            log.lines += ["Missing Words\n-------------\n"] * (not log.missing) + [f"{word}\n"]
            log.missing.append(word)
            continue
        found = [source.entry(word) for source in having[: None if every else 1]]
        ways = [way for entry in found for way in entry.ways]
        entry = script.edit(found[0]._replace(ways=(distinct := _distinct(ways))))
        kept = _distinct(entry.ways)
        duplicates = len(ways) - len(distinct) + len(entry.ways) - len(kept)
        log.merged["words"] += len(found)
        log.merged["used"] += bool(ways)
        log.merged["ways"] += len(ways)
        log.merged["kept"] += len(found[0].ways) - duplicates
        yield entry._replace(ways=kept)


def _distinct(ways: list[_Way]) -> list[_Way]:
    if len(ways) < 2:
        return ways
    first: dict[tuple[str, ...], _Way] = {}
    for way in ways:
        first.setdefault(tuple(way.phones), way)
    return list(first.values())


def _format(args: Arguments, entry: _Entry, log: _Log) -> Iterator[str]:
    boundary, octal = args.get("b", "#"), args.octal
    start = padded(escape(entry.word, octal), 15)
    if "i" in args:
        start += " " + padded(f"[{entry.output and escape(entry.output, octal)}]", 15)
    for phones, probability, source in (way for way in entry.ways if way.phones):
        left, right = phones[0] == boundary, phones[-1] == boundary
        for side in ["left"] * (not left) + ["right"] * (not right):
            log.lines.append(f"WARNING: no {side} word bnd in word {entry.word}\n")
        log.phones.update(phones := phones[left : len(phones) - right])
        fields = [start, f"{probability:8.6f}"] if "j" in args else [start]
        fields += [escape(phone, octal) for phone in phones]
        yield " ".join(fields) + f"   [{escape(source, octal)}]" * ("t" in args) + "\n"


def _report(
    args: Arguments, target: str, sources: list[_Source], words: list[str], log: _Log
) -> Iterator[str]:
    yield from log.lines
    yield "\nDictionary Usage Statistics\n---------------------------\n"
    yield "  Dictionary    TotalWords WordsUsed  TotalProns PronsUsed\n"
    row = "{:>12.12} {:9d} {:10d} {:10d} {:10d}\n".format
    for source in sources:
        read = [word for word in source.dictionary if words and word <= words[-1]]
        ways = source.dictionary.count_pronunciations(read)
        yield row(source.name, len(read), source.used["words"], ways, source.used["ways"])
    yield row(Path(target).name, *(log.merged[key] for key in ("words", "used", "ways", "kept")))
    yield f"\n{log.required} words required, {len(log.missing)} missing\n\n"
    counts: Counter[str] = Counter()
    for phone, count in log.phones.items():
        counts[without_context(phone)] += count
    known = read_names(args.get("p")) if "p" in args else []
    for title, phones in (("Def", known), ("New", [phone for phone in counts if phone not in known])):
        yield f"{title} Phone Usage Counts\n---------------------\n" * bool(phones)
        for number, phone in enumerate(phones, 1):
            yield f" {number:2d}. {padded(phone, 5)} : {counts[phone]:5d}\n"
    yield "\n" + f"Dictionary {target} created\n" * ("o" not in args)
