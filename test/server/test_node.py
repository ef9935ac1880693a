"""Where the node number comes from, and that a doubtful one is never used."""

import psycopg
import pytest

from ids import DURABLE, Witness, make, node
from pgserver import value, wait_for

STATUS = "SELECT node, node_source FROM uuidx_status() WHERE generator = 'snowflake'"


@pytest.fixture(params=["", "uuidx"], ids=["loaded late", "preloaded"])
def server(request, new_server):
    server = new_server({"shared_preload_libraries": request.param})
    server.psql("CREATE EXTENSION uuidx; CREATE ROLE plain LOGIN")
    server.preloaded = bool(request.param)
    return server


def set_node(server, number):
    server.configure({"uuidx.node_id": number})
    server.reload()


def nodes(conn):
    return {node(generator, make(conn, generator)[0]) for generator in DURABLE}


def test_derived_number_is_stable(server):
    number, source = server.connect().execute(STATUS).fetchone()
    assert source == "derived"
    assert 512 <= number <= 1023
    server.restart()
    assert nodes(server.connect(user="plain")) == {number}


def test_changes_reach_all_sessions_and_keep_the_order(server):
    old_session = server.connect()
    old_session.execute("SELECT uuidx_advance(now() + '1 hour')")
    witness = Witness()
    for text, number in [(1023, 1023), (0, 0), (" 010 ", 10)]:
        set_node(server, text)
        for conn in (server.connect(), old_session):
            witness.check(conn)
            assert nodes(conn) == {number}
            assert conn.execute(STATUS).fetchone() == (number, "setting")


def test_session_that_has_not_reloaded_yet_uses_the_new_number(server):
    set_node(server, 1)
    other, busy = server.connect(), server.connect()
    other.execute("SELECT pg_advisory_lock(1)")
    busy.pgconn.send_query(
        b"DO $$ BEGIN PERFORM snowflake(); PERFORM pg_advisory_lock(1);"
        b" CREATE TABLE made AS SELECT snowflake() AS id; END $$"
    )
    wait_for(lambda: value(other, "SELECT count(*) FROM pg_locks WHERE NOT granted"), "the wait")
    set_node(server, 2)
    assert nodes(server.connect()) == {2}
    other.execute("SELECT pg_advisory_unlock(1)")
    busy.pgconn.get_result()
    assert node("snowflake", value(other, "SELECT id FROM made")) == 2


def test_mistyped_number_is_an_error(server):
    set_node(server, 3)
    old_session = server.connect()
    assert nodes(old_session) == {3}

    def check_refused(conn):
        for generator in DURABLE:
            with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"uuidx\.node_id"):
                make(conn, generator)
        assert make(conn, "uuid_v7")

    for text in ["1O", "-1", "1024", "1.5", "0x10", "", "99999999999999999999"]:
        set_node(server, text)
        check_refused(old_session)
        check_refused(server.connect())
    server.restart()
    check_refused(server.connect())


@pytest.mark.parametrize("way", ["PGOPTIONS", "SET", "ALTER DATABASE postgres", "ALTER ROLE plain"])
def test_override_is_an_error(server, way):
    set_node(server, 3)
    with pytest.raises(psycopg.OperationalError, match=r"uuidx\.node_id"):
        if way.startswith("ALTER"):
            server.connect().execute(f"{way} SET uuidx.node_id = 9")
        options = "-c uuidx.node_id=9" if way == "PGOPTIONS" else ""
        conn = server.connect(user="plain", options=options)
        if way == "SET":
            conn.execute("SET uuidx.node_id = 9")
        make(conn, "snowflake")
    if way != "ALTER DATABASE postgres" or server.preloaded:
        assert nodes(server.connect()) == {3}
