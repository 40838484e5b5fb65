"""How far each shadowed word is from the model talker's own token of it."""

from collections.abc import Iterator

from kaldi_accom.report.blocks import Block, Column, Section, Table, Text
from kaldi_accom.report.columns import columns_for, estimate, headed, pairs_column
from kaldi_accom.report.tables import Tables
from kaldi_accom.report.wording import in_words, plain

DISTANCES = {
    "distance_before": "distance before",
    "distance_after": "after",
    "difference_in_distance": "difference",
}
_GROUP = Column("heard", "group", lambda heard: "" if heard else "control")
_COLUMNS = columns_for("speaker partner interaction", _GROUP, headed(DISTANCES))
_CAPTION = (
    "The difference in distance from the model talker's own tokens, which is the field's usual measure. "
    "Above 0 is closer. It is biased, as a speaker who starts far off by chance can hardly fail to come "
    "closer, so no verdict rests on it."
)


def _of_study(tables: Tables) -> Iterator[Block]:
    if "difference_in_distance" in tables["trends"]:
        yield Table(_CAPTION, tables["trends"], _COLUMNS, "trends")
        means = tables["overall"][tables["overall"]["effect"].str.contains(": difference_in_distance")]
        count = pairs_column("speaker")
        columns = columns_for(Column("effect", "measured", in_words), estimate("mean", plain), count)
        yield Table("The same over the whole study.", means, columns, "overall")
        hint = "To ask listeners which token sounds more like the model talker's, use `kaldi-accom axb`."
        yield Text(hint, style="note")


def _of_speaker(tables: Tables, speaker: str) -> Iterator[Block]:
    if "difference_in_distance" in tables["trends"]:
        yield Table(_CAPTION, tables.of(speaker, "trends"), _COLUMNS[1:])


SECTION = Section("Difference in distance", ("trends", "overall", "word_distances"), _of_study, _of_speaker)
