"""Comparisons by the sheet's own columns, with the pair as the unit."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.inference.columns import COVARIATE, plain_names
from kaldi_accom.stats.inference import Estimate, compare_groups, line_test, mean_test

MOST_GROUPS = 12
_FEWEST_NUMBERS = 5  # with this many distinct values, a numeric covariate is a scale and not a set of groups


def name_covariates(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(plain_names(list(table)), axis="columns")


def effect_row(effect: str, estimate: Estimate, n_pairs: int, **more: Any) -> dict[str, Any]:
    return {"effect": effect, **estimate.cells(), "n_pairs": n_pairs, **more}


def covariates_of(table: pd.DataFrame) -> pd.DataFrame:
    """The columns marked with COVARIATE, under their own names."""
    return table.filter(regex=f"^{COVARIATE}").rename(columns=lambda name: name.removeprefix(COVARIATE))


def by_covariates(effect: str, values: pd.Series, pairs: pd.Series, covariates: pd.DataFrame) -> list[dict]:
    """Rows of `kind` "group" (one group's mean) and "comparison". The three arguments share their rows."""
    rows: list[dict] = []
    for name in covariates:
        table = pd.DataFrame({"pair": pairs, "value": values, "level": covariates[name]})
        table = table.dropna().query("level != ''")
        if not (found := _on_scale(table)):
            table["level"] = [f"{level:g}" if isinstance(level, float) else level for level in table["level"]]
            found = [*_between_pairs(table), *_within_pairs(table)] if len(table) else []
        rows += [row | {"effect": f"{effect} by {name}: {row['effect']}", "covariate": name} for row in found]
    return rows


def _on_scale(table: pd.DataFrame) -> list[dict]:
    if not pd.api.types.is_float_dtype(table["level"]) or table["level"].nunique() < _FEWEST_NUMBERS:
        return []
    means = table.groupby("pair")[["level", "value"]].mean()
    return [effect_row("per unit", line_test(means["level"], means["value"]), len(means), kind="comparison")]


def _between_pairs(table: pd.DataFrame) -> Iterator[dict]:
    """A pair whose rows differ, such as a woman and a man, belongs to the group "F + M"."""
    pairs = table.groupby("pair").agg(
        value=("value", "mean"), level=("level", lambda s: " + ".join(sorted({*s})))
    )
    groups = {str(level): own["value"].to_numpy() for level, own in pairs.groupby("level")}
    if not 2 <= len(groups) <= MOST_GROUPS:
        return
    for level, values in groups.items():
        yield effect_row(level, mean_test(values), len(values), kind="group")
    sized = {level: values for level, values in groups.items() if len(values) >= 2}
    count = sum(map(len, sized.values()))
    if len(sized) == 2:
        (first, ones), (second, others) = sized.items()
        difference = mean_test(others).minus(mean_test(ones))
        yield effect_row(f"{second} minus {first}", difference, count, kind="comparison")
    elif len(sized) > 2:
        p = compare_groups(list(sized.values()))
        yield effect_row("any difference", Estimate(), count, kind="comparison") | {"p": p}


def _within_pairs(table: pd.DataFrame) -> Iterator[dict]:
    """For a role or a task: each level against the first, in the pairs that have both."""
    levels: Sequence[str] = sorted(table["level"].unique())
    if not 2 <= len(levels) <= MOST_GROUPS:
        return
    means = table.pivot_table("value", "pair", "level")
    for level in levels[1:]:
        differences = (means[level] - means[levels[0]]).to_numpy()
        if (count := int(np.isfinite(differences).sum())) >= 2:
            effect = f"{level} minus {levels[0]}, within pairs"
            yield effect_row(effect, mean_test(differences), count, kind="comparison")
