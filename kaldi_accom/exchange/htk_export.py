"""Writes an experiment's frames and models for HTK's tools, with each word as one observation sequence.

Paths in the scripts are relative, so the tools are run in the new folder.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.tracks import PRETEST
from kaldi_accom.designs.contrast import parts_of
from kaldi_accom.errors import InputError
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.prepared import Prepared, finished_stages, frame_timing, prepared_tracks
from kaldi_accom.formats.htk_labels import UNITS_PER_SECOND, Label, write_mlf
from kaldi_accom.formats.htk_parameters import Parameters, write_parameters
from kaldi_accom.formats.mmf import ModelSet, read_mmf, write_mmf
from kaldi_accom.frames.store import word_key
from kaldi_accom.names import safe_name
from kaldi_accom.replication.dialogue.split import splits_of
from kaldi_accom.settings.groups import DialoguePaperSettings


def write_htk(exp: Experiment, target: Destination) -> None:
    if exp.study == "repetition":
        raise InputError("The repetition study has no HTK features or models. Export it for Kaldi or lhotse.")
    trained = "train" in finished_stages(exp, "features")
    models = _write_models(exp, target) if trained else ModelSet()
    period = round(frame_timing(exp.tracks[0], exp.settings)[0] * UNITS_PER_SECOND)
    uses = _uses(exp)
    texts: dict[str, list[str]] = defaultdict(list)
    words, speakers, frameless = [], [], 0
    for prepared in prepared_tracks(exp, with_frames=True):
        track, model = prepared.track, safe_name(prepared.track.pair, prepared.track.speaker)
        model += "_split1" * (exp.study == "dominoes")  # that study has a model for each random split
        entries = list(_write_frames(prepared, period, target))
        frameless += len(prepared.words) - len(entries)
        for place, n_frames, line in entries:
            word, pattern = prepared.words[place], f"*/{word_key(track.id, place)}.lab"
            words.append((pattern, [Label(word.label, 0, n_frames * period)]))
            speakers.append((pattern, [Label(model, 0, n_frames * period)]))
            texts["all.scp"].append(line)
            if model in models.models and n_frames >= models.models[model].min_frames:
                for script, start, end in uses[track.id]:
                    texts[script] += [line] * (start <= word.start + track.offset < end)
    texts["models.list"] = list(models.models)
    texts["dict"] = [f"{name} 1.0 {name}" for name in models.models]  # or a name like 1a is taken for the 1.0
    for name, lines in texts.items():
        if lines:
            (target.root / name).write_text("\n".join(lines) + "\n", encoding="ascii", newline="\n")
    write_mlf(target.root / "words.mlf", words)
    write_mlf(target.root / "speakers.mlf", speakers)
    if frameless:
        target.notes.append(f"{frameless} words have no frames, and are left out.")
    if not models.models:
        target.notes.append("There are no models: the study has trained none.")


def _write_frames(prepared: Prepared, period: int, target: Destination) -> Iterator[tuple[int, int, str]]:
    """A file of a row's words, end to end. Yields each word's place, length and line in a script."""
    frames = prepared.frames
    if frames is None or not len(frames.frames):
        return
    path = target.file("features", f"{prepared.track.id}.htk")
    write_parameters(path, Parameters(frames.frames, period, prepared.kind))
    for place in prepared.words:
        first, stop = frames.offsets[place : place + 2].tolist()
        if first < stop:
            key = word_key(prepared.track.id, place)
            yield place, stop - first, f"words/{key}.htk=features/{path.name}[{first},{stop - 1}]"


def _write_models(exp: Experiment, target: Destination) -> ModelSet:
    """An MMF has one variance floor, so it gets the lowest of the speakers'."""
    sets = [found for path in sorted((exp.root / "models").glob("*.mmf")) if (found := read_mmf(path)).models]
    if not sets:
        return ModelSet()
    floors = [each.variance_floor for each in sets if each.variance_floor is not None]
    models = dict(sorted((name, hmm) for each in sets for name, hmm in each.models.items()))
    joined = ModelSet(sets[0].kind, models, np.min(floors, axis=0) if floors else None)
    write_mmf(target.root / "models.mmf", joined)
    return joined


def _uses(exp: Experiment) -> dict[str, list[tuple[str, float, float]]]:
    """For each track, which script takes its words from when to when in the interaction."""
    if exp.study != "dialogue":
        scripts = {each.id: "train.scp" if each.interaction == PRETEST else "test.scp" for each in exp.tracks}
        return {track: [(script, -np.inf, np.inf)] for track, script in scripts.items()}
    uses: dict[str, list[tuple[str, float, float]]] = defaultdict(list)
    parts = parts_of(exp.tracks)
    splits = splits_of(parts, exp.settings.only(DialoguePaperSettings).train_share)
    for part in parts:
        split = splits[part.pair]
        for track in part.tracks:
            uses[track.id] += [("train.scp", -np.inf, split.cut)] * (part in split.training)
            uses[track.id].append(("test.scp", split.tested_from(part), np.inf))
    return uses
