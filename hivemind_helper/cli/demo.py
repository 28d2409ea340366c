"""demo."""

import signal
import sys
import time
from contextlib import suppress

import click

from hivemind_helper import demo as stage
from hivemind_helper.cli.terminal import say, style
from hivemind_helper.demo import Teammate
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import find_clone

_SECONDS_BETWEEN_EVENTS = 7


@click.command()
@click.option("--open", "in_browser", is_flag=True, help="Show a team at work in the dashboard, until Ctrl-C.")
def demo(in_browser: bool) -> None:
    """Watch two agents share a plan, in a temporary repository.

    It needs no account and no network, and cleans up after itself.
    """
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))  # So that the clean-up runs.
    if in_browser:
        with suppress(KeyboardInterrupt):
            _show_dashboard()
    else:
        with stage.team("Alice", "Bob") as (alice, bob):
            _make_a_plan(alice, bob)
            _race(alice, bob)
            _break_a_contract(alice, bob)
            _stop_an_edit(alice, bob)
            _land_the_change(alice, bob)
    say(["", "The daemons are stopped and the temporary folder is gone."])


def _show_dashboard() -> None:
    from hivemind_helper.dashboard import browser, example

    say(["Setting up a team of four in a temporary folder…"])
    with stage.team(*example.NAMES) as team:
        example.set_the_scene(team)
        with team[0].start("open", "--no-browser") as server:
            try:
                greeting = server.stdout.readline().strip() if server.stdout else ""
                if "http://" not in greeting:
                    raise Refusal(f"The demo's dashboard did not start. {greeting}")
                say([greeting, "You are Alice, and the others are scripted. Try anything; Ctrl-C ends the demo."])
                with browser.opened(greeting.split()[-1], find_clone(str(team[0].root))):
                    for _ in example.play(team):
                        time.sleep(_SECONDS_BETWEEN_EVENTS)
            finally:
                server.terminate()


def _scene(title: str) -> None:
    say(["", style(title, bold=True)])


def _quote(text: str) -> None:
    say(f"  {style('│', dim=True)} {line}" for line in text.splitlines())


def _make_a_plan(alice: Teammate, bob: Teammate) -> None:
    _scene("1. Alice makes a plan. Bob's agent starts in another clone, and is told:")
    alice.push({"src/models.py": stage.MODELS})
    bob.git("pull", "--quiet", "origin", "main")
    alice.hivemind("add", "goal", "accounts", "Ship user accounts this weekend")
    alice.hivemind("add", "task", "schema", "User table and migrations", "--path", "src/models.py")
    alice.hivemind("add", "task", "signup", "Signup endpoint", "--path", "src/signup.py")
    alice.hivemind("add", "task", "emails", "Welcome email", "--after", "signup")
    alice.hivemind("add", "contract", "User.id", "int")
    alice.hivemind("add", "contract", "POST /api/login", "{email, password} → {token}")
    alice.hivemind("sync")
    _quote(bob.step_until_told("/api/login"))


def _race(alice: Teammate, bob: Teammate) -> None:
    _scene("2. Both claim `schema` at the same moment. Exactly one wins:")
    racers = {teammate: teammate.start("claim", "schema") for teammate in (alice, bob)}
    for teammate, racer in racers.items():
        _quote(f"{teammate.name}: {racer.communicate()[0].splitlines()[0].removeprefix('Error: ')}")
    bob.hivemind("claim", "signup")
    bob.edit("src/signup.py", stage.SIGNUP)


def _break_a_contract(alice: Teammate, bob: Teammate) -> None:
    alice.git("switch", "--quiet", "--create", "feat/uuid")
    alice.push({"src/models.py": stage.MODELS.replace("int", "UUID")})
    alice.hivemind("add", "contract", "User.id", "uuid", "--breaking")
    published = time.monotonic()
    told = bob.step_until_told("BREAKING")
    _scene(f"3. Alice changes a contract that Bob's code uses. {time.monotonic() - published:.1f} s later, unasked:")
    _quote(told)


def _stop_an_edit(alice: Teammate, bob: Teammate) -> None:
    _scene("4. She changes another while Bob's model is thinking. Its edit, written for the old shape, is stopped:")
    alice.hivemind("add", "contract", "POST /api/login", "{email, password} → 204 and a session cookie", "--breaking")
    bob.wait_for_arrival("session cookie")
    _quote(bob.edit("src/client.py", "token = http.post('/api/login', form).json()['token']\n"))
    retry = bob.edit("src/client.py", "http.post('/api/login', form).raise_for_status()\n")
    say([f"  The retry {'is stopped too' if retry else 'goes through'}."])


def _land_the_change(alice: Teammate, bob: Teammate) -> None:
    alice.hivemind("daemon", "stop")
    alice.merge_on_the_host("feat/uuid")
    merged = time.monotonic()
    told = bob.step_until_told("[merged")
    _scene(
        f"5. Alice goes home, and her branch is merged. Nobody has fetched. {time.monotonic() - merged:.1f} s later:"
    )
    _quote(told)
    _scene("6. Bob's agent pulls. At its next step:")
    bob.git("pull", "--quiet", "origin", "main")
    _quote(bob.hook("PostToolUse", tool_name="Bash"))
