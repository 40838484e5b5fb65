"""HERest: one Baum-Welch pass over files, through the models that each file's transcription joins."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kaldi_accom.errors import InputError
from kaldi_accom.formats.accumulators import read_accumulators, write_accumulators
from kaldi_accom.formats.htk_strings import quote
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.files import file_name, write_safely, write_text
from kaldi_accom.htk.item_lists import hash_order
from kaldi_accom.htk.label_files import LABELS, Transcriptions
from kaldi_accom.htk.model_files import LISTED, MODEL_MODULES, SAVING, Models, load_list
from kaldi_accom.htk.updating import UPDATING, update_rule
from kaldi_accom.htk.utterances import Beams, Utterance, in_groups
from kaldi_accom.models.baum_welch import MIN_FORWARD, Statistics, accumulate, update
from kaldi_accom.models.hmm import Inventory
from kaldi_accom.models.sequences import Sequences

OPTIONS = {
    **LISTED,
    **SAVING,
    **LABELS,
    **UPDATING,
    "c": Option("count no share of a frame below exp(-this) (10)", float),
    "o": Option("extension of the new models' own files", str),
    "p": Option("above 0, only write statistics to HERN.acc; 0, update from such files", int),
    "s": Option("write each model's examples and state occupancies to a file", Path),
    "t": Option("beam, or first beam, step and limit", float, more=2),
}


def main(argv: list[str]) -> None:
    args = parse("HERest", argv, "hmmList dataFiles...", OPTIONS, (*MODEL_MODULES, "HFB"))
    models = load_list(args)
    # A model of one state needs no search, so with only those numba need not start.
    inventory = Inventory(models.hmms, compiled=any(len(hmm.states) > 1 for hmm in models.hmms))
    rule, part = update_rule(args, models), args.get("p", -1)
    order = sorted(range(len(models.names)), key=lambda model: hash_order(models.names[model]))
    if part == 0:
        parts = (read_accumulators(entry.path, inventory) for entry in args.entries())
        statistics = sum(parts, Statistics.empty(inventory))
    else:
        statistics = _accumulate_files(args, models, inventory)
    if part > 0:
        path = Path(file_name(f"HER{part}.acc", args.get("M")))
        return write_safely(path, lambda partial: write_accumulators(partial, statistics, inventory))
    if not statistics.frames:
        raise InputError("no file could be used, so no model is saved.")
    if "s" in args:
        write_text(args.get("s"), _occupancies(models, order, inventory, statistics))
    for name, count in zip(models.names, statistics.examples, strict=True):
        if count < max(rule.min_examples, 1):
            args.warn(f"{name} is copied as it was: it has only {count} examples (-m).")
    new, floored = update(inventory, statistics, rule, order)
    models.save(new, args.get("o"))
    if args.trace:
        print(f"Total {floored} floored variance elements")
        print(f"Reestimation complete - average log prob per frame = {statistics.per_frame:e}")
        print(f"     - total frames seen          = {statistics.frames:e}")


def _accumulate_files(args: Arguments, models: Models, inventory: Inventory) -> Statistics:
    statistics, transcriptions = Statistics.empty(inventory), Transcriptions(args)
    beams, sizes = Beams(args), inventory.sizes.tolist()
    if (min_forward := args.choice("c", "MINFORPROB", MIN_FORWARD, "HFB")) < 1:
        raise InputError("-c and MINFORPROB must be at least 1, or whole frames would be lost.")

    def add_group(names: tuple[str, ...], group: list[Utterance]) -> list[float | None]:
        chain = [models.logical.get(name, -1) for name in names]
        if not chain or -1 in chain:
            source = transcriptions.label_file(group[0].name)
            if not names:
                raise InputError(f"{source} has no labels. Give it some, or leave its data file out.")
            unknown = sorted(set(names) - models.logical.keys())
            raise InputError(f"{source} has labels that the list of models lacks: {' '.join(unknown[:10])}")

        def add(sequences: Sequences, beam: float) -> list[float | None]:
            scores = accumulate(statistics, inventory, chain, sequences, beam=beam, min_forward=min_forward)
            return [score if score > -np.inf else None for score in scores.tolist()]

        return beams.search(group, sum(map(sizes.__getitem__, chain)), add)

    for (name, frames, _), score in in_groups(args, models, transcriptions.names_in, add_group):
        if score is None:
            args.warn(
                f"{name} is left out: its {len(frames)} frames are too few for its labels, or -t too narrow.",
            )
        elif args.trace:
            print(f" Processing Data: {Path(name).name}")
            print(f" Utterance prob per frame = {score / len(frames):e}")
    return statistics


def _occupancies(
    models: Models, order: list[int], inventory: Inventory, statistics: Statistics
) -> Iterator[str]:
    occupancies = statistics.moments[..., -1].sum(axis=1)
    for number, model in enumerate(order, 1):
        yield f"{number:4d} {quote(models.names[model], always=True):>14} {statistics.examples[model]:4d} "
        yield "".join(f" {frames:10f}" for frames in occupancies[inventory.rows_of(model)]) + "\n"
