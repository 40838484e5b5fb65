"""The symbols and numbers of an HTK model file. A binary symbol is ':' and a code."""

import math
import re
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_strings import STRING, quote, unquote

_NAMES = (
    "BEGINHMM USE ENDHMM NUMMIXES NUMSTATES STREAMINFO VECSIZE NULLD POISSOND GAMMAD RELD GEND DIAGC FULLC "
    "XFORMC STATE TMIX MIXTURE STREAM SWEIGHTS MEAN VARIANCE INVCOVAR XFORM GCONST DURATION INVDIAGC TRANSP "
    "DPROB LLTC LLTCOVAR PROJSIZE"
)
_BY_CODE = dict(enumerate(_NAMES.split())) | {109: "INPUTXFORM", 110: "RCLASS", 119: "HMMSETID"}
_CODES = {name: code for code, name in _BY_CODE.items()}
_SYMBOL = re.compile(rb"\s*(?:<(\w{1,40})>|:(.)|(~[a-zA-Z])|(\Z)|)", re.DOTALL)
_STRING = re.compile(rb"\s*(" + STRING.encode() + rb")")
_INTEGER = re.compile(rb"\s*(\d{1,5})(?![\d.])")
_NUMBERS = re.compile(rb"[-+.\deE\s]*")
END = "the end of the file"


class Reader:
    """`symbol` is the one just read: a keyword in capitals, a macro such as ~h, or END."""

    def __init__(self, data: bytes, path: Path) -> None:
        self._data, self._path = data.removeprefix(b"\xef\xbb\xbf"), path
        self._position, self._binary = 0, False
        self.advance()

    def error(self, problem: str) -> InputError:
        line = self._data.count(b"\n", 0, self._position) + 1
        place = f"byte {self._position}" if self._binary else f"line {line}"
        return InputError(f"{self._path}, {place}: {problem}")

    def advance(self) -> None:
        match = _SYMBOL.match(self._data, self._position)
        keyword, code, macro, end = match.groups() if match else (None,) * 4
        self._position = match.end() if match else self._position
        if keyword or code:
            self._binary = not keyword
            self.symbol = keyword.decode().upper() if keyword else _BY_CODE.get(ord(code or b" "), "UNKNOWN")
        elif macro or end is not None:
            self.symbol = macro.decode().lower() if macro else END
        else:
            found = self._data[self._position : self._position + 20].decode("ascii", "replace")
            raise self.error(f"expected a <keyword> or a ~macro of an HTK model file, found {found!r}.")

    def expect(self, symbol: str) -> None:
        if self.symbol == symbol:
            return
        if self.symbol.startswith("~") and self.symbol[1] not in "hosmtuv":
            raise self.error(
                f"the macro {self.symbol} is not supported. Only ~s, ~m, ~t, ~u and ~v can be shared."
            )
        if self.symbol == END:
            raise self.error(f"the file is cut short; expected <{symbol}>.")
        raise self.error(
            f"expected <{symbol}>, found <{self.symbol}>. "
            "Only single-stream models with diagonal covariances are supported."
        )

    def string(self) -> str:
        return unquote(self._take(_STRING, "a name").decode(errors="surrogateescape"))

    def integer(self) -> int:
        return int(self._unpack(">u2", 1)[0] if self._binary else self._take(_INTEGER, "a whole number"))

    def floats(self, count: int) -> np.ndarray:
        values = self._unpack(">f4", count).tolist() if self._binary else self._words(count)
        single = array("f", values)  # as HTK holds them; what is too large for that becomes infinite
        if not math.isfinite(sum(single)):
            raise self.error(f"<{self.symbol}> holds a value that is not a finite number.")
        return np.frombuffer(single, np.float32).astype(np.float64)

    def _words(self, count: int) -> list[float]:
        words = self._take(_NUMBERS, "numbers").split()
        if len(words) != count:
            raise self.error(f"<{self.symbol}> should have {count} numbers, and has {len(words)}.")
        try:
            return list(map(float, words))
        except ValueError:
            raise self.error(f"<{self.symbol}> holds something that is not a number.") from None

    def _unpack(self, dtype: str, count: int) -> np.ndarray:
        start, self._position = self._position, self._position + count * np.dtype(dtype).itemsize
        if self._position > len(self._data):
            raise self.error(f"the file is cut short, within <{self.symbol}>.")
        return np.frombuffer(self._data, dtype, count, start)

    def _take(self, pattern: re.Pattern[bytes], what: str) -> bytes:
        match = pattern.match(self._data, self._position)
        if not match:
            raise self.error(f"expected {what} after {self.symbol}.")
        self._position = match.end()
        return match[pattern.groups]


class Writer:
    def __init__(self, binary: bool) -> None:
        self.binary, self.data = binary, bytearray()

    def macro(self, letter: str, name: str) -> None:
        self.text(f"~{letter} {quote(name, always=True)}")
        self.end_line()

    def symbol(self, name: str, *integers: int, number: float | None = None, end: bool = True) -> None:
        if self.binary:
            self.data += bytes([ord(":"), _CODES[name]]) + np.array(integers, ">i2").tobytes()
        else:
            self.text(f"<{name}>" + "".join(f" {integer}" for integer in integers))
        if number is not None:
            self.floats([number])
        elif end:
            self.end_line()

    def floats(self, values: Sequence[float]) -> None:
        if self.binary:
            self.data += np.array(values, ">f4").tobytes()
        else:
            self.data += b" %e" * len(values) % tuple(values) + b"\n"

    def text(self, text: str) -> None:
        self.data += text.encode("ascii")

    def end_line(self) -> None:
        self.text("" if self.binary else "\n")
