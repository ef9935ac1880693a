"""Guards on both ends of logical replication, and on a standby."""

from contextlib import contextmanager

import pytest

from pgserver import Server, value, wait_for
from shop import ROWS, SCHEMA, check_promises, database


@contextmanager
def subscription(server, publisher, subscriber, tables):
    """Yields a function that waits until the subscriber has caught up, or else has failed."""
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
    settings = {"wal_level": "logical", "wal_retrieve_retry_interval": "50ms"}
    with Server({**settings, "wal_writer_delay": "10ms"}) as server:
        yield server


@pytest.fixture
def ends(server):
    """A superuser's connections to two empty shops."""
    script = SCHEMA + "CREATE TABLE ticks (tick int PRIMARY KEY)"
    with database(server, script) as first, database(server, script) as second:
        first.execute("INSERT INTO ticks VALUES (0)")
        names = first.info.dbname, second.info.dbname
    with server.connect(names[0]) as publisher, server.connect(names[1]) as subscriber:
        yield publisher, subscriber


LISTED = "TABLE ticks, customers, orders, items, invoices, receipts"
CHANGES = [
    """UPDATE customers SET id = md5(CASE id WHEN md5('73')::uuid THEN '74' ELSE '73' END)::uuid
        WHERE id IN (md5('73')::uuid, md5('74')::uuid)""",
    "UPDATE customers SET region = 'eu' WHERE id = md5('5')::uuid",
    "UPDATE orders SET year = 2026 WHERE id = 7",
    "DELETE FROM customers WHERE id = md5('33')::uuid",
    "CREATE UNIQUE INDEX ON invoices ((true)) WHERE tenant > 1",
    "INSERT INTO invoices VALUES (2), (3) ON CONFLICT DO NOTHING",
    "SELECT uuidx_verify_global_unique('customers', 'id')",
]


@pytest.mark.parametrize("tables", ["ALL TABLES", LISTED])
def test_streamed_rows(server, ends, tables):
    publisher, subscriber = ends
    with subscription(server, *ends, tables) as catch_up:
        assert catch_up()
        for statement in [ROWS, *CHANGES]:
            publisher.execute(statement)
        assert catch_up()
    check_promises(subscriber)
    orders = "SELECT * FROM orders ORDER BY id"
    assert subscriber.execute(orders).fetchall() == publisher.execute(orders).fetchall()
    numbers = subscriber.execute("INSERT INTO invoices VALUES (2), (3) RETURNING number")
    assert numbers.fetchall() == [(2,), (1,)]


@pytest.mark.parametrize("tables", ["ALL TABLES", LISTED])
def test_copied_rows(server, ends, tables):
    publisher, subscriber = ends
    publisher.execute(ROWS)
    with subscription(server, *ends, tables) as catch_up:
        assert catch_up()
    check_promises(subscriber, remembers_deleted=tables == "ALL TABLES")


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
    subscriber.execute("INSERT INTO customers VALUES (md5('1')::uuid, 'eu')")
    with subscription(server, *ends, LISTED) as catch_up:
        assert catch_up()
        publisher.execute("INSERT INTO customers VALUES (md5('1')::uuid, 'us')")
        assert not catch_up()
    assert value(subscriber, "SELECT count(*) FROM customers") == 1
    assert "violates global uniqueness" in server.log()


def test_standby_and_its_promotion(server, ends, new_server):
    ends[0].execute(ROWS)
    with new_server(standby_of=server).connect(ends[0].info.dbname) as conn:
        fetch = "SELECT region FROM uuidx_fetch(NULL::customers, 'id', md5('1')::uuid)"
        assert value(conn, fetch) == "us"
        assert value(conn, "SELECT pg_promote()")
        check_promises(conn)
