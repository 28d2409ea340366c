import ssl
import subprocess
import time
from unittest import mock

import pytest

from hivemind_helper.sync.visibility import is_local, is_public, probes
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import HttpReply, LoopbackServer
from tests.team import git, sync


@pytest.mark.parametrize(
    ("remote", "asked"),
    [
        ("git@github.com:o/r.git", ["https://github.com/o/r.git"]),
        ("ssh://git@ssh.github.com:443/o/r", ["https://github.com/o/r"]),
        ("https://me:login@git.example.com:8443/o/r.git/", ["https://git.example.com:8443/o/r.git"]),
        ("git://git.example.com/r.git", ["git://git.example.com/r.git"]),
        ("git@git.example.com:o/r.git", ["https://git.example.com/o/r.git", "http://git.example.com/o/r.git"]),
        ("ssh://git@[::1]:2222/o/r", ["https://[::1]/o/r", "http://[::1]/o/r"]),
        ("git@github.com.test:o/r", ["https://github.com.test/o/r", "http://github.com.test/o/r"]),
        ("codecommit::eu-west-1://r", []),
        ("ext::ssh host %S r", []),
        ("/srv/github.com/r.git", []),
    ],
)
def test_only_the_remotes_own_host_is_asked(remote, asked):
    assert [probe.url for probe in probes(remote)] == asked
    assert is_local(remote) == remote.startswith("/")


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


@pytest.mark.slow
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


@pytest.mark.slow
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


def names_sent(team):
    return git(team.origin, "log", "--patch", "--glob=refs/hivemind-live/*")


@pytest.fixture
def over_ssh(team, alice, tmp_path):
    """Her remote is an ssh address. Returns what makes a server the one at that host's usual web port."""
    program = tmp_path / "ssh"
    program.write_text(f'#!/bin/sh\nfor last; do :; done\ncd {team.folder} && eval "$last"\n', encoding="utf-8")
    program.chmod(0o755)
    alice.git("config", "core.sshCommand", program)
    alice.git("remote", "set-url", "origin", "git@127.0.0.1:origin.git")
    return lambda server: alice.git("config", "http.proxy", server.origin)


@pytest.mark.parametrize(
    ("status", "public", "is_held_back"), [(200, True, True), (401, False, False), (404, None, True), (502, None, True)]
)
@pytest.mark.slow
def test_an_ssh_remote_is_private_only_if_its_host_says_so(team, alice, over_ssh, status, public, is_held_back):
    with LoopbackServer(lambda request: HttpReply(status)) as server:
        over_ssh(server)
        alice.add("goal", "g", "G")
        alice.agent().edit("merger.py")
        alice.sync()
        assert alice.json("status")["public"] is public and team.refs()
        assert ("merger.py" not in names_sent(team)) == is_held_back
        said = alice.agent("new").reply("SessionStart").get("systemMessage", "")
        assert ("`hivemind enable`" in said) == is_held_back
        alice.run("enable")
        alice.sync()
    assert "merger.py" in names_sent(team)


@pytest.fixture
def private_host(team, alice):
    with GitHttp(team.origin, ("a", "b")) as server:
        alice.git("remote", "set-url", "origin", server.url.replace("://", "://a:b@"))
        alice.add("goal", "g", "G")
        alice.agent().edit("before.py")
        alice.sync()
        assert "before.py" in names_sent(team)
        yield server


@pytest.mark.parametrize("was_enabled", [False, True])
@pytest.mark.parametrize("occasion", ["a new session", "ten minutes"])
@pytest.mark.slow
def test_a_remote_that_turns_public_gets_no_more_until_it_is_enabled_anew(
    private_host, team, alice, occasion, was_enabled
):
    if was_enabled:
        alice.run("enable")
    hers, agent, now = alice.hive().connection.round, alice.agent(), time.time
    hers.syncer.pull()
    private_host.login = None
    if occasion == "a new session":
        agent.start("resume")
    agent.edit("after.py")
    with mock.patch.object(time, "time", lambda: now() + 601 * (occasion == "ten minutes")):
        hers.surveyor.look()
        hers.syncer.push(with_presence=True)
    assert "after.py" not in names_sent(team) and "before.py" not in names_sent(team)
    assert "wait for `hivemind enable`" in alice.agent("next").reply("SessionStart")["systemMessage"]
    alice.run("enable")
    alice.sync()
    assert "after.py" in names_sent(team)


@pytest.mark.slow
def test_what_hivemind_wrote_by_itself_waits_when_the_remote_has_turned_public(private_host, team, alice, bob):
    alice.add("decision", "quoted", "From a conversation", source="inferred")
    private_host.login = None
    alice.sync()
    bob.sync()
    bob.run("purge", "g", "--yes")  # She must now rewrite her log.
    sync(bob, alice)
    assert "From a conversation" not in git(team.origin, "log", "--all", "--patch")
    assert alice.json("status")["unsent"] == 0
    alice.add("decision", "typed", "On purpose")
    alice.sync()
    assert "On purpose" in git(team.origin, "log", "--all", "--patch")


@pytest.mark.slow
def test_in_a_strangers_public_repository_an_agent_gets_one_line_and_no_daemon(live, team, alice, bob):
    alice.run("add", "task", "signup", "The form")
    with GitHttp(team.origin) as server:
        bob.git("remote", "set-url", "origin", server.url)
        bob.run("plan")
        agent = bob.agent()
        reply = agent.reply("SessionStart")
        (line,) = reply["hookSpecificOutput"]["additionalContext"].splitlines()
        assert "`hivemind enable`" in line and "signup" not in line and "systemMessage" not in reply
        assert (agent.prompt(), agent.try_edit("fix.py"), agent.edit("fix.py"), agent.stop()) == ("", "", "", "")
        assert bob.daemon_pid is None and "has not joined" in bob.run("status").stdout
        assert not [ref for ref in team.refs("refs/hivemind*/*") if "bob" in ref]
        bob.run("claim", "signup")
        assert "signup" in agent.step() and bob.daemon_pid
        bob.run("daemon", "stop")
