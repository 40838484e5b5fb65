"""Bigrams: backed off, in ARPA's format, or as HTK's matrix. Probabilities are natural logs."""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_script import read_fields, read_text
from kaldi_accom.formats.htk_strings import NUMBER, escape, padded, split_line, unquote

LOG_ZERO = -1e10  # HTK's
_LN10 = math.log(10)


class Bigram(NamedTuple):
    """A matrix has every word among each word's `followers`, in order, and neither of the other two."""

    followers: dict[str, dict[str, float]]  # for every word, in order
    unigrams: dict[str, float]
    back_off: dict[str, float]


def log(probability: float) -> float:
    return math.log(probability) if probability > 0 else LOG_ZERO


def format_arpa(bigram: Bigram, octal: bool) -> Iterator[str]:
    def log10(value: float) -> str:
        return "-99.999" if value / _LN10 < -99.999 else f"{value / _LN10:+.4f}"

    yield f"\\data\\\nngram 1={len(bigram.unigrams)}\nngram 2={sum(map(len, bigram.followers.values()))}\n"
    yield "\n\\1-grams:\n"
    for word, value in bigram.unigrams.items():
        weight = f"\t{bigram.back_off[word] / _LN10:+.4f}" if bigram.followers[word] else ""
        yield f"{log10(value)}\t{escape(word, octal)}{weight}\n"
    yield "\n\\2-grams:\n"
    for word, followers in bigram.followers.items():
        for follower, value in followers.items():
            yield f"{log10(value)}\t{escape(word, octal)} {escape(follower, octal)}\n"
    yield "\n\\end\\\n"


def read_arpa(path: Path) -> Bigram:
    bigram, order, claimed = Bigram({}, {}, {}), -1, {"1": 0, "2": 0}
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        place = f"{path}, line {number}"
        if line == "\\data\\":
            order = 0
        elif order < 0 or not line:
            continue
        elif line == "\\end\\":
            if claimed != {"1": len(bigram.unigrams), "2": sum(map(len, bigram.followers.values()))}:
                raise InputError(f"{path} has other numbers of n-grams than its header says. Make it again.")
            return bigram
        elif count := re.fullmatch(r"ngram\s+(\d+)\s*=\s*(\d{1,12})", line):
            if count[1] not in claimed:
                raise InputError(f"{place}: only bigrams are supported, and this has {count[1]}-grams.")
            claimed[count[1]] = int(count[2])
        elif line in ("\\1-grams:", "\\2-grams:"):
            order = int(line[1])
        else:
            _add_ngram(bigram, order, split_line(line), place)
    raise InputError(
        f"{path} is cut short, or is no back-off bigram: it needs the lines \\data\\ and \\end\\."
    )


def _add_ngram(bigram: Bigram, order: int, fields: list[str], place: str) -> None:
    numbers, words = fields[:1] + fields[order + 1 :], [unquote(word) for word in fields[1 : order + 1]]
    if not 0 < order == len(words) or len(numbers) > 2 or not all(map(NUMBER.fullmatch, numbers)):
        raise InputError(f"{place}: expected a log probability, the words, and perhaps a back-off weight.")
    value, weight, *_ = (float(number) * _LN10 for number in (*numbers, "0"))
    if order == 1:
        bigram.unigrams[words[0]], bigram.back_off[words[0]], bigram.followers[words[0]] = value, weight, {}
    elif unknown := [word for word in words if word not in bigram.unigrams]:
        raise InputError(f"{place}: {unknown[0]} is not among the 1-grams. Add it there.")
    else:
        bigram.followers[words[0]][words[1]] = value


def format_matrix(bigram: Bigram, octal: bool) -> Iterator[str]:
    """A run of equal probabilities is written as one of them and `*count`."""
    for word, followers in bigram.followers.items():
        fields = []
        for value, run in groupby(map(math.exp, followers.values())):
            count = len(list(run))
            fields.append((f"{value:g}" if value in (0, 1) else f"{value:e}") + f"*{count}" * (count > 1))
        yield f"{padded(escape(word, octal), 8)}  {' '.join(fields)}\n"


def read_matrix(path: Path) -> Bigram:
    lines = [fields for _, fields in read_fields(path)]
    words = [unquote(fields[0]) for fields in lines]
    if len(set(words)) != len(words) or len(words) < 3:
        raise InputError(f"{path} needs a row for each of three or more words, and none twice.")
    followers = {}
    for word, fields in zip(words, lines, strict=True):
        runs = [re.fullmatch(rf"({NUMBER.pattern})(?:\*([0-9]{{1,6}}))?", field) for field in fields[1:]]
        counts = [(float(run[1]), int(run[2] or 1)) for run in runs if run and float(run[1]) >= 0]
        if len(counts) < len(runs) or sum(count for _, count in counts) != len(words):
            raise InputError(
                f"{path}: the row of {word[:40]} must have {len(words)} probabilities, one a word."
            )
        row = (log(value) for value, count in counts for _ in range(count))
        followers[word] = dict(zip(words, row, strict=True))
    return Bigram(followers, {}, {})
