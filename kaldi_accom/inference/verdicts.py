"""All of one measure's verdicts, from every speaker's moves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kaldi_accom.inference.columns import WHO
from kaldi_accom.inference.errors import lasting_resemblance, shared_room, with_errors
from kaldi_accom.inference.findings import likeliest, with_intervals, with_verdicts
from kaldi_accom.inference.moves import ACROSS, COURSES, SHIFT
from kaldi_accom.inference.study import study_tests
from kaldi_accom.inference.words import CONVERGES, DIVERGES, DRIFTS

_TEST = ["estimate", "ci_low", "ci_high", "se", "dof", "p", "q", "detectable", "verdict", "reason"]
_SLOPE = dict(zip(_TEST, ["slope", *_TEST[1:]], strict=True)) | {
    "effect": "course",
    "doubt": "shared_change",
    "non_partners": "slope_non_partners",
    "partner_rank": "partner_rank",
}
_SHIFT = {name: "shift_" + name.removeprefix("ci_") for name in (*_TEST, "non_partners", "partner_rank")}
_SHIFT["estimate"] = "shift"
_FEWEST_STRANGERS = 2


@dataclass(frozen=True)
class Verdicts:
    speakers: pd.DataFrame  # a row for each pair, interaction, speaker and partner
    overall: pd.DataFrame  # the study's tests
    strangers: pd.DataFrame  # each speaker's moves toward strangers, on the scale of their estimate
    leaders: pd.DataFrame  # for each two partners, how much further one moved than the other


def judge(moves: pd.DataFrame) -> Verdicts:
    """`moves` holds the tables of `estimate_moves` for all the speakers."""
    moves = with_errors(moves.astype({"heard": bool, "value": float, "doubt": float, "away": float}))
    moves["checked"] = (moves["n_non_partners"] >= _FEWEST_STRANGERS) | (moves["decoys"].map(len) == 0)
    moves["partner_rank"] = [
        1 + np.sum(np.sign(row.estimate) * np.subtract(row.null, row.value) > 0) if len(row.null) else np.nan
        for row in moves.itertuples()
    ]
    room = shared_room(moves, lasting_resemblance(moves))
    tests = with_intervals(moves.assign(doubt=np.maximum(moves["doubt"], room)))
    slopes = _by_family(likeliest(tests[tests["effect"].isin(COURSES)], WHO))
    # A drift may point at the partner by chance. A real move also leaves the speaker's own voice behind.
    stray = slopes["verdict"].isin([CONVERGES, DIVERGES]) & (slopes["away"] * slopes["estimate"] < 0)
    slopes.loc[stray, "verdict"] = DRIFTS
    slopes.loc[stray, "reason"] = "what sets the speaker's own voice apart did not follow"
    shifts = _by_family(tests[tests["effect"] == SHIFT])

    speakers = pd.concat([slopes, shifts]).sort_index().groupby(WHO, sort=False)["n_non_partners"].max()
    speakers = speakers.reset_index()
    for table, names in ((slopes, _SLOPE), (shifts, _SHIFT)):
        speakers = speakers.merge(table[[*WHO, *names]].rename(columns=names), "left", WHO)
    across = moves.loc[moves["effect"] == ACROSS, ["pair", "speaker", "partner", "estimate"]]
    speakers = speakers.merge(across.rename(columns={"estimate": "across"}), "left")
    texts = ["course", "verdict", "reason", "shift_verdict", "shift_reason"]
    speakers[texts] = speakers[texts].astype(object).fillna("").astype(str)

    overall = study_tests(moves)[["effect", *_TEST, "n_pairs", "kind", "speaker", "course"]]
    both = pd.concat([slopes.assign(effect="slope"), shifts])
    return Verdicts(speakers, overall, _strangers(both), _leaders(tests))


def _by_family(tests: pd.DataFrame) -> pd.DataFrame:
    """A control group is a family of its own, as the others' real moves would make its `q` lax."""
    families = [with_verdicts(family) for _, family in tests.groupby("heard")]
    return pd.concat(families or [with_verdicts(tests)]).sort_index()


def _strangers(tests: pd.DataFrame) -> pd.DataFrame:
    rows = tests[tests["n_non_partners"] > 0].explode(["strangers", "null"], ignore_index=True)
    estimate = rows["null"].astype(float) - rows["non_partners"]
    return rows[[*WHO, "effect"]].assign(stranger=rows["strangers"], estimate=estimate)


def _leaders(tests: pd.DataFrame) -> pd.DataFrame:
    """`speaker` is the one who moved further, and `moved_more` names them if the difference is a finding."""
    tests = tests[tests["effect"].isin([*COURSES, SHIFT]) & tests["se"].notna()]
    mirrored = tests.rename(columns={"speaker": "partner", "partner": "speaker"})
    both = tests.merge(mirrored, on=[*WHO, "effect"], suffixes=("", "_back"))
    variance = both["se"] ** 2 + both["se_back"] ** 2
    both = both.assign(
        estimate=both["estimate"] - both["estimate_back"],
        se=np.sqrt(variance),
        dof=variance**2 / (both["se"] ** 4 / both["dof"] + both["se_back"] ** 4 / both["dof_back"]),
        doubt=both["doubt"] + both["doubt_back"],
        checked=both["checked"] & both["checked_back"],
        effect=np.where(both["effect"] == SHIFT, SHIFT, "slope"),
    )
    both = likeliest(with_intervals(both), [*WHO, "effect"])
    both = with_verdicts(both[both["estimate"] > 0])
    both["moved_more"] = both["speaker"].where(both["verdict"] == CONVERGES, "")
    both = both.rename(columns={"estimate": "difference"}).reset_index(drop=True)
    return both[[*WHO, "effect", "difference", "ci_low", "ci_high", "p", "q", "moved_more"]]
