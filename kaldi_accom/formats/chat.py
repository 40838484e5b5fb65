"""TalkBank's CHAT transcripts (.cha), with the times in their bullets.

Read here because pylangacq gives only the first bullet of an utterance that has several.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.text import read_lines
from kaldi_accom.formats.tiers import Said, Tier, speakers_layers

_BULLET = re.compile(r'[\x15•](?:%(?:snd|mov):"[^"]*"_)?(\d{1,10})_(\d{1,10})-?[\x15•]')
# Remarks and retracings in brackets, pauses, what was left unsaid in (be)cause, and marks of delivery.
_UNSPOKEN = re.compile(r"\[[^][]*\]|\([^()]*\)|[⌈⌉⌊⌋]\d?|[<>↑↓→↗↘⇗⇘≈≋∙°◉∆∇⁎⁇☺♋Ϋ∮§▔▁ˈˌ‡„“”^]")


def read_chat(path: Path) -> list[Tier]:
    """For each participant's code a tier of utterances, and one of words if %wor lines time them."""
    said: list[Said] = []
    words: dict[int, list[Said]] = {}  # by the place in `said` of their utterance's first piece
    names, speaker, first = dict[str, str](), "", 0
    for head, body in _lines(path):
        if head == "@Participants":
            names = {each[0]: each[1] for person in body.split(",") if len(each := person.split()) > 2}
        elif head.startswith("*"):
            speaker, first = head[1:], len(said)
            said += _pieces(body, speaker, "utterances")
            words[first] = [each._replace(layer="words", start=math.nan) for each in said[first:]]
        elif head in ("%wor", "%xwor") and speaker:
            words[first] = list(_pieces(body, speaker, "words"))
    aligned = [word for utterance in words.values() for word in utterance]
    timed = {word.speaker for word in aligned if math.isfinite(word.start)}
    if not timed and not any(math.isfinite(each.start) for each in said):
        raise InputError(
            f"{path} has no time bullets. Link its utterances to the recording in CLAN, or align it first."
        )
    tiers = speakers_layers(said + [word for word in aligned if word.speaker in timed])
    return [replace(tier, alias=names.get(tier.name.rpartition(" - ")[0], "")) for tier in tiers]


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """A line that begins with a tab continues the one before."""
    for line in re.split(r"\n(?=[@*%])", "\n" + "\n".join(read_lines(path)))[1:]:
        head, _, body = line.replace("\n", " ").partition(":")
        yield head.strip(), body


def _pieces(body: str, speaker: str, layer: str) -> Iterator[Said]:
    """A bullet times the text before it; in a line of words, only the last word."""
    *timed, rest = _BULLET.split(body)
    for text, start, end in [*zip(timed[::3], timed[1::3], timed[2::3], strict=True), (rest, "nan", "nan")]:
        spoken = [word for token in _UNSPOKEN.sub("", text).split() if (word := _word(token))]
        if layer == "words":
            yield from (Said(speaker, layer, word, math.nan, math.nan) for word in spoken[:-1])
            spoken = spoken[-1:]
        if spoken:
            yield Said(speaker, layer, " ".join(spoken), float(start) / 1000, float(end) / 1000)


def _word(token: str) -> str:
    """What was said, a sound that is no word in brackets, or "" for punctuation and omitted words."""
    if token.startswith(("0", "+", "&*", "&{", "&}")) or not any(map(str.isalnum, token)):
        return ""
    if token.startswith("&=") or token in ("xxx", "yyy", "www"):
        return f"[{token.removeprefix('&=')}]"
    return re.sub(r"^&[-+~]?|[@$].*|:", "", token).replace("+", "-").replace("_", " ")
