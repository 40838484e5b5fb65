"""The training job: one speaker's model, as the paper has it."""

from collections.abc import Sequence
from pathlib import Path

from kaldi_accom.engine.loading import load_speech
from kaldi_accom.engine.sources import Source
from kaldi_accom.errors import InputError
from kaldi_accom.formats.mmf import ModelSet, read_mmf, write_mmf
from kaldi_accom.measures.speech import Speech
from kaldi_accom.models.hmm import Hmm
from kaldi_accom.models.training import train_hmm
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.settings.groups import DialoguePaperSettings

_FEWEST_EXAMPLES = 3  # under which HERest trains nothing


def train(
    outputs: Outputs,
    sources: Sequence[Source],
    until: float,
    given: Path | None,
    settings: DialoguePaperSettings,
) -> None:
    """On the words that start before `until` seconds into the interaction, unless the model is `given`."""
    speech, name = load_speech(sources), outputs["model"].stem
    words, lengths = speech.words, speech.frames.lengths
    usable = (words.time < until) & (words.excluded == "") & (lengths >= settings.states)
    models = ModelSet(speech.kind, dimension=max(1, speech.frames.frames.shape[1]))
    if given:
        models = ModelSet(speech.kind, {name: _given_model(given, name, speech)})
    elif usable.sum() >= _FEWEST_EXAMPLES:
        shape = settings.states, settings.components
        hmm, floor = train_hmm(speech.frames.take(usable), *shape, settings.passes, settings.variance_floor)
        models = ModelSet(speech.kind, {name: hmm}, floor)
    write_mmf(outputs["model"], models)


def _given_model(path: Path, name: str, speech: Speech) -> Hmm:
    found = read_mmf(path)
    hmm = found.models.get(name) or found.models.get(speech.speaker)
    if not hmm:
        raise InputError(
            f'{path} has no model "{speech.speaker}". Its models are {", ".join(list(found.models)[:20])}. '
            "Call each after its speaker in the sheet."
        )
    width = speech.frames.frames.shape[1]
    other_kind = not {found.kind, speech.kind} & {"", "USER"} and found.kind != speech.kind
    if other_kind or hmm.dimension != width:
        raise InputError(
            f"{path} has models of {hmm.dimension} {found.kind} values, and the study's frames have {width} "
            f"{speech.kind}. Set `htk_config` to the config that the models were trained with."
        )
    return hmm
