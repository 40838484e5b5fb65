"""What was said, by Whisper through CTranslate2, on one thread."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens
from faster_whisper.vad import get_vad_model

from kaldi_accom.annotate.passage import RATE, Passage, joined, read_passages, with_sound, write_passages
from kaldi_accom.annotate.text import bare_word, spoken_words
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tiers import Interval
from kaldi_accom.pipeline.jobs import Outputs

REPETITIVE, UNSURE, NO_SPEECH = 2.4, -1.0, 0.6  # Whisper's own limits
TOKENS_A_SECOND = 12  # more than anybody says, so that a loop ends soon
VOICE_HOP, VOICE_CHANCE = 512, 0.3  # of Silero's detector: samples, and the least that speech reaches
WORTH_LISTING = 0.8  # seconds of a span


def transcribe(
    outputs: Outputs, passages: Path, part: Sequence[int], weights: Path, language: str, timed: bool
) -> None:
    """Gives text to the passages that have none. If `timed`, there is no aligner, so words get times."""
    whisper, done, todo = Whisper(weights, language, timed), list[Passage](), list[Passage]()
    for passage in read_passages(passages, part):
        (done if passage.words or (passage.text and not timed) else todo).append(passage)
    for passage, sounds in with_sound(todo):
        done += whisper.time(passage, sounds) if passage.text else whisper.hear(passage, sounds)
    write_passages(done, outputs["passages"])


def heard_languages(passages: Sequence[Passage], weights: Path) -> list[dict[str, float]]:
    """For each passage that has speech, the chance of each language."""
    model = _model(weights)
    if not model.model.is_multilingual:
        return [{"en": 1.0}]
    heard = (sounds for passage, sounds in with_sound(passages) if any(_has_voice(passage, sounds)))
    found = (model.model.detect_language(_encode(model, joined(sounds)))[0] for sounds in heard)
    return [{token.strip("<|>"): chance for token, chance in chances} for chances in found]


class Whisper:
    def __init__(self, weights: Path, language: str, timed: bool) -> None:
        self._model, self._timed = _model(weights), timed
        if language not in self._model.supported_languages:
            raise InputError(
                f'This Whisper model does not know the language "{language}". Give --language one of '
                f"{', '.join(sorted(self._model.supported_languages))}."
            )
        multilingual = self._model.model.is_multilingual
        self._tokenizer = Tokenizer(self._model.hf_tokenizer, multilingual, "transcribe", language)
        self._suppressed = get_suppressed_tokens(self._tokenizer, [-1])

    def hear(self, passage: Passage, sounds: Sequence[np.ndarray]) -> Iterator[Passage]:
        """Whisper makes up words for any sound, so it is given only the spans that have a voice."""
        voiced = _has_voice(passage, sounds)
        noises = [span for span, voice in zip(passage.spans, voiced, strict=True) if not voice]
        reason = "left out: a sound that seems not to be speech"
        doubts = [Interval(start, end, reason) for start, end in noises if end - start > WORTH_LISTING]
        yield replace(passage, spans=[], doubts=doubts)
        if kept := np.flatnonzero(voiced).tolist():
            spoken = replace(passage, spans=[passage.spans[at] for at in kept])
            yield from self._decode(spoken, [sounds[at] for at in kept])

    def time(self, passage: Passage, sounds: Sequence[np.ndarray]) -> Iterator[Passage]:
        sound = joined(sounds)
        tokens = self._tokenizer.encode(" " + " ".join(spoken_words(passage.text)))
        if len(sound) > 30 * RATE or len(tokens) > self._model.max_length - 8:
            yield passage.doubted(f'left out "{passage.text}": split it into turns of under 30 seconds')
        else:
            yield self._with_times(passage, _encode(self._model, sound), tokens)

    def _decode(self, passage: Passage, sounds: Sequence[np.ndarray]) -> Iterator[Passage]:
        sound = joined(sounds)
        encoded = _encode(self._model, sound)
        prompt = self._model.get_prompt(self._tokenizer, [], without_timestamps=True)
        most = min(self._model.max_length // 2, 16 + TOKENS_A_SECOND * len(sound) // RATE)
        (result,) = self._model.model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=2 * most,  # CTranslate2 makes half as many
            suppress_tokens=self._suppressed,
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens, unsure = result.sequences_ids[0], result.scores[0] < UNSURE
        text = self._tokenizer.decode(tokens).strip()
        if len(tokens) >= most - len(prompt) or get_compression_ratio(text) > REPETITIVE:
            if len(sounds) == 1:
                yield replace(passage.doubted("left out: the transcript only repeats itself"), spans=[])
                return
            for half in (slice(len(sounds) // 2), slice(len(sounds) // 2, None)):
                yield from self._decode(replace(passage, spans=passage.spans[half]), sounds[half])
        elif not spoken_words(text) or (unsure and result.no_speech_prob > NO_SPEECH):
            yield replace(passage.doubted("left out: no words were made out"), spans=[])
        else:
            passage = replace(passage.doubted("the words are uncertain") if unsure else passage, text=text)
            yield self._with_times(passage, encoded, tokens) if self._timed else passage

    def _with_times(self, passage: Passage, encoded: StorageView, tokens: list[int]) -> Passage:
        frames = min(3000, round(passage.edges[-1] * self._model.frames_per_second))
        found = self._model.find_alignment(self._tokenizer, [tokens], encoded, frames)[0] if tokens else []
        words, doubts = [], list(passage.doubts)
        for each in found:
            word = Interval(float(each["start"]), float(each["end"]), bare_word(each["word"]))
            if word.label and (placed := passage.in_recording(word)):
                words += placed
            elif word.label:
                _, first, last = passage.placed(word.start, word.end)
                doubts.append(Interval(first, last, f'left out "{word.label}": no time was found for it'))
        return replace(passage, words=words, doubts=doubts)


@lru_cache(maxsize=1)
def _model(weights: Path) -> WhisperModel:
    return WhisperModel(str(weights.parent), "cpu", compute_type="int8", cpu_threads=1)


def _encode(model: WhisperModel, sound: np.ndarray) -> StorageView:
    padded = pad_or_trim(sound, model.feature_extractor.n_samples)  # with silence, as in Whisper's training
    return model.encode(pad_or_trim(model.feature_extractor(padded)))


def _has_voice(passage: Passage, sounds: Sequence[np.ndarray]) -> list[bool]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or ONNX Runtime, once imported, reports to its makers
    sound = joined(sounds)
    chances = get_vad_model()(np.pad(sound, (0, VOICE_HOP - len(sound) % VOICE_HOP))).ravel()
    edges = (passage.edges * RATE / VOICE_HOP).astype(int)
    # The detector takes a few steps to let go of the span before.
    return [bool((chances[first + 3 : stop + 1] > VOICE_CHANCE).any()) for first, stop in pairwise(edges)]
