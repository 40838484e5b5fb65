"""Which words are played, and in what order of pre-test and later token."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, product
from typing import Any

import numpy as np

from kaldi_accom.corpus.tracks import Track
from kaldi_accom.designs.contrast import Part
from kaldi_accom.engine.loading import load_tokens
from kaldi_accom.engine.outline import Outline, key_of
from kaldi_accom.formats.tables import read_arrow
from kaldi_accom.measures.word_distance import LONGEST


@dataclass(frozen=True)
class Token:
    track: Track
    start: float
    end: float


@dataclass(frozen=True)
class Trial:
    """One word, as a speaker said it before and after hearing the model, and as the model said it."""

    about: dict[str, Any]  # its columns of trials.csv: who said which word, and when
    before: Token
    later: Token
    model: Token
    later_first: bool = False

    @property
    def played(self) -> tuple[Token, ...]:
        """A, X and B."""
        tokens = self.before, self.model, self.later
        return tokens[::-1] if self.later_first else tokens


def trials_of(outline: Outline) -> list[list[Trial]]:
    """For each speaker, block and model: the words that all three recordings have."""
    tokens = cache(lambda key: _first_tokens(outline, outline.parts[key]))
    blocks = []
    for contrast in (contrast for contrast in outline.contrasts if contrast.baseline):
        for block, model in product(contrast.tests, contrast.targets):
            before, later, heard = (tokens(key_of(part)) for part in (contrast.parts[0], block, model))
            who = {"pair": contrast.pair, "interaction": block.interaction, "speaker": contrast.speaker}
            about = who | {"partner": model.speaker, "heard": contrast.heard}
            words = sorted(before.keys() & later.keys() & heard.keys())
            own = [Trial(about | {"word": word}, before[word], later[word], heard[word]) for word in words]
            blocks.append(own)
    return blocks


def balanced_lists(
    blocks: Sequence[Sequence[Trial]], words: int, trials: int, seed: int
) -> list[list[Trial]]:
    """Up to `words` are drawn from each block, and dealt into lists of at most `trials`.

    Within a list, each block has the later token first as often as last. Lists come in twos, with the same
    words in opposite orders, so every word is heard both ways.
    """
    rng = np.random.default_rng(seed)
    twos: list[tuple[Trial, Trial]] = []
    for block in blocks:
        drawn = [block[number] for number in rng.permutation(len(block))[: min(words, len(block)) // 2 * 2]]
        twos += zip(drawn[::2], drawn[1::2], strict=True)
    count = -(-len(twos) // (trials // 2))
    lists = []
    for start, parity in product(range(count), (0, 1)):
        dealt = chain.from_iterable(twos[start::count])
        lists.append([replace(trial, later_first=n % 2 == parity) for n, trial in enumerate(dealt)])
    return lists


def _first_tokens(outline: Outline, part: Part) -> dict[str, Token]:
    """Of the words that are fit for a verdict."""
    words = load_tokens(outline.sources(part.tracks), "word")
    tracks = {track.id: track for track in part.tracks}
    fit = (read_arrow(outline.reasons_file(part))["reason"].to_numpy() == "") & (words.duration <= LONGEST)
    tokens: dict[str, Token] = {}
    for n in np.flatnonzero(fit):
        if (track := tracks[words.track[n]]).audio and track.unit != "stretch":
            tokens.setdefault(words.types[n], Token(track, words.start[n], words.end[n]))
    return tokens
