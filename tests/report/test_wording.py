"""What the page says, against the tables that it is made from."""

import html
import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kaldi_accom import __version__
from kaldi_accom.annotate.marks import MARKS, write_marks
from kaldi_accom.report.answer import answer
from kaldi_accom.report.charts.axis import Axis
from kaldi_accom.report.sections.changes import in_words
from kaldi_accom.report.terms import TERMS
from kaldi_accom.runner import reopen
from tests.report.pages import MOVER, NAMES, NOISY, part, rebuilt, text_of


@pytest.fixture(scope="module")
def page(dialogue):
    return dialogue.report.read_text(encoding="utf-8")


def test_the_page_names_its_corpus_date_and_version(page):
    made = re.search(r"corpus/renamed.csv, made on (\S+) by kaldi-accom (\S+)\. ", text_of(page))
    assert (date.today() - date.fromisoformat(made[1])).days <= 1 and made[2] == __version__


def test_the_answer_names_who_moved_and_how_far(dialogue):
    move = dialogue["trends"].query("speaker == @MOVER and interaction == '2'").iloc[0]
    assert move["verdict"] == "converges"
    assert f"Toward the partner: {MOVER} ({move['slope']:.0%}, within interaction 2)" in dialogue.summary()


@pytest.mark.parametrize(
    ("verdict", "said"),
    [
        ("converges", "end, speakers on average moved toward their partners."),
        ("diverges", "end, speakers on average moved away from their partners."),
        ("no evidence", "end, there is no evidence that"),
        ("drifts", "not shown to be accommodation: the reason."),
        ("not checked", "not checked: the reason."),
        ("too little speech", "nothing can be said of speakers as a whole: the reason."),
    ],
)
def test_the_answer_claims_only_its_verdict(dialogue, verdict, said):
    overall = dialogue["overall"].assign(verdict=verdict, reason="the reason")
    assert said in answer({"trends": dialogue["trends"], "overall": overall})[0]


def test_a_drift_is_explained_at_its_speaker(findings, tmp_path):
    def drifting(trends):
        trends.loc[trends["speaker"] == "007", ["verdict", "reason"]] = "drifts", "the room changed"
        return trends

    page = rebuilt(findings, tmp_path, trends=drifting)
    own, partners = text_of(part(page, "007")), text_of(part(page, NOISY))
    assert "not a finding, as the room changed" in own and TERMS["drifts"][1] in own
    assert "the room changed" not in partners


def test_a_shared_speakers_view_counts_what_the_study_counts(shadowing, tmp_path):
    name = shadowing["trends"]["speaker"].iloc[0]

    def shared(overall):
        return overall.assign(kind=overall["kind"].replace("main", "shared speaker"), speaker=name)

    count = shadowing["overall"].query("kind == 'main'")["n_pairs"].iloc[0]
    page = rebuilt(reopen(shadowing.folder).findings(), tmp_path, overall=shared)
    assert f"{count} speaker–model pairs)" in text_of(part(page, name))


def test_the_control_groups_difference_in_distance_is_shown_beside_the_shadowers(shadowing):
    means = shadowing["overall"].query("measure == 'difference_in_distance'")["effect"]
    shown = text_of(shadowing.report.read_text(encoding="utf-8")).split("The same over the whole study.")[1]
    assert means.str.endswith("control group").sum() == 1
    assert "difference in distance, control group" in shown


def test_a_noisy_channel_is_flagged_at_its_speaker_only(page, dialogue):
    worst = dialogue["quality"].query("speaker == @NOISY")["snr_db_worst"].min()
    assert f"and {worst:.1f} dB at worst" in text_of(part(page, NOISY))
    assert [name for name in NAMES.values() if 'class="warning"' in part(page, name)] == [NOISY]


def test_every_recording_is_listed_and_words_left_out_have_one_count(page, dialogue):
    quality, section = dialogue["quality"], part(page, "data-quality")
    recordings, reasons = re.findall(r"<tbody>(.*?)</tbody>", section, re.S)[:2]
    lost = (quality["n_labelled"] - quality["n_words_used"]).sum()
    assert recordings.count("<tr>") == len(quality) == 16
    assert lost and f"and leave out {lost:,}." in text_of(section)
    assert sum(int(row.rpartition(">")[2]) for row in reasons.splitlines()) == lost


def test_all_courses_share_one_scale(page):
    views = [re.search(r"<h3>Over time.*?</figure>", part(page, name), re.S)[0] for name in NAMES.values()]
    ticks = {tuple(re.findall(r'<text class="end"[^<]*', view)) for view in views}
    assert len(ticks) == 1 and len(ticks.pop()) > 1


def test_the_binomial_p_stands_beside_the_count_that_it_tests(page, dialogue):
    row = dialogue["replication"].iloc[0]
    claim = (
        f"calls {row['n_significant']:.0f} of {row['n_tests']:.0f} correlations significant at 5% (binomial p"
    )
    assert claim in text_of(page)


def test_terms_are_explained_once_in_the_part_that_first_uses_them(page):
    sections = re.findall(r"<section id=.*?</section>", page, re.S)
    for term in ("gap", "strangers", "q", "signal-to-noise ratio", "semitone", "log likelihood ratio"):
        using = [own for own in sections if re.search(TERMS[term][0], text_of(own))]
        assert [own for own in sections if f"<dt>{term}</dt>" in own] == using[:1] != []


@pytest.mark.parametrize(
    ("study", "said"),
    [
        ("dialogue", ["compared with 6 strangers", "Levitan, R., and Hirschberg, J. (2011)", "Solanki, V."]),
        ("dominoes", ["compared with 4 strangers", "Lelong, A., and Bailly, G. (2011)"]),
        ("repetition", ["We analysed 4 speakers", "dynamic time warping"]),
    ],
)
def test_methods_have_the_real_counts_and_references(request, study, said):
    page = request.getfixturevalue(study).report.read_text(encoding="utf-8")
    assert all(words in text_of(part(page, "methods")) for words in said)
    headings = re.findall(r"<th [^>]*>([^<]*)", page)
    assert not [heading for heading in headings if "_" in re.sub("C_LLR|C_LDA", "", heading)]
    assert not re.search(r"<td[^>]*>(−|nan|None|inf)", page) and not re.search(r"\bnan\b", text_of(page))


def test_the_papers_own_figures_are_there(dialogue, dominoes, repetition):
    assert {"answer", "courses", "replication", "phonetic"} <= set(dialogue.figures)
    assert {"answer", "vowel_rates", "vowels", "rates", "turn_taking"} <= set(dominoes.figures)
    assert set(repetition.figures) >= {"answer", "histograms", "eigenvalues", "vector", "curve"}
    assert "The paper's Table 1" in text_of(dominoes.report.read_text(encoding="utf-8"))


def test_with_one_model_talker_the_claim_is_about_that_voice(shadowing, dialogue):
    assert "the claim is about that voice" in shadowing.summary()
    assert "that voice" not in dialogue.summary()


def test_a_repetition_study_that_cannot_answer_says_so(repetition):
    assert "This corpus cannot show" in answer({"effects": repetition["effects"].assign(p=np.nan)})[0]
    assert "cannot show" not in repetition.summary()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            ("pitch", "level", 1.23, 0.3, 2.1, "semitones", "toward"),
            "pitch rose 1.2 semitones (95% interval 0.30 to 2.1), toward the partner's",
        ),
        (
            ("rate", "level", -0.5, -0.8, 0.1, "syllables/s", "away"),
            "speech rate fell 0.50 syllables/s (95% interval -0.10 to 0.80), away from the partner's",
        ),
        (("vot", "level", 12, np.nan, np.nan, "", ""), "vot rose 12"),
    ],
)
def test_a_change_has_a_size_a_unit_and_a_direction(change, words):
    keys = ("measure", "kind", "change", "change_low", "change_high", "unit", "toward")
    assert in_words(dict(zip(keys, change, strict=True))) == words


def test_an_axis_holds_every_value_and_has_round_ticks():
    rng = np.random.default_rng(0)
    for _ in range(300):
        values = rng.normal(rng.normal(), 1, rng.integers(1, 5)) * 10.0 ** rng.integers(-4, 5)
        scale = Axis.numbers([*values, np.nan, np.inf], zero=bool(rng.integers(2)))
        assert all(0 < scale.place(value) < 1 for value in values) and 2 <= len(scale.ticks) <= 6
        assert [float(text.replace("−", "-")) for _, text in scale.ticks] == pytest.approx(
            [at for at, _ in scale.ticks]
        )


def test_a_table_from_outside_is_shown(findings, tmp_path):
    page = rebuilt(
        findings, tmp_path, eye_contact=lambda _: pd.DataFrame({"speaker": ["007"], "gaze_share": [0.25]})
    )
    assert "speaker gaze share 007 0.250" in text_of(part(page, "further-tables"))


def test_a_difference_that_may_be_the_microphones_is_not_called_speech(repetition):
    effects = repetition["effects"].assign(
        p=0.001, ci_low=0.1, verdict="may be the recording", reason="a reason"
    )
    assert answer({"effects": effects})[0].startswith(
        "It is not shown that condition changes speech. A reason."
    )


def test_a_test_with_no_estimate_gets_no_marker(findings, tmp_path):
    def untested(trends):
        return trends.assign(slope=np.nan, ci_low=np.nan, ci_high=np.nan, verdict="too little speech")

    picture = part(rebuilt(findings, tmp_path, trends=untested), "the-answer")
    assert "<use" not in picture and picture.count(">too little speech</text>") == 16


def test_vowel_arrows_run_from_early_to_late_with_front_and_close_at_the_top_left(findings, tmp_path):
    def opening_and_backing(vowels):
        return vowels.assign(f1_late=vowels["f1_early"] + 100, f2_late=vowels["f2_early"] - 200)

    view = part(rebuilt(findings, tmp_path, vowel_changes=opening_and_backing), MOVER)
    arrows = np.array(re.findall(r'x1="([\d.]+)%" y1="([\d.]+)" x2="([\d.]+)%" y2="([\d.]+)"', view), float)
    assert len(arrows) > 4 and (arrows[:, 2:] > arrows[:, :2]).all()


def test_a_follower_and_an_outcome_are_told_and_drawn(findings, tmp_path):
    def following(tests):
        return tests.query("feature == 'pitch'")[:1].assign(
            leader=MOVER, follower=NAMES["B1"], lag=2, p=1e-4, q=1e-4, finding="follows"
        )

    test = {
        "effect": "within_interactions",
        "outcome": "liking",
        "n_pairs": 4,
        "r": -0.9,
        "ci_low": -1.0,
        "ci_high": -0.2,
        "slope": -2.0,
        "p": 0.01,
        "q": 0.01,
    }
    points = {
        "effect": test["effect"],
        "outcome": "liking",
        "pair": list("abcd"),
        "move": [0, 0.1, 0.2, 0.3],
        "value": [5, 4.9, 4.5, 4.4],
    }
    page = rebuilt(
        findings,
        tmp_path,
        following=following,
        outcomes=lambda _: pd.DataFrame([test]),
        outcome_points=lambda _: pd.DataFrame(points),
    )
    assert f"the pitch of {NAMES['B1']} follows that of {MOVER}, at lag 2" in text_of(part(page, MOVER))
    assert "is larger, liking is lower" in text_of(page) and part(page, "outcomes").count("data-tip") == 4
    assert f"{NAMES['B1']} after {MOVER}, lag 2" in html.unescape(part(page, "who-follows-whom"))


def test_machine_made_labels_are_called_so(dialogue):
    labels = pd.read_parquet(dialogue.folder / "data/tracks.parquet")["labels"].map(Path)
    marks = labels[0].with_name(MARKS)
    write_marks(marks, {path.name: ["words were transcribed by Whisper"] for path in labels})
    try:
        findings = reopen(dialogue.folder).findings()
    finally:
        marks.unlink()
    assert all("The labels are machine-made" in texts[0] for texts in (findings.notes, findings.methods))
