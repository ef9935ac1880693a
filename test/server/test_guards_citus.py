"""Guards beside Citus: they keep to local tables, and leave distributed ones alone."""

import psycopg
import pytest

from shop import ROWS, SCHEMA, check_promises
from test_citus import conn, nodes, pytestmark  # noqa: F401

SPREAD = """
CREATE TABLE spread (id int, number int, part int) PARTITION BY LIST (part);
CREATE TABLE spread_1 PARTITION OF spread FOR VALUES IN (1);
"""


@pytest.fixture
def shop(conn):  # noqa: F811
    conn.execute(SCHEMA + ROWS + SPREAD)
    yield conn
    conn.execute("DROP TABLE spread")
    check_promises(conn)
    conn.execute("DROP TABLE customers, orders, items, invoices, receipts")


def test_ddl_on_distributed_tables_goes_on(shop):
    for statement in [
        "SELECT create_distributed_table('spread', 'id')",
        "INSERT INTO spread VALUES (1, 1, 1)",
        "CREATE TABLE spread_2 PARTITION OF spread FOR VALUES IN (2)",
        "ALTER TABLE spread ADD COLUMN note text",
        "ALTER TABLE spread DETACH PARTITION spread_2",
        "ALTER TABLE spread ATTACH PARTITION spread_2 DEFAULT",
        "SELECT alter_distributed_table('spread', shard_count => 2)",
        "SELECT undistribute_table('spread')",
    ]:
        shop.execute(statement)
    assert shop.execute("TABLE spread").fetchall() == [(1, 1, 1, None)]


ADD = [
    "uuidx_add_global_unique('spread', 'id')",
    "uuidx_add_gapless('spread', 'number')",
    "uuidx_add_foreign_key('spread', 'number', 'orders', 'id')",
]
CONVERT = [
    "create_distributed_table('spread', 'id')",
    "citus_add_local_table_to_metadata('spread')",
]


@pytest.mark.parametrize("add", ADD)
@pytest.mark.parametrize("convert", CONVERT)
def test_citus_table_is_not_guarded(shop, convert, add):
    shop.execute(f"SELECT {convert}")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="Citus table"):
        shop.execute(f"SELECT {add}")


@pytest.mark.parametrize("unsafe_triggers", ["off", "on"])
@pytest.mark.parametrize("add", ADD)
@pytest.mark.parametrize("convert", CONVERT)
def test_guarded_table_is_not_converted(shop, convert, add, unsafe_triggers):
    shop.execute(f"SELECT {add}; SET citus.enable_unsafe_triggers = {unsafe_triggers}")
    with pytest.raises(
        psycopg.Error, match=r'it has triggers|Citus|guard|foreign key|"public.orders"'
    ):
        shop.execute(f"SELECT {convert}")


def test_unpartitioned_child_is_not_converted(shop):
    """The workers get the child's triggers, and do not have the parent."""
    with pytest.raises(psycopg.Error, match=r'Citus table|"public.orders"'):
        shop.execute("SELECT citus_add_local_table_to_metadata('items')")
