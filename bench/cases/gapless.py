"""Gapless numbers.

The peer is an identity column, which leaves holes. Neither table has an index.
"""

from collections.abc import Callable

from harness import Bench, Entry

SINGLE_ROWS = 40_000
TRANSACTIONS = 5000


def run(bench: Bench) -> None:
    bench.db.execute("""
        CREATE TABLE identity (tenant int, number bigint GENERATED ALWAYS AS IDENTITY);
        CREATE TABLE gapless (tenant int, number bigint);
        SELECT uuidx_add_gapless('gapless', 'number', '{tenant}');
        SET synchronous_commit = off""")

    def race(label: str, sql: Callable[[str], str], units: int, target: float | None) -> None:
        ours = Entry(label, sql("gapless"), before="TRUNCATE gapless, gapless_number_counter")
        peer = Entry("identity column", sql("identity"), before="TRUNCATE identity")
        bench.race(ours, peer=peer, target=target, units=units)

    def bulk(rows: int, tenant: str) -> Callable[[str], str]:
        series = f"(SELECT generate_series(1, {rows}) AS g) AS series"
        return lambda table: f"INSERT INTO {table} SELECT {tenant} FROM {series}"

    def loop(times: int, then: str) -> Callable[[str], str]:
        return lambda table: (
            f"DO $$ BEGIN FOR g IN 1 .. {times} LOOP INSERT INTO {table} VALUES (1); {then}"
            " END LOOP; END $$"
        )

    rows = bench.rows
    race("insert 40,000 rows, one series", bulk(40_000, "1"), 40_000, 1 / 3)
    race("insert, one series", bulk(rows, "1"), rows, 1 / 3)
    race("insert, 100 series", bulk(rows, "g % 100"), rows, 1 / 3)
    race("insert 40,000 rows, each a new series", bulk(40_000, "g"), 40_000, 1 / 3)
    race("single-row inserts in one transaction", loop(SINGLE_ROWS, ""), SINGLE_ROWS, None)
    race("single-row transactions", loop(TRANSACTIONS, "COMMIT;"), TRANSACTIONS, None)

    bench.db.execute(bulk(rows, "g % 100")("gapless"))
    dropping, adding = bench.seconds(
        Entry("drop", "SELECT uuidx_drop_gapless('gapless', 'number')"),
        Entry("add", "SELECT uuidx_add_gapless('gapless', 'number', '{tenant}')"),
    )
    bench.figure("uuidx_add_gapless", adding * 1e3, "ms")
    bench.figure("uuidx_drop_gapless", dropping * 1e3, "ms")
