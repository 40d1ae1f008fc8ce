"""Seeded tables of any length for the models in bench/large_models, as CSV for Posterity and as JSON for CmdStan."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

WIDTH, GROUPS, BLOCK_ROWS = 10, 1000, 100_000
PREDICTORS = [f"x{k + 1}" for k in range(WIDTH)]


@dataclass(frozen=True)
class Table:
    rows: int
    csv: Path
    json: Path


def write(table: Table) -> None:
    rng = np.random.default_rng(1)
    slopes, effects = rng.normal(0, 0.3, WIDTH), rng.normal(0, 0.5, GROUPS)
    columns: dict[str, list[str]] = {name: [] for name in ("X", "group", "y", "z")}
    with table.csv.open("w") as file:
        print(*PREDICTORS, "group", "y", "z", sep=",", file=file)
        for first in range(0, table.rows, BLOCK_ROWS):
            rows = min(BLOCK_ROWS, table.rows - first)
            x, group = rng.normal(size=(rows, WIDTH)).round(4), rng.integers(GROUPS, size=rows)
            y, z = rng.binomial(1, expit(x @ slopes + effects[group] - 0.3)), rng.normal(1 + x @ slopes).round(4)
            np.savetxt(file, np.c_[x, group + 1, y, z], ["%.4f"] * WIDTH + ["%d", "%d", "%.4f"], ",")
            for parts, values in zip(columns.values(), (x, group + 1, y, z), strict=True):
                parts.append(json.dumps(values.tolist(), separators=(",", ":"))[1:-1])
    arrays = (f'"{name}": [{",".join(parts)}]' for name, parts in columns.items())
    unfinished = table.json.with_suffix(".part")
    unfinished.write_text(f'{{"N": {table.rows}, "K": {WIDTH}, "J": {GROUPS}, {", ".join(arrays)}}}')
    unfinished.rename(table.json)


def table_of(rows: int, cache: Path) -> Table:
    table = Table(rows, cache / "large" / f"{rows}.csv", cache / "large" / f"{rows}.json")
    if not table.json.exists():
        print(f"Simulating {rows:,} rows into {table.csv.parent}", flush=True)
        table.csv.parent.mkdir(parents=True, exist_ok=True)
        write(table)
    return table
