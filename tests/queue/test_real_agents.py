"""Real agents change one signature at the same time, and do nothing after that but what hivemind prints."""

import html
import re
import sys
import threading
from contextlib import ExitStack

import pytest

from tests.code import Host, commit, pull
from tests.install.real_agents import RealClaude, RealCodex, wired
from tests.rigs.loopback import wait_for
from tests.worktrees import desk

pytestmark = pytest.mark.slow
EDITOR = "def open_editor(path):\n    return path\n"
TOLD = re.compile(r"(?m)^.*(?:\[hivemind\]|Run: |plan_wait,? |Not yet|goes first|comes after).*$")
ADVICE = re.compile(r"Run: (.+)|plan_wait,? (?:with )?key `(.+?)`")
# Keeps the parameters of both sides.
RESOLVE = """\
import re
names = sorted(set(re.findall(r"(\\w+)=None", open("editor.py").read())))
open("editor.py", "w").write(f"def open_editor(path, {', '.join(f'{n}=None' for n in names)}):\\n    return path\\n")
"""


class Obedient:
    """A model that adds one parameter."""

    def __init__(self, agent, task, folder):
        self.agent, self.task, self._followed, self.is_idle = agent, task, 0, False
        self._script, self._log = folder / "resolve.py", folder / f"{task}.resolved"
        self._script.write_text(RESOLVE, encoding="utf-8")

    @property
    def heard(self):
        return html.unescape(self.agent.rig.api.lane(None)[-1].text)  # Codex gives a held turn's reason as XML.

    @property
    def resolutions(self):
        return len(self._log.read_text(encoding="utf-8")) if self._log.exists() else 0

    def work(self, together, hand_over):
        agent = self.agent
        yield from agent.once_tools_are_there()
        yield agent.call("task_claim", key=self.task)
        yield agent.read("editor.py")
        together.wait(120)
        yield agent.shell(f"sed -i 's/(path)/(path, {self.task}=None)/' editor.py && {hand_over}")
        yield agent.call("task_update", key=self.task, status="done")
        while True:  # It goes on only when a request comes, and no prompt follows the first.
            yield from self._follow()
            self.is_idle = True
            yield "Done."
            self.is_idle = False

    def _follow(self):
        while advice := ADVICE.findall(self.heard)[self._followed :]:
            self._followed += len(advice)
            resolve = f"{sys.executable} {self._script} && git commit -qam Both && printf x >> {self._log}"
            for command in (command for command, _ in advice if command):
                yield self.agent.shell(f"{command} || {{ git diff --quiet --diff-filter=U || {{ {resolve}; }}; }}")
            if keys := [key for _, key in advice if key]:
                yield self.agent.call("plan_wait", key=keys[-1], seconds=0)


def start(stack, members, kinds, hand_over, folder):
    together, models = threading.Barrier(len(members)), []
    for (task, member), kind in zip(members.items(), kinds, strict=True):
        agent = stack.enter_context(wired(kind, member, folder))
        models.append(Obedient(agent, task, folder))
        stack.enter_context(agent.interactive(models[-1].work(together, hand_over)))
        wait_for(lambda agent=agent: agent.rig.api.lane(None), f"{agent.name} to start")
    return models


def until(models, condition, what):
    def has_failed():
        return [failure for model in models for failure in model.agent.rig.api.failures]

    try:
        wait_for(lambda: has_failed() or (all(model.is_idle for model in models) and condition()), what, timeout=240)
    except TimeoutError as error:
        raise TimeoutError(f"{error}: {[(model.task, TOLD.findall(model.heard)) for model in models]}") from None
    assert has_failed() == []


@pytest.mark.parametrize("delay", [0, 2], ids=["a quick host", "a host too slow for a turn's end"])
def test_two_that_finish_together_both_land_by_squash(live, team, alice, bob, tmp_path, delay):
    host, members = Host(team), {"locks": alice, "tabs": bob}
    host.commit({"editor.py": EDITOR})
    for task, member in members.items():
        pull(member)
        member.git("switch", "--quiet", "--create", f"feat/{task}")
        member.run("add", "task", task, f"Add {task} to the editor")
        member.git("config", "remote.origin.uploadpack", f"sleep {delay}; git-upload-pack")

    def pushed(model):
        host.git("fetch", "--quiet")
        return f"origin/feat/{model.task}"

    with ExitStack() as stack:
        hand_over = "git commit -qam Work && git push -qu origin HEAD"
        models = start(stack, members, (RealClaude, RealCodex), hand_over, tmp_path)
        until(models, lambda: any(model.resolutions for model in models), "one of them to resolve it")
        first, second = sorted(models, key=lambda model: model.resolutions)
        assert "locks=None, tabs=None" in host.git("show", f"{pushed(second)}:editor.py")
        host.merge(f"feat/{first.task}")
        until(models, lambda: not host.git("log", f"{pushed(second)}..origin/main"), "the second to catch up")
        host.merge(f"feat/{second.task}")
    assert (first.resolutions, second.resolutions) == (0, 1) and "git merge" not in first.heard
    assert "(path, locks=None, tabs=None)" in (host.path / "editor.py").read_text(encoding="utf-8")


def test_five_worktrees_land_through_the_queue(live, team, tmp_path):
    main, tasks = desk.with_no_remote(team), ("locks", "macros", "tabs", "themes", "undo")
    commit(main, {"editor.py": EDITOR})
    members = {task: desk.worktree(team, main, task) for task in tasks}
    for task in tasks:
        main.run("add", "task", task, f"Add {task}")
    everything = ", ".join(f"{task}=None" for task in tasks)

    with ExitStack() as stack:
        kinds = RealClaude, RealCodex, RealClaude, RealCodex, RealClaude
        models = start(stack, members, kinds, "git commit -qam Work", tmp_path)
        until(models, lambda: any(everything in (e.path / "editor.py").read_text() for e in members.values()), "all")
        main.run("queue", "--run", f"{sys.executable} editor.py", "--merge")
    assert everything in (main.path / "editor.py").read_text(encoding="utf-8") and main.json("queue")["queue"] == []
    first, *later = sorted(model.resolutions for model in models)
    assert first == 0 and set(later) <= {1, 2}  # On a busy machine an agent can come to resolve twice.
