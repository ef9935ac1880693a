"""Foreign keys beside PostgreSQL's own on an unpartitioned table, and under racing writers."""

import itertools
import random
import select
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg import errors

from pgserver import value, wait_for
from yugabyte import mimic_yugabyte

ACTIONS = ["no action", "cascade", "set null"]
LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
PARTS = 3


def create_both(db, on_delete, index="INDEX", partitioned_child=False):
    """Makes the schemas core and ours, in each of which child.ref and parent.boss reference
    parent.id. A row lock counts the id as a key only where `index` is UNIQUE INDEX."""
    db.execute(
        f"""CREATE SCHEMA core
            CREATE TABLE parent (id bigint UNIQUE, part int, note int,
                boss bigint REFERENCES parent (id) ON DELETE {on_delete})
            CREATE TABLE child (ref int REFERENCES parent (id) ON DELETE {on_delete}, part int);
        CREATE SCHEMA ours
            CREATE TABLE parent (id bigint, part int, note int, boss bigint)
                PARTITION BY LIST (part)
            CREATE TABLE child (ref int, part int)
                {"PARTITION BY LIST (part)" if partitioned_child else ""}"""
    )
    for part in range(PARTS):
        for table in ["parent", "child"] if partitioned_child else ["parent"]:
            db.execute(
                f"CREATE TABLE ours.{table}{part} PARTITION OF ours.{table} FOR VALUES IN ({part})"
            )
        db.execute(f"CREATE {index} ON ours.parent{part} (id)")
    db.execute(
        f"""SELECT uuidx_add_global_unique('ours.parent', 'id');
        SELECT uuidx_add_foreign_key('ours.parent', 'boss', 'ours.parent', 'id', '{on_delete}');
        SELECT uuidx_add_foreign_key('ours.child', 'ref', 'ours.parent', 'id', '{on_delete}')"""
    )


def connect(server, db, schema):
    options = f"-c search_path={schema} -c deadlock_timeout=20ms"
    return server.connect(db.info.dbname, options=options)


def outcome(conn, statement):
    try:
        return conn.execute(statement).statusmessage
    except psycopg.Error as error:
        return error.sqlstate


def contents(conn):
    return [Counter(conn.execute(f"TABLE {table}")) for table in ("parent", "child")]


def random_statement(rng, ids):
    a, b, c = rng.sample(range(ids), 3)
    p, q = rng.randrange(PARTS), rng.randrange(PARTS)
    ref = rng.choice([b, b, "NULL"])
    return rng.choice(
        [
            f"INSERT INTO parent VALUES ({a}, {p})",
            f"INSERT INTO parent VALUES ({a}, {p}, 0, {ref})",
            f"INSERT INTO parent VALUES ({a}, {p}, 0, {b}), ({b}, {q}, 0, {rng.choice([a, b])})",
            f"INSERT INTO child VALUES ({ref}, {p})",
            f"INSERT INTO child VALUES ({a}, {p}), ({ref}, {q})",
            f"""WITH new AS (INSERT INTO parent VALUES ({a}, {p}) RETURNING id)
                INSERT INTO child SELECT id, {q} FROM new""",
            f"UPDATE parent SET part = {p} WHERE id IN ({a}, {b})",
            f"UPDATE parent SET id = {b} WHERE id = {a}",
            f"UPDATE parent SET id = {ref}, part = {p} WHERE id = {a}",
            f"UPDATE parent SET id = id, note = {c} WHERE id = {a}",
            f"UPDATE parent SET boss = {ref}, part = {p} WHERE id = {a}",
            f"UPDATE child SET ref = {ref} WHERE ref = {a}",
            f"UPDATE child SET part = {p} WHERE ref = {a}",
            f"DELETE FROM parent WHERE id = {a} OR id IS NULL",
            f"DELETE FROM parent WHERE id IN ({a}, {b}, {c})",
            f"DELETE FROM child WHERE ref IN ({a}, {b}) OR ref IS NULL",
            f"""WITH gone AS (DELETE FROM parent WHERE id = {a} RETURNING id)
                INSERT INTO parent SELECT id, {p} FROM gone""",
            f"""MERGE INTO parent USING (VALUES ({a})) AS v (id) ON parent.id = v.id
                WHEN MATCHED AND part = {p} THEN DELETE
                WHEN MATCHED THEN UPDATE SET part = {p}
                WHEN NOT MATCHED THEN INSERT VALUES (v.id, {p})""",
        ]
    )


@pytest.mark.parametrize("partitioned_child", [False, True])
@pytest.mark.parametrize("on_delete", ACTIONS)
def test_same_outcomes_as_postgresql(server, db, on_delete, partitioned_child):
    create_both(db, on_delete, partitioned_child=partitioned_child)
    rng = random.Random(f"{on_delete} {partitioned_child}")
    seen = Counter()
    with connect(server, db, "core") as core, connect(server, db, "ours") as ours:
        for _ in range(200):
            statements = [f"BEGIN ISOLATION LEVEL {rng.choice(LEVELS)}"]
            for _ in range(5):
                statements += ["SAVEPOINT s", random_statement(rng, 12)]
            for statement in [*statements, rng.choice(["COMMIT"] * 9 + ["ROLLBACK"])]:
                expected = outcome(core, statement)
                assert outcome(ours, statement) == expected, statement
                if expected.isdigit():
                    seen[expected] += 1
                    for conn in (core, ours):
                        conn.execute("ROLLBACK TO s")
            assert contents(ours) == contents(core), statements
    assert seen["23503"] > 50


CHILD_WRITES = [
    "INSERT INTO child VALUES (1, 0)",
    "INSERT INTO child VALUES (3, 0)",
    "UPDATE child SET ref = 1",
    "UPDATE child SET part = 1",
    "DELETE FROM child",
]
PARENT_WRITES = [
    "INSERT INTO parent VALUES (3, 0)",
    "DELETE FROM parent WHERE id = 1",
    "DELETE FROM parent WHERE id = 2",
    "DELETE FROM parent WHERE id = 1; INSERT INTO parent VALUES (1, 1)",
    "UPDATE parent SET id = 3 WHERE id = 1",
    "UPDATE parent SET id = 3, part = 1 WHERE id = 1",
    "UPDATE parent SET note = 1",
    "UPDATE parent SET part = 1",
]
PAIRS = [
    *itertools.product(CHILD_WRITES, PARENT_WRITES),
    *itertools.product(PARENT_WRITES, CHILD_WRITES),
]


def race(first, second, level, statements, ending):
    """The second session begins its statement while the first has yet to end. Returns what came of
    that, and whether the second session had to wait."""
    first.execute(
        """DELETE FROM child; DELETE FROM parent;
        INSERT INTO parent VALUES (1, 0), (2, 0); INSERT INTO child VALUES (2, 0)"""
    )
    for conn in (first, second):
        conn.execute(f"BEGIN ISOLATION LEVEL {level}; SELECT")
    first.execute("SAVEPOINT s")
    outcomes = [outcome(first, statements[0])]
    if outcomes[0].isdigit():
        first.execute("ROLLBACK TO s")
    second.pgconn.send_query(statements[1].encode())
    waited = False
    while not waited and not select.select([second], [], [], 0.001)[0]:
        waited = value(first, f"SELECT pg_blocking_pids({second.info.backend_pid}) <> '{{}}'")
    outcomes.append(outcome(first, ending))
    results = list(iter(second.pgconn.get_result, None))
    outcomes += [results[-1].error_field(ord("C")), outcome(second, "COMMIT")]
    return (outcomes, contents(first)), waited


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("on_delete", "index"),
    [("no action", "INDEX"), ("cascade", "UNIQUE INDEX"), ("set null", "INDEX")],
)
def test_two_sessions_fare_as_in_postgresql(server, db, on_delete, index, level):
    create_both(db, on_delete, index)
    # Once analyzed, so small a table is scanned whole, which under SERIALIZABLE adds conflicts.
    db.execute("ALTER TABLE core.parent SET (autovacuum_enabled = off)")
    core, ours = ([connect(server, db, schema) for _ in range(2)] for schema in ("core", "ours"))
    differences, waits = [], 0
    for statements, ending in itertools.product(PAIRS, ["COMMIT", "ROLLBACK"]):
        expected, _ = race(*core, level, statements, ending)
        actual, waited = race(*ours, level, statements, ending)
        waits += waited
        if actual != expected:
            differences.append((statements, ending, expected, actual))
    for conn in core + ours:
        conn.close()
    assert differences == []
    assert waits > 40


ORPHANS = """SELECT count(*) FROM (SELECT ref FROM child UNION ALL SELECT boss FROM parent) AS r
    WHERE ref IS NOT NULL AND NOT EXISTS (SELECT FROM parent WHERE id = ref)"""


@pytest.mark.parametrize("on_delete", ACTIONS)
def test_racing_writers_and_ddl_leave_no_orphan(server, db, on_delete):
    create_both(db, on_delete)
    attach = "ALTER TABLE parent ATTACH PARTITION parent2 FOR VALUES IN (2)"
    commands = [
        "TRUNCATE parent2",
        "DROP TABLE parent2; CREATE TABLE parent2 PARTITION OF parent FOR VALUES IN (2)",
        f"ALTER TABLE parent DETACH PARTITION parent2; TRUNCATE parent2; {attach}",
    ]

    def work(number):
        rng = random.Random(f"{on_delete} {number}")
        seen = Counter()
        with connect(server, db, "ours") as conn:
            for _ in range(200):
                statements = [random_statement(rng, 8) for _ in range(rng.randint(1, 2))]
                if number == 0 and rng.random() < 0.2:
                    statements = [rng.choice(commands)]
                begin = f"BEGIN ISOLATION LEVEL {rng.choice(LEVELS + LEVELS[:1] * 3)}"
                seen[outcome(conn, ";".join([begin, *statements, "SELECT pg_sleep(0.0005)"]))] += 1
                seen[outcome(conn, "COMMIT")] += 1
                # The statement's snapshot must not be older than a TRUNCATE or a DETACH.
                with conn.transaction():
                    conn.execute("LOCK parent, child IN ACCESS SHARE MODE")
                    assert value(conn, ORPHANS) == 0
        return seen

    with ThreadPoolExecutor(5) as pool:
        seen = sum(pool.map(work, range(5)), Counter())
    assert set(seen) <= {"BEGIN", "COMMIT", "ROLLBACK", "23503", "23505", "40001", "40P01"} | {
        "0A000",
        "2BP01",
        "21000",
    }
    assert seen["COMMIT"] > 200
    assert seen["23503"] > 50
    assert seen["40001"] + seen["40P01"] > 0, "the writers never met"


def is_waiting(db, conn):
    return value(db, "SELECT pg_blocking_pids(%s) <> '{}'", conn.info.backend_pid)


@pytest.mark.parametrize(
    ("command", "sqlstate"),
    [
        ("TRUNCATE parent0", "0A000"),
        ("DROP TABLE parent0", "2BP01"),
        ("ALTER TABLE parent DETACH PARTITION parent0", "23503"),
        ("ALTER TABLE parent DETACH PARTITION parent0 CONCURRENTLY", "23503"),
    ],
)
@pytest.mark.parametrize("level", LEVELS[:2])
def test_partition_ddl_waits_for_a_new_child_and_is_refused(server, db, command, sqlstate, level):
    create_both(db, "cascade")
    writer, dba = (connect(server, db, "ours") for _ in range(2))
    writer.execute("INSERT INTO parent VALUES (1, 0)")
    writer.execute("BEGIN; INSERT INTO child VALUES (1, 0)")
    dba.execute(f"SET default_transaction_isolation = '{level}'")
    with writer, dba, ThreadPoolExecutor(1) as pool:
        running = pool.submit(outcome, dba, command)
        wait_for(lambda: is_waiting(db, dba), "the command to wait")
        writer.execute("COMMIT")
        assert running.result() == sqlstate
        assert value(writer, "SELECT count(*) FROM parent") == 1


def test_partition_that_is_being_detached_takes_no_new_children(server, db):
    create_both(db, "cascade")
    reader, writer, dba = (connect(server, db, "ours") for _ in range(3))
    writer.execute("INSERT INTO parent VALUES (1, 0); INSERT INTO child VALUES (1, 0)")
    writer.execute("DELETE FROM child")
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM parent WHERE part = 1")
    with reader, writer, dba, ThreadPoolExecutor(1) as pool:
        running = pool.submit(
            dba.execute, "ALTER TABLE parent DETACH PARTITION parent0 CONCURRENTLY"
        )
        wait_for(lambda: is_waiting(db, dba), "the detach to wait")
        for conn in (writer, reader):
            assert outcome(conn, "INSERT INTO child VALUES (1, 0)") == "23503"
        reader.execute("ROLLBACK")
        running.result()


def test_key_that_another_session_adds_is_obeyed_at_once(server, db):
    create_both(db, "no action")
    with connect(server, db, "ours") as conn:
        conn.execute("INSERT INTO parent VALUES (1, 0), (2, 0); DELETE FROM parent WHERE id = 2")
        conn.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
        db.execute(
            """CREATE TABLE late AS SELECT 1 AS ref;
            SELECT uuidx_add_foreign_key('late', 'ref', 'ours.parent', 'id')"""
        )
        assert outcome(conn, "DELETE FROM parent") == "23503"
        conn.execute("ROLLBACK")


@pytest.mark.parametrize("parents", [300, 20000], ids=["merged", "looked up"])
@pytest.mark.parametrize(("parent_type", "child_type"), [("bigint", "int"), ("text", "varchar")])
def test_adding_a_key_finds_any_one_orphan(db, parents, parent_type, child_type):
    db.execute(
        f"""CREATE TABLE parent (id {parent_type}, part int) PARTITION BY HASH (part);
        CREATE TABLE parent0 PARTITION OF parent FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE parent1 PARTITION OF parent FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO parent SELECT 2 * g, g FROM generate_series(1, {parents}) AS g;
        CREATE INDEX ON parent (id);
        SELECT uuidx_add_global_unique('parent', 'id');
        CREATE TABLE child (ref {child_type});
        INSERT INTO child SELECT nullif(g % 150 * 4, 0) FROM generate_series(1, 400) AS g"""
    )
    add = "SELECT uuidx_add_foreign_key('child', 'ref', 'parent', 'id')"
    for orphan in (1, 301, 999999):
        with pytest.raises(errors.ForeignKeyViolation, match=rf"=\({orphan}\)"):
            db.execute(f"INSERT INTO child VALUES ({orphan}); {add}")
    db.execute(add)


def test_large_insert_queues_no_trigger_events(db):
    create_both(db, "no action")
    db.execute("INSERT INTO ours.parent VALUES (1, 0)")
    memory = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts"
    at_the_last_row = f"""WITH new AS (
            INSERT INTO ours.child SELECT 1, generate_series(1, 200000) RETURNING part)
        SELECT ({memory} WHERE part > 0) FROM new WHERE part = 200000"""
    db.execute("SET work_mem = '64kB'")
    before = value(db, memory)
    assert value(db, at_the_last_row) - before < 2**20


def test_child_restored_without_the_parents_triggers_refuses_writes(server, db):
    create_both(db, "no action")
    script = server.run("pg_dump", "--table=ours.child", db.info.dbname)
    db.execute(
        """SELECT uuidx_drop_foreign_key('ours.child', 'ref');
        SELECT uuidx_drop_foreign_key('ours.parent', 'boss');
        DROP TABLE ours.child;
        INSERT INTO ours.parent VALUES (1, 0)"""
    )
    server.psql(script, db.info.dbname)
    assert outcome(db, "INSERT INTO ours.child VALUES (1, 0)") == "55000"
    state, fix = db.execute("SELECT state, fix FROM uuidx_internal.foreign_keys").fetchone()
    assert state == "incomplete"
    db.execute(fix)
    db.execute("INSERT INTO ours.child VALUES (1, 0)")
    assert outcome(db, "DELETE FROM ours.parent") == "23503"


def test_restore_checks_the_rows(server, db):
    create_both(db, "no action")
    db.execute("INSERT INTO ours.parent VALUES (1, 0); INSERT INTO ours.child VALUES (1, 0)")
    script = server.run("pg_dump", "--table=ours.child", db.info.dbname)
    db.execute("DROP TABLE ours.child; DELETE FROM ours.parent")
    with pytest.raises(RuntimeError, match="violates foreign key constraint"):
        server.psql(script, db.info.dbname)


def test_refused_on_yugabyte(server, db):
    mimic_yugabyte(server, db.info.dbname)
    with server.connect(db.info.dbname) as conn, pytest.raises(errors.FeatureNotSupported):
        create_both(conn, "no action")


@pytest.mark.parametrize("side", ["child", "parent"])
def test_new_expression_on_the_table_above_a_keys_table(db, side):
    if db.info.server_version < 170000:
        pytest.skip("SET EXPRESSION is new in PostgreSQL 17")
    for table in ("child", "parent"):
        db.execute(
            f"""CREATE TABLE above_{table} (part int, id int GENERATED ALWAYS AS (part) STORED)
                PARTITION BY LIST (part);
            CREATE TABLE {table} PARTITION OF above_{table} DEFAULT PARTITION BY LIST (part);
            CREATE TABLE {table}0 PARTITION OF {table} DEFAULT;
            INSERT INTO {table} VALUES (1)"""
        )
    db.execute(
        """SELECT uuidx_add_global_unique('parent', 'id');
        SELECT uuidx_add_foreign_key('child', 'id', 'parent', 'id')"""
    )
    alter = f"ALTER TABLE above_{side} ALTER id SET EXPRESSION AS"
    assert outcome(db, f"{alter} (part + 1)") == "23503"
    assert outcome(db, f"{alter} (part * part)") == "ALTER TABLE"


@pytest.mark.parametrize("timing", ["before", "after"])
def test_truncate_trigger_cannot_be_given_a_condition(db, timing):
    create_both(db, "no action")
    replace = f"""CREATE OR REPLACE TRIGGER uuidx_referenced_{timing}_truncate
        {timing} TRUNCATE ON ours.parent0 WHEN (false)
        EXECUTE FUNCTION uuidx_internal.referenced_key()"""
    assert outcome(db, replace) == "2BP01"
