"""Student's t and F. A `df` of None means the normal distribution.

With very many degrees of freedom, a short series about the normal distribution is as good as scipy's value.
That spares importing scipy, which would be a sixth of the time that a line on a million rows takes.
"""

import math

_NEARLY_NORMAL = 100_000
_NORMAL_975 = 1.959963984540054


def quantile_975(df: int | None) -> float:
    z = _NORMAL_975
    if df is None:
        return z
    if df >= _NEARLY_NORMAL:  # Cornish and Fisher's expansion
        return z + (z**3 + z) / (4 * df) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)
    from scipy import special

    return float(special.stdtrit(df, 0.975))


def two_sided_p(t: float, df: int | None) -> float:
    if df is None:
        return math.erfc(abs(t) / math.sqrt(2))
    if df >= _NEARLY_NORMAL:  # Hill's transformation to a normal deviate
        squared = (df - 0.5) * math.log1p(t * t / df)
        return two_sided_p(math.sqrt(squared) * (1 + (squared + 3) / (48 * (df - 0.5) ** 2)), None)
    from scipy import special

    return 2 * float(special.stdtr(df, -abs(t)))


def f_test_p(f: float, extra: int, df: int) -> float:
    if extra == 1:
        return two_sided_p(math.sqrt(f), df)
    from scipy import special

    return float(special.fdtrc(extra, df, f))
