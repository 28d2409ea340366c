"""What is on the machine, and would not run hivemind as things stand."""

import os

import pytest


@pytest.fixture
def programs(alice, tmp_path):
    alice.env["PATH"] = f"{tmp_path}:{os.defpath}"

    def add(name, version):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / name).chmod(0o755)

    return add


def test_install_names_vs_code(alice, programs):
    programs("code", "1.151.0")
    result = alice.run("install", code=None)
    assert "VS Code's own agent, run `hivemind install --only=copilot`" in result.stdout + result.stderr


def test_doctor_names_antigravity_where_an_earlier_install_took_it_for_gemini(alice, home, programs):
    (home / ".gemini/antigravity").mkdir(parents=True)
    alice.run("install", "--only=gemini")
    assert "Antigravity" in alice.run("doctor", code=None).stdout


def test_doctor_names_an_agent_that_install_refused_as_too_old(alice, programs):
    programs("opencode", "2.1.2")
    alice.run("install", code=1)
    assert "2.2.5" in alice.run("doctor", code=None).stdout
