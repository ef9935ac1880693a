"""pg_upgrade of a database that uses every feature, from OLD_PG_CONFIG's version to this one."""

import os

from every_feature import EveryFeature


def test_upgrade(new_server):
    old, new = new_server(bindir=os.environ.get("OLD_BINDIR", "")), new_server()
    database = EveryFeature(old)
    new.upgrade_from(old)
    database.check(new)
