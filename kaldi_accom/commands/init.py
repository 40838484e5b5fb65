"""`kaldi-accom init`: a first study.csv for a folder of recordings."""

import argparse
import shlex
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.settings import STUDIES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="a folder of recordings and annotations")
    parser.add_argument("--study", choices=STUDIES, default="dialogue", help="whose columns to write")
    parser.add_argument(
        "--pattern",
        action="append",
        default=[],
        help="how the paths name the columns, as in '{speaker}/{interaction}/{text}.wav'; may be repeated",
    )


def run(args: argparse.Namespace) -> None:
    from kaldi_accom.corpus.draft.files import corpus_files
    from kaldi_accom.corpus.draft.rows import draft_sheet
    from kaldi_accom.corpus.sheet import SHEET_NAMES, sheets_in, write_sheet

    if not args.corpus.is_dir():
        raise InputError(f"{args.corpus} is not a folder. Give the folder that holds the recordings.")
    if sheets := sheets_in(args.corpus):
        raise InputError(
            f"{sheets[0]} exists, and is never overwritten. To draft another, move it away first."
        )
    draft = draft_sheet(args.corpus, corpus_files(args.corpus), args.study, args.pattern)
    sheet = args.corpus / SHEET_NAMES[0]
    write_sheet(draft.rows, sheet)
    print(f"Wrote {sheet}, with {len(draft.rows)} rows.", *draft.remarks, *draft.blanks, sep="\n")
    if draft.blanks and not args.pattern:
        print("If the names of the folders and files say it, delete the sheet and draft it with --pattern.")
    print(f"Read it through, then run: kaldi-accom check {shlex.quote(str(args.corpus))}")
