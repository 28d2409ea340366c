"""Claude Code and Codex on one team, with real daemons. Only the models are scripted."""

import pytest

from tests.install.real_agents import RealClaude, RealCodex, wired
from tests.rigs.loopback import wait_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("writing", "reading"), [(RealClaude, RealCodex), (RealCodex, RealClaude)])
def test_a_published_contract_reaches_the_other_agent_at_its_next_step(live, alice, bob, tmp_path, writing, reading):
    before = alice.fingerprint(), bob.fingerprint()
    alice.run("add", "contract", "User.id", "int")
    alice.run("sync")
    bob.run("sync")
    written = []

    def the_other_agent_publishes(_):
        publish = writer.call("contract_publish", key="User.id", text="uuid-v4", breaking=True)
        written.append(writer.run(writer.once_tools_are_there(publish, writer.shell("true"))))
        wait_for(lambda: bob.has_heard("uuid-v4"), "the daemons to carry the change")
        return reader.shell("true")

    with wired(writing, alice, tmp_path) as writer, wired(reading, bob, tmp_path, tools=False) as reader:
        run = reader.run([the_other_agent_publishes, reader.shell("true")])

    first, next_step, step_after = (request.text for request in run.requests)
    assert "`User.id`" in first
    assert "uuid-v4" not in first
    assert f"BREAKING {alice.name} updated contract `User.id`: uuid-v4 (was: int)" in next_step
    assert step_after.count("uuid-v4") == 1
    assert "The shared plan changed" not in written[0].requests[-1].text
    assert (alice.fingerprint(), bob.fingerprint()) == before
