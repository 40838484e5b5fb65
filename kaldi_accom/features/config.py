"""The front end's settings, read from an HTK config."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.features.clock import FrameClock
from kaldi_accom.formats.htk_config import HtkConfig, read_config
from kaldi_accom.formats.htk_kinds import plain_kind, split_kind
from kaldi_accom.formats.htk_settings import unknown_settings, unsupported_settings

TICKS = 1e7  # HTK's time units in a second
MEL_KINDS = ("MFCC", "FBANK", "MELSPEC", "PLP")
LPC_KINDS = ("LPC", "LPREFC", "LPCEPSTRA")
MAX_WINDOW = 1 << 16  # samples
_LIMITS = {"PREEMCOEF": (0, 1), "WARPFREQ": (0.5, 2), "CEPLIFTER": (0, 1000), "NUMCHANS": (2, 1000)}


@dataclass(frozen=True)
class FrontEndConfig:
    """Each field is an HTK setting with underscores added, and has HTK's default. Times are in 100 ns."""

    target_kind: str = "ANON"
    source_rate: float = 0.0  # 0 for the audio's own
    target_rate: float = 0.0
    window_size: float = 256000.0
    zmean_source: bool = False
    preem_coef: float = 0.97
    use_hamming: bool = True
    double_fft: bool = False
    use_power: bool = False
    num_chans: int = 20
    lo_freq: float = -1.0  # Hz; negative for no limit
    hi_freq: float = -1.0
    warp_freq: float = 1.0
    warp_l_cutoff: float = 0.0
    warp_u_cutoff: float = 0.0
    lpc_order: int = 12
    compress_fact: float = 0.33
    num_ceps: int = 12
    cep_lifter: int = 22
    cep_scale: float = 1.0
    # _E
    raw_energy: bool = True
    e_normalise: bool = True
    e_scale: float = 0.1
    sil_floor: float = 50.0  # dB
    # _D, _A, _T
    delta_window: int = 2
    acc_window: int = 2
    third_window: int = 2
    simple_diffs: bool = False

    @cached_property
    def kind(self) -> str:
        return plain_kind(self.target_kind)

    @cached_property
    def base(self) -> str:
        return split_kind(self.target_kind)[0]

    def has(self, qualifier: str) -> bool:
        return qualifier in split_kind(self.target_kind)[1]

    @cached_property
    def static_size(self) -> int:
        """How many values a frame has before differences are appended."""
        bands, order = self.num_chans, self.lpc_order
        sizes = {"FBANK": bands, "MELSPEC": bands, "LPC": order, "LPREFC": order}
        return sizes.get(self.base, self.num_ceps) + self.has("0") + self.has("E")

    @cached_property
    def difference_windows(self) -> tuple[int, ...]:
        windows = {"D": self.delta_window, "A": self.acc_window, "T": self.third_window}
        return tuple(window for qualifier, window in windows.items() if self.has(qualifier))

    def sample_period(self, sample_rate: int) -> float:
        """SOURCERATE may round the audio's period (226 or 227 at 44.1 kHz), but not contradict it."""
        period = TICKS / sample_rate
        if self.source_rate and abs(self.source_rate - period) >= max(1, period / sample_rate):
            raise InputError(
                f"The HTK config has SOURCERATE = {self.source_rate:g}, which is "
                f"{TICKS / self.source_rate:.0f} Hz, and the audio has {sample_rate} Hz. Remove SOURCERATE."
            )
        return self.source_rate or period

    def clock(self, sample_rate: int) -> FrameClock:
        """Window and shift are cut down to whole samples."""
        period = self.sample_period(sample_rate)
        shift, window = self.target_rate / period, self.window_size / period
        if not (shift >= 1 and 8 <= window <= MAX_WINDOW and period >= 1):
            raise InputError(
                f"At {sample_rate} Hz, TARGETRATE is {shift:.4g} samples and WINDOWSIZE {window:.4g}; "
                f"a window may have 8 to {MAX_WINDOW}. Both are in units of 100 ns: 10 ms is 100000."
            )
        return FrameClock(sample_rate, int(shift), int(window))


_FIELDS = {field.name.replace("_", "").upper(): field.name for field in fields(FrontEndConfig)}


def read_front_end(path: Path) -> FrontEndConfig:
    """The settings with which an HCopy config turns audio into frames. A misspelt one is refused."""
    settings = read_config([Path(path)])
    unsupported = unsupported_settings(settings, ("HPARM", "HWAVE", "HCOPY"))
    if problems := [*unknown_settings(settings), *unsupported]:
        raise InputError(*problems)
    config = front_end_of(settings)
    check_analysis(config, str(path))
    return config


def front_end_of(settings: HtkConfig) -> FrontEndConfig:
    """Checks what a conversion between parameter files needs; audio also needs `check_analysis`."""
    values = {}
    for name, field in _FIELDS.items():
        if setting := settings.find(name, "HPARM", *(["HWAVE"] if name == "SOURCERATE" else [])):
            values[field] = setting.like(getattr(FrontEndConfig, field))
            try:
                _check_value(name, values[field])
            except InputError as error:
                raise InputError(f"{setting.place}: {error}") from None
    config = FrontEndConfig(**values)
    return replace(config, target_kind=config.kind)


def _check_value(name: str, value: float | str) -> None:
    if isinstance(value, str):
        _check_kind(value)
    elif name in ("DELTAWINDOW", "ACCWINDOW", "THIRDWINDOW") and not 1 <= value <= 100:
        raise InputError(f"{name} must be from 1 to 100.")
    elif name == "SOURCERATE" and value and not 1 <= value <= TICKS:
        raise InputError("SOURCERATE must be the sample period in units of 100 ns: 625 for 16 kHz.")


def _check_kind(kind: str) -> None:
    base, qualifiers = split_kind(kind)
    if base in ("LPDELCEP", "IREFC", "DISCRETE") or "V" in qualifiers:
        raise InputError(f"TARGETKIND {kind} is not supported.")
    if qualifiers & set("CK"):
        raise InputError(f"TARGETKIND is {kind}. For _C and _K, set SAVECOMPRESSED and SAVEWITHCRC instead.")
    for qualifier, needed in ("AD", "TA", "ND"):
        if qualifier in qualifiers and needed not in qualifiers:
            raise InputError(f"TARGETKIND is {kind}, and _{qualifier} needs _{needed}.")
    if "N" in qualifiers and len(qualifiers & set("E0")) != 1:
        raise InputError(f"TARGETKIND is {kind}, and _N needs one of _E and _0.")
    if base == "WAVEFORM" and qualifiers:
        raise InputError(f"TARGETKIND is {kind}, and WAVEFORM takes no qualifiers.")


def check_analysis(config: FrontEndConfig, source: str = "The HTK config") -> None:
    _check_kind(config.target_kind)
    if problems := [f"{source}: {problem}." for problem in _analysis_problems(config)]:
        raise InputError(*problems)


def _analysis_problems(c: FrontEndConfig) -> Iterator[str]:
    if c.base not in MEL_KINDS + LPC_KINDS:
        yield f"to turn audio into frames, set TARGETKIND to one of {', '.join(MEL_KINDS + LPC_KINDS)}"
    if c.has("0") and c.base not in ("MFCC", "PLP"):
        yield f"TARGETKIND is {c.target_kind}, and only MFCC and PLP have _0"
    if not 0 < c.target_rate <= TICKS:
        yield "set TARGETRATE to the time between frames in units of 100 ns: 100000 for 10 ms"
    elif not c.target_rate <= c.window_size <= 100 * c.target_rate:
        yield f"WINDOWSIZE is {c.window_size:g}, and must be from 1 to 100 times TARGETRATE"
    limits: dict[str, tuple[float, float]] = dict(_LIMITS)
    if c.base in ("PLP", *LPC_KINDS):
        limits["LPCORDER"] = (2, min(c.num_chans + 1, 1000) if c.base == "PLP" else 1000)
    if c.base in ("MFCC", "PLP", "LPCEPSTRA"):
        limits["NUMCEPS"] = (2, c.num_chans if c.base == "MFCC" else c.lpc_order)
    if c.base == "PLP":
        limits["COMPRESSFACT"] = (0.001, 0.999)
    for name, (low, high) in limits.items():
        if not low <= (value := getattr(c, _FIELDS[name])) <= high:
            yield f"{name} is {value}, and must be from {low} to {high}"
    if c.warp_freq != 1 and not 0 < c.warp_l_cutoff <= c.warp_u_cutoff:
        yield "WARPFREQ needs WARPLCUTOFF and WARPUCUTOFF, in Hz and in that order"
