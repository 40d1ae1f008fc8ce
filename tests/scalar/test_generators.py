"""Each generator against its distribution's cdf."""

import math

import mpmath as m
import numpy as np
import pytest
from families import FAMILIES
from probes import call
from scipy import stats

ROWS, DRAWS = 20, 500
LEVELS = (0.002, 0.02, 0.15, 0.5, 0.85, 0.98, 0.998)

# Parameters that take other paths through the generators.
OTHERS = [
    ("gamma", (0.02, 2.0), stats.gamma(0.02, scale=0.5)),
    ("gamma", (1e12, 2.0), stats.norm(5e11, 5e5)),
    ("beta", (0.02, 2.0), stats.beta(0.02, 2)),
    ("student_t", (0.3, 0.0, 1.0), stats.t(0.3)),
    ("von_mises", (0.0, 0.0), stats.uniform(-math.pi, 2 * math.pi)),
    ("von_mises", (0.0, 1e14), stats.norm(0, 1e-7)),
    ("poisson", (47.0,), stats.poisson(47)),
    ("poisson", (50.5,), stats.poisson(50.5)),
    ("poisson", (1e9,), stats.norm(1e9, 1e9**0.5)),
    ("binomial", (200, 0.7), stats.binom(200, 0.7)),
    ("binomial", (2_000_000_000, 0.5), stats.norm(1e9, 5e8**0.5)),
    ("hypergeometric", (700, 900, 1500), stats.hypergeom(2400, 900, 700)),
    ("neg_binomial_2", (6.0, 1e17), stats.poisson(6)),
    ("discrete_range", (-2_000_000_000, 2_000_000_000), stats.uniform(-2e9, 4e9)),
]


def family_cdf(family):
    return lambda y: float(family.tails(m.mpf(y), *map(m.mpf, family.cases[0][1:]))[0])


ENTRIES = [(f.name, f.cases[0][1:], family_cdf(f)) for f in FAMILIES if f.name != "binomial_logit"]
ENTRIES += [(name, parameters, reference.cdf) for name, parameters, reference in OTHERS]


@pytest.mark.parametrize(("name", "parameters", "cdf"), ENTRIES, ids=[f"{entry[0]}{entry[1]}" for entry in ENTRIES])
def test_draws_follow_the_cdf(posterity, name, parameters, cdf):
    one = call(name + "_rng", [repr(x) for x in parameters])
    many = call(name + "_rng", [f"rep_array({x!r}, {ROWS})" for x in parameters])
    if name in ("std_normal", "hypergeometric"):
        many = "{" + ", ".join([one] * ROWS) + "}"
    model = f"generated quantities {{ real y = {one}; array[{ROWS}] real ys = {many}; }}"
    draws = posterity.sample(model, None, "--chains", 1, "--draws", DRAWS).draws()
    values = np.concatenate([column for title, column in draws.items() if title.startswith("y")])
    for cut in set(np.quantile(values, LEVELS, method="lower")):
        chance = min(cdf(cut), 1)
        for sample in (values, values[0]):
            count = (sample <= cut).sum()
            assert stats.binom.cdf(count, sample.size, chance) > 1e-6, cut
            assert stats.binom.sf(count - 1, sample.size, chance) > 1e-6, cut
    # The elements of one call must be separate draws.
    assert abs(stats.spearmanr(values[1], values[2])[0]) < 4.5 / math.sqrt(DRAWS)
