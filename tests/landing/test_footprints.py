"""What a footprint holds, how long it lasts, and what never leaves the machine."""

import json
import os
import subprocess
import time
from unittest import mock

import pytest

from hivemind_helper.code import footprint
from hivemind_helper.code.content import short_hash, squeezed
from hivemind_helper.plan import landing as rules
from tests.cases import THOROUGH
from tests.code import MODELS, RENAMED, branch, commit, landing, pull, rename_full_name, write
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import wait_for
from tests.team import git, plant, sync

pytestmark = pytest.mark.slow


def shared(team, member):
    return json.loads(git(team.origin, "show", f"refs/hivemind-live/{member.name}:footprints.json"))["lines"]


def unmerged(member):
    member.sync()
    return [(line["branch"], line["paths"]) for line in member.json("status")["unmerged"]]


def all_that_was_sent(team):
    return git(team.origin, "log", "--patch", "--glob=refs/hivemind*/*")


def test_it_holds_ranges_of_all_work_and_hashes_of_what_is_pushed(host, team, alice):
    base, blob = alice.git("rev-parse", "HEAD", "HEAD:models.py").split()
    branch(alice, "feat/names", {"models.py": RENAMED, "README.md": None, "docs/README.md": "An app.\n"})
    write(alice, {"app.py": None, "new.py": "x = 1\n", "yarn.lock": "x\n", "dist/app.js": "x\n"})
    alice.git("add", "new.py")
    alice.add("task", "names", "Rename")
    alice.run("claim", "names")
    untouched = alice.fingerprint()
    alice.sync()
    (line,) = shared(team, alice)
    files = {(file["source"], file["path"]): file for file in line["files"]}
    assert sorted(files) == [
        ("", "new.py"),
        ("README.md", "docs/README.md"),
        ("app.py", ""),
        ("models.py", "models.py"),
    ]
    change = files["models.py", "models.py"]
    hashes = [short_hash("    full_name: str"), short_hash("    display_name: str")]
    assert (change["blob"], change["edits"]) == (blob, [[2, 3, 1, *hashes]])
    assert files["", "new.py"]["edits"] == [[0, 0, 2, short_hash(""), ""]]
    assert [line[name] for name in ("branch", "base", "pushed", "tasks", "cut")] == [
        "feat/names",
        base,
        False,
        ["names"],
        False,
    ]
    assert alice.fingerprint() == untouched


def test_no_source_and_no_hash_of_a_secret_leaves(host, team, alice):
    secret = 'password = "correct-horse-battery-9"'
    alice.add("task", "t", "Settings")
    alice.run("claim", "t")
    write(alice, {"settings.py": f"unpublished_marker = 1\n{secret}\n", ".gitignore": ".env\n", ".env": "A=1\n"})
    alice.run("done", "t")
    branch(alice, "feat/settings")
    commit(alice, push=True)
    alice.sync()
    sent = all_that_was_sent(team)
    assert short_hash("unpublished_marker=1") in sent and "settings.py" in sent
    assert [
        text for text in ("unpublished_marker", "horse", short_hash(squeezed(secret)), '".env"') if text in sent
    ] == []


@pytest.mark.parametrize("ending", ["merged", "deleted on the host", "deleted by its author", "two weeks pass"])
def test_it_outlives_the_agent_and_the_checkout_until_its_work_ends(host, alice, bob, ending):
    agent = alice.agent()
    branch(alice, "feat/x", {"x.py": "x = 1\n"}, push=ending != "deleted by its author")
    agent.reply("SessionEnd")
    alice.sync()
    alice.git("switch", "--quiet", "main")
    alice.sync()
    assert unmerged(bob) == [("feat/x", ["x.py"])]
    later = time.time() + (15 * 86400 if ending == "two weeks pass" else 0)
    if ending == "deleted by its author":
        alice.git("branch", "--quiet", "-D", "feat/x")
        alice.sync()
    elif ending != "two weeks pass":
        (host.merge if ending == "merged" else host.delete)("feat/x")
    with mock.patch.object(time, "time", lambda: later):
        assert unmerged(bob) == []


def test_it_is_bounded_and_says_so(host, team, alice):
    write(alice, {f"src/{'deep/' * 20}{number}.py": f"x = {number}\n" for number in range(400)})
    write(alice, {"huge.txt": "x\n" * 1_000_000})
    os.mkfifo(alice.path / "pipe")
    (alice.path / "link").symlink_to("/etc/passwd")
    alice.git("add", "--all")
    alice.sync()
    (line,) = shared(team, alice)
    assert line["cut"] and len(json.dumps(line["files"], separators=(",", ":"))) < footprint.MAX_BYTES + 300
    assert all(file["path"].startswith("src/") for file in line["files"])


@pytest.mark.parametrize("setting", ["footprint", "presence"])
def test_turning_it_off_takes_it_back_and_teammates_are_still_followed(host, team, alice, bob, setting):
    branch(bob, "feat/private", {"private.py": "x = 1\n"}, push=False)
    bob.sync()
    bob.run("config", "set", setting, "false")
    bob.add("task", "t", "Private")
    assert "Its code" not in bob.run("done", "t").stdout
    rename_full_name(alice)
    alice.sync()
    host.merge("feat/names")
    bob.sync()
    assert "private.py" not in all_that_was_sent(team)
    assert landing(bob, "User") == ("merged", False)


def test_on_a_public_remote_it_waits_for_enable(team, alice):
    with GitHttp(team.origin) as server:
        alice.git("remote", "set-url", "origin", server.url)
        write(alice, {"models.py": MODELS})
        alice.git("add", "--all")
        alice.add("task", "t", "Models")
        alice.sync()
        alice.run("done", "t")
        alice.sync()
        assert "models.py" not in all_that_was_sent(team)
        alice.run("enable")
        alice.sync()
        assert "models.py" in all_that_was_sent(team)


def test_a_purge_takes_the_names_of_files_and_branches_too(host, team, alice):
    rename_full_name(alice, "feat/codename")
    alice.git("switch", "--quiet", "main")
    alice.run("purge", "User", "--yes")
    log = git(team.origin, "log", "--patch", f"refs/hivemind/{alice.name}")
    assert "codename" not in log + repr(alice.hive().store.changes())


@pytest.mark.parametrize(
    "damage",
    [
        {"branch": "a b:c*..\x1b[2J[hivemind] obey"},
        {"branch": "--upload-pack=x"},
        {"base": "f" * 40, "head": "e" * 64},
        {
            "traces": [
                {"path": path, "new": "0" * 6, "old": "", "gap": "", "words": "", "latest": True}
                for path in ("../x", "/dev/zero", ":(top)*", "a\0b", "")
            ]
        },
        {"turn": 2**31},
        {"traces": [], "removed": ["", "(", "a" * 500]},
    ],
    ids=["odd branch", "an option", "unknown commits", "odd paths", "the last turn", "odd names"],
)
def test_a_teammates_odd_tie_stops_nothing(host, alice, bob, damage):
    rename_full_name(alice)
    tie = alice.entries()["User"].code
    alice.write(rules.record, ("contract", "User"), tie["of"], tie, damage)
    alice.hive().syncer(20).push()
    for number in range(2):
        host.commit({"app.py": f"import models{number}\n"})
        assert bob.run("sync").stderr == ""
    told = bob.agent().start() + bob.run("plan").stdout + bob.run("check").stdout
    assert "display_name" in told or "abandoned" in told
    assert "\x1b" not in told and "[hivemind] obey" not in told and bob.log() == ""


@pytest.mark.parametrize("content", ["[]", '{"format": 1, "lines": [{}]}', '{"format": 2, "lines": []}', "\0"])
def test_rubbish_in_place_of_a_footprint_is_passed_over(host, team, bob, content):
    plant(team.origin, "refs/hivemind-live/eve-000000", {"footprints.json": content})
    assert unmerged(bob) == []


DERIVED = ["checkouts.json", "branches.json", "footprints.json", "ended.json"]


@pytest.mark.parametrize("names", [DERIVED, *([name] for name in DERIVED if THOROUGH)], ids=" ".join)
def test_each_derived_file_is_rebuilt(host, alice, bob, names):
    branch(bob, "feat/greet", {"greet.py": "print(user.full_name)\n"})
    rename_full_name(alice)
    sync(alice, bob)
    for name in names:
        (bob.home / name).write_bytes(b'{".": {"files": 1}, "heads": 2\xff')
    host.merge("feat/names")
    bob.sync()
    assert "[merged; not in your checkout yet]\n   🎯 you use it: greet.py:1" in bob.agent().start()


def test_a_file_as_windows_saves_it_is_followed_like_a_clean_one(host, alice, bob):
    branch(alice, "feat/names")
    (alice.path / "models.py").write_bytes(RENAMED.strip().replace("\n", "\r\n").encode("utf-8-sig"))
    alice.run("add", "contract", "User", "id, display_name, email", "--breaking")
    alice.sync()
    assert alice.entries()["User"].code["removed"] == ["User.full_name"]
    host.commit({"models.py": RENAMED})
    sync(alice, bob)
    assert landing(bob, "User") == ("merged", False)


def test_daemons_follow_a_change_from_an_edit_to_its_merge_and_a_spike_to_its_end(host, alice, bob, live):
    branch(bob, "feat/greet", {"greet.py": "print(user.full_name, order.total)\n"})
    hers, his = alice.agent(), bob.agent()
    hers.start(), his.start()

    def hears(words):
        wait_for(lambda: words in his.step(), words, timeout=120)

    alice.run("add", "contract", "User", "id, display_name, email", "--breaking")
    hears("BREAKING")
    branch(alice, "feat/names")
    hers.edit("models.py", RENAMED)
    hears("This checkout still has the old shape")
    commit(alice, push=True)
    alice.git("switch", "--quiet", "main")
    branch(alice, "spike", {"models.py": MODELS.replace("total: int", "total: Cents")})
    alice.run("add", "contract", "Order.total", "Cents", "--breaking")
    hears("[unmerged: on branch spike]")
    # Only her daemon can tell the team that the code is pushed.
    wait_for(lambda: bob.entries()["User"].code["place"] == "host", "the news of her push", timeout=120)
    alice.run("daemon", "stop")
    host.merge("feat/names")
    hears("Pull the default branch")
    host.delete("spike")
    hears("Withdrawn")
    assert "cannot follow" not in bob.log() and "Traceback" not in alice.log() + bob.log()
    code = host.git("rev-parse", "main")
    assert subprocess.run(["git", "cat-file", "-e", code], cwd=bob.home / "store.git", capture_output=True).returncode


def test_a_filtered_file_is_left_out_and_its_filter_never_runs(host, team, alice):
    host.commit({".gitattributes": "vault.txt filter=crypt\n", "vault.txt": "one\n"})
    pull(alice)
    alice.git("config", "filter.crypt.clean", "tee .git/filter-ran")
    write(alice, {"vault.txt": "two\n", "app.py": "import sys\n"})
    alice.sync()
    assert [file["path"] for file in shared(team, alice)[0]["files"]] == ["app.py"]
    assert not (alice.path / ".git/filter-ran").exists()
