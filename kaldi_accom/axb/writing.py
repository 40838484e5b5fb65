"""Writes a listening test: a page that runs offline, its sounds, and the list of trials."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
import soundfile

from kaldi_accom.axb.trials import Token, Trial, balanced_lists, trials_of
from kaldi_accom.engine.outline import Outline
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import read_samples
from kaldi_accom.formats.tables import write_csv, write_table
from kaldi_accom.names import stable_hash
from kaldi_accom.results import Results

KEY = "key.parquet"  # the exact form of trials.csv, with our measures as they stood
MEASURES = ("shift", "word distance", "difference_in_distance", "c_llr")
_LEVEL = 10 ** (-26 / 20)  # root mean square, of full scale
_MARGIN, _FADE = 0.02, 0.005  # seconds


def write_test(
    outline: Outline, results: Results, folder: Path, words: int, trials: int, seed: int
) -> pd.DataFrame:
    """Listeners get `folder/test` alone, in which nothing says which token is which. Returns the trials."""
    lists = balanced_lists(trials_of(outline), words, trials, seed)
    if not lists:
        raise InputError(
            f"{outline.exp.root} has no speaker who says two of the model's words both in a pre-test and "
            "later. The listening test needs a `pretest`, audio, and words that are named in `text` or in "
            "the labels."
        )
    rng = np.random.default_rng(seed)
    tokens = list(dict.fromkeys(token for own in lists for trial in own for token in trial.played))
    # Sounds are named and written in a random order, so that neither a name nor a file's time tells of it.
    order = np.argsort(rng.permutation(len(tokens)))
    names = {tokens[index]: f"{number:06d}.wav" for number, index in enumerate(order)}
    _write_sounds(names, folder / "test" / "sounds")
    lists = [[own[n] for n in rng.permutation(len(own))] for own in lists]
    played = [[[names[token] for token in trial.played] for trial in own] for own in lists]
    test = f"t{stable_hash(json.dumps(played), [(t.track.id, t.start) for t in tokens]):016x}"[:9]
    page = jinja2.Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"), autoescape=True)
    (folder / "test" / "index.html").write_text(page.render(test=test, lists=played), encoding="utf-8")
    table = pd.DataFrame(_rows(lists, names)).assign(test=test)
    write_csv([table], folder / "trials.csv")
    write_table(table.merge(_our_measures(results), "left"), folder / KEY)
    return table


def _rows(lists: Sequence[Sequence[Trial]], names: dict[Token, str]) -> Iterator[dict]:
    for number, trials in enumerate(lists, 1):
        for place, trial in enumerate(trials, 1):
            a, x, b = (names[token] for token in trial.played)
            sounds = {"later": "A" if trial.later_first else "B", "a": a, "x": x, "b": b}
            yield {"list": number, "trial": place} | trial.about | sounds


def _write_sounds(names: dict[Token, str], folder: Path) -> None:
    """All have one level, which is as high as lets none of them clip."""
    folder.mkdir(parents=True)
    level = min(_LEVEL, *(0.98 / np.abs(_sound(token)).max(initial=1) for token in names))
    for token, name in names.items():
        soundfile.write(folder / name, level * _sound(token), token.track.sample_rate, "PCM_16")


def _sound(token: Token) -> np.ndarray:
    """The word with faded edges, at a root mean square of 1."""
    track = token.track
    span = max(track.start, token.start - _MARGIN), min(track.end, token.end + _MARGIN)
    samples = read_samples(track.audio, track.sample_rate, *span)[:, track.channel].astype(float)
    from_edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    samples = (samples - samples.mean()) * np.minimum(from_edge / (_FADE * track.sample_rate), 1)
    return samples / (np.sqrt(np.mean(samples**2)) or 1)


def _our_measures(results: Results) -> pd.DataFrame:
    key = ["pair", "interaction", "speaker", "partner"]
    tables = [results[name].set_index(key) for name in ("trends", "convergence") if name in results]
    if "measures" in results:
        tables.append(results["measures"].pivot(index=key, columns="measure", values="shift"))
    found = {name: table[name] for table in tables[::-1] for name in MEASURES if name in table}
    return pd.DataFrame(found).reset_index()
