"""Word and phone times from the Montreal Forced Aligner, where the user has installed it."""

import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from kaldi_accom.annotate.passage import RATE, AlignedWord, lies_in
from kaldi_accom.errors import InputError, RunError
from kaldi_accom.formats.textgrid import read_textgrid

# The languages whose dictionary and acoustic model are both called NAME_mfa.
_NAMES = {
    "bg": "bulgarian",
    "cs": "czech",
    "de": "german",
    "es": "spanish",
    "fr": "french",
    "ha": "hausa",
    "pl": "polish",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
    "sw": "swahili",
    "tr": "turkish",
    "uk": "ukrainian",
}
_SUFFIXES = {"dictionary": ".dict", "acoustic": ".zip"}
_OPTIONS = (
    "--num_jobs",
    "1",
    "--no_use_mp",
    "--no_use_postgres",
    "--clean",
    "--output_format",
    "long_textgrid",
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Montreal:
    program: str
    dictionary: Path
    acoustic: Path

    def align(
        self, heard: Iterable[tuple[str, np.ndarray, Sequence[str]]], scratch: Path
    ) -> list[list[AlignedWord] | None]:
        """For each (speaker, sound, words), None if the aligner gave up."""
        with tempfile.TemporaryDirectory(dir=scratch) as name:
            corpus, aligned, names = Path(name) / "corpus", Path(name) / "aligned", []
            for number, (speaker, sound, words) in enumerate(heard):
                names.append(Path(speaker) / f"passage{number}.TextGrid")
                (corpus / speaker).mkdir(parents=True, exist_ok=True)
                soundfile.write((corpus / names[-1]).with_suffix(".wav"), sound, RATE)
                (corpus / names[-1]).with_suffix(".lab").write_text(" ".join(words), encoding="utf-8")
            if names:
                self._run(corpus, aligned, Path(name))
            return [_read(aligned / name) if (aligned / name).is_file() else None for name in names]

    def _run(self, corpus: Path, aligned: Path, scratch: Path) -> None:
        # It calls programs that lie beside it, and jobs that shared its root folder would clash there.
        search = os.pathsep.join([str(Path(self.program).parent), os.environ.get("PATH", "")])
        environment = os.environ | {"PATH": search, "MFA_ROOT_DIR": str(scratch / "root"), "PYTHONPATH": ""}
        run = partial(subprocess.run, env=environment, capture_output=True, text=True, errors="replace")
        # Version 4 keeps the command that takes a dictionary and a model under another name.
        command = "align" if run([self.program, "align_legacy", "--help"]).returncode else "align_legacy"
        done = run([self.program, command, corpus, self.dictionary, self.acoustic, aligned, *_OPTIONS])
        log.info("%s%s", done.stdout, done.stderr)
        if done.returncode:
            raise RunError("The Montreal Forced Aligner failed. The log has what it said.")


def chosen_aligner(dictionary: str, acoustic: str) -> Montreal:
    """Each is a file, or the name under which the aligner has downloaded it."""
    if not (program := shutil.which("mfa")):
        raise InputError("--aligner needs the Montreal Forced Aligner's `mfa` on PATH. See docs/annotate.md.")
    return Montreal(program, _model("dictionary", dictionary), _model("acoustic", acoustic))


def usual_aligner(language: str) -> Montreal:
    """The InputError says what is lacking."""
    if not shutil.which("mfa"):
        raise InputError("Install the Montreal Forced Aligner for those: see docs/annotate.md.")
    if language not in _NAMES:
        raise InputError("Name the Montreal Forced Aligner's models with --aligner DICTIONARY ACOUSTIC.")
    return chosen_aligner(*[f"{_NAMES[language]}_mfa"] * 2)


def _model(kind: str, name: str) -> Path:
    root = Path(os.environ.get("MFA_ROOT_DIR", "~/Documents/MFA")).expanduser()
    for path in (Path(name).expanduser(), root / "pretrained_models" / kind / f"{name}{_SUFFIXES[kind]}"):
        if path.is_file():
            return path.resolve()
    raise InputError(
        f"The aligner has no {kind} model {name}. Get it with `mfa model download {kind} {name}`."
    )


def _read(path: Path) -> list[AlignedWord]:
    tiers = {tier.name: [each for each in tier.intervals() if each.label] for tier in read_textgrid(path)}
    phones = tiers["phones"]
    return [AlignedWord(word, [each for each in phones if lies_in(each, word)]) for word in tiers["words"]]
