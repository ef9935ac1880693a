"""Guards on both ends of logical replication, and on a standby."""

import itertools
from contextlib import contextmanager

import pytest

from guards import ROWS, SCHEMA, add_customer, add_invoice, check_customers, check_invoices
from pgserver import Server, value, wait_for

numbers = itertools.count()


@contextmanager
def subscription(server, publisher, subscriber, tables):
    """Yields a function that waits until the subscriber has caught up."""
    name = subscriber.info.dbname
    publisher.execute(f"CREATE PUBLICATION shop FOR {tables}")
    publisher.execute("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", (name,))
    subscriber.execute(
        f"CREATE SUBSCRIPTION {name} CONNECTION $${server.conninfo(publisher.info.dbname)}$$"
        " PUBLICATION shop WITH (create_slot = false, disable_on_error)"
    )

    def catch_up():
        def done():
            enabled = "SELECT subenabled FROM pg_subscription WHERE subname = %s"
            if not value(subscriber, enabled, name):
                return True
            synced = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
            return (
                value(subscriber, synced)
                and value(subscriber, "SELECT max(tick) FROM ticks") == tick
            )

        tick = value(publisher, "UPDATE ticks SET tick = tick + 1 RETURNING tick")
        wait_for(done, "the subscriber")
        return value(subscriber, "SELECT max(tick) FROM ticks") == tick

    try:
        yield catch_up
    finally:
        subscriber.execute(f"DROP SUBSCRIPTION {name}")


@pytest.fixture(scope="module")
def server():
    with Server({"wal_level": "logical", "wal_retrieve_retry_interval": "50ms"}) as server:
        yield server


@pytest.fixture
def ends(server):
    publisher, subscriber = (server.create_database(f"end_{next(numbers)}") for _ in range(2))
    for conn in (publisher, subscriber):
        conn.execute(SCHEMA + "CREATE TABLE ticks (tick int PRIMARY KEY)")
    publisher.execute("INSERT INTO ticks VALUES (0)")
    with publisher, subscriber:
        yield publisher, subscriber


LISTED = "TABLE ticks, customers, invoices"
SKIPPED = """CREATE UNIQUE INDEX ON invoices ((true)) WHERE tenant > 1;
    INSERT INTO invoices VALUES (2), (3) ON CONFLICT DO NOTHING"""
SWAP = """UPDATE customers SET id = md5(CASE id WHEN md5('3')::uuid THEN '4' ELSE '3' END)::uuid
    WHERE id IN (md5('3')::uuid, md5('4')::uuid)"""


@pytest.mark.parametrize("tables", ["ALL TABLES", LISTED])
def test_streamed_rows(server, ends, tables):
    publisher, subscriber = ends
    with subscription(server, *ends, tables) as catch_up:
        assert catch_up()
        publisher.execute(ROWS)
        publisher.execute(SWAP)
        publisher.execute(SKIPPED)
        publisher.execute("UPDATE customers SET region = 'eu' WHERE id = md5('5')::uuid")
        publisher.execute("SELECT uuidx_verify_global_unique('customers', 'id')")
        publisher.execute("TRUNCATE customers_id_registry")
        assert catch_up()
    check_customers(subscriber)
    check_invoices(subscriber)
    assert [add_invoice(subscriber, tenant) for tenant in (2, 3)] == [2, 1]


@pytest.mark.parametrize(("tables", "after_deleted_last"), [("ALL TABLES", 11), (LISTED, 10)])
def test_copied_rows(server, ends, tables, after_deleted_last):
    publisher, subscriber = ends
    publisher.execute(ROWS)
    with subscription(server, *ends, tables) as catch_up:
        assert catch_up()
    check_customers(subscriber)
    check_invoices(subscriber, after_deleted_last)


def test_row_without_a_number_stays_without(server, ends):
    publisher, subscriber = ends
    for conn, rows in zip(ends, [1, 0], strict=True):
        conn.execute(
            f"""CREATE TABLE drafts AS SELECT NULL::int AS number LIMIT {rows};
            SELECT uuidx_add_gapless('drafts', 'number')"""
        )
    with subscription(server, publisher, subscriber, "TABLE ticks, drafts") as catch_up:
        assert catch_up()
    assert subscriber.execute("TABLE drafts").fetchall() == [(None,)]


def test_replicated_duplicate_is_refused(server, ends):
    publisher, subscriber = ends
    add_customer(subscriber, 1, "eu")
    with subscription(server, *ends, LISTED) as catch_up:
        assert catch_up()
        add_customer(publisher, 1, "us")
        assert not catch_up()
    assert value(subscriber, "SELECT count(*) FROM customers") == 1
    assert "violates global uniqueness" in server.log()


def test_fetch_on_a_standby(server, ends, new_server):
    ends[0].execute(ROWS)
    with new_server(standby_of=server).connect(ends[0].info.dbname) as conn:
        assert (
            value(conn, "SELECT region FROM uuidx_fetch(NULL::customers, 'id', md5('1'))") == "us"
        )
