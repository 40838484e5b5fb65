"""The types of the settings, in groups. Each group has the settings of one file in `conf/`."""

from dataclasses import dataclass, fields
from typing import Annotated, ClassVar, Literal, TypeVar

from annotated_types import Interval

Narrower = TypeVar("Narrower", bound="Group")
File = Annotated[str, "file"]  # a path, the name of a file that ships in conf/, or ""
FileOrFolder = Annotated[str, "file", "folder"]
Check = Literal[
    "channels", "same_audio", "timing", "past_end", "overlaps", "spelling", "reuse", "mixed_units"
]


def between(least: float, most: float) -> Interval:
    return Interval(ge=least, le=most)


@dataclass(frozen=True, kw_only=True)
class Group:
    defaults: ClassVar[str] = ""  # the file in conf/

    def only(self, group: type[Narrower]) -> Narrower:
        """Just the settings that a job depends on, so that no other makes it stale."""
        return group(**{field.name: getattr(self, field.name) for field in fields(group)})


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(Group):
    defaults = "corpus.toml"

    silences: tuple[str, ...]
    non_words: tuple[str, ...]
    vowels: tuple[str, ...]
    unit: Literal["auto", "word", "turn"]
    ctm_times: Literal["auto", "recording", "utterance"]
    skip_checks: tuple[Check, ...]


@dataclass(frozen=True, kw_only=True)
class FeatureSettings(Group):
    defaults = "features.toml"

    htk_config: File
    store: Literal["parquet", "ark"]
    frame_shift: Annotated[float, between(0, 1)]
    frame_length: Annotated[float, between(0, 10)]


@dataclass(frozen=True, kw_only=True)
class VerdictSettings(Group):
    defaults = "controls.toml"

    controls: bool
    frames: str
    cohort: Annotated[int, between(2, 100)]
    match: tuple[str, ...]
    reference: FileOrFolder
    crosstalk_db: Annotated[float, between(-100, 20)]
    min_train_words: Annotated[int, between(4, 1_000_000)]
    min_train_seconds: Annotated[float, between(0, 1_000_000)]
    min_test_words: Annotated[int, between(4, 1_000_000)]
    skip_function_words: bool
    function_words: File
    outcomes: tuple[str, ...]
    robustness: bool
    score_tiers: bool


@dataclass(frozen=True, kw_only=True)
class ValueSettings(Group):
    """Those of every study that has verdicts."""

    defaults = "values.toml"

    lab_table: File
    lab_columns: tuple[str, ...]
    lab_tiers: tuple[str, ...]
    turn_pause: Annotated[float, between(0.01, 3600)]
    lags: Annotated[int, between(1, 12)]


@dataclass(frozen=True, kw_only=True)
class PhoneticSettings(ValueSettings):
    defaults = "phonetic.toml"

    phonetic: bool
    tracker: Literal["builtin", "praat"]
    pitch_step: Annotated[float, between(0.002, 0.05)]


@dataclass(frozen=True, kw_only=True)
class DialoguePaperSettings(Group):
    defaults = "dialogue.toml"

    states: Annotated[int, between(1, 20)]
    components: Annotated[int, between(1, 512)]
    passes: Annotated[int, between(1, 100)]
    variance_floor: Annotated[float, between(1e-6, 1)]
    models: File
    train_share: Annotated[float, between(0.05, 0.95)]


@dataclass(frozen=True, kw_only=True)
class DominoesPaperSettings(Group):
    defaults = "dominoes.toml"

    components: Annotated[int, between(1, 512)]
    frames_per_component: Annotated[int, between(2, 100_000)]
    passes: Annotated[int, between(1, 100)]
    variance_floor: Annotated[float, between(1e-6, 1)]
    splits: Annotated[int, between(2, 100)]
    seed: int
    match_words: bool
    vowel_frames: Annotated[int, between(1, 25)]
    min_vowel_tokens: Annotated[int, between(4, 1_000_000)]
    min_vowel_separation: Annotated[float, between(2, 100)]
    shrinkage: Annotated[float, between(0.001, 1)]
    c_lda_range: Annotated[tuple[float, ...], "range"]
    distance: File


@dataclass(frozen=True, kw_only=True)
class RepetitionPaperSettings(Group):
    defaults = "repetition.toml"

    vector: Literal["auditory", "mfcc"]
    model: File
    seed: Annotated[int, between(0, 2**32 - 1)]
    same_microphone: bool
    trim_db: Annotated[float, between(10, 120)]
    training_pairs: Annotated[int, between(10, 1_000_000)]
    comparison_pairs: Annotated[int, between(10, 1_000_000)]
    differences: Annotated[int, between(1000, 1_000_000)]
    misalignment: Annotated[float, between(0.02, 5)]
    penalty: Annotated[float, between(0, 1)]
    eigenvalue_cut: Annotated[float, between(0, 1)]
