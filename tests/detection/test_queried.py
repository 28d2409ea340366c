"""A language that is read by a query, from a push to the agent that it breaks."""

import json

import pytest

from tests.code import branch, commit, pull
from tests.detection.project import lands, left
from tests.team import sync

CART, PAY = "src/main/java/com/example/Cart.java", "src/main/java/com/example/Pay.java"
HAS_TOTAL = "package com.example;\n\npublic class Cart {\n    public int total() { return 1; }\n}\n"
USES_TOTAL = "package com.example;\n\nclass Pay {\n    int due(Cart mine) { return mine.total(); }\n}\n"


@pytest.mark.slow
def test_a_renamed_java_method_is_told_until_its_use_is_adapted(host, bob):
    lands(host, bob, {CART: HAS_TOTAL})
    branch(bob, "feat/pay", {PAY: USES_TOTAL})
    bob.sync()
    agent = bob.agent()
    agent.start()
    host.commit({CART: HAS_TOTAL.replace("total", "sum")})
    bob.sync()
    told = agent.step()
    assert "renamed `Cart.total` to `Cart.sum`" in told and f"{PAY}:4" in told
    pull(bob)
    bob.sync()
    assert left(bob) == ["Cart.total"]
    commit(bob, {PAY: USES_TOTAL.replace("total", "sum")})
    checked = json.loads(bob.run("check", "--json").stdout)
    assert checked["unadapted"] == []
    assert [(each["path"], "signatures" in each["why"]) for each in checked["unchecked"]] == [(PAY, True)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "text", "old", "new", "user"),
    [
        (
            CART,
            HAS_TOTAL.replace("total", "getTotal"),
            "getTotal",
            "getSum",
            "package com.example\nfun f(c: Cart) = c.total\n",
        ),
        ("cart.rb", "class Cart\n  def paid?\n    @a > 1\n  end\nend\n", "paid?", "settled?", "\nCart.new.paid?\n"),
        ("src/cart.rs", "pub fn total_of(a: u8) -> u8 { a }\n", "total_of", "sum_of", "\nuse crate::cart::total_of;\n"),
    ],
    ids=["a getter from Kotlin", "a Ruby predicate", "a Rust function"],
)
def test_an_unpushed_rename_reaches_its_user(host, alice, bob, path, text, old, new, user):
    theirs = path.replace("Cart.java", "Pay.kt").replace("cart", "pay")
    lands(host, bob, {path: text})
    branch(bob, "feat/pay", {theirs: user})
    pull(alice)
    branch(alice, "feat/cart", {path: text.replace(old, new)}, push=False)
    sync(alice, bob)
    told = bob.agent().start()
    assert f"{new}` in {path}" in told and f"you use it: {theirs}:2\n" in told
