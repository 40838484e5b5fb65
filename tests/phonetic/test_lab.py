"""A lab's own measures, from tables and tiers as labs save them."""

import numpy as np
import pandas as pd
import pytest

from kaldi_accom.corpus.simulation import simulate
from kaldi_accom.corpus.tracks import Track
from kaldi_accom.engine.sources import Source
from kaldi_accom.errors import InputError
from kaldi_accom.formats.tables import read_rows, read_table
from kaldi_accom.formats.textgrid import read_textgrid, write_textgrid
from kaldi_accom.formats.tiers import Tier
from kaldi_accom.replication.entrainment.lab import NO_ROW, NO_WORD, place_values
from tests.helpers import QUICK, dominoes, study

HEADER = "audio,speaker,start,end,vot\n"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A1 closes the gap in voice onset time. In `echo`, B1's turns repeat A1's last but one."""
    folder = tmp_path_factory.mktemp("corpus")
    options = {"pairs": 1, "interactions": 1, "seconds": 300, "sample_rate": 8000}
    simulate(folder, values=True, plant="vot,size=1,speaker=A", **options)
    (folder / "vot.csv").write_text((folder / "vot.csv").read_text().replace("vot_ms", "vot"))
    tiers = [tier for tier in read_textgrid(folder / "pair1_1.TextGrid") if tier.name.endswith("words")]
    words = pd.concat(
        pd.DataFrame({"speaker": t.name[:2], "word": t.labels, "start": t.start, "end": t.end}) for t in tiers
    )
    words = words[words.word != ""].sort_values("start", ignore_index=True)
    turn = (words.speaker != words.speaker.shift()).cumsum().to_numpy()
    mood = np.random.default_rng(0).standard_normal(turn.max() + 1)
    words.assign(echo=mood[turn - 3 * (words.speaker == "B1")]).to_csv(folder / "echo.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def experiment(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exp")
    tables = [pd.read_csv(corpus / name) for name in ("vot.csv", "echo.csv")]
    pd.concat([tables[0].drop(columns="audio"), tables[1]]).to_csv(corpus / "both.csv", index=False)
    return folder, study(corpus, folder, lab_table=corpus / "both.csv", robustness=False, components=1)


@pytest.fixture
def place(experiment, tmp_path):
    """Gives the words' values, the table of measures and what was left out."""
    data = experiment[0] / "data"

    def run(text=None, wanted=(), tiers=(), labels=None):
        tracks = [
            Track(**row | ({"labels": str(labels)} if labels else {}))
            for row in read_rows(data / "tracks.parquet")
        ]
        sources = [Source(track, data / "segments" / f"{track.batch}.parquet") for track in tracks]
        outputs = {name: tmp_path / name for name in (f"values-{tracks[0].batch}", "measures", "left_out")}
        if text is not None:
            (tmp_path / "lab.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        place_values(outputs, sources, None if text is None else tmp_path / "lab.txt", wanted, tiers)
        return [read_table(path) for path in outputs.values()]

    return run


def test_a_planted_move_is_found_as_in_pitch(experiment):
    tables = experiment[1]
    changes = tables["changes"].query("measure == 'vot'").set_index("speaker")
    assert changes.verdict.to_dict() == {"A1": "converges", "B1": "no evidence"}
    assert changes.late["A1"] == pytest.approx(changes.partner_value["A1"], abs=4)
    assert set(tables["phonetic"].feature) == {"vot", "echo"} < set(tables["phonetic_turns"])


def test_the_leader_and_the_lag_are_recovered(experiment):
    for table in ("following", "recurrence"):
        found = experiment[1][table].query("q < 0.05")
        assert found[["feature", "leader", "lag"]].to_numpy().tolist() == [["echo", "A1", 2]]


FORMS = {
    "praat": lambda t: (
        t.assign(audio="pair1_1", f0="--undefined--")
        .rename(columns={"audio": "Filename"})
        .to_csv(sep="\t", index=False)
        .encode("utf-16")
    ),
    "german excel": lambda t: "Messung 3\n\n" + t.to_csv(sep=";", decimal=",", index=False),
    "r": lambda t: t.to_csv(quoting=2),
    "milliseconds": lambda t: (
        t.assign(start=1000 * t.start, end=1000 * t.end)
        .rename(columns={"start": "Start (ms)", "end": "end_ms", "vot": "VOT (ms)"})
        .to_csv(index=False)
    ),
    "windows paths": lambda t: t.assign(
        audio="C:\\lab\\PAIR1_1.TextGrid", speaker=t.speaker.str.lower()
    ).to_csv(index=False),
    "midpoints": lambda t: (
        t.assign(time=(t.start + t.end) / 2, trial=range(len(t)))
        .drop(columns=["start", "end"])[::-1]
        .to_csv(index=False)
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_gives_the_same_however_it_was_saved(corpus, place, form):
    table = pd.read_csv(corpus / "vot.csv")
    clean, counts, _ = place(table.to_csv(index=False))
    assert counts.n_placed.item() == len(table)
    pd.testing.assert_frame_equal(place(FORMS[form](table))[0], clean)


def test_labels_are_compared_like_for_like(corpus, place):
    table = pd.read_csv(corpus / "vot.csv")
    table["vot"] = table.label.map({"P": 10, "T": 50, "K": 90}) + 7 * (table.speaker == "B1")
    words = place(table.to_csv(index=False))[0].dropna().groupby("track").vot
    assert words.std().max() < 1e-6 and np.ptp(words.mean()) == pytest.approx(7)


def test_what_cannot_be_placed_is_listed(corpus, place):
    text = (corpus / "vot.csv").read_text() + "pair1_1.wav,Z9,1,1.1,P,50\npair1_1.wav,A1,0.01,0.02,P,50\n"
    _, counts, left_out = place(text)
    assert list(left_out.reason) == [NO_ROW, NO_WORD] and (counts.n_tokens - counts.n_placed).item() == 2


def test_a_column_with_one_of_our_names_is_kept_apart(corpus, place):
    text = (corpus / "vot.csv").read_text().replace("vot", "F1 (Hz)")
    assert place(text)[1][["measure", "unit"]].to_numpy().tolist() == [["lab_f1", "Hz"]]


@pytest.mark.parametrize(
    ("text", "wanted", "message"),
    [
        ("a,b\n1,2\n", (), "no header"),
        (HEADER + "pair1_1.wav,A1,0.4,0.5,short\n", (), "no column of measured values"),
        (
            HEADER + 2 * "pair1_1.wav,A1,0.4,0.5,50\n" + "pair1_1.wav,A1,0.4,0.5,5o\n",
            (),
            'row 4: `vot` is "5o"',
        ),
        (HEADER + "pair1_1.wav,A1,0.4,0.5,50\n", ("nasality",), 'no column "nasality"'),
        (HEADER + "pair1_1.wav,A1,400,500,50\n", (), "lie in no word"),
        (HEADER + "other.wav,A1,0.4,0.5,50\n", (), 'the file "other.wav"'),
        ("speaker,vot\nA1,50\n", (), "row 2 fits more than one word"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(place, text, wanted, message):
    with pytest.raises(InputError, match=message):
        place(text, wanted)


@pytest.mark.parametrize("numbered", [False, True])
def test_a_tier_gives_its_durations_or_its_numbers(corpus, place, tmp_path, numbered):
    table, tiers = pd.read_csv(corpus / "vot.csv"), []
    table["end"] = table.start + table.vot.clip(1, 40) / 1000
    table = table.assign(vot=1000 * (table.end - table.start), label="x")
    for name, (_, own) in zip(("A1 - vot", "VOT_B1"), table.groupby("speaker"), strict=True):
        labels = own.vot.round(6).astype(str) if numbered else own.label
        tiers.append(Tier(name, list(labels), own.start.to_numpy(), own.end.to_numpy()))
    write_textgrid(tmp_path / "marked.TextGrid", tiers, 300)
    words = place(tiers=["vot"], labels=tmp_path / "marked.TextGrid")[0]
    pd.testing.assert_frame_equal(words, place(table.to_csv(index=False))[0])
    with pytest.raises(InputError, match='"A1 - vot"'):
        place(tiers=["nasal"], labels=tmp_path / "marked.TextGrid")


def test_the_dominoes_study_tests_a_tier_from_the_pre_test(tmp_path):
    sheet = simulate(tmp_path / "corpus", "dominoes", pairs=1, words=40, sample_rate=8000, plant="none")
    tables = dominoes(sheet, tmp_path / "exp", lab_tiers="phones", robustness=False, **QUICK)
    assert tables["measures"][["slope", "shift"]].notna().all(axis=None)
    assert set(zip(tables["changes"].measure, tables["changes"].unit, strict=True)) == {("phones", "ms")}
