"""Large data: the time and peak memory of whole processes beside CmdStan's, and what threads and ranks gain.

Posterity reads CSV, and CmdStan the same numbers as JSON. A gradient is timed on one thread and for one chain, as in
bench/race.py. CmdStan samples none of these, which would take it hours.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.cmdstan import CmdStan
from bench.engine import CORES, Case, EngineError, Usage, execute, measure
from bench.large_data import GROUPS, PREDICTORS, WIDTH, Table, table_of
from bench.posterity import POINTS, Posterity
from bench.race import Score, figure, print_row, time_gradient, tool_parser

Command = Sequence[str | Path]
MODELS = Path(__file__).with_name("large_models")
DIMENSIONS = {**dict.fromkeys(["logistic", "logistic_loop", "logistic_glm"], 2 + WIDTH + GROUPS), "normal": 2 + WIDTH}
SHORT_RUN = ["--warmup", "30", "--draws", "10"]
PARTS = ["gradients", "normal", "sharing", "messages", "whole"]
NAME_WIDTH, LANES, ROUNDS = 28, 8, 3
MPIRUN = ["mpirun", "--oversubscribe", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]


def case_of(name: str, data: Path) -> Case:
    return Case(name, MODELS / f"{name}.stan", data)


def median_usage(command: Command) -> Usage:
    return sorted((measure(command) for _ in range(ROUNDS)), key=lambda usage: usage.seconds)[ROUNDS // 2]


def cells(usage: Usage) -> list[str]:
    return [figure(usage.seconds), figure(usage.megabytes)]


def race_gradients(ours: Posterity, cmdstan: CmdStan, tables: Sequence[Table], folder: Path) -> None:
    titles = ["first: s", "MB", "gradient ms"]
    print_row("\nFrom the file to a gradient", NAME_WIDTH + 1, ["posterity", "", ""], [["cmdstan", "", "", "ratio of"]])
    print_row("", NAME_WIDTH, titles, [[*titles, "gradients"]])
    for name, dimension in DIMENSIONS.items():
        points = np.random.default_rng(1).uniform(-0.3, 0.3, (POINTS, dimension))
        (folder / "ours.json").write_text(json.dumps({"points": [{"x": points[0].tolist()}]}))
        (folder / "theirs.json").write_text(json.dumps({"params_r": points[0].tolist()}))
        for table in tables:
            own, other, scores = case_of(name, table.csv), case_of(name, table.json), (Score(), Score())
            cmdstan.prepare(other)
            first = median_usage(ours.command("logp", own, "--points", folder / "ours.json"))
            asked = ["log_prob", f"unconstrained_params={folder}/theirs.json", "data", f"file={table.json}"]
            theirs = measure([cmdstan.folder(other) / "sampler", *asked, "output", f"file={folder}/out.csv"])
            gradient = np.array(ours.logp(own, points[:1])["points"][0]["grad"], dtype=float)
            time_gradient(ours, own, points, gradient, scores[0])
            time_gradient(cmdstan, other, points, gradient, scores[1])
            mine, its = (score.gradient_ns / 1e6 for score in scores)
            compared = [*cells(theirs), figure(its), figure(its / mine, "x")]
            print_row(f"{name} {table.rows:,}", NAME_WIDTH, [*cells(first), figure(mine)], [compared])


def sample_command(ours: Posterity, case: Case, folder: Path, *options: str) -> Command:
    return ours.command("sample", case, "--seed", "1", "--output", folder / "fit", "--overwrite", *options)


def time_normal(ours: Posterity, tables: Sequence[Table], folder: Path) -> None:
    program = (MODELS / "normal.stan").read_text()
    (folder / "reading.stan").write_text(program[: program.index("parameters")])
    print_row("\nA normal regression", NAME_WIDTH + 1, ["reading: s", "MB", "sampling: s", "MB", "ratio"], [])
    for table in tables:
        reading = median_usage(ours.command("check", Case("reading", folder / "reading.stan", table.csv)))
        whole = median_usage(sample_command(ours, case_of("normal", table.csv), folder))
        ratio = figure(whole.seconds / reading.seconds, "x")
        print_row(f"{table.rows:,} rows", NAME_WIDTH, [*cells(reading), *cells(whole), ratio], [])


def chain_seconds(folder: Path) -> tuple[float, int]:
    """Of warm-up and sampling, with the evaluations of all chains."""
    run = json.loads((folder / "fit" / "fit.json").read_text())["run"]
    return run["warmup_seconds"] + run["sampling_seconds"], run["warmup_evaluations"] + run["sampling_evaluations"]


def resident_megabytes(command: Command) -> list[float]:
    """What each process that mpirun starts holds halfway through its run, in the order of the ranks."""
    seen: dict[int, list[float]] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None:
            try:
                for child in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
                    pages = int(Path(f"/proc/{child}/statm").read_text().split()[1])
                    seen.setdefault(int(child), []).append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
            except OSError:
                pass  # it has just ended
            time.sleep(0.25)
    if job.returncode != 0:
        raise EngineError("the run under mpirun failed; it needs `make mpi`")
    return [seen[child][len(seen[child]) // 2] for child in sorted(seen)]


def time_sharing(ours: Posterity, table: Table, folder: Path) -> None:
    """The same short run, so the same gradients. The ways take turns, and each keeps its median."""
    ways = [(1, 1), (1, CORES), (2, 1), (4, 1)]
    seconds: dict[tuple[int, int], list[float]] = {way: [] for way in ways}
    memory = {}
    for ranks, threads in ways * ROUNDS:
        command = sample_command(ours, case_of("logistic", table.csv), folder, *SHORT_RUN, "--threads", str(threads))
        launcher = [*MPIRUN, "--bind-to", "none", "-n", str(ranks)]
        memory[ranks, threads] = resident_megabytes([*launcher, *command])
        seconds[ranks, threads].append(chain_seconds(folder)[0])
    print_row(f"\nSharing {table.rows:,} rows", NAME_WIDTH + 1, ["seconds", "gain", "MB: rank 0", "others"], [])
    for way in ways:
        taken, (first, *others) = statistics.median(seconds[way]), memory[way]
        row = [figure(taken), figure(statistics.median(seconds[1, 1]) / taken, "x"), figure(first)]
        print_row(f"ranks {way[0]}, threads {way[1]}", NAME_WIDTH, [*row, figure(max(others, default=np.nan))], [])


def time_messages(ours: Posterity, table: Table, folder: Path) -> None:
    """What more ranks do not shorten, for a batch of gradients."""
    execute(sample_command(ours, case_of("logistic", table.csv), folder, "--set", f"J={GROUPS}", "--threads", "1"))
    seconds, evaluations = chain_seconds(folder)
    print_row("\nFor each batch of gradients", NAME_WIDTH + 1, ["us"], [])
    print_row(f"all else, at {table.rows} rows", NAME_WIDTH, [figure(1e6 * seconds * LANES / evaluations)], [])
    execute(["mpicc", "-O2", Path(__file__).with_name("reduction_timer.c"), "-o", folder / "timer"])
    size = str(DIMENSIONS["logistic"] * LANES * 8)
    for name, transport in (("shared memory", "self,vader"), ("TCP on one machine", "self,tcp")):
        choice = ["--mca", "pml", "ob1", "--mca", "btl", transport, "--mca", "btl_tcp_if_include", "lo"]
        taken = float(execute([*MPIRUN, *choice, "-n", "2", folder / "timer", size]))
        print_row(f"messages, {name}", NAME_WIDTH, [figure(1e6 * taken)], [])


def time_whole(ours: Posterity, table: Table, folder: Path) -> None:
    usage = measure(sample_command(ours, case_of("logistic", table.csv), folder))
    print_row("\nA default run", NAME_WIDTH + 1, ["seconds", "MB", "gradients"], [])
    print_row(f"logistic {table.rows:,}", NAME_WIDTH, [*cells(usage), figure(chain_seconds(folder)[1])], [])
    print(json.loads((folder / "fit" / "fit.json").read_text())["results"]["verdict"])


def parse_arguments() -> argparse.Namespace:
    parser = tool_parser(__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[10**6, 10**7], help="the first is also sampled")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    cache, ours = arguments.cache.resolve(), Posterity(arguments.posterity.resolve())
    ours.options += ["--columns", "X=" + ",".join(PREDICTORS)]
    tables = [table_of(rows, cache) for rows in arguments.rows]
    with tempfile.TemporaryDirectory(dir=cache) as name:
        folder = Path(name)
        if "gradients" in arguments.parts:
            race_gradients(ours, CmdStan(cache), tables, folder)
        if "normal" in arguments.parts:
            time_normal(ours, tables, folder)
        if "sharing" in arguments.parts:
            time_sharing(ours, tables[0], folder)
        if "messages" in arguments.parts:
            time_messages(ours, table_of(100, cache), folder)
        if "whole" in arguments.parts:
            time_whole(ours, tables[0], folder)


if __name__ == "__main__":
    try:
        main()
    except EngineError as failure:
        sys.exit(f"error: {failure}")
