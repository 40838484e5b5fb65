"""From estimates and their errors to intervals, p, q, detectable moves and verdicts."""

import numpy as np
import pandas as pd
from scipy import special

from kaldi_accom.inference.words import CONVERGES, DIVERGES, DRIFTS, NO_EVIDENCE, NOT_CHECKED, TOO_LITTLE
from kaldi_accom.stats.inference import LEVEL
from kaldi_accom.stats.multiplicity import false_discovery_q

POWER = 0.8
_CHANGED_ALIKE = "others changed alike, so a room, a channel or a task that they share could explain it"
_TOO_FEW_STRANGERS = "it takes two strangers to tell a move from a drift: give a `reference` corpus"


def with_intervals(tests: pd.DataFrame) -> pd.DataFrame:
    """`tests` has `estimate`, `se`, `dof` and `doubt`, which is a bias that may go either way."""
    estimate, se, dof, doubt = (tests[name].to_numpy(float) for name in ("estimate", "se", "dof", "doubt"))
    margin = se * special.stdtrit(dof, 1 - LEVEL / 2) + doubt
    with np.errstate(invalid="ignore", divide="ignore"):
        p, p_alone = (
            2 * special.stdtr(dof, np.minimum(bias - np.abs(estimate), 0) / se) for bias in (doubt, 0)
        )
    return tests.assign(ci_low=estimate - margin, ci_high=estimate + margin, p=p, p_without_doubt=p_alone)


def likeliest(tests: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Of the rows that differ only in their course, the one with the least p."""
    return tests.sort_values("p", kind="stable").drop_duplicates(keys).sort_index()


def with_verdicts(tests: pd.DataFrame) -> pd.DataFrame:
    """For one family of tests with intervals. `checked` is false where strangers were wanted and too few."""
    unchecked = tests["unchecked"].to_numpy(str)
    tests = tests.assign(p=tests["p"].where(unchecked == ""))
    q = false_discovery_q(tests["p"].to_numpy(float))
    found = q < LEVEL
    level = LEVEL * (found.sum() + ~found) / max(1, np.isfinite(q).sum())  # that the other results demand
    dof, checked = tests["dof"].to_numpy(float), tests["checked"].to_numpy(bool)
    reach = special.stdtrit(dof, 1 - np.minimum(level, LEVEL) / 2) + special.stdtrit(dof, POWER)
    alike = ~found & (tests["p_without_doubt"].to_numpy(float) < level)
    cases = [
        (unchecked != "", NOT_CHECKED, unchecked),
        (np.isnan(q), TOO_LITTLE, "there is too little speech to compare"),
        (alike, DRIFTS, _CHANGED_ALIKE),
        (~found, NO_EVIDENCE, ""),
        (~checked, NOT_CHECKED, _TOO_FEW_STRANGERS),
        (tests["estimate"].to_numpy(float) > 0, CONVERGES, ""),
    ]
    conditions, verdicts, reasons = zip(*cases, strict=True)
    return tests.assign(
        q=q,
        detectable=tests["se"] * reach + tests["doubt"],
        verdict=np.select(conditions, verdicts, DIVERGES),
        reason=np.select(conditions, reasons, ""),
    )


def as_one_family(tests: pd.DataFrame) -> pd.DataFrame:
    """Several measures' verdicts, for speakers or for the study, with `q` no lower than over them all.

    Each measure is one more chance of a false finding. `q` also stays no lower than within its measure, so
    that true moves in one cannot lower the bar for another.
    """
    tests, kinds = tests.copy(), tests.get("kind", np.zeros(len(tests)))
    for prefix in (prefix for prefix in ("", "shift_") if f"{prefix}p" in tests and len(tests)):
        over_all = tests[f"{prefix}p"].astype(float).groupby(kinds).transform(false_discovery_q)
        tests[f"{prefix}q"] = np.maximum(tests[f"{prefix}q"].astype(float), over_all)
        lost = tests[f"{prefix}verdict"].isin([CONVERGES, DIVERGES]) & (tests[f"{prefix}q"] >= LEVEL)
        tests.loc[lost, f"{prefix}verdict"] = NO_EVIDENCE
    return tests
