import itertools
from contextlib import ExitStack

import pytest

from pgserver import Server
from released import ReleasedInstallation

pytest.register_assert_rewrite("doc_examples", "every_feature")

database_numbers = itertools.count()


@pytest.fixture(scope="session")
def server():
    """One server for all the tests that neither stop nor configure it."""
    with Server({"wal_level": "logical", "max_prepared_transactions": 20}) as shared:
        yield shared


@pytest.fixture
def db(server):
    """A superuser's connection to a new database with uuidx. Its name is db.info.dbname."""
    name = f"test_{next(database_numbers)}"
    with server.create_database(name) as conn:
        yield conn


@pytest.fixture
def new_server():
    """Takes Server's arguments and returns it started. It is removed when the test ends."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Server(*args, **options))


@pytest.fixture
def released():
    """A private PostgreSQL installation with the last release of uuidx. Ask for it before
    new_server, and pass its bindir to that."""
    with ReleasedInstallation() as installation:
        yield installation
