"""The command under mpirun, against itself in one process."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import large_models as large
import pytest
from conftest import BINARY, ENVIRONMENT

# Open MPI does not free all that it takes. tests/unit/test_ranks.c looks for leaks of ours.
MPI_ENVIRONMENT = {
    **ENVIRONMENT,
    "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":detect_leaks=0",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
FUNNEL = "parameters { real s; vector[4] x; } model { s ~ normal(0, 3); x ~ normal(0, exp(s / 2)); }"
SMALL = {
    "non-centred": (4, FUNNEL, []),
    "fewer chains than ranks": (4, FUNNEL, ["--chains", 3, "--warmup", 100, "--draws", 60]),
    "thinned walk": (2, FUNNEL, ["--algorithm", "metropolis", "--thin", 3, "--keep-warmup", "--draws", 200]),
    "gibbs": (
        3,
        """transformed data { real shift = normal_rng(0, 1); } parameters { real x; int<lower=0, upper=3> k; }
        model { x ~ normal(k + shift, 1); if (x > 1000) fatal_error("far"); }""",
        ["--draws", 100],
    ),
    "rounds in several legs": (
        2,
        "parameters { vector[2500] x; } model { x ~ std_normal(); } generated quantities { real y = x[1]; }",
        ["--draws", 240, "--warmup", 6, "--max-depth", 1, "--keep", "y", "--thin", 7],
    ),
}


def launch(posterity, ranks, *arguments, binary=BINARY, **options):
    command = ["mpirun", "-n", *map(str, (ranks, binary, *arguments))]
    environment = {**MPI_ENVIRONMENT, "TMPDIR": str(posterity.folder)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=posterity.folder, env=environment, text=True, **pipes, **options)


def finish(job):
    try:
        return job.communicate(timeout=120)
    finally:
        job.terminate()


def run(posterity, ranks, *arguments, **options):
    job = launch(posterity, ranks, *arguments, "--json", **options)
    shown, said = finish(job)
    assert job.returncode == 0, said
    return json.loads(shown)


def assert_same_fit(posterity, ranks, model, data, options, sharing):
    alone = posterity.sample(model, data, *options)
    report = run(posterity, ranks, "sample", *posterity.inputs(model, data), "--seed", 1, *options)
    assert set(report["notes"]) == {*alone["notes"], f"With {ranks} ranks, {sharing}."}
    assert large.rows_of(posterity.folder / report["output"]) == large.rows_of(alone.folder)
    assert {file.name for file in (posterity.folder / report["output"]).iterdir()} == set(os.listdir(alone.folder))
    return report


@pytest.mark.parametrize(
    ("ranks", "name", "rows"),
    [(2, "loop", large.ROWS), (3, "special function", 30_000), (4, "rows that part ways", large.ROWS)],
)
def test_ranks_share_the_rows_of_large_data(posterity, ranks, name, rows):
    file = large.save(posterity.folder, large.simulate(rows))
    assert_same_fit(posterity, ranks, large.model(name), file, large.BRIEFLY, "each took a share of the rows")


@pytest.mark.parametrize("name", SMALL)
def test_ranks_share_the_chains_of_small_data(posterity, name):
    ranks, model, options = SMALL[name]
    report = assert_same_fit(posterity, ranks, model, None, options, "each took a share of the chains")
    assert ("non-centred" in report["notes"][0]) == (name == "non-centred")


def test_rows_that_meet_are_not_sent_apart(posterity):
    file = large.save(posterity.folder, large.simulate())
    assert_same_fit(posterity, 2, large.model("shifted rows"), file, large.BRIEFLY, "each took a share of the chains")


def test_no_rank_needs_memory_for_all_the_data(posterity, memory_cap):
    cap = memory_cap(resource.RLIMIT_DATA, 100e6)
    if cap is None:
        pytest.skip("AddressSanitizer cannot start under a limit")
    inputs = posterity.inputs(large.model("vectorised"), large.save(posterity.folder, large.simulate(1_000_000)))
    options = ["--warmup", 0, "--draws", 1, "--max-depth", 1, "--threads", 1]
    assert "out of memory" in posterity.run("sample", *inputs, *options, status=1, preexec_fn=cap).stderr
    assert "share of the rows" in run(posterity, 4, "sample", *inputs, *options, preexec_fn=cap)["notes"][0]


def test_an_error_in_a_chain_of_another_rank_is_shown_once(posterity):
    text = 'parameters { real x; } model { x ~ normal(0, 1); if (x > 90 && x < 99.9) fatal_error("far"); }'
    options = ["--chains", 2, "--init", "x=0", "--init", "x=100", "--seed", 1]
    expected = posterity.refusal(text, None, *options)
    job = launch(posterity, 2, "sample", "model.stan", *options)
    assert finish(job)[1].count(expected) == 1
    assert job.returncode == 1


def process_of_rank(job, rank):
    for children in Path(f"/proc/{job.pid}/task").glob("*/children"):
        for child in children.read_text().split():
            if f"OMPI_COMM_WORLD_RANK={rank}\0" in Path(f"/proc/{child}/environ").read_text():
                return int(child)
    raise AssertionError(f"rank {rank} has ended")


@pytest.mark.parametrize(("victim", "shares_rows", "rounds"), [(1, True, 0), (0, False, 2)])
def test_the_job_ends_with_a_rank_and_can_be_resumed(posterity, victim, shares_rows, rounds):
    """Each draw prints a long line into a pipe, so the run waits there, after that many rounds of 50, to be killed."""
    chatter = " generated quantities { print(rep_row_vector(0.123456, 1000)); }"
    model = (large.model("vectorised") if shares_rows else FUNNEL) + chatter
    data = large.save(posterity.folder, large.simulate()) if shares_rows else None
    options = ["--warmup", 4, "--draws", 50 * rounds + 51, "--max-depth", 1, "--chains", 2, "--checkpoint", 1e-9]
    os.mkfifo(posterity.folder / "said")
    command = [BINARY, "sample", *posterity.inputs(model, data), *options, "--seed", 1, "--output", "cut"]
    job = launch(posterity, 2, "-c", 'exec "$0" "$@" 2>said', *command, binary="sh")
    with (posterity.folder / "said").open() as pipe:
        for _ in range(100 * rounds + 1):
            assert pipe.readline()
        os.kill(process_of_rank(job, victim), signal.SIGKILL)
        said = pipe.read()
    finish(job)
    assert (posterity.folder / "cut/.resume/declared.bin").exists()
    assert job.returncode != 0
    assert "error: the job was ended, because one of its ranks died" in said
    assert "hint: `posterity resume" in said
    assert not (posterity.folder / "cut/fit.json").exists()
    assert run(posterity, 3, "resume", "cut")["finished"]
    assert large.rows_of(posterity.folder / "cut") == large.rows_of(posterity.sample(model, data, *options).folder)


def test_a_build_without_mpi_says_so(posterity):
    job = launch(posterity, 2, "sample", *posterity.inputs(FUNNEL), binary=shutil.copy(BINARY, posterity.folder))
    assert "build it with `make mpi`" in finish(job)[1]
    assert job.returncode == 1
    assert not list(posterity.folder.glob("*-fit*"))
