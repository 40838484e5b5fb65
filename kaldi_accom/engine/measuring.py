"""The measures' jobs: learn from the study, profile each target, and score each speaker."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kaldi_accom.corpus.tracks import NAMES, POSTTEST, PRETEST
from kaldi_accom.engine.loading import load_tokens, load_usable, read_made, require_alike
from kaldi_accom.engine.sources import Screened
from kaldi_accom.formats.columns import counts, flags, from_columns, from_rows, joined, numbers, texts
from kaldi_accom.formats.records import write_records
from kaldi_accom.formats.tables import read_arrow, write_table
from kaldi_accom.inference.moves import COURSES, MOVE_COLUMNS, estimate_moves
from kaldi_accom.inference.scores import Compared, TokenScores
from kaldi_accom.measures import summaries
from kaldi_accom.measures.protocol import Measure
from kaldi_accom.measures.speech import Speech
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.stats.grouped import means_by

_WHO = texts(*NAMES, "partner")
WORDS = (
    _WHO
    | texts("word")
    | numbers("start", "end", "time")
    | texts("audio", "track")
    | flags("used_in_verdict")
    | numbers("toward_partner", "toward_non_partners", "weight")
)
COURSE = _WHO | texts("measure") | numbers(*(field.name for field in fields(summaries.Point)))
DRIVERS = _WHO | texts("effect", "unit", "label") | counts("n_tokens") | numbers("slope", "contribution")


def learn(outputs: Outputs, measures: Sequence[Measure], sample: Sequence[Screened]) -> None:
    def speeches() -> Iterator[Speech]:
        widths = set()
        for part in sample:
            speech = load_usable(part)[0]
            widths.add(speech.frames.frames.shape[1])
            require_alike(widths, part.sources)
            yield speech

    write_records(outputs["learnt"], {measure.name: measure.learn(speeches()) for measure in measures})


def profile(outputs: Outputs, measures: Sequence[Measure], part: Screened, learnt: Path) -> None:
    speech = load_usable(part)[0]
    profiles = {own.name: own.profile(speech, read_made(learnt, own, "learn")) for own in measures}
    write_records(outputs["profile"], profiles)


def score(
    outputs: Outputs,
    measures: Sequence[Measure],
    pair: str,
    who: Compared,
    parts: Sequence[Screened],
    enough: Sequence[bool],
    untimed: Sequence[str],
    targets: Sequence[str],
    learnt: Path | None,
    profiles: Sequence[Path],
    word_columns: Sequence[Path],
) -> None:
    """One speaker in one pair. `who.partners` are those of the `targets` who spoke enough to have a profile.

    `profiles` are theirs and then the strangers'. `enough` says which parts have enough speech to be scored.
    In the `untimed` ones the order of the words is unknown, so they have no slope.
    """
    words = [load_tokens(part.sources, "word") for part in parts]
    own, usable = [], []
    for screened, scored in zip(parts, enough, strict=True) if measures else []:
        speech, mask = load_usable(screened)
        own.append(speech.take(np.full(len(speech.words), scored)))
        usable.append(mask & scored)
    moves, courses, main = [], [], None
    unordered = [name in untimed for name in who.interactions]
    for measure in measures:
        count = len(who.partners)
        needed = profiles if getattr(measure, "needs_strangers", True) else profiles[:count]
        known = [read_made(path, measure, "profile") for path in needed]
        scores = measure.score(own, known[:count], known[count:], read_made(learnt, measure, "learn"))
        found = estimate_moves(scores, who).assign(measure=measure.name)
        moves.append(found[~(found["effect"].isin(COURSES) & found["interaction"].isin(untimed))])
        main = scores if main is None else main
        for index, partner in enumerate(who.partners):
            for part, point in summaries.course(scores, index, count, unordered):
                courses.append(_names(pair, who, part, partner) | {"measure": measure.name} | asdict(point))
    tables, drivers = [], []
    for partner in targets:
        for part, spoken in enumerate(words):
            names = _names(pair, who, part, partner)
            cells = vars(spoken) | {"word": spoken.label}
            if main is not None and partner in who.partners:
                index, timed = who.partners.index(partner), who.interactions[part] not in untimed
                cells |= _by_word(main, part, index, len(who.partners), usable[part])
                drivers += [names | row for row in _drivers(main, own, part, index, timed)]
            tables.append(from_columns(WORDS, len(spoken), names | cells))
    table = joined(WORDS, tables)
    for columns in map(read_arrow, word_columns):
        for name in columns.column_names:
            table = table.append_column(name, columns[name])
    write_table(table, outputs["words"])
    write_table(pd.concat(moves or [pd.DataFrame(columns=[*MOVE_COLUMNS, "measure"])]), outputs["moves"])
    write_table(from_rows(COURSE, courses), outputs["courses"])
    write_table(from_rows(DRIVERS, drivers), outputs["drivers"])


def _by_word(
    scores: TokenScores, part: int, partner: int, partners: int, usable: np.ndarray
) -> dict[str, np.ndarray]:
    """`usable` picks the words that were scored from all those of the part."""
    rows = scores.part == part
    word, weight, count = np.flatnonzero(usable)[scores.word[rows]], scores.weight[rows], len(usable)
    totals = np.bincount(word, weight, count)
    cells = {"used_in_verdict": totals > 0, "weight": totals}
    cells["toward_partner"] = means_by(word, scores.toward[rows, partner], weight, count)
    if (strangers := summaries.toward_strangers(scores, partner, partners)[rows]).size:
        cells["toward_non_partners"] = means_by(word, strangers.mean(1), weight, count)
    return cells


def _drivers(
    scores: TokenScores, own: Sequence[Speech], part: int, partner: int, timed: bool
) -> Iterator[dict]:
    """The words and sounds that add most to the slope within a part, and to its shift from the pre-test."""
    inside, effects = scores.part == part, {}
    if timed and own[part].interaction not in (PRETEST, POSTTEST) and inside.sum() > 1:
        effects["slope"] = inside, scores.time / (np.ptp(scores.time[inside]) or 1)
    if part and own[0].interaction == PRETEST and inside.any():
        effects["shift"] = inside | (scores.part == 0), inside.astype(float)
    word = np.cumsum([0, *(len(speech.words) for speech in own)])[scores.part] + scores.word
    units = {"word": np.concatenate([speech.words.types for speech in own])[word]}
    units |= {"sound": scores.label} if len(own[part].phones) else {}
    for (effect, (rows, along)), (unit, labels) in product(effects.items(), units.items()):
        columns = labels, word, along, scores.toward[:, partner], scores.weight
        for driver in summaries.drivers(*(column[rows] for column in columns)):
            yield {"effect": effect, "unit": unit} | asdict(driver)


def _names(pair: str, who: Compared, part: int, partner: str) -> dict[str, Any]:
    return {"pair": pair, "interaction": who.interactions[part], "speaker": who.speaker, "partner": partner}
