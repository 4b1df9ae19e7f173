"""Student's t and F. A `df` of None means the normal distribution."""

from statistics import NormalDist


def quantile_975(df: int | None) -> float:
    if df is None:
        return NormalDist().inv_cdf(0.975)
    from scipy import special

    return float(special.stdtrit(df, 0.975))


def two_sided_p(t: float, df: int | None) -> float:
    from scipy import special

    return 2 * float(special.ndtr(-abs(t)) if df is None else special.stdtr(df, -abs(t)))


def f_test_p(f: float, extra: int, df: int) -> float:
    from scipy import special

    return float(special.fdtrc(extra, df, f))
