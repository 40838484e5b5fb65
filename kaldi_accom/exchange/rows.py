"""From utterances to the sheet's rows: who spoke where, with whom, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from kaldi_accom.corpus.row import group_by, natural_order, quoted
from kaldi_accom.exchange.utterances import Utterance
from kaldi_accom.names import listed

# Utterances that differ in one of these are different rows. Any other cell is a covariate.
_DESIGN = ("pair", "interaction", "role", "start", "end")


@dataclass
class Side:
    """One speaker in one recording: a row of the sheet."""

    utterances: list[Utterance]
    cells: dict[str, str]

    @property
    def first(self) -> Utterance:
        return self.utterances[0]

    @property
    def occasion(self) -> tuple[str, str, str]:
        return self.first.recording, self.cells.get("pair", ""), self.cells.get("interaction", "")


def gather_sides(utterances: Sequence[Utterance], notes: list[str]) -> list[Side]:
    """In the order of the utterances."""

    def row_of(each: Utterance) -> tuple:
        design = _DESIGN + ("text", "condition") * each.for_repetition
        return each.recording, each.speaker, each.files, each.channel, *map(each.cells.get, design)

    sides, varying = [], set()
    for members in group_by(map(_own_row, _with_callers_apart(utterances, notes)), row_of).values():
        names = dict.fromkeys(name for each in members for name in each.cells)
        steady = [name for name in names if len({each.cells.get(name) for each in members}) == 1]
        varying |= names.keys() - steady
        sides.append(Side(members, {name: members[0].cells[name] for name in steady}))
    if varying:
        notes.append(f"Left blank where they change within a speaker's recording: {listed(sorted(varying))}.")
    _bound_parts(sides)
    return sides


def with_pairs(sides: Sequence[Side], every_pair: bool, notes: list[str]) -> list[Side]:
    """Those who share a recording are a pair or a group. With `every_pair`, any two of them are a pair."""
    if all("pair" in side.cells for side in sides):
        return list(sides)
    rows, alone = [], list[str]()
    for (recording, pair, _), members in group_by(sides, lambda side: side.occasion).items():
        speakers = sorted({side.first.speaker for side in members}, key=natural_order)
        if pair or members[0].first.for_repetition:
            rows += members
        elif "" not in speakers and len(speakers) > 1:
            rows += [
                Side(side.utterances, side.cells | {"pair": "+".join(group)})
                for group in combinations(speakers, 2 if every_pair else len(speakers))
                for side in members
                if side.first.speaker in group
            ]
        else:
            rows += members
            alone.append(recording)
    if alone:
        notes.append(f"`pair` is blank for {quoted(alone, 4)}: no two named speakers share the recording.")
    return rows


def number_interactions(sides: Sequence[Side], by_name: bool, notes: list[str]) -> None:
    """A pair's only recording is interaction 1. The order of several is not in the data, unless `by_name`."""
    unordered = []
    for pair, members in group_by(sides, lambda side: side.cells.get("pair", "")).items():
        if not pair or all("interaction" in side.cells for side in members):
            continue
        recordings = sorted({side.first.recording for side in members}, key=natural_order)
        if any("interaction" in side.cells for side in members) or not (by_name or len(recordings) == 1):
            unordered.append(pair)
            continue
        numbers = {recording: str(number) for number, recording in enumerate(recordings, 1)}
        for side in members:
            side.cells["interaction"] = numbers[side.first.recording]
    if unordered:
        notes.append(
            f"`interaction` is blank for {quoted(unordered, 4)}: the data do not say which recording came "
            "first. Number them, or import with --order-by-name if their names are in order."
        )


def _own_row(utterance: Utterance) -> Utterance:
    if not utterance.for_repetition:
        return utterance
    part = dict(zip(("start", "end"), map(str, utterance.span or ()), strict=False))
    return replace(utterance, span=None, cells={"text": utterance.text} | part | utterance.cells)


def _with_callers_apart(utterances: Sequence[Utterance], notes: list[str]) -> list[Utterance]:
    """Some manifests, lhotse's Switchboard among them, give both sides of a call one speaker id."""
    renamed, calls = dict[int, Utterance](), []
    for recording, members in group_by(utterances, lambda each: each.recording).items():
        channels = group_by(members, lambda each: (each.audio, each.channel))
        if len(channels) != 2 or len({each.speaker for each in members}) > 1 or not members[0].speaker:
            continue
        first, second = (channels[key] for key in sorted(channels, key=str))
        if {each.span for each in first} != {each.span for each in second}:  # or else two microphones
            calls.append(recording)
            for letter, side in (("A", first), ("B", second)):
                renamed |= {id(each): replace(each, speaker=f"{recording}-{letter}") for each in side}
    if calls:
        notes.append(
            f"In {quoted(calls, 4)}, one speaker id has different speech on two channels. They were taken "
            f'for two people, named after the recording, as in "{calls[0]}-A" and "{calls[0]}-B".'
        )
    return [renamed.get(id(each), each) for each in utterances]


def _bound_parts(sides: Sequence[Side]) -> None:
    """A recording that holds several interactions is cut at their utterances' edges."""
    for members in group_by(sides, lambda side: side.first.recording).values():
        parts = group_by(members, lambda side: side.cells.get("interaction"))
        for part in parts.values() if len(parts) > 1 else []:
            spans = [each.span for side in part for each in side.utterances if each.span]
            for side in part if spans else []:
                side.cells.setdefault("start", str(min(start for start, _ in spans)))
                side.cells.setdefault("end", str(max(end for _, end in spans)))
