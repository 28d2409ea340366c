import os

import pytest

from hivemind_helper.install import launcher
from tests.install.machine import Machine


@pytest.fixture
def home(home, monkeypatch):
    """With a space and a quote in its path, as every command must survive both."""
    path = home / "Jo O'Neil"
    path.mkdir()
    (home / ".gitconfig").rename(path / ".gitconfig")
    monkeypatch.setenv("HOME", str(path))
    return path


@pytest.fixture
def machine(home, tmp_path, monkeypatch):
    machine = Machine(home, tmp_path / "bin")
    monkeypatch.setenv("PATH", os.fspath(machine.bin))
    # This copy has its bytecode. An install by another copy runs in a process of its own, and does compile.
    monkeypatch.setattr(launcher, "compile_package", lambda: None)
    return machine
