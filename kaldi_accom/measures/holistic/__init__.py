"""The holistic measure: how far all of a speaker's sounds, taken together, lie toward another speaker's."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_accom.inference.scores import Line, TokenScores
from kaldi_accom.measures.holistic.directions import DECOYS, Directions, main_difference
from kaldi_accom.measures.holistic.sounds import SoundInventory, Sounds, learn_inventory
from kaldi_accom.measures.holistic.variation import Variation, Voice, learn_variation, voice_of
from kaldi_accom.measures.speech import Speech

_MOST_VALUES = 1_500_000  # of one speaker's frames, to learn from: ten minutes of the default ones


@dataclass(frozen=True)
class StudySounds:
    inventory: SoundInventory
    variation: Variation
    kind: np.ndarray  # (sounds, dimensions): the direction in which kinds of voice differ most

    @property
    def description(self) -> str:
        if len(self.inventory.phones):
            return f"Speech was cut into {len(self.inventory.phones)} phones."
        return f"Speech was cut into {len(self.inventory)} sound classes, learnt from the audio by k-means."

    def sounds(self, speech: Speech) -> Sounds:
        return self.variation.without_context(self.inventory.sounds(speech))


@dataclass(frozen=True)
class Holistic:
    name: str = "holistic"
    use_phones: bool = True

    def describe(self) -> str:
        return (
            "Each token of a sound was the mean of its frames; for a phone, less the effects of its "
            "neighbours and its duration. A speaker's change in all sounds was regressed on their own voice, "
            "the partner's and the strangers' together, by generalized least squares that allowed for "
            "token-to-token variation and for slow wander. The partner's coefficient is the share of the gap "
            "that was closed."
        )

    def learn(self, sample: Iterable[Speech]) -> StudySounds:
        speeches = [_beginning(speech) for speech in sample if len(speech.frame_times)]
        inventory = learn_inventory(speeches, self.use_phones)
        sounds = [inventory.sounds(speech) for speech in speeches]
        variation = learn_variation(sounds, len(inventory), len(inventory.phones) > 0)
        own = [index for index, speech in enumerate(speeches) if not speech.borrowed] or [0]
        voices = [voice_of(variation.without_context(sounds[index]), len(inventory)) for index in own]
        kind = main_difference(voices, [speeches[index].group for index in own], variation)
        return StudySounds(inventory, variation, kind)

    def profile(self, speech: Speech, learnt: StudySounds) -> Voice:
        return voice_of(learnt.sounds(speech), len(learnt.inventory))

    def score(
        self,
        own: Sequence[Speech],
        partners: Sequence[Voice],
        strangers: Sequence[Voice],
        learnt: StudySounds,
    ) -> TokenScores:
        parts = [learnt.sounds(speech) for speech in own]
        voices = [voice_of(part, len(learnt.inventory)) for part in parts]
        spoken = [voice for voice in voices if voice.count.any()] or voices
        first, count = spoken[0], np.mean([voice.count for voice in spoken], 0)
        directions = Directions([first, *partners, *strangers], len(partners), learnt.variation, count)

        # A sound's tokens share its part of each direction, so that their weighted mean is the projection.
        columns = np.concatenate([directions.columns, directions.away, learnt.kind[:, :, None]], 2)
        columns *= (count.sum() / np.maximum(count, 1e-9))[:, None, None]
        sounds = Sounds.join(parts)
        places = np.zeros((len(sounds.label), columns.shape[2]))
        for label, rows in sounds.by_label():
            places[rows] = (sounds.values[rows] - first.mean[label]) @ columns[label]
        kinds = np.array([np.sum(voice.mean * learnt.kind) for voice in (*partners, *strangers, *spoken)])
        # The speaker lies at their mean over parts, as chance in the first alone would predict a change.
        partner_kinds, stranger_kinds, own_kinds = np.split(kinds, np.cumsum([len(partners), len(strangers)]))
        return TokenScores(
            part=np.repeat(np.arange(len(parts)), [len(part.label) for part in parts]),
            word=sounds.word,
            time=sounds.time,
            label=learnt.inventory.names[sounds.label],
            weight=sounds.weight,
            toward=places[:, : -DECOYS - 2],
            scale=directions.scale,
            decoys=places[:, -DECOYS - 2 : -2],
            away=places[:, -2],
            resemblance=directions.resemblance,
            alike=np.array([directions.changed_alike(voice.change) for voice in voices]),
            line=Line(places[:, -1], own_kinds.mean(), partner_kinds, strangers=stranger_kinds),
            item=np.concatenate([_items(speech)[part.word] for speech, part in zip(own, parts, strict=True)]),
        )


def _beginning(speech: Speech) -> Speech:
    return speech.take(speech.frames.offsets[:-1] * speech.frames.frames.shape[1] < _MOST_VALUES)


def _items(speech: Speech) -> np.ndarray:
    return np.array([zlib.crc32(word.encode()) for word in speech.words.types], np.int64)
