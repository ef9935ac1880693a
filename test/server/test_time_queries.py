"""The time operators: their results, plans and estimates, beside those of a timestamp column."""

import itertools
import random

import pytest

from pgserver import column, value
from plans import explain, nodes

VERBS = {"uuid": "uuid_v7", "ulid": "ulid", "objectid": "objectid"}
UNITS = {"uuid": "milliseconds", "ulid": "milliseconds", "objectid": "second"}
LAST = {
    "uuid": "10889-08-02 05:31:50.655",
    "ulid": "10889-08-02 05:31:50.655",
    "objectid": "2106-02-07 06:28:15",
}
COMMUTED = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}
LAST_DAY = "{0} >= now() - interval '1 day'"


@pytest.fixture(params=VERBS)
def kind(request):
    return request.param


def add_rows(db, kind, since, until, rows):
    db.execute(f"""
        INSERT INTO events SELECT {VERBS[kind]}_at(made), made FROM generate_series(
            now() - interval '{since}', now() - interval '{until}',
            (interval '{since}' - interval '{until}') / {rows}) AS made""")


def make_year(db, kind, rows=20000):
    """Few enough rows for ANALYZE to read them all, which makes the estimates repeatable."""
    db.execute(f"""CREATE TABLE events (id {kind} PRIMARY KEY, made timestamptz UNIQUE)
                   WITH (autovacuum_enabled = off)""")
    add_rows(db, kind, "365 days", "0", rows)
    db.execute("VACUUM ANALYZE events")


def assert_like_timestamp(db, query, tolerance=0.1):
    """The query, with the id or the timestamp for {0}: the same estimate, and by an index."""
    ours, peers = (explain(db, query.format(name)) for name in ("id", "made"))
    assert ours["Plan Rows"] == pytest.approx(peers["Plan Rows"], rel=tolerance, abs=3), query
    assert ours["Actual Rows"] == pytest.approx(peers["Actual Rows"], abs=2), query
    if any("Index Cond" in node for node in nodes(peers)):
        assert any("Index Cond" in node for node in nodes(ours)), query


def test_operators_agree_with_timestamps(db, kind):
    rng = random.Random(3)
    verb, unit = VERBS[kind], UNITS[kind]
    anchors = ["1970-01-01", "2024-05-06 07:08:12", LAST[kind]]

    def some_time():
        offset = rng.randint(-2, 2) * rng.choice([1000, 1_000_000]) + rng.choice([-1, 0, 0, 1, 500])
        return f"(timestamptz '{rng.choice(anchors)}' + interval '{offset} us')"

    # Rows at both edges of their ticks and within, the lowest and highest of the type among them.
    times = [f"timestamptz '{anchor}'" for anchor in anchors] + [some_time() for _ in range(60)]
    db.execute(f"""
        CREATE TABLE events (n serial, id {kind}, made timestamptz);
        CREATE INDEX ON events (id);
        INSERT INTO events (id, made)
        SELECT unnest(ARRAY[{verb}_min(t), {verb}_at(t), {verb}_max(t)]), date_trunc('{unit}', t)
        FROM unnest(ARRAY[{", ".join(times)}]) AS t
        WHERE date_trunc('{unit}', t) BETWEEN '1970-01-01' AND '{LAST[kind]}';
        INSERT INTO events DEFAULT VALUES""")
    if kind == "uuid":
        db.execute("""
            INSERT INTO events (id)
            SELECT overlay(id::text PLACING digit FROM place)::uuid
            FROM events, (VALUES ('4', 15), ('8', 15), ('c', 20)) AS other (digit, place)
            WHERE n % 10 = 0 UNION VALUES (repeat('0', 32)::uuid), (repeat('f', 32)::uuid)""")
    db.execute("ANALYZE events; SET jit = off")

    far = ["'infinity'", "'-infinity'", "'4713-01-01 BC'", "'294276-12-31'", "NULL"]
    times = [f"{text}::timestamptz" for text in far] + [some_time() for _ in range(25)]
    for time, op in itertools.product(times, COMMUTED):
        # As a constant, a stable expression and a subquery.
        literal = value(db, f"SELECT quote_nullable({time}) || '::timestamptz'")
        given = rng.choice([literal, f"{time} + interval '0'", f"(SELECT {time})"])
        ours = rng.choice([f"id {op} {given}", f"{given} {COMMUTED[op]} id"])
        peers = f"made {op} date_trunc('{unit}', {time})"
        db.execute(f"SET enable_seqscan = {rng.choice(['on', 'off'])}")
        for query in (
            "SELECT {} FROM events ORDER BY n",
            "SELECT n FROM events WHERE {} ORDER BY n",
            "SELECT n FROM events WHERE NOT {} ORDER BY n",
            "SELECT n FROM events WHERE {} OR n = 7 ORDER BY n",
        ):
            assert column(db, query.format(ours)) == column(db, query.format(peers)), ours

    # With the time from another table, and with no rewriting, which a volatile id prevents.
    db.execute(f"CREATE TABLE times AS SELECT unnest(ARRAY[{', '.join(times)}]) AS t")
    join = "SELECT count(n) FROM times LEFT JOIN events ON {} GROUP BY t ORDER BY t"
    for op, ours in itertools.product(COMMUTED, ["id", "CASE WHEN random() < 2 THEN id END"]):
        peers = f"made {op} date_trunc('{unit}', t)"
        assert column(db, join.format(f"{ours} {op} t")) == column(db, join.format(peers))


def test_estimates_are_a_timestamps(db, kind):
    make_year(db, kind)
    between = "{0} BETWEEN now() - interval '%d days' AND now() - interval '%d days'"
    for condition in (
        LAST_DAY,
        "now() - interval '5 hours' < {0}",
        "{0} <= now() - interval '100 days'",
        "{0} < now() - interval '364 days'",
        "{0} > now() + interval '1 day'",
        "{0} >= (SELECT clock_timestamp() - interval '1 day')",
        between % (41, 40),
        f"{between % (41, 40)} OR {between % (200, 198)}",
    ):
        assert_like_timestamp(db, f"SELECT FROM events WHERE {condition}")


def test_estimates_see_rows_that_are_newer_than_the_statistics(db, kind):
    db.execute(f"""CREATE TABLE events (id {kind} PRIMARY KEY, made timestamptz UNIQUE)
                   WITH (autovacuum_enabled = off)""")
    add_rows(db, kind, "365 days", "4 days", 20000)
    db.execute("VACUUM ANALYZE events")
    add_rows(db, kind, "3 days", "0", 150)
    assert_like_timestamp(db, f"SELECT FROM events WHERE {LAST_DAY}")


def test_estimates_count_common_values_and_nulls(db, kind):
    make_year(db, kind, 5000)
    db.execute("""
        CREATE TABLE visits AS TABLE events;
        INSERT INTO visits SELECT (SELECT max(id) FROM events), now() FROM generate_series(1, 900);
        INSERT INTO visits SELECT FROM generate_series(1, 3000);
        ANALYZE visits""")
    assert_like_timestamp(db, f"SELECT FROM visits WHERE {LAST_DAY}")
    assert_like_timestamp(db, "SELECT FROM visits WHERE {0} < now() - interval '30 days'")


def test_a_table_that_moved_from_version_4(db):
    make_year(db, "uuid", 14000)
    db.execute("""
        INSERT INTO events SELECT overlay(md5(n::text) PLACING '4' FROM 13)::uuid
        FROM generate_series(1, 14000) AS n;
        ANALYZE events""")
    for condition in (
        LAST_DAY,
        "{0} >= now() - interval '60 days'",
        "{0} < now() - interval '9 days'",
    ):
        ours, peers = (
            explain(db, f"SELECT FROM events WHERE {condition.format(name)}")
            for name in ("id", "made")
        )
        assert ours["Actual Rows"] == peers["Actual Rows"]
        assert ours["Plan Rows"] == pytest.approx(peers["Plan Rows"], rel=0.15)

    # An upper bound keeps the scan away from the random ids.
    plan = explain(db, f"SELECT FROM events WHERE {LAST_DAY.format('id')} AND id <= now()")
    assert "Index Cond" in plan
    assert plan["Rows Removed by Filter"] < 3


@pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
def test_prepared_statements(db, kind, mode):
    make_year(db, kind)
    db.execute(f"SET plan_cache_mode = {mode}")
    for name in ("id", "made"):
        db.execute(f"""
            PREPARE since_{name} (timestamptz) AS SELECT FROM events WHERE {name} >= $1;
            PREPARE within_{name} (timestamptz, timestamptz) AS
                SELECT FROM events WHERE {name} >= $1 AND {name} < $2""")
    assert_like_timestamp(db, "EXECUTE since_{0} (now() - interval '1 day')")
    assert_like_timestamp(db, "EXECUTE within_{0} (now() - interval '2 days', now())")


def test_row_security_and_barrier_views(db, kind):
    make_year(db, kind)
    reader = f"regress_{db.info.dbname}"
    db.execute(f"""
        CREATE ROLE {reader};
        ALTER TABLE events ENABLE ROW LEVEL SECURITY;
        CREATE POLICY even ON events USING (extract(second FROM made)::integer % 2 <> 1);
        CREATE VIEW barrier WITH (security_barrier) AS TABLE events;
        GRANT SELECT ON events, barrier TO {reader};
        SET ROLE {reader}""")
    for relation in ("events", "barrier"):
        query = f"SELECT FROM {relation} WHERE {LAST_DAY}"
        assert_like_timestamp(db, query)
        assert any("Index Cond" in node for node in nodes(explain(db, query.format("id"))))


def test_a_time_filter_as_a_policy_or_beside_a_partial_index(db, kind):
    make_year(db, kind)
    reader = f"regress_{db.info.dbname}"
    recent = value(db, "SELECT count(*) FROM events WHERE made >= now() - interval '1 day 1 min'")
    db.execute(f"""
        CREATE ROLE {reader};
        ALTER TABLE events DROP CONSTRAINT events_pkey, ENABLE ROW LEVEL SECURITY;
        CREATE INDEX partial ON events (id) WHERE made IS NOT NULL;
        CREATE POLICY recent ON events USING (id >= now() - interval '1 day 1 min');
        GRANT SELECT ON events TO {reader};
        SET ROLE {reader}""")
    plan = explain(db, "SELECT FROM events WHERE made IS NOT NULL AND id <= now()")
    assert (plan["Index Name"], plan["Actual Rows"]) == ("partial", recent)
    assert ("Filter" in plan) == (kind == "uuid")


def test_partitions_are_pruned(db, kind):
    verb = VERBS[kind]
    db.execute(
        f"CREATE TABLE events (id {kind} PRIMARY KEY, made timestamptz) PARTITION BY RANGE (id)"
    )
    for day in range(1, 6):
        db.execute(f"""
            CREATE TABLE day_{day} PARTITION OF events
            FOR VALUES FROM ({verb}_min('2024-01-0{day}')) TO ({verb}_min('2024-01-0{day + 1}'))""")
    reader = f"regress_{db.info.dbname}"
    db.execute(f"""
        INSERT INTO events SELECT {verb}_at(t), t
        FROM generate_series(timestamptz '2024-01-01', '2024-01-05 23:00', '1 hour') AS t;
        ANALYZE events;
        CREATE ROLE {reader};
        ALTER TABLE events ENABLE ROW LEVEL SECURITY;
        CREATE POLICY everything ON events USING (made::text <> '');
        GRANT SELECT ON events TO {reader};
        SET plan_cache_mode = force_generic_plan;
        PREPARE within (timestamptz, timestamptz) AS
            SELECT FROM events WHERE id >= $1 AND id < $2""")

    def read(query):
        plan = explain(db, query)
        scans = [node for node in nodes(plan) if "Relation Name" in node]
        ran = [scan["Relation Name"] for scan in scans if scan["Actual Loops"]]
        return len(scans), plan.get("Subplans Removed", 0), ran, plan["Actual Rows"]

    where, days = "SELECT FROM events WHERE", ["day_3", "day_4"]
    start, end = "timestamptz '2024-01-03'", "timestamptz '2024-01-05'"
    for role in ("NONE", reader):
        db.execute(f"SET ROLE {role}")
        # When planning, when starting to execute, and while executing.
        assert read(f"{where} id >= {start} AND {end} > id") == (2, 0, days, 48)
        assert read(f"{where} id >= date '2024-01-03' AND id < date '2024-01-05'") == (
            2,
            3,
            days,
            48,
        )
        assert read(f"EXECUTE within ({start}, {end})") == (2, 3, days, 48)
        assert read(f"{where} id >= (SELECT {start}) AND id < (SELECT {end})") == (5, 0, days, 48)
        assert read("EXECUTE within ('infinity', 'infinity')") == (0, 5, [], 0)


def test_views_and_constraints_survive_a_dump_from_another_schema(server, db, kind):
    db.execute(f"""
        DROP EXTENSION uuidx; CREATE SCHEMA "my ids"; CREATE EXTENSION uuidx SCHEMA "my ids";
        SET search_path = public, "my ids";
        CREATE DOMAIN key AS {kind};
        CREATE TABLE events (id key PRIMARY KEY CHECK (id >= timestamptz '2020-01-01'), name text);
        INSERT INTO events SELECT id, id FROM {VERBS[kind]}() AS id;
        CREATE VIEW recent AS SELECT name FROM events
        WHERE now() - interval '1 day' < id {"" if kind == "uuid" else "AND id = name"}""")
    with server.connect() as admin:
        admin.execute(f"CREATE DATABASE {db.info.dbname}_restored")
    dump = server.run("pg_dump", db.info.dbname)
    restored = server.psql(f"{dump}\nTABLE public.recent", f"{db.info.dbname}_restored")
    assert restored.split()[-1:] == column(db, "SELECT name FROM events")
