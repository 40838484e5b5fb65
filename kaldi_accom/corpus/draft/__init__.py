"""A sheet for a corpus that has none. Importing this package loads nothing heavy."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from kaldi_accom.corpus.sheet import SHEET_NAMES, find_sheet, sheets_in, store_data_frame
from kaldi_accom.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def sheet_for(
    corpus: str | os.PathLike | pd.DataFrame, out: Path, study: str, say: Callable[[str], None] = to_stderr
) -> Path:
    """The absolute path of the sheet that `corpus` is or holds, or else of one that is made for it in `out`.

    A folder's draft is `out/draft/study.csv`. What it assumes goes to `say`, and what it cannot tell is an
    InputError. A DataFrame's paths count from the working directory.
    """
    if not isinstance(corpus, str | os.PathLike):
        return store_data_frame(corpus, out.resolve() / "dataframe" / SHEET_NAMES[0])
    folder = Path(corpus)
    if not folder.is_dir() or sheets_in(folder):
        return find_sheet(folder)
    if folder.resolve() in (out.resolve(), out.resolve() / "draft"):
        raise InputError(f"{folder} is the corpus's own folder, which is never written to. Name another.")
    from kaldi_accom.corpus.draft.upkeep import keep_draft

    return keep_draft(folder.resolve(), out.resolve(), study, say)
