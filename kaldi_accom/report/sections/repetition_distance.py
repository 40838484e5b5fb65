"""The distance that the repetition study learnt, and an example of it at work."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from kaldi_accom.names import listed
from kaldi_accom.report.blocks import Block, Section, Text
from kaldi_accom.report.charts.axis import Axis, short
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.report.tables import Row, Tables, records, spread
from kaldi_accom.report.wording import fixed, percent, plain, with_interval

_MOST_POINTS, _LEFT = 400, 72
_ABOVE_BANDS = {"change": 1.5, "|change|": 5.5, "entropy": 8, "voicing": 10.2}  # in an auditory vector


def _of_study(tables: Tables) -> Iterator[Block]:
    row, sets = records(tables["classifier"])[0], tables["speaker_sets"].groupby("set")["speaker"].agg(listed)
    origin = f"trained on {sets['train']}" if "train" in sets else "saved by an earlier study"
    text = f"The distance was {origin}. "
    text += f"It keeps {row['rank']} of the {row['vector']} vector's {row['dimensions']} dimensions. "
    if row["n_differences"]:
        accuracy = with_interval(row, "{:.1%}".format, key="accuracy")
        text += (
            f"On {sets['test']}, its classifier tells aligned from misaligned frames with an accuracy of "
            f"{accuracy}, and {row['accuracy_reduced']:.1%} with only those dimensions. Chance is 50%, and "
            "the paper has 83% and 80.7%."
        )
    else:
        text += "Its accuracy is unknown: the test speakers have no long enough pair of one text."
    yield Text(text)
    panel = _eigenvalues(tables["eigenvalues"]["eigenvalue"].to_numpy(), row["rank"])
    legend = {"dark-bar": "kept", "light-bar": "dropped"}
    yield Chart("eigenvalues", "The eigenvalues of the classifier's matrix.", [panel], legend)
    first, second = records(tables["example"])
    caption = "The paper's Figure 1: an utterance and its vectors. Darker is larger."
    panels = [_waveform(first)] if Path(first["audio"]).is_file() else []
    panels.append(_vectors(first, tables["example_frames"], tables["tracks"]["sample_rate"].min()))
    yield Chart("vector", caption, panels, panel_width=680)
    caption = f"The paper's Figure 2: its distance from {_described(second)}, along their alignment."
    legend = {"line": "distance", "second-line": f"root mean square, {fixed(first['distance'])}"}
    yield Chart("curve", caption, [_curve(first, tables["example_curve"])], legend)


def _described(utterance: Row) -> str:
    return (
        f"{short(utterance['speaker'])}, “{short(utterance['text'], 140)}”, {short(utterance['condition'])}"
    )


def _eigenvalues(values: np.ndarray, rank: int) -> Plot:
    shares = values / values[0]
    across = Axis.numbers([len(shares)], "eigenvalue, in falling order")
    plot = Plot(across, Axis.numbers(shares, "share of the largest", percent=True), height=140)
    for number, share in enumerate(shares, 1):
        look = "dark-bar" if number <= rank else "light-bar"
        plot.bar(number, 0.8, share, look, f"Eigenvalue {number}: {percent(share)}")
    return plot


def _waveform(utterance: Row) -> Plot:
    from kaldi_accom.formats.audio import read_samples

    start, end = utterance["start"], utterance["end"]
    samples = read_samples(utterance["audio"], None, start, end)[:, utterance["channel"]].astype(float)
    blocks = np.array_split(samples / (np.abs(samples).max() or 1), min(len(samples), _MOST_POINTS))
    times = np.linspace(0, end - start, len(blocks))
    peaks, troughs = (np.c_[times, list(map(extreme, blocks))] for extreme in (np.max, np.min))
    plot = Plot(Axis(0, end - start), Axis(-1, 1), _described(utterance), 50, _LEFT)
    plot.line([*peaks, *troughs[::-1]], "dark-bar")
    return plot


def _vectors(utterance: Row, table: pd.DataFrame, sample_rate: int) -> Plot:
    frames, seconds = table.drop(columns="time").to_numpy(float), utterance["end"] - utterance["start"]
    ticks = [(at, text) for at, text in Axis.numbers([seconds]).ticks if at <= seconds]
    across = Axis(0, seconds, "time (s)", ticks, numeric=False)
    low, high, size = frames.min(axis=0), frames.max(axis=0), frames.shape[1]
    title, ticks = "component, from 0", [(number, str(number)) for number in range(0, size, 5)]
    if utterance["vector"] == "auditory":
        from kaldi_accom.features.auditory_bands import band_centres

        centres = band_centres(int(sample_rate))
        bands = len(centres)
        low[:bands], high[:bands] = 0, high[:bands].max()
        title, ticks = "", [(band, f"{centres[band]:.0f} Hz") for band in range(0, bands, 7)]
        ticks += [(bands + above, name) for name, above in _ABOVE_BANDS.items()]
    up = Axis(-0.5, size - 0.5, title, ticks, numeric=False)
    plot, png = Plot(across, up, height=300, left=_LEFT), io.BytesIO()
    shades = 1 - np.clip((frames - low) / np.where(high > low, high - low, 1), 0, 1)
    Image.fromarray((255 * shades.T[::-1]).astype(np.uint8)).save(png, "png")
    plot.image = base64.b64encode(png.getvalue()).decode()
    return plot


def _curve(utterance: Row, curve: pd.DataFrame) -> Plot:
    across = Axis.numbers(curve["time_a"], f"time (s) in {_described(utterance)}")
    plot = Plot(across, Axis.numbers(curve["distance"], "distance"))
    plot.line(spread(curve, 4 * _MOST_POINTS)[["time_a", "distance"]].to_numpy())
    plot.horizontal(utterance["distance"], "second-line")
    for row in records(spread(curve, _MOST_POINTS // 4)):
        tip = (
            f"{plain(row['distance'])}, between {fixed(row['time_a'])} s in this utterance and "
            f"{fixed(row['time_b'])} s in the other"
        )
        plot.marker(row["time_a"], row["distance"], "", tip)
    return plot


_NEEDS = ("classifier", "eigenvalues", "example", "example_frames", "example_curve")
SECTION = Section("The distance", _NEEDS, _of_study)
