"""Works with the manual's Django model."""

import sys
from datetime import UTC, datetime
from importlib import import_module
from urllib.parse import urlsplit

import django
from django.conf import settings
from django.db import connection

url = urlsplit(sys.argv[1])
database = {"NAME": url.path[1:], "USER": url.username, "HOST": url.hostname, "PORT": url.port}
settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **database}},
    INSTALLED_APPS=["shop"],
    USE_TZ=True,
)
django.setup()
Order = import_module("shop.models").Order

with connection.schema_editor() as editor:
    editor.create_model(Order)
old = Order.objects.create(id="01ARYZ6S41TSV4RRFFQ69G5FAV", total=1)
new = Order(total=2)
new.save()
more = Order.objects.bulk_create([Order(total=3), Order(total=4)])
assert len(new.id) == 26
assert Order.objects.get(id=new.id.lower()).total == 2
assert list(Order.objects.filter(id__in=[old.id, new.id]).order_by("id")) == [old, new]
recent = Order.objects.filter(id__gte=datetime(2020, 1, 1, tzinfo=UTC))
assert list(recent.order_by("id")) == [new, *more]

new.total = 5
new.save()
assert list(Order.objects.order_by("id").values_list("total", flat=True)) == [1, 5, 3, 4]
