"""Reads listeners' answers: how often the later token was chosen, beside our own measures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kaldi_accom.axb.writing import KEY, MEASURES
from kaldi_accom.errors import InputError
from kaldi_accom.formats.spreadsheet import read_spreadsheet
from kaldi_accom.formats.tables import read_table
from kaldi_accom.inference.words import CONVERGES, DIVERGES, NO_EVIDENCE, NOT_CHECKED
from kaldi_accom.names import listed
from kaldi_accom.stats.crossed import crossed_mean
from kaldi_accom.stats.inference import LEVEL, Estimate, correlation, correlation_interval

_COLUMNS = ("test", "listener", "list", "trial", "choice")
_SPEAKER = ["pair", "interaction", "speaker", "partner", "heard"]
_CHANCE = 0.5


@dataclass(frozen=True)
class Listeners:
    answers: pd.DataFrame  # a row for each answer, with its trial
    overall: pd.DataFrame
    speakers: pd.DataFrame
    agreement: pd.DataFrame  # of the speakers' shares with each of our measures


def read_answers(folder: Path, paths: Sequence[Path]) -> Listeners:
    """`paths` are the files that the page saved, or folders of them."""
    if not (folder / KEY).is_file():
        raise InputError(f"{folder} has no {KEY}. Give the folder that `kaldi-accom axb write` made.")
    key, problems = read_table(folder / KEY), list[str]()
    found = [file for path in paths for file in (sorted(path.glob("[!.~]*.*")) if path.is_dir() else [path])]
    given = pd.DataFrame([row for file in found for row in _rows(file, key, problems)])
    if problems or given.empty:
        raise InputError(
            *problems[:20] or [f"There are no answers in {paths[0]}. Give the files that the page saved."]
        )
    given = given.drop_duplicates(list(_COLUMNS))  # a file that was handed in twice
    if len(twice := given[given.duplicated(list(_COLUMNS[:-1]), keep=False)]):
        files, listener = listed(twice["file"].unique(), 2), twice["listener"].iloc[0]
        raise InputError(
            f'{files} give different answers of the listener "{listener}" to one trial. '
            "If two people used one code, change it in one file."
        )
    answers = given.merge(key).assign(chose_later=lambda rows: rows["choice"] == rows["later"])
    measures = [name for name in MEASURES if name in key]
    speakers = pd.DataFrame(
        dict(zip(_SPEAKER, who, strict=True)) | _share(own) | own[measures].iloc[0].to_dict()
        for who, own in answers.groupby(_SPEAKER)
    )
    return Listeners(answers, pd.DataFrame(_overall(answers)), speakers, _agreement(speakers, measures))


def _rows(path: Path, key: pd.DataFrame, problems: list[str]) -> Iterator[dict]:
    sheet = read_spreadsheet(path, lambda columns: set(_COLUMNS) <= set(columns))
    if not sheet:
        problems.append(
            f"{path} lacks some of the columns {', '.join(_COLUMNS)}. Give the file as the page saved it."
        )
        return
    trials = {(str(number), str(trial)) for number, trial in zip(key["list"], key["trial"], strict=True)}
    for number, cells in sheet.records(path, problems):
        test, listener, which, trial, choice = (cells.get(name, "") for name in _COLUMNS)
        which, trial = (cell.replace(",", ".").removesuffix(".0") for cell in (which, trial))
        if test != key["test"].iloc[0]:
            problems.append(
                f'{path}, row {number}: it answers another test, "{test}". Give the folder of that one.'
            )
            return
        if (which, trial) not in trials or not listener or choice.upper() not in ("A", "B"):
            problems.append(
                f"{path}, row {number}: it needs a `listener`, a `list` and `trial` of trials.csv, and A or "
                "B in `choice`."
            )
        else:
            answer = test, listener, int(which), int(trial), choice.upper()
            yield dict(zip(_COLUMNS, answer, strict=True), file=path.name)


def _estimate(answers: pd.DataFrame) -> Estimate:
    """Above chance, for other listeners, speakers and words like these."""
    tokens = answers[[*_SPEAKER[:-1], "word"]].agg("\0".join, axis=1)
    factors = [answers["listener"], answers["speaker"], answers["word"]]
    return crossed_mean(
        answers["chose_later"] - _CHANCE, factors + [tokens] * (answers["speaker"].nunique() > 1)
    )


def _share(answers: pd.DataFrame) -> dict:
    found = _estimate(answers)
    counts = {"n_answers": len(answers), "n_listeners": answers["listener"].nunique()}
    return counts | {"share": _CHANCE + found.value} | found.cells("above_chance")


def _overall(answers: pd.DataFrame) -> Iterator[dict]:
    phases = answers["interaction"].where(answers["interaction"] == "posttest", "interaction")
    for phase, own in answers.groupby(phases):
        heard, control = own[own["heard"]], own[~own["heard"]]
        rows = [
            {"group": name, "n_speakers": group["speaker"].nunique()} | _share(group)
            for name, group in (("heard the model", heard), ("control group", control))
            if len(group)
        ]
        if len(heard) and len(control):
            difference = _estimate(heard).minus(_estimate(control))
            rows.append(
                {"group": "heard the model, less the control group"} | difference.cells("above_chance")
            )
        for row in rows:
            found = (CONVERGES if row["above_chance"] > 0 else DIVERGES) if row["p"] < LEVEL else NO_EVIDENCE
            verdict = found if own["listener"].nunique() > 1 and own["speaker"].nunique() > 1 else NOT_CHECKED
            yield {"phase": phase} | row | {"verdict": verdict if row is rows[-1] and len(heard) else ""}


def _agreement(speakers: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    people, rows = speakers.groupby("speaker")[["share", *measures]].mean(), []
    for measure in measures:
        (r, p), count = correlation(people["share"], people[measure]), people[measure].count()
        rows.append((measure, count, r, *correlation_interval(r, count), p))
    return pd.DataFrame(rows, columns=["measure", "n_speakers", "r", "ci_low", "ci_high", "p"])
