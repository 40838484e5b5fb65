"""HHEd's item lists, such as {(a,b*).state[2-4].mix, sil.state[3].mix}, which pick parts of models."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_labels import matches_wildcards
from kaldi_accom.formats.htk_strings import as_bytes, unquote
from kaldi_accom.models.hmm import Hmm

KINDS = {
    "h": "models",
    "t": "transitions",
    "s": "states",
    "p": "mixtures",
    "m": "components",
    "u": "means",
    "v": "variances",
}
_NAME = r""""[^"]*"|'[^']*'|[^\s.,(){}]+"""
ITEM_LIST = r"""\{((?:"[^"\n]*"|[^{}"])*)\}"""
_INDEX = r"\[ ?(\d{1,9} ?(?:[-,] ?\d{1,9} ?)*)\]"
_DOT = r" ?\. ?"
_ITEM = re.compile(
    rf" ?(\( ?(?:{_NAME})(?: ?, ?(?:{_NAME}))* ?\)|{_NAME})(?:{_DOT}(?:(transP)|state ?{_INDEX}"
    rf"(?:(?:{_DOT}stream ?\[ ?1 ?\])?{_DOT}(mix)(?: ?{_INDEX}(?:{_DOT}(mean|cov))?)?)?))? ?(?:,|$)",
    re.IGNORECASE,
)


class Item(NamedTuple):
    """States and components count from 0."""

    model: int
    state: int = 0
    component: int = 0


def hash_order(name: str) -> int:
    """HTK goes through its models in this order, which decides whose values a tie keeps."""
    value = 0
    for byte in as_bytes(name):
        value = (31 * value + byte - 256 * (byte > 127)) % 2**32
    return value % 250_007


def pick_items(text: str, logical: Mapping[str, int], models: Sequence[Hmm]) -> tuple[str, list[Item]]:
    """The letter of their kind, and the items in HTK's order. `text` is what stands between the braces."""
    text, position, kinds, items = " ".join(text.split()), 0, set[str](), list[Item]()
    while position < len(text) or not kinds:
        if not (match := _ITEM.match(text, position)):
            raise InputError(f"expected items such as *.state[2-4].mix, found {text[position:][:60]!r}.")
        position, (names, transitions, states, mix, components, part) = match.end(), match.groups()
        depth = "m" if components else "p" if mix else "s" if states else "t" if transitions else "h"
        kinds.add({"mean": "u", "cov": "v"}[part.lower()] if part else depth)
        chosen = [logical[name] for pattern in re.findall(_NAME, names) for name in _named(pattern, logical)]
        found = [item for model in chosen[::-1] for item in _parts(model, models[model], states, components)]
        items = items + found if depth == "h" else found[::-1] + items
    if len(kinds) > 1:
        raise InputError(f"the list mixes {' and '.join(KINDS[kind] for kind in sorted(kinds))}.")
    return kinds.pop(), list(dict.fromkeys(items))


def _named(pattern: str, logical: Mapping[str, int]) -> list[str]:
    pattern = unquote(pattern)
    if "*" not in pattern and "?" not in pattern:
        return [pattern] * (pattern in logical)
    return sorted((name for name in logical if matches_wildcards(pattern, name)), key=hash_order)


def _parts(number: int, model: Hmm, states: str | None, components: str | None) -> Iterator[Item]:
    if not states:
        yield Item(number)
    for index, state in enumerate(model.states):
        if states and _is_among(index + 2, states):
            live = [m for m in range(len(state)) if state.live[m] and _is_among(m + 1, components or "1")]
            yield from (Item(number, index, m) for m in (live if components else [0]))


def _is_among(number: int, ranges: str) -> bool:
    ends = (part.split("-") for part in ranges.split(","))
    return any(int(end[0]) <= number <= int(end[-1]) for end in ends)
