"""What the last release stored, through ALTER EXTENSION uuidx UPDATE or through a dump."""

import psycopg
import pytest

from catalog import differences
from every_feature import ROLES, EveryFeature
from ids import GENERATORS, Witness
from pgserver import value

UPDATE = "ALTER EXTENSION uuidx UPDATE"

DEFAULT_PRIVILEGES = {
    "none": "",
    "open": "".join(
        f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO reader, PUBLIC;"
        for kind in ("SEQUENCES", "TABLES", "SCHEMAS", "FUNCTIONS")
    ),
    "closed": "ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC",
}


@pytest.fixture
def old(released, new_server):
    return new_server(bindir=released.bindir)


def restore(source, target, tmp_path, format):
    """Copies the database "app" to the target's new database "copy", as its owner."""
    dump = tmp_path / "dump"
    source.run("pg_dump", "-Uowner", f"-F{format}", "-f", dump, "app")
    target.psql("CREATE DATABASE copy OWNER owner")
    if format == "plain":
        target.psql(dump.read_text(), "copy", "owner")
    else:
        target.run("pg_restore", "-Uowner", "--exit-on-error", "-j2", "-dcopy", dump)


def test_update_makes_what_a_fresh_install_makes(released, old):
    def install(dbname, default_privileges):
        old.psql(f"CREATE DATABASE {dbname} OWNER owner")
        old.psql(default_privileges, dbname)
        old.psql(
            'CREATE SCHEMA "Our ids"; CREATE EXTENSION uuidx SCHEMA "Our ids"', dbname, "owner"
        )

    old.psql(ROLES)
    for name, default_privileges in DEFAULT_PRIVILEGES.items():
        install(f"updated_{name}", default_privileges)
    released.install_current()
    for name, default_privileges in DEFAULT_PRIVILEGES.items():
        old.psql(UPDATE, f"updated_{name}", "owner")
        install(f"fresh_{name}", default_privileges)
        assert differences(old.connect(f"updated_{name}"), old.connect(f"fresh_{name}")) == []


def test_updated_database_is_whole_and_so_is_its_dump(released, old, tmp_path):
    database = EveryFeature(old)
    released.install_current()
    old.psql(UPDATE, "app", "owner")
    restore(old, old, tmp_path, "custom")
    database.check(old, "copy")
    database.witness = Witness()
    database.check(old)


def test_updated_database_goes_through_pg_upgrade(released, old, new_server):
    database = EveryFeature(old)
    released.install_current()
    old.psql(UPDATE, "app", "owner")
    new = new_server()
    new.upgrade_from(old)
    database.check(new)


@pytest.mark.parametrize("format", ["plain", "custom"])
def test_dump_of_the_last_release_restores(old, new_server, tmp_path, format):
    database = EveryFeature(old)
    new = new_server()
    new.psql(ROLES)
    restore(old, new, tmp_path, format)
    database.check(new, "copy")


def test_update_that_is_rolled_back_changes_nothing(released, old):
    database = EveryFeature(old)
    released.install_current()
    old.psql(f"BEGIN; {UPDATE}; ROLLBACK; BEGIN; SAVEPOINT s; {UPDATE}; COMMIT", "app", "owner")
    database.check(old)


def test_update_keeps_what_an_administrator_revoked(released, old):
    old.psql(ROLES)
    conn = old.create_database("app")
    conn.execute("REVOKE ALL ON FUNCTION snowflake(), uuidx_audit() FROM PUBLIC")
    conn.execute("REVOKE ALL ON uuidx_internal.node_lease FROM PUBLIC")
    released.install_current()
    old.psql(UPDATE, "app")

    reader = old.connect("app", "reader")
    for query in ["SELECT snowflake()", "SELECT uuidx_audit()", "TABLE uuidx_internal.node_lease"]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute(query)
    assert old.run("pg_dump", "app").count("\nREVOKE ") == 3


def test_sessions_from_each_stage_of_an_update_work_side_by_side(released, old):
    database = EveryFeature(old)
    witness = Witness(GENERATORS)
    insert = "INSERT INTO invoices VALUES (%s, 0) RETURNING number"
    taken = value(old.connect("app"), "SELECT id FROM invoices WHERE region = 1 LIMIT 1")

    def check(sessions):
        for conn in sessions * 2:
            witness.check(conn)
            conn.execute("INSERT INTO ids DEFAULT VALUES")
            assert value(conn, "SELECT count(*) FROM ids WHERE n = 1 AND ulid <= now()") == 1
            with pytest.raises(psycopg.Error):
                conn.execute(insert, [taken])
        sessions[0].execute("DELETE FROM ids WHERE n IS NULL")

    sessions = [old.connect("app", "owner")]
    check(sessions)
    released.install_current()
    sessions.append(old.connect("app", "owner"))
    check(sessions)
    old.psql(UPDATE, "app", "owner")
    sessions.append(old.connect("app", "owner"))
    check(sessions)
    database.check(old)
