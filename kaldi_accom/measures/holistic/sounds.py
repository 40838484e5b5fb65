"""From frames to tokens of sounds: the corpus's phones, or else classes learnt from the study's audio."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import repeat

import numpy as np

from kaldi_accom.measures.speech import Speech
from kaldi_accom.models.quantization import nearest, quantize

MOST_DIMENSIONS = 32
MOST_PHONES = 80  # rarer labels count as one sound
CLASSES = 24
_CLASS_DIMENSIONS = 6  # classes follow the broad shape of a frame, which leaves its detail to the voice
_NEIGHBOURS = 2  # frames on each side that help to class a frame
_SURROUNDINGS = 500  # frames on each side whose mean stands for the voice and the channel
_MOST_FRAMES = 40_000  # of the whole sample, to learn from
_KNOWN = 0.8  # the share of a speaker's phones that must be in the inventory


@dataclass(frozen=True)
class Sounds:
    """One speaker's tokens, in time order."""

    label: np.ndarray  # (tokens,) index into the inventory
    word: np.ndarray  # (tokens,)
    time: np.ndarray  # (tokens,) seconds
    duration: np.ndarray  # (tokens,) seconds
    values: np.ndarray  # (tokens, dimensions): the mean of its frames

    @classmethod
    def join(cls, parts: Sequence["Sounds"]) -> "Sounds":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def weight(self) -> np.ndarray:
        """A longer token's mean is surer, up to a point. A token of 60 ms counts as one."""
        return 2 * self.duration / (self.duration + 0.06)

    @property
    def along(self) -> np.ndarray:
        """Time, from 0 at the first token to 1 at the last."""
        return (self.time - self.time[:1]) / (np.ptp(self.time) or 1) if len(self.time) else self.time

    def by_label(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each label that occurs, with the indices of its tokens."""
        order = np.argsort(self.label, kind="stable")
        labels, firsts = np.unique(self.label[order], return_index=True)
        return zip(labels.tolist(), np.split(order, firsts[1:]), strict=False)

    def sums(self, factor: np.ndarray, count: int) -> np.ndarray:
        """(count, dimensions): for each label, the sum of its tokens' values times `factor`."""
        return np.column_stack([np.bincount(self.label, factor * column, count) for column in self.values.T])


@dataclass(frozen=True)
class SoundInventory:
    """The sounds of a study, and how to find them in speech."""

    phones: np.ndarray  # their labels, or none if the sounds are classes
    centre: np.ndarray  # (frame dimensions,)
    axes: np.ndarray  # (frame dimensions, dimensions): the principal components, scaled to unit variance
    classes: np.ndarray  # (sounds, …) their centres, for speech that has no phones

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def names(self) -> np.ndarray:
        classes = [f"class {number + 1}" for number in range(len(self))]
        return np.array([*self.phones.tolist(), "other"] if len(self.phones) else classes, object)

    def sounds(self, speech: Speech) -> Sounds:
        frames = self._components(speech)
        word = np.repeat(np.arange(len(speech.words)), speech.frames.lengths)
        if _known(speech, self.phones):
            first, stop = speech.frames_of(speech.phones.spans)
            kept = stop > first
            first, stop, label = first[kept], stop[kept], self._codes(speech.phones.label[kept])
        else:
            classes = nearest(_shapes(frames), self.classes)
            first = np.flatnonzero(np.diff(classes + len(self) * word, prepend=-1))
            stop, label = np.append(first, len(frames))[1:], classes[first]
        edges = np.column_stack([first, stop]).ravel()  # every other stretch between them is a token
        sums = np.add.reduceat(np.pad(frames, [(0, 1), (0, 0)]), edges, dtype=float)[::2]
        values = sums / (stop - first)[:, None]
        step = max(np.median(np.diff(speech.frame_times)), 1e-3) if len(frames) > 1 else 0.01
        return Sounds(label, word[first], speech.frame_times[first], (stop - first) * step, values)

    def _components(self, speech: Speech) -> np.ndarray:
        return (speech.frames.frames.reshape(-1, len(self.centre)) - self.centre) @ self.axes

    def _codes(self, labels: np.ndarray) -> np.ndarray:
        codes = {phone: code for code, phone in enumerate(self.phones.tolist())}
        return np.fromiter(map(codes.get, labels, repeat(len(codes))), int, len(labels))


def _shapes(frames: np.ndarray) -> np.ndarray:
    """What a frame is classed by: the broad shape of it, and of the frames a little before and after.

    A voice or a channel that changes slowly leaves this as it was.
    """
    leading, rows = frames[:, :_CLASS_DIMENSIONS], np.arange(len(frames))
    totals = np.cumsum(np.pad(leading, [(1, 0), (0, 0)]), 0, float)

    def mean(reach: int) -> np.ndarray:
        first, stop = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(frames))
        return (totals.take(stop, 0) - totals.take(first, 0)) / (stop - first)[:, None]

    shapes = mean(_NEIGHBOURS) - mean(_SURROUNDINGS)
    variance = np.sum(shapes**2, 0) / max(len(frames), 1) + 1e-12
    shapes /= np.sqrt(variance * (1 + np.arange(leading.shape[1])))
    lags = 2 * _NEIGHBOURS * np.arange(-1, 2)
    return np.hstack([shapes.take(rows + lag, 0, mode="clip") for lag in lags], dtype=np.float32)


def learn_inventory(sample: Sequence[Speech], use_phones: bool) -> SoundInventory:
    """Phones serve if every speaker has them in one alphabet. Each of `sample` has frames."""
    every = sum(len(speech.frame_times) for speech in sample) // _MOST_FRAMES + 1
    frames = np.concatenate([speech.frames.frames[::every] for speech in sample], dtype=float)
    centre = frames.mean(0)
    variances, axes = np.linalg.eigh((frames - centre).T @ (frames - centre) / len(frames))
    kept = np.argsort(-variances)[: np.clip(np.sum(variances > 1e-9 * variances[-1]), 1, MOST_DIMENSIONS)]
    spreads = np.sqrt(np.maximum(variances[kept], 1e-30))
    axes = axes[:, kept] * np.sign(axes[np.abs(axes[:, kept]).argmax(0), kept]) / spreads

    counts = Counter(label for speech in sample if not speech.borrowed for label in speech.phones.label)
    phones = np.array([label for label, _ in counts.most_common(MOST_PHONES)], str)
    if not (use_phones and all(_known(speech, phones) for speech in sample)):
        phones = phones[:0]
    inventory = SoundInventory(phones, centre.astype(np.float32), axes.astype(np.float32), np.zeros(0))

    shapes = [_shapes(inventory._components(speech)) for speech in sample]
    if len(phones):
        middles = [np.searchsorted(s.frame_times, s.phones.spans.mean(1)) for s in sample]
        points = np.concatenate(
            [s.take(rows, 0, mode="clip") for s, rows in zip(shapes, middles, strict=True)]
        )
        labels = np.concatenate([inventory._codes(speech.phones.label) for speech in sample])
    else:
        points = np.concatenate([shape[::every] for shape in shapes])
        labels = quantize(points, int(np.clip(len(points) // 200, 1, CLASSES)), np.random.default_rng(0), 10)
    sizes = np.bincount(labels, minlength=len(phones) + 1)
    centres = np.column_stack([np.bincount(labels, column, len(sizes)) for column in points.T])
    return replace(inventory, classes=(centres / np.maximum(sizes, 1)[:, None]).astype(np.float32))


def _known(speech: Speech, phones: np.ndarray) -> bool:
    """Whether the speech has phones of this alphabet, for most of its words."""
    count = sum(map(set(phones.tolist()).__contains__, speech.phones.label))
    return count > _KNOWN * max(len(speech.phones), len(speech.words))
