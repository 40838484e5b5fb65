"""How good each recording is, and what was left out."""

from collections.abc import Iterator

import pandas as pd

from kaldi_accom.corpus.tracks import NAMES
from kaldi_accom.formats.tables import open_table
from kaldi_accom.report.blocks import MANY_ROWS, Block, Column, Section, Speaker, Table, Text, listing
from kaldi_accom.report.columns import columns_for, headed
from kaldi_accom.report.tables import Row, Tables, records
from kaldi_accom.report.wording import counted, occasion, percent, tenths, whole

_NOISY_DB, _CHANGING_DB, _CLIPPED = 15, 15, 0.01
_MOST_NOTES, _MOST_WARNINGS = 20, 6
_NO_WORD = "not a word"
_SCOPES = {"all": "everything", "verdict": "the verdicts"}
_UNITS = {"stretch": "stretches of detected speech", "turn": "turns", "utterance": "utterances"}
_RECORDINGS = columns_for(
    "speaker pair interaction trouble",
    headed(
        {"n_words_used": "words used", "n_left_out": "words left out", "seconds_used": "seconds used"}, whole
    ),
    headed({"snr_db": "signal-to-noise, dB", "snr_db_worst": "at worst", "snr_db_best": "at best"}, tenths),
    Column("crosstalk_db", "cross-talk, dB", whole),
    Column("clipped", "clipped", percent),
)
_REASONS = columns_for(
    "reason", Column("left_out_of", "left out of", lambda scope: _SCOPES.get(scope, scope)), "count"
)


def notes(tables: Tables) -> Iterator[Text]:
    yield from map(Text, tables.findings.notes)
    texts = tables["notes"]["note"].tolist()
    yield from map(Text, texts[:_MOST_NOTES])
    if len(texts) > _MOST_NOTES:
        yield Text(f"data/notes.parquet has {counted(len(texts) - _MOST_NOTES, 'more note')}.")


def troubled(tables: Tables) -> pd.DataFrame:
    return tables.once(_recordings).query("trouble != ''")


def warnings_on(tables: Tables, speaker: str) -> Iterator[Text]:
    rows = tables.of(speaker, troubled)
    for row in rows[:_MOST_WARNINGS]:
        troubles = " Also, ".join(_troubles(row).values())
        yield Text(f"In {occasion(row['interaction'])} ({row['pair']}), {troubles}", style="warning")
    if more := len(rows[_MOST_WARNINGS:]):
        yield Text(f"{more} more of this speaker's recordings are poor.", style="warning")


def _troubles(row: Row) -> dict[str, str]:
    """A word for each, and a sentence."""
    found = {}
    if row["snr_db_worst"] < _NOISY_DB:
        found["noisy"] = (
            f"the recording is noisy: its signal-to-noise ratio is {tenths(row['snr_db'])} dB, and "
            f"{tenths(row['snr_db_worst'])} dB at worst. Noise can hide a move."
        )
    elif row["snr_db_best"] - row["snr_db_worst"] > _CHANGING_DB and row["snr_db_worst"] < 2 * _NOISY_DB:
        found["noise changes"] = (
            f"the noise changes: the signal-to-noise ratio runs from {whole(row['snr_db_worst'])} to "
            f"{whole(row['snr_db_best'])} dB."
        )
    if row["crosstalk"]:
        found["cross-talk"] = (
            f"there is cross-talk, at {whole(row['crosstalk_db'])} dB. Words next to the partner's speech "
            "are left out, as well as those that overlap it."
        )
    if row["clipped"] > _CLIPPED:
        found["clipping"] = f"{percent(row['clipped'])} of the speech is clipped."
    return found


def _left_out(tables: Tables) -> pd.DataFrame:
    """Every count of what was left out comes from here, so that they agree."""
    keys = [*NAMES, "left_out_of", "reason"]
    with open_table(tables.findings.tables["excluded"]) as file:
        counts = [batch.to_pandas().value_counts() for batch in file.iter_batches(500_000, columns=keys)]
    if not counts:
        return pd.DataFrame(columns=[*keys, "count"]).astype({"count": int})
    return pd.concat(counts).groupby(keys).sum().sort_values(ascending=False, kind="stable").reset_index()


def _words_left_out(tables: Tables) -> pd.DataFrame:
    counts = tables.once(_left_out)
    return counts[counts["left_out_of"].isin(_SCOPES) & (counts["reason"] != _NO_WORD)]


def _recordings(tables: Tables) -> pd.DataFrame:
    lost = tables.once(_words_left_out).groupby(NAMES)["count"].sum().rename("n_left_out")
    table = tables["quality"].join(lost, NAMES).fillna({"n_left_out": 0})
    return table.assign(trouble=[", ".join(_troubles(row)) for row in records(table)])


def _of_study(tables: Tables) -> Iterator[Block]:
    recordings, poor, lost = (tables.once(derive) for derive in (_recordings, troubled, _words_left_out))
    yield from notes(tables)
    if units := [_UNITS.get(unit, unit) for unit in recordings["unit"].unique() if unit != "word"]:
        yield Text(f"Where no words are labelled, “words” in this report are {' or '.join(units)}.")
    if len(poor):
        kinds = poor.groupby("speaker", sort=False)["trouble"].agg(
            lambda own: ", ".join(dict.fromkeys(", ".join(own).split(", ")))
        )
        names = listing([[Speaker(name), f" ({trouble})"] for name, trouble in kinds.items()], 10)
        start = f"{len(poor):,} of {counted(len(recordings), 'recording')} may be poor: "
        yield Text(start, *names, ".", style="warning")
    elif recordings["snr_db"].notna().any():
        yield Text("No recording is flagged for noise, cross-talk or clipping.")
    worst_first = recordings.sort_values("trouble", key=lambda own: own == "", kind="stable")
    caption = "Every speaker's recording in every interaction, with any poor ones first."
    yield Table(caption, worst_first, _RECORDINGS, "quality", most=MANY_ROWS)
    yield Text("What was left out", style="heading")
    used, count = int(recordings["n_words_used"].sum()), lost["count"].sum()
    text = f"The verdicts use {counted(used, 'word')} and leave out {f'{count:,}' if count else 'none'}."
    others = tables.once(_left_out).drop(lost.index)
    if sounds := others.loc[others["reason"] == _NO_WORD, "count"].sum():
        text += f" Labelled sounds that are not words, such as laughs, are never used: there are {sounds:,}."
    yield Text(text)
    for caption, counts in (
        ("Why words were left out.", lost),
        ("What only another analysis leaves out.", others[others["reason"] != _NO_WORD]),
    ):
        totals = counts.groupby(["reason", "left_out_of"], sort=False, as_index=False)["count"].sum()
        yield Table(caption, totals, _REASONS, "excluded")


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    yield Table("This speaker's recordings.", tables.of(speaker, _recordings), _RECORDINGS[1:])
    lost = sorted(tables.of(speaker, _words_left_out), key=lambda row: (row["pair"], row["interaction"]))
    yield Table("The words left out, and why.", lost, columns_for("count reason interaction pair"))
    if not lost:
        yield Text("No word was left out.")


SECTION = Section("Data quality", ("quality", "excluded"), _of_study, _of_speaker, "Recordings")
