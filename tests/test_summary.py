"""`posterity summary`, on fit folders and on files laid out as CmdStan's."""

import json
import re

import pytest


def summary(posterity, *arguments):
    return json.loads(posterity.run("summary", *arguments, "--json").stdout)


def test_a_folder_and_its_chains_give_the_run_s_summary(posterity, examples):
    fit = posterity.sample(examples / "seeds.stan", examples / "seeds.json", "--keep-warmup")
    assert summary(posterity, fit["output"]) == fit.report
    imported = summary(posterity, *sorted(fit.folder.glob("chain-*.csv")))
    for key in "variables", "verdict", "divergences", "bfmi", "chains", "draws":
        assert imported[key] == fit[key]


def test_histograms_show_the_shape(posterity):
    model = """
    generated quantities { real falling = exponential_rng(1), flat = uniform_rng(0, 1), fixed = 2;
                           int rare = 2 * bernoulli_rng(0.2); }
    """
    table = posterity.run("sample", *posterity.inputs(model), "--seed", 1, "--draws", 4000).stdout
    bars = dict(re.findall(r"^(\w+) .*  ([▁-█][▁-█ ]{11})$", table, re.MULTILINE))
    assert bars["falling"].startswith("█▆▄")
    assert set(bars["flat"]) <= set("▇█")
    assert bars["rare"].strip() == "█ ▂"
    assert "fixed" not in bars


@pytest.mark.parametrize(
    ("comments", "mean"),
    [
        ("method = sample (Default)\n# num_warmup = 3\n# save_warmup = false (Default)", 4.5),
        ("method = sample (Default)\n# num_warmup = 3\n# save_warmup = true\n# thin = 2", 5.5),
        ("method = sample\n# num_warmup = 3\n# save_warmup = 1\n# algorithm = fixed_param", 4.5),
        ("method = variational", 5),
        ("method = pathfinder", 4.5),
    ],
)
def test_rows_that_are_not_draws_are_left_out(posterity, comments, mean):
    rows = "".join(f"0, {i}\r\n" for i in range(10))
    file = posterity.write("a.csv", f"# {comments}\nlp__,x.1.2\n{rows}")
    assert summary(posterity, file)["variables"]["x[1,2]"]["mean"] == pytest.approx(mean)


def test_the_last_iteration_is_the_estimate(posterity):
    file = posterity.write("a.csv", "# method = optimize\nlp__,x\n-9,1\n-2,3.5\n")
    assert summary(posterity, file)["estimate"] == {"x": 3.5}


def test_a_run_that_was_stopped_is_noted(posterity):
    file = posterity.write("a.csv", "# method = sample\n# num_samples = 1000 (Default)\nlp__,x\n-9,1\n-2,3.5\n")
    assert "2 of the 1000 draws" in summary(posterity, file)["notes"][0]


def test_a_stuck_chain_does_not_pass_for_constants(posterity):
    file = posterity.write("a.csv", "lp__,divergent__,x\n" + "-1,0,0.5\n" * 20)
    assert "never moved x" in summary(posterity, file)["verdict"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("lp__,x\n1,2\n3,4\n", "b.csv: error: this file has the same draws as a.csv"),
        ("lp__,y\n1,2\n3,5\n", "b.csv: error: this file is not of the same model"),
        ("lp__,x\n1,2\n", "b.csv: error: this chain has 1 draws"),
        ("lp__,x\n1,2\n3", "b.csv:3: error: this row has fewer"),
        ("lp__,x\n", "b.csv: error: this file holds no draws"),
        ("lp__ , x\n1,2\n3,4\n", "b.csv: error: this file has the same draws as a.csv"),
        ("x,lp__\n1,2\n3,5\n", "b.csv: error: lp__ stands after a variable"),
        ("lp__;x\n1;2\n", "b.csv:1: error: this header has semicolons"),
        ("age,x\n1,2\n3,5\n", "b.csv: error: this is not Stan CSV"),
    ],
)
def test_files_that_do_not_belong_together(posterity, second, message):
    files = posterity.write("a.csv", "lp__,x\n1,2\n3,4\n"), posterity.write("b.csv", second)
    assert message in posterity.run("summary", *files, status=1).stderr


def test_the_table_keeps_the_digits_that_matter(posterity):
    model = "generated quantities { real large = normal_rng(1e9 + 0.5, 0.03), skewed = lognormal_rng(0, 4); }"
    printed = posterity.run("sample", *posterity.inputs(model), "--seed", 1).stdout
    rows = {words[0]: words for words in map(str.split, printed.splitlines()) if words}
    assert float(rows["large"][1]) == pytest.approx(1e9 + 0.5, abs=0.005)
    assert float(rows["skewed"][4]) == pytest.approx(0.0014, abs=0.0008)


def test_labels_of_any_script_line_up(posterity):
    cells = {"abcdef": 6, "e\u0301te\u0301": 3, "\u6771\u4eac": 4}
    file = posterity.write("a.csv", f"lp__,{','.join(cells)}\n0,1,1,1\n0,1,1,1\n")
    lines = posterity.run("summary", file).stdout.splitlines()[1:4]
    assert len({len(line) - len(name) + cells[name] for line, name in zip(lines, cells, strict=True)}) == 1
