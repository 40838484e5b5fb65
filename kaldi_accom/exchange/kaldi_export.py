"""Writes an experiment as a Kaldi data directory: a recording for each row, an utterance for each word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from kaldi_accom.corpus.experiment import Experiment
from kaldi_accom.corpus.row import group_by
from kaldi_accom.exchange.destination import Destination
from kaldi_accom.exchange.kaldi_import import BOOKKEEPING
from kaldi_accom.exchange.prepared import Prepared, finished_stages, frame_timing, prepared_tracks
from kaldi_accom.formats.ark import write_ark
from kaldi_accom.formats.audio import as_int16, read_blocks
from kaldi_accom.formats.kaldi_tables import write_kaldi_table
from kaldi_accom.formats.tiers import Interval
from kaldi_accom.names import safe_name

_KALDIS_SHORTEST = 0.1  # seconds


def write_kaldi(exp: Experiment, target: Destination) -> None:
    with_frames = "features" in finished_stages(exp, "prepare") and exp.study != "repetition"
    directory = _Directory(exp, target, with_frames)
    for prepared in prepared_tracks(exp, with_frames):
        directory.add(prepared)
    directory.write()
    if not with_frames:
        target.notes.append(
            "There is no feats.scp: it needs the `features` stage of any study but repetition."
        )
    if directory.frameless:
        target.notes.append(
            f"{directory.frameless} words have no frames. They are in the CTM, and are no utterances."
        )
    if short := sum(float(seconds) < _KALDIS_SHORTEST for seconds in directory.tables["utt2dur"].values()):
        target.notes.append(
            f"{short} utterances are shorter than {_KALDIS_SHORTEST} s. Kaldi's extract-segments, which "
            "steps/make_mfcc.sh calls, skips those unless it is given --min-segment-length=0."
        )
    if directory.wordless:
        target.notes.append(f"{directory.wordless} rows have no speech, and are left out.")


class _Directory:
    def __init__(self, exp: Experiment, target: Destination, with_frames: bool) -> None:
        self.exp, self.target = exp, target
        self.tables: dict[str, dict[str, Any]] = defaultdict(dict)  # by file name, and then by key
        self.ctms: dict[str, dict[str, str]] = defaultdict(dict)
        self.sides: dict[str, int] = defaultdict(int)
        self.frameless = self.wordless = 0
        self.wave = cache(self._wave)
        self.window = 0.0
        if with_frames:
            shift, self.window = frame_timing(exp.tracks[0], exp.settings)
            (target.root / "frame_shift").write_text(f"{shift:.9g}\n", encoding="ascii")

    def add(self, prepared: Prepared) -> None:
        track, speaker = prepared.track, _identifier(prepared.track.speaker)
        reco = f"r{prepared.number:06d}_{speaker}"
        utterances = list(self._utterances(prepared, f"{speaker}-{reco}"))
        if not utterances:
            self.wordless += 1
            return
        for key, (start, end, label), _ in utterances:
            segment = f"{reco} {_time(start)} {_time(end)}"
            self._put(key, segments=segment, utt2spk=speaker, text=label, utt2dur=_time(end - start))
        if matrices := {key: frames for key, _, frames in utterances if frames is not None}:
            ark = self.target.file("feats", f"{reco}.ark")
            for key, offset in zip(matrices, write_ark(ark, matrices.items()), strict=True):
                self.tables["feats.scp"][key] = f"{ark}:{offset}"
                self.tables["utt2num_frames"][key] = len(matrices[key])
        self._put(speaker, spk2name=track.speaker)
        self._describe(prepared, reco)
        if track.unit == "word" or (self.exp.study == "repetition" and track.labels):
            self.ctms["words.ctm"][reco] = _ctm(reco, [*prepared.words.values(), *prepared.others])
        if prepared.phones:
            self.ctms["phones.ctm"][reco] = _ctm(reco, prepared.phones)

    def write(self) -> None:
        utterances = group_by(sorted(self.tables["utt2spk"]), lambda key: self.tables["utt2spk"][key])
        self.tables["spk2utt"] = {speaker: " ".join(keys) for speaker, keys in utterances.items()}
        for name, table in self.tables.items():
            one_line = {key: " ".join(str(value).splitlines()) for key, value in table.items()}
            write_kaldi_table(self.target.root / name, one_line)
        for name, parts in self.ctms.items():
            text = "".join(parts[reco] for reco in sorted(parts))
            (self.target.root / name).write_text(text, encoding="utf-8")

    def _put(self, key: str, **values: object) -> None:
        for name, value in values.items():
            self.tables[name][key] = value

    def _utterances(
        self, prepared: Prepared, prefix: str
    ) -> Iterator[tuple[str, Interval, np.ndarray | None]]:
        """With frames, a segment is the audio that they cover: Kaldi then cuts the same frames."""
        track = prepared.track
        if self.exp.study == "repetition":
            yield prefix, Interval(track.start, track.end, track.text), None
        elif prepared.frames is None or prepared.centres is None:
            yield from ((f"{prefix}-{place:06d}", word, None) for place, word in prepared.words.items())
        else:
            for place, word in prepared.words.items():
                if len(frames := prepared.frames[place]):
                    start, end = prepared.centres[place][[0, -1]] + [-self.window / 2, self.window / 2]
                    yield f"{prefix}-{place:06d}", Interval(start, end, word.label), frames
                else:
                    self.frameless += 1

    def _describe(self, prepared: Prepared, reco: str) -> None:
        """The row's audio, and a table reco2NAME for each other column."""
        track = prepared.track
        self.sides[prepared.clock] += 1
        self._put(reco, reco2file_and_channel=f"{prepared.clock} {'BA'[self.sides[prepared.clock] % 2]}")
        seconds = track.end
        if track.audio:
            wave = self.wave(track.audio, track.recording, track.channel, track.sample_rate)
            self.tables["wav.scp"][reco], seconds = wave, soundfile.info(wave).duration
        part = {"start": track.start, "end": track.end} if track.start or track.end < seconds - 1e-3 else {}
        self._put(reco, reco2dur=_time(seconds))
        for name, value in (prepared.cells | part).items():
            # A covariate called `dur` must not be taken for Kaldi's reco2dur.
            self.tables[f"reco2{_identifier(name)}{'_' * (name in BOOKKEEPING)}"][reco] = value

    def _wave(self, audio: str, recording: str, channel: int, sample_rate: int) -> Path:
        """Kaldi reads only 16-bit WAV, and picks a channel only by command. So other audio is copied."""
        if re.fullmatch(r"[^\n\r|]*\.wav", audio):
            info = soundfile.info(audio)
            form = info.format, info.subtype, info.channels, info.samplerate
            if form == ("WAV", "PCM_16", 1, sample_rate):
                return Path(audio)
        path = self.target.file("wav", f"{recording}-{channel + 1}.wav")
        with soundfile.SoundFile(path, "w", sample_rate, 1, "PCM_16") as file:
            for block in read_blocks(audio, sample_rate):
                file.write(as_int16(block[:, channel]))
        return path


def _identifier(name: str) -> str:
    """With no "-", which then sorts every speaker's utterances together, as Kaldi requires."""
    return name if re.fullmatch(r"\w{1,60}", name, re.ASCII) else safe_name(name).replace("-", "_")


def _time(seconds: float) -> str:
    return np.format_float_positional(max(0.0, seconds), 7, trim="-")


def _ctm(reco: str, words: Iterable[Interval]) -> str:
    return "".join(
        f"{reco} 1 {_time(start)} {_time(end - start)} {'_'.join(label.split())}\n"
        for start, end, label in sorted(words)
    )
