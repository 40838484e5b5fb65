"""Jobs on this machine, through dask's local scheduler."""

import gc
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import dask.local

from kaldi_accom.pipeline.execute import execute
from kaldi_accom.pipeline.signals import check_not_stopped
from kaldi_accom.pipeline.tasks import Batch, Finished, Outcome, Task, make_batches
from kaldi_accom.pipeline.worker import WorkerPool


class LocalExecutor:
    """With one job at a time there are no workers, which saves their start-up."""

    def __init__(self, nj: int, run_folder: Path) -> None:
        self._nj, self._run_folder = nj, run_folder
        self._threads = ThreadPoolExecutor(nj) if nj > 1 else dask.local.synchronous_executor
        self._pool = WorkerPool(run_folder)
        self._thresholds = gc.get_threshold()
        gc.set_threshold(100_000)  # as in a worker, and for a run from Python as for the command

    def run(self, tasks: Sequence[Task], finished: Finished) -> None:
        # dask starts independent tasks from the last key down.
        batches = {f"batch-{n:09}": batch for n, batch in enumerate(reversed(make_batches(tasks, self._nj)))}
        work = self._pool.run if self._nj > 1 else self._run_here
        graph = {key: (partial(work, batch),) for key, batch in batches.items()}
        after_task = (None, None, None, lambda key, outcomes, *_: finished(batches[key], outcomes), None)
        dask.local.get_async(
            self._threads.submit, self._nj, graph, list(graph), callbacks=[after_task], chunksize=1
        )

    def close(self) -> None:
        gc.set_threshold(*self._thresholds)
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)

    def _run_here(self, batch: Batch) -> list[Outcome]:
        outcomes = []
        for task in batch:
            outcomes.append(execute(task, self._run_folder))
            check_not_stopped()
        return outcomes


class Aside:
    """Jobs that nothing waits for, done in one more process while the run goes on."""

    def __init__(self, batch: Batch, run_folder: Path) -> None:
        self.batch, self._pool, self._thread = batch, WorkerPool(run_folder), ThreadPoolExecutor(1)
        self.outcomes = self._thread.submit(self._run)

    def close(self) -> None:
        self._pool.close()
        self._thread.shutdown()

    def _run(self) -> list[Outcome]:
        with closing(self._pool):
            return self._pool.run(self.batch)
