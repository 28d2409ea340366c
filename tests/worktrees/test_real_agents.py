"""Real agents in the worktrees that their own tools make, in a repository with no remote."""

import re
import threading
from contextlib import ExitStack

import pytest

from tests.code import ADAPTED, INVITE, RENAMED, USES_IT, landing
from tests.install.real_agents import RealClaude, RealCodex, wired
from tests.rigs import claude
from tests.rigs.loopback import wait_for
from tests.worktrees import desk
from tests.worktrees.desk import command_in

pytestmark = pytest.mark.slow
COMMIT = "git add --all && git commit -qm Work"
MESSAGE = r"\[hivemind\].*(?:\n[-A-Z ⚠🎯❗].*)*"
NOT_TRUE_HERE = re.compile(r"(?i)\bpush|\bpull\b|\bfetch|provisional|offline|not sent|remote was")


def heard(agent):
    return agent.rig.api.lane(None)[-1].text


def until_told(agent, words):
    for _ in range(100):
        if words in heard(agent):
            return
        yield agent.shell("sleep 0.3")
    raise AssertionError(f"{agent.name} was not told {words!r}: {heard(agent)[-3000:]}")


def test_three_agents_finish_a_plan_with_a_dependency_a_rename_and_a_wake(live, team, tmp_path):
    main = desk.with_no_remote(team)
    main.run("add", "task", "names", "Rename full_name")
    main.run("add", "task", "greet", "Greet the user")
    main.run("add", "task", "profile", "Show the display name", "--after", "names")
    by_hand = desk.worktree(team, main, "names")
    detached = desk.worktree(team, main, "", "--detach", at=tmp_path / "codex-worktrees/a1b2/greeter")
    has_greeted, is_waiting, finished, replies = threading.Event(), threading.Event(), [], []

    def call(agent, tool, **arguments):
        yield agent.call(tool, **arguments)
        replies.append(agent.last_result())

    def rename(agent):
        yield from agent.once_tools_are_there()
        yield from call(agent, "task_claim", key="names")
        assert has_greeted.wait(90) and is_waiting.wait(90)
        yield agent.read("models.py")
        yield agent.replace("models.py", "full_name", "display_name")
        yield from until_told(agent, "worktree greeter's work uses `User.full_name`")
        yield agent.shell(COMMIT)
        yield from call(agent, "task_update", key="names", status="done")
        finished.append("names")
        yield "Renamed."

    def greet(agent):
        yield from agent.once_tools_are_there()
        yield from call(agent, "task_claim", key="greet")
        yield agent.shell(f"printf '{USES_IT}' > greet.py && {COMMIT}")
        has_greeted.set()
        yield from until_told(agent, "worktree names renamed `User.full_name` to `User.display_name`")
        wait_for(lambda: len(finished) == 2, "the others to finish", timeout=90)
        desk.merge(main, "names", "squash")
        yield from until_told(agent, "Run `git merge main`, then adapt these lines")
        yield agent.shell("git merge main --no-edit")
        yield from until_told(agent, "Adapt these lines now")
        yield agent.shell(f"printf '{ADAPTED}' > greet.py && {COMMIT}")
        yield from call(agent, "task_update", key="greet", status="done")
        finished.append("greet")
        yield "Greeted."

    def profile(agent):
        yield from agent.once_tools_are_there()
        yield from call(agent, "plan_wait", key="names", seconds=0)

        assert "End your turn now" in agent.last_result()
        is_waiting.set()
        yield "I am waiting."
        yield agent.shell(command_in(heard(agent).split("Your wait is over")[1]))
        yield from call(agent, "task_claim")
        yield agent.shell(f"grep display_name models.py > profile.txt && {COMMIT}")
        yield from call(agent, "task_update", key="profile", status="done")
        finished.append("profile")
        yield "Shown."

    with ExitStack() as stack:
        kinds = (RealClaude, by_hand), (RealCodex, detached), (RealClaude, main)
        first, second, third = agents = [stack.enter_context(wired(*kind, tmp_path)) for kind in kinds]
        stack.enter_context(first.interactive(rename(first)))
        stack.enter_context(second.interactive(greet(second)))
        flags = "--worktree", "profile", "--allowedTools", "Bash"
        stack.enter_context(third.rig.interactive("Go on.", profile(third), *flags))
        wait_for(lambda: len(finished) == 3 or any(each.rig.api.failures for each in agents), "the plan", timeout=200)
        assert [failure for each in agents for failure in each.rig.api.failures] == []
        messages = [line for each in agents for line in re.findall(MESSAGE, heard(each))]

    assert ["your work breaks" in heard(each) for each in agents] == [True, False, False]
    assert ["BREAKING worktree" in heard(each) for each in agents] == [False, True, False]
    assert [text for text in (*messages, *replies) if NOT_TRUE_HERE.search(text)] == []
    for line in ("worktree-profile", "worktrees/greeter/HEAD"):
        main.git("merge", "--quiet", "--no-edit", line)
    assert [landing(main, key) for key in finished] == [("merged", True)] * 3
    assert [(main.path / name).read_text() for name in ("models.py", "greet.py")] == [RENAMED, ADAPTED]
    assert not re.search("Traceback|cannot", main.log())


def test_a_subagent_with_its_own_worktree_does_a_task_of_a_plan_that_its_parent_has_just_made(live, team, tmp_path):
    main = desk.with_no_remote(team)
    with wired(RealClaude, main, tmp_path) as agent:
        delegation = claude.subagent("DELEGATED: add invitations")
        delegation["input"]["isolation"] = "worktree"
        subagent = [
            agent.call("task_claim", key="invites"),
            agent.shell(f"printf '{INVITE}' > invite.py && {COMMIT}"),
            agent.call("task_update", key="invites", status="done"),
            "Added.",
        ]
        plan = agent.call("task_add", tasks=[{"key": "invites", "text": "Add invitations"}])
        script = agent.once_tools_are_there(plan, delegation, "Done.")
        run = agent.rig.run("Go on.", script, "--allowedTools", "Bash", lanes={"DELEGATED": subagent})
    task = main.entries()["invites"]
    assert task.worktree.startswith("agent-") and task.code["branch"] == f"worktree-{task.worktree}"
    assert "[hivemind]" not in run.requests[0].text
    assert f"You are worktree {task.worktree}" in run.lanes["DELEGATED"][0].text
    assert f"worktree {task.worktree} finished task `invites`" in run.requests[-1].text
    wait_for(lambda: main.json("status")["live"] == [], "both sessions to end")
