"""Guards and keys know a restore by one rule: the settings that every dump begins with."""

from shop import ROWS, SCHEMA, check_promises, database


def test_restore_with_row_security_enabled(server, tmp_path):
    """Such a restore does not set row_security off, as all others do."""
    with database(server, SCHEMA + ROWS) as shop:
        server.run("pg_dump", "-Fc", "-f", tmp_path / "dump", shop.info.dbname)
        options = ["-e", "--clean", "--enable-row-security"]
        server.run("pg_restore", *options, "-d", shop.info.dbname, tmp_path / "dump")
        check_promises(shop)
