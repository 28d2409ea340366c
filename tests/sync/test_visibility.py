import ssl
import subprocess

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
        assert sum(b"ref-prefix refs/heads/" in request.body for request in server.requests) == 1  # the check itself
        alice.run("enable")
        assert automatic("enabled") == (True, True, True)


def test_the_host_is_asked_with_gits_own_certificates(team, alice, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with GitHttp(team.origin, tls=tls) as server:
        alice.git("remote", "set-url", "origin", server.url)
        alice.git("config", f"http.{server.origin}/.sslCAInfo", certificate)
        alice.sync()
    assert alice.json("status")["public"] is True


@pytest.mark.parametrize("kept_in", ["header", "helper", "netrc", "askpass"])
def test_no_login_goes_with_the_question(team, alice, home, kept_in):
    if kept_in == "header":
        alice.git("config", "http.extraHeader", "Authorization: Basic YTpi")
    elif kept_in == "helper":
        alice.git("config", "credential.helper", "!f() { echo username=a; echo password=b; }; f")
    elif kept_in == "netrc":
        (home / ".netrc").write_text("machine 127.0.0.1 login a password b\n", encoding="utf-8")
    else:
        (home / "askpass").write_text("#!/bin/sh\ncase $1 in User*) echo a;; *) echo b;; esac\n", encoding="utf-8")
        (home / "askpass").chmod(0o755)
        alice.env = {"GIT_ASKPASS": str(home / "askpass")}
    with GitHttp(team.origin, ("a", "b")) as server:
        alice.git("remote", "set-url", "origin", server.url)
        alice.add("goal", "g", "G")
        alice.run("sync")
    assert alice.json("status")["public"] is False and team.refs()


def test_a_host_that_cannot_be_asked_holds_back_and_says_so(team, alice):
    class Gateway(GitHttp):
        def _respond(self, request):
            return super()._respond(request) if request.headers["X-Pass"] else HttpReply(502)

    with Gateway(team.origin) as server:
        alice.git("remote", "set-url", "origin", server.url)
        alice.git("config", "http.extraHeader", "X-Pass: 1")
        alice.add("goal", "g", "G")
        agent = alice.agent()
        agent.edit("a.py")
        alice.sync()
        assert team.refs() and not team.refs("refs/hivemind-live/")
        assert "could not ask the remote's host" in alice.agent("new").reply("SessionStart")["systemMessage"]
        assert "could not be asked" in alice.run("status").stdout
        assert "could not be asked" in alice.run("doctor", code=None).stdout
        alice.run("enable")
        alice.sync()
    assert team.refs("refs/hivemind-live/")


def test_a_public_push_address_counts(team, alice):
    with GitHttp(team.origin) as server:
        alice.git("config", "remote.origin.pushurl", server.url)
        alice.sync()
    assert alice.json("status")["public"] is True
