"""HList: prints a file's header and values in HTK's layout, which scripts parse."""

from collections.abc import Iterator, Sequence

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_kinds import count_blocks, kind_name, split_kind
from kaldi_accom.formats.htk_parameters import Parameters, read_header
from kaldi_accom.formats.htk_script import ScriptEntry
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.sources import DATA_MODULES, Sources, Waveform

OPTIONS = {
    "s": Option("start at this frame or sample, counting from 0", int),
    "e": Option("end at this frame or sample", int),
    "h": Option("print the source's header"),
    "t": Option("print the target's header"),
    "o": Option("print the name of each value in a frame"),
    "r": Option("print only the values, a frame a line"),
    "z": Option("print no values"),
    "i": Option("values a line (10)", int),
    "n": Option("streams: 1", int),
}
_MARGIN = 6


def main(argv: list[str]) -> None:
    args = parse("HList", argv, "file ...", OPTIONS, DATA_MODULES)
    if args.get("n", 1) != 1:
        raise InputError(f"-n {args.get('n')} is not supported: there is only one stream.")
    if not 1 <= args.get("i", 10) <= 10000 or min(args.get("s", 0), args.get("e", 0)) < 0:
        raise InputError("-i must be from 1 to 10000, and -s and -e cannot be negative.")
    sources = Sources(args.config, args.get("F"), allow_nan=True)
    for entry in args.entries():
        for line in _Listing(args, sources, entry).lines():
            print(line)


class _Listing:
    def __init__(self, args: Arguments, sources: Sources, entry: ScriptEntry) -> None:
        self.args, self.entry, self.format = args, entry, sources.format
        self.source = sources.open(entry)
        self.target = sources.convert(self.source, entry)
        self.is_wave = self.target.kind == "WAVEFORM"
        self.per_line = args.get("i", 10)
        self.width = (7 if self.is_wave else 8) * (self.per_line + 1)

    def lines(self) -> Iterator[str]:
        args, target = self.args, self.target
        if "h" in args:
            yield from self._bar(f"Source: {self.entry.name}")
            yield from self._source_header()
        if "t" in args and not self.is_wave:
            count, size = target.frames.shape
            yield from self._bar("Target")
            yield from self._header(4 * size, target.kind, size, target.period, count, "HTK")
        if "o" in args and not self.is_wave:
            yield from self._bar("Observation Structure")
            yield from self._wrapped("x:", [f"{name:>8}" for name in _value_names(target)])
        if "z" not in args or "s" in args or "e" in args:
            yield from self._samples() if self.is_wave else self._frames()
        yield from self._bar("END")

    def _bar(self, title: str) -> Iterator[str]:
        if "r" not in self.args:
            left = int((self.width - len(title)) / 2)
            yield f"{'-' * (left - 1)} {title} {'-' * (self.width - len(title) - left - 1)}"

    def _source_header(self) -> Iterator[str]:
        source = self.source
        if isinstance(source, Waveform):
            return self._header(2, "WAVEFORM", 1, source.period, source.n_samples, self.format)
        stored, (count, size) = read_header(self.entry.path), source.frames.shape
        return self._header(stored.row_bytes, kind_name(stored.code), size, source.period, count, self.format)

    def _header(
        self, row_bytes: int, kind: str, size: int, period: float, count: int, form: str
    ) -> Iterator[str]:
        gap = "\n" if self.width < 60 else ""
        yield f"  Sample Bytes:  {row_bytes:<7}{gap}  Sample Kind:   {kind}"
        yield f"  Num Comps:     {size:<7}{gap}  Sample Period: {period / 10:.1f} us"
        yield f"  Num Samples:   {count:<7}{gap}  File Format:   {form}"

    def _wrapped(self, label: str, items: Sequence[str]) -> Iterator[str]:
        for first in range(0, len(items), self.per_line):
            yield ("" if first else label).ljust(_MARGIN) + "".join(items[first : first + self.per_line])

    def _frames(self) -> Iterator[str]:
        first, last = self.args.get("s", 0), self.args.get("e", -1)
        yield from self._bar(f"Samples: {first}->{last}")
        raw = "%e " * self.target.frames.shape[1]
        table = "\n".join(self._wrapped("", ["%8.3f"] * self.target.frames.shape[1]))[_MARGIN:]
        for index, frame in enumerate(self.target.frames[first : last + 1 or None], first):
            values = tuple(frame.tolist())
            yield raw % values if "r" in self.args else f"{index}:".ljust(_MARGIN) + table % values

    def _samples(self) -> Iterator[str]:
        first, samples = self.args.get("s", 0), self.target.frames[:, 0]
        if "e" in self.args:  # HTK prints one sample more when there is no -s
            samples = samples[: self.args.get("e") + 1 + ("s" not in self.args)]
        yield from self._bar(f"Samples: {first}->{len(samples) - 1}")
        for index in range(first, len(samples), self.per_line):
            values = samples[index : index + self.per_line].tolist()
            yield ("" if "r" in self.args else f"{index:5}: ") + "%7d" * len(values) % tuple(values)


def _value_names(target: Parameters) -> list[str]:
    base, qualifiers = split_kind(target.kind)
    blocks = count_blocks(target.kind)
    extras = [name for qualifier, name in (("0", "C0"), ("E", "E")) if qualifier in qualifiers]
    size = (target.frames.shape[1] + ("N" in qualifiers)) // blocks
    numbers = [f"-{n + 1}" for n in range(size - len(extras))]
    names = [base[:5] + number for number in numbers] + ([] if "N" in qualifiers else extras)
    orders = ("Del", "Acc", "Thd")[: blocks - 1]
    return names + [order + name for order in orders for name in numbers + extras]
