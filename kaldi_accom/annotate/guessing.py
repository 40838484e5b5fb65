"""Rough pronunciations of what an English dictionary lacks. They hold a word's place, and yield no phones."""

import re
import unicodedata
from collections.abc import Callable

Lookup = Callable[[str], str | None]  # a word's phones, with spaces between
_UNITS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SIGNS = {"$": "dollars", "£": "pounds", "€": "euros", "%": "percent", "&": "and"}
_SPELLINGS = {
    **{"ch": "CH", "sh": "SH", "th": "TH", "ph": "F", "ng": "NG", "ck": "K", "qu": "K W", "er": "ER"},
    **{"ee": "IY", "ea": "IY", "oo": "UW", "ou": "AW", "ai": "EY", "ay": "EY"},
    **{"a": "AA", "e": "EH", "i": "IH", "o": "OW", "u": "AH", "y": "IY"},
    **{"c": "K", "h": "HH", "j": "JH", "q": "K", "x": "K S"},
}


def guesses(word: str, lookup: Lookup) -> list[str]:
    """One for a word, and one for each usual way of reading a number."""
    plain = re.sub(r"(?<=\d),(?=\d{3})|'", "", unicodedata.normalize("NFKD", word))
    pieces = re.findall("[a-z]+|[0-9]+", plain) + [name for sign, name in _SIGNS.items() if sign in word]
    readings = (
        [name for piece in pieces for name in (read(piece) if piece.isdigit() else [piece])]
        for read in (_cardinal, _digits, _pairs)
    )
    found = (" ".join(lookup(name) or _spelt(name, lookup) for name in names) for names in readings)
    return list(dict.fromkeys(each or "AH" for each in found))


def _digits(number: str) -> list[str]:
    return [_UNITS[int(digit)] for digit in number]


def _pairs(number: str) -> list[str]:
    """As years and times are read."""
    return _cardinal(number[:-2]) + _cardinal(number[-2:]) if len(number) in (3, 4) else _cardinal(number)


def _cardinal(number: str) -> list[str]:
    if len(number) > 9:
        return _digits(number)
    value = int(number)
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        count, rest = divmod(value, size)
        if count:
            return [*_cardinal(str(count)), name, *(_cardinal(str(rest)) if rest else [])]
    if value < 20:
        return [(_UNITS + _TEENS)[value]]
    tens, units = divmod(value, 10)
    return [_TENS[tens], _UNITS[units]] if units else [_TENS[tens]]


def _spelt(letters: str, lookup: Lookup) -> str:
    """From left to right: the longest word that the dictionary has, or else a letter's usual sound."""
    phones: list[str] = []
    while letters:
        known = ((size, lookup(letters[:size])) for size in range(min(len(letters), 20), 3, -1))
        size, sounds = next(((size, sounds) for size, sounds in known if sounds), (0, ""))
        if not size:
            size = 2 if letters[:2] in _SPELLINGS else 1
            sounds = _SPELLINGS.get(letters[:size], letters[0].upper())
        if phones[-1:] != [sounds] and not (letters == "e" and phones):
            phones.append(sounds)
        letters = letters[size:]
    return " ".join(phones)
