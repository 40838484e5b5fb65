"""`kaldi-accom annotate`: TextGrids and a sheet from recordings."""

import argparse
from pathlib import Path

from kaldi_accom.annotate import DEFAULT_MODEL
from kaldi_accom.commands import options
from kaldi_accom.settings import STUDIES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="a folder of recordings, or a sheet")
    parser.add_argument("out", type=Path, metavar="OUT", help="the folder for the TextGrids and their sheet")
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="Whisper: a name on the model hub, or a folder (%(default)s)"
    )
    parser.add_argument("--language", metavar="CODE", help="such as en or de; default: told from the corpus")
    parser.add_argument(
        "--aligner",
        nargs=2,
        metavar=("DICTIONARY", "ACOUSTIC"),
        help="use the Montreal Forced Aligner with these",
    )
    parser.add_argument(
        "--study", choices=STUDIES, help="default: the one that the sheet suggests, or dialogue"
    )
    options.add_workers(parser)
    options.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    from kaldi_accom.annotate.plan import DOUBTS
    from kaldi_accom.annotate.runner import annotate

    passed = ("model", "language", "aligner", "study", "nj", "scheduler", "cluster", "config")
    sheet = annotate(
        args.corpus, args.out, settings=options.overrides(args), **{name: vars(args)[name] for name in passed}
    )
    print(f"TextGrids and their sheet: {sheet}\nStretches to check: {sheet.with_name(DOUBTS)}")
