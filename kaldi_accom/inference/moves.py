"""One speaker's moves toward partners and strangers, from their token scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import POSTTEST, PRETEST
from kaldi_accom.inference.scores import Compared, TokenScores

# How much of a move has been made, against the share of the interaction that has passed.
COURSES = {"steady": lambda along: along, "early": lambda along: -np.expm1(-along / 0.15)}
SHIFT, ACROSS = "shift", "across"  # from the pre-test; from the first interaction to the last
FEWEST_TOKENS = 8
ROOM_MARGIN = 1.5  # no sign of a shared room is measured exactly, so each counts for this much more
_MANY_STRANGERS = 8
_CYCLES = np.arange(3, 11)  # in halves: swings that are quicker than a move, and slower than a turn
_ITEM_GROUPS = 24


@dataclass(frozen=True)
class Move:
    """A row of the table of moves. Values are shares of the gap to the partner, and NaN if not measured."""

    pair: str
    interaction: str
    speaker: str
    partner: str
    heard: bool
    effect: str  # a course, `SHIFT` or `ACROSS`
    value: float = np.nan
    noise: float = np.nan  # the variance that it would have if the voice did not wander
    doubt: float = 0.0  # how much of it a room or a channel that the partners share could explain
    alike: float = 0.0  # the slope that would come of their recordings changing alike, beyond a stranger's
    away: float = np.nan  # the move away from their own voice
    resemblance: float = np.inf
    bias: float = 0.0  # see `_bias`
    strangers: list[str] = field(default_factory=list)
    null: list[float] = field(default_factory=list)  # the same move toward each stranger
    decoys: list[float] = field(default_factory=list)
    by_item: list[float] = field(default_factory=list)  # what each group of words adds to its error
    line_change: float = np.nan
    line_own: float = np.nan
    line_partner: float = np.nan
    line_gap: float = np.nan
    line_wander: float = np.nan
    unchecked: str = ""


MOVE_COLUMNS = [column.name for column in fields(Move)]


@dataclass(frozen=True)
class _Fit:
    rows: np.ndarray  # (tokens,) those of the speaker's that it used
    values: np.ndarray  # (columns,) coefficients
    noises: np.ndarray  # (columns,) their variances, as judged from quicker swings
    errors: np.ndarray  # (tokens, columns): each token's part in their errors


def estimate_moves(scores: TokenScores, who: Compared) -> pd.DataFrame:
    """A `Move` for each partner and each effect that the speaker's interactions allow."""
    extra = [scores.decoys, scores.away, scores.line.value if scores.line else None]
    columns = np.column_stack([scores.toward, *(column for column in extra if column is not None)])
    usable = np.isfinite(columns[:, len(who.partners) :]).all(1) & (scores.weight > 0)
    labels, moves = pd.factorize(scores.label)[0], []
    for part, effect, regressor in _regressors(scores, who):
        rows = np.flatnonzero(usable & np.isfinite(regressor))
        own = labels[rows]
        if scores.wider is not None:
            own = np.where(np.bincount(own)[own] > 1, own, len(labels) + scores.wider[rows])
        fit = _fit(columns[rows], regressor[rows], own, scores, rows)
        for index, partner in enumerate(who.partners):
            move = Move(who.pair, who.interactions[part], who.speaker, partner, who.heard, effect)
            if fit and np.isfinite(fit.values[index]):
                move = replace(move, **_measured(fit, scores, who, index, part, effect))
            moves.append(vars(move))
    return pd.DataFrame(moves, columns=MOVE_COLUMNS)


def _measured(fit: _Fit, scores: TokenScores, who: Compared, index: int, part: int, effect: str) -> dict:
    """The fields of the `Move` toward one partner."""
    line, scale = scores.line, 1.0 if scores.scale is None else scores.scale[index]
    strangers = slice(len(who.partners), scores.toward.shape[1])
    decoys = slice(strangers.stop, strangers.stop + (0 if scores.decoys is None else scores.decoys.shape[1]))
    null, noises = fit.values[strangers] * scale, fit.noises[strangers.start : decoys.stop] * scale**2
    known = {
        "value": fit.values[index],
        "noise": noises.mean() if len(noises) else fit.noises[index],
        "strangers": list(who.strangers[: len(null)]),
        "null": null.tolist(),
        "decoys": (fit.values[decoys] * scale).tolist(),
        "unchecked": scores.unchecked,
    }
    if scores.away is not None:
        known["away"] = fit.values[decoys.stop] + (null.mean() if len(null) else 0)
    if scores.resemblance is not None:
        known["resemblance"] = scores.resemblance[index]
    traits = []
    if scores.alike is not None and effect != SHIFT:
        alike = scores.alike[part]
        traits.append(np.r_[alike[index], alike[strangers] * scale])
        if effect in COURSES:
            known["alike"] = alike[index] - (alike[strangers].mean() * scale if len(null) else 0)
            known["doubt"] = _doubt(alike[index], alike[strangers] * scale, alike[decoys] * scale)
    if line:
        known.update(line_change=fit.values[-1], line_own=line.own, line_partner=line.partners[index])
        if line.gaps is not None:
            known.update(line_gap=line.gaps[index], line_wander=line.wander)
        if line.strangers is not None:
            traits.append(np.r_[line.partners[index], line.strangers])
    if scores.item is not None:
        groups = scores.item[fit.rows] % _ITEM_GROUPS
        known["by_item"] = np.bincount(groups, fit.errors[:, index], _ITEM_GROUPS).tolist()
    return known | {"bias": _bias(null, traits)}


def _doubt(partner: float, strangers: np.ndarray, decoys: np.ndarray) -> float:
    """From how alike the speaker's recording and each other's changed."""
    chance = 1.5 * np.median(np.abs(strangers if len(strangers) > 1 else decoys))
    return ROOM_MARGIN * max(partner - 2 * chance, 0)


def _bias(null: np.ndarray, traits: list[np.ndarray]) -> float:
    """The move to be expected toward a stranger with the partner's traits, beyond that toward any stranger.

    It is too small to matter for one speaker. It adds up over a study in which partners are not like
    strangers: if every pair is mixed, or if the same channel of each goes bad. A trait's first value is
    the partner's, and the rest are the strangers'.
    """
    if len(null) < _MANY_STRANGERS or not traits:
        return 0.0
    table = np.column_stack(traits)
    table = np.clip(table, table[1:].min(0), table[1:].max(0)) - table[1:].mean(0)
    table /= table[1:].std(0) + 1e-300
    return float(table[0] @ np.linalg.lstsq(table[1:], null)[0])


def _regressors(scores: TokenScores, who: Compared) -> Iterator[tuple[int, str, np.ndarray]]:
    """For each effect: its part, and a value for each token that rises by 1 with it, or NaN."""

    def step(before: int, after: int) -> np.ndarray:
        return np.select([scores.part == before, scores.part == after], [0, 1], np.nan)

    numbered = [part for part, name in enumerate(who.interactions) if name not in (PRETEST, POSTTEST)]
    for part in numbered:
        times = scores.time[scores.part == part]
        along = (scores.time - times.min(initial=np.inf)) / (np.ptp(times) or 1) if len(times) else np.nan
        for course, made in COURSES.items():
            yield part, course, made(np.where(scores.part == part, along, np.nan))
    if who.interactions[0] == PRETEST:
        for part in range(1, len(who.interactions)):
            yield part, SHIFT, step(0, part)
    if len(numbered) > 1:
        spoken = [part for part in numbered if np.sum(scores.part == part) >= FEWEST_TOKENS]
        first, *_, last = spoken if len(spoken) > 1 else numbered
        yield last, ACROSS, step(first, last)


def _fit(
    columns: np.ndarray, regressor: np.ndarray, labels: np.ndarray, scores: TokenScores, rows: np.ndarray
) -> _Fit | None:
    """Weighted least squares with an intercept for each label.

    Slow cosines of a series are nearly independent, however alike its neighbours are
    (Müller and Watson's low-frequency regression).
    """
    weight, table = scores.weight[rows], np.column_stack([regressor, columns])
    totals = np.maximum(np.bincount(labels, weight), 1e-300)
    table -= np.column_stack([np.bincount(labels, weight * column) / totals for column in table.T])[labels]
    x, y = table[:, 0], table[:, 1:]
    if np.count_nonzero(np.abs(x) > 1e-9) < FEWEST_TOKENS:
        return None
    influence = weight * x / (weight @ x**2)
    values = influence @ y
    residuals = y - np.outer(x, values)
    noises = np.zeros(len(values))
    for part in np.unique(scores.part[rows]):
        own = scores.part[rows] == part
        cycles = _CYCLES if own.sum() > 2 * _CYCLES[-1] else np.arange(1, max(own.sum(), 2))
        cosines = np.cos(np.pi * np.outer(cycles, (np.arange(own.sum()) + 0.5) / own.sum()))
        swings = 2 * np.mean(((cosines * np.sqrt(weight[own])) @ residuals[own]) ** 2, 0) / own.sum()
        noises += swings * np.sum(influence[own] ** 2 / weight[own])
    noises *= len(rows) / max(len(rows) - len(np.unique(labels)), 1)  # each intercept takes some of the noise
    return _Fit(rows, values, noises, influence[:, None] * residuals)
