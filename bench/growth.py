"""How each method's processor time and peak memory grow when a model of bench/shapes grows tenfold.

N counts parameters, steps, output columns or rows, as each shape says. Times are of whole processes on one thread.
Methods make few draws and NUTS takes short trajectories, so that their number does not hide the growth of the rest.
`logp` is the set-up and one gradient; `gradient` is the time of each further one alone, in milliseconds.
"""

import json
import math
import re
import resource
import sys
import tempfile
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from bench.engine import Case, EngineError, execute, measure
from bench.methods import METHODS, Command, processor_time
from bench.posterity import Posterity
from bench.race import figure, print_row, tool_parser
from bench.simulate import Data

SHAPES = Path(__file__).with_name("shapes")
MEMORY_LIMIT = 12 << 30
WRITES = "--seed 1 --threads 1 --overwrite --output {folder}/other"
FEW = f"--draws 80 {WRITES}"
# Those with {fit} read what `nuts` has left.
COMMANDS = {
    "check": "check {model}",
    "logp": "logp {model} --points {folder}/points.json",
    "gradient": "logp {model} --points {folder}/points.json --time",
    "nuts": "sample {model} --warmup 10 --draws 5 --max-depth 2 --seed 1 --threads 1 --overwrite --output {folder}/fit",
    "metropolis": f"{METHODS['metropolis'].ours} {{model}} --proposal-sd 0.001 --warmup 10 --draws 5 {WRITES}",
    "optimize": f"optimize {{model}} {WRITES}",
    "mle": f"optimize {{model}} --mle {WRITES}",
    "marginal": f"optimize {{model}} --marginal mu,tau --starts 1 {WRITES}",
    **{name: f"{METHODS[name].ours} {{model}} {FEW}" for name in ("laplace", "pathfinder", "exact", "predict")},
    **{name: f"variational --family {name} {{model}} {FEW}" for name in ("meanfield", "fullrank")},
    "evidence": "evidence {model} --draws 320 --seed 1 --threads 1",
    "compare": "compare {fit} --seed 1 --threads 1",
    "replicate": f"predict {{fit}} {WRITES}",
    "summary": "summary {fit}",
    "report": "report {fit} --output -",
}
# Each shape gets `logp` and `gradient` too.
CHOSEN = {
    "centred": "check nuts metropolis compare replicate summary report evidence",
    "centred_loop": "check predict",
    "noncentred": "optimize marginal meanfield laplace",
    "rates": "mle exact evidence",
    "walk": "nuts",
    "vectors": "pathfinder",
    "simplexes": "nuts",
    "ar_loop": "mle laplace evidence",
    "garch": "check nuts optimize",
    "kalman": "fullrank",
    "labels": "nuts",
    "grid": "nuts",
    "count": "nuts",
    "hypotheses": "exact",
    "outputs": "nuts summary",
    "outputs_loop": "nuts exact",
    "rows_loop": "check mle evidence compare replicate report",
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = math.nan
    refused: bool = False


def simulate(size: int) -> Data:
    """The variables of all shapes."""
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=(2, size))
    variance, returns = 1.0, []
    for shock in rng.normal(size=size):
        returns.append(shock * math.sqrt(variance))
        variance = 0.2 + 0.15 * returns[-1] ** 2 + 0.65 * variance
    columns = {
        "x": x,
        "y": 0.5 + 0.8 * x + noise,
        "successes": rng.binomial(4, expit(0.3 + x)),
        "outcome": rng.binomial(1, expit(0.3 + x)),
        "category": rng.integers(1, 4, size),
        "series": lfilter([0.4], [1, -0.95], x) + 0.5 * noise,
        "returns": np.array(returns),
        "regimes": 3 * (np.cumsum(rng.random(size) < 0.1) % 2) - 1.5 + noise,
    }
    return {"N": size, **{name: column.round(4).tolist() for name, column in columns.items()}}


def lay_out(model: Path, data: Data, folder: Path) -> Case:
    declared = re.findall(r"\w+", model.read_text().partition("data {")[2].partition("}")[0])
    case = Case(model.stem, model, folder / "data.json")
    folder.mkdir()
    case.data.write_text(json.dumps({name: value for name, value in data.items() if name in declared}))
    return case


def command_for(ours: Posterity, case: Case, method: str) -> Command:
    folder = case.data.parent
    words: list[str | Path] = [ours.binary]
    for word in COMMANDS[method].split():
        named = word.format(model=case.model, folder=folder, fit=folder / "fit")
        words += [named, "--data", case.data] if word == "{model}" else [named]
    return words


def prepare(ours: Posterity, case: Case, method: str) -> None:
    points = case.data.with_name("points.json")
    if "{fit}" in COMMANDS[method] and not case.data.with_name("fit").exists():
        execute(command_for(ours, case, "nuts"))
    if points.name in COMMANDS[method] and not points.exists():
        dimension = json.loads(execute(ours.command("check", case, "--json")))["dimension"]
        point = np.random.default_rng(1).uniform(-0.5, 0.5, dimension).round(3)
        points.write_text(json.dumps({"points": [{"x": point.tolist()}]}))


def cost_of(ours: Posterity, case: Case, method: str) -> Cost:
    prepare(ours, case, method)
    command, start = command_for(ours, case, method), processor_time()
    try:
        if method == "gradient":
            return Cost(json.loads(execute(command))["ns_per_gradient"] / 1e6)
        megabytes = measure(command).megabytes
    except EngineError as failure:
        if "ended with 1:" not in str(failure):
            raise
        return Cost(processor_time() - start, refused=True)
    return Cost(processor_time() - start, megabytes)


def print_costs(name: str, small: Cost, large: Cost) -> None:
    times, memories = (
        [figure(first), figure(second), "refused" if large.refused else figure(second / first, "x")]
        for first, second in ((small.seconds, large.seconds), (small.megabytes, large.megabytes))
    )
    print_row(name, 28, times, [memories])


def methods_of(shape: str, arguments: Namespace) -> list[str]:
    gradient = (
        [] if shape in ("grid", "count") else ["logp", "gradient"]
    )  # their discrete parameters cannot be summed out
    return list(arguments.methods or gradient + CHOSEN.get(shape, "").split())


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="WORD", help="the shapes with one of these in their name"
    )
    parser.add_argument("--methods", nargs="+", choices=list(COMMANDS), help="on every shape (default: some on each)")
    parser.add_argument("--size", type=int, default=10_000, help="the smaller N, a multiple of 100 (default: 10000)")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    ours, sizes = Posterity(arguments.posterity.resolve()), (arguments.size, 10 * arguments.size)
    data, titles = [simulate(size) for size in sizes], [*(f"{size:,}" for size in sizes), "ratio"]
    print_row("", 28, ["seconds", "", ""], [["MB", "", ""]])
    print_row("", 28, titles, [titles])
    for model in sorted(SHAPES.glob("*.stan")):
        if arguments.only and not any(word in model.stem for word in arguments.only):
            continue
        with tempfile.TemporaryDirectory() as folder:
            cases = [lay_out(model, each, Path(folder) / str(each["N"])) for each in data]
            for method in methods_of(model.stem, arguments):
                print_costs(f"{model.stem} {method}", *(cost_of(ours, case, method) for case in cases))


if __name__ == "__main__":
    try:
        main()
    except EngineError as failure:
        sys.exit(f"error: {failure}")
