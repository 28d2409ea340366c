"""The plan behind `hivemind demo --open`: a team of four, some days into building a shop's checkout."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from hivemind_helper.demo import Teammate
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.operation import Kind

NAMES = ("Alice", "Bob", "Chen", "Dana")
_HOUR, _DAY = 60, 24 * 60
_TASKS = [
    ("cart-api", "Cart endpoints with line items", []),
    ("order-schema", "Orders table and migrations", []),
    ("price-format", "Format prices by locale", []),
    ("payments", "Charge cards through the provider", ["order-schema"]),
    ("checkout-page", "One-page checkout form", ["cart-api"]),
    ("tax", "Sales tax by shipping address", ["cart-api", "order-schema"]),
    ("address-lookup", "Complete addresses as they are typed", []),
    ("coupons", "Apply coupon codes to a cart", ["cart-api"]),
    ("order-history", "List past orders on the account page", ["order-schema", "price-format"]),
    ("receipts", "Email a receipt after payment", ["payments", "tax"]),
    ("refunds", "Refund an order from the admin", ["payments"]),
    ("launch", "Turn on checkout for everyone", ["receipts", "checkout-page"]),
]
# These two are finished without a claim, so only their paths tie them to their code.
_PATHS = {"order-schema": ["api/orders.py"], "price-format": ["web/prices.ts"]}
_ORDERS = "class Order:\n    id: int\n    address: str\n    total: float\n"
_TAX = "from api.orders import Order\n\n\ndef tax(order: Order) -> float:\n    return order.total * 0.08\n"
_WORK = {
    "Alice": ("feat/checkout-page", {"web/checkout/Form.tsx": "export const Form = () => <form />;\n"}),
    "Bob": ("feat/payments", {"api/orders.py": _ORDERS.replace("total: float", "total_cents: int")}),
    "Chen": ("feat/tax", {"api/tax.py": _TAX, "api/orders.py": f"{_ORDERS}    tax: float\n"}),
    "Dana": ("feat/prices", {"web/prices.ts": "export const price = (cents: number) => `$${cents / 100}`;\n"}),
}


def _write(teammate: Teammate, minutes_ago: float, rule: Callable[[Draft], object], quote: str | None = None) -> None:
    """Straight into the store, because no command backdates a write. With a quote, it counts as inferred."""

    def backdated(draft: Draft) -> None:
        draft.now = time.time() - 60 * minutes_ago
        draft.start_batch(quote=quote)
        rule(draft)

    hive = Hive(find_clone(str(teammate.root)), "inferred" if quote else "agent")
    hive.store.write(hive.author, backdated)


def _adding(kind: Kind, key: str, text: str, **options: Any) -> Callable[[Draft], object]:
    return lambda draft: editing.add(draft, Addition(kind, key, text, **options))


def _sync(team: list[Teammate]) -> None:
    for child in [teammate.start("sync") for teammate in team]:
        child.communicate()


def set_the_scene(team: list[Teammate]) -> None:
    origin = team[0].root.with_name("storefront.git")  # The page takes its title from the remote.
    origin.symlink_to("origin.git")
    team[0].git("remote", "set-url", "origin", str(origin))
    alice, bob, _, dana = team
    alice.push({"README.md": "# Storefront\n"})
    _plan(alice)
    _sync([alice])
    _sync(team[1:])
    _land_the_schema(bob)
    for teammate in team:
        teammate.git("pull", "--quiet", "origin", "main")
        teammate.git("switch", "--quiet", "--create", _WORK[teammate.name][0])
    _work(*team)
    _disagree(*team)
    for teammate in team:
        teammate.push(_WORK[teammate.name][1])
    dana.hivemind("done", "price-format")
    bob.hivemind("add", "contract", "Order.total", "total_cents: integer, in cents", "--breaking")
    for teammate in team[:3]:
        teammate.hook("SessionStart", source="startup")
    _sync(team)
    _sync(team)


def _land_the_schema(bob: Teammate) -> None:
    bob.git("pull", "--quiet", "origin", "main")
    bob.git("switch", "--quiet", "--create", "feat/orders")
    bob.push({"api/orders.py": _ORDERS})
    bob.hivemind("done", "order-schema")
    bob.merge_on_the_host("feat/orders")
    bob.git("switch", "--quiet", "main")


def _plan(alice: Teammate) -> None:
    _write(alice, 4 * _DAY, _adding("goal", "checkout", "Let customers check out and pay on a single page"))
    additions = [Addition("task", key, text, paths=_PATHS.get(key), after=after) for key, text, after in _TASKS]
    _write(alice, 4 * _DAY - 5, lambda draft: editing.add_all(draft, additions))
    agreed: list[tuple[Kind, str, str]] = [
        ("contract", "Order.total", "total: float, in dollars"),
        ("contract", "POST /api/orders", "{cart_id, address, payment_token} → 201 {order_id}"),
        ("contract", "GET /api/cart", "→ {items: [{sku, quantity, price}], subtotal}"),
        ("decision", "card-data", "Card numbers never reach our servers; the provider's form makes a token"),
    ]
    for kind, key, text in agreed:
        _write(alice, 3.5 * _DAY, _adding(kind, key, text))


def _work(alice: Teammate, bob: Teammate, chen: Teammate, dana: Teammate) -> None:
    _write(chen, 2 * _DAY, lambda draft: tasks.finish(draft, "cart-api"))
    _write(dana, 3 * _DAY, lambda draft: tasks.claim(draft, "address-lookup", confirmed=True))
    _write(bob, 3 * _HOUR, lambda draft: tasks.claim(draft, "payments", confirmed=True))
    _write(alice, 2 * _HOUR, lambda draft: tasks.claim(draft, "checkout-page", confirmed=True))
    _write(chen, 50, lambda draft: tasks.claim(draft, "tax", confirmed=True))
    _write(dana, 3 * _DAY, lambda draft: editing.add_note(draft, "`make seed` fills the database with sample carts."))
    _write(bob, 35, lambda draft: editing.add_note(draft, "The provider's sandbox declines any amount ending in 13."))
    retries = _adding("decision", "retries", "Charges are retried with the order id as idempotency key")
    _write(bob, 25, retries, quote="let's use the order id as the idempotency key, so a retry can't charge twice")


def _disagree(alice: Teammate, bob: Teammate, chen: Teammate, dana: Teammate) -> None:
    _write(alice, 45, _adding("decision", "cart-expiry", "Guest carts expire after 7 days"))
    _write(chen, 42, _adding("decision", "cart-expiry", "Guest carts expire after 30 days"))
    _write(chen, 12, _adding("question", "tax-display", "Do cart prices include tax, or is it added last?", to="alice"))


def play(team: list[Teammate]) -> Iterator[None]:
    """One thing happens at each step, through the real commands. The viewer may have got there first."""
    _, bob, chen, dana = team
    script: list[tuple[Teammate, *tuple[str, ...]]] = [
        (dana, "ack", "Order.total", "--unaffected"),
        (dana, "claim", "coupons"),
        (bob, "note", "Webhooks can arrive before the charge call returns. Look the order up by its key."),
        (bob, "done", "payments"),
        (bob, "claim", "refunds"),
        (dana, "add", "question", "coupon-stacking", "Can two coupons apply to one cart?"),
        (chen, "done", "tax"),
        (chen, "claim", "receipts"),
        (bob, "answer", "coupon-stacking", "No. The larger discount wins."),
        (dana, "add", "goal", "wallets", "Ship wallet payments first", "--competes", "checkout"),
    ]
    for teammate, *arguments in script:
        yield
        teammate.start(*arguments).communicate()
    while True:
        for teammate in team[:3]:
            yield
            teammate.hook("PostToolUse", tool_name="Read")  # Keeps the agent live.
