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


# With --enable-row-security, a restore lacks one of the settings that it otherwise begins with.
@pytest.mark.parametrize("option", ["--jobs=4", "--single-transaction", "--enable-row-security"])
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


def parallel_order(server, archive, choose):
    """The archive's list of contents, in an order that a parallel restore could take.

    Entries after the tables come in any order that their dependencies allow. An entry that depends
    on a table waits for that table's rows, and a partitioned table has none. choose() is given the
    descriptions of the entries that may come next, and returns one.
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
    described = {number: text for number, _, text, _ in entries}
    while waiting:
        ready = {described[n]: n for n, needs in waiting.items() if not needs & waiting.keys()}
        order.append(ready[choose(list(ready))])
        del waiting[order[-1]]
    return "".join(f"{number};\n" for number in order)


def restore_in_order(server, conn, tmp_path, choose, *options):
    archive, contents = tmp_path / "dump", tmp_path / "contents"
    dump(server, conn, "-Fc", *options, "-f", archive)
    contents.write_text(parallel_order(server, archive, choose))
    with database(server) as target:
        restore(server, target, "--use-list", contents, archive)
        check_promises(target)
        check_drop(target)


def restore_shuffled(server, conn, tmp_path, seed):
    rng = random.Random(seed)

    def choose(ready):
        # Rows tend to come late, which is the hard case.
        return rng.choices(ready, [1 if "TABLE DATA" in entry else 4 for entry in ready])[0]

    restore_in_order(server, conn, tmp_path, choose, *(["--inserts"] if seed % 2 else []))


@pytest.mark.parametrize("seed", range(6))
def test_any_order_that_a_parallel_restore_may_take(server, source, tmp_path, seed):
    restore_shuffled(server, source, tmp_path, seed)


def test_inserts_that_arrive_when_only_the_before_trigger_has(server, source, tmp_path):
    """That trigger gives the numbers, but it is an AFTER trigger that names their column."""
    last = ["TRIGGER public orders ~", r"TABLE DATA public orders_\d", "TRIGGER public orders [^~]"]
    arrived = []

    def turn(entry):
        return next((n for n, pattern in enumerate(last) if re.match(pattern, entry)), -1)

    def choose(ready):
        arrived.append(min(ready, key=turn))
        return arrived[-1]

    restore_in_order(server, source, tmp_path, choose, "--inserts")
    turns = [turn(entry) for entry in arrived if turn(entry) >= 0]
    assert turns == sorted(turns)
    assert set(turns) == {0, 1, 2}


def test_no_trace_of_a_deleted_value(server, target):
    """Neither of a key, nor of the partition key beside it."""
    target.execute(
        """CREATE TABLE users (email text, phone numeric, home text) PARTITION BY LIST (home);
        CREATE TABLE users_1 PARTITION OF users FOR VALUES IN ('kept');
        CREATE TABLE users_2 PARTITION OF users DEFAULT;
        SELECT uuidx_add_global_unique('users', 'email'), uuidx_add_global_unique('users', 'phone');
        INSERT INTO users VALUES ('deleted@example.com', 555010055501, 'kept'),
            ('dropped@example.com', 555019955501, 'arlington');
        DELETE FROM users_1;
        DROP TABLE users_2"""
    )
    assert value(target, "SELECT count(*) FROM users_email_registry") == 2
    script = dump(server, target)
    traces = ["example.com", "555010055501", "555019955501", "arlington"]
    assert [trace for trace in traces if trace in script or trace.encode().hex() in script] == []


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
