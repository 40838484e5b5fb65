"""Writes an experiment's corpus as lhotse recordings, supervisions and cuts.

These are the manifests of `prepare`, with what else it takes to make the same sheet again.
"""

from lhotse import CutSet, SupervisionSegment, SupervisionSet, load_manifest
from lhotse.supervision import AlignmentItem

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.errors import InputError
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.lhotse_import import ROW_KEY, ROW_VERSION
from kaldi_accom.exchange.prepared import Prepared, finished_stages, prepared_tracks


def write_lhotse(exp: Experiment, target: Destination) -> None:
    finished_stages(exp, "prepare")
    if not all(track.audio for track in exp.tracks):
        raise InputError(
            "A lhotse recording needs audio, and this study has rows with none. Export it for Kaldi."
        )
    recordings = load_manifest(exp.root / "data" / "recordings.jsonl.gz")
    by_id = {each.id: each for each in load_manifest(exp.root / "data" / "supervisions.jsonl.gz")}
    supervisions = SupervisionSet.from_segments(
        _completed(by_id[each.track.id], each) for each in prepared_tracks(exp, with_frames=False)
    )
    cuts = CutSet.from_manifests(recordings, supervisions)
    for name, manifest in (("recordings", recordings), ("supervisions", supervisions), ("cuts", cuts)):
        manifest.to_file(target.root / f"{name}.jsonl.gz")


def _completed(supervision: SupervisionSegment, prepared: Prepared) -> SupervisionSegment:
    row = {
        "version": ROW_VERSION,
        "number": prepared.number,
        "clock": prepared.clock,
        "labelled": bool(prepared.track.labels),
        "features": prepared.track.features,
    }
    supervision.custom = prepared.cells | {ROW_KEY: row}
    others = [AlignmentItem(label, start, round(end - start, 8)) for start, end, label in prepared.others]
    return supervision.with_alignment("other", others) if others else supervision
