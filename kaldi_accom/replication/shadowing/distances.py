"""Each word's distance to the model talker's token of it, before and after hearing the model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import POSTTEST
from kaldi_accom.engine.loading import load_usable
from kaldi_accom.engine.sources import Screened
from kaldi_accom.formats.columns import from_columns, joined, numbers, texts
from kaldi_accom.formats.tables import read_table, write_table
from kaldi_accom.inference.columns import WHO
from kaldi_accom.inference.covariates import effect_row
from kaldi_accom.measures.word_distance import LONGEST, WordList, comparable
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.stats.crossed import crossed_mean

_DISTANCES = ["distance_before", "distance_after", "difference_in_distance"]
_WORDS = texts(*WHO, "word", "audio") | numbers("start", *_DISTANCES) | texts("left_out")


def measure(outputs: Outputs, pair: str, parts: Sequence[Screened], model: Screened) -> None:
    """`parts` are one speaker's pre-test, then their later blocks."""
    heard, (pretest, *blocks) = load_usable(model)[0], (load_usable(part)[0] for part in parts)
    tokens = WordList.of(heard)
    usual = pd.Series(tokens.distances(pretest, tokens.spread)).groupby(pretest.words.types).mean()
    tables = []
    for block in blocks:
        before, after = usual.reindex(block.words.types).to_numpy(), tokens.distances(block, tokens.spread)
        reasons = {
            f"has no text, or lasts over {LONGEST:g} s": ~comparable(block),
            "the model talker has no usable token of it": np.isnan(after),
            "has no usable token in the pre-test": np.isnan(before),
        }
        cells = dict(zip(WHO, (pair, block.interaction, block.speaker, heard.speaker), strict=True))
        cells |= dict(zip(_DISTANCES, (before, after, before - after), strict=True))  # type: ignore[arg-type]
        words = {"word": block.words.types, "audio": block.words.audio, "start": block.words.start}
        left_out = np.select(list(reasons.values()), list(reasons), "")
        tables.append(from_columns(_WORDS, len(after), cells | words | {"left_out": left_out}))
    write_table(joined(_WORDS, tables), outputs["word_distances"])


def summarise(outputs: Outputs, word_distances: Path, verdicts: Path) -> None:
    """Means for each speaker, and for the study with speakers and words both taken as random."""
    words = read_table(word_distances).query("left_out == ''")
    write_table(words.groupby(WHO, sort=False)[_DISTANCES].mean().reset_index(), outputs["speaker_distances"])
    words, rows = words.merge(read_table(verdicts, [*WHO, "heard"])), []
    for (later, heard), own in words.groupby([words["interaction"] == POSTTEST, "heard"]):
        phase = POSTTEST if later else "interaction"
        mean = crossed_mean(own["difference_in_distance"], [own["speaker"], own["word"]])
        effect = f"{phase}: difference_in_distance" + ("" if heard else ", control group")
        rows.append(effect_row(effect, mean, own["speaker"].nunique(), kind="mean", phase=phase))
    write_table(pd.DataFrame(rows).assign(measure="difference_in_distance"), outputs["mean_distances"])
