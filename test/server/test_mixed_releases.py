"""After "make install", backends of the last release run beside new ones on one server."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from ids import GENERATORS, Witness, is_rising, make
from pgserver import value, wait_for


def runs_replaced_library(conn):
    return "uuidx.so (deleted)" in Path(f"/proc/{conn.info.backend_pid}/maps").read_text()


@pytest.mark.parametrize("first", ["old", "new"])
def test_order_and_uniqueness_hold_across_releases(released, new_server, first):
    """Either release may be the first to make an id, and so set up shared memory."""
    server = new_server(bindir=released.bindir, fake_clock=True)
    # With the clock frozen, only the shared state keeps ids apart.
    server.set_clock("2030-01-01 00:00:00")
    old = server.create_database("app")
    witness = Witness(GENERATORS)
    if first == "old":
        witness.check(old)
    released.install_current()
    new = server.connect("app")

    def make_all(conn):
        return [make(conn, generator, 10_000) for generator in GENERATORS]

    for step in ("SELECT uuidx_advance('2031-01-01')", "ALTER EXTENSION uuidx UPDATE"):
        for conn in (new, old, new, old):
            witness.check(conn)
        with ThreadPoolExecutor() as pool:
            for ours, theirs in zip(*pool.map(make_all, (new, old)), strict=True):
                assert is_rising(ours) and is_rising(theirs) and set(ours).isdisjoint(theirs)
        new.execute(step)
    for conn in (old, new):
        witness.check(conn)
    assert runs_replaced_library(old) and not runs_replaced_library(new)

    server.crash()
    server.start()
    del witness.last["uuid_v7"], witness.last["ulid"]
    witness.check(server.connect("app"))


@pytest.mark.parametrize("way", ["update", "update before any id", "drop and create"])
def test_horizon_allows_for_old_sessions(released, new_server, way):
    server = new_server({"max_prepared_transactions": 1}, bindir=released.bindir)
    old = server.create_database("app")
    old.execute("CREATE TABLE events (id uuid)")
    if way != "update before any id":
        make(old, "uuid_v7")
    released.install_current()
    new = server.connect("app")
    recreate = "DROP EXTENSION uuidx; CREATE EXTENSION uuidx"
    new.execute(recreate if way == "drop and create" else "ALTER EXTENSION uuidx UPDATE")
    insert = "INSERT INTO events VALUES (uuid_v7()) RETURNING id"

    def horizon():
        return value(new, "SELECT uuid_v7_horizon()")

    # An old session matters only while it has a transaction that the snapshot cannot see.
    assert value(old, insert) < horizon()
    old.execute("BEGIN; SELECT uuid_v7()")
    assert horizon() is None
    old.execute("ROLLBACK")
    with new.transaction():
        new.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        old.execute(insert)
        assert horizon() is None

    old.execute(f"BEGIN; {insert}; PREPARE TRANSACTION 'old'")
    assert runs_replaced_library(old)
    pid = old.info.backend_pid
    old.close()
    wait_for(lambda: not Path(f"/proc/{pid}").exists(), "its end")
    assert [horizon(), horizon()] == [None, None]
    new.execute("COMMIT PREPARED 'old'")

    # Now that it is gone, a commit after the snapshot no longer leaves the horizon unknown.
    with new.transaction():
        new.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        id = value(server.connect("app"), insert)
        assert value(new, "SELECT max(id) FROM events") < horizon() <= id


def test_layout_of_a_later_release_is_refused(new_server):
    server = new_server({"dynamic_shared_memory_type": "mmap"})
    assert value(server.create_database("app"), "SELECT uuid_v7()")

    signature = b"uuidx/g\0"
    [path] = [p for p in server.data.glob("pg_dynshmem/mmap.*") if signature in p.read_bytes()]
    with path.open("r+b") as segment:
        segment.seek(path.read_bytes().index(signature) + len(signature))
        segment.write(b"\xff")

    conn = server.connect("app")
    for generator in GENERATORS:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="another release"):
            make(conn, generator)
