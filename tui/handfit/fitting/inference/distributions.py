"""Tails of t, F, χ² and beta. A `df` of None means the normal distribution."""

from statistics import NormalDist


def quantile_975(df: int | None) -> float:
    if df is None:
        return NormalDist().inv_cdf(0.975)
    from scipy import special

    return float(special.stdtrit(df, 0.975))


def two_sided_p(t: float, df: int | None) -> float:
    from scipy import special

    return 2 * float(special.ndtr(-abs(t)) if df is None else special.stdtr(df, -abs(t)))


def f_test_p(f: float, extra: float, df: float) -> float:
    from scipy import special

    return float(special.fdtrc(extra, df, f))


def chi2_p(chi2: float, df: float) -> float:
    from scipy import special

    return float(special.chdtrc(df, chi2))


def chi2_quantiles_95(df: int) -> tuple[float, float]:
    from scipy import special

    return float(special.chdtri(df, 0.975)), float(special.chdtri(df, 0.025))


def beta_below(share: float, mean: float, variance: float) -> float:
    """The chance of a lesser value under the beta distribution with these moments."""
    from scipy import special

    size = mean * (1 - mean) / variance - 1
    return float(special.betainc(mean * size, (1 - mean) * size, share))
