"""A poller that stays below the horizon misses no row. Old sessions: test_mixed_releases.py."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest

from doc_blocks import block
from pgserver import column, value
from yugabyte import mimic_yugabyte

# Each kind's type, generator, horizon and lowest value.
KINDS = {
    "uuid": ("uuid", "uuid_v7()", "uuid_v7_horizon()", "0" * 32),
    "ulid": ("ulid", "ulid()", "ulid_horizon()", "0" * 26),
    "snowflake": ("bigint", "snowflake()", "snowflake_horizon()", "0"),
    "epoch": ("bigint", "snowflake(1288834974657)", "snowflake_horizon(1288834974657)", "0"),
}
INSERT = "INSERT INTO events DEFAULT VALUES RETURNING id"
OLD_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT 1"

every_kind = pytest.mark.parametrize("events", KINDS, indirect=True)
both_clocks = pytest.mark.parametrize("events", ["uuid", "snowflake"], indirect=True)


class Events:
    """A table with one row, and a consumer that has not read it yet."""

    def __init__(self, conn, kind="uuid"):
        type, self.generator, self.horizon_call, self.last = KINDS[kind]
        self.conn, self.seen = conn, []
        conn.execute(f"CREATE TABLE events (id {type} PRIMARY KEY DEFAULT {self.generator})")
        self.first = value(conn, INSERT)

    def horizon(self):
        return value(self.conn, f"SELECT {self.horizon_call}")

    def poll(self):
        query = f"SELECT id FROM events WHERE id > %s AND id < {self.horizon_call} ORDER BY id"
        ids = column(self.conn, f"{query} LIMIT 100", self.last)
        self.seen += ids
        self.last = self.seen[-1] if ids else self.last
        return ids

    def check_nothing_is_missed(self):
        while self.poll():
            pass
        assert self.seen == column(self.conn, "SELECT id FROM events ORDER BY id")


@pytest.fixture
def events(request, db):
    return Events(db, getattr(request, "param", "uuid"))


@pytest.fixture
def connect(server, db):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(server.connect(db.info.dbname)))


@every_kind
def test_slow_writer(events, connect):
    slow = connect()
    slow.execute("BEGIN")
    late = value(slow, INSERT)
    quick = value(connect(), INSERT)
    # A poller without the horizon would now move past the slow writer's row.
    assert column(events.conn, "SELECT id FROM events ORDER BY id") == [events.first, quick]
    assert events.poll() == [events.first]
    slow.execute("COMMIT")
    assert events.poll() == [late, quick]


@both_clocks
def test_only_ids_of_this_database_and_clock_hold_it_back(server, events, connect):
    other_clock = "snowflake()" if "uuid" in events.generator else "uuid_v7()"
    connect().execute(f"BEGIN; SELECT pg_current_xact_id(), {other_clock}, unique_rowid()")
    events.conn.execute("BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'no ids'")
    with server.create_database(f"beside_{events.conn.info.dbname}") as neighbour:
        neighbour.execute(f"BEGIN; SELECT {events.generator}")
        newest = value(connect(), INSERT)
        horizon = events.horizon()
    events.conn.execute("COMMIT PREPARED 'no ids'")
    assert newest < horizon


@both_clocks
def test_id_from_a_savepoint_that_was_rolled_back(events, connect):
    writer = connect()
    writer.execute("BEGIN; SAVEPOINT s")
    id = value(writer, f"SELECT {events.generator}")
    writer.execute("ROLLBACK TO s")
    connect().execute(INSERT)
    assert events.poll() == [events.first]
    writer.execute("INSERT INTO events VALUES (%s)", [id])
    writer.execute("COMMIT")
    events.check_nothing_is_missed()


@both_clocks
@pytest.mark.parametrize("ending", ["ROLLBACK", "killed"])
def test_transaction_that_fails_lets_go(events, connect, ending):
    writer = connect()
    writer.execute(f"BEGIN; SELECT {events.generator}")
    newest = value(connect(), INSERT)
    events.conn.execute("BEGIN")
    assert events.horizon() < newest
    if ending == "killed":
        events.conn.execute("SELECT pg_terminate_backend(%s, 60000)", [writer.info.backend_pid])
    else:
        writer.execute(ending)
    assert newest < events.horizon()


@both_clocks
@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("begins", ["before the snapshot", "after it"])
def test_commit_after_the_snapshot(events, connect, prepared, begins):
    writer = connect()
    if begins == "after it":
        events.conn.execute(OLD_SNAPSHOT)
    writer.execute("BEGIN")
    id = value(writer, INSERT)
    connect().execute(INSERT)
    if prepared:
        writer.execute("PREPARE TRANSACTION 'p'")
        writer.close()
        assert events.first < events.horizon() <= id
    if begins == "before the snapshot":
        events.conn.execute(OLD_SNAPSHOT)
    (connect() if prepared else writer).execute("COMMIT PREPARED 'p'" if prepared else "COMMIT")

    assert events.poll() == [events.first]
    assert events.horizon() <= id
    events.conn.execute("COMMIT")
    events.check_nothing_is_missed()


def test_very_old_snapshot(events, connect):
    bystander = connect()
    bystander.execute("BEGIN; SELECT pg_current_xact_id()")
    events.conn.execute(OLD_SNAPSHOT)
    connect().execute(
        """DO $$ BEGIN FOR i IN 1..17000 LOOP
            INSERT INTO events DEFAULT VALUES; COMMIT;
        END LOOP; END $$"""
    )
    assert events.horizon() is None
    assert events.poll() == []

    # A new snapshot is not old, even if a transaction that it lists as open is.
    events.conn.execute("COMMIT")
    assert value(events.conn, "SELECT max(id) FROM events") < events.horizon()


def test_prepared_transactions_with_no_poller_do_not_fill_the_watch_list(new_server):
    few = {"max_connections": 5, "max_wal_senders": 0, "max_prepared_transactions": 2}
    server = new_server(few)
    events = Events(server.create_database("app"))
    events.conn.execute(f"BEGIN; {INSERT}; PREPARE TRANSACTION 'slow'")
    for _ in range(500):
        events.conn.execute(f"BEGIN; {INSERT}; PREPARE TRANSACTION 'p'")
        events.conn.execute("COMMIT PREPARED 'p'")
    assert events.poll() == [events.first]
    events.conn.execute("COMMIT PREPARED 'slow'")
    events.check_nothing_is_missed()


@pytest.mark.parametrize("prepared", [False, True])
def test_ids_of_parallel_workers_whose_leader_never_loads_the_library(events, connect, prepared):
    events.conn.execute(
        """CREATE TABLE source WITH (parallel_workers = 2) AS SELECT generate_series(1, 2000);
        CREATE FUNCTION hidden() RETURNS uuid LANGUAGE plpgsql PARALLEL SAFE
            AS 'BEGIN RETURN uuid_v7(); END'"""
    )
    leader = connect()
    leader.execute(
        """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET parallel_leader_participation = off; BEGIN"""
    )
    id = min(column(leader, "SELECT hidden() FROM source"))
    assert value(leader, "SELECT count(*) FROM pg_settings WHERE name LIKE 'uuidx%'") == 0
    connect().execute(INSERT)
    assert events.poll() == [events.first]

    leader.execute("INSERT INTO events VALUES (%s)", [id])
    if prepared:
        leader.execute("PREPARE TRANSACTION 'p'")
        assert events.poll() == []
    events.conn.execute(OLD_SNAPSHOT)
    leader.execute("COMMIT PREPARED 'p'" if prepared else "COMMIT")
    assert events.poll() == []
    events.conn.execute("COMMIT")
    events.check_nothing_is_missed()


def test_one_answer_for_all_of_a_query(events, connect):
    writer = connect()
    writer.execute(f"BEGIN; {INSERT}")
    events.conn.execute(
        """BEGIN; DECLARE c CURSOR FOR
        SELECT uuid_v7_horizon() FROM generate_series(1, 2) UNION ALL SELECT uuid_v7_horizon()"""
    )
    answer = value(events.conn, "FETCH c")
    writer.execute("ROLLBACK")
    assert events.horizon() > answer
    assert column(events.conn, "FETCH ALL c") == [answer, answer]


@every_kind
def test_it_bounds_an_index_scan_for_any_role(events):
    events.conn.execute("SET enable_seqscan = off; SET enable_bitmapscan = off")
    events.conn.execute("GRANT SELECT ON events TO pg_monitor; SET ROLE pg_monitor")
    query = f"SELECT id FROM events WHERE id < {events.horizon_call} ORDER BY id"
    [plan] = value(events.conn, f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")
    assert "_horizon(" in plan["Plan"]["Index Cond"]
    assert plan["Plan"]["Actual Rows"] == 1


@both_clocks
def test_random_writers(events, connect):
    def write(seed):
        choose, conn = random.Random(seed), connect()
        for _ in range(100):
            conn.execute("BEGIN")
            for _ in range(choose.randint(1, 3)):
                conn.execute(choose.choice([INSERT, f"SAVEPOINT s; {INSERT}; ROLLBACK TO s"]))
                time.sleep(choose.choice([0, 0, 0.003]))
            ending = choose.choice(["COMMIT", "COMMIT", "ROLLBACK", "PREPARE"])
            if ending == "PREPARE":
                conn.execute(f"PREPARE TRANSACTION '{seed}'")
                ending = f"COMMIT PREPARED '{seed}'"
            conn.execute(ending)

    # This widens the gap between the snapshot and the function.
    events.horizon_call = f"(SELECT {events.horizon_call} FROM pg_sleep(0.001))"
    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(write, seed) for seed in range(6)]
        while not all(writer.done() for writer in writers):
            events.poll()
    assert not any(writer.exception() for writer in writers)
    assert len(events.seen) > 100
    events.check_nothing_is_missed()


@pytest.mark.parametrize("kind", ["uuid", "snowflake"])
@pytest.mark.parametrize("first_call", ["before the commit", "after it"])
def test_crash(new_server, kind, first_call):
    server = new_server({"max_prepared_transactions": 1})
    events = Events(server.create_database("app"), kind)
    events.conn.execute("SELECT uuidx_advance(now() + '1 hour')")
    events.conn.execute(f"BEGIN; {INSERT}; PREPARE TRANSACTION 'p'")
    lost = server.connect("app")
    lost.execute(f"BEGIN; {INSERT}")
    events.conn.execute(INSERT)
    server.crash()
    server.start()

    events.conn = server.connect("app")
    events.conn.execute(OLD_SNAPSHOT)
    if first_call == "before the commit":
        assert events.horizon() is None
    server.connect("app").execute("COMMIT PREPARED 'p'")
    assert events.horizon() is None
    events.conn.execute("COMMIT")
    events.check_nothing_is_missed()


def test_standby_refuses_until_it_is_promoted(new_server):
    primary = new_server()
    events = Events(primary.create_database("app"), "snowflake")
    standby = new_server(standby_of=primary)
    events.conn = standby.connect("app")
    for *_, horizon, _ in KINDS.values():
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="standby"):
            events.conn.execute(f"SELECT uuid_v7(), {horizon}")

    events.conn.execute(OLD_SNAPSHOT)
    standby.psql("SELECT pg_promote()")
    assert events.horizon() is None
    events.conn.execute("COMMIT")
    assert events.poll() == [events.first]


def test_yugabyte_refuses(server, db, connect):
    mimic_yugabyte(server, db.info.dbname)
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="distributed"):
        connect().execute("SELECT uuid_v7(), uuid_v7_horizon()")


def test_documented_query_finds_the_transaction_that_holds_it_back(events, connect):
    connect().execute("BEGIN; SELECT 1")
    time.sleep(0.01)
    writer = connect()
    writer.execute(f"BEGIN; {INSERT}")
    time.sleep(0.01)
    connect().execute("BEGIN; SELECT 1")
    query = block("polling.md", "pg_stat_activity")
    assert value(events.conn, query) == writer.info.backend_pid
