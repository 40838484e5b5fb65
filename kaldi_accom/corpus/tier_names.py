"""Whose words or phones a tier holds, by the naming habits of aligners."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from kaldi_accom.corpus.row import Row, group_by, quoted
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tiers import UNATTRIBUTED, Tier

NO_PHONES = "none"
# Among a speaker's tiers, the earliest name here is preferred.
WORD_LAYERS = (
    "words",
    "word",
    "ort-mau",
    "ort",
    "tokensalign",
    "orthography",
    "transcript",
    "utterances",
    "utterance",
    "turns",
    "turn",
)
PHONE_LAYERS = ("phones", "phone", "phonalign", "mau", "segments", "segment", "phonemes", "phoneme")
OTHER_LAYERS = (
    "kan-mau",
    "kan",
    "mas",
    "trn",
    "syllables",
    "syllable",
    "noise",
    "comments",
    "comment",
    "notes",
    "to check",
)
_LAYER = "|".join(sorted((*WORD_LAYERS, *PHONE_LAYERS, *OTHER_LAYERS), key=len, reverse=True))
_FORMS = [
    re.compile(form, re.IGNORECASE | re.DOTALL)
    for form in (
        rf"(?P<layer>{_LAYER})(?P<speaker>)",
        rf"(?P<speaker>.+?)(?: - |[-_ ])(?P<layer>{_LAYER})",
        rf"(?P<layer>{_LAYER})(?: - |[-_@ ])(?P<speaker>.+)",
    )
]


def split_name(name: str) -> tuple[str, str]:
    """(speaker, layer). A name of no known form is taken for a speaker's, with the layer ""."""
    for form in _FORMS:
        if match := form.fullmatch(name.strip()):
            return match["speaker"], match["layer"].lower()
    return name, ""


def speakers_tiers(tiers: Sequence[Tier], layers: Sequence[str]) -> dict[str, list[Tier]]:
    """For each speaker, the tiers of the most preferred layer that they have."""
    usable = (tier for tier in tiers if not tier.points and tier.name != UNATTRIBUTED)
    by_name = group_by(usable, lambda tier: split_name(tier.name))
    return {who: same for wanted in layers[::-1] for (who, layer), same in by_name.items() if layer == wanted}


def word_tiers(tiers: Sequence[Tier]) -> dict[str, list[Tier]]:
    """Tiers with names of no known form count only where no tier is named for words."""
    return speakers_tiers(tiers, WORD_LAYERS) or speakers_tiers(tiers, [""])


def choose_words(tiers: Sequence[Tier], row: Row) -> Tier:
    if row.tier:
        return choose_named(tiers, row.tier, row.labels, "tier")
    found = word_tiers(tiers)
    own = [speaker for speaker in found if _loose(speaker) == _loose(row.speaker)]
    own = own or [speaker for speaker in found if _loose(found[speaker][0].alias) == _loose(row.speaker)]
    if len(own) != 1 and len(found) != 1:
        raise InputError(
            f'{Path(row.labels).name} does not show which tier holds the words of "{row.speaker}".\n'
            f"{_offer(tiers)} Name one in the row's `tier` column."
        )
    return _only(found[(own or list(found))[0]], tiers, row.labels, "tier")


def choose_phones(tiers: Sequence[Tier], words: Tier, row: Row) -> Tier | None:
    source = row.phone_labels or row.labels
    if row.phone_tier:
        return choose_named(tiers, row.phone_tier, source, "phone_tier")
    found = speakers_tiers(tiers, PHONE_LAYERS)
    if candidates := found.get(split_name(words.name)[0]):
        return _only(candidates, tiers, source, "phone_tier")
    if row.phone_labels:
        return tiers[0] if len(tiers) == 1 else choose_named(tiers, words.name, source, "phone_tier")
    return None


def choose_named(tiers: Sequence[Tier], name: str, source: str, column: str) -> Tier:
    """`name` is a tier's name, in any case if that is clear, its place, as in #3, or its speaker."""
    found = [tier for tier in tiers if tier.name == name]
    found = found or [tier for tier in tiers if _loose(tier.name) == _loose(name)]
    found = found or [tier for place, tier in enumerate(tiers, 1) if name == f"#{place}"]
    if not found:  # the speaker's name will do
        layers = speakers_tiers(tiers, PHONE_LAYERS) if column == "phone_tier" else word_tiers(tiers)
        meant = [same for who, same in layers.items() if _loose(name) in (_loose(who), _loose(same[0].alias))]
        found = meant[0] if name and len(meant) == 1 else []
    if not found:
        raise InputError(
            f'{Path(source).name} has no tier "{name}".\n{_offer(tiers)} Correct the row\'s `{column}` '
            "column."
        )
    if all(tier.points for tier in found):
        raise InputError(
            f'In {Path(source).name}, "{name}" is a point tier, so its labels have no length. '
            f"Name an interval tier in the row's `{column}` column."
        )
    return _only([tier for tier in found if not tier.points], tiers, source, column)


def refuse_other_spellings(tiers: Sequence[Tier], chosen: Tier, source: str) -> None:
    """Words under a name that differs only in case, spaces or punctuation would be lost without a sign."""

    def plain(tier: Tier) -> tuple[str, str]:
        speaker, layer = split_name(tier.name)
        return _loose(speaker).strip(" .,:-"), layer

    alike = [split_name(tier.name)[0] for tier in tiers if plain(tier) == plain(chosen)]
    if len(alike) > 1 and len(plain(chosen)[0]) > 1:
        raise InputError(
            f"{Path(source).name} spells one speaker in {len(alike)} ways: {quoted(alike)}. Spell the name "
            "one way, or give the speakers names that differ more."
        )


def _loose(name: str) -> str:
    """Without what a word processor, macOS or a stray key does to a name."""
    return " ".join(normalize("NFKC", name).casefold().replace("–", "-").split())


def _only(found: Sequence[Tier], tiers: Sequence[Tier], source: str, column: str) -> Tier:
    """LaBB-CAT sometimes exports a tier twice, which is harmless when the copies agree or one is empty."""
    first, *rest = [tier for tier in found if any(tier.labels)] or found[:1]
    for tier in rest:
        same_times = np.array_equal(tier.start, first.start) and np.array_equal(tier.end, first.end)
        if tier.labels != first.labels or not same_times:
            raise InputError(
                f'{Path(source).name} has two different tiers called "{first.name}". In the row\'s '
                f"`{column}` column, give the place of the one to use: #{tiers.index(first) + 1} or "
                f"#{tiers.index(tier) + 1}."
            )
    return first


def _offer(tiers: Sequence[Tier]) -> str:
    if not any(tier.name for tier in tiers):
        return "It has no named tiers."
    return f"Its tiers are {quoted(dict.fromkeys(tier.name for tier in tiers), 20)}."
