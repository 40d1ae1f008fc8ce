"""Draws the ratios that `race --json` saved, a dot for each case: python -m bench.chart TITLE=FILE... > chart.svg"""

import json
import math
import statistics
import sys
from html import escape
from pathlib import Path

LEFT, RIGHT, TOP, ROW = 290, 740, 14, 26
DECADES = range(-1, 5)


def x_of(ratio: float) -> float:
    place = (math.log10(ratio) - DECADES[0]) / (DECADES[-1] - DECADES[0])
    return round(LEFT + (RIGHT - LEFT) * min(max(place, 0), 1), 1)


def rows_of(title: str, file: Path) -> list[tuple[str, list[float]]]:
    cases = list(json.loads(file.read_text()).values())
    rows = []
    for key, label, power in (("gradient_ns", "gradient", -1), ("ess_per_second", "ESS/s", 1)):
        for peer in list(cases[0])[1:]:
            ratios = [(case["posterity"][key] / case[peer][key]) ** power for case in cases if case[peer].get(key)]
            if ratios:
                rows.append((f"{title}: {label}, {peer}", ratios))
    return rows


def chart(rows: list[tuple[str, list[float]]]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 770 {bottom + 44}"',
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{(LEFT + RIGHT) / 2}" y="{bottom + 36}" text-anchor="middle">',
        "times faster than the peer (bar: geometric mean)</text>",
    ]
    for decade in DECADES:
        x = x_of(10**decade)
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="{"#ddd" if decade else "#555"}"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{10**decade:,g}</text>')
    for i, (label, ratios) in enumerate(rows):
        y = TOP + ROW * i + ROW // 2
        dots = "".join(f"M{x_of(ratio)} {y}h0" for ratio in ratios)
        parts.append(f'<text x="{LEFT - 10}" y="{y + 4}" text-anchor="end">{escape(label)}</text>')
        parts.append(
            f'<path d="{dots}" stroke="#0072b2" stroke-opacity="0.6" stroke-width="6" stroke-linecap="round"/>'
        )
        parts.append(
            f'<path d="M{x_of(statistics.geometric_mean(ratios))} {y - 9}v18" stroke="#d55e00" stroke-width="3"/>'
        )
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    named = (argument.split("=", 1) for argument in sys.argv[1:])
    print(chart([row for title, file in named for row in rows_of(title, Path(file))]))
