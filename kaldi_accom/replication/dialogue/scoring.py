"""Each later word under the speaker's own model and the partner's, and the paper's correlation with time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import special

from kaldi_accom.corpus.tracks import NAMES
from kaldi_accom.engine.loading import load_speech, require_alike
from kaldi_accom.engine.screening import EXCLUDED, left_out
from kaldi_accom.engine.sources import Source
from kaldi_accom.formats.columns import counts, from_columns, from_rows, joined, numbers, texts
from kaldi_accom.formats.mmf import read_mmf
from kaldi_accom.formats.tables import read_arrow, write_table
from kaldi_accom.measures.speech import Speech
from kaldi_accom.models.hmm import Hmm, viterbi_scores
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.stats.inference import LEVEL, correlation

_SCORES = counts("n_frames") | numbers("loglik_own", "loglik_partner")
_CORRELATIONS = texts(*NAMES, "partner") | counts("n_words") | numbers("r_paper", "p_paper")
_UNSCORED = "no score: a model is missing, or needs more frames"


def score(
    outputs: Outputs,
    parts: Sequence[tuple[Sequence[Source], float]],
    own: Path | None,
    partners: Mapping[str, Path | None],
) -> None:
    """Each of one speaker's parts comes with the second from which it is tested."""
    models = [_model(path) for path in (own, *partners.values())]
    scores: dict[str, list[pa.Table]] = {partner: [] for partner in partners}
    correlations, unscored = [], []
    for sources, start in parts:
        speech, names = load_speech(sources), sources[0].names
        tested = (speech.words.time >= start) & (speech.words.excluded == "")
        ours, *others = (_scores(model, speech, tested, sources) for model in models)
        for partner, theirs in zip(partners, others, strict=True):
            cells = {"n_frames": speech.frames.lengths, "loglik_own": ours, "loglik_partner": theirs}
            scores[partner].append(from_columns(_SCORES, len(ours), cells))
            r, p = correlation(speech.words.time, ours - theirs)
            count = np.isfinite(ours - theirs).sum()
            correlations.append(names | {"partner": partner, "n_words": count, "r_paper": r, "p_paper": p})
        lacking = tested & ~np.isfinite([ours, *others]).all(0)
        unscored.append(left_out(names, speech.words, "paper", np.where(lacking, _UNSCORED, "")))
    write_table(joined(_SCORES, [table for tables in scores.values() for table in tables]), outputs["scores"])
    write_table(from_rows(_CORRELATIONS, correlations), outputs["r_paper"])
    write_table(joined(EXCLUDED, unscored), outputs["unscored"])


def summarise(outputs: Outputs, parts: Sequence[Path]) -> None:
    """The paper's summary: the size of r, and a binomial test of how many shifts are significant."""
    table = joined(_CORRELATIONS, list(map(read_arrow, parts))).to_pandas()
    write_table(table, outputs["correlations_paper"])
    sizes, significant = table["r_paper"].abs().dropna(), table["p_paper"] < LEVEL
    count = int(significant.sum())
    row = {
        "n_tests": len(sizes),
        "mean_abs_r": sizes.mean(),
        "sd_abs_r": sizes.std(),
        "n_significant": count,
        "n_converging": int((significant & (table["r_paper"] < 0)).sum()),
        "n_diverging": int((significant & (table["r_paper"] > 0)).sum()),
        "p_binomial": float(special.bdtrc(count - 1, len(sizes), LEVEL)) if count else 1.0,
    }
    write_table(pa.Table.from_pylist([row]), outputs["replication"])


def _model(path: Path | None) -> Hmm | None:
    return next(iter(read_mmf(path).models.values()), None) if path else None


def _scores(model: Hmm | None, speech: Speech, tested: np.ndarray, sources: Sequence[Source]) -> np.ndarray:
    scores = np.full(len(tested), np.nan)
    if model and speech.frames.lengths[tested].any():
        require_alike({model.dimension, speech.frames.frames.shape[1]}, sources)
        scores[tested] = viterbi_scores(model, speech.frames if tested.all() else speech.frames.take(tested))
    return scores
