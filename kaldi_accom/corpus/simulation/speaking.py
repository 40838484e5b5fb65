"""Words and a voice become a turn: timed phones with their targets, and then samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kaldi_accom.corpus.simulation import phones
from kaldi_accom.corpus.simulation.lexicon import Word
from kaldi_accom.corpus.simulation.synthesis import FRICTION, STEP, SYNTHESIS_RATE, synthesize_word
from kaldi_accom.corpus.simulation.voices import VoiceTraits
from kaldi_accom.formats.tiers import Interval

STEP_SECONDS = STEP / SYNTHESIS_RATE
BASE_PITCH = 115.0  # Hz
SPEECH_LEVEL = -28.0  # dB below full scale
TOKEN_SPREADS = (0.04, 0.03, 0.02, 0.01)  # of log F1 to F4, from one token of a phone to the next
PAUSE_CHANCE = 0.12


@dataclass(frozen=True)
class Turn:
    """Each phone has two halves, so that a stop can close and then burst. Times count synthesis steps."""

    words: Sequence[Word]
    voice: VoiceTraits
    targets: np.ndarray  # (2 × phones, controls)
    steps: np.ndarray  # (2 × phones,)
    first_phones: np.ndarray  # (words + 1,)
    starts: np.ndarray  # (phones,)
    ends: np.ndarray  # (phones,)
    levels: np.ndarray  # (words,), dB below full scale

    @property
    def seconds(self) -> float:
        return float(self.ends[-1] * STEP_SECONDS)

    def phone_intervals(self, origin: float = 0.0) -> Iterator[Interval]:
        labels = [phone for word in self.words for phone in word.phones]
        return _intervals(self.starts, self.ends, labels, origin)

    def word_intervals(self, origin: float = 0.0) -> Iterator[Interval]:
        starts, ends = self.starts[self.first_phones[:-1]], self.ends[self.first_phones[1:] - 1]
        return _intervals(starts, ends, [word.label for word in self.words], origin)

    def samples(self, rng: np.random.Generator) -> np.ndarray:
        """At SYNTHESIS_RATE, on the 16-bit scale. Pitch and formants leave a word's level alone."""
        out = np.zeros(self.ends[-1] * STEP, np.float32)
        noise = white_noise(len(out), rng)
        quality = np.array([2500, 0.03, 1]) * np.exp([self.voice.tilt, self.voice.breath, self.voice.damping])
        for (first, stop), level in zip(pairwise(self.first_phones), self.levels, strict=True):
            span = slice(self.starts[first] * STEP, self.ends[stop - 1] * STEP)
            halves = slice(2 * first, 2 * stop)
            word = synthesize_word(self.targets[halves], self.steps[halves], *quality, noise[span])
            out[span] = word * (amplitude(level) / np.sqrt(np.square(word).sum() / len(word)))
        return out


def amplitude(level: float | np.ndarray) -> float | np.ndarray:
    """The root mean square, on the 16-bit scale, of a level in dB below full scale."""
    return 32768 * 10 ** (level / 20)


def white_noise(n_samples: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform from −1 to 1, float32. Four samples from each draw, since the hiss is most of a corpus."""
    return rng.bit_generator.random_raw(n_samples // 4 + 1).view(np.int16)[:n_samples] * np.float32(2**-15)


def speak(words: Sequence[Word], voice: VoiceTraits, rng: np.random.Generator) -> Turn:
    sounds = np.array([sound for word in words for sound in word.sounds])
    stress = np.array([{"0": -1, "1": 1}.get(phone[-1], 0) for word in words for phone in word.phones])
    sizes = [len(word.sounds) for word in words]
    word_of_phone = np.repeat(np.arange(len(words)), sizes)

    stretch = rng.normal(0, 0.1, len(words))[word_of_phone] + rng.normal(0, 0.12, len(sounds))
    seconds = phones.SECONDS[sounds] * np.where(stress < 0, 0.7, 1) * np.exp(stretch - voice.rate)
    half_steps = np.maximum(2, np.rint(seconds / 2 / STEP_SECONDS)).astype(np.int64)
    pauses = (rng.random(len(words)) < PAUSE_CHANCE) * rng.integers(15, 90, len(words))
    ends = np.cumsum(2 * half_steps) + (np.cumsum(pauses) - pauses[0])[word_of_phone]

    declination = 0.5 - (ends - half_steps) / ends[-1]
    accents = rng.normal(0, 1.0, len(words))[word_of_phone] + rng.normal(0, 0.5, len(sounds)) + 0.6 * stress
    semitones = voice.pitch + np.exp(voice.melody) * (2 * declination + accents)
    targets = _targets(sounds, BASE_PITCH * 2 ** (semitones / 12), voice, rng)
    levels = SPEECH_LEVEL + voice.level + rng.normal(0, 2, len(words))
    first_phones = np.cumsum([0, *sizes])
    return Turn(
        words, voice, targets, half_steps.repeat(2), first_phones, ends - 2 * half_steps, ends, levels
    )


def _targets(
    sounds: np.ndarray, pitch: np.ndarray, voice: VoiceTraits, rng: np.random.Generator
) -> np.ndarray:
    shifts = voice.tract + rng.normal(0, TOKEN_SPREADS, (len(sounds), 4))
    is_vowel = sounds < len(phones.VOWELS)
    shifts[is_vowel, :3] += voice.vowels[sounds[is_vowel]]
    consonants = np.zeros((len(sounds), 4))
    consonants[~is_vowel] = voice.consonants[sounds[~is_vowel] - len(phones.VOWELS)]
    shifts[:, :3] += consonants[:, :3]
    shifts[:, 3] += voice.upper_formants
    formants = np.column_stack([phones.FORMANTS[sounds], np.full(len(sounds), 3500)]) * np.exp(shifts)
    friction = voice.friction + consonants[:, 3]
    centres = phones.FRICTION_CENTRE[sounds] * np.exp(friction + rng.normal(0, 0.04, len(sounds)))
    sources = [pitch, phones.VOICING[sounds], phones.FRICTION[sounds], centres.clip(0, 7500)]
    targets = np.column_stack([np.sort(formants), *sources]).repeat(2, axis=0)
    targets[2 * np.flatnonzero(phones.IS_STOP[sounds]), FRICTION] = 0
    return targets


def _intervals(starts: np.ndarray, ends: np.ndarray, labels: list[str], origin: float) -> Iterator[Interval]:
    first, last = np.round(origin + np.array([starts, ends]) * STEP_SECONDS, 4).tolist()
    return map(Interval, first, last, labels)
