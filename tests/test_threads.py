"""Large kernels, whose rows are cut into chunks for threads."""

import large_models as large
import numpy as np
import pytest


@pytest.mark.parametrize("name", large.LIKELIHOODS)
def test_chunks_add_up_to_the_density_and_its_gradient(posterity, name):
    data = large.simulate()
    point, direction = np.random.default_rng(1).normal(0, 0.1, (2, large.DIMENSION))
    (found,) = posterity.logp(large.model(name), large.save(posterity.folder, data), [point])
    assert found["lp"] == pytest.approx(large.log_density(name, data, point), rel=1e-12)
    ahead, behind = (large.log_density(name, data, point + step * direction) for step in (1e-5, -1e-5))
    assert found["grad"] @ direction == pytest.approx((ahead - behind) / 2e-5, rel=1e-6)


@pytest.mark.parametrize(("name", "threads"), [("vectorised", 70), ("two kernels", 3), ("shifted rows", 5)])
def test_draws_do_not_depend_on_the_threads(posterity, name, threads):
    file = large.save(posterity.folder, large.simulate())
    one, many = (posterity.sample(large.model(name), file, *large.BRIEFLY, "--threads", n) for n in (1, threads))
    assert large.rows_of(one.folder) == large.rows_of(many.folder)


def test_other_methods_share_rows_too(posterity):
    file = large.save(posterity.folder, large.simulate(9000))
    one, three = (posterity.fit("optimize", large.model("loop"), file, "--threads", n) for n in (1, 3))
    assert one["converged"]
    assert large.rows_of(one.folder) == large.rows_of(three.folder)
