"""What the regression tests of the guards cannot show: other storage, other platforms, memory."""

from pathlib import Path

import psycopg
import pytest

from guards import ROWS, SCHEMA, add_customer, add_invoice, check_customers, check_invoices
from pgserver import value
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


def test_same_results_without_the_direct_insert(server, db, tmp_path):
    """A registry that is not known to be a heap is written through SQL alone."""
    db.execute("CREATE ACCESS METHOD not_heap TYPE TABLE HANDLER heap_tableam_handler")
    db.execute(f"ALTER DATABASE {db.info.dbname} SET default_table_access_method = not_heap")
    files = [path.stem for path in sorted(ROOT.glob("sql/global_unique*.sql"))]
    specs = [path.stem for path in sorted(ROOT.glob("test/specs/global_unique*.spec"))]
    run_suites(server, db, tmp_path, files, specs)


@pytest.mark.parametrize(("storage", "through_sql"), [("heap", False), ("not_heap", True)])
def test_storage_decides_how_claims_are_inserted(db, storage, through_sql):
    db.execute("CREATE ACCESS METHOD not_heap TYPE TABLE HANDLER heap_tableam_handler")
    db.execute(f"SET default_table_access_method = {storage}; {SCHEMA}")
    db.execute("ALTER TABLE customers_id_registry ADD CONSTRAINT tripwire CHECK (false)")
    try:
        add_customer(db, 1, "eu")
    except psycopg.errors.CheckViolation:
        assert through_sql
    else:
        assert not through_sql


def test_ddl_without_guards_does_not_load_the_library(server, db):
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


def test_large_statement_stays_within_a_few_work_mem(server, db):
    """The second index sends the ids by way of a file. Kept in memory, they would take 30 MB."""
    db.execute(SCHEMA)
    db.execute("SET work_mem = '1MB'")
    db.execute(
        """CREATE FUNCTION memory() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE NOTICE '%', (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);
            RETURN NULL;
        END $$;
        CREATE TRIGGER memory AFTER INSERT ON customers_id_registry EXECUTE FUNCTION memory();
        CREATE INDEX ON customers_id_registry (uuidx_partition)"""
    )
    readings = []
    db.add_notice_handler(lambda notice: readings.append(int(notice.message_primary)))
    add_customer(db, 0, "eu")
    db.execute(
        "INSERT INTO customers SELECT uuid_v7(), 'eu' FROM (SELECT generate_series(1, 5e5)) g"
    )
    assert len(readings) > 100
    assert max(readings) - readings[0] < 4 * 2**20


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


def test_yugabyte_needs_no_event_trigger(yugabyte):
    assert value(yugabyte, "SELECT count(*) FROM pg_event_trigger") == 0
    check_customers(yugabyte)
    check_invoices(yugabyte)
    yugabyte.execute(
        """CREATE TABLE customers_asia (LIKE customers);
        INSERT INTO customers_asia VALUES (md5('asia')::uuid, 'asia');
        ALTER TABLE customers ATTACH PARTITION customers_asia DEFAULT;
        SELECT uuidx_verify_global_unique('customers', 'id')"""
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
