"""Whole models against CmdStan 2.39: density, gradient, transformed parameters and generated quantities.

ask_cmdstan.py made answers.json. For each model, data set and point it holds the log density, and then the digests
(see cases.py) of the gradient and of the output columns.
"""

import json

import cases
import numpy as np
import pytest

ANSWERS = json.loads(cases.ANSWERS.read_text())
TOLERANCES = {
    "dosing_odes": 1e-7,  # both sides solve only to a tolerance
    "truncated_reals": 1e-6,  # CmdStan approximates the derivative of the normal log cdf
}


@pytest.mark.parametrize("shape", cases.SHAPES)
@pytest.mark.parametrize("model", sorted(cases.FOLDER.glob("*.stan")), ids=lambda path: path.stem)
def test_agrees_with_cmdstan(posterity, model, shape):
    answers = ANSWERS[f"{model.stem} {shape}"]
    tolerance = TOLERANCES.get(model.stem, 1e-9)
    found = posterity.logp(model, cases.data(shape), cases.points(answers[0][1]), "--all")
    for point, answer in zip(found, answers, strict=True):
        assert point["lp"] == pytest.approx(answer[0], rel=tolerance)
        for name, expected in zip(("grad", "constrained"), np.split(np.array(answer[1:]), 2), strict=True):
            count, weighted, norm, kinds = cases.digest(point[name])
            assert (count, kinds) == pytest.approx((expected[0], expected[3])), name
            assert (weighted, norm) == pytest.approx(tuple(expected[1:3]), abs=tolerance * expected[2]), name
