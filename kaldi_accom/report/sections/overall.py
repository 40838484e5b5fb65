"""The tests over the whole study: the main ones, those of shared speakers, and comparisons of groups."""

from collections.abc import Iterator

import pandas as pd

from kaldi_accom.report.answer import claim, size, unit_of
from kaldi_accom.report.blocks import Block, Column, Section, Speaker, Table, Text
from kaldi_accom.report.columns import columns_for, estimate, pairs_column
from kaldi_accom.report.moves import FOUND
from kaldi_accom.report.tables import Tables, records
from kaldi_accom.report.wording import any_of, in_words, sentence, stated, with_interval
from kaldi_accom.stats.inference import LEVEL

_KINDS = {
    "main": "the partner",
    "kind of voice": "the partner's kind of voice",
    "facing a shared speaker": "a partner whom many share",
    "shared speaker": "all their partners",
}
_EFFECTS = {
    "from_pretest": "from the pre-test",
    "within_interactions": "within interactions",
    "across_interactions": "across interactions",
    "at_posttest": "at the post-test",
}
_MOST_TOLD = 4


def effect_name(effect: str) -> str:
    """Such as "within_interactions by sex: female", whose end is the user's own text."""
    first, space, rest = effect.partition(" ")
    return _EFFECTS.get(first, in_words(first)) + space + rest


SPAN = Column("effect", "measured", effect_name)


def verdict_columns(unit: str) -> list[Column]:
    """For a table of tests over the whole study."""
    return columns_for("verdict", estimate("mean move"), "p q detectable", pairs_column(unit), "reason")


def _of_study(tables: Tables) -> Iterator[Block]:
    overall, unit = tables["overall"], unit_of(tables)
    overall = overall[overall["measure"] == ""]  # the rest are a paper's rates
    tests = overall[overall["kind"].isin(_KINDS)]
    shared = tests[tests["kind"] == "shared speaker"]
    for row in records(shared[shared["verdict"].isin(FOUND)][:_MOST_TOLD]):
        text = f": {claim(row, who='this speaker')}.{size(row, unit)}"
        yield Text(Speaker(row["speaker"]), text, style="answer")
    columns = columns_for(
        SPAN, Column("kind", "move toward", _KINDS.__getitem__), "speaker", verdict_columns(unit)
    )
    yield Table("The tests over the whole study.", tests, columns, "overall")
    groups = overall[overall["covariate"] != ""]
    if len(compared := groups[(groups["kind"] == "comparison") & groups["q"].notna()]):
        yield Text("Comparisons by the sheet's columns", style="heading")
        yield from _comparisons(compared)
    caption = "Each group's mean move, and the differences between groups"
    columns = columns_for(
        SPAN._replace(heading="group or difference"), estimate("move"), "p q", pairs_column(unit)
    )
    yield Table(caption, groups, columns, "overall", folded=True)


def _comparisons(compared: pd.DataFrame) -> Iterator[Text]:
    found = records(compared[compared["q"] < LEVEL].sort_values("p"))
    for row in found[:_MOST_TOLD]:
        effect, which = row["effect"].split(f" by {row['covariate']}: ", 1)
        move = with_interval(row)
        extent = f": the difference, {which}, is {move} of the gap" if move else ""
        text = f"The move {effect_name(effect)} differs by {row['covariate']}{extent}"
        yield Text(f"{text} ({stated('q', row['q'])}).", style="answer")
    if found:
        yield Text("A column that was not assigned at random may stand for something else.", style="note")
    else:
        yield Text(f"There is no evidence of a difference by {any_of(list(compared['covariate'].unique()))}.")


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    for row in tables.of(speaker, "overall") if "speaker" in tables["overall"] else []:
        if row["kind"] == "shared speaker":
            yield Text(sentence(claim(row, who="this speaker")) + size(row, tables.once(unit_of)))


SECTION = Section("The whole study", ("overall", "trends"), _of_study, _of_speaker, "Over all their pairs")
