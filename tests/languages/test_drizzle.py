"""Drizzle's tables and enums, and the code that uses them."""

import pytest

from hivemind_helper.languages.literals import without_new_literals
from tests.languages.cases import edited, edits, found_and_marked, worded

SCHEMA = {
    "shared.ts": """
        import { timestamp } from 'drizzle-orm/pg-core';
        export const stamps = { createdAt: timestamp().notNull().defaultNow() };
        export function label(name: string) { return text(name).notNull() }
    """,
    "schema.ts": """
        import { label, stamps } from './shared';
        export const role = pgEnum('role', ['admin', 'guest']);
        export const users = pgTable('users', {
          id: serial('id').primaryKey(),
          fullName: varchar('full_name', { length: 50 }).notNull(),
          age: integer('age'),
          city: text('city').notNull(),
          role: role('role').notNull().default('guest'),
          ...stamps,
        });
    """,
}


@edits(
    ("age: integer('age'),", "", "!removed users.age"),
    ("fullName:", "name:", "!renamed users.fullName > users.name; added users.name"),
    ("'full_name'", "'name'", ""),
    ("length: 50", "length: 80", "relaxed users.fullName"),
    ("length: 50", "length: 20", "!retyped users.fullName"),
    ("varchar('full_name', { length: 50 })", "text('full_name')", "relaxed users.fullName"),
    ("integer('age')", "bigint('age', { mode: 'number' })", "relaxed users.age"),
    ("integer('age')", "bigint('age', { mode: 'bigint' })", "!retyped users.age"),
    ("integer('age')", "smallint('age')", "!retyped users.age"),
    ("integer('age')", "text('age')", "!retyped users.age"),
    ("integer('age')", "integer('age').array()", "!retyped users.age"),
    ("integer('age')", "integer('age').notNull()", "!required users.age"),
    ("integer('age')", "integer('age').notNull().default(0)", "relaxed users.age"),
    ("text('city').notNull()", "text('city')", "!retyped users.city"),
    ("text('city').notNull()", "label('city').unique()", ""),
    ("serial('id')", "integer('id').generatedAlwaysAsIdentity()", ""),
    (".default('guest')", "", "!required users.role"),
    (".default('guest')", ".$defaultFn(() => 'admin')", ""),
    ("...stamps", "a: text().notNull(), b: text(), ...stamps", "!required users.a; added users.b"),
    ("...stamps", "createdAt: timestamp().notNull().defaultNow()", ""),
    ("...stamps", "...unseen", ""),
    ("...stamps,", "", "!removed users.createdAt"),
    (".notNull().defaultNow()", "", "!retyped users.createdAt"),
    ("'admin', ", "", "!removed role.admin; !retyped users.role"),
    ("'admin', ", "'admin', 'staff', ", "added role.staff; relaxed users.role"),
)
def test_a_column(old, new, expected):
    assert worded(edited(SCHEMA, old, new)) == expected


def test_a_union_of_strings_may_grow():
    files = {"a.ts": "export const hooks = pgTable('hooks', { events: json().$type<('a' | 'b')[]>() })"}
    assert worded(edited(files, "'b'", "'b' | 'c'")) == "relaxed hooks.events"
    assert worded(edited(files, "'b'", "'c'")) == "!retyped hooks.events"


FORMS = [
    "pgTable('users', { id: integer(), fullName: text() }).enableRLS()",
    "mysqlTable('users', { id: int(), fullName: text() }, (t) => [index().on(t.id)])",
    "app.table('users', { id: integer(), fullName: text() })",
    "make('users', (t) => ({ id: t.integer(), fullName: t.text() }))",
    "sqliteTable('users', () => { return { id: integer(), fullName: text() } })",
]
USES = """
    import { users } from './schema';
    type User = typeof users.$inferSelect;
    async function f(a: User, b: InferSelectModel<typeof users>) {
      a.fullName; <-
      b.fullName; <-
      db.select({ name: users.fullName }).from(users); <-
      const [one] = await db.select().from(users).where(x).limit(1);
      one.fullName; <-
      const other = await db.query.users.findFirst({
        columns: { fullName: true }, <-
        where: (row, { eq }) => eq(row.fullName, ''), <-
      });
      other.fullName; <-
      db.update(users).set({ fullName: '' }); <-
      db.insert(users).values({ fullName: '' }); <-
      db.insert(pets).values({ fullName: '' });
      (await db.query.pets.findMany()).map((x) => x.fullName);
    }
"""


@pytest.mark.parametrize("table", FORMS)
def test_each_form_of_a_table_is_read_and_followed(table):
    schema = f"const app = pgSchema('app'), make = pgTableCreator((name) => name);\nexport const users = {table};"
    assert worded(edited({"schema.ts": schema}, "fullName", "name")).startswith("!renamed users.fullName > users.name")
    found, marked = found_and_marked(
        {"schema.ts": schema.replace("fullName", "name"), "a.ts": USES}, "users.fullName", "schema.ts"
    )
    assert found == marked


def test_an_insert_lacks_a_required_column():
    inserts = """
        import * as schema from './schema';
        import { users } from './schema';
        db.insert(users).values({ age: 1 }); <-
        db.insert(schema.users).values([{ age: 1 }]); <-
        db.insert(users).values({ city: '' }).onConflictDoUpdate({ set: { age: 1 } });
        db.insert(users).values({ ...given });
        db.update(users).set({ age: 1 });
        db.select({ age: users.age }).from(users);
        db.query.users.findMany({ columns: { age: true } });
        const row: typeof users.$inferInsert = { age: 1 }; <-
    """
    found, marked = found_and_marked(SCHEMA | {"a.ts": inserts}, "users.city", "schema.ts", lacking=True)
    assert found == marked


@edits(
    ("length: 50", "length: 20", ("fullName: varchar(50)", "fullName: varchar(20)", "fullName: varchar(…)")),
    ("text('city').notNull()", "text('city').default('secret')", ("city: text", *["city: text | null = …"] * 2)),
    (
        "integer('age')",
        "text({ enum: ['a'] })",
        ("age: integer | null", 'age: text<"a"> | null', "age: text<…> | null"),
    ),
)
def test_the_shapes_show_the_difference_and_no_new_value(old, new, expected):
    [change] = edited(SCHEMA, old, new).changes
    safe = without_new_literals(change, SCHEMA["schema.ts"].replace(old, new))
    assert (change["old"], change["new"], safe["new"]) == expected
