"""What a folder of migrations leaves behind, however its tool writes them."""

import pytest

from tests.languages.cases import compared, worded

USERS = "CREATE TABLE users (id INTEGER PRIMARY KEY, email VARCHAR(50) NOT NULL, age INT);\n"
INIT = {"db/migrations/1_init.sql": USERS}
UP, DOWN = "ALTER TABLE users DROP COLUMN age;\n", "ALTER TABLE users ADD COLUMN age INT;\n"


def added(files, before=INIT):
    return worded(compared(before, before | files))


def migrated(migration, first=USERS):
    return added({"db/migrations/2_next.sql": migration}, {"db/migrations/1_init.sql": first})


SECTIONS = {
    "goose": ("-- +goose Up\n-- +goose StatementBegin\n", "-- +goose Down\n-- +goose StatementBegin\n"),
    "sql-migrate": ("-- +migrate Up notransaction\n", "-- +migrate Down notransaction\n"),
    "dbmate": ("-- migrate:up transaction:false\n", "-- migrate:down transaction:false\n"),
    "node-pg-migrate": ("-- Up Migration\n", "  --- down migration: the age again\n"),
    "Play": ("# --- !Ups\n", "# --- !Downs\n"),
    "Play 2.7": ("-- !Ups\n", "-- !Downs\n"),
    "aerich": ("-- upgrade --\n", "-- downgrade --\n"),
    "Atlas": ("-- migration.sql --\n", "-- down.sql --\n"),
    "node-sqlite": ("-----\n-- Up\n-----\n", "-----\n-- Down\n-----\n"),
    "by hand": ("/* UP */\n", "-- ==== ROLLBACK (by hand) ====\n-- Puts the age back\n"),
}


@pytest.mark.parametrize("tool", SECTIONS)
def test_the_way_back_does_not_cancel_the_way_up(tool):
    up, down = SECTIONS[tool]
    assert migrated(up + UP + down + DOWN) == "!removed users.age"
    assert migrated(up + UP.replace(";", "") + down + DOWN) == "!removed users.age"


@pytest.mark.parametrize("tool", SECTIONS)
def test_the_way_back_may_come_first(tool):
    up, down = SECTIONS[tool]
    assert migrated(f"{down}DROP TABLE users;\n{up}{UP}") == "!removed users.age"


@pytest.mark.parametrize(
    "migration",
    [
        f"{UP}---- create above / drop below ----\n{DOWN}",
        f"-- // Drop the age\n{UP}-- //@UNDO\n-- SQL to undo the change goes here.\n{DOWN}",
        f"{UP}-- Down\n{DOWN}",
        f"--liquibase formatted sql\n--changeset a:1\n{UP}--rollback {DOWN}",
        f"--changeset a:1\n{UP}/* liquibase rollback\n{DOWN}*/",
        f"--changeset a:1\nSELECT 1\n--rollback\n--changeset a:2\n{UP}",
        f"-- Rollback:\n--   {DOWN}{UP}",
        f"SELECT 1;\n-- Rollback:\n-- SELECT 2;\n{UP}",
        f"-- down migration is not possible\n-- Slim down the table\n{UP}",
        f"CREATE FUNCTION f() AS $$\n-- rollback\nSELECT 1 $$;\n{UP}",
    ],
)
def test_only_a_real_way_back_is_left_out(migration):
    assert migrated(migration) == "!removed users.age"


def test_lines_are_counted_past_a_way_back():
    migration = "-- migrate:down\nDROP TABLE users;\n-- migrate:up\n\nALTER TABLE users ADD city TEXT;"
    [change] = compared(INIT, INIT | {"db/migrations/2_next.sql": migration}).changes
    assert change["new_line"] == 5


@pytest.mark.parametrize(
    ("up", "down"),
    [
        ("2_age.up.sql", "2_age.down.sql"),
        ("2_age_up.sql", "2_age_down.sql"),
        ("2_age/up.sql", "2_age/down.sql"),
        ("2_age/migration.sql", "2_age/rollback.sql"),
        ("2.age.sql", "2.age.rollback.sql"),
        ("2.do.age.sql", "2.undo.age.sql"),
        ("2_age.sql", "2_rollback_age.sql"),
        ("2_age.sql", "3_age-revert.sql"),
        ("V2__age.sql", "U2__age.sql"),
        ("2_age.sql", "rollbacks/2_age.sql"),
        ("2_age.sql", "DowngradeScripts/2_age.sql"),
    ],
)
def test_a_file_of_the_way_back(up, down):
    files = {f"db/migrations/{up}": UP, f"db/migrations/{down}": f"{DOWN}DROP TABLE users;"}
    assert added(files) == "!removed users.age"


@pytest.mark.parametrize("name", ["2_revert_age", "2_password_reset", "2_cleanup", "2_drop_tables", "2_undo_age/up"])
def test_a_step_forward_with_a_name_like_a_way_back(name):
    assert added({f"db/migrations/{name}.sql": UP}) == "!removed users.age"


@pytest.mark.parametrize(
    ("path", "script"),
    [
        ("scripts/reset_db.sql", f"DROP TABLE users;\n{USERS}"),
        ("scripts/00_reset.sql", "DROP TABLE users;"),
        ("db/migrations/drop_all.sql", "DROP TABLE users;"),
        ("scripts/start_afresh.sql", "DROP TABLE users CASCADE;"),
        ("scripts/rollback_age.sql", UP),
    ],
)
def test_a_script_that_resets_the_database_changes_nothing(path, script):
    assert added({path: script}) == worded(compared(INIT | {path: script}, INIT)) == ""


def test_sqitch_runs_what_its_plan_lists():
    before = {"db/sqitch.plan": "%project=app\nusers 2020-01-01\n", "db/deploy/users.sql": USERS}
    files = {
        "db/sqitch.plan": "%project=app\nusers 2020-01-01\nage [users] 2020-01-02\n",
        "db/deploy/age.sql": f"{UP}ALTER TABLE users ALTER email TYPE text;",
        "db/revert/age.sql": "DROP TABLE users;",
        "db/verify/age.sql": "ALTER TABLE users DROP email;",
    }
    assert added(files, before) == "!removed users.age; relaxed users.email"


@pytest.mark.parametrize(
    "migration",
    [
        """CREATE TABLE `__new_users` (`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
            `email` varchar(50) NOT NULL, `age` integer);
        INSERT INTO `__new_users` SELECT * FROM users; DROP TABLE users; ALTER TABLE `__new_users` RENAME TO users;""",
        f"ALTER TABLE users RENAME TO old; {USERS} INSERT INTO users SELECT * FROM old; DROP TABLE old;",
        f"CREATE TEMPORARY TABLE saved AS SELECT * FROM users; DROP TABLE users; {USERS} DROP TABLE saved;",
        "CREATE TABLE copy (LIKE users INCLUDING ALL); DROP TABLE users; ALTER TABLE copy RENAME TO users;",
        "ALTER TABLE users ADD COLUMN IF NOT EXISTS email INT;",
        "ALTER TABLE users ADD KEY by_age (age);",
    ],
)
def test_the_same_table_again(migration):
    assert migrated(migration) == ""


def test_a_table_that_code_made_is_rebuilt():
    assert "!" not in migrated(f"DROP TABLE users; {USERS}", first="SELECT 1;")


HISTORY = {
    "db/migrations/1_init.sql": "CREATE TABLE people (id serial PRIMARY KEY, mail text, fax text);",
    "db/migrations/2_more.sql": "ALTER TABLE people RENAME TO users; ALTER TABLE users RENAME mail TO email;",
    "db/migrations/3_less.sql": "ALTER TABLE users DROP fax, ADD n bigint GENERATED ALWAYS AS IDENTITY;",
}
DUMP = """CREATE TABLE public.users (id integer NOT NULL, email text, n bigint NOT NULL);
ALTER TABLE public.users OWNER TO app;
ALTER TABLE ONLY public.users ALTER COLUMN id SET DEFAULT nextval('public.users_id_seq'::regclass);
ALTER TABLE public.users ALTER COLUMN n ADD GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME s START WITH 1);
ALTER TABLE ONLY public.users ADD CONSTRAINT users_pkey PRIMARY KEY (id);
"""


@pytest.mark.parametrize("path", ["db/migrations/0_init/migration.sql", "db/migrations/1_init.sql", "db/schema.sql"])
def test_squashed_migrations(path):
    assert worded(compared(HISTORY, {path: DUMP})) == ""
    assert worded(compared(HISTORY, {path: DUMP.replace("email text, ", "")})) == "!removed users.email"


def test_migrations_are_deleted_and_their_dump_stays():
    assert worded(compared(HISTORY | {"db/schema.sql": DUMP}, {"db/schema.sql": DUMP})) == ""
    assert worded(compared(HISTORY, {})).startswith("!removed users;")


@pytest.mark.parametrize(
    ("migration", "expected"),
    [
        ("ALTER TABLE audit.users DROP age;", "!removed audit.users.age"),
        ('ALTER TABLE "public"."users" DROP age;', "!removed users.age"),
        ("ALTER TABLE [dbo].[users] DROP COLUMN [age]\nGO\nSELECT 1", "!removed users.age"),
        ("DROP TABLE audit.users;", "!removed audit.users; !removed audit.users.age"),
        ("CREATE TABLE old.users (n int);", "added old.users; added old.users.n"),
        (
            "ALTER TABLE audit.users RENAME TO log;",
            "!renamed audit.users > audit.log; !renamed audit.users.age > audit.log.age; "
            "added audit.log; added audit.log.age",
        ),
        (
            "ALTER TABLE audit.users SET SCHEMA old;",
            "!renamed audit.users > old.users; !renamed audit.users.age > old.users.age; "
            "added old.users; added old.users.age",
        ),
    ],
)
def test_tables_of_one_name_in_two_schemas(migration, expected):
    assert migrated(migration, f"{USERS}CREATE TABLE audit.users (age int);") == expected


def test_an_unknown_action_does_not_hide_the_others():
    assert migrated("ALTER TABLE users DROP age, ENABLE ROW LEVEL SECURITY;") == "!removed users.age"


def test_a_rename_is_known_though_a_new_column_has_taken_an_old_name():
    first = f"{USERS}ALTER TABLE users RENAME age TO years; ALTER TABLE users ADD age INT;"
    assert migrated("ALTER TABLE users RENAME years TO n;", first) == "!renamed users.years > users.n; added users.n"


MOODS = "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE users (mood mood NOT NULL);"


@pytest.mark.parametrize(
    ("values", "expected"), [("'sad', 'ok', 'glad'", "added mood.glad"), ("'ok'", "!removed mood.sad")]
)
def test_an_enum_is_made_anew(values, expected):
    migration = f"""CREATE TYPE mood_new AS ENUM ({values});
        ALTER TABLE users ALTER mood TYPE mood_new USING mood::text::mood_new;
        ALTER TYPE mood RENAME TO mood_old; ALTER TYPE mood_new RENAME TO mood; DROP TYPE mood_old;"""
    assert migrated(migration, MOODS) == expected


def test_an_enum_column_becomes_text():
    assert migrated("ALTER TABLE users ALTER mood TYPE text;", MOODS) == "relaxed users.mood"


def test_a_column_of_a_table_that_code_made_becomes_nullable():
    assert migrated("ALTER TABLE elsewhere ALTER a DROP NOT NULL;") == "!retyped elsewhere.a"


def test_a_schema_that_is_pasted_with_a_terminals_colours_is_unread():
    table = "CREATE TABLE users (id int);\n"
    assert compared({"schema.sql": table}, {"schema.sql": f"\x1b[31m{table}"}) == ([], ["schema.sql"])
