"""Guards through dump and restore, pg_upgrade and a crash, for an owner who is no superuser."""

import random
import re

import psycopg
import pytest
from psycopg import errors

from pgserver import value
from shop import (
    OWNER,
    ROWS,
    SCHEMA,
    TABLE_NAMES,
    check_drop,
    check_promises,
    database,
    private_tables,
)

SHOP_TABLES = [f"--table={table}" for table in TABLE_NAMES]


@pytest.fixture(scope="module")
def source(server):
    with database(server, SCHEMA + ROWS) as conn:
        yield conn


@pytest.fixture
def target(server):
    with database(server) as conn:
        yield conn


def dump(server, conn, *options):
    return server.run("pg_dump", *options, server.conninfo(conn.info.dbname, OWNER))


def load(server, target, script, user=OWNER):
    server.psql(script, target.info.dbname, user)


def restore(server, target, *options):
    server.run("pg_restore", "-e", "-d", server.conninfo(target.info.dbname, OWNER), *options)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--inserts"],
        ["--load-via-partition-root"],
        ["--no-owner", "--no-privileges", "--quote-all-identifiers"],
        ["--use-set-session-authorization"],
        ["--exclude-table-data=*_registry"],
    ],
    ids=" ".join,
)
def test_plain(server, source, target, options):
    user = "postgres" if "--use-set-session-authorization" in options else OWNER
    load(server, target, dump(server, source, *options), user)
    check_promises(target)
    check_drop(target)


def test_dump_of_a_restored_database_is_the_same(server, source, target):
    def schema(conn):
        return re.sub(
            r"\\(un)?restrict .*|uuidx_stamp_\d+", "", dump(server, conn, "--schema-only")
        )

    load(server, target, dump(server, source))
    assert schema(target) == schema(source)


@pytest.mark.parametrize("option", ["--jobs=4", "--single-transaction"])
def test_archive_and_then_over_itself(server, source, target, tmp_path, option):
    dump(server, source, "-Fd", "-f", tmp_path / "dump")
    for clean in ([], ["--clean"], ["--clean", "--if-exists"]):
        restore(server, target, option, *clean, tmp_path / "dump")
        check_promises(target)
    check_drop(target)


def test_section_by_section(server, source, target):
    for section in ("pre-data", "data", "post-data"):
        load(server, target, dump(server, source, f"--section={section}"))
    check_promises(target)


def test_schema_only(server, source, target):
    load(server, target, dump(server, source, "--schema-only"))
    target.execute(ROWS)
    check_promises(target)


def test_pg_dumpall(new_server):
    old, new = new_server(), new_server()
    with database(old, SCHEMA + ROWS) as conn:
        name = conn.info.dbname
    new.psql(old.run("pg_dumpall").replace("CREATE ROLE postgres;", ""))
    check_promises(new.connect(name, OWNER))


def test_owner_has_the_schema_by_a_grant(server, target):
    """A dump gives the grants last, so the owner can't use the schema while the guards arrive."""
    with database(server) as conn:
        grant = f"CREATE SCHEMA app; GRANT USAGE, CREATE ON SCHEMA app TO {OWNER}"
        server.psql(grant, conn.info.dbname)
        conn.execute("SET search_path = app, public;" + SCHEMA + ROWS)
        load(server, target, server.run("pg_dump", conn.info.dbname), "postgres")
    target.execute("SET search_path = app, public")
    check_promises(target)


def test_tables_without_their_private_tables(server, source, target):
    load(server, target, dump(server, source, *SHOP_TABLES))
    check_promises(target, remembers_deleted=False)
    check_drop(target)


def test_tables_beside_their_own_older_copies(server, source, target):
    load(server, target, dump(server, source))
    target.execute("ALTER SCHEMA public RENAME TO old; CREATE SCHEMA public")
    target.execute("SET search_path = public, old")
    load(server, target, dump(server, source, *SHOP_TABLES))
    target.execute("DROP TABLE old.customers, old.orders, old.items, old.invoices, old.receipts")
    check_promises(target, remembers_deleted=False)
    check_drop(target)


def test_one_table_over_itself(server, source, target):
    load(server, target, dump(server, source))
    load(server, target, dump(server, source, "--clean", "--table=items"))
    check_promises(target)


def test_referenced_table_alone(server, source, target):
    load(server, target, dump(server, source, "--table=customers*"))
    with pytest.raises(errors.UniqueViolation):
        target.execute("INSERT INTO customers VALUES (md5('1')::uuid, 'eu')")
    target.execute("DELETE FROM customers WHERE region = 'eu'; TRUNCATE customers")


def test_archived_partition_comes_back(server, target):
    target.execute(SCHEMA + ROWS)
    target.execute(
        """CREATE TABLE orders_2025 PARTITION OF orders FOR VALUES FROM (2025) TO (2026);
        UPDATE orders SET year = 2025 WHERE id BETWEEN 30 AND 40"""
    )
    archive = dump(server, target, "--table=orders_2025")
    target.execute("DROP TABLE orders_2025")
    load(server, target, archive)
    check_promises(target)


@pytest.mark.parametrize("options", [[], ["--inserts"]], ids=" ".join)
def test_data_only_with_triggers_disabled(server, source, target, options):
    target.execute(SCHEMA)
    script = dump(server, source, "--data-only", "--disable-triggers", *options)
    load(server, target, script, "postgres")
    check_promises(target)


def test_data_only_by_the_owner(server, source, target):
    """As the manual says, the foreign keys are added afterwards."""
    foreign_keys = SCHEMA.index("SELECT uuidx_add_foreign_key")
    target.execute(SCHEMA[:foreign_keys])
    load(server, target, dump(server, source, "--data-only"))
    target.execute(SCHEMA[foreign_keys:])
    check_promises(target)


def test_data_only_into_a_table_that_has_one_of_the_ids(server, source, target):
    target.execute(SCHEMA + "INSERT INTO customers VALUES (md5('1')::uuid, 'eu')")
    script = dump(server, source, "--data-only", "--disable-triggers", "--table=customers_??")
    with pytest.raises(RuntimeError, match="not globally unique"):
        load(server, target, script, "postgres")


@pytest.mark.parametrize(
    "options", [[], ["--load-via-partition-root"], ["--inserts"]], ids=" ".join
)
def test_parallel_restore(server, source, target, tmp_path, options):
    dump(server, source, "-Fc", *options, "-f", tmp_path / "dump")
    restore(server, target, "--jobs=8", tmp_path / "dump")
    check_promises(target)


def shuffled_contents(server, archive, seed):
    """The archive's list of contents, in an order that a parallel restore could take.

    Entries after the tables come in any order that their dependencies allow. An entry that depends
    on a table waits for that table's rows, and a partitioned table has none.
    """
    listing = server.run("pg_restore", "--list", "--verbose", archive)
    late = server.run("pg_restore", "--list", "--section=data", "--section=post-data", archive)
    entry = r"^(\d+); \d+ (\d+) (.*)\n(?:;\s*depends on:(.*))?"
    entries = re.findall(entry, listing, re.MULTILINE)
    tables = {oid: number for number, oid, text, _ in entries if re.match("TABLE [a-z]", text)}
    rows = {tables.get(oid): n for n, oid, text, _ in entries if text.startswith("TABLE DATA")}
    waiting = {
        number: {rows.get(other, other) for other in needs.split()} - {number}
        for number, _, _, needs in entries
        if f"\n{number};" in late
    }
    order = [number for number, *_ in entries if number not in waiting]
    rng = random.Random(seed)
    while waiting:
        ready = [number for number, needs in waiting.items() if not needs & waiting.keys()]
        # Rows tend to come late, which is the hard case.
        weights = [1 if number in rows.values() else 4 for number in ready]
        order += rng.choices(ready, weights)
        del waiting[order[-1]]
    return "".join(f"{number};\n" for number in order)


def restore_shuffled(server, conn, tmp_path, seed):
    archive, contents = tmp_path / "dump", tmp_path / "contents"
    dump(server, conn, "-Fc", *(["--inserts"] if seed % 2 else []), "-f", archive)
    contents.write_text(shuffled_contents(server, archive, seed))
    with database(server) as target:
        restore(server, target, "--use-list", contents, archive)
        check_promises(target)
        check_drop(target)


@pytest.mark.parametrize("seed", range(6))
def test_any_order_that_a_parallel_restore_may_take(server, source, tmp_path, seed):
    restore_shuffled(server, source, tmp_path, seed)


def test_no_trace_of_a_deleted_value(server, target):
    target.execute(SCHEMA + ROWS)
    target.execute(
        """SELECT uuidx_add_global_unique('customers', 'email');
        CREATE TABLE customers_asia PARTITION OF customers FOR VALUES IN ('asia');
        INSERT INTO customers VALUES (uuid_v7(), 'eu', 'deleted@example.com'),
            (uuid_v7(), 'asia', 'dropped@example.com');
        DELETE FROM customers WHERE email = 'deleted@example.com';
        DROP TABLE customers_asia"""
    )
    script = dump(server, target)
    assert "99@example.com" in script
    for address in ("deleted@", "dropped@"):
        assert address not in script
        assert address.encode().hex() not in script


def test_pg_upgrade(new_server, tmp_path):
    """pg_upgrade runs no event trigger, so each copy shows what one first command finds."""
    old, new = new_server(), new_server()
    with database(old, SCHEMA + ROWS) as conn:
        names = [conn.info.dbname]
    for _ in range(3):
        with database(old, template=names[0]) as conn:
            names.append(conn.info.dbname)
    new.upgrade_from(old)
    written, dropped, damaged, dumped = (new.connect(name, OWNER) for name in names)

    check_promises(written)
    check_drop(dropped)
    for table in ["orders_2026", *private_tables(damaged)]:
        with pytest.raises(errors.DependentObjectsStillExist):
            damaged.execute(f"DROP TABLE {table}")
    for seed in range(4):
        restore_shuffled(new, dumped, tmp_path, seed)


def test_crash_with_open_and_prepared_transactions(new_server):
    server = new_server({"max_prepared_transactions": 2})
    with database(server, SCHEMA + ROWS) as conn:
        name = conn.info.dbname
    prepared, lost, flusher = (server.connect(name, OWNER) for _ in range(3))
    prepared.execute(
        """BEGIN;
        INSERT INTO customers VALUES (md5('prepared')::uuid, 'eu', 'prepared@example.com');
        INSERT INTO invoices VALUES (2), (2), (2);
        INSERT INTO items VALUES (100, 33);
        PREPARE TRANSACTION 'waiting'"""
    )
    lost.execute(
        """BEGIN;
        INSERT INTO customers VALUES (md5('100')::uuid, 'eu');
        INSERT INTO invoices VALUES (0)"""
    )
    flusher.execute("INSERT INTO invoices VALUES (3)")
    server.crash()
    server.start()

    conn = server.connect(name, OWNER)
    rivals = {
        "INSERT INTO customers VALUES (md5('prepared')::uuid, 'us')": errors.UniqueViolation,
        "DELETE FROM orders WHERE id = 33": errors.ForeignKeyViolation,
    }
    conn.execute("SET lock_timeout = '50ms'")
    for statement in [*rivals, "INSERT INTO invoices VALUES (2)"]:
        with pytest.raises(psycopg.errors.LockNotAvailable):
            conn.execute(statement)
    conn.execute("RESET lock_timeout")
    conn.execute("COMMIT PREPARED 'waiting'")
    for statement, error in rivals.items():
        with pytest.raises(error):
            conn.execute(statement)
    assert value(conn, "INSERT INTO invoices VALUES (2) RETURNING number") == 4
    check_promises(conn)
