"""uuidx_keep_partitions() and uuidx_audit() on tables whose rows are on the workers."""

import pytest
from psycopg import errors

from pgserver import column, value
from test_citus import conn, nodes, pytestmark  # noqa: F401

KEEP = "SELECT action FROM uuidx_keep_partitions('events', '1 year', 1, '1 year')"


def listen(session):
    said = []
    session.add_notice_handler(lambda n: said.append(f"{n.message_primary}: {n.message_detail}"))
    return said


def test_partitions_of_a_distributed_table(conn):  # noqa: F811
    conn.execute("""
        CREATE TABLE events (id uuid PRIMARY KEY DEFAULT uuid_v7()) PARTITION BY RANGE (id);
        CREATE TABLE old PARTITION OF events
            FOR VALUES FROM (uuid_v7_min('2019-01-01Z')) TO (uuid_v7_min('2020-01-01Z'));
        CREATE TABLE with_v4 PARTITION OF events
            FOR VALUES FROM (uuid_v7_min('2020-01-01Z')) TO (uuid_v7_min('2021-01-01Z'));
        CREATE TABLE rest PARTITION OF events DEFAULT;
        GRANT CREATE ON SCHEMA public TO app""")
    for table in ("events", "old", "with_v4", "rest"):
        conn.execute(f"ALTER TABLE {table} OWNER TO app")
    conn.execute("SELECT create_distributed_table('events', 'id')")
    conn.execute("INSERT INTO events VALUES ('01700000-0000-4000-8000-000000000000'), (uuid_v7())")
    with pytest.raises(errors.FeatureNotSupported):
        conn.execute(KEEP)
    conn.execute("SET ROLE app")
    said = listen(conn)
    assert column(conn, KEEP) == ["created", "dropped"]
    assert "with_v4 is kept" in said[0]
    assert "the table is distributed" in said[1]
    assert value(conn, "SELECT count(*) FROM events") == 2

    conn.execute("DELETE FROM rest")
    assert column(conn, KEEP) == ["created"]
    conn.execute("INSERT INTO events DEFAULT VALUES")
    assert value(conn, "SELECT count(*) FROM rest") == 0
    assert column(conn, "SELECT finding FROM uuidx_audit()") == ["mixed_uuid_versions"]
    conn.execute("DROP TABLE events")


def test_audit_reads_the_shards_as_their_owner(conn):  # noqa: F811
    conn.execute("CREATE ROLE absent; CREATE TABLE t (id int PRIMARY KEY)")
    conn.execute("SELECT create_distributed_table('t', 'id')")
    conn.execute("INSERT INTO t VALUES (2000000000)")
    conn.execute("ALTER TABLE t OWNER TO app")
    assert column(conn, "SELECT finding FROM uuidx_audit()") == ["narrow_key"]

    conn.execute("ALTER TABLE t OWNER TO absent")
    said = listen(conn)
    assert column(conn, "SELECT finding FROM uuidx_audit()") == []
    assert any("could not read table public.t" in words for words in said)
    conn.execute("DROP TABLE t")
