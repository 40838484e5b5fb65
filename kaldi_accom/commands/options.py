"""Options that several commands have."""

import argparse
from pathlib import Path

from kaldi_accom.errors import InputError


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of settings")
    parser.add_argument(
        "--set", action="extend", nargs="+", default=[], metavar="KEY=VALUE", help="settings; see conf/*.toml"
    )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nj", type=int, metavar="N", help="jobs to run at once")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this `dask scheduler` instead")
    parser.add_argument("--cluster", type=Path, metavar="FILE", help="where to run; see conf/cluster/")


def overrides(args: argparse.Namespace) -> dict[str, str]:
    if bare := [word for word in args.set if "=" not in word]:
        raise InputError(
            f'--set takes KEY=VALUE, not "{bare[0]}". Put --set last, with no spaces around "=".'
        )
    return dict(word.split("=", 1) for word in args.set)
