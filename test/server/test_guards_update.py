"""Guards that 0.1.0 made, and its dumps, come through whole."""

from contextlib import suppress

import pytest
from psycopg import errors

from pgserver import Server, value
from released import ReleasedInstallation
from shop import (
    NEW_GUARDS,
    OLD_GUARDS,
    OLD_PROMISES,
    OWNER,
    ROWS,
    TABLE_NAMES,
    TABLES,
    Prober,
    check_drop,
    check_promises,
    database,
)

# A key of variable length, which a registry of 0.1.0 holds as it is.
TEXT_GUARD = "SELECT uuidx_add_global_unique('customers', 'email');"

SPY = """CREATE FUNCTION spy() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN RAISE 'ran as %', current_user; END$$;
CREATE TRIGGER spy BEFORE TRUNCATE ON customers_id_registry EXECUTE FUNCTION spy()"""

DUMPS = {
    "plain": [],
    "inserts": ["--inserts"],
    "tables alone": [f"--table={table}" for table in TABLE_NAMES],
    "no claims": ["--exclude-table-data=*_registry"],
}


class Installed:
    """A server just after "make install": the library is new, and the shop is as 0.1.0 left it."""

    def __init__(self, installation, server, directory):
        self.server = server
        with database(server, TABLES + OLD_GUARDS + TEXT_GUARD + ROWS) as conn:
            self.template = conn.info.dbname
        self.dumps = {
            name: server.run("pg_dump", *options, self.template) for name, options in DUMPS.items()
        }
        self.archive = directory / "archive"
        server.run("pg_dump", "-Fc", "-f", self.archive, self.template)
        with database(server, SPY, template=self.template) as conn:
            self.spied = conn.info.dbname
        with database(server, template=self.template) as conn:
            self.old_session = server.connect(conn.info.dbname, OWNER)
        check_promises(self.old_session, OLD_PROMISES)
        installation.install_current()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with ReleasedInstallation() as installation, Server(bindir=installation.bindir) as server:
        yield Installed(installation, server, tmp_path_factory.mktemp("dumps"))


@pytest.fixture
def old_shop(installed):
    with database(installed.server, template=installed.template) as conn:
        assert value(conn, "SELECT extversion FROM pg_extension WHERE extname = 'uuidx'") == "0.1.0"
        yield conn


def check_whole(conn, **options):
    """The old guards hold, can carry the new kinds, and go with their tables."""
    check_promises(conn, OLD_PROMISES, **options)
    Prober(conn).refuses(
        errors.UniqueViolation, "INSERT INTO customers VALUES (uuid_v7(), 'eu', '1@example.com')"
    )
    conn.execute("SELECT uuidx_drop_global_unique('customers', 'email');" + NEW_GUARDS)
    check_promises(conn, **options)
    check_drop(conn)


def test_update(old_shop):
    old_shop.execute("ALTER EXTENSION uuidx UPDATE")
    check_whole(old_shop)


def test_dump_after_the_update(installed, old_shop):
    old_shop.execute("ALTER EXTENSION uuidx UPDATE")
    script = installed.server.run("pg_dump", old_shop.info.dbname)
    assert script.count("100@example.com") == 0
    with database(installed.server) as target:
        installed.server.psql(script, target.info.dbname)
        check_whole(target)


@pytest.mark.parametrize("name", DUMPS)
def test_old_dump(installed, name):
    with database(installed.server) as target:
        installed.server.psql(installed.dumps[name], target.info.dbname, OWNER)
        check_whole(target, remembers_deleted=name != "tables alone")


def test_old_archive_in_parallel_and_over_an_updated_shop(installed, old_shop):
    server = installed.server
    old_shop.execute("ALTER EXTENSION uuidx UPDATE")
    with database(server) as empty:
        for conn, options in [(empty, []), (old_shop, ["--clean", "--if-exists"])]:
            server.run(
                "pg_restore", "-e", "-j4", *options, "-d", conn.info.dbname, installed.archive
            )
            check_whole(conn)


WRONG_WRITES = [
    "INSERT INTO customers VALUES (md5('1')::uuid, 'eu')",
    "INSERT INTO customers VALUES (uuid_v7(), 'eu', '1@example.com')",
    "UPDATE orders SET id = 1 WHERE id = 2",
    "INSERT INTO invoices VALUES (1, 99)",
    "UPDATE orders SET number = 99 WHERE id = 1",
    """CREATE TABLE late (LIKE customers); INSERT INTO late VALUES (md5('1')::uuid, 'asia');
        ALTER TABLE customers ATTACH PARTITION late DEFAULT""",
]


def check_nothing_wrong_gets_in(conn):
    """A session whose library does not match the catalog keeps the promises, or refuses writes."""
    for statement in WRONG_WRITES:
        refusals = (errors.IntegrityError, errors.GeneratedAlways, errors.OperationalError)
        Prober(conn).refuses(refusals, statement)
    with suppress(errors.ObjectNotInPrerequisiteState):
        conn.execute("INSERT INTO customers VALUES (uuid_v7(), 'eu', 'between@example.com')")
    with suppress(errors.ObjectNotInPrerequisiteState):
        assert value(conn, "INSERT INTO invoices VALUES (4) RETURNING number") == 1


def test_between_make_install_and_the_update(old_shop):
    check_nothing_wrong_gets_in(old_shop)
    old_shop.execute(
        """CREATE TABLE other (id int); ALTER TABLE other ADD note text;
        REVOKE ALL ON other FROM PUBLIC; DROP TABLE other"""
    )
    old_shop.execute("ALTER EXTENSION uuidx UPDATE")
    check_whole(old_shop)


def test_session_with_the_old_library_after_the_update(installed):
    conn = installed.server.connect(installed.old_session.info.dbname, OWNER)
    conn.execute("ALTER EXTENSION uuidx UPDATE")
    for statement in WRONG_WRITES:
        Prober(installed.old_session).refuses(errors.DatabaseError, statement)
    with suppress(errors.DatabaseError):
        installed.old_session.execute("INSERT INTO customers VALUES (uuid_v7(), 'eu', 'old@x')")
    Prober(conn).refuses_copy_of_each("customers", "uuid_v7(), 'us', r.email")
    check_whole(conn)


def test_update_runs_no_trigger_of_the_owners(installed):
    """The update script runs as a superuser, and empties each registry."""
    with installed.server.connect(installed.spied, OWNER) as conn:
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="did not make"):
            conn.execute("ALTER EXTENSION uuidx UPDATE")
        conn.execute("DROP TRIGGER spy ON customers_id_registry; ALTER EXTENSION uuidx UPDATE")
        check_whole(conn)
