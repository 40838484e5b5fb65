"""From frames of samples to their static coefficients: one config's tables, handed to the kernels."""

import numpy as np

from kaldi_accom.features.config import LPC_KINDS, FrontEndConfig
from kaldi_accom.features.fft_plan import plan_fft
from kaldi_accom.features.filterbank import Filterbank, cepstral_matrix, design_filterbank
from kaldi_accom.features.kernels import Shaping, correlate_frames, mel_frames
from kaldi_accom.features.lanes import LANES
from kaldi_accom.features.prediction import lpc_statics, plp_statics

_UNWANTED = np.empty((0, 0), np.float32)
_LOG_OF_ZERO = -1e10  # HTK's log energy of digital silence


class Analysis:
    """Holds nothing that changes, so threads may share one."""

    def __init__(self, config: FrontEndConfig, period: float, window: int) -> None:
        self.config, self._shaping = config, _shaping(config, window)
        fft_size = 1 << ((window - 1).bit_length() + config.double_fft)
        filterbank, plan = design_filterbank(config, period, fft_size), plan_fft(fft_size // 2)
        self.band_centres = filterbank.corners[1:-1]  # in Hz
        pooling, logs = _pooling(filterbank, plan.places, config.use_power), config.base in ("MFCC", "FBANK")
        cosines = cepstral_matrix(config).T if config.base == "MFCC" else _UNWANTED
        cosines = np.ascontiguousarray(cosines, np.float32)
        self._mel_tables = (self._shaping, plan, *pooling, config.num_chans, logs, cosines)

    def run(self, samples: np.ndarray, starts: np.ndarray, statics: np.ndarray) -> None:
        """Fills `statics` for the frames at `starts`.

        `samples` is float32, with at least LANES finite values after the last frame.
        """
        config, count = self.config, len(starts)
        starts = np.concatenate([starts, starts[-1:].repeat(-count % LANES)])
        energy = np.empty((count, 1), np.float32) if config.has("E") else _UNWANTED
        coefficients = statics[:, : config.static_size - config.has("E")]
        if config.base in LPC_KINDS:
            correlation = np.empty((count, config.lpc_order + 1), np.float32)
            correlate_frames(samples, starts, self._shaping, energy, correlation)
            coefficients[:] = lpc_statics(correlation, config)
        elif config.base == "PLP":
            bank = np.empty((count, config.num_chans), np.float32)
            mel_frames(samples, starts, *self._mel_tables, energy, bank)
            coefficients[:] = plp_statics(bank, self.band_centres, config)
        else:
            mel_frames(samples, starts, *self._mel_tables, energy, statics)
        if config.has("E"):
            statics[:, -1:] = np.log(energy, out=np.full_like(energy, _LOG_OF_ZERO), where=energy > 0)


def _shaping(config: FrontEndConfig, window: int) -> Shaping:
    taper = np.zeros(window + -window % LANES, np.float32)
    # HTK's angles are single precision, and linear prediction can tell.
    angles = np.arange(window, dtype=np.float32) * np.float32(2 * np.pi / (window - 1))
    taper[:window] = 0.54 - 0.46 * np.cos(angles, dtype=np.float64) if config.use_hamming else 1
    raw, shaped = config.has("E") and config.raw_energy, config.has("E") and not config.raw_energy
    return Shaping(window, taper, np.float32(config.preem_coef), config.zmean_source, raw, shaped)


def _pooling(filterbank: Filterbank, places: np.ndarray, power: bool) -> tuple:
    """A row for each pair of bins k and M − k that some filter needs: see `kernels._pool`."""
    size = len(places)
    low = np.arange(1, size // 2 + 1)
    high = size - low
    weights = np.hstack([filterbank.weights[low], filterbank.weights[high] * (high != low)[:, None]])
    turn = -1j * np.exp(-1j * np.pi * low / size)
    indices = np.column_stack([places[low], places[high], filterbank.below[low], filterbank.below[high]])
    factors = np.column_stack([turn.real, turn.imag, weights / (4 if power else 2)])
    # In the order of memory, which also keeps one addition to a filter from waiting for the last.
    order = np.argsort(indices[:, :2].min(axis=1))
    needed = order[weights[order].any(axis=1)]
    return power, indices[needed].astype(np.intp), factors[needed].astype(np.float32)
