"""Sync works wherever the user's own `git push` does, and leaves their repository alone."""

import threading

import pytest

from tests.rigs.git_http import GitHttp
from tests.team import Team, git, sync

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("through_sh")]


LOGIN = ("alice", "open" + "sesame")
HELPER = f'!f() {{ test "$1" = get && echo username={LOGIN[0]} && echo password={LOGIN[1]}; }}; f'


def assert_syncs(one, other):
    before = one.fingerprint()
    one.add("task", "there", "T")
    other.add("task", "back", "B")
    assert one.hive().claim("there").entry.confirmed
    one.agent().edit("README.md", (one.path / "README.md").read_text(encoding="utf-8"))
    sync(one, other)
    assert one.entries() == other.entries() and len(one.entries()) == 2
    assert one.fingerprint() == before


def test_a_credential_helper_and_no_login_on_disk(team, alice, bob):
    with GitHttp(team.origin, LOGIN) as server:
        alice.git("remote", "set-url", "origin", server.url)
        alice.git("config", "credential.helper", HELPER)
        assert_syncs(alice, bob)
    assert not any(LOGIN[1].encode() in path.read_bytes() for path in alice.home.rglob("*") if path.is_file())


def test_instead_of_from_a_conditional_include(team, alice, bob, home):
    (home / "work.inc").write_text(f'[url "{team.folder}/"]\n\tinsteadOf = work:\n', encoding="utf-8")
    git(home, "config", "--global", f"includeIf.gitdir:{alice.path}/.git.path", "work.inc")
    alice.git("remote", "set-url", "origin", "work:origin.git")
    assert_syncs(alice, bob)


def test_a_relative_url_and_a_space_in_the_path(team, bob):
    alice = team.join("Alice", folder="my clone")
    alice.git("remote", "set-url", "origin", "../origin.git")
    assert_syncs(alice, bob)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_shallow_and_partial_clones(team, bob, option):
    git(team.origin, "config", "uploadpack.allowFilter", "true")
    assert_syncs(team.join("Alice", option, url=team.origin.as_uri()), bob)


def test_sha256(tmp_path):
    team = Team(tmp_path, "--object-format=sha256")
    assert_syncs(team.join("Alice"), team.join("Bob"))


def test_a_submodule_has_a_plan_of_its_own(team, bob):
    git(team.folder, "init", "--quiet", "outer")
    git(team.folder / "outer", "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", team.origin, "lib")
    inner = team.adopt(team.folder / "outer/lib")
    assert_syncs(inner, bob)
    assert inner.home == team.folder / "outer/.git/modules/lib/hivemind"


def test_worktrees_share_one_member(team, alice, bob):
    alice.git("worktree", "add", "--quiet", "../second")
    second = team.adopt(team.folder / "second")
    assert_syncs(second, bob)
    assert (second.name, second.entries()) == (alice.name, alice.entries())


def test_the_users_hooks_and_push_settings_are_not_used(team, alice, bob, home):
    hooks = home / "hooks"
    hooks.mkdir()
    for name in ("pre-push", "reference-transaction", "post-index-change", "pre-auto-gc", "fsmonitor"):
        (hooks / name).write_text(f'#!/bin/sh\ntouch "{home}/fired"\nexit 1\n', encoding="utf-8")
        (hooks / name).chmod(0o755)
    alice.git("-c", "user.name=A", "tag", "--annotate", "--message=unpushed", "v1")
    settings = {"core.hooksPath": hooks, "core.fsmonitor": hooks / "fsmonitor", "remote.origin.mirror": "true"}
    for name, value in {**settings, "push.gpgSign": "true", "push.followTags": "true"}.items():
        alice.git("config", name, value)
    alice.env = {"GIT_DIR": str(bob.path / ".git"), "GIT_NAMESPACE": "elsewhere"}
    alice.run("add", "task", "t", "T")
    alice.agent().edit("README.md", "An app.\n")
    alice.run("sync")
    assert not (home / "fired").exists()
    assert (team.refs(), team.refs("refs/tags")) == ([f"refs/hivemind/{alice.name}"], [])


def test_git_pull_never_fails_beside_sync(alice):
    finished, rounds = threading.Event(), []

    def keep_syncing():
        while not finished.is_set():
            alice.add("task", "t", str(len(rounds)))
            alice.sync()
            rounds.append(None)

    syncing = threading.Thread(target=keep_syncing)
    syncing.start()
    try:
        while len(rounds) < 5 and syncing.is_alive():
            alice.git("pull", "--quiet", "--ff-only")
    finally:
        finished.set()
        syncing.join()
    assert len(rounds) >= 5


def test_another_remote_keeps_the_plan_off_origin(team, alice, bob):
    private = team.folder / "private.git"
    git(team.folder, "init", "--quiet", "--bare", private)
    for member in (alice, bob):
        member.git("remote", "add", "plan", private)
        member.run("config", "set", "remote", "plan")
    assert_syncs(alice, bob)
    assert team.refs() == []


@pytest.mark.parametrize("key", ["remote.origin.pushurl", "url.{fork}.pushInsteadOf"])
def test_a_push_address_that_leads_to_a_fork_confirms_no_claim_and_gets_nothing(team, alice, bob, key):
    fork = team.folder / "fork.git"
    git(team.folder, "init", "--quiet", "--bare", fork)
    bob.add("task", "t", "T")
    sync(bob, alice)
    alice.git("config", key.format(fork=fork), fork if key.endswith("url") else team.origin)
    assert "provisional" in alice.run("claim", "t").stdout
    assert "provisional" not in bob.run("claim", "t").stdout
    for _ in range(2):
        refused = alice.run("sync", code=1)
        assert "pushurl" in refused.stderr and "In sync" not in refused.stdout
    assert alice.entries()["t"].owner == bob.name and alice.json("status")["unsent"] == 1
    assert git(fork, "for-each-ref") == ""
    alice.git("remote", "add", "plan", f"file://{team.origin}")  # as it was advised
    alice.run("config", "set", "remote", "plan")
    assert "In sync" in alice.run("sync").stdout and f"refs/hivemind/{alice.name}" in team.refs()


def test_a_second_push_address_confirms_no_claim_while_the_first_is_away(team, alice):
    git(team.folder, "init", "--quiet", "--bare", "backup.git")
    alice.git("remote", "set-url", "--add", "origin", team.folder / "backup.git")
    alice.add("task", "t", "T")
    alice.sync()
    team.origin.rename(team.folder / "away")
    assert "provisional" in alice.run("claim", "t").stdout


def test_a_push_address_for_the_same_repository_is_tried_once(team, alice):
    with GitHttp(team.origin, ("a", "b")) as server:
        alice.git("config", "remote.origin.pushurl", server.url.replace("://", "://a:b@"))
        for key in ("t", "u"):
            alice.add("task", key, "Work")
            assert "provisional" not in alice.run("claim", key).stdout
        assert sum(b"/probe." in request.body for request in server.requests) == 2  # there, and deleted again


def test_gitea_over_http_and_ssh(team, gitea, tmp_path):
    repo = gitea.create_repo("both")
    by_ssh = team.join("Alice", f"--config=core.sshCommand={gitea.ssh_command(tmp_path)}", url=repo.ssh_url)
    by_http = team.join("Bob", url=repo.url_with(gitea.token))
    assert_syncs(by_ssh, by_http)
    assert by_http.json("status")["public"] is False


def test_gitea_with_a_read_only_token(team, gitea):
    repo, token = gitea.create_repo("read-only"), gitea.create_token(read_only=True)
    alice, reader = team.join("Alice", url=repo.url_with(gitea.token)), team.join("Bob", url=repo.url_with(token))
    alice.add("task", "t", "T")
    alice.sync()
    assert "provisional" in reader.run("claim", "t").stdout
    refused = reader.run("sync", code=1).stderr
    assert "Cannot write to the remote" in refused and token not in refused
    status = reader.json("status")
    assert (status["trouble"], status["unsent"]) == ("read-only", 1)
    assert "read-only for this clone" in reader.agent().start()


def test_a_locked_ssh_key_fails_without_a_prompt(team, alice, gitea, tmp_path):
    askpass = tmp_path / "askpass"
    askpass.write_text(f'#!/bin/sh\ntouch "{tmp_path}/asked"\n', encoding="utf-8")
    askpass.chmod(0o755)
    alice.git("remote", "set-url", "origin", gitea.create_repo("locked").ssh_url)
    alice.git("config", "core.sshCommand", gitea.ssh_command(tmp_path, passphrase="five words or more here"))
    alice.env = {"SSH_ASKPASS": str(askpass), "DISPLAY": ":0"}
    alice.run("sync", code=1)
    assert alice.json("status")["trouble"] == "login" and not (tmp_path / "asked").exists()
    with pytest.raises(AssertionError):  # The user's own git would have asked.
        git(alice.path, "-c", "alias.f=!SSH_ASKPASS=" + str(askpass) + " SSH_ASKPASS_REQUIRE=force git fetch", "f")
    assert (tmp_path / "asked").exists()


def test_an_askpass_that_would_open_a_window_is_not_run(team, alice, tmp_path):
    askpass = tmp_path / "askpass"
    askpass.write_text(f'#!/bin/sh\ntouch "{tmp_path}/asked" # VSCODE_GIT_ASKPASS_NODE\n', encoding="utf-8")
    askpass.chmod(0o755)
    with GitHttp(team.origin, LOGIN) as server:
        alice.git("remote", "set-url", "origin", server.url)
        alice.run("sync", code=1, GIT_ASKPASS=str(askpass))
    assert not (tmp_path / "asked").exists()


def test_a_shared_local_remote_of_another_owner(team, alice, bob, home):
    serve = "GIT_TEST_ASSUME_DIFFERENT_OWNER=1 git"
    for service in ("upload", "receive"):
        alice.git("config", f"remote.origin.{service}pack", f"{serve} {service}-pack")
    assert "dubious ownership" in alice.run("sync", code=1).stderr
    git(home, "config", "--global", "safe.directory", team.origin)
    assert_syncs(alice, bob)


def test_presence_leaves_nothing_unreachable_on_the_remote(team, alice):
    alice.add("goal", "g", "G")
    for number in range(3):
        alice.agent().edit(f"file{number}.py")
        alice.sync()
    assert git(team.origin, "rev-list", "--count", f"refs/hivemind-live/{alice.name}") == "3"
    assert git(team.origin, "fsck", "--unreachable", "--no-progress") == ""


def test_turning_presence_off_drops_its_history(team, alice):
    alice.add("goal", "g", "G")
    alice.agent().edit("merger.txt")
    alice.sync()
    alice.agent().reply("SessionEnd")
    alice.sync()
    alice.run("config", "set", "presence", "false")
    alice.sync()
    assert "merger" not in git(team.origin, "log", "--patch", f"refs/hivemind-live/{alice.name}")
