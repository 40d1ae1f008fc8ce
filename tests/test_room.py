"""Too little memory for the draws, and too little disk."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ENVIRONMENT

PAGE = 4096
# Its table takes 48 MB, and the text a quarter of that.
WIDE = """data { vector[1000] y; } parameters { real x; } model { x ~ normal(0, 1); y ~ normal(x, 100); }
generated quantities { array[2000] int k = rep_array(x > 0, 2000); }"""
WIDE_OPTIONS = ["--chains", 2, "--draws", 1500, "--threads", 1, "--seed", 1]


def test_every_command_works_on_a_fit_larger_than_memory(posterity, memory_cap):
    def capped(*arguments):
        return posterity.run(*arguments, preexec_fn=memory_cap(resource.RLIMIT_DATA, 45e6)).stdout

    report = json.loads(capped("sample", *posterity.inputs(WIDE, {"y": np.zeros(1000)}), *WIDE_OPTIONS, "--json"))
    chains = sorted((posterity.folder / "model-fit").glob("chain-*.csv"))
    rows = [row for chain in chains for row in chain.read_text().splitlines() if row[0] not in "#l"]
    positive = [float(row.split(",", 8)[7]) > 0 for row in rows]
    assert positive == [row.endswith("1") for row in rows]
    assert report["variables"]["k[2000]"]["mean"] == pytest.approx(np.mean(positive))
    assert json.loads(capped("summary", "model-fit", "--json")) == report
    assert json.loads(capped("summary", *chains, "--json"))["variables"] == report["variables"]
    assert "out of memory" not in capped("report", "model-fit", "--output", "-")
    assert json.loads(capped("predict", "model-fit", "--json"))["variables"]["k[1]"] == report["variables"]["k[1]"]
    compare = ["compare", "model-fit", "--json", "--seed", 1]
    assert capped(*compare) == posterity.run(*compare).stdout


def test_large_matrices_do_not_hang_under_a_limit_on_memory(posterity, memory_cap):
    model = "generated quantities { real z = sum(rep_matrix(1, 200, 200) * rep_matrix(2, 200, 200)); }"
    for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS):
        done = posterity.run(
            "sample", *posterity.inputs(model), "--draws", 1, "--json", preexec_fn=memory_cap(kind, 120e6)
        )
        assert json.loads(done.stdout)["variables"]["z"]["mean"] == 2 * 200**3


def test_draws_that_cannot_fit_on_the_disk_are_refused_at_once(posterity):
    assert shutil.disk_usage(posterity.folder).free < 1e15
    model = "parameters { vector[10000] x; } model { x ~ normal(0, 1); }"
    assert "this disk has" in posterity.refusal(model, None, "--draws", 10**9)
    assert not list(posterity.folder.glob("*-fit"))


@pytest.fixture
def small_disk(tmp_path):
    """A function that empties a file system, leaves it that many free pages, and returns its path."""
    (tmp_path / "disk").mkdir()
    script = "mount -t tmpfs -o size=2m none disk && cd disk && echo ready && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script], cwd=tmp_path, **pipes
    ) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system lets no user mount a file system")
        disk = Path(f"/proc/{holder.pid}/cwd")

        def leave(pages, keep=()):
            for entry in disk.iterdir():
                if entry.name not in keep:
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - pages * PAGE))
            return disk

        yield leave


@pytest.mark.parametrize("checkpoint", [5, 1e-9])
def test_the_disk_may_fill_at_any_page_of_a_fit(posterity, small_disk, checkpoint):
    model = "parameters { real x; } model { x ~ normal(0, 1); }"
    arguments = ["sample", *posterity.inputs(model), "--chains", 2, "--draws", 60, "--seed", 1, "--json"]
    expected = json.loads(posterity.run(*arguments).stdout)["variables"]
    messages = ""
    for pages in range(30):
        fit = small_disk(pages) / "fit"
        command = map(str, [posterity.binary, *arguments, "--checkpoint", checkpoint, "--output", fit])
        done = subprocess.run(list(command), cwd=posterity.folder, env=ENVIRONMENT, capture_output=True, text=True)
        if done.returncode == 0:
            break
        assert done.returncode == 1 and ("No space left" in done.stderr or "this disk has" in done.stderr)
        assert not fit.exists() or os.listdir(fit) == [".resume"]
        messages += done.stderr
        if fit.exists():
            small_disk(100, keep=["fit"])
            assert json.loads(posterity.run("resume", fit, "--json").stdout)["variables"] == expected
    assert json.loads(posterity.run("summary", fit, "--json").stdout)["variables"] == expected
    assert "chain-" in messages and "fit.json" in messages and (checkpoint == 5 or "declared.bin" in messages)


def test_a_full_disk_spares_the_old_fit_and_leaves_no_half_picture(posterity, small_disk, examples):
    arguments = ["sample", examples / "coin.stan", "--data", examples / "coin.json", "--overwrite", "--output"]
    fit = small_disk(400) / "fit"
    posterity.run(*arguments, fit)
    before = posterity.run("summary", fit).stdout
    small_disk(50, keep=["fit"])
    assert "No space left" in posterity.run(*arguments, fit, status=1).stderr
    assert posterity.run("summary", fit).stdout == before
    disk = small_disk(1, keep=["fit"])
    for command in ("report", "plot"):
        assert "No space left" in posterity.run(command, fit, status=1).stderr
    assert sorted(os.listdir(disk)) == ["ballast", "fit"]


def test_a_table_that_fits_neither_in_memory_nor_on_the_disk_is_an_error(
    posterity, small_disk, memory_cap, monkeypatch
):
    cap = memory_cap(resource.RLIMIT_DATA, 45e6) or pytest.skip("a sanitizer cannot run under a limit on memory")
    disk = small_disk(400)
    monkeypatch.setitem(ENVIRONMENT, "TMPDIR", str(disk))
    inputs = posterity.inputs(WIDE, {"y": np.zeros(1000)})
    shown = posterity.run("predict", *inputs, "--prior", status=1, preexec_fn=cap).stderr
    assert shown.startswith(f"{disk}: error") and "No space left" in shown and "TMPDIR" in shown
