import time
from types import SimpleNamespace

from hivemind_helper.briefing.company import live_sessions
from hivemind_helper.code import uncommitted
from hivemind_helper.daemon import loop
from tests.team import git, sync


def test_a_teammate_without_footprints_is_known_by_the_names_of_files(agent, alice, bob):
    alice.run("config", "set", "footprint", "false")
    hers = alice.agent("hers")
    hers.start()
    alice.hive(session="hers").claim("signup")
    (alice.path / "form.py").write_text("written by a shell command\n", encoding="utf-8")
    alice.git("add", "form.py")
    sync(alice, bob)
    agent.step()
    assert f"{alice.name} is changing form.py on main, for task `signup`" in agent.edit("form.py")
    assert agent.edit("form.py") == ""
    sync(bob, alice)
    assert f"{bob.name} has also created form.py" in hers.prompt()
    assert hers.step() == ""
    assert f"{alice.name} (claude, on main): task `signup`, changing form.py" in bob.run("status").stdout


def test_lock_files_and_generated_or_ignored_files_raise_no_warning(agent, alice, bob, team):
    (alice.path / ".git/info").mkdir(exist_ok=True)
    (alice.path / ".git/info/attributes").write_text("api.ts linguist-generated\n", encoding="utf-8")
    (alice.path / ".git/info/exclude").write_text(".env\n", encoding="utf-8")
    paths = ["package-lock.json", "web/yarn.lock", "go.sum", "dist/app.js", "user_pb2.py", "api.ts", ".env"]
    hers = alice.agent("hers")
    for path in [*paths, "clock.py"]:
        hers.edit(path, "contents stay private\n")
    sync(alice, bob)
    assert [agent.read(path) for path in paths] == [""] * len(paths)
    assert "clock.py" in agent.read("clock.py")
    assert "contents" not in git(team.origin, "show", f"refs/hivemind-live/{alice.name}")


def test_presence_expires_and_ends_with_the_session(agent, alice, bob):
    hers = alice.agent("hers")
    hers.edit("form.py")
    sync(alice, bob)

    def present(at):
        return alice.name in [live["member"] for live in live_sessions(bob.clone, at)]

    assert present(time.time()) and not present(time.time() + 3600)
    hers.reply("SessionEnd")
    sync(alice, bob)
    assert not present(time.time())


def test_two_worktrees_of_one_clone_warn_each_other(agent, bob, team):
    bob.git("worktree", "add", "--quiet", "../second")
    team.adopt(team.folder / "second").agent("s2").edit("form.py")
    bob.sync()
    assert "worktree second is also creating form.py" in agent.read("form.py")


def test_a_shell_edit_counts_as_touched(agent, bob, publish):
    bob.sync()
    agent.step()
    (bob.path / "made.py").write_text("user.id\n", encoding="utf-8")
    publish("contract", "User.id", "uuid", breaking=True)
    bob.sync()  # Which looks at the worktree.
    assert "you use it: made.py:1" in agent.step()


def test_presence_and_warnings_can_be_turned_off(agent, alice, bob, team):
    bob.run("config", "set", "presence", "false")
    bob.run("config", "set", "collision_warnings", "false")
    alice.agent("hers").edit("form.py")
    sync(alice, bob)
    assert agent.edit("form.py") == ""
    bob.sync()
    assert team.refs("refs/hivemind-live/") == [f"refs/hivemind-live/{alice.name}"]


def test_a_slow_git_status_does_not_hold_up_the_rest_of_presence(agent, bob, monkeypatch):
    def slow_status(_):
        clock.append(clock[-1] + 3)
        return {"first.py": True}

    clock = [0.0]
    monkeypatch.setattr(uncommitted, "_uncommitted", slow_status)
    for module in (uncommitted, loop):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock[-1], time=time.time))
    running = loop.Daemon(bob.clone)
    for name in ("first.py", "second.py"):
        agent.edit(name)
        clock.append(clock[-1] + 3)
        assert running.idle_seconds < 60
        running.tick()
        assert name in running.round.surveyor.shared_sessions[0]["paths"]
