"""A subscriber to all tables counts along, quietly, and can take over."""

import itertools

import pytest

from pgserver import Server, column, value, wait_for

SCHEMA = """
CREATE TABLE ticks (tick int PRIMARY KEY);
CREATE TABLE invoices (id serial PRIMARY KEY, tenant int, issued boolean DEFAULT true, number int);
SELECT uuidx_add_gapless('invoices', 'number', '{tenant}', once => 'issued');
"""

numbers = itertools.count()


class Pair:
    def __init__(self, server):
        self.server = server
        self.publisher, self.subscriber = (
            server.create_database(f"end_{next(numbers)}") for _ in range(2)
        )
        self.name = self.subscriber.info.dbname
        self.publisher.execute(SCHEMA + "CREATE PUBLICATION everything FOR ALL TABLES")
        self.subscriber.execute(SCHEMA)
        self.log_start = len(server.log())

    def subscribe(self):
        slot = "SELECT pg_create_logical_replication_slot(%s, 'pgoutput')"
        self.publisher.execute(slot, (self.name,))
        source = self.server.conninfo(self.publisher.info.dbname)
        self.subscriber.execute(
            f"CREATE SUBSCRIPTION {self.name} CONNECTION $${source}$$ PUBLICATION everything"
            " WITH (create_slot = false, disable_on_error)"
        )
        synced = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        wait_for(lambda: value(self.subscriber, synced), "the first copy", 30)

    def catch_up(self):
        tick = next(numbers)
        self.publisher.execute("INSERT INTO ticks VALUES (%s)", (tick,))
        arrived = "SELECT max(tick) FROM ticks"
        wait_for(lambda: value(self.subscriber, arrived) == tick or self.complaints(), "a tick", 30)

    def complaints(self):
        lines = self.server.log()[self.log_start :].splitlines()
        return [line for line in lines if any(w in line for w in ("conflict", "WARNING", "ERROR"))]

    def take_over(self, *tenants):
        """The subscriber's next numbers."""
        self.catch_up()
        assert self.complaints() == []
        insert = "INSERT INTO invoices VALUES (-nextval('invoices_id_seq'), %s) RETURNING number"
        return [value(self.subscriber, insert, tenant) for tenant in tenants]


@pytest.fixture(scope="module")
def server():
    with Server({"wal_level": "logical", "wal_retrieve_retry_interval": "50ms"}) as server:
        yield server


@pytest.fixture
def pair(server):
    pair = Pair(server)
    yield pair
    pair.subscriber.execute(f"DROP SUBSCRIPTION IF EXISTS {pair.name}")


def test_every_way_that_a_count_changes(pair):
    pair.publisher.execute("INSERT INTO invoices (tenant) VALUES (1), (1), (2), (NULL)")
    pair.subscribe()
    for statement in [
        "INSERT INTO invoices_number_counter (tenant, number) VALUES (2, 999), (3, 999), (NULL, 9)",
        "INSERT INTO invoices (tenant, issued) VALUES (1, false), (1, false), (4, false)",
        "UPDATE invoices SET issued = true WHERE tenant = 1",
        # Rows that are skipped, in an old series and a new one.
        "INSERT INTO invoices VALUES (1, 1), (1, 5) ON CONFLICT DO NOTHING",
        "WITH gone AS (DELETE FROM invoices RETURNING *) INSERT INTO invoices TABLE gone",
    ]:
        pair.publisher.execute(statement)
    pair.catch_up()
    rows = "SELECT invoices::text FROM invoices ORDER BY id"
    assert column(pair.subscriber, rows) == column(pair.publisher, rows)
    assert pair.take_over(1, 2, 3, 4, 5, None) == [5, 1000, 1000, 1, 1, 10]


def test_restart(pair):
    pair.subscribe()
    pair.publisher.execute("INSERT INTO invoices (tenant) VALUES (1), (1), (2)")
    pair.publisher.execute("TRUNCATE invoices RESTART IDENTITY")
    pair.publisher.execute("INSERT INTO invoices (tenant) VALUES (1)")
    assert pair.take_over(1, 2) == [2, 1]


def test_many_series_need_no_scan_for_each(pair):
    pair.subscribe()
    for _ in range(2):
        pair.publisher.execute("INSERT INTO invoices (tenant) SELECT generate_series(1, 2000)")
    pair.publisher.execute("DELETE FROM invoices WHERE tenant > 1000")
    pair.publisher.execute(
        "INSERT INTO invoices SELECT g, g, true, 1 FROM generate_series(1001, 2000) g"
    )
    assert pair.take_over(2000) == [3]

    # A worker reports its statistics when it ends.
    pair.subscriber.execute(f"ALTER SUBSCRIPTION {pair.name} DISABLE")
    total = "SELECT sum({}) FROM pg_stat_user_tables WHERE relname LIKE 'invoices%'"
    wait_for(lambda: value(pair.subscriber, total.format("n_tup_ins")) >= 7000, "statistics", 30)
    assert value(pair.subscriber, total.format("seq_scan")) < 20


def test_number_that_the_subscriber_has_given_stops_the_subscription(pair):
    pair.subscribe()
    assert pair.take_over(1) == [1]
    pair.publisher.execute("INSERT INTO invoices (tenant) VALUES (1)")
    pair.catch_up()
    assert "number 1 would be repeated" in pair.complaints()[0]
    assert column(pair.subscriber, "SELECT number FROM invoices") == [1]


def test_a_partitioned_subscriber_is_quiet_when_once_changes(pair):
    pair.subscriber.execute("""
        DROP TABLE invoices;
        CREATE TABLE invoices (id serial PRIMARY KEY, tenant int, issued boolean DEFAULT true,
            number int) PARTITION BY RANGE (id);
        CREATE TABLE invoices_all PARTITION OF invoices DEFAULT;
        SELECT uuidx_add_gapless('invoices', 'number', '{tenant}', once => 'issued')""")
    pair.subscribe()
    pair.publisher.execute("INSERT INTO invoices (tenant, issued) VALUES (1, true), (1, false)")
    pair.publisher.execute("UPDATE invoices SET issued = NOT issued")
    assert pair.take_over(1) == [3]
