"""What needs the whole study: false-discovery control, correlations and means over pairs."""

from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import NAMES, POSTTEST
from kaldi_accom.formats.tables import read_table, write_table
from kaldi_accom.inference.columns import COVARIATE
from kaldi_accom.inference.covariates import by_covariates, covariates_of, effect_row, name_covariates
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.stats.inference import correlation, mean_test
from kaldi_accom.stats.multiplicity import false_discovery_q

_LEADING = [*NAMES, "partner", "role", "c_llr", "c_lda", "c_lda_paper", "verdict", "reason"]
_RATES = ("c_llr", "c_lda", "c_distance")
_MEANS = (*_RATES, "c_llr_non_partners", "c_lda_non_partners", "turn_taking_change")
# The verdict that stands beside the rates is that on the shift from the pre-test.
_FROM_VERDICTS = {f"shift_{name}": name for name in ("verdict", "reason", "detectable")}
_QUALITY = ("n_words_used", "n_non_partners", "crosstalk_db", "crosstalk", "snr_db")


def conclude(outputs: Outputs, parts: Sequence[Path], verdicts: Path, c_lda_range: Sequence[float]) -> None:
    """`parts` are tables with a row for each speaker in each interaction."""
    known = read_table(verdicts)
    kept = [name for name in known if name.startswith(("shift", COVARIATE)) or name in _QUALITY]
    known = known[[*NAMES, "partner", "role", *kept]].rename(columns=_FROM_VERDICTS)
    table = _with_q(reduce(lambda a, b: a.merge(b, "left", NAMES), map(read_table, parts), known))
    write_table(name_covariates(table), outputs["convergence"])
    write_table(pd.DataFrame(_means(table)), outputs["means"])
    write_table(speaker_points(table), outputs["points"])
    write_table(correlations(table, c_lda_range), outputs["correlations"])


def correlations(rates: pd.DataFrame, c_lda_range: Sequence[float] = ()) -> pd.DataFrame:
    """For each role: C_LLR with C_LDA, and the change in turn-taking time with the partner's C_LDA.

    `rates` has the columns of convergence.csv. Without those of turn-taking, only the first is given.
    """
    rows = []
    for role, points in speaker_points(rates).groupby("role"):
        tests = [("c_lda", "c_llr", "all", points)]
        if "turn_taking_change" in points:
            tests.append(("partner_c_lda", "turn_taking_change", "all", points))
            if c_lda_range:
                within = points[points["partner_c_lda"].between(*c_lda_range)]
                tests.append(("partner_c_lda", "turn_taking_change", "c_lda_range", within))
        for x, y, subset, own in tests:
            rows.append((role, x, y, subset, len(own[[x, y]].dropna()), *correlation(own[x], own[y])))
    return pd.DataFrame(rows, columns=["role", "x", "y", "subset", "n", "r", "p"])


def speaker_points(rates: pd.DataFrame) -> pd.DataFrame:
    """A row for each speaker in each pair and role: the means over their interactions."""
    measures = rates.columns.intersection(["c_llr", "c_lda", "partner_c_lda", "turn_taking_change"])
    during = rates[rates["interaction"] != POSTTEST]
    return during.groupby(["pair", "speaker", "role"], sort=False)[measures].mean().reset_index()


def _with_q(table: pd.DataFrame) -> pd.DataFrame:
    c_lda = table.set_index(NAMES)["c_lda"]
    partners = pd.MultiIndex.from_frame(table[["pair", "interaction", "partner"]])
    table["partner_c_lda"] = c_lda.reindex(partners).array
    for name in table.columns.intersection([*_RATES, "turn_taking_change"]):
        after_p = table.columns.get_loc(f"{name}_p") + 1
        table.insert(after_p, f"{name}_q", false_discovery_q(table[f"{name}_p"]))
    covariates = [name for name in table if name.startswith(COVARIATE)]
    return table[[*_LEADING, *table.columns.difference([*_LEADING, *covariates], sort=False), *covariates]]


def _means(table: pd.DataFrame) -> Iterator[dict]:
    """Rows of overall.csv: each rate over the pairs, and by the sheet's columns. None is a verdict."""
    for phase, own in table.groupby(np.where(table["interaction"] == POSTTEST, POSTTEST, "interaction")):
        factors = covariates_of(own).assign(role=own["role"])
        for name in own.columns.intersection(_MEANS):
            pairs = own.groupby("pair")[name].mean()
            rows = [effect_row(name, mean_test(pairs), int(pairs.count()), kind="mean")]
            rows += by_covariates(name, own[name], own["pair"], factors) if name in _RATES else []
            for row in rows:
                yield row | {"effect": f"{phase}: {row['effect']}", "measure": name, "phase": phase}
