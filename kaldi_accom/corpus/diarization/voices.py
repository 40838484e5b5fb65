"""Two voices in one track's speech: arrays in, arrays out.

Speech comes in steps of about 0.2 s. Its frames fall into sound classes, and a voice is a mean for each
class and how often it uses each. A step is always scored by voices learnt without the speech around it, so
that a wrong guess cannot confirm itself, and a chain over the steps makes a change of speaker rare between
pauses.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

from kaldi_accom.corpus.levels import best_split
from kaldi_accom.models.quantization import quantize

CLASS_COUNTS = (1, 8, 32)  # coarse classes are sure with little speech, and fine ones sharp with much
FRAMES_FOR_CLASS = 100
PRIOR_FRAMES = 16  # a voice's mean for a class is drawn toward the common mean, as if by so many frames
WINDOW, BLOCK, EXCHANGE = 8, 25, 300  # steps: where voices are sought, held out together, and take turns
SWITCH_IN_SPEECH, SWITCH_AT_PAUSE = 0.003, 0.25  # chances that the next step is the other speaker's
NEARBY = 150  # steps over which a voice is taken to change in a straight line
GUESSES, PASSES = 3, 12
FEWEST_STEPS = 100


@dataclass(frozen=True, eq=False)
class Voices:
    odds: np.ndarray  # (steps,) log odds that a step is the first voice's
    gap: float  # between the voices' mean scores, in log likelihood ratio for a frame
    separation: float  # the same in standard deviations of the score of WINDOW steps
    nearby: np.ndarray  # (steps,) the separation around each step

    @property
    def turn_taking(self) -> float:
        """1 where the voices share each minute of speech evenly, and 0 where each has minutes of its own."""
        exchanges = np.array_split(self.odds > 0, max(1, round(len(self.odds) / EXCHANGE)))
        return float(np.mean([4 * first.var() for first in exchanges]))


def tell_apart(frames: np.ndarray, step: np.ndarray, after_pause: np.ndarray) -> Voices:
    """(frames, D) cepstra, each frame's step in rising order, and whether a pause comes before each step.

    Of several splits the one is kept that explains most within a minute. A microphone that is moved half-way
    also splits the speech in two, but its halves do not take turns.
    """
    sounds = [_Sounds(frames, step, count) for count in CLASS_COUNTS]
    switch = np.where(after_pause, SWITCH_AT_PAUSE, SWITCH_IN_SPEECH)
    found = [_refine(sounds, guess, switch) for guess in _first_guesses(sounds, after_pause)]
    return max(found, key=lambda voices: voices.gap * voices.turn_taking)


class _Sounds:
    """Frames as a class, and a deviation from the class's mean that is whitened by its covariance."""

    def __init__(self, frames: np.ndarray, step: np.ndarray, count: int) -> None:
        self.count = count = max(1, min(count, len(frames) // FRAMES_FOR_CLASS))
        self.step, self.steps = step, int(step[-1]) + 1
        frames = frames - frames.mean(axis=0)
        self.sound = quantize(frames, count, np.random.default_rng(0))
        self.deviation = np.empty_like(frames)
        common = np.cov(frames.T) + 1e-6 * np.eye(frames.shape[1])
        for sound in np.unique(self.sound):
            own = frames[self.sound == sound]
            own -= own.mean(axis=0)
            covariance = (own.T @ own + PRIOR_FRAMES * common) / (len(own) + PRIOR_FRAMES)
            self.deviation[self.sound == sound] = own @ np.linalg.inv(np.linalg.cholesky(covariance)).T

    def sums(self, group: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(groups, classes) frame counts and (groups, classes, D) deviations, from each step's values."""
        size = (group.max() + 1) * self.count
        cell = group[self.step] * self.count + self.sound
        weights = weight[self.step].astype(np.float32)
        members = csr_array((weights, (cell, np.arange(len(cell)))), (size, len(cell)))
        counts = members.sum(axis=1).reshape(-1, self.count)
        return counts, (members @ self.deviation).reshape(*counts.shape, -1)

    def profiles(self, window: np.ndarray) -> np.ndarray:
        """A row for each window, whose columns would have one variance if all speech were one voice's."""
        counts, sums = self.sums(window, np.ones(self.steps))
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum() + 1e-6
        both = np.dstack([sums, counts - expected]) / np.sqrt(expected)[:, :, None]
        return both.reshape(len(counts), -1)

    def scores(self, first: np.ndarray) -> np.ndarray:
        """Each step's log likelihood ratio, given the chance that each of the others is the first voice's."""
        block = np.arange(self.steps) // BLOCK
        at = block[self.step], self.sound
        means, constants = [], []
        for weight in (first, 1 - first):
            counts, sums = (each.sum(axis=0) - each for each in self.sums(block, weight))
            counts = counts.clip(0) + PRIOR_FRAMES
            means.append(sums / counts[:, :, None])
            shares = counts / counts.sum(axis=1, keepdims=True)
            constants.append(np.log(shares) - 0.5 * (means[-1] ** 2).sum(axis=2))
        toward_first = np.einsum("fd,fd->f", self.deviation, (means[0] - means[1])[at])
        return np.bincount(self.step, toward_first + (constants[0] - constants[1])[at])


def _first_guesses(sounds: list[_Sounds], after_pause: np.ndarray) -> list[np.ndarray]:
    """Splits along the directions in which windows of speech differ most. No window spans a pause."""
    steps = np.arange(len(after_pause))
    since_pause = steps - np.maximum.accumulate(steps * after_pause)
    window = np.cumsum(since_pause % WINDOW == 0) - 1
    profiles = np.hstack([each.profiles(window) for each in sounds])
    directions = svds(profiles, GUESSES, v0=np.ones(min(profiles.shape)))[0].T
    return [(values > best_split(values)[0].max())[window].astype(float) for values in directions]


def _refine(sounds: list[_Sounds], first: np.ndarray, switch: np.ndarray) -> Voices:
    size = np.bincount(sounds[0].step)
    for _ in range(PASSES):
        score = sum(each.scores(first) for each in sounds) / size
        evidence, gap, gaps, scatter = _evidence(score, size, first)
        odds = _chain(evidence, switch)
        first, before = 1 / (1 + np.exp(-odds.clip(-30, 30))), first
        if np.abs(first - before).mean() < 0.002:
            break
    return Voices(odds, gap, gap / scatter, gaps / scatter)


def _evidence(
    score: np.ndarray, size: np.ndarray, first: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray, float]:
    """Each step's log likelihood ratio, the voices' gap overall and at each step, and the scores' scatter.

    Frames are not independent, so scores are weighed by how widely they really scatter. They are compared
    with the two voices as those are around that time, so that a speaker who converges is followed.
    """
    weights = size * np.array([first, 1 - first]) + 1e-9
    means = weights @ score / weights.sum(axis=1)
    high, low = (_course(score, weight, mean) for weight, mean in zip(weights, means, strict=True))
    residual = size * (score - np.where(first > 0.5, high, low))
    windows = np.bincount(np.arange(len(score)) // WINDOW, residual)
    variance = (windows**2).sum() / size.sum() + 1e-9  # for each frame
    gaps, gap = (high - low).clip(0), max(float(means[0] - means[1]), 0)
    evidence = size * gaps * (score - (high + low) / 2).clip(-gaps, gaps) / variance
    return evidence, gap, gaps, float(np.sqrt(variance / WINDOW / size.mean()))


def _course(score: np.ndarray, weight: np.ndarray, mean: float) -> np.ndarray:
    """At each step, the height of a line through the nearby scores, drawn a little toward their `mean`."""
    lag = np.arange(-3 * NEARBY, 3 * NEARBY + 1) / NEARBY

    def moment(values: np.ndarray, power: int) -> np.ndarray:
        return np.convolve(values, lag**power * np.exp(-(lag**2) / 2))[3 * NEARBY : -3 * NEARBY]

    count, offset, spread = (moment(weight, power) + PRIOR_FRAMES * (power != 1) for power in range(3))
    level, slope = (moment(weight * (score - mean), power) for power in range(2))
    return mean + (spread * level - offset * slope) / (spread * count - offset**2)


def _chain(evidence: np.ndarray, switch: np.ndarray) -> np.ndarray:
    """Forward-backward for two states, in odds. `switch[i]` lies between steps i − 1 and i."""

    def carried(ratios: np.ndarray, switches: np.ndarray) -> np.ndarray:
        odds = [1.0]
        for ratio, chance in zip(ratios.tolist(), switches.tolist(), strict=True):
            here = odds[-1] * ratio
            odds.append((here * (1 - chance) + chance) / (here * chance + 1 - chance))
        return np.log(odds)

    ratios = np.exp(evidence.clip(-30, 30))
    return evidence + carried(ratios[:-1], switch[1:]) + carried(ratios[:0:-1], switch[:0:-1])[::-1]
