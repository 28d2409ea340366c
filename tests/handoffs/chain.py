"""Dependent tasks that two real agents do by turns, each waiting for the other with its turn ended."""

import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from hivemind_helper.agents.event import WAKE
from hivemind_helper.plan.editing import Addition
from tests.install.real_agents import RealClaude, RealCodex, wired
from tests.rigs.loopback import wait_for
from tests.team import git


@dataclass
class Record:
    handed_over: dict[int, float] = field(default_factory=dict)  # when a task's last step was asked for
    woken: dict[int, float] = field(default_factory=dict)  # for a task
    faults: list[str] = field(default_factory=list)
    finished: list[str] = field(default_factory=list)


def _script(agent, numbers, origin, record):
    """It runs once for each request, so whatever follows a turn's end is a request that no prompt caused."""
    yield from agent.once_tools_are_there()
    for number in numbers:
        yield agent.call("plan_wait", seconds=0)
        if "End your turn now" in agent.last_result():
            wakes = agent.rig.api.lane(None)[-1].text.count(WAKE)
            yield "I am waiting."
            record.woken[number], text = time.monotonic(), agent.rig.api.lane(None)[-1].text
            if text.count(WAKE) != wakes + 1 or f"Your wait is over. The task `t{number}` is ready" not in text:
                record.faults.append(f"t{number}: a request while waiting: {text[-600:]}")
        if number and f"t{number - 1}.py" not in git(origin, "ls-tree", "main"):
            record.faults.append(f"t{number} began before the code of its prerequisite was pushed")
        yield agent.call("task_claim")
        if f"Claimed task `t{number}`" not in agent.last_result():
            record.faults.append(agent.last_result())
        work = f"echo 'step_{number} = True' > t{number}.py && git add . && git commit -qm t{number}"
        yield agent.shell(f"git pull -q --rebase origin main && {work}")
        steps = [
            agent.shell("git push -q origin HEAD:main"),
            agent.call("task_update", key=f"t{number}", status="done"),
        ]
        if number % 3 == 1:  # Done, and for a while not to be had.
            steps = [steps[1], agent.shell("sleep 3"), steps[0]]
        yield from steps[:-1]
        record.handed_over[number] = time.monotonic()
        yield steps[-1]
    yield agent.call("plan_wait", seconds=0)
    record.finished.append(agent.name)
    yield "There is nothing left."


@contextmanager
def chain(team, folder, length):
    """Gives the record once it has run, and the two agents with their terminals, both waiting for more."""
    members, record = [team.join("Alice"), team.join("Bob")], Record()
    members[1].run("add", "goal", "chain", "Hand the work on")
    tasks = [
        Addition("task", f"t{n}", f"Part {n}", after=[f"t{n - 1}"] if n else None, to=("alice", "bob")[n % 2])
        for n in range(length)
    ]
    members[0].hive().add_all(tasks)
    members[0].sync()
    with ExitStack() as stack:
        agents = [
            stack.enter_context(wired(*pair, folder)) for pair in zip((RealClaude, RealCodex), members, strict=True)
        ]
        terminals = []
        for turn, agent in reversed(list(enumerate(agents))):
            script = _script(agent, range(turn, length, 2), team.origin, record)
            terminals.insert(0, stack.enter_context(agent.interactive(script)))
            wait_for(lambda agent=agent: agent.rig.api.lane(None), f"{agent.name} to start")
        try:
            wait_for(lambda: record.faults or len(record.finished) == 2, "the chain to finish", timeout=30 * length)
        except TimeoutError as error:
            shown = [
                (each.last_result(), terminal.text[-600:]) for each, terminal in zip(agents, terminals, strict=True)
            ]
            raise TimeoutError(f"{error}: {record} {shown} {[member.log() for member in members]}") from None
        yield record, agents, terminals
