"""The training job: from one speaker's pre-test, a model for each split."""

import logging
from collections.abc import Sequence

import numpy as np

from kaldi_accom.engine.loading import load_speech
from kaldi_accom.engine.sources import Source
from kaldi_accom.formats.mmf import ModelSet, write_mmf
from kaldi_accom.formats.records import write_records
from kaldi_accom.models.gmm import Gmm, stacked
from kaldi_accom.models.hmm import left_to_right
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.models.training import train_gmm
from kaldi_accom.names import stable_hash
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.dominoes.splits import reference_halves
from kaldi_accom.replication.dominoes.spoken import Pretest, spoken_of
from kaldi_accom.settings.groups import DominoesPaperSettings

log = logging.getLogger(__name__)


def train(
    outputs: Outputs,
    sources: Sequence[Source],
    fewest_words: int,
    fewest_seconds: float,
    settings: DominoesPaperSettings,
) -> None:
    speech = load_speech(sources)
    spoken, pretest = spoken_of(speech, settings.vowel_frames), None
    log.info("%d usable words, %.1f s", len(spoken.labels), spoken.seconds)
    if len(spoken.labels) >= fewest_words and spoken.seconds >= fewest_seconds:
        reference = reference_halves(spoken.labels, settings.splits, settings.seed)
        pretest = Pretest(spoken, reference, stacked(_fit(spoken.frames, reference, settings)))
    write_records(outputs["pretest"], {"pretest": pretest})
    name, gmms = outputs["model"].stem, pretest.models if pretest else []
    models = {f"{name}_split{number}": left_to_right([gmm]) for number, gmm in enumerate(gmms, 1)}
    dimension = max(1, spoken.frames.frames.shape[1])
    write_mmf(outputs["model"], ModelSet(speech.kind, models, dimension=dimension))


def _fit(words: Sequences, reference: np.ndarray, settings: DominoesPaperSettings) -> list[Gmm]:
    supported = len(words.frames) // (2 * settings.frames_per_component)
    components = max(1, min(settings.components, supported))
    log.info("%d splits of %d frames, %d components", len(reference), len(words.frames), components)
    rng = np.random.default_rng(stable_hash(len(words), settings.seed, "models"))
    halves = (words.take(~half).frames for half in reference)
    return [train_gmm(half, components, settings.passes, rng, settings.variance_floor) for half in halves]
