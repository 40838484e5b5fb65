"""ELAN's .eaf files."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote
from xml.etree import ElementTree

from kaldi_accom.errors import InputError
from kaldi_accom.formats.text import read_bytes
from kaldi_accom.formats.tiers import Tier, marked_regions

Times = tuple[float, float]
_UNTIMED = (math.nan, math.nan)
_SOUNDS = (".wav", ".flac", ".aif", ".aiff", ".mp3", ".m4a", ".ogg")


def read_elan(path: Path, audio: Path = Path()) -> list[Tier]:
    """Times are in `audio`, which ELAN may show from some way in."""
    try:
        document = ElementTree.fromstring(read_bytes(path))
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(document.tag)
        origin = _origin(_attributes(document, "HEADER/MEDIA_DESCRIPTOR"), path, audio)
        times = _times(document, origin)
        tiers = [_tier(element, times) for element in document.iterfind("TIER")]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or is not an ELAN file ({error}). Open it in ELAN and save it."
        ) from error
    return [tier for tier in tiers if tier.labels or tier.name != "default"]


def _attributes(parent: ElementTree.Element, where: str) -> list[dict[str, str]]:
    return [element.attrib for element in parent.iterfind(where)]


def _origin(media: Sequence[Mapping[str, str]], path: Path, audio: Path) -> float:
    """The offset, in milliseconds, of the linked file that is most like `audio`."""
    wanted = _parts(str(audio.resolve()))

    def likeness(linked: Mapping[str, str]) -> tuple[int, bool, bool]:
        absolute, relative = linked.get("MEDIA_URL", ""), linked.get("RELATIVE_MEDIA_URL", "")
        beside = (path.parent / unquote(relative).replace("\\", "/").removeprefix("file:/")).resolve()
        places = [_parts(unquote(absolute)), _parts(str(beside))]
        shared = (zip(reversed(parts), reversed(wanted), strict=False) for parts in places)
        depth = max(len(list(takewhile(lambda both: both[0] == both[1], each))) for each in shared)
        name = PurePosixPath(*_parts(unquote(absolute or relative)))
        is_sound = linked.get("MIME_TYPE", "").startswith("audio") or name.suffix in _SOUNDS
        return depth, name.stem == PurePosixPath(*wanted).stem, is_sound

    best = max(map(likeness, media), default=None)
    origins = {float(each.get("TIME_ORIGIN", 0)) for each in media if likeness(each) == best}
    if len(origins) > 1:
        raise InputError(
            f"{path} links several recordings at different offsets, and does not show which of them is "
            f"{audio.name}. In ELAN, link that file under Edit > Linked Files."
        )
    return origins.pop() if origins else 0


def _parts(place: str) -> list[str]:
    return normalize("NFC", place).casefold().replace("\\", "/").split("/")


def _times(document: ElementTree.Element, origin: float) -> dict[str, Times]:
    """An annotation on a dependent tier has its parent's times, unless it shares that parent with others."""
    slots = {
        slot.attrib["TIME_SLOT_ID"]: (float(slot.get("TIME_VALUE", "nan")) + origin) / 1000
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT")
    }
    times = {
        each["ANNOTATION_ID"]: (slots[each["TIME_SLOT_REF1"]], slots[each["TIME_SLOT_REF2"]])
        for each in _attributes(document, ".//ALIGNABLE_ANNOTATION")
    }
    parents: dict[str, str] = {}
    for tier in document.iterfind("TIER"):
        own = {ref["ANNOTATION_ID"]: ref["ANNOTATION_REF"] for ref in _attributes(tier, ".//REF_ANNOTATION")}
        children = Counter(own.values())
        parents |= {key: parent for key, parent in own.items() if children[parent] == 1}
    for key in list(parents):
        line = []
        while key in parents:  # each is visited once, so a circle of references ends
            line.append(key)
            key = parents.pop(key)
        times |= dict.fromkeys(line, times.get(key, _UNTIMED))
    return times


def _tier(element: ElementTree.Element, times: Mapping[str, Times]) -> Tier:
    intervals = [
        (*times.get(each.attrib["ANNOTATION_ID"], _UNTIMED), each.findtext("ANNOTATION_VALUE", ""))
        for each in element.iterfind("ANNOTATION/*")
    ]
    if element.get("PARENT_REF"):
        return Tier.of(element.attrib["TIER_ID"], intervals)
    return marked_regions(Tier.of(element.attrib["TIER_ID"], intervals, alias=element.get("PARTICIPANT", "")))
