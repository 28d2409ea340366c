"""Removed and renamed names in Java, Kotlin, C#, Rust, Ruby and PHP."""

import pytest

from hivemind_helper.languages.kinds import kind_of
from tests.languages.cases import compared, edited, edits, worded


def breaks(comparison):
    told = worded(comparison).split("; ")
    return "; ".join(each.removeprefix("!") for each in told if each.startswith(("!", "unread")))


JAVA = {
    "src/main/java/com/example/Cart.java": """
        package com.example;
        public class Cart extends Base implements Runnable {
            public static final int LIMIT = 10;
            public int total() { return 1; }
            public void add(int one) {}
            public void add(String one) {}
            protected void reset() {}
            void local() {}
            @Override public void run() {}
            public void save() { new Object() { public void inner() {} }; }
            public String toString() { return "secret"; }
            @Getter private String owner;
            public enum State { OPEN, PAID }
            public interface Listener { void changed(); }
            public record Line(int count) {}
        }
    """,
    "src/main/java/com/example/Base.java": "package com.example;\npublic class Base { public void save() {} }\n",
}


@edits(
    ("total()", "sum()", "renamed Cart.total > Cart.sum"),
    ("public int total", "private int total", "removed Cart.total"),
    ("public int total", "int total", "removed Cart.total"),
    ("int total()", "long total(int tax)", ""),
    ("public void add(int one) {}", "", ""),
    ("protected void reset() {}", "", "removed Cart.reset"),
    ("void local() {}", "", ""),
    ("@Override public void run() {}", "", ""),
    ("public void save() { new Object() { public void inner() {} }; }", "", ""),
    ("inner", "other", ""),
    ('public String toString() { return "secret"; }', "", ""),
    ("LIMIT", "MOST", "renamed Cart.LIMIT > Cart.MOST"),
    ("OPEN, ", "", "removed Cart.State.OPEN"),
    ("void changed();", "", "removed Cart.Listener.changed"),
    ("int count", "", "removed Cart.Line.count"),
    ("public record Line(int count) {}", "", "removed Cart.Line; removed Cart.Line.count"),
    ("@Getter private", "private", "removed Cart.getOwner"),
    ("public int total() { return 1; }", "public int total( {", "unread src/main/java/com/example/Cart.java"),
)
def test_java(old, new, expected):
    assert breaks(edited(JAVA, old, new)) == expected


KOTLIN = {
    "Cart.kt": """
        package shop
        @Suppress("unused")
        private fun hidden() {}
        data class Cart(val id: Int, private val key: Int, plain: Int) : Store by store {
            internal fun total(): Int {
                val inner = 1
                open.add(inner)
                return inner
            }
            override fun close() {}
            companion object { const val LIMIT = 1 }
        }
        @Target(AnnotationTarget.CLASS)
        annotation class Priced
        enum class State { OPEN, PAID }
        val where = 1
        fun Cart.isBig() = true
    """
}


@edits(
    ("val id", "val cartId", "renamed Cart.id > Cart.cartId"),
    ("val where = 1", "", "removed where"),
    ("val id", "id", "removed Cart.id"),
    ("key", "other", ""),
    ("plain", "other", ""),
    ("annotation class Priced", "annotation clas Priced", "unread Cart.kt"),
    ("hidden", "other", ""),
    ("inner", "other", ""),
    ("internal fun", "private fun", "removed Cart.total"),
    ("override fun close() {}", "", ""),
    ("LIMIT", "MOST", "renamed Cart.LIMIT > Cart.MOST"),
    ("annotation class Priced", "class Other", "removed Priced"),
    (", PAID", "", "removed State.PAID"),
    ("fun Cart.isBig() = true", "", "removed isBig"),
    ("enum class State { OPEN, PAID }", "typealias State = Phase\nenum class Phase { OPEN, PAID }", ""),
)
def test_kotlin(old, new, expected):
    assert breaks(edited(KOTLIN, old, new)) == expected


C_SHARP = {
    "Cart.cs": """
        namespace Shop;
        public partial class Cart : IDisposable {
            public int Total { get; private set; }
            internal event Action Changed;
            int hidden;
        #if NET
            public void Add(int one) {}
        #endif
            public override string ToString() => "";
        }
        public record Line(int Count);
        interface IStore { void Save(); }
    """,
    "Cart.More.cs": "namespace Shop { partial class Cart { public void Add(string one) {} } }\n",
}


@edits(
    ("Total", "NetTotal", "renamed Cart.Total > Cart.NetTotal"),
    ("internal event", "event", "removed Cart.Changed"),
    ("hidden", "other", ""),
    ("public void Add(int one) {}", "", ""),
    ("partial class Cart { public void Add(string one) {} }", "", ""),
    ("Add(", "Put(", "renamed Cart.Add > Cart.Put"),
    ('public override string ToString() => "";', "", ""),
    ("int Count", "", "removed Line.Count"),
    ("void Save();", "", "removed IStore.Save"),
)
def test_c_sharp(old, new, expected):
    assert breaks(edited(C_SHARP, old, new)) == expected


RUST = {
    "src/lib.rs": "mod cart;\npub use cart::{Cart, State as Phase};\n",
    "src/cart.rs": """
        pub struct Cart { pub(crate) id: u8, key: u8 }
        pub enum State { Open, Paid { at: u8 } }
        pub trait Store { fn save(&self); }
        impl Drop for Cart { fn drop(&mut self) {} }
        pub fn checkout() {}
        impl Store for (u8, u8) { fn load() {} }
        cfg_net! {
            pub fn wrapped() {}
        }
        #[cfg(test)]
        mod tests { pub fn helper() {} }
    """,
    "src/sums.rs": "impl<T> crate::Cart<T> {\n    pub fn total(&self) {}\n    fn hidden() {}\n}\n",
}


@edits(
    ("pub(crate) id", "id", "removed Cart.id"),
    ("key", "other", ""),
    ("Open, ", "", "removed State.Open"),
    ("fn save(&self);", "", "removed Store.save"),
    ("impl Drop for Cart { fn drop(&mut self) {} }", "", ""),
    ("checkout", "checkout_now", "renamed checkout > checkout_now"),
    ("pub fn checkout() {}", "cfg_net! { pub fn checkout() {} }", ""),
    ("helper", "other", ""),
    ("wrapped", "other", "removed wrapped"),
    ("impl Store for (u8, u8) { fn load() {} }", "", ""),
    ("total", "sum", "renamed Cart.total > Cart.sum"),
    ("hidden", "other", ""),
    (", State as Phase", "", "removed Phase"),
)
def test_rust(old, new, expected):
    assert breaks(edited(RUST, old, new)) == expected


RUBY = {
    "lib/cart.rb": """
        module Shop
          class Cart < Base
            include Taxed
            LIMIT = 10
            attr_accessor :owner
            def initialize(a); end
            def empty?; end
            def tax; end
            def save; super; end
            alias blank? empty?
            class << self
              def build; end
              private
              def cache; end
            end
            def total; end
            private def quiet; end
            def named; end
            private :named
            private
            def hidden; end
            def self.find; end
          end
        end
    """,
    "lib/taxed.rb": "module Shop\n  module Taxed\n    def tax; end\n  end\nend\n",
}


@edits(
    ("LIMIT", "MOST", "renamed Cart.LIMIT > Cart.MOST"),
    ("attr_accessor", "attr_reader", "removed Cart.owner="),
    ("attr_accessor :owner", "def owner; end\ndef owner=(a); end", ""),
    ("def initialize(a); end", "", ""),
    ("alias blank? empty?", "", "removed Cart.blank?"),
    ("def tax; end\n            def save", "def save", ""),
    ("def save; super; end", "", ""),
    ("def tax; end\n            def save", "end\ndef save", "unread lib/cart.rb"),
    ("def build; end", "", "removed Cart.build"),
    ("def total", "private def total", "removed Cart.total"),
    ("def total; end", "property :total", ""),
    ("def total; end", "%w[total].each { |name| define_method(name) {} }", ""),
    ("def self.find; end", "", "removed Cart.find"),
    *((name, "other", "") for name in ("cache", "quiet", "named", "hidden")),
)
def test_ruby(old, new, expected):
    assert breaks(edited(RUBY, old, new)) == expected


def test_a_patch_to_one_of_rubys_own_classes_does_not_define_it():
    assert breaks(compared({"a.rb": "class Hash\n  def deep; end\nend\n"}, {})) == "removed Hash.deep"


PHP = {
    "src/Cart.php": """
        <?php
        namespace Shop;
        class Cart {
            use Taxed;
            const LIMIT = 10;
            public ?int $total = null;
            public function __construct(public int $id, private int $key, int $plain) {}
            function add() {}
            public function tax(): int {}
        }
        trait Taxed { public function tax() {} }
        enum State { case Open; }
        function checkout() {}
    """
}


@edits(
    ("LIMIT", "MOST", "renamed Cart.LIMIT > Cart.MOST"),
    ("$total", "$sum", "renamed Cart.total > Cart.sum"),
    ("public int $id", "int $id", "removed Cart.id"),
    ("$key", "$other", ""),
    ("$plain", "$other", ""),
    ("function add", "private function add", "removed Cart.add"),
    ("public function tax(): int {}", "", ""),
    ("case Open;", "", "removed State.Open"),
    ("function checkout() {}", "", "removed checkout"),
)
def test_php(old, new, expected):
    assert breaks(edited(PHP, old, new)) == expected


def cart(package, name="Cart"):
    return f"package {package};\npublic class {name} {{ public int getTotal() {{ return 1; }} }}\n"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"a/Other.java": cart("a")}, ""),
        ({"b/Cart.java": cart("b")}, "removed Cart"),
        ({"a/Cart.java": cart("b")}, "removed Cart"),
        ({"a/Bag.java": cart("a", "Bag")}, "renamed Cart > Bag; renamed Cart.getTotal > Bag.getTotal"),
        ({"a/Cart.kt": "package a\nclass Cart(val total: Int)\n"}, ""),
        ({}, "removed Cart; removed Cart.getTotal"),
        ({"a/Other.java": cart("a") + "class {"}, "unread a/Other.java"),
    ],
)
def test_a_type_that_leaves_its_file(after, expected):
    assert breaks(compared({"a/Cart.java": cart("a")}, after)) == expected


@pytest.mark.parametrize(
    ("left", "expected"), [("pub use crate::b::Cart;", ""), ("pub use crate::b::*;", ""), ("fn a() {}", "removed Cart")]
)
def test_a_rust_type_that_leaves_its_module(left, expected):
    code = "pub struct Cart;\nimpl Cart { pub fn total() {} }\n"
    assert breaks(compared({"src/a.rs": code}, {"src/a.rs": left, "src/b.rs": code})) == expected


@pytest.mark.parametrize("files", [JAVA, KOTLIN, C_SHARP, RUST, RUBY, PHP])
def test_shapes_hold_only_names(files):
    changes = compared(files, {}).changes
    assert changes and all(each["key"].endswith(each["old"].removesuffix("()")) for each in changes)


@pytest.mark.parametrize(
    "path",
    [
        *("src/test/java/A.java", "app/src/androidTest/A.kt", "build.gradle.kts", "Shop.Tests/A.cs", "build.rs"),
        *("benches/a.rs", "spec/support/a.rb", "lib/a_spec.rb", "db/migrate/1_a.rb", "Tests/A.php", "a.blade.php"),
    ],
)
def test_files_that_are_no_interface(path):
    assert kind_of(path) == ""


def test_a_dollar_is_part_of_a_java_name():
    before, after = ({"A.java": f"public class {name} {{}}\n"} for name in ("$A$Types", "$A$Kinds"))
    assert [each["key"] for each in compared(before, after).changes if each["breaking"]] == ["$A$Types"]
