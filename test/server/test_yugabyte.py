"""The branches for YugabyteDB, as far as PostgreSQL can reach them. See yugabyte.py."""

from pathlib import Path

import psycopg
import pytest

from guards import ROWS, SCHEMA, add_customer, add_invoice, check_customers
from pgserver import Server, value
from yugabyte import mimic_yugabyte

UNSAFE_SETTINGS = ["yb_enable_upsert_mode", "yb_disable_transactional_writes"]


def test_stock_build_refuses_to_load(monkeypatch, new_server):
    monkeypatch.setenv("YB_ENABLED_IN_POSTGRES", "1")
    conn = new_server().connect()
    for _ in range(2):
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="not for YugabyteDB"):
            conn.execute("CREATE EXTENSION uuidx")


@pytest.mark.parametrize("setting", UNSAFE_SETTINGS)
def test_session_cannot_pass_for_yugabyte(db, setting):
    with pytest.raises(psycopg.errors.UndefinedObject):
        db.execute(f"SET {setting} = on")


def test_node_number_must_be_set(new_server):
    server = new_server()
    server.create_database("app").close()
    mimic_yugabyte(server, "app")

    conn = server.connect("app")
    assert value(conn, "SELECT uuid_v7() < gen_random_ulid() AND objectid() IS NOT NULL")
    for generator in ("snowflake", "unique_rowid", "unordered_unique_rowid"):
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="ysql_pg_conf_csv"):
            conn.execute(f"SELECT {generator}()")

    server.configure({"uuidx.node_id": 3})
    server.reload()
    assert server.psql("SELECT unique_rowid() & 1023", "app") == "3\n"


@pytest.fixture(scope="module")
def node():
    with Server({"uuidx.node_id": 1}) as server:
        server.create_database("app").close()
        mimic_yugabyte(server, "app")
        yield server


@pytest.mark.parametrize("setting", UNSAFE_SETTINGS)
def test_leases_refuse_unsafe_writes(node, setting):
    calls = ["snowflake_lease_node('a', '1 min')", "snowflake_release_node('a')"]
    with node.connect("app") as conn:
        for call in calls:
            conn.execute(f"SET {setting} = on")
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=setting):
                conn.execute(f"SELECT {call}")
            conn.execute(f"RESET {setting}")
            assert value(conn, f"SELECT {call}")


def test_installcheck_subset_passes_through_these_branches(new_server, tmp_path):
    server = new_server({"uuidx.node_id": 1})
    mimic_yugabyte(server)
    options = f"EXTRA_REGRESS_OPTS=--outputdir={tmp_path}"
    assert "tests passed" in server.run(
        "make", "-C", Path(__file__).parents[2], "installcheck-yugabyte", options
    )


@pytest.fixture(scope="module")
def cluster():
    """A server on which uuidx is also installed as on YugabyteDB."""
    with Server({"uuidx.node_id": 1}) as server:
        mimic_yugabyte(server)
        server.create_database("app").close()
        yield server


@pytest.fixture(scope="module")
def lsm_database(cluster):
    """A database that takes a type's order from its operator class for lsm, as YugabyteDB does.

    PostgreSQL always asks for the default class for btree. So our btree classes stop being the
    default, and those that the install script made for lsm are moved to btree.
    """
    cluster.psql("CREATE DATABASE lsm")
    with cluster.connect("lsm") as conn:
        conn.execute("CREATE ACCESS METHOD lsm TYPE INDEX HANDLER bthandler")
        conn.execute("CREATE EXTENSION uuidx")
        btree = value(conn, "SELECT oid FROM pg_am WHERE amname = 'btree'")
        lsm = value(conn, "SELECT oid FROM pg_am WHERE amname = 'lsm'")
        conn.execute(
            f"""UPDATE pg_opclass SET opcdefault = false
            WHERE opcmethod = {btree} AND opcname IN ('ulid_ops', 'objectid_ops');
            UPDATE pg_opclass SET opcmethod = {btree}, opcname = opcname || '_lsm'
            WHERE opcmethod = {lsm};
            UPDATE pg_opfamily SET opfmethod = {btree}, opfname = opfname || '_lsm'
            WHERE opfmethod = {lsm};
            UPDATE pg_amop SET amopmethod = {btree} WHERE amopmethod = {lsm}"""
        )
    return "lsm"


@pytest.mark.parametrize("kind", ["ulid", "objectid"])
def test_our_types_sort_and_filter_by_their_lsm_classes(cluster, lsm_database, kind):
    with cluster.connect(lsm_database) as conn, conn.transaction(force_rollback=True):
        conn.execute(
            f"""CREATE TABLE days AS
            SELECT n, {kind}_min(timestamptz '2024-01-01 00:00Z' + n * interval '24 hours') AS id
            FROM unnest(ARRAY[2, 4, 1, 3, 4]) AS n"""
        )
        assert value(conn, "SELECT array_agg(n ORDER BY id) FROM days") == [1, 2, 3, 4, 4]
        assert value(conn, "SELECT count(DISTINCT id) FROM days") == 4
        for time in ("id", f"{kind}_time(id)"):
            early = f"{time} < timestamptz '2024-01-04 00:00Z'"
            assert value(conn, f"SELECT array_agg(n ORDER BY n) FROM days WHERE {early}") == [1, 2]


@pytest.fixture
def shop(cluster):
    """A table with each kind of guard, in a transaction that is rolled back."""
    with cluster.connect("app") as conn, conn.transaction(force_rollback=True):
        conn.execute(SCHEMA)
        yield conn


def test_gapless_numbers_survive_a_silent_retry(shop):
    """After a conflict YugabyteDB undoes the statement, calls no callback, and runs it again."""
    assert add_invoice(shop, 1) == 1
    shop.execute(
        """DELETE FROM invoices;
        ALTER TABLE invoices_number_counter DISABLE TRIGGER discard;
        DELETE FROM invoices_number_counter;
        ALTER TABLE invoices_number_counter ENABLE ALWAYS TRIGGER discard"""
    )
    assert [add_invoice(shop, 1), add_invoice(shop, 1)] == [1, 2]


@pytest.mark.parametrize(
    "command",
    [
        "ALTER TABLE customers ATTACH PARTITION filled DEFAULT",
        "ALTER TABLE customers ATTACH PARTITION above_filled DEFAULT",
        "ALTER TABLE customers DISABLE TRIGGER ALL",
        "ALTER TABLE customers_eu DISABLE TRIGGER USER",
        "ALTER TABLE invoices DISABLE TRIGGER invoices_number_gapless_insert",
        "ALTER TABLE invoices ENABLE REPLICA TRIGGER invoices_number_gapless_insert",
    ],
)
def test_ddl_that_lets_rows_in_unchecked_is_refused(shop, command):
    shop.execute(
        """CREATE TABLE filled (LIKE customers);
        CREATE TABLE above_filled (LIKE customers) PARTITION BY LIST (name);
        CREATE TABLE below PARTITION OF above_filled DEFAULT;
        INSERT INTO filled VALUES (uuid_v7(), 'asia');
        INSERT INTO above_filled TABLE filled"""
    )
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="Drop the guard"):
        shop.execute(command)


def test_other_ddl_is_allowed(shop):
    shop.execute(
        """CREATE TABLE empty (LIKE customers);
        ALTER TABLE customers ATTACH PARTITION empty DEFAULT;
        CREATE TRIGGER own BEFORE UPDATE ON invoices
            FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
        ALTER TABLE invoices DISABLE TRIGGER own;
        ALTER TABLE invoices RENAME tenant TO shop;
        ALTER TABLE IF EXISTS missing DISABLE TRIGGER ALL;

        CREATE TABLE unguarded (n int) PARTITION BY LIST (n);
        CREATE TABLE filled AS SELECT 1 AS n;
        ALTER TABLE unguarded ATTACH PARTITION filled DEFAULT;
        ALTER TABLE unguarded DISABLE TRIGGER ALL"""
    )
    add_customer(shop, 1, "asia")
    with pytest.raises(psycopg.errors.UniqueViolation):
        add_customer(shop, 1, "eu")


@pytest.mark.parametrize(
    "call",
    [
        "CALL uuidx_add_global_unique_concurrently('customers', 'name')",
        "SELECT uuidx_add_foreign_key('invoices', 'tenant', 'customers', 'id')",
        "SELECT uuid_v7_horizon()",
    ],
)
def test_what_cannot_keep_its_promise_is_refused(shop, call):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        shop.execute(call)


def test_restored_guard_refuses_writes_until_it_is_rebuilt(cluster):
    with cluster.create_database("original") as conn:
        conn.execute(SCHEMA + ROWS)
        conn.execute("CREATE DATABASE restored")
    cluster.run(
        "psql", "-Xv", "ON_ERROR_STOP=1", "restored", stdin=cluster.run("pg_dump", "original")
    )

    with cluster.connect("restored") as conn:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
            add_customer(conn, 1, "eu")
        conn.execute(
            "SELECT uuidx_internal.rebuild_guard(relation, label) FROM uuidx_internal.guards"
        )
        check_customers(conn)
        assert add_invoice(conn, 1) == 11
