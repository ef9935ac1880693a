"""Single-row INSERT by pgbench."""

from harness import Bench
from pgbench import latencies

SIZED = False

# Each generator's column type, and whether it stands beside a UUID function or a sequence.
UUIDS = {"uuid_v7()": "uuid", "ulid()": "ulid"}
BIGINTS = {"snowflake()": "bigint", "unique_rowid()": "bigint"}

LOADS = {
    "1 client": ["--client=1", "--time=3"],
    "8 clients": ["--client=8", "--time=3"],
    # 20 a second for each of the six tables.
    "20 a second": ["--rate=120", "--time=60"],
}


def run(bench: Bench) -> None:
    bench.db.execute("CREATE SEQUENCE s")
    nextval = "nextval('s')"
    columns = {bench.core_v7: "uuid", **UUIDS, nextval: "bigint", **BIGINTS}
    for n, (call, kind) in enumerate(columns.items()):
        bench.db.execute(f"CREATE TABLE t{n} (id {kind} PRIMARY KEY DEFAULT {call})")
    inserts = [f"INSERT INTO t{n} DEFAULT VALUES" for n in range(len(columns))]

    for commit in ("on", "off"):
        bench.db.execute(f"ALTER DATABASE {bench.db.info.dbname} SET synchronous_commit = {commit}")
        for load, options in LOADS.items():
            measured = dict(zip(columns, latencies(bench, inserts, *options), strict=True))
            for call in (*UUIDS, *BIGINTS):
                peer = bench.core_v7 if call in UUIDS else nextval
                ours, theirs = measured[call], measured[peer]
                name = f"{call}, {load}, commit {commit}"
                bench.ratio(f"{name}: median", ours.median_ns, peer, theirs.median_ns, 1 / 1.05)
                bench.ratio(f"{name}: p99", ours.p99_ns, peer, theirs.p99_ns)
