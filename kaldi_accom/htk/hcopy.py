"""HCopy: audio to features, features to features with other qualifiers, and parts or chains of either."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_labels import Entry, Label, with_htk_scores
from kaldi_accom.formats.htk_parameters import AUDIO_MARKS, Parameters, read_bytes, write_parameters
from kaldi_accom.formats.htk_script import ScriptEntry, parse_entry
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.label_files import LABELS, WRITING, Transcriptions, save_labels
from kaldi_accom.htk.sources import DATA_MODULES, Sources

OPTIONS = {
    **LABELS,
    **WRITING,
    "s": Option("start at this time, in 100 ns units", float),
    "e": Option("end at this time; if negative, that long before the end", float),
    "O": Option("format of the target files: HTK", str),
}
_PAIRS = "Give the files as pairs: source target."


def main(argv: list[str]) -> None:
    args = parse("HCopy", argv, "source [+ source ...] target ...", OPTIONS, (*DATA_MODULES, "HLABEL"))
    reader = Sources(args.config, args.get("F"))
    transcriptions = Transcriptions(args) if set(args.given) & {*LABELS, *WRITING} else None
    _check_options(args, reader, bool(transcriptions))
    labelled: list[Entry] = []
    storage = {
        "compressed": args.config.get("SAVECOMPRESSED", False, "HPARM"),
        "crc": args.config.get("SAVEWITHCRC", True, "HPARM"),
        "little_endian": args.config.get("NATURALWRITEORDER", False, "HPARM", "HWAVE", "HSHELL"),
    }
    for sources, target in list(_copies(args.files)):
        parts = [_excerpt(reader.load(source), source, args) for source in sources]
        joined = _join(parts, sources)
        if transcriptions:
            labelled.append((str(target), _joined_labels(transcriptions, parts, sources)))
        try:
            write_parameters(target, joined, **storage)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
            raise InputError(
                f"{target} cannot be written: {error.strerror}. Name a file in a folder that exists."
            ) from error
        reader.forget()  # the target may be the file last read
        if args.trace:
            print(" + ".join(source.name for source in sources), "->", target)
    if transcriptions:
        save_labels(args, labelled, args.get("X", "lab"))


def _check_options(args: Arguments, reader: Sources, with_labels: bool) -> None:
    if with_labels and ("s" in args or "e" in args):
        raise InputError("-s and -e are not supported together with labels.")
    target_format = args.get("O", reader.setting("TARGETFORMAT", "HTK"))
    if target_format != "HTK":
        raise InputError(f"the target format {target_format} is not supported. Only HTK files are written.")
    if reader.config.has("N"):
        raise InputError(
            "TARGETKIND has _N, which cannot be stored. Give it to the tool that reads the features."
        )
    if args.get("s", 0) < 0:
        raise InputError("-s cannot be negative.")


def _copies(words: list[str]) -> Iterator[tuple[list[ScriptEntry], Path]]:
    """The words as groups of `source [+ source ...] target`."""
    first = 0
    while first < len(words) or not words:
        last = first + 1
        while words[last : last + 1] == ["+"]:
            last += 2
        if last >= len(words):
            raise InputError(f"{words[-1] if words else 'a source'} has no target. {_PAIRS}")
        target = parse_entry(words[last]).path
        if target.is_file() and read_bytes(target, 4) in AUDIO_MARKS:
            raise InputError(f"the target {target} is a recording, and would be lost. {_PAIRS}")
        yield [parse_entry(word) for word in words[first:last:2]], target
        first = last + 1


def _excerpt(whole: Parameters, entry: ScriptEntry, args: Arguments) -> Parameters:
    """-s and -e cut the finished frames, so differences and means still see the whole file."""
    if "s" not in args and "e" not in args:
        return whole
    length, start, end = len(whole.frames) * whole.period, args.get("s", 0), args.get("e", 0)
    end = min(end, length) if end > 0 else length + end
    first, stop = int(start / whole.period), int(end / whole.period)
    if first >= stop:
        raise InputError(
            f"-s and -e leave nothing of {entry.name}, which ends at {length:.0f} (in 100 ns units)."
        )
    return Parameters(whole.frames[first:stop], whole.period, whole.kind)


def _joined_labels(
    transcriptions: Transcriptions, parts: list[Parameters], entries: list[ScriptEntry]
) -> list[Label]:
    labels, offset = [], 0
    for part, entry in zip(parts, entries, strict=True):
        for label in transcriptions.of(entry.name):
            start, end = (None if time is None else time + offset for time in (label.start, label.end))
            labels.append(label._replace(start=start, end=end))
        offset += round(len(part.frames) * part.period)
    return with_htk_scores(labels)


def _join(parts: list[Parameters], entries: list[ScriptEntry]) -> Parameters:
    first, width = parts[0], parts[0].frames.shape[1]
    for part, entry in zip(parts, entries, strict=True):
        if part.kind != first.kind or part.period != first.period or part.frames.shape[1] != width:
            raise InputError(
                f"{entry.name} cannot follow {entries[0].name}: their kinds, sizes or rates differ."
            )
    if len(parts) == 1:
        return first
    return Parameters(np.concatenate([part.frames for part in parts]), first.period, first.kind)
