"""HParse: a word network from a grammar."""

import math
from pathlib import Path

from kaldi_accom.formats.htk_grammar import read_grammar
from kaldi_accom.formats.htk_networks import NULL_WORD, WordNetwork, format_network
from kaldi_accom.htk.arguments import Option, parse
from kaldi_accom.htk.files import write_text

OPTIONS = {"l": Option("give all that can follow a word an equal probability")}


def main(argv: list[str]) -> None:
    args = parse("HParse", argv, "grammar network", OPTIONS)
    source, target = Path(args.take("the grammar")), args.take("the network")
    args.refuse_more()
    network = _weighted(read_grammar(source)) if "l" in args else read_grammar(source)
    write_text(target, format_network(network, "l" in args, args.octal))
    if args.trace:
        print(f"Generating Lattice with {len(network.words)} nodes and {len(network.links)} links")


def _weighted(network: WordNetwork) -> WordNetwork:
    words, targets = network.words, [set[int]() for _ in network.words]
    for source, target, _ in network.links:
        targets[source].add(target)
    junctions = {node for node in range(1, len(words) - 1) if words[node] == NULL_WORD}
    counts = [
        1 if node in junctions else len((own - junctions).union(*(targets[n] for n in own & junctions)))
        for node, own in enumerate(targets)
    ]
    links = [(source, target, -math.log(counts[source])) for source, target, _ in network.links]
    return WordNetwork(words, links)
