"""Rows for recordings of conversations: who is in each, on which channel, and which belong to one pair."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kaldi_accom.corpus.attribution import TRANSCRIPTS
from kaldi_accom.corpus.draft import microphones
from kaldi_accom.corpus.draft.files import Contents
from kaldi_accom.corpus.draft.paths import Cells
from kaldi_accom.corpus.levels import Sources, channel_list
from kaldi_accom.corpus.row import group_by, natural_order
from kaldi_accom.corpus.segments import sort_labels
from kaldi_accom.corpus.tier_names import PHONE_LAYERS, speakers_tiers, word_tiers
from kaldi_accom.corpus.tracks import POSTTEST, PRETEST
from kaldi_accom.errors import InputError
from kaldi_accom.formats.audio import audio_info
from kaldi_accom.names import listed
from kaldi_accom.settings.groups import CorpusSettings

MOST_MEMBERS = 8  # more files than this in a folder are not taken for one call's
# Such names tell the sides of one recording apart, and are not the same people in the next.
_SIDE = re.compile(
    r"((speaker|spk|spkr|talker|participant|channel|ch|mic|track|tr)[ _-]?([a-h]|0?\d)"
    r"|[a-d]|0?[0-4]|left|right|l|r|host|guest|caller|callee|par|inv|chi|mot|local|remote"
    r"|interviewe[re]|participant|subject|experimenter|confederate|partner|director|matcher|giver|follower"
    r"|teacher|tutor|student|doctor|therapist|patient|agent|client|customer|user|parent|mother|child)",
    re.IGNORECASE,
)
_TEST = re.compile(r"(?<![a-z])(pre|post)[ _-]?test", re.IGNORECASE)
_PAIR = re.compile(r"(.*?(?<![a-z])(?:pair|dyad|couple|team|p|d)[ _-]?\d+)(?![0-9]).*", re.IGNORECASE)
_NUMBERED_SIDES = ("p", "s", "spk", "speaker", "participant", "mic", "ch", "track")
_ZOOM_FOLDER = "audio record"
ASSUMPTIONS = {
    "channels": "Each channel of {} was taken for one speaker's microphone, A on the first.",
    "one track": "Two people were taken to share the one track of {}. Their voices tell them apart, and A is "
    "whoever speaks first.",
    "call": "These were taken for the sides of one conversation, a file for each speaker: {}.",
    "mix": "These were taken for a call's mixed recording and left out, as each speaker has a file: {}.",
    "nameless": "These transcripts do not say who speaks, and were not used: {}.",
    "own pair": "Nothing shows who is in {}, so each was taken for a pair of its own. If a person is in "
    "several recordings, give them the same `speaker` in each.",
    "same pair": "By the names, these pairs meet several times, with each speaker on the same side: {}.",
    "restarts": "The numbers in these names may count one pair's meetings, or different pairs: {}.",
    "doubt": "It is not clear whether each of these holds one speaker or a whole conversation: {}.",
}


@dataclass
class Meeting:
    name: str  # its path in the corpus, with no suffix
    rows: list[Cells]
    given: Cells = field(default_factory=dict)  # by the user's pattern


@dataclass
class _Unnamed:
    """A recording whose labels, if it has any, name nobody."""

    audio: Path
    sources: Sources
    cells: Cells
    given: Cells  # by the user's pattern

    @cached_property
    def channels(self) -> list[int]:
        return microphones.distinct_channels(self.sources)

    def row(self, speaker: str, channel: int | None = None) -> Cells:
        number = (self.channels[0] if channel is None else channel) + 1
        return self.cells | {"speaker": speaker, "channel": str(number)}


class ConversationDrafter:
    def __init__(self, contents: Contents, settings: CorpusSettings) -> None:
        self._contents, self._settings, self._cell = contents, settings, contents.cell
        self._assumed: dict[str, list[str]] = {kind: [] for kind in ASSUMPTIONS}

    def rows(self, given: dict[Path, Cells]) -> list[Cells]:
        """`given` has every recording that is to be used, with the cells that a pattern gives it."""
        meetings, unnamed = list[Meeting](), list[_Unnamed]()
        for files, labels in self._contents.labelled(self._without_mixes(list(given))):
            name = self._name(labels if labels and len(files) > 1 else files[0])
            cells = [{"audio": self._cell(audio), "labels": self._cell(labels)} for audio in files]
            try:
                sources = {str(audio): audio_info(audio) for audio in files}
            except InputError as error:
                self._contents.remarks.append(str(error))
                meetings.append(Meeting(name, cells))
                continue
            rows = self._labelled_rows(sources, labels) if labels else []
            if any(row["speaker"] for row in rows):
                meetings.append(Meeting(name, rows, given[files[0]]))
                continue
            tiers = {key: rows[0][key] for key in ("tier", "phone_tier")} if rows else {}
            for audio, own in zip(files, cells, strict=True):
                unnamed.append(_Unnamed(audio, {str(audio): sources[str(audio)]}, own | tiers, given[audio]))
        meetings += self._unnamed_meetings(unnamed)
        meetings.sort(key=lambda meeting: natural_order(meeting.name))
        self._join_pairs(meetings)
        self._contents.remarks += [
            ASSUMPTIONS[kind].format(listed(names, 4)) for kind, names in self._assumed.items() if names
        ]
        return [row for meeting in meetings for row in meeting.rows]

    def _name(self, path: Path) -> str:
        return self._cell(path.with_suffix(""))

    def _without_mixes(self, audio: list[Path]) -> list[Path]:
        """Zoom keeps the whole call beside the folder of its participants' files, as audio and as video."""
        calls = {path.parent.parent for path in audio if path.parent.name.lower() == _ZOOM_FOLDER}
        sounds = {(p.parent, p.stem[5:]) for p in audio if re.fullmatch(r"audio\d{6,}", p.stem)}
        mixes = dict.fromkeys(
            path
            for path in audio
            if (path.parent in calls and re.match(r"(?i)audio|video|zoom|gmt", path.stem))
            or (path.stem.startswith("video") and (path.parent, path.stem[5:]) in sounds)
        )
        self._assumed["mix"] += map(self._cell, mixes)
        return [path for path in audio if path not in mixes]

    def _labelled_rows(self, sources: Sources, labels: Path) -> list[Cells]:
        places = [
            {"audio": self._cell(Path(audio)), "channel": str(channel + 1), "labels": self._cell(labels)}
            for audio, channel in channel_list(sources)
        ]
        tiers = self._contents.tiers(labels, Path(next(iter(sources))))
        words, phones = word_tiers(tiers), speakers_tiers(tiers, PHONE_LAYERS)
        speech = {name: sort_labels(found[0], self._settings)[0] for name, found in words.items()}
        speech = {name: each for name, each in speech.items() if len(each)}
        unknown = places[0] | {"channel": ""} | ({"audio": ""} if len(sources) > 1 else {})
        columns = microphones.speakers_channels(sources, list(speech.values())) if speech else []
        return [
            (unknown if column is None else places[column])
            | {"speaker": name, "tier": words[name][0].name}
            | {"phone_tier": phones[name][0].name if name in phones else ""}
            for name, column in zip(speech, columns, strict=True)
        ]

    def _unnamed_meetings(self, files: list[_Unnamed]) -> Iterator[Meeting]:
        named = (file for file in files if "speaker" in file.given)
        occasions = group_by(named, lambda file: (file.given.get("pair"), file.given.get("interaction")))
        for (pair, _), together in occasions.items():
            for same in [together] if pair else group_by(together, lambda file: file.audio.parent).values():
                rows = [file.row("") | file.given for file in same]
                yield Meeting(self._cell(same[0].audio.parent), rows, same[0].given | {"speaker": ""})
        rest = []
        for file in (file for file in files if "speaker" not in file.given):
            if _TEST.search(self._name(file.audio)) and len(file.channels) == 1:
                speaker = _TEST.sub("", file.audio.stem).strip(" _-.") or file.audio.parent.name
                yield Meeting(self._name(file.audio), [file.row(speaker)], file.given)
            else:
                rest.append(file)
        for path, sides in _possible_calls(rest).items():
            verdict = _are_sides(sides) if len(sides) > 1 and not sides[0][1].given else False
            if verdict is False:
                yield from (self._whole(file) for _, file in sides)
            else:
                names = " + ".join(file.audio.name for _, file in sides)
                self._assumed["call" if verdict else "doubt"].append(names)
                rows = [file.row(speaker if verdict else "") for speaker, file in sides]
                yield Meeting(
                    path.relative_to(self._contents.folder.parent).as_posix().partition("/")[2], rows
                )

    def _whole(self, file: _Unnamed) -> Meeting:
        by_channel = len(file.channels) > 1 and Path(file.cells["labels"]).suffix.lower() in TRANSCRIPTS
        if file.cells["labels"] and not by_channel:
            self._assumed["nameless"].append(file.cells["labels"])
            file.cells = {"audio": file.cells["audio"]}
        self._assumed["channels" if len(file.channels) > 1 else "one track"].append(file.cells["audio"])
        channels = file.channels if len(file.channels) > 1 else file.channels * 2
        rows = [file.row(chr(65 + n) if n < 26 else f"ch{n}", channel) for n, channel in enumerate(channels)]
        return Meeting(self._name(file.audio), rows, file.given)

    def _join_pairs(self, meetings: Sequence[Meeting]) -> None:
        """Those who meet are a pair. Their meetings are in order if only numbers tell the names apart."""
        pairs: dict[str, list[Meeting]] = {}
        stated = Counter(match[1] for each in meetings if (match := _PAIR.fullmatch(each.name)))
        restarting = _with_restarting_numbers([each.name for each in meetings])
        for meeting in meetings:
            name = meeting.name or self._contents.folder.name
            speakers = [row.get("speaker", "") for row in meeting.rows]
            test, pair = _TEST.search(name), meeting.given.get("pair", "")
            sides = [row for row in meeting.rows if _SIDE.fullmatch(row.get("speaker", ""))]
            if sides and not pair and name in restarting:
                self._assumed["restarts"].append(name)
                for row in sides:
                    row["speaker"] = ""
                continue
            if sides and not pair and len(speakers) > 1:
                match = _PAIR.fullmatch(name)
                pair = (match[1] if match and stated[match[1]] > 1 else name).replace("/", "_")
                self._assumed["same pair" if match and stated[match[1]] > 1 else "own pair"].append(pair)
            for row in sides if pair else ():
                row["speaker"] = f"{pair}_{row['speaker']}"
            for row in meeting.rows:
                row |= {"interaction": f"{test[1].lower()}test" if test else ""}
                row |= {key: cell for key, cell in meeting.given.items() if cell and key != "speaker"}
            if all(speakers) and (pair or len(set(speakers)) > 1):
                pairs.setdefault(pair or "_".join(sorted(set(speakers))), []).append(meeting)
        self._assumed["same pair"] = list(dict.fromkeys(self._assumed["same pair"]))
        for pair, own in pairs.items():
            unordered = [meeting for meeting in own if not meeting.rows[0]["interaction"]]
            for meeting, number in zip(unordered, _numbers([each.name for each in unordered]), strict=True):
                for row in meeting.rows:
                    row["interaction"] = number
            for row in (row for meeting in own for row in meeting.rows):
                alone = row["interaction"] in (PRETEST, POSTTEST) and len(own) == 1
                row["pair"] = row.get("pair", "") if alone else pair
        if pairs and not any(meeting.given for meeting in meetings):
            self._contents.remarks += [
                "`pair` and `interaction` are guessed from the speakers and the names."
            ]


def _possible_calls(files: Sequence[_Unnamed]) -> dict[Path, list[tuple[str, _Unnamed]]]:
    """By its name, the files that may be one conversation's sides, each with its speaker's name."""
    calls: dict[Path, list[tuple[str, _Unnamed]]] = {}
    for folder, own in group_by(files, lambda file: file.audio.parent).items():
        if folder.name.lower() == _ZOOM_FOLDER:
            for file in own:
                speaker, period = _zoom_names(file.audio.stem)
                calls.setdefault(folder.parent / period, []).append((speaker, file))
            continue
        split = [(re.fullmatch(r"(.+)[ _.-]+([^\W\d_][^ _.-]*)", file.audio.stem), file) for file in own]
        groups = group_by(split, lambda each: each[0][1] if each[0] else each[1].audio.name)
        numbered = {re.sub(r"\d+", "", file.audio.stem).lower().strip(" _-") for file in own}
        series = len(numbered) == 1 and numbered.isdisjoint(_NUMBERED_SIDES)
        if len(groups) == len(own) and 1 < len(own) <= MOST_MEMBERS and not series:
            calls[folder] = [(file.audio.stem, file) for file in own]
            continue
        for prefix, same in groups.items():
            calls[folder / prefix] = [(match[2] if match else "", file) for match, file in same]
    return calls


def _zoom_names(stem: str) -> tuple[str, str]:
    """The speaker and the recording in audioAnna21234567890, or in the older audio_only_16778240_Anna."""
    if match := re.fullmatch(r"audio(.+?)\d(\d{10})", stem):
        return match[1], match[2]
    return re.sub(r"^audio(_only[_\d]*)?|\d{4,}$", "", stem) or stem, ""


def _are_sides(sides: Sequence[tuple[str, _Unnamed]]) -> bool | None:
    """Whether the files are one conversation's, a speaker in each. None when the sound leaves it open."""
    files = [file for _, file in sides]
    if files[0].audio.parent.name.lower() == _ZOOM_FOLDER:
        return len(dict(sides)) == len(sides) or None  # somebody who rejoined has two files
    if len(files) > MOST_MEMBERS or any(len(file.channels) > 1 for file in files):
        return False
    sources = {audio: info for file in files for audio, info in file.sources.items()}
    if microphones.hear_one_room(sources, {str(file.audio): file.channels[0] for file in files}):
        return True
    speaking = [microphones.time_speaking(file.sources, file.channels[0]) for file in files]
    lengths = [info.seconds for info in sources.values()]
    if sum(speaking) < 1.15 and min(lengths) > 0.6 * max(lengths):
        return True
    return False if min(speaking) > 0.75 and not all(_SIDE.fullmatch(name) for name, _ in sides) else None


def _with_restarting_numbers(names: Sequence[str]) -> set[str]:
    """Such as ab_1, ab_2, cd_1 and cd_2, where ab may be two people or a whole group of pairs."""
    matches = [m for name in names if not _PAIR.fullmatch(name) and (m := re.fullmatch(r"(.*\D)(\d+)", name))]
    repeated = {number for number, count in Counter(match[2] for match in matches).items() if count > 1}
    series = group_by(matches, lambda match: match[1]).values()
    return {m[0] for own in series if len(own) > 1 and any(m[2] in repeated for m in own) for m in own}


def _numbers(names: Sequence[str]) -> list[str]:
    """The one number in which the names differ; or their order, if they differ in several, as dates do."""
    parts = [natural_order(name) for name in names]
    varying = [column for column in zip(*parts, strict=False) if len(set(column)) > 1]
    in_numbers = len(set(map(len, parts))) == 1 and all(isinstance(column[0], int) for column in varying)
    if len(names) > 1 and not (varying and in_numbers):
        return [""] * len(names)
    if len(varying) == 1:
        return list(map(str, varying[0]))
    year_first = len(names) == 1 or all(re.search(r"(?<!\d)(19|20)\d\d-?[01]\d-?[0-3]\d", n) for n in names)
    return [str(sorted(parts).index(each) + 1) if year_first else "" for each in parts]
