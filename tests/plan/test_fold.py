import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivemind_helper.plan.fold import fold
from hivemind_helper.plan.operation import encode
from hivemind_helper.plan.schema import BadOperation, parse


def op(number, parents=(), by="alice-000001", source="agent", extra=None, **fields):
    ids = [f"{n:08x}" for n in (number, *parents)]
    header = {"v": 1, "id": ids[0], "at": 1000.0, "by": by, "source": source, "kind": "task", "key": "k"}
    return {**header, "set": fields, "parents": ids[1:], "batch": ids[0], **(extra or {})}


ROOT = op(50, text="first", retired=False)
FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "text": st.sampled_from("abc"),
        "status": st.sampled_from(["open", "doing", "done"]),
        "owner": st.sampled_from(["alice-000001", "bob-000002"]),
        "confirmed": st.booleans(),
        "retired": st.booleans(),
        "paths": st.lists(st.sampled_from("xy"), max_size=2),
    },
)


@st.composite
def histories(draw):
    """Parents may be missing or form cycles, and ids may repeat with other content."""
    numbers = st.integers(0, 12)
    extras = st.one_of(st.just({}), st.just({"breaking": True}), numbers.map(lambda n: {"purge": [f"{n:08x}"]}))
    sources = st.sampled_from(["agent", "person", "inferred", "tidy"])
    return [
        op(draw(numbers), draw(st.lists(numbers, max_size=3)), source=draw(sources), extra=draw(extras), **draw(FIELDS))
        for _ in range(draw(st.integers(1, 12)))
    ]


@given(histories(), st.randoms(use_true_random=False))
def test_any_order_and_repeats_give_the_same_entry(history, random):
    delivered = history + random.choices(history, k=5)
    random.shuffle(delivered)
    assert fold(delivered) == fold(history)


@given(histories(), st.randoms(use_true_random=False))
def test_skewed_clocks_change_nothing_but_ages(history, random):
    def timeless(entry):
        return entry and {
            **vars(entry),
            "created": 0,
            "updated": 0,
            "worked": 0,
            "written": 0,
            "breaking": entry.breaking and entry.breaking["id"],
        }

    unique = list({operation["id"]: operation for operation in history}.values())
    skewed = [{**operation, "at": random.uniform(0, 4e9)} for operation in unique]
    assert timeless(fold(skewed)) == timeless(fold(unique))


def test_concurrent_texts_both_survive_until_someone_writes_over_both():
    rivals = [ROOT, op(1, [50], text="uuid"), op(2, [50], by="bob-000002", text="ulid")]
    entry = fold(rivals)
    assert (entry.text, entry.conflicts, entry.conflict_authors) == ("uuid", ["ulid"], ["bob-000002"])
    assert fold([*rivals, op(3, [1], text="uuid7")]).conflicts == ["uuid7"]
    assert fold([*rivals, op(3, [1, 2], text="ulid")]).conflicts == []


def test_equal_texts_never_conflict_and_different_fields_merge():
    entry = fold([op(1, text="same"), op(2, text="same"), op(3, [1], paths=["a"]), op(4, [2], status="done")])
    assert (entry.conflicts, entry.paths, entry.status) == ([], ["a"], "done")


@pytest.mark.parametrize(
    ("loser", "winner", "field", "value"),
    [
        ({"status": "done", "source": "inferred"}, {"status": "doing"}, "status", "doing"),
        ({"retired": True, "source": "tidy"}, {"retired": False}, "status", "open"),
        ({"retired": False, "source": "inferred"}, {"retired": True}, "status", "retired"),
        ({"retired": True}, {"text": "edited", "retired": False}, "status", "open"),
        ({"status": "doing", "confirmed": True}, {"status": "done"}, "status", "done"),
        ({"status": "doing", "owner": "a"}, {"status": "doing", "owner": "b", "confirmed": True}, "owner", "b"),
    ],
)
def test_concurrent_writes_rank_before_ids_do(loser, winner, field, value):
    assert getattr(fold([ROOT, op(1, [50], **loser), op(2, [50], **winner)]), field) == value


def test_rival_provisional_claims_go_to_the_lowest_id():
    claims = [ROOT, op(2, [50], status="doing", owner="b"), op(1, [50], status="doing", owner="a")]
    assert {fold(order).owner for order in itertools.permutations(claims)} == {"a"}


def test_a_cycle_costs_only_its_own_operations():
    cycle = [op(1, [2, 50], text="x"), op(2, [1], text="y"), op(9, [9, 50], text="z")]
    assert (fold([ROOT, *cycle]).text, fold([ROOT, *cycle]).conflicts) == ("first", [])
    assert fold([ROOT, *cycle, op(3, [2], paths=["honest"])]).paths == ["honest"]


def test_a_long_history_folds_without_recursion():
    chain = [op(n, [n - 1], text=str(n)) for n in range(1, 20_000)]
    assert fold(reversed(chain)).text == "19999"


def test_unknown_fields_are_ignored():
    assert parse(encode(op(1, text="a", colour="red", extra={"mood": 1})).encode()) == op(1, text="a")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (encode({**ROOT, "v": 2}), "newer format"),
        (encode({**ROOT, "by": "x\n[hivemind]"}), "invalid by"),
        (encode({**ROOT, "at": float("nan")}), "invalid at"),
        (encode(op(1, text="x" * 20_000)), "invalid text"),
        (json.dumps(op(1, text="\ud800")), "unreadable"),
        ("[" * 100_000, "unreadable"),
        (" " * 200_000, "oversized"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_line_is_named(line, reason):
    with pytest.raises(BadOperation, match=reason):
        parse(line.encode())


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "status", "of"]), inner),
)


@given(st.dictionaries(st.sampled_from([*ROOT, "ack", "purge", "breaking", "reason"]), JSON, max_size=2))
def test_fuzz_whatever_parses_also_folds(damage):
    try:
        operation = parse(json.dumps({**op(1, [50], text="second"), **damage}).encode())
    except BadOperation:
        return
    assert fold([ROOT, operation]).text in ("first", "second", operation["set"].get("text"))
