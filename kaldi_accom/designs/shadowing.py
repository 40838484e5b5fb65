"""People who repeat a recorded model talker: each is compared with the model whom they heard."""

from collections.abc import Sequence
from dataclasses import replace

from kaldi_accom.corpus.row import group_by
from kaldi_accom.corpus.tracks import CONTROL, MODEL
from kaldi_accom.designs.contrast import Contrast, Part, contrast_of, end_to_end


def shadowing(parts: Sequence[Part]) -> list[Contrast]:
    """A control speaker who is in no pair is compared with every model."""
    parts = list(map(_word_list, parts))
    models = {part.pair: part for part in parts if part.tracks[0].role == MODEL}
    others = group_by((p for p in parts if p.tracks[0].role != MODEL), lambda part: (part.pair, part.speaker))
    contrasts = []
    for (pair, _), own in others.items():
        for model in [models[pair]] if pair else models.values():
            contrast = contrast_of([replace(part, pair=model.pair) for part in own], [model])
            contrasts.append(replace(contrast, heard=own[0].tracks[0].role != CONTROL, alone=True))
    return contrasts


def _word_list(part: Part) -> Part:
    """Files of one word each are seldom listed as they were said, so no number may rest on their order."""
    if len(part.tracks) < 2 or not all(track.text for track in part.tracks):
        return part
    tracks = sorted(part.tracks, key=lambda track: (track.text, track.end - track.start))
    return replace(part, tracks=tuple(end_to_end(tracks)), timed=False)
