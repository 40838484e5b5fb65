"""A synthetic shadowing corpus: participants read words, and then repeat them after a model talker."""

from pathlib import Path

from kaldi_accom.corpus.simulation.designs import CorpusDesign
from kaldi_accom.corpus.simulation.lab_values import token_values, write_values
from kaldi_accom.corpus.simulation.lexicon import domino_chain
from kaldi_accom.corpus.simulation.plants import CONFOUNDS, SheetRow, Sitting, assign
from kaldi_accom.corpus.simulation.recording import Channel, write_recording
from kaldi_accom.corpus.simulation.speakers import SEXES, generator, new_speaker, truth_rows
from kaldi_accom.corpus.simulation.speaking import speak
from kaldi_accom.corpus.simulation.voices import varied
from kaldi_accom.corpus.tracks import CONTROL, MODEL, POSTTEST, PRETEST, SHADOWER


def write_corpus(folder: Path, design: CorpusDesign) -> tuple[list[SheetRow], list[SheetRow]]:
    """Returns the rows of the sheet and of truth.csv. Each word is a file, SPEAKER/INTERACTION/WORD.wav."""
    seed, people = design.seed, _people(design.models, design.shadowers, design.controls, design.conditions)
    speakers = {each["speaker"]: new_speaker(seed, each["speaker"], each["sex"]) for each in people}
    names = [PRETEST, *map(str, range(1, design.blocks + 1)), *[POSTTEST] * design.posttest]
    sittings = [
        Sitting(each | {"interaction": name}, tested=name.isdigit())
        for each in people
        for name in (names[:1] if each["role"] == MODEL else names)
    ]
    assign(design.plant, sittings)
    vocabulary, rows, values = domino_chain(design.words, generator(seed, "chain")), [], list[SheetRow]()
    for sitting in sittings:
        if sitting.row["role"] != SHADOWER:
            sitting.planted = {kind: size for kind, size in sitting.planted.items() if kind in CONFOUNDS}
        speaker = speakers[sitting.row["speaker"]]
        model = speakers.get(sitting.row["pair"], speaker)
        place = f"{speaker.name}/{sitting.row['interaction']}"
        (folder / place).mkdir(parents=True)
        rng, tilt_sign = generator(seed, place), int(generator(seed, place, "tilt").choice([-1, 1]))
        for word in (vocabulary[index] for index in rng.permutation(design.words)):
            row = sitting.row | {"text": word.label, "audio": f"{place}/{word.label}.wav"}
            if design.aligned:
                row |= {"labels": f"{place}/{word.label}.TextGrid", "tier": "words", "phone_tier": "phones"}
            voice = speaker.voice_toward(model, sitting.planted, 1.0, rng)
            channel = Channel(sitting.planted, grows=False, tilt_sign=tilt_sign)
            channel.add(rng.uniform(0.1, 0.2), speak([word], varied(voice, rng), rng))
            write_recording(folder, [row], [channel], round(channel.end + 0.15, 2), design.sample_rate, rng)
            values += token_values(row, channel, seed) if design.values else []
            rows.append(row)
    write_values(folder, values)
    return rows, truth_rows(sittings)


def _people(models: int, shadowers: int, controls: int, conditions: int) -> list[dict[str, str]]:
    """Model talker, condition and sex are crossed, as far as the number of shadowers allows."""

    def person(name: str, role: str, pair: str, condition: str, sex: int) -> dict[str, str]:
        return {"speaker": name, "role": role, "pair": pair, "condition": condition, "sex": SEXES[sex % 2]}

    people = [person(f"M{n + 1}", MODEL, f"M{n + 1}", "", n) for n in range(models)]
    for n in range(shadowers):
        condition = f"c{n // models % conditions + 1}" if conditions > 1 else ""
        cycle = n // (models * conditions)
        people.append(person(f"S{n + 1}", SHADOWER, f"M{n % models + 1}", condition, cycle + n % models))
    return people + [person(f"C{n + 1}", CONTROL, "", "", n) for n in range(controls)]
