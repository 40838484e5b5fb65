"""The kernels' cache, which must never change a result or stop a run."""

import importlib.util
import sys

import numba
import numpy as np
import pytest

SOURCE = """
import toy_steps
from kaldi_accom.models.compiled import kernel

@kernel(toy_steps)
def add_one(values):
    values[0] += toy_steps.STEP
    if values[0] > 9:
        raise ValueError("too large")
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Loads the kernel as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "toy.py").write_text(SOURCE)
    (tmp_path / "toy_steps.py").write_text("STEP = 1")

    def run(name, file):
        spec = importlib.util.spec_from_file_location(name, tmp_path / file)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module

    def load():
        monkeypatch.setitem(sys.modules, "toy_steps", run("toy_steps", "toy_steps.py"))
        return run("__main__", "toy.py").add_one

    return load


def adds_one(add_one):
    add_one(values := np.zeros(1))
    return values[0] == 1


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-40],
        lambda data: b"",
        lambda data: data[:300] + bytes(len(data[300:4400])) + data[4400:],
    ],
    ids=["cut short", "empty", "a block lost"],
)
def test_a_damaged_cache_is_made_again(fresh, tmp_path, suffix, damage):
    assert adds_one(fresh())
    [stored] = tmp_path.glob(f"__pycache__/*.{suffix}")
    stored.write_bytes(damaged := damage(stored.read_bytes()))
    assert adds_one(fresh()) and adds_one(fresh())
    assert stored.read_bytes() != damaged


def test_a_cache_that_can_be_neither_read_nor_written_only_costs_time(fresh, tmp_path):
    assert adds_one(fresh())
    [stored] = tmp_path.glob("__pycache__/*.nbi")
    stored.unlink()
    stored.mkdir()
    assert adds_one(fresh())


def test_a_kernels_own_error_is_raised_without_running_it_twice(fresh):
    with pytest.raises(ValueError, match="too large"):
        fresh()(values := np.full(1, 9.0))
    assert values[0] == 10


def test_a_sound_cache_is_used_as_it_is(fresh, tmp_path):
    assert adds_one(fresh())
    [stored] = tmp_path.glob("__pycache__/*.nbc")
    written = stored.stat().st_mtime_ns
    assert adds_one(fresh())
    assert stored.stat().st_mtime_ns == written


def test_a_change_to_a_module_that_a_kernel_uses_takes_effect(fresh, tmp_path):
    assert adds_one(fresh())
    (tmp_path / "toy_steps.py").write_text("STEP = 2.5")
    fresh()(values := np.zeros(1))
    assert values[0] == 2.5
