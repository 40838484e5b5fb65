"""The record, beside the TextGrids, of which labels a machine made."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import FORMAT_VERSION, check_version
from kaldi_accom.names import listed

MARKS = "machine_made.json"


def write_marks(path: Path, steps: Mapping[str, list[str]]) -> None:
    """For each TextGrid's name, clauses that say what was done by machine."""
    record = {"format": FORMAT_VERSION, "labels": {name: own for name, own in steps.items() if own}}
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def machine_steps(labels: Iterable[str]) -> dict[str, list[str]]:
    """What was done by machine, for each of these label files that `annotate` made."""
    names = sorted(set(labels) - {""})
    files = sorted({Path(name).with_name(MARKS) for name in names})
    marks = {path.parent: _read(path) for path in files if path.is_file()}
    return {name: steps for name in names if (steps := marks.get(Path(name).parent, {}).get(Path(name).name))}


def machine_made_note(labels: Iterable[str]) -> str:
    """A sentence for the report, or "" if `annotate` made none of these label files."""
    names = set(labels) - {""}
    if not (made := machine_steps(names)):
        return ""
    which = "The labels" if len(made) == len(names) else f"The labels in {len(made)} of {len(names)} files"
    steps = listed(dict.fromkeys(step for own in made.values() for step in own))
    return f"{which} are machine-made, unless they were corrected afterwards: {steps}."


def _read(path: Path) -> dict[str, list[str]]:
    try:
        record = json.loads(path.read_bytes())
        check_version(path, str(record["format"]))
        return {name: [str(step) for step in steps] for name, steps in record["labels"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged. Run `kaldi-accom annotate` again, which keeps your edits."
        ) from error
