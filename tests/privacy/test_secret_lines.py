"""A file's secrets are looked for piece by piece, and none is lost where two pieces meet."""

import pytest

from hivemind_helper.code.content import Content
from hivemind_helper.code.secret_lines import SecretLines
from hivemind_helper.store.redaction import redact
from tests.store.test_redaction import KEY_LINES, armour
from tests.store.test_redaction_prose import DISTANT_PLACES, PLACES

LONG_KEY = "\n".join([armour("BEGIN"), *KEY_LINES[:4] * 30, armour("END")])
LONG_TABLE = "\n".join(["| User | Password |", "|---|---|", *(f"| user{n} | Kq82mmZx{n} |" for n in range(120))])
TOLD = [place.replace("§", "Kq82mmZx4") for place in (*PLACES, *DISTANT_PLACES) if "\n" in place]


@pytest.mark.parametrize("secret", [LONG_KEY, LONG_TABLE, "The password is Kq82mmZx4", *TOLD], ids=lambda e: e[:30])
def test_the_same_lines_are_found_as_in_the_whole_text(secret):
    for above in range(76, 82):
        lines = [f"total_{n} = {n}" for n in range(160)]
        content = Content("\n".join([*lines[:above], secret, *lines[above:]]))
        safe, found = set(redact(content.text)[0].split("\n")), SecretLines(content)
        expected = [index for index, line in enumerate(content.lines) if line not in safe]
        assert expected and [index for index in range(len(content.lines)) if index in found] == expected


@pytest.mark.parametrize("line", ["MDP = 'Kq82mmZx4'", "# als admin mit Kq82mmZx4"])
def test_a_word_that_calls_for_a_rule_may_be_far_away(line):
    lines = ["def login():", "    pass", *(f"total_{n} = {n}" for n in range(200)), line]
    assert len(lines) - 1 in SecretLines(Content("\n".join(lines)))
