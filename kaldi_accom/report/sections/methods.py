"""What was done, in words that can go into a paper, and the works that it names."""

from collections.abc import Iterator

from kaldi_accom import __version__
from kaldi_accom.names import listed
from kaldi_accom.report.blocks import Block, Section, Text
from kaldi_accom.report.tables import Tables
from kaldi_accom.report.wording import counted

# What a methods paragraph says → the reference
_REFERENCES = {
    "Benjamini": (
        "Benjamini, Y., and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and "
        "powerful approach to multiple testing. Journal of the Royal Statistical Society B, 57(1), 289–300."
    ),
    "Boersma": (
        "Boersma, P. (1993). Accurate short-term analysis of the fundamental frequency and the "
        "harmonics-to-noise ratio of a sampled sound. IFA Proceedings, 17, 97–110."
    ),
    "Sanker": (
        "Cohen Priva, U., and Sanker, C. (2019). Limitations of difference-in-difference for measuring "
        "convergence. Laboratory Phonology, 10(1)."
    ),
    "Solanki": (
        "Solanki, V., Stuart-Smith, J., Smith, R., and Vinciarelli, A. (2015). Utilising hidden Markov "
        "modelling for the assessment of accommodation in conversational speech. 18th International "
        "Congress of Phonetic Sciences."
    ),
    "Lelong": (
        "Lelong, A., and Bailly, G. (2011). Study of the phenomenon of phonetic convergence thanks to "
        "speech dominoes. In Analysis of Verbal and Nonverbal Communication and Enactment. Springer. C_LLR "
        "and Table 1 follow the same authors' later paper, which compares that method with speaker "
        "recognition."
    ),
    "Kochanski": (
        "Kochanski and Orphanidou, on whether the spectra of repetitive speech are those of speech read "
        "from a list."
    ),
    "Levitan": (
        "Levitan, R., and Hirschberg, J. (2011). Measuring acoustic-prosodic entrainment with respect to "
        "multiple levels and dimensions. Proceedings of Interspeech, 3081–3084."
    ),
}


def _of_study(tables: Tables) -> Iterator[Block]:
    tracks = tables["tracks"]
    counts = [counted(tracks[noun].nunique(), noun) for noun in ("speaker", "recording")]
    if "quality" in tables:
        counts.append(f"{tables['quality']['seconds_used'].sum() / 60:,.0f} minutes of usable speech")
    paragraphs = [f"We analysed {listed(counts)} with kaldi-accom {__version__}.", *tables.findings.methods]
    yield from (Text(paragraph, style="quote") for paragraph in paragraphs)
    cited = sorted(work for name, work in _REFERENCES.items() if any(name in text for text in paragraphs))
    if cited:
        yield Text("References", style="heading")
        yield from (Text(work, style="note") for work in cited)


SECTION = Section("Methods", (), _of_study)
