"""The people in a synthetic corpus, and what a planted change does to a voice."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kaldi_accom.corpus.simulation.plants import CONFOUNDS, DETAILS, MEMBERS, Planted, SheetRow, Sitting
from kaldi_accom.corpus.simulation.voices import SPREADS, VoiceTraits, random_change, random_voice
from kaldi_accom.names import stable_hash

SEXES = ("female", "male")
PAIRINGS = (("female", "female"), ("male", "male"), ("female", "male"), ("male", "female"))
# How loud a speaker is on a channel is the microphone's doing as much as the speaker's.
VOICE = tuple(trait for trait in SPREADS if trait != "level")
MOVES = {"converge": VOICE, "pitch": ("pitch",), "rate": ("rate",), "formants": ("vowels",), "vot": ("vot",)}
LEAST_GAPS = {"pitch": 5.0, "rate": 0.35, "vot": 25.0}


def generator(*names: object) -> np.random.Generator:
    """Each speaker and recording has its own, so that none changes when the corpus grows."""
    return np.random.default_rng(stable_hash(*names))


@dataclass(frozen=True)
class Speaker:
    name: str
    sex: str
    voice: VoiceTraits
    fatigue: VoiceTraits  # the way that this voice goes when it tires

    def voice_toward(
        self, partner: "Speaker", planted: Planted, progress: float, rng: np.random.Generator
    ) -> VoiceTraits:
        """The voice for a turn, with `progress` from 0 to 1 of the planted change made."""
        if rng.random() < planted.get("imitate", 0) * progress:
            return partner.voice
        gap = partner.voice.plus(self.voice, -1)
        head_start = planted.get("step", 0) + planted.get("diverge", 0) * (1 - progress)
        voice = self.voice.plus(gap, head_start, VOICE)
        for kind, traits in MOVES.items():
            voice = voice.plus(gap, planted.get(kind, 0) * progress, traits)
        return voice.plus(self.fatigue, planted.get("tire", 0) * progress, VOICE)


def new_speaker(seed: int, name: str, sex: str) -> Speaker:
    rng = generator(seed, name)
    voice, change = random_voice(sex, rng), random_change(rng)
    return Speaker(name, sex, voice, fatigue=change.plus(change, -0.5))


def new_pair(seed: int, number: int, members: int = 2, same_sex: bool = False) -> list[Speaker]:
    sexes = PAIRINGS[(number - 1) % (2 if same_sex else len(PAIRINGS))]
    return [new_speaker(seed, f"{MEMBERS[side]}{number}", sexes[side % 2]) for side in range(members)]


def target_of(side: int, planted: Planted, members: int) -> int:
    """The place in the group of the speaker whom this one moves toward, or follows."""
    return int(planted.get("toward", (side + 1) % members))


def set_apart(group: Sequence[Speaker], kinds: Collection[str]) -> list[Speaker]:
    """A and B have no gap to close if they happen to share a pitch or a rate, so planting one opens it."""
    first, second, *rest = group
    for trait in sorted(LEAST_GAPS.keys() & kinds):
        gap = second.voice.plus(first.voice, -1)
        size = abs(getattr(gap, trait))
        if size < LEAST_GAPS[trait]:
            push = (LEAST_GAPS[trait] / size - 1) / 2 if size else 0
            first = replace(first, voice=first.voice.plus(gap, -push, [trait]))
            second = replace(second, voice=second.voice.plus(gap, push, [trait]))
    return [first, second, *rest]


def pair_row(number: int, speaker: Speaker, interaction: str, group: str) -> SheetRow:
    """A pair has one file with a channel each, or a file each for a pre-test or post-test."""
    together = interaction.isdigit()
    stem = f"pair{number}_{interaction}" if together else f"{speaker.name}_{interaction}"
    return {
        "pair": f"pair{number}",
        "interaction": interaction,
        "speaker": speaker.name,
        "audio": f"{stem}.wav",
        "channel": 1 + MEMBERS.index(speaker.name[0]) if together else 1,
        "labels": f"{stem}.TextGrid",
        "tier": f"{speaker.name} - words",
        "phone_tier": f"{speaker.name} - phones",
        "sex": speaker.sex,
        "group": group,
    }


def truth_rows(sittings: Sequence[Sitting], members: int = 2) -> list[SheetRow]:
    """One for each sitting that is tested or planted, with a size for each kind in the corpus."""
    kinds = sorted({kind for each in sittings for kind in each.planted} - set(DETAILS))
    return [
        {key: each.row[key] for key in ("pair", "interaction", "speaker")}
        | {"planted": "+".join(kind for kind in each.planted if kind in kinds) or "none"}
        | {f"size_{kind}": each.planted.get(kind, 0.0) for kind in kinds}
        | ({"lag": each.planted.get("lag", 0)} if "follow" in kinds else {})
        | ({"toward": _target_name(each, members)} if members > 2 else {})
        for each in sittings
        if each.tested or each.planted
    ]


def _target_name(sitting: Sitting, members: int) -> str:
    if not sitting.planted.keys() - set(CONFOUNDS):
        return ""
    return MEMBERS[target_of(sitting.side, sitting.planted, members)] + sitting.row["speaker"][1:]
