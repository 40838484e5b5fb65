"""How far a speaker's move may be from zero by chance, when voices wander and channels change."""

import numpy as np
import pandas as pd

from kaldi_accom.inference.line import line_errors, shared_drift
from kaldi_accom.inference.moves import COURSES, ROOM_MARGIN

# Measured on readers who heard nobody. Each is a ratio of variances.
_DECOYS_TO_NOISE = 1.5  # beyond this, something has changed in the recording
_STRANGERS_TO_DECOYS = 1.8
_BELIEF = 8  # degrees of freedom that a variance has before any stranger is seen
_CHANCE_RESEMBLANCE = 0.15  # between two readers who never met, its standard deviation is 0.12
# Both courses are tried, so each is held to a stricter level: 3.9% and 1.9%, and 5% together.
PRICE = {"steady": 1.05, "early": 1.2}


def with_errors(moves: pd.DataFrame) -> pd.DataFrame:
    """The moves with `estimate`, which is the move beyond that toward strangers, and its `se` and `dof`."""
    moves = moves.reset_index(drop=True)
    count = moves["null"].map(len).astype(int)
    usual = [np.mean(null) if len(null) else np.nan for null in moves["null"]]
    moves = moves.assign(n_non_partners=count, non_partners=usual, se=np.nan, dof=np.nan)
    moves["estimate"] = moves["value"] - moves["non_partners"].fillna(0)
    for effect, rows in moves[moves["value"].notna()].groupby("effect"):
        alone = not (rows["n_non_partners"].any() or rows["decoys"].map(len).any())
        variance, dof = line_errors(rows, effect in COURSES) if alone else _from_strangers(rows)
        if alone:
            moves.loc[rows.index, "doubt"] = shared_drift(rows)
        moves.loc[rows.index, "se"] = np.sqrt(variance) * (PRICE[effect] if effect in COURSES else 1)
        moves.loc[rows.index, "dof"] = dof
    return moves


def shared_room(moves: pd.DataFrame, lasting: pd.Series | float) -> pd.Series:
    """How much of each move may come of a room or a channel that both partners' voices hold.

    One that comes or goes looks like as large a move toward, or away from, the speaker's own voice. Between
    two sessions every speaker leaves their own first one behind, so there it counts only as far as the
    partner's was like it. One that stays gives the partners a `lasting` resemblance. The speaker's return
    from a passing state to their usual voice then counts, by that share, as a move toward the partner.
    """
    estimate, away = moves["estimate"], moves["away"]
    most = ROOM_MARGIN * moves["resemblance"].clip(0).where(~moves["effect"].isin(COURSES), np.inf)
    changing = np.minimum(-np.sign(estimate) * away, most)
    staying = ROOM_MARGIN * np.maximum(lasting, 0) * (away - estimate) * (estimate > 0)
    return np.fmax(changing, staying).clip(0, estimate.abs()).fillna(0)


def lasting_resemblance(moves: pd.DataFrame) -> pd.Series:
    """For shifts: the mean over the study, or a pair's own where that is more than chance would give."""
    own = moves["resemblance"].replace(np.inf, np.nan)
    usual = own.groupby(moves["effect"]).transform("mean")
    return np.maximum(usual, own - _CHANCE_RESEMBLANCE).mask(moves["effect"].isin(COURSES), 0)


def _from_strangers(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The spread of the speaker's moves toward strangers, steadied by what their decoys suggest."""
    count, noise = rows["n_non_partners"].to_numpy(), np.maximum(rows["noise"].to_numpy(float), 1e-300)
    dof = np.maximum(count - 1, 0)
    spread = np.array([np.var(null, ddof=1) if len(null) > 1 else 0 for null in rows["null"]])
    decoys = np.array([np.mean(np.square(values)) if len(values) else 0 for values in rows["decoys"]])
    # A changing channel makes a voice more like some real voices and less like others, far more than decoys.
    expected = np.maximum(decoys, noise) * np.clip(np.sqrt(decoys / noise / _DECOYS_TO_NOISE), 1, 2.5)
    ratios = np.minimum(spread / expected, 5 * _STRANGERS_TO_DECOYS)
    expected *= (dof @ ratios + _BELIEF * _STRANGERS_TO_DECOYS) / (dof.sum() + _BELIEF)
    variance = np.maximum((dof * spread + _BELIEF * expected) / (dof + _BELIEF), spread)
    # The strangers' mean has an error too. Having none, which leaves a bias in, is no better than having one.
    return variance * (1 + 1 / np.maximum(count, 1)), dof + _BELIEF
