"""HResults: scores recognised labels against references, in HTK's layout, which scripts parse."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_labels import Label
from kaldi_accom.formats.htk_strings import as_bytes, padded
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.files import read_names
from kaldi_accom.htk.label_files import LABELS, Transcriptions
from kaldi_accom.htk.word_errors import MAX_CELLS, Errors, Pair, line_up, percent

OPTIONS = LABELS | {
    "a": Option("title of the line for sentences (SENT)", str),
    "b": Option("title of the line for words (WORD)", str),
    "c": Option("ignore case"),
    "e": Option("count the second label as the first", str, count=2),
    "f": Option("print each file's result"),
    "g": Option("format of the recognised labels", str),
    "h": Option("print in NIST's layout"),
    "k": Option("print each speaker's result; in this pattern for file names, % marks the speaker", str),
    "m": Option("score only this many files", int),
    "n": Option("line the labels up by NIST's rule"),
    "p": Option("print a confusion matrix"),
    "s": Option("read a-b+c as b"),
    "t": Option("print the transcriptions that differ"),
    "z": Option("the label that is not scored (???)", str),
}
_COLUMNS = "  Corr    Sub    Del    Ins    Err"


def main(argv: list[str]) -> None:
    args = parse("HResults", argv, "labelList recognisedFiles...", OPTIONS, ("HLABEL",))
    listed, files = read_names(Path(args.take("the list of labels"))), args.rest("recognised file")
    strip = args.choice("s", "STRIPCONTEXT", False)
    references, report = Transcriptions(args, strip_contexts=strip), _Report(args, listed, files)
    recognised = Transcriptions(args, args.get("g"), strip) if "g" in args else references
    count, limit = 0, max(args.get("m", 1 << 60), 1)
    for name, heard in islice(recognised.each(files), limit):
        count, said = count + 1, references.of(name)
        if not (said and heard):
            args.warn(f"{name if said else references.label_file(name)} has no labels, and is not scored.")
        elif len(said) * len(heard) > MAX_CELLS:
            raise InputError(f"{name}: {len(heard)} labels are too many to line up. Cut the file into parts.")
        else:
            names = _scored(args, said, "REFLEVEL"), _scored(args, heard, "TESTLEVEL")
            pairs = line_up(*names, args.choice("n", "NISTSCORE", False))
            report.add(name, references.label_file(name), pairs)
    if count == limit:
        print(f"\n** HResults terminated after {count} files **\n")
    print(*report.summary() if count else ["No transcriptions found"], sep="\n")


def _scored(args: Arguments, labels: list[Label], level_setting: str) -> list[str]:
    names = [label.name for label in labels]
    if (level := args.config.get(level_setting, 0, "HRESULTS")) > 0:
        names = [label.extra[level - 1][0] for label in labels if len(label.extra) >= level]
    for kept, replaced in reversed(args.all("e")):
        names = [kept if name == replaced else name for name in names]
    if args.choice("c", "IGNORECASE", False):
        names = [as_bytes(name).upper().decode(errors="surrogateescape") for name in names]
    unscored = args.get("z", "???")
    return [name for name in names if name != unscored]


class _Report:
    def __init__(self, args: Arguments, listed: list[str], files: list[str]) -> None:
        self._args, self._listed, self._files = args, listed, files[:1]
        self._others = iter(files[1:5] if "f" not in args else [])  # HTK names those that it has begun
        self._nist, self._mask = args.choice("h", "NISTSCORE", False), args.choice("k", "SPEAKERMASK", "")
        if self._mask and "%" not in self._mask:
            raise InputError(f"the pattern {self._mask} needs a % for each letter of the speaker's name.")
        marks, mask = {"*": ".*", "?": ".", "%": "(.)"}, re.sub(r"\*+", "*", self._mask)
        self._speaker = re.compile("".join(marks.get(letter) or re.escape(letter) for letter in mask))
        self._width, self._has_header = 66, False
        self._total, self._speakers, self._pairs = Errors(), dict[str, Errors](), Counter[Pair]()
        if "f" in args and not self._nist:
            print(self._bar("-", "Sentence Scores"))
        self._width += 11 * bool(self._mask and not self._nist)

    def add(self, name: str, reference: str, pairs: list[Pair]) -> None:
        errors = Errors.of(pairs)
        self._total += errors
        if self._mask and (match := self._speaker.fullmatch(name)):
            speaker = "".join(match.groups())
            self._speakers[speaker] = self._speakers.get(speaker, Errors()) + errors
        if "f" in self._args:
            print(*self._file_lines(name.rpartition("/")[2], errors), sep="\n")
        if "t" in self._args and not errors.right_sentences:
            print(f"Aligned transcription: {reference} vs {name}")
            widths = [max(len(as_bytes(word or "")) for word in pair) + 1 for pair in pairs]
            for side, title in enumerate(("LAB", "REC")):
                print(f" {title}: " + "".join(map(padded, (pair[side] or "" for pair in pairs), widths)))
        if "p" in self._args:
            self._pairs.update(pairs)

    def summary(self) -> Iterator[str]:
        yield from self._header()
        yield from self._nist_summary() if self._nist else self._plain_summary()
        if failed := self._mask and self._total.sentences - sum(s.sentences for s in self._speakers.values()):
            yield f"\n** Speaker Pattern '{self._mask}' Failed {failed} Times **\n"

    def _header(self) -> Iterator[str]:
        if self._has_header:
            return
        self._has_header = True
        reference = str(self._args.get("I", self._args.get("L", "")))
        rows = [("Ref", reference), ("Rec", self._files[0]), *(("   ", name) for name in self._others)]
        if self._nist:
            yield _rule("-", ",.")
            yield f"    | HTK Results Analysis at {time.ctime():36}|"
            yield from (f"    | {title}: {_clipped(name, 54):55}|" for title, name in rows)
            yield from [_rule("-"), f"    |      FILE       |{_COLUMNS}         |"] * ("f" in self._args)
        else:
            yield from (self._bar("=", "HTK Results Analysis"), f"  Date: {time.ctime()}")
            yield from (f"  {title} : {_clipped(name, 70)}" for title, name in rows)
            yield from [self._bar("-", "File Results")] * ("f" in self._args)

    def _file_lines(self, name: str, errors: Errors) -> Iterator[str]:
        yield from self._header()
        if self._nist:
            yield from (_rule("-"), f"    | {_clipped(name, 15):>15} |{_rates(errors)}        |")
        else:
            yield f"{name}:  {_counts(errors, 3)}"

    def _plain_summary(self) -> Iterator[str]:
        total, args = self._total, self._args
        if self._mask:
            yield self._bar("-", "Speaker Results")
            yield "spkr: %Corr( %Acc )  [ Hits, Dels, Subs, Ins, #Words] %S.Corr [ #Sent ]"
            yield self._bar("-")
            for name, own in sorted(self._speakers.items()):
                right = percent(own.right_sentences, own.sentences)
                yield f"{_clipped(name, 8)}: {_counts(own, 4)} {right:6.2f} [N={own.sentences:3d}]"
        right, count = total.right_sentences, total.sentences
        sentence, word = args.choice("a", "PHRASELABEL", "SENT"), args.choice("b", "PHONELABEL", "WORD")
        yield self._bar("-", "Overall Results")
        yield f"{sentence}: %Correct={percent(right, count):.2f} [H={right}, S={count - right}, N={count}]"
        yield (
            f"{word}: %Corr={total.correct:.2f}, Acc={total.accuracy:.2f} [H={total.hits}, "
            f"D={total.deletions}, S={total.substitutions}, I={total.insertions}, N={total.words}]"
        )
        yield from self._confusions()
        yield self._bar("=")

    def _nist_summary(self) -> Iterator[str]:
        def row(name: str, errors: Errors) -> str:
            wrong = 100 - percent(errors.right_sentences, errors.sentences)
            return f"    | {_clipped(name, 7):>7} |{errors.sentences:5d}  |{_rates(errors)}{wrong:7.2f} |"

        if self._mask:
            yield from (_rule("-"), f"    |    SPKR | # Snt |{_COLUMNS}  S. Err |")
            for name, own in sorted(self._speakers.items()):
                yield from (_rule("-"), row(name, own))
            yield _rule("=")
        else:
            yield from (_rule("="), f"    |           # Snt |{_COLUMNS}  S. Err |", _rule("-"))
        yield from (row("Sum/Avg", self._total), _rule("-", "`'"))
        yield from self._confusions()

    def _confusions(self) -> Iterator[str]:
        """A row for each label that was said, and a column for each that was recognised."""
        if "p" not in self._args:
            return
        pairs, said, heard = self._pairs, {pair[0] for pair in self._pairs}, {pair[1] for pair in self._pairs}
        if unlisted := sorted(name for name in said | heard if name and name not in self._listed):
            raise InputError(f"-p needs every label in the list, which lacks {' '.join(unlisted[:10])}")
        columns = [name for name in self._listed if name in heard]
        longest = max(map(len, self._listed), default=0)
        height = min(longest, self._args.config.get("MAXWORDLEN", 5, "HRESULTS"))
        yield self._bar("-", "Confusion Matrix")
        for line in range(height):
            letters = "".join(f"  {name[line : line + 1]:1} " for name in columns)
            yield f"     {letters}" + " Del [ %c / %e]" * (line == height - 1)
        for name in (name for name in self._listed if name in said):
            counts, right = [pairs[name, column] for column in columns], pairs[name, name]
            cells = "".join(f" {count:2d} " if count < 100 else f"{count:4d}" for count in counts)
            wrong = sum(counts) - right
            rates = f" [{percent(right, right + wrong):4.1f}/{self._total.percent(wrong):3.1f}]"
            yield f"{name[:4]:>4} {cells}{pairs[name, None]:4d}{rates if wrong else ''}"
        yield "Ins " + "".join(f"{pairs[None, column]:4d}" for column in columns)

    def _bar(self, mark: str, title: str = "") -> str:
        title = title and f" {title} "
        return (mark * ((self._width - len(title)) // 2) + title).ljust(self._width + 1, mark)


def _rule(mark: str, corners: str = "||") -> str:
    return f"    {corners[0]}{mark * 61}{corners[1]}"


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else ">" + text[1 - width :]


def _counts(e: Errors, digits: int) -> str:
    counts = f"H={e.hits:4d}, D={e.deletions:3d}, S={e.substitutions:3d}, I={e.insertions:3d}"
    return f"{e.correct:6.2f}({e.accuracy:6.2f})  [{counts}, N={e.words:{digits}d}]"


def _rates(e: Errors) -> str:
    rates = e.correct, *map(e.percent, (e.substitutions, e.deletions, e.insertions)), 100 - e.accuracy
    return "".join(f"{rate:7.2f}" for rate in rates)
