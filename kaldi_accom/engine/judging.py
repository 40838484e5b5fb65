"""The jobs that see the whole study: verdicts for every measure, and the tables that users read."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import NAMES, POSTTEST
from kaldi_accom.errors import InputError
from kaldi_accom.formats.columns import from_rows, numbers, texts
from kaldi_accom.formats.tables import read_table, write_table, write_tables
from kaldi_accom.inference.columns import COVARIATE, WHO
from kaldi_accom.inference.covariates import by_covariates, covariates_of, name_covariates
from kaldi_accom.inference.findings import as_one_family
from kaldi_accom.inference.outcomes import relate
from kaldi_accom.inference.verdicts import judge
from kaldi_accom.inference.words import NOT_CHECKED, TOO_LITTLE
from kaldi_accom.names import listed
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.stats.multiplicity import false_discovery_q

_SLOPE = ["slope", "ci_low", "ci_high", "detectable", "p", "q", "verdict", "reason"]
_SHIFT = [f"shift{end}" for end in ("", "_low", "_high", "_detectable", "_p", "_q", "_verdict", "_reason")]
_OVERALL = ["effect", "estimate", "ci_low", "ci_high", "p", "n_pairs", "q", "verdict", "reason", "kind"]
_OVERALL += ["covariate", "detectable", "measure", "phase"]
_QUALITY = ["n_words_used", "crosstalk_db", "crosstalk", "snr_db", "snr_db_worst", "snr_db_best"]
_TEXT = ["verdict", "reason", "shift_verdict", "shift_reason"]
_TEXT += ["covariate", "measure", "phase", "course", "speaker"]
_STRANGERS = texts(*WHO, "effect", "stranger") | numbers("estimate")
_LEADERS = texts(*WHO, "effect") | numbers("difference", "ci_low", "ci_high", "p", "q") | texts("moved_more")
_PLANNING = ["unit", "has_course", "has_pretest", "target_interaction", "obstacle", "shift_obstacle"]


def give_verdicts(
    outputs: Outputs,
    moves: Path,
    tests: Sequence[Mapping[str, Any]],
    quality: Path,
    covariates: Path,
    match: Sequence[str],
    checked: bool,
    outcomes: Sequence[str],
    main: str,
    further: Sequence[str],
    variants: Sequence[str],
) -> None:
    """`tests` has a row for each row of trends.csv. The last three arguments name measures."""
    planned, found = pd.DataFrame(tests), dict(list(read_table(moves).groupby("measure")))
    untested = TOO_LITTLE if checked else NOT_CHECKED
    judged = {name: _Judged(found.get(name), planned, untested) for name in (main, *further, *variants)}
    speakers = judged[main].speakers.merge(read_table(quality)[[*NAMES, *_QUALITY]], "left", NAMES)
    speakers = _with_covariates(speakers, read_table(covariates), match)
    heard = speakers[speakers["heard"]]
    related, points = relate(_effects(heard), heard["unit"], _outcome_columns(heard, outcomes))
    overall = pd.concat([judged[main].overall, pd.DataFrame(_comparisons(heard))], ignore_index=True)
    tables = {
        "verdicts": speakers.drop(columns=_PLANNING),
        "study_verdicts": overall,
        "outcomes": related,
        "outcome_points": points,
        "strangers": judged[main].strangers,
        "leaders": judged[main].leaders,
        "measures": _by_measure(
            {name: judged[name].speakers.drop(columns=_PLANNING) for name in further}, WHO
        ),
        "measures_overall": _by_measure({name: judged[name].overall for name in further}, []),
        "robustness": _robustness({"as set": judged[main]} | {name: judged[name] for name in variants}),
    }
    write_tables(tables, outputs)


def assemble(
    outputs: Outputs,
    verdicts: Path,
    study_verdicts: Path,
    speaker_columns: Sequence[Path],
    overall_rows: Sequence[Path],
) -> None:
    """Adds what the analyses give. All the comparisons are one family of tests."""
    trends = read_table(verdicts)
    added = trends[WHO]
    for path in speaker_columns:
        added = added.merge(read_table(path), "left", WHO)
    write_table(name_covariates(added.join(trends.drop(columns=WHO))), outputs["trends"])
    overall = pd.concat(map(read_table, (study_verdicts, *overall_rows)), ignore_index=True)
    overall = _having(overall, _OVERALL)
    compared = overall["kind"] == "comparison"
    overall.loc[compared, "q"] = false_discovery_q(overall.loc[compared, "p"])
    write_table(overall, outputs["overall"])


class _Judged:
    """One measure's tables, with a row for every planned test, whether or not it could be made."""

    def __init__(self, moves: pd.DataFrame | None, planned: pd.DataFrame, untested: str) -> None:
        table, overall = planned, pd.DataFrame({"effect": [], "kind": []}, dtype=str)
        self.strangers = from_rows(_STRANGERS, []).to_pandas()
        self.leaders = from_rows(_LEADERS, []).to_pandas()
        if moves is not None:
            verdicts, pairs = judge(moves.drop(columns="measure")), dict(planned[["unit", "pair"]].to_numpy())
            tested = verdicts.speakers.rename(columns={"pair": "unit"})
            table = planned.merge(tested, "left", ["unit", *WHO[1:]])
            overall = verdicts.overall
            self.strangers, self.leaders = (
                planned[WHO].merge(own.assign(pair=own["pair"].map(pairs)).astype(dict.fromkeys(WHO, str)))
                for own in (verdicts.strangers, verdicts.leaders)
            )
        table = _having(table, [*WHO, *_SLOPE, *_SHIFT, "n_non_partners"])
        for prefix, applies in (("", table["has_course"]), ("shift_", table["has_pretest"])):
            obstacle = table[f"{prefix}obstacle"]
            lacking = applies & ((obstacle != "") | (table[f"{prefix}verdict"] == ""))
            table.loc[lacking, f"{prefix}verdict"] = untested
            table.loc[lacking, f"{prefix}reason"] = obstacle.replace("", "nothing could be measured")
            control = applies & ~table["heard"] & ~lacking
            table.loc[control, f"{prefix}verdict"] = NOT_CHECKED
            table.loc[control, f"{prefix}reason"] = "a control speaker, who heard nobody"
        self.speakers = table
        missing = [name for name in _effects_of(planned) if name not in set(overall["effect"])]
        reason = "no speaker could be tested" if untested == TOO_LITTLE else planned["obstacle"][0]
        blank = {"n_pairs": 0, "verdict": untested, "reason": reason, "kind": "main"}
        rows = [{"effect": name} | blank for name in missing]
        self.overall = _having(pd.DataFrame([*overall.to_dict("records"), *rows]), _OVERALL)


def _effects_of(planned: pd.DataFrame) -> list[str]:
    """Those that the design can show."""
    during, baseline = planned["interaction"] != POSTTEST, planned["has_pretest"]
    shown = {
        "from_pretest": (during & baseline).any(),
        "within_interactions": planned["has_course"].any(),
        "across_interactions": planned[during].duplicated(["pair", "speaker", "partner"]).any(),
        "at_posttest": (~during & baseline).any(),
    }
    return [effect for effect, possible in shown.items() if possible]


def _having(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """With these columns first, even if they are empty."""
    table = table.reindex(columns=list(dict.fromkeys([*columns, *table])))
    worded = table.columns.intersection(_TEXT)
    return table.assign(**{name: table[name].astype(object).fillna("") for name in worded})


def _with_covariates(speakers: pd.DataFrame, covariates: pd.DataFrame, match: Sequence[str]) -> pd.DataFrame:
    """A column that strangers are matched on, such as `sex`, also gives `sex_pairing`: same or mixed."""
    table = speakers.merge(covariates, "left", NAMES)
    partners = speakers[["pair", "target_interaction", "partner"]].set_axis(NAMES, axis=1)
    theirs = partners.merge(covariates, "left")
    for name in table.columns.intersection([COVARIATE + name.casefold() for name in match]):
        if f"{name}_pairing" not in table:
            pairing = (table[name] == theirs[name]).map({True: "same", False: "mixed"})
            table[f"{name}_pairing"] = pairing.where(table[name].notna() & theirs[name].notna())
    return table


def _comparisons(speakers: pd.DataFrame) -> Iterator[dict]:
    """Each effect by the sheet's columns, by role, and by partner where several speakers share each."""
    factors = covariates_of(speakers).assign(role=speakers["role"])
    if speakers.groupby("partner")["unit"].nunique().min() > 1:
        factors["partner"] = speakers["partner"]
    for effect, values in _effects(speakers).items():
        yield from by_covariates(effect, values, speakers["unit"], factors)


def _outcome_columns(speakers: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    numeric = covariates_of(speakers).select_dtypes(float)
    if lacking := [name for name in names if name.lower() not in numeric]:
        raise InputError(
            f'`outcomes` names "{lacking[0]}", which is not a column of the sheet that holds only numbers. '
            f"Those that do are: {listed(numeric) or 'none'}."
        )
    return numeric[[name.lower() for name in names]] if names else numeric


def _effects(speakers: pd.DataFrame) -> dict[str, pd.Series]:
    """Each speaker's share in each of the study's effects."""
    during = speakers["interaction"] != POSTTEST
    return {
        "from_pretest": speakers["shift"][during],
        "within_interactions": speakers["slope"][during],
        "across_interactions": speakers.get("across", speakers["slope"] * np.nan)[during],
        "at_posttest": speakers["shift"][~during],
    }


def _by_measure(tables: Mapping[str, pd.DataFrame], leading: Sequence[str]) -> pd.DataFrame:
    marked = [table.assign(measure=name) for name, table in tables.items()]
    table = _having(pd.concat(marked, ignore_index=True) if marked else pd.DataFrame(), [*leading, "measure"])
    return as_one_family(table)


def _robustness(variants: Mapping[str, _Judged]) -> pd.DataFrame:
    """Every verdict under each variant, and whether it is that of the study as set."""
    verdicts = ["verdict", "shift_verdict"]
    as_set, tables = variants["as set"].speakers[verdicts], []
    for name, own in variants.items():
        tables.append(own.speakers.assign(variant=name, holds=(own.speakers[verdicts] == as_set).all(axis=1)))
    columns = [*WHO, "variant", "slope", "q", "verdict", "shift", "shift_q", "shift_verdict", "holds"]
    return pd.concat(tables).sort_index(kind="stable")[columns]
