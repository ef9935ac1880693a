"""Two servers that both take writes, and replicate them to each other logically."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ids import Witness
from pgserver import column, value, wait_for

ROWS = 5000
TABLE = """CREATE TABLE items (
    via       integer,
    v7        uuid PRIMARY KEY DEFAULT uuid_v7(),
    ulid      ulid UNIQUE DEFAULT ulid(),
    objectid  objectid UNIQUE DEFAULT objectid(),
    snowflake bigint UNIQUE DEFAULT snowflake(),
    rowid     bigint UNIQUE DEFAULT unique_rowid(),
    unordered bigint UNIQUE DEFAULT unordered_unique_rowid()
)"""


@pytest.mark.parametrize("binary", [False, True])
def test_two_writers(new_server, binary):
    settings = {"wal_level": "logical", "wal_retrieve_retry_interval": "100ms"}
    servers = [new_server({**settings, "uuidx.node_id": n}) for n in range(2)]
    conns = [server.create_database("app") for server in servers]

    # A row must not come back to where it was made. Before 16, a row filter sees to that.
    has_origin = conns[0].info.server_version >= 160000
    for n, conn in enumerate(conns):
        own_rows = "" if has_origin else f"WHERE (snowflake >> 12 & 1023 = {n})"
        conn.execute(f"{TABLE}; CREATE PUBLICATION own FOR TABLE items {own_rows}")
    for conn, other in zip(conns, reversed(servers), strict=True):
        conn.execute(
            f"""CREATE SUBSCRIPTION other CONNECTION '{other.conninfo("app")}' PUBLICATION own
            WITH (copy_data = false, binary = {binary} {", origin = none" if has_origin else ""})"""
        )

    def write(n):
        conns[n].execute(f"INSERT INTO items SELECT {n} FROM generate_series(1, {ROWS})")

    def write_on_both(total):
        with ThreadPoolExecutor() as pool:
            list(pool.map(write, range(2)))
        count = "SELECT count(*) FROM items"
        wait_for(lambda: all(value(conn, count) == total for conn in conns), "replication", 60)

    # Both are ahead of the clock by the same mark, so their ids differ in the node number alone.
    for conn in conns:
        conn.execute("SELECT uuidx_advance('2090-01-01')")
    write_on_both(2 * ROWS)
    assert value(conns[0], "SELECT count(DISTINCT snowflake & ~(1023 << 12)) FROM items") == ROWS

    witness = Witness()
    witness.check(conns[1])
    servers[1].restart()
    conns[1] = servers[1].connect("app")
    witness.check(conns[1])
    write_on_both(4 * ROWS)

    first, second = (column(conn, "SELECT items::text FROM items ORDER BY v7") for conn in conns)
    assert first == second
    strays = (
        "SELECT count(*) FROM items WHERE snowflake_node(snowflake) <> via OR rowid & 1023 <> via"
    )
    assert value(conns[0], strays) == 0
