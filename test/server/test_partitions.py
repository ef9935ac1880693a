"""uuidx_keep_partitions(), on a server whose clock starts each test at noon of 10 January 2030."""

import itertools
import random
import time
from datetime import UTC, datetime

import pytest
from psycopg import errors

from pgserver import Server, column, value, wait_for

NOON = datetime(2030, 1, 10, 12, tzinfo=UTC)
DAY = 86400
TWITTER = 1288834974657
V4_OF_TODAY = "overlay(uuid_v7()::text PLACING '4' FROM 15)::uuid"
numbers = itertools.count()

# The column, and how to make an id for the time {}.
KINDS = {
    "uuid": ("uuid DEFAULT uuid_v7()", "uuid_v7_at({})"),
    "ulid": ("ulid DEFAULT ulid()", "ulid_at({})"),
    "objectid": ("objectid DEFAULT objectid()", "objectid_at({})"),
    "snowflake": ("bigint DEFAULT snowflake()", "snowflake_min({})"),
    "epoch": (f"bigint DEFAULT snowflake({TWITTER})", f"snowflake_min({{}}, {TWITTER})"),
    "domain": ("event_id", "ulid_at({})"),
}


@pytest.fixture(scope="module")
def server():
    with Server({"wal_level": "logical"}, fake_clock=True) as started:
        started.psql("CREATE ROLE owner LOGIN; CREATE ROLE stranger LOGIN")
        yield started


def go_to_day(server, days):
    server.set_clock(f"{NOON.timestamp() - time.time() + days * DAY:+.0f}")


@pytest.fixture
def db(server):
    """A session of the database's owner, far from UTC. Its warnings and notices are in db.said."""
    go_to_day(server, 0)
    with server.create_database(f"parts_{next(numbers)}", "owner") as conn:
        conn.execute("SET timezone = 'Pacific/Kiritimati'; SET datestyle = 'German'")
        conn.execute("CREATE DOMAIN event_id AS ulid DEFAULT ulid()")
        conn.said = []
        conn.add_notice_handler(
            lambda n: conn.said.append(f"{n.message_primary}: {n.message_detail}")
        )
        yield conn


def create(db, kind="uuid", more="", default=False):
    db.execute(f"CREATE TABLE t (id {KINDS[kind][0]} PRIMARY KEY{more}) PARTITION BY RANGE (id)")
    if default:
        db.execute("CREATE TABLE rest PARTITION OF t DEFAULT")


def keep(conn, arguments="'1 day', 1", table="t"):
    """What it did, such as "created t_2030_01_10", with the number of rows if it moved any."""
    return column(
        conn,
        f"""SELECT concat_ws(' ', action, replace(partition_name, 'public.', ''),
                             nullif(rows_moved, 0))
            FROM uuidx_keep_partitions('{table}', {arguments})""",
    )


def days(action, *dates):
    return [f"{action} t_2030_01_{date:02}" for date in dates]


def homes(db):
    return column(db, "SELECT tableoid::regclass::text FROM t ORDER BY id")


@pytest.mark.parametrize("kind", KINDS)
def test_creates_ahead_and_drops_what_is_wholly_past(server, db, kind):
    create(db, kind)
    assert keep(db, "'1 day'") == days("created", 10, 11, 12, 13, 14)
    assert keep(db, "'1 day'") == []
    db.execute("INSERT INTO t DEFAULT VALUES")
    for moment in ("2030-01-10 23:59:59.999Z", "2030-01-11Z"):
        db.execute(f"INSERT INTO t VALUES ({KINDS[kind][1].format(repr(moment))})")
    assert homes(db) == ["t_2030_01_10", "t_2030_01_10", "t_2030_01_11"]

    go_to_day(server, 2.49)
    assert keep(db, "'1 day', 2, retain => '2 days'") == []
    go_to_day(server, 2.51)
    assert keep(db, "'1 day', 2, '2 days'") == days("created", 15) + days("dropped", 10)
    assert homes(db) == ["t_2030_01_11"]
    assert db.said == []
    assert value(db, "SHOW lock_timeout") == "0"


@pytest.mark.parametrize(
    ("period", "names"),
    [
        ("1 year", ["2030_01", "2031_01"]),
        ("3 months", ["2030_01", "2030_04"]),
        ("1 week", ["2030_01_07", "2030_01_14"]),
        ("24 hours", ["2030_01_10", "2030_01_11"]),
        ("8 hours", ["2030_01_10_0800", "2030_01_10_1600"]),
    ],
)
def test_periods_follow_the_calendar_in_utc(db, period, names):
    create(db)
    assert keep(db, f"'{period}', 1") == [f"created t_{name}" for name in names]


def test_changing_periods_leave_no_gap_and_no_overlap(server, db):
    create(db, "ulid")
    chance = random.Random(14)
    day = 0
    for _ in range(12):
        go_to_day(server, day)
        period = chance.choice(["1 day", "3 days", "1 week", "1 month", "36 hours"])
        keep(db, f"'{period}', 2")
        db.execute(f"""
            INSERT INTO t SELECT ulid_at(t)
            FROM generate_series(now(), now() + interval '{period}', '1 hour') AS t""")
        day += chance.uniform(0, 20)


def test_meets_partitions_made_by_hand_and_finds_a_free_name(db):
    name = 'Ünï "%s" ' + "é" * 25
    table = '"' + name.replace('"', '""') + '"'
    db.execute(f"""
        CREATE TABLE {table} ("the %I id" uuid) PARTITION BY RANGE ("the %I id");
        CREATE TABLE old PARTITION OF {table}
            FOR VALUES FROM (MINVALUE) TO (uuid_v7_max('2030-01-10 06:30Z'));
        CREATE TABLE rest PARTITION OF {table} DEFAULT;
        INSERT INTO {table} VALUES (uuid_v7_max('2030-01-10 06:30Z'))""")
    stem = table[:-1].removesuffix("é" * 5)
    db.execute(f'CREATE TABLE {stem}_2030_01_11" ()')
    assert keep(db, table=table) == [
        f'created {stem[:-2]}_2030_01_10_0630" 1',
        f'created {stem[:-1]}_2030_01_11_2"',
    ]


@pytest.mark.parametrize("kind", ["uuid", "ulid"])
def test_partition_with_a_version_4_key_is_kept(server, db, kind):
    create(db, kind)
    keep(db)
    db.execute(f"INSERT INTO t VALUES (DEFAULT), ({V4_OF_TODAY})")
    go_to_day(server, 9)
    assert keep(db, "'1 day', 0, '1 day'") == days("created", 19) + days("dropped", 11)
    assert len(db.said) == 1
    assert "t_2030_01_10 is kept: It holds serial numbers or UUIDs" in db.said[0]


def test_ulids_of_other_libraries_expire(server, db):
    create(db, "ulid")
    keep(db, "'1 day', 0")
    db.execute("""INSERT INTO t SELECT (left(uuid_v7()::text, 13) || left(md5(n::text), 20))::uuid
                  FROM generate_series(1, 1000) AS n""")
    go_to_day(server, 9)
    assert keep(db, "'1 day', 0, '1 day'") == days("created", 19) + days("dropped", 10)


@pytest.mark.parametrize("lowest", ["MINVALUE", "0"])
def test_partition_with_serial_keys_is_kept(db, lowest):
    create(db, "snowflake")
    db.execute(f"""
        CREATE TABLE serials PARTITION OF t
            FOR VALUES FROM ({lowest}) TO (snowflake_min('2023-02-01Z'));
        CREATE TABLE february PARTITION OF t
            FOR VALUES FROM (snowflake_min('2023-02-01Z')) TO (snowflake_min('2023-03-01Z'));
        CREATE TABLE uneven PARTITION OF t
            FOR VALUES FROM (snowflake_min('2023-03-01Z')) TO (snowflake_min('2023-03-15Z'));
        INSERT INTO t VALUES (5000000000), (snowflake_min('2023-02-02Z'))""")
    assert keep(db, "'1 month', 0, '1 year'") == ["created t_2030_01", "dropped february"]
    assert homes(db) == ["serials"]


def test_partition_that_something_depends_on_is_kept(server, db):
    create(db)
    keep(db, "'1 day', 2")
    db.execute("""
        CREATE TABLE child (id uuid REFERENCES t ON DELETE CASCADE);
        WITH made AS (INSERT INTO t DEFAULT VALUES RETURNING id) INSERT INTO child TABLE made;
        CREATE VIEW v AS TABLE t_2030_01_11""")
    go_to_day(server, 9)
    assert keep(db, "'1 day', 0, '1 day'") == days("created", 19) + days("dropped", 12)
    assert [words.split(":")[0] for words in db.said] == [
        f"partition public.t_2030_01_{date} is kept" for date in (10, 11)
    ]
    assert value(db, "SELECT count(*) FROM child JOIN t USING (id)") == 1


@pytest.mark.parametrize(
    ("definition", "arguments", "state"),
    [
        ("(id uuid)", "'1 day'", "42809"),
        ("(id uuid) PARTITION BY HASH (id)", "'1 day'", "42809"),
        ("(id int) PARTITION BY RANGE (id)", "'1 day'", "42809"),
        ("(id uuid, n int) PARTITION BY RANGE (id, n)", "'1 day'", "42809"),
        ("(id bigserial) PARTITION BY RANGE (id)", "'1 day'", "22023"),
        ("(id bigint DEFAULT unique_rowid()) PARTITION BY RANGE (id)", "'1 day'", "22023"),
        ("(id bigint) PARTITION BY RANGE (id)", "'1 day', retain => '1 day'", "22023"),
        (
            "(id bigint DEFAULT snowflake(0)) PARTITION BY RANGE (id)",
            "'1 day', 1, NULL, 1",
            "22023",
        ),
    ],
)
def test_refuses_a_table_whose_ids_have_no_known_time(db, definition, arguments, state):
    db.execute(f"CREATE TABLE t {definition}")
    with pytest.raises(errors.lookup(state)):
        keep(db, arguments)


def test_refuses_bad_arguments_and_other_roles(server, db):
    create(db)
    periods = ["0", "-1 day", "1 month 1 day", "0.5 s", "5000 years"]
    others = ["'1 day', -1", "'1 day', 1001", "'1 day', 1, '-1 s'", "'1 day', epoch_ms => 0"]
    for arguments in [*map(repr, periods), *others]:
        with pytest.raises(errors.InvalidParameterValue):
            keep(db, arguments)
    for arguments in ("NULL, '1 day'", "'t', NULL", "'t', '1 day', NULL"):
        with pytest.raises(errors.NullValueNotAllowed):
            db.execute(f"SELECT uuidx_keep_partitions({arguments})")
    with pytest.raises(errors.InvalidTransactionState), db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        keep(db)

    db.execute("CREATE TABLE p (LIKE t); GRANT ALL ON t, p TO stranger")
    with server.connect(db.info.dbname, "stranger") as stranger:
        for call in (
            "uuidx_keep_partitions('t', '1 day')",
            "uuidx_internal.attach_partition('t', 'p', '', '')",
            "uuidx_internal.attach_partition_with_rows('t', 'p', '', '')",
            "uuidx_internal.detach_partition('t', 'p')",
        ):
            with pytest.raises(errors.InsufficientPrivilege):
                stranger.execute(f"SELECT {call}")


def test_epoch_is_given_where_the_application_makes_the_ids(db):
    db.execute("CREATE TABLE t (id bigint) PARTITION BY RANGE (id)")
    keep(db, f"'1 day', 0, '1 day', epoch_ms => {TWITTER}")
    db.execute(f"INSERT INTO t VALUES (snowflake({TWITTER}))")
    assert homes(db) == ["t_2030_01_10"]


def test_an_epoch_within_the_present_period(db):
    epoch = int(NOON.timestamp() - 2.5 * DAY) * 1000
    db.execute(f"CREATE TABLE t (id bigint DEFAULT snowflake({epoch})) PARTITION BY RANGE (id)")
    db.execute("SET quote_all_identifiers = on")
    assert keep(db, "'1 month', 1") == ["created t_2030_01_08", "created t_2030_02"]
    assert keep(db, "'1 month', 1") == []


def test_periods_end_with_the_format(db):
    create(db, "objectid")
    assert keep(db, "'50 years', 4") == [f"created t_{year}_01" for year in (2001, 2051, 2101)]
    assert keep(db, "'50 years', 4") == []


def test_superusers_call_makes_what_the_owner_would_and_runs_no_code_as_superuser(server, db):
    db.execute("""CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql IMMUTABLE
                  AS 'BEGIN RAISE NOTICE ''run by %'', current_user; RETURN 1; END'""")
    create(db, more=", n int DEFAULT 7 CHECK (n > f()), g int GENERATED ALWAYS AS (n * 2) STORED")
    db.execute("""
        CREATE INDEX ON t ((n + f())) WHERE f() = 1;
        ALTER TABLE t REPLICA IDENTITY USING INDEX t_pkey;
        CREATE TABLE child (id uuid REFERENCES t);
        CREATE TABLE rest PARTITION OF t DEFAULT;
        INSERT INTO t DEFAULT VALUES""")
    notices = set()
    with server.connect(db.info.dbname) as admin:
        admin.add_notice_handler(lambda notice: notices.add(notice.message_primary))
        assert keep(admin) == ["created t_2030_01_10 1", "created t_2030_01_11"]
        shape = """
            SELECT relowner::regrole::text, relreplident, relchecks,
                   (SELECT count(*) FROM pg_index WHERE indrelid = c.oid),
                   (SELECT count(*) FROM pg_attrdef WHERE adrelid = c.oid)
            FROM pg_class AS c WHERE relname = 't_2030_01_11'"""
        assert admin.execute(shape).fetchone() == ("owner", "i", 1, 2, 3)
        go_to_day(server, 9)
        assert keep(admin, "'1 day', 0, '1 day'") == days("created", 19) + days("dropped", 10, 11)
    assert notices == {"run by owner"}


# Rows in the default partition


@pytest.mark.parametrize("kind", KINDS)
def test_rows_of_missed_periods_are_moved_and_history_stays(server, db, kind):
    create(db, kind, default=True)
    keep(db, "'1 day', 0")
    for date in ("2029-06-01", "2030-01-12", "2030-01-15", "2030-01-16", "2030-02-01"):
        db.execute(f"INSERT INTO t VALUES ({KINDS[kind][1].format(repr(date + 'Z'))})")
    go_to_day(server, 5)
    assert keep(db) == [f"{line} 1" for line in days("created", 12, 15, 16)]
    assert homes(db) == ["rest", "t_2030_01_12", "t_2030_01_15", "t_2030_01_16", "rest"]


def test_moved_rows_are_the_same_rows_and_fire_no_trigger(db):
    db.execute("""
        CREATE TABLE t (gone int, id uuid PRIMARY KEY DEFAULT uuid_v7(), body text,
                        n int GENERATED ALWAYS AS IDENTITY) PARTITION BY RANGE (id);
        ALTER TABLE t DROP gone;
        CREATE TABLE rest (n int NOT NULL, body text, id uuid NOT NULL);
        ALTER TABLE t ATTACH PARTITION rest DEFAULT;
        CREATE INDEX ON t (n);
        INSERT INTO t (body) SELECT string_agg(md5(n::text), '') FROM generate_series(1, 9000) AS n;
        INSERT INTO t (body) SELECT repeat('x', 500) FROM generate_series(1, 2999);
        ALTER TABLE t ADD late int DEFAULT 5;
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
        CREATE TRIGGER refuse BEFORE INSERT OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION refuse();
        ALTER TABLE t ENABLE ALWAYS TRIGGER refuse, ENABLE ROW LEVEL SECURITY;
        SET maintenance_work_mem = '1MB'; SET enable_seqscan = off""")
    contents = "SELECT md5(string_agg(t::text, '' ORDER BY n)) FROM t WHERE n > 0"
    before = value(db, contents)
    assert keep(db, "'1 day', 0") == ["created t_2030_01_10 3000"]
    db.execute("VACUUM rest")
    assert value(db, contents) == before
    assert set(homes(db)) == {"t_2030_01_10"}


@pytest.mark.parametrize("action", ["NO ACTION", "CASCADE", "SET NULL"])
def test_foreign_keys_are_whole_after_a_move(db, action):
    db.execute("CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1)")
    create(db, more=", who int DEFAULT 1 REFERENCES users", default=True)
    db.execute(f"""
        CREATE TABLE child (id uuid REFERENCES t ON DELETE {action});
        WITH made AS (INSERT INTO t DEFAULT VALUES RETURNING id) INSERT INTO child TABLE made""")
    assert keep(db, "'1 day', 0") == ["created t_2030_01_10 1"]
    assert value(db, "SELECT count(*) FROM child JOIN t USING (id)") == 1
    for statement in ("DELETE FROM users", "UPDATE t SET id = uuid_v7()"):
        with pytest.raises(errors.ForeignKeyViolation):
            db.execute(statement)


def test_guards_are_whole_after_a_move(db):
    create(db, more=", email text, number int", default=True)
    db.execute("""
        SELECT uuidx_add_global_unique('t', 'email'), uuidx_add_gapless('t', 'number');
        INSERT INTO t (email) VALUES ('a'), ('b'), ('c')""")
    assert keep(db) == ["created t_2030_01_10 3", "created t_2030_01_11"]
    assert value(db, "SELECT number FROM uuidx_fetch(NULL::t, 'email', 'b'::text)") == 2
    with pytest.raises(errors.UniqueViolation):
        db.execute("INSERT INTO t VALUES (uuid_v7_at('2030-01-11Z'), 'a')")
    db.execute("INSERT INTO t (email) VALUES ('d')")
    assert column(db, "SELECT number FROM t ORDER BY email") == [1, 2, 3, 4]
    verify = "SELECT checked, repaired FROM uuidx_verify_global_unique('t', 'email')"
    assert db.execute(verify).fetchone() == (4, 0)


def test_our_foreign_keys_are_whole_after_a_move_and_keep_their_partition(server, db):
    create(db, more=", code int, boss int", default=True)
    db.execute("""
        CREATE TABLE child (code int);
        SELECT uuidx_add_global_unique('t', 'code');
        SELECT uuidx_add_foreign_key('child', 'code', 't', 'code', on_delete => 'cascade');
        SELECT uuidx_add_foreign_key('t', 'boss', 't', 'code');
        INSERT INTO t (code, boss) VALUES (1, NULL), (2, 1), (3, NULL);
        INSERT INTO child VALUES (2), (3)""")
    assert keep(db) == ["created t_2030_01_10 3", "created t_2030_01_11"]
    db.execute("INSERT INTO child VALUES (2)")
    for statement in ("INSERT INTO child VALUES (4)", "DELETE FROM t WHERE code = 1"):
        with pytest.raises(errors.ForeignKeyViolation):
            db.execute(statement)
    db.execute("DELETE FROM t WHERE code = 3")
    assert column(db, "TABLE child") == [2, 2]

    go_to_day(server, 9)
    assert keep(db, "'1 day', 0, '1 day'") == days("created", 19) + days("dropped", 11)
    assert "t_2030_01_10 is kept" in db.said[-1]


def test_guard_that_is_disabled_or_on_an_index_holds_after_a_move(db):
    create(db, more=", email text", default=True)
    db.execute("""
        CREATE INDEX emails ON t (lower(email));
        SELECT uuidx_add_global_unique('emails');
        INSERT INTO t (email) VALUES ('a');
        ALTER TABLE t DISABLE TRIGGER USER""")
    assert keep(db) == ["created t_2030_01_10 1", "created t_2030_01_11"]
    db.execute("ALTER TABLE t ENABLE TRIGGER USER")
    with pytest.raises(errors.UniqueViolation):
        db.execute("INSERT INTO t VALUES (uuid_v7_at('2030-01-11Z'), 'A')")


@pytest.mark.parametrize(
    ("obstacle", "reason"),
    [
        ("CREATE TABLE child (id uuid REFERENCES rest)", "refers to that partition itself"),
        ("ALTER TABLE t ADD CHECK (n > 0) NOT VALID", "violates check constraint"),
    ],
)
def test_rows_that_cannot_be_moved_stay_and_other_periods_go_on(db, obstacle, reason):
    create(db, more=", n int", default=True)
    db.execute(f"INSERT INTO t (n) VALUES (0); {obstacle}")
    assert keep(db) == days("created", 11)
    assert reason in db.said[0]
    assert homes(db) == ["rest"]


def test_subscriber_keeps_the_moved_rows(server, db, new_server):
    create(db, default=True)
    db.execute("CREATE PUBLICATION p FOR TABLE t WITH (publish_via_partition_root)")
    with new_server().create_database("copy") as copy:
        copy.execute("CREATE TABLE t (id uuid PRIMARY KEY)")
        source = server.conninfo(db.info.dbname)
        copy.execute(
            f"CREATE SUBSCRIPTION s CONNECTION '{source}' PUBLICATION p WITH (copy_data = off)"
        )
        db.execute("INSERT INTO t SELECT FROM generate_series(1, 3)")
        assert keep(db, "'1 day', 0") == ["created t_2030_01_10 3"]
        last = value(db, "INSERT INTO t DEFAULT VALUES RETURNING id")
        wait_for(lambda: value(copy, "SELECT count(*) FROM t WHERE id = %s", last), "the last row")
        assert value(copy, "SELECT count(*) FROM t") == 4
        copy.execute("DROP SUBSCRIPTION s")


# The audit


def audit(db):
    return db.execute("SELECT detail, fix FROM uuidx_audit() WHERE finding ^@ 'partit'").fetchall()


@pytest.mark.parametrize("kind", KINDS)
def test_audit_reports_a_table_in_its_last_partition(server, db, kind):
    create(db, kind)
    assert audit(db) == [
        ("No partition is ready for the ids from now on. Their rows are refused.", None)
    ]
    keep(db)
    assert audit(db) == []
    for day in (1, 100):
        go_to_day(server, day)
        ((detail, fix),) = audit(db)
        assert "from 2030-01-12 00:00:00+00 on" in detail
    db.execute(fix)
    assert audit(db) == []


def test_audit_leaves_other_ranges_alone(db):
    db.execute("""
        CREATE TABLE serials (id bigserial) PARTITION BY RANGE (id);
        CREATE TABLE numbers (id bigint) PARTITION BY RANGE (id);
        CREATE TABLE first_million PARTITION OF numbers FOR VALUES FROM (1) TO (1000000);
        CREATE TABLE yearly (id ulid DEFAULT ulid()) PARTITION BY RANGE (id);
        CREATE TABLE endless (LIKE yearly INCLUDING ALL) PARTITION BY RANGE (id);
        CREATE TABLE forever PARTITION OF endless FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
        CREATE TABLE t (id uuid) PARTITION BY RANGE (id)""")
    keep(db, "'1 year', 0", "yearly")
    assert audit(db) == []
    keep(db, "'1 month', 0")
    assert [fix for _, fix in audit(db)] == [
        "SELECT * FROM public.uuidx_keep_partitions('public.t', '1 mon')"
    ]
