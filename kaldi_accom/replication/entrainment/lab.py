"""The job that gives each word the values that a lab measured in it."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path, PurePosixPath

import numpy as np

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tokens import Tokens, word_type
from kaldi_accom.engine.loading import load_tokens
from kaldi_accom.engine.screening import EXCLUDED
from kaldi_accom.engine.sources import Source
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import SUFFIXES
from kaldi_accom.formats.columns import counts, from_columns, from_rows, numbers, texts
from kaldi_accom.formats.tables import write_table
from kaldi_accom.measures.features import BY_WORD, FEATURES
from kaldi_accom.pipeline.jobs import Outputs
from kaldi_accom.replication.entrainment import columns
from kaldi_accom.replication.entrainment.lab_files import Measurements, Token, read_lab_table, read_lab_tier
from kaldi_accom.stats.grouped import coded, means_by

LAB_MEASURES = texts("measure", "unit", "source") | counts("n_tokens", "n_placed")
NO_ROW, NO_WORD = "no row of the sheet has its file and speaker", "it lies in no word of its speaker"
_EITHER = "it lies in two speakers' words, and names neither"
_TAKEN = {*FEATURES, *columns.WORDS, *columns.TURNS, *Tokens.__annotations__, "level", "holistic"}
_SLACK = 0.06  # seconds by which a token may lie outside its word, as aligners are often that far out

log = logging.getLogger(__name__)
Placed = tuple[Token, Source, int]  # the last is the index of its word in the track


def place_values(
    outputs: Outputs,
    sources: Sequence[Source],
    table: Path | None,
    wanted: Sequence[str],
    tiers: Sequence[str],
) -> None:
    given = [read_lab_table(table, wanted)] if table else []
    given += [read_lab_tier(name, [source.track for source in sources]) for name in dict.fromkeys(tiers)]
    by_batch = sorted(sources, key=lambda source: source.track.batch)
    sizes = {source.track.id: len(load_tokens([source], "word")) for source in by_batch}
    firsts = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    values: dict[str, np.ndarray] = {}
    measures, left_out, n_words = [], [], sum(sizes.values())
    for measured in given:
        placed, lost = _place(measured, sources)
        for name, unit in measured.units.items():
            own, measure = [each for each in placed if name in each[0].values], name
            while measure in _TAKEN or measure in values:
                measure = f"lab_{measure}"
            measure += "_" * measure.endswith(BY_WORD)
            word = np.array([firsts[source.track.id] + index for _, source, index in own], int)
            values[measure] = means_by(word, _like_for_like(own, name), np.ones(len(own)), n_words)
            count = sum(name in token.values for token in measured.tokens)
            in_words = count - sum(name in token.values for token, _ in lost)
            log.info("%s: %d of %d tokens lie in words", measure, in_words, count)
            about = {"measure": measure, "unit": unit, "source": Path(measured.source).name}
            measures.append(about | {"n_tokens": count, "n_placed": in_words})
        for token, reason in lost:
            names = {"audio": Path(token.file).name, "word": token.word or token.label}
            left_out.append(vars(token) | names | {"left_out_of": "a lab's own measures", "reason": reason})
    for batch, own_sources in group_by(sources, lambda source: source.track.batch).items():
        tracks = [source.track.id for source in own_sources]
        rows = np.concatenate([firsts[track] + np.arange(sizes[track]) for track in tracks])
        cells = {"track": np.repeat(tracks, [sizes[track] for track in tracks]), "level": "word"}
        cells |= {name: column[rows] for name, column in values.items()}
        kinds = texts("track", "level") | numbers(*values)
        write_table(from_columns(kinds, len(rows), cells), outputs[f"values-{batch}"])
    write_table(from_rows(LAB_MEASURES, measures), outputs["measures"])
    write_table(from_rows(EXCLUDED, left_out), outputs["left_out"])


def _place(measured: Measurements, sources: Sequence[Source]) -> tuple[list[Placed], list[tuple[Token, str]]]:
    """The tokens that lie in words, and the others with the reason."""
    placed: list[Placed] = []
    lost: list[tuple[Token, str]] = []
    for tokens, found in sorted(
        _with_tracks(measured.tokens, sources), key=lambda own: [s.track.batch for s in own[1][:1]]
    ):
        words = [(source, load_tokens([source], "word")) for source in found]
        for token in tokens:
            hits = [(token, source, word) for source, own in words for word in _words_of(token, source, own)]
            # A recording that serves several pairs has a track in each.
            places = {(own.track.recording, own.track.speaker, own.track.start, n) for _, own, n in hits}
            if len(places) < 2:
                placed += hits
                lost += [] if hits else [(token, NO_WORD if found else NO_ROW)]
            elif np.isfinite(token.start) and len({recording for recording, *_ in places}) == 1:
                lost.append((token, _EITHER))
            else:
                raise InputError(
                    f"{measured.source}, row {token.row} fits more than one word of the study. Give the "
                    "table columns `file` (with its folder, if names repeat), `speaker`, `start` and `end`."
                )
    astray = [token for token, reason in lost if reason == NO_WORD]
    if len(astray) > len(placed):
        raise InputError(
            f"{measured.source}: {len(astray):,} of {len(measured.tokens):,} tokens lie in no word of their "
            f"speaker, the first at {astray[0].start:g} s. Give times in seconds from the start of the "
            "recording, or name the columns `start (ms)` and `end (ms)`."
        )
    if not placed:
        first = next(iter(measured.tokens), Token({}, np.nan, np.nan))
        raise InputError(
            f"{measured.source}: no token with a value belongs to a row of the sheet. The first has the "
            f'file "{first.file}" and the speaker "{first.speaker}". Spell them as the sheet does.'
        )
    return placed, lost


def _with_tracks(
    tokens: Sequence[Token], sources: Sequence[Source]
) -> Iterator[tuple[list[Token], list[Source]]]:
    """The tokens that name their place alike, with the tracks that they may mean."""
    index: dict[tuple[str, ...], list[Source]] = defaultdict(list)
    for source in sources:
        track = source.track
        files = {"", *_tails(track.audio or track.features), *_tails(track.labels)}
        for key in product(files, ("", _plain(track.speaker)), {"", word_type(track.text)}):
            index[key].append(source)

    def names(token: Token) -> tuple[str, ...]:
        return token.file, *map(_plain, (token.speaker, token.pair, token.interaction)), word_type(token.word)

    for (file, speaker, pair, interaction, word), own in group_by(tokens, names).items():
        tail = next((tail for tail in _tails(file) if (tail, "", "") in index), file)
        found = index.get((tail, speaker, word)) or index.get((tail, speaker, ""), []) * bool(file or speaker)
        if not file or len({source.track.recording for source in found}) > 1:
            found = [own for own in found if pair in ("", _plain(own.track.pair))]
            found = [own for own in found if interaction in ("", own.track.interaction)]
        yield own, found


def _words_of(token: Token, source: Source, words: Tokens) -> list[int]:
    """The word nearest to its middle. With no time, it is known by its word, or is its file's only one."""
    middle = (token.start + token.end) / 2
    if np.isnan(middle):
        meant = words.types == word_type(token.word) if token.word else np.ones(len(words))
        return np.flatnonzero(meant).tolist()
    if not (len(words) and source.track.start <= middle <= source.track.end):
        return []
    after = int(words.start.searchsorted(middle, "right"))
    around = (n for n in (after, after - 1) if 0 <= n < len(words))
    apart = {n: max(words.start[n] - middle, middle - words.end[n]) for n in around}
    nearest = min(apart, key=apart.__getitem__)
    return [nearest] if apart[nearest] <= _SLACK or source.track.text else []


def _like_for_like(placed: Sequence[Placed], name: str) -> np.ndarray:
    """The values without what their labels do to them, so that it does not matter which sounds were said."""
    values, weight = np.array([token.values[name] for token, _, _ in placed]), np.ones(len(placed))
    labels = coded([token.label for token, _, _ in placed])[1]
    speakers = coded([source.track.speaker for _, source, _ in placed])[1]
    for _ in range(10):
        within_speakers = values - means_by(speakers, values, weight)[speakers]
        values = values - means_by(labels, within_speakers, weight)[labels]
    return values


def _tails(file: str) -> Iterator[str]:
    """The ways to name a file, from its whole path down to its name. Praat drops suffixes and spaces."""
    path = PurePosixPath(_plain(file).replace("\\", "/").replace(" ", "_"))
    parts = (*path.parts[:-1], path.stem if path.suffix in (*SUFFIXES, ".textgrid", ".eaf") else path.name)
    return ("/".join(parts[first:]) for first in range(len(parts)) if file)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
