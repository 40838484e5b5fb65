"""Whether the sheet's rows make the study that was asked for."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

from kaldi_accom.corpus.covariates import is_number
from kaldi_accom.corpus.row import Problem, Row, by_speaker, group_by, problem, quoted
from kaldi_accom.corpus.shadowing_rows import shadowing_problems
from kaldi_accom.corpus.tracks import POSTTEST, PRETEST, REFERENCE

MOST_GROUPS = 12  # a covariate with more values is taken for numbers or remarks


def study_problems(rows: Sequence[Row], study: str) -> Iterator[Problem]:
    for column in ("speaker", "pair", "condition", "text"):
        cells = ((row.id, getattr(row, column)) for row in rows)
        yield from _spellings(cells, column, _plain_text if column == "text" else _plain_name)
    own, computed = ([row for row in rows if bool(row.features) == brings] for brings in (True, False))
    if own and study == "repetition":
        yield problem(
            own,
            "The repetition study makes its own features from the audio. Remove the `features` column, or "
            "import the corpus with --no-features.",
        )
    elif own and computed:
        yield problem(
            min(own, computed, key=len),
            "Only some rows have `features`, and frames made in two ways cannot be compared. "
            "Fill the column in every row, or remove it.",
        )
    if study == "repetition":
        yield from _held_out_speakers(rows)
    elif study == "shadowing":
        yield from shadowing_problems(rows)
    elif study != REFERENCE:
        yield from _conversation_problems(rows, study)


def _conversation_problems(rows: Sequence[Row], study: str) -> Iterator[Problem]:
    if unmarked := [row for row in rows if not (row.audio or row.labels or row.faulty)]:
        yield problem(
            unmarked, "With `features` alone, nothing says where the speech is. Add `labels` or `audio`."
        )
    # A row that was not understood would make its pair look incomplete, which is no second problem.
    unplaced = {row.recording for row in rows if row.faulty and not row.pair}
    for pair, members in group_by(rows, lambda row: row.pair).items():
        if not pair:
            for speaker, alone in by_speaker(row for row in members if not row.faulty).items():
                yield problem(alone, f'"{speaker}" is in no pair. Correct the name, or remove the row.')
        elif all(row.speaker and row.interaction and row.recording not in unplaced for row in members):
            yield from _pair_problems(pair, members, study)


def _pair_problems(pair: str, rows: Sequence[Row], study: str) -> Iterator[Problem]:
    speakers = by_speaker(rows)
    if len(speakers) < 2 or (len(speakers) > 2 and study == "dominoes"):
        yield problem(
            min(speakers.values(), key=len),
            f'Pair "{pair}" has {len(speakers)} speaker{"s" * (len(speakers) > 1)}, {quoted(speakers)}, and '
            "needs two. Give each of them their rows, under one spelling and the same `pair`.",
        )
        return
    bare = [row for row in rows if not row.labels and not row.faulty]
    if bare and any(row.labels for row in rows):
        yield problem(
            bare,
            f'`labels` is empty, and is filled in other rows of pair "{pair}". Words and detected speech do '
            "not compare well. Fill it in, or empty it in all the pair's rows.",
            "mixed_units",
        )
    for speaker, own in speakers.items():
        if study == "dominoes" and not any(row.interaction == PRETEST for row in own):
            yield problem(
                own,
                f'"{speaker}" has no pre-test in pair "{pair}". Add a row for their speech before they met, '
                f"with `interaction` set to `{PRETEST}`. With `pair` left empty, it serves all their pairs.",
            )
    met = by_speaker(row for row in rows if not row.is_test)
    blocks = [{row.interaction for row in own} for own in met.values()]
    if len(blocks) > 1 and sum(map(len, blocks)) == len(set().union(*blocks)):
        yield problem(
            rows,
            f'The speakers of pair "{pair}" share no interaction. Give the rows of one conversation the same '
            "number in `interaction`.",
        )
    untested = (PRETEST,) if study == "dominoes" else (PRETEST, POSTTEST)
    if all(row.interaction in untested for row in rows):
        yield problem(
            rows, f'Pair "{pair}" has no interaction. Add its rows, with a number in `interaction`.'
        )


def _held_out_speakers(rows: Sequence[Row]) -> Iterator[Problem]:
    for speaker, own in by_speaker(rows).items():
        sets = group_by((row for row in own if row.set), lambda row: row.set)
        if speaker and len(sets) > 1:
            yield problem(
                min(sets.values(), key=len),
                f'"{speaker}" is in both `train` and `test`, so the test would not be on new speakers. '
                "Give all their rows one `set`.",
            )
    unset = [row for row in rows if not row.set and not row.faulty]
    if unset and any(row.set for row in rows):
        yield problem(unset, "`set` is empty. Fill it in, or empty it everywhere to have the speakers split.")
    if all(row.set == "train" for row in rows):
        yield problem(
            [], "No row's `set` is `test`, so nothing would be measured. Put some speakers in `test`."
        )


def _spellings(cells: Iterable[tuple[str, str]], what: str, plain: Callable[[str], str]) -> Iterator[Problem]:
    """Each of `cells` is a track's id and its text."""
    named = group_by((each for each in cells if each[1]), lambda each: each[1])
    for alike in group_by(named, plain).values():
        if len(alike) > 1:
            yield Problem(
                tuple(track for track, _ in min((named[name] for name in alike), key=len)),
                f"{quoted(alike)} look like one {what} under {len(alike)} spellings. "
                "Spell it one way, or give them names that differ more.",
                "spelling",
            )


def covariate_problems(covariates: Iterable[dict[str, str]]) -> Iterator[Problem]:
    for name, cells in group_by(covariates, lambda cell: cell["name"]).items():
        values = {cell["value"] for cell in cells}
        if len(values) <= MOST_GROUPS and not all(map(is_number, values)):
            by_track = ((cell["track"], cell["value"]) for cell in cells)
            yield from _spellings(by_track, f"value of `{name}`", _plain_text)


def _plain_text(text: str) -> str:
    return " ".join(re.sub(r"[.,;:!?]+( |$)", " ", text.casefold()).split())


def _plain_name(name: str) -> str:
    """Without case, accents on Latin letters, separators (but between numbers) and leading zeros."""
    name = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", name.casefold()))
    name = re.sub(r"(?<![\d.])0+(?=\d)", "", name)
    return re.sub(r"(?<=[^\W\d_])[ ._'’-]+(?=[^\W_])|(?<=\d)[ ._-]+(?=[^\W\d_])", "", name)
