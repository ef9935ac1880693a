"""Takes the manual's SQLAlchemy model through Alembic, queries and URLs."""

import sys
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from alembic import command
from alembic.autogenerate import produce_migrations
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.operations.ops import DropTableOp
from fastapi.testclient import TestClient
from models import Base, Order
from sqlalchemy import BigInteger, Column, Integer, Table
from sqlalchemy.exc import DBAPIError, SAWarning
from sqlalchemy.orm import Session
from web import app, engine

warnings.simplefilter("error", SAWarning)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


command.init(Config("alembic.ini"), "migrations")
config = Config("alembic.ini")
edit(Path("migrations/script.py.mako"), "import sqlalchemy", "import models\nimport sqlalchemy")
Path("migrations/env.py").write_text(f"""
from alembic import context
from sqlalchemy import text
from models import Base
from web import engine
{Path("run_migrations.py").read_text()}
with engine.connect() as connection:
    run_migrations(connection)
""")
first = Path(command.revision(config, autogenerate=True).path)
edit(first, "op.create_table", 'op.execute("CREATE EXTENSION uuidx"); op.create_table')
command.upgrade(config, "head")
with engine.begin() as connection:
    connection.exec_driver_sql(Path("features.sql").read_text())
Table("invoices", Base.metadata, Column("tenant", Integer), Column("number", Integer))
Table("customers", Base.metadata, Column("id", BigInteger), Column("region", Integer))
command.check(config)

# Without the manual's filter Alembic drops each of uuidx's tables, and the server refuses.
with engine.connect() as connection:
    context = MigrationContext.configure(connection)
    proposed = produce_migrations(context, Base.metadata).upgrade_ops.ops
    drops = {op.table_name: op for op in proposed if isinstance(op, DropTableOp)}
    for name in ("customers_id_registry", "invoices_number_counter", "shop_key"):
        with suppress(DBAPIError), connection.begin_nested():
            Operations(context).invoke(drops[name])
            sys.exit(f"{name} was dropped")

with Session(engine) as session:
    old, new = Order(id="01ARYZ6S41TSV4RRFFQ69G5FAV", total=1), Order(total=2)
    more = [Order(total=3), Order(total=4)]
    session.add_all([old, new, *more])
    session.commit()
    assert len(new.id) == 26
    orders = session.query(Order).order_by(Order.id)
    assert orders.filter(Order.id.in_([old.id, new.id])).all() == [old, new]
    assert orders.filter(Order.id >= datetime(2020, 1, 1, tzinfo=UTC)).all() == [new, *more]

for path in sys.argv[1:]:
    print("status", TestClient(app, raise_server_exceptions=False).get(path).status_code)
