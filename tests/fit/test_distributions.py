import pytest
from scipy import stats

from handfit.fit.distributions import quantile_975, two_sided_p


@pytest.mark.parametrize("df", [100_000, 10**7])
def test_the_series_for_many_rows_agree_with_scipy(df):
    assert quantile_975(df) == pytest.approx(stats.t.ppf(0.975, df), rel=1e-12)
    for t in (0, 0.1, 2, 9, 36):
        assert two_sided_p(t, df) == pytest.approx(2 * stats.t.sf(t, df), rel=1e-9, abs=0)
    assert two_sided_p(1e200, df) == 0
