"""Gapless numbers.

The peer is the recipe that people write instead: a PL/pgSQL trigger that upserts a counter row.
Each race compares what the two add to the same inserts into a plain table. No table of rows has an
index.
"""

from collections.abc import Callable

from harness import Bench, Entry
from pgbench import latencies

SCHEMA = """
CREATE TABLE plain (tenant int, number bigint);

CREATE TABLE gapless (LIKE plain);
SELECT uuidx_add_gapless('gapless', 'number', '{tenant}');

CREATE TABLE recipe (LIKE plain);
CREATE TABLE counts (tenant int PRIMARY KEY, last bigint NOT NULL);
CREATE FUNCTION next_number() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO counts VALUES (NEW.tenant, 1)
    ON CONFLICT (tenant) DO UPDATE SET last = counts.last + 1
    RETURNING last INTO NEW.number;
    RETURN NEW;
END
$$;
CREATE TRIGGER next_number BEFORE INSERT ON recipe FOR EACH ROW EXECUTE FUNCTION next_number();

CREATE TABLE identity (tenant int, number bigint GENERATED ALWAYS AS IDENTITY);
SET synchronous_commit = off"""

TABLES = ("plain", "gapless", "recipe")
EMPTY = "TRUNCATE plain, gapless, recipe, counts, identity RESTART IDENTITY"
PEER = "added by the PL/pgSQL recipe"
TARGET = 2  # the guard adds at most half of what the recipe adds

# The recipe slows down with each row of a series in one transaction, so these stay small.
FEW_ROWS = 10_000
NEW_SERIES = 40_000
TRANSACTIONS = 5000

Statement = Callable[[str], str]


def bulk(rows: int, tenant: str) -> Statement:
    series = f"(SELECT generate_series(1, {rows}) AS g) AS series"
    return lambda table: f"INSERT INTO {table} SELECT {tenant} FROM {series}"


def loop(times: int, tenant: str, then: str = "") -> Statement:
    return lambda table: (
        f"DO $$ BEGIN FOR g IN 1 .. {times} LOOP INSERT INTO {table} VALUES ({tenant}); {then}"
        " END LOOP; END $$"
    )


def record(bench: Bench, label: str, plain_ns: float, ours_ns: float, recipe_ns: float) -> None:
    bench.ratio(f"added: {label}", max(ours_ns - plain_ns, 1), PEER, recipe_ns - plain_ns, TARGET)


def race(bench: Bench, label: str, sql: Statement, rows: int) -> None:
    times = bench.seconds(*(Entry(table, sql(table), EMPTY) for table in TABLES), rotate=True)
    record(bench, label, *(seconds * 1e9 / rows for seconds in times))


def race_clients(bench: Bench, clients: int, series: int) -> None:
    bench.db.execute(EMPTY)
    scripts = [f"\\set t random(1, {series})\nINSERT INTO {table} VALUES (:t)" for table in TABLES]
    found = latencies(bench, scripts, f"--client={clients}", f"--transactions={30_000 // clients}")
    label = f"pgbench -c{clients}, {series} series"
    record(bench, label, *(latency.median_ns for latency in found))


def run(bench: Bench) -> None:
    bench.db.execute(SCHEMA)
    bench.db.execute(f"ALTER DATABASE {bench.db.info.dbname} SET synchronous_commit = off")

    race(bench, "10,000 rows, one series", bulk(FEW_ROWS, "1"), FEW_ROWS)
    race(bench, "10,000 rows, 100 series", bulk(FEW_ROWS, "g % 100"), FEW_ROWS)
    race(bench, "40,000 rows, each a new series", bulk(NEW_SERIES, "g"), NEW_SERIES)
    race(bench, "single rows in one transaction", loop(TRANSACTIONS, "g % 100"), TRANSACTIONS)
    for label, tenant in [("one series", "1"), ("100 series", "g % 100"), ("new series", "g")]:
        race(
            bench,
            f"a row a transaction, {label}",
            loop(TRANSACTIONS, tenant, "COMMIT;"),
            TRANSACTIONS,
        )
    for clients in (1, 8):
        for series in (1, 100):
            race_clients(bench, clients, series)

    for label, tenant in [("insert, one series", "1"), ("insert, 100 series", "g % 100")]:
        sql = bulk(bench.rows, tenant)
        peer = Entry("identity column", sql("identity"), EMPTY)
        bench.race(Entry(label, sql("gapless"), EMPTY), peer=peer, target=1 / 3)

    bench.db.execute(EMPTY)
    bench.db.execute(bulk(bench.rows, "g % 100")("gapless"))
    steps = [
        Entry("uuidx_gaps", "SELECT count(*) FROM uuidx_gaps('gapless', 'number')"),
        Entry("uuidx_drop_gapless", "SELECT uuidx_drop_gapless('gapless', 'number')"),
        Entry("uuidx_add_gapless", "SELECT uuidx_add_gapless('gapless', 'number', '{tenant}')"),
    ]
    for step, seconds in zip(steps, bench.seconds(*steps), strict=True):
        bench.figure(step.label, seconds * 1e3, "ms")
