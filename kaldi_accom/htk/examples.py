"""What HCompV, HInit and HRest share: the examples of one model, and passes over them."""

from collections.abc import Iterator

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.htk.arguments import Arguments, Option
from kaldi_accom.htk.label_files import LABELS, Transcriptions
from kaldi_accom.htk.model_files import LOADING, SAVING, Models
from kaldi_accom.htk.utterances import Utterance, utterances
from kaldi_accom.models.baum_welch import Update
from kaldi_accom.models.hmm import Hmm
from kaldi_accom.models.sequences import Sequences
from kaldi_accom.models.training import train_once

_NO_PRUNING = 40.0  # a share of exp(−40) adds nothing to a sum
ONE_MODEL = LOADING | SAVING | LABELS | {"l": Option("use only the segments with this label", str)}
ITERATING = {
    "e": Option("stop when the mean score changes by less (1e-4)", float),
    "i": Option("most passes (20)", int),
}


def segments(args: Arguments, models: Models) -> Iterator[Utterance]:
    """Whole files or, with -l, the labelled parts. As in HTK, those include the frame at their end time."""
    transcriptions = Transcriptions(args)
    for name, frames, period in utterances(args, models):
        if "l" not in args:
            yield Utterance(name, frames, period)
            continue
        for label in (label for label in transcriptions.of(name) if label.name == args.get("l")):
            if label.start is None or label.end is None or min(label.start, label.end) < 0:
                raise InputError(
                    f"{transcriptions.label_file(name)}: -l needs a start and an end for {label.name}."
                )
            part = frames[int(label.start / period) : int(label.end / period) + 1]
            yield Utterance(f"{label.name} at {label.start} in {name}", part, period)


def load_examples(args: Arguments, models: Models, least_frames: int) -> Sequences:
    kept = []
    for name, frames, _ in segments(args, models):
        if len(frames) >= least_frames:
            kept.append(frames.copy())  # lets the rest of its file go
        else:
            args.warn(f"{name} is left out: it has {len(frames)} frames, and the model needs {least_frames}.")
    if len(kept) < (least := max(args.get("m", 3), 1)):
        raise InputError(f"there are {len(kept)} examples to train on, and -m asks for {least}.")
    return Sequences.from_arrays(kept)


def train_until_settled(args: Arguments, hmm: Hmm, examples: Sequences, rule: Update, viterbi: bool) -> Hmm:
    previous, outcome = -np.inf, "stopped unsettled"
    for number in range(1, max(args.get("i", 20), 0 if viterbi else 1) + 1):
        new, scores, statistics, _ = train_once(hmm, examples, rule, _NO_PRUNING, viterbi)
        if not statistics.frames:
            raise InputError("the model's transitions allow no path through any example.")
        used = scores > -np.inf
        if number == 1 and not used.all():
            args.warn(f"{(~used).sum()} examples are left out: the model's transitions give them no path.")
        mean = scores[used].mean()
        if args.trace:
            print(f"Iteration {number}: Average LogP = {mean:.5f} using {used.sum()} examples")
        if abs(mean - previous) < args.get("e", 1e-4):
            hmm, outcome = hmm if viterbi else new, "converged"  # HInit skips its last update, HRest does not
            break
        hmm, previous = new, mean
    if args.trace:
        print(f"Estimation {outcome}")
    return hmm
