"""Word and phone times for English, from PocketSphinx and the model and dictionary that come with it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pocketsphinx import AlignmentEntry, Decoder

from kaldi_accom.annotate.guessing import guesses
from kaldi_accom.annotate.passage import RATE, UNKNOWN_PHONES, AlignedWord
from kaldi_accom.annotate.text import spoken_words
from kaldi_accom.formats.tiers import Interval

FRAMES = 100  # in a second
LONGEST = 40  # seconds aligned to phones at once, since the memory for that grows as their square
POOR_FIT = -150  # a word's score less the passage's usual one, over the root of its frames
_QUICK = {"ds": 3, "beam": 1e-80, "pbeam": 1e-80, "wbeam": 1e-60}  # `ds`: choose Gaussians every third frame
_THOROUGH = {"ds": 3, "beam": 1e-250, "pbeam": 1e-250, "wbeam": 1e-200}


class Sphinx:
    def __init__(self) -> None:
        self._quick = _Search(_QUICK)

    @cached_property
    def _thorough(self) -> "_Search":
        return _Search(_THOROUGH)

    def knows(self, word: str) -> bool:
        return bool(self._quick.decoder.lookup_word(word))

    def align(self, sound: np.ndarray, words: Sequence[str]) -> list[AlignedWord] | None:
        """One for each of `words`, or None if they cannot be fitted to the sound."""
        # The model never met digital silence, so the last bit is made to flicker.
        samples = (sound * 32000 + np.random.default_rng(0).integers(-2, 3, len(sound))).astype(np.int16)
        return self._quick.align(samples, words) or self._thorough.align(samples, words)


class _Search:
    def __init__(self, options: dict[str, float]) -> None:
        self.decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL", samprate=RATE, **options)
        self._names: dict[str, str] = {}
        self._guessed: set[str] = set()

    def align(self, samples: np.ndarray, words: Sequence[str], origin: int = 0) -> list[AlignedWord] | None:
        names = [self._name(word) for word in words]
        self.decoder.set_align_text(" ".join(names))
        self._decode(samples)
        segments = self.decoder.seg() or ()
        spans = [(each.start_frame, each.end_frame) for each in segments if _is_word(each.word)]
        if len(spans) != len(words):
            return None
        if len(samples) > LONGEST * RATE and len(words) > 1:
            return self._in_halves(samples, words, origin, np.array(spans))
        try:
            self.decoder.set_alignment()
            self._decode(samples)
        except RuntimeError:
            return None
        found = list(self._aligned(words, names, origin))
        return found if len(found) == len(words) else None

    def _in_halves(
        self, samples: np.ndarray, words: Sequence[str], origin: int, spans: np.ndarray
    ) -> list[AlignedWord] | None:
        pauses, edge = spans[1:, 0] - spans[:-1, 1], (len(words) - 1) // 4
        cut = 1 + edge + int(pauses[edge : len(pauses) - edge].argmax())
        frame = int(spans[cut - 1, 1] + 1 + spans[cut, 0]) // 2
        early = self.align(samples[: frame * RATE // FRAMES], words[:cut], origin)
        late = self.align(samples[frame * RATE // FRAMES :], words[cut:], origin + frame)
        return early and late and early + late

    def _aligned(self, words: Sequence[str], names: Sequence[str], origin: int) -> Iterator[AlignedWord]:
        def label(entry: AlignmentEntry, text: str) -> Interval:
            start = origin + entry.start
            return Interval(start / FRAMES, (start + entry.duration) / FRAMES, text)

        # An entry can be read only until the next is asked for.
        found = [
            (label(entry, ""), [label(phone, phone.name) for phone in entry], entry.score, entry.duration)
            for entry in self.decoder.get_alignment() or ()
            if _is_word(entry.name)
        ]
        usual = np.median([score / frames for *_, score, frames in found] or [0])
        for word, name, (times, phones, score, frames) in zip(words, names, found, strict=False):
            if name in self._guessed:
                yield AlignedWord(times._replace(label=word), [times._replace(label=UNKNOWN_PHONES)])
            else:
                fits = score - usual * frames > POOR_FIT * frames**0.5
                yield AlignedWord(times._replace(label=word), phones, fits)

    def _decode(self, samples: np.ndarray) -> None:
        self.decoder.start_utt()
        self.decoder.process_raw(samples.tobytes(), full_utt=True)
        self.decoder.end_utt()

    def _name(self, word: str) -> str:
        """Its entry in the dictionary, which is made if there is none."""
        if word not in self._names:
            parts, lookup = spoken_words(word), self.decoder.lookup_word
            known = [lookup(part) for part in parts]
            name = parts[0] if len(parts) == 1 and known[0] else f"word#{len(self._names)}"
            if not lookup(name):
                if parts and all(known):
                    pronunciations = [" ".join(known)]
                else:
                    pronunciations = guesses(word.lower(), lookup)
                    self._guessed.add(name)
                for number, phones in enumerate(pronunciations, 1):
                    self.decoder.add_word(f"{name}({number})" if number > 1 else name, phones, False)
            self._names[word] = name
        return self._names[word]


def _is_word(name: str) -> bool:
    return not name.startswith(("<", "[", "("))
