"""Guards through dump and restore, pg_upgrade and a crash, for an owner who is no superuser."""

import itertools

import psycopg
import pytest

from guards import (
    ROWS,
    SCHEMA,
    add_customer,
    add_invoice,
    check_customers,
    check_drop,
    check_invoices,
    verify,
)
from pgserver import column, value

OWNER = "shopkeeper"
numbers = itertools.count()


@pytest.fixture(scope="module")
def new_database(server):
    server.psql(f"CREATE ROLE {OWNER} LOGIN")
    return lambda: server.create_database(f"shop_{next(numbers)}", OWNER)


@pytest.fixture(scope="module")
def source(server, new_database):
    with new_database() as conn:
        conn.execute(SCHEMA + ROWS)
        conn.execute(
            "CREATE SCHEMA old CREATE TABLE a (LIKE invoices_number_counter INCLUDING ALL)"
        )
        return server.conninfo(conn.info.dbname, OWNER)


@pytest.fixture
def target(new_database):
    with new_database() as conn:
        yield conn


def load(server, target, script, user=OWNER):
    server.psql(script, target.info.dbname, user)


def test_plain(server, source, target):
    load(server, target, server.run("pg_dump", source))
    check_customers(target)
    check_invoices(target)
    check_drop(target)


@pytest.mark.parametrize("options", [["-j4"], ["--single-transaction"]])
def test_archive_and_then_over_itself(server, source, target, tmp_path, options):
    server.run("pg_dump", "-Fd", "-f", tmp_path / "dump", source)
    into = server.conninfo(target.info.dbname, OWNER)
    for clean in ([], ["--clean"]):
        server.run("pg_restore", "-e", "-d", into, *options, *clean, tmp_path / "dump")
        check_customers(target)
        check_invoices(target)
    check_drop(target)


@pytest.mark.parametrize("options", [[], ["--inserts"]])
def test_data_only(server, source, target, options):
    target.execute(SCHEMA + "SELECT uuidx_drop_gapless('invoices', 'number')")
    dump = server.run(
        "pg_dump", "--data-only", "-Nold", "-T", "invoices_number_counter", *options, source
    )
    load(server, target, dump)
    target.execute("SELECT uuidx_add_gapless('invoices', 'number', '{tenant}')")
    check_customers(target)
    check_invoices(target, after_deleted_last=10)


def test_data_only_with_triggers_disabled_keeps_the_counts(server, source, target):
    target.execute(SCHEMA)
    dump = server.run("pg_dump", "--data-only", "-Nold", "--disable-triggers", source)
    load(server, target, dump, "postgres")
    check_customers(target)
    check_invoices(target)


def test_data_only_into_a_table_that_has_one_of_the_ids(server, source, target):
    target.execute(SCHEMA)
    add_customer(target, 1, "eu")
    dump = server.run(
        "pg_dump", "--data-only", "-Nold", "--disable-triggers", "-t", "customers*", source
    )
    with pytest.raises(RuntimeError, match="not globally unique"):
        load(server, target, dump, "postgres")


def test_tables_without_their_registry_and_counter(server, source, target):
    tables = ["-tcustomers", "-tcustomers_??", "-tinvoices"]
    load(server, target, server.run("pg_dump", *tables, source))
    check_customers(target)
    check_invoices(target, after_deleted_last=10)
    check_drop(target)


def test_table_beside_its_own_older_copy(server, source, target):
    load(server, target, server.run("pg_dump", source))
    for table in ("customers", "customers_eu", "customers_us"):
        target.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    load(server, target, server.run("pg_dump", "-tcustomers", "-tcustomers_??", source))
    query = "SELECT ledger::text FROM uuidx_internal.guards WHERE kind = 'global_unique'"
    registries = column(target, query)
    assert sorted(registries) == ["customers_id_registry", "customers_id_registry1"]
    target.execute("DROP TABLE old_customers")
    check_customers(target)


@pytest.mark.parametrize("options", [[], ["--load-via-partition-root"]])
def test_parallel_restore_of_partitions(server, new_database, target, tmp_path, options):
    with new_database() as conn:
        for table in "abcd":
            conn.execute(
                f"""CREATE TABLE {table} (id int, number int, part int, PRIMARY KEY (id, part))
                    PARTITION BY LIST (part);
                CREATE TABLE {table}0 PARTITION OF {table} FOR VALUES IN (0);
                CREATE TABLE {table}1 PARTITION OF {table} FOR VALUES IN (1);
                SELECT uuidx_add_global_unique('{table}', 'id');
                SELECT uuidx_add_gapless('{table}', 'number');
                INSERT INTO {table} (id, part) SELECT g, g % 2 FROM generate_series(1, 500) AS g;
                ALTER TABLE {table} ENABLE ROW LEVEL SECURITY"""
            )
        source = server.conninfo(conn.info.dbname, OWNER)
    server.run("pg_dump", "-Fc", *options, "-f", tmp_path / "dump", source)
    into = server.conninfo(target.info.dbname, OWNER)
    server.run("pg_restore", "-e", "-j8", "-d", into, tmp_path / "dump")
    for table in "abcd":
        assert verify(target, table) == (500, 0, 0)
        assert value(target, f"INSERT INTO {table} VALUES (0, NULL, 0) RETURNING number") == 501


def test_registry_without_its_rows(server, source, target):
    load(server, target, server.run("pg_dump", "--exclude-table-data=*_registry", source))
    check_customers(target)


def open_shop(server):
    server.psql(f"CREATE ROLE {OWNER} LOGIN")
    with server.create_database("shop", OWNER) as conn:
        conn.execute(SCHEMA + ROWS)


def test_upgrade(new_server):
    old, new = new_server(), new_server()
    open_shop(old)
    old.psql("CREATE DATABASE untouched TEMPLATE shop")
    new.upgrade_from(old)
    with new.connect("shop", OWNER) as conn:
        check_customers(conn)
        check_invoices(conn)
        check_drop(conn)
    with new.connect("untouched", OWNER) as conn:
        check_drop(conn)


def test_crash_with_open_and_prepared_transactions(new_server):
    server = new_server({"max_prepared_transactions": 2})
    open_shop(server)
    prepared, lost, flusher = (server.connect("shop", OWNER) for _ in range(3))
    prepared.execute("BEGIN")
    add_customer(prepared, "prepared", "eu")
    assert [add_invoice(prepared, 2) for _ in range(3)] == [1, 2, 3]
    prepared.execute("PREPARE TRANSACTION 'waiting'")
    lost.execute("BEGIN")
    add_customer(lost, 1000, "eu")
    add_invoice(lost, 0)
    add_invoice(flusher, 3)
    server.crash()
    server.start()

    with server.connect("shop", OWNER) as conn:
        check_customers(conn)
        check_invoices(conn)
        conn.execute("SET lock_timeout = '50ms'")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            add_customer(conn, "prepared", "us")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            add_invoice(conn, 2)
        conn.execute("RESET lock_timeout")
        conn.execute("COMMIT PREPARED 'waiting'")
        with pytest.raises(psycopg.errors.UniqueViolation):
            add_customer(conn, "prepared", "us")
        assert add_invoice(conn, 2) == 4
