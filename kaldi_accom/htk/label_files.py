"""Where HTK's tools find labels, and where they put them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_labels import (
    LABEL_FORMATS,
    Entry,
    Label,
    Mlf,
    format_labels,
    format_mlf,
    is_literal,
    is_mlf,
    read_labels,
    read_mlf,
)
from kaldi_accom.formats.htk_strings import without_context
from kaldi_accom.htk.arguments import Arguments, Option
from kaldi_accom.htk.files import file_name, write_text


def _htk_only(name: str) -> str:
    if name.upper() != "HTK":
        raise ValueError(name)
    return name


READING = {
    "G": Option(f"format of the label files: {', '.join(LABEL_FORMATS)}", str),
    "I": Option("load a master label file", Path),
}
LABELS = READING | {
    "L": Option("folder of the label files", str),
    "X": Option("extension of the label files (lab)", str),
}
WRITING = {
    "P": Option("format of the output labels: HTK only", _htk_only),
    "i": Option("write all the labels to this master label file", Path),
    "l": Option("folder for the output labels", str),
}


class Transcriptions:
    def __init__(self, args: Arguments, form: str | None = None, strip_contexts: bool = False) -> None:
        self._format = (form or args.choice("G", "SOURCELABEL", "HTK", "HLABEL")).upper()
        if self._format not in LABEL_FORMATS:
            raise InputError(
                f"the label format {self._format} is not supported. Use one of {', '.join(LABEL_FORMATS)}."
            )
        self._strip = strip_contexts or args.config.get("STRIPTRIPHONES", False, "HLABEL")
        self._mlf = Mlf(entry for path in args.all("I") for entry in read_mlf(path, self._format).entries)
        self._folder, self._extension, self._expected = args.get("L"), args.get("X", "lab"), -1

    def label_file(self, name: str) -> str:
        return file_name(name, self._folder, self._extension)

    def of(self, name: str) -> list[Label]:
        """The labels that go with a data file."""
        return self._find(self.label_file(name), name)

    def names_in(self, name: str) -> tuple[str, ...]:
        return tuple([label.name for label in self.of(name)])

    def each(self, files: Iterable[str]) -> Iterator[Entry]:
        """The labels of these files, and of every entry of those that are master label files."""
        for name in files:
            if not is_mlf(Path(name)):
                yield name, self._find(name, name)
                continue
            for pattern, labels in read_mlf(Path(name), self._format).entries:
                yield pattern.removeprefix("*/") if is_literal(pattern) else pattern, self._stripped(labels)

    def _find(self, wanted: str, name: str) -> list[Label]:
        if (index := self._mlf.index(wanted, self._expected)) is not None:
            self._expected = index + 1
            return self._stripped(self._mlf.entries[index][1])
        if not os.path.isfile(wanted):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
            raise InputError(
                f"{name} has no labels: no pattern of an -I file matches {wanted}, and no such file exists."
            )
        return self._stripped(read_labels(Path(wanted), self._format))

    def _stripped(self, labels: list[Label]) -> list[Label]:
        return list(map(_without_contexts, labels)) if self._strip else labels


def _without_contexts(label: Label) -> Label:
    extra = tuple((without_context(name), score) for name, score in label.extra)
    return label._replace(name=without_context(label.name), extra=extra)


def save_labels(args: Arguments, entries: Iterable[Entry], extension: str) -> None:
    """Under their files' names, in the folder -l. With -i, they all go into that one file."""
    named = ((file_name(name, args.get("l"), extension), labels) for name, labels in entries)
    if "i" in args:
        return write_text(args.get("i"), format_mlf(named, args.octal))
    for name, labels in named:
        write_text(name, [format_labels(labels, args.octal)])
