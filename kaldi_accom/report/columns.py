"""The columns of the report's tables. Those that many tables have are shown alike in all."""

from collections.abc import Callable, Mapping
from typing import Any

from kaldi_accom.report.blocks import Column, Piece, Speaker, Verdict
from kaldi_accom.report.moves import EFFECTS
from kaldi_accom.report.wording import interaction, measure_name, percent, plain, probability, whole


def as_speaker(name: Any) -> Piece:
    return Speaker(name) if plain(name) else ""


def as_verdict(word: Any) -> Piece:
    return Verdict(word) if plain(word) else ""


MEASURED = Column("effect", "measured", EFFECTS.__getitem__)
_SHOWN_AS: dict[str, Callable[[Any], Piece]] = {
    **dict.fromkeys(("speaker", "partner", "leader", "follower"), as_speaker),
    "interaction": lambda name: interaction(plain(name)),
    "measure": measure_name,
    "feature": measure_name,
    "verdict": as_verdict,
    "p": probability,
    "q": probability,
    "detectable": percent,
}


def columns_for(*parts: str | Column | list[Column]) -> list[Column]:
    """A text such as "speaker verdict p" stands for the columns of those names, which are their headings."""
    columns = []
    for part in parts:
        if isinstance(part, str):
            columns += [Column(key, key, _SHOWN_AS.get(key, plain)) for key in part.split()]
        else:
            columns += part if isinstance(part, list) else [part]
    return columns


def headed(headings: Mapping[str, str], shown: Callable[[Any], str] = plain) -> list[Column]:
    """Several columns that are shown alike. `headings` is by key."""
    return [Column(key, heading, shown) for key, heading in headings.items()]


def estimate(
    heading: str, shown: Callable[[Any], str] = percent, key: str = "estimate", ends: str = "ci"
) -> list[Column]:
    """With the ends of its interval in columns of their own, so that each pastes as a number."""
    return headed({key: heading, f"{ends}_low": "95% interval from", f"{ends}_high": "to"}, shown)


def pairs_column(unit: str = "pair") -> Column:
    """How many pairs, or groups, a test over the whole study rests on."""
    return Column("n_pairs", f"{unit}s", whole)
