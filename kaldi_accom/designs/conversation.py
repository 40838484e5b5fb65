"""People who talk or play together: each is compared with every other member of the pair or group."""

from collections.abc import Sequence

from kaldi_accom.corpus.row import group_by
from kaldi_accom.designs.contrast import Contrast, Part, contrast_of


def conversation(parts: Sequence[Part]) -> list[Contrast]:
    """A partner's own voice is their earliest speech: a pre-test, or else their first interaction."""
    contrasts = []
    for members in group_by(parts, lambda part: part.pair).values():
        speakers = group_by(members, lambda part: part.speaker)
        for speaker, own in speakers.items():
            partners = [theirs[0] for name, theirs in speakers.items() if name != speaker]
            contrasts.append(contrast_of(own, partners))
    return [contrast for contrast in contrasts if contrast.tests]
