"""Writers, partition DDL and purges at random, on so few ids that they meet all the time."""

import itertools
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

import pytest
from psycopg import errors

from guards import verify
from pgserver import column, value, wait_for
from yugabyte import mimic_yugabyte

ROUNDS = 250
LEVELS = ["READ COMMITTED"] * 4 + ["REPEATABLE READ", "SERIALIZABLE"]
CONTENTION = (errors.SerializationFailure, errors.DeadlockDetected)


def run_together(server, db, seed, *workers):
    """Calls each worker(conn, rng) ROUNDS times on a connection of its own. Counts the results."""

    def loop(number):
        rng = random.Random(f"{seed} {number}")
        with server.connect(db.info.dbname, options="-c deadlock_timeout=20ms") as conn:
            return Counter(workers[number](conn, rng) for _ in range(ROUNDS))

    with ThreadPoolExecutor(len(workers)) as pool:
        return sum(pool.map(loop, range(len(workers))), Counter())


def transaction(statement, *expected):
    """A worker that runs a few statements in a transaction, some under a savepoint."""

    def work(conn, rng):
        try:
            with conn.transaction():
                conn.execute(f"SET TRANSACTION ISOLATION LEVEL {rng.choice(LEVELS)}")
                for _ in range(rng.randint(1, 3)):
                    if rng.random() < 0.7:
                        conn.execute(statement(rng))
                        continue
                    with suppress(*expected), conn.transaction(force_rollback=rng.random() < 0.5):
                        conn.execute(statement(rng))
        except (*CONTENTION, *expected) as error:
            return type(error)
        return "committed"

    return work


def write(rng):
    a, b = rng.sample(range(40), 2)
    part, other = rng.randrange(4), rng.randrange(4)
    return rng.choice(
        [
            f"INSERT INTO t VALUES ({a}, {part})",
            f"INSERT INTO t VALUES ({a}, {part}), ({b}, {other})",
            f"INSERT INTO t{part} VALUES ({a}, {part})",
            f"UPDATE t SET part = {part} WHERE id = {a}",
            f"UPDATE t SET id = {b} WHERE id = {a}",
            f"UPDATE t SET id = {a + b} - id WHERE id IN ({a}, {b})",
            f"DELETE FROM t WHERE id IN ({a}, {b})",
        ]
    )


def change_partitions(conn, rng):
    attached = value(conn, "SELECT relispartition FROM pg_class WHERE relname = 't3'")
    attach = "ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3)"
    choices = [attach, attach, attach, "TRUNCATE t3"]
    if attached:
        choices = [
            "ALTER TABLE t DETACH PARTITION t3",
            "DROP TABLE t3; CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3)",
            f"""ALTER TABLE t3 DISABLE TRIGGER USER; INSERT INTO t3 VALUES ({rng.randrange(40)}, 3);
                ALTER TABLE t3 ENABLE TRIGGER USER""",
        ]
    conn.execute("SELECT pg_sleep(0.004)")
    with suppress(errors.UniqueViolation, *CONTENTION):
        conn.execute(rng.choice(choices))
        return "altered"


# A bigint's hash is that of its two halves XORed, so these keys have only five hashes.
SHARED_HASH = "int8range((id::bigint << 32) + (id # (id % 5)), NULL)"
DUPLICATES = "SELECT id FROM t GROUP BY id HAVING count(*) > 1"


def look(conn, rng):
    """A duplicate may not last until the end. The lock keeps a new partition from old snapshots."""
    with suppress(*CONTENTION), conn.transaction():
        conn.execute("LOCK t IN SHARE UPDATE EXCLUSIVE MODE")
        assert column(conn, DUPLICATES) == []
    conn.execute("SELECT pg_sleep(0.004)")


@pytest.mark.parametrize(
    ("key", "index", "through_sql"),
    [
        ("int", True, False),
        ("int", False, False),
        ("shared hash", True, False),
        ("int", True, True),
    ],
)
def test_global_unique(server, db, key, index, through_sql):
    db.execute("CREATE TABLE t (id int, part int) PARTITION BY LIST (part)")
    for part in range(4):
        db.execute(f"CREATE TABLE t{part} PARTITION OF t FOR VALUES IN ({part})")
    if index:
        db.execute(f"CREATE INDEX t_key ON t ({'id' if key == 'int' else SHARED_HASH})")
    target = "'t_key'" if index else "'t', 'id'"
    db.execute(f"SELECT uuidx_add_global_unique({target})")
    if through_sql:
        mimic_yugabyte(server, db.info.dbname)

    def verify_key(conn):
        return conn.execute(f"SELECT * FROM uuidx_verify_global_unique({target})").fetchone()

    def purge(conn, rng):
        with suppress(*CONTENTION):
            _, repaired, purged = verify_key(conn)
            return "repaired" if repaired else "purged" if purged else None

    # A row for a detached partition violates the partition constraint.
    writer = transaction(write, errors.UniqueViolation, errors.CheckViolation)
    workers = writer, writer, writer, change_partitions, purge, look
    # The five claims of the shared hashes are nearly always in use, which leaves nothing to purge.
    unseen = {"committed", errors.UniqueViolation, "altered", *(["purged"] if key == "int" else [])}
    for seed in range(1, 6):
        seen = run_together(server, db, seed, *workers)
        assert column(db, DUPLICATES) == []
        assert verify_key(db)[1] == seen["repaired"] == 0
        unseen -= set(seen)
        if not unseen:
            break
    assert not unseen


def test_no_legal_statement_is_refused(server, db):
    """Writers move, delete and bring back their own rows beside a purge. Any error is a fault."""
    db.execute(
        """CREATE TABLE t (id int, part int) PARTITION BY LIST (part);
        CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0);
        CREATE TABLE t1 PARTITION OF t DEFAULT;
        SELECT uuidx_add_global_unique('t', 'id')"""
    )

    def owner_of(first):
        def work(conn, rng):
            a, b = rng.sample(range(first, first + 6), 2)
            part = rng.randrange(3)
            statements = [
                f"DELETE FROM t WHERE id IN ({a}, {b})",
                f"INSERT INTO t SELECT {a}, {part} WHERE NOT EXISTS (SELECT FROM t WHERE id = {a})",
                f"UPDATE t SET id = {a + b} - id, part = {part} WHERE id IN ({a}, {b})",
            ]
            conn.execute(";".join(rng.choices(statements, k=3)))

        return work

    def strict_purge(conn, rng):
        assert verify(conn, "t")[1] == 0

    run_together(server, db, 5, owner_of(0), owner_of(10), strict_purge)
    assert column(db, DUPLICATES) == []


def test_writers_racing_for_new_ids(server, db):
    """Two that probe the registry at once both find the ids free, and only one may get them."""
    db.execute(
        """CREATE TABLE t (id int, part int) PARTITION BY LIST (part);
        CREATE TABLE t0 PARTITION OF t DEFAULT;
        SELECT uuidx_add_global_unique('t', 'id')"""
    )

    def racer(conn, rng):
        try:
            conn.execute(
                """INSERT INTO t SELECT generate_series(top + 1, top + 100), 0
                FROM (SELECT coalesce(max(id), 0) FROM t_id_registry) AS ids (top)"""
            )
        except (errors.UniqueViolation, errors.DeadlockDetected):
            return "lost"
        return "won"

    seen = run_together(server, db, 3, racer, racer, racer)
    assert column(db, DUPLICATES) == []
    assert verify(db, "t") == (100 * seen["won"], 0, 0)
    assert seen["lost"] > 0


SHOP = """
CREATE TABLE t (id int, part int, hits int DEFAULT 1, PRIMARY KEY (id, part))
    PARTITION BY LIST (part);
CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
"""
GUARD = "SELECT uuidx_add_global_unique('t', 'id')"


def test_deleting_and_inserting_one_id_does_not_deadlock(server, db):
    db.execute(SHOP + GUARD)

    def replace(conn, rng):
        # A deadlock would still be an error, but the guard must have the time to see it coming.
        conn.execute("SET deadlock_timeout = '5s'")
        try:
            conn.execute(
                f"DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (1, {rng.randrange(3)})"
            )
        except errors.UniqueViolation:
            return "lost"
        return "won"

    seen = run_together(server, db, 6, *[replace] * 8)
    assert seen["won"] > ROUNDS / 2
    assert seen["lost"] > 0
    assert value(db, "SELECT count(*) FROM t") == 1


def test_retried_inserts_are_stored_once(server, db):
    db.execute(SHOP + GUARD)

    def sender(number):
        ids = itertools.count()

        def send(conn, rng):
            key = next(ids)
            sql = "INSERT INTO t SELECT %s, %s WHERE uuidx_claim(NULL::t, 'id', %s)"
            return number if conn.execute(sql, (key, rng.randrange(3), key)).rowcount else "skipped"

        return send

    seen = run_together(server, db, 7, *map(sender, range(16)))
    assert seen.pop("skipped") == 15 * ROUNDS
    assert len(seen) > 1
    assert column(db, "SELECT id FROM t ORDER BY 1") == list(range(ROUNDS))


def test_upserts_lose_no_update(server, db):
    db.execute(SHOP + GUARD)

    def upsert(conn, rng):
        key, part = rng.randrange(10), rng.randrange(3)
        with conn.transaction():
            if value(conn, "SELECT uuidx_claim(NULL::t, 'id', %s)", key):
                conn.execute("INSERT INTO t VALUES (%s, %s)", (key, part))
            else:
                conn.execute("UPDATE t SET part = %s, hits = hits + 1 WHERE id = %s", (part, key))

    run_together(server, db, 8, *[upsert] * 4)
    assert db.execute("SELECT count(*), sum(hits) FROM t").fetchone() == (10, 4 * ROUNDS)


@contextmanager
def writers(server, db, rows):
    """Runs writers of legal statements, each on ids of its own. Yields a count of their commits."""
    commits, stop = [0], Event()

    def loop(number):
        rng = random.Random(number)
        with server.connect(db.info.dbname) as conn:
            for new in itertools.count(rows + number + 2, 2):
                if stop.is_set():
                    return
                old, part = rng.randrange(number, rows, 2), rng.randrange(3)
                conn.execute(
                    rng.choice(
                        [
                            f"INSERT INTO t VALUES ({new}, {part})",
                            f"UPDATE t SET part = {part}, hits = hits + 1 WHERE id = {old}",
                            f"DELETE FROM t WHERE id = {old}; INSERT INTO t VALUES ({old}, {part})",
                        ]
                    )
                )
                commits[0] += 1

    with ThreadPoolExecutor(2) as pool:
        running = [pool.submit(loop, number) for number in range(2)]
        try:
            wait_for(lambda: commits[0], "the writers")
            yield lambda: commits[0]
        finally:
            stop.set()
        for writer in running:
            writer.result()


def fill(db, rows):
    db.execute(f"INSERT INTO t SELECT g, g % 3 FROM generate_series(0, {rows - 1}) AS g")


def test_reindexing_concurrently_beside_writers(server, db):
    db.execute(SHOP + GUARD)
    fill(db, 1000)
    with writers(server, db, 1000) as commits:
        before = commits()
        for _ in range(10):
            db.execute("REINDEX SCHEMA CONCURRENTLY public")
        assert commits() > before + 10
    assert verify(db, "t")[1] == 0


def test_adding_concurrently_beside_writers(server, db):
    db.execute(SHOP)
    fill(db, 100_000)
    progress = """SELECT max(partitions_total) FROM pg_stat_progress_create_index
        WHERE relid = 't'::regclass"""
    with (
        writers(server, db, 100_000) as commits,
        server.connect(db.info.dbname) as adder,
        ThreadPoolExecutor(1) as pool,
    ):
        adding = pool.submit(adder.execute, "CALL uuidx_add_global_unique_concurrently('t', 'id')")
        wait_for(lambda: adding.done() or value(db, progress) == 3, "a report of progress")
        assert not adding.done()
        before = commits()
        adding.result()
        assert commits() > before + 10
    assert verify(db, "t")[:2] == (value(db, "SELECT count(*) FROM t"), 0)


def test_adding_concurrently_lets_writers_past_a_long_transaction_and_can_be_cancelled(server, db):
    db.execute(SHOP)
    fill(db, 10)
    add = "CALL uuidx_add_global_unique_concurrently('t', 'id')"
    with (
        server.connect(db.info.dbname) as slow,
        server.connect(db.info.dbname) as adder,
        ThreadPoolExecutor(1) as pool,
    ):
        with slow.transaction():
            slow.execute("INSERT INTO t VALUES (100, 0)")
            adding = pool.submit(adder.execute, add)
            waiting = "SELECT count(*) FROM pg_locks WHERE pid = %s AND NOT granted"
            wait_for(lambda: value(db, waiting, adder.info.backend_pid), "the call to wait")
            db.execute("SET statement_timeout = '10s'; INSERT INTO t VALUES (101, 0)")
            adder.cancel()
            with pytest.raises(errors.QueryCanceled):
                adding.result()
        assert column(db, "SELECT state FROM uuidx_internal.guards") == []
        adder.execute(add)
    assert verify(db, "t") == (12, 0, 0)


def test_gapless(server, db):
    db.execute(
        """CREATE TABLE t (ref int UNIQUE, series int, number int, CHECK (ref >= 0));
        SELECT uuidx_add_gapless('t', 'number', '{series}')"""
    )

    def insert(rng):
        series = rng.randrange(4)
        refs = (
            rng.choice(["NULL", "NULL", rng.randrange(-2, 50)]) for _ in range(rng.randint(1, 4))
        )
        rows = ", ".join(f"({ref}, {series})" for ref in refs)
        return f"INSERT INTO t VALUES {rows} ON CONFLICT DO NOTHING"

    seen = run_together(server, db, 4, *[transaction(insert, errors.CheckViolation)] * 3)
    assert seen["committed"] > ROUNDS
    for series in range(4):
        db.execute("INSERT INTO t VALUES (NULL, %s)", (series,))
        given = column(db, "SELECT number FROM t WHERE series = %s ORDER BY 1", series)
        assert given == list(range(1, len(given) + 1))
