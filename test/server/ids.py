"""Making ids and reading their fields, without the extension's own decoders."""

from itertools import pairwise

from pgserver import column

SNOWFLAKE_EPOCH_MS = 1672531200000
ROWID_EPOCH_MS = 1420070400000
DURABLE = ["snowflake", "unique_rowid"]
GENERATORS = ["uuid_v7", "ulid", *DURABLE]


def make(conn, generator, count=1):
    """That many new ids, as integers."""
    if generator in DURABLE:
        return column(conn, f"SELECT {generator}() FROM generate_series(1, {count})")
    query = f"SELECT {generator}()::uuid FROM generate_series(1, {count})"
    return [uuid.int for uuid in column(conn, query)]


def unix_ms(generator, id):
    if generator == "snowflake":
        return (id >> 22) + SNOWFLAKE_EPOCH_MS
    if generator == "unique_rowid":
        return (id >> 15) // 100 + ROWID_EPOCH_MS
    return id >> 80


def node(generator, id):
    return (id >> 12 if generator == "snowflake" else id) & 1023


def clock_ms(conn):
    return column(conn, "SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint")[0]


def is_rising(ids):
    return all(a < b for a, b in pairwise(ids))


class Witness:
    """Remembers the ids that it has seen, and checks that each new one is greater."""

    def __init__(self, generators=DURABLE):
        self.last = dict.fromkeys(generators, 0)

    def check(self, conn, count=10):
        for generator, last in self.last.items():
            ids = make(conn, generator, count)
            assert is_rising([last, *ids]), f"{generator}() went back or repeated"
            self.last[generator] = ids[-1]

    def lead_ms(self, conn):
        """For each generator, how far its last id is ahead of the clock."""
        now = clock_ms(conn)
        return [unix_ms(generator, id) - now for generator, id in self.last.items()]
