"""`hivemind queue --run` and `--merge`."""

import json
import shlex
import shutil
import signal
import sys
import tempfile

import pytest

from hivemind_helper.clone import files
from tests.code import commit, landing, write
from tests.conflicts.shop import CRUD, DELETE, ELSEWHERE, HERS, HIS, PATH, crud
from tests.queue.following import BOTH, bob_builds_on_alice, both_change_one_line, finish
from tests.rigs.loopback import wait_for
from tests.team import HIVEMIND, git, sync
from tests.worktrees import desk

pytestmark = pytest.mark.slow
NOT_BOTH = "if [ -e one.txt ] && [ -e two.txt ]; then printf 'one \\033[31mand\\a two\\n'; exit 3; fi"


def tried(member, command, *options, code=0, **env):
    return json.loads(member.run("queue", "--json", "--run", command, *options, code=code, **env).stdout)


def verdicts(member, command, *options, code=0, **env):
    return {line["name"]: line["passed"] for line in tried(member, command, *options, code=code, **env)["queue"]}


def finish_in_a_worktree(team, main, name, files=None, after=None):
    main.run("add", "task", name, f"Do {name}")
    member = desk.worktree(team, main, name)
    desk.do_task(member, name, files or {f"{name}.txt": f"{name}\n"})
    if after:
        main.run("add", "task", name, f"Do {name}", "--after", after)
    return member


@pytest.fixture
def main(team):
    main = desk.with_no_remote(team)
    commit(main, {PATH: CRUD, ".gitignore": "*.local\nnode_modules/\n"})
    main.run("config", "set", "detection", "false")
    return main


@pytest.fixture
def one(team, main):
    return finish_in_a_worktree(team, main, "one")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where the temporary folders go."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_five_worktrees_land_with_no_remote(team, main):
    names = ["a", "b", "c", "d", "e"]
    for name in names:
        finish_in_a_worktree(team, main, name, after="a" if name == "c" else None)
    result = main.run("queue", "--run", "test -e models.py", "--merge")
    assert "5 of 5 passed. Your main now has" in result.stdout and "(5 of 5)" in result.stderr
    merges = main.git("log", "--first-parent", "--merges", "--format=%an %cn %s").splitlines()
    assert sorted(merges) == [f"Alice Alice Merge branch 'feat/{name}'" for name in names]
    assert all((main.path / f"{name}.txt").exists() for name in names) and not main.git("status", "--porcelain")
    assert {landing(main, name)[0] for name in names} == {"merged"} and main.json("queue")["queue"] == []
    main.git("fsck", "--strict")


def test_a_pair_that_fails_only_together_is_named_and_the_rest_goes_on(team, main, one, scratch):
    finish_in_a_worktree(team, main, "two")
    finish_in_a_worktree(team, main, "three", after="two")
    finish_in_a_worktree(team, main, "four")
    main.run("queue", "--first", "one")
    before = main.fingerprint(), main.git("worktree", "list")
    text = main.run("queue", "--run", NOT_BOTH, code=1).stdout
    assert "FAILED       feat/two" in text and "Merged into main with feat/one" in text and "exits 3." in text
    assert "      | one and two\n" in text and "It has to wait for feat/two." in text and "2 of 4 passed." in text
    assert (main.fingerprint(), main.git("worktree", "list")) == before and not [*scratch.iterdir()]
    expected = {"feat/one": True, "feat/two": False, "feat/three": None, "feat/four": True}
    assert verdicts(main, NOT_BOTH, "--merge", code=1) == expected
    assert sorted(path.name for path in main.path.glob("*.txt")) == ["four.txt", "one.txt"]


def test_what_depends_on_a_failed_line_is_skipped_though_a_person_put_that_first(team, main, one):
    finish_in_a_worktree(team, main, "two", after="one")
    assert verdicts(main, "! test -e one.txt", "--first", "one", code=1) == {"feat/one": False, "feat/two": None}


def test_a_failing_base_stops_it_and_names_what_the_checkout_lacks(main, one):
    write(main, {"node_modules/tool": "true\n"})
    text = main.run("queue", "--run", "sh node_modules/tool", "--merge", code=1).stdout
    assert "On main alone the command exits" in text and "here: node_modules/." in text and "Trying" not in text
    found = tried(main, "false", code=1)
    assert (found["base"]["passed"], found["base"]["exit"], found["queue"][0]["passed"]) == (False, 1, None)
    assert verdicts(main, 'sh "$HIVEMIND_CHECKOUT/node_modules/tool"') == {"feat/one": True}


@pytest.mark.parametrize("how", ["lines", "number", "name"])
def test_a_line_that_conflicts_is_named_and_skipped(team, main, how):
    hers, his = {PATH: HERS}, {PATH: HIS}
    if how == "number":
        hers, his = {"migrations/0001_a.sql": "select 1;\n"}, {"migrations/0001_b.sql": "select 2;\n"}
    elif how == "name":
        hers, his = {PATH: f"def count():\n    return 1\n\n\n{CRUD}"}, {PATH: f"{CRUD}\n\ndef count():\n    return 2\n"}
        main.run("config", "set", "detection", "true")
    finish_in_a_worktree(team, main, "one", hers)
    finish_in_a_worktree(team, main, "two", his)
    _, second = tried(main, "true", "--first", "one")["queue"]
    assert second["passed"] is None and "It conflicts with feat/one in " in second["why"]


def test_a_line_does_not_pass_unfinished_work_that_was_put_first(team, main):
    finish_in_a_worktree(team, main, "one", {PATH: HERS})
    commit(desk.worktree(team, main, "two"), {PATH: HIS})
    assert verdicts(main, "true") == {"feat/one": True, "feat/two": None}
    assert verdicts(main, "true", "--first", "two") == {"feat/one": None, "feat/two": None}


@pytest.mark.parametrize("who", ["alice", "bob"])
def test_a_line_whose_first_was_squashed_merges_as_if_it_had_caught_up(team, host, alice, bob, who):
    team.play(bob_builds_on_alice, alice, bob)
    bob.run("done", "signup")
    commit(alice, {PATH: crud(DELETE, "db.archive(user)", text=HERS)}, push=True)
    host.merge("feat/invites")
    sync(bob, alice)
    member, hosts = {"alice": alice, "bob": bob}[who], git(team.origin, "rev-parse", "main")
    assert verdicts(member, "true", "--merge") == {"feat/signup": True}
    assert member.git("show", f"main:{PATH}") == crud(DELETE, "db.archive(user)", text=BOTH).strip()
    assert member.git("log", "-1", "--format=%P", "main").split() == [hosts, bob.git("rev-parse", "HEAD")]
    assert git(team.origin, "rev-parse", "main") == hosts
    member.git("fsck", "--strict")


@pytest.mark.parametrize("option", ["--no-tags", "--depth=1", "--filter=blob:none"])
def test_teammates_branches_land_in_a_clone_that_never_fetched_them(team, host, alice, bob, option):
    git(team.origin, "config", "uploadpack.allowFilter", "true")
    carol = team.join("Carol", option, url=f"file://{team.origin}")
    finish(alice, "invites", {PATH: HERS})
    finish(bob, "signup", {PATH: ELSEWHERE})
    sync(alice, bob, carol)
    before = carol.fingerprint()
    assert verdicts(carol, "true") == {"feat/invites": True, "feat/signup": True} and carol.fingerprint() == before
    assert "Nothing was pushed." in carol.run("queue", "--run", "true", "--merge").stdout
    assert carol.json("queue")["queue"] == [] and landing(carol, "signup")[0] == "merged"
    carol.git("push", "--quiet")
    assert "invite(email)" in git(team.origin, "show", f"main:{PATH}")


def test_each_run_starts_afresh_and_its_git_and_hivemind_stay_in_the_scratch_checkout(main, one):
    main.git("tag", "v1")
    before = main.fingerprint()
    steps = "! test -e left.local", "touch left.local", "git describe --tags", "! git config a.b", "git config a.b c"
    steps += "git tag v2", "! read -r _", f"{shlex.quote(HIVEMIND)} note Stray"
    hook = {"GIT_DIR": main.clone.git_dir, "CLAUDE_CODE_SESSION_ID": "s1"}
    main.agent().start()
    assert verdicts(main, " && ".join(steps), **hook) == {"feat/one": True}
    assert main.fingerprint() == before and "Stray" not in main.run("notes").stdout


def test_attributes_and_the_users_filters_count(team, main):
    commit(main, {".gitattributes": "NEWS merge=union\nword filter=loud\n", "NEWS": "", "word": "hi\n"})
    for name in ("one", "two"):
        finish_in_a_worktree(team, main, name, {"NEWS": f"{name}\n"})
    main.git("config", "filter.loud.smudge", "tr a-z A-Z")
    assert verdicts(main, "grep HI word") == {"feat/one": True, "feat/two": True}


def test_submodules_are_checked_out_even_at_a_commit_that_the_user_lacks(team, main):
    library = team.join("Lib")
    main.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", team.origin, "lib")
    commit(main)
    commit(library, {"new.txt": "new\n"}, push=True)
    one = desk.worktree(team, main, "one")
    one.git("update-index", "--cacheinfo", f"160000,{library.git('rev-parse', 'HEAD')},lib")
    main.run("add", "task", "one", "Update the library")
    desk.do_task(one, "one", {"one.txt": "one\n"})
    command = "test -e lib/README.md && { ! test -e one.txt || test -e lib/new.txt; }"
    assert verdicts(main, command) == {"feat/one": True}


def test_a_branchs_name_stays_text(team, main):
    name = "-x$(touch${IFS}pwned);'\u202e"
    main.run("add", "task", "one", "One")
    one = desk.worktree(team, main, "one", "--detach")
    one.git("update-ref", f"refs/heads/{name}", "HEAD")
    one.git("symbolic-ref", "HEAD", f"refs/heads/{name}")
    desk.do_task(one, "one", {"one.txt": "one\n"})
    result = main.run("queue", "--run", "! test -e pwned", "--merge")
    assert "1 of 1 passed" in result.stdout and "\u202e" not in result.stdout + result.stderr
    assert (main.path / "one.txt").exists() and not (main.path / "pwned").exists()


def holding(lock):
    """A command whose child holds that lock, and ignores the polite signal."""
    holds = "import fcntl, signal; signal.signal(15, signal.SIG_IGN); fcntl.flock(3, fcntl.LOCK_EX); print('held')"
    return f'{shlex.quote(sys.executable)} -uS -c "{holds}; signal.pause()" 3>{shlex.quote(str(lock))} &'


@pytest.mark.parametrize("waits", [True, False])
def test_what_the_command_has_started_ends_with_it_or_at_the_timeout(main, one, tmp_path, waits):
    command = f"test -e one.txt || exit 0; {holding(tmp_path / 'lock')} {'wait' if waits else 'true'}"
    line = tried(main, command, "--timeout=2", code=int(waits))["queue"][0]
    assert line["passed"] is not waits and ("still running after 2 s" in (line["why"] or "")) is waits
    wait_for(lambda: not files.is_locked(str(tmp_path / "lock")), "the command's child to end")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_behind(main, one, tmp_path, scratch, number):
    lock = tmp_path / "lock"
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would hand down SIG_IGN.
    with main.start("queue", "--run", f"{holding(lock)} wait") as running:
        signal.signal(signal.SIGINT, usual)
        wait_for(lambda: files.is_locked(str(lock)), "the command to start")
        running.send_signal(number)
        assert "Traceback" not in running.communicate(timeout=60)[1] and running.returncode
    wait_for(lambda: not files.is_locked(str(lock)), "the command's child to end")
    assert not [*scratch.iterdir()]


def test_uncommitted_work_is_refused_before_the_run(main, one):
    write(main, {PATH: HERS})
    result = main.run("queue", "--run", "true", "--merge", code=1)
    assert "main has uncommitted changes" in result.stderr and "Running" not in result.stderr


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [
        ("echo mine >> app.py", "uncommitted changes"),
        ("git commit -q --allow-empty -m Mine", "has moved"),
        ("echo mine > one.txt", "one.txt"),
        ("echo mine > one.txt && echo one.txt >> .git/info/exclude", "one.txt"),
    ],
)
def test_what_happens_during_the_run_is_not_overwritten(main, one, meanwhile, cause):
    result = main.run("queue", "--run", f'cd "$HIVEMIND_CHECKOUT" && {meanwhile}', "--merge", code=1)
    assert "1 of 1 passed." in result.stdout and "Nothing was merged." in result.stderr and cause in result.stderr
    assert not main.git("log", "--merges") and "one\n" not in [path.read_text() for path in main.path.glob("*.txt")]


def test_the_branch_moves_in_whichever_worktree_has_it(main, one):
    assert tried(one, "true", "--merge")["queue"][0]["merged"]
    assert (main.path / "one.txt").exists() and not main.git("status", "--porcelain")


def test_a_default_branch_that_has_diverged_is_refused(host, alice, bob):
    both_change_one_line(alice, bob)
    bob.git("switch", "--quiet", "main")
    commit(bob, {"mine.txt": "mine\n"})
    host.commit({"theirs.txt": "theirs\n"})
    bob.sync()
    assert "each have commits" in bob.run("queue", "--run", "true", "--merge", code=1).stderr


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_the_merge_commits_are_signed_if_the_users_are(main, one, tmp_path):
    main.git("-c", "alias.key=!ssh-keygen -q -t ed25519 -N '' -f", "key", tmp_path / "key")
    for pair in (("gpg.format", "ssh"), ("user.signingKey", tmp_path / "key"), ("commit.gpgSign", "true")):
        main.git("config", *pair)
    main.run("queue", "--run", "true", "--merge")
    assert "gpgsig" in main.git("cat-file", "commit", "main")


@pytest.mark.parametrize("change", ["text", "binary", "deletion"])
def test_a_finished_branch_lands_after_its_checkout_has_moved_on(main, change):
    changes = {"text": {"a.txt": "a\n"}, "binary": {"a.png": "\0"}, "deletion": {"app.py": None}}
    main.run("add", "task", "one", "One")
    main.git("switch", "--quiet", "--create", "feat/one")
    desk.do_task(main, "one", changes[change])
    assert verdicts(main, "true") == {"feat/one": True}
    main.git("switch", "--quiet", "main")
    assert verdicts(main, "true", "--merge") == {"feat/one": True} and main.json("queue")["queue"] == []


def test_a_finished_branch_lands_after_its_worktree_is_removed(main, one):
    desk.remove(main, one, with_its_branch=False)
    assert verdicts(main, "true", "--merge") == {"feat/one": True}
