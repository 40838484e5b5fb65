"""Each kind of annotation gives the same segments, or says what is ambiguous."""

import numpy as np
import pytest
from pympi.Elan import Eaf

from kaldi_accom.formats.audio import read_samples
from kaldi_accom.formats.textgrid import write_textgrid
from kaldi_accom.formats.tiers import Tier
from tests.corpus import lab
from tests.corpus.lab import ANNA, BETH, HEADER, SHEET

PHONES = [(0.5, 0.75, "w"), (0.75, 1.0, "V"), (1.0, 1.25, "u")]
LAB = "0 5000000 sil\n5000000 10000000 one -12.5\n10000000 10000000 sp\n10000000 12500000 two\n"
ALIGNED = (
    "5000000 7500000 w -1.0 one -3.0\n7500000 10000000 V -2.0\n10000000 10000000 sp -0.1\n"
    "10000000 12500000 u -1.0 two\n12500000 15000000 sp -1.0\n"
)
STATES = (
    "5000000 6000000 s2 -1.0 w -1.0 one\n6000000 7500000 s3 -1.0\n7500000 10000000 s2 -1.0 V -1.0\n"
    "10000000 12500000 s2 -1.0 u -1.0 two\n12500000 13000000 s2 -1.0 sp -1.0\n13000000 15000000 s3 -1.0\n"
)
FILES = {
    "x.lab": LAB,
    "x.mlf": f'#!MLF!#\n"*/b.lab"\n0 9000000 no\n.\n"*/a.lab"\n{LAB}.\n',
    "paths.mlf": f'#!MLF!#\n"data/b.rec"\n0 9000000 no\n.\n"data/a.rec"\n{LAB}.\n',
    "x.ctm": ";; words\nb A 0 1 no\na B 2 0.5 three\na A 1.0 0.25 two 0.9\na A 0.5 0.5 one 1.0\n",
    "numbered.ctm": "a 1 0.5 0.5 one\na 1 1.0 0.25 two\na 2 2 0.5 three\n",
    "audacity.txt": "0.500000\t1.000000\tone\n\\\t100.0\t900.0\n1,000000\t1,250000\ttwo\n",
    "table.csv": "Word;Start;End\none;0,5;1\ntwo;1;1,25\n",
    "praat.tsv": "tmin\ttier\ttext\ttmax\n0.5\tAnna\tone\t1\n2\tBeth\tthree\t2.5\n1\tAnna\ttwo\t1.25\n",
    "corpus.csv": "file,start_time,end_time,word\na.wav,0.5,1,one\nb.wav,0,1,no\na.wav,1,1.25,two\n",
    "nemo.ctm": "a 1 0.50 0.50 one NA lex NA\na 1 1.00 0.25 two NA lex NA\n"
    "a 1 2.00 0.2 cough NA non-lex NA\n",
    "speakers.ctm": "a 1 0.5 0.5 one NA lex s7\na 2 2 0.5 three NA lex s8\na 1 1 0.25 two(2) NA lex s7\n",
    "edits.ctm": "a 1 0.5 0.5 one 1.0 one cor\na 1 1.0 0.25 two 1.0 too sub\n",
    "spaces.ctm": "my talk 1 0.50 0.50 one\nmy talk 1 1.00 0.25 two 0.9\n",
    "durations.csv": "onset (ms),duration (ms),label\n500,500,one\n1000,250,two\n",
    "clock.tsv": "start\tend\tword\n00:00:00.500\t0:01\tone\n00:00:01,000\t00:01.25\ttwo\n",
    "elan.txt": '"#file:///a.wav -- offset: 0"\n\n'
    "Anna\t\t00:00:00.500\t0.5\t00:00:01.000\t1.0\t00:00:00.500\t0.5\tone\n"
    "Anna\t\t00:00:01.000\t1.0\t00:00:01.250\t1.25\t00:00:00.250\t0.25\ttwo\n",
    "elan-columns.txt": "Begin Time - msec\tEnd Time - msec\tDuration - msec\tAnna\tBeth\n"
    "500\t1000\t500\tone\t\n1000\t1250\t250\ttwo\tthree\n",
    "fave.txt": "1\tAnna Ek\t0.5\t1.0\tone\n1\tAnna Ek\t1\t1.25\ttwo\n",
    "whisperx.aud": "0.5\t1.0\t[[Anna]]one\n1.0\t1.25\t[[Anna]]two\n2\t2.5\t[[Beth]]three\n",
    "mfa.csv": "Begin,End,Label,Type,Speaker\n0.5,1,one,words,Anna\n"
    "1,1.25,two,words,Anna\n1,1.25,u,phones,Anna\n",
}


def sheet_with(labels, tier=""):
    return SHEET.replace("a.TextGrid,Anna - words", f"{labels},{tier}")


def annas(folder, spans, sheet=SHEET, **settings):
    """Prepares with a tier that is written just as given, gaps and overlaps too."""
    (folder / "x.txt").write_text("".join(f"{start}\t{end}\t{label}\n" for start, end, label in spans))
    return lab.prepare(folder, sheet.replace("a.TextGrid,Anna - words", "x.txt,"), **settings)


@pytest.mark.parametrize("name", FILES)
def test_text_formats(folder, name):
    (folder / name).write_text(FILES[name])
    assert lab.segments(lab.prepare(folder, sheet_with(name))) == ANNA


@pytest.mark.parametrize("text", [ALIGNED, STATES], ids=["models", "states"])
def test_an_htk_alignment_gives_words_and_phones(folder, text):
    (folder / "x.rec").write_text(text)
    exp = lab.prepare(folder, sheet_with("x.rec"))
    assert (lab.segments(exp), lab.segments(exp, level="phone")) == (ANNA, PHONES)


def test_phones_in_a_file_of_their_own(folder):
    (folder / "p.ctm").write_text("".join(f"a 1 {start} 0.25 {label}\n" for start, _, label in PHONES))
    sheet = SHEET.replace("tier\n", "tier,phone_labels\n").replace("Anna - words", "Anna - words,p.ctm")
    assert lab.segments(lab.prepare(folder, sheet), level="phone") == PHONES


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.lab", "one two\n", "needs aligning"),
        ("x.txt", "one two\n", "needs aligning"),
        ("x.lab", "0.5 1.0 one\n", "too small for HTK's units"),
        ("x.ctm", "a A 0.5 0.5 one\na A soon 1 two\n", 'line 2: "soon" is not a time'),
        ("x.ctm", "b A 0.5 0.5 one\nc A 1 1 two\n", 'nothing for "a", only for "b" and "c"'),
        ("x.csv", "start,end,word\n1,0.5,one\n", "ends before its start"),
        ("x.eaf", "<ANNOTATION", "is not an ELAN file"),
        ("x.json", '{"text": "one two"}', "is not a transcript with times"),
        ("x.json", '{"segments": [', "is cut short"),
        ("x.srt", "1\n00:00:01,000 --> soon\none\n", "line 2"),
        ("x.cha", "@Begin\n*CHI:\tone two .\n@End\n", "no time bullets"),
        ("x.csv", "start,end,word\n,,one\n,,two\n1,2,three\n", "has no times of its own"),
        ("x.csv", "start,end,word,speaker\n0,1,a,Anna\n1,2,b,ANNA.\n", 'in 2 ways: "Anna" and "ANNA."'),
        ("x.csv", "start,end,word,tier\n0,1,a,Anna - words\n1,2,b,Anna – words\n", "in 2 ways"),
        ("x.txt", "#DIV/0!\t1\tone\n1\t2\ttwo\n", "no times that can be read"),
        ("x.doc", "", "must end in one of .TextGrid"),
    ],
)
def test_unusable_labels(folder, name, text, cause):
    (folder / name).write_text(text)
    message = lab.refusal(folder, sheet_with(name))
    assert "study.csv, row 2: " in message and name in message and cause in message


def test_elan_with_an_offset_and_dependent_tiers(folder):
    document = Eaf()
    document.add_linked_file("file:///lab/a.wav", time_origin=250)
    document.add_linguistic_type("gloss", "Symbolic_Association", timealignable=False)
    document.add_tier("Anna")
    document.add_tier("gloss", "gloss", "Anna")
    document.add_tier("parts", "gloss", "Anna")
    for start, end, word in ANNA:
        document.add_annotation("Anna", int(start * 1000) - 250, int(end * 1000) - 250, word)
        document.add_ref_annotation("gloss", "Anna", int(start * 1000) - 200, word.upper())
    document.add_ref_annotation("parts", "Anna", 300, "o")
    document.add_ref_annotation("parts", "Anna", 300, "ne", prev=f"a{document.maxaid}")
    document.to_file(str(folder / "x.eaf"))
    assert lab.segments(lab.prepare(folder, sheet_with("x.eaf"))) == ANNA
    assert lab.segments(lab.prepare(folder, sheet_with("x.eaf", "gloss")))[1] == (1.0, 1.25, "TWO")
    assert "has no times of its own" in lab.refusal(folder, sheet_with("x.eaf", "parts"))


def test_an_elan_tier_is_found_by_its_participant(folder):
    document = Eaf()
    for name, who, words in (("speech 1", "Beth", BETH), ("speech 2", "Anna", ANNA)):
        document.add_tier(name, part=who)
        for start, end, word in words:
            document.add_annotation(name, int(start * 1000), int(end * 1000), word)
    document.to_file(str(folder / "x.eaf"))
    assert lab.segments(lab.prepare(folder, sheet_with("x.eaf"))) == ANNA
    document.add_linked_file("file:///lab/left.wav", time_origin=100)
    document.add_linked_file("file:///lab/right.wav", time_origin=200)
    document.to_file(str(folder / "x.eaf"))
    assert "does not show which of them is a.wav" in lab.refusal(folder)


def test_rows_of_a_table_that_name_no_speaker_are_counted(folder):
    (folder / "x.csv").write_text("start,end,word,speaker\n0.5,1,one,Anna\n1,1.25,two,\n")
    assert "name no speaker are not used: 1 in x.csv" in lab.notes(lab.prepare(folder, sheet_with("x.csv")))


def test_silent_stays_a_word_among_words(folder):
    spans = [(0.5, 1, "silent"), (1, 1.25, "sounding"), (1.25, 1.5, "night")]
    assert lab.segments(annas(folder, spans)) == spans


@pytest.mark.parametrize("maker", ["Praat", "an aligner", "Audacity"])
def test_an_mp3s_labels_lie_on_their_speech(folder, maker):
    import parselmouth

    samples = read_samples(folder / "a.wav")
    lab.audio(folder / "a.mp3", *samples.T)
    sound = parselmouth.Sound(str(folder / "a.mp3"))
    shown = [(start + 0.132, end + 0.132, word) for start, end, word in ANNA]
    assert np.argmax(np.abs(sound.values[0]) > 0.02) / 8000 == pytest.approx(shown[0][0], abs=0.01)
    if maker == "Audacity":
        exp = annas(folder, ANNA, SHEET.replace("a.wav", "a.mp3"))
    else:
        words, seconds = (shown, sound.duration) if maker == "Praat" else (ANNA, 3)
        write_textgrid(folder / "x.TextGrid", [lab.tier("words", words)], seconds)
        exp = lab.prepare(folder, sheet_with("x.TextGrid").replace("a.wav", "a.mp3"))
    assert [each[0] for each in lab.segments(exp)] == pytest.approx([each[0] for each in shown])


def test_rttm_gives_turns(folder):
    spans = [("0.5 1", "Anna"), ("0.75 0.25", "Anna"), ("2 0.5", "Beth")]
    (folder / "x.rttm").write_text(
        "".join(f"SPEAKER a 1 {t} <NA> <NA> {who} <NA> <NA>\n" for t, who in spans)
    )
    exp = lab.prepare(folder, sheet_with("x.rttm"))
    assert lab.segments(exp) == [(0.5, 0.75, "speech"), (0.75, 1.5, "speech")]
    assert exp.tracks[0].unit == "turn" and "turns stand in for words" in lab.notes(exp)


@pytest.mark.parametrize(
    ("start", "end", "times", "setting"),
    [(0.5, 1.3, (0, 0.5), "auto"), (0.5, 1.3, (0.5, 1), "auto"), (0.5, 3, (0.5, 1), "recording")],
    ids=["utterance", "recording", "told"],
)
def test_ctm_times_count_from_the_utterance_or_the_recording(folder, start, end, times, setting):
    (folder / "x.ctm").write_text(f"u1 1 {times[0]} 0.5 one\nu1 1 {times[1]} 0.25 two\nu2 1 0 1 no\n")
    sheet = sheet_with("x.ctm", f"u1,{start},{end}").replace(HEADER, HEADER + ",start,end")
    assert lab.segments(lab.prepare(folder, sheet, ctm_times=setting)) == ANNA
    if setting != "auto":
        assert "--set ctm_times=recording" in lab.refusal(folder)


@pytest.mark.parametrize(
    "names",
    [
        ("Anna - words", "Anna - phones", "Anna - utterances"),
        ("anna - word", "anna - phone", "noise"),
        ("transcript - Anna", "segment - Anna", "turn - Anna"),
        ("ORT", "MAU", "KAN"),
        ("ORT-MAU", "MAU", "KAN-MAU"),
        ("words", "phones", "my remarks"),
    ],
    ids=["MFA", "FAVE", "LaBB-CAT", "MAUS", "WebMAUS", "MFA alone"],
)
def test_tiers_are_found_by_convention(folder, names):
    tiers = dict(zip(names[::-1], ([(0, 2, "x")], PHONES, ANNA), strict=True))
    partner = {name.replace("nna", "lex"): BETH for name in names if "nna" in name}
    lab.grid(folder / "x.TextGrid", partner | tiers)
    exp = lab.prepare(folder, sheet_with("x.TextGrid"))
    assert (lab.segments(exp), lab.segments(exp, level="phone")) == (ANNA, PHONES)


def test_two_tiers_with_one_name(folder):
    lab.grid(folder / "x.TextGrid", [("w", ANNA), ("w", ANNA), ("w", [])])
    assert lab.segments(lab.prepare(folder, sheet_with("x.TextGrid", "w"))) == ANNA
    lab.grid(folder / "x.TextGrid", [("w", BETH), ("w", ANNA)])
    assert "#1 or #2" in lab.refusal(folder)
    assert lab.segments(lab.prepare(folder, sheet_with("x.TextGrid", "#2"))) == ANNA


def test_point_tiers_are_passed_over_and_cannot_be_named(folder):
    points = Tier("tones", ["H"], np.ones(1), np.ones(1), points=True)
    write_textgrid(folder / "x.TextGrid", [points, lab.tier("mine", ANNA)])
    assert lab.segments(lab.prepare(folder, sheet_with("x.TextGrid"))) == ANNA
    assert "is a point tier" in lab.refusal(folder, sheet_with("x.TextGrid", "tones"))


def test_silences_and_noises_are_not_words(folder):
    labels = ["", " ", "sil", "SP", "#", "<p:>", "{NS}", "{LG}", "[noise]", "<unk>", "spy", "[a] silly [b]"]
    spans = [(n / 8, (n + 1) / 8, label) for n, label in enumerate(labels)]
    exp = annas(folder, spans, unit="word")
    assert (lab.segments(exp), lab.segments(exp, level="other")) == (spans[10:], spans[6:10])
    exp = annas(folder, spans[6:11], non_words=["spy", "{*}"])
    assert lab.segments(exp) == spans[8:10]


def test_odd_times_are_mended_or_listed(folder):
    spans = [
        (-0.25, 0.25, "a"),
        (0.5, 1 + 1e-10, "b"),
        (1, 1, ""),
        (1, 1, "c"),
        (1, 1.5, "d"),
        (1.25, 2, "e"),
    ]
    exp = annas(folder, [*spans, (2.5, 3.004, "f"), (3.1, 3.5, "g")])
    assert lab.segments(exp) == [
        (-0.25, 0.25, "a", "starts before the audio"),
        (0.5, 1, "b"),
        (1, 1, "c", "has no length"),
        (1, 1.25, "d", "overlaps the speaker's next word"),
        (1.25, 2, "e"),
        (2.5, 3, "f"),
        (3.1, 3.5, "g", "runs past the end of the audio"),
    ]
    assert "Labels left out: 4" in lab.notes(exp)


def test_labels_far_past_the_end_are_refused_unless_allowed(folder):
    lab.grid(folder / "x.TextGrid", {"words": [*ANNA, (8, 9, "late")]})
    assert "skip_checks=past_end" in lab.refusal(folder, sheet_with("x.TextGrid"))
    assert (
        lab.segments(lab.prepare(folder, skip_checks="past_end"))[-1][3] == "runs past the end of the audio"
    )


def test_two_speakers_in_one_tier_are_refused(folder):
    (folder / "x.txt").write_text("".join(f"{n / 4}\t{n / 4 + 0.5}\tw{n}\n" for n in range(8)))
    assert "overlap the next" in lab.refusal(folder, sheet_with("x.txt"))


def test_labels_of_several_words_are_turns(folder):
    exp = annas(folder, [(0.5, 1.25, "one two three"), (1.5, 1.75, "yes")])
    assert [track.unit for track in exp.tracks] == ["turn", "word"]
