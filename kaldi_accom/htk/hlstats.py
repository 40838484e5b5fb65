"""HLStats: counts and durations of labels, and the bigram of their order."""

from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from kaldi_accom.errors import InputError
from kaldi_accom.formats.htk_bigrams import Bigram, format_arpa, format_matrix, log
from kaldi_accom.formats.htk_strings import as_bytes
from kaldi_accom.htk.arguments import Arguments, Option, parse
from kaldi_accom.htk.files import read_model_list, write_text
from kaldi_accom.htk.label_files import READING, Transcriptions

OPTIONS = READING | {
    "b": Option("write a bigram to this file", Path),
    "c": Option("print the labels seen at most this often", int),
    "d": Option("print durations in ms"),
    "f": Option("least probability in a matrix bigram (0)", float),
    "h": Option("as in HTK, changes no result", int),
    "l": Option("list the labels seen in this file", Path),
    "o": Option("make the bigram back off, and not a matrix"),
    "p": Option("print the models seen at most this often", int),
    "s": Option("the labels that begin and end a sentence (!ENTER !EXIT)", str, count=2),
    "t": Option("back off from pairs seen at most this often (0)", int),
    "u": Option("least count of a unigram (1)", float),
}
Pairs = dict[str, Counter[str]]


def main(argv: list[str]) -> None:
    args = parse("HLStats", argv, "labelList labelFiles...", OPTIONS, ("HLABEL", "HLM"))
    if not set("bcdlp") & set(args.given):
        raise InputError("there is nothing to do. Give one of -b, -c, -d, -l and -p.")
    first, last = edges = args.get("s", ("!ENTER", "!EXIT"))
    if first == last:
        raise InputError("-s needs two different labels.")
    models = {first: first, last: last} | read_model_list(Path(args.take("the list of labels")))
    words = [first, *sorted(models.keys() - set(edges), key=as_bytes), last]
    pairs: Pairs = {word: Counter() for word in words}
    durations: dict[str, list[float]] = defaultdict(list)
    sentences = 0
    for _, labels in Transcriptions(args).each(args.rest("label file")):
        labels = labels[bool(labels) and labels[0].name == first :]
        for name, start, end, *_ in labels[: len(labels) - (bool(labels) and labels[-1].name == last)]:
            durations[name].append(((end or 0) - (start or 0)) / 10_000)
        for word, follower in pairwise([first, *(x.name for x in labels if x.name not in edges), last]):
            if word in pairs:
                pairs[word][follower] += 1
        sentences += 1
    if unlisted := [name for name in durations if name not in pairs]:
        args.warn(f"these labels are left out, as the list lacks them: {' '.join(unlisted[:10])}")
    counts = {word: len(durations[word]) + sentences * (word in edges) for word in words}
    if "d" in args:
        _print_durations(counts, {word: durations[word] for word in words[1:-1]})
    if "b" in args:
        bigram = _backed_off(args, counts, pairs) if "o" in args else _matrix(pairs, args.get("f", 0.0))
        write_text(args.get("b"), (format_arpa if "o" in args else format_matrix)(bigram, args.octal))
    if "l" in args:
        write_text(args.get("l"), (f"{word}\n" for word in words if counts[word]))
    if "c" in args or "p" in args:
        _print_counts(args, counts, models, {word: len(durations[word]) for word in words})


def _backed_off(args: Arguments, counts: dict[str, int], pairs: Pairs) -> Bigram:
    """Each pair gives up DISCOUNT of its count to the words not seen there, in proportion to their own."""
    discount, rank = args.config.get("DISCOUNT", 0.5, "HLSTATS"), {word: n for n, word in enumerate(counts)}
    floored = {word: max(count, args.get("u", 1.0)) if rank[word] else 0 for word, count in counts.items()}
    total = sum(floored.values()) or 1
    bigram = Bigram({}, {word: log(count / total) for word, count in floored.items()}, {})
    for word, seen in pairs.items():
        frequent = (follower for follower in seen if follower in rank and seen[follower] > args.get("t", 0))
        kept, followed = sorted(frequent, key=rank.__getitem__), seen.total()
        shares = {follower: (seen[follower] - discount) / followed for follower in kept}
        unseen = (total - sum(floored[follower] for follower in kept)) / total
        bigram.followers[word] = {follower: log(share) for follower, share in shares.items()}
        bigram.back_off[word] = log((1 - sum(shares.values())) / unseen if unseen > 0 else 0)
    return bigram


def _matrix(pairs: Pairs, floor: float) -> Bigram:
    (first, *words), followers = pairs, {}
    if not 0 <= floor * len(words) < 1:
        raise InputError(f"-f {floor:g} is no floor for {len(words)} probabilities that add up to 1.")
    for word, every in pairs.items():
        seen = {follower: count for follower, count in every.items() if follower in pairs}
        total = sum(seen.values())
        kept = {follower: count for follower, count in seen.items() if count / total > floor}
        scale = (1 - floor * (len(words) - len(kept))) / (sum(kept.values()) or 1)
        row = dict.fromkeys(words, log(floor if seen else 1 / len(words)))
        followers[word] = {first: log(0)} | row | {follower: log(n * scale) for follower, n in kept.items()}
    return Bigram(followers, {}, {})


def _print_durations(counts: dict[str, int], durations: dict[str, list[float]]) -> None:
    print("\nDuration Statistics:\n       Label   Count  AveDur  MinDur  MaxDur")
    for word, count in counts.items():
        own = durations.get(word)
        spread = f"{sum(own) / count:8.1f}{min(own):8.1f}{max(own):8.1f}" if own else ""
        print(f"{word:>12} {count:7d}{spread}")
    print()


def _print_counts(
    args: Arguments, counts: dict[str, int], models: dict[str, str], inner: dict[str, int]
) -> None:
    uses: Counter[str] = Counter()
    for word in reversed(counts):
        uses[models[word]] += inner[word]
    if "c" in args:
        print("\nLogical Model Counts:\n       Label   LCount   PCount")
        for word in sorted(counts, key=counts.__getitem__, reverse=True)[::-1]:
            if counts[word] <= args.get("c"):
                print(f"{word:>12} {counts[word]:8d} {uses[models[word]]:8d}")
    if "p" in args:
        print("\nPhysical Model Counts:\n       Label   PCount")
        for model in sorted(uses, key=uses.__getitem__):
            if uses[model] <= args.get("p"):
                print(f"{model:>12} {uses[model]:8d}")
    print()
