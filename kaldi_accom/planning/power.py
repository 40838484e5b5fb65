"""Forecasts for studies of many sizes, and their curves."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from kaldi_accom.errors import InputError
from kaldi_accom.inference.power import Forecast, Pilot, forecast
from kaldi_accom.report.charts.axis import Axis
from kaldi_accom.report.charts.plot import Chart, Plot
from kaldi_accom.results import Results

Effect = Literal["slope", "shift"]
WANTED = 0.8
PAIRS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 500, 1000)
MINUTES = (0.5, 1, 2, 3, 5, 8, 10, 15, 20, 30)


@dataclass(frozen=True)
class Question:
    move: float
    movers: float
    effect: Effect
    phones: bool
    pilot: Pilot | None

    @cache  # noqa: B019 (one lives as long as its command)
    def forecast(self, pairs: int, minutes: float) -> Forecast:
        return forecast(self.move, pairs, minutes, self.effect, self.phones, self.movers, self.pilot)

    def pairs_needed(self, minutes: float) -> int | None:
        """For the study's test to find the move four times in five."""
        return next((pairs for pairs in PAIRS if self.forecast(pairs, minutes).study_power >= WANTED), None)

    def minutes_needed(self, pairs: int) -> float | None:
        """For four in five of those who move to be found one by one."""
        return next((each for each in MINUTES if self.forecast(pairs, each).speaker_power >= WANTED), None)

    def chart(self, pairs: int, minutes: float) -> Chart:
        most = 2 * max(pairs, self.pairs_needed(minutes) or 0, 10)
        by_pairs = {count: self.forecast(count, minutes) for count in PAIRS if count <= most}
        by_minutes = {each: self.forecast(pairs, each) for each in sorted({*MINUTES, minutes})}
        panels = [
            _curves(f"With {minutes:.3g} minutes each", "pairs", by_pairs),
            _curves(f"With {pairs} pairs", "minutes of each speaker's talk", by_minutes),
        ]
        legend = {
            "line": "the study's test",
            "second-line": "one speaker who moves",
            "dotted": "four times in five",
        }
        return Chart("power", f"The chance of finding a move of {self.move:.0%}.", panels, legend)


def _curves(title: str, unit: str, by_size: dict[Any, Forecast]) -> Plot:
    up = Axis.numbers([0, 1], "chance of a finding", percent=True)
    plot = Plot(Axis.numbers(list(by_size), unit), up, title, 220)
    plot.horizontal(WANTED, "dotted")
    plot.line((size, found.study_power) for size, found in by_size.items())
    plot.line(((size, found.speaker_power) for size, found in by_size.items()), "second-line")
    return plot


def pilot_of(results: Results, effect: Effect) -> Pilot:
    """Its speakers' errors, and how long each of them talked."""
    column = "se" if effect == "slope" else "shift_se"
    if "quality" not in results or column not in results["trends"] or not results["trends"][column].count():
        raise InputError(
            f"{results.folder} has no speaker whose {effect} was tested. Run the pilot again with this "
            "version, or choose the other --effect: a shift needs a pre-test, and a slope needs timed talk."
        )
    tested = results["trends"].dropna(subset=column)[["pair", "interaction", "speaker", column]]
    seconds = tested.merge(results["quality"])["seconds_used"].median()
    return Pilot(tuple(tested[column]), seconds / 60, max(1, tested["speaker"].nunique() // 2))
