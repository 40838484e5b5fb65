"""The repetition study: its front end, a study of the paper's size, and the coverage of its intervals."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.measure import KALDI_ACCOM, Row, call_seconds
from benchmarks.monologue import speech
from benchmarks.repetition_coverage import DESIGNS, coverage
from kaldi_accom.corpus.simulation import simulate
from kaldi_accom.features.auditory import auditory_vectors


def rows(scratch: Path) -> Iterator[Row]:
    yield from front_end()
    yield from paper_sized(scratch)
    yield from intervals()


def front_end() -> Iterator[Row]:
    for rate in (16000, 44100):
        cuts = np.cumsum(np.random.default_rng(0).uniform(1, 4, 20))
        utterances = np.split(speech(cuts[-1], rate), (cuts[:-1] * rate).astype(int))
        seconds = call_seconds(partial(_describe, utterances, rate))
        yield Row(
            f"auditory vector at {rate} Hz, against real time",
            cuts[-1] / seconds,
            100,
            "utterances of 1 to 4 s",
        )


def paper_sized(scratch: Path) -> Iterator[Row]:
    sheet = simulate(scratch / "corpus", "repetition", paper=True)
    argv = [*KALDI_ACCOM, "run", "repetition", str(sheet), str(scratch / "exp"), "--nj", "2"]
    started, before, peak = time.monotonic(), os.times(), 0
    with psutil.Popen(argv, stdout=subprocess.DEVNULL) as study:
        while study.poll() is None:
            with suppress(psutil.Error):  # a worker may end while it is looked at
                peak = max(peak, sum(p.memory_info().rss for p in (study, *study.children(recursive=True))))
            time.sleep(0.1)
    if study.returncode:
        raise RuntimeError("the study failed")
    work = f"repetition study of {len(pd.read_csv(sheet)):,} utterances, two cores"
    detail = f"{sum(os.times()[2:4]) - sum(before[2:4]):.0f} s of CPU"
    yield Row(f"{work}: time", time.monotonic() - started, 180, detail, " s", at_most=True)
    yield Row(f"{work}: memory", peak / 1e9, 2, "peak resident, all processes", " GB", at_most=True)


def intervals(runs: int = 1000) -> Iterator[Row]:
    """The target is 95% less three standard errors of that many runs."""
    for name, design in DESIGNS.items():
        for n_speakers in (5, 9):
            covered = 100 * coverage(design, n_speakers, runs)
            work = f"coverage of Δ for condition: {name}, {n_speakers} speakers"
            detail = f"all {len(covered)} effects: {covered.min():.1f}% to {covered.max():.1f}%"
            yield Row(work, covered["delta_condition"], 93, detail, "%")


def _describe(utterances: list[np.ndarray], rate: int) -> None:
    for samples in utterances:
        auditory_vectors(samples, rate)
