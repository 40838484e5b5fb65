"""WAV, FLAC, SPHERE, AIFF, Ogg and MP3 through libsndfile, with the lengths that it gets wrong put right."""

import io
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from kaldi_accom.errors import InputError
from kaldi_accom.formats.mp3 import praat_lead

HEADER = 1024  # bytes: enough to tell the format, and all of a SPHERE header
_WHOLE_NUMBERS = {"PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW"}
_UNSTATED = 1 << 62  # libsndfile gives more frames than this for a stream that states no length
_CLOSING_TAGS = 4096  # bytes that may follow the audio without being any


class _Sound(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which slows FLAC and garbles MP3.
        return False


class SoundDecoder:
    def __init__(self, sound: _Sound, path: Path) -> None:
        self.sound, self.path = sound, path
        self.sample_rate, self.channels = sound.samplerate, sound.channels
        self.frames = _mp3_length(path) if sound.format == "MP3" else sound.frames
        self.lead = praat_lead(path) if sound.format == "MP3" else 0
        self.dtype = "int16" if sound.subtype in _WHOLE_NUMBERS else "float32"
        if self.frames > _UNSTATED:
            self.frames = sum(iter(lambda: len(sound.read(1 << 16, dtype="int16")), 0))
            sound.seek(0)

    def length(self) -> int:
        """The number of samples in each channel. The last one is read, to be sure that it is there."""
        length = max(0, self.frames + self.lead)
        self.read(max(0, length - 1), 1)
        return length

    def read(self, first: int, count: int) -> np.ndarray:
        """(count, channels) samples, or fewer where the audio ends."""
        silence = min(count, max(0, self.lead - first))
        first = max(0, first - self.lead)
        count = max(0, min(count - silence, self.frames - first))
        if count and first != self.sound.tell():
            self.sound.seek(first)
        block = self.sound.read(count, dtype=self.dtype, always_2d=True)
        if len(block) < count:
            raise cut_short(self.path)
        if self.dtype == "float32":
            with np.errstate(all="ignore"):  # the caller refuses such samples
                block *= 32768
        return np.pad(block, ((silence, 0), (0, 0))) if silence else block


@contextmanager
def open_sound_file(path: Path, header: bytes) -> Iterator[SoundDecoder]:
    sphere = header if header.startswith(b"NIST_1A") else b""
    with ExitStack() as stack:
        try:
            sound = stack.enter_context(_Sound(_unshorten(path) if b"shorten" in sphere else path))
        except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: .raw, which has no header
            raise InputError(
                f"{path} is damaged, or is not WAV, FLAC, MP3, MP4 or another known kind of recording. "
                "Export it again as WAV."
            ) from error
        if _is_truncated(sound, sphere):
            raise cut_short(path)
        try:
            if (start := start_of_understated_audio(path, header)) is not None:
                samples = stack.enter_context(_Tail(path, start))
                sound = stack.enter_context(
                    _Sound(samples, "r", sound.samplerate, sound.channels, sound.subtype, "LITTLE", "RAW")
                )
            yield SoundDecoder(sound, path)
        except soundfile.LibsndfileError as error:
            raise cut_short(path) from error


def cut_short(path: Path, fault: str = "it holds less audio than its header says") -> InputError:
    return InputError(
        f"{path} is cut short or damaged: {fault}. "
        "Copy it again, or save what is left as a new WAV file in an audio editor."
    )


def _mp3_length(path: Path) -> int:
    """An MP3 need not state its length. libsndfile then guesses it, and stops at its guess."""
    with path.open("rb") as file, _Sound(file) as sound:
        margin = min(sound.frames, sound.frames // 100 + sound.samplerate // 4, 1 << 24)
        length = sound.seek(sound.frames - margin) + (tail := len(sound.read(margin, dtype="int16")))
        unread = path.stat().st_size - file.tell()
    if not tail or unread > _CLOSING_TAGS:
        raise cut_short(path, "its length is not what its header says")
    return length


def _is_truncated(sound: _Sound, sphere_header: bytes) -> bool:
    """libsndfile reads what there is of such a file, and only remarks on it in its log."""
    if count := re.search(rb"sample_count -i (\d+)", sphere_header):
        # Some old corpora count the samples of all channels together.
        return sound.frames < int(count[1]) != sound.frames * sound.channels
    log = sound.extra_info
    if re.search(r"frame count \d+ does not match value from 'ds64'", log):
        return True
    sizes = re.search(r"(?:data|SSND|riff|Data Size) +: (\d+) \(should be (\d+)\)", log)
    # A program that writes to a pipe cannot know the length, and puts about 2 or 4 GB.
    unknown = range(0x7FFF0000, 0x80000001), range(0xFFFF0000, 0x100000000)
    return bool(sizes and int(sizes[1]) > int(sizes[2]) and not any(int(sizes[1]) in r for r in unknown))


def start_of_understated_audio(path: Path, header: bytes) -> int | None:
    """Where a WAV's samples begin, if they go on past the stated end, as when a recorder dies or at 4 GB.

    What follows the samples of a sound file is a named chunk or a tag. An AIFF with this fault is refused.
    """
    if header[:4] not in (b"RIFF", b"FORM"):
        return None
    with path.open("rb") as file:
        size, at, start = file.seek(0, io.SEEK_END), 12, None
        while size - at > (8 if start is None else _CLOSING_TAGS):
            file.seek(at - 1)
            before, name, stated = file.read(1), file.read(4), file.read(4)
            length = int.from_bytes(stated, "little" if header[:4] == b"RIFF" else "big")
            if start is not None:
                tagged = name[:3] == b"ID3" or (before + name)[:4] in (b"LIST", b"id3 ", b"ID3 ")  # unpadded
                if tagged or (re.fullmatch(rb"[\w ]{4}", name) and at + length <= size):
                    return None
                if header[:4] == b"FORM":
                    raise cut_short(path, "it holds more audio than its header says")
                return start
            start = at + 8 if name in (b"data", b"SSND") else None
            at += 8 + length + length % 2 if name != bytes(4) else size
    return None


class _Tail(io.FileIO):
    """A file without its first bytes."""

    def __init__(self, path: Path, skipped: int) -> None:
        super().__init__(path)
        self.skipped = skipped
        self.seek(0)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(offset + self.skipped * (whence == io.SEEK_SET), whence) - self.skipped

    def tell(self) -> int:
        return super().tell() - self.skipped


def _unshorten(path: Path) -> io.BytesIO:
    # Not lhotse's reader, which hands the file's name to a shell.
    program = shutil.which("sph2pipe") or shutil.which(
        "sph2pipe", path=Path.home() / ".lhotse/tools/sph2pipe-2.5"
    )
    if not program:
        raise InputError(
            f"{path} is shorten-compressed SPHERE, which needs the program sph2pipe. "
            "Put it on PATH, or run `lhotse install-sph2pipe`."
        )
    done = subprocess.run([program, "-f", "wav", "-p", path.absolute()], capture_output=True, check=False)
    if done.returncode:
        raise cut_short(path)
    return io.BytesIO(done.stdout)
