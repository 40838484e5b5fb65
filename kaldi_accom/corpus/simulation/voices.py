"""A voice is a point in a space of traits, so that one voice can move part of the way to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from kaldi_accom.corpus.simulation.phones import CONSONANTS, VOWELS

SHAPES = {"vowels": (len(VOWELS), 3), "consonants": (len(CONSONANTS), 4)}
WOMAN = {"pitch": 10.0, "tract": 0.14, "breath": 0.4, "friction": 0.08}


@dataclass(frozen=True)
class VoiceTraits:
    """Departures from an average man's voice: natural logs of ratios, unless a unit is given.

    Beside each trait stands its standard deviation among speakers of one sex, and among one speaker's turns.
    """

    pitch: Annotated[float, 2.2, 0.9]  # semitones
    melody: Annotated[float, 0.25, 0.15]  # the size of pitch movements
    rate: Annotated[float, 0.14, 0.06]
    level: Annotated[float, 1.5, 1.5]  # dB
    tilt: Annotated[float, 0.45, 0.15]  # the frequency above which the source falls off faster
    breath: Annotated[float, 0.4, 0.15]
    damping: Annotated[float, 0.2, 0.06]  # formant bandwidths
    tract: Annotated[float, 0.04, 0.008]  # every formant: a shorter tract raises them all
    upper_formants: Annotated[float, 0.04, 0.008]
    friction: Annotated[float, 0.08, 0.03]  # the centre of fricatives and bursts
    vowels: Annotated[np.ndarray, 0.07, 0.008]  # (vowels, 3): the speaker's own F1 to F3 for each vowel
    consonants: Annotated[np.ndarray, 0.07, 0.008]  # (consonants, 4): the same, and the centre of friction
    vot: Annotated[float, 12.0, 2.0]  # ms; only in a table of values, and not in the sound

    def plus(self, change: "VoiceTraits", times: float = 1.0, traits: Sequence[str] = ()) -> Self:
        """In all traits, unless some are named."""
        names = traits or SPREADS
        return replace(self, **{name: getattr(self, name) + times * getattr(change, name) for name in names})


SPREADS = {name: kind.__metadata__ for name, kind in VoiceTraits.__annotations__.items()}


def random_change(rng: np.random.Generator, between_turns: bool = False) -> VoiceTraits:
    """As much as a speaker differs from the average of their sex, or a turn from the speaker's average."""
    traits: dict[str, Any] = {
        name: spreads[between_turns] * np.maximum(-2, np.minimum(2, rng.standard_normal(SHAPES.get(name))))
        for name, spreads in SPREADS.items()
    }
    return VoiceTraits(**traits)


def random_voice(sex: str, rng: np.random.Generator) -> VoiceTraits:
    voice = random_change(rng)
    shift: dict[str, Any] = {name: getattr(voice, name) + value for name, value in WOMAN.items()}
    return replace(voice, **shift) if sex == "female" else voice


def varied(voice: VoiceTraits, rng: np.random.Generator) -> VoiceTraits:
    """The voice as it comes out in one turn."""
    return voice.plus(random_change(rng, between_turns=True))
