"""HRest: one model re-estimated from its examples by Baum-Welch."""

from kaldi_accom.htk.arguments import Option, parse
from kaldi_accom.htk.examples import ITERATING, ONE_MODEL, load_examples, train_until_settled
from kaldi_accom.htk.model_files import MODEL_MODULES, load_one
from kaldi_accom.htk.updating import UPDATING, update_rule

OPTIONS = ONE_MODEL | UPDATING | ITERATING | {"t": Option("keep -l segments with fewer frames than states")}


def main(argv: list[str]) -> None:
    args = parse("HRest", argv, "hmmFile dataFiles...", OPTIONS, MODEL_MODULES)
    models = load_one(args)
    [hmm], rule = models.hmms, update_rule(args, models)
    if {"m", "s"} & {letter for letter, _ in models.stored_macros} and set("mv") & set(rule.parts):
        args.warn("as in HTK, means and variances stay as they are where states or components are shared.")
        rule = rule._replace(parts=rule.parts.replace("m", "").replace("v", ""))
    least_frames = len(hmm.states) if "l" in args and "t" not in args else hmm.min_frames
    examples = load_examples(args, models, least_frames)
    models.save([train_until_settled(args, hmm, examples, rule, viterbi=False)])
