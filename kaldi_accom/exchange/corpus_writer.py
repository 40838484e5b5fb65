"""Writes utterances as an ordinary corpus: study.csv, a label table for each recording, and piece lists."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kaldi_accom.corpus.row import group_by, quoted
from kaldi_accom.corpus.sheet import write_sheet
from kaldi_accom.errors import InputError
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.rows import Side, gather_sides, number_interactions, with_pairs
from kaldi_accom.exchange.utterances import Utterance, shifted_part
from kaldi_accom.features.imported import write_pieces
from kaldi_accom.formats.audio import audio_info
from kaldi_accom.formats.mp3 import praat_lead
from kaldi_accom.formats.tiers import Interval
from kaldi_accom.names import safe_name

_WHO = ("pair", "interaction", "speaker")
_WHERE = ("audio", "channel", "labels", "tier", "phone_tier", "features")
# Cells that the source gives under these names would be mistaken for ours.
RESERVED = {"speaker", *_WHERE, "phone_labels"}


def write_corpus(
    utterances: Sequence[Utterance],
    target: Destination,
    order_by_name: bool = False,
    every_pair: bool = False,
) -> Path:
    """Returns the sheet's path. What could not be known is blank there, and listed in `target.notes`."""
    if not utterances:
        raise InputError("The source holds no utterances. Check that it is the right folder or file.")
    sides = gather_sides(utterances, target.notes)
    for occasion, members in group_by(sides, lambda side: side.occasion).items():
        named = [side.first.speaker for side in members if side.first.speaker]
        # Several files of one speaker cannot have been recorded side by side.
        together = len(set(named)) == len(named) or len({side.first.files for side in members}) == 1
        for number, part in enumerate([members] if together else [[side] for side in members]):
            _write_labels(part, target, safe_name(*occasion, number or ""))
    for number, side in enumerate(sides):
        side.cells |= _sound_cells(side, target, safe_name(side.first.recording, side.first.speaker, number))
    target.notes += _gaps(sides)
    sides = with_pairs(sides, every_pair, target.notes)
    number_interactions(sides, order_by_name, target.notes)
    used = dict.fromkeys(name for side in sides for name in side.cells)
    needed = {"speaker"} if sides[0].first.for_repetition else set(_WHO)
    blank = dict.fromkeys([*(name for name in _WHO + _WHERE if name in used or name in needed), *used], "")
    write_sheet([blank | side.cells for side in sides], target.root / "study.csv")
    return target.root / "study.csv"


def _write_labels(sides: Sequence[Side], target: Destination, name: str) -> None:
    """One file for all who were recorded together, which tells `prepare` that they share a clock."""
    lines, taken = [], set[str]()
    for number, side in enumerate(sides, 1):
        owner = side.first.speaker if side.first.speaker not in {"", *taken} else f"side {number}"
        taken.add(owner)
        phones = [phone for each in side.utterances for phone in each.phones]
        words = _words(side) or _spanning(phones)
        if not words and side.first.text:
            side.cells.setdefault("text", side.first.text)
        for column, level, labels in ("tier", "words", words), ("phone_tier", "phones", phones):
            if labels:
                tier = f"{owner} - {level}"
                side.cells |= {"labels": f"labels/{name}.csv", column: tier}
                lines += [
                    {"tier": tier, "start": max(0.0, start), "end": max(0.0, end), "word": label}
                    for start, end, label in sorted(set(labels))
                ]
    if lines:
        write_sheet(lines, target.file("labels", f"{name}.csv"))


def _words(side: Side) -> list[Interval]:
    """With no word times, each utterance is a label. One that fills its file needs none."""
    if any(each.words for each in side.utterances):
        return [word for each in side.utterances for word in each.words]
    return [Interval(*each.span, each.text or "speech") for each in side.utterances if each.span]


def _spanning(phones: Sequence[Interval]) -> list[Interval]:
    return [Interval(min(phones).start, max(phone.end for phone in phones), "speech")] if phones else []


def _sound_cells(side: Side, target: Destination, name: str) -> dict[str, str]:
    def cell(path: str, folder: Path) -> str:
        return os.path.relpath(path, folder) if Path(path).is_relative_to(target.root) else path

    first, cells = side.first, {"speaker": side.first.speaker}
    if first.audio:
        channel = "" if first.channel is None else str(first.channel + 1)
        cells |= {"audio": cell(first.audio, target.root), "channel": channel}
    else:
        side.cells.pop("end", None)  # the frames alone say how long the row is
    pieces = list(dict.fromkeys(each.features for each in side.utterances if each.features))
    if len(pieces) == 1 and pieces[0].whole and not pieces[0].frame_shift:
        cells["features"] = cell(pieces[0].features, target.root)
    elif pieces:
        path = target.file("features", f"{name}.json")
        write_pieces(path, [replace(piece, features=cell(piece.features, path.parent)) for piece in pieces])
        cells["features"] = cell(str(path), target.root)
    elif first.audio and {"start", "end"} & side.cells.keys() and (lead := praat_lead(Path(first.audio))):
        # The sheet's own times are Praat's, which starts an MP3 earlier than other programs do.
        part = shifted_part(side.cells, lead / audio_info(first.audio).sample_rate)
        cells |= {name: "0" if cell.startswith("-") else cell for name, cell in part.items()}
    return cells


def _gaps(sides: Sequence[Side]) -> Iterator[str]:
    def where(lacking: Sequence[Side]) -> str:
        return quoted(dict.fromkeys(side.first.recording for side in lacking), 4)

    if nameless := [side for side in sides if not side.first.speaker]:
        yield f"`speaker` is blank for {where(nameless)}: the data do not say who speaks."
    if unplaced := [side for side in sides if side.first.audio and side.first.channel is None]:
        yield f"`channel` is blank for {where(unplaced)}: the data do not say which is the speaker's."
    aligned = [side for side in sides if any(each.words for each in side.utterances)]
    if turns := [side for side in sides if side.first.span and not any(u.words for u in side.utterances)]:
        yield f"There are no word times for {where(turns)}, so whole utterances stand in for words."
    if unaligned := [each.id for side in aligned for each in side.utterances if not each.words]:
        yield f"{len(unaligned)} utterances have no word times, and are left out: {quoted(unaligned, 4)}."
    bare = [each.id for side in sides for each in side.utterances if not each.features]
    if bare and any("features" in side.cells for side in sides):
        yield f"{len(bare)} utterances have no features, so their words have no frames: {quoted(bare, 4)}."
