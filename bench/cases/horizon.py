"""Polling below the horizon."""

from contextlib import ExitStack, closing

from harness import SETTINGS, Bench
from pgbench import latencies
from pgserver import Server, value

SIZED = False

CONNECTIONS = 500
KINDS = {"uuid_v7": "uuid", "snowflake": "bigint"}


def run(bench: Bench) -> None:
    settings = {**SETTINGS, "shared_buffers": "256MB", "max_connections": CONNECTIONS + 20}
    with Server(settings) as server, server.create_database("polled") as db, ExitStack() as stack:
        for kind, column in KINDS.items():
            db.execute(
                f"""CREATE TABLE {kind}s (id {column} PRIMARY KEY DEFAULT {kind}(), n integer);
                INSERT INTO {kind}s (n) SELECT generate_series(1, 100000); ANALYZE {kind}s"""
            )
        # Each connection has made ids, and every tenth still has that transaction open.
        for n in range(CONNECTIONS):
            conn = stack.enter_context(closing(server.connect("polled")))
            conn.execute("BEGIN; SELECT pg_current_xact_id(), uuid_v7(), snowflake()")
            if n % 10:
                conn.execute("COMMIT")

        crowded = Bench(server, db, bench.group, bench.rows, bench.rounds, bench.results)
        for kind in KINDS:
            for rows in (0, 100):
                last = value(db, f"SELECT id FROM {kind}s ORDER BY id DESC OFFSET {rows} LIMIT 1")
                polls = [
                    f"SELECT * FROM {kind}s WHERE id > '{last}' {bound} ORDER BY id LIMIT 100"
                    for bound in (f"AND id < {kind}_horizon()", "")
                ]
                ours, plain = latencies(crowded, polls, "--time=2")
                name = f"{kind}_horizon(), {rows} new rows, {CONNECTIONS} connections"
                bench.ratio(name, ours.median_ns, "a plain poll", plain.median_ns, target=1 / 2)
