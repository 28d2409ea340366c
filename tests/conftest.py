import gc
import os

import pytest
from hypothesis import settings

from hivemind_helper.briefing import upkeep
from hivemind_helper.clone import looks, process
from hivemind_helper.code.conflicts import rivals
from tests.team import Team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_KEPT = ("PATH", "LANG", "TMPDIR", "SHELL", "TERM", "CI", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")
_GIT_SETTINGS = """\
[user]
\temail = someone@example.invalid
[maintenance]
\tauto = false
"""


def pytest_collection_finish():
    gc.freeze()  # `sh` forks this process, after which each page that the collector visits costs a fault.


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Seals every test in a home of its own, with manual sync and no model."""
    path = tmp_path_factory.mktemp("home")
    for name in os.environ.keys() - _KEPT:
        monkeypatch.delenv(name)
    (path / ".gitconfig").write_text(_GIT_SETTINGS, encoding="utf-8")
    monkeypatch.chdir(path)  # What falls back on the current folder must not find the project's own clone.
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("HIVEMIND_SYNC", "manual")
    monkeypatch.setenv("HIVEMIND_EXTRACTOR_BACKEND", "none")
    return path


@pytest.fixture
def through_sh():
    """For a test of how git reaches a remote."""


@pytest.fixture(autouse=True)
def cheap_remotes(request, monkeypatch):
    """`sh` forks this whole process, which costs more than the fetch. Daemons and real commands still use it."""
    if "through_sh" not in request.fixturenames:
        run = process.run

        def without_sh(argv, *, may_hang=False, **options):
            return run(argv, may_hang=may_hang and argv[0] != "git", **options)

        monkeypatch.setattr(process, "run", without_sh)


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A hook gives up on a slow look, but a busy machine is no fault. Hooks that are processes keep the limits."""
    monkeypatch.setattr(looks, "SECONDS", 60)
    monkeypatch.setattr(rivals, "_GIT_SECONDS", 60)
    monkeypatch.setattr(upkeep, "_WAIT_SECONDS", 60)
    monkeypatch.setattr(upkeep, "_SURVEY_SECONDS", 60)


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
