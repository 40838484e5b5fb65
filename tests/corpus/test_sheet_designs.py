"""Groups, shadowing, covariates and batches, as the sheet gives them."""

import numpy as np
import pytest

from kaldi_accom.corpus.covariates import typed_covariates
from kaldi_accom.corpus.sheet_reader import guess_study, read_sheet, store_sheet
from kaldi_accom.corpus.study_checks import study_problems
from kaldi_accom.formats.tables import read_rows
from tests.corpus import lab


def read(folder, lines, study="shadowing"):
    (folder / "study.csv").write_text("\n".join(lines))
    sheet = read_sheet(folder / "study.csv", study)
    rows = [row for _, row in sheet.rows]
    return rows, sheet.problems + [each.message for each in study_problems(rows, study)]


def shadowing(*people, words=("cat", "dog")):
    """Each person is "speaker role pair block block ...", with - for an empty cell."""
    lines = ["speaker,role,pair,interaction,text,audio"]
    for speaker, role, pair, *blocks in (person.split() for person in people):
        lines += [f"{speaker},{role},{pair},{b},{w},{speaker}/{b}/{w}.wav" for b in blocks for w in words]
    return [line.replace(",-,", ",,").replace(",-,", ",,") for line in lines]


@pytest.mark.parametrize(
    ("people", "pairs"),
    [
        (["M model - -", "a shadower - pretest 1", "c control - pretest posttest"], "M:M a:M c:M"),
        (["M model - pretest", "a shadower x pretest 1", "b shadower - pretest 1"], "M:x a:x b:x"),
        (["M model - pretest", "a shadower x pretest 1", "b shadower y pretest 1"], "M:x M:y a:x b:y"),
        (
            ["M model - -", "F model - -", "a shadower M 1", "a shadower F 2", "a shadower - pretest"],
            "F:F M:M a:F a:M",
        ),
        (["M model - -", "F model - -", "a shadower M pretest 1", "c control - pretest 1"], "F:F M:M a:M c:"),
    ],
)
def test_shadowers_are_joined_to_the_model_they_heard(tmp_path, people, pairs):
    rows, problems = read(tmp_path, shadowing(*people))
    assert not problems and guess_study(tmp_path / "study.csv") == "shadowing"
    assert " ".join(sorted({f"{row.speaker}:{row.pair}" for row in rows})) == pairs
    assert {row.interaction for row in rows if row.role == "model"} == {"pretest"}


@pytest.mark.parametrize(
    ("people", "cause"),
    [
        (["a shadower - pretest 1"], "No row's `role` is `model`"),
        (["M model - 1", "a shadower - pretest 1"], "A model talker hears nobody"),
        (["M model - -", "a shadower - 1"], '"a" has no pre-test'),
        (["M model - -", "a shadower - pretest"], '"a" has only a pre-test'),
        (["M model - -", "F model - -", "a shadower - pretest 1"], "`pair` is empty"),
        (["M model - -", "F model - -", "a shadower G pretest 1"], 'Pair "G" has no model talker'),
        (["M model x -", "F model x -", "a shadower x pretest 1"], 'the model talkers "M" and "F"'),
        (["M model - -", "a shadower - pretest", "a control - 1"], '"a" has the roles'),
    ],
)
def test_a_shadowing_sheet_that_makes_no_study_is_refused(tmp_path, people, cause):
    (problem,) = read(tmp_path, shadowing(*people))[1]
    assert cause in problem


def test_small_files_share_batches_that_other_rows_leave_alone(tmp_path):
    def batches(*people, words):
        return {row.recording: row.batch for row in read(tmp_path, shadowing(*people, words=words))[0]}

    people, words = ["M model - -", "a shadower - pretest 1 2"], [f"w{n}" for n in range(300)]
    before = batches(*people, words=words)
    sizes = np.unique(list(before.values()), return_counts=True)[1]
    assert len(sizes) == 3 and sizes.max() <= 512
    assert before.items() <= batches("b shadower - pretest 1", *people, words=["new", *words]).items()
    assert all(name == batch for name, batch in batches(*people, words=["cat"]).items())


def test_a_group_with_a_file_each_is_on_one_clock(tmp_path):
    lines = ["pair,interaction,speaker,audio,labels"]
    for n, name in enumerate(["Anna", "Beth", "Cleo"]):
        words = [(n + 0.2, n + 0.8, "yes")]
        lab.audio(tmp_path / f"{name}.wav", lab.bursts(words, 4 + n / 10, n))
        lab.grid(tmp_path / f"{name}.TextGrid", {"words": words})
        lines.append(f"g,1,{name},{name}.wav,{name}.TextGrid")
    tracks = lab.prepare(tmp_path, "\n".join(lines)).tracks
    assert len(tracks) == 3 and len({(track.scene, track.offset) for track in tracks}) == 1
    assert "has 3 speakers" in read(tmp_path, lines, "dominoes")[1][0]


def test_a_dialogue_speaker_may_miss_the_first_interaction(tmp_path):
    lines = ["pair,interaction,speaker,audio", "p,1,A,1.wav", "p,2,A,2.wav", "p,2,B,3.wav"]
    assert not read(tmp_path, lines, "dialogue")[1]


@pytest.mark.parametrize(("cells", "refused"), [("1.1 1.10", True), ("1 1.0", False), ("1.25 1.50", False)])
def test_interactions_are_not_merged_by_a_trailing_zero(tmp_path, cells, refused):
    lines = ["pair,interaction,speaker,audio"]
    lines += [f"p,{cell},{name},{name}{cell}.wav" for cell in cells.split() for name in "AB"]
    problems = read(tmp_path, lines, "dialogue")[1]
    assert ["are the same number" in problem for problem in problems] == [True] * refused


def test_covariates_are_typed(tmp_path):
    (tmp_path / "study.csv").write_text(
        "pair;interaction;speaker;audio;liking;group;code;score\n"
        "p;1;NA;a.wav;-0,5;NA;007;1,250\np;1;B;b.wav;NA;-x;12;−2\np;2;B;c.wav;+3;young;3;#N/A\n"
    )
    outputs = {name: tmp_path / name for name in ("rows", "covariates", "remarks")}
    store_sheet(outputs, tmp_path / "study.csv", "dialogue")
    rows = read_sheet(tmp_path / "study.csv", "dialogue").rows
    cells = {row.id: {} for _, row in rows}
    for cell in read_rows(outputs["covariates"]):
        cells[cell["track"]][cell["name"]] = cell["value"]
    table = typed_covariates(cells)
    assert rows[0][1].speaker == "NA" and list(table) == ["liking", "code", "score", "group"]
    np.testing.assert_array_equal(table[["liking", "score"]].T, [[-0.5, np.nan, 3], [1.25, -2, np.nan]])
    assert table["group"].fillna("?").tolist() == ["?", "-x", "young"]
    assert table["code"].tolist() == ["007", "12", "3"]


def test_a_covariate_that_may_be_thousands_is_refused(tmp_path):
    lines = ["pair,interaction,speaker,audio,pay", 'p,1,A,a.wav,"1,250"', "p,1,B,b.wav,900"]
    (problem,) = read(tmp_path, lines, "dialogue")[1]
    assert "or 1250 for thousands" in problem


@pytest.mark.parametrize("cell", ["-1,250.5", "-1.250,5", "-1 250,5", "(1,250.50)", "1250.5-", "-1'250.5"])
def test_a_formatted_number_keeps_its_value(cell):
    assert typed_covariates({"a": {"pay": cell}, "b": {"pay": "2"}})["pay"].tolist() == [-1250.5, 2]


def test_a_shadowing_row_with_neither_text_nor_labels_is_named(tmp_path):
    (tmp_path / "study.csv").write_text(
        "speaker,role,interaction,audio,labels\nM,model,,m.wav,m.TextGrid\nS,shadower,1,s.wav,\n"
    )
    problems = read_sheet(tmp_path / "study.csv", "shadowing").problems
    assert problems == ["study.csv, row 3: `labels` is empty. Fill it in."]
