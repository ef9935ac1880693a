"""After "make install", backends of the last release run beside new ones on one server."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from ids import GENERATORS, Witness, is_rising, make
from pgserver import value


def runs_replaced_library(conn):
    with open(f"/proc/{conn.info.backend_pid}/maps") as maps:
        return "uuidx.so (deleted)" in maps.read()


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
