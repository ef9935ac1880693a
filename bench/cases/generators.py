"""Generators."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from harness import SETTINGS, Bench, Entry
from pgserver import Server, value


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


def first_id(bench: Bench, preload: str) -> None:
    """A new connection's first statement. The connecting is not timed."""
    races = [("uuid_v7()", bench.core_v7), ("snowflake()", "nextval('s')")]
    if not preload:
        # This peer has a library to load too, as any extension has.
        races.append(("uuid_v7()", "uuid_generate_v4()"))
    calls = sorted({call for race in races for call in race})

    settings = {**SETTINGS, "shared_buffers": "128MB", "shared_preload_libraries": preload}
    with Server(settings) as server, server.create_database("first") as db:
        db.execute('CREATE SEQUENCE s; CREATE EXTENSION "uuid-ossp"')

        def seconds(call: str) -> float:
            with server.connect("first") as conn:
                start = time.perf_counter()
                conn.execute(f"SELECT {call}")
                return time.perf_counter() - start

        rounds = [{call: seconds(call) for call in calls} for _ in range(100)]

    ns = {call: statistics.median(times[call] for times in rounds) * 1e9 for call in calls}
    note = ", library preloaded" if preload else ""
    for ours, peer in races:
        bench.ratio(f"a connection's first {ours}{note}", ns[ours], peer, ns[peer])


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
    first_id(bench, preload="")
    first_id(bench, preload="uuidx")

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
