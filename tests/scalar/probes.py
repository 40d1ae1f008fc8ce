"""Evaluates many Stan expressions, with their gradients, in one run of `posterity logp`."""

import math
from dataclasses import dataclass

import mpmath as m


def with_gradient(function, case):
    """The value, and a derivative for each float, by differences at mpmath's precision."""
    exact = [m.mpf(x) for x in case]
    value = function(*exact)
    slopes = []
    for i, x in enumerate(case):
        step = (abs(exact[i]) or 1) * m.mpf(2) ** -110
        moved = value if isinstance(x, int) else function(*exact[:i], exact[i] + step, *exact[i + 1 :])
        slopes.append(float((moved - value) / step))
    return float(value), slopes


def call(name, arguments):
    if name.endswith(("_lpdf", "_lpmf", "cdf")) and len(arguments) > 1:
        return f"{name}({arguments[0]} | {', '.join(arguments[1:])})"
    return f"{name}({', '.join(arguments)})"


@dataclass
class Expectation:
    label: str
    place: int  # in the gradient
    value: float
    margin: float


class Probes:
    """The target is a weighted sum of the expressions, so the derivative for a weight is its expression's value."""

    def __init__(self, tolerance=1e-9):
        self.tolerance = tolerance
        self.statements, self.expectations = "", []
        self.pools = {"x": [], "reals": [], "ints": []}

    def place(self, pool, values):
        start = len(self.pools[pool]) + 1
        self.pools[pool] += values
        return f"{pool}[{start}]" if len(values) == 1 else f"{pool}[{start}:{start + len(values) - 1}]"

    def add(self, build, cases, answers, moving):
        """`build` makes the expression from its arguments, which are vectors if there are several cases. Those whose
        positions are in `moving` are parameters. An answer is a value and a gradient, in which None is not compared."""
        arguments, slopes = [], []
        for i, column in enumerate(zip(*cases, strict=True)):
            pool = "ints" if isinstance(column[0], int) else "x" if i in moving else "reals"
            for row, (x, (value, gradient)) in enumerate(zip(column, answers, strict=True)):
                if pool == "x" and gradient[i] is not None:
                    noise = 0.1 * self.tolerance * min(abs(value) + 1e-3, 1) / (max(abs(x), 1e-4) if x else 1)
                    slopes.append((i, row, len(self.pools["x"]) + row, gradient[i], noise))
            arguments.append(self.place(pool, list(column)))
        code = build(arguments)
        for i, row, place, slope, noise in slopes:
            label = f"{code} at {cases[row]}, by argument {i}"
            self.expectations.append(Expectation(label, place, slope, 10 * self.tolerance * abs(slope) + noise))
        total = sum(value for value, _ in answers)
        margin = self.tolerance * sum(abs(value) + 1e-4 for value, _ in answers)
        label = f"{code} at {cases[0] if len(cases) == 1 else 'all cases'}"
        self.expectations.append(Expectation(label, len(self.pools["x"]), total, margin))
        if math.isinf(total):
            code = f"({code} == {'positive' if total > 0 else 'negative'}_infinity())"
            self.expectations[-1] = Expectation(label + " is infinite", len(self.pools["x"]), 1, 0)
        self.statements += f"target += {self.place('x', [1.0])} * ({code});\n"

    def add_all_ways(self, name, cases, answers, vectors):
        """Scalars and long vectors, as data and as parameters. `vectors` makes a scalar of a vectorised call."""
        every = range(len(cases[0]))
        repeats = 16 // len(cases) + 1
        for moving in ((), every, every[:1], every[1:]):
            for case, answer in zip(cases, answers, strict=True):
                self.add(lambda arguments: call(name, arguments), [case], [answer], moving)
            if vectors:
                self.add(
                    lambda arguments: vectors.format(call(name, arguments)), cases * repeats, answers * repeats, moving
                )

    def check(self, posterity):
        x, reals, ints = self.pools.values()
        model = f"""data {{ vector[{len(reals)}] reals; array[{len(ints)}] int ints; }}
            parameters {{ vector[{len(x)}] x; }}
            model {{ {self.statements} }}"""
        gradient = posterity.logp(model, {"reals": reals, "ints": ints}, [x])[0]["grad"].tolist()
        wrong = [
            f"{e.label}: {gradient[e.place]!r}, expected {e.value!r}"
            for e in self.expectations
            if not abs(gradient[e.place] - e.value) <= e.margin
        ]
        assert not wrong, "\n".join(wrong)
