"""The columns and words of the phonetic tables."""

from kaldi_accom.corpus.tracks import NAMES
from kaldi_accom.formats.columns import counts, flags, numbers, texts
from kaldi_accom.inference.columns import WHO

SLOPE, SHIFT = "slope", "shift"

_PLACE = (
    texts(*NAMES)
    | counts("turn")
    | texts("word")
    | numbers("start", "end", "time")
    | flags("overlapped", "used_in_verdict")
)
OF_VOWELS = texts("vowel") | numbers("vowel_duration", "f1_hz", "f2_hz", "f1", "f2")
VOWELS = _PLACE | OF_VOWELS
WORDS = _PLACE | numbers("syllables", "pitch", "pitch_range", "intensity", "snr", "rate") | OF_VOWELS
TURNS = texts(*NAMES) | counts("turn") | numbers("time", "duration") | counts("n_words")
TURNS |= numbers("pitch", "pitch_range", "intensity", "rate", "vowel_duration", "f1", "f2")
SPEAKERS = (
    texts("pair", "speaker")
    | counts("n_words", "n_overlapped", "n_pitch", "n_intensity", "n_rate", "n_vowels", "n_formants")
    | texts("syllables_from")
    | numbers("pitch_floor", "pitch_ceiling", "formant_ceiling")
)
VOWEL_CHANGES = texts(*WHO, "effect", "vowel") | counts("n_early", "n_late")
VOWEL_CHANGES |= numbers(
    *(f"{formant}_{when}" for when in ("early", "late", "partner") for formant in ("f1", "f2"))
)
DISTANCES = numbers("distance_before", "distance_after", "difference_in_distance")
FOLLOWING = texts("pair", "interaction", "feature", "leader", "follower") | counts("lag")
LAG_PROFILES = FOLLOWING | numbers("r", "strangers_r", "strangers_sd", "recurrence", "strangers_recurrence")
FOLLOWING |= counts("n") | numbers("r", "strangers_r", "strongest_at", "p")
RECURRENCE = texts("pair", "interaction", "feature", "speaker", "partner")
RECURRENCE |= numbers("recurrence_rate", "determinism", "mean_line") | counts("longest_line")
RECURRENCE |= texts("leader") | counts("lag") | numbers("near", "strangers_near", "p")

# These pass between jobs.
# `with_pitch` is the correlation of replies' pitch with the level of the turns before.
TESTS = texts(*WHO, "feature", "measure") | counts("n") | numbers("value", "baseline", "effect", "p")
TESTS |= texts("note") | numbers("with_pitch")
# A speaker's mean in an interaction, for each vowel or under the label "".
MEANS = texts(*NAMES, "feature", "label") | numbers("mean")
# Where a speaker lies: `level` is their mean in the interaction (slope) or in the pre-test (shift).
PLACES = texts(*WHO, "measure", "effect", "unit", "kind", "compared_as") | flags("logarithmic")
PLACES |= counts("n") | numbers("level", "partner_value", "gap") | DISTANCES
