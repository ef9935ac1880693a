"""What the guards' regression tests cannot show, such as memory and the work that DDL does."""

import re
from pathlib import Path

import psycopg
import pytest

from guards import ROWS, SCHEMA, add_customer, add_invoice
from pgserver import column, value


def test_ddl_without_guards_does_not_load_the_library(server, db):
    for name in column(db, "SELECT evtname FROM pg_event_trigger WHERE evtname ~ '^uuidx_keys'"):
        db.execute(f"ALTER EVENT TRIGGER {name} DISABLE")
    with server.connect(db.info.dbname) as conn:
        conn.execute(
            """CREATE TABLE t (id int) PARTITION BY LIST (id);
            CREATE TABLE t1 (id int);
            ALTER TABLE t ATTACH PARTITION t1 DEFAULT;
            CREATE TRIGGER t BEFORE UPDATE ON t
                FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
            DROP TABLE t"""
        )
        maps = Path(f"/proc/{conn.info.backend_pid}/maps")
        assert "uuidx.so" not in maps.read_text()
        conn.execute("SELECT uuid_v7()")
        assert "uuidx.so" in maps.read_text()


MEMORY = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts"


def peak_kb(conn):
    """The most memory that the session has had, shared buffers included."""
    status = Path(f"/proc/{conn.info.backend_pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


def fill_customers(rows, key="md5(g::text)::uuid", region="eu"):
    series = f"(SELECT generate_series(1, {rows}) AS g) AS series"
    return f"INSERT INTO customers SELECT {key}, '{region}' FROM {series}"


@pytest.fixture
def lean(new_server):
    """A session with little shared memory to count."""
    with new_server({"shared_buffers": "1MB", "wal_buffers": "64kB"}).create_database(
        "lean"
    ) as conn:
        conn.execute(SCHEMA + "SET work_mem = '1MB'; SET maintenance_work_mem = '1MB'")
        yield conn


def test_large_statement_stays_within_a_few_work_mem(lean):
    """Without an index, ids that have claims wait in a file. In memory they would take 12 MB."""
    lean.execute(fill_customers(50_000))
    lean.execute("TRUNCATE customers")
    before = peak_kb(lean)
    lean.execute(fill_customers(50_000, region="us"))
    assert peak_kb(lean) - before < 6 * 1024


def test_adding_to_equal_ids_stays_within_maintenance_work_mem(lean):
    lean.execute("SELECT uuidx_drop_global_unique('customers', 'id')")
    lean.execute(fill_customers(300_000, "md5('same')::uuid"))
    before = peak_kb(lean)
    with pytest.raises(psycopg.errors.UniqueViolation):
        lean.execute("SELECT uuidx_add_global_unique('customers', 'id')")
    assert peak_kb(lean) - before < 4 * 1024


def test_guards_that_come_and_go_leave_no_memory(db):
    def churn(times):
        for _ in range(times):
            db.execute(SCHEMA)
            add_customer(db, 1, "eu")
            add_invoice(db, 1)
            db.execute("TABLE uuidx_internal.guards; DROP TABLE customers, invoices")
        return value(
            db,
            """SELECT sum(used_bytes) FROM pg_backend_memory_contexts
            WHERE name ~ '^(uuidx|SPI|Cached)'""",
        )

    assert churn(10) >= churn(20)


def test_fetching_and_claiming_keep_no_memory_for_each_row(db):
    db.execute(SCHEMA + ROWS + "CREATE INDEX ON customers (id)")

    def memory_after(calls):
        last = f"CASE WHEN g = {calls} THEN ({MEMORY} WHERE g > 0) END"
        key = "md5((g % 900 + 1)::text)"
        return value(
            db,
            f"""SELECT max({last}) FROM (SELECT generate_series(1, {calls}) AS g) AS series,
                uuidx_fetch(NULL::customers, 'id', {key})
                WHERE NOT uuidx_claim(NULL::customers, 'id', {key})""",
        )

    assert memory_after(1000) + 2**20 > memory_after(20_000)


def test_error_while_spilling_notes_is_caught(db):
    db.execute(SCHEMA + fill_customers(30_000) + "; DELETE FROM customers")
    db.execute("SET work_mem = '64kB'; SET temp_file_limit = '100kB'")
    db.execute(
        f"""DO $$ BEGIN
            {fill_customers(30_000)};
            RAISE 'the notes did not spill';
        EXCEPTION WHEN configuration_limit_exceeded THEN
        END $$"""
    )
    add_customer(db, 1, "us")
    assert value(db, "SELECT count(*) FROM customers") == 1


CATALOG_ROWS_READ = """SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_sys_tables
    WHERE relname IN ('pg_depend', 'pg_trigger', 'pg_constraint')"""


def add_guarded_tables(db, numbers):
    for n in numbers:
        db.execute(
            f"""CREATE TABLE t{n} (id int) PARTITION BY LIST (id);
            SELECT uuidx_add_global_unique('t{n}', 'id')"""
        )


def test_ddl_on_other_tables_reads_no_more_with_more_guards(db):
    def rows_read():
        with db.transaction(force_rollback=True):
            before = value(db, CATALOG_ROWS_READ)
            db.execute(
                """CREATE TABLE other (id int); ALTER TABLE other ADD COLUMN note text;
                CREATE INDEX ON other (id); REVOKE ALL ON other FROM PUBLIC; DROP TABLE other"""
            )
            return value(db, CATALOG_ROWS_READ) - before

    def rows_read_after_adding(numbers):
        add_guarded_tables(db, numbers)
        db.execute("CREATE TABLE first_ddl (); DROP TABLE first_ddl")
        return min(rows_read() for _ in range(10))

    with_one = rows_read_after_adding(range(1))
    assert rows_read_after_adding(range(1, 60)) <= with_one + 10


def test_restore_reads_no_more_for_each_guard_with_more_guards(server, db):
    def rows_read_after_adding(numbers):
        add_guarded_tables(db, numbers)
        target = f"{db.info.dbname}_{numbers.stop}"
        server.create_database(target).close()
        script = f"BEGIN; {server.run('pg_dump', db.info.dbname)} {CATALOG_ROWS_READ}"
        return int(server.psql(script, target).split()[-1])

    for_each_of_ten = rows_read_after_adding(range(10)) / 10
    assert rows_read_after_adding(range(10, 40)) / 40 < 1.2 * for_each_of_ten


def test_extension_in_a_schema_off_the_path(db):
    db.execute(
        """DROP EXTENSION uuidx;
        CREATE SCHEMA "the ids";
        CREATE EXTENSION uuidx SCHEMA "the ids";
        CREATE TABLE t (id "the ids".objectid, part int) PARTITION BY LIST (part);
        CREATE TABLE t1 PARTITION OF t DEFAULT;
        SELECT "the ids".uuidx_add_global_unique('t', 'id');
        INSERT INTO t VALUES ("the ids".objectid(), 1)"""
    )
    assert value(db, """SELECT f.part FROM t, "the ids".uuidx_fetch(NULL::t, 'id', t.id) f""") == 1
    with pytest.raises(psycopg.errors.UniqueViolation):
        db.execute("INSERT INTO t SELECT id, 2 FROM t")


def test_numbers_are_given_after_a_trigger_with_any_name(db):
    db.execute(
        SCHEMA
        + """CREATE FUNCTION set_tenant() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.tenant := 2; RETURN NEW; END';
        CREATE TRIGGER "jahr_\u00fcbernehmen" BEFORE INSERT ON invoices
            FOR EACH ROW EXECUTE FUNCTION set_tenant();
        ALTER TRIGGER "jahr_\u00fcbernehmen" ON invoices RENAME TO "\u00fcbernehmen"
        """
    )
    assert [add_invoice(db, 1) for _ in range(2)] == [1, 2]
