"""The `kaldi-accom` command. Only the chosen subcommand is imported, so that help comes at once."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from kaldi_accom import __version__
from kaldi_accom.errors import InputError, RunError

# name: (module in kaldi_accom.commands, summary)
COMMANDS = {
    "run": ("run", "run a study, from recordings to a report"),
    "annotate": ("annotate", "find speakers, words and phones in recordings, and write TextGrids"),
    "prepare": ("run", "stage 0: check the corpus, write manifests and the segment table"),
    "features": ("run", "stage 1: turn audio into frames"),
    "train": ("run", "stage 2: train the models"),
    "score": ("run", "stage 3: score the speech"),
    "analyze": ("run", "stage 4: write the result tables"),
    "report": ("run", "stage 5: write the report"),
    "init": ("init", "draft study.csv from the files in a folder"),
    "check": ("check", "list every problem in a corpus, each with its fix"),
    "status": ("status", "show which stages are done, stale, running or failed"),
    "simulate": ("simulate", "make a synthetic corpus with a known answer"),
    "power": ("power", "say how many pairs and minutes a planned study needs"),
    "axb": ("axb", "write an AXB listening test, or read its answers"),
    "distance": ("distance", "measure the learned distance between two utterances"),
    "import": ("import_data", "make a corpus from a Kaldi data directory, lhotse manifests or HTK files"),
    "export": ("export_data", "write an experiment as a Kaldi data directory, lhotse manifests or HTK files"),
    "htk": ("htk", "run HCopy, HERest, HVite and others with HTK's own arguments"),
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kaldi-accom", description="Did two speakers come to sound alike?")
    parser.add_argument("--version", action="version", version=f"kaldi-accom {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = import_module(f"kaldi_accom.commands.{module_name}")
            command.set_defaults(handler=module.run, command=name)
            module.add_arguments(command)
    return parser


def _set_up_process() -> None:
    # Parallelism is by job. BLAS threads on top of that only spin.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Arrow's own allocator hands freed memory back at once, and every table then faults its pages in anew.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports make many objects and no garbage, and at exit there is no point in looking for any.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _set_up_process()
    words = list(sys.argv[1:] if argv is None else argv)
    args = build_parser(words[0] if words else None).parse_args(words)
    try:
        return args.handler(args) or 0
    except (InputError, RunError, OSError) as error:
        print(f"kaldi-accom {args.command}: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print(f"kaldi-accom {args.command}: stopped.", file=sys.stderr)
        return 1
