"""The guards on the SQL path, which YugabyteDB takes. See yugabyte.py.

The matrix and the stress tests have cases on this path too.
"""

import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from psycopg import errors

from guards import (
    GUARD,
    ROWS,
    SCHEMA,
    add_customer,
    add_invoice,
    check_customers,
    check_invoices,
    create_table,
)
from pgserver import value
from races import sessions
from yugabyte import mimic_yugabyte

ROOT = Path(__file__).parents[2]

# The regression files, statements and permutations that cannot hold on this path.
LEFT_OUT = {
    # The concurrent form is refused, which test_yugabyte.py checks.
    "global_unique_concurrently",
    # The ledger's owner needs privileges. See test_only_the_sql_path_needs_privileges.
    "REVOKE UPDATE, DELETE, TRUNCATE ON ALL TABLES IN SCHEMA books FROM regress_gl_owner;",
    # SQL can wait for a row only by locking it. So a writer also waits for one who has just locked
    # the row, gets PostgreSQL's 40001 if the row moves, and cannot tell whether it is waited for.
    "a_lock b_insert_live a_commit rows",
    "a_touch b_insert_live a_move a_commit rows",
    "shut a_delete b_insert_live a_insert_where_b_did(b_insert_live) open a_commit rows",
    # Above READ COMMITTED, the second writer of a key or a series gets 40001, as the manual says.
    "b_repeatable a_insert_new b_insert_new a_commit b_commit rows",
    "b_snapshot a_old_series b_old_series a_commit b_commit",
    "b_snapshot a_return b_return a_commit b_end",
    # A purge waits for a writer. See test_purge_keeps_a_claim_that_a_writer_takes_unchanged.
    "a_insert_stale a_insert_new a_move b_purge a_commit b_insert_stale rows",
}


def names_in(directory):
    names = sorted(path.stem for path in (ROOT / directory).iterdir())
    return [n for n in names if re.match("guards|global_unique|gapless", n) and n not in LEFT_OUT]


def kept_lines(path):
    lines = (ROOT / path).read_text().splitlines()
    return [line for line in lines if line.removeprefix("permutation ") not in LEFT_OUT]


@pytest.fixture(scope="module")
def suite_database(server):
    """It has PostgreSQL's event triggers, but its sessions take YugabyteDB's way to the rows."""
    server.create_database("sql_path").close()
    mimic_yugabyte(server, "sql_path")
    return "sql_path"


@pytest.mark.parametrize("name", names_in("sql"))
def test_regression_file(server, suite_database, name):
    script = "\n".join(kept_lines(f"sql/{name}.sql"))
    output = server.run("sh", "-c", f"psql -Xaq {suite_database} 2>&1", stdin=script)
    assert output.splitlines() == kept_lines(f"expected/{name}.out")


@pytest.mark.parametrize("name", names_in("test/specs"))
def test_isolation_spec(server, suite_database, name):
    def permutations(output):
        return [text.strip() for text in output.split("starting permutation: ")[1:]]

    pgxs = Path(server.run("pg_config", "--pgxs").strip())
    tester = pgxs.parents[1] / "test/isolation/isolationtester"
    spec = "\n".join(kept_lines(f"test/specs/{name}.spec"))
    results = permutations(server.run(tester, f"dbname={suite_database}", stdin=spec))
    expected = permutations((ROOT / f"test/expected/{name}.out").read_text())
    assert len(results) == spec.count("\npermutation ")
    assert [result for result in results if result not in expected] == []


def test_purge_keeps_a_claim_that_a_writer_takes_unchanged(server, db):
    create_table(db)
    db.execute(f"{GUARD}; INSERT INTO t VALUES (1, 1); DELETE FROM t")
    mimic_yugabyte(server, db.info.dbname)
    with sessions(server, db, 2) as (writer, purger):
        with writer.transaction():
            writer.execute("INSERT INTO t VALUES (1, 1)")
            purge = purger.start("SELECT uuidx_verify_global_unique('t', 'id')", blocked_by=writer)
        purge.result()
        with pytest.raises(errors.UniqueViolation):
            writer.execute("INSERT INTO t VALUES (1, 2)")


@pytest.mark.parametrize("through_sql", [False, True])
def test_only_the_sql_path_needs_privileges(server, db, through_sql):
    owner = f"{db.info.dbname}_owner"
    db.execute(f"CREATE ROLE {owner}; GRANT CREATE ON SCHEMA public TO {owner}")
    db.execute(f"SET ROLE {owner}; {SCHEMA} RESET ROLE")
    db.execute(f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {owner}")
    if through_sql:
        mimic_yugabyte(server, db.info.dbname)
    refusal = pytest.raises(errors.InsufficientPrivilege) if through_sql else nullcontext()
    with server.connect(db.info.dbname) as conn, refusal:
        add_customer(conn, 1, "eu")
        conn.execute("UPDATE customers SET region = 'us'")


@pytest.fixture
def yugabyte(server, db):
    """A session in a database where uuidx has also been installed as on YugabyteDB."""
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
    with pytest.raises(errors.UniqueViolation):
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
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match=setting):
            attempt()
