"""Under synchronous replication, a failover loses no mark and no lease that a client relied on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from statistics import median

import psycopg
import pytest

from ids import Witness, is_rising, make, unix_ms
from pgserver import column, value, wait_for

WAITING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
LEASE = "SELECT node FROM snowflake_lease_node('web', '1 hour')"


@pytest.fixture
def pair(new_server):
    """A primary whose ids are an hour ahead of the clock, and its synchronous standby."""
    primary = new_server({"uuidx.node_id": 1})
    with primary.create_database("app") as conn:
        standby = new_server(standby_of=primary)
        primary.configure({"synchronous_standby_names": "*"})
        primary.reload()
        conn.execute("SELECT uuidx_advance(now() + '1 hour')")
    return primary, standby


def test_no_id_is_handed_out_again_after_a_failover(pair):
    primary, standby = pair
    conn, witness = primary.connect("app"), Witness()
    witness.check(conn)
    standby.stop()

    # A session whose commits do not wait moves the mark on, but only for sessions like itself.
    for level in ("off", "local"):
        hasty = primary.connect("app", options=f"-c synchronous_commit={level}")
        hasty.execute("SET statement_timeout = '10s'; SELECT uuidx_advance(now() + '2 hours')")
        Witness().check(hasty)

    conn.execute("SET statement_timeout = 300")
    conn.execute("BEGIN")
    with suppress(psycopg.errors.QueryCanceled):
        witness.check(conn)
    conn.execute("ROLLBACK")
    with pytest.raises(psycopg.errors.QueryCanceled):
        conn.execute("BEGIN; SELECT uuidx_advance(now() + '3 hours')")

    primary.crash()
    standby.configure({"synchronous_standby_names": ""})
    standby.start()
    promoted = standby.connect("app")
    promoted.execute("SELECT pg_promote()")
    witness.check(promoted)


@pytest.mark.parametrize("remedy", ["standby returns", "setting is cleared"])
def test_ids_and_leases_wait_for_the_standby(pair, remedy):
    primary, standby = pair
    standby.stop()
    admin = primary.connect("app", options="-c synchronous_commit=off")
    admin.execute("SELECT uuidx_advance(now() + '2 hours')")

    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(primary.connect("app").execute, query)
            for query in (
                "BEGIN; SELECT snowflake(); ROLLBACK",
                f"SET synchronous_commit = off; {LEASE}",
                f"BEGIN; {LEASE.replace('web', 'job')}; SET LOCAL synchronous_commit = off; COMMIT",
            )
        ]
        try:
            wait_for(lambda: value(admin, WAITING) == 3 or any(c.done() for c in calls), "waits")
            assert not any(call.done() for call in calls)
            Witness().check(admin)
        finally:
            if remedy == "standby returns":
                standby.start()
            else:
                primary.configure({"synchronous_standby_names": ""})
                primary.reload()
        assert not any(call.exception() for call in calls)

    if remedy == "standby returns":
        primary.crash()
        promoted = standby.connect("app")
        promoted.execute("SELECT pg_promote()")
        holders = column(promoted, "SELECT holder FROM uuidx_internal.node_lease ORDER BY 1")
        assert holders == ["job", "web"]


def test_standby_that_lags_by_more_than_the_lead_of_the_mark(new_server):
    primary = new_server({"wal_sender_timeout": 0, "autovacuum": "off"}, fake_clock=True)
    conn = primary.create_database("app")
    new_server(standby_of=primary)
    primary.configure({"synchronous_standby_names": "*"})
    primary.reload()
    conn.execute("CREATE TABLE replicated ()")

    # At this speed, the millisecond that the standby's answer takes is five seconds.
    primary.set_clock("+0 x5000")
    writer = primary.connect("app")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(make, writer, "snowflake", 20_000)
        try:
            ids = call.result(timeout=60)
        finally:
            writer.cancel()
    assert is_rising(ids)
    # If each id had waited, they would be seconds apart.
    assert (
        median(unix_ms("snowflake", b) - unix_ms("snowflake", a) for a, b in pairwise(ids)) < 1000
    )
