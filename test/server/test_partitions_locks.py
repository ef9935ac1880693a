"""uuidx_keep_partitions() beside other sessions. On the real clock: a faked one stops timeouts."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from psycopg import errors

from pgserver import column, value, wait_for


@pytest.fixture
def other(server, db):
    """A second session. The table t has the present year's partition, an old one and a default."""
    db.execute("""
        CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuid_v7()) PARTITION BY RANGE (id);
        CREATE TABLE old PARTITION OF t
            FOR VALUES FROM (uuid_v7_min('2020-01-01Z')) TO (uuid_v7_min('2021-01-01Z'));
        CREATE TABLE rest PARTITION OF t DEFAULT;
        SELECT uuidx_keep_partitions('t', '1 year', 0);
        SET statement_timeout = '1min'""")
    db.warnings = []
    db.add_notice_handler(lambda notice: db.warnings.append(notice.message_primary))
    with server.connect(db.info.dbname, options="-c statement_timeout=1min") as conn:
        yield conn


def keep(conn, ahead=1, retain=None):
    return column(
        conn, "SELECT action FROM uuidx_keep_partitions('t', '1 year', %s, %s)", ahead, retain
    )


def wait_until_blocked(conn, waiter):
    blockers = f"SELECT pg_blocking_pids({waiter.info.backend_pid})"
    wait_for(lambda: value(conn, blockers), "a session to wait")


def test_creating_neither_waits_for_a_writer_nor_holds_one_up(db, other):
    with other.transaction():
        other.execute("INSERT INTO t DEFAULT VALUES")
        with db.transaction():
            assert keep(db) == ["created"]
            other.execute("INSERT INTO t DEFAULT VALUES")
            assert value(db, "SHOW lock_timeout") == "0"


def test_gives_up_dropping_but_still_creates(db, other):
    with other.transaction():
        other.execute("INSERT INTO t DEFAULT VALUES")
        assert keep(db, retain="1 year") == ["created"]
    assert db.warnings == ["table public.t is busy, so its expired partitions were not dropped"]
    assert keep(db, retain="1 year") == ["dropped"]


@pytest.mark.parametrize("statement", ["TABLE rest", "LOCK TABLE t"])
def test_fails_soon_if_it_cannot_create(db, other, statement):
    with other.transaction():
        other.execute(statement)
        with pytest.raises(errors.LockNotAvailable):
            keep(db)


def test_second_call_waits_a_moment_and_then_leaves_the_work_to_the_first(db, other):
    with ThreadPoolExecutor() as pool:
        with other.transaction():
            assert keep(other) == ["created"]
            assert keep(db) == []
            assert "another session is maintaining" in db.warnings[0]
            db.execute("SET lock_timeout = '1min'")
            second = pool.submit(keep, db, ahead=2)
            wait_until_blocked(other, db)
        assert second.result() == ["created"]


def test_old_key_that_arrives_while_the_call_waits_keeps_its_partition(db, other):
    db.execute("SET lock_timeout = '1min'")
    with ThreadPoolExecutor() as pool:
        with other.transaction():
            other.execute("INSERT INTO t VALUES ('01700000-0000-4000-8000-000000000000')")
            call = pool.submit(keep, db, retain="1 year")
            wait_until_blocked(other, db)
        assert call.result() == ["created"]
    assert value(db, "SELECT count(*) FROM old") == 1


def test_reader_that_waits_for_the_call_is_not_deadlocked(server, db, other):
    # In a deadlock, it is the reader that would fail.
    db.execute("SET lock_timeout = '1min'; SET deadlock_timeout = '1min'")
    with ThreadPoolExecutor() as pool, server.connect(db.info.dbname) as holder:
        # The call locks the default partition in order to create, and then waits here.
        with holder.transaction():
            holder.execute("LOCK TABLE old IN ROW EXCLUSIVE MODE")
            call = pool.submit(keep, db, retain="1 year")
            wait_until_blocked(holder, db)
            reader = pool.submit(value, other, "SELECT count(*) FROM t")
            wait_until_blocked(holder, other)
        assert reader.result() == 0
        assert call.result() == ["created", "dropped"]


def test_writer_whose_row_would_go_to_the_default_partition_gets_the_new_one(db, other):
    db.execute(
        "DROP TABLE " + value(db, "INSERT INTO t DEFAULT VALUES RETURNING tableoid::regclass")
    )
    with ThreadPoolExecutor() as pool:
        with db.transaction():
            assert keep(db, ahead=0) == ["created"]
            writer = pool.submit(
                value, other, "INSERT INTO t DEFAULT VALUES RETURNING tableoid::regclass"
            )
            wait_until_blocked(db, other)
        assert writer.result().startswith("t_2")


def test_writers_and_readers_notice_nothing_of_two_callers(server, db):
    db.execute("""
        CREATE TABLE t (id ulid PRIMARY KEY DEFAULT ulid(), number int) PARTITION BY RANGE (id);
        CREATE TABLE rest PARTITION OF t DEFAULT;
        SELECT uuidx_add_gapless('t', 'number'), uuidx_add_global_unique('t', 'number')""")
    db.execute("SELECT uuidx_keep_partitions('t', '1 second', 0)")
    deadline = time.monotonic() + 60
    moves = []

    def goes_on():
        return len(moves) < 3 and time.monotonic() < deadline

    def write():
        with server.connect(db.info.dbname) as conn:
            while goes_on():
                conn.execute("INSERT INTO t DEFAULT VALUES")
                assert value(conn, "SELECT count(*) = max(number) FROM t")

    def call():
        query = "SELECT action FROM uuidx_keep_partitions('t', '1 second', 0) WHERE rows_moved > 0"
        with server.connect(db.info.dbname) as conn:
            while goes_on():
                time.sleep(0.3)
                with suppress(errors.LockNotAvailable):
                    moves.extend(column(conn, query))

    with ThreadPoolExecutor(4) as pool:
        for session in [pool.submit(work) for work in (write, write, call, call)]:
            session.result()
    assert len(moves) >= 3
    assert value(db, "SELECT repaired FROM uuidx_verify_global_unique('t', 'number')") == 0
