"""HLEd: edits transcriptions by a script, most often to turn words into phones."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_dictionary import read_dictionary
from kaldi_accom.formats.htk_labels import Label, with_htk_scores
from kaldi_accom.formats.htk_strings import in_context, without_context
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.edit_scripts import MANY, Command, read_commands, runs_of
from kaldi_accom.htk.files import write_text
from kaldi_accom.htk.label_files import READING, WRITING, Transcriptions, save_labels

OPTIONS = {
    **READING,
    **WRITING,
    "X": Option("extension of the output labels (lab)", str),
    "b": Option("write no times"),
    "d": Option("dictionary for EX", Path),
    "g": Option("FG fills only gaps longer than this (50000)", float),
    "m": Option("read a-b+c as b"),
    "n": Option("list the labels of the output in this file", Path),
}
_SIZES = {
    **dict.fromkeys(("EX", "IT", "SO"), (0, 0)),
    **dict.fromkeys(("FG", "ML", "NB", "SB", "WB"), (1, 1)),
    **dict.fromkeys(("DL", "LC", "RC"), (0, 1)),
    **dict.fromkeys(("DC", "DE", "RE"), (1, MANY)),
    **{"CH": (4, 4), "FI": (3, 3), "IS": (2, 2), "ME": (2, MANY), "TC": (0, 2)},
}
_SHORT = {"B": "SB", "C": "CH", "D": "DE", "E": "EX", "F": "FI", "G": "RC", "I": "FG", "L": "LC", "M": "ME"}
_SHORT |= {"R": "RE", "S": "SO", "T": "TC", "V": "NB", "W": "WB", "X": "DC", "Y": "ML", "Z": "IT"}
_DECLARATIONS = ("DC", "NB", "SB", "WB")  # they hold for the whole script, wherever they stand
_NO_TIME = -1.0


@dataclass(slots=True, eq=False)
class _Item:
    name: str
    start: float
    end: float
    score: float | None = None
    anchor: "_Item | None" = None  # on a higher level: the item of the first on whose line it stands


def main(argv: list[str]) -> None:
    args = parse("HLEd", argv, "editFile labelFiles...", OPTIONS, ("HLABEL",))
    editor = _Editor(args, read_commands(Path(args.take("the edit file")), _SIZES, _SHORT))
    edited = []
    for name, labels in Transcriptions(args, strip_contexts="m" in args).each(args.rest("label file")):
        if args.trace:
            print(f"Editing file: {name}")
        edited.append((name, editor.edit(name, labels)))
    save_labels(args, edited, args.get("X", "lab"))
    if "n" in args:
        used = dict.fromkeys(label.name for _, labels in edited for label in labels)
        write_text(args.get("n"), (f"{name}\n" for name in used))
    if finds := [command for command in reversed(editor.commands) if command.name == "FI"]:
        print("Find Totals:")
        for find in finds:
            print(" {:4d}  {}-{}+{}".format(editor.found[find.place], *find.words))


class _Editor:
    def __init__(self, args: Arguments, script: list[Command]) -> None:
        self._args, self._dictionary = args, read_dictionary(args.get("d")) if "d" in args else None
        self.commands = [command for command in script if command.name not in _DECLARATIONS]
        self._key: Callable[[str], str] = str  # what of a name is compared
        self.found: Counter[str] = Counter()
        self._contexts = {words[0]: words[1:] for name, words, _ in script if name == "DC"}
        self._declared = {kind: [c.words[0] for c in script if c.name == kind] for kind in _DECLARATIONS}
        for number, (name, words, place) in enumerate(self.commands):
            if name in ("CH", "FI") and (unknown := {words[-3], words[-1]} - {"*", *self._contexts}):
                raise InputError(f"{place}: the context {min(unknown)} is not defined. Add a DC line for it.")
            if name in ("ML", "DL") and words and words[0] not in map(str, range(1, 100)):
                raise InputError(f"{place}: {name} takes a level from 1 to 99.")
            if name == "SO" and number:
                args.warn(f"{place}: as in HTK, SO sorts only as the first command.")

    def edit(self, source: str, labels: list[Label]) -> list[Label]:
        if self.commands and self.commands[0].name == "SO":
            labels = sorted(labels, key=lambda label: (label.start or 0, label.end or 0))
        levels, level, self._key, before = _levels_of(labels), 0, str, None
        for command in self.commands:
            name, words, place = command
            if name == "ML" and (level := int(words[0]) - 1) >= len(levels):
                self._args.warn(f"{place}: {source} has no level {words[0]}.")
            elif name == "IT":
                self._key = without_context if self._key is str else str
            if level >= len(levels):
                continue
            if level and name in ("EX", "FG", "IS"):
                raise InputError(f"{place}: {name} works only on level 1.")
            # A run of CH commands all see the labels as they were before the first.
            before = (before or [item.name for item in levels[level]]) if name == "CH" else None
            if name == "DL":
                _delete_level(levels, int(words[0]) - 1 if words else level, f"{place}: {source}")
            else:
                levels[level] = self._apply(command, levels[level], before, source)
        return _labels_of(levels, times="b" not in self._args)

    def _apply(
        self, command: Command, items: list[_Item], before: list[str] | None, source: str
    ) -> list[_Item]:
        (name, words, place), key = command, self._key
        match name:
            case "DE":
                unwanted = set(map(key, words))
                return [item for item in items if key(item.name) not in unwanted]
            case "RE":
                old = set(map(key, words[1:]))
                for item in items:
                    item.name = words[0] if key(item.name) in old else item.name
            case "CH":
                for index in self._matches(before or [], *words[1:]):
                    items[index].name = words[0]
            case "FI":
                self.found[place] += len(self._matches([item.name for item in items], *words))
            case "ME":
                runs = [items[run] for run in runs_of([item.name for item in items], words[1:])]
                for run in (run for run in runs if [item.name for item in run] == words[1:]):
                    run[0].name, run[0].end = words[0], run[-1].end
                return [run[0] for run in runs]
            case "EX":
                return [part for item in items for part in self._expanded(item, source)]
            case "IS" if items:
                start, end = items[0].start, items[-1].end
                return [_Item(words[0], start, start), *items, _Item(words[1], end, end)]
            case "FG":
                filled = items[:1]
                for left, right in pairwise(items):
                    is_gap = right.start - left.end > self._args.get("g", 50_000)
                    filled += [_Item(words[0], left.end, right.start)] * is_gap + [right]
                return filled
            case "LC" | "RC" | "TC":
                self._add_contexts(items, name, words)
        return items

    def _matches(self, names: list[str], left: str, centre: str, right: str) -> list[int]:
        edge = self._declared["SB"][-1:] or [""]
        keys = [self._key(name) for name in (*edge, *names, *edge)]

        def fits(context: str, index: int) -> bool:
            return context == "*" or keys[index] in map(self._key, self._contexts[context])

        places = (index for index in range(len(names)) if keys[index + 1] == self._key(centre))
        return [index for index in places if fits(left, index) and fits(right, index + 2)]

    def _expanded(self, item: _Item, source: str) -> list[_Item]:
        """Its first pronunciation or, with no dictionary, the parts of a_b_c, which share its time evenly."""
        if self._dictionary is None:
            names = tuple(item.name.split("_"))
        elif item.name not in self._dictionary or not (names := self._dictionary[item.name][0].phones):
            raise InputError(
                f"{source} has the word {item.name}, and {self._dictionary.path} has no phones for it."
            )
        step, parts = (item.end - item.start) / len(names), [item]
        item.name, item.end = names[0], item.start + step
        for name in names[1:]:
            parts.append(_Item(name, parts[-1].end, parts[-1].end + step))
        return parts

    def _add_contexts(self, items: list[_Item], command: str, edges: list[str]) -> None:
        """WB labels are no context and get none, and NB labels are looked past."""
        names, boundaries, unseen = [item.name for item in items], self._declared["WB"], self._declared["NB"]

        def nearest(places: range) -> str | None:
            return next((names[place] for place in places if names[place] not in unseen), None)

        for index, item in enumerate(items):
            left, right = nearest(range(index - 1, -1, -1)), nearest(range(index + 1, len(names)))
            if item.name in boundaries or (index in (0, len(items) - 1) and not edges):
                continue
            if index == 0:
                left = edges[0]
            elif index == len(items) - 1:
                right = edges[-1]
            left, right = (None if name in boundaries else name for name in (left, right))
            item.name = in_context(left, item.name, right, command)


def _levels_of(labels: list[Label]) -> list[list[_Item]]:
    """A label of a higher level, such as a word beside its first phone, lasts until the next such."""
    first = [
        _Item(name, _NO_TIME if start is None else start, _NO_TIME if end is None else end, score)
        for name, start, end, score, _ in labels
    ]
    levels = [first]
    for depth in range(max((len(label.extra) for label in labels), default=0)):
        levels.append([])
        for label, item in zip(labels, first, strict=True):
            if depth < len(label.extra):
                name, score = label.extra[depth]
                levels[-1].append(_Item(name, item.start, item.end, score, item))
            elif levels[-1]:
                levels[-1][-1].end = item.end
    return levels


def _delete_level(levels: list[list[_Item]], level: int, place: str) -> None:
    """The next level takes the place of the first."""
    if level == 0:
        level = next((index for index in range(1, len(levels)) if levels[index]), 0)
        levels[0] = []
        for item in levels[level]:
            line = item.anchor or item
            line.name, line.start, line.end, line.score = item.name, item.start, item.end, item.score
            levels[0].append(line)
    if not 0 < level < len(levels):
        raise InputError(f"{place} has no such level, or no other.")
    levels[level] = []


def _labels_of(levels: list[list[_Item]], times: bool) -> list[Label]:
    extra: dict[_Item | None, tuple[tuple[str, float | None], ...]] = {}
    for item in (item for level in levels[1:] for item in level):
        extra[item.anchor] = (*extra.get(item.anchor, ()), (item.name, item.score))
    labels = []
    for item in levels[0]:
        start = round(item.start) if times and item.start >= 0 else None
        end = round(item.end) if start is not None and item.end >= 0 else None
        labels.append(Label(item.name, start, end, item.score, extra.get(item, ())))
    return with_htk_scores(labels)
