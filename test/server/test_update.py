"""ALTER EXTENSION uuidx UPDATE, from the last release."""

from catalog import differences


def test_update_makes_what_a_fresh_install_makes(released, new_server):
    server = new_server(bindir=released.bindir)
    server.psql("CREATE ROLE owner LOGIN")
    server.create_database("app", "owner").close()
    released.install_current()
    server.psql("ALTER EXTENSION uuidx UPDATE", "app", "owner")
    assert differences(server.connect("app"), server.create_database("fresh", "owner")) == []
