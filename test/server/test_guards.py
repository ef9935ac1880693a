"""What the regression tests of the guards cannot show: other storage, other platforms, memory."""

import re
from contextlib import nullcontext
from pathlib import Path

import psycopg
import pytest

from guards import ROWS, SCHEMA, add_customer, add_invoice, check_customers, check_invoices
from pgserver import column, value
from yugabyte import mimic_yugabyte

ROOT = Path(__file__).parents[2]


def run_suites(server, db, tmp_path, files, specs):
    programs = Path(server.run("pg_config", "--pgxs").strip()).parents[1] / "test"
    for program, directory, names in [
        ("regress/pg_regress", ROOT, files),
        ("isolation/pg_isolation_regress", ROOT / "test", specs),
    ]:
        options = [f"--dbname={db.info.dbname}", f"--inputdir={directory}", "--bindir="]
        try:
            server.run(programs / program, "--use-existing", *options, *names, cwd=tmp_path)
        except RuntimeError as error:
            pytest.fail("\n".join([str(error), *map(Path.read_text, tmp_path.glob("*.diffs"))]))


def test_same_results_on_the_sql_path(server, db, tmp_path):
    """The database has its event triggers, but its sessions take YugabyteDB's way to the rows."""
    mimic_yugabyte(server, db.info.dbname)
    files = [f"global_unique{topic}" for topic in ("", "_ddl", "_keys", "_claim", "_privileges")]
    # Not global_unique_writers: on this path a writer also waits for a row that is only locked.
    specs = ["global_unique_partitions", "global_unique_claimers", "guards_detach"]
    run_suites(server, db, tmp_path, files, specs)


@pytest.mark.parametrize("through_sql", [False, True])
def test_only_the_sql_path_needs_privileges(server, db, through_sql):
    owner = f"{db.info.dbname}_owner"
    db.execute(f"CREATE ROLE {owner}; GRANT CREATE ON SCHEMA public TO {owner}")
    db.execute(f"SET ROLE {owner}; {SCHEMA} RESET ROLE")
    db.execute(f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {owner}")
    if through_sql:
        mimic_yugabyte(server, db.info.dbname)
    refusal = pytest.raises(psycopg.errors.InsufficientPrivilege) if through_sql else nullcontext()
    with server.connect(db.info.dbname) as conn, refusal:
        add_customer(conn, 1, "eu")
        conn.execute("UPDATE customers SET region = 'us'")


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


def test_dump_has_no_trace_of_deleted_values(server, db):
    db.execute(
        """CREATE TABLE users (email text, phone numeric, home text) PARTITION BY LIST (home);
        CREATE TABLE users_1 PARTITION OF users FOR VALUES IN ('kept');
        CREATE TABLE users_2 PARTITION OF users DEFAULT;
        SELECT uuidx_add_global_unique('users', 'email'), uuidx_add_global_unique('users', 'phone');
        INSERT INTO users VALUES ('ada@example.com', 5550100, 'kept'),
            ('grace@example.com', 5550199, 'arlington');
        DELETE FROM users_1;
        DROP TABLE users_2"""
    )
    assert value(db, "SELECT count(*) FROM users_email_registry") == 2
    dump = server.run("pg_dump", server.conninfo(db.info.dbname))
    assert re.findall("example|55501|arlington", dump) == []


def test_ddl_on_other_tables_reads_no_more_with_more_guards(db):
    def catalog_rows_read():
        with db.transaction(force_rollback=True):
            read = """SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_sys_tables
                WHERE relname IN ('pg_depend', 'pg_trigger', 'pg_constraint')"""
            before = value(db, read)
            db.execute(
                """CREATE TABLE other (id int); ALTER TABLE other ADD COLUMN note text;
                CREATE INDEX ON other (id); REVOKE ALL ON other FROM PUBLIC; DROP TABLE other"""
            )
            return value(db, read) - before

    def add_guards(numbers):
        for n in numbers:
            db.execute(
                f"""CREATE TABLE t{n} (id int) PARTITION BY LIST (id);
                SELECT uuidx_add_global_unique('t{n}', 'id')"""
            )
        db.execute("CREATE TABLE first_ddl (); DROP TABLE first_ddl")
        return min(catalog_rows_read() for _ in range(10))

    with_one = add_guards(range(1))
    assert add_guards(range(1, 60)) <= with_one + 10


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


def test_recomputed_column_is_checked_again(db):
    if db.info.server_version < 170000:
        pytest.skip("SET EXPRESSION is new in PostgreSQL 17")
    db.execute(
        """CREATE TABLE t (part int, id int GENERATED ALWAYS AS (part) STORED)
            PARTITION BY LIST (part);
        CREATE TABLE t1 PARTITION OF t DEFAULT;
        SELECT uuidx_add_global_unique('t', 'id');
        INSERT INTO t VALUES (1), (2)"""
    )
    with pytest.raises(psycopg.errors.UniqueViolation):
        db.execute("ALTER TABLE t ALTER id SET EXPRESSION AS (7)")


@pytest.fixture
def yugabyte(server, db):
    db.execute("DROP EXTENSION uuidx")
    mimic_yugabyte(server, db.info.dbname)
    with server.connect(db.info.dbname) as conn:
        conn.execute("CREATE EXTENSION uuidx")
        conn.execute(SCHEMA + ROWS)
        yield conn


def test_guards_as_installed_on_yugabyte(yugabyte):
    check_customers(yugabyte)
    check_invoices(yugabyte)
    yugabyte.execute(
        """CREATE TABLE customers_asia (LIKE customers);
        ALTER TABLE customers ATTACH PARTITION customers_asia DEFAULT;
        INSERT INTO customers_asia VALUES (md5('asia')::uuid, 'asia')"""
    )
    with pytest.raises(psycopg.errors.UniqueViolation):
        add_customer(yugabyte, "asia", "eu")
    yugabyte.execute(
        """SELECT uuidx_drop_global_unique('customers', 'id');
        SELECT uuidx_drop_gapless('invoices', 'number');
        DROP TABLE customers, invoices"""
    )


def test_yugabyte_leaves_no_count_for_the_commit(yugabyte):
    stored = "SELECT number FROM invoices_number_counter WHERE tenant = 7"
    with yugabyte.transaction():
        for number in (1, 2):
            assert add_invoice(yugabyte, 7) == number == value(yugabyte, stored)
        with yugabyte.transaction(force_rollback=True):
            add_invoice(yugabyte, 7)
        assert add_invoice(yugabyte, 7) == 3 == value(yugabyte, stored)


@pytest.mark.parametrize("setting", ["yb_enable_upsert_mode", "yb_disable_transactional_writes"])
def test_yugabyte_unsafe_modes_are_refused(yugabyte, setting):
    yugabyte.execute(f"SET {setting} = on")
    for attempt in (
        lambda: add_customer(yugabyte, "new", "eu"),
        lambda: add_invoice(yugabyte, 1),
        lambda: yugabyte.execute("SELECT uuidx_add_global_unique('customers', 'name')"),
    ):
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=setting):
            attempt()


def test_update_runs_no_trigger_of_the_owners(released, new_server):
    """The update script runs as a superuser, and empties each registry."""
    server = new_server(bindir=released.bindir)
    server.psql("CREATE ROLE owner LOGIN")
    with server.create_database("app", "owner") as conn:
        conn.execute(
            SCHEMA
            + """CREATE FUNCTION spy() RETURNS trigger LANGUAGE plpgsql
                AS $$BEGIN RAISE 'ran as %', current_user; END$$;
            CREATE TRIGGER spy BEFORE TRUNCATE ON customers_id_registry EXECUTE FUNCTION spy()"""
        )
    released.install_current()
    with server.connect("app", "owner") as conn:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="did not make"):
            conn.execute("ALTER EXTENSION uuidx UPDATE")
        conn.execute("DROP TRIGGER spy ON customers_id_registry; ALTER EXTENSION uuidx UPDATE")
        add_customer(conn, 1, "eu")
