import ast
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pydantic
import pytest

from kaldi_accom.errors import InputError
from kaldi_accom.pipeline import code, ledger
from kaldi_accom.pipeline.jobs import Job, Stage
from kaldi_accom.pipeline.run import run_stages
from kaldi_accom.pipeline.tasks import Task, make_batches
from tests.pipeline.processes import ENVIRONMENT, contents, litter


def copying(sources, root):
    jobs = [
        Job(str(n), "tests.pipeline.toys:copy", {"source": source}, {"copy": root / "data" / str(n)})
        for n, source in enumerate(sources)
    ]
    return [Stage("copy", [lambda: jobs])]


def test_only_what_depends_on_a_change_is_redone(toy):
    assert toy.run() == ["a", "b", "c"]
    assert (toy.total(), toy.run()) == (12, [])
    toy.write(b="eleven", d="new")
    assert toy.states() == ["stale", "stale"]
    assert (toy.run(), toy.total()) == (["b", "d"], 16)
    assert (toy.run(suffix="!"), toy.total()) == (["a", "b", "c", "d"], 20)
    assert not litter(toy.root)


@pytest.mark.parametrize(("seed", "nj"), [(0, 1), (1, 1), (2, 2)])
def test_a_job_waits_for_what_it_is_given_within_a_step(tmp_path, seed, nj):
    rng, root = random.Random(seed), tmp_path / "exp"
    sources = [tmp_path / name for name in "abc"]
    given = {}
    for number in range(15):
        given[root / "work" / str(number)] = rng.sample([*sources, *given], 2)
    # Costly jobs start first, so without the waiting each would run before those that it needs.
    jobs = [
        Job(path.name, "tests.pipeline.toys:total", {"parts": parts}, {"total": path}, cost=int(path.name))
        for path, parts in given.items()
    ]
    values = dict.fromkeys(sources, 1)
    for changed in sources:
        values[changed] = rng.randrange(2, 1000)
        for source in sources:
            source.write_text(str(values[source]))
        run_stages([Stage("add", [lambda: jobs])], root, nj=nj)
        for path, parts in given.items():
            values[path] = sum(values[part] for part in parts)
            assert int(path.read_text()) == values[path]


def test_an_identical_output_leaves_later_jobs_alone(toy):
    toy.run()
    log = toy.root / "log" / "count" / "a.log"
    log.unlink()
    toy.write(a="ONE", b="three")
    assert toy.run() == ["a"]
    assert not log.exists()


@pytest.mark.parametrize(
    "harm", [Path.unlink, lambda path: path.write_text(""), lambda path: path.write_text("TWO")]
)
def test_a_lost_or_damaged_output_is_remade(toy, harm):
    toy.run()
    output = toy.root / "data" / "a.txt"
    harm(output)
    assert (toy.run(), output.read_text()) == (["a"], "ONE")


def test_a_copied_experiment_is_up_to_date(toy):
    toy.run()
    toy.root = shutil.copytree(toy.root, toy.root.with_name("copy"), copy_function=shutil.copy)
    assert toy.run() == []


def test_code_and_libraries_redo_only_the_jobs_that_use_them(tmp_path):
    files = {
        "lab/__init__.py": "",
        "lab/shared.py": "def write(outputs):\n    import numbers_library\n    outputs['a'].touch()",
        "lab/frames.py": "from .shared import (\n    write,\n)",
        "lab/page/__init__.py": "def write(outputs):\n    outputs['a'].touch()",
        "lab/page/templates/page.html": "",
        "site-packages/numbers_library.py": "",
        "site-packages/numbers_library-1.0.dist-info/METADATA": "",
        "study.py": "from pathlib import Path\n"
        "from kaldi_accom.pipeline.run import run_stages\n"
        "from kaldi_accom.pipeline.jobs import Job, Stage\n"
        "import sys; sys.path.append('site-packages'); root = Path('exp').resolve()\n"
        "jobs = [Job(n, f'lab.{n}:write', {}, {'a': root / n}) for n in ('frames', 'page')]\n"
        "run_stages([Stage(j.name, [lambda j=j: [j]]) for j in jobs], root, nj=1, on_stage_changing=print)",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def redone(edited=None):
        if edited:
            (tmp_path / edited).write_text(files[edited] + "\nCHANGED = 1")
        words = [sys.executable, "study.py"]
        return subprocess.check_output(words, cwd=tmp_path, env=ENVIRONMENT, text=True).split()

    assert (redone(), redone()) == (["frames", "page"], [])
    assert (redone("lab/shared.py"), redone("lab/page/templates/page.html")) == (["frames"], ["page"])
    installed = tmp_path / "site-packages" / "numbers_library-1.0.dist-info"
    installed.rename(installed.with_name("numbers_library-1.1.dist-info"))
    assert redone() == ["frames"]


def test_the_imports_that_are_found_are_those_in_the_products_source():
    for file in Path(code.__file__).parents[1].rglob("*.py"):
        source = file.read_text()
        body = [node for node in ast.parse(source).body if not isinstance(node, ast.If)]
        imported = {
            f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            for statement in body
            for node in ast.walk(statement)
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }
        assert imported <= set(code._names_used(source, "kaldi_accom")), file


@pytest.mark.parametrize("record", [None, "{}", "[]", "null", '{"format": 1, "outputs": {"a": 1}}', "{"])
def test_with_no_record_orphans_still_go_and_a_users_files_stay(toy, record):
    toy.run()
    (toy.root / "data" / "notes.txt").write_text("mine")
    (toy.root / "data" / "b.txt").write_text("edited")
    if record:
        (toy.root / ".pipeline" / "ledger.json").write_text(record)
    else:
        shutil.rmtree(toy.root / ".pipeline")
    assert toy.states() == ["stale", "stale"]
    (toy.corpus / "a.txt").unlink()
    (toy.corpus / "b.txt").unlink()
    assert (toy.run(), toy.total()) == (["c"], 4)
    assert set(contents(toy.root, "log/shout")) == {"log/shout/c.log"}
    assert set(contents(toy.root, "data", "work")) == {
        "data/b.txt",
        "data/c.txt",
        "data/notes.txt",
        "work/c.txt",
    }


def test_a_persons_edits_survive(tmp_path):
    source, root = tmp_path / "source", tmp_path / "exp"
    grid, table = root / "results" / "a.TextGrid", root / "results" / "t.csv"
    jobs = [
        Job(path.stem, "tests.pipeline.toys:copy", {"source": source}, {"copy": path}, editable=path == grid)
        for path in (grid, table)
    ]

    def run(text):
        source.write_text(text)
        run_stages([Stage("copy", [lambda: jobs])], root, nj=1)
        return {path.name: path.read_text() for path in grid.parent.iterdir()}

    run("1")
    grid.write_text("mine")
    table.write_text("my column")
    kept = {"a.TextGrid": "mine", "t.edited.csv": "my column"}
    assert run("1") == kept | {"t.csv": "1"}
    assert run("2") == run("2") == kept | {"t.csv": "2", "a.new.TextGrid": "2"}
    (root / ".pipeline" / "ledger.json").unlink()
    assert run("3") == kept | {"t.csv": "3", "a.new.TextGrid": "3"}
    grid.unlink()
    assert run("3") == {"a.TextGrid": "3", "t.csv": "3", "t.edited.csv": "my column"}


def test_a_later_format_is_refused(toy):
    toy.run()
    (toy.root / ".pipeline" / "ledger.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="format version 2"):
        toy.run()
    assert not litter(toy.root)


@pytest.mark.parametrize("size", [10, 2_000_000])
def test_a_replacement_with_the_same_size_and_date_is_noticed(tmp_path, monkeypatch, size):
    monkeypatch.setattr(ledger, "_SETTLED_NS", 0)
    audio, other, root = tmp_path / "audio", tmp_path / "other", tmp_path / "exp"
    audio.write_bytes(b"a" * size)
    run_stages(copying([audio], root), root, nj=1)
    other.write_bytes(b"b" * size)
    shutil.copystat(audio, other)
    changed = audio.stat().st_ctime_ns
    while audio.stat().st_ctime_ns == changed:  # until the filesystem's clock ticks
        shutil.copy2(other, audio)
    run_stages(copying([audio], root), root, nj=1)
    assert (root / "data" / "0").read_bytes()[:1] == b"b"


def test_a_shared_input_is_read_once_and_big_audio_never(tmp_path, monkeypatch):
    small, big, root = tmp_path / "small", tmp_path / "big", tmp_path / "exp"
    small.write_bytes(b"text")
    big.write_bytes(bytes(2_000_000))
    read, digest = [], ledger._digest
    monkeypatch.setattr(ledger, "_SETTLED_NS", 0)
    monkeypatch.setattr(ledger, "_digest", lambda path: read.append(path) or digest(path))
    run_stages(copying([small, big] * 3, root), root, nj=1)
    assert [path for path in read if root not in path.parents] == [small]
    read.clear()
    run_stages(copying([small, big] * 3, root), root, nj=1)
    assert read == []


def test_different_arguments_have_different_fingerprints(tmp_path):
    @dataclass
    class Settings:
        value: object

    class Model(pydantic.BaseModel, frozen=True):
        value: object

    values = [1, 1.0, True, "1", None, [1], [[1]], [1, 2], [2, 1], {"1": 2}, {1: 2}, {(1, 2): 3}, Path("1")]
    values += [kind(value=value) for value in values for kind in (Settings, Model)]
    book = ledger.Ledger(tmp_path)
    assert len({book.fingerprint(Job("j", "f", {"x": value}, {})) for value in values}) == len(values)
    with pytest.raises(TypeError, match="cannot hold"):
        book.fingerprint(Job("j", "f", {"x": object()}, {}))


def test_what_is_no_longer_planned_goes_but_a_users_files_stay(toy):
    toy.run()
    (toy.root / "data" / "notes.txt").write_text("mine")
    (toy.root / "data" / "b.txt").write_text("edited")
    (toy.corpus / "a.txt").unlink()
    (toy.corpus / "b.txt").unlink()
    assert (toy.run(), toy.total()) == ([], 4)
    assert set(contents(toy.root, "data")) == {"data/b.txt", "data/c.txt", "data/notes.txt"}
    assert set(contents(toy.root, "work", "log/shout")) == {"work/c.txt", "log/shout/c.log"}


def test_stages_before_the_first_must_be_up_to_date(toy):
    toy.run(last=0)
    assert toy.states() == ["done", "not run"]
    toy.run(first=1)
    toy.write(a="changed")
    with pytest.raises(InputError, match="--stage 0"):
        toy.run(first=1, on_locked=lambda: pytest.fail("a refused run must record nothing"))
    assert toy.total() == 12


def test_an_unchanged_rerun_starts_nothing(toy):
    toy.run()
    words = ["-X", "importtime", "-m", "tests.pipeline.toys", toy.corpus, toy.root, "2"]
    done = subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, env=ENVIRONMENT, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "kaldi_accom.pipeline.run" in imported
    assert not imported & {"dask", "kaldi_accom.pipeline.worker", "numpy"}


@pytest.mark.parametrize("seed", range(5))
def test_batches_keep_every_worker_busy(seed):
    rng = random.Random(seed)
    costs = [rng.uniform(5, 60) for _ in range(3000)] + [10_800.0] * 3
    rng.shuffle(costs)
    tasks = [Task("s", Job(str(n), "f", {}, {}, cost), "", Path()) for n, cost in enumerate(costs)]
    batches = make_batches(tasks, workers=8)
    assert sorted(task.key for batch in batches for task in batch) == sorted(task.key for task in tasks)
    assert len(batches) < len(tasks) / 10
    loads = [0.0] * 8
    for batch in batches:
        loads[loads.index(min(loads))] += sum(task.job.cost for task in batch)
    assert max(loads) < 1.01 * sum(costs) / 8
