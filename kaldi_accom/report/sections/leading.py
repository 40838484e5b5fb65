"""Which of two partners moved more."""

from collections.abc import Iterator

from kaldi_accom.report.blocks import Block, Column, Section, Table, Text, speakers
from kaldi_accom.report.columns import MEASURED, as_speaker, columns_for, estimate
from kaldi_accom.report.tables import Tables, by_p

_COLUMNS = columns_for(
    "pair interaction",
    MEASURED,
    Column("speaker", "larger estimate", as_speaker),
    Column("partner", "smaller estimate", as_speaker),
    estimate("difference", key="difference"),
    "p q",
    Column("moved_more", "shown to move more", as_speaker),
)
_CAPTION = "How much further one partner moved toward the other than the other did, as a share of the gap"


def _of_study(tables: Tables) -> Iterator[Block]:
    rows = by_p(tables["leaders"])
    if len(names := rows.loc[rows["moved_more"] != "", "moved_more"].unique()):
        start = "Shown to have moved more than their partner, in at least one interaction: "
        yield Text(start, *speakers(names), ".")
    elif len(rows):
        yield Text("In no pair is one speaker shown to have moved more than the other.")
    yield Table(_CAPTION, rows, _COLUMNS, "leaders", folded=True)


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    yield Table(f"{_CAPTION}.", tables.of(speaker, "leaders", ("speaker", "partner")), _COLUMNS[1:], most=12)


SECTION = Section("Who moved more", ("leaders",), _of_study, _of_speaker)
