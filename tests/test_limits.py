"""Programs past the limits of docs/limits.md are refused quickly, and in little memory."""

import resource

import pytest

ALL = "1:2000000000"
MOST = "1:1000000000"
X = "parameters { real x; }"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("transformed data { while (1) {} }", "never ends"),
        ("transformed data { while (1) { for (i in 1:100) { if (i > 50) break; } } }", "never ends"),
        (X + "model { while (1) target += -x * x; }", "never ends"),
        (X + "model { real y = x; while (1) y = sin(y); }", "never ends"),
        (
            X + "model { x ~ normal(0, 1); } generated quantities { real y; while (1) y = normal_rng(x, 1); }",
            "never ends",
        ),
        (X + f"model {{ for (i in {ALL}) i ~ normal(0, 1); }}", "2000000000 passes"),
        (f"transformed data {{ real s = 0; for (i in {MOST}) for (j in {MOST}) s += 1; }}", "1e+18 times"),
        (X + f"model {{ for (i in {MOST}) for (j in {MOST}) target += x; }}", "1e+18 times"),
        (X + f"model {{ for (i in {MOST}) for (j in 1:100000) target += x * j; }}", "1e+14 times"),
        ("transformed data { matrix[1000000, 1000000] m; }", "1e+12 elements"),
        ("parameters { array[1000000] vector[1000000] m; }", "1e+12 elements"),
        (X + "model { target += sum(rep_matrix(x, 1000000, 1000000)); }", "1e+12 elements"),
        ("functions { real f(real x) { return f(x) + 1; } } transformed data { real y = f(1); }", "too deep"),
        ("transformed data { real y = " + "(" * 100000 + "1" + ")" * 100000 + "; }", "500"),
        ("model " + "{" * 100000 + "}" * 100000, "500"),
    ],
    ids=lambda text: text[:60],
)
def test_a_program_past_a_limit_is_refused(posterity, memory_cap, model, message):
    cap = memory_cap(resource.RLIMIT_AS, 1.5e9)

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if cap:
            cap()

    shown = posterity.run("sample", *posterity.inputs(model), status=1, preexec_fn=limit).stderr
    assert message in shown and shown.startswith("model.stan:1:")


def test_deeply_nested_data_are_refused(posterity):
    data = posterity.folder / posterity.write("deep.json", '{"m": ' + "[" * 100000 + "]" * 100000 + "}")
    assert "deep" in posterity.refusal("data { real m; }", data).split("error:")[1]


def test_loops_that_only_look_endless_run(posterity):
    model = f"""
    functions {{
      int count() {{ int n = 0; while (1) {{ for (i in 1:2) {{ n += 1; if (n == 30000) return n; }} }} return 0; }}
    }}
    transformed data {{
      int n = 0;
      for (i in 1:400000) if (i == 7) for (j in 1:400000) n += j == 1;
      while (1) {{ n += 1; if (n == 20000) break; }}
      for (i in {ALL}) {{ for (j in {ALL}) {{ n += 1; if (j == 10) break; }} if (i == 10) break; }}
    }}
    generated quantities {{ int total = n + count(); }}"""
    assert posterity.sample(model, None, "--draws", 1).variables["total"]["mean"] == 50100
