"""Gives a data directory's utterances their words and phones, from CTM files."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from kaldi_accom.corpus.row import group_by, quoted
from kaldi_accom.errors import InputError
from kaldi_accom.exchange.utterances import Utterance, count_from_recording
from kaldi_accom.formats.nist import read_ctm
from kaldi_accom.formats.tiers import Interval
from kaldi_accom.names import listed

_POSITION = re.compile(r"_[BEIS]$")  # Kaldi marks a phone's place in its word


class KaldiUtterance(NamedTuple):
    utterance: Utterance
    reco: str  # its key in wav.scp
    side: str  # the channel that reco2file_and_channel gives that key


def ctms_in(folder: Path) -> list[Path]:
    ctms = sorted(path for path in folder.iterdir() if "ctm" in (path.name.lower(), path.suffix[1:].lower()))
    for same in group_by(ctms, _level).values():
        if len(same) > 1:
            raise InputError(
                f"{folder} holds {listed(p.name for p in same)}. After the folder, name the CTMs to use."
            )
    return ctms


def attach_ctms(ctms: Sequence[Path], utterances: Sequence[KaldiUtterance], notes: list[str]) -> None:
    """A CTM's first field may be an utterance, a key in wav.scp, or a file in reco2file_and_channel."""
    by_id = {each.utterance.id: each.utterance for each in utterances}
    owners: dict[str | tuple[str, str], list[Utterance]] = {}
    for utterance, reco, side in utterances:
        for key in reco, (utterance.recording, side):
            owners.setdefault(key, []).append(utterance)
    for path in ctms:
        level, unknown, unowned, by_utterance = _level(path), [], [], []
        tiers = read_ctm(path)
        for tier in tiers:
            words = tier.intervals()
            if level == "phones":
                words = [phone._replace(label=_POSITION.sub("", phone.label)) for phone in words]
            sharing = owners.get((tier.recording, tier.name)) or owners.get(tier.recording, [])
            if tier.recording in by_id and len(sharing) < 2:
                getattr(by_id[tier.recording], level).extend(words)
                by_utterance.append(by_id[tier.recording])
            elif sharing:
                left = _share_out(words, _on(tier.name, sharing), level)
                unowned += [f'"{word.label}" at {word.start:g} s in {tier.recording}' for word in left]
            else:
                unknown.append(tier.recording)
        if len(unknown) == len(tiers):
            raise InputError(
                f"{path} names none of the utterances or recordings. Give this directory's own CTM."
            )
        notes += count_from_recording(by_utterance, level, usually_relative=True)
        if unknown:
            notes.append(f"Left out of {path}, being no utterance or recording: {quoted(unknown, 4)}.")
        if unowned:
            first = listed(unowned, 4)
            notes.append(f"Left out of {path}, since the segments do not show who said them: {first}.")


def _level(ctm: Path) -> str:
    return "phones" if "phone" in ctm.name.lower() else "words"


def _on(channel: str, utterances: list[Utterance]) -> list[Utterance]:
    """Where the segments of one recording name its channels, the CTM's A or B chooses among them."""
    number = {"A": 0, "B": 1}.get(channel.upper())
    return [each for each in utterances if each.channel == number] or utterances


def _share_out(words: Sequence[Interval], utterances: Sequence[Utterance], level: str) -> list[Interval]:
    """Each word goes to the utterance around its middle. Returns those that could be either speaker's."""
    ordered = sorted(utterances, key=lambda each: each.span or ())
    starts, ends = zip(*(each.span or (0, math.inf) for each in ordered), strict=True)
    reached = list(accumulate(ends, max))
    one_speaker = len({each.speaker for each in ordered}) == 1
    unowned = []
    for word in words:
        middle = (word.start + word.end) / 2
        begun = bisect_right(starts, middle)
        around = [ordered[at] for at in range(bisect_left(reached, middle), begun) if ends[at] >= middle]
        if len(around) > 1:
            around = [each for each in around if word.label in each.text.split()] or around
        if one_speaker:
            around = around or [ordered[max(0, begun - 1)]]
        if len({each.speaker for each in around}) == 1:
            getattr(around[-1], level).append(word)
        else:
            unowned.append(word)
    return unowned
