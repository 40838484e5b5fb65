"""Run a study's stages: plan each step, do its stale jobs, and keep the ledger."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kaldi_accom.errors import InputError, RunError
from kaldi_accom.pipeline.folder import claim_folder
from kaldi_accom.pipeline.jobs import Stage
from kaldi_accom.pipeline.ledger import JOURNAL, Ledger, name_in
from kaldi_accom.pipeline.lock import locked, run_folders
from kaldi_accom.pipeline.placement import Placement, choose_placement
from kaldi_accom.pipeline.progress import Progress
from kaldi_accom.pipeline.signals import check_not_stopped, stoppable
from kaldi_accom.pipeline.tasks import Batch, Executor, Failure, Outcome, Task, rounds

if TYPE_CHECKING:
    from kaldi_accom.pipeline.local import Aside


def run_stages(
    stages: Sequence[Stage],
    root: Path,
    *,
    first: int = 0,
    last: int | None = None,
    nj: int | None = None,
    scheduler: str | None = None,
    cluster: Path | None = None,
    visible: Sequence[Path] = (),
    on_locked: Callable[[], None] | None = None,
    on_stage_changing: Callable[[str], None] = lambda stage: None,
    on_stage_done: Callable[[str], None] = lambda stage: None,
) -> None:
    """Bring stages `first` to `last` up to date in the absolute folder `root`; earlier ones must be already.

    `visible` are files of the corpus: workers must see them, and `root` must keep clear of them. `on_locked`
    is called once the run is sure to go ahead. `on_stage_changing` is given a stage's name before any of its
    jobs run, and `on_stage_done` when it is up to date, whether or not any ran. A step with failed jobs
    finishes its others, then raises InputError if bad input caused them all, and RunError if not.
    """
    placement = choose_placement(nj, scheduler, cluster)
    claim_folder(root, visible)
    progress = Progress([stage.name for stage in stages])
    with stoppable(), locked(root, progress.say) as folder:
        run = _Run(Ledger(root), folder, placement, visible, progress)
        try:
            with progress.beating(folder):
                run.clear_away_dead_runs()
                for number, stage in enumerate(stages[: None if last is None else last + 1]):
                    if number == first and on_locked:
                        on_locked()
                    run.do_stage(number, stage, first, on_stage_changing)
                    on_stage_done(stage.name)
                run.join_asides()
        except (InputError, RunError):
            with suppress(InputError, RunError):  # so that the stage that planned them does not look undone
                run.join_asides()
            raise
        finally:
            run.close()


class _Run:
    def __init__(
        self, ledger: Ledger, folder: Path, placement: Placement, visible: Sequence[Path], progress: Progress
    ) -> None:
        self._ledger, self._folder, self._progress = ledger, folder, progress
        self._placement, self._visible = placement, visible
        self._executor: Executor | None = None
        self._jobs_under_way = False
        self._asides: list[Aside] = []

    def clear_away_dead_runs(self) -> None:
        if dead := [
            folder for folder in run_folders(self._ledger.root) if folder.suffix != self._folder.suffix
        ]:
            self._ledger.save(self._folder, spent=dead)
        (self._folder / JOURNAL).mkdir()

    def do_stage(self, number: int, stage: Stage, first: int, on_changing: Callable[[str], None]) -> None:
        self._progress.begin_stage(number)
        keys: set[str] = set()
        outputs: set[str] = set()
        for tasks, stale in rounds(stage, self._ledger):
            for task in tasks:
                _add_new(keys, [task.key])
                names = self._ledger.output_names(task.job)
                if task.job.editable:
                    names = [version for name in names for version in self._ledger.versions(name)]
                _add_new(outputs, names)
            self._progress.planned(len(tasks), len(stale))
            aside, stale = ([task for task in stale if task.job.aside == side] for side in (True, False))
            if stale and number < first:
                raise InputError(
                    f"Stage {number} ({stage.name}) is not up to date, so stage {first} cannot start. "
                    f"Run with --stage {number}; what is up to date is not redone."
                )
            if stale:
                on_changing(stage.name)
                self._do([self._sparing_edits(task) for task in stale])
            if aside:
                self._begin_aside(aside)
            check_not_stopped()
        if number >= first:
            self._check_not_evicted()
            self._ledger.prune(stage.name, keys, outputs)
        self._progress.end_stage(quietly=number < first)

    def join_asides(self) -> None:
        failed: dict[Failure, list[Task]] = defaultdict(list)
        for aside in self._asides:
            self._enter(aside.batch, aside.outcomes.result(), failed)
            aside.close()
        self._asides.clear()
        if failed:
            raise _error_for(failed)

    def close(self) -> None:
        try:
            for aside in self._asides:
                aside.close()
            if self._executor:
                self._executor.close()
        finally:
            with suppress(OSError):  # the journals stay, and say the same
                if self._jobs_under_way or self._asides:
                    self._ledger.read_journals()
                self._ledger.save(self._folder, spent=[self._folder])

    def _sparing_edits(self, task: Task) -> Task:
        """An edited table is renamed and made again. An editable output stays, and the new goes beside it."""
        outputs = dict(task.job.outputs)
        for key, path in task.job.outputs.items():
            name = name_in(task.root, path)
            if task.job.editable and (free := self._ledger.versions(name)[-1]) != name:
                outputs[key] = task.root / free
                self._progress.say(f"{path} was edited, and is kept. The new version is {outputs[key].name}.")
            elif path.suffix == ".csv" and (kept := self._ledger.set_aside(name)):
                self._progress.say(f"{path} was edited, and is made again. Your version is now {kept.name}.")
        return replace(task, job=replace(task.job, outputs=outputs)) if task.job.editable else task

    def _do(self, tasks: list[Task]) -> None:
        failed: dict[Failure, list[Task]] = defaultdict(list)

        def finished(batch: Batch, outcomes: list[Outcome]) -> None:
            self._enter(batch, outcomes, failed)
            for task, outcome in zip(batch, outcomes, strict=True):
                self._progress.finished(task, outcome.message if isinstance(outcome, Failure) else None)

        self._executor = self._executor or self._start_executor()
        self._jobs_under_way = True
        with self._progress.running(tasks):
            self._executor.run(tasks, finished)
        self._jobs_under_way = False
        if failed:
            raise _error_for(failed)

    def _begin_aside(self, tasks: list[Task]) -> None:
        if self._placement.kind != "local" or self._placement.nj == 1:
            self._do(tasks)
            return
        from kaldi_accom.pipeline.local import Aside

        self._asides.append(Aside(tasks, self._folder))
        for task in tasks:
            self._progress.finished(task, None)

    def _enter(self, batch: Batch, outcomes: list[Outcome], failed: dict[Failure, list[Task]]) -> None:
        self._check_not_evicted()
        for task, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Failure):
                failed[outcome].append(task)
                self._ledger.enter_failure(task.key, task.fingerprint, outcome.message)
            else:
                self._ledger.enter(outcome)

    def _start_executor(self) -> Executor:
        if self._placement.kind == "local":
            from kaldi_accom.pipeline.local import LocalExecutor

            return LocalExecutor(self._placement.nj, self._folder)
        from kaldi_accom.pipeline.cluster import ClusterExecutor

        return ClusterExecutor(self._placement, self._ledger, self._folder, self._visible, self._progress.say)

    def _check_not_evicted(self) -> None:
        if not (self._folder / JOURNAL).is_dir():
            raise RunError(
                f"Another run has taken over {self._ledger.root}, or it was deleted. This one stops."
            )


def _add_new(seen: set[str], names: list[str]) -> None:
    for name in names:
        if name in seen:
            raise ValueError(f"{name} is planned twice in one stage.")
        seen.add(name)


def _error_for(failed: dict[Failure, list[Task]]) -> Exception:
    problems = []
    for failure, tasks in sorted(failed.items(), key=lambda item: min(task.key for task in item[1])):
        others = f", and {len(tasks) - 1} more beside it" if len(tasks) > 1 else ""
        problems.append(f"{failure.message}\nLog: {min(task.log for task in tasks)}{others}")
    if all(failure.bad_input for failure in failed):
        return InputError(*problems)
    count = sum(map(len, failed.values()))
    heading = f"{count} job{'s' * (count > 1)} failed. Finished work is kept, and the same command resumes."
    return RunError("\n\n".join([heading, *problems]))
