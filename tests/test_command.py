"""The conventions that all commands keep: exit status, help, and what goes to which stream."""

import json
import math
import os
import pty
import re
import shlex
import signal
import subprocess

import pytest
from scipy import stats

NORMAL = "data { real m; } parameters { real x; } model { x ~ normal(m, 1); }"


def test_every_command_has_help_whose_example_runs(posterity, examples):
    (posterity.folder / "examples").symlink_to(examples)
    commands = re.findall(r"^  ([a-z]+)  +[A-Z]", posterity.run("--help").stdout, re.MULTILINE)
    assert {"check", "sample", "logp"} <= set(commands)
    for command in commands:
        example = posterity.run(command, "--help").stdout.split("Example:\n")[1].strip().splitlines()
        assert f"posterity {command} " in example[-1]
        for line in example if command != "resume" else []:  # that needs a stopped run; see test_resume.py
            assert posterity.run(*shlex.split(line)[1:]).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage"),
        ("smaple model.stan", "'smaple' is not a command"),
        ("sample", "needs MODEL"),
        ("sample model.stan data.json", "such as --data"),
        ("sample model.stan --chian 2", "--chian: unknown option"),
        ("sample model.stan --seed", "missing argument"),
        ("sample model.stan --chains 0", "--chains takes a whole number"),
        ("sample model.stan --draws 1.5", "not '1.5'"),
        ("sample model.stan --seed -1", "--seed"),
        ("sample model.stan --target-acceptance 1", "below 1"),
        ("sample model.stan --instruction-set mmx", "avx2"),
        ("sample model.stan --init x=oops", "not a number"),
        ("logp model.stan", "--points"),
    ],
)
def test_bad_usage(posterity, arguments, message):
    done = posterity.run(*arguments.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("model", "data", "options", "message"),
    [
        ("parameters { real x } ", None, [], "model.stan:1:"),
        (NORMAL, None, ["--data", "absent.json"], "absent.json: error: cannot read it"),
        (NORMAL, '{"m": 1,5}', [], "data.json:1:8"),
        (NORMAL, {"m": None}, [], "data.json: m is null"),
        (NORMAL, {"m": 1}, ["--data", "data.json"], "m is given twice"),
        (NORMAL, {"m": 1}, ["--init", "y=1"], "y is not in the parameters block"),
        ('parameters { real x; } model { reject("never"); }', None, [], "never"),
    ],
)
def test_a_failed_run_leaves_nothing_behind(posterity, model, data, options, message):
    assert message in posterity.refusal(model, data, *options)
    assert not list(posterity.folder.glob("*-fit*"))


def test_data_as_people_save_them(posterity):
    text = '{\r\n "title": "run 7", "gaps": [1, null], "m": 2.0,\r\n}\r\n'
    (posterity.folder / "marked.json").write_text(text, encoding="utf-8-sig")
    (posterity.folder / "wide.json").write_text(text, encoding="utf-16")
    assert posterity.logp(NORMAL, posterity.folder / "marked.json", [[0]])[0]["grad"] == [2]
    assert posterity.logp(NORMAL, posterity.folder / "wide.json", [[0]])[0]["grad"] == [2]


def test_check(posterity):
    assert "valid" in posterity.run("check", *posterity.inputs(NORMAL)).stdout
    assert json.loads(posterity.run("check", *posterity.inputs(NORMAL, {"m": 1}), "--json").stdout)["dimension"] == 1
    assert "real m" in posterity.refusal(NORMAL, {}, command="check")


def test_logp_keeps_every_constant_and_the_jacobian(posterity, examples):
    points = [[x / 4] for x in range(-9, 10)]
    answers = posterity.logp(examples / "coin.stan", examples / "coin.json", points)
    for (x,), answer in zip(points, answers, strict=True):
        p = 1 / (1 + math.exp(-x))
        lp = stats.beta.logpdf(p, 10, 10) + stats.binom.logpmf(61, 100, p) + math.log(p * (1 - p))
        assert [answer["lp"], *answer["grad"], *answer["constrained"]] == pytest.approx([lp, 71 - 120 * p, p])


def test_logp_ignores_generated_quantities_and_explains_a_rejection(posterity):
    model = """
    parameters { real x; }
    model { if (x < 0) reject("negative"); target += -x; }
    generated quantities { fatal_error("not for logp"); }
    """
    assert [answer["lp"] for answer in posterity.logp(model, None, [[2], [-1]])] == [-2, -math.inf]
    done = posterity.run("logp", "model.stan", "--points", "points.json", "--time")
    assert "point 2" in done.stderr
    assert "negative" in done.stderr
    report = json.loads(done.stdout)
    assert report["ns_per_batch"] == pytest.approx(8 * report["ns_per_gradient"], abs=0.1)


@pytest.mark.parametrize(
    ("points", "message"),
    [([{"x": [1, 2]}], "has 2 values, but the model has 1"), ([[1]], "written like"), ([{"x": [None]}], "null")],
)
def test_logp_refuses_bad_points(posterity, points, message):
    file = posterity.write("points.json", {"points": points})
    assert message in posterity.refusal(NORMAL, {"m": 0}, "--points", file, command="logp")


def test_printing_does_not_spoil_the_json(posterity):
    done = posterity.run("sample", *posterity.inputs('transformed data { print("hello"); }'), "--json")
    assert json.loads(done.stdout)["variables"] == {}
    assert done.stderr == "hello\n"


def test_a_terminal_shows_progress_and_ctrl_c_stops_the_run(posterity):
    screen, terminal = pty.openpty()
    command = [posterity.binary, "sample", *posterity.inputs(NORMAL, {"m": 0}), "--warmup", "100000000"]
    with subprocess.Popen(command, cwd=posterity.folder, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        try:
            while b"divergences" not in shown:
                shown += os.read(screen, 200)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()
            os.close(screen)
    assert re.search(rb"warm-up .*% +\d+:\d\d left", shown)
    assert [file.name for file in (posterity.folder / "model-fit").iterdir()] == [".resume"]
