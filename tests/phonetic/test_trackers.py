"""The built-in pitch and formant tracker, against made sounds and against Praat."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.signal import lfilter

from benchmarks import trackers
from benchmarks.monologue import speech
from kaldi_accom.features import prosody
from tests.conftest import missing

RATES = [8000, 11025, 16000, 22050, 44100, 48000, 96000]


@pytest.fixture
def praat():
    try:
        import parselmouth  # noqa: F401
    except ImportError:
        missing("praat-parselmouth is not installed")


def voice(hertz, rate):
    """Harmonics below 3.5 kHz that fall by 6 dB an octave; `hertz` has a value for each sample."""
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    return (sum(np.sin(k * phase) / k for k in range(1, int(3500 / hertz.max()))) / 4).astype(np.float32)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("start", [65, 140, 480])
def test_a_glide_is_followed_at_the_right_times(rate, start):
    samples = voice(start * 2 ** (np.arange(rate) / rate / 2), rate)
    times, hertz = prosody.pitch_contour(samples, rate, 0.02, 60, 700)
    assert len(times) == 48
    assert prosody.semitones(hertz) == pytest.approx(prosody.semitones(start) + 6 * times, abs=0.03)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_noise_silence_and_a_faint_hum_are_unvoiced(rate):
    tone, hiss = voice(np.full(rate, 200.0), rate), np.random.default_rng(0).normal(0, 0.1, rate)
    times, _ = prosody.pitch_contour(np.concatenate([hiss, 0 * tone, tone, tone / 100]), rate, 0.02, 75, 500)
    assert len(times) >= 49 and times.min() > 1.97 and times.max() < 3.03
    assert not len(prosody.pitch_contour(0 * tone, rate, 0.02, 75, 500)[0])
    assert np.isnan(
        prosody.formants(prosody.vowel_windows(0 * tone, rate, np.array([0.5])), rate, 5000)
    ).all()


def test_hiss_above_the_analysed_band_still_makes_a_frame_unvoiced():
    hiss = lfilter([1, -4, 6, -4, 1], 1, np.random.default_rng(0).normal(0, 0.03, 44100))
    hum = voice(np.full(44100, 120.0), 44100) / 4
    assert len(prosody.pitch_contour(hum, 44100, 0.02, 75, 500)[0]) == 49
    assert not len(prosody.pitch_contour(hum + hiss, 44100, 0.02, 75, 500)[0])


@pytest.mark.parametrize("rate", RATES[1:])
def test_the_resonances_of_a_made_vowel_are_found(rate):
    samples = np.zeros(rate // 2)
    samples[:: rate // 100] = 1
    for hertz in (600, 1400, 2500, 3500, 4500):
        pole = np.exp((-np.pi * 80 + 2j * np.pi * hertz) / rate)
        samples = lfilter([abs(1 - pole) ** 2], [1, -2 * pole.real, abs(pole) ** 2], samples)
    samples = lfilter([1], [1, -np.exp(-2 * np.pi * 50 / rate)], samples)
    found = prosody.formants(prosody.vowel_windows(samples, rate, np.array([0.2, 0.3])), rate, 5000)
    assert found == pytest.approx(np.array([[600, 1400]] * 2), rel=0.03)


def test_any_rate_length_and_range_gives_what_praat_does(praat):
    rng = np.random.default_rng(1)
    ours, theirs = [], []
    for _ in range(150):
        rate, floor = int(rng.choice(RATES)), rng.uniform(40, 300)
        ceiling, step = floor * rng.uniform(2, 8), rng.uniform(0.002, 0.05)
        length = int(3 * rate / floor * rng.choice([0.5, 1.01, 1.1, rng.uniform(1, 12)]))
        samples = voice(np.full(length, floor * rng.uniform(1.1, 1.8)), rate)
        for found, tracker in ((ours, "builtin"), (theirs, "praat")):
            found.append(prosody.pitch_contour(samples, rate, step, floor, ceiling, tracker))
    np.testing.assert_allclose(np.concatenate(ours, axis=1), np.concatenate(theirs, axis=1), rtol=0.003)


def test_the_praat_setting_gives_the_same_formants(praat):
    windows = prosody.vowel_windows(speech(3, 16000, 0) / 32768, 16000, np.arange(0, 3, 0.05))
    ours, theirs = (prosody.formants(windows, 16000, 5500, tracker) for tracker in ("builtin", "praat"))
    assert 0 < np.nanmedian(np.abs(ours / theirs - 1)) < 0.005


@pytest.mark.parametrize("sheet", ["readers/readers.csv", "phone-calls/study.csv"])
def test_every_real_speaker_agrees_with_praat(praat, real_speech, sheet):
    speakers = [trackers.compare(pieces) for pieces in trackers.speech(real_speech / sheet, None, 21)]
    assert len(speakers) >= 8
    for speaker in speakers:
        assert np.median(speaker.semitones()) < 0.1
        assert speaker.same_voicing() > 0.95
        assert (np.median(speaker.percent(), axis=0) < 2).all()


@pytest.mark.parametrize("kind", [np.int16, np.float32])
@pytest.mark.parametrize("channels", [1, 2, 5])
def test_a_channel_and_its_energies_are_numpys(kind, channels):
    excerpt = np.random.default_rng(0).integers(-20000, 30000, (10001, channels)).astype(kind)
    expected = (excerpt[:, -1] - excerpt[:, -1].mean(dtype=float)) / 32768
    samples = prosody.channel_samples(excerpt, channels - 1)
    assert samples == pytest.approx(expected, abs=1e-6)
    first, stop = np.array([-5, 7, 9, 9990, 20000]), np.array([9000, 7, 3, 20000, 20001])
    sums = [np.square(expected[max(a, 0) : b]).sum() for a, b in zip(first, stop, strict=True)]
    assert prosody.energies(samples, first, stop) == pytest.approx(sums, rel=1e-5)
    assert not len(prosody.channel_samples(excerpt[:0], 0))


def test_a_window_past_either_end_is_padded_with_zeros():
    windows = prosody.vowel_windows(np.arange(1.0, 11), 100, np.array([-1, 0, 0.05, 0.09, 1]))
    assert windows.tolist() == [[0] * 6, [0, 0, 0, 1, 2, 3], [3, 4, 5, 6, 7, 8], [7, 8, 9, 10, 0, 0], [0] * 6]


def test_the_builtin_tracker_works_where_praat_cannot_be_imported(monkeypatch):
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    samples = voice(np.full(8000, 200.0), 8000)
    assert prosody.pitch_contour(samples, 8000, 0.02, 75, 500)[1] == pytest.approx(200, abs=0.1)
    assert prosody.fit_formant_ceiling(samples.reshape(10, -1)[:, :480], 8000, ["a"] * 10) >= 4500


@pytest.mark.parametrize("tracker", ["builtin", "praat"])
def test_several_threads_give_the_same(praat, tracker):
    sounds = [speech(1.5, 16000, seed) / np.float32(32768) for seed in range(8)]

    def measure(samples):
        windows = prosody.vowel_windows(samples, 16000, np.arange(0.3, 1.4, 0.1))
        contour = prosody.pitch_contour(samples, 16000, 0.02, 60, 500, tracker)
        return np.concatenate([*contour, prosody.formants(windows, 16000, 5000, tracker).ravel()])

    with ThreadPoolExecutor(4) as pool:
        alone, together = (np.concatenate(list(each(measure, sounds))) for each in (map, pool.map))
    np.testing.assert_array_equal(alone, together)
