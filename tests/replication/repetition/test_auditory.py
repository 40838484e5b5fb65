"""The front end behaves as hearing does."""

import numpy as np
import pytest
import soxr

from benchmarks.monologue import speech
from kaldi_accom.features.auditory import auditory_vectors
from kaldi_accom.features.auditory_bands import band_centres, band_responses, erb
from kaldi_accom.replication.repetition.trimming import speech_span

RATE = 16000
TIME = np.arange(RATE) / RATE
CHANGE, SIZE_OF_CHANGE, ENTROPY, VOICING = slice(40, 44), slice(44, 48), 48, slice(49, 51)


def tone(hertz):
    return 3000 * np.sin(2 * np.pi * hertz * TIME)


def noise(seconds=1.0, sd=1000):
    return np.random.default_rng(0).normal(0, sd, round(seconds * RATE))


def steady(samples):
    return auditory_vectors(samples, RATE)[80:160].mean(axis=0)


@pytest.fixture(scope="module")
def utterance():
    return speech(2, RATE).astype(np.float32)


def test_51_components_every_5_ms(utterance):
    assert auditory_vectors(utterance, RATE).shape == (400, 51)
    centres = band_centres(RATE)
    assert centres[0] > 60 and centres[-1] < 6000
    np.testing.assert_allclose(np.diff(erb(centres)), 0.5**0.5)


def test_a_tone_peaks_in_its_own_band():
    assert [steady(tone(centre))[:40].argmax() for centre in band_centres(RATE)] == list(range(40))


def test_the_response_is_the_formula():
    """Against plain float64 at eight times the rate, with no short cut."""
    samples = noise(0.5)
    found = band_responses(samples.astype(np.float32), RATE, 2000).reshape(25, 80, 40).mean(axis=1)
    centres = band_centres(RATE)[:, None]
    x = np.fft.rfftfreq(RATE, 1 / RATE) / centres
    shape = x**5.05 / ((1 + x**15.79) * (1 + 1j / 4 * x**2.525 - x**5.05))
    filtered = 8 * np.fft.irfft(shape * np.fft.rfft(samples, RATE), 8 * RATE)[:, : 4 * RATE]
    heard = (filtered.clip(0) / np.sqrt((200 / centres) ** 4 + 1 + (centres / 8000) ** 16)) ** (2 / 3)
    expected = heard.reshape(40, 25, -1).mean(axis=2).T
    np.testing.assert_allclose(found.mean(axis=0), expected.mean(axis=0), rtol=0.01)
    assert np.abs(found - expected).mean() < 0.02 * expected.mean()


def test_gain_and_offset_barely_change_the_vector(utterance):
    plain = auditory_vectors(utterance, RATE)
    for changed in (10 * utterance, utterance / 10, utterance + 2000):
        np.testing.assert_allclose(auditory_vectors(changed, RATE), plain, atol=0.01)


def test_the_sample_rate_barely_changes_the_vector(utterance):
    plain = auditory_vectors(utterance, RATE)
    fast = auditory_vectors(soxr.resample(utterance, RATE, 44100), 44100)
    assert np.abs(fast - plain).mean() < 0.005 * plain.std()


@pytest.mark.parametrize("pitch", [85, 130, 240])
def test_voicing_separates_a_vowel_from_noise(pitch):
    harmonics = np.arange(pitch, 5000, pitch)
    formants = sum(1 / (1 + ((harmonics - centre) / 100) ** 2) for centre in (700, 1200, 2600))
    vowel = sum(gain * tone(hertz) for gain, hertz in zip(formants, harmonics, strict=True))
    assert (steady(vowel)[VOICING] > 2 * steady(noise())[VOICING]).all()


def test_entropy_is_lower_for_a_tone_than_for_noise():
    assert steady(tone(1000))[ENTROPY] < steady(noise())[ENTROPY] - 1


def test_change_marks_an_onset_in_its_own_bin():
    vectors = auditory_vectors(tone(1100) * (TIME >= 0.5), RATE)
    frame, which = np.unravel_index(vectors[:, CHANGE].argmax(), (200, 4))
    assert which == 1 and 98 <= frame <= 108
    np.testing.assert_array_equal(vectors[:, SIZE_OF_CHANGE], np.abs(vectors[:, CHANGE]))


@pytest.mark.parametrize(
    ("rate", "components"), [(4000, 37), (8000, 46), (11025, 50), (12000, 51), (48000, 51)]
)
def test_silence_and_any_rate_give_finite_values(rate, components):
    gap = np.concatenate([speech(0.5, 8000), np.zeros(8000)])
    for samples in (gap, np.zeros(rate // 2, np.int16), np.ones(rate // 200 + 1), np.zeros(0)):
        vectors = auditory_vectors(samples, rate)
        assert vectors.shape == (len(samples) * 200 // rate, components)
        assert np.isfinite(vectors).all()


@pytest.mark.parametrize("background", [0, 2, 100])
def test_trimming_finds_the_sound_and_ignores_a_click(background):
    samples = noise(2, background)
    samples[8000:24000] += tone(300)
    samples[2000:2100] += 20000
    assert speech_span(samples, RATE, 40) == slice(8000, 24000)


def test_trimming_keeps_a_weak_ending_and_nothing_of_silence():
    samples = np.concatenate([tone(300), tone(300)[:3200] / 30, np.zeros(8000)]) + noise(1.7, 1)
    assert speech_span(samples, RATE, 40) == slice(0, 19200)
    assert speech_span(samples, RATE, 20) == slice(0, 16000)
    assert speech_span(np.zeros(RATE), RATE, 40) == speech_span(np.ones(3), RATE, 40) == slice(0, 0)
