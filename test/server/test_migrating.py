"""The recipes of docs/migrating.md, each run while other sessions write."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from doc_blocks import block
from pgserver import column, value, wait_for


def recipe(containing):
    return block("migrating.md", containing)


@contextmanager
def write_load(server, dbname, transactions):
    """A session repeats each transaction from before the block until after it, and none may fail.
    The list that it gives ends up with how often each committed."""
    commits, stop = [0] * len(transactions), Event()

    def write(number):
        with server.connect(dbname, prepare_threshold=None) as conn:
            while not stop.wait(0.002):
                conn.execute(transactions[number])
                commits[number] += 1

    def wait_for_commits():
        wanted = [count + 5 for count in commits]
        wait_for(
            lambda: (
                any(writer.done() for writer in writers) or all(map(int.__ge__, commits, wanted))
            ),
            "the writers",
        )

    with ThreadPoolExecutor(len(transactions)) as pool:
        writers = [pool.submit(write, number) for number in range(len(transactions))]
        try:
            wait_for_commits()
            yield commits
            wait_for_commits()
        finally:
            stop.set()
    for writer in writers:
        writer.result()


def family_load(db, parent, child, new_id="DEFAULT"):
    """Transactions that each add a child: with a new parent, which locks the parent table first,
    or with an old one, which locks it second. One of each kind is nearly always running."""
    add_parent = f"INSERT INTO {parent} VALUES ({new_id}) RETURNING id"
    old = value(db, add_parent)
    return [
        f"{add_parent}; SELECT pg_sleep(0.005); INSERT INTO {child} VALUES ('{old}')",
        f"INSERT INTO {child} SELECT '{old}' FROM pg_sleep(0.005)",
    ] * 2


def migrate(server, db, steps, load):
    """Returns how many of the load's transactions committed."""
    with write_load(server, db.info.dbname, load) as commits:
        server.psql(recipe("CREATE PROCEDURE") + steps, db.info.dbname)
    return sum(commits)


def add_stand_in(db, name, objects):
    """An extension of that name. A contrib module lends its row in pg_extension."""
    db.execute("CREATE EXTENSION amcheck")
    db.execute(f"UPDATE pg_extension SET extname = '{name}' WHERE extname = 'amcheck'")
    for identity, definition in objects.items():
        db.execute(f"CREATE {identity} {definition}; ALTER EXTENSION {name} ADD {identity}")


@pytest.mark.parametrize("key", ["serial", "integer GENERATED ALWAYS AS IDENTITY"])
def test_from_serial(server, db, key):
    db.execute(recipe("CREATE TABLE posts").replace("serial", key))
    load = family_load(db, "posts", "likes")
    load[0] += "; INSERT INTO visits SELECT max(id) FROM posts"
    commits = migrate(server, db, recipe("DROP IDENTITY"), load)
    assert value(db, "SELECT count(*) FROM likes JOIN posts ON id = post") == commits
    assert value(db, "SELECT min(post_id) < 100 AND max(post_id) > 2 ^ 53 FROM visits")


@pytest.mark.parametrize("order", [1, -1], ids=["parent first", "child first"])
def test_a_writer_between_its_two_tables_is_not_deadlocked(server, db, order):
    db.execute(recipe("CREATE TABLE posts"))
    first, second = [f"INSERT INTO {name} DEFAULT VALUES" for name in ("posts", "likes")][::order]
    steps = recipe("CREATE PROCEDURE") + recipe("DROP IDENTITY")
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor() as pool, server.connect(db.info.dbname) as writer:
        with writer.transaction():
            writer.execute(first)
            migration = pool.submit(server.psql, steps, db.info.dbname)
            wait_for(lambda: value(db, waiting), "the migration to wait")
            writer.execute(second)
        migration.result()
    assert value(db, "INSERT INTO posts DEFAULT VALUES RETURNING id") > 2**53


def test_finding_the_columns_that_hold_serial_ids(db):
    db.execute(f"""{recipe("CREATE TABLE posts")}
        CREATE TABLE users (id serial PRIMARY KEY, "pinnedIds" integer[], last_post bigint);
        CREATE TABLE comments (user_id integer REFERENCES users, subject_id integer)""")
    assert db.execute(recipe("refers_to")).fetchall() == [
        ("likes", "post", "posts"),
        ("visits", "post_id", None),
        ("users", "pinnedIds", None),
        ("comments", "subject_id", None),
    ]


def test_from_version_4(server, db):
    db.execute(recipe("CREATE TABLE orders"))
    steps = recipe("no row changes") + recipe("REINDEX")
    # This recipe replaces the ids, so a writer can't keep one.
    load = [
        "WITH new AS (INSERT INTO orders DEFAULT VALUES RETURNING id) INSERT INTO items TABLE new"
    ]
    commits = migrate(server, db, steps, load * 2)
    query = "SELECT count(uuid_v7_time(id)) FROM items JOIN orders ON id = order_id"
    assert value(db, query) == commits


def test_from_text(server, db):
    db.execute(recipe("CREATE TABLE events"))
    load = family_load(db, "events", "alerts", "lower(ulid()::text)")
    commits = migrate(server, db, recipe("alerts_event_fkey"), load)
    types = column(db, "SELECT pg_typeof(event)::text FROM alerts JOIN events ON id = event")
    assert types == ["ulid"] * commits


def test_from_pg_uuidv7(server, db):
    add_stand_in(db, "pg_uuidv7", {"FUNCTION uuid_generate_v7()": "RETURNS uuid RETURN uuid_v7()"})
    db.execute(recipe("CREATE TABLE orders").replace("gen_random_uuid", "uuid_generate_v7"))
    commits = migrate(
        server, db, recipe("DROP EXTENSION pg_uuidv7"), family_load(db, "orders", "items")
    )
    assert value(db, "SELECT count(*) FROM items") == commits
    assert value(db, "SELECT bool_and(uuid_v7_time(id) IS NOT NULL) FROM orders")


def test_from_pgx_ulid(server, db):
    db.execute("DROP EXTENSION uuidx")
    generator = "RETURNS ulid RETURN gen_random_uuid()"
    add_stand_in(db, "pgx_ulid", {"DOMAIN ulid": "AS uuid", "FUNCTION gen_ulid()": generator})
    db.execute("CREATE TABLE events (id ulid PRIMARY KEY DEFAULT gen_ulid())")
    load = ["INSERT INTO events DEFAULT VALUES"] * 2
    commits = migrate(server, db, recipe("DROP EXTENSION pgx_ulid"), load)
    assert column(db, "SELECT length(id::text) FROM events") == [26] * commits


def test_from_pgedge_snowflake(new_server):
    server = new_server({"snowflake.node": 7})
    db = server.create_database("app")
    db.execute("CREATE SCHEMA snowflake; CREATE SEQUENCE counter")
    ahead = (
        "RETURNS bigint RETURN snowflake_min(now() + '1 minute') + (7 << 12) + nextval('counter')"
    )
    add_stand_in(db, "snowflake", {"FUNCTION snowflake.nextval()": ahead})
    db.execute("CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT snowflake.nextval(), n serial)")
    steps = recipe("ALTER SYSTEM") + "SELECT pg_sleep(0.2);" + recipe("uuidx_advance")
    commits = migrate(server, db, steps, ["INSERT INTO posts DEFAULT VALUES"])
    assert column(db, "SELECT n FROM posts ORDER BY id") == list(range(1, commits + 1))
    assert column(db, "SELECT DISTINCT snowflake_node(id) FROM posts") == [7]
