"""Writers, partition DDL and purges at random, on so few ids that they meet all the time."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from psycopg import errors

from guards import verify
from pgserver import column, value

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


def purge(conn, rng):
    with suppress(*CONTENTION):
        _, repaired, purged = verify(conn, "t")
        return "repaired" if repaired else "purged" if purged else None


DUPLICATES = "SELECT id FROM t GROUP BY id HAVING count(*) > 1"


def look(conn, rng):
    """A duplicate may not last until the end. The lock keeps a new partition from old snapshots."""
    with suppress(*CONTENTION), conn.transaction():
        conn.execute("LOCK t IN SHARE UPDATE EXCLUSIVE MODE")
        assert column(conn, DUPLICATES) == []
    conn.execute("SELECT pg_sleep(0.004)")


@pytest.mark.parametrize(("seed", "storage"), [(1, "heap"), (2, "not_heap")])
def test_global_unique(server, db, seed, storage):
    db.execute("CREATE TABLE t (id int, part int) PARTITION BY LIST (part)")
    for part in range(4):
        db.execute(f"CREATE TABLE t{part} PARTITION OF t FOR VALUES IN ({part})")
    db.execute(
        f"""CREATE ACCESS METHOD not_heap TYPE TABLE HANDLER heap_tableam_handler;
        SET default_table_access_method = {storage};
        SELECT uuidx_add_global_unique('t', 'id')"""
    )
    # A row for a detached partition violates the partition constraint.
    writer = transaction(write, errors.UniqueViolation, errors.CheckViolation)
    seen = run_together(server, db, seed, writer, writer, writer, change_partitions, purge, look)

    assert column(db, DUPLICATES) == []
    assert verify(db, "t")[1] == seen["repaired"] == 0
    assert all(seen[event] for event in ("committed", errors.UniqueViolation, "altered", "purged"))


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
