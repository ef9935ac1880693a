"""Under synchronous replication, a failover loses no mark and no lease that a client relied on."""

import select
import socket
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Thread

import psycopg
import pytest

from ids import Witness, is_rising, make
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


def relay(listener, primary, is_slow):
    """Connects a standby to the primary. Once is_slow is set, its answers come 1.1 s late."""
    with listener.accept()[0] as down, socket.socket(socket.AF_UNIX) as up, suppress(OSError):
        up.connect(f"{primary.host}/.s.PGSQL.{primary.port}")
        answers = deque()
        while True:
            for source in select.select([down, up], [], [], 0.01)[0]:
                if not (data := source.recv(65536)):
                    return
                if source is up:
                    down.sendall(data)
                else:
                    answers.append((time.monotonic() + 1.1 * is_slow.is_set(), data))
            while answers and answers[0][0] <= time.monotonic():
                up.sendall(answers.popleft()[1])


def test_standby_that_lags_by_more_than_the_lead_of_the_mark(new_server):
    primary = new_server()
    conn = primary.create_database("app")
    standby, is_slow = new_server(standby_of=primary), Event()
    with socket.socket(socket.AF_UNIX) as listener:
        path = standby.home / ".s.PGSQL.1"
        listener.bind(str(path))
        path.chmod(0o666)
        listener.listen()
        Thread(target=relay, args=(listener, primary, is_slow), daemon=True).start()
        standby.stop()
        conninfo = f"primary_conninfo = 'host={standby.home} port=1 user=postgres'\n"
        (standby.data / "postgresql.auto.conf").write_text(conninfo)
        standby.start()
        primary.configure({"synchronous_standby_names": "*"})
        primary.reload()
        conn.execute("CREATE TABLE replicated ()")

    # Two ids wait. If all did, they would take half an hour.
    is_slow.set()
    conn.execute("SET statement_timeout = '15s'")
    assert is_rising(make(conn, "snowflake", 2000))
