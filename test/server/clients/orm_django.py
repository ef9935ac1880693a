"""Takes the manual's Django app through its migrations, queries, URLs and flush."""

import os
import sys
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import django
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import connection
from django.forms import ModelChoiceField
from django.test import Client

settings.configure(
    DATABASES={
        "default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
    },
    INSTALLED_APPS=["shop"],
    ROOT_URLCONF="shop.urls",
    ALLOWED_HOSTS=["testserver"],
)
django.setup()
Order = import_module("shop.models").Order

call_command("makemigrations", "shop")
migration = Path("shop/migrations/0001_initial.py")
migration.write_text(
    "from django.contrib.postgres.operations import CreateExtension\n"
    + migration.read_text().replace("operations = [", 'operations = [CreateExtension("uuidx"),')
)
call_command("migrate")
connection.cursor().execute(Path("features.sql").read_text())
call_command("makemigrations", check=True)

old = Order.objects.create(id="01ARYZ6S41TSV4RRFFQ69G5FAV", total=1)
new = Order(total=2)
new.full_clean()
new.save()
more = Order.objects.bulk_create([Order(total=3), Order(total=4)])
assert len(new.id) == 26
assert list(Order.objects.filter(id__in=[old.id, new.id]).order_by("id")) == [old, new]
recent = Order.objects.filter(id__gte=datetime(2020, 1, 1, tzinfo=UTC))
assert list(recent.order_by("id")) == [new, *more]
new.total = 5
new.save()
assert list(Order.objects.order_by("id").values_list("total", flat=True)) == [1, 5, 3, 4]

try:
    Order(id="junk", total=1).full_clean()
    sys.exit("junk passed for an id")
except ValidationError as error:
    assert error.message_dict == {"id": ["Not a ULID."]}

try:  # The field that a form has for a foreign key looks its value up without cleaning it.
    ModelChoiceField(Order.objects.all()).clean("junk")
    sys.exit("junk passed for a choice")
except ValidationError as error:
    assert error.code == "invalid_choice"

for path in sys.argv[1:]:
    print("status", Client(raise_request_exception=False).get(path).status_code)

call_command("flush", interactive=False)
assert not Order.objects.exists()
