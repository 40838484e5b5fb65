"""Sections as one HTML page that needs no other file and no network. Users' text is escaped."""

import base64
import hashlib
import re
import zlib
from collections.abc import Collection, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import pandas as pd
from markupsafe import Markup

from kaldi_accom.report.blocks import (
    Block,
    Clip,
    File,
    Piece,
    Speaker,
    Strong,
    Table,
    Text,
    Verdict,
    words_of,
)
from kaldi_accom.report.charts import svg
from kaldi_accom.report.charts.looks import look_of
from kaldi_accom.report.charts.plot import Chart
from kaldi_accom.report.links import link_to, slug
from kaldi_accom.report.tables import records
from kaldi_accom.report.terms import TERMS, terms_in

_TEMPLATES = Path(__file__).parent / "templates"
_OUR_WORDS = ("verdict", "finding", "measure", "feature", "unit", "trouble", "kind")  # columns with terms
_NUMBER = re.compile(r"(-?\d+(\.\d+)?(e[-+]\d+)?%?)?")
Part = tuple[str, Markup]  # a section's heading and HTML


class Page:
    """Turns blocks into HTML, and collects the charts and clips that must be saved beside it."""

    def __init__(self, viewed: Collection[str], files: Mapping[str, str]) -> None:
        """`viewed` are the speakers who have a view, and `files` says where each table is."""
        self.charts: list[Chart] = []
        self.clips: dict[str, Clip] = {}
        self.sources: set[str] = set()  # the tables that it has shown
        self._viewed, self._files = set(viewed), files
        self._linked = self._viewed  # those whom a chart may link to
        self._used: list[str] = []  # terms, since any were last explained
        self._explained: set[str] = set()
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_TEMPLATES),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._environment.globals |= {"svg": svg, "link_to": link_to, "slug": slug, "packed": _packed}
        self._macros: Any = self._environment.get_template("blocks.html").module

    def parts(self, sections: Iterable[tuple[str, Iterable[Block]]], speaker: str = "") -> list[Part]:
        """Those of the study or of a speaker's view, which is opened alone and so explains its own terms."""
        self._linked = self._viewed - {speaker}
        self._explained.clear()
        made = ((heading, self._section(blocks)) for heading, blocks in sections)
        return [(heading, Markup(html)) for heading, html in made if html]

    def whole(self, **values: Any) -> str:
        script, style = ((_TEMPLATES / f"page.{kind}").read_text("utf-8") for kind in ("js", "css"))
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        template = self._environment.get_template("page.html")
        return template.render(script=script, style=style, digest=digest, **values)

    def _section(self, blocks: Iterable[Block]) -> str:
        """New terms are explained before the next heading."""
        parts = []
        for block in blocks:
            if not isinstance(block, Text):
                parts.append(self._chart(block) if isinstance(block, Chart) else self._table(block))
                continue
            inner = "".join(map(self._piece, block.pieces))
            if block.style == "heading":
                parts += [self._terms(), f"<h3>{inner}</h3>"]
            else:
                parts.append(f'<p class="{block.style}">{inner}</p>')
            self._note(*(words_of(piece) for piece in block.pieces if not isinstance(piece, Speaker | File)))
        return "\n".join(filter(None, [*parts, self._terms()]))

    def _note(self, *texts: str) -> None:
        for text in texts:
            self._used += terms_in(text)

    def _terms(self) -> str:
        new = [term for term in dict.fromkeys(self._used) if term not in self._explained]
        self._explained.update(new)
        self._used.clear()
        entries = "".join(
            f"<div><dt>{term}</dt> <dd>{escape(TERMS[term][1], False)}</dd></div>" for term in new
        )
        return f'<dl class="terms">{entries}</dl>' if new else ""

    def _piece(self, piece: Piece) -> str:
        text = escape(words_of(piece), quote=False)
        if isinstance(piece, str):
            return text
        if isinstance(piece, Speaker) and piece.text in self._viewed:
            return f'<a href="{link_to(piece.text)}">{text}</a>'
        if isinstance(piece, Strong):
            return f"<strong>{text}</strong>"
        if isinstance(piece, Verdict):
            return f'<span class="verdict">{svg.key(look_of(piece.text))}{text}</span>'
        if isinstance(piece, Clip):
            self.clips[piece.file] = piece
            return f'<a class="clip" href="{quote(piece.file)}">{text}</a>'
        return f'<a href="{quote(piece.path)}">{text}</a>' if isinstance(piece, File) else text

    def _chart(self, chart: Chart) -> str:
        if not chart.panels:
            return ""
        for panel in chart.panels:
            panel.markers, panel.labels = self._unlinked(panel.markers), self._unlinked(panel.labels)
        if chart.name:
            self.charts.append(chart)
        titles = dict.fromkeys(
            title for own in chart.panels for title in (own.title, own.x_title, own.y_title)
        )
        self._note(*titles, *chart.legend.values(), chart.caption)
        return self._macros.chart(chart)

    def _unlinked(self, marks: list[Any]) -> list[Any]:
        """Nothing may link to a view that the page lacks, or to the view in which it stands."""
        return [m._replace(speaker="") if m.speaker and m.speaker not in self._linked else m for m in marks]

    def _table(self, table: Table) -> str:
        rows = table.rows[: table.most]
        if isinstance(rows, pd.DataFrame):
            rows = records(rows[rows.columns.intersection([column.key for column in table.columns])])
        headings, columns, words = [], [], [table.caption]
        for key, heading, shown in table.columns:
            cells = [shown(row[key]) if key in row else "" for row in rows]
            if any(cells):
                texts = dict.fromkeys(map(words_of, cells))
                kind = _kind_of(texts)
                start = f'<td class="{kind}">' if kind else "<td>"
                headings.append((heading, kind))
                columns.append([start + self._piece(cell) for cell in cells])
                words += [heading, *(texts if key in _OUR_WORDS else ())]
        self.sources.add(table.source)
        if not columns:
            return ""
        self._note(*words)
        body = Markup("".join(f"<tr>{''.join(cells)}\n" for cells in zip(*columns, strict=True)))
        return self._macros.table(table, headings, body, len(rows), self._files.get(table.source, ""))


def _kind_of(texts: Collection[str]) -> str:
    """A column's class, which says how it sorts and where its cells may break."""
    if all(map(_NUMBER.fullmatch, texts)):
        return "number"
    if max(map(len, texts)) > 28:
        return "prose"
    return "long" if any(len(word) > 12 for text in texts for word in text.split()) else ""


def _packed(html: str) -> str:
    """Hundreds of views would make the page slow to open, and too large to mail."""
    return base64.b64encode(zlib.compress(html.encode())).decode()
