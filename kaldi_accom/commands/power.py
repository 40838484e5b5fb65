"""`kaldi-accom power`: how many pairs and minutes a study needs, and what a given one could find."""

import argparse
from pathlib import Path

from kaldi_accom.errors import InputError

_FIGURES = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--move", type=float, default=0.1, metavar="SHARE", help="of the gap between partners (default: 0.1)")
    add("--movers", type=float, default=0.5, metavar="SHARE", help="of the speakers who move (default: 0.5)")
    add("--pairs", type=int, metavar="N", help="default: the pilot's, or 10")
    add("--minutes", type=float, metavar="M", help="of each speaker's own talk (default: the pilot's, or 5)")
    add(
        "--effect",
        choices=("slope", "shift"),
        default="slope",
        help="within a conversation, or from a pre-test",
    )
    add("--no-phones", action="store_true", help="the recordings will have no phone times")
    add(
        "--pilot", type=Path, metavar="EXP", help="take the errors from this experiment, not from read speech"
    )
    add(
        "--curve",
        type=Path,
        metavar="FILE",
        help="a new .png, .pdf or .svg file (default: power.png, or the next free name)",
    )


def run(args: argparse.Namespace) -> None:
    from kaldi_accom.planning.power import MINUTES, PAIRS, Question, pilot_of
    from kaldi_accom.report.charts.saved import save_charts
    from kaldi_accom.runner import read_results

    pilot = pilot_of(read_results(args.pilot), args.effect) if args.pilot else None
    pairs = args.pairs if args.pairs is not None else pilot.pairs if pilot else 10
    minutes = args.minutes if args.minutes is not None else pilot.minutes if pilot else 5
    if not (0 < args.move <= 1 and 0 < args.movers <= 1):
        raise InputError("--move and --movers are shares, above 0 and at most 1. Write 10% as 0.1.")
    if not (1 <= pairs <= 100_000 and 0 < minutes <= 1440):
        raise InputError("--pairs must be from 1 to 100,000, and --minutes above 0 and at most 1,440.")
    curve = _curve_file(args.curve)
    question = Question(args.move, args.movers, args.effect, not args.no_phones, pilot)
    found = question.forecast(pairs, minutes)
    source = f"the pilot {args.pilot}" if pilot else "people reading aloud"
    print(
        f"Looking for a {args.effect} of {args.move:.0%} of the gap, in {args.movers:.0%} of the speakers. "
        f"The errors are those of {source}.\n\n"
        f"With {pairs} pairs, and {minutes:.3g} minutes of talk from each speaker:\n"
        f"  the study's test finds it {found.study_power:.0%} of the time, and would find a move of "
        f"{found.study_detectable:.0%} four times in five;\n"
        f"  {found.speaker_power:.0%} of those who move are found one by one. Four in five would be, with a "
        f"move of {found.speaker_detectable:.0%}.\n\n"
        "For the study's test to find it four times in five:\n  minutes each  pairs"
    )
    for each in sorted({1, 2, 5, 10, 20, minutes}):
        print(f"  {each:12.3g}  {question.pairs_needed(each) or f'over {PAIRS[-1]}'}")
    if needed := question.minutes_needed(pairs):
        print(
            f"\nTo find four in five of those who move, with {pairs} pairs, each must talk for {needed:g} "
            "minutes."
        )
    else:
        print(
            f"\nEven {MINUTES[-1]} minutes each would not find four in five of those who move, as voices "
            "wander."
        )
    chart = question.chart(pairs, minutes)
    save_charts({chart.name + curve.suffix: curve}, [chart])
    print(f"Curve: {curve}")


def _curve_file(given: Path | None) -> Path:
    if given is None:
        names = (Path(f"power{f'-{number}' * (number > 1)}.png") for number in range(1, 10_000))
        return next(name for name in names if not name.exists())
    if given.exists() or given.suffix not in _FIGURES or not given.parent.is_dir():
        raise InputError(
            f"{given} must be a new file, in a folder that exists, whose name ends in .png, .pdf or .svg."
        )
    return given
