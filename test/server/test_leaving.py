"""docs/leaving.md takes a database with every feature to a server that has no uuidx."""

import os
import re
import textwrap
from pathlib import Path

import psycopg
import pytest

from doc_blocks import DOCS, block
from pgserver import column, value, wait_for

PAGE = (DOCS / "leaving.md").read_text()
EXAMPLE = block("leaving.md", "CREATE TABLE orders")
STEPS = "".join(
    re.findall(r"```sql\n(.*?)```", PAGE[PAGE.index("## 1.") : PAGE.index("## Moving")], re.DOTALL)
)

WRITES = """
    INSERT INTO orders (total) SELECT generate_series(1, 20);
    INSERT INTO posts SELECT snowflake() FROM generate_series(1, 20);
    INSERT INTO users (friends) SELECT ARRAY[ulid(), ulid()] FROM generate_series(1, 20);
    INSERT INTO documents (author) SELECT id FROM users;
    INSERT INTO events SELECT ulid_at(now() + n * interval '1 hour') FROM generate_series(0, 60) n;
    INSERT INTO alerts SELECT max(id) FROM events;
    INSERT INTO invoices VALUES (1, NULL, now()), (1, NULL, NULL), (2, NULL, now());
    INSERT INTO invoices VALUES (NULL, NULL, now());
    INSERT INTO customers VALUES (snowflake(), 'eu', ulid() || '@example.com');
    INSERT INTO addresses SELECT max(id) FROM customers;
"""

# Queries whose results must be the same before and after.
CONTENTS = [
    "SELECT id, total FROM orders",
    "SELECT * FROM api_orders",
    "SELECT * FROM posts",
    "SELECT id::uuid, friends::uuid[] FROM users",
    "SELECT id::bytea, author::uuid FROM documents",
    "SELECT id::uuid, name, tableoid::regclass::text FROM events",
    "SELECT event::uuid FROM alerts",
    "SELECT * FROM invoices",
    "SELECT * FROM customers",
    "SELECT * FROM addresses",
]


def contents(conn):
    return [column(conn, f"SELECT t::text FROM ({query}) AS t ORDER BY 1") for query in CONTENTS]


def indented_block(containing):
    [found] = [sql for sql in re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL) if containing in sql]
    return textwrap.dedent(found)


@pytest.fixture
def old(db):
    db.execute(EXAMPLE + WRITES)
    return db


@pytest.fixture
def managed(new_server):
    """A server from the installation itself, not from the copy that has uuidx."""
    return new_server(bindir=str(Path(os.environ["PG_CONFIG"]).parent))


def test_the_example_has_every_feature_that_stores_something(db):
    setups = column(db, "SELECT proname FROM pg_proc WHERE proname ~ '^uuidx_(add|create|keep)_'")
    assert {name for name in setups if name.removesuffix("_concurrently") not in EXAMPLE} == set()


def test_by_dump(server, old, managed):
    old.execute("""
        INSERT INTO orders VALUES (gen_random_uuid(), 0);
        INSERT INTO invoices VALUES (2, NULL, now());
        DELETE FROM invoices WHERE number = 2""")
    before, newest = contents(old), value(old, "SELECT snowflake()")
    files = "SELECT relfilenode FROM pg_class WHERE relispartition AND relkind = 'r' ORDER BY 1"
    partitions = column(old, files)

    server.psql(STEPS, old.info.dbname)
    assert column(old, files) == partitions
    dump = server.run("pg_dump", old.info.dbname)
    assert "uuidx" not in dump
    managed.psql(dump)

    new = managed.connect()
    assert contents(new) == before
    assert value(new, "INSERT INTO posts DEFAULT VALUES RETURNING id") > newest
    take_number = re.search(r"`INSERT \.\.\. (ON CONFLICT .*?)`", PAGE)[1]
    assert value(new, f"INSERT INTO invoice_counts VALUES (2, 1) {take_number}") == 3
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        new.execute("INSERT INTO documents VALUES ('', gen_random_uuid())")


def test_hash_partitions_keep_their_rows(db):
    db.execute("CREATE TABLE events (id ulid PRIMARY KEY, name text) PARTITION BY HASH (id)")
    for n in range(3):
        bound = f"WITH (MODULUS 3, REMAINDER {n})"
        db.execute(f"CREATE TABLE events_{n} PARTITION OF events FOR VALUES {bound}")
    db.execute("CREATE TABLE alerts (event ulid REFERENCES events)")
    db.execute("INSERT INTO events SELECT ulid() FROM generate_series(1, 100)")
    db.execute(block("leaving.md", "old_events").replace("BY RANGE", "BY HASH"))
    db.execute("DROP EXTENSION uuidx")
    assert value(db, "SELECT count(*) FROM events") == 100


def test_a_generated_column_keeps_its_values(db):
    db.execute("""
        CREATE TABLE t (id ulid, c timestamptz GENERATED ALWAYS AS (ulid_time(id)) STORED);
        INSERT INTO t VALUES (ulid_min('2020-01-01 UTC'))""")
    db.execute(re.search(r"`(ALTER TABLE t .* DROP EXPRESSION)`", PAGE)[1])
    db.execute("ALTER TABLE t ALTER id TYPE uuid; DROP EXTENSION uuidx")
    assert value(db, "SELECT c = '2020-01-01 UTC' FROM t")


def test_by_logical_replication(server, old, managed, tmp_path):
    name = old.info.dbname
    server.psql(f"CREATE DATABASE {name}_spare")
    server.psql(
        server.run("pg_dump", "--schema-only", name) + "RESET ALL;" + STEPS, f"{name}_spare"
    )
    managed.psql(server.run("pg_dump", "--schema-only", f"{name}_spare"))

    fill = block("leaving.md", "UPDATE orders")
    publish = indented_block("CREATE PUBLICATION")
    old.execute(block("leaving.md", "ADD public_id") + fill + publish)
    subscribe = indented_block("CREATE SUBSCRIPTION")
    subscribe = subscribe.replace("host=old dbname=shop", server.conninfo(name))
    if old.info.server_version < 160000:
        tables = re.search("FOR TABLE (.*)", publish)[1].split(", ")
        script = re.sub(
            r"\\copy.*\n",
            lambda line: "".join(line[0].replace("users", table) for table in tables),
            indented_block("CREATE_REPLICATION_SLOT"),
        )
        replication = f"dbname={name} replication=database"
        server.run("psql", "-XvON_ERROR_STOP=1", replication, stdin=script, cwd=tmp_path)
        old.execute(WRITES)
        for table in tables:
            managed.psql(f"\\copy {table} FROM '{tmp_path}/{table}.bin' BINARY")
        options = re.search(r"`(WITH \(binary = true, .*?)`", PAGE)[1]
        subscribe = subscribe.replace("WITH (binary = true)", options)
    managed.psql(subscribe)

    old.execute(WRITES + "UPDATE events SET name = 'changed'; DELETE FROM documents;" + WRITES)
    old.execute("UPDATE invoices SET issued = now() WHERE issued IS NULL; DELETE FROM addresses")
    old.execute(fill)
    new = managed.connect()
    wait_for(lambda: contents(new) == contents(old), "the new server to catch up", 30)
    new.execute("DROP SUBSCRIPTION leaving")


def test_what_cascade_takes(old):
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match="column id of table users"):
        old.execute("DROP EXTENSION uuidx")
    old.execute("DROP EXTENSION uuidx CASCADE")
    columns = """
        SELECT table_name || '.' || column_name || coalesce(' = ' || column_default, '')
        FROM information_schema.columns WHERE table_schema = 'public'"""
    kept = column(old, columns)
    assert {"customers_id_registry.id", "invoices_number_counter.number"} < set(kept)
    assert sorted(name for name in kept if not re.search(r"_(eu|registry|counter)\.", name)) == [
        "addresses.customer",
        *("customers.email", "customers.id", "customers.region"),
        *("invoices.issued", "invoices.number", "invoices.tenant"),
        *("orders.id", "orders.total"),
        "posts.id",
        "shop_key.only_row = true",
    ]
    assert column(old, "SELECT tgname FROM pg_trigger") == []
