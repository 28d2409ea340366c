"""The rigs themselves, against the real programs, so that a failure elsewhere points at hivemind."""

import json
import os
import secrets
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from tests.rigs import claude, codex
from tests.rigs.git_http import GitHttp
from tests.rigs.gitea import Gitea
from tests.rigs.model import ApiError
from tests.rigs.tools import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def git(tmp_path):
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}

    def run(*args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *args]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60)

    return run


@pytest.fixture
def project(tmp_path, git):
    git("init", "project")
    git("-C", "project", "commit", "--allow-empty", "-m", "Start")
    return tmp_path / "project"


def test_claude_runs_tools_and_a_subagent_in_its_own_lane(tmp_path, project):
    script = [claude.tool("Bash", command="echo $((6 * 7))"), claude.subagent("SIDE-JOB"), lambda _: "finished"]
    with claude.Claude(tmp_path / "home", project) as agent:
        run = agent.run("hi", script, "--allowedTools", "Bash", lanes={"SIDE-JOB": ["side result"]})
    assert run.stdout.strip() == "finished"
    shell_result, subagent_result = claude.tool_results(run.requests[2])
    assert shell_result["text"].startswith("42")
    assert "side result" in subagent_result["text"]
    assert len(run.lanes["SIDE-JOB"]) == 1


def test_claude_is_denied_what_needs_permission(tmp_path, project):
    with claude.Claude(tmp_path / "home", project) as agent:
        run = agent.run("hi", [claude.tool("Write", file_path=str(project / "new.py"), content="")])
    assert claude.tool_results(run.requests[1])[0]["is_error"]
    assert not (project / "new.py").exists()


@pytest.mark.parametrize("script", [[lambda _: 1 / 0], (1 / 0 for _ in "x")], ids=["function", "generator"])
def test_a_failure_in_a_step_reaches_the_test(script):
    with claude.MessagesApi(script) as api:
        with pytest.raises(HTTPError) as refusal:
            urlopen(api.origin + api.endpoint, b'{"messages": []}', timeout=60)
        refusal.value.close()
        with pytest.raises(ZeroDivisionError):
            api.finish(None)


def test_messages_api_serves_the_anthropic_package():
    import anthropic  # At the top, it would cost every worker three seconds.

    question = {"model": "any", "max_tokens": 10, "messages": [{"role": "user", "content": "hi"}]}
    with claude.MessagesApi(["main", ApiError(429)], lanes={"RULES": ["lane"]}) as api:
        client = anthropic.Anthropic(base_url=api.origin, api_key="dummy", max_retries=0)
        assert client.messages.create(system="RULES", **question).content[0].text == "lane"
        assert client.messages.create(**question).content[0].text == "main"
        with pytest.raises(anthropic.RateLimitError):
            client.messages.create(**question)


def test_codex_runs_tools_and_hooks(tmp_path, project):
    reply = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "FROM-THE-HOOK"}}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"echo '{json.dumps(reply)}'"}]}]}
    script = [codex.shell("echo $((6 * 7))"), codex.patch("*** Add File: new.py", "+x = 1"), "finished"]
    with codex.Codex(tmp_path / "home", project) as agent:
        (agent.config / "hooks.json").write_text(json.dumps({"hooks": hooks}), encoding="utf-8")
        run = agent.run("hi", script)
        background = agent.run("SIDE-JOB", lanes={"SIDE-JOB": ["side result"]})
    assert run.stdout.strip() == "finished"
    assert "FROM-THE-HOOK" in run.requests[0].text
    assert "\n42\n" in codex.tool_results(run.requests[1])[0]
    assert (project / "new.py").read_text(encoding="utf-8") == "x = 1\n"
    assert background.stdout.strip() == "side result"


def test_git_http_demands_its_login_and_takes_a_large_push(tmp_path, project, git):
    git("init", "--bare", "origin.git")
    (project / "large").write_bytes(secrets.token_bytes(2_000_000))  # git sends this one in chunks
    git("-C", project, "add", "large")
    git("-C", project, "commit", "-m", "Add a large file")
    password = secrets.token_hex(8)
    with GitHttp(tmp_path / "origin.git", login=("alice", password)) as server:
        url = server.url.replace("://", f"://alice:{password}@")
        assert git("ls-remote", server.url).returncode != 0
        assert git("-C", project, "push", url, "HEAD:refs/heads/main").returncode == 0
        server.read_only = True
        assert "403" in git("-C", project, "push", url, "HEAD:refs/heads/other").stderr
        server.login = None
        assert git("clone", "--branch", "main", server.url, "copy").returncode == 0
    assert (tmp_path / "copy" / "large").read_bytes() == (project / "large").read_bytes()


def test_gitea_serves_http_and_ssh_with_its_access_rules(tmp_path, project, git):
    with Gitea() as gitea:
        private, public = gitea.create_repo("private"), gitea.create_repo("public", private=False)
        assert git("ls-remote", private.http_url).returncode != 0
        assert "refs/heads/main" in git("ls-remote", public.http_url).stdout
        assert git("-C", project, "push", private.url_with(gitea.token), "HEAD:refs/test/http").returncode == 0
        ssh = f"core.sshCommand={gitea.ssh_command(tmp_path / 'keys')}"
        assert git("-C", project, "-c", ssh, "push", private.ssh_url, "HEAD:refs/test/ssh").returncode == 0
        read_only = private.url_with(gitea.create_token(read_only=True))
        assert "403" in git("-C", project, "push", read_only, "HEAD:refs/test/denied").stderr
        assert git("ls-remote", read_only, "refs/test/*").stdout.split()[1::2] == ["refs/test/http", "refs/test/ssh"]


@pytest.mark.parametrize("source", ["def test_it(): pytest.skip('no tool')", "pytest.importorskip('no_tool')"])
@pytest.mark.parametrize("ci", ["", "true"])
def test_a_skip_fails_only_in_ci(tmp_path, source, ci):
    (tmp_path / "test_skip.py").write_text(f"import pytest\n{source}\n", encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-p", "tests.rigs.no_skips"]
    env = {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
    assert ("CI allows no skips" in result.stdout) == bool(ci)
    assert ("1 skipped" in result.stdout) != bool(ci)
