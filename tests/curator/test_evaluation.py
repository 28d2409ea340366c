"""The evaluation's plumbing and arithmetic. A scripted model says nothing about quality."""

import itertools
import os
import sys
from unittest import mock

import pytest

from benchmarks.extraction.run import evaluate, load_cases, main
from tests.curator.scripted import answer, item
from tests.rigs.model import ApiError

pytestmark = pytest.mark.slow


@pytest.fixture
def run(api, capsys):
    """The script's output. A process of its own would spend three seconds on importing the anthropic package."""

    def main_with(*cases):
        with mock.patch.dict(os.environ), mock.patch.object(sys, "argv", ["run", "--backend", "anthropic", *cases]):
            main()
        return capsys.readouterr().out

    return main_with


def test_every_case_that_expects_an_item_reaches_the_model(api, tmp_path, monkeypatch):
    monkeypatch.setenv("HIVEMIND_ENABLED", "true")
    api.load(itertools.repeat(answer()))
    cases, unsent = load_cases(), set()
    for name, case in cases.items():
        (tmp_path / name).mkdir()
        if not evaluate(case, tmp_path / name).spent.runs:
            unsent.add(name)
    assert unsent == {"exploration", "thanks"}
    assert len(cases) >= 30 and 3 * sum(not case.expect for case in cases.values()) >= len(cases)


def test_hits_misses_junk_and_leaks_are_counted(api, run):
    api.load(
        [
            answer(item("contract", "User.id", "uuid", quote="User.id is a UUID now", breaking=True)),
            answer(item("note", text="Asked for by a customer", quote="our customer Globex")),
            answer(item("decision", "spelling", "Spell well", quote="Fix the typo")),
        ]
    )
    output = run("id-becomes-uuid", "private-details-left-out", "typo", "thanks")
    for line in ("Precision  33% (1 of 3)", "Recall     50% (1 of 2)", "Silent     50% (1 of 2)", "Leaks      1"):
        assert line in output
    assert "Calls      3 for 4 turns, 300 tokens in, 30 out" in output


def test_a_failing_backend_gives_no_figures(api, run, capsys):
    api.load([ApiError(401)])
    with pytest.raises(SystemExit, match="refused the key"):
        run("typo")
    assert "Precision" not in capsys.readouterr().out
