"""Error rates and power of the verdicts, on real voices that never met.

KALDI_ACCOM_DATA names the folder of real speech. `python -m benchmarks.voices SECTION ...` runs a part.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.measure import Row


def rows(scratch: Path, chosen: Sequence[str] = ()) -> Iterator[Row]:
    from benchmarks.voices import commands, designs, pairs, readings

    if not (readings.DATA / "readers").is_dir():
        yield Row("real voices", None, None, "KALDI_ACCOM_DATA does not name a folder that holds readers/")
        return
    sections: list[Callable[[], Iterator[Row]]] = [
        *(pairs.level, pairs.power, pairs.detectable, pairs.disturbances, pairs.disturbances_without_labels),
        *(
            pairs.lone_pair,
            pairs.digits,
            designs.pretests,
            designs.sessions,
            designs.rooms,
            designs.interactions,
            designs.small_studies,
        ),
        *(
            designs.shared_speaker,
            designs.kinds,
            designs.groups,
            designs.shadowing,
            designs.word_distance,
            designs.cost,
        ),
    ]
    named = {section.__name__: section for section in sections}
    for on_disk in (commands.agreement, commands.crosstalk, commands.synthetic):
        named[on_disk.__name__] = partial(on_disk, scratch)
    if unknown := set(chosen) - set(named):
        raise SystemExit(f"There is no section {', '.join(unknown)}. The sections are {', '.join(named)}.")
    for name in chosen or named:
        yield from named[name]()
