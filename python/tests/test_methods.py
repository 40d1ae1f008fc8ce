"""Each method, against the coin's closed forms, and the fits that come back."""

import doctest
import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import arviz_stats
import numpy as np
import pytest
from scipy import special, stats

import posterity

TRUTH = stats.beta(71, 49)
LOG_EVIDENCE = stats.betabinom(100, 10, 10).logpmf(61)
COMMAND = Path(posterity.__file__).parents[2] / "posterity"
pytestmark = pytest.mark.filterwarnings("error::posterity.PosterityWarning")


def test_the_manual_runs():
    page = Path(__file__).resolve().parents[2] / "docs" / "python.md"
    session = "\n".join(re.findall(r"(?s)```pycon\n(.*?)```", page.read_text()))
    examples = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert failed == 0 and attempted > 20


def test_every_command_has_its_method():
    commands = re.findall(r"(?m)^  (\w+)  ", subprocess.check_output([COMMAND, "--help"], text=True))
    assert "sample" in commands
    assert set(commands) <= {*dir(posterity), *dir(posterity.Model), *dir(posterity.Fit)}


def test_a_seed_gives_the_commands_draws(line):
    arguments = "sample line.stan --data line.json --seed 5 --chains 4 --draws 700 --init sigma=2 --json".split()
    theirs = json.loads(subprocess.check_output([COMMAND, *arguments]))
    fit = line.sample(seed=5, chains=4, draws=700, init={"sigma": 2})
    assert fit.summary()["variables"] == theirs["variables"]
    assert fit["rate"].shape == (4, 700)
    assert (fit["rate"] == posterity.load("line-fit")["rate"]).all()
    assert (fit["rate"] == posterity.from_cmdstan(*sorted(Path("line-fit").glob("*.csv")))["rate"]).all()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("sample", {}),
        ("sample", {"algorithm": "metropolis"}),
        ("sample", {"proposal_sd": 0.1}),
        ("laplace", {}),
        ("variational", {"family": "meanfield"}),
        ("variational", {"family": "pathfinder"}),
        ("exact", {}),
    ],
)
def test_draws(coin, method, options):
    theta = getattr(coin, method)(seed=1, **options)["theta"]
    assert (theta.mean(), theta.std()) == pytest.approx((TRUTH.mean(), TRUTH.std()), abs=0.008)


def test_estimates_and_evidence(coin):
    assert coin.optimize(seed=1)["theta"].item() == pytest.approx(70 / 118)
    assert coin.optimize(seed=1, mle=True)["theta"].item() == pytest.approx(0.61)
    assert coin.evidence()["log_evidence"] == pytest.approx(LOG_EVIDENCE)
    bridged = coin.sample(seed=1).evidence(method="bridge", seed=1)
    assert (bridged["method"], bridged["log_evidence"]) == ("bridge", pytest.approx(LOG_EVIDENCE, abs=0.02))


def test_logp(coin):
    x = np.linspace(-1, 1, 24).reshape(2, 12, 1)[:, ::2]
    theta = special.expit(x)
    lp, grad, constrained = coin.logp(x)
    assert lp == pytest.approx((TRUTH.logpdf(theta) + LOG_EVIDENCE + np.log(theta * (1 - theta)))[..., 0])
    assert grad == pytest.approx(71 - 120 * theta)
    assert constrained == pytest.approx(theta)
    assert coin.logp([0]).lp.shape == ()
    with pytest.raises(posterity.Error, match="dimension is 1"):
        coin.logp([0, 0])


def test_prediction(coin):
    fit = coin.sample(seed=1)
    assert coin.predict_prior(seed=1)["h"].mean() == pytest.approx(50, abs=1)
    assert fit.predict({"n": 1000}, seed=1)["h"].mean() == pytest.approx(1000 * TRUTH.mean(), abs=5)
    other = Path("coin.stan").read_text() + "generated quantities { real twice = 2 * theta; }"
    assert fit.predict(code=other, seed=1)["twice"] == pytest.approx(2 * fit["theta"])


def test_arrays_have_the_declared_shapes():
    code = """parameters { real p; } model { p ~ std_normal(); } generated quantities {
      array[2] matrix[2, 3] m; tuple(real, int) s = (0.5, 2); array[3] int k = {4, 5, 6}; complex_vector[2] z = [1 + 2i, 3 + 4i]';
      array[2] tuple(int, vector[3]) t = {(1, [1, 2, 3]'), (2, [4, 5, 6]')};
      for (a in 1:2) for (b in 1:2) for (c in 1:3) m[a, b, c] = 100 * a + 10 * b + c + p; }"""
    fit = posterity.Model(code=code).sample(seed=1, keep_warmup=True)
    a, b, c = np.ogrid[1:3, 1:3, 1:4]
    assert list(fit) == ["p", "m", "s.1", "s.2", "k", "z", "t.1", "t.2"]
    for read in fit.__getitem__, fit.warmup:
        assert np.allclose(read("m"), 100 * a + 10 * b + c + read("p")[..., None, None, None])
    assert fit["k"].dtype == np.int64 and (fit["k"] == [4, 5, 6]).all()
    assert fit["s.1"].shape == fit["p"].shape and (fit["s.2"] == 2).all()
    assert (fit["z"] == [1 + 2j, 3 + 4j]).all()
    assert (fit["t.1"] == [1, 2]).all() and (fit["t.2"] == [[1, 2, 3], [4, 5, 6]]).all()
    assert np.shares_memory(fit["m"], fit["m"]) and not fit["m"].flags.writeable
    with pytest.raises(KeyError, match="q is not among"):
        fit["q"]


def test_arviz_gets_all_it_needs_for_loo(line):
    fit = line.sample(seed=1)
    data = json.loads(Path("line.json").read_text())
    tree = fit.to_arviz(dims={"celsius": ["time"]}, coords={"time": data["seconds"]})
    mean = fit["start"][..., None] + fit["rate"][..., None] * data["seconds"]
    assert np.allclose(
        tree.log_likelihood["log_lik"], stats.norm.logpdf(data["celsius"], mean, fit["sigma"][..., None])
    )
    assert tree.posterior_predictive["celsius"].dims == ("chain", "draw", "time")
    assert tree.observed_data["celsius"].sel(time=10) == 22.4
    assert tree.sample_stats["diverging"].dtype == bool
    ours = posterity.compare([fit], seed=1)["models"][0]["elpd_loo"]
    assert "named" in repr(posterity.compare({"named": fit}, seed=1))
    assert arviz_stats.loo(tree).elpd == pytest.approx(ours, abs=0.05)


def test_notebook_display(line):
    fit = line.sample(seed=1)
    assert "seconds_to_boil" in fit._repr_html_() and "<img" in fit._repr_html_()
    assert "seconds_to_boil" in line.optimize(seed=1)._repr_html_()
    figure = fit.plot("trace", "rate", over=[line.laplace(seed=1)])
    assert ElementTree.fromstring(figure).tag.endswith("svg") and "rate" in figure and "sigma" not in figure
    assert "<svg" not in fit.report()._repr_html_() and "<svg" in fit.report()


def test_errors_and_warnings(coin, capsys):
    with pytest.raises(posterity.Error, match=r"model\.stan:1:\d+: error"):
        posterity.check(code="model { x ~ normal(0, 1); }")
    with pytest.raises(posterity.Error, match="as code="):
        posterity.Model("model { }")
    with pytest.raises(posterity.Error, match="chains must be"):
        coin.sample(chains=0)
    with pytest.raises(TypeError, match="iter_sampling"):
        coin.sample(iter_sampling=10)
    with pytest.raises(ValueError, match="one of meanfield"):
        coin.variational(family="normal")
    with pytest.warns(posterity.PosterityWarning, match="ESS") as caught:
        assert not coin.sample(seed=1, draws=10).converged
    assert caught[0].filename == __file__
    posterity.Model(code='transformed data { print("sum ", 1 + 1); }')
    assert capsys.readouterr().err == "sum 2\n"


def test_saving_loses_nothing(coin):
    first, second = coin.sample(seed=1), coin.sample(seed=2)
    first.save("fit")
    with pytest.raises(posterity.Error, match="fit"):
        second.save("fit")
    assert (posterity.load("fit")["theta"] == first["theta"]).all()
    second.save(Path("fit"), overwrite=True)
    assert (posterity.load("fit")["theta"] == second["theta"]).all()


def test_thinning_and_keeping(line):
    whole = line.sample(seed=1, draws=1000)
    part = line.sample(seed=1, draws=1000, thin=2, keep=["rate"], output="fit")
    assert list(part) == ["rate"] and part["rate"].shape == (8, 500) and np.isin(part["rate"], whole["rate"]).all()
    assert (posterity.load("fit")["rate"] == part["rate"]).all()
    with pytest.raises(posterity.Error, match="kept only some"):
        part.log_likelihood()
