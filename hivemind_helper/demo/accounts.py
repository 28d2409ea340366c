"""The story that `hivemind demo` tells: two agents build user accounts."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from hivemind_helper.demo import MODELS, Teammate

NAMES = ("Alice", "Bob")
_SIGNUP = "def sign_up(email):\n    user = create_user(email)\n    return {'id': int(user.id)}\n"


class Scene(NamedTuple):
    title: str
    quote: str  # what a command printed, or an agent was told
    remark: str = ""


def play(alice: Teammate, bob: Teammate) -> Iterator[Scene]:
    yield _make_a_plan(alice, bob)
    yield _race(alice, bob)
    yield _break_a_contract(alice, bob)
    yield _stop_an_edit(alice, bob)
    yield _merge_the_change(alice, bob)
    bob.git("pull", "--quiet", "origin", "main")
    yield Scene("Bob's agent pulls. At its next step:", bob.hook("PostToolUse", tool_name="Bash"))


def _make_a_plan(alice: Teammate, bob: Teammate) -> Scene:
    alice.push({"src/models.py": MODELS})
    bob.git("pull", "--quiet", "origin", "main")
    alice.hivemind("add", "goal", "accounts", "Ship user accounts this weekend")
    alice.hivemind("add", "task", "schema", "User table and migrations", "--path", "src/models.py")
    alice.hivemind("add", "task", "signup", "Signup endpoint", "--path", "src/signup.py")
    alice.hivemind("add", "task", "emails", "Welcome email", "--after", "signup")
    alice.hivemind("add", "contract", "User.id", "int")
    alice.hivemind("add", "contract", "POST /api/login", "{email, password} → {token}")
    alice.hivemind("sync")
    told = bob.step_until_told("/api/login")
    return Scene("Alice makes a plan. Bob's agent starts in another clone, and is told:", told)


def _race(alice: Teammate, bob: Teammate) -> Scene:
    racers = {teammate.name: teammate.start("claim", "schema") for teammate in (alice, bob)}
    replies = {name: racer.communicate()[0].splitlines()[0].removeprefix("Error: ") for name, racer in racers.items()}
    quote = "\n".join(f"{name}: {reply}" for name, reply in replies.items())
    return Scene("Both claim `schema` at the same moment. Exactly one wins:", quote)


def _break_a_contract(alice: Teammate, bob: Teammate) -> Scene:
    bob.hivemind("claim", "signup")
    bob.edit("src/signup.py", _SIGNUP)
    alice.git("switch", "--quiet", "--create", "feat/uuid")
    alice.push({"src/models.py": MODELS.replace("int", "UUID")})
    alice.hivemind("add", "contract", "User.id", "uuid", "--breaking")
    told, delay = _when_told(bob, "BREAKING")
    return Scene(f"Alice changes a contract that Bob's code uses. {delay} later, unasked:", told)


def _stop_an_edit(alice: Teammate, bob: Teammate) -> Scene:
    alice.hivemind("add", "contract", "POST /api/login", "{email, password} → 204 and a session cookie", "--breaking")
    bob.wait_for_arrival("session cookie")
    reason = bob.edit("src/client.py", "token = http.post('/api/login', form).json()['token']\n")
    retry = bob.edit("src/client.py", "http.post('/api/login', form).raise_for_status()\n")
    title = "She changes another while Bob's model is thinking. Its edit, written for the old shape, is stopped:"
    return Scene(title, reason, f"The retry {'is stopped too' if retry else 'goes through'}.")


def _merge_the_change(alice: Teammate, bob: Teammate) -> Scene:
    alice.hivemind("daemon", "stop")
    alice.merge_on_the_host("feat/uuid")
    told, delay = _when_told(bob, "[merged")
    return Scene(f"Alice goes home, and her branch is merged. Nobody has fetched. {delay} later:", told)


def _when_told(teammate: Teammate, words: str) -> tuple[str, str]:
    """What their agent is told, and how long that took."""
    began = time.monotonic()
    return teammate.step_until_told(words), f"{time.monotonic() - began:.1f} s"
