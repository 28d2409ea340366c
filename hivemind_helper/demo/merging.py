"""The second half of the story: both agents change one signature, and both land with nobody resolving by hand."""

import re
from collections.abc import Iterator

from hivemind_helper.demo import Teammate
from hivemind_helper.demo.accounts import Scene

_PATH = "src/mail.py"
_MAIL = "def send(to, subject{}):\n    return deliver(to, subject)\n"
_HERS, _HIS = ", retries=3", ", locale='en'"


def play(alice: Teammate, bob: Teammate) -> Iterator[Scene]:
    _start_two_tasks(alice, bob)
    alice.push({_PATH: _MAIL.format(_HERS)})
    alice.hivemind("done", "retries")
    told = bob.step_until_told("is changing", tool_input={"file_path": str(bob.root / _PATH)})
    yield Scene("Next day, both need one function. Alice has pushed, and Bob's agent reads the file:", told)

    bob.push({_PATH: _MAIL.format(_HIS)})
    told = bob.hook("Stop", stop_hook_active=False)
    _follow(bob, told)
    title = "It changes the same line anyway, pushes, and tries to end its turn:"
    yield Scene(title, told, "It runs those commands, and keeps both parameters.")

    alice.squash_on_the_host("feat/retries")
    told = bob.step_until_told("Catch up")
    stops = _follow(bob, told)
    title = "Her branch is squashed, which would bring the conflict back. His agent is told:"
    yield Scene(title, told, f"Git {'stops again' if stops else 'has nothing to ask'}.")

    bob.hivemind("done", "locales")
    yield Scene("`hivemind queue` says what to merge next:", bob.hivemind("queue"))


def _start_two_tasks(alice: Teammate, bob: Teammate) -> None:
    alice.git("switch", "--quiet", "main")
    alice.git("pull", "--quiet", "origin", "main")
    alice.push({_PATH: _MAIL.format("")})
    bob.git("stash", "--quiet", "--include-untracked")
    bob.git("pull", "--quiet", "origin", "main")
    bob.hivemind("release", "signup")
    bob.hivemind("retire", "schema", "--reason=It is merged")
    for teammate, task, text in ((alice, "retries", "Retry failed mail"), (bob, "locales", "Translate mail")):
        teammate.git("switch", "--quiet", "--create", f"feat/{task}")
        teammate.hivemind("add", "task", task, text)
        teammate.hivemind("claim", task)
    bob.hook("UserPromptSubmit", prompt="Translate the mail.")


def _follow(teammate: Teammate, told: str) -> bool:
    """Runs the commands in a message. Returns whether git stopped at a conflict."""
    stops = False
    for command in re.findall(r"Run: (.+)", told):
        if not teammate.tries(command):
            stops = True
            teammate.commit({_PATH: _MAIL.format(_HERS + _HIS)})
    return stops
