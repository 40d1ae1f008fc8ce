"""The commands of the tutorial and the README run, and print the lines shown beneath them."""

import re
import shlex

import pytest
from conftest import ROOT


def agree(shown, printed):
    """Figures from random draws differ a little between processors."""
    try:
        return float(printed) == pytest.approx(float(shown), rel=0.002, abs=0.015)
    except ValueError:
        return printed == shown


def begins_with(line, shown):
    printed, wanted = (text.rstrip(".").split() for text in (line, shown))
    return len(printed) >= len(wanted) and all(map(agree, wanted, printed))


@pytest.mark.parametrize("page", ["docs/tutorial.md", "README.md"])
def test_commands_print_what_the_page_shows(posterity, examples, page):
    (posterity.folder / "examples").symlink_to(examples)
    sessions = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    steps = [step.splitlines() for step in sessions.split("$ posterity ")[1:]]
    assert steps
    for command, *shown in steps:
        printed = posterity.run(*shlex.split(command)).stdout.splitlines()
        assert [line for line in shown if not any(begins_with(other, line) for other in printed)] == [], printed
