"""Stale jobs, on their way to a worker and back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from kaldi_accom.pipeline.jobs import Job, Stage
from kaldi_accom.pipeline.ledger import Ledger, Receipt

_MOST_JOBS = 32  # in a batch: a worker that is lost with its batch loses little
_MOST_SHARE = 0.02  # of a step's cost in a batch, so that progress moves


@dataclass(frozen=True)
class Task:
    stage: str
    job: Job
    fingerprint: str
    root: Path

    @property
    def key(self) -> str:
        return f"{self.stage}/{self.job.name}"

    @property
    def log(self) -> Path:
        return self.root / "log" / f"{self.key}.log"

    def failed(self, message: str) -> dict[str, str]:
        """As `status` lists it."""
        return {"job": self.job.name, "message": message, "log": str(self.log)}


@dataclass(frozen=True)
class Failure:
    message: str
    bad_input: bool = False


Outcome = Receipt | Failure
Batch = list[Task]
Finished = Callable[[Batch, list[Outcome]], None]


class Executor(Protocol):
    def run(self, tasks: Sequence[Task], finished: Finished) -> None:
        """Run them all, and call `finished` in this thread as each batch ends."""

    def close(self) -> None:
        """Stop the workers at once."""


def rounds(stage: Stage, ledger: Ledger) -> Iterator[tuple[list[Task], list[Task]]]:
    """Jobs that can run together, and those of them that are stale. Do those before asking for more."""
    for step in stage.steps:
        tasks, stale, awaited = list[Task](), list[Task](), set[str]()
        for job in step():
            fingerprint = ledger.fingerprint(job)
            if not awaited.isdisjoint(ledger.last_inputs):
                yield tasks, stale
                tasks, stale, awaited, fingerprint = [], [], set(), ledger.fingerprint(job)
            tasks.append(task := Task(stage.name, job, fingerprint, ledger.root))
            if not ledger.is_done(task.key, job, fingerprint):
                stale.append(task)
                awaited.update(ledger.output_names(job))
        yield tasks, stale


def make_batches(tasks: Sequence[Task], workers: int) -> list[Batch]:
    """Costly jobs first and alone, cheap ones in batches, which shrink so that workers end together."""
    total = left = sum(task.job.cost for task in tasks)
    batches: list[Batch] = []
    room = 0.0
    for task in sorted(tasks, key=lambda task: -task.job.cost):
        if not batches or task.job.cost >= room or len(batches[-1]) == _MOST_JOBS:
            batches.append([])
            room = min(left / (4 * workers), total * _MOST_SHARE)
        batches[-1].append(task)
        room -= task.job.cost
        left -= task.job.cost
    return batches
