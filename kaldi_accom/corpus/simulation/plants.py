"""What can be planted in a synthetic corpus, and where."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kaldi_accom.errors import InputError

# kind: (its usual size, the least, the greatest). docs/simulate.md says what a size means.
KINDS = {
    "converge": (0.5, -1, 1),
    "diverge": (0.5, 0, 1),
    "pitch": (0.5, -1, 1),
    "rate": (0.5, -1, 1),
    "formants": (0.5, -1, 1),
    "vot": (0.5, -1, 1),
    "follow": (0.8, -1, 1),
    "imitate": (0.5, 0, 1),
    "step": (0.15, -1, 1),
    "tire": (1.0, 0, 2),
    "noise": (1.0, 0, 1.5),
    "gain": (1.0, 0, 3),
    "tilt": (1.0, 0, 2),
    "highpass": (1.0, 0, 5),
    "turn_taking": (-0.2, -0.5, 1),
}
CONFOUNDS = ("tire", "noise", "gain", "tilt", "highpass")
PLACES = ("pair", "group", "condition", "interaction", "speaker")
DETAILS = ("toward", "lag")
KEYS = ("size", *PLACES, *DETAILS)
MEMBERS, MOST_LAG = "ABCDEFGH", 10

SheetRow = dict[str, Any]  # of study.csv or truth.csv
Planted = dict[str, float]  # kind → size; also `lag`, and `toward` as a place in the group


@dataclass
class Sitting:
    """One speaker in one interaction."""

    row: SheetRow
    tested: bool  # unlike training speech and pre-tests, which a plant reaches only by naming them
    planted: Planted = field(default_factory=dict)

    @property
    def side(self) -> int:
        """The speaker's place in their pair or group, from 0."""
        return MEMBERS.index(self.row["speaker"][0])


@dataclass(frozen=True)
class Plant:
    """A place that is left out means all of them. `pair` is 2 or "pair2", and `speaker` "A" or "A2"."""

    kind: str
    size: float | None = None
    pair: int | str | None = None
    group: str | None = None
    interaction: int | str | None = None
    speaker: str | None = None
    condition: str | None = None
    toward: str | None = None  # the letter of a group's member; by default the next
    lag: int | str | None = None  # for `follow`: 1 is the partner's latest turn

    def reaches(self, sitting: Sitting) -> bool:
        row = sitting.row
        names = {
            "pair": (row["pair"], row["pair"].removeprefix("pair")),
            "group": (row.get("group"),),
            "condition": (row.get("condition"),),
            "interaction": (row["interaction"],),
            "speaker": (row["speaker"], row["speaker"][0]),
        }
        asked = self._given(PLACES)
        in_place = all(value in names[place] for place, value in asked.items())
        return in_place and (sitting.tested or "interaction" in asked)

    def __str__(self) -> str:
        return ",".join([self.kind, *(f"{key}={value}" for key, value in self._given(KEYS).items())])

    def _given(self, keys: Sequence[str]) -> dict[str, str]:
        return {key: str(value) for key in keys if (value := getattr(self, key)) is not None}


def read_plants(plants: Iterable[Plant | str] | Plant | str, kinds: Sequence[str]) -> list[Plant]:
    """Checked, and each with a size. As text, a plant is `KIND[,KEY=VALUE...]`, and "none" is no plant."""
    listed = [plants] if isinstance(plants, Plant | str) else plants
    return [_parse(str(plant), kinds) for plant in listed if plant != "none"]


def _parse(text: str, kinds: Sequence[str]) -> Plant:
    kind, *parts = (part.strip() for part in text.split(","))
    if kind not in kinds:
        raise InputError(f'--plant {text}: this study has no "{kind}". Choose one of {", ".join(kinds)}.')
    given = {key.strip(): value.strip() for key, _, value in (part.partition("=") for part in parts)}
    if len(given) < len(parts) or not all(key in KEYS and given[key] for key in given):
        raise InputError(
            f"--plant {text}: after the kind come size, {', '.join(PLACES + DETAILS)}, each at most once. "
            f"Write it like {kind},size={KINDS[kind][0]},pair=2,speaker=A."
        )
    usual, least, greatest = KINDS[kind]
    try:
        size = float(given.pop("size", usual))
    except ValueError:
        size = math.nan
    if not least <= size <= greatest:
        raise InputError(f"--plant {text}: the size must be a number from {least} to {greatest}.")
    if "lag" in given and (kind != "follow" or given["lag"] not in map(str, range(1, MOST_LAG + 1))):
        raise InputError(f"--plant {text}: only `follow` has a lag, of 1 to {MOST_LAG} turns.")
    return Plant(kind, size, **given)


def assign(plants: Sequence[Plant], sittings: Sequence[Sitting]) -> None:
    """Fills in each sitting's `planted`. Where two plants of a kind meet, the later one holds."""
    members = {each.row["speaker"][0] for each in sittings if "group" in each.row}
    for plant in plants:
        if not (reached := list(filter(plant.reaches, sittings))):
            last = sittings[-1].row
            raise InputError(
                f"--plant {plant} matches no speaker. Name a place in the corpus, whose last row is "
                f"{','.join(f'{place}={last[place]}' for place in PLACES if last.get(place))}."
            )
        for sitting in reached:
            sitting.planted[plant.kind] = plant.size or 0.0
            if plant.kind == "follow":
                sitting.planted["lag"] = int(plant.lag or 1)
            if plant.toward:
                if plant.toward not in members - {sitting.row["speaker"][0]}:
                    raise InputError(f"--plant {plant}: `toward` must be another member's letter, such as B.")
                sitting.planted["toward"] = MEMBERS.index(plant.toward)
