from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from hivemind_helper.dashboard import graph
from hivemind_helper.dashboard.rendering import compare, diff
from hivemind_helper.plan.entry import Entry


class Tasks(dict):
    def get(self, kind, key):
        return super().get(key)


def draw(after):
    tasks = Tasks({k: Entry("task", k, "", "open", "a", "a", 0, 0, "1", after=list(v)) for k, v in after.items()})
    return graph.pictures(tasks, list(tasks.values()), limit=100)[0]


def test_a_task_stands_right_of_what_it_waits_for_and_arrows_pass_between_boxes():
    chain, pair = draw({"a": "", "b": "a", "c": "ab", "x": "", "y": "x", "alone": ""})
    places = {task.key: (x, y) for task, x, y in chain.boxes}
    assert places["a"][0] < places["b"][0] < places["c"][0]
    assert chain.height >= 2 * graph.HEIGHT  # a → c has a lane beside b
    assert [task.key for task, _, _ in pair.boxes] == ["x", "y"]


@given(st.dictionaries(st.sampled_from("abcdefgh"), st.sets(st.sampled_from("abcdefgh")).map(sorted)))
def test_any_dependencies_even_circular_or_missing_are_drawn_without_overlap(after):
    pictures = draw(after)
    edges = [other for key, others in after.items() for other in others if other in after and other != key]
    assert sum(len(picture.arrows) for picture in pictures) == len(edges)
    for picture in pictures:
        for (_, x0, y0), (_, x1, y1) in combinations(picture.boxes, 2):
            assert abs(x0 - x1) >= graph.WIDTH or abs(y0 - y1) >= graph.HEIGHT


@given(st.text("ab 登\n", max_size=60), st.text("ab 登\n", max_size=60))
def test_a_comparison_holds_both_texts_whole(old, new):
    assert ["".join(piece.text for piece in side) for side in compare(old, new, whole=True)] == [old, new]


def test_a_long_line_is_cut_down_to_what_differs():
    padding = "field: string, " * 500
    before, after = compare(f"{padding}id: int, {padding}", f"{padding}id: uuid, {padding}")
    assert [piece.text for piece in (*before, *after) if piece.changed] == ["int", "uuid"]
    assert sum(len(piece.text) for piece in after) < 200


def test_a_text_of_many_lines_shows_the_changed_ones_with_their_neighbours():
    old = "\n".join(f"field{number}: int" for number in range(60))
    blocks = diff(old, old.replace("field30: int", "field30: uuid"))
    assert [(block.side, "".join(piece.text for piece in block.pieces)) for block in blocks] == [
        ("same", "⋯\nfield29: int"),
        ("old", "field30: int"),
        ("new", "field30: uuid"),
        ("same", "field31: int\n⋯"),
    ]
