"""A valid file gives the same tokens in any spelling, and a damaged one a result or an InputError."""

import os
import random
import re
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pytest

from kaldi_accom.corpus.annotations import READERS, annotation_of
from kaldi_accom.corpus.row import Row
from kaldi_accom.corpus.segments import separate, sort_labels, within
from kaldi_accom.corpus.tier_names import word_tiers
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import audio_info, read_excerpts, read_samples
from kaldi_accom.formats.spreadsheet import read_spreadsheet
from kaldi_accom.settings.loading import load_settings
from tests.corpus import lab
from tests.corpus.spellings import AWKWARD, PRAAT_COMMANDS, WORDS, WRITERS, save_from_praat, transcript

ROUNDS = int(os.environ.get("PROPERTY_ROUNDS", 25))
SETTINGS = load_settings("dialogue")
SCRAPS = [
    b"",
    b'"',
    b"\n",
    b"\0",
    b"-",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"\xff",
    b"\t",
    b",",
    b"[]",
    b"null",
    b"<",
    b":",
]


def write(path, rng):
    """A random transcript, in the spelling that the name stands for, saved in one of several ways."""
    if path.name in PRAAT_COMMANDS:
        save_from_praat(said := transcript(rng, WORDS + AWKWARD), path)
        return said
    writer, labels = WRITERS[path.name]
    text = writer(said := transcript(rng, labels))
    text = rng.choice([text, text.rstrip("\n"), text + "\n\n"]).replace(
        "\n", rng.choice(["\n", "\r\n", "\r"])
    )
    path.write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    return said


def damage(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(data), rng.choice([100, 1 << 30])) + 1)
        other = rng.randrange(len(data) + 1)
        token = next(re.finditer(rb"[\w.]+|$", data[at:]))
        data = rng.choice(
            [
                data[:at],
                data[:at] + rng.randbytes(1) + data[at + 1 :],
                data[:at] + rng.randbytes(4) + data[at + 4 :],
                data[:at] + data[other : other + 40] + data[at:],
                data[:at] + rng.choice(SCRAPS) + data[at + rng.randint(0, 9) :],
                data[: at + token.start()] + rng.choice(SCRAPS) + data[at + token.end() :],
            ]
        )
    return data


@pytest.mark.parametrize("name", [*WRITERS, *PRAAT_COMMANDS])
def test_every_spelling_gives_the_same_tokens(tmp_path, name):
    path, rng = tmp_path / name, random.Random(name)
    for _ in range(ROUNDS):
        said, found = write(path, rng), []
        for speaker, (tier,) in word_tiers(READERS[path.suffix.lower()](path)).items():
            words = sort_labels(tier, SETTINGS)[0]
            found += zip([speaker] * len(words), words.start, words.end, words.labels, strict=True)
        assert sorted(found) == sorted(said)


@pytest.mark.parametrize("name", [*WRITERS, *PRAAT_COMMANDS])
def test_a_damaged_annotation_is_read_or_refused(tmp_path, name):
    rng, refused = random.Random(name), 0
    write(tmp_path / name, rng)
    for number in range(4 * ROUNDS):
        if name in WRITERS:
            write(tmp_path / name, rng)
        path = tmp_path / f"{number}{name}"
        path.write_bytes(damage((tmp_path / name).read_bytes(), rng))
        row = Row(speaker="Anna", audio="talk.wav", labels=str(path))
        try:
            words = sort_labels(annotation_of(row, "auto").words, SETTINGS)[0]
        except InputError as error:
            assert name in str(error)
            refused += 1
            continue
        kept = separate(within(words, None, None, 50_000)).kept()
        assert (kept.start >= 0).all() and (kept.start < kept.end).all() and (kept.end <= 50_000).all()
    assert refused


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx", "parts.xlsx"])
def test_a_sheet_gives_its_cells_or_when_damaged_is_read_or_refused(tmp_path, name):
    path, rng = tmp_path / name, random.Random(name)
    for _ in range(ROUNDS):
        said = transcript(rng, WORDS + AWKWARD[:-3])
        rows = [[who, f"{start:.15g}", f"{end:.15g}", word] for who, start, end, word in said]
        if name.endswith("csv"):
            path.write_text(rng.choice(["", "A title\n\n"]) + WRITERS["plain.csv"][0](rows), "utf-8")
        else:
            book = openpyxl.Workbook()
            for row in [("Speaker", "Start", "End", "Word"), *said]:
                book.active.append(row)
            book.save(path)
        table = read_spreadsheet(path, lambda columns: "speaker" in columns)
        assert [cells for _, cells in table.rows] == rows
        if name == "parts.xlsx":  # damage inside a sound archive
            with zipfile.ZipFile(path) as archive:
                parts = {part: archive.read(part) for part in archive.namelist()}
            chosen = rng.choice(sorted(parts))
            with zipfile.ZipFile(path, "w") as archive:
                for part, data in parts.items():
                    archive.writestr(part, damage(data, rng) if part == chosen else data)
        else:
            path.write_bytes(damage(path.read_bytes(), rng))
        with suppress(InputError):
            read_spreadsheet(path, lambda columns: "speaker" in columns)


AUDIO = {
    **{suffix: {} for suffix in ("wav", "flac", "aiff", "nist", "ogg", "mp3")},
    "float.wav": {"subtype": "FLOAT"},
    "m4a": {"codec": "aac"},
    "webm": {"codec": "libopus"},
    "wma": {"codec": "wmav2"},
}


@pytest.mark.parametrize("suffix", AUDIO)
def test_damaged_audio_is_refused_or_is_as_long_as_it_is_said_to_be(tmp_path, suffix):
    whole, rng, samples = tmp_path / f"a.{suffix}", random.Random(suffix), lab.bursts(lab.ANNA, 1.5)
    if "codec" in AUDIO[suffix]:
        lab.encode(whole, samples[:, None], **AUDIO[suffix])
    else:
        lab.audio(whole, samples, **AUDIO[suffix])
    for number in range(2 * ROUNDS):
        path = tmp_path / f"{number}.{suffix}"
        path.write_bytes(damage(whole.read_bytes(), rng))
        with suppress(InputError):
            info = audio_info(path)
            if info.n_samples * info.channels < 10**7:  # or else the limits refuse it
                read = read_samples(path)
                assert read.shape == (info.n_samples, info.channels) and np.isfinite(read).all()
                assert len(list(read_excerpts(path, [(1, 1.2), (0, 0.1)]))) == 2
