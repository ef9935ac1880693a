"""The generators under a clock that stands still or steps."""

from datetime import timedelta

import psycopg
import pytest

from ids import DURABLE, GENERATORS, Witness, clock_ms, make, unix_ms
from pgserver import value

UUIDS = ["uuid_v7", "ulid"]


@pytest.fixture
def faked(new_server):
    server = new_server(fake_clock=True)
    with server.create_database("app") as conn:
        yield server, conn


def test_frozen_clock(faked):
    server, conn = faked
    server.set_clock("2030-01-01 00:00:00")
    witness = Witness(GENERATORS)
    witness.check(conn, 20_000)
    # 65,536 UUIDs, 4,096 snowflakes or 3,200 rowids fit in a millisecond.
    assert witness.lead_ms(conn) == [0, 0, 4, 6]


@pytest.mark.parametrize("step", ["00:01:00", "00:00:01"])
def test_step_back_of_up_to_a_minute_keeps_all_order(faked, step):
    server, conn = faked
    witness = Witness(GENERATORS)
    server.set_clock(f"2030-01-01 {step}")
    witness.check(conn)
    server.set_clock("2030-01-01 00:00:00")
    witness.check(conn, 5000)
    assert "clock went back" not in server.log()


def test_uuids_follow_a_wrong_year_back_and_log_it_once(faked):
    server, conn = faked
    witness = Witness(GENERATORS)
    witness.check(conn)
    server.set_clock("+1y")
    witness.check(conn)
    assert all(-60_000 < lead <= 1000 for lead in witness.lead_ms(conn))

    server.set_clock("+0")
    after = Witness(UUIDS)
    for _ in range(3):
        with server.connect("app") as other:
            after.check(other)
    assert all(-60_000 < lead <= 0 for lead in after.lead_ms(conn))
    assert server.log().count("clock went back") == 1


@pytest.mark.parametrize("clock", ["-1h", "1999-01-01 00:00:00"])
def test_clock_behind_causes_no_error_and_no_stall(faked, clock):
    server, conn = faked
    witness = Witness()
    witness.check(conn)
    server.set_clock(clock)
    witness.check(conn, 20_000)
    ahead = dict(conn.execute("SELECT generator, ahead FROM uuidx_status()").fetchall())
    assert all(ahead[generator] > timedelta(minutes=50) for generator in DURABLE)


@pytest.mark.parametrize("clock", ["2014-01-01 00:00:00", "2105-01-01 00:00:00"])
def test_time_outside_the_format_moves_nothing(faked, clock):
    server, conn = faked
    server.set_clock(clock)
    for generator in DURABLE:
        with pytest.raises(psycopg.errors.DatetimeFieldOverflow):
            make(conn, generator)
    assert value(conn, "SELECT is_called FROM uuidx_internal.mark") is False

    server.set_clock("+0")
    witness = Witness()
    witness.check(conn)
    assert all(-60_000 < lead <= 0 for lead in witness.lead_ms(conn))


@pytest.mark.parametrize("generator", DURABLE)
def test_burst_stays_within_a_second_of_the_clock(db, generator):
    # Starting close to the limit saves making four million ids to get there.
    db.execute("SELECT uuidx_advance(clock_timestamp() + '990 ms')")
    last, now = db.execute(
        f"SELECT max({generator}()), extract(epoch FROM clock_timestamp()) * 1000"
        " FROM (SELECT generate_series(1, 1000000)) AS burst"
    ).fetchone()
    assert unix_ms(generator, last) - now <= 1000


def test_documented_way_back_from_a_clock_far_in_the_future(faked):
    server, conn = faked
    server.set_clock("+10y")
    Witness().check(conn)
    server.set_clock("+0")
    conn.execute("SELECT setval('uuidx_internal.mark', (extract(epoch FROM now()) * 1000)::bigint)")
    server.restart()
    with server.connect("app") as conn:
        assert unix_ms("snowflake", make(conn, "snowflake")[0]) <= clock_ms(conn)
