"""A toy study: shout each text file, count its letters, and add up the counts."""

import ctypes
import logging
import os
import sys
import time
from pathlib import Path

from kaldi_accom.errors import InputError, RunError
from kaldi_accom.pipeline.jobs import Job, Stage
from kaldi_accom.pipeline.run import run_stages


def shout(outputs, source, suffix):
    """What a source says decides how its job goes."""
    text = source.read_text()
    with source.with_name("calls").open("a") as calls:
        calls.write(f"{source.stem} {os.getpid()}\n")
    logging.getLogger(__name__).info("shouting %s", source.name)
    outputs["text"].write_text("half")
    if text == "bad":
        raise InputError(f"{source} is bad. Mend it.")
    if text == "same fault":
        raise InputError("A fault that files share.")
    if text == "bug":
        raise ZeroDivisionError("a bug")
    if text == "crash":
        ctypes.string_at(0)
    while text == "wait" and not source.with_name("go").exists():
        time.sleep(0.02)
    time.sleep(0.03 * text.startswith("slow"))
    outputs["text"].write_text(text.upper() + suffix)


def count(outputs, source):
    outputs["count"].write_text(str(len(source.read_text())))


def total(outputs, parts):
    outputs["total"].write_text(str(sum(int(part.read_text()) for part in parts)))


def copy(outputs, source):
    outputs["copy"].write_bytes(source.read_bytes()[:100])


def nothing(outputs, **arguments):
    pass


def stages(corpus, root, suffix=""):
    def names():
        return sorted(path.stem for path in corpus.glob("*.txt"))

    def shouts():
        for name in names():
            arguments = {"source": corpus / f"{name}.txt", "suffix": suffix}
            yield Job(name, "tests.pipeline.toys:shout", arguments, {"text": root / "data" / f"{name}.txt"})

    def counts():
        for name in names():
            arguments = {"source": root / "data" / f"{name}.txt"}
            yield Job(name, "tests.pipeline.toys:count", arguments, {"count": root / "work" / f"{name}.txt"})
        arguments = {"parts": [root / "work" / f"{name}.txt" for name in names()]}
        yield Job("total", "tests.pipeline.toys:total", arguments, {"total": root / "results" / "total.txt"})

    return [Stage("shout", [shouts]), Stage("count", [counts])]


if __name__ == "__main__":
    corpus, root = Path(sys.argv[1]), Path(sys.argv[2])
    where = {"nj": int(sys.argv[3])} if sys.argv[3].isdigit() else {"scheduler": sys.argv[3]}
    try:
        run_stages(stages(corpus, root), root, **where)
    except (InputError, RunError, OSError, KeyboardInterrupt) as error:
        sys.exit(str(error) or "stopped")
