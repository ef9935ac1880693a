"""Small guarded tables, for tests that need only one or two. shop.py has guards of every kind."""

import psycopg
import pytest

from pgserver import value

SCHEMA = """
CREATE TABLE customers (id uuid NOT NULL, region text NOT NULL, name text)
    PARTITION BY LIST (lower(region));
CREATE TABLE customers_eu PARTITION OF customers FOR VALUES IN ('eu');
CREATE TABLE customers_us PARTITION OF customers FOR VALUES IN ('us');
ALTER TABLE customers_eu REPLICA IDENTITY FULL;
ALTER TABLE customers_us REPLICA IDENTITY FULL;
SELECT uuidx_add_global_unique('customers', 'id');

CREATE TABLE invoices (tenant int, number int, PRIMARY KEY (tenant, number));
SELECT uuidx_add_gapless('invoices', 'number', '{tenant}');
"""

ROWS = """
INSERT INTO customers
    SELECT md5(g::text)::uuid, (ARRAY['eu', 'us'])[g % 2 + 1] FROM generate_series(1, 1000) AS g;
DELETE FROM customers WHERE id = md5('1000')::uuid;
INSERT INTO invoices SELECT g % 2 FROM generate_series(1, 20) AS g;
DELETE FROM invoices WHERE tenant = 1 AND number IN (5, 10);
"""

GUARD = "SELECT uuidx_add_global_unique('t', 'id')"


def create_table(conn, columns="id int, part int", parts=range(3)):
    """Table t, which has no guard yet, with a partition such as t1 for each value of `part`."""
    conn.execute(f"CREATE TABLE t ({columns}) PARTITION BY LIST (part)")
    for part in parts:
        conn.execute(f"CREATE TABLE t{part} PARTITION OF t FOR VALUES IN ({part})")


def add_customer(conn, key, region):
    conn.execute("INSERT INTO customers VALUES (md5(%s)::uuid, %s)", (str(key), region))


def add_invoice(conn, tenant):
    return value(conn, "INSERT INTO invoices VALUES (%s) RETURNING number", tenant)


def verify(conn, table="customers"):
    return conn.execute("SELECT * FROM uuidx_verify_global_unique(%s, 'id')", (table,)).fetchone()


def check_customers(conn):
    """That ROWS arrived, and are guarded without the help of a repair."""
    for key, region in [(1, "eu"), (2, "us")]:
        with pytest.raises(psycopg.errors.UniqueViolation):
            add_customer(conn, key, region)
    add_customer(conn, 1000, "us")
    assert value(conn, "SELECT region FROM uuidx_fetch(NULL::customers, 'id', md5('1'))") == "us"
    assert verify(conn)[:2] == (1000, 0)


def check_invoices(conn):
    assert add_invoice(conn, 0) == 11
    assert add_invoice(conn, 1) == 11
    with pytest.raises(psycopg.errors.GeneratedAlways):
        conn.execute("INSERT INTO invoices VALUES (1, 50)")
