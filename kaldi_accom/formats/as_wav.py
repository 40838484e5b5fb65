"""`python -m kaldi_accom.formats.as_wav FILE` writes a recording to standard output as 16-bit WAV.

lhotse's manifests name this command for recordings that lhotse cannot read, or would start elsewhere.
"""

import shlex
import sys
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import audio_info, read_blocks, write_wav
from kaldi_accom.formats.media import is_media
from kaldi_accom.formats.mp3 import praat_lead
from kaldi_accom.formats.sound_files import HEADER, start_of_understated_audio

_MODULE = ["-m", "kaldi_accom.formats.as_wav"]


def wav_command(path: Path) -> str | None:
    """The shell command that gives our samples, or None where libsndfile reads the same from the file."""
    with path.open("rb") as file:
        header = file.read(HEADER)
    streamed = header.startswith(b"fLaC") and not int.from_bytes(header[21:26]) % 2**36  # its length is 0
    understated = start_of_understated_audio(path, header) is not None
    differs = is_media(header) or praat_lead(path) or streamed or understated
    return shlex.join([sys.executable, *_MODULE, str(path)]) if differs else None


def file_in_command(command: str) -> Path | None:
    """The recording that one of our own commands names, which can be read without running anything."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    return Path(words[3]) if len(words) == 4 and words[1:3] == _MODULE else None


if __name__ == "__main__":
    try:
        write_wav(sys.stdout.buffer, audio_info(sys.argv[1]), read_blocks(sys.argv[1]))
    except InputError as error:
        sys.exit(str(error))
