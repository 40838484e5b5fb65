"""Workers from SLURM, SGE or PBS, through dask-jobqueue."""

import asyncio
import math
import re
import shlex
import sys
import time
from pathlib import Path
from typing import Any

from distributed import Security, Status

from kaldi_accom.errors import InputError
from kaldi_accom.pipeline.placement import Placement

_CLASSES = {"slurm": "SLURMCluster", "sge": "SGECluster", "pbs": "PBSCluster"}
_LOOPBACK = "127.0.0.1:0"  # for dask's web pages, which it serves without authentication
_LEAVING_SECONDS = 5
_LIFETIME, _STAGGER = 0.85, 0.05  # as shares of the walltime


class QueuedCluster:
    """Keeps enough of a queue's jobs submitted for `placement.nj` of ours."""

    def __init__(self, placement: Placement, root: Path, run_folder: Path) -> None:
        import dask_jobqueue

        if not re.fullmatch(r"[\w@+=:,./-]+", str(root)):
            raise InputError(
                f"A queue's job script cannot name {root}. Use a path without spaces, quotes or brackets."
            )
        kind = getattr(dask_jobqueue, _CLASSES[placement.kind])
        options = _options(placement, root, run_folder)
        try:
            self.cluster = kind(job_cls=_keeping_refusals(kind.job_cls), **options)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"The cluster cannot start: {error}\nCorrect the cluster file.") from error
        self.cluster.scale(jobs=math.ceil(placement.nj / options["cores"]))

    def top_up(self) -> str | None:
        """Submit a job in place of each that ended or was refused. If the queue takes none, says why."""

        async def reconcile() -> str | None:
            await self.cluster
            jobs = self.cluster.workers
            refusals = [jobs.pop(name).refusal for name in list(jobs) if jobs[name].refusal]
            return refusals[0] if refusals and not jobs else None

        return self.cluster.sync(reconcile)

    def close(self) -> None:
        """Cancel the queue's jobs before dask tells the workers to go: a signal in mid-exit hangs them."""

        async def cancel() -> None:
            await asyncio.gather(*(job.close() for job in self.cluster.workers.values()))
            deadline = time.monotonic() + _LEAVING_SECONDS
            while self.cluster.scheduler.workers and time.monotonic() < deadline:
                await asyncio.sleep(0.05)

        try:
            self.cluster.sync(cancel)
        finally:
            self.cluster.close()


def _keeping_refusals(base: Any) -> type:
    """dask only logs a failed submission, and then waits for its worker for ever."""

    class Job(base):
        refusal = ""

        async def start(self) -> None:
            try:
                await super().start()
            except (OSError, RuntimeError, ValueError) as error:
                self.refusal, self.status = f"{self.submit_command}: {error}".strip(), Status.running

        async def close(self) -> None:
            if self.status != Status.closed:
                await super().close()
            self.status = Status.closed

    return Job


def _options(placement: Placement, root: Path, run_folder: Path) -> dict[str, Any]:
    hours, minutes, seconds = map(int, placement.walltime.split(":"))
    walltime = 3600 * hours + 60 * minutes + seconds
    lifetime, stagger = (f"{share * walltime:.0f}s" for share in (_LIFETIME, _STAGGER))
    retire = ["--lifetime", lifetime, "--lifetime-stagger", stagger]
    return {
        "job_name": "kaldi-accom",
        "cores": min(placement.cores, placement.nj),
        "processes": 1,  # each of its threads has a process of ours for the work
        "nanny": False,  # a worker that dies ends its job, and is replaced
        "memory": placement.memory,
        "walltime": placement.walltime,
        "queue": placement.partition or None,
        "project" if placement.kind == "sge" else "account": placement.account or None,
        "interface": placement.interface or None,
        "job_extra_directives": placement.directives,
        "job_script_prologue": placement.prologue,
        "python": f"exec {shlex.quote(sys.executable)}",  # or a worker could outlive its script, unseen
        "worker_extra_args": [*retire, "--no-dashboard", "--dashboard-address", _LOOPBACK],
        "log_directory": str(root / "log" / "workers"),
        "security": _new_key(run_folder) if placement.tls else None,
        # dask would blame a lone worker's retirement on every batch that waits for it. We count attempts.
        "scheduler_options": {"dashboard": False, "dashboard_address": _LOOPBACK, "allowed_failures": 10**9},
        "silence_logs": "critical",
    }


def _new_key(run_folder: Path) -> Security:
    """One key for this run's driver, scheduler and workers, in a file that only the user can read."""
    made, file = Security.temporary(), run_folder / "key.pem"
    file.touch(mode=0o600)
    file.write_text(made.tls_ca_file + made.tls_worker_key)
    roles = ("client", "scheduler", "worker")
    files = {f"tls_{role}_{part}": str(file) for role in roles for part in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=str(file), **files)
