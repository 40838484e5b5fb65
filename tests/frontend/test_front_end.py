from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from kaldi_accom.errors import InputError
from kaldi_accom.features.config import FrontEndConfig, read_front_end
from kaldi_accom.features.dynamics import append_deltas
from kaldi_accom.features.filterbank import cepstral_matrix
from kaldi_accom.features.front_end import FrontEnd, Stream
from kaldi_accom.formats.htk_parameters import read_parameters

KINDS = [
    "MFCC",
    "MFCC_0_D_A",
    "MFCC_E_D_A_T",
    "MFCC_0_Z",
    "FBANK_D",
    "MELSPEC",
    "PLP_0_D",
    "LPCEPSTRA",
    "LPC_E",
]


def config_of(kind, **changes):
    return replace(FrontEndConfig(kind, target_rate=1e5, window_size=2.5e5, num_chans=26), **changes)


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(0, 2000, shape).astype(np.int16)


def streamed(front, samples, cuts, wanted=None):
    stream = Stream(front, len(samples), wanted)
    for block in np.split(samples, cuts):
        stream.push(block)
    return stream.finish()


@pytest.mark.parametrize("name", ["8k", "16k", "22k", "44k", "48k"])
def test_samples_give_htks_frames(reference, name):
    samples, rate = soundfile.read(reference / "audio" / f"{name}.wav", dtype="int16")
    config = read_front_end(reference / "features" / f"mfcc_0_d_a_{name}.conf")
    expected = read_parameters(reference / "features" / f"mfcc_0_d_a_{name}.htk")
    front = FrontEnd(config, rate)
    assert config.kind == expected.kind
    assert expected.frames.shape == (front.clock.count(len(samples)), front.dimension)
    np.testing.assert_allclose(front(samples), expected.frames, atol=1e-3)


@pytest.mark.parametrize(
    "window", [8, 9, 16, 17, 31, 64, 100, 129, 255, 256, 390, 551, 1024, 1102, 2049, 7000]
)
@pytest.mark.parametrize("double", [False, True])
def test_spectrum_is_numpys_at_every_size(window, double):
    config = config_of("MELSPEC", target_rate=window * 500, window_size=window * 1000, double_fft=double)
    front, samples = FrontEnd(config, 10000), noise(window, 6 * window)
    frames = np.lib.stride_tricks.sliding_window_view(samples, window)[:: window // 2].astype(float)
    shaped = (frames - 0.97 * np.column_stack([frames[:, 0], frames[:, :-1]])) * np.hamming(window)
    size = 2 ** int(np.ceil(np.log2(window)) + double)
    mels = 1127 * np.log1p(np.fft.rfftfreq(size, 1e-4) / 700)
    step = mels[-1] / 27
    triangles = np.maximum(0, 1 - np.abs(mels[:, None] / step - np.arange(1, 27)))
    np.testing.assert_allclose(
        front(samples), np.abs(np.fft.rfft(shaped, size)) @ triangles, rtol=1e-4, atol=0.01
    )


def test_log_is_accurate_over_the_whole_range():
    samples = noise(0, 64000) * np.geomspace(1e-5, 16, 64000)
    linear, logs = (
        FrontEnd(config_of(kind, use_power=True), 16000)(samples) for kind in ("MELSPEC", "FBANK")
    )
    assert linear.min() < 1 < 1e12 < linear.max()
    np.testing.assert_allclose(logs, np.log(np.maximum(linear.astype(float), 1)), rtol=3e-7, atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_blocks_and_masks_change_no_bit(kind):
    rng = np.random.default_rng(1)
    front, stereo = FrontEnd(config_of(kind), 22050), noise(2, 300_000, 2)
    whole = streamed(front, stereo[:, 1].copy(), [])
    for samples, share in ((stereo, 0.03), (stereo.astype(np.float32), 0.5), (stereo, 0)):
        wanted = rng.random(len(whole)) < share
        wanted[[0, -1]] = share == 0.5
        wanted = rng.permutation(np.flatnonzero(wanted).repeat(2))  # words may overlap, and be in any order
        part = streamed(front, samples[:, 1], np.sort(rng.integers(0, len(stereo), 200)), wanted)
        np.testing.assert_array_equal(part, whole[wanted], strict=True)


@pytest.mark.parametrize("kind", ["MFCC_0_D_A", "FBANK_D"])
def test_vectors_can_be_rebuilt_from_the_log_filterbank(kind):
    front, samples = FrontEnd(config_of(kind), 16000), noise(4, 8000)
    statics = FrontEnd(config_of("FBANK"), 16000)(samples)
    if front.config.base == "MFCC":
        statics = statics @ cepstral_matrix(front.config)
    np.testing.assert_allclose(append_deltas(statics, front.config), front(samples), atol=1e-3)


def test_a_tone_peaks_in_the_band_centred_on_it():
    front = FrontEnd(config_of("FBANK"), 16000)
    for band, centre in enumerate(front.band_centres):
        assert front(1e4 * np.sin(2 * np.pi * centre * np.arange(400) / 16000)).argmax() == band


def test_differences_of_a_long_ramp_are_its_slope():
    vectors = append_deltas(np.arange(5000, dtype=np.float32)[:, None] * 3, config_of("MFCC_D_A"))
    np.testing.assert_allclose(vectors[4:-4, 1:], np.tile([3, 0], (4992, 1)), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_samples", [0, 399, 400, 559, 560, 3000])
def test_short_or_silent_signals_give_finite_frames(kind, n_samples):
    front = FrontEnd(config_of(kind), 16000)
    frames = front(np.zeros(n_samples, np.int16))
    assert frames.shape == (max(0, (n_samples - 240) // 160), front.dimension)
    assert frames.dtype == np.float32 and np.isfinite(frames).all()


def test_threads_can_share_a_front_end():
    front, signals = FrontEnd(config_of("MFCC"), 16000), [noise(seed, 200_000) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        for signal, frames in zip(signals, pool.map(front, signals), strict=True):
            np.testing.assert_array_equal(frames, front(signal))


def test_a_signal_that_resampling_left_a_sample_short_keeps_its_last_frame():
    front, samples = FrontEnd(config_of("MFCC"), 16000), np.append(noise(5, 559), 0)
    stream = Stream(front, 560)
    stream.push(samples[:-1])
    np.testing.assert_array_equal(stream.finish(), front(samples))


def test_a_broken_signal_is_refused():
    front = FrontEnd(config_of("MFCC"), 16000)
    with pytest.raises(InputError, match="not numbers"):
        front(np.append(np.zeros(1000), np.nan))
    with pytest.raises(ValueError, match="one channel"):
        front(np.zeros((1000, 2)))
    stream = Stream(front, 2000)
    stream.push(np.zeros(1000))
    with pytest.raises(ValueError, match="ended after 1000"):
        stream.finish()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source_rate": 625.0}, "SOURCERATE = 625.*8000 Hz"),
        ({"hi_freq": 7600.0}, "HIFREQ"),
        ({"lo_freq": 5000.0}, "LOFREQ"),
        ({"warp_freq": 0.8, "warp_l_cutoff": 100.0, "warp_u_cutoff": 3900.0}, "WARPUCUTOFF"),
        ({"target_rate": 10.0, "window_size": 25.0}, "units of 100 ns"),
    ],
)
def test_settings_that_do_not_fit_the_audio_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        FrontEnd(config_of("MFCC", **changes), 8000)
