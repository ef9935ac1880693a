"""A derived node number is refused for a table that a subscription also feeds."""

import psycopg
import pytest

from pgserver import Server, value, wait_for

TABLES = """
    CREATE TABLE items (id bigint PRIMARY KEY DEFAULT snowflake(), n integer);
    CREATE TABLE by_root (id bigint DEFAULT unique_rowid(), n integer) PARTITION BY LIST (n);
    CREATE TABLE by_root_1 PARTITION OF by_root FOR VALUES IN (1);
    CREATE TABLE by_leaf (id bigint DEFAULT snowflake(), n integer) PARTITION BY LIST (n);
    CREATE TABLE by_leaf_1 PARTITION OF by_leaf FOR VALUES IN (1);
    CREATE TABLE own (id bigint DEFAULT snowflake())"""

REFUSED = psycopg.errors.ObjectNotInPrerequisiteState


@pytest.fixture(scope="module")
def subscriber(server):
    with server.create_database("feeder") as source, Server({"max_prepared_transactions": 1}) as s:
        source.execute(
            f"""{TABLES}; CREATE PUBLICATION feed FOR TABLE items, by_root, by_leaf_1
            WITH (publish_via_partition_root)"""
        )
        s.source, s.early = source, s.create_database("app")
        s.early.execute(f"{TABLES}; ALTER TABLE items ADD arrival bigint DEFAULT snowflake()")
        s.early.execute("INSERT INTO items DEFAULT VALUES; DELETE FROM items")
        s.connect("app").execute(
            f"""CREATE SUBSCRIPTION feed CONNECTION '{server.conninfo("feeder")}'
            PUBLICATION feed WITH (copy_data = false)"""
        )
        yield s
        s.connect("app").execute("DROP SUBSCRIPTION feed")


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO items DEFAULT VALUES",
        "INSERT INTO items (id, arrival) VALUES (unordered_unique_rowid(), 0)",
        "INSERT INTO by_root_1 (n) VALUES (1)",
        "INSERT INTO by_leaf (n) VALUES (1)",
        "DO $$ DECLARE id bigint := snowflake(); BEGIN INSERT INTO by_leaf VALUES (id, 1); END $$",
        "BEGIN; SELECT snowflake(); INSERT INTO by_leaf VALUES (1, 1); PREPARE TRANSACTION 'p'",
        "BEGIN; SELECT snowflake(); COMMIT; INSERT INTO by_leaf VALUES (1, 1)",
        "CREATE TABLE by_root_2 PARTITION OF by_root FOR VALUES IN (2);"
        " INSERT INTO by_root_2 (n) VALUES (2)",
    ],
)
def test_second_writer_is_refused(subscriber, statement):
    with subscriber.connect("app") as conn:
        conn.execute("INSERT INTO own DEFAULT VALUES")
        with pytest.raises(REFUSED, match=r'"uuidx\.node_id" must be set to make ids for table'):
            conn.execute(statement)
        assert value(conn, "SELECT count(*) FROM by_leaf") == 0


def test_session_from_before_the_subscription_is_refused(subscriber):
    with (
        pytest.raises(REFUSED),
        subscriber.early.cursor().copy("COPY items (n) FROM STDIN") as copy,
    ):
        copy.write("1\n")


def test_one_writer_needs_no_setting(subscriber):
    subscriber.source.execute("INSERT INTO items DEFAULT VALUES")
    with subscriber.connect("app") as conn:
        wait_for(lambda: value(conn, "SELECT count(arrival) FROM items"), "the row")
        conn.execute("INSERT INTO own SELECT snowflake() FROM items")
        conn.execute("DELETE FROM items")
        assert value(conn, "SELECT snowflake()")


def test_setting_ends_the_refusal(subscriber):
    conn = subscriber.connect("app")
    conn.execute("SELECT snowflake()")
    conn.execute("ALTER SYSTEM SET uuidx.node_id = 1")
    subscriber.reload()
    try:
        assert value(conn, "INSERT INTO by_root (n) VALUES (1) RETURNING id & 1023") == 1
    finally:
        conn.execute("ALTER SYSTEM RESET uuidx.node_id")
        subscriber.reload()
