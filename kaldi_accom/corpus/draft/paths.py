"""Cells of the sheet from the names of folders and files: by a pattern, or by shadowing labs' habits."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import CONTROL, MODEL, POSTTEST, PRETEST, SHADOWER
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import SUFFIXES

Cells = dict[str, str]
_BLOCKS = {
    PRETEST: r"pre([ _-]?(test|task|exposure))?|base(line)?|before",
    POSTTEST: r"post([ _-]?(test|task|exposure))?|after",
}
_NUMBERED = (
    r"(?:shadow(?:ing|ed)?|block|b|exposure|imitation|session|task|interaction|game|round)?[ _-]?([0-9]{0,9})"
)
_PARTED_BLOCK = re.compile(r"(?i)(pre|post)[ _-](?=test)|(block|shadow|shadowing)[ _-](?=\d(?!\d))")
_MODEL = re.compile(r"(model|stimul(i|us)|stims?)([ _-]?talker)?s?([ _-]?(\d+|[a-z]\d*))?", re.IGNORECASE)
_CONTROL = re.compile(r"(control|ctrl)s?\d*", re.IGNORECASE)


def compile_pattern(pattern: str) -> re.Pattern:
    """{NAME} is a column's cell, and * is anything else within one name. An audio suffix stands for any."""
    text = unicodedata.normalize("NFC", pattern.replace("\\", "/")).removeprefix("./")
    stem, dot, suffix = text.rpartition(".")
    parts = re.split(r"(\{[^{}]*\}|\*+)", stem if dot and f".{suffix.lower()}" in (*SUFFIXES, ".*") else text)
    names, regex = list[str](), "(?:.*/)?"
    for index, part in enumerate(parts):
        name = part.strip("{} ").lower()
        if index % 2 == 0 and not {"{", "}"} & set(part):
            regex += re.escape(part)
        elif part.startswith("*") and index % 2:
            regex += "[^/]*?"
        elif index % 2 == 0 or not name.isidentifier() or name in ("audio", "labels", "features"):
            raise InputError(
                f"--pattern {pattern}: braces must hold the name of a column that is not a path, as "
                "in '{speaker}/{interaction}/{text}.wav'."
            )
        else:
            regex += f"(?P={name})" if name in names else f"(?P<{name}>[^/]+?)"
            names.append(name)
    if not names or len(parts) > 17:
        raise InputError(f"--pattern {pattern} needs from one to eight parts such as {{speaker}} or *.")
    return re.compile(regex, re.IGNORECASE)


def matched_cells(path: PurePosixPath, patterns: Sequence[re.Pattern]) -> Cells | None:
    name = unicodedata.normalize("NFC", str(path.with_suffix("")))
    for pattern in patterns:
        if match := pattern.fullmatch(name):
            cells = match.groupdict()
            if "interaction" in cells:
                cells["interaction"] = block_of(cells["interaction"]) or cells["interaction"]
            return cells
    return None


def block_of(name: str) -> str:
    """The `interaction` that a name such as baseline, block2 or post-test stands for, or ""."""
    for block, form in _BLOCKS.items():
        if re.fullmatch(form, name, re.IGNORECASE):
            return block
    match = re.fullmatch(_NUMBERED, name, re.IGNORECASE)
    return str(int(match[1] or 1)) if match and name.strip("bB _-") else ""


def names_a_model(path: PurePosixPath) -> bool:
    return any(map(_MODEL.fullmatch, _fields(path)[:-1] or _fields(path)))


def shadowing_cells(paths: Sequence[PurePosixPath]) -> dict[PurePosixPath, Cells]:
    """`speaker`, `role`, `interaction`, `text` and `pair`, as far as the names show them."""
    models = [path for path in paths if names_a_model(path)]
    if len(models) == len(paths):  # the shadowers lie in their model talker's folder
        depth = min(len(path.parts) for path in paths)
        models = [path for path in paths if len(path.parts) == depth]
    cells = model_cells(models)
    words = {each["text"].casefold() for each in cells.values() if "text" in each}
    talkers = {each.get("speaker", "") for each in cells.values()}
    others = [path for path in paths if path not in cells]
    for alike, columns in _tables(others):
        cells |= _participants(alike, columns, words, talkers)
    return cells


def model_cells(paths: Sequence[PurePosixPath]) -> dict[PurePosixPath, Cells]:
    cells = {}
    for alike, columns in _tables(paths):
        columns = [c for c in columns if not all(block_of(v) == PRETEST or v.isdigit() for v in set(c))]
        text = max(reversed(columns), key=lambda column: len(set(column)))
        rest = [column for column in columns if column is not text]
        named = [c for c in rest if len(set(c)) > 1] or [c for c in rest if _MODEL.fullmatch(c[0])][-1:]
        for index, path in enumerate(alike):
            cells[path] = {"role": MODEL, "interaction": PRETEST}
            cells[path] |= {"speaker": "_".join(column[index] for column in named) or MODEL}
            cells[path] |= {"text": text[index]} if rest else {}
    return cells


def with_roles(rows: Sequence[Cells]) -> None:
    """Where a pattern gives no `role`: a model talker is called so, or else has no later block."""
    named = [row for row in rows if row.get("speaker")]
    speakers = group_by(named, lambda row: row["speaker"])
    models = {name for name, own in speakers.items() if _MODEL.fullmatch(name) or own[0].get("role") == MODEL}
    models |= {row["pair"] for row in rows if row.get("pair") in speakers}
    later = {row["speaker"] for row in named if row.get("interaction", PRETEST) != PRETEST}
    if later and not models:
        models = speakers.keys() - later
    for row in named:
        heard_nobody = any(_CONTROL.fullmatch(row.get(key, "")) for key in ("speaker", "condition", "group"))
        row.setdefault("role", MODEL if row["speaker"] in models else CONTROL if heard_nobody else SHADOWER)
        if row["role"] == MODEL:
            row.setdefault("interaction", PRETEST)


def _participants(
    paths: Sequence[PurePosixPath], columns: list[tuple[str, ...]], words: set[str], talkers: set[str]
) -> dict[PurePosixPath, Cells]:
    def share_of_words(column: Sequence[str]) -> float:
        return sum(value.casefold() in words for value in column) / len(column)

    def is_blocks(column: Sequence[str]) -> bool:
        return all(map(block_of, set(column))) and not all(re.fullmatch(r"[bB]?\d+", v) for v in set(column))

    found: dict[str, Sequence[str]] = {}
    tests = {"interaction": is_blocks, "text": lambda c: share_of_words(c) > 0.3, "pair": talkers.issuperset}
    for name, test in tests.items():
        if len(passed := [column for column in columns if test(column)]) == 1:
            found[name] = passed[0]
            columns = [column for column in columns if column is not passed[0]]
    ends_in_letters = columns and sum(map(str.isalpha, columns[-1])) > len(paths) / 2
    if not words and "interaction" in found and ends_in_letters:
        found["text"] = columns.pop()  # with no model talker's words to go by, the names end in the word
    varying = sorted((c for c in columns if len(set(c)) > 1), key=lambda c: -len(set(c))) or columns[:1]
    if len(varying) == 1:
        found["speaker"] = varying[0]
    elif len(varying) == 2 and len(set(zip(*varying, strict=True))) == len(set(varying[0])):
        found["speaker"], found["condition"] = varying  # each speaker has one condition
    if "interaction" in found:
        found["interaction"] = list(map(block_of, found["interaction"]))
    return {path: {name: column[n] for name, column in found.items()} for n, path in enumerate(paths)}


def _tables(paths: Sequence[PurePosixPath]) -> list[tuple[list[PurePosixPath], list[tuple[str, ...]]]]:
    """The paths of each depth, with their fields as columns. Surplus fields join the last."""
    tables = []
    for alike in group_by(paths, lambda path: len(path.parts)).values():
        fields = [_fields(path) for path in alike]
        width = min(map(len, fields))
        rows = [[*own[: width - 1], "_".join(own[width - 1 :])] for own in fields]
        tables.append((alike, list(zip(*rows, strict=True))))
    return tables


def _fields(path: PurePosixPath) -> list[str]:
    stem = _PARTED_BLOCK.sub(r"\1\2", path.stem)
    return [unicodedata.normalize("NFC", part) for part in (*path.parent.parts, *re.split("[ _-]+", stem))]
