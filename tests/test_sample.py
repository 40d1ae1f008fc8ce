"""What `sample` reports: the posterior, the summary and the verdict."""

import re

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

NORMAL = "parameters { real x; } model { x ~ normal(0, 1); }"


def test_the_coin_is_beta_71_49(posterity, examples):
    fit = posterity.sample(examples / "coin.stan", examples / "coin.json")
    theta, exact = fit.variables["theta"], stats.beta(71, 49)
    assert fit["converged"]
    assert fit.draws()["theta"].shape == (8, 500)
    assert theta["mean"] == pytest.approx(exact.mean(), abs=4 * theta["mcse"])
    assert theta["sd"] == pytest.approx(exact.std(), rel=0.08)
    assert [theta["q5"], theta["q50"], theta["q95"]] == pytest.approx(exact.ppf([0.05, 0.5, 0.95]), abs=0.01)


@pytest.mark.parametrize("name", ["line", "seeds"])
def test_examples_converge(posterity, examples, name):
    assert posterity.sample(examples / f"{name}.stan", examples / f"{name}.json")["converged"]


@pytest.mark.parametrize(
    "options",
    [[], ["--chains", 3, "--draws", 101], ["--chains", 2, "--draws", 7], ["--max-depth", 1, "--draws", 1500]],
    ids=["default", "odd", "short", "slow"],
)
def test_summary_agrees_with_arviz(posterity, options):
    model = """
    parameters { real x; real y; }
    model { x ~ normal(0, 1); y ~ normal(x, 0.05); }
    generated quantities { real skewed = exp(3 * x); int positive = x > 0; int count = poisson_rng(2); }
    """
    fit = posterity.sample(model, None, *options)
    draws = fit.draws()
    assert list(fit.variables) == ["x", "y", "skewed", "positive", "count"]
    for name, summary in fit.variables.items():
        x = draws[name]
        with np.errstate(invalid="ignore"):
            expected = {
                "mean": x.mean(),
                "sd": x.std(ddof=1),
                **dict(zip(["q5", "q50", "q95"], np.quantile(x, [0.05, 0.5, 0.95]), strict=True)),
                "mcse": float(array_stats.mcse(x)),
                "ess_bulk": float(array_stats.ess(x, method="bulk")),
                "ess_tail": float(array_stats.ess(x, method="tail", prob=(0.05, 0.95))),
                "rhat": float(array_stats.rhat(x)),
            }
        assert summary == pytest.approx(expected, rel=1e-8), name


def test_the_table_shows_the_same_figures(posterity):
    model = "parameters { real x; } model { x ~ normal(0, 1); } generated quantities { real tiny = 1e-9 * (x + 5); }"
    fit = posterity.sample(model)
    lines = posterity.run("sample", "model.stan", "--seed", 1).stdout.splitlines()
    assert lines[0].split() == ["mean", "mcse", "sd", "5%", "50%", "95%", "ess_bulk", "ess_tail", "rhat"]
    for line, (name, summary) in zip(lines[1:3], fit.variables.items(), strict=True):
        label, *figures, _histogram = line.split()
        assert label == name
        assert [float(f) for f in figures] == pytest.approx(list(summary.values()), rel=1e-3, abs=summary["sd"] / 50)
    assert any(line.startswith("The chains converged") for line in lines)


def test_a_seed_gives_the_same_draws_at_any_thread_count(posterity):
    model = """
    parameters { vector[30] x; } model { x ~ student_t(5, 0, 1); }
    generated quantities { real y = normal_rng(x[1], 1); }
    """
    one, three = (posterity.sample(model, None, "--threads", n, "--chains", 11, "--draws", 100) for n in (1, 3))
    other = posterity.sample(model, None, "--chains", 11, "--draws", 100, "--seed", 2)
    np.testing.assert_equal(one.draws(), three.draws())
    assert one.variables == three.variables != other.variables


def test_constants_raise_no_alarm(posterity):
    model = """
    parameters { corr_matrix[2] R; simplex[3] p; simplex[1] whole; }
    transformed parameters { real total = sum(p); }
    model { R ~ lkj_corr(3); }
    generated quantities { int sure = p[1] > 0; real unset; }
    """
    fit = posterity.sample(model)
    assert fit["converged"]
    assert fit.variables["R[1,1]"]["mean"] == pytest.approx(1)
    assert fit.variables["sure"]["rhat"] is None
    assert fit.variables["unset"]["mean"] is None
    assert "NaN or infinite in unset" in fit["verdict"]


def test_the_advice_for_too_few_draws_works(posterity):
    short = posterity.sample(NORMAL, None, "--draws", 40)
    assert not short["converged"]
    assert "too few effective draws of x" in short["verdict"]
    assert posterity.sample(NORMAL, None, "--draws", re.search(r"--draws (\d+)", short["verdict"])[1])["converged"]
    assert not posterity.sample(NORMAL, None, "--draws", 1)["converged"]


def test_divergences_are_counted(posterity):
    fit = posterity.sample('parameters { real x; } model { x ~ normal(3, 1); if (x > 3.5) reject("wall"); }')
    assert not fit["converged"]
    assert fit["divergences"] == fit.draws()["divergent__"].sum() > 0
    assert f"{fit['divergences']} of " in fit["verdict"]


def test_a_folded_array_still_shows_its_worst_element(posterity):
    model = """
    parameters { vector[60] x; }
    model {
      x[1:36] ~ normal(0, 1);
      x[38:60] ~ normal(0, 1);
      target += -square(square(x[37]) - 9);
    }
    """
    low, high = (posterity.write(f"{side}.json", {"x": [side] * 60}) for side in (-3, 3))
    arguments = ["sample", *posterity.inputs(model), "--seed", 1, "--draws", 500, "--init", low, "--init", high]
    table = posterity.run(*arguments).stdout
    assert re.search(r"^x\[37\] .* !$", table, re.MULTILINE)
    assert "x[36]" not in table
    assert "more of x" in table
    assert "several modes" in " ".join(table.split())
    assert len(re.findall(r"^x\[\d+\] ", posterity.run(*arguments, "--all").stdout, re.MULTILINE)) == 60


def test_a_repeated_name_starts_the_next_chain(posterity):
    model = "parameters { real x; vector[2] y; } model { target += -square(square(x) - 9) - dot_self(square(y) - 9); }"
    starts = ["--init", "x=3", "--init", "y=[3, -3]", "--init", "x = -3", "--init", "y=[-3,-3]"]
    draws = posterity.sample(model, None, "--chains", 4, "--draws", 20, *starts).draws()
    signs = [np.sign(draws[name].mean(axis=1)).tolist() for name in ("x", "y.1", "y.2")]
    assert signs == [[1, -1, 1, -1], [1, -1, 1, -1], [-1, -1, -1, -1]]
