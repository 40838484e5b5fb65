"""The jobs that read audio: ranges for each speaker, then the values of each word and vowel."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from kaldi_accom.corpus.tokens import Tokens, read_vowels
from kaldi_accom.engine.loading import PerTrack, load_tokens
from kaldi_accom.engine.sources import Source
from kaldi_accom.features import prosody
from kaldi_accom.formats.audio import audio_info, read_excerpts
from kaldi_accom.formats.columns import from_columns, numbers, texts
from kaldi_accom.formats.records import read_record, write_records
from kaldi_accom.formats.tables import write_parts
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.entrainment.arguments import Tracking
from kaldi_accom.stats.entrainment import pitch_of_units

# `f1` and `f2` are the logarithms of Hz.
_OF_WORDS = numbers("pitch", "pitch_range", "intensity", "snr", "syllables", "rate", "duration")
_OF_PHONES = texts("vowel") | numbers("vowel_duration", "f1", "f2")

# In seconds:
_BRIDGED_PAUSE, _LONGEST_PIECE, _FITTING_PIECE = 0.2, 10.0, 1.0
_MARGIN = 0.05  # read on each side of a piece, for the analysis windows
_SHORTEST_VOWEL = 0.04  # for formants: in a shorter one the window is mostly consonant
_MOMENT = 0.02
_FITTING_PIECES = 24
_SILENCE = 2.0**-32  # a power below the rounding of 16-bit samples
# A run of vowel letters (Latin, Greek, Cyrillic), or one kana, Chinese character or hangul block.
_SYLLABLE = re.compile("[aeiouyæøœıαεηιουωаеиоуыэюяіє]+|[\u3040-\u30ff\u4e00-\u9fff\u1161-\u1175]")

log = logging.getLogger(__name__)
Span = tuple[float, float]
Cells = dict[str, np.ndarray]


@dataclass(frozen=True)
class Piece:
    """A stretch of speech from `start` to `end`. Its samples, with a margin, begin at `origin`."""

    start: float
    end: float
    origin: float
    samples: np.ndarray
    rate: int

    def among(self, times: np.ndarray) -> slice:
        return slice(*times.searchsorted((self.start, self.end)))

    def windows(self, centres: np.ndarray) -> np.ndarray:
        return prosody.vowel_windows(self.samples, self.rate, centres - self.origin)

    def snr(self) -> float:
        """The mean level above that of the quietest moment, in dB."""
        edges = np.arange(0, len(self.samples) + 1, length := round(_MOMENT * self.rate))
        powers = prosody.energies(self.samples, edges[:-1], edges[1:]) / length
        return 10 * np.log10(powers.mean() / max(powers.min(), _SILENCE)) if powers.any() else np.nan

    def energies(self, spans: np.ndarray) -> np.ndarray:
        """The integral of the squared signal over what this piece holds of each of (2, spans) seconds."""
        edges = ((spans.clip(self.start, self.end) - self.origin) * self.rate + 0.5).astype(np.intp)
        return prosody.energies(self.samples, *edges) / self.rate


@dataclass(frozen=True)
class LabelledAudio:
    """One track's words and phones, on its recording's clock, and its sound."""

    words: Tokens
    phones: Tokens
    pieces: Callable[[Sequence[Span]], Iterable[Piece]]

    def spans(self, longest: float) -> list[Span]:
        """The speech, without its longer pauses, in spans of at most `longest` seconds."""
        kept = self.words.excluded == ""
        start, end = self.words.start[kept], self.words.end[kept]
        pause = start[1:] - end[:-1] > _BRIDGED_PAUSE
        spans: list[Span] = []
        for first, last in zip([*start[:1], *start[1:][pause]], [*end[:-1][pause], *end[-1:]], strict=True):
            count = 1 + int((last - first) // longest)
            spans += pairwise(first + (last - first) * n / count for n in range(count + 1))
        return spans


@dataclass(frozen=True)
class Ranges:
    """In Hz."""

    pitch_floor: float = np.nan
    pitch_ceiling: float = np.nan
    formant_ceiling: float = np.nan


@dataclass(frozen=True)
class Tracker:
    how: Tracking

    def fit(self, tracks: Sequence[LabelledAudio], vowel_of: Mapping[str, str]) -> Ranges:
        """From pieces spread evenly over one speaker's tracks."""
        hertz, windows, labels, rate = [np.empty(0)], [], [], 0
        for speech in tracks:
            spans, (vowels, rows, centres) = speech.spans(_FITTING_PIECE), _vowels(speech, vowel_of)
            count = min(len(spans), -(-_FITTING_PIECES // len(tracks)))
            for piece in speech.pieces(
                [spans[len(spans) * (2 * n + 1) // (2 * count)] for n in range(count)]
            ):
                hertz.append(self._pitch(piece, *prosody.WIDE_PITCH_RANGE)[1])
                if (rate := rate or piece.rate) == piece.rate:
                    windows.append(piece.windows(centres[piece.among(centres)]))
                    labels += list(vowels[rows[piece.among(centres)]])
        ceiling = float(prosody.FORMANT_CEILINGS[0])
        if labels:
            ceiling = prosody.fit_formant_ceiling(np.concatenate(windows), rate, labels, self.how.tracker)
        return Ranges(*prosody.fit_pitch_range(np.concatenate(hertz)), ceiling) if rate else Ranges()

    def measure(
        self, speech: LabelledAudio, vowel_of: Mapping[str, str], ranges: Ranges, spelled: bool = True
    ) -> tuple[Cells, Cells, np.ndarray]:
        """The values of the words and of the phones, and (voiced frames, 2): their words and semitones."""
        words, phones, (vowels, rows, centres) = speech.words, speech.phones, _vowels(speech, vowel_of)
        floor, ceiling, formant_ceiling = ranges.pitch_floor, ranges.pitch_ceiling, ranges.formant_ceiling
        spans, latest = np.array([words.start, words.end]), np.maximum.accumulate(words.end)
        energy, snr = np.zeros(len(words)), np.full(len(words), np.nan)
        formants, contours = np.full((len(phones), 2), np.nan), [np.empty((2, 0))]
        for piece in speech.pieces(speech.spans(_LONGEST_PIECE)):
            near = slice(latest.searchsorted(piece.start, "right"), words.start.searchsorted(piece.end))
            energy[near] += piece.energies(spans[:, near])
            snr[near] = piece.snr()
            contours.append(self._pitch(piece, floor, ceiling))
            if len(held := centres[piece.among(centres)]):
                found = prosody.formants(piece.windows(held), piece.rate, formant_ceiling, self.how.tracker)
                formants[rows[piece.among(centres)]] = found
        times, hertz = np.concatenate(contours, axis=1)
        frames = np.column_stack([words.holding(times), prosody.semitones(hertz)]).astype(np.float32)
        frames = frames[frames[:, 0] >= 0]
        duration = np.where(words.duration > 0, words.duration, np.nan)
        intensity = 10 * np.log10(np.where(energy > 0, energy, np.nan) / duration)
        if self.how.by_phones:
            holders = words.holding(phones.spans[vowels != ""].mean(1))
            syllables = np.bincount(holders + 1, minlength=len(words) + 1)[1:]
        else:
            syllables = np.array([spelled and _spelled_syllables(word) for word in words.types])
        syllables = np.where(syllables > 0, syllables, np.nan)
        pitch = pitch_of_units(frames[:, 0].astype(int), frames[:, 1], len(words))
        of_words = (*pitch, intensity, snr, syllables, syllables / duration, 1000 * duration)
        of_phones = (vowels, np.where(vowels != "", 1000 * phones.duration, np.nan), *np.log(formants.T))
        by_word = dict(zip(_OF_WORDS, of_words, strict=True))
        return by_word, dict(zip(_OF_PHONES, of_phones, strict=True)), frames

    def _pitch(self, piece: Piece, floor: float, ceiling: float) -> np.ndarray:
        """(2, voiced frames): seconds in the recording, and Hz."""
        step, tracker = self.how.pitch_step, self.how.tracker
        times, hertz = prosody.pitch_contour(piece.samples, piece.rate, step, floor, ceiling, tracker)
        times = times + piece.origin
        return np.array([times, hertz])[:, piece.among(times)]


def fit_ranges(outputs: Outputs, how: Tracking, sources: Sequence[Source], vowels: Path) -> None:
    ranges = Tracker(how).fit(list(map(_labelled_audio, sources)), read_vowels(vowels))
    log.info("Pitch from %g to %g Hz, and formants up to %g Hz", *astuple(ranges))
    write_records(outputs["ranges"], {"ranges": ranges})


def measure_batch(
    outputs: Outputs, how: Tracking, sources: Sequence[Source], vowels: Path, ranges: Mapping[str, Path]
) -> None:
    """Writes token values, and the pitch of each voiced frame. `ranges` has a file for each speaker."""
    vowel_of, fitted = read_vowels(vowels), {name: read_ranges(path) for name, path in ranges.items()}
    cells: dict[str, list[Cells]] = {"word": [], "phone": []}
    contours = {}
    for source in sources:
        track, speech, own = source.track, _labelled_audio(source), fitted[source.track.speaker]
        spelled = track.unit == "word"
        of_words, of_phones, contours[track.id] = Tracker(how).measure(speech, vowel_of, own, spelled)
        cells["word"].append(of_words | {"track": speech.words.track})
        cells["phone"].append(of_phones | {"track": speech.phones.track})
    tables = []
    for level, parts in cells.items():
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        columns = texts("track", "level") | _OF_WORDS | _OF_PHONES
        tables.append(from_columns(columns, len(joined["track"]), joined | {"level": level}))
    write_parts(tables, outputs["values"])
    write_records(outputs["contours"], {"contours": PerTrack.of(contours)})


def read_ranges(path: Path) -> Ranges:
    return read_record(path, "ranges", Ranges) or Ranges()


def _labelled_audio(source: Source) -> LabelledAudio:
    track = source.track

    def pieces(spans: Sequence[Span]) -> Iterator[Piece]:
        if spans and track.audio:
            rate = audio_info(track.audio).sample_rate
            padded = np.add(spans, (-_MARGIN, _MARGIN)).clip(track.start, track.end).tolist()
            for span, (origin, _), excerpt in zip(
                spans, padded, read_excerpts(track.audio, padded), strict=True
            ):
                yield Piece(*span, origin, prosody.channel_samples(excerpt, track.channel), rate)

    words, phones = (load_tokens([source], level) for level in ("word", "phone"))
    return LabelledAudio(replace(words, time=words.start), replace(phones, time=phones.start), pieces)


def _vowels(speech: LabelledAudio, vowel_of: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each phone's vowel or "", and the rows and centres of the vowels that are long enough for formants."""
    phones = speech.phones
    vowels = np.array([vowel_of.get(label, "") for label in phones.label], object)
    vowels[phones.excluded != ""] = ""
    rows = np.flatnonzero((vowels != "") & (phones.duration > _SHORTEST_VOWEL - 1e-6))
    return vowels, rows, (phones.start[rows] + phones.end[rows]) / 2


@lru_cache(100_000)
def _spelled_syllables(word: str) -> int:
    return max(1, len(_SYLLABLE.findall(unicodedata.normalize("NFD", word))))
