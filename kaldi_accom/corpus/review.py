"""Everything that was found about a corpus, brought together: one list of problems, or the tracks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from kaldi_accom.corpus.clocks import BASES
from kaldi_accom.corpus.reuse import reuse_problems
from kaldi_accom.corpus.row import Facts, Problem, Row, group_by, name_rows, problem, quoted, read_sheet_rows
from kaldi_accom.corpus.study_checks import covariate_problems, study_problems
from kaldi_accom.corpus.tier_names import NO_PHONES
from kaldi_accom.corpus.timeline import place_tracks, simultaneous
from kaldi_accom.corpus.tracks import PRETEST, Track
from kaldi_accom.corpus.vowels import Inventory, read_inventory
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import read_rows, write_table
from kaldi_accom.names import listed
from kaldi_accom.pipeline.jobs import Outputs

MOST_PROBLEMS = 50  # in the message of a run; `check` lists all
_TWICE = "These rows give one speaker the same audio twice. Remove one, or give each its `start` and `end`."
UNITS = {
    "turn": "The labels of {} cover whole turns, so turns stand in for words.",
    "stretch": "There are no labels for {}, so stretches of speech found by a voice-activity "
    "detector stand in for words.",
}


@dataclass
class Review:
    rows: list[Row]
    facts: dict[str, Facts]  # by track, for those that could be read, in the sheet's order
    problems: list[str]
    notes: list[str]
    inventory: Inventory = field(default_factory=lambda: Inventory("", {}, []))


def write_tracks(outputs: Outputs, **arguments: Any) -> None:
    """`arguments` are those of `review`."""
    found = review(**arguments)
    if more := len(found.problems[MOST_PROBLEMS:]):
        found.problems[MOST_PROBLEMS:] = [f"There are {more} more. `kaldi-accom check` lists them all."]
    if found.problems:
        raise InputError(*found.problems)
    tracks = [found.facts[row.id] for row in found.rows]
    write_table(_track_table(tracks), outputs["tracks"])
    write_table(_texts(note=found.notes), outputs["notes"])
    write_table(
        _texts(label=found.inventory.vowels, vowel=found.inventory.vowels.values()), outputs["vowels"]
    )
    audio = {
        track.row.recording: {"recording": track.row.recording, "audio": track.row.audio}
        | {key: getattr(track, key) for key in ("sample_rate", "channels", "n_samples")}
        for track in tracks
    }
    write_table(pa.Table.from_pylist(list(audio.values())), outputs["recordings"])


def _track_table(tracks: Sequence[Facts]) -> pa.Table:
    """With the fields of `Track`. What a row's files showed stands in for what the sheet said."""
    rate, placed = min({track.sample_rate for track in tracks} - {0}, default=0), place_tracks(tracks)
    rows = []
    for track in tracks:
        cells = vars(track.row) | vars(track) | {"sample_rate": rate, "has_phones": track.phones > 0}
        cells["scene"], cells["offset"] = placed[track.id]
        rows.append({name: cells[name] for name in Track.__annotations__})
    return pa.Table.from_pylist(rows)


def _texts(**columns: Iterable[str]) -> pa.Table:
    return pa.table({name: pa.array(list(cells), pa.string()) for name, cells in columns.items()})


def review(
    sheet: str,
    study: str,
    stored: Mapping[str, Path],
    findings: Sequence[Path],
    skipped: Sequence[str],
    vowels: Sequence[str],
) -> Review:
    """`sheet` is the sheet's name. `stored` and `findings` are what the earlier jobs wrote."""
    numbered = read_sheet_rows(stored["rows"])
    rows = {row.id: row for _, row in numbered}
    problems, phones, facts = [], Counter[str](), dict[str, Facts]()
    for path in findings:
        (recording,) = read_rows(path)
        problems += [Problem(**each) for each in recording["problems"]]
        facts |= {each["row"]: Facts(**each | {"row": rows[each["row"]]}) for each in recording["tracks"]}
        phones.update({each["label"]: each["count"] for each in recording["phones"]})
    facts = {key: facts[key] for key in rows if key in facts}
    found = Review(list(rows.values()), facts, **read_rows(stored["remarks"])[0])
    numbers = {key: [n for n, _ in same] for key, same in group_by(numbered, lambda each: each[1].id).items()}
    problems += [problem([row], _TWICE) for row in found.rows if len(numbers[row.id]) > 1 and not row.faulty]
    problems += study_problems(found.rows, study)
    problems += covariate_problems(read_rows(stored["covariates"]))
    problems += reuse_problems(list(facts.values()))
    problems += _empty_tiers(found, study)
    if study != "repetition":
        found.inventory = read_inventory(phones, vowels)
        problems += _vowel_problems(found, phones, vowels)
    found.problems += _messages(problems, Path(sheet), numbers, skipped)
    found.notes += _notes(found, study, skipped)
    return found


def _messages(
    problems: Sequence[Problem], sheet: Path, numbers: Mapping[str, list[int]], skipped: Sequence[str]
) -> Iterator[str]:
    """In the order of the rows, each once. `numbers` gives a track's rows in the sheet."""
    alike = group_by((each for each in problems if each.check not in skipped), lambda p: (p.message, p.check))
    rows = {
        said: [n for each in same for key in each.tracks for n in numbers[key]]
        for said, same in alike.items()
    }
    for message, check in sorted(rows, key=lambda said: min(rows[said], default=0)):
        way_out = f"\nIf you have looked and it is right, add --set skip_checks={','.join([*skipped, check])}"
        yield f"{name_rows(sheet, rows[message, check])}: {message}{way_out if check else ''}"


def _empty_tiers(found: Review, study: str) -> Iterator[Problem]:
    """Only where a study cannot do without. Elsewhere a silent speaker just has too little speech."""
    placed = [row for row in found.rows if row.pair and row.interaction and (row.labels or row.audio)]
    # The dominoes study needs the pre-test, and the others any speech at all.
    apart = group_by(placed, lambda row: (row.pair, row.speaker, row.interaction * (study == "dominoes")))
    for rows in apart.values():
        row, facts = rows[0], [found.facts[row.id] for row in rows if row.id in found.facts]
        if len(facts) < len(rows):
            continue
        silent = not any(each.words or each.left_out for each in facts)
        if silent and (study != "dominoes" or row.interaction == PRETEST):
            tier = f'the tier "{facts[0].tier}" of ' if facts[0].tier else ""
            yield problem(
                rows,
                f'"{row.speaker}" has no speech in {tier}{Path(row.labels or row.audio).name}. '
                "Correct the row's `tier`, `channel`, `start` or `end`.",
            )
        named = facts[0].phone_tier is not None
        if study == "dominoes" and named and not silent and not any(each.phones for each in facts):
            yield problem(
                rows,
                f'"{row.speaker}" has no phones in the tier "{facts[0].phone_tier}" of '
                f"{Path(row.phone_labels or row.labels).name}. Align the recording again or name another "
                f"tier; to do without vowels, write `{NO_PHONES}` in the `phone_tier` column.",
            )


def _vowel_problems(found: Review, phones: Mapping[str, int], vowels: Sequence[str]) -> Iterator[Problem]:
    way_out = f"To do without phones, write `{NO_PHONES}` in the `phone_tier` column."
    if vowels and phones and not found.inventory.vowels:
        yield problem(
            [],
            f"None of the setting `vowels` is among the phone labels, which include {quoted(phones, 12)}. "
            f"Write the vowels as the labels do. {way_out}",
        )
    elif found.inventory.unknown and not found.inventory.alphabet:
        yield problem(
            [],
            "The phone labels are not all in one known alphabet, so their vowels cannot be told. Among those "
            f"that do not fit are {quoted(found.inventory.unknown, 12)}. List the labels that are "
            f"vowels, as in --set vowels=a,e,i,o,u. {way_out}",
        )


def _notes(found: Review, study: str, skipped: Sequence[str]) -> Iterator[str]:
    tracks = list(found.facts.values())
    if len(rates := sorted({track.sample_rate for track in tracks} - {0})) > 1:
        yield f"Audio at {listed(map(str, rates[1:]))} Hz is resampled to {rates[0]} Hz, the lowest rate."
    if study != "repetition":
        yield from _speech_notes(tracks)
        yield from _clock_notes(tracks)
    if found.inventory.alphabet and found.inventory.unknown:
        yield (
            f"The phone labels {quoted(found.inventory.unknown)} are not {found.inventory.alphabet}, as the "
            "others are, and were not taken for vowels."
        )
    if skipped:
        yield f"These checks of the corpus were switched off: {listed(skipped)}."


def _speech_notes(tracks: Sequence[Facts]) -> Iterator[str]:
    units = Counter(track.unit for track in tracks)
    for unit in filter(units.get, UNITS):
        share_of_corpus = f"{units[unit]} of {len(tracks)} tracks" if len(units) > 1 else "the corpus"
        yield UNITS[unit].format(share_of_corpus)
    if divided := [track for track in tracks if track.doubtful is not None]:
        doubtful = sum(track.doubtful or 0 for track in divided)
        share = doubtful / (doubtful + sum(track.speech for track in divided) or 1)
        yield (
            f"In {listed(dict.fromkeys(track.row.file_name for track in divided))}, two speakers share one "
            f"track and were told apart by voice, by machine. {share:.0%} of that speech was doubtful and is "
            "left out."
        )
    if silent := [f'"{track.row.speaker}" in {track.row.file_name}' for track in tracks if not track.words]:
        yield f"No speech was found for {listed(silent)}."
    if shared := [Path(track.row.labels).name for track in tracks if track.by_channel]:
        yield (
            f"No speakers are named in {listed(dict.fromkeys(shared))}, so each label was given to the "
            "speaker whose channel has its speech."
        )
    nobodys = {track.row.labels: track.unattributed for track in tracks}
    if files := [f"{count} in {Path(name).name}" for name, count in nobodys.items() if count]:
        yield f"Labels that name no speaker are not used: {listed(files)}."
    if left_out := sum(track.left_out for track in tracks):
        yield f"Labels left out: {left_out}. excluded.csv lists them with the reason."


def _clock_notes(tracks: Sequence[Facts]) -> Iterator[str]:
    """What was assumed of participants' files that differ in length."""
    said: dict[str, list[str]] = defaultdict(list)
    for same in group_by(
        (each for each in tracks if each.clock_basis), lambda each: each.row.meeting
    ).values():
        files = {track.row.file_name: track for track in same}
        first, *rest = files.values()
        if first.lined_up:
            note = f"Files were lined up {BASES[first.clock_basis]}: {{}}."
            said[note].append(
                " with ".join(f"{name} from {each.clock:.2f} s" for name, each in files.items())
            )
        else:
            together = all(simultaneous(first.end, other.end) for other in rest)
            assumed = "start together" if together else "follow one another"
            note = (
                f"Nothing shows when these files began, and they were taken to {assumed}: {{}}. If that is "
                "wrong, put the same moment in each row's `start`."
            )
            said[note].append(" with ".join(files))
    yield from (note.format(listed(cases)) for note, cases in said.items())
