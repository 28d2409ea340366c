import pytest

from tests.curator.scripted import Session, SessionWithoutModel
from tests.rigs.claude import MessagesApi
from tests.team import Member, git


@pytest.fixture
def api(home, monkeypatch):
    """The real anthropic package against a scripted API, in repositories where automatic features may run."""
    with MessagesApi() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("SSL_CERT_DIR", str(home))  # Loading the real certificates is a quarter of each run.
        monkeypatch.delenv("HIVEMIND_EXTRACTOR_BACKEND")
        (home / ".config/hivemind").mkdir(parents=True)
        (home / ".config/hivemind/config.toml").write_text('extractor_backend = "anthropic"\n', encoding="utf-8")
        yield server


@pytest.fixture
def session(api, alice, tmp_path):
    """A Claude Code session of Alice's, under a plan that has one goal."""
    alice.add("goal", "v1", "Ship version 1")
    alice.sync()
    return Session(alice, api, tmp_path)


@pytest.fixture
def reading(tmp_path):
    """A Claude Code session in a bare new repository."""
    git(tmp_path, "init", "--quiet", "--template=", "app")
    member = Member(tmp_path / "app")
    (member.home / "sessions").mkdir(parents=True)
    return SessionWithoutModel(member, None, tmp_path)
