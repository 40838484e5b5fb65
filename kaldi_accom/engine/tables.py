"""Gathering tables from their parts, and publishing them."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.tracks import NAMES
from kaldi_accom.formats.tables import open_table, read_arrow, write_csv, write_parts, write_table
from kaldi_accom.inference.columns import COVARIATE, plain_names
from kaldi_accom.pipeline.jobs import Job, Outputs

_BATCH_ROWS = 100_000


def gather_job(name: str, parts: Iterable[Path], target: Path, covariates: Path | None = None) -> Job:
    """Joins Parquet tables with the same columns, without holding them all. It can add the covariates."""
    arguments = {"parts": list(parts), "covariates": covariates}
    return Job(f"gather-{name}", f"{__name__}:gather", arguments, {"table": target})


def gather_jobs(exp: Experiment, tables: Iterable[str], names: Sequence[str]) -> Iterator[Job]:
    """Makes each table from the `exp.table_parts` of these names, in their order."""
    for table in tables:
        yield gather_job(table, (exp.work_file(table, name) for name in names), exp.table_file(table))


def publish_jobs(exp: Experiment, names: Sequence[str]) -> Iterator[Job]:
    """Copies `exp.table_file(NAME)` to `results/NAME.csv`."""
    for name, table in exp.table_files(*names).items():
        outputs = {"csv": exp.root / "results" / f"{name}.csv"}
        yield Job(f"publish-{name}", f"{__name__}:publish", {"table": table}, outputs)


def index_jobs(exp: Experiment) -> Iterator[Job]:
    """With ark stores, they write `features/feats.scp`."""
    if exp.settings.store == "ark":
        arks = {name: exp.features_file(name) for name in sorted(exp.batches)}
        for name, ark in arks.items():
            arguments, outputs = {"ark": ark, "location": str(ark)}, {"scp": ark.with_suffix(".scp")}
            yield Job(f"index-{name}", "kaldi_accom.frames.store:write_scp", arguments, outputs)
        parts = [ark.with_suffix(".scp") for ark in arks.values()]
        target = exp.root / "features" / "feats.scp"
        yield Job("index", f"{__name__}:concatenate", {"parts": parts}, {"text": target})


def gather(outputs: Outputs, parts: Sequence[Path], covariates: Path | None = None) -> None:
    def batches() -> Iterable[pa.Table]:
        held: list[pa.Table] = []
        rows, written = 0, False
        for part in parts:
            table = read_arrow(part)
            if len(table):  # pandas leaves an empty table's columns untyped
                held.append(table)
                rows += len(table)
            if rows >= _BATCH_ROWS:
                yield pa.concat_tables(held, promote_options="permissive")
                held, rows, written = [], 0, True
        if held or not written:
            yield pa.concat_tables(held or [table], promote_options="permissive")

    known = read_arrow(covariates) if covariates else None
    write_parts((_with_covariates(batch, known) if known else batch for batch in batches()), outputs["table"])


def write_covariates(outputs: Outputs, rows: Sequence[tuple[str, str, str, Mapping[str, str]]]) -> None:
    """A row for each pair, interaction and speaker. The sheet's own columns are marked with COVARIATE."""
    from kaldi_accom.corpus.covariates import typed_covariates

    table = typed_covariates({str(number): row[3] for number, row in enumerate(rows)}).add_prefix(COVARIATE)
    table = table.assign(**{name: [row[place] for row in rows] for place, name in enumerate(NAMES)})
    write_table(table, outputs["covariates"])


def _with_covariates(table: pa.Table, covariates: pa.Table) -> pa.Table:
    import pyarrow.compute as pc

    keys = (
        pc.binary_join_element_wise(*(own[n].cast(pa.string()) for n in NAMES), "\0")
        for own in (table, covariates)
    )
    own = covariates.drop_columns(NAMES).take(pc.index_in(next(keys), next(keys).combine_chunks()))
    names = plain_names([*table.column_names, *own.column_names])
    return pa.Table.from_arrays([*table.columns, *own.columns], names)


def publish(outputs: Outputs, table: Path) -> None:
    with open_table(table) as file:
        batches = file.iter_batches(_BATCH_ROWS) if file.metadata.num_rows else [file.read()]
        write_csv((batch.to_pandas() for batch in batches), outputs["csv"])


def concatenate(outputs: Outputs, parts: Sequence[Path]) -> None:
    with outputs["text"].open("wb") as whole:
        for part in parts:
            with part.open("rb") as file:
                shutil.copyfileobj(file, whole)
