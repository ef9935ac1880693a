"""Keys through dumps, restores, logical replication and the update from the last release."""

from types import SimpleNamespace

import pytest
from psycopg import errors

import public_ids_reference as reference
from doc_blocks import block
from pgserver import Server, value, wait_for
from released import ReleasedInstallation

SECRET = bytes(range(32))
PUBLIC_ONE = reference.mask(SECRET, 1)
MASK = "SELECT uuidx_mask(1, 'k')"
SHOP = f"""
    DO $$ BEGIN PERFORM uuidx_create_key('k', '\\x{SECRET.hex()}'); END $$;
    CREATE VIEW shown AS {MASK};
    GRANT ALL ON ALL TABLES IN SCHEMA public TO PUBLIC"""
TAMPER = """
    CREATE TABLE base (); CREATE TABLE audited ();
    ALTER TABLE k DISABLE TRIGGER ALL, DISABLE ROW LEVEL SECURITY, SET UNLOGGED,
                  INHERIT base, INHERIT audited;
    CREATE POLICY visible ON k USING (true)"""


@pytest.fixture(scope="module")
def site():
    """A server with the current files, and a key that the last release made: in the database
    "old", which is not updated, and in a dump. In the database and the dump "tampered", its
    protection is off."""
    with ReleasedInstallation() as released, Server(bindir=released.bindir) as server:
        server.psql("CREATE ROLE owner LOGIN; CREATE ROLE backup LOGIN IN ROLE pg_read_all_data")
        server.create_database("old", "owner").close()
        server.psql(SHOP, "old", "owner")
        old_dump = server.home / "old.dump"
        server.run("pg_dump", server.conninfo("old", "owner"), "-Fc", "-f", old_dump)
        server.psql("CREATE DATABASE tampered TEMPLATE old OWNER owner")
        server.psql(TAMPER, "tampered", "owner")
        tampered_dump = server.home / "tampered.dump"
        server.run("pg_dump", server.conninfo("tampered", "owner"), "-Fc", "-f", tampered_dump)

        released.install_current()
        server.create_database("new", "owner").close()
        server.psql(SHOP, "new", "owner")
        new_dump = server.home / "new.dump"
        server.run("pg_dump", server.conninfo("new", "owner"), "-Fc", "-f", new_dump)
        dumps = {"old": old_dump, "tampered": tampered_dump, "new": new_dump}
        yield SimpleNamespace(server=server, dumps=dumps)


@pytest.fixture
def target(site):
    """The name of an empty database."""
    site.server.psql(
        "DROP DATABASE IF EXISTS target WITH (FORCE); CREATE DATABASE target OWNER owner"
    )
    return "target"


def restore(site, dump, database, *options):
    conninfo = site.server.conninfo(database, "owner")
    site.server.run("pg_restore", "--exit-on-error", "-d", conninfo, *options, site.dumps[dump])


def assert_whole_and_protected(server, database):
    with server.connect(database, "owner") as owner, server.connect(database, "backup") as other:
        replace = """CREATE OR REPLACE TRIGGER uuidx_guard_key BEFORE UPDATE ON k
                     FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"""
        for conn, command in (
            (owner, "DROP TABLE k CASCADE"),
            (owner, "ALTER TABLE k DISABLE TRIGGER ALL; TRUNCATE k"),
            (other, replace),
            (other, "TRUNCATE k"),
            (other, "TABLE k"),
        ):
            with pytest.raises(errors.InsufficientPrivilege):
                conn.execute(command)
        assert value(other, MASK) == PUBLIC_ONE
        assert value(owner, "SELECT relpersistence FROM pg_class WHERE oid = 'k'::regclass") == "p"
        assert value(owner, "SELECT count(*) FROM pg_inherits") == 0


@pytest.mark.parametrize("source", ["old", "tampered"])
def test_update_protects_the_keys_of_the_last_release(site, source):
    site.server.psql(f"CREATE DATABASE {source}_updated TEMPLATE {source} OWNER owner")
    site.server.psql("ALTER EXTENSION uuidx UPDATE", f"{source}_updated", "owner")
    assert_whole_and_protected(site.server, f"{source}_updated")


def test_restore_protects_a_key_that_was_dumped_unprotected(site, target):
    restore(site, "tampered", target)
    assert_whole_and_protected(site.server, target)


def test_keys_work_before_the_update(site):
    with site.server.connect("old", "owner") as owner, owner.transaction(force_rollback=True):
        assert value(owner, MASK) == PUBLIC_ONE
        owner.execute("SELECT uuidx_create_key('later', %s)", [SECRET])
        assert value(owner, "SELECT uuidx_mask(1, 'later')") == PUBLIC_ONE


@pytest.mark.parametrize("dump", ["old", "new"])
@pytest.mark.parametrize("options", [["-1"], ["--if-exists", "-j2"]], ids=["single", "parallel"])
def test_restore_and_restore_with_clean(site, target, dump, options):
    restore(site, dump, target)
    assert_whole_and_protected(site.server, target)

    replace = "SELECT uuidx_drop_key('k', keep_table => true); SELECT uuidx_create_key('k')"
    site.server.psql(replace, target, "owner")
    restore(site, dump, target, "--clean", *options)
    assert_whole_and_protected(site.server, target)


@pytest.mark.parametrize("dump", ["old", "new"])
def test_restore_of_the_key_alone(site, target, dump):
    site.server.psql("CREATE EXTENSION uuidx", target, "owner")
    for options in ([], ["--clean"]):
        restore(site, dump, target, "--table=k", *options)
        assert_whole_and_protected(site.server, target)


def test_restore_with_clean_by_sections(site, target):
    restore(site, "new", target)
    restore(site, "new", target, "--clean", "--section=pre-data")
    restore(site, "new", target, "--section=data")
    restore(site, "new", target, "--section=post-data")
    assert_whole_and_protected(site.server, target)


@pytest.mark.parametrize("name", ["anyone", "visible"])
def test_another_policy_does_not_show_the_secret(site, target, name):
    """PostgreSQL tries policies in the order of their names."""
    restore(site, "new", target)
    site.server.psql(f"CREATE POLICY {name} ON k USING (true)", target, "owner")
    assert_whole_and_protected(site.server, target)


@pytest.mark.parametrize("dump", ["old", "new"])
def test_secret_is_hidden_during_a_restore(site, target, dump):
    restore(site, dump, target, "--section=pre-data", "--section=data")
    assert site.server.psql("SELECT count(*) FROM k", target, "owner") == "1\n"
    with pytest.raises(RuntimeError, match="permission denied to read the secret"):
        site.server.psql("TABLE k", target, "backup")


def test_data_only_restore_that_disables_triggers(site, target):
    restore(site, "new", target, "--schema-only")
    restore(site, "new", target, "--data-only", "--disable-triggers", "--table=k")
    assert_whole_and_protected(site.server, target)


@pytest.mark.parametrize("options", [[], ["--inserts"]], ids=["copy", "inserts"])
def test_backup_role_cannot_dump_an_empty_key_unawares(site, options):
    conninfo = site.server.conninfo("new", "backup")
    with pytest.raises(RuntimeError, match="permission denied to read the secret"):
        site.server.run("pg_dump", conninfo, "--enable-row-security", *options)


def test_only_the_owner_fills_an_empty_key(site, target):
    restore(site, "new", target, "--schema-only")
    server = site.server
    with server.connect(target, "owner") as owner, server.connect(target, "backup") as other:
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is empty"):
            other.execute(MASK)
        with pytest.raises(errors.DuplicateTable):
            other.execute("SELECT uuidx_create_key('k')")
        owner.execute("SELECT uuidx_create_key('k', %s)", [SECRET])
        assert value(other, MASK) == PUBLIC_ONE


def test_staging_copy_of_the_manual_has_its_own_secret(site):
    server = site.server
    server.create_database("shop").close()
    server.psql("CREATE DATABASE staging")
    server.psql(SHOP + "; CREATE SCHEMA keys; ALTER TABLE k SET SCHEMA keys", "shop")
    server.psql("ALTER TABLE keys.k RENAME TO shop_key", "shop")
    server.run("bash", "-ec", block("public-ids.md", "--exclude-table-data"))

    with server.connect("staging") as staging:
        from_dump = value(staging, "TABLE shown")
        server.psql(block("public-ids.md", "keep_table"), "staging")
        assert len({PUBLIC_ONE, from_dump, value(staging, "TABLE shown")}) == 3


def test_subscriber_keeps_its_secret_until_its_owner_removes_it(new_server):
    server = new_server({"wal_level": "logical", "wal_retrieve_retry_interval": "100ms"})
    with server.create_database("source") as source, server.create_database("copy") as copy:
        remove = "SELECT uuidx_drop_key('k', keep_table => true)"
        source.execute(SHOP + "; CREATE PUBLICATION keys FOR TABLE k")
        source.execute("SELECT pg_create_logical_replication_slot('keys', 'pgoutput')")
        copy.execute(SHOP)
        copy.execute(f"""CREATE SUBSCRIPTION keys CONNECTION '{server.conninfo("source")}'
                         PUBLICATION keys WITH (create_slot = false, copy_data = false)""")

        source.execute(remove + "; SELECT uuidx_create_key('k')")
        wait_for(lambda: "cannot change key" in server.log(), "the subscriber to refuse")
        assert value(copy, MASK) == PUBLIC_ONE

        copy.execute(remove)
        wait_for(lambda: value(copy, "SELECT count(*) FROM k"), "the new secret", seconds=30)
        assert value(copy, MASK) == value(source, MASK) != PUBLIC_ONE


@pytest.mark.parametrize("style", ["plain", "parallel", "schema_then_data"])
def test_owner_who_is_no_superuser_dumps_and_restores(server, tmp_path, style):
    owner, app = f"key_owner_{style}", f"key_app_{style}"
    source, target = f"key_source_{style}", f"key_target_{style}"
    server.psql(f"""
        CREATE ROLE {owner} LOGIN; CREATE ROLE {app} LOGIN;
        CREATE DATABASE {source} OWNER {owner}; CREATE DATABASE {target} OWNER {owner}""")
    public = server.psql(
        f"""CREATE SCHEMA "Ids"; CREATE EXTENSION uuidx SCHEMA "Ids";
            DO $$ BEGIN PERFORM "Ids".uuidx_create_key('k'); END $$;
            CREATE VIEW live AS SELECT "Ids".uuidx_mask(1, 'k');
            CREATE MATERIALIZED VIEW stored AS TABLE live;
            GRANT ALL ON ALL TABLES IN SCHEMA public TO {app};
            TABLE live""",
        source,
        owner,
    )

    dump = ("pg_dump", server.conninfo(source, owner))
    if style == "parallel":
        server.run(*dump, "-Fc", "-f", tmp_path / "dump")
        server.run("pg_restore", "-j2", "-d", server.conninfo(target, owner), tmp_path / "dump")
    elif style == "plain":
        server.psql(server.run(*dump), target, owner)
    else:
        server.psql(server.run(*dump, "--schema-only"), target, owner)
        server.psql(server.run(*dump, "--data-only"), target, owner)
        server.psql("REFRESH MATERIALIZED VIEW stored", target, owner)

    assert server.psql("TABLE live; TABLE stored", target, app) == public * 2
    with pytest.raises(RuntimeError, match="cannot change key"):
        server.psql("TRUNCATE k", target, app)
