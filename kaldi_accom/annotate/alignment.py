"""When each word and phone was said: an aligner's findings, put back on the recording's clock."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from kaldi_accom.annotate.montreal import Montreal
from kaldi_accom.annotate.passage import (
    UNKNOWN_PHONES,
    AlignedWord,
    Passage,
    joined,
    lies_in,
    read_passages,
    with_sound,
    write_passages,
)
from kaldi_accom.annotate.text import spoken_words
from kaldi_accom.formats.tiers import Interval
from kaldi_accom.pipeline.jobs import Outputs

LONGEST_TURN = 600  # seconds
AGREEMENT = 0.15  # seconds by which the aligner may differ from a given word's edges


def align(outputs: Outputs, passages: Path, part: Sequence[int] | None, montreal: Montreal | None) -> None:
    """With PocketSphinx, unless `montreal` is given."""
    done, todo = list[Passage](), list[Passage]()
    for passage in read_passages(passages, part):
        if passage.edges[-1] > LONGEST_TURN:
            done.append(passage.doubted(f"left out: split it into turns of under {LONGEST_TURN} seconds"))
        else:
            (todo if _words(passage) else done).append(passage)
    heard = ((passage.track, joined(sounds), _words(passage)) for passage, sounds in with_sound(todo))
    if montreal:
        found = montreal.align(heard, outputs["passages"].parent)
    else:
        from kaldi_accom.annotate.sphinx import Sphinx

        sphinx = Sphinx()
        found = [sphinx.align(sound, words) for _, sound, words in heard]
    done += [_with_times(passage, words) for passage, words in zip(todo, found, strict=True)]
    write_passages(done, outputs["passages"])


def _words(passage: Passage) -> list[str]:
    return [word.label for word in passage.words] or spoken_words(passage.text)


def _with_times(passage: Passage, found: Sequence[AlignedWord] | None) -> Passage:
    if not found:
        reason = "no phones" if passage.words else f'left out "{passage.text}"'
        return passage.doubted(f"{reason}: the words could not be fitted to the sound")
    placed = [
        replace(each, word=word, phones=passage.in_recording(each.word, each.phones))
        for each in found
        for word in passage.in_recording(each.word)
    ]
    if passage.words:
        placed = list(_under_given_words(passage.words, placed))
    misfits = (each.word for each in placed if not each.fits)
    doubts = [word._replace(label=f'"{word.label}" does not fit the sound') for word in misfits]
    words, phones = [each.word for each in placed], [phone for each in placed for phone in each.phones]
    return replace(passage, words=words, phones=phones, doubts=[*passage.doubts, *doubts])


def _under_given_words(words: Sequence[Interval], found: Sequence[AlignedWord]) -> Iterator[AlignedWord]:
    """The given times stand. Phones keep theirs, and the first and last are drawn to the word's edges."""
    for word in words:
        inside = [each for each in found if lies_in(each.word, word)]
        phones = [phone for each in inside for phone in each.phones]
        edges = [word.start, *(phone.start for phone in phones[1:]), word.end]
        near = phones and max(abs(phones[0].start - word.start), abs(phones[-1].end - word.end)) <= AGREEMENT
        if near and all(start < end for start, end in pairwise(edges)):
            drawn = list(map(Interval, edges, edges[1:], (phone.label for phone in phones)))
            yield AlignedWord(word, drawn, all(each.fits for each in inside))
        else:
            yield AlignedWord(word, [word._replace(label=UNKNOWN_PHONES)], False)
