"""Speakers' tests as one table, with a row for each slope and each shift."""

from collections.abc import Iterable, Mapping

import pandas as pd

from kaldi_accom.inference.columns import WHO
from kaldi_accom.inference.words import CONVERGES, DIVERGES, DRIFTS, NO_EVIDENCE, NOT_CHECKED, TOO_LITTLE
from kaldi_accom.report.charts.looks import look_of
from kaldi_accom.report.tables import Row
from kaldi_accom.report.wording import occasion

VERDICTS = (CONVERGES, DIVERGES, DRIFTS, NO_EVIDENCE, NOT_CHECKED, TOO_LITTLE)  # the most telling first
FOUND = (CONVERGES, DIVERGES)
TELLING = (*FOUND, DRIFTS)
TEST_KEY = [*WHO, "effect"]
ESTIMATE = ["estimate", "ci_low", "ci_high"]
EFFECTS = {"shift": "from the pre-test", "slope": "within the interaction"}
_TEST = [*ESTIMATE, "detectable", "p", "q", "verdict", "reason", "partner_rank"]
_SHIFT = {"shift_" + name.removeprefix("ci_"): name for name in _TEST} | {"shift": "estimate"}
# Experiments of the first release have no trends.csv. Their summary needs these of convergence.csv.
_FIRST_RELEASE = {"c_guarded": "estimate", "c_guarded_p": "p"}


def moves(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    if "trends" in tables:
        return stacked(tables["trends"])
    return tables["convergence"].rename(columns=_FIRST_RELEASE).assign(effect="shift", heard=True)


def stacked(tests: pd.DataFrame) -> pd.DataFrame:
    """From a table like trends.csv. `effect` is "shift" or "slope", and the rest are named alike for both."""
    kept = tests[tests.columns.intersection([*WHO, "measure", "n_non_partners"])]
    kept = kept.assign(heard=tests["heard"].astype(bool) if "heard" in tests else True)
    shifts = tests.reindex(columns=list(_SHIFT)).drop(columns="shift_estimate").rename(columns=_SHIFT)
    slopes = tests.rename(columns={"slope": "estimate"}).reindex(columns=[*_TEST, "course"])
    parts = (kept.join(own).assign(effect=name) for name, own in (("shift", shifts), ("slope", slopes)))
    both = pd.concat(own[own["verdict"].isin(VERDICTS)] for own in parts)
    both = both.astype({name: float for name in _TEST if name not in ("verdict", "reason")})
    return both.sort_index(kind="stable").reset_index(drop=True)


def ranked(tests: pd.DataFrame) -> pd.DataFrame:
    """Findings first, and otherwise in the sheet's order."""
    return tests.sort_values("verdict", key=lambda own: own.map(VERDICTS.index), kind="stable")


def legend_of(tests: Iterable[Row]) -> dict[str, str]:
    """For a chart in which each test is a marker on its interval."""
    given = {row["verdict"] for row in tests}
    return {look_of(word): word for word in VERDICTS if word in given} | {"interval": "95% interval"}


def when(move: Row) -> str:
    """Such as "from the pre-test to interaction 2"."""
    span = "from the pre-test to" if move["effect"] == "shift" else "within"
    return f"{span} {occasion(move['interaction'])}"
