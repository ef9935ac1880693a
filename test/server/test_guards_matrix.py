"""What a DBA, a framework or another role does to guarded tables, and the promises after it.

Whatever is done, a guard keeps its promise or the command is refused. It never weakens in silence.
Dumps, replication and the update from 0.1.0 have files of their own, with the same shop.
"""

from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from psycopg import errors

from pgserver import column, value
from races import run_beside_writers
from shop import (
    OWNER,
    PROMISES,
    ROWS,
    SCHEMA,
    TABLE_NAMES,
    Prober,
    check_drop,
    check_promises,
    database,
    is_refusal,
    private_tables,
    references_hold,
)
from yugabyte import mimic_yugabyte


@pytest.fixture(scope="module")
def template(server):
    with database(server, SCHEMA + ROWS) as conn:
        server.psql(
            f"CREATE ROLE shop_clerk LOGIN; CREATE ROLE shop_heir; GRANT shop_heir TO {OWNER}"
        )
        conn.execute("GRANT ALL ON SCHEMA public TO shop_heir")
        return conn.info.dbname


@pytest.fixture
def shop(server, template):
    with database(server, template=template) as conn:
        yield conn
        name = conn.info.dbname
    server.psql(f"DROP DATABASE {name} WITH (FORCE)")


def check_in_both_sessions(server, shop, **options):
    """The session that ran a command may have stale caches, and a new session has none."""
    check_promises(shop, **options)
    with server.connect(shop.info.dbname, OWNER) as fresh:
        check_promises(fresh, **options)


def for_each_table(command):
    return [command.format(table) for table in TABLE_NAMES]


def for_each_leaf(command):
    return [command.format(table) for table in TABLE_NAMES if table not in ("customers", "orders")]


def since(version, *commands):
    """Commands that PostgreSQL has from that major version on."""
    return [version, *commands]


DETACH = "ALTER TABLE orders DETACH PARTITION orders_2028"
ATTACH = "ALTER TABLE orders ATTACH PARTITION orders_2028 FOR VALUES FROM (2028) TO (2029)"
NEW_YEAR = [
    "CREATE TABLE orders_2028 PARTITION OF orders FOR VALUES FROM (2028) TO (2029)",
    "UPDATE orders SET year = 2028 WHERE id BETWEEN 30 AND 40",
]

# Each of these must work. The owner runs the commands one by one.
ORDINARY = {
    "nothing": [],
    "vacuum": ["VACUUM (FREEZE, ANALYZE)"],
    "vacuum full": ["VACUUM FULL customers, orders, items, invoices, receipts"],
    "cluster": [
        "CLUSTER orders_2026 USING orders_2026_pkey",
        "CLUSTER invoices USING invoices_pkey",
    ],
    "reindex": ["REINDEX SCHEMA public", "REINDEX INDEX customers_email"],
    "reindex concurrently": [
        "REINDEX SCHEMA CONCURRENTLY public",
        "REINDEX INDEX CONCURRENTLY customers_email",
    ],
    "discard": ["DISCARD ALL"],
    "add and drop columns": [
        *(
            f"ALTER TABLE {t} ADD x float8 DEFAULT random()"
            for t in ("customers", "orders", "items")
        ),
        "ALTER TABLE customers DROP x",
        "ALTER TABLE orders DROP note",
    ],
    "change another column's type": [
        "ALTER TABLE orders ALTER note TYPE varchar(9)",
        "ALTER TABLE invoices ALTER note TYPE int USING 1",
    ],
    "column options": [
        "ALTER TABLE customers ALTER id SET DEFAULT uuid_v7()",
        "ALTER TABLE customers ALTER id SET STATISTICS 500, ALTER email SET STORAGE EXTERNAL",
        "ALTER TABLE items ALTER order_id SET NOT NULL",
        "COMMENT ON COLUMN orders.id IS 'the id'",
    ],
    "table options": [
        *for_each_leaf("ALTER TABLE {} SET (fillfactor = 70), SET TABLESPACE pg_default"),
        *for_each_table("ALTER TABLE {} REPLICA IDENTITY FULL"),
    ],
    "constraints": [
        "ALTER TABLE orders ADD CONSTRAINT positive CHECK (id >= 0) NOT VALID",
        "ALTER TABLE orders VALIDATE CONSTRAINT positive",
        "ALTER TABLE orders DROP CONSTRAINT positive, ADD UNIQUE (id, year)",
        "ALTER TABLE customers_eu DROP CONSTRAINT customers_eu_pkey",
    ],
    "indexes": [
        "CREATE INDEX CONCURRENTLY ON items (order_id)",
        "CREATE INDEX ON orders (id DESC) WHERE year > 2026",
        "CREATE INDEX ON orders USING hash (id)",
        "ALTER INDEX customers_email RENAME TO by_email",
    ],
    "copy the layout": [
        "CREATE TABLE copy (LIKE orders INCLUDING ALL)",
        "INSERT INTO copy SELECT * FROM orders",
        "DROP TABLE copy",
    ],
    "triggers of the user's": [
        "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
        "CREATE TRIGGER zzz BEFORE INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION pass()",
        "CREATE TRIGGER aaa AFTER INSERT ON customers FOR EACH ROW EXECUTE FUNCTION pass()",
        "ALTER TRIGGER zzz ON orders RENAME TO zzzz",
        "DROP TRIGGER aaa ON customers",
    ],
    "disable and enable triggers": [
        *for_each_table("ALTER TABLE {} DISABLE TRIGGER USER"),
        "UPDATE customers SET region = 'eu' WHERE id = md5('3')::uuid",
        *for_each_table("ALTER TABLE {} ENABLE TRIGGER USER"),
    ],
    "new partition": NEW_YEAR,
    "detach and attach": [*NEW_YEAR, DETACH, ATTACH],
    "detach concurrently": [*NEW_YEAR, DETACH + " CONCURRENTLY", ATTACH],
    "attach a table with other column numbers": [
        """CREATE TABLE orders_2028
            (gone int, note text, number int, buyer uuid, year int NOT NULL, id bigint NOT NULL)""",
        "ALTER TABLE orders_2028 DROP gone",
        """WITH moved AS (DELETE FROM orders WHERE id BETWEEN 30 AND 40 RETURNING *)
            INSERT INTO orders_2028 SELECT note, number, buyer, 2028, id FROM moved""",
        ATTACH,
        "UPDATE orders SET year = 2028 WHERE id BETWEEN 5 AND 9",
    ],
    "sub-partitions": [
        "CREATE TABLE later PARTITION OF orders DEFAULT PARTITION BY HASH (buyer)",
        "CREATE TABLE later_0 PARTITION OF later FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "UPDATE orders SET year = 2030 WHERE id BETWEEN 5 AND 9",
    ],
    "truncate and drop a partition": [
        NEW_YEAR[0],
        "TRUNCATE orders_2028",
        "DROP TABLE orders_2028",
    ],
    "drop the schema of a partition": [
        "CREATE SCHEMA archive",
        "CREATE TABLE archive.orders PARTITION OF orders FOR VALUES FROM (2000) TO (2026)",
        "DROP SCHEMA archive CASCADE",
    ],
    "set schema": [
        "CREATE SCHEMA elsewhere",
        *for_each_table("ALTER TABLE {} SET SCHEMA elsewhere"),
        "ALTER SCHEMA elsewhere RENAME TO moved",
        "ALTER DATABASE {database} SET search_path = moved, public",
        "SET search_path = moved, public",
    ],
    "owner to": for_each_table("ALTER TABLE {} OWNER TO shop_heir"),
    "owner of the partitions alone": for_each_leaf("ALTER TABLE {} OWNER TO shop_heir"),
    "grant and revoke": [
        "GRANT ALL ON ALL TABLES IN SCHEMA public TO shop_clerk, PUBLIC",
        "REVOKE ALL ON ALL TABLES IN SCHEMA public FROM shop_clerk, PUBLIC",
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO shop_clerk",
        "DROP OWNED BY shop_heir",
    ],
    "owner gives up the private tables": [
        f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {OWNER}",
        *for_each_table(f"GRANT ALL ON {{}} TO {OWNER}"),
    ],
    "row security": [
        *for_each_table("ALTER TABLE {} ENABLE ROW LEVEL SECURITY"),
        *for_each_table("CREATE POLICY nothing ON {} USING (false)"),
    ],
    "publication": [
        "CREATE PUBLICATION shop FOR TABLE customers, orders, items, invoices, receipts",
    ],
    "repack": since(19, "REPACK", "REPACK orders_2026 USING INDEX orders_2026_pkey"),
    "repack concurrently": since(19, *for_each_leaf("REPACK (CONCURRENTLY) {}")),
}


def run_commands(conn, commands):
    if commands and isinstance(commands[0], int):
        version, *commands = commands
        if conn.info.server_version < version * 10000:
            pytest.skip(f"new in PostgreSQL {version}")
    for command in commands:
        conn.execute(command.replace("{database}", conn.info.dbname))


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_operation(server, shop, name):
    check_promises(shop)
    run_commands(shop, ORDINARY[name])
    check_in_both_sessions(server, shop)
    check_drop(shop)


def test_renames(server, shop):
    check_promises(shop)
    columns = {"buyer": "orders", "number": "orders invoices receipts", "email": "customers"}
    columns |= {"id": "customers orders items receipts", "order_id": "items", "paid": "receipts"}
    renamed = {name: f"new_{name}" for name in [*columns, *TABLE_NAMES]}
    for name, tables in columns.items():
        for table in tables.split():
            shop.execute(f"ALTER TABLE {table} RENAME {name} TO {renamed[name]}")
    for table in TABLE_NAMES:
        shop.execute(f"ALTER TABLE {table} RENAME TO {renamed[table]}")
    check_in_both_sessions(server, shop, renamed=renamed)


def test_reassign_owned_and_drop_the_role(server, shop):
    run_commands(shop, ORDINARY["owner to"])
    server.psql(
        f"REASSIGN OWNED BY shop_heir TO {OWNER}; DROP OWNED BY shop_heir", shop.info.dbname
    )
    check_in_both_sessions(server, shop)
    owned = "SELECT count(*) FROM pg_class WHERE relowner = 'shop_heir'::regrole"
    assert value(shop, owned) == 0


def test_writer_needs_no_privilege_but_for_its_statement(server, shop):
    shop.execute(
        """GRANT INSERT ON customers, orders, items, invoices TO shop_clerk;
        GRANT DELETE ON orders TO shop_clerk;
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY blind ON orders FOR INSERT WITH CHECK (true)"""
    )
    with server.connect(shop.info.dbname, "shop_clerk") as conn:
        clerk = Prober(conn)
        clerk.run("INSERT INTO invoices VALUES (0); INSERT INTO items VALUES (0, 49)")
        clerk.refuses(errors.UniqueViolation, "INSERT INTO orders VALUES (1, 2026)")
        clerk.refuses(errors.ForeignKeyViolation, "INSERT INTO items VALUES (-1, 50)")


# Each of these may be refused. If not, the promises must hold, or writes must be refused.
DAMAGE_TO_PRIVATE_TABLES = [
    "DROP TABLE {}",
    "DELETE FROM {}",
    "INSERT INTO {0} SELECT * FROM {0} ON CONFLICT DO NOTHING",
    "ALTER TABLE {0} DISABLE TRIGGER USER; DELETE FROM {0}",
    "ALTER TABLE {} RENAME TO renamed",
    "CREATE SCHEMA elsewhere; ALTER TABLE {} SET SCHEMA elsewhere",
    "ALTER TABLE {} OWNER TO shop_heir",
    "ALTER TABLE {} ADD extra int NOT NULL DEFAULT 1",
    "ALTER TABLE {} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    "CREATE RULE nothing AS ON INSERT TO {} DO INSTEAD NOTHING",
    "CREATE TABLE heir () INHERITS ({})",
    "CREATE TABLE copy (LIKE {} INCLUDING ALL)",
    "CREATE INDEX ON {} ((1))",
]


def check_damage(shop, command):
    """Tries the command in a transaction that is rolled back."""
    with shop.transaction(force_rollback=True):
        try:
            with shop.transaction():
                shop.execute(command)
        except psycopg.Error as error:
            assert is_refusal(error), command
            return "refused"
        try:
            check_promises(shop)
        except errors.ObjectNotInPrerequisiteState:
            return "writes are refused"
        except BaseException as error:
            error.add_note(f"after {command}")
            raise
    return "harmless"


@pytest.mark.parametrize("damage", DAMAGE_TO_PRIVATE_TABLES)
def test_damage_to_a_private_table(shop, damage):
    for table in private_tables(shop):
        check_damage(shop, damage.format(table))
    check_promises(shop)


def test_truncating_a_registry(shop):
    for table in private_tables(shop):
        if table.endswith("_registry"):
            assert check_damage(shop, f"TRUNCATE {table}") in ("refused", "harmless")


def test_dropping_any_index_or_constraint_of_a_private_table(shop):
    query = """SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname)
        FROM pg_constraint WHERE conrelid = ANY (%(tables)s::regclass[])
        UNION ALL SELECT format('DROP INDEX %%s', indexrelid::regclass)
        FROM pg_index WHERE indrelid = ANY (%(tables)s::regclass[])"""
    commands = shop.execute(query, {"tables": private_tables(shop)}).fetchall()
    assert commands
    for (command,) in commands:
        check_damage(shop, command)


TRIGGERS = "SELECT tgname, tgrelid::regclass FROM pg_trigger WHERE tgparentid = 0 ORDER BY 2, 1"


def test_dropping_any_trigger(shop):
    """One trigger of each guard may take the whole guard with it."""
    count = """SELECT (SELECT count(*) FROM uuidx_internal.guards)
        + (SELECT count(*) FROM uuidx_internal.foreign_keys)"""
    guards = value(shop, count)
    for name, table in shop.execute(TRIGGERS).fetchall():
        command = f'DROP TRIGGER "{name}" ON {table}'
        left = guards
        with suppress(psycopg.Error), shop.transaction(force_rollback=True):
            shop.execute(command)
            left = value(shop, count)
        if left == guards:
            check_damage(shop, command)


def test_renaming_any_trigger(shop):
    for name, table in shop.execute(TRIGGERS).fetchall():
        check_damage(shop, f'ALTER TRIGGER "{name}" ON {table} RENAME TO "!"')


@pytest.mark.parametrize(
    "command",
    [
        "ALTER TABLE customers ALTER id TYPE text",
        "ALTER TABLE customers ALTER email TYPE varchar(50)",
        "ALTER TABLE customers ALTER email TYPE text USING 'same'",
        "ALTER TABLE customers ALTER closed TYPE timestamp",
        "ALTER TABLE orders ALTER id TYPE bigint USING id + 1000",
        "ALTER TABLE items ALTER order_id TYPE bigint USING 50",
        "ALTER TABLE invoices ALTER number TYPE int USING number + 100",
        "DROP EXTENSION uuidx",
    ],
)
def test_changing_a_guarded_column(shop, command):
    check_damage(shop, command)


WITHOUT_FOREIGN_KEYS = [promise for promise in PROMISES if promise is not references_hold]
DROP_FOREIGN_KEYS = """SELECT uuidx_drop_foreign_key(relation, column_name)
    FROM (SELECT * FROM uuidx_internal.foreign_keys ORDER BY name) AS keys"""
MERGE = "ALTER TABLE orders MERGE PARTITIONS (orders_2026, orders_2027) INTO orders_2026"
SPLIT = """ALTER TABLE orders SPLIT PARTITION orders_2026 INTO (
    PARTITION orders_2026 FOR VALUES FROM (2026) TO (2027),
    PARTITION orders_2027 FOR VALUES FROM (2027) TO (2028))"""


def test_merge_and_split_partitions(server, shop):
    with pytest.raises(errors.DependentObjectsStillExist):
        run_commands(shop, since(19, MERGE))
    for command in (DROP_FOREIGN_KEYS, MERGE, SPLIT):
        shop.execute(command)
        check_in_both_sessions(server, shop, promises=WITHOUT_FOREIGN_KEYS)


def test_leftovers_of_for_portion_of(shop):
    """The command inserts a copy of the row for the rest of its period."""
    run_commands(shop, since(19, "ALTER TABLE customers ADD valid int4range DEFAULT '[1,9)'"))
    portion = "customers FOR PORTION OF valid FROM {} TO 5"
    prober = Prober(shop)
    prober.refuses(errors.UniqueViolation, f"UPDATE {portion.format(1)} SET closed = NULL")
    prober.refuses(errors.UniqueViolation, f"DELETE FROM {portion.format(3)}")
    prober.run(f"DELETE FROM {portion.format(1)} WHERE email LIKE '9_@%'")
    check_promises(shop)


@pytest.mark.parametrize("name", [n for n in ORDINARY if n != "owner gives up the private tables"])
def test_ordinary_operation_on_the_sql_path(server, shop, name):
    """This path runs SQL as the owner, who so needs its privileges. It has no foreign keys."""
    shop.execute(DROP_FOREIGN_KEYS)
    mimic_yugabyte(server, shop.info.dbname)
    with server.connect(shop.info.dbname, OWNER) as conn:
        run_commands(conn, ORDINARY[name])
        check_in_both_sessions(server, conn, promises=WITHOUT_FOREIGN_KEYS)


def test_unlogged_tables_and_a_crash(new_server):
    server = new_server()
    with database(server, SCHEMA + ROWS) as shop:
        name = shop.info.dbname
        for table in [*private_tables(shop), "orders_2026", "customers_eu"]:
            with pytest.raises(psycopg.Error) as refusal:
                shop.execute(f"ALTER TABLE {table} SET UNLOGGED")
            assert is_refusal(refusal.value)
        shop.execute("INSERT INTO invoices VALUES (2)")  # flushes the WAL
    server.crash()
    server.start()
    check_promises(server.connect(name, OWNER))


def copies_of_a_guard(shop):
    """Commands that copy a guarded table and all ledgers, with their triggers and constraints."""
    tables = ["invoices", *private_tables(shop)]
    layouts = """SELECT string_agg(format('%%I %%s', attname, atttypid::regtype), ', ')
        FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped"""
    parts = """SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = %(t)s::regclass
        UNION ALL SELECT format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', %(t)s::text, conname,
            pg_get_constraintdef(oid)) FROM pg_constraint WHERE conrelid = %(t)s::regclass"""
    counter = next(table for table in tables[1:] if table.startswith("invoices"))
    commands = [f"CREATE TEMP TABLE {table} ({value(shop, layouts, table)})" for table in tables]
    commands += [row[0] for table in tables for row in shop.execute(parts, {"t": table})]
    commands += [c.replace(counter + " ", "second ") for c in commands if counter + " " in c]
    return [command.replace("public.", "pg_temp.") for command in [*commands, "DROP TABLE second"]]


def half_made_guard(_):
    """Commands that leave a trigger with a ledger which no command has checked or tied to it.

    The first ledger has no key, so the guard looks like one that is being restored. The second has
    lost its owner's privileges, and takes the place of the first when that is dropped.
    """
    mark = "CONSTRAINT fake CHECK ('mine'::regclass::oid > 0)"
    trigger = (
        "CREATE TRIGGER a {} INSERT ON {} FOR EACH ROW EXECUTE FUNCTION uuidx_internal.{}('fake')"
    )
    return [
        "CREATE TEMP TABLE mine (n int)",
        f"CREATE TEMP TABLE first (n bigint, {mark})",
        f"CREATE TEMP TABLE second (n bigint PRIMARY KEY, {mark})",
        trigger.format("BEFORE", "first", "protect_ledger"),
        trigger.format("BEFORE", "second", "protect_ledger"),
        trigger.format("AFTER", "mine", "gapless"),
        "REVOKE ALL ON second FROM CURRENT_USER",
        "DROP TABLE first",
    ]


@pytest.mark.parametrize("commands", [copies_of_a_guard, half_made_guard])
def test_strangers_triggers_do_not_hinder_others(server, shop, commands):
    """A role with no grants works on temporary tables of its own."""
    listed = "SELECT label FROM uuidx_internal.guards ORDER BY 1"
    labels = column(shop, listed)
    with server.connect(shop.info.dbname, "shop_clerk") as stranger:
        for command in commands(shop):
            try:
                stranger.execute(command)
            except psycopg.Error as error:
                assert is_refusal(error), command
        triggers = """SELECT count(*) FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
            WHERE relnamespace = pg_my_temp_schema()"""
        assert value(stranger, triggers) > 0
        shop.execute("REVOKE ALL ON items FROM PUBLIC")
        server.psql("ALTER TABLE items ADD note text", shop.info.dbname)
        assert column(shop, listed) == labels
        check_in_both_sessions(server, shop)


def check_beside_writers(server, shop, action, is_underway):
    def write(conn, n):
        conn.execute(f"INSERT INTO customers VALUES (md5('new {n}')::uuid, 'eu', '{n}@x')")
        conn.execute("INSERT INTO invoices VALUES (7)")

    written = run_beside_writers(server, shop, action, write, is_underway)
    numbers = column(shop, "SELECT number FROM invoices WHERE tenant = 7 ORDER BY 1")
    assert numbers == list(range(1, written + 1))
    check_in_both_sessions(server, shop)


def test_reindex_concurrently_beside_writers(server, shop):
    def reindex():
        shop.execute("REINDEX SCHEMA CONCURRENTLY public")

    is_underway = """SELECT count(*) FROM pg_stat_progress_create_index
        WHERE relid = 'customers_id_registry'::regclass AND datname = current_database()"""
    check_beside_writers(server, shop, reindex, is_underway)


def test_pg_repack_beside_writers(server, shop):
    extensions = Path(server.run("pg_config", "--sharedir").strip(), "extension")
    if not (extensions / "pg_repack.control").exists():
        pytest.skip("pg_repack is not installed for this PostgreSQL")
    server.psql("CREATE EXTENSION pg_repack", shop.info.dbname)

    def repack():
        # It may skip or fail on a private table, but must go on to the others.
        with suppress(RuntimeError):
            server.run("pg_repack", "--no-kill-backend", shop.info.dbname)

    file_of_partition = "SELECT pg_relation_filenode('customers_eu')"
    before = value(shop, file_of_partition)
    is_underway = """SELECT count(*) FROM pg_trigger
        WHERE tgrelid = 'customers_eu'::regclass AND tgname = 'repack_trigger'"""
    check_beside_writers(server, shop, repack, is_underway)
    assert value(shop, file_of_partition) != before
