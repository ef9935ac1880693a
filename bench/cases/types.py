"""The ulid and objectid types."""

from harness import Bench, Entry

GENERATORS = {"uuid": "uuid_v7()", "ulid": "ulid()", "objectid": "objectid()"}
WITHIN_5_PERCENT = 1 / 1.05


def run(bench: Bench) -> None:
    rows = bench.rows

    def race(
        name: str, sql: str, target: float | None, before: str = "", units: int = rows
    ) -> None:
        """Runs the statements with each type in the place of {0}."""
        peer, *ours = (
            Entry(f"{name}, {kind}", sql.format(kind), before.format(kind) or None)
            for kind in GENERATORS
        )
        bench.race(*ours, peer=peer, target=target, units=units)

    # Each table holds its generator's ids, in the same random order.
    bench.db.execute(
        "SET work_mem = '1GB'; SET maintenance_work_mem = '1GB'; SET temp_buffers = '1GB'"
    )
    for kind, generator in GENERATORS.items():
        bench.db.execute(f"""
            CREATE TABLE {kind}s AS
            SELECT id FROM (SELECT g, {generator} AS id FROM generate_series(1, {rows}) AS g) AS ids
            ORDER BY hashint4(g);
            CREATE TABLE some_{kind}s AS SELECT id FROM {kind}s LIMIT {rows // 10}""")
    bench.db.execute("VACUUM (FREEZE, ANALYZE)")

    file = f"'{bench.server.home}/{{0}}.txt'"
    create = "DROP TABLE IF EXISTS loaded; CREATE %s TABLE loaded (id {0})"
    race("COPY TO", f"COPY {{0}}s TO {file}", 1)
    race("COPY FROM, temporary", f"COPY loaded FROM {file}", 2, create % "TEMPORARY")
    race("COPY FROM, logged", f"COPY loaded FROM {file}", 1.5, create % "")
    race("min and max", "SELECT min(id), max(id) FROM {0}s", None)
    race("sort", f"SELECT id FROM {{0}}s ORDER BY id OFFSET {rows}", WITHIN_5_PERCENT)
    race("hash join", "SELECT count(*) FROM {0}s JOIN {0}s AS other USING (id)", WITHIN_5_PERCENT)

    index = "CREATE INDEX {0}_key ON {0}s (id)"
    race("index build", index, WITHIN_5_PERCENT, "DROP INDEX IF EXISTS {0}_key; CHECKPOINT")
    lookups = "SELECT count((SELECT 1 FROM {0}s WHERE id = wanted.id)) FROM some_{0}s AS wanted"
    race("lookup", lookups, WITHIN_5_PERCENT, units=rows // 10)

    # Ids as tools send them, beside the SQL that would otherwise unwrap them.
    bench.db.execute("""
        CREATE TABLE sent AS
        SELECT ulid()::bytea AS bytes, format('{"$oid":"%s"}', id) AS exported FROM objectids""")
    for name, ours, by_hand in [
        ("bytea to ulid", "bytes::ulid", "encode(bytes, 'hex')::ulid"),
        ("mongoexport's JSON", "exported::objectid", "(exported::json ->> '$oid')::objectid"),
    ]:
        bench.race(
            Entry(name, f"SELECT count({ours}) FROM sent"),
            peer=Entry(f"{name}, by hand", f"SELECT count({by_hand}) FROM sent"),
            target=1,
            units=rows,
        )
