"""Synthetic corpora with a known answer. Importing this package loads nothing heavy."""

import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from kaldi_accom.corpus.simulation.designs import STUDY_OF, choose_design
from kaldi_accom.corpus.simulation.plants import Plant
from kaldi_accom.errors import InputError

__all__ = ["Plant", "simulate"]


def simulate(folder: Path | str, study: str = "dialogue", *, paper: bool = False, **options: Any) -> Path:
    """Writes audio, labels, truth.csv and study.csv into a new or empty folder, and returns the sheet's path.

    `options` are those of `kaldi-accom simulate`, such as `seed=1, pairs=6, plant=["converge,speaker=A"]`.
    With none but the seed, the corpus is the study's demo. `paper` makes it as large as the paper's.
    """
    from kaldi_accom.corpus.sheet import write_sheet

    design = choose_design(study, options, paper)
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder, and simulate overwrites nothing. Name a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    # An interrupted run leaves the folder empty, and so fit for another try.
    with tempfile.TemporaryDirectory(dir=folder, prefix="unfinished-") as draft:
        module = import_module(f"{__name__}.{STUDY_OF.get(study, study)}")
        rows, truth = module.write_corpus(Path(draft), design)
        for file in list(Path(draft).iterdir()):
            file.rename(folder / file.name)
    write_sheet(truth, folder / "truth.csv")
    write_sheet(rows, folder / "study.csv")
    return folder / "study.csv"
