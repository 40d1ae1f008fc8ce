"""Stopping a run, taking it up again, and limiting what it saves."""

import json
import os
import resource
import signal
import subprocess

import cmdstanpy
import numpy as np
import pytest
from conftest import ENVIRONMENT

# Each draw prints a line, and a full pipe holds the run up. So the tests, not the clock, say how far it gets.
CHATTER = 'print("' + "." * 250 + '");'
MODELS = {
    "dense metric": (
        """transformed data { real shift = normal_rng(0, 1); }
        parameters { real a, b; } model { a ~ normal(shift, 1); b ~ normal(a, 0.05); }
        generated quantities { real z = normal_rng(a, 1); CHATTER if (a > shift + 2) reject("far"); }""",
        ["--draws", 300, "--keep-warmup", "--warmup", 60, "--init", "a=0.1", "--init", "a=0.2", "--chains", 5],
    ),
    "non-centred and extended": (
        """parameters { real s; vector[4] x; } model { s ~ normal(0, 3); x ~ normal(0, exp(s / 2)); }
        generated quantities { CHATTER }""",
        ["--chains", 1],
    ),
    "thinned walk": (
        """parameters { vector[2] x; } model { x ~ normal(0, 1); }
        generated quantities { real z = normal_rng(0, 1); CHATTER }""",
        ["--algorithm", "metropolis", "--thin", 3, "--keep", "z", "--draws", 2000, "--chains", 2],
    ),
    "own proposal": (
        """functions { real hop_rng(real x) { return normal_rng(x + 0.1, 1); }
                       real hop_lpdf(real to, real x) { return normal_lpdf(to | x + 0.1, 1); } }
        parameters { real<lower=0> x; } model { x ~ exponential(1); }
        generated quantities { real z = normal_rng(x, 1); CHATTER }""",
        ["--proposal", "hop", "--thin", 3, "--keep", "z", "--draws", 2000, "--chains", 2, "--warmup", 0],
    ),
    "gibbs": (
        """parameters { real x; int<lower=0, upper=3> k; }
        model { x ~ normal(k, 1); if (x > 1000) fatal_error("far"); } generated quantities { CHATTER }""",
        ["--draws", 600, "--chains", 2],
    ),
    "no parameters": (
        "generated quantities { real z = normal_rng(0, 1); CHATTER }",
        ["--draws", 1500, "--chains", 1],
    ),
}
OFTEN = ["--checkpoint", 1e-9, "--seed", 1]
PLAIN = """
parameters { vector[2] x; real<lower=0> s; }
model { x ~ normal(0, 1); s ~ exponential(1); }
generated quantities { real z = normal_rng(s, 1); real xs = sum(x); }
"""


def stop(posterity, arguments, lines, number):
    """Sends the signal once the model has printed that many lines, and returns stdout."""
    command = [posterity.binary, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pipesize": 4096}
    with subprocess.Popen(command, cwd=posterity.folder, env=ENVIRONMENT, text=True, **pipes) as process:
        try:
            for _ in range(lines):
                assert process.stderr.readline()
            process.send_signal(signal.SIGSTOP)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.06)  # the run looks for Ctrl-C twenty times a second
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
            shown = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == -number
    return shown


def rows(folder):
    chains = sorted(folder.glob("chain-*.csv"))
    return [[line for line in chain.read_text().splitlines() if not line.startswith("#")] for chain in chains]


def unbroken(posterity, name):
    """The arguments of a run, its report and how many lines it printed. Its folder is "whole"."""
    model, options = MODELS[name]
    arguments = ["sample", posterity.write("named.stan", model.replace("CHATTER", CHATTER)), *options]
    done = posterity.run(*arguments, "--seed", 1, "--json", "--output", "whole")
    return [*arguments, *OFTEN], json.loads(done.stdout), done.stderr.count("\n")


def check_resumed(posterity, report):
    """Returns how many lines the resumed run printed."""
    folder, whole = posterity.folder / "named-fit", posterity.folder / "whole"
    done = posterity.run("resume", folder, "--json", "--threads", 1)
    assert rows(folder) == rows(whole)
    assert {**json.loads(done.stdout), "output": "whole"} == report
    assert sorted(os.listdir(folder)) == sorted(os.listdir(whole))
    assert "# model = named_model" in (folder / "chain-1.csv").read_text()
    return done.stderr.count("\n")


@pytest.mark.parametrize("name", MODELS)
def test_a_killed_run_resumes_to_the_same_draws_without_starting_over(posterity, name):
    arguments, report, lines = unbroken(posterity, name)
    stop(posterity, arguments, lines - 200, signal.SIGKILL)
    (posterity.folder / "named.stan").unlink()
    assert check_resumed(posterity, report) < 0.7 * lines
    assert name != "gibbs" or "Gibbs" in report["notes"][0]
    assert name != "non-centred and extended" or (report["draws"] > 500 and "non-centred" in str(report["notes"]))


@pytest.mark.parametrize("name", ["thinned walk", "own proposal"])
def test_ctrl_c_leaves_a_fit_of_the_draws_so_far(posterity, name):
    arguments, report, lines = unbroken(posterity, name)
    shown = stop(posterity, arguments, lines // 3, signal.SIGINT)
    assert "The run is unfinished" in shown and "posterity resume named-fit" in shown
    summary = json.loads(posterity.run("summary", "named-fit", "--json").stdout)
    assert not summary["finished"] and not summary["converged"] and 0 < summary["draws"] < report["draws"]
    assert rows(posterity.folder / "named-fit") == [
        chain[: 1 + summary["draws"]] for chain in rows(posterity.folder / "whole")
    ]
    assert "unfinished run" in posterity.run(*arguments, "--output", "named-fit", status=1).stderr
    stop(posterity, ["resume", "named-fit"], lines // 4, signal.SIGKILL)
    check_resumed(posterity, report)
    assert "this fit is finished" in posterity.run("resume", "named-fit", status=1).stderr


@pytest.mark.parametrize("sampler", [[], ["--proposal-sd", 1]])
def test_ctrl_c_within_a_round_keeps_what_every_chain_has(posterity, sampler):
    model = f"parameters {{ real x; }} model {{ x ~ normal(0, 1); if (x < 100) {CHATTER} }}"
    arguments = ["sample", posterity.write("named.stan", model), "--chains", 3, "--warmup", 20, "--seed", 1, *sampler]
    lines = posterity.run(*arguments, "--output", "whole").stderr.count("\n")
    draws = json.loads(stop(posterity, [*arguments, "--json"], lines // 4, signal.SIGINT))["draws"]
    assert 0 < draws < 500
    assert rows(posterity.folder / "named-fit") == [chain[: 1 + draws] for chain in rows(posterity.folder / "whole")]


def test_a_run_stopped_in_warm_up_starts_again_from_its_seed(posterity):
    arguments, report, lines = unbroken(posterity, "dense metric")
    assert stop(posterity, arguments, 10, signal.SIGINT) == ""
    assert "posterity resume" in posterity.run("summary", "named-fit", status=1).stderr
    assert check_resumed(posterity, report) > 0.9 * lines


def test_a_torn_checkpoint_is_ignored_and_a_damaged_one_refused(posterity):
    arguments, report, lines = unbroken(posterity, "gibbs")
    stop(posterity, arguments, lines // 2, signal.SIGKILL)
    file = posterity.folder / "named-fit" / ".resume" / "declared.bin"
    whole = file.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]):
        file.write_bytes(damaged)
        assert "damaged" in posterity.run("resume", "named-fit", status=1).stderr
    file.write_bytes(whole + whole[8:1000])
    check_resumed(posterity, report)


def test_a_run_that_fills_the_disk_fails_and_can_be_resumed(posterity):
    arguments, report, _ = unbroken(posterity, "gibbs")
    done = posterity.run(
        *arguments, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))
    )
    assert "declared.bin: error: cannot write it" in done.stderr
    check_resumed(posterity, report)


def test_labels_and_missing_values_outlive_their_table(posterity):
    model = f"""data {{ int N, J; array[N] int<lower=1, upper=J> g; vector[N] y; }} parameters {{ vector[J] m; }}
    model {{ m ~ normal(0, 1); y ~ normal(m[g], 1); }} generated quantities {{ real one = m[1]; {CHATTER} }}"""
    table = posterity.write("table.csv", "g,y\nash,1\nelm,NA\nelm,2\n")
    arguments = ["sample", posterity.write("named.stan", model), "--data", table, "--chains", 1, "--draws", 400, *OFTEN]
    report = json.loads(posterity.run(*arguments, "--json", "--output", "whole").stdout)
    assert "not predicted" in posterity.run(*arguments, "--keep", "one", "--output", "one").stdout
    stop(posterity, arguments, 150, signal.SIGINT)
    (posterity.folder / table).unlink()
    assert any("missing" not in note for note in report["notes"])
    check_resumed(posterity, report)
    assert "m[elm]" in report["variables"]


def test_resume_needs_an_unfinished_run(posterity):
    assert "No such file" in posterity.run("resume", "missing", status=1).stderr
    assert "nothing to resume" in posterity.run("resume", ".", status=1).stderr
    assert os.listdir(posterity.folder) == []


@pytest.mark.filterwarnings("ignore:from_csv is deprecated")
@pytest.mark.parametrize("sampler", [[], ["--proposal-sd", 1]])
def test_thinning_and_keeping_pick_from_the_same_draws(posterity, sampler):
    options = ["--draws", 100, "--warmup", 50, "--keep-warmup", *sampler]
    whole = posterity.sample(PLAIN, None, *options).draws()
    fit = posterity.sample(PLAIN, None, *options, "--thin", 7, "--keep", "z", "--keep", "x, z")
    assert list(fit.variables) == ["x[1]", "x[2]", "z"]
    for name, values in fit.draws().items():
        np.testing.assert_array_equal(values, np.hstack([whole[name][:, :50:7], whole[name][:, 50::7]]))
    assert sampler or cmdstanpy.from_csv(fit.folder).stan_variable("z").size == 8 * 15
    assert "x, s, z, xs" in posterity.refusal(PLAIN, None, "--keep", "x,y")


def test_thinning_hides_no_divergence(posterity):
    model = "parameters { real x; } model { x ~ normal(0, 1); if (x < 0) reject(x); }"
    options = ["--draws", 100, "--warmup", 50]
    everything = posterity.sample(model, None, *options)["divergences"]
    assert posterity.sample(model, None, *options, "--thin", 10)["divergences"] == everything > 0


def test_a_fit_without_its_parameters_can_be_drawn_but_not_used_further(posterity):
    model = """data { vector[3] y; } parameters { vector[50] m; real<lower=0> s; }
    model { m ~ normal(0, 1); s ~ exponential(1); y ~ normal(m[1], s); }"""
    folder = posterity.sample(model, {"y": [1, 2, 4]}, "--keep", "s", "--draws", 100).folder
    posterity.run("report", folder)
    for command in (["predict", folder], ["compare", folder, folder]):
        assert "kept only some" in posterity.run(*command, status=1).stderr
