"""The report as studies grow: its CPU time, its size, and how long Chromium takes to open it.

The large studies are the synthetic dialogue demo's tables, repeated under other names.
"""

import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.measure import Row
from kaldi_accom.corpus.simulation import simulate
from kaldi_accom.formats.tables import read_table, write_parts
from kaldi_accom.report import builder, clips
from kaldi_accom.report.charts import saved
from kaldi_accom.report.findings import Findings
from kaldi_accom.report.plan import figure_files
from kaldi_accom.runner import reopen, run

_NAMES = ["pair", "speaker", "partner", "stranger", "leader", "follower", "moved_more", "track", "id"]
_AT_ONCE = 25  # copies


def rows(scratch: Path) -> Iterator[Row]:
    run("dialogue", simulate(scratch / "corpus"), scratch / "exp", stop_stage=4)
    findings = reopen(scratch / "exp").findings()
    pairs = read_table(findings.tables["tracks"])["pair"].nunique()
    for copies in (1, 200 // pairs, 2000 // pairs):
        folder, name = scratch / str(copies), f"report on {copies * pairs:,} pairs"
        seconds = build(enlarged(findings, copies, folder), folder)
        yield Row(
            f"{name}, CPU time",
            seconds,
            2 if copies == 1 else 15,
            "page, figures and clips",
            " s",
            at_most=True,
        )
        page = folder / "index.html"
        yield Row(f"{name}, size", page.stat().st_size / 1e6, 8, "index.html", " MB", at_most=True)
        if browser := shutil.which("chromium"):
            yield Row(
                f"{name}, opening", _opening(page, browser), 2, "Chromium, best of three", " s", at_most=True
            )


def enlarged(findings: Findings, copies: int, folder: Path) -> Findings:
    folder.mkdir(parents=True)
    tables = dict(findings.tables)
    for name, path in findings.tables.items():
        table = read_table(path)
        if "pair" in table:
            tables[name] = folder / path.name
            batches = (range(first, min(first + _AT_ONCE, copies)) for first in range(0, copies, _AT_ONCE))
            write_parts((_repeated(table, batch) for batch in batches), tables[name])
    return replace(findings, tables=tables)


def _repeated(table: pd.DataFrame, copies: range) -> pd.DataFrame:
    rows = pd.concat([table] * len(copies), ignore_index=True)
    ends = pd.Series([f"-{copy}" for copy in copies]).repeat(len(table)).reset_index(drop=True)
    named = table.columns.intersection(_NAMES) if len(table) else []
    return rows.assign(**{key: rows[key].where(rows[key] == "", rows[key] + ends) for key in named})


def build(findings: Findings, folder: Path) -> float:
    """Does the report's three jobs, and gives their CPU time."""
    started, attachments = time.process_time(), folder / "attachments.json"
    builder.write({"page": folder / "index.html", "attachments": attachments}, findings)
    listed = json.loads(attachments.read_bytes())
    names = figure_files(chart["name"] for chart in listed["charts"])
    saved.save({name: folder / name for name in names}, attachments)
    (folder / "clips").mkdir(exist_ok=True)
    clips.cut({clip["file"]: folder / clip["file"] for clip in listed["clips"]}, listed["clips"])
    return time.process_time() - started


def _opening(page: Path, browser: str) -> float:
    """The CPU time of the page's process until it is drawn. A busy computer leaves that alone."""
    from playwright.sync_api import sync_playwright

    times = []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser)
        for _ in range(3):
            tab = chromium.new_page()
            tab.goto(page.as_uri())
            tab.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
            session = tab.context.new_cdp_session(tab)
            session.send("Performance.enable")
            metrics = session.send("Performance.getMetrics")["metrics"]
            times += [metric["value"] for metric in metrics if metric["name"] == "ProcessTime"]
            tab.close()
    return min(times)
