import gc
import os

import pytest
from hypothesis import settings

from tests.team import Team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_AGENTS = ("CLAUDE", "CODEX_", "CURSOR_", "COPILOT_", "GEMINI_", "OPENCODE", "ANTHROPIC_", "OPENAI_")
_OUTSIDE = ("GIT_", "HIVEMIND_", "XDG_", "SSH_", *_AGENTS)


def pytest_collection_finish():
    gc.freeze()  # `sh` forks this process, after which each page that the collector visits costs a fault.


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Seals every test in a home of its own, with manual sync and no model."""
    path = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_OUTSIDE) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (path / ".gitconfig").write_text("[user]\n\temail = someone@example.invalid\n", encoding="utf-8")
    monkeypatch.chdir(path)  # What falls back on the current folder must not find the project's own clone.
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("HIVEMIND_SYNC", "manual")
    monkeypatch.setenv("HIVEMIND_EXTRACTOR_BACKEND", "none")
    return path


@pytest.fixture
def live(home, monkeypatch):
    """Sync as users have it, with daemons."""
    monkeypatch.delenv("HIVEMIND_SYNC")


@pytest.fixture
def team(home, tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("team"))
    yield team
    team.close()


@pytest.fixture
def alice(team):
    return team.join("Alice")


@pytest.fixture
def bob(team):
    return team.join("Bob")
