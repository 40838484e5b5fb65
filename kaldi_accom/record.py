"""An experiment's settings.json: what it was last asked to do, and how far that got."""

import json
import platform
from dataclasses import asdict, dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from kaldi_accom import __version__
from kaldi_accom.corpus.sheet import replace_text
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import FORMAT_VERSION, check_version
from kaldi_accom.settings import STAGES

FILE = "settings.json"
_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "numba",
    "dask",
    "lhotse",
    "kaldi-io",
    "soundfile",
    "soxr",
)


@dataclass(frozen=True)
class Record:
    study: str
    sheet: str
    settings: dict[str, Any]
    like: str = ""  # as in `Study`
    finished: tuple[str, ...] = STAGES  # the stages whose files come from these settings

    def write(self, root: Path) -> None:
        stored = {"format": FORMAT_VERSION, **asdict(self), "versions": _versions()}
        replace_text(root / FILE, json.dumps(stored, indent=2) + "\n")


@cache
def _versions() -> dict[str, str]:
    installed = {name: found.version for name in _LIBRARIES for found in metadata.distributions(name=name)}
    return {"kaldi-accom": __version__, "python": platform.python_version()} | installed


def read_record(root: Path) -> Record:
    try:
        stored = json.loads((root / FILE).read_bytes())
        version, finished = stored["format"], tuple(stored.get("finished", STAGES))
        settings, like = dict(stored["settings"]), stored.get("like", "")
        record = Record(stored["study"], stored["sheet"], settings, like, finished)
    except (OSError, ValueError, KeyError, TypeError) as error:
        damaged = f"its {FILE} is damaged, or another program's"
        problem = damaged if (root / FILE).exists() else f"it has no {FILE}"
        raise InputError(
            f"{root} is not an experiment folder: {problem}. "
            "`kaldi-accom run` and `kaldi-accom prepare` make one, in a new or empty folder."
        ) from error
    check_version(root / FILE, str(version))
    return record
