"""Generators."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from harness import Bench, Entry
from pgserver import value


def two_sessions(bench: Bench, calls: list[str]) -> None:
    """How many more ids a second two sessions make than one."""
    with bench.server.connect(bench.db.info.dbname) as other, ThreadPoolExecutor(2) as pool:

        def together(alone: Entry) -> Entry:
            def run() -> None:
                list(pool.map(lambda conn: conn.execute(str(alone.run)), (bench.db, other)))

            return Entry(alone.label, run, alone.before)

        for call in calls:
            alone = bench.select(call)
            one, two = bench.seconds(alone, together(alone))
            bench.figure(f"{call}: rate of two sessions beside one", 2 * one / two, "x")


def first_id(bench: Bench) -> None:
    """A new connection's first statement. The connecting is not timed."""

    def seconds(call: str, preload: str) -> float:
        options = f"-c session_preload_libraries={preload}"
        with bench.server.connect(bench.db.info.dbname, options=options) as conn:
            start = time.perf_counter()
            conn.execute(f"SELECT {call}")
            return time.perf_counter() - start

    for preload, note in (("", ""), ("uuidx", ", library preloaded")):
        calls = [bench.core_v7, "uuid_v7()", "snowflake()"]
        rounds = [[seconds(call, preload) for call in calls] for _ in range(50)]
        peer_ns, *ours_ns = (statistics.median(times) * 1e9 for times in zip(*rounds, strict=True))
        for call, ns in zip(calls[1:], ours_ns, strict=True):
            bench.ratio(f"a connection's first {call}{note}", ns, bench.core_v7, peer_ns)


def run(bench: Bench) -> None:
    def create(table: str, key: str) -> str:
        return f"""DROP TABLE IF EXISTS {table};
                   CREATE TABLE {table} (id {key} PRIMARY KEY, n integer); CHECKPOINT"""

    def insert(table: str, kind: str, call: str) -> Entry:
        statement = f"INSERT INTO {table} (n) SELECT g FROM {bench.series}"
        return Entry(f"INSERT, {call}", statement, create(table, f"{kind} DEFAULT {call}"))

    def copy(kind: str, call: str) -> Entry:
        def load() -> None:
            with bench.db.cursor().copy("COPY copied (n) FROM STDIN") as stream:
                stream.write(b"1\n" * bench.rows)

        return Entry(f"COPY, {call}", load, create("copied", f"{kind} DEFAULT {call}"))

    select = bench.select
    bench.db.execute("CREATE SEQUENCE s")
    nextval = "nextval('s')"

    bench.race(select("uuid_v7()"), select("ulid()"), peer=select(bench.core_v7), target=10)
    bench.race(select("snowflake()"), peer=select(nextval), target=3)
    # The floor: the statement itself, and the one clock reading that every id needs.
    bare = (replace(select(call), label=f"{call} alone") for call in ("uuid_v7()", "snowflake()"))
    bench.race(*bare, peer=select("clock_timestamp()"), target=36 / 44)
    two_sessions(bench, ["uuid_v7()", "snowflake()", bench.core_v7, nextval])
    first_id(bench)

    peer = insert("peer", "uuid", bench.core_v7)
    bench.race(insert("ours", "uuid", "uuid_v7()"), peer=peer, target=1.5)
    sizes = "SELECT 100.0 * pg_relation_size('ours_pkey') / pg_relation_size('peer_pkey')"
    bench.figure(f"index size beside {bench.core_v7}'s", float(value(bench.db, sizes)), "%")
    bench.race(insert("ours", "bigint", "snowflake()"), peer=insert("peer", "bigint", nextval))
    bench.race(copy("uuid", "uuid_v7()"), copy("ulid", "ulid()"), peer=copy("uuid", bench.core_v7))

    status = "SELECT * FROM uuidx_status()"
    advance = f"SELECT uuidx_advance(mark) FROM ({status}) AS s WHERE generator = 'snowflake'"
    calls = Entry("uuidx_status()", status), Entry("uuidx_advance()", advance)
    for call, seconds in zip(calls, bench.seconds(*calls), strict=True):
        bench.figure(f"one call of {call.label}", seconds * 1e6, "µs")
