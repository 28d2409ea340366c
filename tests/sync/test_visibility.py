import pytest

from hivemind_helper.sync.visibility import is_public, probe_url
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import HttpReply, LoopbackServer

QUERY = "/info/refs?service=git-upload-pack"


@pytest.mark.parametrize(
    ("remote", "asked"),
    [
        ("git@github.com:o/r.git", "https://github.com/o/r.git"),
        ("ssh://git@ssh.github.com:443/o/r", "https://github.com/o/r"),
        ("https://me:login@git.example.com:8443/o/r.git/", "https://git.example.com:8443/o/r.git"),
        ("git@git.example.com:o/r.git", None),
        ("git@github.com.example.com:o/r.git", None),
        ("/srv/github.com/r.git", None),
    ],
)
def test_only_the_remotes_own_host_is_asked(remote, asked):
    assert probe_url(remote) == (asked and asked + QUERY)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (HttpReply(200), True),
        (HttpReply(401), False),
        (HttpReply(404), False),
        (HttpReply(500), None),
        (HttpReply(200, b"Sign in", {"Content-Type": "text/html"}), None),
    ],
)
def test_the_request_is_anonymous_and_an_error_means_unknown(reply, answer):
    requests = []
    with LoopbackServer(lambda request: requests.append(request) or reply) as server:
        assert is_public(server.origin.replace("://", "://me:login@") + "/r.git") is answer
    assert {request.headers["Authorization"] for request in requests} == {None}


def test_on_a_public_remote_everything_automatic_waits_for_enable(team, alice):
    def automatic(session):
        agent = alice.agent(session)
        approved = bool(agent.reply("PreToolUse", tool_name="mcp__hivemind__note_add"))
        stopped = bool(agent.try_edit("a.py"))
        alice.sync()
        return approved, stopped, bool(team.refs("refs/hivemind-live/"))

    with GitHttp(team.origin) as server:
        alice.git("remote", "set-url", "origin", server.url)
        alice.add("goal", "g", "In the open")
        assert automatic("before the check") == (False, False, False)
        reply = alice.agent().reply("SessionStart")
        assert "public" in reply["systemMessage"] and "hivemind enable" in reply["systemMessage"]
        assert all(words in reply["hookSpecificOutput"]["additionalContext"] for words in ("public", "In the open"))
        assert alice.json("status")["public"] is True and "anyone can read" in alice.run("status").stdout
        assert automatic("public") == (False, False, False) and team.refs()
        alice.run("enable")
        assert automatic("enabled") == (True, True, True)
    assert sum(b"ref-prefix refs/heads/" in request.body for request in server.requests) == 1
