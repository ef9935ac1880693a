"""Writers beside each other, and beside DDL and purges: at random, and in staged races."""

import itertools
import random
from contextlib import suppress

import pytest
from psycopg import errors

from guards import GUARD, create_table, verify
from pgserver import column, value
from races import run_beside_writers, run_together, sessions
from yugabyte import mimic_yugabyte

LEVELS = ["READ COMMITTED"] * 4 + ["REPEATABLE READ", "SERIALIZABLE"]
CONTENTION = (errors.SerializationFailure, errors.DeadlockDetected)
# For workers that are meant to deadlock now and then.
IMPATIENT = "-c deadlock_timeout=20ms"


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
        ("shared hash", True, True),
    ],
)
def test_global_unique(server, db, key, index, through_sql):
    create_table(db, parts=range(4))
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
        seen = run_together(server, db, seed, *workers, options=IMPATIENT)
        assert column(db, DUPLICATES) == []
        assert verify_key(db)[1] == seen["repaired"] == 0
        unseen -= set(seen)
        if not unseen:
            break
    assert not unseen


@pytest.mark.parametrize("through_sql", [False, True])
@pytest.mark.parametrize("attach_first", [False, True])
def test_attach_beside_a_writer_when_the_claim_says_anywhere(server, db, attach_first, through_sql):
    """The move leaves a claim that names no partition, so the writer does not lock the new one."""
    create_table(db, "id jsonb, part int")
    db.execute(f"{GUARD}; INSERT INTO t VALUES ('1', 0); UPDATE t SET part = 1")
    db.execute("ALTER TABLE t DETACH PARTITION t1")
    if through_sql:
        mimic_yugabyte(server, db.info.dbname)
    steps = ["INSERT INTO t VALUES ('1', 2)", "ALTER TABLE t ATTACH PARTITION t1 FOR VALUES IN (1)"]
    with sessions(server, db, 2) as (first, second):
        first.execute(f"BEGIN; {steps[attach_first]}")
        waiting = second.start(steps[not attach_first], blocked_by=first)
        first.execute("COMMIT")
        with pytest.raises(errors.UniqueViolation):
            waiting.result()
    assert value(db, "SELECT count(*) FROM t") == 1


def test_no_legal_statement_is_refused(server, db):
    """Writers move, delete and bring back their own rows beside a purge. Any error is a fault."""
    create_table(db)
    db.execute(GUARD)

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
        with conn.transaction():
            assert verify(conn, "t")[1] == 0
            # The writers have no id in common, so only a purged claim can make one of them wait.
            conn.execute("SELECT pg_sleep(0.001)")

    run_together(server, db, 5, owner_of(0), owner_of(10), strict_purge)
    assert column(db, DUPLICATES) == []


def test_writers_racing_for_new_ids(server, db):
    """Two that probe the registry at once both find the ids free, and only one may get them."""
    create_table(db)
    db.execute(GUARD)

    def racer(conn, rng):
        try:
            conn.execute(
                """INSERT INTO t SELECT generate_series(top + 1, top + 100), 0
                FROM (SELECT coalesce(max(id), 0) FROM t_id_registry) AS ids (top)"""
            )
        except (errors.UniqueViolation, errors.DeadlockDetected):
            return "lost"
        return "won"

    seen = run_together(server, db, 3, racer, racer, racer, options=IMPATIENT)
    assert column(db, DUPLICATES) == []
    assert verify(db, "t") == (100 * seen["won"], 0, 0)
    assert seen["lost"] > 0


# On the SQL path, a unique index of the partitions can deadlock the deleter and a writer.
@pytest.mark.parametrize(
    ("index", "through_sql"), [("UNIQUE INDEX", False), ("INDEX", False), ("INDEX", True)]
)
def test_sixteen_clients_delete_and_insert_one_id(server, db, index, through_sql):
    """Each commits ten times, and none is deadlocked. A try may get 23505, as under UNIQUE."""
    create_table(db)
    db.execute(f"CREATE {index} ON t (id, part); {GUARD}")
    if through_sql:
        mimic_yugabyte(server, db.info.dbname)

    def replace(conn, rng):
        for _ in range(1000):
            with suppress(errors.UniqueViolation):
                part = rng.randrange(3)
                conn.execute(f"DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (1, {part})")
                return
        pytest.fail("a client makes no progress")

    run_together(server, db, 6, *[replace] * 16, rounds=10)
    assert value(db, "SELECT count(*) FROM t") == 1


KEYED = "id int, part int, hits int DEFAULT 1, PRIMARY KEY (id, part)"


def test_retried_inserts_are_stored_once(server, db):
    create_table(db, KEYED)
    db.execute(GUARD)

    def sender():
        ids = itertools.count()

        def send(conn, rng):
            key = next(ids)
            sql = "INSERT INTO t SELECT %s, %s WHERE uuidx_claim(NULL::t, 'id', %s)"
            with conn.transaction():
                return conn.execute(sql, (key, rng.randrange(3), key)).rowcount

        return send

    stored = run_together(server, db, 7, *[sender() for _ in range(16)], rounds=100)[1]
    assert stored >= 100
    assert column(db, "SELECT id FROM t ORDER BY 1") == list(range(stored))


def test_upserts_lose_no_update(server, db):
    create_table(db, KEYED)
    db.execute(GUARD)

    def upsert(conn, rng):
        key, part = rng.randrange(10), rng.randrange(3)
        with conn.transaction():
            if value(conn, "SELECT uuidx_claim(NULL::t, 'id', %s)", key):
                conn.execute("INSERT INTO t VALUES (%s, %s)", (key, part))
            else:
                conn.execute("UPDATE t SET part = %s, hits = hits + 1 WHERE id = %s", (part, key))

    upserts = run_together(server, db, 8, *[upsert] * 4).total()
    assert db.execute("SELECT count(*), sum(hits) FROM t").fetchone() == (10, upserts)


def create_filled(db, rows):
    create_table(db, KEYED)
    db.execute(f"INSERT INTO t SELECT g, g % 3 FROM generate_series(0, {rows - 1}) AS g")


def legal_writes(rows, n):
    """Statements on a table from create_filled(). Those for odd and even n have no id in common."""
    rng = random.Random(n)
    old, part = rng.randrange(n % 2, rows, 2), rng.randrange(3)
    return [
        f"INSERT INTO t VALUES ({rows + n}, {part})",
        f"UPDATE t SET part = (part + 1) % 3 WHERE id = {old}",
        f"DELETE FROM t WHERE id = {old}; INSERT INTO t VALUES ({old}, {part})",
    ]


def test_writes_in_each_phase_of_reindexing_the_registry(server, db):
    """Two writers take turns to hold REINDEX up, so each transaction spans a change of phase."""
    create_filled(db, 100)
    db.execute(GUARD)
    numbers, phases = itertools.count(), []

    def write(conn, parity):
        n = 2 * next(numbers) + parity
        for statement in legal_writes(100, n):
            conn.execute(statement)
        with pytest.raises(errors.UniqueViolation), conn.transaction():
            conn.execute("INSERT INTO t SELECT id, (part + 1) %% 3 FROM t WHERE id = %s", [100 + n])

    def begin(parity):
        writers[parity].execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        write(writers[parity], parity)

    with sessions(server, db, 3) as (reindexer, *writers):
        turn = 0
        begin(turn)
        reindex = reindexer.start("REINDEX TABLE CONCURRENTLY t_id_registry", blocked_by=writers[0])
        while reindexer.comes_to_wait_for(writers[turn]):
            progress = "SELECT phase FROM pg_stat_progress_create_index WHERE pid = %s"
            phases.append(value(db, progress, reindexer.info.backend_pid))
            write(writers[turn], turn)
            begin(1 - turn)
            writers[turn].execute("COMMIT")
            turn = 1 - turn
        write(writers[turn], turn)
        writers[turn].execute("COMMIT")
        reindex.result()
    # Before the build, the validation, the swap, marking the old index dead, and dropping it.
    assert len(set(phases)) == 5, phases
    assert verify(db, "t") == (100 + next(numbers), 0, 0)


@pytest.mark.parametrize("through_sql", [False, True])
def test_registry_gets_a_new_index_while_a_writer_opens_the_old_one(server, db, through_sql):
    """An old snapshot stops REINDEX before the swap, and a queue for the index stops the writer."""
    create_filled(db, 10)
    db.execute(GUARD)
    if through_sql:
        mimic_yugabyte(server, db.info.dbname)
    query = "SELECT indexrelid::regclass FROM pg_index WHERE indrelid = 't_id_registry'::regclass"
    index = value(db, query)

    with sessions(server, db, 4) as (reader, reindexer, queuer, writer):
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        reindexer.execute("SET deadlock_timeout = '10ms'")
        reindex = reindexer.start(f"REINDEX INDEX CONCURRENTLY {index}", blocked_by=reader)
        queue = queuer.start(f"ALTER INDEX {index} SET TABLESPACE pg_default", blocked_by=reindexer)
        write = writer.start(";".join(legal_writes(10, 0)), blocked_by=queuer)
        reader.execute("COMMIT")
        # After the swap, REINDEX waits for the writer, and PostgreSQL lets that jump the queue.
        for running in (write, reindex, queue):
            running.result()
    assert verify(db, "t") == (11, 0, 0)


ADD_CONCURRENTLY = "CALL uuidx_add_global_unique_concurrently('t', 'id')"


def test_adding_concurrently_beside_writers(server, db):
    create_filled(db, 100_000)

    def add():
        if value(db, "SELECT count(*) FROM uuidx_internal.guards"):
            db.execute("SELECT uuidx_drop_global_unique('t', 'id')")
        db.execute(ADD_CONCURRENTLY)

    def write(conn, n):
        conn.execute(legal_writes(100_000, n)[n % 3])

    is_underway = """SELECT count(*) FROM pg_stat_progress_create_index
        WHERE relid = 't'::regclass AND partitions_total = 3"""
    run_beside_writers(server, db, add, write, is_underway)
    assert verify(db, "t")[:2] == (value(db, "SELECT count(*) FROM t"), 0)


def test_adding_concurrently_lets_writers_past_a_long_transaction_and_can_be_cancelled(server, db):
    create_filled(db, 10)
    with sessions(server, db, 2) as (slow, adder):
        with slow.transaction():
            slow.execute("INSERT INTO t VALUES (100, 0)")
            adding = adder.start(ADD_CONCURRENTLY, blocked_by=slow)
            db.execute("SET statement_timeout = '10s'; INSERT INTO t VALUES (101, 0)")
            adder.cancel()
            with pytest.raises(errors.QueryCanceled):
                adding.result()
        assert column(db, "SELECT state FROM uuidx_internal.guards") == []
        adder.execute(ADD_CONCURRENTLY)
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

    writer = transaction(insert, errors.CheckViolation)
    seen = run_together(server, db, 4, writer, writer, writer, options=IMPATIENT)
    assert seen["committed"] > 0
    assert seen[errors.CheckViolation] > 0
    for series in range(4):
        db.execute("INSERT INTO t VALUES (NULL, %s)", (series,))
        given = column(db, "SELECT number FROM t WHERE series = %s ORDER BY 1", series)
        assert given == list(range(1, len(given) + 1))
