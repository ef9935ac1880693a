"""CockroachDB's functions, buckets and node leases."""

from harness import Bench, Entry


def run(bench: Bench) -> None:
    generators(bench)
    stored_ids(bench)
    leases(bench)


def generators(bench: Bench) -> None:
    select = bench.select
    bench.db.execute("CREATE SEQUENCE s")
    random, nextval = select("gen_random_uuid()"), select("nextval('s')")

    bench.race(select("gen_random_ulid()"), peer=random, target=9)
    bench.race(select("uuid_v4()"), select("experimental_uuid_v4()"), peer=random)
    rowids = select("unique_rowid()"), select("unordered_unique_rowid()")
    bench.race(*rowids, peer=nextval, target=3)


def stored_ids(bench: Bench) -> None:
    rows = bench.rows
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

        ours = (Entry(call, scan(call)) for call in calls)
        bench.race(*ours, peer=Entry(peer, scan(peer)), target=target)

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
