import csv
import io
import random
import unicodedata

import openpyxl
import pytest

from kaldi_accom.corpus.sheet import find_sheet, write_sheet
from kaldi_accom.corpus.sheet_reader import read_sheet
from kaldi_accom.corpus.study_checks import study_problems
from kaldi_accom.corpus.tracks import interaction_order
from kaldi_accom.errors import InputError
from kaldi_accom.formats import spreadsheet
from tests.exchange.helpers import mutations

CLEAN = (
    "pair,interaction,speaker,audio,channel,start,phone_tier,group\n"
    "NA,10,007,in/a.wav,1,1.5,x,young\n"
    "NA,9,Zoë,in/a.wav,2,,,NA\n"
)
FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1.5", "1,5"),
    "quoted decimal comma": CLEAN.replace("1.5", '"1,5"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "blank columns": CLEAN.replace("\n", ",,\n"),
    "title": "Speaker list; 2024, final\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header case": CLEAN.replace("speaker", "SPEAKER").replace("phone_tier,group", "Phone Tier,Group"),
    "stray spaces": CLEAN.replace(",", " \xa0, "),
    "backslashes": CLEAN.replace("/", "\\"),
    "left and right": CLEAN.replace("wav,1", "wav,Left").replace("wav,2", "wav,right"),
    "numbers as floats": CLEAN.replace(",10,", ",10.0,").replace("wav,2", "wav,2.0"),
    "written by R": CLEAN.replace("2,,,", "2,NA,NA,"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "header repeated": CLEAN + CLEAN.splitlines()[0],
}


def read(folder, text):
    (folder / "study.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_sheet(folder / "study.csv", "dialogue")


def meaning(sheet):
    return [row for _, row in sheet.rows], sheet.covariates, sheet.problems


def test_names_stay_text_and_interactions_are_numbers(tmp_path):
    (first, second), covariates, problems = meaning(read(tmp_path, CLEAN))
    assert (first.pair, first.speaker, first.channel, first.start) == ("NA", "007", 0, 1.5)
    assert (second.speaker, second.audio, second.start) == ("Zoë", str(tmp_path / "in" / "a.wav"), None)
    assert interaction_order(first.interaction) > interaction_order(second.interaction)
    assert [each["value"] for each in covariates] == ["young"] and not problems


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_mean_the_same(tmp_path, form):
    assert meaning(read(tmp_path, FORMS[form])) == meaning(read(tmp_path, CLEAN))


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet()
    for cells in (["Our study"], [], CLEAN.splitlines()[0].split(",")):
        page.append(cells)
    page.append(["NA", 10, 7, "in/a.wav", 1, 1.5, "x", "young"])
    page.append(["NA", 9.0, "Zoë", "in\\a.wav", 2, None, None, "NA"])
    page["C4"].number_format = "000"
    book.save(tmp_path / "study.xlsx")
    sheet = read_sheet(find_sheet(tmp_path), "dialogue")
    assert meaning(sheet) == meaning(read(tmp_path, CLEAN)) and sheet.rows[0][0] == 4
    with pytest.raises(InputError, match=r"both study\.csv and study\.xlsx"):
        find_sheet(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1.5", '"1,500"', 'row 2: `start` is "1,500". Write 1,5000 for a fraction, or 1500'),
        ("1.5", "1,5", "row 2 has more cells than the header"),
        ("1.5", "1:30", "row 2: `start`"),
        ("wav,2", "wav,0", "row 3: `channel`"),
        (",9,", ",first,", "row 3: `interaction`"),
        ("Zoë", "", "row 3: `speaker` is empty"),
        ("group", "label", "a column `label` and none called `labels`"),
        ("group", "End time", "none called `end`"),
        ("pair,", "dyad,", "no column `pair`"),
    ],
)
def test_a_doubtful_cell_is_named(tmp_path, old, new, cause):
    (problem,) = read(tmp_path, CLEAN.replace(old, new)).problems
    assert cause in problem


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("cp1252"), "line 3: the text is not UTF-8"),
        (CLEAN.replace("young", '"young'), "row 2 swallows"),
        (CLEAN.replace("group", "Pair"), "two columns called `pair`"),
        (CLEAN.splitlines()[0], "no rows"),
        ("", "no header"),
    ],
)
def test_an_unreadable_sheet_is_refused(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, data)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="which is the limit"):
        read(tmp_path, CLEAN)
    with (tmp_path / "study.csv").open("wb") as file:
        file.truncate(spreadsheet.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 64 MB"):
        read_sheet(tmp_path / "study.csv", "dialogue")


def test_a_written_sheet_runs_no_formula_and_is_never_overwritten(tmp_path):
    rows, path = (
        [{"pair": "-", "interaction": 1, "speaker": "=SUM(A1)", "audio": "a.wav"}],
        tmp_path / "study.csv",
    )
    write_sheet(rows, path)
    assert ",'=SUM(A1)," in path.read_text()
    assert read_sheet(path, "dialogue").rows[0][1].speaker == "=SUM(A1)"
    with pytest.raises(InputError, match="never overwritten"):
        write_sheet(rows, path)


def random_table(rng):
    """Cells as a person means them: text, or floats."""
    names = ["007", "NA", "Zoë", "O'Neil", 'the "boss"', "Lee, Ann", "a;b", "=1+1", "李"]
    table = [["pair", "interaction", "speaker", "audio", "start", "liking"]]
    for n in range(rng.randint(1, 6)):
        start, liking = rng.randint(1, 9999) / 100, rng.randint(-500, 500) / 100
        table.append([rng.choice(names), str(n + 1), rng.choice(names), f"in/{n}.wav", start, liking])
    return table


def saved(table, rng):
    """As some program, in some country, would save it."""
    separator, mark, order = rng.choice(",;\t"), rng.choice(".,"), rng.sample(range(6), 6)
    lines = [[str(c).replace(".", mark) if isinstance(c, float) else c for c in row] for row in table]
    lines[0] = [rng.choice([str.upper, str.title, str])(name) for name in lines[0]]
    text = io.StringIO()
    quoting, ending = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n", "\r"])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([["Our study"], []] * rng.randint(0, 1))
    for line in lines:
        writer.writerow([line[n].replace("/", rng.choice("/\\")) + rng.choice(["", " "]) for n in order])
        writer.writerows([[""] * 6] * rng.randint(0, 1))
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def test_any_saved_form_of_a_random_sheet_gives_its_cells(tmp_path):
    for seed in range(200):
        rng = random.Random(seed)
        table = random_table(rng)
        rows, covariates, problems = meaning(read(tmp_path, saved(table, rng)))
        assert not problems, seed
        assert table[1:] == [
            [
                r.pair,
                r.interaction,
                r.speaker,
                r.audio.removeprefix(f"{tmp_path}/"),
                r.start,
                float(c["value"]),
            ]
            for r, c in zip(rows, covariates, strict=True)
        ], seed


@pytest.mark.parametrize("study", ["dialogue", "shadowing"])
def test_a_damaged_sheet_gives_rows_or_a_message(tmp_path, study):
    book, outcomes = openpyxl.Workbook(), set()
    lines = [
        f"{line},{more}"
        for line, more in zip(CLEAN.splitlines(), ["role,text", "model,a", "shadower,a"], strict=True)
    ]
    for line in lines:
        book.active.append(line.split(","))
    book.save(tmp_path / "study.xlsx")
    for name, clean in {
        "study.csv": "\n".join(lines).encode(),
        "study.xlsx": (tmp_path / "study.xlsx").read_bytes(),
    }.items():
        for data in mutations(clean, 400 if name == "study.csv" else 100):
            (tmp_path / name).write_bytes(data)
            try:
                list(study_problems([row for _, row in read_sheet(tmp_path / name, study).rows], study))
                outcomes.add("read")
            except InputError:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}
