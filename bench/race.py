"""Races Posterity against its peers, on gradient time and on effective draws per second.

A gradient is timed on one thread, at the same points for every engine, and must agree between them. ESS per second is
the smallest bulk or tail ESS of any parameter, by ArviZ, over the wall time of the whole process; the median over
seeds is reported. A peer's compile time is left out. Ratios above 1 favour Posterity.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

from bench import simulate
from bench.cmdstan import CmdStan
from bench.engine import CORES, Array, Case, Engine, EngineError
from bench.numpyro_peer import Numpyro
from bench.nutpie_peer import Nutpie
from bench.posterity import Posterity
from bench.stanli_peer import Stanli

PEERS: dict[str, Callable[[Path], Engine]] = {peer.name: peer for peer in (CmdStan, Stanli, Nutpie, Numpyro)}
GRADIENT_TOLERANCE = 1e-3  # of its length; solvers of differential equations differ by their tolerances
GRADIENT_ROUNDS = 3


@dataclass
class Score:
    """One engine on one case. What was not measured is NaN."""

    gradient_ns: float = math.nan
    seconds: float = math.nan
    ess: float = math.nan
    ess_per_second: float = math.nan


def least_ess(draws: Array) -> float:
    """Columns that are constant by construction do not count, but a chain that never moved has no effective draws."""
    varying = draws[:, :, np.ptp(draws, axis=(0, 1)) > 1e-12 * np.abs(draws).max(axis=(0, 1))]
    if varying.size == 0:
        return 0.0
    bulk = array_stats.ess(varying, chain_axis=0, draw_axis=1, method="bulk")
    tail = array_stats.ess(varying, chain_axis=0, draw_axis=1, method="tail", prob=(0.05, 0.95))
    return float(min(bulk.min(), tail.min()))


def time_gradient(engine: Engine, case: Case, points: Array, ours: Array, score: Score) -> None:
    if timed := engine.gradient(case, points):
        theirs = timed.at_first_point
        if theirs.shape != ours.shape or not np.linalg.norm(theirs - ours) <= GRADIENT_TOLERANCE * np.linalg.norm(ours):
            raise EngineError("its gradient differs from Posterity's")
        score.gradient_ns = float(np.fmin(score.gradient_ns, timed.nanoseconds))


def race_sampling(engine: Engine, case: Case, parameters: int, seeds: int, score: Score) -> None:
    seconds, ess = [], []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            run = engine.sample(case, seed, Path(folder))
        seconds.append(run.seconds)
        ess.append(least_ess(run.draws[:, :, :parameters]))
    score.seconds, score.ess = statistics.median(seconds), statistics.median(ess)
    score.ess_per_second = statistics.median(e / s for e, s in zip(ess, seconds, strict=True))


def race(ours: Posterity, peers: Sequence[Engine], case: Case, seeds: int) -> list[Score]:
    """Engines take turns, so that a slow spell of the machine falls on all of them. One that fails scores nothing."""
    engines = [ours, *peers]
    scores = [Score() for _ in engines]
    points, parameters = ours.survey(case)
    gradient = np.array(ours.logp(case, points[:1])["points"][0]["grad"], dtype=float)
    failed = set()
    for turn in range(GRADIENT_ROUNDS + (seeds > 0)):
        for engine, score in zip(engines, scores, strict=True):
            try:
                if engine in failed:
                    continue
                if turn < GRADIENT_ROUNDS:
                    time_gradient(engine, case, points, gradient, score)
                else:
                    race_sampling(engine, case, parameters, seeds, score)
            except (EngineError, FileNotFoundError) as error:
                if engine is ours:
                    raise
                print(f"{case.name}: {engine.name} failed: {error}", flush=True)
                failed.add(engine)
    return scores


def ratios(ours: Score, theirs: Score) -> tuple[float, float]:
    sampling = ours.ess_per_second / theirs.ess_per_second if theirs.ess_per_second else math.nan
    return theirs.gradient_ns / ours.gradient_ns, sampling


def geometric_mean(values: Sequence[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return math.nan if not known else 0.0 if min(known) == 0 else statistics.geometric_mean(known)


def figure(value: float, unit: str = "") -> str:
    return "-" if math.isnan(value) else f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"


def print_row(name: str, width: int, ours: Sequence[str], peers: Sequence[Sequence[str]]) -> None:
    groups = ("".join(f"{cell:>12}" for cell in cells) for cells in (ours, *peers))
    print(f"{name:<{width}}" + " |".join(groups), flush=True)


def cells(score: Score) -> list[str]:
    return [figure(score.gradient_ns / 1000), figure(score.seconds), figure(score.ess_per_second)]


def measured(score: Score) -> dict[str, float]:
    return {name: value for name, value in asdict(score).items() if not math.isnan(value)}


def find_cases(folder: Path, only: Sequence[str]) -> list[Case]:
    models = sorted(folder.resolve().rglob("model.stan"))
    cases = [Case(model.parent.name, model, model.with_name("data.json")) for model in models]
    return [case for case in cases if case.data.exists() and (not only or any(word in case.name for word in only))]


def tool_parser(description: str | None) -> argparse.ArgumentParser:
    """The binary and the cache, which every benchmark takes."""
    cache = os.environ.get("POSTERITY_BENCH_CACHE", Path.home() / ".cache" / "posterity-bench")
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--posterity", type=Path, default=Path(os.environ.get("POSTERITY", "build/posterity")))
    add("--cache", type=Path, default=Path(cache), help="for peers and their builds ($POSTERITY_BENCH_CACHE)")
    return parser


def common_parser(description: str | None) -> argparse.ArgumentParser:
    """Those, and the cases of a race."""
    parser = tool_parser(description)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="of folders with model.stan and data.json (default: bench/models)")
    add("--only", nargs="+", default=[], metavar="WORD", help="the cases with one of these in their name")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--seeds", type=int, default=3, help="0 times gradients alone")
    add("--peers", nargs="*", choices=list(PEERS))
    add("--instruction-set", help="Posterity's")
    add("--prepare", action="store_true", help="only install and compile")
    add("--json", type=Path, metavar="FILE", help="also save the scores")
    return parser.parse_args()


def race_all(ours: Posterity, peers: Sequence[Engine], cases: Sequence[Case], seeds: int) -> dict[str, list[Score]]:
    width = max(len("geometric mean"), *(len(case.name) for case in cases))
    titles = ["gradient us", "seconds", "ESS/s"]
    print(f"Cores: {CORES}. Seeds: {seeds}.\n")
    print_row("", width, [ours.name, "", ""], [[peer.name, "", "", "ratio of", "ratio of"] for peer in peers])
    print_row("", width, titles, [[*titles, "gradients", "ESS/s"] for _ in peers])
    results = {}
    for case in cases:
        try:
            first, *others = results[case.name] = race(ours, peers, case, seeds)
        except EngineError as error:
            print(f"{case.name:<{width}}  failed: {error}", flush=True)
            continue
        compared = [cells(other) + [figure(ratio, "x") for ratio in ratios(first, other)] for other in others]
        print_row(case.name, width, cells(first), compared)
    means = []
    for i in range(1, len(peers) + 1):
        pairs = [ratios(scores[0], scores[i]) for scores in results.values()]
        means.append(["", "", "", *(figure(geometric_mean([pair[k] for pair in pairs]), "x") for k in range(2))])
    print_row("geometric mean", width, ["", "", ""], means)
    rivals = [i + 1 for i, peer in enumerate(peers) if peer.name in (Stanli.name, Nutpie.name)]
    if seeds > 0 and len(rivals) == 2:
        closest = [float(np.fmin.reduce([ratios(row[0], row[i])[1] for i in rivals])) for row in results.values()]
        print(f"ESS/s against the better of stanli and nutpie on each case: {figure(geometric_mean(closest), 'x')}")
    return results


def main() -> int:
    arguments = parse_arguments()
    cache = arguments.cache.resolve()
    if arguments.peers is None:  # NumPyro has only the project's own models
        arguments.peers = [name for name in PEERS if name != Numpyro.name or arguments.folder is None]
    if arguments.folder is None:
        arguments.folder = cache / "cases"
        simulate.lay_out(arguments.folder)
    cases = find_cases(arguments.folder, arguments.only)
    if not cases:
        raise EngineError(f"{arguments.folder} holds no such folder with model.stan and data.json")
    ours = Posterity(arguments.posterity.resolve(), arguments.instruction_set)
    peers = [PEERS[name](cache) for name in arguments.peers]
    prepared = True
    for case, peer in itertools.product(cases, peers):
        try:
            peer.prepare(case)
        except EngineError as error:
            print(f"{peer.name} could not compile {case.name}: {error}", flush=True)
            prepared = False
    if arguments.prepare:
        return int(not prepared)
    results = race_all(ours, peers, cases, arguments.seeds)
    if arguments.json:
        names = [engine.name for engine in (ours, *peers)]
        table = {case: dict(zip(names, map(measured, scores), strict=True)) for case, scores in results.items()}
        arguments.json.write_text(json.dumps(table, indent=1))
    if len(results) < len(cases):
        print(f"Left out of the means, having failed: {len(cases) - len(results)} of {len(cases)} cases.")
    return int(len(results) < len(cases))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except EngineError as failure:
        sys.exit(f"error: {failure}")
