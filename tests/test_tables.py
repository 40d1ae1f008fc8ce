"""CSV and TSV data, through the command."""

import json

import numpy as np
import pytest
from scipy import stats

GROUPS = """
data { int N; int J; array[N] int<lower=1, upper=J> site; vector[N] log_dose; array[N] int<lower=0, upper=1> ill; }
parameters { vector[J] a; real b; }
model { a ~ std_normal(); b ~ std_normal(); ill ~ bernoulli_logit(a[site] + b * log_dose); }
"""
CLEAN = "site,log_dose,ill\ns10,0.5,1\ns2,-1.25,0\ns10,2,0\ns1,0.75,1\n"
POINT = np.array([0.3, -0.2, 0.9, 0.4])
TRUTH = (
    stats.norm.logpdf(POINT).sum()
    + stats.bernoulli.logpmf(
        [1, 0, 0, 1], stats.logistic.cdf(POINT[[2, 1, 2, 0]] + POINT[3] * np.array([0.5, -1.25, 2, 0.75]))
    ).sum()
)
ROWS = CLEAN.splitlines()


def table(posterity, content, name="data.csv"):
    (posterity.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return posterity.folder / name


HABITS = {
    "clean": CLEAN,
    "mark_and_crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "returns_alone": CLEAN.replace("\n", "\r").rstrip(),
    "utf16_tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal_commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quoted_decimal_commas": "".join('"' + row.replace(",", '","').replace(".", ",") + '"\n' for row in ROWS),
    "headers": CLEAN.replace(ROWS[0], " Site ,Log Dose,ILL"),
    "padding": CLEAN.replace(",", " ,\xa0").replace("-", "\u2212"),
    "title_and_blanks": "Trial 7, spring\nTitle,,\n,,\n\n" + CLEAN.replace("\ns2", "\n\n,,\ns2") + ",,\n\n",
    "index": "".join(f"{i or ''},{row}\n" for i, row in enumerate(ROWS)),
    "row_names": ROWS[0] + "\n" + "".join(f'"{i + 1}",{row}\n' for i, row in enumerate(ROWS[1:])),
    "last_separator": CLEAN.replace("\n", ",\n"),
    "truths": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",False\n"),
    "whole_reals": CLEAN.replace(",1\n", ",1.0\n"),
    "notes": "".join(
        f"{row},{note}\n" for row, note in zip(ROWS, ["n", '"a, ""b""\nc"', '5" nail', "", "x;y"], strict=True)
    ),
}


@pytest.mark.parametrize("habit", HABITS)
def test_habits_give_the_same_density(posterity, habit):
    assert posterity.logp(GROUPS, table(posterity, HABITS[habit]), [POINT])[0]["lp"] == pytest.approx(TRUTH)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("-1.25", ""), "row 3, column 'log_dose' of"),
        ("Title\r\n\r\n" + CLEAN.replace("\ns2,-1.25", "\n\ns2,1.2x").replace("\n", "\r\n"), "row 6, column"),
        (CLEAN.replace("s2", "NA"), "site has 1 missing value, in row 3"),
        (CLEAN.replace("2,0", "2,O"), 'is the text "O"'),
        ("site,log_dose,ill\na,n.d.,lost\nb,1,0\na,2,1\n", "row 2, column 'log_dose'"),
        (CLEAN.replace("2,0", "2,7"), "ill[3] is 7 in row 4, column 'ill'"),
        (CLEAN.replace("0.5", "0,5"), "row 2 has more cells than the header"),
        (CLEAN.replace("0.5", '"1,500"'), "with a point in row 3 and one with a comma in row 2"),
        ("site;log_dose;ill\na;1.500;1\nb;2;0\n", "decimal mark or a thousands separator"),
        ('site,log_dose,ill\na,"1,500",1\nb,2,0\n', "decimal mark or a thousands separator"),
        (CLEAN + "Source: me\n", "row 6 has 1 cell"),
        (CLEAN + "Total,2,1\n", "row 6 seems to hold totals"),
        (CLEAN.replace("s2", '"s2'), "a quote opens in row 3"),
        (CLEAN.replace("log_dose", "logdoes"), "did you mean 'logdoes'?"),
        (CLEAN.replace("ill", "Log.Dose").replace("log_dose", "LOG DOSE"), "could be the column"),
        (CLEAN.replace("s2", "Zürich").encode("cp1252"), "not UTF-8"),
        ("1,2\n3,4\n", "no header"),
        (ROWS[0], "no rows"),
        (b"PK\3\4\0\0", "workbook"),
    ],
)
def test_what_is_wrong_is_named(posterity, content, words):
    assert words in posterity.refusal(GROUPS, table(posterity, content), command="check")


def test_problems_come_together(posterity):
    message = posterity.refusal(GROUPS, table(posterity, "sight,log_dose,ill\na,high,0.5\n"), command="check")
    for words in ["site is missing", 'the text "high"', "ill[1] is 0.5", "vector[N] log_dose"]:
        assert words in message
    assert message.count("error:") == 3


def test_labels_reach_the_summary_and_survive_the_folder(posterity, examples):
    fit = posterity.sample(examples / "farms.stan", examples / "farms.csv")
    assert fit["converged"]
    assert fit.variables["alpha[Ashdown]"]["mean"] == pytest.approx(fit.draws()["alpha.1"].mean())
    assert "From the data: N = 60, J = 8." in fit["notes"]
    again = posterity.sample(fit.folder / "model.stan", fit.folder / "data.json")
    assert again.variables == fit.variables

    new = table(posterity, "farm,nitrogen\nWestfield,1\nAshdown,0\n")
    predicted = json.loads(posterity.run("predict", fit.folder, "--data", new, "--json").stdout)["variables"]
    mean = {name: summary["mean"] for name, summary in fit.variables.items()}
    assert predicted["yield[1]"]["mean"] == pytest.approx(mean["alpha[Westfield]"] + mean["beta"], abs=0.05)
    assert predicted["yield[2]"]["mean"] == pytest.approx(mean["alpha[Ashdown]"], abs=0.05)
    unknown = posterity.run("predict", fit.folder, "--data", table(posterity, "farm,nitrogen\nEly,1\n"), status=1)
    assert "not among the labels of the fit" in unknown.stderr


def saved(posterity, declarations, content, *options):
    model = f"data {{ {declarations} }} parameters {{ real z; }} model {{ z ~ std_normal(); }}"
    fit = posterity.fit("optimize", model, table(posterity, content), *options)
    return json.loads((fit.folder / "data.json").read_text())


def test_matrices_scalars_and_other_names(posterity):
    declarations = "int N, K; matrix[N, K] X; vector[N] y; real s; array[1] real t; int k;"
    options = ["--columns", "X=1, b,a", "--columns", "y=Mass (g)", "--set", "t=3", "--set", "k=2"]
    data = saved(posterity, declarations, "a,b,Mass (g),s,n\n1,2,3,9,7\n4,5,6,,8\n", *options)
    assert data.pop("labels__")["K"] == ["1", "b", "a"]
    assert data == {"N": 2, "K": 3, "X": [[1, 2, 1], [1, 5, 4]], "y": [3, 6], "s": 9, "t": 3, "k": 2}


def test_columns_with_one_bound_share_their_codes(posterity):
    data = saved(posterity, "int N, T; array[N] int<lower=1, upper=T> home, away;", "home,away\n007,b\nb,c\nd,b\n")
    assert (data["home"], data["away"], data["labels__"]["T"]) == ([1, 2, 4], [2, 3, 2], ["007", "b", "c", "d"])


def test_a_table_of_text_alone(posterity):
    declarations = "int N, J; array[N] int<lower=1, upper=J> g; array[N] int<lower=0, upper=1> y;"
    data = saved(posterity, declarations, 'g,y\nOak Hill,yes\nOak\xa0Hill,NA\n"Oak \n Hill",no\n')
    assert (data["g"], data["y"]) == ([1, 1, 1], [1, None, 0])


def test_codes_follow_a_table_of_the_groups(posterity):
    declarations = "int N, J; array[N] int<lower=1, upper=J> g; vector[J] u;"
    groups = table(posterity, "name,u\nc,30\na,10\nb,20\n", "groups.csv")
    data = saved(posterity, declarations, "g\na\nc\na\n", "--data", groups)
    assert [data["u"][code - 1] for code in data["g"]] == [10, 30, 10]
    repeated = table(posterity, "g,u\n1,10\n1,10\n2,20\n")
    assert "a table of its own" in posterity.refusal(f"data {{ {declarations} }}", repeated, command="check")


def test_a_bound_that_counts_no_groups_is_not_guessed(posterity):
    model = "data { int N, n; array[N] int<lower=0, upper=n> y; }"
    assert "--set n=" in posterity.refusal(model, table(posterity, "y\n3\n5\n"), command="check")


def test_ordinal_labels_need_an_order(posterity):
    model = """data { int N, K; array[N] int<lower=1, upper=K> y; } parameters { ordered[K - 1] c; }
    model { c ~ normal(0, 2); y ~ ordered_logistic(rep_vector(0, N), c); }"""
    data = table(posterity, "y\nlow\nhigh\nlow\n")
    assert "--labels y=" in posterity.refusal(model, data)
    given = posterity.logp(model, data, [[0.1, 0.2]], "--labels", "y=low,middle,high")
    assert given[0]["lp"] == posterity.logp(model, {"N": 3, "K": 3, "y": [1, 3, 1]}, [[0.1, 0.2]])[0]["lp"]


def test_a_large_file_is_read_to_its_end(posterity):
    rows = 5000
    content = "\ufeffy,note\n" + "".join(f"{i},{'x' * 1000}\n" for i in range(rows))
    assert saved(posterity, "int N; vector[N] y;", content)["y"] == list(range(rows))
