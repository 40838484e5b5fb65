"""The scoring job: one speaker's rates in one interaction or post-test."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tokens import read_vowels
from kaldi_accom.engine.loading import load_speech, require_alike
from kaldi_accom.engine.sources import Source
from kaldi_accom.formats.columns import from_rows
from kaldi_accom.formats.tables import write_table
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.dominoes import columns
from kaldi_accom.replication.dominoes.comparison import RateComparison
from kaldi_accom.replication.dominoes.spoken import Pretest, Spoken, read_pretest, spoken_of
from kaldi_accom.replication.dominoes.vowels import VowelRate, mean_rate, vowel_rates
from kaldi_accom.settings.groups import DominoesPaperSettings
from kaldi_accom.stats.inference import Estimate, mean_test

_NON_PARTNER_SPLITS = 2  # enough to hold every word out once


def score(
    outputs: Outputs,
    sources: Sequence[Source],
    pretests: Sequence[Path],
    strangers: Mapping[str, Path],
    vowels: Path,
    fewest_words: int,
    settings: DominoesPaperSettings,
) -> None:
    """`pretests` are the speaker's and the partner's. `strangers` has the non-partners', by name."""
    spoken = spoken_of(load_speech(sources), settings.vowel_frames)
    own, partner = map(read_pretest, pretests)
    names, vowel_of = sources[0].names, read_vowels(vowels)
    row = names | {"n_words": len(spoken.labels)}
    row |= {"n_words_pretest": len(own.spoken.labels), "n_components": len(own.models[0])} if own else {}
    row |= {"n_components_partner": len(partner.models[0])} if partner else {}
    by_vowel, others = [], []
    if own and partner and len(spoken.labels) >= fewest_words:
        known = {name: pretest for name, path in strangers.items() if (pretest := read_pretest(path))}
        widths = {pretest.models[0].dimension for pretest in (own, partner, *known.values())}
        require_alike(widths | {spoken.frames.frames.shape[1]}, sources)
        comparison, c_llr, rates = _rates(spoken, own, partner, settings.splits, vowel_of, settings)
        row |= columns.of("c_llr", comparison.estimate(c_llr))
        row |= columns.of("c_lda", comparison.estimate(mean_rate(rates))) | as_in_the_paper(rates)
        by_vowel = [names | _vowel_row(rate, comparison) for rate in rates]
        for name, pretest in known.items():
            _, c_llr, rates = _rates(spoken, own, pretest, _NON_PARTNER_SPLITS, vowel_of, settings)
            others.append(names | {"non_partner": name, "c_llr": c_llr[0], "c_lda": mean_rate(rates)[0]})
    for rate in ("c_llr", "c_lda"):
        row[f"{rate}_non_partners"] = mean_test([each[rate] for each in others]).value
    write_table(from_rows(columns.RATES, [row]), outputs["rates"])
    write_table(from_rows(columns.VOWELS, by_vowel), outputs["vowels"])
    write_table(from_rows(columns.NON_PARTNERS, others), outputs["non_partners"])


def _rates(
    spoken: Spoken,
    own: Pretest,
    other: Pretest,
    splits: int,
    vowel_of: Mapping[str, str],
    settings: DominoesPaperSettings,
) -> tuple[RateComparison, np.ndarray, list[VowelRate]]:
    """C_LLR, and each vowel's C_LDA, toward `other`."""
    sides, references = (spoken, own.spoken, other.spoken), [own.reference[:splits], other.reference[:splits]]
    comparison = RateComparison([side.labels for side in sides], references, settings.match_words)
    means = comparison.llr_means([side.frames for side in sides], [own.models, other.models])
    by_vowel = vowel_rates(comparison, [side.phones for side in sides], vowel_of, settings)
    return comparison, comparison.llr_rate(*means), by_vowel


def as_in_the_paper(rates: Sequence[VowelRate]) -> dict[str, float]:
    """Table 1. With two groups of one size, the ANOVA is a t-test on their pooled degrees of freedom."""
    values = [(rate.c_lda_paper, rate.c_lda_control) for rate in rates]
    table = pd.DataFrame(values, columns=["paper", "control"], dtype=float)
    count = table["paper"].count()
    difference = mean_test(table["paper"]).minus(mean_test(table["control"]))
    return {
        "n_vowels": count,
        "c_lda_paper": table["paper"].mean(),
        "c_lda_paper_sd": table["paper"].std(),
        "c_lda_control": table["control"].mean(),
        "c_lda_control_sd": table["control"].std(),
        "p_paper": Estimate(difference.value, difference.se, 2 * count - 2).p,
    }


def _vowel_row(rate: VowelRate, comparison: RateComparison) -> dict[str, Any]:
    counts = dict(zip(("n_tokens", "n_tokens_pretest", "n_tokens_partner"), rate.counts, strict=True))
    return vars(rate) | counts | columns.of("c_lda", comparison.estimate(mean_rate([rate])))
