"""Public ids.

The peer of masking is the pattern it replaces: a second, random column with its own index.
"""

from harness import Bench, Entry
from pgserver import value

LOOKUPS = 50_000


def run(bench: Bench) -> None:
    bench.db.execute("SELECT uuidx_create_key('key')")
    functions(bench)
    through_a_view(bench)
    beside_second_column(bench)


def functions(bench: Bench) -> None:
    rows = bench.rows
    bench.db.execute(f"""
        CREATE UNLOGGED TABLE ids AS
        SELECT uuid_v7() AS id, gen_random_uuid() AS public_id,
               g AS number, uuidx_mask(g, 'key') AS public_number,
               translate((g % 100)::text, '0123456789', 'abcdefghij') AS prefix
        FROM generate_series(1, {rows}::bigint) AS g;
        CREATE UNLOGGED TABLE texts AS
        SELECT uuidx_encode(id, 'key', 'ord') AS id, uuidx_encode(number, 'key', 'ord') AS number,
               uuidx_to_typeid(id, 'ord') AS typeid
        FROM ids""")
    bench.db.execute("VACUUM ids, texts")

    def scan(label: str, call: str, table: str = "ids") -> Entry:
        return Entry(label, f"SELECT count({call}) FROM {table}")

    bench.race(
        scan("uuidx_mask(uuid)", "uuidx_mask(id, 'key')"),
        scan("uuidx_unmask", "uuidx_unmask(public_id, 'key')"),
        scan("uuidx_mask(bigint)", "uuidx_mask(number, 'key')"),
        scan("uuidx_unmask_bigint", "uuidx_unmask_bigint(public_number, 'key')"),
        scan("uuidx_encode(uuid)", "uuidx_encode(id, 'key', 'ord')"),
        scan("uuidx_encode, 100 prefixes in turn", "uuidx_encode(id, 'key', prefix)"),
        scan("uuidx_decode", "uuidx_decode(id, 'key', 'ord')", "texts"),
        scan("uuidx_encode(bigint)", "uuidx_encode(number, 'key', 'ord')"),
        scan("uuidx_decode_bigint", "uuidx_decode_bigint(number, 'key', 'ord')", "texts"),
        scan("uuidx_to_typeid", "uuidx_to_typeid(id, 'ord')"),
        scan("uuidx_from_typeid", "uuidx_from_typeid(typeid, 'ord')", "texts"),
        peer=scan("gen_random_uuid()", "gen_random_uuid()"),
        target=4,
        units=rows,
    )
    keys = 20
    (seconds,) = bench.seconds(
        Entry(
            "uuidx_create_key",
            f"SELECT uuidx_create_key('spare.key' || g) FROM generate_series(1, {keys}) AS g",
            before="DROP SCHEMA IF EXISTS spare CASCADE; CREATE SCHEMA spare",
        )
    )
    bench.figure("uuidx_create_key", seconds * 1e3 / keys, "ms")


def through_a_view(bench: Bench) -> None:
    """A filter on a view's public id, beside the same query that decodes the id by hand."""
    lookups = min(bench.rows, LOOKUPS)
    shown = "uuidx_encode(id, 'key', 'ord')"
    bench.db.execute(f"""
        CREATE UNLOGGED TABLE orders AS SELECT id, number FROM ids;
        ALTER TABLE orders ADD PRIMARY KEY (id);
        CREATE VIEW api AS SELECT {shown} AS id, number FROM orders;
        CREATE TABLE links AS SELECT id AS link FROM api ORDER BY random() LIMIT {lookups}""")
    bench.db.execute("VACUUM ANALYZE orders, links")

    def race(label: str, units: int, script: str, given: str) -> None:
        """The script has a place for the query, which finds the row for the given id."""
        view = f"number, id FROM api WHERE id = {given}"
        by_hand = f"number, {shown} FROM orders WHERE id = uuidx_decode({given}, 'key', 'ord')"
        bench.race(
            Entry(f"through a view, {label}", script.format(view)),
            peer=Entry("uuidx_decode by hand", script.format(by_hand)),
            target=1 / 1.2,
            units=units,
        )

    def loop(times: int, statement: str) -> str:
        return f"""DO $$ DECLARE wanted text; BEGIN
                       FOR wanted IN SELECT link FROM links LIMIT {times} LOOP
                           {statement};
                       END LOOP;
                   END $$"""

    race("prepared", lookups, loop(lookups, "PERFORM {}"), "wanted")
    few = lookups // 10
    race("planned each time", few, loop(few, "EXECUTE $q$SELECT {}$q$ USING wanted"), "$1")
    race("in a join", lookups, "SELECT count(found) FROM links, LATERAL (SELECT {}) found", "link")


def beside_second_column(bench: Bench) -> None:
    rows = bench.rows
    bench.db.execute("""
        CREATE TABLE masked (id uuid PRIMARY KEY DEFAULT uuid_v7(), n int);
        CREATE TABLE two_columns (id uuid PRIMARY KEY DEFAULT uuid_v7(), n int,
                                  public_id uuid NOT NULL UNIQUE DEFAULT gen_random_uuid())""")

    def insert(label: str, table: str, public_id: str) -> Entry:
        return Entry(
            label,
            f"""WITH new AS (INSERT INTO {table} (n) SELECT generate_series(1, {rows})
                             RETURNING {public_id} AS public_id)
                SELECT count(public_id) FROM new""",
            before=f"TRUNCATE {table}",
        )

    bench.race(
        insert("insert, returning the public id", "masked", "uuidx_mask(id, 'key')"),
        peer=insert("second random column", "two_columns", "public_id"),
        units=rows,
    )
    ours, peer = (
        value(bench.db, "SELECT pg_total_relation_size(%s)", table) / rows
        for table in ("masked", "two_columns")
    )
    bench.figure("table and index with masking", ours, "bytes per row")
    bench.figure("table and indexes with a second column", peer, "bytes per row")
    bench.figure("disk saved", 100 * (1 - ours / peer), "%")

    lookups = min(rows, LOOKUPS)

    def look_up(label: str, table: str, public_id: str, condition: str) -> Entry:
        bench.db.execute(f"""
            CREATE TABLE {table}_links AS
            SELECT {public_id} AS link FROM {table} ORDER BY random() LIMIT {lookups}""")
        return Entry(
            label,
            f"""DO $$ DECLARE wanted uuid; BEGIN
                    FOR wanted IN SELECT link FROM {table}_links LOOP
                        PERFORM n FROM {table} WHERE {condition};
                    END LOOP;
                END $$""",
        )

    bench.race(
        look_up(
            "one row by its public id",
            "masked",
            "uuidx_mask(id, 'key')",
            "id = uuidx_unmask(wanted, 'key')",
        ),
        peer=look_up("second random column", "two_columns", "public_id", "public_id = wanted"),
        units=lookups,
    )
