"""Filters and sorts on the time of an id, beside the same queries on a timestamp column.

Each table has an id and, in `made`, the id's time. The view `by_id` computes `created_at` from the
id, and the view `by_column` takes it from `made`. A query has {0} for the view.
"""

import itertools
import random
from dataclasses import dataclass, replace

import pytest
from psycopg import errors

from pgserver import column, value
from plans import explain, nodes, rows_read, scans


@dataclass
class Kind:
    type: str
    time: str  # of the column `id`
    at: str  # an id for the time `t`
    untimed: str = "NULL"  # an id without a time, made from the integer `n`

    def lowest(self, time):
        return self.at.replace("(t", f"({time}").replace("_at(", "_min(").replace("_max(", "_min(")


EPOCH_1900 = -2208988800000
KINDS = {
    "uuid": Kind(
        "uuid",
        "uuid_v7_time(id)",
        "uuid_v7_at(t)",
        "overlay(md5(n::text) PLACING '4' FROM 13)::uuid",
    ),
    "ulid": Kind("ulid", "ulid_time(id)", "ulid_at(t)"),
    "objectid": Kind("objectid", "objectid_time(id)", "objectid_at(t)"),
    "snowflake": Kind(
        "bigint", "snowflake_time(id, 1e12::bigint)", "snowflake_max(t, 1e12::bigint)", "-n"
    ),
}
# For the tests of results only.
ODD_KINDS = {
    "ulid kept as uuid": Kind("uuid", "ulid_time(id)", "ulid_max(t)"),
    "uuid kept as ulid": Kind("ulid", "uuid_v7_time(id)", "ulid_at(t)", KINDS["uuid"].untimed),
    "old snowflake": Kind(
        "bigint", f"snowflake_time(id, {EPOCH_1900})", f"snowflake_min(t, {EPOCH_1900})", "-n"
    ),
}
NEW_YEAR = "timestamptz '2024-01-01 UTC'"

# Each zone with times at which its clocks changed.
CHANGES = {
    "UTC": ["2024-03-01 00:00"],
    "Europe/Berlin": ["2024-03-31 01:00", "2024-10-27 01:00", "1945-09-24 00:00"],
    "America/St_Johns": ["2009-11-01 02:31", "2009-03-08 03:31"],  # back from 00:01 to 23:01
    "America/Sao_Paulo": ["2017-10-15 03:00", "2018-02-18 02:00"],  # no midnight
    "America/Havana": ["2020-11-01 05:00"],  # two midnights
    "Australia/Lord_Howe": ["2024-04-06 15:00", "2024-10-05 15:30"],  # by half an hour
    "Pacific/Apia": ["2011-12-30 10:00"],  # a day skipped
    "Pacific/Kwajalein": ["1969-09-30 13:00"],  # back by 23 hours
    "Asia/Kathmandu": ["2024-06-30 18:15"],
}
UNITS = ["microseconds", "milliseconds", "second", "minute", "hour", "day", "week", "month"]
UNITS += ["quarter", "year", "decade", "century", "millennium"]


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def kind(request):
    return request.param


def make_events(db, kind, times, options="", untimed=0):
    db.execute(f"""
        SET jit = off;
        CREATE TABLE events (id {kind.type}, made timestamptz, n serial) {options};
        CREATE INDEX ON events (id);
        CREATE INDEX ON events (made);
        CREATE VIEW by_id AS SELECT {kind.time} AS created_at, id, n FROM events;
        CREATE VIEW by_column AS SELECT made AS created_at, id, n FROM events""")
    if times:
        fill(db, kind, times, untimed)


def fill(db, kind, times, untimed=0):
    db.execute(f"""
        INSERT INTO events SELECT id, {kind.time} FROM (
            SELECT {kind.at}::{kind.type} FROM ({times}) AS times (t) UNION ALL
            SELECT ({kind.untimed})::{kind.type} FROM generate_series(1, {untimed}) AS n
        ) AS ids (id);
        ANALYZE events""")


def make_year(db, kind, **options):
    """A row for each half hour of 2024: few enough for ANALYZE to read them all."""
    times = f"SELECT generate_series({NEW_YEAR}, '2024-12-31 23:30 UTC', '30 minutes')"
    make_events(db, kind, times, **options)
    db.execute("SET timezone = 'Europe/Berlin'")


def assert_same_rows(db, query):
    ours, peers = (db.execute(query.format(view)).fetchall() for view in ("by_id", "by_column"))
    assert ours == peers, query


def assert_reads_little(db, query, most):
    assert_same_rows(db, query)
    plan = explain(db, query.format("by_id"))
    assert rows_read(plan) <= most, (query, plan)
    return plan


def random_filter(rng, zone, change):
    unit = rng.choice(UNITS)
    other = rng.choice([zone, *CHANGES])
    operand = rng.choice(
        [
            "created_at",
            "created_at::date",
            "created_at::date",
            "created_at::timestamp",
            f"date_trunc('{unit}', created_at)",
            f"date_trunc('{rng.choice(['hour', 'day'])}', created_at)",
            f"date_trunc('{unit}', created_at)::date",
            f"date_trunc('{unit}', created_at, '{other}')",
            f"(created_at AT TIME ZONE '{other}')",
            f"(created_at AT TIME ZONE '{other}')::date",
            f"date_trunc('{unit}', created_at AT TIME ZONE '{other}')",
        ]
    )

    def time(extreme=0.08):
        if rng.random() < extreme:
            return rng.choice(
                [
                    "date '5874897-12-31'",
                    "timestamp '294276-12-31 23:59:59.999999'",
                    "timestamp '4714-11-24 00:00 BC'",
                    "timestamptz '4714-11-24 00:00 UTC BC'",
                    "date 'infinity'",
                    "timestamptz '-infinity'",
                    "NULL::date",
                ]
            )
        minutes = rng.choice([0, 1, 29, 30, 60, 61, 90, 1380, 1440, 4320]) * rng.choice([-1, 1])
        near = (
            f"timestamptz '{change} UTC' + interval '{minutes} min {rng.choice([0, 0, -1, 1])} us'"
        )
        if rng.random() < 0.3:
            near = f"date_trunc('{unit}', {near})"
        typed = f"({near})::{rng.choice(['date', 'timestamp', 'timestamptz'])}"
        return rng.choice([typed, typed, f"(SELECT {typed})"])

    op = rng.choice(["<", "<=", "=", ">=", ">"])
    return rng.choice(
        [
            f"{operand} {op} {time()}",
            f"{time()} {op} {operand}",
            f"{operand} BETWEEN {time()} AND {time()}",
            f"{operand} IN ({time(extreme=0)}, {time(extreme=0)})",  # its casts could overflow
        ]
    )


@pytest.mark.parametrize("name", [*KINDS, *ODD_KINDS])
def test_filters_give_the_same_rows(db, name):
    kind, rng = (KINDS | ODD_KINDS)[name], random.Random(name)
    is_old = name == "old snowflake"
    changes = [(z, t) for z, times in CHANGES.items() for t in times if (t < "1970") == is_old]
    make_events(
        db,
        kind,
        f"""SELECT change::timestamp AT TIME ZONE 'UTC' + minutes * interval '1 min' + nudge
            FROM unnest(ARRAY{[change for _, change in changes]}) AS change,
                unnest('{{-1 s, -1 ms, 0}}'::interval[]) AS nudge,
                unnest('{{0, 1, 29, 30, 59, 60, 90, 300, 1380, 1440, 1510, 4320, 50000}}'::int[])
                    AS distance, LATERAL (VALUES (distance), (-distance)) AS sides (minutes)""",
        untimed=40,
    )
    db.execute("INSERT INTO events DEFAULT VALUES")
    for _ in range(400):
        zone, change = rng.choice(changes)
        a, b, c = (random_filter(rng, zone, change) for _ in range(3))
        where = rng.choice(
            [
                a,
                a,
                a,
                f"NOT {a}",
                f"{a} AND {b}",
                f"{a} OR {b} AND {c}",
                f"({a} OR n = 7) AND NOT {b}",
            ]
        )
        db.execute(f"SET timezone = '{zone}'; SET enable_seqscan = {rng.choice(['on', 'off'])}")
        assert_same_rows(db, f"SELECT count(*), sum(n) FROM {{0}} WHERE {where}")


def test_times_outside_the_format(db, kind):
    make_events(db, kind, f"VALUES ({NEW_YEAR})", untimed=2)
    times = ["'-infinity'", "'1900-01-01'", "'20000-01-01'", "'infinity'"]
    for operand, time in itertools.product(["created_at", "created_at::date"], times):
        tests = [f"{op} {time}" for op in ("<", "<=", "=", ">=", ">")]
        for test in tests + [f"BETWEEN {time} AND {end}" for end in times]:
            assert_same_rows(db, f"SELECT n FROM {{0}} WHERE {operand} {test} ORDER BY n")


def test_joins_give_the_same_rows(db, kind):
    times = "SELECT generate_series(timestamptz '2009-10-30', '2009-11-03', '53 minutes')"
    make_events(db, kind, times, untimed=9)
    db.execute("""
        SET timezone = 'America/St_Johns';
        CREATE TABLE times AS SELECT made AS t, made::date AS day FROM events WHERE n % 9 = 0;
        CREATE INDEX ON times (day)""")
    for on in (
        "created_at = t",
        "t > created_at",
        "created_at::date = day",
        "created_at::date < day",
    ):
        for join in ("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")[: 4 if " = " in on else 3]:
            assert_same_rows(
                db, f"SELECT count(*), sum(n), count(t) FROM {{0}} {join} times ON {on}"
            )
        for test in ("EXISTS", "NOT EXISTS"):
            assert_same_rows(
                db, f"SELECT sum(n) FROM {{0}} WHERE {test} (SELECT FROM times WHERE {on})"
            )
            assert_same_rows(
                db, f"SELECT count(*) FROM times WHERE {test} (SELECT FROM {{0}} WHERE {on})"
            )
    assert_same_rows(
        db,
        """SELECT count(*), sum(b.n) FROM {0} AS a LEFT JOIN {0} AS b ON a.created_at < b.created_at
           WHERE b.created_at IS NULL OR b.created_at::date = '2009-11-01'""",
    )


FILTERS = [
    "created_at >= '2024-12-30 12:00'",
    "date '2024-01-03' > created_at",
    "created_at = '2024-05-06 07:30'",
    "created_at BETWEEN timestamp '2024-05-06 07:00' AND timestamp '2024-05-06 19:00'",
    "NOT (created_at < '2024-12-30')",
    "created_at < '2024-01-02' OR created_at BETWEEN '2024-07-01' AND '2024-07-02'",
    "created_at::date = '2024-10-27'",
    "created_at::date >= timestamptz '2024-12-29 12:00'",
    "created_at::date = '2024-03-31' OR created_at::date = '2024-06-01'",
    "created_at::date IN ('2024-03-31', '2024-06-01', NULL)",
    "date_trunc('hour', created_at) = '2024-03-31 03:00'",
    "date_trunc('week', created_at) = '2024-10-28'",
    "date_trunc('month', created_at)::date = '2024-04-01'",
    "(created_at AT TIME ZONE 'Asia/Tokyo')::date = '2024-08-01'",
    # Django's Trunc, beside a datetime that has a time zone.
    "date_trunc('day', created_at AT TIME ZONE 'Asia/Tokyo') = timestamptz '2024-08-01'",
    "created_at AT TIME ZONE 'UTC' >= timestamptz '2024-12-29 12:00'",
]


@pytest.mark.parametrize("untimed", [0, 3000])
def test_filters_use_the_index_and_are_estimated(db, kind, untimed):
    make_year(db, kind, untimed=untimed)
    for where in FILTERS:
        # The upper bound keeps the scan away from random UUIDs.
        query = f"SELECT n FROM {{0}} WHERE ({where}) AND created_at < '2025-01-01 UTC'"
        assert_same_rows(db, query + " ORDER BY n")
        plan = explain(db, query.format("by_id"))
        assert rows_read(plan) <= plan["Actual Rows"] + 2 + untimed / 100, where
        # In the histogram's bins that hold both sorts of id, it is unknown where the times end.
        rows = (17568 + untimed) / 100 if untimed else 3
        assert plan["Plan Rows"] == pytest.approx(plan["Actual Rows"], rel=0.1, abs=rows), where


def test_parameters_and_a_change_of_time_zone(db, kind):
    make_year(db, kind)
    db.execute("SET plan_cache_mode = force_generic_plan")
    for view in ("by_id", "by_column"):
        db.execute(f"""
            PREPARE day_{view} AS SELECT sum(n) FROM {view} WHERE created_at::date = $1;
            PREPARE span_{view} AS SELECT sum(n) FROM {view} WHERE created_at BETWEEN $1 AND $2""")
    for zone in ("UTC", "Asia/Kathmandu", "America/Havana"):
        db.execute(f"SET timezone = '{zone}'")
        assert_reads_little(db, "EXECUTE day_{0} ('2024-11-03')", 50)
        assert_reads_little(db, "EXECUTE span_{0} ('2024-11-03', '2024-11-04')", 51)


def test_joins_use_the_index(db, kind):
    make_year(db, kind)
    db.execute("""
        CREATE TABLE days AS SELECT unnest('{2024-03-30, 2024-03-31}'::date[]) AS day;
        ANALYZE days""")
    for on in (
        "created_at >= day AND created_at < day + 1",
        "created_at::date = day",
        "day = created_at",
    ):
        assert_reads_little(db, f"SELECT count(n) FROM days LEFT JOIN {{0}} ON {on}", 100)


def test_joins_on_equality_use_the_index_for_many_rows(db, kind):
    make_year(db, kind)
    db.execute("""
        CREATE TABLE times AS SELECT made AS t, made::date AS day FROM events WHERE n % 600 = 0;
        ANALYZE times""")
    for on in ("created_at::date = day", "created_at = t"):
        assert_reads_little(db, f"SELECT count(n) FROM times JOIN {{0}} ON {on}", 30 * 50)


def test_joins_on_equality_are_estimated(db, kind):
    make_year(db, kind)
    db.execute("""
        CREATE TABLE times AS SELECT made AS t, made::date AS day FROM events WHERE n % 60 = 0;
        ANALYZE times""")
    for join in (
        "times JOIN by_id ON created_at = t",
        "times JOIN by_id ON created_at::date = day",
        "times LEFT JOIN by_id ON created_at::date = t::date",
        "by_id AS a JOIN by_id AS b USING (created_at)",
    ):
        plan = explain(db, f"SELECT FROM {join}")
        assert plan["Plan Rows"] == pytest.approx(plan["Actual Rows"], rel=0.1), join


def test_partitions_are_pruned(db, kind):
    make_events(db, kind, None, "PARTITION BY RANGE (id)")
    for day in range(1, 6):
        start, end = (kind.lowest(f"timestamptz '2024-01-0{d} UTC'") for d in (day, day + 1))
        db.execute(
            f"CREATE TABLE day_{day} PARTITION OF events FOR VALUES FROM ({start}) TO ({end})"
        )
    fill(db, kind, f"SELECT generate_series({NEW_YEAR}, '2024-01-05 23:59 UTC', '3 minutes')")
    db.execute("SET timezone = UTC")
    for where in (
        "created_at >= '2024-01-03' AND created_at < '2024-01-04'",
        "created_at::date = '2024-01-03'",
        "date_trunc('day', created_at) = (SELECT date '2024-01-03')",
    ):
        plan = assert_reads_little(db, f"SELECT sum(n) FROM {{0}} WHERE {where}", 480)
        assert [scan["Relation Name"] for scan in scans(plan) if scan["Actual Loops"]] == ["day_3"]
    hour = explain(
        db, "SELECT FROM by_id WHERE date_trunc('hour', created_at) = '2024-01-03 05:00'"
    )
    assert 20 <= hour["Plan Rows"] <= 30  # 20 rows, and a row or two for each other partition
    for order in ("", "DESC NULLS LAST"):
        where = "created_at < '2024-01-04' OR n > 2000"
        assert_reads_little(db, f"SELECT n FROM {{0}} ORDER BY created_at {order} LIMIT 3", 10)
        assert_same_rows(
            db, f"SELECT n FROM {{0}} WHERE {where} ORDER BY created_at {order} LIMIT 3"
        )
    assert_reads_little(db, "SELECT min(created_at), max(created_at) FROM {0}", 10)


def test_first_query_of_a_session(server, db, kind):
    make_year(db, kind)
    day = "created_at::date = '2024-06-01'"
    reader = f"regress_{db.info.dbname}"
    db.execute(f"""
        CREATE TABLE archive AS SELECT * FROM events WHERE n % 2 = 0;
        ALTER TABLE archive ADD PRIMARY KEY (id);
        ANALYZE archive;
        CREATE VIEW barrier WITH (security_barrier) AS TABLE by_id;
        CREATE VIEW both_tables AS TABLE by_id UNION ALL SELECT {kind.time}, id, n FROM archive;
        CREATE ROLE {reader};
        ALTER TABLE archive ENABLE ROW LEVEL SECURITY;
        CREATE POLICY old ON archive USING (n::text <> '' AND {kind.time} < '2024-06-03');
        GRANT SELECT ON archive TO {reader}""")
    for role, query in [
        ("NONE", f"SELECT FROM by_id WHERE {day}"),
        ("NONE", f"SELECT FROM both_tables WHERE {day}"),
        ("NONE", f"SELECT FROM both_tables WHERE {kind.time} < '2024-01-02'"),
        ("NONE", "SELECT FROM barrier WHERE created_at < '2024-01-02'"),
        ("NONE", "SELECT max(created_at) FROM by_id"),
        ("NONE", "SELECT FROM by_id ORDER BY created_at LIMIT 5"),
        (reader, f"SELECT FROM archive WHERE {kind.time}::date >= '2024-06-01'"),
        ("NONE", f"DELETE FROM by_id WHERE {day}"),
    ]:
        with server.connect(db.info.dbname) as session:
            session.execute(f"SET ROLE {role}")
            assert 0 < rows_read(explain(session, query)) <= 100, query


@pytest.mark.parametrize("name", [*KINDS, "ulid kept as uuid", "uuid kept as ulid"])
def test_sorts_give_the_same_rows(db, name):
    kind, rng = (KINDS | ODD_KINDS)[name], random.Random(name)
    times = f"SELECT {NEW_YEAR} + n / 2 * interval '1 hour' FROM generate_series(1, 60) AS n"
    make_events(db, kind, times, untimed=600)
    db.execute("""
        INSERT INTO events DEFAULT VALUES;
        ALTER TABLE events ADD part integer GENERATED ALWAYS AS (n % 3) STORED;
        CREATE INDEX ON events (part, id DESC NULLS LAST);
        SET enable_sort = off""")
    for _ in range(100):
        order = rng.choice(["", "DESC", "NULLS FIRST", "DESC NULLS LAST"])
        where = rng.choice(
            ["true", "part = 1", "part IN (0, 2)", "t > '2024-01-01 20:00'", "t IS NOT NULL",
             "t::date = '2024-01-01'", "id IS NOT NULL AND part = 2",
             "t < '2024-01-02' OR n > 600"]
        )  # fmt: skip
        limit = rng.choice([3, 70, 700])
        query = rng.choice(
            [
                f"SELECT t FROM {{0}} WHERE {where} ORDER BY t {order} LIMIT {limit}",
                f"SELECT t, n FROM {{0}} WHERE {where} ORDER BY t {order}, n LIMIT 70",
                f"SELECT t FROM {{0}} WHERE {where} ORDER BY t {order} LIMIT 70 FOR UPDATE",
                f"SELECT min(t), max(t) FROM {{0}} WHERE {where}",
            ]
        )
        ours, peers = (
            db.execute(query.format(f"(SELECT {time} AS t, * FROM events) AS timed")).fetchall()
            for time in (kind.time, "made")
        )
        assert ours == peers, query


def test_sorts_use_the_index(db, kind):
    make_year(db, kind)
    for tail in (
        "ORDER BY created_at",
        "ORDER BY created_at DESC NULLS LAST",
        "WHERE created_at < '2024-06-01' ORDER BY created_at DESC",
        "WHERE created_at::date = '2024-06-01' ORDER BY created_at DESC",
    ):
        assert_reads_little(db, f"SELECT n FROM {{0}} {tail} LIMIT 5", 5)
    assert_reads_little(db, "SELECT min(created_at), max(created_at) FROM {0}", 2)

    # Rows without a time would come first. Only a constraint can show that there is no such UUID.
    if kind.type == "uuid":
        db.execute(
            "ALTER TABLE events ADD CONSTRAINT timed CHECK (uuid_v7_time(id) IS NOT NULL) NOT VALID"
        )
        assert rows_read(explain(db, "TABLE by_id ORDER BY created_at DESC LIMIT 5")) > 17000
        db.execute("ALTER TABLE events VALIDATE CONSTRAINT timed")
    assert_reads_little(db, "SELECT n FROM {0} ORDER BY created_at DESC LIMIT 5", 5)


def test_an_index_or_a_partition_key_on_the_time_is_still_used(db):
    make_year(db, KINDS["uuid"])
    db.execute("""
        CREATE TABLE parted (id uuid, tenant integer) PARTITION BY RANGE (uuid_v7_time(id));
        CREATE TABLE tenants (tenant integer, id uuid) PARTITION BY LIST (tenant);
        ALTER TABLE tenants ATTACH PARTITION parted DEFAULT;
        CREATE TABLE early PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('2024-06-01');
        CREATE TABLE late PARTITION OF parted DEFAULT;
        DROP INDEX events_id_idx;
        CREATE INDEX partial ON events (n) WHERE uuid_v7_time(id) >= '2024-12-01'""")
    where = "uuid_v7_time(id) >= '2024-12-30'"

    def used(table, key):
        return [
            node[key]
            for node in nodes(explain(db, f"SELECT FROM {table} WHERE {where}"))
            if key in node
        ]

    assert used("parted", "Relation Name") == used("tenants", "Relation Name") == ["late"]
    assert used("events", "Index Name") == ["partial"]
    db.execute("DROP INDEX partial; CREATE INDEX expression ON events (uuid_v7_time(id))")
    assert used("events", "Index Name") == ["expression"]


@pytest.mark.parametrize("name", ["uuid", "ulid", "objectid"])
def test_on_conflict_finds_a_partial_index(db, name):
    make_events(db, KINDS[name], f"VALUES ({NEW_YEAR})")
    db.execute("CREATE UNIQUE INDEX ON events (n) WHERE id >= timestamptz '2023-01-01'")
    insert = """INSERT INTO {} (id, n) SELECT id, n FROM events
                ON CONFLICT (n) WHERE id >= timestamptz '{}' DO NOTHING"""
    for target, year in itertools.product(["events", "by_id"], [2023, 2024]):
        assert db.execute(insert.format(target, f"{year}-01-01")).rowcount == 0
    with pytest.raises(errors.InvalidColumnReference):
        db.execute(insert.format("events", "2022-01-01"))
    bound = KINDS[name].lowest("timestamptz '2021-01-01'")
    db.execute(f"CREATE UNIQUE INDEX ON events (n) WHERE id >= {bound}")
    assert db.execute(insert.format("events", "2022-01-01")).rowcount == 0


def test_checks_rule_out_inheritance_children(db, kind):
    make_events(db, kind, None)
    operands = [kind.time] + ["id"] * (kind.type != "bigint")
    for year, operand in zip((2022, 2023, 2024), itertools.cycle(operands)):
        db.execute(f"""
            CREATE TABLE year_{year} (CHECK (
                {operand} >= timestamptz '{year}-01-01'
                AND {operand} < timestamptz '{year + 1}-01-01'
            )) INHERITS (events);
            INSERT INTO year_{year} SELECT {kind.at}
            FROM make_timestamptz({year}, 6, 1, 0, 0, 0) AS t;
            INSERT INTO year_{year} SELECT {kind.untimed} FROM generate_series(1, 2) AS n""")
    for operand, year in itertools.product(operands, (2022, 2023, 2024)):
        where = f"{operand} BETWEEN timestamptz '{year}-02-01' AND timestamptz '{year}-07-01'"
        plan = explain(db, f"SELECT FROM events WHERE {where}")
        assert [scan["Relation Name"] for scan in scans(plan)] == ["events", f"year_{year}"]
        assert plan["Actual Rows"] == 1
        assert db.execute(f"UPDATE events SET n = 0 WHERE {where}").rowcount == 1

    # Ids without a time pass any of those checks.
    outside = f"""id < {kind.lowest("timestamptz '2020-01-01'")}
                  OR id > {kind.lowest("timestamptz '2030-01-01'")}"""
    expected = 0 if kind.untimed == "NULL" else 6
    assert value(db, f"SELECT count({kind.time} IS NULL) FROM events WHERE {outside}") == expected


@pytest.mark.parametrize("name", ["uuid", "ulid", "objectid"])
def test_an_operator_in_a_join_of_no_plain_table(db, name):
    make_year(db, KINDS[name], untimed=20)
    db.execute("SET enable_seqscan = off")
    plan = explain(
        db,
        f"""
        SELECT FROM (VALUES ({NEW_YEAR}), ('2024-06-01'), ('infinity')) AS times (t)
        JOIN (TABLE events UNION ALL TABLE events) AS twice
        ON id BETWEEN t AND t + interval '1 h'""",
    )
    assert plan["Actual Rows"] == rows_read(plan) == 12


def test_a_brin_index_is_used(db, kind):
    make_year(db, kind)
    db.execute("""
        DROP INDEX events_id_idx;
        CREATE INDEX ON events USING brin (id) WITH (pages_per_range = 1)""")
    plan = assert_reads_little(db, "SELECT n FROM {0} WHERE created_at::date = '2024-06-01'", 48)
    assert plan["Plan Rows"] == pytest.approx(48, abs=3)


def test_parallel_workers_and_domains(db, kind):
    db.execute(f"CREATE DOMAIN key AS {kind.type}")
    make_year(db, replace(kind, type="key"), untimed=100)
    assert_reads_little(db, "SELECT min(created_at) FROM {0} WHERE created_at > '2024-06-01'", 2)
    db.execute("""
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET min_parallel_table_scan_size = 0; SET min_parallel_index_scan_size = 0""")
    query = "SELECT sum(n) FROM {0} WHERE date_trunc('quarter', created_at) = '2024-10-01'"
    assert_same_rows(db, query)
    assert any(scan["Parallel Aware"] for scan in scans(explain(db, query.format("by_id"))))


def test_a_volatile_time_is_evaluated_as_beside_a_timestamp(db, kind):
    make_events(
        db, kind, f"SELECT generate_series({NEW_YEAR}, '2024-01-02 UTC', '1 hour')", untimed=3
    )
    db.execute("CREATE SEQUENCE calls")
    tick = "to_timestamp(nextval('calls'))"
    operands = [(kind.time, "made"), (f"{kind.time}::date", "made::date")]
    operands += [("id", "made")] * (kind.type != "bigint")

    def calls(query):
        before = value(db, "SELECT nextval('calls')")
        column(db, query)
        return value(db, "SELECT nextval('calls')") - before - 1

    for time in (tick, f"(SELECT {tick})", f"(SELECT {tick} WHERE n > 0)"):
        for query in (
            "SELECT {0} >= {1} FROM events",
            "SELECT n FROM events WHERE {0} >= {1}",
            "SELECT n FROM events WHERE NOT {1} > {0}",
            "SELECT n FROM events WHERE n = 2 OR {0} BETWEEN {1} AND now()",
            "SELECT n FROM (TABLE events UNION ALL TABLE events) AS twice WHERE {0} > {1}",
        ):
            for ours, peers in operands:
                assert calls(query.format(ours, time)) == calls(query.format(peers, time)), query


def test_what_was_stored_with_the_operators_of_the_last_release(released, new_server):
    server = new_server(bindir=released.bindir)
    with server.create_database("app") as db:
        for name in ("uuid", "ulid", "objectid"):
            db.execute(f"""
                CREATE TABLE {name}s (
                    id {name} CHECK (id >= timestamptz '2020-01-01'), n serial,
                    is_new boolean GENERATED ALWAYS AS (id >= timestamptz '2024-12-01 UTC') STORED);
                INSERT INTO {name}s SELECT {KINDS[name].at}
                FROM generate_series({NEW_YEAR}, '2024-12-31 23:00 UTC', '1 hour') AS t;
                CREATE INDEX {name}_partial ON {name}s (id)
                WHERE id >= timestamptz '2024-12-01 UTC';
                CREATE VIEW {name}_view AS SELECT * FROM {name}s
                WHERE timestamptz '2024-12-31 UTC' <= id AND NOT id > timestamptz '2025-01-01';
                ANALYZE {name}s""")
    dump = server.run("pg_dump", "app")

    def check(db):
        for name in ("uuid", "ulid", "objectid"):
            kind = KINDS[name]
            plan = explain(db, f"TABLE {name}_view")
            assert f"{name}_partial" in [node.get("Index Name") for node in nodes(plan)]
            assert plan["Actual Rows"] == 24
            count = f"SELECT count(*) FROM {name}s WHERE {kind.time} < '2024-01-02 UTC'"
            assert (
                value(db, count)
                == value(db, count.replace(kind.time, "id") + "::timestamptz")
                == 24
            )
            insert = f"INSERT INTO {name}s SELECT {kind.at} FROM to_timestamp(4e9) AS t"
            assert value(db, f"{insert} RETURNING is_new") is True

    old_library = server.connect("app")
    check(old_library)
    released.install_current()
    old_catalog = server.connect("app")
    check(old_catalog)
    server.psql("ALTER EXTENSION uuidx UPDATE", "app")
    server.psql("CREATE DATABASE restored")
    server.psql(f"{dump}\nANALYZE", "restored")
    for db in (old_library, old_catalog, server.connect("app"), server.connect("restored")):
        with db:
            check(db)
