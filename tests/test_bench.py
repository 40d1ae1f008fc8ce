"""The race, against a stand-in for a peer. Nothing here depends on how fast anything is."""

import math
from dataclasses import replace

import pytest

from bench import growth, methods, race, simulate
from bench.posterity import Posterity


class Peer(Posterity):
    """Posterity again, with set times and a gradient that may be off."""

    def __init__(self, binary, time, factor=1):
        super().__init__(binary)
        self.time, self.factor = time, factor

    def gradient(self, case, points):
        gradient = super().gradient(case, points)
        return replace(gradient, nanoseconds=self.time, at_first_point=self.factor * gradient.at_first_point)

    def sample(self, case, seed, folder):
        return replace(super().sample(case, seed, folder), seconds=self.time)


def test_every_model_runs_on_its_data(posterity):
    simulate.lay_out(posterity.folder)
    cases = race.find_cases(posterity.folder, [])
    assert len(cases) == 13
    for case in cases:
        assert '"valid": true' in posterity.run("check", case.model, "--data", case.data, "--json").stdout


def test_ratios_favour_the_faster(posterity, examples, monkeypatch, capsys):
    monkeypatch.setattr(race, "GRADIENT_ROUNDS", 1)
    case = race.Case("coin", examples / "coin.stan", examples / "coin.json")
    scores = race.race(Peer(posterity.binary, 1), [Peer(posterity.binary, 4)], case, seeds=1)
    assert race.ratios(*scores) == pytest.approx((4, 4))
    scores = race.race(Peer(posterity.binary, 1), [Peer(posterity.binary, 1, factor=1.01)], case, seeds=1)
    assert all(map(math.isnan, race.ratios(*scores)))
    assert "gradient differs" in capsys.readouterr().out


def test_methods_are_scored_against_known_moments(posterity, examples):
    case = race.Case("coin", examples / "coin.stan", examples / "coin.json")
    commands = methods.our_commands(Posterity(posterity.binary), case, methods.METHODS["variational"], 1)
    right, wrong = (methods.run_once(commands, {"theta": (mean, 0.0447)}, lambda: 0) for mean in (0.5917, 0.547))
    assert (right.mean_error, right.sd_error, wrong.mean_error) == pytest.approx((0, 0, 1), abs=0.1)
    assert methods.is_closer(right, methods.Score()) and not methods.is_closer(wrong, right)


def test_every_shape_runs_its_methods(posterity, tmp_path):
    data, ours = growth.simulate(100), Posterity(posterity.binary)
    for model in growth.SHAPES.glob("*.stan"):
        case = growth.lay_out(model, data, tmp_path / model.stem)
        for method in growth.CHOSEN.get(model.stem, "check").split():
            growth.prepare(ours, case, method)
            posterity.run(*growth.command_for(ours, case, method)[1:])
