"""Time in ids."""

from harness import Bench, Entry

KINDS = {"uuid": "uuid_v7", "ulid": "ulid", "objectid": "objectid"}
WITHIN_30_PERCENT = 1 / 1.3
START = "timestamptz '2025-01-01 UTC'"


def filters(bench: Bench, kind: str, verb: str) -> None:
    """Over a year of rows: the operators beside the same range written with _min."""
    bench.db.execute(f"""
        CREATE TABLE events AS
        SELECT {verb}_min({START} + g * (interval '365 days' / {bench.rows})) AS id, g AS amount
        FROM {bench.series};
        ALTER TABLE events ADD PRIMARY KEY (id)""")
    bench.db.execute("VACUUM (FREEZE, ANALYZE) events")

    def race(name: str, select: str, since: str, before: str | None, rows: int, times: int) -> None:
        def entry(label: str, wrap: str) -> Entry:
            query = f"SELECT {select} FROM events WHERE id >= {wrap}({START} + interval '{since}')"
            if before:
                query += f" AND id < {wrap}({START} + interval '{before}')"
            return Entry(label, ";".join([query] * times), before=query)  # warms the cache

        ours, peer = entry(f"{name}, {kind}", ""), entry(f"{verb}_min()", f"{verb}_min")
        bench.race(ours, peer=peer, target=WITHIN_30_PERCENT, units=max(rows, 1) * times)

    day = bench.rows // 365
    repeats = max(10_000_000 // bench.rows, 1)
    race("last month, sum", "sum(amount)", "335 days", None, 30 * day, repeats)
    race("a month, sum", "sum(amount)", "100 days", "130 days", 30 * day, repeats)
    race("a month, count from the index", "count(*)", "100 days", "130 days", 30 * day, repeats)
    race("a day, sum", "sum(amount)", "100 days", "101 days", day, 20 * repeats)
    race("a minute, per query", "sum(amount)", "100 days", "100 days 1 min", 1, 1000)
    bench.db.execute("DROP TABLE events")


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
    for kind, verb in KINDS.items():
        filters(bench, kind, verb)
    functions(bench)
