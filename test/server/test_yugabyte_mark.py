"""The mark that YugabyteDB's nodes share. Here setval() and a held lock play the other nodes."""

import psycopg
import pytest

from ids import Witness, clock_ms
from pgserver import value
from yugabyte import mimic_yugabyte

LOCK = int.from_bytes(b"uuidx")


@pytest.fixture
def node(new_server):
    server = new_server({"uuidx.node_id": 1}, fake_clock=True)
    server.create_database("app").close()
    server.psql("CREATE ROLE plain LOGIN")
    mimic_yugabyte(server, "app")
    set_second(server, 0)
    return server


def set_second(server, second):
    server.set_clock(f"2030-01-01 00:00:{second:02}")


def set_mark(conn, ahead_ms):
    conn.execute("SELECT setval('uuidx_internal.mark', %s)", [clock_ms(conn) + ahead_ms])


def test_restart_with_the_clock_back(node):
    witness = Witness()
    for second in (31, 30, 0):
        set_second(node, second)
        witness.check(node.connect("app", "plain"))
        node.crash()
        node.start()


def test_start_skips_to_a_mark_that_is_near(node):
    """It may be this node's own, from before a restart."""
    conn, witness = node.connect("app"), Witness()
    set_mark(conn, 500)
    witness.check(conn)
    assert witness.lead_ms(conn) == [500, 500]


def test_renewals_by_other_nodes_move_no_ids_and_are_not_undone(node):
    conn, witness = node.connect("app"), Witness()
    witness.check(conn)
    for second in (2, 4, 30):
        set_second(node, second)
        set_mark(conn, 1500)
        assert not value(conn, "SELECT max(ahead) FROM uuidx_status()")
        witness.check(conn)
        assert witness.lead_ms(conn) == [0, 0]
        assert value(conn, "SELECT last_value FROM uuidx_internal.mark") == clock_ms(conn) + 1500


def test_advance_on_another_node_is_followed_at_the_next_renewal(node):
    conn, witness = node.connect("app"), Witness()
    witness.check(conn)
    set_mark(conn, 60_000)
    witness.check(conn)
    assert witness.lead_ms(conn) == [0, 0]
    set_second(node, 1)
    witness.check(conn)
    assert witness.lead_ms(conn) == [59_000, 59_000]


def test_renewal_waits_for_another_nodes(node):
    node.set_clock("+0")
    peer, conn = node.connect("app"), node.connect("app")
    peer.execute(f"SELECT pg_advisory_lock({LOCK})")
    conn.execute("SET lock_timeout = 50")
    with pytest.raises(psycopg.errors.LockNotAvailable):
        conn.execute("SELECT snowflake()")


def test_lock_is_given_back_at_once_and_after_an_error(node):
    conn = node.connect("app")
    held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"
    with conn.transaction():
        conn.execute("SELECT snowflake()")
        assert value(conn, held) == 0

    conn.execute(f"ALTER SEQUENCE uuidx_internal.mark MAXVALUE {clock_ms(conn) + 1000}")
    set_second(node, 5)
    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        conn.execute("SELECT snowflake()")
    assert value(conn, held) == 0
