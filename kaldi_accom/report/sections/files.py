"""The end of every page: the tables that no section knows, and a link to each file."""

from collections.abc import Collection, Iterator, Sequence

from kaldi_accom.report.blocks import Block, Column, File, Table, Text
from kaldi_accom.report.charts.plot import Chart
from kaldi_accom.report.columns import columns_for
from kaldi_accom.report.findings import Findings
from kaldi_accom.report.plan import figure_files
from kaldi_accom.report.tables import Tables
from kaldi_accom.report.wording import in_words

_KNOWN = {column.key: column for column in columns_for("speaker partner interaction verdict")}
# These have a row for each word, turn or stranger, which is more than a page can use.
_TOO_LONG = ("excluded", "non_partners", "turn_taking", "word_distances")


def places(findings: Findings) -> dict[str, str]:
    """Each table's file in the experiment."""
    large = {name: path.name for name, path in findings.tables.items() if path.parent.name == "results"}
    files = {name: f"{name}.csv" for name in findings.published} | large
    return {name: f"results/{file}" for name, file in files.items()}


def further(tables: Tables, shown: Collection[str]) -> Iterator[Block]:
    """Such as those of an analysis from outside the package."""
    for name in tables.findings.published:
        if not (name in shown or name in _TOO_LONG or tables.was_read(name)):
            columns = [_KNOWN.get(key, Column(key, in_words(key))) for key in tables[name]]
            yield Table(in_words(name).capitalize(), tables[name], columns, name, folded=True)


def listed(findings: Findings, charts: Sequence[Chart]) -> Iterator[Block]:
    tables = [File(f"../{path}", path.removeprefix("results/")) for path in sorted(places(findings).values())]
    figures = [File(file, file) for file in figure_files(chart.name for chart in charts)]
    yield Text("These links work while the page is in its experiment's folder.", style="note")
    yield Text("Tables: ", *_spaced(tables))
    if figures:
        yield Text("Figures, as vector drawings and at 300 dpi: ", *_spaced(figures))
    yield Text("Every setting and version: ", File("../settings.json", "settings.json"))


def _spaced(files: Sequence[File]) -> list[str | File]:
    return [piece for file in files for piece in (", ", file)][1:]
