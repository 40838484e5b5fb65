"""Word networks in HTK's standard lattice format (SLF), as HParse and HBuild write them."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_script import read_text
from kaldi_accom.formats.htk_strings import NUMBER, STRING, escape, unquote

NULL_WORD = "!NULL"
_FIELD = re.compile(rf"\s*(?:(\w+)=({STRING})|(\S+))")
_SHORT = {"VERSION": "V", "UTTERANCE": "U", "NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E"}
_SHORT |= {"language": "l", "time": "t", "acoustic": "a"}
# HVite takes its scales from its options, and works out times and acoustic scores afresh.
_HEADER = {"V", "U", "N", "L", "lmname", "lmscale", "wdpenalty", "acscale", "prscale", "vocab", "hmms"}
_FIELDS = {"I": {"I", "W", "t"}, "J": {"J", "S", "E", "W", "l", "a"}}


class WordNetwork(NamedTuple):
    """Paths run from the first word to the last."""

    words: list[str]
    links: list[tuple[int, int, float]]  # from, to, and log probability


def format_network(network: WordNetwork, scores: bool, octal: bool) -> Iterator[str]:
    yield f"VERSION=1.0\nN={len(network.words):<4} L={len(network.links):<5}\n"
    for node, word in enumerate(network.words):
        yield f"I={node:<4} W={escape(word, octal):19} \n"
    links = sorted(network.links, key=lambda link: (link[1], link[0]))
    for number, (source, target, log_prob) in enumerate(links):
        yield f"J={number:<5} S={source:<4} E={target:<4} " + f"l={log_prob + 0.0:<8.2f} " * scores + "\n"


def read_network(path: Path) -> WordNetwork:
    header: dict[str, str] = {}
    words: dict[str, str] = {}
    links: list[tuple[str, str, float]] = []
    count = {"N": 0, "L": 0}
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        fields = {} if line.startswith("#") else _fields(line, f"{path}, line {number}")
        if "I" in fields:
            words[fields["I"]] = fields.get("W", NULL_WORD)
            count["N"] += 1
        elif "J" in fields:
            end = fields.get("E", "")
            if "W" in fields:  # a word on a link gets a node of its own
                words[f"link {number}"] = fields["W"]
                links.append((f"link {number}", end, 0.0))
                end = f"link {number}"
            links.append((fields.get("S", ""), end, float(fields.get("l", 0))))
            count["L"] += 1
        else:
            header |= fields
    if any(header.get(key) != str(value) for key, value in count.items()):
        raise InputError(
            f"{path} has {count['N']} nodes and {count['L']} links, and its N= and L= must say so."
        )
    return _numbered(words, links, path)


def _fields(line: str, place: str) -> dict[str, str]:
    fields = {}
    for key, value, stray in _FIELD.findall(line):
        if stray:
            raise InputError(
                f"{place}: expected NAME=value, found {stray[:40]!r}. Run HParse on a grammar first."
            )
        fields[_SHORT.get(key, key)] = unquote(value)
    if unknown := fields.keys() - _FIELDS.get(next(iter(fields), ""), _HEADER):
        raise InputError(f"{place}: the field {min(unknown)}= is not supported.")
    if "l" in fields and not (NUMBER.fullmatch(fields["l"]) and math.isfinite(float(fields["l"]))):
        raise InputError(f"{place}: l= must be a log probability.")
    return fields


def _numbered(words: dict[str, str], links: list[tuple[str, str, float]], path: Path) -> WordNetwork:
    sources, targets = {link[0] for link in links}, {link[1] for link in links}
    if unknown := (sources | targets) - words.keys():
        raise InputError(f"{path}: a link's S= or E= is {min(unknown)!r}, and no node has that I=.")
    starts, ends = ([node for node in words if node not in linked] for linked in (targets, sources))
    if len(starts) != 1 or len(ends) != 1:
        raise InputError(
            f"{path} has {len(starts)} start nodes and {len(ends)} end nodes. It needs one of each."
        )
    order = sorted(words, key=lambda node: (node == ends[0]) - (node == starts[0]))
    index = {node: number for number, node in enumerate(order)}
    numbered = [(index[source], index[target], log_prob) for source, target, log_prob in links]
    return WordNetwork([words[node] for node in order], numbered)
