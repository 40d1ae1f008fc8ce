"""Figures are read back as a person would read them: by their axes' labels."""

import html
import json
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

SVG = "{http://www.w3.org/2000/svg}"
BLUE, ORANGE, GREY, BLACK, RED = "#0072b2", "#e69f00", "#777777", "#222222", "#d55e01"
HOSTILE = "<img src=x onerror=alert(1)>&'"


class Panel:
    """One panel's marks, in the units that its ticks show."""

    def __init__(self, marks, after):
        self.marks = marks
        left, top, _, height = map(float, marks.get("viewBox").split())
        ticks = {"x": [], "y": []}
        self.words = []
        for element, following in zip(after, [*after[1:], None], strict=True):
            if element.tag == SVG + "svg":
                break
            if element.tag != SVG + "text":
                continue
            self.words.append(element.text)
            if re.fullmatch(r"\u2212?[\d.]+", element.text) and following is not None and following.get("d"):
                (x, y), (x_end, _) = pixels(following)[:2]
                if x == x_end and y == top + height:
                    ticks["x"].append((x, float(element.text.replace("\u2212", "-"))))
                elif x == left:
                    ticks["y"].append((y, float(element.text.replace("\u2212", "-"))))
        self.lines = [np.polyfit(*np.transpose(pairs), 1) if pairs else (1, 0) for pairs in ticks.values()]

    def paths(self, **style):
        wanted = {key.replace("_", "-"): value for key, value in style.items()}
        found = [pixels(path) for path in self.marks if all(path.get(key) == wanted[key] for key in wanted)]
        return [tuple(np.polyval(self.lines[i], points[:, i]) for i in (0, 1)) for points in found if len(points)]


def pixels(path):
    return np.array(re.findall(r"[ML](\S+?) ([-\d.]+)", path.get("d")), dtype=float)


def plot(posterity, *arguments):
    done = posterity.run("plot", *arguments, "--output", "-")
    children = list(ElementTree.fromstring(done.stdout))
    return [Panel(child, children[i + 1 :]) for i, child in enumerate(children) if child.tag == SVG + "svg"]


def write_chain(posterity, name, columns, comments=""):
    rows = "\n".join(",".join(map(str, row)) for row in np.transpose(list(columns.values())).tolist())
    return posterity.write(name, f"{comments}{','.join(columns)}\n{rows}\n")


def test_the_coin_has_its_true_curves(posterity, examples):
    inputs = examples / "coin.stan", examples / "coin.json"
    fit, other = posterity.sample(*inputs, "--draws", 2000), posterity.fit("variational", *inputs)
    (panel,) = plot(posterity, fit.folder, other.folder)
    assert {"theta", "Density", "MCMC", "Prior", "Exact posterior"} <= set(panel.words)
    for colour, a, b, error in (GREY, 10, 10, 0.03), (RED, 62, 40, 0.05), (BLACK, 71, 49, 0.05), (BLUE, 71, 49, 0.4):
        ((x, y),) = panel.paths(stroke=colour)
        assert y == pytest.approx(stats.beta(a, b).pdf(x), abs=error)
    assert len(panel.paths(stroke=ORANGE)) == 1

    (check,) = plot(posterity, fit.folder, "--figure", "predictive")
    ((x, y),) = check.paths(fill=BLUE)
    assert y[1::4] == pytest.approx(stats.betabinom(100, 71, 49).pmf(np.round(x[1::4])), abs=0.015)
    assert check.paths(stroke=BLACK)[0][0] == pytest.approx(61, abs=0.05)

    (elbo,) = plot(posterity, other.folder, "--figure", "elbo")
    assert len(elbo.paths(stroke=BLUE)[0][0]) == len(other["elbo_trace"])
    assert "no elbo figure" in posterity.run("plot", fit.folder, "--figure", "elbo", status=1).stderr


def test_priors_follow_bounds_and_transformations(posterity):
    model = """
    parameters { real<lower=0> s; real m; }
    transformed parameters { real e = exp(m / 4); }
    model { s ~ normal(0, 2); m ~ normal(1, 1); 1.5 ~ cauchy(m, s); }
    """
    panels = plot(posterity, posterity.sample(model).folder)
    truths = stats.halfnorm(scale=2), stats.norm(1, 1), stats.lognorm(0.25, scale=np.exp(0.25))
    for panel, truth in zip(panels, truths, strict=True):
        ((x, y),) = panel.paths(stroke=GREY)
        assert y == pytest.approx(truth.pdf(np.abs(x) if truth is truths[0] else x), abs=0.06 * y.max())


@pytest.mark.parametrize(("command", "extra"), [("sample", ""), ("sample", "target += -log(t);"), ("optimize", "")])
def test_an_improper_prior_costs_only_what_depends_on_it(posterity, command, extra):
    model = f"""
    parameters {{ real m, a; real<lower=0> s, t; }}
    transformed parameters {{ real half = s / 2, sign = m > 0; }}
    model {{ a ~ normal(m, s); s ~ normal(0, 2); [5, 6, 8] ~ normal(a, t); [4, 6, 5] ~ normal(m, 2 * s); {extra} }}
    """
    folder = posterity.fit(command, model).folder
    names = [f"--variable={name}" for name in ("s", "half", "m", "a", "t", "sign")]
    panels = plot(posterity, folder, *names)
    for panel, scale in zip(panels, (2, 1), strict=False):
        ((x, y),) = panel.paths(stroke=GREY)
        assert y == pytest.approx(stats.halfnorm(scale=scale).pdf(np.abs(x)), abs=0.06 * y.max())
    assert [panel.paths(stroke=GREY) for panel in panels[2:]] == [[]] * 4
    assert "Not all have priors: " in posterity.run("plot", folder).stderr


def test_hypotheses_get_their_exact_probabilities(posterity):
    model = "parameters { int<lower=1, upper=6> k; } model { k ~ discrete_range(1, 6); 3 ~ poisson(k); }"
    (panel,) = plot(posterity, posterity.fit("exact", model, None, "--draws", 100).folder)
    likelihood = stats.poisson.pmf(3, np.arange(1, 7))
    assert panel.paths(fill=BLUE)[0][1][1::4] == pytest.approx(likelihood / likelihood.sum(), abs=0.001)
    assert panel.paths(stroke=GREY)[0][1] == pytest.approx(1 / 6, abs=0.001)


def test_an_estimate_has_its_standard_error(posterity):
    fit = posterity.fit("optimize", "parameters { real m; } model { m ~ normal(3, 0.5); }")
    (panel,) = plot(posterity, fit.folder)
    assert panel.paths(fill=BLUE)[0][0] == pytest.approx([2, 2, 4, 4], abs=0.01)


def test_a_refusal_leaves_a_line(posterity):
    fit = posterity.sample("parameters { real m; } model { target += -m^4; }")
    remarks = posterity.run("plot", fit.folder).stderr
    assert "No priors: " in remarks
    assert "No exact curves: " in remarks
    posterity.run("report", fit.folder)
    assert "No check: " in (posterity.folder / "model-fit.html").read_text()


def test_checks_pair_each_observation_with_its_prediction(posterity):
    model = """
    data { array[2] vector[3] y, x; }
    parameters { real b; }
    model { b ~ normal(1, 0.001); for (i in 1:2) y[i] ~ normal(b * x[i], 1); }
    """
    x = np.array([[10, 20, 30], [40, 50, 60]])
    (panel,) = plot(posterity, posterity.sample(model, {"x": x, "y": x + 0.5}).folder, "--figure", "predictive")
    ((place, observed),) = panel.paths(stroke=BLACK)
    assert observed == pytest.approx(10 * place + 0.5, abs=0.1)
    outer = panel.paths(fill=BLUE)[0][1]
    assert outer[1::4] == pytest.approx(observed - 0.5 + 1.645, abs=0.45)


def test_separate_modes_stay_separate(posterity):
    random = np.random.default_rng(1)
    x = random.normal(size=4000) + random.choice([-10, 10], 4000)
    (panel,) = plot(posterity, write_chain(posterity, "a.csv", {"lp__": x, "x": x}))
    ((x, y),) = panel.paths(stroke=BLUE)
    assert y == pytest.approx(stats.norm.pdf(np.abs(x), 10) / 2, abs=0.04)


def test_chains_are_drawn_as_they_are(posterity):
    random = np.random.default_rng(2)
    chains = [
        {"divergent__": np.zeros(5000), **dict(zip(("a.1", "a.2"), random.normal(size=(2, 5000)), strict=True))}
        for _ in "12"
    ]
    chains[0]["a.1"][3333], chains[0]["divergent__"][3333] = 9, 1
    chains[1]["a.2"] += 20
    files = [write_chain(posterity, f"{i}.csv", chain) for i, chain in enumerate(chains)]

    worst, other = plot(posterity, *files, "--figure", "trace")
    assert "a[2]" in worst.words
    ((step, value),) = other.paths(stroke=BLUE)
    assert (step[value.argmax()], value.max()) == pytest.approx((3334, 9), rel=0.01)

    (ranks,) = plot(posterity, *files, "--figure", "ranks", "--variable", "a[2]")
    ((_, y),) = ranks.paths(fill=BLUE)
    assert list(y[1::4] != y[::4]) == [True] * 10 + [False] * 10

    (pair,) = plot(posterity, *files, "--figure", "pairs", "--variable", "a")
    assert np.ravel(pair.paths(stroke=RED)) == pytest.approx([9, chains[0]["a.2"][3333]], abs=0.03)

    (intervals,) = plot(posterity, *files, "--figure", "intervals")
    for (x, _), name in zip(intervals.paths(stroke_width="1.2"), ("a.1", "a.2"), strict=True):
        assert x == pytest.approx(np.quantile([chain[name] for chain in chains], [0.05, 0.95]), abs=0.02)


def test_awkward_values_give_sound_figures(posterity):
    z = np.random.default_rng(3).normal(size=50)
    columns = {"lp__": z, "far": 1e9 + z / 100, "tiny": 1e-300 * z, "huge": 1e307 * z, "none": z * np.nan}
    columns |= {"some": np.where(z > 0, np.inf, z), "fixed": 0 * z, "whole": np.round(z * 1e18)}
    files = [write_chain(posterity, f"{i}.csv", {name: x[i::2] for name, x in columns.items()}) for i in (0, 1)]
    page = posterity.run(
        "report", *files, *(f"--variable={name}" for name in list(columns)[1:]), "--output", "-"
    ).stdout
    figures = re.findall(r"<svg xmlns.*?</svg>\n<p", page, re.DOTALL)
    assert len(figures) == 5
    assert not any(re.search(r"[ML\" ]-?(nan|inf)\b", figure) for figure in figures)
    assert "far \u2212 1000000000" in page
    assert "50 draws of none are NaN or infinite" in page


def test_names_stay_text(posterity):
    z = np.random.default_rng(4).normal(size=20)
    path = posterity.folder / write_chain(posterity, "a.csv", {"lp__": z, HOSTILE: z, "bad@": z, "é" * 99: z})
    path.write_bytes(path.read_bytes().replace(b"@", b"\xff\x01\xed\xa0\x80"))
    for figure in "posterior", "intervals", "trace", "pairs":
        words = [word for panel in plot(posterity, path, "--figure", figure) for word in panel.words]
        assert {HOSTILE, "bad\ufffd " + "\ufffd" * 3, "é" * 31 + "…"} <= set(words)


def test_groups_go_by_their_labels(posterity):
    model = """
    data { int N, J; array[N] int<lower=1, upper=J> town; vector[N] y; }
    parameters { vector[J] level; }
    model { level ~ normal(0, 100); y ~ normal(level[town], 1); }
    """
    levels = {"Zürich": 10, HOSTILE: 20, "</script>": 30}
    rows = "".join(f"{town},{y}\n" for town, y in [*levels.items(), *levels.items(), ("Zürich", "NA")])
    fit = posterity.sample(model, posterity.folder / posterity.write("towns.csv", "town,y\n" + rows))
    assert "level[Zürich]" in plot(posterity, fit.folder, "--variable", "level[3]")[0].words
    (panel,) = plot(posterity, fit.folder, "--figure", "intervals", "--variable", "level")
    medians = [x[0] for x, _ in panel.paths(stroke="#ffffff")]
    assert medians == pytest.approx([levels[word] for word in panel.words if word in levels], abs=0.2)
    (check,) = plot(posterity, fit.folder, "--figure", "predictive")
    assert check.paths(stroke=BLACK)[0][1] == pytest.approx([10, 20, 30] * 2, abs=0.1)
    page = posterity.run("report", fit.folder, "--output", "-").stdout
    assert (page.count("</script>"), page.count("<img")) == (1, 0)
    lines = posterity.run("summary", fit.folder).stdout.splitlines()
    assert len({len(line) for line in lines if line.startswith("level[")}) == 1


def test_a_picture_replaces_only_a_picture(posterity, examples):
    fit = posterity.sample(examples / "coin.stan", examples / "coin.json")
    for command, name in ("report", "coin-fit.html"), ("plot", "coin-fit-posterior.svg"):
        posterity.write(name, "my own work")
        assert "--overwrite" in posterity.run(command, "coin-fit/", status=1).stderr
        assert (posterity.folder / name).read_text() == "my own work"
        posterity.run(command, "coin-fit", "--overwrite")
        assert posterity.run(command, "coin-fit").stdout == f"Wrote {name}\n"
    assert "cannot write" in posterity.run("plot", fit.folder, "--output", "no/such.svg", status=1).stderr
    assert "it has theta" in posterity.run("plot", fit.folder, "--variable", "thta", status=1).stderr
    assert "ranks" in posterity.run("plot", fit.folder, "--figure", "pie", status=2).stderr


PROBE = """<script>
const shown = () => [...document.querySelectorAll('tbody tr')].filter(r => r.offsetHeight).map(r => r.cells[0].textContent);
const paper = () => getComputedStyle(document.querySelector('svg rect')).fill;
const seen = {first: shown(), papers: [paper()], images: document.images.length};
document.getElementById('theme').click();
seen.papers.push(paper());
const search = document.getElementById('search');
const find = word => {
    search.value = word;
    search.dispatchEvent(new Event('input'));
    const panels = [...document.querySelectorAll('#posterior svg svg')];
    const clear = panels.filter(p => p.getBoundingClientRect().height && getComputedStyle(p).opacity == 1);
    return [shown(), clear.map(p => p.textContent.trim()), !document.getElementById('unpictured').hidden];
};
seen.found = [find('X[9876'), find('7777')];
seen.restored = find('')[1].length;
seen.outside = [...document.querySelectorAll('svg[role] text')].filter(text => {
    const a = text.getBoundingClientRect(), b = text.closest('svg[role]').getBoundingClientRect();
    return a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1;
}).map(text => text.textContent);
document.body.textContent = JSON.stringify(seen);
</script>"""


def test_a_page_of_ten_thousand_variables_in_a_browser(posterity):
    random = np.random.default_rng(5)
    names = ["lp__", HOSTILE, *(f"x.{i}" for i in range(1, 10001))]
    files = []
    for chain in 0, 1:
        values = random.normal(size=(len(names), 16)).round(2)
        values[names.index("x.7777")] += np.arange(16) + 100 * chain
        files.append(write_chain(posterity, f"{chain}.csv", dict(zip(names, values, strict=True))))
    page = posterity.run("report", *files, "--output", "-").stdout
    assert len(page.encode()) < 5e6
    assert set(re.findall(r"\w+://[^\"]*", page)) == {"http://www.w3.org/2000/svg"}

    path = posterity.folder / posterity.write("page.html", page + PROBE)
    # The sandbox cannot start as root or in most containers.
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    browser += [f"--user-data-dir={posterity.folder / 'profile'}", "--dump-dom", path.as_uri()]
    dump = subprocess.run(browser, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(\{.*\})", dump).group(1)))
    assert (seen["first"][0], len(seen["first"])) == ("x[7777]", 20)
    assert seen["found"] == [[["x[9876]"], [], True], [["x[7777]"], ["x[7777]"], False]]
    assert seen["restored"] == 12
    assert set(seen["papers"]) == {"rgb(255, 255, 255)", "rgb(22, 24, 28)"}
    assert (seen["images"], seen["outside"]) == (0, [])
