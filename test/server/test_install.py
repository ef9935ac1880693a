"""What a database owner who is no superuser can do, and what others can't."""

import psycopg
import pytest

from ids import GENERATORS, Witness
from pgserver import value

SCHEMA = '"Our ids"'


@pytest.fixture
def server(new_server):
    server = new_server()
    server.psql(
        "CREATE ROLE owner LOGIN; CREATE ROLE plain LOGIN;"
        "CREATE DATABASE app OWNER owner; CREATE DATABASE copy OWNER owner"
    )
    return server


def test_owner_installs_in_any_schema_and_dumps_and_restores(server, tmp_path):
    owner = server.connect("app", "owner")
    owner.execute(
        f"""CREATE SCHEMA {SCHEMA}; CREATE EXTENSION uuidx SCHEMA {SCHEMA};
        CREATE TABLE orders (id uuid PRIMARY KEY DEFAULT {SCHEMA}.uuid_v7());
        CREATE TABLE events (id {SCHEMA}.ulid PRIMARY KEY DEFAULT {SCHEMA}.ulid());
        CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT {SCHEMA}.snowflake());
        GRANT SELECT, INSERT ON orders, events, posts TO plain;
        GRANT USAGE ON SCHEMA {SCHEMA} TO plain;
        SELECT {SCHEMA}.uuidx_advance(now() + '1 hour')"""
    )
    inserts = "".join(f"INSERT INTO {t} DEFAULT VALUES;" for t in ("orders", "events", "posts"))
    server.psql(inserts, "app", "plain")

    server.run("pg_dump", "-Uplain", "app")
    server.run("pg_dump", "-Uowner", "-Fc", "-f", tmp_path / "dump", "app")
    server.run("pg_restore", "-Uowner", "--exit-on-error", "-dcopy", tmp_path / "dump")
    with server.connect("copy", "plain") as conn:
        restored = value(conn, "SELECT id FROM posts")
        assert value(conn, "INSERT INTO posts DEFAULT VALUES RETURNING id") > restored
        assert value(conn, "SELECT count(*) FROM orders, events") == 1

    owner.execute("DROP EXTENSION uuidx CASCADE")
    assert value(owner, "SELECT to_regnamespace('uuidx_internal')") is None


def test_default_privileges_do_not_open_the_mark(server):
    for kind in ("SEQUENCES", "TABLES", "SCHEMAS", "FUNCTIONS"):
        server.psql(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO plain, PUBLIC", "app")
    server.psql("CREATE EXTENSION uuidx", "app", "owner")

    conn = server.connect("app", "plain")
    Witness().check(conn)
    for statement in [
        "SELECT setval('uuidx_internal.mark', 4000000000000)",
        "SELECT uuidx_advance(now() + '1 year')",
        "CREATE TABLE uuidx_internal.planted ()",
    ]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            conn.execute(statement)


def test_role_that_may_not_read_the_mark_still_keeps_to_it(server):
    server.psql(
        "CREATE EXTENSION uuidx; SELECT uuidx_advance(now() + '1 hour');"
        "REVOKE ALL ON uuidx_internal.mark FROM PUBLIC",
        "app",
    )
    witness = Witness()
    witness.check(server.connect("app"))
    server.restart()
    witness.check(server.connect("app", "plain"))


def test_schema_planted_by_the_owner_is_not_taken_over(server):
    owner = server.connect("app", "owner")
    owner.execute("CREATE SCHEMA uuidx_internal")
    with pytest.raises(psycopg.errors.DuplicateSchema):
        owner.execute("CREATE EXTENSION uuidx")


def test_first_use_after_the_lock_table_took_all_spare_shared_memory(new_server):
    server = new_server({"max_connections": 5, "max_wal_senders": 0, "max_worker_processes": 0})
    conn = server.create_database("app")
    with pytest.raises(psycopg.errors.OutOfMemory):
        conn.execute("SELECT count(pg_advisory_xact_lock(n)) FROM generate_series(1, 100000) AS n")
    allocations = "SELECT sum(allocated_size) FROM pg_shmem_allocations WHERE name IS NOT NULL"
    before = value(conn, allocations)
    Witness(GENERATORS).check(conn)
    conn.execute("SELECT uuid_v7_at(now())")
    assert value(conn, allocations) == before
