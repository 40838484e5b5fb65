"""One shared track's speech, given to two voices in whole stretches.

Choosing words by how they sound could make convergence or hide it. So nothing smaller than a stretch between
pauses is chosen, unless the speaker changes within it, and what is doubtful goes to nobody.
"""

import logging
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.fft import dct

from kaldi_accom.corpus.diarization.voices import FEWEST_STEPS, Voices, tell_apart
from kaldi_accom.corpus.levels import FRAME, sample_levels
from kaldi_accom.corpus.segments import DOUBTFUL, KEPT, Segments
from kaldi_accom.errors import InputError
from kaldi_accom.features.config import FrontEndConfig
from kaldi_accom.features.front_end import FrontEnd, Stream
from kaldi_accom.formats.audio import audio_info, read_blocks

RATE, CEPSTRA = 16000, 24
TELEPHONE_BAND, PROFILE_CEPSTRA = 3600, 19  # Hz that every recording has, in which voices are compared
STEP = 10  # frames
SURE, LEAST_SURE = 3.0, 0.75  # log odds, and the share of the speech that must reach them
SHORTEST_STRETCH = 2  # steps: a shorter sound between the two speakers' turns says too little of its voice
LEAST_GAP, LEAST_SEPARATION = 3.0, 4.5  # between most splits of one reader's speech, and any two readers
LEAST_NEARBY = 4.0  # where the voices come closer, a stretch that sounds like one may well be the other's
THIRD_GAP, THIRD_SEPARATION, THIRD_TURNS, THIRD_SHARE = 4.5, 5.5, 0.15, 0.15
THIRD_OF_MAIN_GAP = 0.4
STEADY = 0.35  # a sound whose spectrum varies less than this share of a voice's is noise
MOST_STRAYS = 3
OWN_MICROPHONE = 12  # dB
_BANK = FrontEndConfig("FBANK", target_rate=FRAME * 1e7, window_size=3.2e5, num_chans=48)
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Profile:
    """A voice in brief, by which it is known again in another recording."""

    mean: np.ndarray  # (PROFILE_CEPSTRA,)
    covariance: np.ndarray


@dataclass(frozen=True, eq=False)
class Division:
    """The first voice is the one that is heard first. Doubtful speech is listed under the likelier voice."""

    stretches: tuple[Segments, Segments]
    profiles: tuple[Profile, Profile]


def divide(audio: str, channel: int, speech: Segments) -> Division:
    """`speech` is what `find_stretches` found on the channel."""
    steps = _Steps(speech)
    if len(steps.first) < FEWEST_STEPS:
        raise _refusal(audio, f"it has under {FEWEST_STEPS * STEP * FRAME:.0f} seconds of speech")
    frames, narrow = _cepstra(audio, channel, steps)
    heard = np.ones(len(steps.first), bool)
    voices = _among(heard, frames, steps)
    for _ in range(MOST_STRAYS):
        stray = _stray_sound(audio, heard, voices, frames, steps)
        if stray is None or (heard & ~stray).sum() < FEWEST_STEPS:
            break
        heard &= ~stray
        voices = _among(heard, frames, steps)
    log.info("The voices' gap is %.1f, or %.1f standard deviations", voices.gap, voices.separation)
    voice, sure = _decide(voices.odds, steps.pauses_among(heard))
    sure &= voices.nearby > LEAST_NEARBY
    fewest = min(np.sum(sure & voice), np.sum(sure & ~voice))
    if voices.gap < LEAST_GAP or voices.separation < LEAST_SEPARATION or fewest < FEWEST_STEPS / 3:
        raise _refusal(audio, "it seems to hold one voice, or two that are too alike")
    if sure.mean() < LEAST_SURE:
        raise _refusal(audio, "they are too alike in much of it, and a result from the rest would mislead")
    last_heard = (np.cumsum(heard) - 1).clip(0)
    voice, sure = voice[last_heard], sure[last_heard] & heard
    sides = [voice == voice[sure][0], voice != voice[sure][0]]
    one, two = (steps.segments(side, sure) for side in sides)
    _check_one_microphone(audio, channel, one.kept(), two.kept())
    first, second = (_profile(narrow[(side & sure)[steps.of_frame]]) for side in sides)
    return Division((one, two), (first, second))


def profile_of(audio: str, channel: int, speech: Segments) -> Profile | None:
    """Of a speaker who has the channel to themselves. None with too little speech."""
    steps = _Steps(speech)
    return _profile(_cepstra(audio, channel, steps)[1]) if len(steps.first) >= FEWEST_STEPS / 4 else None


class _Steps:
    """Detected speech, cut into steps of about STEP frames."""

    def __init__(self, speech: Segments) -> None:
        first, stop = (np.rint(times / FRAME).astype(int) for times in (speech.start, speech.end))
        counts = np.maximum(1, np.rint((stop - first) / STEP)).astype(int)
        self.piece = piece = np.repeat(np.arange(len(speech)), counts)
        place = np.arange(len(piece)) - (np.cumsum(counts) - counts)[piece]
        self.start, self.end = (
            speech.start[piece] + FRAME * ((stop - first)[piece] * at // counts[piece])
            for at in (place, place + 1)
        )
        self.first, size = (np.rint(each / FRAME).astype(int) for each in (self.start, self.end - self.start))
        self.after_pause = self.start > np.append(-1, self.end)[:-1] + FRAME / 2
        self.of_frame = np.repeat(np.arange(len(size)), size)
        self.frames = np.arange(size.sum()) + (self.first - np.cumsum(size) + size)[self.of_frame]

    def pauses_among(self, chosen: np.ndarray) -> np.ndarray:
        """`after_pause` for the chosen steps, to which the others are pauses."""
        return (self.after_pause | ~np.roll(chosen, 1))[chosen]

    def segments(self, own: np.ndarray, sure: np.ndarray) -> Segments:
        """The `own` steps, joined again into the pieces that they were cut from."""
        opens = np.flatnonzero(np.diff(4 * self.piece + 2 * own + sure, prepend=-1))
        closes = np.append(opens[1:], len(own)) - 1
        pieces = Segments.of(self.start[opens].round(6), self.end[closes].round(6))
        pieces.reason[:] = np.where(sure[opens], KEPT, DOUBTFUL)
        return pieces[own[opens]]


def _cepstra(audio: str, channel: int, steps: _Steps) -> tuple[np.ndarray, np.ndarray]:
    """Of the steps' frames, without the level: over the audio's whole band, and over the telephone's."""
    front, nyquist = FrontEnd(_BANK, RATE), audio_info(audio).sample_rate / 2
    origin, stop = steps.frames[0], steps.frames[-1] + 1
    n_samples = (stop - origin - 1) * front.clock.shift + front.clock.window
    stream = Stream(front, n_samples, steps.frames - origin)
    for block in read_blocks(audio, RATE, origin * FRAME, (stop + 1) * FRAME):
        stream.push(block[:, channel])
    stream.push(np.zeros(2 * front.clock.window, np.int16))  # the last frame may reach past the end
    bank = stream.finish()
    wide, narrow = (
        np.ascontiguousarray(dct(bank[:, front.band_centres < top], norm="ortho")[:, 1 : count + 1])
        for top, count in ((max(0.95 * nyquist, TELEPHONE_BAND), CEPSTRA), (TELEPHONE_BAND, PROFILE_CEPSTRA))
    )
    return wide, narrow


def _among(chosen: np.ndarray, frames: np.ndarray, steps: _Steps) -> Voices:
    rows = chosen[steps.of_frame]
    return tell_apart(frames[rows], (np.cumsum(chosen) - 1)[steps.of_frame[rows]], steps.pauses_among(chosen))


def _sides(chosen: np.ndarray, voices: Voices) -> list[np.ndarray]:
    first = chosen.copy()
    first[chosen] = voices.odds > 0
    return [first, chosen & ~first]


def _stray_sound(
    audio: str, heard: np.ndarray, voices: Voices, frames: np.ndarray, steps: _Steps
) -> np.ndarray | None:
    """The steps of a steady noise, or of a third person, which shows when one of two voices splits again."""
    sounds = _sides(heard, voices)
    for side, other in permutations(_sides(heard, voices)):
        if side.sum() >= FEWEST_STEPS:
            halves = _among(side, frames, steps)
            # Beside a voice that talks much, a far smaller difference is one speaker's changing manner.
            least = THIRD_OF_MAIN_GAP * voices.gap * (other.sum() > heard.sum() / 4)
            distinct = halves.gap > max(THIRD_GAP, least) and halves.separation > THIRD_SEPARATION
            if distinct and halves.turn_taking > THIRD_TURNS:
                sounds = [other, *_sides(side, halves)]
                break
    sounds = [sound for sound in sounds if sound.any()]
    variety = [frames[sound[steps.of_frame], :8].var(axis=0).sum() for sound in sounds]
    if min(variety) < STEADY * max(variety):
        return sounds[np.argmin(variety)]
    if len(sounds) < 3:
        return None
    third = min(sounds, key=np.count_nonzero)
    if third.sum() > THIRD_SHARE * heard.sum():
        raise _refusal(audio, "it seems to hold three voices or more")
    return third


def _decide(odds: np.ndarray, after_pause: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's voice, and whether that is sure: alike for a whole stretch, but for where voices meet."""
    voice = odds > 0
    changes = voice != np.roll(voice, 1)
    stretch = np.cumsum(after_pause | changes) - 1
    size = np.bincount(stretch)
    sure = np.abs(np.bincount(stretch, odds.clip(-4 * SURE, 4 * SURE))) > SURE * size
    stretch_voice = voice[after_pause | changes]
    within_turn = (stretch_voice == np.roll(stretch_voice, 1)) | (stretch_voice == np.roll(stretch_voice, -1))
    sure &= (size >= SHORTEST_STRETCH) | within_turn
    meet = changes & ~after_pause
    return voice, sure[stretch] & ~meet & ~np.roll(meet, -1)


def _check_one_microphone(audio: str, channel: int, one: Segments, two: Segments) -> None:
    """A `channel` filled down by mistake would have one speaker studied through their cross-talk."""
    info = audio_info(audio)
    if info.channels > 1:
        levels = sample_levels({audio: info}, [[one], [two]], Segments.of([0], [info.seconds]), 6)
        favour = levels.balance([one], [two]) - levels.balance([two], [one])
        if (lead := np.abs(favour - favour[channel])).max() > OWN_MICROPHONE:
            raise InputError(
                f"Both speakers are given channel {channel + 1} of {Path(audio).name}, but one of them is "
                f"{lead.max():.0f} dB clearer on channel {lead.argmax() + 1}. Give each their own `channel`."
            )


def _profile(frames: np.ndarray) -> Profile:
    return Profile(frames.mean(axis=0, dtype=float), np.cov(frames.T))


def _refusal(audio: str, cause: str) -> InputError:
    return InputError(
        f"The two speakers in {Path(audio).name} cannot be told apart by voice: {cause}. If two people "
        "do talk in it, mark their turns in Praat, on a tier for each, and name that file in `labels`."
    )
