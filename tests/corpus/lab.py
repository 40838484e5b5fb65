"""Small synthetic corpora, and `prepare` run on them in this process."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.levels import covered
from kaldi_accom.corpus.segments import Segments
from kaldi_accom.corpus.sheet import find_sheet
from kaldi_accom.corpus.stage import prepare_stage
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import read_rows
from kaldi_accom.formats.textgrid import write_textgrid
from kaldi_accom.formats.tiers import Tier
from kaldi_accom.pipeline.run import run_stages
from kaldi_accom.settings.loading import load_settings

RATE = 8000
ANNA = [(0.5, 1.0, "one"), (1.0, 1.25, "two")]
BETH = [(2.0, 2.5, "three")]
HEADER = "pair,interaction,speaker,audio,channel,labels,tier"
SHEET = f"{HEADER}\np,1,Anna,a.wav,1,a.TextGrid,Anna - words\np,1,Beth,a.wav,2,a.TextGrid,Beth - words\n"


def tier(name, spans):
    start, end = np.array([span[:2] for span in spans], float).reshape(-1, 2).T
    return Tier(name, [span[2] for span in spans], start, end)


def grid(path, tiers):
    write_textgrid(path, [tier(*each) for each in (tiers.items() if isinstance(tiers, dict) else tiers)])


def bursts(spans, seconds, seed=0, rate=RATE):
    """Noise that is loud in the spans and faint outside."""
    samples = np.random.default_rng(seed).normal(0, 3, round(seconds * rate))
    for start, end, *_ in spans:
        samples[round(start * rate) : round(end * rate)] *= 1000
    return samples


def audio(path, *channels, rate=RATE, **options):
    soundfile.write(path, np.column_stack(channels).clip(-32768, 32767).astype(np.int16), rate, **options)


def encode(path, *tracks, codec="aac", rate=RATE, video=False, missing=(0, 0), options=None, **tags):
    """As a phone or a call saves sound. A track is (n, channels), and the `missing` seconds are not sent."""
    import av

    with av.open(str(path), "w", options=options) as file:
        file.metadata.update(tags)
        if video:
            pictures = file.add_stream("libvpx" if path.suffix == ".webm" else "mpeg4", rate=2)
            pictures.width = pictures.height = 32
        layouts = [("mono", "stereo")[track.shape[1] - 1] for track in tracks]
        streams = [file.add_stream(codec, rate=rate, layout=layout) for layout in layouts]
        for stream in streams:
            stream.bit_rate = 64000 * stream.channels
        for _ in range(2 * len(tracks[0]) // rate if video else 0):
            file.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        for stream, layout, track in zip(streams, layouts, tracks, strict=True):
            samples = np.ascontiguousarray(track.T / 32768, np.float32)
            frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            packets = stream.encode(frame) + stream.encode(None)
            file.mux([each for each in packets if not missing[0] < each.pts * each.time_base < missing[1]])


def turns(seconds, seed=0, speakers=2):
    """Each speaker's words, in turns of uneven length."""
    rng, now, words = np.random.default_rng(seed), 0.5, [[] for _ in range(speakers)]
    for turn in range(10_000):
        for _ in range(rng.integers(1, 6)):
            end = round(now + rng.uniform(0.2, 0.5), 2)
            if end > seconds - 1:
                return words
            words[turn % speakers].append((now, end, f"w{rng.integers(9)}"))
            now = round(end + rng.choice([0, 0, 0.25]), 2)
        now = round(now + rng.uniform(0.3, 1.2), 2)


def talk(folder, name="a", words=(ANNA, BETH), seconds=3, seed=0):
    """A stereo recording of Anna and Beth, with its TextGrid."""
    audio(folder / f"{name}.wav", *(bursts(own, seconds, seed + 100 * n) for n, own in enumerate(words)))
    grid(folder / f"{name}.TextGrid", {"Anna - words": words[0], "Beth - words": words[1]})


def prepare(corpus, sheet=None, study="dialogue", root=None, **settings):
    """Without the manifests, unless a `root` is given."""
    if sheet is not None:
        (corpus / "study.csv").write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
    folder = root or Path(tempfile.mkdtemp(dir=corpus if corpus.is_dir() else corpus.parent))
    exp = Experiment(study, find_sheet(corpus), folder, load_settings(study, overrides=settings))
    run_stages([prepare_stage(exp, manifests=bool(root))], folder, nj=1)
    return exp


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        prepare(*arguments, **options)
    return str(caught.value)


def segments(exp, speaker="Anna", level="word", interaction=None):
    """(start, end, label), followed by the reason for one that is left out."""
    return [
        (row["start"], row["end"], row["label"], *filter(None, [row["excluded"]]))
        for track in exp.tracks
        if track.speaker == speaker and interaction in (None, track.interaction)
        for row in read_rows(exp.segments_file(track.batch))
        if (row["track"], row["level"]) == (track.id, level)
    ]


def agreement(exp, speaker, words, seconds):
    """The share of the time in which the speaker's segments and the true `words` agree."""
    found, truth = (
        covered([Segments.of(*list(zip(*spans, strict=True))[:2])], np.arange(0, seconds, 0.01))
        for spans in (segments(exp, speaker), words)
    )
    return (found == truth).mean()


def notes(exp):
    return " ".join(row["note"] for row in read_rows(exp.notes_file))


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
