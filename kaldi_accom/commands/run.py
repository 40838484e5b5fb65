"""`kaldi-accom run`: a whole study. Also `prepare`, `features` and so on, which each run one stage of it."""

import argparse
from pathlib import Path

from kaldi_accom.commands import options
from kaldi_accom.settings import STAGES, STUDIES

_DEFINING = ("run", "prepare")  # these fix the study, corpus and settings, which later stages read from EXP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    command, add = parser.get_default("command"), parser.add_argument
    if command in _DEFINING:
        add("study", choices=STUDIES)
        corpus = "a folder of recordings, with or without a study.csv; or the sheet"
        add("corpus", type=Path, metavar="CORPUS", help=corpus)
    add("exp", type=Path, metavar="EXP", help="the folder for everything that is made")
    options.add_workers(parser)
    options.add_settings(parser)
    if command == "run":
        numbered = ", ".join(f"{number} {name}" for number, name in enumerate(STAGES))
        add("--stage", type=int, default=0, metavar="N", help=f"start here: {numbered}")
        add("--stop-stage", type=int, metavar="N", help="stop after this stage")
    else:
        parser.set_defaults(stage=STAGES.index(command), stop_stage=STAGES.index(command))


def run(args: argparse.Namespace) -> None:
    from kaldi_accom.runner import define, execute, reopen

    if args.command in _DEFINING:
        plan = define(args.study, args.corpus, args.exp, args.config, options.overrides(args))
    else:
        plan = reopen(args.exp, args.config, options.overrides(args))
    execute(plan, args.stage, args.stop_stage, args.nj, args.scheduler, args.cluster)
    if args.stop_stage is None or args.stop_stage >= STAGES.index("report"):
        print(f"Tables: {plan.exp.root / 'results'}\nReport: {plan.exp.root / 'report' / 'index.html'}")
