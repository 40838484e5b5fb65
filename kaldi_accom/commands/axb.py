"""`kaldi-accom axb`: write a listening test, and read its answers."""

import argparse
from pathlib import Path

from kaldi_accom.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    write = actions.add_parser(
        "write", help="write a test that runs offline in a browser, and its trial list"
    )
    write.add_argument("exp", type=Path, metavar="EXP", help="a study with a pre-test that has been run")
    write.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    write.add_argument(
        "--words", type=int, default=20, metavar="N", help="from each speaker's block (default: 20)"
    )
    write.add_argument(
        "--trials", type=int, default=200, metavar="N", help="the most for one listener (default: 200)"
    )
    write.add_argument("--seed", type=int, default=0, metavar="N", help="for the choice and order of words")
    read = actions.add_parser("read", help="read the listeners' answers, and set them beside our measures")
    read.add_argument("folder", type=Path, metavar="DIR", help="the folder that `axb write` made")
    read.add_argument(
        "answers", type=Path, nargs="+", metavar="ANSWERS", help="the saved files, or a folder of them"
    )


def run(args: argparse.Namespace) -> None:
    (_write if args.action == "write" else _read)(args)


def _write(args: argparse.Namespace) -> None:
    from kaldi_accom.axb.writing import write_test
    from kaldi_accom.exchange.destination import new_folder
    from kaldi_accom.exchange.prepared import finished_stages
    from kaldi_accom.runner import read_results, reopen

    if min(args.words, args.trials) < 2 or args.seed < 0:
        raise InputError("--words and --trials must be 2 or more, and --seed cannot be negative.")
    plan = reopen(args.exp)
    finished_stages(plan.exp, "features")
    if not (results := read_results(args.exp)):
        raise InputError(f"{args.exp} has no results yet. Run the study first.")
    with new_folder(args.folder) as target:
        trials = write_test(plan.outline, results, target.root, args.words, args.trials, args.seed)
    print(
        f"Wrote {trials['list'].max()} lists of up to {trials['trial'].max()} trials. Give each list to "
        "equally many listeners.",
        f"Listeners open {args.folder / 'test' / 'index.html'}. That folder holds your participants' voices.",
        f"Keep {args.folder / 'trials.csv'} from the listeners: it says which token is which.",
        sep="\n",
    )


def _read(args: argparse.Namespace) -> None:
    from kaldi_accom.axb.answers import read_answers
    from kaldi_accom.formats.tables import write_csv

    found, number = read_answers(args.folder, args.answers), 1
    while (folder := args.folder / f"results-{number}").exists():
        number += 1
    folder.mkdir()
    for name, table in vars(found).items():
        write_csv([table], folder / f"{name}.csv")
    shown = {"index": False, "float_format": "{:.3g}".format, "na_rep": ""}
    print("How often listeners chose the later token as more like the model's (chance is 0.5):")
    print(found.overall.to_string(**shown))
    print("\nHow the speakers' shares correlate with our measures:")
    print(found.agreement.to_string(**shown))
    print(f"\nTables: {folder}")
