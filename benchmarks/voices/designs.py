"""The other shapes that a study takes: pre-tests, few strangers, shared speakers, groups and shadowing."""

import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, product

import numpy as np
import pandas as pd

from benchmarks.measure import Row, call_seconds
from benchmarks.voices import rates
from benchmarks.voices.pairs import PAIRINGS, STUDIES, WITHIN, every_pairing, shuffled_pairs, targets_of
from benchmarks.voices.rates import effect_of, speakers_of
from benchmarks.voices.readings import actors, digit_days, random_groups, readers
from benchmarks.voices.studies import (
    Parts,
    Study,
    conversations,
    in_parts,
    planted,
    reader,
    speech_of,
    stretch,
)
from kaldi_accom.inference.scores import Compared
from kaldi_accom.inference.verdicts import Verdicts, judge
from kaldi_accom.measures.speech import Speech
from kaldi_accom.measures.word_distance import WordDistance

SHIFT = "from_pretest"
_ROOMS = ("hiss", "clipping", "reverberation", "codec", "tilt")


def _with_pretest(name: str, *change: str | float, posttest: bool = True) -> Parts:
    """Three minutes, an interaction of four and a half, and two more. Only the pre-test is unchanged."""
    later = in_parts(reader(name, *change), n1=(0.3, 0.8), **({"posttest": (0.8, 1)} if posttest else {}))
    return {"pretest": stretch(reader(name), 0, 0.3), **later}


def pretests() -> Iterator[Row]:
    study = Study({name: _with_pretest(name) for name in readers()})
    judged = [study.judge(random_groups(seed)) for seed in range(PAIRINGS)]
    yield from rates.nothing_found("shift, nothing planted", judged, SHIFT)
    yield rates.false_studies("post-test, nothing planted", effect_of(judged, "at_posttest"))
    pairings = [random_groups(seed) for seed in range(STUDIES)]

    def shifted(share: float) -> Iterator[Verdicts]:
        """The first of each pair moves."""
        for pairs in pairings:
            moved = {name: _with_pretest(name, target, share, "envelope", "whole") for name, target in pairs}
            yield Study({**study.speakers, **moved}).judge(pairs)

    judged = list(shifted(0.2))
    movers = [
        speakers_of(own, [name for name, _ in pairs], shift=True)
        for own, pairs in zip(judged, pairings, strict=True)
    ]
    yield rates.found_speakers(
        "shift of a fifth", (table.query("interaction == '1'") for table in movers), 80
    )
    yield rates.found_speakers("post-test, a fifth", (table.query("interaction != '1'") for table in movers))
    yield rates.found_studies("shift of a fifth in half the speakers", effect_of(judged, SHIFT), 80)
    for size, share in (("fifth", -0.2), ("tenth", -0.1)):
        found = effect_of(shifted(share), SHIFT)["verdict"] == "diverges"
        yield rates.share(f"shift of a {size} away, in half the speakers: studies that find it", found, None)

    first, last = digit_days("first"), digit_days("last")
    study = Study({name: {"pretest": speech_of(first[name]), "1": speech_of(last[name])} for name in first})
    yield from rates.nothing_found("another day", [study.judge(p) for p in every_pairing(list(first))], SHIFT)


def sessions() -> Iterator[Row]:
    """A third of the pairs share a bad room or channel, in their pre-test or else in their interaction."""
    names = [name for pair in random_groups(0) for name in pair]
    for bad in ("pretest", "1"):
        for kind in _ROOMS:
            judged, tables = [], []
            for touched in (names[:6], names[6:12], names[12:]):
                good = "1" if bad == "pretest" else "pretest"
                speakers = {}
                for name in names:
                    parts = {good: stretch(reader(name), 0.3, 0.65)}
                    parts[bad] = stretch(reader(name, kind) if name in touched else reader(name), 0.65, 1)
                    speakers[name] = {part: parts[part] for part in ("pretest", "1")}
                study, others = Study(speakers), shuffled_pairs([n for n in names if n not in touched], 0)
                judged += [study.judge([*pairs, *others]) for pairs in every_pairing(touched)]
                tables += [speakers_of(verdicts, touched, shift=True) for verdicts in judged[-5:]]
            cell = f"shift, shared {kind} in the {'pre-test' if bad == 'pretest' else 'interaction'}"
            yield rates.false_speakers(cell, tables)
            yield rates.false_studies(cell, effect_of(judged, SHIFT))


def rooms() -> Iterator[Row]:
    """Each pair shares one of five bad rooms or channels, which grow worse through the recording."""
    early, late = (0.55, 0.78), (0.78, 1)
    sessions = {
        "is bad, then good": lambda bad, good: (stretch(bad, 0.65, 1), stretch(good, 0.3, 0.65)),
        "is good, then bad": lambda bad, good: (stretch(good, 0.3, 0.65), stretch(bad, 0.65, 1)),
        "stays and worsens": lambda bad, _: (stretch(bad, *early), stretch(bad, *late)),
        "stays and eases": lambda bad, _: (stretch(bad, *late), stretch(bad, *early)),
    }
    for (cell, cut), parts in product(sessions.items(), (("pretest", "1"), ("1", "2"))):
        judged = []
        for pairs in map(random_groups, range(100, 100 + 2 * STUDIES)):
            kinds = {name: kind for pair, kind in zip(pairs, cycle(_ROOMS)) for name in pair}
            both = {name: cut(reader(name, kind), reader(name)) for name, kind in kinds.items()}
            judged.append(
                Study({n: dict(zip(parts, own, strict=True)) for n, own in both.items()}).judge(pairs)
            )
        cell = f"every pair's room {cell}"
        if "pretest" in parts:
            yield from rates.nothing_found(f"shift, {cell}", judged, SHIFT)
        else:
            yield rates.false_studies(f"across, {cell}", effect_of(judged, "across_interactions"))
            yield from rates.nothing_found(f"slope, {cell}", judged)


def interactions() -> Iterator[Row]:
    def thirds(speech: Speech) -> Parts:
        return in_parts(speech, n1=(0, 1 / 3), n2=(1 / 3, 2 / 3), n3=(2 / 3, 1))

    def by_vocabulary(name: str, third: int) -> Speech:
        return reader(name).take(
            np.array([zlib.crc32(word.encode()) % 3 == third for word in reader(name).words.label])
        )

    study, across = Study({name: thirds(reader(name)) for name in readers()}), "across_interactions"
    judged = [study.judge(random_groups(seed)) for seed in range(PAIRINGS)]
    yield rates.false_speakers("three short interactions, nothing planted", map(speakers_of, judged))
    yield rates.false_studies("across interactions, nothing planted", effect_of(judged, across))
    judged, swapped = [], []
    for pairs in map(random_groups, range(STUDIES)):
        judged.append(
            Study({s.speaker: thirds(s) for s in planted(pairs, 0.2, "envelope", "steady")}).judge(pairs)
        )
        partners = targets_of(pairs) | {second: first for first, second in pairs}
        speakers = {
            name: {"1": by_vocabulary(name, 0), "2": by_vocabulary(name, 1), "3": by_vocabulary(partner, 2)}
            for name, partner in partners.items()
        }
        swapped.append(Study(speakers).judge(pairs))
    yield rates.found_studies(
        "across interactions, a fifth in half the speakers", effect_of(judged, across), 80
    )
    estimates = effect_of(swapped, across)["estimate"]
    detail = f"from {estimates.min():.2f} to {estimates.max():.2f}"
    yield Row(
        "across interactions that share no words, voices swapped in the last",
        estimates.mean(),
        0.85,
        detail,
        "",
    )


def small_studies() -> Iterator[Row]:
    """One pair, with strangers borrowed or with none; and a speaker who says four sentences."""
    pairs = [pair for seed in range(STUDIES // 2) for pair in random_groups(seed)]
    germans = [speech_of(actor) for actor in actors()]
    sources = {
        "eight other readers": lambda pair: [reader(name) for name in readers() if name not in pair][:8],
        "ten German actors": lambda pair: germans,
        "no strangers": lambda pair: [],
    }
    for source, borrow in sources.items():
        still, moved = (
            [conversations(speeches(pair), reference=borrow(pair)).judge([pair]) for pair in pairs]
            for speeches in (
                lambda pair: map(reader, pair),
                lambda pair: planted([pair], 0.2, "envelope", "steady"),
            )
        )
        yield from rates.nothing_found(f"one pair and {source}", still)
        movers = [verdicts.speakers[:1] for verdicts in moved]
        yield rates.found_speakers(f"one pair and {source}, a fifth", movers)

    study, tables = conversations(map(reader, readers())), []
    for seed in range(STUDIES):
        study.judge(random_groups(seed))
        for name in readers():
            brief = reader(name).take(np.arange(len(reader(name).words)) // 50 == seed)
            tables.append(
                speakers_of(study.with_speakers({name: {"1": brief}}).judge(random_groups(seed)), [name])
            )
    yield rates.false_speakers("fifty words", tables)
    margins = (pd.concat(tables)["ci_high"] - pd.concat(tables)["slope"]).dropna()
    yield Row(
        "fifty words: median half-width of the interval",
        margins.median(),
        None,
        f"{len(margins)} intervals",
        "",
    )


def shared_speaker() -> Iterator[Row]:
    """One reader is the partner of five others."""
    still, moved = [], []
    for seed in range(4 * STUDIES):
        host, *guests = random_groups(seed, 1, 6)[0]
        pairs = [(guest, host) for guest in guests]
        still.append(conversations(map(reader, (host, *guests))).judge(pairs))
        if seed < STUDIES:
            moved.append(conversations(planted(pairs, 0.2, "envelope", "steady")).judge(pairs))
    yield from rates.nothing_found("one partner for five", still)
    yield rates.found_studies("one partner for five, who all move a fifth", effect_of(moved, WITHIN), 80)
    yield rates.false_studies(
        "one partner for five, who does not move", effect_of(moved, WITHIN, "shared speaker")
    )


def kinds() -> Iterator[Row]:
    """Everybody moves a fifth of the way to a stranger of their partner's sex."""
    judged = []
    for pairs in map(random_groups, range(STUDIES)):
        speeches: list[Speech] = []
        for name, partner in (*pairs, *(pair[::-1] for pair in pairs)):
            alike = [
                n
                for n in readers()
                if readers()[n].sex == readers()[partner].sex and n not in (name, partner)
            ]
            speeches.append(reader(name, alike[len(speeches) % len(alike)], 0.2, "envelope", "steady"))
        judged.append(conversations(speeches).judge(pairs))
    yield from rates.nothing_found("toward the partner's sex alone", judged)
    yield rates.found_studies(
        "toward the partner's sex alone, as that", effect_of(judged, WITHIN, "kind of voice")
    )


def groups() -> Iterator[Row]:
    study = conversations(map(reader, readers()))
    yield from rates.nothing_found(
        "groups of three", [study.judge(random_groups(s, 6, 3)) for s in range(PAIRINGS // 2)]
    )
    for way in ("envelope", "vocoder"):
        right, wrong = [], []
        for trios in (random_groups(seed, 6, 3) for seed in range(STUDIES)):
            table = conversations(planted(trios, 0.33, way, "steady")).judge(trios).speakers
            target = table["speaker"].map(targets_of(trios))
            right.append(table[target == table["partner"]])
            wrong.append(table[target.notna() & (target != table["partner"])])
        yield rates.found_speakers(f"groups of three, a third, {way}", right, 75)
        yield rates.false_speakers(f"groups of three, a third, {way}, toward the other member", wrong)


def shadowing() -> Iterator[Row]:
    """Each reader in turn is the model for 16 others, who say 150 words before and 150 after."""

    def shadow(seed: int, *change: str | float, models: int = 1, control: int = 0) -> Verdicts:
        names, first = np.roll(list(readers()), seed).tolist(), 150 * (seed // 18 * 2 + 4)
        moved = len(change) > 1
        speakers = {}
        for index, name in enumerate(names[: models + 16]):
            block = (np.arange(len(reader(name).words)) - first) // 150
            speakers[name] = {"pretest": reader(name).take(block == -1)}
            if index >= models:
                own = () if moved and index < models + control else (names[0],) * moved + change
                speakers[name]["1"] = reader(name, *own).take(block == 0)
        groups = [(name, *names[:models]) for name in names[models : models + 16]]
        return Study(speakers).judge(groups, control=names[models : models + control])

    fifth = 0.2, "envelope", "whole"
    still = [shadow(seed) for seed in range(36)]
    yield from rates.nothing_found("shadowing", still, SHIFT)
    yield from rates.nothing_found(
        "shadowing two models", [shadow(seed, models=2) for seed in range(18)], SHIFT
    )
    for kind in ("hiss", "tilt"):
        for cell, control in (("", 0), (", half as controls", 8)):
            judged = [shadow(seed, kind, control=control) for seed in range(18)]
            yield from rates.nothing_found(f"shadowing, everybody with more {kind}{cell}", judged, SHIFT)
    moved = [shadow(seed, *fifth) for seed in range(STUDIES)]
    yield rates.found_studies("shadowing, a fifth", effect_of(moved, SHIFT), 80)
    yield rates.found_speakers("shadowing, a fifth", (speakers_of(each, shift=True) for each in moved))
    controlled = [shadow(seed, *fifth, control=8) for seed in range(STUDIES)]
    yield rates.found_studies("shadowing, a fifth, half as controls", effect_of(controlled, SHIFT), 80)

    yield from _by_starting_distance("shadowing", still)


def word_distance() -> Iterator[Row]:
    """Shadowing of a word list: two early tokens of 30 common words, and then two later ones."""

    def word_list(speech: Speech, block: int) -> Speech:
        places = [np.flatnonzero(speech.words.types == word) for word in words]
        chosen = np.concatenate([own[len(own) // 2 * block :][: min(len(own) // 2, 2)] for own in places])
        return speech.take(np.isin(np.arange(len(speech.words)), chosen))

    def shadow(seed: int, share: float = 0) -> Verdicts:
        model, *names = np.roll(list(readers()), seed).tolist()[:17]
        speakers = {name: {"pretest": word_list(reader(name), 0)} for name in (model, *names)}
        for name in names:
            speakers[name]["1"] = word_list(
                reader(name, *(model, share, "envelope", "whole") * bool(share)), 1
            )
        return Study(speakers, measure=WordDistance()).judge([(name, model) for name in names])

    counts = pd.DataFrame([Counter(reader(name).words.types) for name in readers()]).fillna(0)
    words = counts.quantile(0.1).nlargest(30).index
    still, moved = [shadow(seed) for seed in range(18)], [shadow(seed, 0.2) for seed in range(STUDIES)]
    yield from rates.nothing_found("word distance", still, SHIFT)
    yield rates.found_studies("word distance, a fifth", effect_of(moved, SHIFT))
    yield rates.found_speakers("word distance, a fifth", (speakers_of(each, shift=True) for each in moved))
    yield from _by_starting_distance("word distance", still)


def _by_starting_distance(cell: str, studies: list[Verdicts]) -> Iterator[Row]:
    means = {name: reader(name).frames.frames.mean(0) for name in readers()}
    table = pd.concat(verdicts.speakers for verdicts in studies)
    distance = np.array(
        [np.linalg.norm(means[row.speaker] - means[row.partner]) for row in table.itertuples()]
    )
    near = distance < np.median(distance)
    for half, shifts in (("near", table["shift"][near]), ("far from", table["shift"][~near])):
        detail = f"standard deviation {shifts.std():.3f}"
        yield Row(f"{cell}: mean shift of those who start {half} the model", shifts.mean(), None, detail, "")


def cost() -> Iterator[Row]:
    """A speaker is scored against a bounded number of strangers, so only the verdicts see the whole study."""
    study, names = conversations(map(reader, readers())), tuple(readers())
    moves = study.moves(Compared("", names[0], ("1",), names[1:2], names[2:]))

    def seconds(pairs: int) -> float:
        sides = [(f"{n}{a}", f"{n}{b}", str(n)) for n in range(pairs) for a, b in ("AB", "BA")]
        table = pd.concat(moves.assign(speaker=a, partner=b, pair=pair) for a, b, pair in sides)
        return call_seconds(lambda: judge(table), 1)

    small, large = seconds(100), seconds(1000)
    yield Row("verdicts for 1,000 pairs against 100", large / small, 11, f"{large:.2f} s", at_most=True)
