"""Where an experiment stands, found without changing it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kaldi_accom.errors import InputError
from kaldi_accom.pipeline.jobs import Stage
from kaldi_accom.pipeline.ledger import FORMAT_VERSION, Ledger
from kaldi_accom.pipeline.lock import HEARTBEAT, live_run, owner
from kaldi_accom.pipeline.tasks import rounds


@dataclass
class StageStatus:
    name: str
    state: str  # "done", "stale", "failed", "not run", and during a run "running" or "waiting"
    jobs: int = 0  # of the steps that can be planned so far
    done: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)  # job, message and log


@dataclass
class Snapshot:
    stages: list[StageStatus]
    seconds_left: int | None = None  # in the running step
    running: dict[str, Any] | None = None  # host and pid

    def as_dict(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, **asdict(self)}


def snapshot(stages: Sequence[Stage], root: Path) -> Snapshot:
    if folder := live_run(root):
        host, pid = owner(folder)
        found = Snapshot([StageStatus(stage.name, "waiting") for stage in stages])
        with suppress(FileNotFoundError):  # it is just starting or ending
            beat = json.loads((folder / HEARTBEAT).read_bytes())
            found = Snapshot([StageStatus(**stage) for stage in beat["stages"]], beat["seconds_left"])
        found.running = {"host": host, "pid": pid}
        return found
    ledger = Ledger(root)
    begun = {key.partition("/")[0] for key in ledger.seals}
    statuses = [StageStatus(stage.name, "stale" if stage.name in begun else "not run") for stage in stages]
    for stage, status in zip(stages, statuses, strict=True):
        try:
            _examine(stage, status, ledger)
        except InputError as error:
            status.state, status.failures = "failed", [{"job": "", "message": str(error), "log": ""}]
        if status.state != "done":  # later stages are planned from this one's outputs
            break
    return Snapshot(statuses)


def _examine(stage: Stage, status: StageStatus, ledger: Ledger) -> None:
    for tasks, stale in rounds(stage, ledger):
        status.jobs += len(tasks)
        status.done += len(tasks) - len(stale)
        for task in stale:
            failure = ledger.failures.get(task.key, {})
            if failure.get("fingerprint") == task.fingerprint:
                status.state = "failed"
                status.failures.append(task.failed(failure["message"]))
        if stale:
            return
    status.state = "done"
