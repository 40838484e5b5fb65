import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.calibration import SERIES, series
from kaldi_accom.inference.covariates import by_covariates
from kaldi_accom.stats.inference import Estimate, compare_groups, correlation, line_test, mean_test
from kaldi_accom.stats.multiplicity import false_discovery_q
from kaldi_accom.stats.trend import level, trend


@pytest.mark.parametrize("seed", range(5))
def test_classical_tests_agree_with_scipy(seed):
    x, y, z = (np.random.default_rng(seed).normal(size=(3, 9)) * [[1], [2], [3]]).tolist()
    assert correlation(x, y) == pytest.approx(tuple(stats.pearsonr(x, y)))
    assert line_test(x, y).se == pytest.approx(stats.linregress(x, y).stderr)
    mean = mean_test(x)
    assert (mean.low, mean.high) == pytest.approx(tuple(stats.ttest_1samp(x, 0).confidence_interval()))
    assert mean.minus(mean_test(y[:5])).p == pytest.approx(stats.ttest_ind(x, y[:5], equal_var=False).pvalue)
    assert mean.p_toward(1) == pytest.approx(stats.ttest_1samp(x, 0, alternative="greater").pvalue)
    assert compare_groups([x, y[:5], z]) == pytest.approx(stats.f_oneway(x, y[:5], z, equal_var=False).pvalue)
    p = stats.norm.sf(z)
    assert false_discovery_q([np.nan, *p])[1:] == pytest.approx(stats.false_discovery_control(p))


@pytest.mark.parametrize("kind", SERIES)
def test_dependent_series_have_no_trend_and_no_level(kind):
    null = series(kind, 600, 400, np.random.default_rng(1))
    assert 0.02 < np.mean([trend(np.arange(400), y).p < 0.05 for y in null]) < 0.08
    assert 0.02 < np.mean([level(y).p < 0.05 for y in null]) < 0.08


def test_the_detectable_change_is_found_four_times_in_five():
    null, time = series("AR(1) 0.5", 500, 750, np.random.default_rng(2)), np.linspace(0, 1, 750)
    fits = [trend(time, y) for y in null]
    size = np.mean([fit.se * stats.t.ppf([0.975, 0.8], fit.dof).sum() for fit in fits])
    assert np.mean([trend(time, y + size * time).p < 0.05 for y in null]) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize(
    ("x", "y"), [([], []), ([1, 2], [1, 2]), ([1] * 20, range(20)), (range(20), [4] * 20)]
)
def test_what_cannot_be_tested_has_no_p(x, y):
    assert np.isnan(trend(x, y).p)
    assert np.isnan(Estimate().low)


def test_covariates_are_compared_between_pairs_within_pairs_and_on_a_scale():
    pairs = pd.Series(np.repeat(range(8), 2))
    group, role, age = np.where(pairs < 4, "a", "b"), np.tile(["x", "y"], 8), 20 + 2 * pairs
    values = pd.Series(np.random.default_rng(4).normal(size=16)) + 5 * (group == "b") + 2 * (role == "y")
    covariates = pd.DataFrame({"group": group, "role": role, "age": age.astype(float)})
    rows = {row["effect"]: row for row in by_covariates("e", values, pairs, covariates)}
    means = values.groupby(pairs).mean()
    assert rows["e by group: b minus a"]["p"] == pytest.approx(
        stats.ttest_ind(means[4:], means[:4], equal_var=False)[1]
    )
    assert rows["e by role: y minus x, within pairs"]["p"] == pytest.approx(
        stats.ttest_rel(values[1::2], values[::2])[1]
    )
    assert rows["e by age: per unit"]["estimate"] == pytest.approx(stats.linregress(age[::2], means).slope)
