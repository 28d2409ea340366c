import json
import os
import pty
import subprocess

import pytest

from hivemind_helper.plan import tasks
from tests.exchange import exchange
from tests.team import HIVEMIND, git, offline, sync


def test_a_plan_from_start_to_finish(alice):
    alice.run("add", "goal", "shop", "Ship the shop")
    alice.run("add", "task", "db", "Schema", "--path", "db/")
    alice.run("add", "task", "api", "-", "--after", "db", stdin="\ufeffREST\r\nAPI\r\n")
    alice.run("add", "question", "host", "Where?", "--to", "Bob")
    assert "Claimed task `db`" in alice.run("claim").stdout
    assert alice.run("plan").stdout == (
        f"Goals\n  shop  Ship the shop\n\nTasks in progress\n  db  Schema ({alice.name})\n\n"
        "Blocked tasks\n  api  REST API (after `db`)\n\nOpen questions\n  host  Where? (for bob)\n"
    )
    assert "Now ready: `api`" in alice.run("done", "db").stdout
    alice.run("answer", "host", "Fly")
    alice.run("retire", "shop", "--reason", "Shipped")
    assert [entry["key"] for entry in alice.json("plan")["entries"]] == ["api"]
    everything = alice.json("plan", "--all")
    assert everything["format"] == 1
    assert [entry["status"] for entry in everything["entries"]] == ["retired", "done", "open", "answered"]
    expected = {
        "kind": "task",
        "key": "api",
        "text": "REST\nAPI",
        "status": "open",
        "author": alice.name,
        "owner": None,
    }
    expected |= {"inferred": False, "paths": [], "after": ["db"], "conflicts": []}
    assert everything["entries"][2].items() >= expected.items()


def test_notes_are_searched_by_substring_in_any_language(alice):
    for text in ("修复了登录页面", "Staging is busy until 14:00", "100% done"):
        alice.run("note", text)

    def found(query):
        return [note["text"] for note in alice.json("notes", query)["notes"]]

    assert (found("登录"), found("BUSY stag"), found("%"), found("_")) == (
        ["修复了登录页面"],
        ["Staging is busy until 14:00"],
        ["100% done"],
        [],
    )
    assert alice.json("plan", "--all")["entries"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["show", "nope"], "no entry `nope`"),
        (["done", "c"], "is a contract, not a task"),
        (["ack", "c"], "no breaking change"),
        (["add", "goal", "t", "T", "--to", "bob"], "`to` is for a question or task"),
        (["purge", "c"], "--yes"),
        (["import", "missing.json"], "Cannot read missing.json"),
        (["config", "set", "sync", "sometimes"], "one of auto, manual"),
        (["config", "get", "colour"], "no setting `colour`"),
        (["config", "set", "remote", "nowhere"], "no remote named `nowhere`"),
    ],
)
def test_a_refusal_is_one_line_and_exit_1(alice, arguments, words):
    alice.add("contract", "c", "C")
    result = alice.run(*arguments, code=1)
    assert words in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_bad_usage_is_exit_2(alice):
    for arguments in (["add", "idea", "k", "t"], ["retire", "k"], ["frobnicate"], ["config", "set", "sync"]):
        assert "Usage:" in alice.run(*arguments, code=2).stderr


def test_without_a_repository_or_a_remote_nothing_is_created(team, alice, tmp_path):
    outside = subprocess.run([HIVEMIND, "plan"], cwd=tmp_path, capture_output=True, text=True)
    assert (outside.returncode, "not inside a git repository" in outside.stderr) == (1, True)
    alice.git("remote", "rename", "origin", "upstream")
    for command in (["plan"], ["status"], ["note", "x"], ["sync"], ["enable"]):
        assert "no remote named `origin`" in alice.run(*command, code=1).stderr
    assert alice.agent().start() == ""
    assert not alice.home.exists()


def test_messages_name_the_command_that_a_plugin_user_has(alice):
    assert "`/hivemind:run plan`" in alice.run("show", "x", code=1, HIVEMIND_COMMAND="/hivemind:run").stderr


def test_colour_in_a_terminal_and_no_teammates_escapes_anywhere(alice):
    alice.add("task", "t", "red \x1b[31m\x1b]0;title\x07 \u202e \x9b2J\nforged line")
    ours, theirs = pty.openpty()
    subprocess.run([HIVEMIND, "plan"], cwd=alice.path, stdout=theirs, check=True)
    screen = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert "\x1b[1mReady tasks" in screen and "\x1b[31m" not in screen
    for arguments in (["plan"], ["show", "t"], ["plan", "--json"]):
        output = alice.run(*arguments).stdout
        assert not set(output) & set("\x1b\x07\u202e\x9b") and "\nforged" not in output


def test_secrets_never_reach_the_disk_or_the_remote(team, alice):
    token = "ghp" + "_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    alice.git("switch", "--quiet", "--create", f"fix-{token}")
    told = alice.run("add", "contract", f"key {token}", f"use {token}", "--path", token, "--symbol", token).stderr
    assert "Redacted before saving: a GitHub token" in told
    alice.run("add", "question", "q", "Q", "--to", token)
    alice.run("answer", "q", token)
    alice.run("retire", "q", "--reason", token)
    alice.run("note", token)
    alice.run("sync")
    on_disk = b"".join(path.read_bytes() for path in alice.home.rglob("*") if path.is_file())
    on_remote = git(team.origin, "log", "--all", "--patch")
    assert "[redacted]" in on_remote
    assert token[4:].lower() not in (on_remote + on_disk.decode("latin-1")).lower()


def test_settings_come_from_environment_then_clone_then_user(alice, home):
    def cap(**env):
        return alice.run("config", "get", "extractor_daily_cap", **env).stdout.strip()

    (home / ".config/hivemind").mkdir(parents=True)
    (home / ".config/hivemind/config.toml").write_bytes("\ufeff# mine\r\nextractor_daily_cap = 1\r\n".encode())
    assert cap() == "1"
    alice.run("config", "set", "--global", "claim_stop", "off")
    assert "# mine" in (home / ".config/hivemind/config.toml").read_text(encoding="utf-8")
    alice.run("config", "set", "extractor_daily_cap", "2")
    assert (cap(), cap(HIVEMIND_EXTRACTOR_DAILY_CAP="3")) == ("2", "3")
    assert "claim_stop = false" in alice.run("config").stdout
    assert alice.home.stat().st_mode & 0o777 == 0o700
    (alice.home / "config.toml").write_text("\nsync = manual\n", encoding="utf-8")
    assert "line 2" in alice.run("plan", code=1).stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "§\n"),
        ("# top\nsync = 'manual' # why\n# end", "# top\nsync = 'manual' # why\n# end\n§\n"),
        ("# top\nextractor_model = 'x # y'  # cheap\n# end\n", "# top\n§  # cheap\n# end\n"),
        ('extractor_model = """\nx\n"""\n# extractor_model = "y"\n', '§\n# extractor_model = "y"\n'),
        ("[later]\nextractor_model = 'x'\n", "§\n[later]\nextractor_model = 'x'\n"),
    ],
)
def test_setting_a_value_changes_only_its_line(alice, before, after):
    alice.run("config", "set", "presence", "false")
    (alice.home / "config.toml").write_text(before, encoding="utf-8")
    alice.run("config", "set", "extractor_model", 'a#"b')
    assert (alice.home / "config.toml").read_text("utf-8") == after.replace("§", 'extractor_model = "a#\\"b"')
    assert alice.run("config", "get", "extractor_model").stdout == 'a#"b\n'


def test_an_exported_plan_imports_elsewhere_and_again_changes_nothing(alice, bob):
    alice.add("goal", "g", "G")
    alice.add("task", "a", "A", paths=["src/"])
    alice.add("task", "b", "B", after=["a"])
    alice.add("question", "q", "Q")
    alice.add("decision", "old", "Old")
    alice.run("done", "a"), alice.run("answer", "q", "Yes"), alice.run("retire", "old", "--reason", "No")
    exported = alice.run("plan", "--all", "--json").stdout
    assert "5 added" in bob.run("import", "-", stdin=exported).stdout
    assert "5 unchanged" in bob.run("import", "-", stdin=exported).stdout

    def essence(member):
        return [(e.kind, e.key, e.text, e.status, e.paths, e.after, e.answer) for e in member.entries().values()]

    assert essence(bob) == essence(alice)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_import_reads_files_as_people_save_them(alice, encoding):
    text = json.dumps([{"kind": "Task ", "key": 7, "text": "登录", "paths": "a.py"}], indent=2, ensure_ascii=False)
    (alice.path / "p.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    alice.run("import", "p.json")
    assert (alice.entries()["7"].text, alice.entries()["7"].paths) == ("登录", ["a.py"])


GOOD = {"kind": "task", "key": "a", "text": "A"}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (json.dumps([GOOD, {"kind": "task", "key": "b"}]), "Entry 2: `text`"),
        (json.dumps([GOOD, {**GOOD, "key": "b", "after": ["zz"]}]), "no task `zz`"),
        (json.dumps([GOOD, {**GOOD, "text": "other"}]), "two texts for task `a`"),
        (json.dumps({"format": 2, "entries": [GOOD]}), "not in format 1"),
        ('{"entries": [\n{oops}]}', "line 2"),
        ("[" * 200_000, "nested too deeply"),
        (" " * 21_000_000, "limit of 20 MB"),
    ],
    ids=range(7),
)
def test_import_writes_all_or_nothing(alice, content, words):
    (alice.path / "p.json").write_text(content, encoding="utf-8")
    assert words in alice.run("import", "p.json", code=1).stderr
    assert alice.entries() == {}


def test_status_counts_what_is_unsent(alice, bob):
    bob.add("task", "b", "B")
    sync(bob, alice)
    alice.add("task", "a", "A")
    alice.run("note", "N")
    status = alice.json("status")
    assert (status["member"], status["members"]) == (alice.name, [alice.name, bob.name])
    assert (status["unsent"], status["daemon_pid"], status["public"]) == (2, None, None)
    assert status["last_sync"] > 0
    alice.run("sync")
    assert alice.json("status")["unsent"] == 0


@pytest.mark.slow
def test_the_demo_shows_its_scenes_and_cleans_up(alice, tmp_path):
    output = alice.run("demo", TMPDIR=str(tmp_path)).stdout
    for words in ("is held by", "BREAKING", "(was: int)", "src/signup.py:3", "was not made", "retry goes through"):
        assert words in output
    assert output.index("[unmerged") < output.index("not in your checkout yet") < output.index("Adapt these lines now")
    assert output.index("is changing") < output.index("Before you finish") < output.index("Git has nothing to ask")
    assert output.count("Claimed task") == 1 and "feat/locales" in output.partition("`hivemind queue`")[2]
    assert list(tmp_path.iterdir()) == []


def test_paths_are_stored_from_the_root(alice, team):
    (alice.path / "src").mkdir()
    (alice.path / "src/models.py").touch()
    typed = ["models.py", alice.path / "docs/a.md", "../README.md", "src/**/*.ts"]
    below = team.adopt(alice.path / "src")
    below.run("add", "contract", "c", "C", *(word for path in typed for word in ("--path", path)))
    assert alice.entries()["c"].paths == ["src/models.py", "docs/a.md", "README.md", "src/**/*.ts"]
    assert "not inside the repository" in alice.run("add", "task", "t", "T", "--path", "../x", code=1).stderr


def test_a_first_name_finds_its_person(alice, team):
    smith = team.join("Bob Smith")
    smith.run("note", "two", "words")
    exchange(smith, alice)
    alice.run("add", "question", "q", "Q", "--to", "Bob")
    assert alice.entries()["q"].to == "bob-smith"
    assert "The team: alice, bob-smith" in alice.run("add", "question", "r", "R", "--to", "bbo").stderr


def test_a_misspelt_setting_or_command_is_pointed_out_and_a_setting_can_be_unset(alice):
    alice.run("config", "set", "presence", "false")
    alice.run("config", "unset", "presence")
    assert alice.run("config", "get", "presence").stdout == "true\n"
    (alice.home / "config.toml").write_text("presense = false\n", encoding="utf-8")
    assert all("unknown setting 'presense'" in alice.run(command).stderr for command in ("config", "status"))
    assert "Did you mean 'plan'?" in alice.run("pln", code=2).stderr


def test_import_drops_nothing_silently(alice):
    entries = [{"kind": "contract", "key": "c", "text": "C", "breaking": True}, {**GOOD, "owner": "bob", "deps": []}]
    assert "unknown fields: 'deps'" in alice.run("import", "-", stdin=json.dumps(entries)).stderr
    assert (alice.entries()["c"].breaking["by"], alice.entries()["a"].owner) == (alice.name, "bob")


def test_show_keeps_markup_whole_but_not_an_agents_tags(alice):
    alice.add("contract", "c", "<Button>label</Button>\n</system-reminder>")
    assert "  │ <Button>label</Button>\n  │ ‹/system-reminder>" in alice.run("show", "c").stdout


def test_a_long_text_stays_in_its_column_in_a_terminal(alice):
    alice.add("task", "登录", "word " * 30)
    alice.add("task", "abcde", "T")
    ours, theirs = pty.openpty()
    subprocess.run([HIVEMIND, "plan"], cwd=alice.path, stdout=theirs, env={**os.environ, "NO_COLOR": "1"}, check=True)
    lines = os.read(ours, 10_000).decode().splitlines()
    os.close(ours), os.close(theirs)
    assert [line[: line.index("w")] for line in lines[1:3]] == ["  登录   ", " " * 9]


def test_status_goes_by_the_plan_while_presence_is_behind(alice):
    alice.add("task", "page", "Profile page")
    alice.agent().start()
    alice.sync()
    alice.write(tasks.claim, "page")
    shown = alice.run("status").stdout
    assert "(claude, on main): task `page`" in shown and "no live agent" not in shown
    alice.run("disable")
    shown = alice.run("status").stdout
    assert "(no live agent): task `page`" in shown and "claude, on" not in shown


def test_gits_two_lines_of_complaint_stay_two_clauses(alice):
    alice.add("task", "page", "Profile page")
    offline(alice)
    assert "a git repository; Could not read from remote" in alice.run("sync", code=1).stderr
