"""Whether a difference between conditions lies in the speech, or could lie in the recording."""

import pandas as pd

from kaldi_accom.inference.words import NO_EVIDENCE
from kaldi_accom.replication.repetition.comparisons import comparison_sets
from kaldi_accom.replication.repetition.pairs import CONDITIONS, REPEATS
from kaldi_accom.stats.inference import LEVEL

IN_SPEECH, MAY_BE_RECORDING = "changes speech", "may be the recording"
# Twice the most that a strong echo was seen to add to single words, in semitones and as a log ratio.
_MARGINS = {"pitch": 0.3, "tempo": 0.1}
_UNSUPPORTED = (
    "the conditions sound different, but not in pitch or tempo, so another microphone or room could explain "
    "it. If all were recorded alike, say so with `same_microphone=true`"
)


def with_verdict(effects: pd.DataFrame, pairs: pd.DataFrame, same_microphone: bool) -> pd.DataFrame:
    """Adds a row for each cue, and a verdict on `delta_condition`. No number of the paper's changes."""
    cues, pairs = [], pairs[pairs["set"].isin([CONDITIONS, REPEATS])]
    for cue, margin in _MARGINS.items():
        sets = comparison_sets(pairs.assign(distance=pairs[f"{cue}_difference"]).dropna(subset="distance"))
        excess = sets[CONDITIONS].minus(sets[REPEATS])
        beyond = excess.value > margin and excess.p_toward(1) < LEVEL / len(_MARGINS)
        row = {"effect": f"{cue}_condition", "kind": "cue", "n_speakers": effects["n_speakers"].max()}
        cues.append(row | excess.cells() | {"verdict": "holds" if beyond else "inconclusive"})
    table = pd.concat([effects, pd.DataFrame(cues)]).assign(reason="").set_index("effect")
    in_speech = same_microphone or any(cue["verdict"] == "holds" for cue in cues)
    size = table.loc["delta_condition"]
    if size["ci_low"] > 0:
        table.loc["delta_condition", "verdict"] = IN_SPEECH if in_speech else MAY_BE_RECORDING
        table.loc["delta_condition", "reason"] = "" if in_speech else _UNSUPPORTED
    elif pd.notna(size["p"]):
        table.loc["delta_condition", "verdict"] = NO_EVIDENCE
    ordering = f"{CONDITIONS} > {REPEATS}"
    if table.loc[ordering, "verdict"] == "holds" and not in_speech:
        table.loc[ordering, ["verdict", "reason"]] = "inconclusive", _UNSUPPORTED
    return table.reset_index()
