"""The univariate distributions by their textbook formulas in mpmath, and the arguments at which to compare."""

from collections.abc import Callable
from dataclasses import dataclass, field

import mpmath as m
from mpmath import exp, gamma, log, mpf, ncdf, npdf, pi, sqrt

m.mp.dps = 70


@dataclass
class Family:
    """A case is the variate and then the parameters, each int or float as in Stan. Draws use the first case."""

    name: str
    density: Callable
    tails: Callable | None  # the chances of at most y and of more
    cases: list
    density_cases: list = field(default_factory=list)  # where the tails are too slow for mpmath
    functions: tuple = ("lcdf", "lccdf")

    @property
    def discrete(self):
        return isinstance(self.cases[0][0], int)


def mirrored(tails):
    return tails[::-1]


def gamma_density(y, a, b):
    return b**a * y ** (a - 1) * exp(-b * y) / gamma(a)


def gamma_tails(y, a, b):
    return m.gammainc(a, 0, b * y, regularized=True), m.gammainc(a, b * y, regularized=True)


def beta_density(y, a, b):
    return y ** (a - 1) * (1 - y) ** (b - 1) / m.beta(a, b)


def beta_tails(y, a, b):
    if y > (a + 1) / (a + b + 2):
        return mirrored(beta_tails(1 - y, b, a))
    below = beta_density(y, a, b) * y * (1 - y) / a * m.hyp2f1(a + b, 1, a + 1, y)
    return below, 1 - below


def student_density(y, nu, mu, sigma):
    return (1 + ((y - mu) / sigma) ** 2 / nu) ** (-(nu + 1) / 2) / (m.beta(nu / 2, 0.5) * sqrt(nu) * sigma)


def student_tails(y, nu, mu, sigma):
    z = (y - mu) / sigma
    if abs(z) < 1e-20:
        return odds_tails(exp(4 * z * student_density(0, nu, 0, 1)))  # the same to second order
    far = beta_tails(nu / (nu + z * z), nu / 2, mpf(0.5))[0] / 2
    return (far, 1 - far) if z < 0 else (1 - far, far)


def laplace_tails(z, tau):
    if z > 0:
        return mirrored(laplace_tails(-z, 1 - tau))
    below = tau * exp(2 * (1 - tau) * z)
    return below, 1 - below


def hazard_tails(hazard):
    return -m.expm1(-hazard), exp(-hazard)


def odds_tails(odds):
    return odds / (1 + odds), 1 / (1 + odds)


def normal_tails(z):
    return ncdf(z), ncdf(-z)


def lifted(y, mu, sigma, rate):
    return exp(rate * (mu - y) + (rate * sigma) ** 2 / 2) * ncdf((y - mu) / sigma - rate * sigma)


def exp_mod_normal_tails(y, mu, sigma, rate):
    below, above = normal_tails((y - mu) / sigma)
    return below - lifted(y, mu, sigma, rate), above + lifted(y, mu, sigma, rate)


def owens_t(h, a):
    if abs(a) > 1:
        return (
            m.sign(a) * (ncdf(h) + ncdf(abs(a) * h)) / 2
            - m.sign(a) * ncdf(h) * ncdf(abs(a) * h)
            - owens_t(a * h, 1 / a)
        )
    # Owen's series, in which rest is the chance that a Poisson count exceeds j.
    mass = exp(-h * h / 2)
    rest, total, j = 1 - mass, m.atan(a), 0
    while abs(rest * a ** (2 * j)) > 1000 * m.eps:
        total -= (-1) ** j * rest * a ** (2 * j + 1) / (2 * j + 1)
        j += 1
        mass *= h * h / 2 / j
        rest -= mass
    return total / (2 * pi)


def skew_normal_tails(y, xi, omega, alpha):
    z = (y - xi) / omega
    with m.workdps(70 + int(z * z * (1 + alpha * alpha) / 4)):
        shift = 2 * owens_t(z, alpha)
        return ncdf(z) - shift, ncdf(-z) + shift


def von_mises_tails(y, mu, kappa):
    """From the Fourier series, whose ratios of Bessel functions come from their continued fraction."""
    ratio, waves = 0, 0
    for j in range(80 + 3 * int(kappa), 0, -1):
        ratio = kappa / (2 * j + kappa * ratio)
        waves = ratio * (waves + (m.sin(j * (y - mu)) + m.sin(j * (pi + mu))) / j)
    below = (y + pi) / (2 * pi) + waves / pi
    return below, 1 - below


def summed(mass, first=lambda *parameters: 0, last=lambda *parameters: m.inf):
    def tails(n, *parameters):
        below = m.fsum(mass(mpf(k), *parameters) for k in range(int(first(*parameters)), int(n) + 1))
        if below < 1 - mpf(1e-25):
            return below, 1 - below
        end = min(n + 25, last(*parameters))
        return below, m.fsum(mass(mpf(k), *parameters) for k in range(int(n) + 1, int(end) + 1))

    return mass, tails


def binomial(n, trials, p):
    return m.binomial(trials, n) * p**n * (1 - p) ** (trials - n)


def poisson(n, rate):
    return rate**n * exp(-rate) / m.factorial(n)


def neg_binomial_2(n, mu, phi):
    return m.binomial(n + phi - 1, n) * (mu / (mu + phi)) ** n * (phi / (mu + phi)) ** phi


def inv_logit(x):
    return 1 / (1 + exp(-x))


def trials_of(trials, *others):
    return trials


LOCATED = [(0.4, -0.3, 1.7), (-2.0, 1.0, 0.5), (-80.0, 1.0, 0.2), (90.0, 1.0, 0.2), (3e6, 0.0, 2.0), (-3e6, 0.0, 2.0)]
CENTRE = [(1.5, 1.5, 2.0)]
SHAPED = [(1.3, 2.5, 1.5), (0.2, 0.4, 3.0), (1e-40, 9.0, 2.0), (4e4, 3.0, 2.0), (0.5, 1e-6, 1.0), (30.0, 1.0, 25.0)]
DEGREES = [(2.5, 4.0), (0.1, 0.7), (1e-6, 300.0), (5e3, 3.0), (2.1e3, 2e3)]
COUNTS = [(3, 4.2, 2.5), (0, 0.3, 0.2), (12, 1e-9, 3.0), (2, 900.0, 700.0), (1, 5.0, 1e-8)]
COUNTS += [(7, 9.0, phi) for phi in (999.0, 1001.0, 1e5, 1e9, 1e17)]
HUGE_COUNTS = [(2_000_000_000, 1.9e9, 3.0), (2_147_483_647, 2.1474e9, 1e17), (90_000, 9.1e4, 1e7)]

FAMILIES = [
    Family("std_normal", npdf, normal_tails, [(0.3,), (0.0,), (-7.9,), (8.1,), (-38.0,), (400.0,), (-1e9,)]),
    Family("normal", npdf, lambda y, mu, s: normal_tails((y - mu) / s), LOCATED + CENTRE),
    Family("student_t", student_density, student_tails,
           [(0.4, 3.5, -0.3, 1.7), (1.0, 3.0, 1.0, 2.5), (-1e30, 0.5, 0.0, 1.0), (1e6, 80.0, 1.0, 2.0),
            (-2.0, 2001.0, 0.0, 1.0), (2.5, 1e10, 0.0, 1.0), (-45.0, 1e17, 0.0, 1.0), (0.3, 1e-3, 0.0, 1.0)]),
    Family("cauchy", lambda y, mu, s: student_density(y, mpf(1), mu, s),
           lambda y, mu, s: (m.atan2(s, mu - y) / pi, m.atan2(s, y - mu) / pi), [*LOCATED, *CENTRE, (1e40, 0.0, 1.0)]),
    Family("double_exponential", lambda y, mu, s: exp(-abs(y - mu) / s) / (2 * s),
           lambda y, mu, s: laplace_tails((y - mu) / s, mpf(0.5)), LOCATED),
    Family("skew_double_exponential",
           lambda y, mu, s, t: 2 * t * (1 - t) / s * exp(-2 * (t - (y < mu)) * (y - mu) / s),
           lambda y, mu, s, t: laplace_tails((y - mu) / s, t), [(*case, 0.3) for case in LOCATED]),
    Family("logistic", lambda y, mu, s: m.sech((y - mu) / (2 * s)) ** 2 / (4 * s),
           lambda y, mu, s: odds_tails(exp((y - mu) / s)), LOCATED + CENTRE),
    Family("gumbel", lambda y, mu, b: exp((mu - y) / b - exp((mu - y) / b)) / b,
           lambda y, mu, b: mirrored(hazard_tails(exp((mu - y) / b))),
           [*LOCATED[:2], *LOCATED[3:5], (-30.0, 0.0, 1.0)]),
    Family("skew_normal", lambda y, xi, w, a: 2 * npdf(y, xi, w) * ncdf(a * (y - xi) / w), skew_normal_tails,
           [(0.4, -0.3, 1.7, 2.0), (1.0, 1.0, 2.0, -0.6), (-5.0, 0.0, 1.0, 3.0), (12.0, 0.0, 1.0, -0.5),
            (1e-3, 0.0, 1.0, 400.0), (-1.0, 0.5, 1.0, 0.0)], [(-300.0, 0.0, 1.0, 5.0)]),
    Family("exp_mod_normal", lambda y, mu, s, r: r * lifted(y, mu, s, r), exp_mod_normal_tails,
           [(*case, 0.8) for case in LOCATED] + [(0.7, 0.0, 1.0, 1e9), (0.7, 0.0, 1.0, 1e-9), (-3.0, 0.0, 1.0, 2e-4)]),
    Family("lognormal", lambda y, mu, s: npdf(log(y), mu, s) / y, lambda y, mu, s: normal_tails((log(y) - mu) / s),
           SHAPED),
    Family("exponential", lambda y, b: b * exp(-b * y), lambda y, b: hazard_tails(b * y), [*DEGREES, (1e-30, 2.0)]),
    Family("gamma", gamma_density, gamma_tails, [*SHAPED, (1.01, 2e4, 2e4)], [(1.000001, 1e12, 1e12)]),
    Family("inv_gamma", lambda y, a, b: gamma_density(1 / y, a, b) / y**2,
           lambda y, a, b: mirrored(gamma_tails(1 / y, a, b)), [*SHAPED[:2], *SHAPED[3:], (1e-5, 9.0, 2.0)],
           [(1.000001, 1e12, 1e12)]),
    Family("chi_square", lambda y, nu: gamma_density(y, nu / 2, mpf(0.5)), lambda y, nu: gamma_tails(y, nu / 2, 0.5),
           DEGREES, [(1.000001e12, 1e12)]),
    Family("inv_chi_square", lambda y, nu: gamma_density(1 / y, nu / 2, mpf(0.5)) / y**2,
           lambda y, nu: mirrored(gamma_tails(1 / y, nu / 2, 0.5)), DEGREES),
    Family("scaled_inv_chi_square", lambda y, nu, s: gamma_density(1 / y, nu / 2, nu * s * s / 2) / y**2,
           lambda y, nu, s: mirrored(gamma_tails(1 / y, nu / 2, nu * s * s / 2)), [*SHAPED[:2], *SHAPED[3:]],
           [(4.00001, 1e12, 2.0)]),
    Family("weibull", lambda y, a, s: a / y * (y / s) ** a * exp(-((y / s) ** a)),
           lambda y, a, s: hazard_tails((y / s) ** a), SHAPED),
    Family("frechet", lambda y, a, s: a / y * (s / y) ** a * exp(-((s / y) ** a)),
           lambda y, a, s: mirrored(hazard_tails((s / y) ** a)),
           [*SHAPED[:2], *SHAPED[3:], (1e40, 9.0, 2.0), (1e-3, 3.0, 2.0)]),
    Family("rayleigh", lambda y, s: y / s**2 * exp(-((y / s) ** 2) / 2), lambda y, s: hazard_tails((y / s) ** 2 / 2),
           [*DEGREES, (1e-200, 2.0)]),
    Family("loglogistic", lambda y, a, b: b / y * (y / a) ** b / (1 + (y / a) ** b) ** 2,
           lambda y, a, b: odds_tails((y / a) ** b), SHAPED, functions=("cdf",)),
    Family("pareto", lambda y, low, a: a / y * (low / y) ** a, lambda y, low, a: hazard_tails(a * log(y / low)),
           [(2.0, 1.5, 2.5), (1e80, 0.5, 9.0), (1.5 + 1e-12, 1.5, 2.0), (1.0 + 1e-9, 1.0, 1e9)]),
    Family("pareto_type_2", lambda y, mu, s, a: a / s * (1 + (y - mu) / s) ** (-a - 1),
           lambda y, mu, s, a: hazard_tails(a * m.log1p((y - mu) / s)),
           [(2.0, -1.0, 1.5, 2.5), (1e80, 0.0, 0.5, 9.0), (1e-20, 0.0, 1.5, 2.0), (2.0, 0.0, 1e15, 1e15)]),
    Family("uniform", lambda y, a, b: 1 / (b - a), lambda y, a, b: ((y - a) / (b - a), (b - y) / (b - a)),
           [(0.5, -1.0, 3.0), (1e-18, 0.0, 2.0), (-1e-18, -2.0, 0.0)]),
    Family("beta", beta_density, beta_tails,
           [(0.3, 2.5, 1.5), (0.9, 0.2, 0.4), (1e-50, 20.0, 3.0), (1 - 1e-12, 2.0, 60.0), (3e-15, 2.0, 1e15),
            (0.5, 1.0, 1.0), (0.4, 1e-7, 2.0), (0.26, 2e4, 6e4)], [(0.2500003, 1e12, 3e12)]),
    Family("beta_proportion", lambda y, mu, k: beta_density(y, mu * k, (1 - mu) * k),
           lambda y, mu, k: beta_tails(y, mu * k, (1 - mu) * k),
           [(0.3, 0.6, 4.0), (1e-9, 0.5, 900.0), (0.8, 0.1, 0.05)],
           [(0.2500003, 0.25, 1e12)]),
    Family("von_mises", lambda y, mu, k: exp(k * m.cos(y - mu)) / (2 * pi * m.besseli(0, k)), von_mises_tails,
           [(0.4, 1.0, 2.0), (2.0, 1.0, 0.01), (-3.0, 1.0, 3.0), (2.9, -2.0, 1.5), (-2.5, 0.0, 35.0), (1.0, 7.0, 4.0),
            (-1.0, -1.0, 1.0), (-2.5, -2.0, 5.0)], [(1.000001, 1.0, 1e12), (9.0, 0.0, 800.0)]),
    Family("bernoulli", *summed(lambda n, p: binomial(n, 1, p), last=lambda p: 1), [(0, 0.3), (0, 1e-30)],
           [(1, 0.3), (1, 1e-200)]),
    Family("bernoulli_logit", *summed(lambda n, a: inv_logit((2 * n - 1) * a)),
           [(0, 0.3), (1, 0.0), (1, -800.0), (0, 800.0), (1, 30.0)], functions=()),
    Family("binomial", *summed(binomial, last=trials_of),
           [(3, 10, 0.4), (0, 5, 0.9), (9, 10, 1e-40), (2, 5000, 0.6), (4, 2_000_000_000, 1e-9)],
           [(10, 10, 0.3), (0, 0, 0.3), (600_010_000, 2_000_000_000, 0.3)]),
    Family("binomial_logit", *summed(lambda n, trials, a: m.binomial(trials, n) * exp(n * a) / (1 + exp(a)) ** trials),
           [(3, 10, 0.4), (0, 5, 60.0), (5, 5, -800.0), (1_999_999_997, 2_000_000_000, 20.0),
            (1_000_010_000, 2_000_000_000, 0.0), (200_000, 900_000, 800.0)], functions=()),
    Family("beta_binomial",
           *summed(lambda n, trials, a, b: m.binomial(trials, n) * m.beta(n + a, trials - n + b) / m.beta(a, b),
           last=trials_of),
           [(3, 10, 2.5, 1.5), (0, 6, 0.2, 0.3), (9, 10, 0.5, 1e8), (3, 10, 2e16, 3e16), (2, 3000, 400.0, 3.0)],
           [(10, 10, 2.0, 3.0), (600_000_000, 2_000_000_000, 2.0, 3.0), (0, 50_000, 0.5, 1e6)]),
    Family("hypergeometric",
           *summed(lambda n, draws, a, b: m.binomial(a, n) * m.binomial(b, draws - n) / m.binomial(a + b, draws)),
           [(3, 12, 10, 20), (0, 0, 0, 0), (5, 9, 5, 4), (500_001_000, 1_000_000_000, 2_000_000_000, 2_000_000_000)],
           functions=()),
    Family("discrete_range", lambda n, a, b: 1 / (b - a + 1),
           lambda n, a, b: ((n - a + 1) / (b - a + 1), (b - n) / (b - a + 1)),
           [(2, -3, 6), (-3, -3, 6), (5, -2_147_483_647, 2_147_483_647)]),
    Family("poisson", *summed(poisson), [(3, 4.2), (0, 0.1), (20, 1e-20), (4, 5000.0)],
           [(2_147_483_647, 2.1474e9), (99_000, 1e5)]),
    Family("poisson_log", *summed(lambda n, a: poisson(n, exp(a))),
           [(3, 1.2), (0, -800.0), (5, -800.0), (2_147_483_647, 21.4875), (200_000, -800.0)], functions=()),
    Family("neg_binomial", *summed(lambda n, a, b: neg_binomial_2(n, a / b, a)),
           [(n, phi, phi / mu) for n, mu, phi in COUNTS], [(n, phi, phi / mu) for n, mu, phi in HUGE_COUNTS]),
    Family("neg_binomial_2", *summed(neg_binomial_2), COUNTS, HUGE_COUNTS),
    Family("neg_binomial_2_log", *summed(lambda n, eta, phi: neg_binomial_2(n, exp(eta), phi)),
           [(n, float(log(mu)), phi) for n, mu, phi in COUNTS + HUGE_COUNTS] + [(3, 800.0, 2.0), (3, -800.0, 2.0),
           (200_000, 800.0, 2.0)],
           functions=()),
    Family("beta_neg_binomial",
           *summed(lambda n, r, a, b: m.binomial(n + r - 1, n) * m.beta(a + r, b + n) / m.beta(a, b)),
           [(3, 4.0, 5.0, 2.5), (0, 0.3, 0.4, 0.6), (6, 2.0, 1e6, 1.0), (4, 3.0, 2e15, 3e15), (2, 300.0, 2.0, 500.0)],
           [(2_000_000_000, 2.0, 1.5, 3.0)]),
    Family("yule_simon", *summed(lambda n, a: a * m.beta(n, a + 1), first=lambda a: 1),
           [(3, 2.5), (1, 0.2), (4, 1e12), (5, 1e-9)], [(2_147_483_647, 1.5)]),
]  # fmt: skip
