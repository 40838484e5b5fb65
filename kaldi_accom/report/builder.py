"""The one report builder. The tables that a study has decide which sections it gets."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from kaldi_accom import __version__
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.report.blocks import Block, Section
from kaldi_accom.report.findings import Findings
from kaldi_accom.report.moves import TELLING, moves, ranked
from kaldi_accom.report.page import Page
from kaldi_accom.report.sections import SECTIONS, files
from kaldi_accom.report.sections.quality import troubled
from kaldi_accom.report.tables import Tables, by_p

MOST_VIEWS, MOST_PRINTED = 400, 24  # speakers


def write(outputs: Outputs, findings: Findings) -> None:
    """Writes the page, and a description of the figures and clips that it links to."""
    tables = Tables(findings)
    tables.viewed = _by_interest(tables)[:MOST_VIEWS]
    page = Page(tables.viewed, files.places(findings))
    sections = [section for section in SECTIONS if all(name in tables for name in section.needs)]
    parts = page.parts(_parts(tables, sections, page))
    viewed = [name for name in tables.speakers if name in tables.viewed]  # in the sheet's order
    views = {name: page.parts(_parts_on(name, tables, sections), name) for name in viewed}
    html = page.whole(
        title=findings.question,
        study=findings.study,
        corpus=_corpus(tables),
        date=date.today(),
        version=__version__,
        sections=parts,
        views=views,
        printed=set(tables.viewed[:MOST_PRINTED]),
        n_speakers=len(tables.speakers),
    )
    outputs["page"].write_text(html, encoding="utf-8")
    attachments = {"charts": page.charts, "clips": [clip._asdict() for clip in page.clips.values()]}
    outputs["attachments"].write_text(json.dumps(attachments, default=vars))


def _parts(tables: Tables, sections: list[Section], page: Page) -> Iterator[tuple[str, Iterable[Block]]]:
    yield from ((own.heading, own.of_study(tables)) for own in sections if own.of_study)
    yield "Further tables", files.further(tables, page.sources)
    yield "Files", files.listed(tables.findings, page.charts)


def _parts_on(speaker: str, tables: Tables, sections: list[Section]) -> Iterator[tuple[str, Iterable[Block]]]:
    for section in sections:
        if section.of_speaker:
            yield section.speaker_heading or section.heading, section.of_speaker(tables, speaker)


def _by_interest(tables: Tables) -> list[str]:
    """Speakers with a finding or a drift, then those with a poor recording, then the rest."""
    telling = []
    if "trends" in tables:
        tests = ranked(by_p(tables.once(moves)))
        telling = tests.loc[tests["verdict"].isin(TELLING), "speaker"].tolist()
    poor = tables.once(troubled)["speaker"].tolist() if "quality" in tables else []
    return list(dict.fromkeys([*telling, *poor, *tables.speakers]))


def _corpus(tables: Tables) -> str:
    """The sheet and its folder. A page that is shared should not give away the whole path."""
    sheet = Path(tables.findings.sheet)
    audio = next(filter(None, tables["tracks"]["audio"]), "")
    made_here = tables.findings.tables["tracks"].parent.parent in sheet.parents
    return Path(audio).parent.name if made_here and audio else f"{sheet.parent.name}/{sheet.name}"
