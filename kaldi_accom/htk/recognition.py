"""HVite's word networks, and the labels that it writes for a path through one."""

import math
import re
from collections.abc import Iterator
from functools import cache
from graphlib import CycleError

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_dictionary import Dictionary
from kaldi_accom.formats.htk_labels import Label, with_htk_scores
from kaldi_accom.formats.htk_networks import NULL_WORD, WordNetwork
from kaldi_accom.htk.model_files import Models
from kaldi_accom.models.alignment import Aligner, Variant, Word
from kaldi_accom.models.hmm import Inventory

Level = tuple[str, float | None]
Line = tuple[int, int, str, float, tuple[Level, ...]]  # first frame, end frame, name, score, higher levels
_CONTEXT = re.compile(r"^[^-]*-|\+[^+\[]*(?=\[|$)")  # what -o X takes from a-b+c[2]


class Recogniser:
    """A dictionary's words as chains of models, with HVite's scales and its choice of output."""

    def __init__(self, models: Models, dictionary: Dictionary) -> None:
        self._models, self._dictionary, self._inventory = models, dictionary, Inventory(models.hmms)
        args = self._args = models.args
        self._penalty, self._flags = args.get("p", 0.0), args.get("o", "")
        self._show_models, self._show_states = "m" in args, "f" in args
        self._known, self._variants = {*dictionary, NULL_WORD}, cache(self._look_up)

    def aligner(self, network: WordNetwork, source: str) -> Aligner:
        if unknown := sorted(set(network.words) - self._known):
            raise InputError(f"{source} has words that the dictionary lacks: {' '.join(unknown[:10])}")
        words, scale = list(map(self._variants, network.words)), self._args.get("s", 1.0)
        links = [(start, end, scale * log_prob) for start, end, log_prob in network.links]
        try:
            return Aligner(self._inventory, words, links, self._show_states)
        except CycleError:
            raise InputError(
                f"{source} has a loop of null nodes or tee models, which needs no frame."
            ) from None

    def _look_up(self, word: str) -> list[Variant]:
        logical, scale, variants = self._models.logical, self._args.get("r", 1.0), []
        for output, probability, phones in self._dictionary[word] if word != NULL_WORD else []:
            if unknown := " ".join(phone for phone in phones if phone not in logical):
                raise InputError(f"the word {word} has phones that the list of models lacks: {unknown}")
            chain = tuple(map(logical.__getitem__, phones))
            variants.append(Variant(word, output, chain, scale * math.log(probability) + self._penalty))
        return variants

    def summary(self, words: list[Word], frames: int) -> str:
        total = sum(word.score for word in words)
        grammar = sum(word.grammar + self._penalty for word in words)
        names = " ".join(word.variant.word for word in words)
        scores = f"{total / frames:.4f} [Ac={total - grammar:.1f} LM={grammar:.1f}]"
        return f"{names}  ==  [{frames} frames] {scores}"

    def labels(self, words: list[Word], period: float) -> list[Label]:
        # HTK labels only the words of a path that has a word with no phones, whatever -m and -f say.
        detailed = (self._show_states or self._show_models) and all(word.models for word in words)
        flags, labels = self._flags, []
        margin, seconds = period / 2 if "C" in flags else 0, period / 1e7
        timed, scored, stripped = "T" not in flags, "S" not in flags, "X" in flags
        for word in words:
            end = word.start * seconds * 1e7
            for first, stop, name, score, extra in self._lines(word, detailed):
                # HTK adds up the lengths within a word in single precision, so a boundary may be 100 ns off.
                start = end
                end = start + _single((stop - first) * seconds) * 1e7 if detailed else stop * seconds * 1e7
                if stripped:
                    name, extra = _CONTEXT.sub("", name), tuple((_CONTEXT.sub("", n), s) for n, s in extra)
                if extra and not scored:
                    extra = tuple([(level[0], None) for level in extra])
                shown = self._shown(score, stop - first) if scored else None
                if timed:
                    labels.append(Label(name, round(start + margin), round(end - margin), shown, extra))
                else:
                    labels.append(Label(name, None, None, shown, extra))
        return with_htk_scores(labels) if scored else labels

    def _lines(self, word: Word, detailed: bool) -> list[Line]:
        if not detailed:
            output = word.variant.output
            return [(word.start, word.end, output, word.score, ())] if output else []
        if self._show_states:
            lines = list(self._state_lines(word))
        else:
            names = self._models.names
            lines = [(model.start, model.end, names[model.index], model.score, ()) for model in word.models]
        if lines and "W" not in self._flags:
            start, end, name, score, extra = lines[0]
            lines[0] = start, end, name, score, (*extra, (word.variant.word, word.grammar + self._penalty))
        return lines

    def _state_lines(self, word: Word) -> Iterator[Line]:
        """As in HTK, what is scored between two states, or after a word's last, goes to the one before."""
        latest = None
        for model in word.models:
            if latest and not self._show_models:
                latest.score += model.entry
            latest = model.states[-1] if model.states else latest
        if latest and (word.models[-1].states or not self._show_models):
            latest.score += word.variant.log_prob - self._penalty
        for model in word.models:
            name = self._models.names[model.index]
            above = ((name, self._shown(model.score, model.end - model.start)),)
            for state in model.states:
                label = f"s{state.index}" if self._show_models else f"{name}[{state.index}]"
                named = self._show_models and state is model.states[0] and "M" not in self._flags
                yield state.start, state.end, label, state.score, above if named else ()

    def _shown(self, score: float, frames: int) -> float:
        return score if "N" not in self._flags else score / frames if frames else 0.0


@cache
def _single(value: float) -> float:
    return float(np.float32(value))
