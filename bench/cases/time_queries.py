"""Time in ids."""

import statistics

from harness import Bench, Entry
from pgserver import Connection, value

KINDS = {"uuid": "uuid_v7", "ulid": "ulid", "objectid": "objectid"}
WITHIN_30_PERCENT = 1 / 1.3
START = "timestamptz '2025-01-01 UTC'"


def filters(bench: Bench, kind: str, verb: str) -> None:
    """Over a year of rows: each way of writing a range, beside the same range written with _min."""
    bench.db.execute(f"""
        SET timezone = 'Europe/Berlin';
        CREATE TABLE events AS
        SELECT {verb}_min({START} + g * (interval '365 days' / {bench.rows})) AS id, g AS amount
        FROM {bench.series};
        ALTER TABLE events ADD PRIMARY KEY (id);
        CREATE VIEW timed AS SELECT *, {verb}_time(id) AS created_at FROM events""")
    bench.db.execute("VACUUM (FREEZE, ANALYZE) events")

    def race(name: str, ours: dict[str, str], peer: str, rows: int, times: int) -> None:
        def entry(label: str, query: str) -> Entry:
            return Entry(label, ";".join([query] * times), before=query)  # warms the cache

        entries = [entry(f"{name}, {kind}, {form}", query) for form, query in ours.items()]
        units = max(rows, 1) * times
        bench.race(*entries, peer=entry("by hand", peer), target=WITHIN_30_PERCENT, units=units)

    def ranges(name: str, select: str, since: str, unit: str, rows: int, times: int) -> None:
        start = f"timestamptz '{since}'"
        end = f"{start} + interval '1 {unit}'"
        forms = {
            "operators": f"id >= {start} AND id < {end}",
            "_time": f"created_at >= {start} AND created_at < {end}",
            "date_trunc": f"date_trunc('{unit}', created_at) = {start}",
            "date": f"created_at::date = '{since}'",
        }
        if kind == "snowflake":
            del forms["operators"]
        if unit != "day":
            del forms["date"]
        query = f"SELECT {select} FROM timed WHERE "
        by_hand = f"id >= {verb}_min({start}) AND id < {verb}_min({end})"
        race(name, {k: query + v for k, v in forms.items()}, query + by_hand, rows, times)

    day = bench.rows // 365
    repeats = max(5_000_000 // bench.rows, 1)
    ranges("a month, sum", "sum(amount)", "2025-05-01", "month", 31 * day, repeats)
    ranges("a month, count", "count(*)", "2025-05-01", "month", 31 * day, repeats)
    ranges("a day, sum", "sum(amount)", "2025-05-01", "day", day, 20 * repeats)
    ranges("a minute, per query", "sum(amount)", "2025-05-01 12:00", "minute", 1, 500)

    first = "SELECT amount FROM timed ORDER BY {} LIMIT 20"
    race("first 20, per query", {"_time": first.format("created_at")}, first.format("id"), 1, 500)
    newest = f"SELECT {verb}_time((SELECT id FROM timed ORDER BY id DESC LIMIT 1))"
    race("max, per query", {"_time": "SELECT max(created_at) FROM timed"}, newest, 1, 500)
    bench.db.execute("DROP TABLE events CASCADE")


def other_queries(bench: Bench) -> None:
    """Planning that has nothing to do with uuidx, in a session with the pass and one without."""
    bench.db.execute("""
        CREATE TABLE shops AS SELECT gen_random_uuid() AS id, n FROM generate_series(1, 1000) n;
        CREATE TABLE sales AS SELECT id AS shop, n, now() AS made FROM shops;
        ALTER TABLE shops ADD PRIMARY KEY (id);
        CREATE INDEX ON sales (shop);
        ANALYZE shops, sales""")
    queries = {
        "a lookup": "SELECT n FROM shops WHERE id = '919108f7-52d1-4320-9bac-f847db4148a8'",
        "a join": """SELECT * FROM shops JOIN sales ON shop = id
                     WHERE made > now() AND (sales.n < 5 OR shops.n = 9) ORDER BY made LIMIT 5""",
    }
    with bench.server.connect("bench") as without, bench.server.connect("bench") as hooked:
        hooked.execute("SELECT uuid_v7_time(id) FROM shops")

        def planning(label: str, session: Connection, query: str) -> Entry:
            def median() -> float:
                explain = f"EXPLAIN (SUMMARY, FORMAT JSON) {query}"
                times = [value(session, explain)[0]["Planning Time"] for _ in range(1000)]
                return float(statistics.median_grouped(times, 0.001)) / 1000

            return Entry(label, median)

        for name, query in queries.items():
            ours = planning(f"planning {name} with no time filter", hooked, query)
            peer = planning("without the pass", without, query)
            bench.race(ours, peer=peer, target=1 / 1.02, units=1)


def functions(bench: Bench) -> None:
    rows = bench.rows
    bench.db.execute(f"""
        CREATE TABLE ids AS
        SELECT now() AS t, uuid_v7(), ulid(), objectid(), snowflake(), ulid()::text AS pasted
        FROM generate_series(1, {rows})""")
    bench.db.execute("VACUUM (FREEZE) ids")

    def call(expression: str) -> Entry:
        return Entry(expression, f"SELECT count({expression}) FROM ids")

    verbs = [*KINDS.values(), "snowflake"]
    readers = [f"{verb}_time({verb})" for verb in verbs] + ["snowflake_node(snowflake)"]
    readers += [f"{verb}_{end}(t)" for verb in verbs for end in ("min", "max")]
    bench.race(*map(call, readers), peer=call("isfinite(t)"), units=rows)
    makers = [f"{verb}_at(t)" for verb in KINDS.values()] + ["objectid()"]
    bench.race(*map(call, makers), peer=call(bench.core_v7), units=rows)

    inspect = Entry("uuidx_inspect()", "SELECT count(*) FROM ids, uuidx_inspect(pasted)")
    bench.figure(f"one call of {inspect.label}", bench.seconds(inspect)[0] * 1e9 / rows, "ns")


def run(bench: Bench) -> None:
    for kind, verb in (KINDS | {"snowflake": "snowflake"}).items():
        filters(bench, kind, verb)
    other_queries(bench)
    functions(bench)
