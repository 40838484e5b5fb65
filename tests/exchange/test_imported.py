from dataclasses import replace

import numpy as np
import pytest

from kaldi_accom.errors import InputError
from kaldi_accom.features.clock import FrameClock
from kaldi_accom.features.imported import (
    Piece,
    PiecewiseClock,
    covered_seconds,
    read_frames,
    resolve,
    source_files,
    write_pieces,
)
from kaldi_accom.formats.ark import write_ark
from kaldi_accom.formats.htk_parameters import Parameters, write_parameters
from kaldi_accom.settings.loading import load_settings
from tests.exchange.helpers import write_noise

SETTINGS = load_settings("dialogue", overrides={"frame_shift": 0.01})


def counted(rows, first=0):
    return np.arange(first, first + rows, dtype=np.float32)[:, None]


def owned(features, start, end, audio="", part=None, **settings):
    frames, clock, origin, _ = read_frames(str(features), str(audio), part, replace(SETTINGS, **settings))
    return frames[slice(*clock.spans(start, end, len(frames), origin)), 0].tolist()


def test_without_gaps_the_piecewise_clock_is_the_plain_one():
    rng = np.random.default_rng(0)
    for rate, shift, window in [(8000, 80, 200), (22050, 220, 551), (16000, 320, 400)]:
        start, end = np.sort(rng.integers(-40, 1300, (2, 500)) * 0.0025, axis=0)
        plain = FrameClock(rate, shift, window).spans(start, end, 90, 0.3)
        np.testing.assert_array_equal(
            PiecewiseClock(rate, shift, window, np.arange(90) * shift).spans(start, end, 90, 0.3), plain
        )


def test_utterances_keep_their_own_times(tmp_path):
    write_ark(
        tmp_path / "a.ark",
        [("a", counted(98)), ("b", counted(98, 100)), ("c", counted(98, 200)), ("inner", counted(18, 900))],
    )
    spans = {"b": (5.004, 6.004), "a": (1, 2), "c": (5.8, 6.8), "inner": (1.2, 1.4)}
    write_pieces(tmp_path / "p.json", [Piece(f"a.ark:{key}", *span) for key, span in spans.items()])
    assert owned(tmp_path / "p.json", 1, 1.03) == [0, 1]
    assert owned(tmp_path / "p.json", 2, 5) == []
    assert owned(tmp_path / "p.json", 1.97, 5.027) == [96, 97, 100, 101]
    assert owned(tmp_path / "p.json", 5.97, 6.01) == [196, 197, 218, 219]  # the overlap counts once
    assert owned(tmp_path / "p.json", 1.2, 1.22) == [19, 20]
    assert source_files(str(tmp_path / "p.json")) == [tmp_path / "p.json", tmp_path / "a.ark"]
    assert covered_seconds(str(tmp_path / "p.json"), SETTINGS) == pytest.approx(6.805)


@pytest.mark.parametrize(("rows", "at_50_s"), [(6012, 5011), (5998, 4999)])
def test_the_frame_count_shows_whether_the_shift_was_cut_to_whole_samples(tmp_path, rows, at_50_s):
    """At 22.05 kHz HTK steps by 220 samples and says 10 ms. A resampled copy's frames are 10 ms apart."""
    write_parameters(tmp_path / "a.mfc", Parameters(counted(rows), 100000, "USER"))
    audio = write_noise(tmp_path / "a.wav", 60, rate=22050)
    assert owned(tmp_path / "a.mfc", 50, 51, audio, frame_shift=0)[0] == at_50_s


def test_frames_of_just_the_rows_part(tmp_path):
    write_ark(tmp_path / "a.ark", [("a", counted(198))])
    assert owned(tmp_path / "a.ark", 4, 4.03, write_noise(tmp_path / "a.wav"), part=(4, 6)) == [0, 1]


def test_a_wrong_frame_shift_is_refused(tmp_path):
    write_ark(tmp_path / "a.ark", [("a", counted(499))])
    audio = write_noise(tmp_path / "a.wav")
    with pytest.raises(InputError, match=r"one every 0\.02 s, not every 0\.01 s"):
        owned(tmp_path / "a.ark", 0, 1, audio)
    assert owned(tmp_path / "a.ark", 1, 1.04, audio, frame_shift=0.02) == [50, 51]
    with pytest.raises(InputError, match="--set frame_shift"):
        owned(tmp_path / "a.ark", 0, 1, frame_shift=0)


@pytest.mark.parametrize(
    "cell", ["mfcc/a.ark:b", "mfcc\\a.ark:31", "mfcc/a.ark:31[0:2]", "data/feats.scp:b", "b.mat"]
)
def test_ways_to_name_a_kaldi_matrix(tmp_path, cell):
    for folder in ("mfcc", "data"):
        (tmp_path / folder).mkdir()
    write_ark(tmp_path / "mfcc/a.ark", [("a", counted(3)), ("b", counted(3, 7))])
    (tmp_path / "data/feats.scp").write_text("a mfcc/a.ark:2\nb mfcc/a.ark:31\n")
    (tmp_path / "b.mat").write_text(" [\n 7\n 8\n 9 ]\n")
    assert owned(resolve(cell, tmp_path), 0, 1) == [7, 8, 9]


@pytest.mark.parametrize(
    ("name", "text", "cell", "message"),
    [
        ("f.scp", "a touch ran |\n", "f.scp:a", "line 1.*a study runs none"),
        ("f.scp", "", "touch ran |", "a study runs none"),
        ("f.scp", "a gone.ark:2\n", "f.scp:a", 'line 1: there is no file "gone.ark"'),
        ("f.scp", "a x.ark:2\nb x.ark:9\n", "f.scp", r"name one as f\.scp:a"),
        ("f.ark", "a [ 1 2 3 ]\n", "f.ark", "vector"),
        ("f.ark", "a [\n 1 1e30\n 2 3 ]\n", "f.ark", "NaN, infinite or huge"),
        ("f.json", '{"version": 2, "pieces": []}', "f.json", "version 2"),
        (
            "f.json",
            '{"version": 1, "pieces": [{"features": "a", "start": NaN, "end": 1, "frame_shift": 0}]}',
            "f.json",
            "piece list",
        ),
        ("f.mfc", "\0\0\1\0\0\1\0\0\0\4\0\t1234", "f.mfc", "cut short"),
    ],
)
def test_what_is_refused(tmp_path, monkeypatch, name, text, cell, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        owned(resolve(cell, tmp_path), 0, 1)
    assert not (tmp_path / "ran").exists()
