"""Ways in which a guard could be lost or passed by: after a failure, damage, or unusual DDL."""

import pytest
from psycopg import errors

from guards import GUARD, create_table
from pgserver import column, value
from races import sessions


def create(db, columns="id int"):
    create_table(db, f"part int, {columns}", parts=[1, 2])


def create_guarded(db):
    create(db)
    db.execute(f"{GUARD}; INSERT INTO t VALUES (1, 1)")


def states(db):
    return column(db, "SELECT state FROM uuidx_internal.guards")


def fail_concurrently(db):
    create(db)
    db.execute("INSERT INTO t VALUES (1, 1), (2, 1)")
    with pytest.raises(errors.UniqueViolation):
        db.execute("CALL uuidx_add_global_unique_concurrently('t', 'id')")


def test_plain_call_finishes_what_a_concurrent_one_left(db):
    fail_concurrently(db)
    with pytest.raises(errors.UniqueViolation):
        db.execute("SELECT uuidx_add_global_unique('t', 'id')")
    db.execute("DELETE FROM t2; SELECT uuidx_add_global_unique('t', 'id')")
    assert states(db) == ["whole"]
    with pytest.raises(errors.UniqueViolation):
        db.execute("INSERT INTO t VALUES (2, 1)")


def test_dump_after_a_failed_concurrent_call_restores(server, db):
    fail_concurrently(db)
    with server.create_database(f"{db.info.dbname}_copy") as copy:
        server.psql(server.run("pg_dump", db.info.dbname), copy.info.dbname)
        assert states(copy) == ["building"]
        copy.execute("DELETE FROM t2")
        copy.execute("CALL uuidx_add_global_unique_concurrently('t', 'id')")
        assert states(copy) == ["whole"]


def test_check_sees_a_duplicate_that_arrives_in_the_partition_of_an_unclaimed_row(server, db):
    """The concurrent form ends with this check, and may have missed a row until then."""
    create_guarded(db)
    db.execute(
        """ALTER EVENT TRIGGER uuidx_after_ddl DISABLE; ALTER TABLE t1 DISABLE TRIGGER ALL;
        INSERT INTO t VALUES (1, 2); ALTER TABLE t1 ENABLE TRIGGER ALL"""
    )
    with sessions(server, db, 2) as (writer, checker):
        with writer.transaction():
            writer.execute("INSERT INTO t VALUES (1, 2)")
            check = checker.start("SELECT uuidx_verify_global_unique('t', 'id')", blocked_by=writer)
        with pytest.raises(errors.UniqueViolation):
            check.result()


def test_no_rows_arrive_under_a_damaged_guard(db):
    create_guarded(db)
    with pytest.raises(errors.FeatureNotSupported, match="until you drop it"):
        db.execute("CREATE INDEX CONCURRENTLY mistake ON t_id_registry ((id + 1))")
    db.execute("CREATE TABLE t3 AS SELECT 3 AS part, 1 AS id")
    db.execute("ALTER TABLE t2 DISABLE TRIGGER ALL; INSERT INTO t2 VALUES (2, 1)")
    for arrival in ("t ATTACH PARTITION t3 DEFAULT", "t2 ENABLE TRIGGER ALL"):
        with pytest.raises(errors.ObjectNotInPrerequisiteState):
            db.execute(f"ALTER TABLE {arrival}")
    db.execute("DROP INDEX mistake; DELETE FROM t2; ALTER TABLE t2 ENABLE TRIGGER ALL")
    assert states(db) == ["whole"]


@pytest.mark.parametrize(
    "change", ["DROP CONSTRAINT {}", "RENAME CONSTRAINT {} TO other", "ADD PRIMARY KEY (id)"]
)
def test_registry_keeps_its_constraints(db, change):
    create_guarded(db)
    with pytest.raises(errors.FeatureNotSupported):
        db.execute("ALTER TABLE t_id_registry " + change.format("t_id_global_unique"))


def test_registry_has_row_security_as_long_as_its_table(db):
    create_guarded(db)
    query = "SELECT relrowsecurity FROM pg_class WHERE relname = 't_id_registry'"
    for action, expected in (("ENABLE", True), ("DISABLE", False)):
        db.execute(f"ALTER TABLE t {action} ROW LEVEL SECURITY")
        assert value(db, query) is expected


@pytest.mark.parametrize(
    ("guard", "error"),
    [
        ("'t_id'", errors.FeatureNotSupported),
        ("'t3_id_idx'", (errors.FeatureNotSupported, errors.DependentObjectsStillExist)),
        ("'t', 'id'", errors.UniqueViolation),
        ("'t3', 'id'", errors.UniqueViolation),
    ],
)
def test_new_expression_of_a_generated_column(db, guard, error):
    if db.info.server_version < 170000:
        pytest.skip("SET EXPRESSION is new in PostgreSQL 17")
    create(db, "id int GENERATED ALWAYS AS (part) STORED")
    db.execute(
        f"""CREATE TABLE t3 PARTITION OF t DEFAULT PARTITION BY LIST (part);
        CREATE TABLE t4 PARTITION OF t3 DEFAULT;
        CREATE INDEX t_id ON t (id);
        SELECT uuidx_add_global_unique({guard});
        INSERT INTO t VALUES (3), (4)"""
    )
    with pytest.raises(error):
        db.execute("ALTER TABLE t ALTER id SET EXPRESSION AS (7)")


@pytest.mark.parametrize(
    ("index", "reason"),
    [
        ("(nullif(id, ''))", "a dump would lose"),
        ("(id) WHERE id IS DISTINCT FROM 'none'", "a dump would lose"),
        ("((CASE id WHEN 'none' THEN NULL ELSE id END))", "a dump would lose"),
        ("(id) WHERE (id, id) > ('a', 'b')", "a dump would lose"),
        ("(id) WHERE part = ANY ('{1}'::positive[])", "values of a domain"),
        ("(id) NULLS NOT DISTINCT", "NULLs are distinct"),
    ],
)
def test_index_that_a_guard_would_not_follow(db, index, reason):
    db.execute("CREATE EXTENSION citext; CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
    create(db, "id citext")
    db.execute(f"CREATE INDEX t_id ON t {index}")
    with pytest.raises(errors.FeatureNotSupported, match=reason):
        db.execute("SELECT uuidx_add_global_unique('t_id')")


def test_such_an_index_in_other_words(db):
    db.execute("CREATE EXTENSION citext; CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
    create(db, "id citext")
    db.execute(
        """CREATE INDEX t_id ON t ((CASE WHEN id <> '' THEN id END))
            WHERE nullif(part, 0) = ANY (ARRAY[1, 2]::positive[]);
        SELECT uuidx_add_global_unique('t_id');
        INSERT INTO t VALUES (1, ''), (2, ''), (1, 'ada')"""
    )
    with pytest.raises(errors.UniqueViolation):
        db.execute("INSERT INTO t VALUES (2, 'ADA')")


def test_claimed_row_keeps_an_id_that_no_unique_index_has(server, db):
    create_guarded(db)
    with server.connect(db.info.dbname) as other, db.transaction():
        assert value(db, "SELECT uuidx_claim(NULL::t, 'id', 1)") is False
        other.execute("SET lock_timeout = 10")
        with pytest.raises(errors.LockNotAvailable):
            other.execute("UPDATE t SET id = 2")


@pytest.mark.parametrize(
    "trigger", ["t_id_global_unique_insert", "t_id_global_unique_update", "discard", "refill"]
)
@pytest.mark.parametrize("ending", ["restored", "fixed"])
def test_no_writes_while_a_restore_has_dropped_a_trigger(db, trigger, ending):
    create_guarded(db)
    db.execute("INSERT INTO t VALUES (2, 2)")
    table, definition = db.execute(
        "SELECT tgrelid::regclass::text, pg_get_triggerdef(oid) FROM pg_trigger "
        "WHERE tgname = %s AND tgparentid = 0",
        [trigger],
    ).fetchone()
    db.execute("SET check_function_bodies = off; SELECT set_config('search_path', '', false)")
    db.execute(f"DROP TRIGGER {trigger} ON public.{table}; RESET ALL")
    for write in ("INSERT INTO t2 VALUES (2, 1)", "UPDATE t SET id = 1"):
        with pytest.raises(errors.CheckViolation, match="is_not_whole"):
            db.execute(write)
    fix = value(db, "SELECT fix FROM uuidx_internal.guards")
    db.execute(definition if ending == "restored" else fix)
    db.execute("INSERT INTO t VALUES (1, 3)")
    # Without its definition, a guard can only be dropped.
    assert states(db) == ([] if ending == "fixed" and trigger.endswith("update") else ["whole"])


def test_guard_under_a_foreign_key_names_the_way_out(db):
    create_guarded(db)
    db.execute("CREATE TABLE c (id int); SELECT uuidx_add_foreign_key('c', 'id', 't', 'id')")
    with pytest.raises(errors.DependentObjectsStillExist, match="uuidx_drop_foreign_key"):
        db.execute("SELECT uuidx_drop_global_unique('t', 'id')")


@pytest.mark.parametrize("ledger, key", [("t_id_registry", "id"), ("t_number_counter", "number")])
def test_ledger_cannot_become_a_partition(db, ledger, key):
    create(db, "id int, number int")
    db.execute(f"{GUARD}; SELECT uuidx_add_gapless('t', 'number')")
    db.execute(f"CREATE TABLE parent (LIKE {ledger}) PARTITION BY LIST ({key})")
    with pytest.raises(errors.FeatureNotSupported, match="It cannot be a partition"):
        db.execute(f"ALTER TABLE parent ATTACH PARTITION {ledger} DEFAULT")
    assert states(db) == ["whole", "whole"]
