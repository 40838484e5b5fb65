"""Each speaker's verdicts, with their reasons."""

from collections.abc import Iterator

from kaldi_accom.inference.words import CONVERGES, NO_EVIDENCE, TOO_LITTLE
from kaldi_accom.report.blocks import (
    MANY_ROWS,
    Block,
    Column,
    Piece,
    Section,
    Speaker,
    Table,
    Text,
    Verdict,
    speakers,
)
from kaldi_accom.report.columns import MEASURED, columns_for, estimate
from kaldi_accom.report.moves import FOUND, TELLING, moves, ranked, when
from kaldi_accom.report.sections.quality import warnings_on
from kaldi_accom.report.tables import Row, Tables, grouped
from kaldi_accom.report.wording import counted, known, percent, stated, whole, with_interval

_MOST_TOLD = 8  # of a speaker's tests, in sentences
_COURSES = {"steady": "A steady move fits best.", "early": "An early move that levels off fits best."}
_COLUMNS = columns_for(
    "speaker verdict partner pair interaction",
    MEASURED,
    estimate("move"),
    "p q detectable",
    Column("n_non_partners", "strangers", whole),
    "reason",
)


def _of_study(tables: Tables) -> Iterator[Block]:
    tests = tables.once(moves)
    needless = {"effect": tests["effect"].nunique() == 1, "pair": tests["pair"].equals(tests["partner"])}
    columns = [column for column in _COLUMNS if not needless.get(column.key)]
    caption = "Every test of one speaker, with findings first."
    yield Table(caption, ranked(tests), columns, "trends", most=MANY_ROWS)


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    tests = tables.of(speaker, moves)
    if not tests:
        yield Text("This voice is only a target for others, so it has no verdict of its own.", style="answer")
    told = tests if len(tests) <= _MOST_TOLD else [row for row in tests if row["verdict"] in TELLING]
    for row in told[:_MOST_TOLD]:
        yield Text(*_in_words(row), style="answer" if row["verdict"] in TELLING else "")
    if len(tests) > _MOST_TOLD:
        yield Table("All this speaker's tests.", tests, _COLUMNS[1:])
    yield from warnings_on(tables, speaker)
    if others := grouped(tables.of(speaker, moves, ("partner",)), "speaker"):
        yield Text("For moves toward this speaker, see ", *speakers(others, 30), ".", style="note")


def _in_words(row: Row) -> Iterator[Piece]:
    verdict, partner = row["verdict"], Speaker(row["partner"])
    yield from (Verdict(verdict), f": {when(row)} ({row['pair']}), ")
    if verdict == TOO_LITTLE or not known(row["estimate"]):
        yield from ("the move toward ", partner, f" was not tested, as {_because(row['reason'])}.")
        return
    size = with_interval(row)
    if verdict in FOUND:
        way = "toward" if verdict == CONVERGES else "away from"
        yield from (f"{row['speaker']} moved {way} ", partner, f". The move is {size} of the gap, ")
        yield f"which is more than chance explains ({stated('q', row['q'])})."
        yield f" {_COURSES[row['course']]}" if row.get("course") in _COURSES else ""
        if row["partner_rank"] == 1:
            strangers = counted(int(row["n_non_partners"]), "stranger")
            yield f" It is larger than the move {way} any of {strangers}."
        return
    yield from ("the move toward ", partner, f" is estimated at {size} of the gap. ")
    if verdict == NO_EVIDENCE:
        many = ", given how many tests were made" * bool(row["p"] < 0.05)
        yield f"Chance could explain that{many} ({stated('q', row['q'])})."
        if known(row["detectable"]):
            yield f" A move under {percent(row['detectable'])} could have been missed."
    else:
        yield f"That is not a finding, as {_because(row['reason'])}."


def _because(reason: str) -> str:
    if reason.startswith("a control"):
        return f"this is {reason}"
    return f"there are {reason}" if reason.startswith("under ") else reason


SECTION = Section("Who moved", ("trends",), _of_study, _of_speaker, "Verdict")
