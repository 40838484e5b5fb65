"""Jobs on a running `dask scheduler`, or on workers that a queue starts. Only paths and receipts travel."""

import json
import logging
import os
import socket
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, KilledWorker, Security
from distributed.client import FutureCancelledError

import kaldi_accom
from kaldi_accom.errors import InputError, RunError
from kaldi_accom.pipeline.jobqueue import QueuedCluster
from kaldi_accom.pipeline.ledger import Ledger
from kaldi_accom.pipeline.placement import Placement
from kaldi_accom.pipeline.tasks import Batch, Failure, Finished, Outcome, Task, make_batches
from kaldi_accom.pipeline.worker import WorkerPool

_CONNECT_SECONDS = 15
_WATCH_SECONDS = 5.0
_MINUTE = 60.0
_ATTEMPTS, _MOST_ATTEMPTS = "attempts", 5  # in the run's folder; a short job may be cut off by bad luck
_pools: dict[Path, WorkerPool] = {}  # in a dask worker, by run folder


@dataclass(frozen=True)
class Site:
    """What a worker must share with the run."""

    version: str
    run_folder: Path
    visible: tuple[Path, ...]


class ClusterExecutor:
    def __init__(
        self,
        placement: Placement,
        ledger: Ledger,
        run_folder: Path,
        visible: Sequence[Path],
        say: Callable[[str], None],
    ) -> None:
        self._placement, self._ledger, self._say = placement, ledger, say
        self._site = Site(kaldi_accom.__version__, run_folder, tuple(visible))
        self._checked: set[str] = set()
        self._futures: dict[Any, Batch] = {}
        self._empty_since: float | None = None
        with ExitStack() as stack:
            stack.enter_context(_dask_silenced())
            self._queue: QueuedCluster | None = None
            if placement.kind != "scheduler":
                self._queue = stack.enter_context(closing(QueuedCluster(placement, ledger.root, run_folder)))
            self._client = stack.enter_context(self._connect())
            self._stack = stack.pop_all()

    def run(self, tasks: Sequence[Task], finished: Finished) -> None:
        try:
            while not (threads := self._watch_workers()):
                time.sleep(0.25)
            for batch, outcomes in self._compute(make_batches(tasks, self._placement.nj or threads)):
                finished(batch, outcomes)
        except (OSError, FutureCancelledError) as error:
            raise RunError(f"The scheduler was lost ({error}). The same command resumes.") from error
        _look_again(self._ledger.folders())

    def close(self) -> None:
        with self._stack, suppress(Exception):  # the scheduler may be gone
            self._client.cancel(list(self._futures))
            self._client.run(_close_pool, self._site, on_error="ignore", callback_timeout=_CONNECT_SECONDS)

    def _connect(self) -> Client:
        if self._queue is not None:
            return Client(self._queue.cluster, set_as_default=False)
        place = self._placement
        files = {
            "tls_ca_file": place.tls_ca_file,
            "tls_client_cert": place.tls_cert,
            "tls_client_key": place.tls_key,
        }
        given = {key: path for key, path in files.items() if path}
        security = Security(require_encryption=True, **given) if given else None
        try:
            return Client(place.address, security=security, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot join a scheduler at {place.address}: {error}\n"
                "Give the address that `dask scheduler` printed, such as tcp://127.0.0.1:8786. "
                "For tls://, name the keys in a cluster file."
            ) from error

    def _compute(self, batches: list[Batch]) -> Iterator[tuple[Batch, list[Outcome]]]:
        waiting, ended = deque(batches), SimpleQueue[Any]()
        at_once = self._placement.nj if self._queue is None and self._placement.nj else len(batches)
        written, next_watch = self._ledger.folders(), time.monotonic() + _WATCH_SECONDS
        while waiting or self._futures:
            while waiting and len(self._futures) < at_once:
                batch = waiting.popleft()
                call = _Call(self._site, batch, written)
                future = self._client.submit(call, pure=False, priority=len(waiting))
                self._futures[future] = batch
                future.add_done_callback(ended.put)
            with suppress(Empty):
                future = ended.get(timeout=_WATCH_SECONDS)
                batch = self._futures.pop(future)
                yield batch, _outcomes(future, batch)
            if time.monotonic() > next_watch:
                self._watch_workers()
                next_watch = time.monotonic() + _WATCH_SECONDS

    def _watch_workers(self) -> int:
        """Checks new workers, replaces retired ones and gives up when none come. Returns their threads."""
        refusal = self._queue.top_up() if self._queue else None
        if refusal and not self._checked:  # once the queue has served us, a refusal is likely to pass
            raise InputError(
                f"The queue took no job. Run where its commands work, or correct the cluster file.\n{refusal}"
            )
        if self._client.status != "running":
            raise ConnectionError("the connection closed")
        workers: dict[str, int] = self._client.nthreads()
        if new := sorted(workers.keys() - self._checked):
            self._check(new)
        if workers:
            self._empty_since = None
        else:
            self._keep_waiting(self._placement.wait_minutes)
        return sum(workers.values())

    def _keep_waiting(self, minutes: int) -> None:
        if self._empty_since is None:
            self._empty_since = time.monotonic()
            self._say(f"Waiting up to {minutes} min for workers at {self._client.scheduler.address}.")
        elif time.monotonic() - self._empty_since > _MINUTE * minutes:
            hint = f"See {self._ledger.root}/log/workers" if self._queue else "Start some with `dask worker`"
            raise RunError(f"No worker has come in {minutes} min. {hint}, and run again.")

    def _check(self, addresses: list[str]) -> None:
        answers = self._client.run(_check_site, self._site, workers=addresses, on_error="return").values()
        problems = [
            str(error) if isinstance(error, InputError) else _foreign(error)
            for error in answers
            if error is not None and not isinstance(error, OSError)  # a worker may have left meanwhile
        ]
        if problems:
            raise InputError(*dict.fromkeys(problems))
        self._checked.update(addresses)


def _outcomes(future: Any, batch: Batch) -> list[Outcome]:
    try:
        return future.result()
    except KilledWorker:
        return [Failure("Every worker that took this job left. Give them more memory or time.")] * len(batch)
    except (ImportError, RuntimeError) as error:  # the batch could not be unpickled
        raise InputError(_foreign(error)) from error


def _foreign(error: Exception) -> str:
    return (
        f"The cluster cannot run this kaldi-accom: {error}\n"
        "Start the scheduler and the workers from this run's environment."
    )


@dataclass
class _Call:
    """A batch as one callable, which keeps dask from searching its arguments for other tasks."""

    site: Site
    batch: Batch
    written: set[Path]

    def __call__(self) -> list[Outcome]:
        if self.site.run_folder not in _pools:
            _check_site(self.site)
        _look_again(self.written)
        return [self._once(task) for task in self.batch]

    def _once(self, task: Task) -> Outcome:
        """dask hands out a retired worker's batch again, for ever, so each job's attempts are on record."""
        record = self.site.run_folder / _ATTEMPTS / task.key
        try:
            with suppress(FileExistsError):  # not `parents`, which would bring back an evicted run's folder
                record.parent.parent.mkdir()
            record.parent.mkdir(exist_ok=True)
            attempts = record.read_text().splitlines() if record.exists() else []
            with suppress(IndexError, ValueError):
                return json.loads(attempts[-1])
            record.write_text("begun\n" * (len(attempts) + 1))
        except OSError:  # the job meets the same trouble, and reports it
            attempts = []
        if len(attempts) >= _MOST_ATTEMPTS:
            return Failure(
                f"The job was begun {_MOST_ATTEMPTS} times, and its worker always left before it was done. "
                "Ask for a longer `walltime` or more memory, or split the recording."
            )
        (outcome,) = _pool_for(self.site).run([task])
        if not isinstance(outcome, Failure):
            with suppress(OSError):
                record.write_text(json.dumps(outcome))
        return outcome


def _pool_for(site: Site) -> WorkerPool:
    return _pools.setdefault(site.run_folder, WorkerPool(site.run_folder))


def _close_pool(site: Site) -> None:
    _pool_for(site).close()


def _check_site(site: Site) -> None:
    host = socket.gethostname()
    if kaldi_accom.__version__ != site.version:
        raise InputError(
            f"A worker on {host} has kaldi-accom {kaldi_accom.__version__}, and this run has {site.version}. "
            "Start the workers from this run's environment."
        )
    _look_again(site.run_folder.parents[:3])
    for path in (*site.visible, site.run_folder):
        if not path.exists():
            raise InputError(
                f"A worker on {host} cannot see {path}. Put the corpus and the experiment on a filesystem "
                "that every node mounts at the same path."
            )


def _look_again(folders: Iterable[Path]) -> None:
    """NFS remembers for up to a minute what a folder held, unless the folder is opened."""
    for folder in sorted(folders):
        with suppress(OSError):
            os.close(os.open(folder, os.O_RDONLY))


@contextmanager
def _dask_silenced() -> Iterator[None]:
    """It logs a traceback for every lost connection; those that matter reach the user as our own errors."""
    loggers = list(map(logging.getLogger, ("distributed", "distributed.client", "dask_jobqueue", "tornado")))
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
