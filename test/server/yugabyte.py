"""Makes uuidx take its YugabyteDB branches on PostgreSQL, which otherwise behaves as ever."""

from pathlib import Path


def mimic_yugabyte(server, dbname=None):
    """From now on, new sessions of that database, or of all, look like YugabyteDB's to uuidx."""
    library = server.home / "yugabyte_settings.so"
    if not library.exists():
        compiler, headers = server.run("pg_config", "--cc", "--includedir-server").splitlines()
        source = Path(__file__).with_name("yugabyte_settings.c")
        server.run(*compiler.split(), "-shared", "-fPIC", "-I", headers, source, "-o", library)
        library.chmod(0o755)
    scope = f'DATABASE "{dbname}"' if dbname else "ROLE ALL"
    server.psql(f"ALTER {scope} SET session_preload_libraries = '{library}'")
