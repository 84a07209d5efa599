import json

import pytest
from typer.testing import CliRunner

from chat_app.cli.main import build


def estimate(*arguments):
    return CliRunner().invoke(build(), ["estimate", *arguments])


@pytest.mark.parametrize(
    ("parts", "more", "single", "team", "choice", "because"),
    [
        ("1800,2000,1700", [], 7400, 13000, "several", "no more than twice"),
        (" １８００， 2000、1700, ", [], 7400, 13000, "several", "1.8 times"),
        ("900", [], 2800, 4600, "one", "only one part"),
        ("1200,1000", ["--coupled"], 4100, 7800, "one", "depend on each other"),
        (",".join(["900"] * 10), [], 10900, 29800, "several", "overflow"),
        (",".join(["900"] * 10), ["--window", "10900"], 10900, 29800, "one", "more than twice"),
        ("900,900", [], 3700, 7400, "several", "no more than twice"),
        ("900,899", [], 3699, 7399, "one", "more than twice"),
        ("9000,100", [], 11000, 14700, "several", "Even so"),
    ],
)
def test_it_gives_the_arithmetic_and_the_reason(parts, more, single, team, choice, because):
    found = json.loads(estimate("--shared", "1500", "--parts", parts, *more, "--json").stdout)
    assert (found["single"], found["team"], found["choice"]) == (single, team, choice)
    assert found["orchestrator"] + found["workers"] == team
    assert found["ratio"] == pytest.approx(team / single, abs=1e-4)
    assert because in found["reason"]


def test_without_json_it_shows_its_working():
    assert (
        "The team: 2,400 + 10,600 = 13,000"
        in estimate("--shared", "1500", "--parts", "1800,2000,1700").stdout
    )


@pytest.mark.parametrize(
    ("option", "typed", "told"),
    [
        ("--shared", "-5", "“-5”"),
        ("--shared", "1.5", "whole number"),
        ("--shared", "9" * 5000, "12 digits"),
        ("--parts", "900,many", "“many”"),
        ("--parts", "900,-1", "“-1”"),
        ("--parts", "900,,5", "whole number"),
        ("--parts", "", "between 1 and"),
        ("--parts", "1,800,2,000", "one size or several"),
        ("--window", "0", "1 or more"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_number_is_named_with_its_option_and_the_fix(option, typed, told):
    result = estimate("--shared", "1", "--parts", "1", option, typed, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(option) and told in result.stderr
