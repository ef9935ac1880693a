"""CockroachDB's functions, buckets and node leases."""

from harness import Bench, Entry

# Rows are stored for the functions that take an id. More would only measure the scan.
MAX_STORED_ROWS = 1_000_000


def run(bench: Bench) -> None:
    generators(bench)
    stored_ids(bench)
    leases(bench)


def generators(bench: Bench) -> None:
    def select(call: str) -> Entry:
        # A burst may borrow a second; each one starts with none borrowed.
        rest = "SELECT pg_sleep_for(max(ahead)) FROM uuidx_status()"
        return Entry(f"SELECT {call}", f"SELECT count({call}) FROM {bench.series}", rest)

    bench.db.execute("CREATE SEQUENCE s")
    random, nextval = select("gen_random_uuid()"), select("nextval('s')")
    # Past some millions, a burst of rowids runs at the format's rate.
    is_burst = bench.rows <= 3_000_000

    bench.race(select("gen_random_ulid()"), peer=random, target=9)
    bench.race(select("uuid_v4()"), select("experimental_uuid_v4()"), peer=random)
    rowids = select("unique_rowid()"), select("unordered_unique_rowid()")
    bench.race(*rowids, peer=nextval, target=3 if is_burst else None)


def stored_ids(bench: Bench) -> None:
    rows = min(bench.rows, MAX_STORED_ROWS)
    note = f", {rows:,} rows" if rows < bench.rows else ""
    bench.db.execute(
        f"""CREATE TABLE ids AS
        SELECT uuid, uuid::ulid AS ulid, objectid(), snowflake() AS bigint, uuid::text AS text,
               uuid_send(uuid) AS bytea, uuid_to_ulid(uuid) AS ulid_text
        FROM (SELECT uuid_v7() AS uuid FROM generate_series(1, {rows})) AS made"""
    )
    bench.db.execute("VACUUM ANALYZE ids")

    def race(*calls: str, peer: str, target: float | None = None, wrap: str = "count") -> None:
        def scan(call: str) -> str:
            return f"SELECT {wrap}({call}) FROM ids"

        ours = (Entry(call + note, scan(call)) for call in calls)
        bench.race(*ours, peer=Entry(peer, scan(peer)), target=target, units=rows)

    shards = (f"uuidx_shard({kind})" for kind in ("uuid", "ulid", "objectid", "bigint"))
    race(*shards, peer="uuid_hash(uuid)", target=1 / 1.5)
    race("uuid_to_ulid(uuid)", "from_uuid(bytea)", peer="uuid::text")
    race("ulid_to_uuid(ulid_text)", "to_uuid(text)", peer="text::uuid")
    race("fnv32(text)", "fnv32a(text)", "fnv64(bytea)", "fnv64a(bytea)", peer="hashtext(text)")
    race("min(uuid)", "max(uuid)", peer="max(bigint)", wrap="")


def leases(bench: Bench) -> None:
    calls = (
        Entry("snowflake_lease_node(), new", "SELECT snowflake_lease_node('a', '1 min')"),
        Entry("snowflake_lease_node(), renewal", "SELECT snowflake_lease_node('a', '1 min')"),
        Entry("snowflake_release_node()", "SELECT snowflake_release_node('a')"),
    )
    for call, seconds in zip(calls, bench.seconds(*calls), strict=True):
        bench.figure(f"one committed {call.label}", seconds * 1e6, "µs")
