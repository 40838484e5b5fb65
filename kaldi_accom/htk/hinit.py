"""HInit: one model from its examples, by equal segments and then Viterbi training."""

from kaldi_accom.htk.arguments import Option, parse
from kaldi_accom.htk.examples import ITERATING, ONE_MODEL, load_examples, train_until_settled
from kaldi_accom.htk.model_files import MODEL_MODULES, load_one
from kaldi_accom.htk.updating import UPDATING, update_rule
from kaldi_accom.models.training import segment_uniformly

OPTIONS = {
    **ONE_MODEL,
    **UPDATING,
    **ITERATING,
    "n": Option("start from the model as it is, not from equal segments"),
    "o": Option("name of the new model", str),
    "w": Option("as in HTK, no effect on continuous models", float),
}


def main(argv: list[str]) -> None:
    args = parse("HInit", argv, "hmmFile dataFiles...", OPTIONS, MODEL_MODULES)
    models = load_one(args)
    [hmm], rule = models.hmms, update_rule(args, models, 0.01)._replace(weight_floor=0.0)
    examples = load_examples(args, models, len(hmm.states))
    if "n" not in args:
        hmm = segment_uniformly(hmm, examples, rule)
    models.save([train_until_settled(args, hmm, examples, rule, viterbi=True)])
