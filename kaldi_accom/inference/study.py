"""The study's tests: the mean move over pairs or groups, set against strangers and against its own spread."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import POSTTEST
from kaldi_accom.inference.errors import PRICE, shared_room
from kaldi_accom.inference.findings import likeliest, with_intervals, with_verdicts
from kaldi_accom.inference.line import along_line
from kaldi_accom.inference.moves import ACROSS, COURSES, ROOM_MARGIN, SHIFT

MAIN, SHARED, FACING, KIND = "main", "shared speaker", "facing a shared speaker", "kind of voice"
_COLUMNS = ["effect", "kind", "speaker", "course", "n_pairs", "estimate", "se", "dof", "doubt", "checked"]
_COLUMNS += ["unchecked"]


def study_tests(moves: pd.DataFrame) -> pd.DataFrame:
    """`moves` have their errors. Each kind of row is a family of its own for `q`."""
    tests = with_intervals(pd.DataFrame(_tests(moves), columns=_COLUMNS))
    tests = likeliest(tests, ["effect", "kind", "speaker"])
    families = [with_verdicts(family) for _, family in tests.groupby("kind", sort=False)]
    return pd.concat(families or [with_verdicts(tests)], ignore_index=True)


def _tests(moves: pd.DataFrame) -> Iterator[dict]:
    shared = shared_speakers(moves)
    shifts, after = moves["effect"] == SHIFT, moves["interaction"] == POSTTEST
    effects = [
        *(("within_interactions", course, moves["effect"] == course) for course in COURSES),
        ("across_interactions", "", moves["effect"] == ACROSS),
        ("from_pretest", "", shifts & ~after),
        ("at_posttest", "", shifts & after),
    ]
    for effect, course, chosen in effects:
        if not chosen.any():
            continue
        names = {"effect": effect, "course": course, "speaker": ""}
        rows = moves[chosen & moves["se"].notna()]
        others = rows[~rows["speaker"].isin(shared)]
        names["unchecked"] = min(rows["unchecked"], default="")
        scalar, line = others["line_gap"].notna().any(), along_line(others, PRICE.get(course, 1))
        yield names | {"kind": MAIN} | (line if scalar and line else mean_move(others))
        if line and not scalar:
            yield names | {"kind": KIND} | line
        facing = others["partner"].isin(shared)
        if facing.any() and not facing.all():
            yield names | {"kind": FACING} | mean_move(others[facing])
        for speaker, own in rows[rows["speaker"].isin(shared)].groupby("speaker", sort=False):
            yield names | {"kind": SHARED, "speaker": speaker} | mean_move(own)


def shared_speakers(moves: pd.DataFrame) -> set[str]:
    """Those, such as an interviewer, who are in more pairs than any of their partners."""
    moves = moves[moves["heard"]]
    members = moves.melt("pair", ["speaker", "partner"], value_name="member")
    pairs = members.groupby("member")["pair"].nunique()
    most = moves["partner"].map(pairs).groupby(moves["speaker"]).max()
    return set(most.index[pairs[most.index] > most])


def mean_move(rows: pd.DataFrame) -> dict:
    """The mean over speakers, less that of any control group.

    Its variance is what chance gives, as the strangers show. To that is added any excess in the spread
    between pairs, between speakers or between words, so that the interval holds for others like them.
    """
    if not rows["heard"].any():
        return {"n_pairs": 0, "doubt": 0.0, "checked": True}
    heard, se = rows["heard"].to_numpy(bool), rows["se"].to_numpy()
    estimate = (rows["estimate"] - rows["bias"]).to_numpy(float)
    noise = rows["noise"].to_numpy(float) + 1e-300  # a large move widens `se`, and must not count for less
    weight = 1 / (noise + 2 * np.median(noise)) / rows.groupby("speaker")["se"].transform("size").to_numpy()
    weight /= np.where(heard, weight[heard].sum(), -weight[~heard].sum())
    means = weight[heard] @ estimate[heard], -weight[~heard] @ estimate[~heard]

    parts = []  # of the variance, each with its degrees of freedom
    for same in rows.groupby("partner").indices.values():
        errors, alike = weight[same] * se[same], _correlation(rows.iloc[same]) if len(same) > 1 else 0
        variance = (1 - alike) * errors @ errors + alike * errors.sum() ** 2
        parts.append((variance, rows["dof"].iloc[same].mean()))
    chance = sum(variance for variance, _ in parts)
    residuals = weight * (estimate - np.where(heard, *means))
    units = ["pair", "speaker"] if rows.groupby("speaker")["pair"].nunique().max() > 1 else ["pair"]
    spreads = [max((np.bincount(pd.factorize(rows[unit])[0], residuals) for unit in units), key=_spread)]
    if rows["by_item"].map(len).all():
        by_item = weight @ np.stack(rows["by_item"].tolist())
        spreads.append(by_item[by_item != 0])
    parts += [(max(_spread(sums) - chance, 0), max(len(sums) - 1, 1)) for sums in spreads]
    variances, dofs = np.transpose(parts)
    room = _room_of_every_pair(rows[heard], weight[heard], weight @ estimate)
    return {
        "n_pairs": rows["pair"].nunique(),
        "estimate": weight @ estimate,
        "se": np.sqrt(variances.sum()),
        "dof": variances.sum() ** 2 / np.sum(variances**2 / dofs),
        "doubt": max(np.abs(weight) @ rows["doubt"].to_numpy(float), room),
        "checked": np.abs(weight) @ rows["checked"].to_numpy(bool) >= np.abs(weight).sum() / 2,
    }


def _room_of_every_pair(rows: pd.DataFrame, weight: np.ndarray, estimate: float) -> float:
    """A room too faint to show in any one pair still shows in the means, and moves them all one way."""
    away, resemblance, alike = weight @ rows[["away", "resemblance", "alike"]].to_numpy(float)
    mean = rows[["effect"]][:1].assign(estimate=estimate, away=away, resemblance=resemblance)
    lasting = resemblance if np.isfinite(resemblance) else 0
    return shared_room(mean, lasting).item() + ROOM_MARGIN * max(alike, 0)


def _spread(sums: np.ndarray) -> float:
    """The variance of a total, from the residuals of its independent parts."""
    return float(sums @ sums * len(sums) / (len(sums) - 1)) if len(sums) > 1 else 0.0


def _correlation(rows: pd.DataFrame) -> float:
    """Moves toward one partner err together, as far as those toward any one stranger do."""
    columns: dict[object, list[float]] = defaultdict(list)
    for strangers, null, decoys in zip(rows["strangers"], rows["null"], rows["decoys"], strict=True):
        centred = np.subtract(null, np.mean(null)) if len(null) > 2 else np.zeros(0)
        for keys, values in ((strangers, centred), (range(len(decoys)), np.asarray(decoys))):
            if values.any():
                for key, value in zip(keys, values / np.sqrt(np.mean(values**2)), strict=True):
                    columns[key].append(value)
    products = sum(np.sum(values) ** 2 - np.dot(values, values) for values in columns.values())
    squares = sum((len(values) - 1) * np.dot(values, values) for values in columns.values())
    return float(np.clip(products / squares, 0, 1)) if squares else 0.0
