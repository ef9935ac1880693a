"""Gapless numbers under Django and Rails."""

import json

from client_tools import conda_program, run
from pgserver import column

SCHEMA = """
CREATE TABLE invoices (id serial PRIMARY KEY, tenant int, issued boolean NOT NULL, number int);
SELECT uuidx_add_gapless('invoices', 'number', '{tenant}', once => 'issued');
"""

MODELS = """
from django.db import models

class Invoice(models.Model):
    id = models.AutoField(primary_key=True)
    tenant = models.IntegerField(default=1)
    issued = models.BooleanField(default=False)
    number = models.IntegerField(null=True)

    class Meta:
        db_table = "invoices"
"""

ISSUE = """
from books.models import Invoice

first, second, third = (Invoice.objects.create() for _ in range(3))
first.delete()
for invoice in (third, second):
    invoice.issued = True
    invoice.save()
Invoice.objects.create(issued=True).delete()
Invoice.objects.create(issued=True).save()
Invoice.objects.create()
"""

DUMP_SCHEMA = """
require "active_record"
ActiveRecord::Base.establish_connection(
  adapter: "postgresql", host: ARGV[0], database: ARGV[1], username: "postgres")
ActiveRecord::SchemaDumper.dump
"""


def test_django_saves_dumps_flushes_and_loads(server, db, tmp_path):
    python = conda_program("python")
    db.execute(SCHEMA)
    database = {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": server.host,
        "NAME": db.info.dbname,
        "USER": "postgres",
    }
    (tmp_path / "settings.py").write_text(
        f"INSTALLED_APPS = ['books']\nDATABASES = {json.dumps({'default': database})}"
    )
    (tmp_path / "books").mkdir()
    (tmp_path / "books/__init__.py").touch()
    (tmp_path / "books/models.py").write_text(MODELS)

    def manage(*command):
        run(python, "-m", "django", *command, "--settings=settings", cwd=tmp_path, env=server.env())

    numbers = "SELECT number FROM invoices ORDER BY id"
    insert = "INSERT INTO invoices (tenant, issued) VALUES (1, true) RETURNING number"
    manage("shell", "-c", ISSUE)
    assert column(db, numbers) == [2, 1, 4, None]

    manage("dumpdata", "-o", "books.json")
    manage("flush", "--no-input")
    with db.transaction(force_rollback=True):
        assert column(db, insert) == [1]
    db.execute("ALTER TABLE invoices DISABLE TRIGGER USER")
    manage("loaddata", "books.json")
    db.execute("ALTER TABLE invoices ENABLE TRIGGER USER")
    assert column(db, numbers) == [2, 1, 4, None]
    assert column(db, insert) == [5]


def test_rails_writes_a_valid_schema(server, db):
    db.execute(SCHEMA)
    schema = run("ruby", "-e", DUMP_SCHEMA, server.host, db.info.dbname, env=server.env())
    assert 'create_table "invoices_number_counter"' in schema
    run("ruby", "-c", input=schema)
