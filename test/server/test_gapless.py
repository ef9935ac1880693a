"""Gapless numbers against a model, beside other writers, and through dumps and the update."""

import itertools
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from pgserver import column, value
from yugabyte import mimic_yugabyte

SCHEMA = """
CREATE TABLE invoices (id int, part int, tenant int, issued boolean, number int)
    PARTITION BY LIST (part);
CREATE TABLE invoices_0 PARTITION OF invoices FOR VALUES IN (0);
CREATE TABLE invoices_1 PARTITION OF invoices FOR VALUES IN (1);
SELECT uuidx_add_gapless('invoices', 'number', '{tenant}', once => 'issued');
"""

MISSING = """SELECT (series->>'tenant')::int, generate_series(first, last)
    FROM uuidx_gaps('invoices', 'number')"""

database_numbers = itertools.count()


@pytest.fixture(params=["direct", "sql"])
def connect(request, server, db):
    """Opens sessions on SCHEMA that take one of the two storage paths."""
    if request.param == "sql":
        mimic_yugabyte(server, db.info.dbname)
    with server.connect(db.info.dbname) as conn:
        conn.execute(SCHEMA)
    return lambda: server.connect(db.info.dbname)


def issue(conn, tenant):
    return value(conn, "INSERT INTO invoices VALUES (0, 0, %s, true) RETURNING number", tenant)


class Model:
    def __init__(self, rows=(), counts=()):
        self.rows = dict(rows)  # id: (tenant, number)
        self.counts = Counter(dict(counts))

    def copy(self):
        return Model(self.rows, self.counts)

    def issue(self, row, tenant):
        self.counts[tenant] += 1
        self.rows[row] = (tenant, self.counts[tenant])

    def missing(self):
        given = {(tenant, n + 1) for tenant, last in self.counts.items() for n in range(last)}
        return given - set(self.rows.values())


def random_write(conn, model, rng, new_id):
    """Makes one write, and the same change to the model. Returns what it did."""
    tenant, part = rng.choice([1, 2, None]), rng.randrange(2)
    insert = "INSERT INTO invoices VALUES (%s, %s, %s, %s, %s)"
    update = "UPDATE invoices SET part = %s, tenant = %s, issued = %s, number = NULL WHERE id = %s"
    action = rng.choice(["insert", "by hand"] + ["update", "update", "delete"] * bool(model.rows))
    issued = rng.random() < 0.5

    def refused(statement, *values):
        with pytest.raises(psycopg.errors.GeneratedAlways), conn.transaction():
            conn.execute(statement, values)
        return f"refused {action}"

    if action == "by hand":
        number = rng.randint(0, model.counts[tenant] + 2)
        if number != model.counts[tenant] + 1 and (tenant, number) not in model.missing():
            return refused(insert, new_id, part, tenant, True, number)
        conn.execute(insert, (new_id, part, tenant, True, number))
        model.rows[new_id] = (tenant, number)
        model.counts[tenant] = max(model.counts[tenant], number)
        return action

    row = new_id if action == "insert" else rng.choice(sorted(model.rows))
    old_tenant, number = model.rows.get(row, (None, None))
    if action == "delete":
        conn.execute("DELETE FROM invoices WHERE id = %s", (row,))
        del model.rows[row]
        return action
    if number and tenant != old_tenant:
        return refused(update, part, tenant, issued, row)

    if action == "insert":
        conn.execute(insert, (row, part, tenant, issued, None))
    else:
        conn.execute(update, (part, tenant, issued, row))
    model.rows[row] = (tenant, number)
    if issued and not number:
        model.issue(row, tenant)
    return action


def test_random_statements_agree_with_a_model(connect):
    rng, ids, model, done = random.Random(13), itertools.count(), Model(), Counter()
    conn = connect()
    conn.execute("CREATE INDEX ON invoices_1 (tenant, number)")
    for _ in range(80):
        conn.execute("BEGIN")
        saved = [model.copy()]
        for _ in range(rng.randrange(1, 25)):
            roll = rng.random()
            if roll < 0.1:
                conn.execute(f"SAVEPOINT s{len(saved)}")
                saved.append(model.copy())
            elif roll < 0.2 and len(saved) > 1:
                del saved[rng.randrange(1, len(saved)) + 1 :]
                conn.execute(f"ROLLBACK TO s{len(saved) - 1}")
                model = saved[-1].copy()
            elif roll < 0.25:
                assert set(conn.execute(MISSING)) == model.missing()
            elif roll < 0.255:
                conn.execute("TRUNCATE invoices RESTART IDENTITY")
                model = Model()
                done["restart"] += 1
            else:
                done[random_write(conn, model, rng, next(ids))] += 1
        commits = rng.random() < 0.8
        conn.execute("COMMIT" if commits else "ROLLBACK")
        model = model if commits else saved[0]
        rows = conn.execute("SELECT id, tenant, number FROM invoices")
        assert {row: (tenant, number) for row, tenant, number in rows} == model.rows
        assert set(conn.execute(MISSING)) == model.missing()
    assert len(done) == 7, done


def test_concurrent_writers_leave_no_hole_and_no_repeat(connect):
    def write(seed):
        rng, waits = random.Random(seed), 0
        with connect() as conn:
            for step in range(100):
                with conn.transaction(force_rollback=rng.random() < 0.3):
                    # All sessions begin each new series at about the same time.
                    for _ in range(rng.randint(1, 3)):
                        issue(conn, step // 5)
                    waits += value(conn, "SELECT count(*) FROM pg_locks WHERE NOT granted")
        return waits

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(write, range(6))) > 0, "no session waited for another"
    conn = connect()
    whole = "SELECT count(*) = max(number) AND count(*) = count(DISTINCT number) FROM invoices"
    assert column(conn, f"{whole} GROUP BY tenant") == [True] * 20
    assert conn.execute(MISSING).fetchall() == []


@pytest.mark.parametrize(
    ("index", "numbers", "scans"),
    [(None, 5000, 1), ("tenant", 20, 1), ("tenant, number", 20, 0), ("tenant, number", 5000, 1)],
)
def test_returning_numbers_read_the_table_at_most_once(db, index, numbers, scans):
    db.execute(SCHEMA + "INSERT INTO invoices SELECT g, 0, 1, true FROM generate_series(1, 9000) g")
    db.execute(f"CREATE TABLE moved AS SELECT * FROM invoices WHERE number <= {numbers}")
    db.execute(f"DELETE FROM invoices WHERE number <= {numbers}")
    if index:
        db.execute(f"CREATE INDEX ON invoices ({index})")
    count = "SELECT pg_stat_get_xact_numscans('invoices_0'::regclass)"
    with db.transaction():
        before = value(db, count)
        db.execute("INSERT INTO invoices TABLE moved")
        assert value(db, count) - before == scans


def test_new_generation_expression_is_checked(db):
    if db.info.server_version < 170000:
        pytest.skip("SET EXPRESSION came with PostgreSQL 17")
    db.execute(
        """CREATE TABLE t (day int, week int GENERATED ALWAYS AS (day / 7) STORED, number int);
        SELECT uuidx_add_gapless('t', 'number', '{week}');
        INSERT INTO t VALUES (1), (8)"""
    )
    with pytest.raises(psycopg.errors.InvalidObjectDefinition):
        db.execute("ALTER TABLE t ALTER week SET EXPRESSION AS (day + number)")
    with pytest.raises(psycopg.errors.UniqueViolation):
        db.execute("ALTER TABLE t ALTER week SET EXPRESSION AS (day / 30)")


def test_counter_rows_that_have_moved_are_found(db):
    """A session remembers where it saw each, and the counter table can be rewritten or shrink."""
    db.execute(SCHEMA)
    insert = "INSERT INTO invoices SELECT 0, 0, g, true FROM generate_series(%s::int, %s, %s) AS g"
    for _ in range(3):
        db.execute(insert, (1, 2000, 1))
    db.execute("VACUUM FULL invoices_number_counter")
    db.execute(insert, (2000, 1, -1))
    assert column(db, "SELECT DISTINCT max(number) FROM invoices GROUP BY tenant") == [4]
    db.execute("TRUNCATE invoices RESTART IDENTITY")
    for number in (1, 2):
        assert set(column(db, f"{insert} RETURNING number", 2000, 1, -2)) == {number}


@pytest.fixture
def old_rows(server):
    """A database whose guard found a repeated number and a missing one, and has lost its last."""
    with server.create_database(f"gapless_{next(database_numbers)}") as conn:
        create, add = SCHEMA.split("SELECT")
        conn.execute(
            f"""{create}
            INSERT INTO invoices
                VALUES (1, 0, 1, true, 7), (2, 1, 1, true, 7), (3, 1, 1, true, NULL);
            SELECT {add}
            INSERT INTO invoices SELECT g, g % 2, 1, g < 8 FROM generate_series(4, 9) AS g;
            DELETE FROM invoices WHERE number = 11"""
        )
        yield conn


def all_rows(conn):
    return conn.execute("SELECT * FROM invoices ORDER BY id").fetchall()


@pytest.mark.parametrize("options", [[], ["--inserts"]])
@pytest.mark.parametrize(("counter", "next_number"), [([], 12), (["-T*_counter"], 11)])
def test_partitions_restored_after_the_guard(
    server, old_rows, db, tmp_path, options, counter, next_number
):
    """A parallel restore may take this order, as a trigger waits only for its own table's rows."""
    dump, order = tmp_path / "dump", tmp_path / "order"
    server.run("pg_dump", "-Fc", "-f", dump, *options, *counter, old_rows.info.dbname)
    items = server.run("pg_restore", "-l", dump).splitlines()
    items.sort(key=lambda item: bool(re.search(r"TABLE DATA public invoices_\d", item)))
    order.write_text("\n".join(items))
    server.run("pg_restore", "-e", "-L", order, "-d", db.info.dbname, dump)

    assert all_rows(db) == all_rows(old_rows)
    assert (
        value(db, "UPDATE invoices SET issued = true WHERE id = 9 RETURNING number") == next_number
    )
    db.execute("TRUNCATE invoices RESTART IDENTITY")
    assert issue(db, 1) == 1


def test_session_that_has_loaded_a_dump_is_not_trusted(server, old_rows, db):
    script = server.run("pg_dump", old_rows.info.dbname)
    script += "INSERT INTO public.invoices VALUES (0, 1, 1, true, 8);"
    with pytest.raises(RuntimeError, match="number 8 would be repeated"):
        server.psql(script, db.info.dbname)


def test_data_only_dump_loads_as_it_is(server, old_rows, db):
    old_rows.execute("DELETE FROM invoices WHERE id = 1")
    db.execute(SCHEMA)
    server.psql(server.run("pg_dump", "--data-only", old_rows.info.dbname), db.info.dbname)
    assert all_rows(db) == all_rows(old_rows)
    assert issue(db, 1) == 12


@pytest.mark.parametrize("partitioned", [False, True])
def test_guard_of_the_last_release_gains_what_is_new(released, new_server, partitioned):
    server = new_server(bindir=released.bindir)
    with server.create_database("updated") as conn:
        partitions = "PARTITION BY LIST (part); CREATE TABLE rest PARTITION OF invoices DEFAULT"
        conn.execute(
            f"""CREATE TABLE invoices (id int, part int, tenant int, issued boolean, number int)
                {partitions if partitioned else ""};
            SELECT uuidx_add_gapless('invoices', 'number', '{{tenant, issued}}');
            INSERT INTO invoices SELECT g, 0, 1, true FROM generate_series(1, 5) AS g;
            DELETE FROM invoices WHERE number IN (2, 5)"""
        )
    dump = server.run("pg_dump", "updated")
    released.install_current()
    server.psql("ALTER EXTENSION uuidx UPDATE", "updated")
    server.psql("CREATE DATABASE restored")
    server.psql(dump, "restored")

    for name in ("updated", "restored"):
        with server.connect(name) as conn:
            assert conn.execute(MISSING).fetchall() == [(1, 2), (1, 5)]
            assert issue(conn, 1) == 6
            assert column(conn, "UPDATE invoices SET number = NULL RETURNING number") == [
                1,
                3,
                4,
                6,
            ]
            conn.execute("TRUNCATE invoices RESTART IDENTITY")
            assert issue(conn, 1) == 1
            assert "CREATE SEQUENCE public.invoices_number" in server.run("pg_dump", "-s", name)
            conn.execute("SELECT uuidx_drop_gapless('invoices', 'number')")
            assert (
                column(conn, "SELECT sequencename FROM pg_sequences WHERE schemaname = 'public'")
                == []
            )
