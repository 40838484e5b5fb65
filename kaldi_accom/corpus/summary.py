"""How much speech each speaker has and which phones are vowels, as lines for a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from kaldi_accom.corpus.review import Review
from kaldi_accom.corpus.row import group_by

_PLURALS = {"word": "words", "turn": "turns", "stretch": "stretches", "utterance": "utterances"}


def vowel_lines(found: Review) -> Iterator[str]:
    if vowels := found.inventory.vowels:
        alphabet = found.inventory.alphabet
        yield f"The phones are read as {alphabet}." if alphabet else "The setting `vowels` names the vowels."
        labels = " ".join(label if label.isprintable() else repr(label) for label in sorted(vowels))
        yield from textwrap.wrap(
            f"Taken for vowels: {labels}", 100, subsequent_indent="  ", break_on_hyphens=False
        )


def speaker_table(found: Review) -> Iterator[str]:
    # A pre-test that serves several pairs counts once.
    read = {(each.row.speaker, each.row.recording, each.row.start): each for each in found.facts.values()}
    lines = [("speaker", "recordings", "speech (s)", "")]
    for speaker, tracks in group_by(read.values(), lambda track: track.row.speaker).items():
        counts, seconds = Counter[str](), 0.0
        for track in tracks:
            whole = track.unit == "utterance" and not track.words
            counts[track.unit] += 1 if whole else track.words
            seconds += track.end - track.start if whole else track.speech
        amounts = ", ".join(f"{count} {_PLURALS[unit]}" for unit, count in counts.items())
        name = speaker if speaker.isprintable() else repr(speaker)
        lines.append((name, str(len({track.row.recording for track in tracks})), f"{seconds:.1f}", amounts))
    width = max(len(line[0]) for line in lines)
    for name, recordings, speech, amounts in lines if read else []:
        yield f"{name:{width}}  {recordings:>10}  {speech:>10}  {amounts}".rstrip()
