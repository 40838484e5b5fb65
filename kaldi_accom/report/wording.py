"""Numbers and names as the report writes them. Every number pastes into a spreadsheet."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from kaldi_accom.corpus.tracks import POSTTEST, PRETEST
from kaldi_accom.measures.features import label_of

_OCCASIONS = {PRETEST: "pre-test", POSTTEST: "post-test"}


def known(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def plain(value: Any) -> str:
    """Any value, with three significant digits if it is a fraction. A missing one is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not known(value):
        return ""
    if isinstance(value, Integral) or abs(value) >= 100:
        return f"{value:.0f}"
    return f"{value:z#.3g}".rstrip(".")


def fixed(value: Any, places: int = 2) -> str:
    return f"{value:z.{places}f}" if known(value) else ""


def tenths(value: Any) -> str:
    return fixed(value, 1)


def whole(value: Any) -> str:
    return fixed(value, 0)


def percent(share: Any) -> str:
    """Small shares keep a decimal, so that an interval which misses zero does not seem to touch it."""
    return f"{100 * share:z.{int(5e-4 < abs(share) < 0.0095)}f}%" if known(share) else ""


def probability(p: Any) -> str:
    return "" if not known(p) else f"{p:.1e}" if 0 < p < 0.001 else f"{p:.3f}"


def stated(name: str, p: float) -> str:
    """A p or a q in a sentence."""
    return f"{name} < 0.001" if p < 0.001 else f"{name} = {p:.3f}"


def amount(value: Any) -> str:
    """A measurement in any unit, with two significant digits or as a whole number."""
    return fixed(value, min(6, max(0, 1 - math.floor(math.log10(abs(value) or 1))))) if known(value) else ""


def any_of(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def measure_name(measure: str) -> str:
    """With no comma, as it often stands in a list."""
    return label_of(measure).replace(", word by word", " by word")


def with_interval(
    row: Mapping[str, Any], shown: Callable[[Any], str] = percent, key: str = "estimate"
) -> str:
    interval = f" (95% interval {shown(row['ci_low'])} to {shown(row['ci_high'])})"
    return shown(row[key]) + interval * known(row["ci_low"])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_words(name: Any) -> str:
    """One of our own names, such as that of a column or a measure."""
    return plain(name).replace("_", " ")


def interaction(name: str) -> str:
    """For a cell or a tick."""
    return _OCCASIONS.get(name, name)


def occasion(name: str) -> str:
    """For a sentence."""
    return f"the {_OCCASIONS[name]}" if name in _OCCASIONS else f"interaction {name}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
