"""HTK's label files and MLFs as tiers."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_labels import UNITS_PER_SECOND, Label, read_labels, read_mlf
from kaldi_accom.formats.text import MAX_BYTES, check_size
from kaldi_accom.formats.tiers import Tier, group_tiers

_PAUSES = ("sp", "sil")  # HTK's dictionaries end each word with one


def read_htk_tiers(path: Path) -> list[Tier]:
    """One unnamed tier, or "words" and "phones" where words stand beside their first phones."""
    check_size(path, path.stat().st_size, MAX_BYTES)
    entries = read_mlf(path).entries if path.suffix.lower() == ".mlf" else [("", read_labels(path))]
    named = {_recording(pattern): labels for pattern, labels in reversed(entries)}  # the first one counts
    tiers = group_tiers(
        (recording, *entry)
        for recording, labels in named.items()
        for entry in _levels(labels, recording, path)
    )
    if any(re.search("[\ud800-\udfff]", "".join([tier.recording, *tier.labels])) for tier in tiers):
        raise InputError(f"{path} has labels that are not UTF-8. Save it as UTF-8.")
    if tiers and np.mean(np.concatenate([tier.end - tier.start for tier in tiers])) < 0.005:
        raise InputError(
            f"The times in {path} are too small for HTK's units of 100 ns. "
            "If they are seconds, rename it to end in .txt."
        )
    return tiers


def _recording(pattern: str) -> str:
    """The pattern */a.lab is for the recording a."""
    return re.sub(r"^\*/?|\.[^./]*$", "", pattern)


def _levels(labels: Sequence[Label], recording: str, path: Path) -> Iterator[tuple[str, str, float, float]]:
    depth = max((len(label.extra) for label in labels), default=0)
    levels: dict[str, list[list]] = {"words": [], "phones": []} if depth else {"": []}
    for label in labels:
        if label.start is None or label.end is None:
            raise InputError(
                f'{path}: the label "{label.name[:40]}"{recording and f" of {recording}"} has no start and '
                "end. A transcript needs aligning first, for example with the Montreal Forced Aligner."
            )
        names = [label.name, *(name for name, _ in label.extra)]
        start, end = label.start / UNITS_PER_SECOND, label.end / UNITS_PER_SECOND
        for level, spans in zip(range(depth, -1, -1), levels.values(), strict=False):
            if level < len(names):
                spans.append([names[level], start, end])
            elif spans and not (level == depth and _in_pause(names, levels["phones"], depth)):
                spans[-1][2] = end
    for name, spans in levels.items():
        yield from ((name, text, start, end) for text, start, end in spans)


def _in_pause(names: list[str], phones: list[list], depth: int) -> bool:
    """A line of states alone continues the last phone."""
    return bool(phones) and (names[depth - 1] if len(names) >= depth else phones[-1][0]) in _PAUSES
