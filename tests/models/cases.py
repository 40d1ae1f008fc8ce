"""The data and points at which every model in this folder is tried, and the digest of its results."""

import random
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent
ANSWERS = FOLDER / "answers.json"
# Rows, groups and decimals. The engine changes strategy above 11, 16 and 256 elements, and where rows repeat.
SHAPES = {"small": (6, 2, 6), "middle": (40, 5, 6), "large": (300, 20, 6), "repeated": (280, 3, 0)}
POINTS = 2


def uniforms(seed, count):
    source = random.Random(seed)
    return np.array([source.random() for _ in range(count)])


def data(shape):
    """One pool of columns, of which each model declares those it needs."""
    rows, groups, decimals = SHAPES[shape]
    u = uniforms(rows, 10 * rows).reshape(10, rows)
    real = np.round(3 * u[:5] - 1.5, decimals) + 0.0
    columns = {
        "x": real[0],
        "y": real[1],
        "X": real[2:].T,
        "t": np.round(3 * u[5], decimals) + 0.25,
        "g": 1 + (groups * u[6]).astype(int),
        "z": (u[7] < 0.6).astype(int),
        "c": (7 * u[8] ** 2).astype(int),
        "r": 1 + (4 * u[9]).astype(int),
    }
    return {"N": rows, "J": groups} | {name: column.tolist() for name, column in columns.items()}


def points(dimension):
    return [2 * uniforms(p, dimension) - 1 for p in range(POINTS)]


def digest(values):
    """The count, a weighted sum and the norm of the finite values, and a weighted sum of the others' kinds."""
    values = np.array(values, dtype=float)
    weights = 0.5 + uniforms(99, len(values))
    finite = np.where(np.isfinite(values), values, 0)
    kinds = np.isnan(values) + 2 * np.isposinf(values) + 4 * np.isneginf(values)
    return [len(values), weights @ finite, np.linalg.norm(finite), weights @ kinds]
