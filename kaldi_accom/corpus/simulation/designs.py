"""The size and shape of each study's synthetic corpus."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Annotated, Any, get_args

from kaldi_accom.corpus.simulation.plants import KINDS, MEMBERS, Plant, read_plants
from kaldi_accom.errors import InputError


class CorpusDesign(SimpleNamespace):
    """The options: each one's type, least and greatest value, and meaning. A study has only its own."""

    seed: Annotated[int, 0, 2**63, "the same seed and options give the same files"]
    sample_rate: Annotated[int, 8000, 48000, "in Hz"]
    pairs: Annotated[int, 1, 100_000, "pairs or groups of speakers"]
    members: Annotated[int, 2, len(MEMBERS), "speakers in each pair or group"]
    same_sex: Annotated[bool, 0, 1, "otherwise half of the pairs are mixed"]
    interactions: Annotated[int, 1, 100, "conversations of each pair"]
    seconds: Annotated[float, 5, 14_400, "the length of each recording"]
    pretest: Annotated[bool, 0, 1, "add a pre-test of each speaker"]
    words: Annotated[int, 4, 2000, "words in the list; in a game, each speaker says half"]
    posttest: Annotated[bool, 0, 1, "add a post-test of each speaker"]
    outcome: Annotated[bool, 0, 1, "add a column `success`, which rises with the pair's convergence"]
    values: Annotated[bool, 0, 1, "add vot.csv, a lab's own table of values for tokens"]
    models: Annotated[int, 1, 100, "model talkers"]
    shadowers: Annotated[int, 1, 10_000, "participants who hear a model talker"]
    controls: Annotated[int, 0, 10_000, "participants who hear nobody"]
    blocks: Annotated[int, 1, 100, "times that the list is shadowed"]
    aligned: Annotated[bool, 0, 1, "give each word's file a TextGrid"]
    speakers: Annotated[int, 2, 1000, "the first half train, the others test"]
    texts: Annotated[int, 1, 1000, "different sentences"]
    conditions: Annotated[int, 1, 20, "in the repetition study, the first is plain speech"]
    repetitions: Annotated[int, 1, 100, "of each text, by each speaker in each condition"]
    utterances: Annotated[int, 0, 10**7, "keep only this many, chosen at random; 0 keeps all"]
    effect: Annotated[
        float, 0, 2, "how far a condition moves a voice; 1 is a speaker's distance from the average"
    ]
    plant: list[Plant]


OPTIONS = {name: get_args(kind) for name, kind in CorpusDesign.__annotations__.items() if name != "plant"}
SHARED: dict[str, Any] = {"seed": 0, "sample_rate": 16000}
_CONVERSATION = {"same_sex": False, "pretest": False, "outcome": False, "values": False, "plant": ()}
STUDY_OF = {"groups": "dialogue"}  # for a corpus that is not named after its study
DEFAULTS: dict[str, dict[str, Any]] = {
    "dialogue": _CONVERSATION | {"pairs": 4, "members": 2, "interactions": 3, "seconds": 120.0},
    "groups": _CONVERSATION | {"pairs": 6, "members": 3, "interactions": 1, "seconds": 150.0},
    "shadowing": {
        "models": 2,
        "shadowers": 12,
        "controls": 4,
        "conditions": 2,
        "words": 30,
        "blocks": 1,
        "posttest": False,
        "aligned": True,
        "values": False,
        "plant": (),
    },
    "dominoes": {"pairs": 6, "same_sex": False, "words": 120, "posttest": False, "plant": ()},
    "repetition": {
        "speakers": 10,
        "texts": 4,
        "conditions": 2,
        "repetitions": 2,
        "utterances": 0,
        "effect": 0.7,
    },
}
PAPERS: dict[str, dict[str, Any]] = {
    "dialogue": {"pairs": 6, "interactions": 12, "seconds": 600.0, "sample_rate": 44100},
    "dominoes": {"pairs": 27, "words": 350},
    "repetition": {"speakers": 19, "texts": 24, "repetitions": 3, "utterances": 2578},
}
DEMO_PLANTS = {
    "dialogue": (
        *(
            f"converge,size={size},pair={pair},speaker=A,interaction={interaction}"
            for pair, size in enumerate((0.9, 0.9, 0.8, 0.7, 0.6, 0.6), 1)
            for interaction in (1, 2)
        ),
        "diverge,size=0.7,pair=2,speaker=B",
        "noise,pair=3,speaker=B",
        "tilt,pair=4,speaker=B",
        *(f"follow,size=1,lag=1,pair={pair},speaker=B,interaction={n}" for pair in (5, 6) for n in (1, 2)),
    ),
    "groups": (
        *(
            f"converge,size=0.8,pair={pair},speaker={mover},toward={target}"
            for pair, (mover, target) in enumerate(zip("AACABB", "BCACAC", strict=True), 1)
        ),
        "tilt,pair=4,speaker=B",
    ),
    "shadowing": ("converge,size=0.15,condition=c1", "converge,size=0.5,condition=c2"),
    "dominoes": (
        *(
            f"converge,size={size},pair={pair},speaker=A"
            for pair, size in enumerate((0.5, 0.35, 0.4, 0.3, 0.45, 0.3, 0.4, 0.35), 1)
        ),
        "turn_taking,size=-0.25,pair=1,speaker=B",
        "turn_taking,size=-0.15,pair=3,speaker=B",
        "turn_taking,size=-0.2,pair=5,speaker=B",
        "tilt,pair=6,speaker=B",
    ),
}
# Sizes at which what is planted shows. A move toward a partner of the other sex is the hardest to credit.
DEMO_OPTIONS: dict[str, dict[str, Any]] = {
    "dialogue": {
        "pairs": 6,
        "interactions": 2,
        "seconds": 90.0,
        "same_sex": True,
        "outcome": True,
        "values": True,
    },
    "groups": {"same_sex": True},
    "dominoes": {"pairs": 8, "words": 70, "same_sex": True},
    "shadowing": {"values": True},
}
NOT_PLANTABLE = {
    "dialogue": ("turn_taking",),
    "groups": ("turn_taking",),
    "dominoes": ("diverge", "step", "follow", "vot"),
    "shadowing": ("diverge", "step", "follow", "turn_taking"),
}


def choose_design(study: str, options: Mapping[str, Any], paper: bool) -> CorpusDesign:
    """Every option of `study`. The demo's plants come only with the demo's design."""
    if study not in DEFAULTS:
        raise InputError(f'There is no study "{study}". Choose one of {", ".join(DEFAULTS)}.')
    if paper and study not in PAPERS:
        raise InputError(f"--paper is for {', '.join(PAPERS)}, which follow a paper. Give the sizes instead.")
    design = SHARED | DEFAULTS[study] | (PAPERS[study] if paper else {})
    if problems := [problem for name in options if (problem := _problem(name, options[name], study, design))]:
        raise InputError(*problems)
    design |= options
    if "plant" in design:
        is_demo = not paper and set(options) <= {"seed"}
        design |= DEMO_OPTIONS.get(study, {}) if is_demo else {}
        kinds = [kind for kind in KINDS if kind not in NOT_PLANTABLE[study]]
        design["plant"] = read_plants(DEMO_PLANTS[study] if is_demo else design["plant"], kinds)
    return CorpusDesign(**design)


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _problem(name: str, value: Any, study: str, design: Mapping[str, Any]) -> str:
    if name not in design:
        return f"The {study} study has no {flag(name)}. Its options are {', '.join(map(flag, design))}."
    if name in OPTIONS:
        kind, least, greatest, _ = OPTIONS[name]
        if not isinstance(value, int | kind) or not least <= value <= greatest:
            number = "number" if kind is float else "whole number"
            return f"{flag(name)} must be a {number} from {least} to {greatest}, not {value}."
    return ""
