"""The study's phonetic tables: changes, findings, tests over all pairs, and agreement with the verdict."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from kaldi_accom.corpus.tracks import NAMES, interaction_order
from kaldi_accom.formats.tables import read_table, write_tables
from kaldi_accom.inference.columns import WHO
from kaldi_accom.inference.words import CONVERGES, DIVERGES, DRIFTS, NO_EVIDENCE, NOT_CHECKED, TOO_LITTLE
from kaldi_accom.measures.features import INTENSITY, Feature
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.entrainment.arguments import Member
from kaldi_accom.replication.entrainment.changes import CHANGES, changes_of
from kaldi_accom.replication.entrainment.columns import SLOPE
from kaldi_accom.replication.entrainment.comparing import comparisons
from kaldi_accom.stats.inference import LEVEL, mean_test
from kaldi_accom.stats.multiplicity import false_discovery_q

MEASURES = ["proximity", "convergence", "approach", "synchrony"]
MEASURES += ["turn_proximity", "turn_convergence", "turn_synchrony"]
ENTRAINS, DISENTRAINS, FOLLOWS, NOT_TESTED = "entrains", "disentrains", "follows", "not tested"
_SYMMETRIC = ("proximity", "convergence", "synchrony", "turn_convergence")
_COLUMNS = [*WHO, "feature", "measure", "n", "value", "baseline", "effect", "p", "q", "finding", "note"]
_AS_FINDING = {CONVERGES: ENTRAINS, DIVERGES: DISENTRAINS, NOT_CHECKED: NOT_TESTED, DRIFTS: NO_EVIDENCE}
_NO_VERDICTS = "the controls are switched off"


def conclude(
    outputs: Outputs,
    inputs: Mapping[str, Path],
    members: Sequence[Member],
    features: Sequence[Feature],
    lags: int,
) -> None:
    needed = {"moves": [*WHO, "measure", "line_gap"]}
    needed["phonetic_turns"] = [*NAMES, "time", "duration", *(feature.name for feature in features)]
    tables = {name: read_table(path, needed.get(name)) for name, path in inputs.items()}
    write_tables(conclusions(tables, members, features, lags), outputs)


def conclusions(
    tables: Mapping[str, pd.DataFrame], members: Sequence[Member], features: Sequence[Feature], lags: int
) -> dict[str, pd.DataFrame]:
    """A study without turns has only `changes`."""
    changes = changes_of(tables["places"], tables["measures"], tables["moves"])
    if "phonetic_turns" not in tables:
        return {"changes": changes[CHANGES]}
    compared = comparisons(members, features, tables["phonetic_turns"], tables["feature_means"], lags)
    slopes = changes[changes["effect"] == SLOPE]
    approaches = slopes.drop(columns="effect").rename(columns={"measure": "feature"})
    tests = _tests(pd.concat([tables["tests"], compared["proximity"]]), approaches, tables["measures"].empty)
    tests = _in_order(tests, [feature.name for feature in features])
    whole = (tests["measure"].isin(_SYMMETRIC)) & (tests.groupby("pair")["speaker"].transform("nunique") <= 2)
    shown = tests[_COLUMNS].copy()
    shown.loc[whole, ["speaker", "partner"]] = ""
    recurrence = _with_findings(compared["recurrence"], "lag")
    of_level = (recurrence["feature"] == INTENSITY.name) & recurrence["near"].notna()
    recurrence.loc[of_level, "finding"] = NOT_TESTED
    return {
        "changes": changes[CHANGES],
        "phonetic": shown,
        "phonetic_overall": _overall(tests, tables["measures_overall"]),
        "phonetic_agreement": _agreement(tests, tables["verdicts"][[*WHO, "slope", "verdict"]]),
        "following": _with_findings(compared["following"], "lag", FOLLOWS),
        "recurrence": recurrence,
        "lag_profiles": compared["lag_profiles"],
    }


def _tests(tests: pd.DataFrame, approaches: pd.DataFrame, switched_off: bool) -> pd.DataFrame:
    """The verdicts give `approach`, and the test of `convergence`, which is the two approaches together."""
    keys = [*WHO, "feature"]
    tests = tests.astype(dict.fromkeys([*keys, "measure", "note"], str)).reset_index(drop=True)
    mirrored = approaches.rename(columns={"speaker": "partner", "partner": "speaker"})
    one, other = (tests[keys].merge(own, "left", keys) for own in (approaches, mirrored))
    closed = (one["moved"] + other["moved"]).to_numpy(float)
    se = np.hypot(one["se"], other["se"]).to_numpy(float)
    p = 2 * special.stdtr(np.minimum(one["dof"], other["dof"]).to_numpy(float), -np.abs(closed) / se)
    whole, by_turns = (tests["measure"] == name for name in ("convergence", "turn_convergence"))
    tests.loc[whole, ["effect", "p"]] = np.c_[closed, p][whole]
    # Distances at exchanges wander as the gap does, which their own trend test cannot know.
    tests.loc[by_turns, "p"] = np.maximum(tests["p"], np.where(closed * tests["effect"] < 0, 1, p))[by_turns]
    reason = one["reason"].where(one["verdict"] == NOT_CHECKED, _NO_VERDICTS if switched_off else "")
    tests["note"] = tests["note"].mask((whole | by_turns) & (tests["note"] == ""), reason.astype(str))
    tests.loc[tests["note"] != "", ["effect", "p"]] = np.nan
    tests = _with_findings(tests, "effect")
    tests.loc[tests["note"] != "", "finding"] = NOT_TESTED
    own = approaches[[*keys, "p", "q"]].assign(
        measure="approach",
        n=approaches["n"],
        value=approaches["moved"],
        baseline=0.0,
        effect=approaches["moved"].where(approaches["verdict"] != NOT_CHECKED),
        finding=approaches["verdict"].replace(_AS_FINDING),
        note=approaches["reason"].where(approaches["verdict"].isin([NOT_CHECKED, DRIFTS]), ""),
    )
    return pd.concat([tests, own], ignore_index=True)


def _in_order(table: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    ranks = {
        "pair": {pair: rank for rank, pair in enumerate(table["pair"].unique())},
        "interaction": interaction_order,
        "feature": features.index,
        "measure": MEASURES.index,
        "speaker": str,
    }
    return table.sort_values(list(ranks), key=lambda own: own.map(ranks[own.name]), ignore_index=True)


def _with_findings(table: pd.DataFrame, effect: str, positive: str = ENTRAINS) -> pd.DataFrame:
    """`q` is over the whole table, but true effects in one feature must not lower the bar for another."""
    p = table["p"].astype(float)
    within_feature = p.groupby(table["feature"]).transform(false_discovery_q).to_numpy(float)
    q = np.maximum(false_discovery_q(p), within_feature)
    cases = [np.isnan(q), q >= LEVEL, table[effect].to_numpy(float) > 0]
    return table.assign(q=q, finding=np.select(cases, [TOO_LITTLE, NO_EVIDENCE, positive], DISENTRAINS))


def _overall(tests: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    """The pair is the unit. A pair's approaches add up to its convergence, so are not tested again."""
    main = verdicts.reindex(columns=["measure", "effect", "kind", "estimate", "p"])
    main = main[(main["effect"] == "within_interactions") & (main["kind"] == "main")]
    verdict_of = {row.measure: (row.estimate, row.p) for row in main.itertuples()}
    rows, effects = [], tests[tests["measure"] != "approach"].dropna(subset="effect")
    by_pair = effects.groupby(["feature", "measure", "pair"], sort=False)[["effect", "with_pitch"]].mean()
    for (feature, measure), pairs in by_pair.groupby(["feature", "measure"], sort=False):
        mean, least = mean_test(pairs["effect"]), 0.0
        if measure == "proximity":  # no more surprising than the closest of all ways to pair the speakers off
            least = float(np.prod(1 / np.arange(1, 2 * len(pairs), 2)))
        elif measure.endswith("convergence"):  # a recording that narrows everybody's range narrows every gap
            estimate, p = verdict_of.get(feature, (np.nan, np.nan))
            least = 1 if estimate * mean.value < 0 else p
        elif feature == INTENSITY.name:
            least = np.minimum(2 * mean_test(pairs["with_pitch"]).p_toward(mean.value), 1)
        p = np.maximum(mean.p, least)
        rows.append((feature, measure, mean.value, mean.low, mean.high, len(pairs), p))
    names = ["feature", "measure", "estimate", "ci_low", "ci_high", "n_pairs", "p"]
    return _with_findings(pd.DataFrame(rows, columns=names), "estimate")


def _agreement(tests: pd.DataFrame, trends: pd.DataFrame) -> pd.DataFrame:
    approaches = tests.loc[(tests["measure"] == "approach") & (tests["feature"] != INTENSITY.name)]
    texts = dict.fromkeys(WHO, str)
    both = trends.astype(texts).merge(approaches[[*WHO, "feature", "effect", "finding"]].astype(texts))
    holistic = (both["verdict"] == CONVERGES).to_numpy(int) - (both["verdict"] == DIVERGES).to_numpy(int)
    feature = (both["finding"] == ENTRAINS).to_numpy(int) - (both["finding"] == DISENTRAINS).to_numpy(int)
    cases = {
        NOT_TESTED: both["finding"].isin([NOT_TESTED, TOO_LITTLE]).to_numpy(),
        "agree": holistic * feature > 0,
        "disagree": holistic * feature < 0,
        "holistic only": holistic != 0,
        "feature only": feature != 0,
    }
    return both.assign(agreement=np.select(list(cases.values()), list(cases), "neither"))
