import numpy as np
import pyarrow as pa
import pytest

from kaldi_accom.annotate.gathering import gather
from kaldi_accom.annotate.guessing import guesses
from kaldi_accom.annotate.passage import JOINT, LONGEST, Passage, read_passages
from kaldi_accom.annotate.text import spoken_words
from kaldi_accom.corpus.segments import DOUBTFUL, REASONS, SCHEMA
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.formats.tables import write_table
from kaldi_accom.formats.tiers import Interval


@pytest.mark.parametrize("seed", range(10))
def test_on_a_shared_track_all_of_a_speakers_speech_is_heard_once_and_nobody_elses(seed, tmp_path):
    rng, now, owner, rows = np.random.default_rng(seed), 0.0, "a", []
    for _ in range(300):
        owner = rng.choice(["a", "b"]) if rng.random() < 0.1 * (seed % 5) else owner
        start = round(now + rng.choice([0, 0, 0, 0.16, 0.5, 3]) * (seed > 0), 2)
        now, excluded = round(start + rng.uniform(0.1, 1), 2), REASONS[DOUBTFUL] * (rng.random() < 0.03)
        rows.append(
            {
                "track": owner,
                "level": "word",
                "label": "speech",
                "start": start,
                "end": now,
                "excluded": excluded,
            }
        )
    write_table(pa.Table.from_pylist(rows, SCHEMA), tmp_path / "segments")
    blank = {name: "" for name, kind in Track.__annotations__.items() if kind is str} | {"unit": "stretch"}
    numbers = {
        "channel": 0,
        "start": 0.0,
        "end": now,
        "sample_rate": 8000,
        "has_phones": False,
        "offset": 0.0,
    }
    tracks = [Track(**blank | numbers | {"id": name, "speaker": name}) for name in "ab"]
    gather({name: tmp_path / name for name in ("open", "settled")}, tracks, tmp_path / "segments")
    passages = read_passages(tmp_path / "open")
    assert max(passage.edges[-1] for passage in passages) <= LONGEST + JOINT + 1e-6
    spans = [(passage.track, *span) for passage in passages for span in passage.spans]
    for row in rows:
        heard = [span for span in spans if span[1] < row["end"] - 1e-6 and span[2] > row["start"] + 1e-6]
        assert [span[0] for span in heard] == ([] if row["excluded"] else [row["track"]])
        assert all(span[1] <= row["start"] and span[2] >= row["end"] for span in heard)


def test_a_word_goes_back_to_the_span_that_holds_most_of_it():
    passage = Passage("", "", 0, [(10.0, 12.0), (50.0, 53.0)])
    assert passage.in_recording(Interval(0.5, 1.0, "a")) == [(10.5, 11.0, "a")]
    assert passage.in_recording(Interval(1.9, 2.6, "b")) == [(50.0, 50.5, "b")]


def test_a_transcript_loses_its_punctuation_and_remarks_only():
    text = "Well—I don’t... [laughs] “Zoë” well-known $5, at 7:30? <unk> नमस्ते।"
    assert " ".join(spoken_words(text)) == "well i don't zoë well known $5 at 7:30 नमस्ते"


def test_a_number_may_be_read_in_three_ways():
    assert guesses("1984", str.upper) == [
        "ONE THOUSAND NINE HUNDRED EIGHTY FOUR",
        "ONE NINE EIGHT FOUR",
        "NINETEEN EIGHTY FOUR",
    ]
    assert guesses("bookishe", {"book": "B UH K"}.get) == ["B UH K IH SH"]
