"""What the MCMC driver decides by itself: how long to run, where to start, and what to tell the user."""

import numpy as np
import pytest

NORMAL = "parameters { real x; } model { x ~ normal(3, 2); } generated quantities { real y = normal_rng(x, 1); }"
# Trees of one step make a random walk, which is too slow for 500 draws.
SLOW = ["--max-depth", 1, "--target-acceptance", 0.99]


def test_an_open_run_keeps_going_and_discards_nothing(posterity):
    extended, fixed = (posterity.sample(NORMAL, None, *SLOW, *more) for more in ([], ["--draws", 500]))
    assert extended["converged"]
    assert not fixed["converged"]
    draws = extended.draws()
    rows = draws["x"].shape[1]
    assert rows > 500
    assert f"Kept going to {rows} draws" in " ".join(extended["notes"])
    for name, values in fixed.draws().items():
        np.testing.assert_array_equal(draws[name][:, :500], values)


def test_a_second_mode_is_found_and_reported_without_running_to_the_cap(posterity):
    fit = posterity.sample("parameters { real x; } model { target += fmax(-8 * (x + 3) ^ 2, -8 * (x - 4) ^ 2 - 3); }")
    assert not fit["converged"]
    assert set(np.round(fit.draws()["x"].mean(axis=1))) == {-3, 4}
    assert fit.draws()["x"].shape[1] == 2000
    assert "would not have closed the gap" in " ".join(fit["notes"])


def test_a_chain_walled_into_a_low_mode_stays_there_and_is_named(posterity):
    model = "parameters { real x; } model { target += x > 0 ? -(x - 900) ^ 2 : -(x + 900) ^ 2 - 100; }"
    fit = posterity.sample(model, None, "--chains", 2, "--init", "x=900", "--init", "x=-900", "--keep-warmup")
    assert not fit["converged"]
    assert fit["draws"] == 500
    assert "Chain 2 stayed" in " ".join(fit["notes"])
    x, lp = (fit.draws()[name][1] for name in ("x", "lp__"))
    np.testing.assert_allclose(lp, -((x + 900) ** 2) - 100)


def test_keeping_the_warmup_changes_no_draw(posterity):
    options = ["--warmup", 37, "--draws", 30, "--chains", 3]
    kept, plain = (posterity.sample(NORMAL, None, *options, *more).draws() for more in (["--keep-warmup"], []))
    for name, values in plain.items():
        np.testing.assert_array_equal(kept[name][:, 37:], values)
    noise = kept["y"] - kept["x"]
    assert np.unique(noise.round(10)).size == noise.size
    assert np.unique(plain["stepsize__"]).size == 1


def test_lp_keeps_every_constant(posterity):
    draws = posterity.sample(NORMAL, None, "--draws", 10).draws()
    np.testing.assert_allclose(draws["lp__"], -((draws["x"] - 3) ** 2) / 8 - np.log(2 * np.sqrt(2 * np.pi)))


def test_a_model_without_parameters_runs_its_generated_quantities(posterity):
    fit = posterity.sample("generated quantities { real y = normal_rng(5, 2); }")
    y = fit.draws()["y"]
    assert y.shape == (8, 500)
    assert np.unique(y).size == y.size
    assert y.mean() == pytest.approx(5, abs=4.5 * 2 / np.sqrt(y.size))


def test_rejected_generated_quantities_are_counted(posterity):
    model = """
    parameters { real x; } model { x ~ normal(0, 1); }
    generated quantities { real y = x; if (x > 0) reject("up"); }
    """
    fit = posterity.sample(model, None, "--chains", 3, "--draws", 33, "--keep-warmup", "--warmup", 50)
    x, y = (fit.draws()[name][:, 50:] for name in "xy")
    np.testing.assert_array_equal(np.isnan(y), x > 0)
    assert f"NaN in {(x > 0).sum()} of 99 draws" in " ".join(fit["notes"])


def test_a_model_that_cannot_start_says_why_once(posterity):
    message = posterity.refusal("parameters { real x; }\nmodel { x ~ normal(0, -1 - x ^ 2); }")
    assert "no point to start from" in message
    assert message.count("model.stan:2:") == 1
