"""A sheet's rows, drafted from the files in a folder. What the files do not show is left blank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from kaldi_accom.corpus.draft import paths
from kaldi_accom.corpus.draft.conversations import ConversationDrafter
from kaldi_accom.corpus.draft.files import Contents
from kaldi_accom.corpus.draft.microphones import distinct_channels
from kaldi_accom.corpus.draft.paths import Cells
from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.sheet import OPTIONAL, REQUIRED
from kaldi_accom.corpus.tracks import MODEL, POSTTEST, PRETEST, SHADOWER
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import SUFFIXES, audio_info
from kaldi_accom.names import listed
from kaldi_accom.settings.loading import load_settings


@dataclass(frozen=True)
class Draft:
    rows: list[Cells]  # paths count from the folder
    remarks: list[str]  # what was assumed, or left out
    blanks: list[str]  # what the user must fill in


def draft_sheet(folder: Path, files: list[Path], study: str, patterns: Sequence[str] = ()) -> Draft:
    """`files` are the folder's `corpus_files`."""
    contents = Contents(folder, files)
    if not contents.audio:
        raise InputError(f"{folder} holds no audio. Recordings' names must end in {listed(SUFFIXES, 40)}.")
    given = _named_cells(contents, study, patterns)
    if study in ("dialogue", "dominoes"):
        rows = ConversationDrafter(contents, load_settings(study)).rows(given)
    else:
        rows = _single_speakers(contents, given)
    if study == "shadowing":
        paths.with_roles(rows)
        contents.remarks += _shadowing_remarks(rows)
    if unused := [path.name for path in contents.unused()]:
        contents.remarks.append(f"Not used, for want of audio with the same name: {listed(unused)}.")
    filled = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    columns = [*REQUIRED[study], *OPTIONAL[study], "speaker", "audio", "channel"]
    columns += [name for name in ("labels", "tier", "phone_tier", *filled) if name in filled]
    rows = [{name: row.get(name, "") for name in columns} for row in rows]
    return Draft(rows, list(dict.fromkeys(contents.remarks)), list(_blanks(rows, study)))


def _named_cells(contents: Contents, study: str, patterns: Sequence[str]) -> dict[Path, Cells]:
    """The recordings to use, each with the cells that its path gives."""
    names = {PurePosixPath(contents.cell(path)): path for path in contents.audio}
    if not patterns:
        guessed = paths.shadowing_cells(list(names)) if study == "shadowing" else {}
        return {path: guessed.get(name, {}) for name, path in names.items()}
    compiled = list(map(paths.compile_pattern, patterns))
    cells = {name: found for name in names if (found := paths.matched_cells(name, compiled))}
    if not cells:
        raise InputError(f"No recording fits --pattern {patterns[0]}. The first is {next(iter(names))}.")
    if study == "shadowing":
        models = [name for name in names if name not in cells and paths.names_a_model(name)]
        cells |= paths.model_cells(models)
    if unfit := [str(name) for name in names if name not in cells]:
        contents.remarks.append(f"Left out, as they fit no pattern: {listed(unfit)}.")
    return {path: cells[name] for name, path in names.items() if name in cells}


def _single_speakers(contents: Contents, given: dict[Path, Cells]) -> list[Cells]:
    """A row for each file. A speaker's files with as many channels are taken to use the same one."""
    rows, channels = [], dict[tuple[str, int], str]()
    for audio, cells in given.items():
        labels, in_part = contents.annotation(audio)
        row = {"audio": contents.cell(audio), "labels": "" if in_part else contents.cell(labels)}
        try:
            info = audio_info(audio)
            if (key := (cells.get("speaker") or row["audio"], info.channels)) not in channels:
                first, *others = distinct_channels({str(audio): info})
                channels[key] = "" if others else str(first + 1)
            row["channel"] = channels[key]
        except InputError as error:
            contents.remarks.append(str(error))
        rows.append(row | cells)
    return rows


def _shadowing_remarks(rows: Sequence[Cells]) -> Iterator[str]:
    for role, own in group_by((row for row in rows if row.get("role")), lambda row: row["role"]).items():
        speakers = dict.fromkeys(row.get("speaker") or "?" for row in own)
        blocks = dict.fromkeys(row.get("interaction") or "?" for row in own)
        words = len({row["text"] for row in own if row.get("text")})
        yield f"By the names, `role` is {role} for {listed(speakers, 4)}: {words} words, in {listed(blocks)}."


def _blanks(rows: Sequence[Cells], study: str) -> Iterator[str]:
    needing = dict.fromkeys((*REQUIRED[study], "speaker", "audio", "channel"), rows)
    if "pair" in needing:
        needing["pair"] = [row for row in rows if row["interaction"] not in (PRETEST, POSTTEST)]
    if study == "shadowing":
        needing["text"] = [row for row in rows if not row.get("labels")]
        if len({row["speaker"] for row in rows if row["role"] == MODEL}) > 1:
            needing["pair"] = [r for r in rows if r["role"] == SHADOWER and r["interaction"] != PRETEST]
    for name, own in needing.items():
        if blank := [row["audio"] or row["labels"] for row in own if not row[name]]:
            files = listed(dict.fromkeys(blank), 3)
            yield f"Fill in `{name}`, which is blank in {len(blank)} of the rows: {files}."
