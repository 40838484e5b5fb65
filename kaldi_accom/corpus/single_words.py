"""Where the word is in a short recording of one word, as a shadowing study has thousands of."""

from collections.abc import Sequence

import numpy as np

from kaldi_accom.corpus.segments import KEPT, NO_SPEECH, Segments, Speech
from kaldi_accom.formats.audio import read_excerpts

HOP = 0.01  # seconds
BELOW_PEAK, OVER_BACKGROUND = 40, 5  # dB: a word's edges are within the one, and above the other
LEAST_CONTRAST = 8  # dB between the loudest and the quietest frames, under which there is only noise
SHORTEST = 3  # frames: anything briefer is a click
CLOSURE, PAUSE = 20, 70  # frames of quiet inside a word, and between the words of a phrase


def mark_words(tracks: Sequence[Speech]) -> None:
    """Gives each of one recording's tracks its row's `text` as its only word."""
    spans = [(track.start, track.end) for track in tracks]
    excerpts = read_excerpts(tracks[0].row.audio, spans) if tracks else ()
    for track, samples in zip(tracks, excerpts, strict=True):
        found = find_word(samples[:, track.channel], track.sample_rate, " " in track.row.text)
        start, end = np.round(track.start + np.array(found or (0, track.end - track.start)), 6)[:, None]
        label, reason = np.array([track.row.text], object), np.array([KEPT if found else NO_SPEECH])
        track.words, track.unit = Segments(label, start, end, reason), "word"


def find_word(samples: np.ndarray, sample_rate: int, phrase: bool = False) -> tuple[float, float] | None:
    """The seconds from one channel's first sample to the start and the end of its strongest sound.

    So a key press, a breath or the model talker in the headphones is left out, if a pause parts it from the
    word. None where nothing stands out from the background.
    """
    hop = round(HOP * sample_rate)
    frames = samples[: len(samples) // hop * hop].reshape(-1, hop).astype(np.float32)
    if len(frames) < SHORTEST:
        return None
    # The differences between samples bring out a faint [f] or [s] over a room's rumble.
    power = np.array([frames.var(axis=1), np.square(np.diff(frames)).mean(axis=1)]) + 1e-3
    level = 10 * np.log10(power)
    ranked = np.sort(level)
    floor, peak = ranked[:, len(frames) // 10], ranked[:, -SHORTEST]
    if (peak - ranked[:, 0]).max() < LEAST_CONTRAST:
        return None
    # A file that is already cut close has no background, and its quietest frames are speech.
    threshold = np.maximum(peak - BELOW_PEAK, np.minimum(floor + OVER_BACKGROUND, peak - 10))
    usable = peak - ranked[:, 0] >= LEAST_CONTRAST
    sounding = (level > threshold[:, None])[usable].any(axis=0)
    runs = np.flatnonzero(np.diff(sounding, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[runs[:, 1] - runs[:, 0] >= SHORTEST]
    if not len(runs):
        return None
    apart = np.flatnonzero(runs[1:, 0] - runs[:-1, 1] > (PAUSE if phrase else CLOSURE)) + 1
    sounds = [(group[0, 0], group[-1, 1]) for group in np.split(runs, apart)]
    first, stop = max(sounds, key=lambda span: np.sqrt(power[0, span[0] : span[1]]).sum())
    return first * hop / sample_rate, stop * hop / sample_rate
