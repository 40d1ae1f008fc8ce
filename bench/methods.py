"""Races each method other than NUTS against CmdStan's, where it has one, at both engines' defaults.

Times are of whole processes. Errors are against the "posterior" entry of a case's expected.json, or else a long NUTS
run: the root mean square over parameters of the mean's error in sds, and of the log of the sd's ratio. Each figure is
the median over seeds. Posterity is closer when both of its errors are smaller, or when only CmdStan's run fails.
"""

import argparse
import json
import math
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from bench import simulate
from bench.cmdstan import CmdStan
from bench.engine import Case, EngineError, execute
from bench.posterity import Posterity
from bench.race import common_parser, figure, find_cases, geometric_mean, print_row

Moments = dict[str, tuple[float, float]]
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Method:
    ours: str
    theirs: tuple[str, ...] = ()  # CmdStan's runs, in order
    gives_draws: bool = True


METHODS = {
    "optimize": Method("optimize", ("optimize",), gives_draws=False),
    "laplace": Method("laplace", ("optimize jacobian=1", "laplace mode={folder}/0.csv")),
    "variational": Method("variational", ("variational",)),
    "pathfinder": Method("variational --family pathfinder", ("pathfinder",)),
    "metropolis": Method("sample --algorithm metropolis"),
    "evidence": Method("evidence", gives_draws=False),
    "exact": Method("exact"),
    "predict": Method("predict --prior", gives_draws=False),
}


@dataclass(frozen=True)
class Score:
    """All NaN for a run that failed."""

    seconds: float = math.nan
    mean_error: float = math.nan
    sd_error: float = math.nan


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def read_moments(files: Sequence[Path]) -> Moments:
    tables = []
    for file in files:
        header, *rows = (line for line in file.read_text().splitlines() if line and not line.startswith("#"))
        first = "log_g__" in header  # ADVI's first row is not a draw
        tables.append(np.loadtxt(rows[first:], delimiter=",", ndmin=2))
    draws = np.concatenate(tables)
    with np.errstate(all="ignore"):
        return dict(zip(header.split(","), zip(draws.mean(axis=0), draws.std(axis=0), strict=True), strict=True))


def reference(ours: Posterity, case: Case) -> Moments:
    expected = case.model.with_name("expected.json")
    if expected.exists() and (known := json.loads(expected.read_text()).get("posterior")):
        as_in_csv = str.maketrans("[,", "..", "]")
        moments = {name.translate(as_in_csv): (each["mean"], each["sd"]) for name, each in known.items()}
    else:
        with tempfile.TemporaryDirectory() as folder:
            execute(ours.command("sample", case, "--seed", "1", "--draws", "4000", "--output", folder))
            moments = read_moments(sorted(Path(folder).glob("chain-*.csv")))
    return {name: (mean, sd) for name, (mean, sd) in moments.items() if sd > 1e-12 and not name.endswith("__")}


def run_once(commands: Callable[[Path], list[Command]], truth: Moments | None, clock: Callable[[], float]) -> Score:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start = clock()
        try:
            for command in commands(folder):
                execute(command)
        except EngineError:
            return Score()
        seconds = clock() - start
        if truth is None:
            return Score(seconds)
        found = read_moments(sorted(folder.glob("chain-*.csv")))
    (means, sds), (true_means, true_sds) = (np.array([each[name] for name in truth]).T for each in (found, truth))
    with np.errstate(all="ignore"):
        errors = [np.sqrt(np.mean(np.square(e))) for e in ((means - true_means) / true_sds, np.log(sds / true_sds))]
    return Score(seconds, *(float(error) if error >= 0 else math.inf for error in errors))


def median_score(scores: Sequence[Score]) -> Score:
    """Of the runs that finished."""
    finished = [astuple(score) for score in scores if not math.isnan(score.seconds)]
    return Score(*map(statistics.median, zip(*finished, strict=True)))


def our_commands(ours: Posterity, case: Case, method: Method, seed: int) -> Callable[[Path], list[Command]]:
    verb, *options = method.ours.split()
    return lambda folder: [
        ours.command(verb, case, *options, "--seed", str(seed), *(() if verb == "evidence" else ("--output", folder)))
    ]


def their_commands(program: Path, case: Case, method: Method, seed: int) -> Callable[[Path], list[Command]]:
    def command(folder: Path, step: int) -> Command:
        file = folder / ("chain-1.csv" if step == len(method.theirs) - 1 else f"{step}.csv")
        words = [word.format(folder=folder) for word in method.theirs[step].split()]
        return [program, *words, "random", f"seed={seed}", "data", f"file={case.data}", "output", f"file={file}"]

    return lambda folder: [command(folder, step) for step in range(len(method.theirs))]


def is_closer(ours: Score, theirs: Score) -> bool:
    if math.isnan(theirs.seconds):
        return not math.isnan(ours.seconds)
    return ours.mean_error < theirs.mean_error and ours.sd_error < theirs.sd_error


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--methods", nargs="+", default=list(METHODS), choices=list(METHODS))
    add("--seeds", type=int, default=3)
    add("--processor-time", action="store_true", help="instead of wall time, for a busy machine")
    add("--builds", type=Path, metavar="DIR", help="race only the cases that CmdStan has built as DIR/CASE/model")
    return parser.parse_args()


def find_programs(arguments: argparse.Namespace) -> dict[Case, Path]:
    cache = arguments.cache.resolve()
    if arguments.folder is None:
        simulate.lay_out(cache / "cases")
    cases = find_cases(arguments.folder or cache / "cases", arguments.only)
    if arguments.builds:
        return {case: path for case in cases if (path := arguments.builds.resolve() / case.name / "model").exists()}
    cmdstan = CmdStan(cache)
    for case in cases:
        cmdstan.prepare(case)
    return {case: cmdstan.folder(case) / "sampler" for case in cases}


def main() -> None:
    arguments = parse_arguments()
    ours, programs = Posterity(arguments.posterity.resolve()), find_programs(arguments)
    if not programs:
        raise EngineError("there is no case to race on")
    clock = processor_time if arguments.processor_time else time.perf_counter
    truths = {case: reference(ours, case) for case in programs}
    width, titles = max(len(case.name) for case in programs) + 2, ["seconds", "mean error", "sd error"]
    seeds = range(1, arguments.seeds + 1)
    for name in arguments.methods:
        method, pairs = METHODS[name], []
        print()
        print_row(name, width, ["posterity", "", ""], [["cmdstan", "", ""]] if method.theirs else [])
        print_row("", width, titles, [titles] if method.theirs else [])
        for case, program in programs.items():
            truth = truths[case] if method.gives_draws else None
            runs = [[our_commands(ours, case, method, seed) for seed in seeds]]
            runs += [[their_commands(program, case, method, seed) for seed in seeds]] if method.theirs else []
            pairs.append([median_score([run_once(each, truth, clock) for each in engine]) for engine in runs])
            first, *others = ([figure(value) for value in astuple(score)] for score in pairs[-1])
            print_row(case.name, width, first, others)
        if method.theirs:
            speed = figure(geometric_mean([theirs.seconds / own.seconds for own, theirs in pairs]), "x")
            closer = f"; closer on {sum(is_closer(*pair) for pair in pairs)} of {len(pairs)}" * method.gives_draws
            print(f"{speed} as fast in geometric mean, where both finish{closer}")


if __name__ == "__main__":
    try:
        main()
    except EngineError as failure:
        sys.exit(f"error: {failure}")
