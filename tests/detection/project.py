import json
import time
from unittest import mock

from tests.code import MODELS, branch, pull

PROJECT = {"models.py": MODELS, ".env.example": "DATABASE_URL=\n", ".gitignore": ".env\n"}
RETYPED = MODELS.replace("class User:\n    id: int", "class User:\n    id: UUID")
USES_ID = "from models import User\n\n\ndef link(who: User):\n    return who.id + 1\n"
USES_AN_ORDER = "from models import Order\n\n\ndef link(user: Order):\n    # user.full_name\n    return user.id\n"
ACCOUNT = "from dataclasses import dataclass\n\n\n@dataclass\nclass Account:\n    id: int\n"


def unadapted(member, *options):
    """Of a check that must fail."""
    return json.loads(member.run("check", "--json", *options, code=1).stdout)["unadapted"]


def left(member):
    return [use["key"] for use in json.loads(member.run("check", "--json", code=None).stdout)["unadapted"]]


def ledger(member):
    return json.loads((member.home / "detected.json").read_text(encoding="utf-8"))["changes"]


def later(seconds):
    now = time.time
    return mock.patch.object(time, "time", lambda: now() + seconds)


def lands(host, member, files):
    host.commit(files)
    pull(member)
    member.sync()


def after_a_pull(host, bob, before, after, work):
    """Bob's agent, which has heard of a change that came after its `work`, and has it now."""
    lands(host, bob, before)
    branch(bob, "feat/pay", work)
    bob.sync()
    agent = bob.agent()
    agent.start()
    host.commit(after)
    bob.sync()
    agent.step()
    pull(bob)
    bob.sync()
    agent.step()
    return agent


def functions(prefix, count):
    return "LIMIT = 1\n" + "".join(f"\n\ndef {prefix}_{n}(a):\n    return {n}\n" for n in range(count))
