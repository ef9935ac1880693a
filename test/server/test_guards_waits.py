"""A writer that waits for the deleter of its id, with its own row in a unique index already."""

import time

import pytest
from psycopg import errors

from guards import GUARD, create_table
from pgserver import column, value
from races import sessions


@pytest.fixture
def writers(server, db):
    """The first has deleted id 1, and has not committed."""
    create_table(db, "id int, part int, PRIMARY KEY (id, part)")
    db.execute(f"INSERT INTO t VALUES (1, 0), (2, 0); {GUARD}")
    with sessions(server, db, 2) as (first, second):
        first.execute("BEGIN; DELETE FROM t WHERE id = 1")
        yield first, second


@pytest.mark.parametrize("second_has_checked", [False, True])
def test_deleter_inserts_again_after_a_pause(db, writers, second_has_checked):
    """As under UNIQUE, the deleter wins, also after the waiter's one check for a deadlock."""
    first, second = writers
    second.execute(f"SET deadlock_timeout = '{'1ms' if second_has_checked else '1min'}'")
    first.execute("SET deadlock_timeout = '10s'")
    waiting = second.start("INSERT INTO t VALUES (1, 1)", blocked_by=first)
    time.sleep(0.05)
    first.execute("INSERT INTO t VALUES (1, 1); COMMIT")
    with pytest.raises(errors.UniqueViolation):
        waiting.result()
    assert column(db, "SELECT part FROM t WHERE id = 1") == [1]
    # No cancel is left over, and the session can wait again.
    first.execute("BEGIN; DELETE FROM t WHERE id = 2")
    waiting = second.start("INSERT INTO t VALUES (2, 1)", blocked_by=first)
    first.execute("COMMIT")
    assert waiting.result().rowcount == 1


def test_the_error_can_be_caught(db, writers):
    first, second = writers
    waiting = second.start(
        """DO $$ BEGIN INSERT INTO t VALUES (1, 1);
           EXCEPTION WHEN unique_violation THEN INSERT INTO t VALUES (3, 1); END $$""",
        blocked_by=first,
    )
    first.execute("INSERT INTO t VALUES (1, 1); COMMIT")
    waiting.result()
    assert column(db, "SELECT id FROM t ORDER BY id") == [1, 2, 3]


def test_the_wait_can_be_cancelled(db, writers):
    first, second = writers
    waiting = second.start("INSERT INTO t VALUES (1, 1)", blocked_by=first)
    assert value(db, "SELECT pg_cancel_backend(%s)", second.info.backend_pid)
    with pytest.raises(errors.QueryCanceled):
        waiting.result()


@pytest.mark.parametrize(
    ("setting", "error"),
    [("lock_timeout", errors.LockNotAvailable), ("statement_timeout", errors.QueryCanceled)],
)
def test_the_wait_times_out(writers, setting, error):
    _, second = writers
    with pytest.raises(error):
        second.execute(f"SET LOCAL {setting} = '100ms'; INSERT INTO t VALUES (1, 1)")


def test_another_deadlock_is_reported(writers):
    first, second = writers
    second.execute("SET deadlock_timeout = '1min'; SELECT pg_advisory_lock(1)")
    second.start("INSERT INTO t VALUES (1, 1)", blocked_by=first)
    with pytest.raises(errors.DeadlockDetected):
        first.execute("SET deadlock_timeout = '50ms'; SELECT pg_advisory_lock(1)")
