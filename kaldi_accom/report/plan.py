"""The report's jobs: the page, and then the figures and clips that it links to."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from kaldi_accom.pipeline.jobs import Job, Step
from kaldi_accom.report.findings import Findings


def figure_files(charts: Iterable[str]) -> list[str]:
    return [f"{name}.{kind}" for name in charts for kind in ("pdf", "svg", "png")]


def report_steps(findings: Callable[[], Findings], root: Path) -> list[Step]:
    folder, attachments = root / "report", root / "work" / "report" / "attachments.json"

    def page() -> Iterator[Job]:
        outputs = {"page": folder / "index.html", "attachments": attachments}
        yield Job("report", "kaldi_accom.report.builder:write", {"findings": findings()}, outputs)

    def files() -> Iterator[Job]:
        listed = json.loads(attachments.read_bytes())
        figures = figure_files(chart["name"] for chart in listed["charts"])
        if outputs := {name: folder / name for name in figures}:
            yield Job(
                "figures", "kaldi_accom.report.charts.saved:save", {"attachments": attachments}, outputs
            )
        if outputs := {clip["file"]: folder / clip["file"] for clip in listed["clips"]}:
            clips = [clip | {"audio": Path(clip["audio"])} for clip in listed["clips"]]
            yield Job("clips", "kaldi_accom.report.clips:cut", {"clips": clips}, outputs)

    return [page, files]
