"""A shop that has a guard of every kind, and a check that each of them keeps its promise.

The tests that use it do something to the shop, and then call check_promises().
"""

import itertools
import re
from contextlib import contextmanager

import psycopg
import pytest
from psycopg import errors

from pgserver import column, value

OWNER = "shopkeeper"

# The primary keys are on the partitions, as pg_restore --clean can't drop inherited ones.
TABLES = """
CREATE TABLE customers (id uuid NOT NULL, region text NOT NULL, email text, closed date)
    PARTITION BY LIST (lower(region));
CREATE TABLE customers_eu PARTITION OF customers (PRIMARY KEY (id)) FOR VALUES IN ('eu');
CREATE TABLE customers_us PARTITION OF customers (PRIMARY KEY (id)) FOR VALUES IN ('us');

CREATE TABLE orders (id bigint, year int, buyer uuid, number int, note text)
    PARTITION BY RANGE (year);
CREATE TABLE orders_2026 PARTITION OF orders (PRIMARY KEY (id)) FOR VALUES FROM (2026) TO (2027);
CREATE TABLE orders_2027 PARTITION OF orders (PRIMARY KEY (id)) FOR VALUES FROM (2027) TO (2028);

CREATE TABLE items (id int PRIMARY KEY, order_id bigint);
CREATE TABLE invoices (tenant int, number int, note text, PRIMARY KEY (tenant, number));
CREATE TABLE receipts (id int PRIMARY KEY, paid boolean, number int);
"""
TABLE_NAMES = re.findall(r"CREATE TABLE (\w+)", TABLES)

# The guards that 0.1.0 can make.
OLD_GUARDS = """
SELECT uuidx_add_global_unique('customers', 'id');
SELECT uuidx_add_global_unique('orders', 'id');
SELECT uuidx_add_gapless('orders', 'number');
SELECT uuidx_add_gapless('invoices', 'number', '{tenant}');
"""

NEW_GUARDS = """
CREATE INDEX customers_email ON customers (lower(email)) WHERE closed IS NULL;
SELECT uuidx_add_global_unique('customers_email');
SELECT uuidx_add_gapless('receipts', 'number', once => 'paid');
SELECT uuidx_add_foreign_key('orders', 'buyer', 'customers', 'id', on_delete => 'set null');
SELECT uuidx_add_foreign_key('items', 'order_id', 'orders', 'id');
"""

SCHEMA = TABLES + OLD_GUARDS + NEW_GUARDS

# The last customer, order and invoice are deleted: an id is free again, but a number is not.
ROWS = """
INSERT INTO customers
    SELECT md5(g::text)::uuid, (ARRAY['eu', 'us'])[g % 2 + 1], g || '@example.com'
    FROM generate_series(1, 100) AS g;
DELETE FROM customers WHERE id = md5('100')::uuid;
INSERT INTO orders SELECT g, 2026 + g % 2, md5(g::text)::uuid FROM generate_series(1, 50) AS g;
DELETE FROM orders WHERE id = 50;
INSERT INTO items SELECT g, g FROM generate_series(1, 20) AS g;
INSERT INTO invoices SELECT g % 2 FROM generate_series(1, 20) AS g;
DELETE FROM invoices WHERE tenant = 1 AND number IN (5, 10);
INSERT INTO receipts VALUES (1, false);
"""

database_numbers = itertools.count()


def hire_owner(server):
    with server.connect() as admin:
        if not column(admin, "SELECT 1 FROM pg_roles WHERE rolname = %s", OWNER):
            admin.execute(f"CREATE ROLE {OWNER} LOGIN")


@contextmanager
def database(server, script="", template="template1"):
    """The owner's connection to a new database, in which the owner has run the script."""
    hire_owner(server)
    name = f"shop_{next(database_numbers)}"
    with server.connect() as admin:
        admin.execute(f"CREATE DATABASE {name} OWNER {OWNER} TEMPLATE {template}")
    with server.connect(name, OWNER) as conn:
        conn.execute("CREATE EXTENSION IF NOT EXISTS uuidx;" + script)
        yield conn


def private_tables(conn):
    """The registries and counter tables: all tables that are not the shop's or the extension's."""
    query = """SELECT oid::regclass::text FROM pg_class AS c
        WHERE relkind = 'r' AND oid >= 16384 AND relname <> ALL (%s)
            AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')
        ORDER BY 1"""
    return column(conn, query, TABLE_NAMES)


class Prober:
    """Runs statements that are written in the shop's names, on a shop that may have other names."""

    def __init__(self, conn, renamed=None):
        self.conn, self.renamed = conn, renamed or {}

    def run(self, statement):
        return self.conn.execute(re.sub(r"\w+", lambda m: self.renamed.get(m[0], m[0]), statement))

    def value(self, query):
        return self.run(query).fetchone()[0]

    def refuses(self, error, statement):
        with pytest.raises(error), self.conn.transaction():
            self.run(statement)

    def refuses_copy_of_each(self, table, copy):
        """Tries the values `copy` for each row r of the table, so that no claim can be missing."""
        self.run(f"""DO $$ DECLARE r record; BEGIN
            ASSERT EXISTS (SELECT FROM {table});
            FOR r IN SELECT * FROM {table} LOOP
                BEGIN
                    INSERT INTO {table} VALUES ({copy});
                    RAISE 'a duplicate of % went in', r;
                EXCEPTION WHEN unique_violation THEN
                END;
            END LOOP;
        END $$""")


OTHER_REGION = "CASE r.region WHEN 'eu' THEN 'us' ELSE 'eu' END"


def ids_are_unique(shop, _):
    shop.refuses_copy_of_each("customers", f"r.id, {OTHER_REGION}")
    shop.refuses_copy_of_each("orders", "r.id, CASE r.year WHEN 2026 THEN 2027 ELSE 2026 END")
    shop.refuses(
        errors.UniqueViolation, "UPDATE customers SET id = md5('98')::uuid WHERE email ^@ '99'"
    )
    shop.run("INSERT INTO customers VALUES (md5('100')::uuid, 'us')")
    assert shop.value("SELECT region FROM uuidx_fetch(NULL::customers, 'id', md5('1'))") == "us"
    for table in ("customers", "orders"):
        verified = shop.run(f"SELECT * FROM uuidx_verify_global_unique('{table}', 'id')").fetchone()
        assert verified[:2] == (shop.value(f"SELECT count(*) FROM {table}"), 0)


def numbers_go_on(shop, remembers_deleted):
    new_invoice = "INSERT INTO invoices VALUES ({}) RETURNING number"
    assert shop.value(new_invoice.format(0)) == 11
    assert shop.value(new_invoice.format(1)) == 10 + remembers_deleted
    assert (
        shop.value("INSERT INTO orders VALUES (0, 2026) RETURNING number") == 50 + remembers_deleted
    )
    assert shop.value("UPDATE orders SET year = 2026 WHERE id = 49 RETURNING number") == 49
    shop.refuses(errors.GeneratedAlways, "INSERT INTO invoices VALUES (1, 99)")
    shop.refuses(errors.GeneratedAlways, "INSERT INTO orders VALUES (-1, 2026, NULL, 1)")
    shop.refuses(errors.GeneratedAlways, "UPDATE orders SET number = 99 WHERE id = 1")


def emails_are_unique(shop, _):
    shop.refuses_copy_of_each("customers", f"uuid_v7(), {OTHER_REGION}, upper(r.email)")
    shop.run("INSERT INTO customers VALUES (uuid_v7(), 'eu', '1@example.com', '2027-01-01')")
    shop.refuses(errors.UniqueViolation, "UPDATE customers SET closed = NULL")


def receipts_are_numbered_once_paid(shop, _):
    assert shop.value("INSERT INTO receipts VALUES (2, false) RETURNING number") is None
    assert shop.value("UPDATE receipts SET paid = true WHERE id = 1 RETURNING number") == 1


def references_hold(shop, _):
    for statement in [
        "INSERT INTO items VALUES (0, 50)",
        "UPDATE items SET order_id = 50",
        "INSERT INTO orders VALUES (0, 2027, md5('100')::uuid)",
        "DELETE FROM orders WHERE id = 1",
        "DELETE FROM orders WHERE id = 2",
        "UPDATE orders SET id = 50 WHERE id = 1",
        "ALTER TABLE orders DETACH PARTITION orders_2026",
    ]:
        shop.refuses(errors.ForeignKeyViolation, statement)
    shop.refuses(errors.FeatureNotSupported, "TRUNCATE orders_2027")
    for statement in ["DROP TABLE orders_2027", "SELECT uuidx_drop_global_unique('orders', 'id')"]:
        shop.refuses(errors.DependentObjectsStillExist, statement)
    shop.run("""INSERT INTO items VALUES (0, 49);
        UPDATE customers SET region = 'eu' WHERE id = md5('1')::uuid;
        DELETE FROM customers WHERE id = md5('2')::uuid""")
    assert shop.value("SELECT array_agg(id) FROM orders WHERE id < 10 AND buyer IS NULL") == [2]


OLD_PROMISES = [ids_are_unique, numbers_go_on]
PROMISES = [*OLD_PROMISES, emails_are_unique, receipts_are_numbered_once_paid, references_hold]


def check_promises(conn, promises=PROMISES, *, renamed=None, remembers_deleted=True):
    """Fails unless ROWS are there and are guarded, with no repair. It changes nothing.

    Only a counter table remembers the numbers of deleted rows, so a shop that was copied without
    those does not.
    """
    for promise in promises:
        with conn.transaction(force_rollback=True):
            promise(Prober(conn, renamed), remembers_deleted)


def check_drop(conn):
    """The guards go with their tables, and leave nothing behind."""
    conn.execute("DROP TABLE customers, orders, items, invoices, receipts")
    assert private_tables(conn) == []
    assert value(conn, "SELECT count(*) FROM pg_trigger WHERE NOT tgisinternal") == 0


def is_refusal(error: psycopg.Error):
    """Whether the error is one that we meant to raise, and not an internal error or a crash."""
    return error.sqlstate is not None and not error.sqlstate.startswith(("XX", "57", "08"))
