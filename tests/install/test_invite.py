import json
import os
import shlex
import subprocess
from importlib import metadata

import pytest

from hivemind_helper.agents import AGENTS
from hivemind_helper.errors import Refusal
from hivemind_helper.install import addresses
from hivemind_helper.install.doctor import claude
from tests.install.machine import LIVED_IN

URL = "https://git.example.invalid/tools/hivemind.git"
SETTINGS = ".claude/settings.json"
PLUGIN = "hivemind@hivemind"
MESSAGE = f"""\
Wrote .claude/settings.json. Commit and push it, then tell your teammates:

Claude Code: pull, start it at the repository's root and trust the folder. When it offers the plugin, type:
    /plugin install hivemind@hivemind
Claude Code on the web: add this to your environment's setup script:
    uv tool install git+{URL}
Other agents: in your clone, run:
    pipx install git+{URL} && hivemind install
"""


@pytest.fixture(autouse=True)
def pip_record(tmp_path, monkeypatch):
    """Where pip says that this copy came from, however the tests' own was installed."""
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.Distribution.at(tmp_path))
    return tmp_path / "direct_url.json"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
    return path


def source_in(member):
    return json.loads((member.path / SETTINGS).read_bytes())["extraKnownMarketplaces"]["hivemind"]["source"]


def offer_to(member):
    (group,) = json.loads((member.path / SETTINGS).read_bytes())["hooks"]["SessionStart"]
    output = subprocess.check_output(["/bin/sh", "-c", group["hooks"][0]["command"]], cwd=member.path, timeout=60)
    return json.loads(output)["systemMessage"] if output else ""


def install_line(result):
    return result.stdout.splitlines()[-1].strip()


def refusal(member, *args):
    """Its words, once it is clear that nothing was written."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in member.path.glob(".claude/**/*")}

    before = files()
    result = member.run("invite", *args, code=1)
    assert (files(), result.stdout) == (before, "")
    return result.stderr


def test_it_writes_one_file_for_the_user_to_commit_and_a_second_run_changes_nothing(alice):
    before = alice.fingerprint()
    dry = alice.run("invite", "--from", URL, "--dry-run").stdout
    assert f'+        "url": "{URL}"' in dry and "Nothing was changed." in dry
    assert not (alice.path / ".claude").exists()

    result = alice.run("invite", "--from", URL)
    diff, _, message = result.stdout.partition("\n\n")
    assert (message, result.stderr) == (MESSAGE, "")
    assert [line[1:] for line in diff.splitlines()[3:]] == (alice.path / SETTINGS).read_text("utf-8").splitlines()
    assert source_in(alice) == {"source": "git", "url": URL}
    assert alice.git("--no-optional-locks", "status", "--porcelain", "-uall") == f"?? {SETTINGS}"
    assert alice.fingerprint()[:2] == before[:2]
    assert not alice.home.exists()

    written = (alice.path / SETTINGS).stat()
    assert written.st_mode & 0o777 == 0o644
    again = alice.run("invite")
    assert again.stdout.startswith(f"{SETTINGS} already offers the plugin.")
    assert install_line(again) == install_line(result)
    assert (alice.path / SETTINGS).stat().st_ino == written.st_ino


def test_a_lived_in_file_keeps_its_bytes(alice):
    original = "\ufeff" + LIVED_IN[SETTINGS].replace("\n", "\r\n")
    path = write(alice.path / SETTINGS, original)
    alice.run("invite", "--from", URL)
    text = path.read_bytes().decode()
    remaining = iter(text)
    assert all(char in remaining for char in original), "only insertions"
    assert text.count("\n") == text.count("\r\n")
    assert text.endswith('"hivemind@hivemind": true\r\n    }\r\n}\r\n')


def test_it_writes_at_the_root_of_the_worktree_that_it_is_run_in(team, alice):
    alice.git("worktree", "add", "--quiet", team.folder / "linked")
    (team.folder / "linked/src").mkdir()
    team.adopt(team.folder / "linked/src").run("invite", "--from", URL)
    assert list(team.folder.glob(f"**/{SETTINGS}")) == [team.folder / "linked" / SETTINGS]


def test_outside_a_repository_and_in_a_home_that_is_one(machine):
    assert "not inside a git repository" in machine.run("invite", "--from", URL, code=1).stderr
    subprocess.run(["git", "init", "--quiet", machine.home], check=True)
    assert "your own Claude Code settings" in machine.run("invite", "--from", URL, code=1).stderr
    assert not (machine.home / ".claude").exists()


@pytest.mark.parametrize(
    ("given", "url", "ref", "requirement"),
    [
        ("https://jdoe:s3cr%40t@h.invalid:8443/a/h.git", "https://h.invalid:8443/a/h.git", None, None),
        ("https://jdoe@corp:s3cr@h.invalid/a/h?private_token=s3cr", "https://h.invalid/a/h", None, None),
        ("https://git:s3cr@h.invalid/h.git#v1", "https://h.invalid/h.git", "v1", "https://h.invalid/h.git@v1"),
        ("git+https://s3cr@h.invalid/h.git@rel/1", "https://h.invalid/h.git", "rel/1", "https://h.invalid/h.git@rel/1"),
        ("ssh://jdoe@h.invalid:29418/h", "ssh://h.invalid:29418/h", None, None),
        ("ssh://git@h.invalid/a/h.git", "ssh://git@h.invalid/a/h.git", None, None),
        ("git@h.invalid:a/h.git", "git@h.invalid:a/h.git", None, "ssh://git@h.invalid/a/h.git"),
        ("jdoe@h.invalid:/srv/h.git", "ssh://h.invalid/srv/h.git", None, None),
    ],
)
def test_an_address_loses_its_login_and_keeps_its_branch(given, url, ref, requirement):
    address = addresses.typed(given)
    assert address.source == {"source": "git", "url": url, **({"ref": ref} if ref else {})}
    assert address.requirement == f"git+{requirement or url}"


def test_a_login_that_is_typed_is_neither_stored_nor_shown(alice):
    result = alice.run("invite", "--from", "https://jdoe:s3cr@h.invalid/h.git#v1")
    assert source_in(alice) == {"source": "git", "url": "https://h.invalid/h.git", "ref": "v1"}
    assert install_line(result) == "pipx install git+https://h.invalid/h.git@v1 && hivemind install"
    assert "jdoe" not in result.stdout + result.stderr and "s3cr" not in result.stdout + result.stderr


def test_what_cannot_be_shared_is_refused_without_being_repeated(alice):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"
    paths = ["", "/home/jdoe/hivemind", "../jdoe", "file:///home/jdoe/h", "C:\\jdoe\\h", "ext::jdoe", "-jdoe:h.git"]
    logins = ["https://jdoe:12/34@h.invalid/h.git", "jdoe:pw@h.invalid:h.git", f"https://h.invalid/{token}/h.git"]
    for given in [*paths, *logins, f"{URL}\njdoe", f"{URL} jdoe", f"{URL}#--jdoe"]:
        words = refusal(alice, "--from", given)
        assert "`--from` is not a git address" in words and "jdoe" not in words and token not in words
    words = refusal(alice, "https://jdoe@h.invalid/h.git")
    assert "`hivemind invite --from URL`" in words and "jdoe" not in words


def test_a_login_that_is_in_the_file_is_taken_out_and_not_shown(alice):
    def entry(url):
        return {"source": {"source": "git", "url": url}, "autoUpdate": True}

    other = entry("jdoe@h.invalid:other.git")
    markets = {"hivemind": entry(URL.replace("//", "//jdoe:s3cr@") + "?key=s3cr"), "other": other}
    path = write(alice.path / SETTINGS, json.dumps({"extraKnownMarketplaces": markets}))
    shown = alice.run("invite").stdout
    assert "jdoe" not in shown and "s3cr" not in shown and "https://…@git.example.invalid" in shown
    assert json.loads(path.read_bytes())["extraKnownMarketplaces"] == {"hivemind": entry(URL), "other": other}


def test_the_address_is_pips_or_the_plugins_until_the_team_has_one(alice, home, pip_record):
    def found():
        line = install_line(alice.run("invite"))
        source = source_in(alice)
        (alice.path / SETTINGS).unlink()
        return source, line.split()[2]

    known = home / ".claude/plugins/known_marketplaces.json"
    write(pip_record, {"url": "file:///home/jdoe/hivemind", "dir_info": {}})
    write(known, {"hivemind": {"source": {"source": "directory", "path": "/home/jdoe/hivemind"}}})
    assert "not installed from a git address" in refusal(alice)
    assert "`/hivemind:run invite --from URL`" in alice.run("invite", code=1, HIVEMIND_COMMAND="/hivemind:run").stderr

    write(known, {"hivemind": {"source": {"source": "github", "repo": "acme/hivemind"}}})
    assert found() == ({"source": "github", "repo": "acme/hivemind"}, "git+https://github.com/acme/hivemind.git")
    for revision, ref in (("v1", {"ref": "v1"}), ("abc123", {})):
        checkout = {"vcs": "git", "commit_id": "abc123def", "requested_revision": revision}
        write(pip_record, {"url": URL.replace("//", "//jdoe@"), "vcs_info": checkout})
        assert found()[0] == {"source": "git", "url": URL, **ref}

    alice.run("invite", "--from", "https://h.invalid/teams.git")
    assert "git+https://h.invalid/teams.git " in install_line(alice.run("invite"))
    alice.run("invite", "--from", URL)
    assert source_in(alice) == {"source": "git", "url": URL}


def test_the_install_line_carries_the_plans_remote_and_keeps_addresses_as_text(alice, bob, tmp_path):
    odd = "https://h.invalid/it's;$(touch${IFS}a)`b`&*.git"
    alice.git("remote", "add", "plan", odd.replace("//", "//jdoe:s3cr@"))
    alice.run("config", "set", "remote", "plan")
    result = alice.run("invite", "--from", odd)
    assert f"! git remote add plan {shlex.quote(odd)}\n    /hivemind:run config set remote plan\n" in result.stdout

    for name in ("pipx", "hivemind"):
        write(tmp_path / name, f'#!/bin/sh\necho {name} "$@"\n').chmod(0o755)
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    ran = subprocess.check_output(["sh", "-c", install_line(result)], cwd=bob.path, env=env, text=True)
    assert ran.splitlines() == [f"pipx install git+{odd}", "hivemind install", "hivemind config set remote plan"]
    assert (bob.git("remote", "get-url", "plan"), bob.git("status", "--porcelain")) == (odd, "")


def test_what_would_not_work_for_teammates_gets_a_warning(team, alice):
    alice.git("remote", "add", "plan", team.origin)
    alice.run("config", "set", "remote", "plan")
    write(alice.path / SETTINGS, {"disableAllHooks": True})
    result = alice.run("invite", "--from", "http://localhost:3000/hivemind.git")
    assert "git remote add plan URL_OF_THE_PLANS_REMOTE" in install_line(result)
    assert all(words in result.stderr for words in ("only on this machine", "Fill in URL_OF", "disableAllHooks"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{\n  "model": "opus",\n  // ours\n}', "line 3, is not valid JSON"),
        ('{"enabledPlugins": ["a@b"]}', "`enabledPlugins` is not an object"),
        ('{"extraKnownMarketplaces": {"hivemind": "x"}}', "`extraKnownMarketplaces.hivemind` is not an object"),
        ('{"enabledPlugins": {"hivemind@hivemind": false}}', "switches the plugin hivemind@hivemind off"),
        ('{"extraKnownMarketplaces": {"hivemind": {"source": {"source": "directory"}}}}', "--from URL"),
    ],
)
def test_a_file_that_is_broken_or_says_otherwise_is_left_alone(alice, content, words):
    write(alice.path / SETTINGS, content)
    assert words in refusal(alice)


def test_a_team_that_has_the_plugin_from_its_own_marketplace_keeps_it(alice):
    path = write(alice.path / SETTINGS, '{"enabledPlugins": {"hivemind@acme": true}}')
    assert "/plugin install hivemind@acme\n" in alice.run("invite", "--from", URL).stdout
    assert list(json.loads(path.read_bytes())) == ["enabledPlugins", "hooks"]
    assert offer_to(alice).endswith("/plugin install hivemind@acme")


@pytest.mark.parametrize("answer", ["install", "switch it off"])
def test_the_offer_stands_until_it_is_answered(alice, answer):
    alice.run("invite", "--from", URL)
    assert offer_to(alice).endswith(f"To join, type /plugin install {PLUGIN}")
    if answer == "install":
        alice.run("install", "--only=cursor")
    else:
        write(alice.path / ".claude/settings.local.json", {"enabledPlugins": {PLUGIN: False}})
    assert offer_to(alice) == ""


def test_an_earlier_invitation_is_brought_up_to_date_around_the_teams_own_hooks(alice):
    offer = "printf %s 'The agents of this team share a live plan through hivemind. To join, type /plugin install x'"
    theirs = {"hooks": [{"type": "command", "command": "make deps"}]}
    earlier = {"matcher": "startup", "hooks": [{"type": "command", "command": offer}]}
    path = write(alice.path / SETTINGS, {"hooks": {"SessionStart": [earlier, theirs]}})
    alice.run("invite", "--from", URL)
    first, ours = json.loads(path.read_bytes())["hooks"]["SessionStart"]
    assert first == theirs and f"uv tool install git+{URL}" in ours["hooks"][0]["command"]


@pytest.mark.parametrize("env", [{}, {"CLAUDE_CODE_REMOTE": "true"}])
def test_without_hivemind_the_repositorys_hooks_succeed_and_only_the_first_speaks(alice, env):
    alice.run("invite", "--from", URL)
    start, *later = (
        subprocess.check_output(
            ["/bin/sh", "-c", group["hooks"][0]["command"]], env={"PATH": os.defpath, "HOME": "/none", **env}
        )
        for (group,) in json.loads((alice.path / SETTINGS).read_bytes())["hooks"].values()
    )
    assert json.loads(start)["systemMessage"].endswith(f"uv tool install git+{URL}" if env else f"install {PLUGIN}")
    assert later == [b""] * 4


def test_a_file_that_a_commit_would_not_carry_is_refused(alice):
    write(alice.path / ".gitignore", ".claude/\n")
    assert f"git ignores {SETTINGS}" in refusal(alice, "--from", URL)

    path = write(alice.path / SETTINGS, "{}")
    alice.git("add", "--force", SETTINGS)
    assert "Wrote" in alice.run("invite", "--from", URL).stdout
    path.unlink()
    assert "tracked but missing" in refusal(alice, "--from", URL)


def test_a_link_is_followed_only_inside_the_work_tree(alice, tmp_path):
    link = alice.path / ".claude"
    for outside in (tmp_path, alice.path / ".git"):
        link.symlink_to(outside)
        assert "leads out of the work tree" in refusal(alice, "--from", URL)
        link.unlink()
    (alice.path / "agents").mkdir()
    link.symlink_to("agents")
    assert "Wrote agents/settings.json." in alice.run("invite", "--from", URL).stdout
    assert link.is_symlink() and source_in(alice)["url"] == URL


def test_an_offered_plugin_counts_only_where_it_is_installed(team, alice, bob, home, monkeypatch):
    def by_plugin(**copy):
        copies = [{"installPath": str(root), **copy}] if copy else []
        write(home / ".claude/plugins/installed_plugins.json", {"plugins": {PLUGIN: copies}})
        return claude.by_plugin(AGENTS["claude"].wiring(), alice.clone)

    root = write(home / ".claude/plugins/cache/hivemind/hooks/hooks.json", "{}").parents[1]
    alice.git("worktree", "add", "--quiet", team.folder / "linked")
    alice.run("invite", "--from", URL)
    assert by_plugin() is None
    assert by_plugin(scope="project", projectPath=str(bob.path)) is None
    assert by_plugin(scope="project", projectPath=str(team.folder / "linked"))
    assert by_plugin(scope="user")

    with monkeypatch.context() as as_the_plugin, pytest.raises(Refusal, match="new sessions lack it"):
        as_the_plugin.setattr(claude, "__file__", str(root / "claude.py"))
        by_plugin()
    write(home / SETTINGS, {"enabledPlugins": {PLUGIN: True}})
    with pytest.raises(Refusal, match="its files are missing"):
        by_plugin()
