"""Words to hear: for each finding, the speaker early, the speaker late, and the partner."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kaldi_accom.corpus.tokens import word_type
from kaldi_accom.corpus.tracks import interaction_order
from kaldi_accom.formats.tables import open_table, read_arrow
from kaldi_accom.names import safe_name
from kaldi_accom.report.blocks import Block, Clip, Column, Section, Table, Text, speakers
from kaldi_accom.report.columns import columns_for
from kaldi_accom.report.examples import Example, choose, periods
from kaldi_accom.report.moves import FOUND, moves, when
from kaldi_accom.report.tables import Row, Tables, by_p, grouped, records
from kaldi_accom.report.wording import percent

MOST_SPEAKERS = 16
_PAD, _LONGEST = 0.02, 4.0  # seconds
_COLUMNS = ["pair", "interaction", "speaker", "partner", "word", "track", "start", "end", "time"]
_COLUMNS += ["used_in_verdict", "toward_partner", "weight"]
_PRIVACY = (
    "Voices identify people, so the clips are in the folder “clips” beside this page, and never in it. "
    "Share that folder only with the speakers' consent."
)


def _chosen(tables: Tables) -> dict[str, tuple[Row, list[Row]]]:
    """For each speaker, their finding with the least p, and a row for each example of it."""
    tests = tables.once(moves)
    found = by_p(tests[tests["verdict"].isin(FOUND) & tests["heard"]])
    found = found.drop_duplicates("speaker")[:MOST_SPEAKERS]
    if found.empty:
        return {}
    people = {*found["speaker"], *found["partner"]}
    usable = _words_of(tables, pa.array(set(found["pair"])), pa.array(people))
    words = grouped(usable, "pair", "speaker", "partner")
    tracks = records(tables["tracks"][tables["tracks"]["speaker"].isin(people)])
    heard = {track["id"]: track for track in tracks if track["audio"] and Path(track["audio"]).is_file()}
    tracks_of = grouped(heard.values(), "pair", "speaker")
    chosen = {}
    for finding in records(found):
        pair, speaker, partner = finding["pair"], finding["speaker"], finding["partner"]
        own = [row for row in words.get((pair, speaker, partner), []) if row["track"] in heard]
        scored = words.get((pair, partner, speaker))
        theirs = _partners_words(tables, tracks_of.get((pair, partner), []), scored)
        if examples := choose(*periods(own, finding), theirs, np.sign(finding["estimate"])):
            rows = [_row(speaker, number, each, heard) for number, each in enumerate(examples, 1)]
            chosen[speaker] = finding, rows
    return chosen


def _words_of(tables: Tables, pairs: pa.Array, people: pa.Array) -> Iterator[Row]:
    """The usable words of these people in these pairs, without holding everybody's."""
    with open_table(tables.findings.tables["words"]) as file:
        for group in range(file.num_row_groups):
            names = file.read_row_group(group, ["pair", "speaker"], use_threads=False)
            wanted = pc.and_(pc.is_in(names["pair"], pairs), pc.is_in(names["speaker"], people))
            if pc.any(wanted).as_py():
                words = file.read_row_group(group, _COLUMNS, use_threads=False).filter(wanted)
                yield from records(words.filter(words["used_in_verdict"]).to_pandas())


def _partners_words(tables: Tables, tracks: Sequence[Row], scored: Sequence[Row] | None) -> list[Row]:
    """From their earliest speech, which is what the speaker was compared with."""
    first = min((track["interaction"] for track in tracks), key=interaction_order, default="")
    earliest = {track["id"]: track["batch"] for track in tracks if track["interaction"] == first}
    if scored is not None:
        return [row for row in scored if row["track"] in earliest]
    files = (Path(tables.findings.segments, f"{batch}.parquet") for batch in sorted(set(earliest.values())))
    return [  # a model talker has no scores
        row | {"word": row["label"]}
        for file in files
        for row in read_arrow(file).to_pylist()
        if row["track"] in earliest and row["level"] == "word" and not row["excluded"]
    ]


def _row(speaker: str, number: int, example: Example, tracks: dict[str, Row]) -> Row:
    row = {"kind": example.kind, "word": example.word, "change": example.change}
    for name, word in (("early", example.early), ("late", example.late), ("partner", example.partner)):
        if word:
            track, start = tracks[word["track"]], max(0, word["start"] - _PAD)
            other_word = word["word"] and word_type(word["word"]) != example.word
            text = f"“{word['word'][:20]}”" if other_word else name
            file = f"clips/{safe_name(speaker)}-{number}-{name}.wav"
            end = min(word["end"] + _PAD, start + _LONGEST, track["end"])
            row[name] = Clip(file, text, track["audio"], track["channel"], start, end)
    return row


def _of_study(tables: Tables) -> Iterator[Block]:
    if chosen := tables.once(_chosen):
        start = "Hear words that carry a finding, early, late and as the partner said them: "
        cut = f" Clips are cut for the {MOST_SPEAKERS} speakers with the least p."
        yield Text(start, *speakers(chosen, MOST_SPEAKERS), ".", cut * (len(chosen) == MOST_SPEAKERS))
        yield Text(_PRIVACY, style="note")


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    if speaker not in tables.once(_chosen):
        if any(row["verdict"] in FOUND for row in tables.of(speaker, moves)):
            yield Text(
                f"There are no clips. They need the audio, and are cut for at most {MOST_SPEAKERS} speakers."
            )
        return
    finding, rows = tables.once(_chosen)[speaker]
    if finding["effect"] == "shift":
        early, late = "the pre-test", "what followed"
    else:
        early, late = f"its first {'sixth' if finding['course'] == 'early' else 'third'}", "its last third"
    rule = (
        "The words said both early and late are ranked by their move, preferring those that the partner "
        "also said and the longer ones. Each is played in its most average token."
        if rows[0]["word"]
        else "No word was said both early and late, so late words are ranked against the early average."
    )
    caption = (
        f"The move {when(finding)}: “early” is {early}, and “late” is {late}. {rule} The strongest are the "
        "top two, and overstate the move. The typical are the two in the middle. All are made equally loud."
    )
    clips = [Column(name, name, lambda clip: clip) for name in ("early", "late", "partner")]
    columns = columns_for("word", Column("kind", "example"), clips, Column("change", "move", percent))
    yield Table(caption, rows, columns)
    yield Text(_PRIVACY, style="note")


SECTION = Section("Listen", ("trends", "words"), _of_study, _of_speaker)
