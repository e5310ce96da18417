"""SciPy reads SCIPY_ARRAY_API when it is imported, so this runs in a process of its own."""

import warnings

import numpy as np
import smelt
from scipy import integrate, special, stats  # noqa: F401

warnings.simplefilter("error", smelt.InPlaceWarning)
x = np.random.default_rng(0).normal(size=(5, 40))
p = abs(x) * (x > -1)

for call in [
    "special.logsumexp(x), special.logsumexp(x, 1, p), special.softmax(x, 1)",
    "special.log_softmax(x, 0), special.erf(x), special.ndtr(x), special.expit(x)",
    "special.xlogy(p, p), special.rel_entr(p, abs(x))",
    "stats.zscore(x, 1), stats.zscore(x, None, ddof=1)",
    "stats.skew(x, 1), stats.skew(x, bias=False), stats.kurtosis(x, 1), stats.moment(x, 3)",
    "stats.skew(x[0]), stats.skew(np.log(x[0])), stats.zscore(x[0]), stats.entropy(p[0])",
    "stats.entropy(p, axis=1), stats.entropy(p, abs(x), 2)",
    "stats.gmean(abs(x), 1), stats.hmean(abs(x)), stats.sem(x), stats.variation(p, 1)",
    "stats.tmean(x, (-1, 1)), stats.circmean(x), stats.iqr(x)",
    "integrate.trapezoid(x), integrate.cumulative_trapezoid(x), integrate.simpson(x)",
]:
    found = smelt.jit(lambda x, p, call: eval(call))(x, p, call)
    for one, expected in zip(found, eval(call), strict=True):
        np.testing.assert_allclose(one, expected, 1e-12, 1e-14, err_msg=call, strict=True)
