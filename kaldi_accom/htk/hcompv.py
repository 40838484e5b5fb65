"""HCompV: a flat start, from the mean and variance of all the data."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.mmf import ModelSet, write_mmf
from kaldi_accom.htk.arguments import Option, parse
from kaldi_accom.htk.examples import ONE_MODEL, segments
from kaldi_accom.htk.files import file_name, write_safely
from kaldi_accom.htk.model_files import MODEL_MODULES, load_one
from kaldi_accom.models.training import mean_and_variance

OPTIONS = ONE_MODEL | {
    "f": Option("write this share of the variance to vFloors", float),
    "m": Option("set the means too"),
    "o": Option("name of the new model", str),
    "v": Option("least variance (0)", float),
}


def main(argv: list[str]) -> None:
    args = parse("HCompV", argv, "hmmFile dataFiles...", OPTIONS, MODEL_MODULES)
    models = load_one(args)
    mean, variance = mean_and_variance(segment.frames for segment in segments(args, models))
    variance = np.maximum(variance, args.choice("v", "MINVARFLOOR", 0.0))
    if variance.min() < np.finfo(np.float32).tiny:
        raise InputError(
            f"value {variance.argmin() + 1} is the same in every frame. Set a least variance with -v."
        )
    [hmm] = models.hmms
    states = [replace(state, variances=np.tile(variance, (len(state), 1))) for state in hmm.states]
    if "m" in args or args.config.get("UPDATEMEANS", False, "HCOMPV"):
        states = [replace(state, means=np.tile(mean, (len(state), 1))) for state in states]
    models.save([replace(hmm, states=tuple(states))])
    if args.get("f", 0) > 0:
        floor = ModelSet(variance_floor=args.get("f") * variance)
        write_safely(Path(file_name("vFloors", args.get("M"))), lambda path: write_mmf(path, floor))
