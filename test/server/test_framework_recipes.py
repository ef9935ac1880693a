"""The manual's recipes for frameworks, run with the real tools as the database's owner.

Each program in clients/ checks its own queries, and stores an order with a known id. Then it asks
its web application for each path on its command line, and prints "status" and the HTTP status.
"""

import re
import shutil

import psycopg
import pytest

from client_tools import CLIENTS, conda_program, make_node_project, run
from doc_blocks import block
from pgserver import column, value

KNOWN = "01ARYZ6S41TSV4RRFFQ69G5FAV"
NOT_FOUND = ["0" * 26, "junk", KNOWN[1:], KNOWN + "V", "8" + KNOWN[1:], KNOWN[:-1] + "U"]
NOT_FOUND += [KNOWN + "%0Ax", KNOWN[:-1] + "%00", KNOWN[:-1] + "%C5%BF"]  # a long s folds to S
STATUSES = {KNOWN: 200, KNOWN.lower(): 200} | dict.fromkeys(NOT_FOUND, 404)

# The features that keep tables of their own.
FEATURES = """
    CREATE TABLE invoices (tenant integer, number integer);
    SELECT uuidx_add_gapless('invoices', 'number', per => '{tenant}');
    CREATE TABLE customers (id bigint, region integer) PARTITION BY LIST (region);
    CREATE TABLE customers_1 PARTITION OF customers FOR VALUES IN (1);
    CREATE TABLE customers_2 PARTITION OF customers FOR VALUES IN (2);
    SELECT uuidx_add_global_unique('customers', 'id');
    SELECT uuidx_create_key('shop_key');
"""


class Project:
    """A directory, and an empty database that the PG variables and DATABASE_URL lead to."""

    def __init__(self, server, name, home):
        server.psql(f"CREATE ROLE {name} LOGIN CREATEDB; CREATE DATABASE {name} OWNER {name}")
        self.server, self.name, self.home = server, name, home
        url = f"postgresql:///{name}?host={server.host}&user={name}"
        self.env = server.env() | {"PGUSER": name, "PGDATABASE": name, "DATABASE_URL": url}
        self.write("features.sql", FEATURES)

    def connect(self):
        return self.server.connect(self.name, self.name)

    def sql(self, script):
        self.server.psql(script, self.name, self.name)

    def write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    def copy_from_manual(self, *paths):
        """Each file is the block that starts with its path in a comment."""
        for path in paths:
            self.write(path, block("frameworks.md", f" {path}\n"))

    def add_program(self, name):
        return shutil.copy(CLIENTS / name, self.home)

    def run(self, *command, **env):
        return run(*command, cwd=self.home, env=self.env | env)

    def check_urls(self, *command, **env):
        output = self.run(*command, *(f"/orders/{id}" for id in STATUSES), **env)
        statuses = map(int, re.findall(r"^status (\d+)$", output, re.MULTILINE))
        assert dict(zip(STATUSES, statuses, strict=True)) == STATUSES
        with self.connect() as conn:
            assert value(conn, "SELECT pg_typeof((NULL::orders).id)::text") == "ulid"

    def check_guards(self):
        with self.connect() as conn:
            assert column(conn, "INSERT INTO invoices VALUES (7), (7) RETURNING number") == [1, 2]
            with pytest.raises(psycopg.errors.UniqueViolation):
                conn.execute("INSERT INTO customers VALUES (1, 1), (1, 2)")

    def check_key(self, key="shop_key"):
        with self.connect() as conn:
            assert value(conn, f"SELECT uuidx_unmask_bigint(uuidx_mask(7, '{key}'), '{key}')") == 7


@pytest.fixture
def project(server, request, tmp_path):
    return Project(server, request.node.name, tmp_path)


def test_django(project):
    project.copy_from_manual("shop/models.py", "shop/urls.py")
    project.write("shop/__init__.py", "")
    project.check_urls(conda_program("python"), project.add_program("orm_django.py"))
    project.check_guards()
    project.check_key()


def test_sqlalchemy(project):
    project.copy_from_manual("models.py", "web.py")
    project.write("run_migrations.py", block("frameworks.md", "def run_migrations"))
    project.check_urls(conda_program("python"), project.add_program("orm_sqlalchemy.py"))
    project.check_guards()
    project.check_key()


def test_rails(project):
    migration = "db/migrate/20260101000000_create_orders.rb"
    project.copy_from_manual("config/application.rb", "config/routes.rb", migration)
    project.write("config/environment.rb", "Rails.application.initialize!")
    project.write("config/database.yml", f"test: {{adapter: postgresql, database: {project.name}}}")
    more = """
        CREATE SCHEMA keys; ALTER TABLE shop_key SET SCHEMA keys;
        CREATE TABLE addresses (customer bigint);
        SELECT uuidx_add_foreign_key('addresses', 'customer', 'customers', 'id')"""
    project.write("features.sql", FEATURES + more)
    project.write("test/fixtures/addresses.yml", "one: {customer: 5}")
    project.write("test/fixtures/invoices.yml", "one: {tenant: 1, number: 1}")
    project.write("test/fixtures/customers.yml", "one: {id: 5, region: 1}")
    del project.env["DATABASE_URL"]
    project.check_urls("ruby", project.add_program("rails.rb"), RAILS_ENV="test")
    project.check_guards()
    project.sql("SELECT uuidx_create_key('keys.shop_key')")
    project.check_key("keys.shop_key")
    with project.connect() as conn:
        assert value(conn, "INSERT INTO invoices VALUES (1) RETURNING number") == 2
        with pytest.raises(psycopg.errors.UniqueViolation):
            conn.execute("INSERT INTO customers VALUES (5, 2)")
        with pytest.raises(psycopg.errors.ForeignKeyViolation):
            conn.execute("DELETE FROM customers WHERE id = 5")


def test_drizzle(project):
    make_node_project(project.home)
    project.copy_from_manual("schema.mjs", "drizzle.config.js", "routes.mjs")

    def kit(*arguments):
        return project.run("node_modules/.bin/drizzle-kit", *arguments)

    kit("generate", "--custom", "--name=uuidx")
    project.write("drizzle/0000_uuidx.sql", "CREATE EXTENSION uuidx")
    kit("generate")
    kit("migrate")
    project.check_urls("node", "drizzle.mjs")

    project.sql(FEATURES)
    models = """
        export const invoices = pgTable("invoices", { tenant: integer(), number: integer() });"""
    project.write("schema.mjs", block("frameworks.md", " schema.mjs\n") + models)
    output = kit("push", "--verbose")
    assert "No changes detected" in output, output
    project.check_guards()
    project.check_key()


def test_prisma(project):
    node = conda_program("node")  # one that runs the generated TypeScript
    make_node_project(project.home)
    project.sql("CREATE EXTENSION uuidx;" + block("clients.md", "CREATE TABLE orders"))
    project.copy_from_manual("routes.mjs")
    project.write("schema.prisma", block("frameworks.md", "model Order"))
    project.write("package.json", '{"type": "module"}')
    # This client needs no engine. Naming a file for it stops its download.
    offline = {"CHECKPOINT_DISABLE": "1", "PRISMA_SCHEMA_ENGINE_BINARY": "/bin/false"}
    project.run(node, "node_modules/.bin/prisma", "generate", **offline)
    project.check_urls(node, "prisma.mjs")


def test_asyncpg(project):
    project.sql("CREATE EXTENSION uuidx")
    project.write("manual.py", block("clients.md", "add_codecs"))
    project.run(conda_program("python"), project.add_program("driver_asyncpg.py"))


def test_pgx(project):
    project.sql("CREATE EXTENSION uuidx;" + block("clients.md", "CREATE TABLE orders"))
    imports = 'import ("database/sql"; "fmt"; "net/http"; "path"; "github.com/oklog/ulid")'
    project.write("manual.go", f"package main\n{imports}\n{block('clients.md', 'ShowOrder')}")
    project.add_program("pgx.go")
    # Debian's libraries, and no modules from the network.
    debian = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0"}
    project.check_urls("/usr/bin/go", "run", "pgx.go", "manual.go", **debian)
