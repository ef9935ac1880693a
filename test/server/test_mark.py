"""Snowflakes and rowids keep rising when the server, or the database, is not the same one."""

from functools import partial

import pytest

from ids import DURABLE, Witness, make, node, unix_ms
from pgserver import value, wait_for

AN_HOUR_AHEAD = "SELECT uuidx_advance(now() + '1 hour')"

# Nothing but our own flush gets WAL to disk.
LAZY_WAL = {"synchronous_commit": "off", "wal_writer_delay": "10s", "bgwriter_delay": "10s"}


def copy_database(source, source_name, target, target_name, *options):
    target.psql(source.run("pg_dump", *options, source_name), target_name)


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK", "SELECT 'still open'"])
def test_crash_and_a_start_with_the_clock_back(new_server, ending):
    server = new_server(LAZY_WAL, fake_clock=True)
    witness = Witness()
    conn = server.create_database("app")
    witness.check(conn)
    conn.execute("CHECKPOINT")

    server.set_clock("+10m")
    conn.execute("BEGIN")
    witness.check(conn, 10_000)
    conn.execute(ending)
    server.crash()

    server.set_clock("-1h")
    server.start()
    witness.check(server.connect("app"))


def test_advance_outlives_a_rollback_and_a_crash(new_server):
    server = new_server(LAZY_WAL)
    conn = server.create_database("app")
    conn.execute(f"CHECKPOINT; BEGIN; {AN_HOUR_AHEAD}; ROLLBACK")
    server.crash()
    server.start()
    with server.connect("app") as conn:
        assert value(conn, "SELECT min(ahead) > '50 min' FROM uuidx_status() WHERE node >= 0")
        witness = Witness()
        witness.check(conn)
        assert min(witness.lead_ms(conn)) > 3_000_000


def test_failover_to_a_standby_with_a_slow_clock(new_server):
    primary = new_server()
    conn = primary.create_database("app")
    standby = new_server(standby_of=primary, fake_clock=True)
    standby.set_clock("-1h")
    reader = standby.connect("app")
    Witness(["uuid_v7", "ulid"]).check(reader)
    assert value(reader, "SELECT count(*) FROM uuidx_status()") == 4

    witness = Witness()
    conn.execute("BEGIN")
    witness.check(conn, 10_000)
    old_node = node("snowflake", witness.last["snowflake"])
    mark = "SELECT last_value FROM uuidx_internal.mark"
    wait_for(lambda: value(reader, mark) == value(conn, mark), "the mark to arrive")
    primary.crash()

    reader.execute("SELECT pg_promote()")
    witness.check(reader)
    assert node("snowflake", witness.last["snowflake"]) != old_node


def test_restore_into_a_new_database(server, db, new_server):
    db.execute(AN_HOUR_AHEAD)
    witness = Witness()
    witness.check(db)
    target = new_server()
    copy_database(server, db.info.dbname, target, "postgres")
    witness.check(target.connect())


@pytest.mark.parametrize("options", [[], ["--clean"]])
def test_restore_raises_the_mark_under_a_running_generator(server, db, new_server, options):
    db.execute(AN_HOUR_AHEAD)
    witness = Witness()
    witness.check(db)

    # With the clock frozen, no renewal comes along to notice the new mark.
    target = new_server(fake_clock=True)
    target.set_clock("2025-01-01 00:00:00")
    session = target.create_database("app")
    Witness().check(session)
    copy_database(server, db.info.dbname, target, "app", *options)
    witness.check(session)


@pytest.mark.parametrize("how", ["restore", "re-create"])
def test_lowered_mark_is_written_back(new_server, how):
    server = new_server(LAZY_WAL)
    conn = server.create_database("app")
    Witness().check(conn)
    old_dump = server.run("pg_dump", "app")
    conn.execute(AN_HOUR_AHEAD)
    witness = Witness()
    witness.check(conn)

    recreate = "DROP EXTENSION uuidx; CREATE EXTENSION uuidx"
    server.psql(old_dump if how == "restore" else recreate, "app")
    witness.check(conn)
    server.crash()
    server.start()
    witness.check(server.connect("app"))


def test_advance_continues_an_extension_re_created_after_a_restart(new_server):
    server = new_server()
    conn = server.create_database("app")
    conn.execute(AN_HOUR_AHEAD)
    witness = Witness()
    witness.check(conn)
    conn.execute("DROP EXTENSION uuidx")
    server.restart()
    with server.connect("app") as conn:
        conn.execute("CREATE EXTENSION uuidx")
        conn.execute("SELECT uuidx_advance(snowflake_time(%s))", [witness.last["snowflake"]])
        witness.check(conn)


@pytest.mark.parametrize("owner", ["postgres", "plain"])
def test_replicated_sequences_leave_the_mark_alone(server, db, new_server, owner):
    if db.info.server_version < 190000:
        pytest.skip("sequences are replicated from PostgreSQL 19 on")
    Witness().check(db)
    db.execute("CREATE SEQUENCE s; CREATE PUBLICATION sequences FOR ALL SEQUENCES")
    subscriber = new_server({"wal_retrieve_retry_interval": "50ms"})
    subscriber.psql("CREATE ROLE plain LOGIN IN ROLE pg_create_subscription")
    conn, witness = subscriber.create_database("app", "plain"), Witness()
    conn.execute(f"CREATE SEQUENCE s; {AN_HOUR_AHEAD}")
    witness.check(conn)

    admin = subscriber.connect("app")
    admin.execute(
        f"""CREATE SUBSCRIPTION {db.info.dbname} CONNECTION '{server.conninfo(db.info.dbname)}'
        PUBLICATION sequences WITH (password_required = false, enabled = false)"""
    )
    alter = f"ALTER SUBSCRIPTION {db.info.dbname}"
    admin.execute(f"{alter} OWNER TO {owner}")
    for command in ("ENABLE", "REFRESH PUBLICATION", "REFRESH SEQUENCES"):
        number = value(db, "SELECT nextval('s')")
        admin.execute(f"{alter} {command}")
        ready = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        wait_for(partial(value, admin, ready), "the sequences", 20)
    assert value(conn, "SELECT last_value FROM s") == number
    admin.execute(f"DROP SUBSCRIPTION {db.info.dbname}")

    subscriber.restart()
    witness.check(subscriber.connect("app"))


def test_database_copied_from_a_template(server):
    witness = Witness()
    with server.create_database("mark_template") as conn:
        conn.execute(AN_HOUR_AHEAD)
        witness.check(conn)
    server.psql("CREATE DATABASE mark_copy TEMPLATE mark_template")
    witness.check(server.connect("mark_copy"))


def test_one_database_never_moves_another(server, db):
    db.execute(AN_HOUR_AHEAD)
    Witness().check(db)
    with server.create_database("mark_neighbour") as conn:
        witness = Witness()
        witness.check(conn)
        assert max(witness.lead_ms(conn)) <= 0


def test_more_databases_than_shared_memory_holds(new_server):
    few_backends = {"max_connections": 5, "max_wal_senders": 0, "max_worker_processes": 0}
    server = new_server(few_backends)
    held = server.create_database("held")
    held.execute(AN_HOUR_AHEAD)
    held_witness = Witness()

    witnesses = {f"tenant_{n}": Witness() for n in range(25)}
    for name in witnesses:
        with server.create_database(name) as conn:
            conn.execute("SELECT uuidx_advance(now() + '1 day')")
    first = {}
    for _ in range(3):
        for name, witness in witnesses.items():
            with server.connect(name) as conn:
                witness.check(conn)
            first.setdefault(name, witness.last["snowflake"])
        held_witness.check(held)

    assert max(held_witness.lead_ms(held)) <= 3_600_001
    # Each came back from its mark twice, and that moved it on by next to nothing.
    assert {(w.last["snowflake"] >> 22) - (first[name] >> 22) for name, w in witnesses.items()} == {
        2
    }


@pytest.mark.parametrize(
    "held",
    ["snowflake()", "* FROM uuidx_status()", "pg_sequence_last_value('uuidx_internal.mark')"],
)
def test_no_role_can_stall_the_generators(server, db, held):
    """Both commands lock the relation before PostgreSQL finds that they are not allowed."""
    db.execute("SET lock_timeout = '2s'")
    for command in (
        b"CREATE TEMP TABLE z (a int REFERENCES uuidx_internal.mark)",
        b"CREATE RULE r AS ON INSERT TO uuidx_internal.mark DO NOTHING",
    ):
        with server.connect(db.info.dbname) as holder, server.connect(db.info.dbname) as intruder:
            holder.execute(f"SET ROLE pg_monitor; BEGIN; SELECT {held}")
            intruder.execute("SET ROLE pg_monitor")
            intruder.pgconn.send_query(command)
            settled = (
                "SELECT query = %s AND (state = 'idle' OR wait_event_type = 'Lock')"
                " FROM pg_stat_activity WHERE pid = %s"
            )
            wait_for(partial(value, db, settled, command.decode(), intruder.info.backend_pid), "it")

            db.execute("SELECT uuidx_advance(coalesce(max(mark), now())) FROM uuidx_status()")
            Witness().check(db)
            holder.execute("ROLLBACK")
            assert intruder.pgconn.get_result().error_message
            intruder.close()


def test_mark_that_moves_to_a_new_file_is_followed(server, db):
    witness = Witness()
    with server.connect(db.info.dbname) as other:
        other.execute("BEGIN; ALTER SEQUENCE uuidx_internal.mark RESTART")
        db.execute(AN_HOUR_AHEAD)
        witness.check(db)
        other.execute("COMMIT")
    witness.check(db)
    db.execute("CHECKPOINT")
    mark = value(db, "SELECT last_value FROM uuidx_internal.mark")
    assert mark > unix_ms("snowflake", witness.last["snowflake"])


@pytest.mark.parametrize("generator", DURABLE)
def test_every_id_is_under_the_mark(db, generator):
    db.execute(AN_HOUR_AHEAD)
    for count in (1, 5000, 50_000):
        last = make(db, generator, count)[-1]
        assert unix_ms(generator, last) < value(db, "SELECT last_value FROM uuidx_internal.mark")
