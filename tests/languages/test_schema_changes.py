import pytest

from tests.languages import samples
from tests.languages.cases import compared, edited, edits, worded


@edits(
    ("  bio   String?\n", "", "!removed User.bio"),
    ("email String ", "mail String ", "!renamed User.email > User.mail; added User.mail"),
    ("id    Int ", "id String ", "!retyped User.id"),
    ("String?", "String", "!required User.bio"),
    ("email String ", "email String? ", "!retyped User.email"),
    ("@@index([email])", "role Role", "!required User.role"),
    ("@@index([email])", "age Int @default(1)\n  posts Post[]", "added User.age; added User.posts"),
    ("ADMIN", "ADMIN\n  GUEST", "added Role.GUEST"),
    ("hunter2", "other", ""),
    ("  bio   String?", "  bio", "unread schema.prisma"),
    ("  ADMIN\n}", "", "unread schema.prisma"),
)
def test_prisma(old, new, expected):
    assert worded(edited(samples.PRISMA, old, new)) == expected


@pytest.mark.parametrize(
    ("migration", "expected"),
    [
        ('ALTER TABLE public."users" DROP COLUMN "email"', "!removed users.email"),
        ("alter table users rename column age to years;", "!renamed users.age > users.years; added users.years"),
        ("ALTER TABLE users ALTER COLUMN age TYPE text USING age::text;", "!retyped users.age"),
        ("ALTER TABLE users ALTER COLUMN age TYPE integer, ALTER age SET DEFAULT 1;", ""),
        ("ALTER TABLE users ALTER age SET NOT NULL;", "!required users.age"),
        ("ALTER TABLE users ALTER email DROP NOT NULL;", "!retyped users.email"),
        ("ALTER TABLE users ADD city text NOT NULL;", "!required users.city"),
        ("ALTER TABLE users ADD city text NOT NULL DEFAULT '';", "added users.city"),
        ("ALTER TABLE `users` MODIFY `age` BIGINT;", "relaxed users.age"),
        ("ALTER TABLE users CHANGE age years TEXT;", "!renamed users.age > users.years; added users.years"),
        ("CREATE TABLE teams (id int NOT NULL);", "added teams; added teams.id"),
        ("ALTER TABLE made_elsewhere DROP COLUMN a;", "!removed made_elsewhere.a"),
        ("ALTER TABLE made_elsewhere ALTER a TYPE text;", "!retyped made_elsewhere.a"),
        ("DROP TABLE IF EXISTS never_made;", ""),
        ("ALTER TYPE mood RENAME VALUE 'sad' TO 'low';", "!renamed mood.sad > mood.low; added mood.low"),
        (
            "DROP TABLE users;",
            "!removed users; !removed users.age; !removed users.email; !removed users.id; !removed users.plan",
        ),
        (
            """CREATE TABLE new_users (id INTEGER PRIMARY KEY AUTOINCREMENT, email VARCHAR(80) NOT NULL, plan TEXT);
            INSERT INTO new_users SELECT id, email, plan FROM users;
            DROP TABLE users; ALTER TABLE new_users RENAME TO users;""",
            "!removed users.age",
        ),
        ("-- +goose Up\nALTER TABLE users ADD a int;\n-- +goose Down\nALTER TABLE users DROP age;", "added users.a"),
        ("-- migrate:up\nSELECT 1;\n-- migrate:down\nDROP TABLE users;", ""),
        ("CREATE FUNCTION f() AS $$ BEGIN; DROP TABLE users; END $$; -- DROP TABLE users;", ""),
        ("ALTER TABLE users ENABLE ROW LEVEL SECURITY; CREATE INDEX i ON users (age);", ""),
        ("ALTER TABLE users DROP COLUMN", "unread db/migrations/11_next.sql"),
        ("CREATE TABLE teams (id int,", "unread db/migrations/11_next.sql"),
    ],
)
def test_a_new_migration(migration, expected):
    assert worded(compared(samples.SQL, {**samples.SQL, "db/migrations/11_next.sql": migration})) == expected


def test_a_migration_gives_the_old_shape_and_its_own_place():
    before = {"m/2020_a/migration.sql": "CREATE TABLE users (email text NOT NULL);"}
    added = {"m/2021_b/migration.sql": "\nALTER TABLE users DROP email;", "m/2021_b/down.sql": "DROP TABLE users;"}
    [change] = compared(before, before | added).changes
    assert (change["old"], change["path"]) == ("email TEXT NOT NULL", "m/2021_b/migration.sql")
    assert (change["source"], change["old_line"]) == ("m/2020_a/migration.sql", 0)


@edits(
    ("  email VARCHAR(80) NOT NULL,", "", "!removed people.email"),
    ("plan TEXT", "plan_name TEXT", "!renamed people.plan > people.plan_name; added people.plan_name"),
    ("plan TEXT", "city TEXT", "!removed people.plan; added people.city"),
    ("plan TEXT", '"plan"  text', ""),
    (", 'ok'", "", "!removed mood.ok"),
)
def test_an_edited_schema(old, new, expected):
    assert worded(edited({"schema.sql": samples.SQL["db/migrations/1_init.sql"]}, old, new)) == expected
