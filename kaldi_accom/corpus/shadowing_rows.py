"""The shadowing study's rows: who heard which model talker, and whether that makes a study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kaldi_accom.corpus.row import Problem, Row, by_speaker, group_by, problem, quoted
from kaldi_accom.corpus.tracks import CONTROL, MODEL, PRETEST, SHADOWER


def with_model_pairs(rows: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
    """Fills in `pair` wherever only one model talker can be meant. A pair with no name takes its model's."""
    models = {row.speaker for _, row in rows if row.role == MODEL}
    named = {row.speaker for _, row in rows if row.pair}
    if len(models) != 1:
        unnamed = models - named
        return [(n, replace(row, pair=row.speaker) if row.speaker in unnamed else row) for n, row in rows]
    (model,) = models
    pairs = list(dict.fromkeys(row.pair for _, row in rows if row.pair))
    default = pairs[0] if len(pairs) == 1 else model
    if any(row.role == SHADOWER and row.speaker not in named for _, row in rows) and default not in pairs:
        pairs.append(default)

    def pairs_of(row: Row) -> list[str]:
        if row.pair or (row.role != MODEL and row.speaker in named):
            return [row.pair]
        if row.role == MODEL:
            return pairs or [default]
        return ["" if row.role == CONTROL and len(pairs) > 1 else default]

    return [(number, replace(row, pair=pair)) for number, row in rows for pair in pairs_of(row)]


def shadowing_problems(rows: Sequence[Row]) -> Iterator[Problem]:
    if any(row.faulty for row in rows):  # what seems to be lacking may be in a row that was not understood
        return
    roles = group_by(rows, lambda row: row.role)
    if absent := [role for role in (MODEL, SHADOWER) if role not in roles]:
        yield problem([], f"No row's `role` is `{absent[0]}`. Add the rows of at least one such speaker.")
        return
    if later := [row for row in roles[MODEL] if row.interaction != PRETEST]:
        yield problem(later, f"A model talker hears nobody, so write `{PRETEST}` in their `interaction`.")
    for speaker, own in by_speaker(rows).items():
        if len(held := group_by(own, lambda row: row.role)) > 1:
            yield problem(
                min(held.values(), key=len),
                f'"{speaker}" has the roles {quoted(held)}. Give all their rows one `role`.',
            )
            return
    for pair, members in group_by(rows, lambda row: row.pair).items():
        yield from _pair_problems(pair, members)


def _pair_problems(pair: str, rows: Sequence[Row]) -> Iterator[Problem]:
    models = by_speaker(row for row in rows if row.role == MODEL)
    shadowers = [row for row in rows if row.role == SHADOWER]
    if not pair and shadowers:
        yield problem(
            shadowers, "`pair` is empty. Write there the name of the model talker whom the shadower heard."
        )
    elif pair and not models:
        yield problem(
            rows,
            f'Pair "{pair}" has no model talker. Write the model talker\'s name in `pair`, or give the '
            "model talker's rows the same `pair`.",
        )
    elif len(models) > 1:
        yield problem(
            min(models.values(), key=len),
            f'Pair "{pair}" has the model talkers {quoted(models)}. Give each a `pair` of their own, and '
            "give each shadower's row the pair of the one whom they heard.",
        )
    else:
        heard = {row.text for own in models.values() for row in own}
        for speaker, own in by_speaker(row for row in rows if row.role != MODEL).items():
            yield from _participant_problems(speaker, own, heard)


def _participant_problems(speaker: str, rows: Sequence[Row], heard: set[str]) -> Iterator[Problem]:
    before = [row for row in rows if row.interaction == PRETEST]
    after = [row for row in rows if row.interaction != PRETEST]
    if not before:
        yield problem(
            rows,
            f'"{speaker}" has no pre-test. Add the rows of their first reading, with `interaction` set to '
            f"`{PRETEST}`, or remove the speaker.",
        )
    elif not after:
        yield problem(
            rows,
            f'"{speaker}" has only a pre-test. Add their later rows, with the number of the block in '
            "`interaction`, or remove the speaker.",
        )
    elif heard and "" not in heard and all(row.text and row.text not in heard for row in after):
        yield problem(
            after,
            f'"{speaker}" says none of the model talker\'s words, which include {quoted(sorted(heard)[:3])}. '
            "Write only the word in `text`, spelt the same for everybody.",
        )
