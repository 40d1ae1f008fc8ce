"""Stan's scalar functions in mpmath, each with the arguments at which to compare."""

import mpmath as m
from families import beta_tails, gamma_tails, inv_logit, owens_t
from mpmath import exp, log, mpf, pi, sqrt


def normal_log_quantile(log_p):
    if log_p > -0.5:
        return -normal_log_quantile(log(-m.expm1(log_p)))
    z = -sqrt(-2 * log_p)
    for _ in range(12):
        z -= (log(m.ncdf(z)) - log_p) * m.ncdf(z) / m.npdf(z)
    return z


def normal_quantile(p):
    return normal_log_quantile(log(p))


def beta_quantile(a, b, p):
    x = a / (a + b)
    for _ in range(14):
        below = beta_tails(x, a, b)[0]
        x *= exp((log(p) - log(below)) * below * m.beta(a, b) / (x**a * (1 - x) ** (b - 1)))
    return x


def wiener_terms(t, a, w, drift, spread=0):
    """The terms of the density's large-time series, and the rates at which they decay without a spread of drifts."""
    w = 1 - w
    stretch = 1 + spread**2 * t
    lead = pi / a**2 / sqrt(stretch) * exp(((spread * a * w) ** 2 + 2 * a * drift * w - drift**2 * t) / (2 * stretch))
    for k in range(1, int(7 * a / sqrt(t)) + 3):
        rate = (k * pi / a) ** 2 / 2
        yield lead * k * m.sinpi(k * w) * exp(-rate * t), rate + drift**2 / 2


def wiener_density(y, a, delay, w, drift, spread=0):
    return m.fsum(term for term, _ in wiener_terms(y - delay, a, w, drift, spread))


def wiener_after(y, a, delay, w, drift):
    return m.fsum(term / rate for term, rate in wiener_terms(y - delay, a, w, drift))


def wiener_before(y, a, delay, w, drift):
    return m.expm1(-2 * drift * a * w) / m.expm1(-2 * drift * a) - wiener_after(y, a, delay, w, drift)


ANY = [0.7, -1.3, 0.0, 1e-9, 25.0]
UNIT = [0.3, -0.999, 0.0, 1e-9]
POSITIVE = [0.7, 8.0, 1e-30, 1e30]
CHANCES = [0.3, 0.5, 1e-200, 1 - 1e-12]
WIDE = [0.7, 0.0, -40.0, 40.0, -800.0, 800.0]
PAIRS = [(1.5, 0.7), (-2.0, 3.5), (0.0, 2.0), (4.5, -1.25)]
SHAPES = [(1.5, 0.7), (3.0, 3.0), (1e-12, 5.0), (1e17, 2.5), (2e9, 3e9), (999.5, 1000.5)]
GAMMAS = [(2.5, 1.0), (0.1, 9.0), (50.0, 1e-3), (3.0, 500.0), (1e-7, 0.3), (2e4, 2.01e4)]
BESSELS = [(0, 0.7), (1, 3.0), (-3, 2.0), (5, 40.0)]
PASSAGES = [
    (0.9, 1.5, 0.3, 0.4, 0.8),
    (0.32, 1.5, 0.3, 0.4, -2.0),
    (1.1, 1.5, 0.3, 0.95, 3.0),
    (60.0, 1.0, 0.2, 0.5, 1.0),
]

FUNCTIONS = [
    *[(name, getattr(m, name), ANY) for name in ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh")],
    *[(name, getattr(m, name), ANY) for name in ("erf", "erfc", "expm1", "exp")],
    *[(name, getattr(m, name), UNIT) for name in ("asin", "acos", "atanh", "log1p")],
    *[(name, getattr(m, name), POSITIVE) for name in ("cbrt", "log10", "sqrt", "log", "digamma")],
    ("acosh", m.acosh, [1.001, 3.0, 1e200]),
    ("log2", lambda x: log(x, 2), POSITIVE),
    ("exp2", lambda x: 2**x, ANY),
    ("inv", lambda x: 1 / x, POSITIVE),
    ("inv_sqrt", lambda x: 1 / sqrt(x), POSITIVE),
    ("inv_square", lambda x: x**-2, POSITIVE),
    ("tgamma", m.gamma, [0.3, 6.0, -2.5, 150.0]),
    ("lgamma", lambda x: log(abs(m.gamma(x))), [*POSITIVE, -2.5]),
    ("trigamma", lambda x: m.psi(1, x), [0.3, 45.0, -2.3]),
    ("log1m", lambda x: m.log1p(-x), UNIT),
    ("log1m_exp", lambda x: log(-m.expm1(x)), [-0.5, -2.0, -1e-30, -50.0]),
    ("logit", lambda p: log(p / (1 - p)), CHANCES),
    ("log_inv_logit", lambda x: log(inv_logit(x)), WIDE),
    ("log1m_inv_logit", lambda x: log(inv_logit(-x)), WIDE),
    ("inv_cloglog", lambda x: -m.expm1(-exp(min(x, 50))), WIDE),
    ("Phi", m.ncdf, [0.7, 0.0, -30.0, 7.0]),
    ("Phi_approx", lambda x: inv_logit(mpf("0.07056") * x**3 + mpf("1.5976") * x), ANY),
    ("inv_Phi", normal_quantile, CHANCES),
    ("std_normal_qf", normal_quantile, CHANCES[:1]),
    ("std_normal_log_qf", normal_log_quantile, [-0.1, -3.0, -1e-20, -699.0, -701.0, -1e9]),
    ("inv_erfc", lambda p: -normal_quantile(p / 2) / sqrt(2), [0.3, 1.0, 1.9, 1e-200]),
    ("lambert_w0", m.lambertw, [0.0, -0.36, 2.0, 1e200]),
    ("lambert_wm1", lambda x: m.lambertw(x, -1).real, [-0.36, -0.1, -1e-200]),
    ("step", lambda x: mpf(x >= 0), [0.5, -0.5]),
    ("atan2", m.atan2, PAIRS),
    ("hypot", m.hypot, [*PAIRS, (3e200, 4e200)]),
    ("fdim", lambda x, y: max(x - y, 0), PAIRS),
    ("fmod", lambda x, y: x - y * int(x / y), PAIRS),
    ("fma", lambda x, y, z: x * y + z, [(1.5, -2.0, 0.25)]),
    ("ldexp", lambda x, n: x * 2**n, [(1.5, 3), (-0.3, -20)]),
    ("lmultiply", lambda x, y: x * log(y), [(1.5, 0.7), (0.0, 2.0)]),
    ("log_diff_exp", lambda x, y: log(exp(x) - exp(y)), [(1.5, 0.7), (900.0, 899.0), (-900.0, -2000.0), (1e-20, 0.0)]),
    ("log_inv_logit_diff", lambda x, y: log(inv_logit(-y) - inv_logit(-x)),
     [(1.5, 0.7), (900.0, 899.0), (-50.0, -60.0)]),
    ("log_mix", lambda p, a, b: log(p * exp(a) + (1 - p) * exp(b)),
     [(0.3, -1.0, -2.0), (1e-30, 900.0, 0.0), (0.5, 1.0, 1.0)]),
    ("binary_log_loss", lambda y, p: -log(p if y else 1 - p), [(0, 0.3), (1, 0.3)]),
    ("beta", m.beta, SHAPES[:2]),
    ("lbeta", lambda a, b: log(m.beta(a, b)), SHAPES),
    ("lchoose", lambda n, k: log(m.binomial(n, k)), [(7.5, 2.25), (5.0, 0.0), (1e17, 3.0), (4e9, 1e9), (2e9, 2e9 - 1)]),
    ("lmgamma", lambda k, x: k * (k - 1) / 4 * log(pi) + m.fsum(m.loggamma(x - j / 2) for j in range(int(k))),
     [(1, 0.3), (4, 2.75)]),
    ("rising_factorial", m.rf, [(2.5, 4), (-2.0, 5), (3.0, 0), (1e17, 2)]),
    ("falling_factorial", m.ff, [(2.5, 4), (2.0, 5), (3.0, 0), (1e17, 2)]),
    ("log_rising_factorial", lambda x, n: log(m.rf(x, n)), [*SHAPES, (1e12, -2.0)]),
    ("log_falling_factorial", lambda x, n: log(m.ff(x, n)), [(7.5, 2.25), (1e17, 3.0), (2e9, 2e9)]),
    ("gamma_p", lambda a, x: gamma_tails(x, a, 1)[0], GAMMAS),
    ("gamma_q", lambda a, x: gamma_tails(x, a, 1)[1], GAMMAS),
    ("inc_beta", lambda a, b, x: beta_tails(x, a, b)[0], [(2.5, 1.5, 0.3), (0.2, 4.0, 0.9), (30.0, 2.0, 1e-5)]),
    ("inv_inc_beta", beta_quantile, [(2.5, 1.5, 0.3), (0.5, 4.0, 0.8), (30.0, 2.0, 1e-40)]),
    ("owens_t", owens_t, PAIRS),
    ("bessel_first_kind", m.besselj, [*BESSELS, (1, 0.0), (3, -2.0)]),
    ("bessel_second_kind", m.bessely, BESSELS[:3]),
    ("modified_bessel_first_kind", m.besseli, [*BESSELS, (1, 0.0), (3, -2.0)]),
    ("modified_bessel_second_kind", m.besselk, BESSELS[:3]),
    ("log_modified_bessel_first_kind", lambda v, x: log(m.besseli(v, x)),
     [(0.5, 0.7), (2.5, 35.0), (2.5, 37.0), (300.0, 1e-3), (150.0, 900.0), (3.0, 1e9)]),
    ("hypergeometric_1F0", lambda a, z: (1 - z) ** -a, [(2.5, 0.3), (-1.5, -0.9)]),
    ("hypergeometric_2F1", m.hyp2f1,
     [(1.5, 0.7, 2.25, 0.4), (1.5, 0.7, 2.25, -9.0), (-3.0, 1.2, 2.5, 0.6), (-4.5, 1.2, 6.0, 0.7),
     (1.5, 0.7, -2.25, 0.0)]),
    ("wiener_lpdf", lambda *x: log(wiener_density(*x)), PASSAGES),
    ("wiener_lpdf", lambda *x: log(wiener_density(*x)), [(*case, 0.7) for case in PASSAGES]),
    ("wiener_lcdf_unnorm", lambda *x: log(wiener_before(*x)), PASSAGES),
    ("wiener_lccdf_unnorm", lambda *x: log(wiener_after(*x)), PASSAGES),
]  # fmt: skip
