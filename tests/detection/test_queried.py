"""A language that is read by a query, from a push to the agent that it breaks."""

import json

import pytest

from tests.code import branch, commit, pull
from tests.detection.project import after_a_pull, lands, left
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
    commit(bob, {PAY: USES_TOTAL.replace("total", "sum"), "src/lib.rs": "pub fn f() {}\n"})
    checked = json.loads(bob.run("check", "--json").stdout)
    assert checked["unadapted"] == []
    assert [each["path"] for each in checked["unchecked"]] == ["src/lib.rs"]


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


# The defining file and its text, the user and its text, and what is replaced in all but the user's path.
CLASS_MOVES = {
    "java": (
        "src/main/java/shop/model/Cart.java", "package shop.model;\n\npublic class Cart {}\n",
        "src/main/java/shop/Pay.java", "package shop;\nimport shop.model.Cart;\nclass Pay { Cart c; }\n",
    ),
    "kotlin": (
        "src/main/kotlin/shop/model/Cart.kt", "package shop.model\n\nclass Cart(val n: Int)\n",
        "src/main/kotlin/shop/Pay.kt", "package shop\nimport shop.model.Cart\nfun f(c: Cart) = 1\n",
    ),
    "c#": (
        "src/Model/Cart.cs", "namespace Shop.Model;\n\npublic class Cart {}\n",
        "src/Pay.cs", "namespace Web;\nclass Pay { Shop.Model.Cart c; }\n",
    ),
    "rust": ("src/model.rs", "pub struct Cart { pub n: u8 }\n", "src/pay.rs", "use crate::model::Cart;\n"),
    "ruby": (
        "lib/model/cart.rb", "module Model\n  class Cart\n  end\nend\n", "app/pay.rb", "Model::Cart.new\n",
    ),
    "php": (
        "app/Model/Cart.php", "<?php\nnamespace App\\Model;\nclass Cart {}\n",
        "app/Pay.php", "<?php\nuse App\\Model\\Cart;\nnew Cart();\n",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("path", "text", "user", "uses"), CLASS_MOVES.values(), ids=CLASS_MOVES)
@pytest.mark.slow
def test_mending_the_import_of_a_moved_class_is_not_stopped(host, bob, path, text, user, uses):
    def moved(each):
        return each.replace("model", "billing").replace("Model", "Billing")

    agent = after_a_pull(host, bob, {path: text}, {path: None, moved(path): moved(text)}, {user: uses})
    assert (left(bob)[:1], agent.try_edit(user, moved(uses))) == (["Cart"], "")
    commit(bob, {user: moved(uses)})
    assert left(bob) == []


IN_PLACE = {
    "c# namespace": (
        {"src/Cart.cs": "namespace Shop.Core;\n\npublic class Cart {}\n"},
        {"src/Cart.cs": "namespace Shop.Billing;\n\npublic class Cart {}\n"},
        {"web/Pay.cs": "using Shop.Core;\n\nclass Pay { Cart c; }\n"},
    ),
    "kotlin package": (
        {"src/Cart.kt": "package shop\n\nclass Cart(val n: Int)\n"},
        {"src/Cart.kt": "package shop.model\n\nclass Cart(val n: Int)\n"},
        {"src/Pay.kt": "package web\nimport shop.Cart\nfun f(c: Cart) = 1\n"},
    ),
}


@pytest.mark.parametrize(("before", "after", "work"), IN_PLACE.values(), ids=IN_PLACE)
@pytest.mark.slow
def test_a_namespace_that_changes_in_place_is_named_after_the_pull(host, bob, before, after, work):
    after_a_pull(host, bob, before, after, work)
    assert set(left(bob)) == {"Cart"}
