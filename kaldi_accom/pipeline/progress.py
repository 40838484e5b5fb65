"""How far a run is: a bar on a terminal, plain lines off one, and a heartbeat file for `status`."""

import json
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from kaldi_accom.pipeline.lock import HEARTBEAT
from kaldi_accom.pipeline.status import Snapshot, StageStatus
from kaldi_accom.pipeline.tasks import Task

_BEAT_SECONDS = 1.0
_LINE_SECONDS = 30.0


class Progress:
    def __init__(self, stage_names: Sequence[str]) -> None:
        self.stages = [StageStatus(name, "waiting") for name in stage_names]
        self._stream = sys.stderr  # a job in this process redirects sys.stderr to its log
        self._bar: Any = None
        self._stage = StageStatus("", "waiting")
        self._cost = self._cost_done = 0.0
        self._stage_began = self._step_began = self._last_line = self._last_finish = time.monotonic()
        self._ran = 0

    def say(self, line: str) -> None:
        if self._bar:
            self._bar.console.out(line, highlight=False)
        else:
            with suppress(OSError):  # a closed pipe or a full disk is no reason to stop work
                print(line, file=self._stream, flush=True)
        self._last_line = time.monotonic()

    @contextmanager
    def beating(self, run_folder: Path) -> Iterator[None]:
        over = threading.Event()

        def beat() -> None:
            while True:
                with suppress(OSError):
                    draft = run_folder / f"{HEARTBEAT}.draft"
                    draft.write_text(json.dumps(Snapshot(self.stages, self._seconds_left()).as_dict()))
                    draft.replace(run_folder / HEARTBEAT)
                if over.wait(_BEAT_SECONDS):
                    return
                if self._cost and not self._bar and time.monotonic() - self._last_line > _LINE_SECONDS:
                    self.say(f"{self._label()} {self._counts()}")

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def begin_stage(self, number: int) -> None:
        self._stage, self._stage_began, self._ran = self.stages[number], time.monotonic(), 0
        self._stage.state = "running"

    def planned(self, n_jobs: int, n_stale: int) -> None:
        self._stage.jobs += n_jobs
        self._stage.done += n_jobs - n_stale

    def end_stage(self, quietly: bool) -> None:
        self._stage.state = "done"
        if self._ran:
            kept = f", {self._stage.jobs - self._ran} up to date" if self._ran < self._stage.jobs else ""
            seconds = time.monotonic() - self._stage_began
            self.say(f"{self._label()} {self._ran} job{'s' * (self._ran > 1)} done in {seconds:.1f} s{kept}")
        elif not quietly:
            self.say(f"{self._label()} up to date")

    @contextmanager
    def running(self, tasks: Sequence[Task]) -> Iterator[None]:
        self._cost, self._cost_done = sum(task.job.cost for task in tasks) or 1.0, 0.0
        self._step_began = time.monotonic()
        try:
            if self._stream.isatty():
                self._bar = self._start_bar()
            elif not self._ran:
                self.say(f"{self._label()} started")
            yield
        finally:
            self._cost = 0.0
            if self._bar:
                with suppress(OSError):
                    self._bar.stop()
                self._bar = None

    def finished(self, task: Task, failure: str | None) -> None:
        self._ran += 1
        self._cost_done += task.job.cost
        self._last_finish = time.monotonic()
        if failure is None:
            self._stage.done += 1
        else:
            self._stage.failures.append(task.failed(failure))
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._cost_done, counts=self._counts())

    def _start_bar(self) -> Any:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.SpinnerColumn(),
            "{task.description}",
            progress.BarColumn(bar_width=24),
            "{task.fields[counts]}",
            console=Console(file=self._stream),
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task(self._label(), total=self._cost, counts=self._counts())
        bar.start()
        return bar

    def _label(self) -> str:
        return f"stage {self.stages.index(self._stage)} {self._stage.name}:"

    def _counts(self) -> str:
        stage, left = self._stage, self._seconds_left()
        failed = f", {len(stage.failures)} failed" if stage.failures else ""
        time_left = "" if left is None else f", about {timedelta(seconds=left)} left"
        return f"{stage.done}/{stage.jobs} jobs{failed}{time_left}"

    def _seconds_left(self) -> int | None:
        """In the running step, at its pace so far. Later steps are not planned yet."""
        cost, done = self._cost, self._cost_done
        if not (cost and done):
            return None
        end = self._step_began + (self._last_finish - self._step_began) * cost / done
        return max(0, round(end - time.monotonic()))
