"""Node leases with many sessions, crashes and restores. The basics are in sql/leases.sql."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Barrier

import psycopg
import pytest

from doc_blocks import block
from ids import is_rising, node
from pgserver import column, value, wait_for

POOL = list(range(256, 512))
SESSIONS = 16


def lease(conn, holder):
    return value(conn, "SELECT node FROM snowflake_lease_node(%s, '1 hour')", holder)


def lease_all(conn):
    """Leases until the pool is full, and returns the numbers."""
    numbers = []
    with pytest.raises(psycopg.errors.ConfigurationLimitExceeded):
        for n in range(len(POOL) + 1):
            numbers.append(lease(conn, f"filler {n}"))
    return numbers


def expire(conn, where="true"):
    conn.execute(f"UPDATE uuidx_internal.node_lease SET expires_at = '2020-01-01' WHERE {where}")


def race(server, db, isolation, holders_of):
    """Has many sessions lease at once. Returns the (holder, number) pairs that were committed."""
    barrier = Barrier(SESSIONS)

    def session(index):
        granted = []
        with server.connect(db.info.dbname) as conn:
            conn.execute(f"SET default_transaction_isolation = '{isolation}'")
            barrier.wait()
            holders = holders_of(index)
            while holders:
                try:
                    granted.append((holders[-1], lease(conn, holders[-1])))
                except psycopg.errors.SerializationFailure:
                    assert isolation != "read committed"
                    continue
                except psycopg.errors.ConfigurationLimitExceeded:
                    pass
                holders.pop()
        return granted

    with ThreadPoolExecutor(SESSIONS) as pool:
        return [pair for granted in pool.map(session, range(SESSIONS)) for pair in granted]


@pytest.mark.parametrize("isolation", ["read committed", "repeatable read", "serializable"])
def test_racing_sessions_share_out_the_pool(server, db, isolation):
    for pool in ("new", "expired"):
        granted = race(server, db, isolation, lambda s, p=pool: [f"{p} {s} {n}" for n in range(20)])
        assert sorted(number for _, number in granted) == POOL
        expire(db)


def test_racing_sessions_of_one_holder_get_one_number(server, db):
    granted = race(server, db, "read committed", lambda _: [f"holder {n}" for n in range(30)])
    assert len(granted) == 30 * SESSIONS
    assert len(set(granted)) == len({number for _, number in granted}) == 30


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
@pytest.mark.parametrize("first, second", [("new", "other"), ("old", "new"), ("new", "old")])
def test_last_number_goes_to_whoever_commits(server, db, first, second, ending):
    """The holder "old" renews late; the others want its number."""
    last = lease(db, "old")
    lease_all(db)
    expire(db, "holder = 'old'")

    with server.connect(db.info.dbname) as rival, ThreadPoolExecutor() as pool:
        db.execute("BEGIN")
        assert lease(db, first) == last
        outcome = pool.submit(lease, rival, second)
        is_blocked = f"SELECT pg_blocking_pids({rival.info.backend_pid}) <> '{{}}'"
        wait_for(lambda: outcome.done() or value(db, is_blocked), "the rival to wait")
        db.execute(ending)
        if ending == "COMMIT":
            assert isinstance(outcome.exception(), psycopg.errors.ConfigurationLimitExceeded)
        else:
            assert outcome.result() == last


def test_number_of_the_server_is_never_leased(new_server):
    server = new_server({"uuidx.node_id": 300})
    conn = server.create_database("app")
    assert sorted(lease_all(conn)) == [number for number in POOL if number != 300]

    # The server is given a number that is on lease. Its holder is moved at the next renewal.
    taken = lease(conn, "filler 0")
    server.configure({"uuidx.node_id": taken})
    server.reload()
    assert lease(server.connect("app"), "filler 0") == 300


def test_committed_lease_outlives_a_crash(new_server):
    server = new_server({"synchronous_commit": "off", "wal_writer_delay": "10s"})
    conn = server.create_database("app")
    conn.execute("CHECKPOINT")
    number = lease(conn, "a")
    server.crash()
    server.start()
    assert column(server.connect("app"), "SELECT node FROM uuidx_internal.node_lease") == [number]


def test_owner_grants_the_right_and_restores_leases_and_grants(new_server):
    server = new_server()
    server.psql(
        """CREATE ROLE owner LOGIN; CREATE ROLE app LOGIN; CREATE ROLE plain LOGIN;
        CREATE DATABASE source OWNER owner; CREATE DATABASE copy OWNER owner"""
    )
    server.psql("ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO plain", "source")
    server.psql(
        """CREATE SCHEMA ids; CREATE EXTENSION uuidx SCHEMA ids;
        GRANT USAGE ON SCHEMA ids TO app, plain;
        GRANT EXECUTE ON FUNCTION ids.snowflake_lease_node, ids.snowflake_release_node TO app""",
        "source",
        "owner",
    )
    server.psql("ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM plain", "source")
    options = "-c search_path=ids"
    number = lease(server.connect("source", "app", options=options), "a")

    server.psql(server.run("pg_dump", "-Uowner", "source"), "copy", "owner")
    restored = server.connect("copy", "app", options=options)
    assert lease(restored, "a") == number
    assert number not in lease_all(restored)
    for dbname in ("source", "copy"):
        for call in ("snowflake_lease_node('a', '1 day')", "snowflake_release_node('a')"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match="for function"):
                server.connect(dbname, "plain").execute(f"SELECT ids.{call}")


def test_documented_client(new_server):
    """Its clock and the server's are ours to set."""
    server = new_server(fake_clock=True)
    conn = server.create_database("app")
    namespace = {}
    exec(block("clusters.md", "class Snowflakes"), namespace)

    def set_clocks(seconds, client_ahead=0):
        server.set_clock(f"2030-01-01 00:{seconds // 60:02}:{seconds % 60:02}")
        namespace["clock_ms"] = lambda: (1893456000 + seconds + client_ahead) * 1000

    client, ids = namespace["Snowflakes"](conn), []
    for seconds, client_ahead in [(0, 0), (10, -20), (40, 0), (80, 5)]:
        set_clocks(seconds, client_ahead)
        ids += [client.next() for _ in range(5000)]
    assert len({node("snowflake", id) for id in ids}) == 1

    # It sleeps through its lease, and another process takes its number.
    set_clocks(600)
    first_number = node("snowflake", ids[0])
    others = lease_all(conn)
    conn.execute(
        "DELETE FROM uuidx_internal.node_lease WHERE node = %s",
        [next(number for number in others if number != first_number)],
    )
    ids.append(client.next())
    assert is_rising(ids)
    assert sum(node("snowflake", a) != node("snowflake", b) for a, b in pairwise(ids)) == 1

    set_clocks(610, client_ahead=3600)
    with pytest.raises(RuntimeError, match="ahead"):
        client.next()
    client.close()
    assert value(conn, "SELECT count(holder) FROM uuidx_internal.node_lease") == 255
