"""How inner loops are compiled: by numba, once, and from its cache afterwards.

numba takes a fifth of a second to start, so import a module of kernels only where one is called.

numba would run whatever machine code it finds, even with a block lost in a crash, and it notices a change
only in a kernel's own file. So its files are kept only beside a stamp: an empty file, whose name is a
checksum of them and of the sources. A damaged, stale or unwritable cache thus only costs time.
"""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numba

Function = Callable[..., Any]


def kernel(*uses: ModuleType, **options: Any) -> Callable[[Function], Function]:
    """As `numba.njit`, for a function that Python calls. Name the other modules whose code it `uses`."""
    return lambda function: _Kernel(function, uses, options).call


class _Kernel:
    def __init__(self, function: Function, uses: tuple[ModuleType, ...], options: dict[str, Any]) -> None:
        self._jit = partial(numba.njit, function, nogil=True, **options)
        paths = [Path(inspect.getfile(function)), *(Path(inspect.getfile(module)) for module in uses)]
        self._name = f"{paths[0].stem}.{function.__name__}"
        self._sources = zlib.crc32(b"".join(path.read_bytes() for path in paths))
        self._folder: Path | None = None
        self._stamped = 0  # combinations of argument types

    def call(self, *arguments: Any) -> Any:
        try:
            result = self._compiled(*arguments)
        except OSError:  # from the cache, as no kernel touches a file
            self._compiled, self._folder = self._jit(cache=False), None
            return self._compiled(*arguments)
        if self._folder and len(self._compiled.overloads) > self._stamped:
            self._stamped = len(self._compiled.overloads)
            with suppress(OSError):
                self._cached(self._folder)[1].touch()
        return result

    @cached_property
    def _compiled(self) -> Any:
        """Set up at the first call, as most processes call few of a module's kernels."""
        try:
            compiled = self._jit(cache=True)
        except RuntimeError:  # numba can write to none of its folders
            return self._jit(cache=False)
        self._folder = Path(compiled.stats.cache_path)
        files, stamp = self._cached(self._folder)
        if not stamp.exists():
            for path in files:
                path.unlink(missing_ok=True)
        return compiled

    def _cached(self, folder: Path) -> tuple[list[Path], Path]:
        """numba's files for this kernel, and the stamp that would vouch for them."""
        files = sorted(folder.glob(f"{self._name}-*.nb[ic]"))
        checksum = zlib.crc32(b"".join(path.read_bytes() for path in files), self._sources)
        return files, folder / f"{self._name}.{checksum:08x}.stamp"
