"""Generators."""

from harness import Bench, Entry
from pgserver import value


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
    bench.race(select("uuid_v7()"), peer=select("clock_timestamp()"))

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
