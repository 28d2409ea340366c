"""Vue and Svelte: their scripts, their templates and their props."""

import pytest

from hivemind_helper.languages.compare.definitions import definitions
from hivemind_helper.languages.infer.search import Search
from hivemind_helper.languages.literals import without_new_literals
from hivemind_helper.languages.marks import marks
from hivemind_helper.languages.records import Query
from tests.languages.cases import Project, compared, edited, edits, found_and_marked, worded

ITEM = "export interface Item { title: string; parts: Item[] }\nexport interface Book { title: string }\n"
USES = {
    "setup.vue": """
        <template>
          <!-- {{ one.title }} -->
          <h1 title="one.title">one.title, it's {{ book.title }}</h1>
          <p>{{ one.title\N{NO-BREAK SPACE}}}</p> <-
          <input :value="chosen?.title" @click="n++; say(n)"> <-
          <li
            :key="each.title" <-
            v-for="(each, index) in all"
          >
            <b v-for="each of books">{{ each.title }}</b>
            <b v-if="index > 1">{{ each.parts[0].title }}</b> <-
          </li>
          <i v-for="{ title } in all" /> <-
          <i v-for="item in books">{{ item.title }}</i>
          <Table #row="{ item }">{{ item.title }}</Table> <-
          {{ one.title ??? }} <-
          {{ latest.title }} <-
        </template>
        <script setup lang="ts" generic="T extends Record<string, Book>">
        import type { Book, Item } from '@/types'
        const props = withDefaults(defineProps<{ one: Item; book: Book; books: Book[] }>(), {})
        const all = ref<Item[]>([])
        const chosen = computed(() => all.value[0])
        const latest = shallowRef(props.one)
        chosen.value.title; <-
        props.book.title
        </script>
        <style>.one.title { color: red }</style>
    """,
    "options.vue": """
        <script lang="ts">
        import { Book, Item } from './types'
        export default defineComponent({
          props: { one: { type: Object as PropType<Item> }, item: Object as PropType<Book> },
          data: () => ({ all: [] as Item[] }),
          computed: { part() { return this.one.parts[0] } },
          methods: { say() { return this.one.title } }, <-
        })
        </script>
        <template>
          {{ part.title }} <-
          {{ item.title }}
          <b v-for="x in all" :a="x.title" /> <-
        </template>
    """,
    "pug.vue": """
        <template lang="pug">
        div
          b(:a="item.title") <-
        </template>
    """,
    "other.vue": """
        <script setup lang="ts">
        interface Item { title: string }
        defineProps<{ item: Item }>()
        </script>
        <template>{{ item.title }}</template>
    """,
    "routes/list.svelte": """
        <script lang="ts">
          import type { Book, Item } from '$lib/all'
          let { all, item }: { all: Item[]; item: Book } = $props()
          const store = writable<Item>()
          const loading: Promise<Item> = load()
          $: top = all[0]
        </script>
        <svelte:head><script>var a = b.title</script></svelte:head>
        {#each all as one, index (one.id)}
          <a href="/a/{one.title}" onclick={() => index > 1}>it's</a> <-
          {@const part = one.parts[0]}
          {#if item.title}
            {part.title} <-
          {:else if one.title === "}"} <-
            <input bind:value={$store.title}> <-
          {/if}
        {/each}
        {#await loading}…{:then got}{got.title}{/await} <-
        {#snippet row(x: Item)}{x.title}{/snippet} <-
        {@html top.title} <-
        {item.title}
    """,
}


@pytest.mark.parametrize("name", USES)
def test_a_field_is_followed_into_scripts_and_templates(name):
    files = {"src/types.ts": ITEM, "src/lib/all.ts": "export * from '../types'", f"src/{name}": USES[name]}
    found, marked = found_and_marked(files, "Item.title", "src/types.ts")
    assert found == marked


def test_a_type_is_imported_from_a_component():
    files = {
        "Row.svelte": "<script module lang='ts'>\n  export interface Row { id: string }\n</script>",
        "a.ts": "import type { Row } from './Row.svelte'\nconst f = (x: Row) => x.id; <-\n",
    }
    found, marked = found_and_marked(files, "Row.id", "Row.svelte")
    assert found == marked
    [change] = edited(files, "id: string", "id: number").changes
    assert (change["key"], change["new_line"]) == ("Row.id", 2)


def test_a_route_is_found_in_a_template():
    files = {"a.svelte": '<a href="/api/items/{id}">a</a> <-\n<!-- "/api/items/1" -->\n'}
    found, marked = found_and_marked(files, "GET /api/items/{id}")
    assert found == marked


CARD = {"src/user-card.vue": "<script setup>defineProps(['fullName'])</script>", "package.json": "{}"}
TAGS = {
    "src/a.vue": """
        <script setup>
        import Card from './user-card.vue'
        import UserCard from './other/UserCard.vue'
        </script>
        <template>
          <Card
            :fullName="a" PASSES
          />
          <card full-name="a" /> PASSES
          <Card v-model:full-name.trim="a" /> PASSES
          <Card v-bind="all" />
          <Card :age="fullName" /> LACKS
          <UserCard fullName="a" />
          <div fullName="a" />
        </template>
    """,
    "src/unimported.vue": "<template>\n<user-card :fullName /> PASSES\n<UserCard></UserCard> LACKS\n</template>",
    "src/other/UserCard.vue": "<template><b /></template>",
    "elsewhere/package.json": "{}",
    "elsewhere/a.vue": "<template><UserCard fullName='a' /><UserCard /></template>",
}


@pytest.mark.parametrize("mark", ["PASSES", "LACKS"])
def test_the_uses_of_a_prop_are_tags(mark):
    files = CARD | {path: text.replace(mark, "<-") for path, text in TAGS.items()}
    found, marked = found_and_marked(files, "UserCard.fullName", "src/user-card.vue", lacking=mark == "LACKS")
    assert found == marked


def test_v_model_passes_the_model():
    project = Project({"Field.vue": "", "a.vue": "<template>\n<Field v-model='a' />\n<Field />\n</template>"})
    for lacking, line in ((False, 2), (True, 3)):
        assert Search(project).uses(Query("Field.modelValue", "Field.vue", lacking), ["a.vue"]) == [("a.vue", line)]


@pytest.mark.parametrize("mark", ["PASSES", "LACKS"])
def test_the_tags_of_svelte(mark):
    page = """
        <script>import { Card } from '$lib'</script>
        <Card {title} /> PASSES
        <Card bind:title /> PASSES
        <Card title="a {b}" /> PASSES
        <Card>{#snippet title()}a{/snippet}</Card> PASSES
        <Card {...rest} />
        <Card name={title}>a</Card> LACKS
    """
    files = {
        "src/lib/Card.svelte": "<script>export let title</script>",
        "src/lib/index.ts": "export { default as Card } from './Card.svelte'",
        "src/routes/+page.svelte": page.replace(mark, "<-"),
    }
    found, marked = found_and_marked(files, "Card.title", "src/lib/Card.svelte", lacking=mark == "LACKS")
    assert found == marked


def test_a_deleted_component_is_used_by_its_imports_and_tags():
    files = {"a.vue": "<script setup>\nimport Card from './Card.vue' <-\n</script>\n<template><card /></template> <-\n"}
    assert worded(compared({"Card.vue": "<template />"}, {})) == "!removed Card"
    found, marked = found_and_marked(files, "Card", "Card.vue")
    assert found == marked


TYPED = """
<template><b>{{ title }}</b></template>
<script setup lang="ts">
interface Props { title: string; size?: 'small' | 'big'; count: number; pick?: (id: number) => void }
const props = withDefaults(defineProps<Props>(), { count: 3 })
const open = defineModel<boolean>('open')
</script>
"""


@edits(
    ("title: string; ", "", "!removed Card.title"),
    ("title: string", "heading: string", "!renamed Card.title > Card.heading; added Card.heading"),
    ("title: string", "title: number", "!retyped Card.title"),
    ("title: string", "title?: string | number", "relaxed Card.title"),
    ("'big'", "'big' | 'huge'", "relaxed Card.size"),
    (" | 'big'", "", "!retyped Card.size"),
    ("(id: number)", "(id: number, name: string)", "relaxed Card.pick"),
    ("size?", "size", "!required Card.size"),
    ("count: 3", "", "!required Card.count"),
    ("count: 3", "count: 4", ""),
    ("title: string", "title: string; id: number; note?: string", "!required Card.id; added Card.note"),
    ("props = withDefaults(defineProps<Props>(), { count: 3 })", "{ count = 3 } = defineProps<Props>()", ""),
    ("interface Props {", "type Props = {", ""),
    ("('open')", "('open', { required: true })", "!required Card.open"),
    ("('open')", "()", "!removed Card.open; added Card.modelValue"),
    ("<b>", "<b class='a'>", ""),
    ("interface Props {", "interface Props {{", "unread Card.vue"),
)
def test_vue_props_by_type(old, new, expected):
    assert worded(edited({"Card.vue": TYPED}, old, new)) == expected


OPTIONS = """
<script>
export default { props: { title: String, user: { type: Object, required: true }, 'max-size': [Number, String] } }
</script>
"""


@edits(
    ("title: String", "title: Number", "!retyped Card.title"),
    ("title: String", "title: Array", "!retyped Card.title"),
    ("title: String", "title: [String, Array]", "relaxed Card.title"),
    ("title: String", "title: { type: String, required: true }", "!required Card.title"),
    ("title: String", "...shared", ""),
    ("'max-size'", "maxSize", ""),
    ("Object", "Object as PropType<User>", "retyped Card.user"),
    (", required: true", "", "relaxed Card.user"),
    (
        OPTIONS,
        "<script setup lang='ts'>defineProps<{ title?: string; user: User; maxSize?: string | number }>()</script>",
        "retyped Card.user",
    ),
)
def test_vue_props_at_run_time(old, new, expected):
    assert worded(edited({"Card.vue": OPTIONS}, old, new)) == expected


def test_props_may_move_to_an_imported_type():
    declaration = TYPED.split("\n")[3]
    after = {"Card.vue": TYPED.replace(declaration, "import { Props } from './a'"), "a.ts": f"export {declaration}"}
    assert "!" not in worded(compared({"Card.vue": TYPED}, after))
    assert worded(edited(after, "title: string", "title?: string | number")) == "relaxed Props.title"


SVELTE = "<script lang='ts'>\n\texport let title: string\n\texport let size = 1\n</script>\n<b>{title}</b>"
EXPORTS = "export let title: string\n\texport let size = 1"


@edits(
    ("title: string", "title: number", "!retyped Card.title"),
    ("export let title", "let title", "!removed Card.title"),
    (" = 1", "", "!required Card.size"),
    ("export let size = 1", "let big = 1; export { big as size }", ""),
    (EXPORTS, "let { title, size = 1 }: { title: string; size? } = $props()", ""),
    (
        EXPORTS,
        "let { title, size = $bindable(), id = 0 } = $props()",
        "!required Card.size; added Card.id; retyped Card.title",
    ),
)
def test_svelte_props(old, new, expected):
    assert worded(edited({"Card.svelte": SVELTE}, old, new)) == expected
    assert not edited({"+page.svelte": SVELTE}, old, new).changes


def test_the_shapes_of_props_show_the_difference_and_no_new_value():
    [change] = edited({"Card.vue": TYPED}, "count: 3", "").changes
    assert (change["old"], change["new"], change["new_line"]) == ("count: number = …", "count: number", 3)
    [change] = edited({"Card.vue": TYPED}, "'big'", "'secret'").changes
    assert without_new_literals(change, TYPED.replace("big", "secret"))["new"] == 'size?: "small" | …'


def test_each_script_may_define_a_name_once():
    text = "<script module>\n  const a = 1\n</script>\nconst b\n<script>\n  const a = 2\n  function a() {}\n</script>"
    assert marks("A.svelte", text) == {"a": [2, 6, 7]}
    one, two, three = definitions(Project({"A.svelte": text}), ["A.svelte"])
    assert one != two == three
