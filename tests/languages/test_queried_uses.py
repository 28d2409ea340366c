"""Uses in Java, Kotlin, C#, Rust, Ruby and PHP. The lines that use the key end in `<-`."""

import pytest

from tests.languages.cases import found_and_marked


def check(files, key, defined_in=""):
    found, marked = found_and_marked(files, key, defined_in)
    assert found == marked


def java(package, body):
    return f"package {package};\n{body}\n"


CART = {"shop/Cart.java": java("shop", "public class Cart { public int total() { return 1; } }")}
OTHER_CART = {"golf/Cart.java": java("golf", "public class Cart { public int total() { return 1; } }")}


@pytest.mark.parametrize("home", [CART, {}], ids=["there", "gone"])
def test_a_type_is_told_from_its_namesakes_by_import_and_package(home):
    files = {
        "a/Imports.java": java("a", "import shop.Cart;<-\nclass Imports { Cart cart; }<-"),
        "a/Star.java": java("a", "import shop.*;\nclass Star { Cart cart; }<-"),
        "a/Spelled.java": java("a", "class Spelled { shop.Cart one;<-\n golf.Cart other; }"),
        "a/Golf.java": java("a", "import golf.Cart;\nclass Golf { Cart cart; }"),
        "shop/Library.java": java("shop", "import org.carts.Cart;\nclass Library { Cart cart; }"),
        "shop/Beside.kt": 'package shop\n// Cart\n@Deprecated("a Cart")\nval name = "Cart"\nval cart = Cart()<-\n',
        "ci.yml": "name: Cart\n",
    }
    check(home | OTHER_CART | files, "Cart", "shop/Cart.java")


@pytest.mark.parametrize(
    "home", [CART, {"shop/Cart.java": java("shop", "public class Cart {}")}], ids=["there", "gone"]
)
def test_a_method_goes_by_what_stands_before_it(home):
    files = {
        "shop/Big.java": java("shop", "public class Big extends Cart { int f() { return total(); } }<-"),
        "shop/Own.java": java("shop", "class Own extends Cart { @Override public int total() { return 2; } }<-"),
        "a/Pay.java": """
            package a;
            import shop.*;
            class Pay {
                void f(Cart mine, Big big, Order order) {
                    mine.total();<-
                    big.total();<-
                    new Cart().total();<-
                    getCart().total();<-
                    map(Cart::total);<-
                    order.total();
                    unknown().total();
                    int total = 1; // mine.total()
                }
            }
        """,
        "a/Golf.java": java("a", "import golf.Cart;\nclass Golf { int f(Cart cart) { return cart.total(); } }"),
    }
    check(home | OTHER_CART | files, "Cart.total", "shop/Cart.java")


def test_what_was_made_private_is_still_there_for_its_own_file():
    files = {
        "Cart.java": "public class Cart { private int total() { return 1; }\n int f() { return total(); } }\n",
        "a/Pay.java": java("a", "class Pay { int f(Cart cart) { return cart.total(); } }<-"),
    }
    check(files, "Cart.total", "Cart.java")


def test_code_that_never_names_a_renamed_type_is_not_broken():
    files = {
        "Bag.kt": "class Bag(val total: Int)\n",
        "a.kt": "val a = cart().total\n",
        "b.kt": "fun b(mine: Cart) = mine.total<-\n",
    }
    check(files, "Cart.total", "Cart.kt")


def test_a_kotlin_parameter_outlives_its_property():
    files = {"Cart.kt": "class Cart(total: Int)\n", "a.kt": "val a = Cart(total = 1)\nval b = a.total<-\n"}
    check(files, "Cart.total", "Cart.kt")


def test_java_and_kotlin_spell_each_others_properties():
    cart = {"Cart.java": "public class Cart { public int getTotal() { return 1; } }\n"}
    check(cart | {"Pay.kt": 'fun f(c: Cart) =\n "${c.total}"<-\n'}, "Cart.getTotal", "Cart.java")
    pay = {"Pay.java": "class Pay { int f(Cart c) { return c.getTotal(); } }<-\n"}
    check(
        pay | {"Cart.kt": "class Cart(val total: Int)\n", "a.kt": "val c = Cart(total = 1)<-\n"},
        "Cart.total",
        "Cart.kt",
    )


def test_a_kotlin_extension_goes_by_its_import():
    files = {
        "shop/Sizes.kt": "package shop\nfun Cart.isBig() = true\n",
        "a/Uses.kt": "package a\nimport shop.isBig<-\nval big = cart.isBig()<-\n",
        "a/Other.kt": "package a\nval big = box.isBig()\n",
    }
    check(files, "isBig", "shop/Sizes.kt")


def test_c_sharp():
    files = {
        "Cart.cs": "namespace Shop;\npublic partial class Cart { public int Total { get; set; } }\n",
        "Cart.More.cs": "namespace Shop;\npartial class Cart { int Twice => Total * 2; }<-\n",
        "Pay.cs": """
            using Shop;
            class Pay {
                /// <see cref="Cart.Total"/>
                Cart Made => new Cart { Total = 1 };<-
                string F(Cart mine, Order order) => $"{mine?.Total}"<-
                    + order.Total + "mine.Total";
            }
        """,
    }
    check(files, "Cart.Total", "Cart.cs")


def test_a_c_sharp_extension_is_used_without_its_class():
    files = {
        "Sums.cs": "public static class Sums { public static int GrandTotal(this Cart cart) => 1; }\n",
        "Pay.cs": "class Pay { int F(Cart mine) => mine.GrandTotal(); }<-\n",
    }
    check(files, "Sums.GrandTotal", "Sums.cs")


def test_a_rust_type_is_followed_through_its_crate():
    files = {
        "Cargo.toml": '[package]\nname = "my-shop"\n',
        "src/lib.rs": "pub use store::cart::Cart;<-\n",
        "src/store/cart.rs": "pub struct Cart;\n",
        "src/store/pay.rs": "use super::cart::{self, Cart};<-\nfn f(c: Cart) {}<-\n",
        "src/golf.rs": "pub struct Cart;\nfn f(c: Cart) {}\n",
        "src/play.rs": "use crate::golf::Cart;\n",
        "src/standard.rs": "use std::Cart;\n",
        "src/library.rs": "use carts::Cart;\n",
        "tests/a.rs": "use my_shop::store::Cart;<-\n",
    }
    check(files, "Cart", "src/store/cart.rs")


def test_a_rust_field():
    files = {
        "src/cart.rs": "pub struct Cart { pub id: u8 }\n",
        "src/pay.rs": """
            use crate::cart::Cart;
            fn f(mine: &Cart, order: &Order) -> Cart {
                println!("{}", mine.id);<-
                let id = order.id + cart::id();
                Cart { id }<-
            }
        """,
    }
    check(files, "Cart.id", "src/cart.rs")


def test_ruby():
    files = {
        "lib/shop/cart.rb": "module Shop\n  class Cart\n    def paid?; end\n    def due = !paid?<-\n  end\nend\n",
        "lib/pay.rb": 'mine = Shop::Cart.new\nputs "#{mine&.paid?}"<-\nmine.paid\norder.paid?\n# mine.paid?\n',
    }
    check(files, "Cart.paid?", "lib/shop/cart.rb")


def test_php():
    files = {
        "src/Cart.php": "<?php\nnamespace Shop;\nclass Cart { function total() {}\n"
        "function twice() { return $this->total() * 2; } }<-\n",
        "src/Pay.php": """
            <?php
            namespace App;
            use Shop\\{Cart, Order};
            function f(Cart $mine, Order $order) {
                $total = $order->total();
                $mine?->total();<-
                (new Cart(1))->total();<-
            }
        """,
    }
    check(files, "Cart.total", "src/Cart.php")


def test_a_contract_needs_no_defining_file_and_may_spell_the_name_its_own_way():
    files = {
        "User.java": "public class User { public String getFullName() { return null; } }\n",
        "Greet.java": 'class Greet { void f(User who) {\n who.getFullName();<-\n log("user.full_name"); } }\n',
    }
    check(files, "User.full_name")


@pytest.mark.parametrize(
    ("key", "defined_in", "line"),
    [
        ("GET /users/{id}", "", 'get("/users/" + id)'),
        ("DATABASE_URL", ".env.example", 'getenv("DATABASE_URL")'),
        ("users.due_date", "schema.sql", 'run("SELECT due_date FROM users")'),
        ("User.email", "models.py", "user.email"),
    ],
)
def test_keys_of_other_languages_are_matched_as_text(key, defined_in, line):
    check({"A.kt": f"val a = {line}<-\n"}, key, defined_in)
