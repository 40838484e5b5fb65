"""All the settings of each study."""

from dataclasses import dataclass

from kaldi_accom.settings.groups import (
    CorpusSettings,
    DialoguePaperSettings,
    DominoesPaperSettings,
    FeatureSettings,
    PhoneticSettings,
    RepetitionPaperSettings,
    ValueSettings,
    VerdictSettings,
)


@dataclass(frozen=True, kw_only=True)
class Settings(FeatureSettings, CorpusSettings):
    """Those that every study has."""


@dataclass(frozen=True, kw_only=True)
class DialogueSettings(PhoneticSettings, DialoguePaperSettings, VerdictSettings, Settings):
    pass


@dataclass(frozen=True, kw_only=True)
class DominoesSettings(ValueSettings, DominoesPaperSettings, VerdictSettings, Settings):
    pass


@dataclass(frozen=True, kw_only=True)
class RepetitionSettings(RepetitionPaperSettings, Settings):
    pass


@dataclass(frozen=True, kw_only=True)
class ShadowingSettings(PhoneticSettings, VerdictSettings, Settings):
    pass


SETTINGS: dict[str, type[Settings]] = {
    "dialogue": DialogueSettings,
    "dominoes": DominoesSettings,
    "repetition": RepetitionSettings,
    "shadowing": ShadowingSettings,
}
