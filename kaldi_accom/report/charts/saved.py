"""The job that saves charts as SVG, as PDF and as PNG at 300 dpi.

It draws straight on matplotlib's renderers. Axes would lay everything out again, at several times the cost.
"""

import base64
import io
import json
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from PIL import Image

from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.report.charts import svg
from kaldi_accom.report.charts.fonts import families_for
from kaldi_accom.report.charts.looks import FONT_SIZE, INK
from kaldi_accom.report.charts.plot import Chart, Panel
from kaldi_accom.report.charts.sheet import WIDTH, Sheet

DPI = 300
_PER_INCH = 96  # pixels of the page
_BEFORE = {"start": 0, "middle": 0.5, "end": 1}  # the share of a text that stands before its place


def save(outputs: Outputs, attachments: Path) -> None:
    described = json.loads(attachments.read_bytes())["charts"]
    charts = [Chart(**own | {"panels": [Panel(**panel) for panel in own["panels"]]}) for own in described]
    save_charts(outputs, charts)


def save_charts(outputs: Outputs, charts: list[Chart]) -> None:
    """The key of each output is a chart's name and a format, such as "answer.pdf"."""
    sheets = {chart.name: Sheet(chart) for chart in charts}
    families = tuple(families_for(text for sheet in sheets.values() for _, _, text, *_ in sheet.texts))
    with matplotlib.rc_context({"savefig.bbox": None}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `families_for` has said so
        for file, path in outputs.items():
            name, kind = file.rsplit(".", 1)
            _save(sheets[name], kind, path, families)


def _save(sheet: Sheet, kind: str, path: Path, families: tuple[str, ...]) -> None:
    if kind == "svg":
        path.write_text(svg.standalone(sheet), encoding="utf-8")
        return
    figure = Figure((WIDTH / _PER_INCH, sheet.height / _PER_INCH), DPI, facecolor="white")
    figure.add_artist(_Drawing(sheet, families))
    if kind == "pdf":
        figure.savefig(path, format="pdf", metadata={"CreationDate": None})
    else:
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        pixels.save(path, "png", dpi=(DPI, DPI), compress_level=1)


class _Drawing(Artist):
    def __init__(self, sheet: Sheet, families: tuple[str, ...]) -> None:
        super().__init__()
        self.sheet, self.families = sheet, families

    def draw(self, renderer: Any) -> None:
        scale = renderer.points_to_pixels(72 / _PER_INCH)
        upright = Affine2D().translate(0, -self.sheet.height).scale(scale, -scale)
        pen = renderer.new_gc()
        for image, left, top, width, height in self.sheet.images:
            size = np.rint(np.multiply((width, height), scale * renderer.get_image_magnification()))
            pixels = Image.open(io.BytesIO(base64.b64decode(image))).convert("RGBA")
            pixels = pixels.resize(tuple(size.astype(int)), Image.Resampling.NEAREST)
            renderer.draw_image(pen, *upright.transform((left, top + height)), np.array(pixels)[::-1].copy())
        for look, lines in self.sheet.shapes:
            pen.set_foreground(INK if look.stroke == "none" else look.stroke)
            pen.set_linewidth(0 if look.stroke == "none" else look.width * 72 / _PER_INCH)
            pen.set_dashes(0, [length * 72 / _PER_INCH for length in look.dashes] or None)
            filled = look.fill != "none"
            outlines = [Outline([*line, line[0]], closed=True) if filled else Outline(line) for line in lines]
            renderer.draw_path(
                pen, Outline.make_compound_path(*outlines), upright, to_rgba(look.fill) if filled else None
            )
        pen.set_linewidth(0)
        for x, y, text, anchor, bold in self.sheet.texts:
            outline, width = _lettering(text, self.families, bold)
            start = upright.transform((x - width * _BEFORE[anchor], y + 0.35 * FONT_SIZE))
            renderer.draw_path(pen, outline, Affine2D().scale(scale).translate(*start), to_rgba(INK))
        pen.restore()


@lru_cache(maxsize=2048)
def _lettering(text: str, families: tuple[str, ...], bold: bool) -> tuple[Outline, float]:
    """Outlines, and their width. Embedding fonts would double the job's time; the SVG keeps the text."""
    font = FontProperties(family=list(families), weight="bold" if bold else "normal")
    points, codes = text_to_path.get_text_path(font, text)
    points = np.reshape(points, (-1, 2)) * 0.92 * FONT_SIZE / text_to_path.FONT_SCALE
    return Outline(points, np.asarray(codes, Outline.code_type)), points[:, 0].max(initial=0)
