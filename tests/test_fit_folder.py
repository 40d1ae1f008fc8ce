"""The fit folder: who can read it, and that nothing in it is lost."""

import fcntl
import json
import os
import resource
import signal

import cmdstanpy
import numpy as np
import pytest

MODEL = """
data { vector[2] m; }
parameters { matrix[2, 3] a; }
model { for (j in 1:3) a[:, j] ~ normal(m * j, 1); }
generated quantities { real third = a[2, 3] / 3; }
"""
DATA = {"m": [0.1, 100]}
QUICK = ["--chains", 2, "--draws", 20]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.filterwarnings("ignore:from_csv is deprecated")
@pytest.mark.parametrize("options", [[], ["--keep-warmup"], ["--chains", 1]])
def test_cmdstanpy_reads_the_same_draws(posterity, options):
    fit = posterity.sample(MODEL, DATA, "--draws", 50, *options)
    theirs = cmdstanpy.from_csv(fit.folder)
    ours = fit.draws()
    assert list(ours)[:9] == [
        *["lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"],
        *["a.1.1", "a.2.1"],
    ]
    everything = theirs.draws(inc_warmup="--keep-warmup" in options)
    np.testing.assert_array_equal(everything.transpose(2, 1, 0), list(ours.values()))
    assert theirs.stan_variable("a").mean(axis=0)[1, 2] == pytest.approx(fit.variables["a[2,3]"]["mean"], rel=1e-13)
    np.testing.assert_array_equal(ours["third"], ours["a.2.3"] / 3)


def test_the_folder_alone_repeats_the_run(posterity):
    posterity.write("inner.stan", "\ufeffreturn x + 1; // no newline follows")
    posterity.write("shift.stan", "real shift(real x) {\n#include inner.stan\n}")
    model = """
    functions { #include "shift.stan" }
    data { array[2] tuple(real, real) t; }
    transformed data { real noise = normal_rng(0, 1); }
    parameters { real x; }
    model { x ~ normal(shift(t[2].1) + noise, 1); }
    """
    data = {"t": [{"1": 0, "2": "Inf"}, {"1": 0.1 + 0.2, "2": "NaN"}]}
    first = posterity.run("sample", *posterity.inputs(model, data), *QUICK, "--init", "x=1", "--json")
    (posterity.folder / "shift.stan").unlink()
    folder = posterity.folder / "model-fit"
    record = json.loads((folder / "fit.json").read_text())
    settings = record["settings"]
    assert record["format_version"] == 1
    options = [word for name in ("seed", "chains", "draws") for word in (f"--{name}", settings[name])]
    init = posterity.write("init.json", settings["inits"][0])
    again = posterity.sample(folder / "model.stan", folder / "data.json", *options, "--init", init)
    assert again.variables == json.loads(first.stdout)["variables"]


def test_each_run_gets_a_fresh_folder(posterity):
    names = [posterity.sample(MODEL, DATA, *QUICK)["output"] for _ in range(3)]
    assert names == ["model-fit", "model-fit-2", "model-fit-3"]


def test_a_fit_is_replaced_only_when_asked(posterity):
    folder = posterity.sample(MODEL, DATA, "--draws", 20, "--output", "deep/down/").folder
    (folder / "chain-1 notes.csv").write_text("mine")
    before = contents(folder)
    assert "--overwrite" in posterity.refusal(MODEL, DATA, "--output", folder)
    posterity.refusal('parameters { real x; } model { reject("no"); }', None, "--output", folder, "--overwrite")
    assert contents(folder) == before
    assert posterity.sample(MODEL, DATA, *QUICK, "--output", folder, "--overwrite").draws()["third"].shape == (2, 20)
    assert set(contents(folder)) == set(before) - {f"chain-{chain}.csv" for chain in range(3, 9)}


def test_a_folder_of_other_files_is_never_overwritten(posterity):
    posterity.write("fit.json", {"mine": True})
    assert "not a fit" in posterity.refusal(MODEL, DATA, "--output", ".", "--overwrite")


def test_an_unwritable_folder_is_found_before_sampling(posterity):
    model = 'parameters { real x; } model { print("sampling ", x); x ~ normal(0, 1); }'
    message = posterity.refusal(model, None, "--output", "model.stan/fit")
    assert message == "model.stan/fit: error: cannot make this folder: Not a directory\n"


def test_two_runs_cannot_share_a_folder(posterity):
    (posterity.folder / "busy").mkdir()
    descriptor = os.open(posterity.folder / "busy", os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another run" in posterity.refusal(MODEL, DATA, "--output", "busy")
    os.close(descriptor)


def test_a_failed_write_keeps_the_old_fit(posterity):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    folder = posterity.sample(MODEL, DATA, *QUICK).folder
    before = contents(folder)
    for output in (folder, "new"):
        arguments = ["sample", *posterity.inputs(MODEL, DATA), "--output", output, "--overwrite"]
        assert "cannot write it" in posterity.run(*arguments, status=1, preexec_fn=limit_files).stderr
    assert contents(folder) == before
    assert not (posterity.folder / "new").exists()


def test_a_fit_without_draws_is_damaged(posterity):
    folder = posterity.sample(MODEL, DATA, *QUICK).folder
    record = json.loads((folder / "fit.json").read_text())
    (folder / "fit.json").write_text(json.dumps({**record, "draws": 0}))
    for chain in folder.glob("chain-*.csv"):
        chain.write_text(next(line for line in chain.read_text().splitlines() if line.startswith("lp__")))
    assert "it has no draws" in posterity.run("summary", folder, status=1).stderr
