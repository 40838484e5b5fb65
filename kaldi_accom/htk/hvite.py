"""HVite: forced alignment with a transcription (-a), or the best path through a word network (-w)."""

from collections.abc import Iterator
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_dictionary import Dictionary, read_dictionary
from kaldi_accom.formats.htk_labels import Entry
from kaldi_accom.formats.htk_networks import WordNetwork, read_network
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.label_files import LABELS, WRITING, Transcriptions, save_labels
from kaldi_accom.htk.model_files import LISTED, MODEL_MODULES, Models, load_list
from kaldi_accom.htk.recognition import Recogniser
from kaldi_accom.htk.utterances import Beams, Utterance, in_groups
from kaldi_accom.models.alignment import Word

OPTIONS = {
    **LISTED,
    **LABELS,
    **WRITING,
    "a": Option("align each file with its transcription"),
    "b": Option("with -a, put this word at both ends", str),
    "f": Option("label the states"),
    "m": Option("label the models"),
    "o": Option("N)ormalise scores, C)entre times; omit S)cores, T)imes, W)ords, M)odels, conteX)ts", str),
    "p": Option("log probability added for each word (0)", float),
    "r": Option("scale of pronunciation probabilities (1)", float),
    "s": Option("scale of the network's probabilities (1)", float),
    "t": Option("beam, or first beam, step and limit", float, more=2),
    **dict.fromkeys("cuv", Option("a further way to prune; no effect here", float)),
    "w": Option("recognise with this word network", Path),
    "y": Option("extension of the output labels (rec)", str),
}


def main(argv: list[str]) -> None:
    args = parse("HVite", argv, "dictionary hmmList dataFiles...", OPTIONS, (*MODEL_MODULES, "HNET"))
    if "a" not in args and "w" not in args:
        raise InputError("give either -a, to align with labels, or -w NETWORK, to recognise.")
    if str(args.get("w")).startswith("-"):
        raise InputError("-w without a network, for a lattice for each file, is not supported.")
    if unknown := "".join(sorted(set(args.get("o", "")) - set("NCXSTWM"))):
        raise InputError(f"-o {unknown} is not supported. -o takes any of N, C, X, S, T, W and M.")
    dictionary, models = read_dictionary(Path(args.take("the dictionary"))), load_list(args)
    _refuse_context_expansion(dictionary, models)
    save_labels(args, _recognise(args, models, dictionary), args.get("y", "rec"))


def _refuse_context_expansion(dictionary: Dictionary, models: Models) -> None:
    """HTK would look for a-b+c in place of b as soon as one phone of the dictionary has no model."""
    config = models.args.config
    if any("-" in name or "+" in name for name in models.logical) and config.get("ALLOWCXTEXP", True, "HNET"):
        for name in ("FORCECXTEXP", "FORCELEFTBI", "FORCERIGHTBI"):
            if config.get(name, False, "HNET"):
                raise InputError(f"{name} = T is not supported for models with contexts. Remove the line.")
        phones = {phone for ways in dictionary.values() for way in ways for phone in way.phones}
        if lacking := phones - models.logical.keys():
            raise InputError(
                f"the dictionary's phone {min(lacking)} has no model, and expanding phones to their "
                "contexts is not supported. Write the models' own names in the dictionary."
            )


def _recognise(args: Arguments, models: Models, dictionary: Dictionary) -> Iterator[Entry]:
    recogniser, transcriptions, beams = Recogniser(models, dictionary), Transcriptions(args), Beams(args)
    fixed = "w" in args and recogniser.aligner(read_network(args.get("w")), str(args.get("w")))

    def decode(names: tuple[str, ...], group: list[Utterance]) -> list[list[Word] | None]:
        source = transcriptions.label_file(group[0].name)
        aligner = fixed or recogniser.aligner(_in_order(args, names, source), source)
        return beams.search(group, aligner.n_states, aligner.align)

    names_in = (lambda _: ()) if fixed else transcriptions.names_in
    for (name, frames, period), words in in_groups(args, models, names_in, decode):
        if words is None and args.config.get("FORCEOUT", False, "HREC"):
            raise InputError(
                f"{name} has no whole path, and FORCEOUT = T is not supported for a part of one."
            )
        if words is None:
            args.warn(f"{name} gets no labels: its {len(frames)} frames are too few, or -t is too narrow.")
            continue
        if args.trace:
            print(f"{'File' if fixed else 'Aligning File'}: {name}\n{recogniser.summary(words, len(frames))}")
        yield name, recogniser.labels(words, period)


def _in_order(args: Arguments, names: tuple[str, ...], source: str) -> WordNetwork:
    words = [*args.all("b")[-1:], *names, *args.all("b")[-1:]]
    if not words:
        raise InputError(f"{source} has no labels. Give it some, or leave its data file out.")
    return WordNetwork(words, [(index, index + 1, 0.0) for index in range(len(words) - 1)])
