// Loading the library, at first use or from shared_preload_libraries.
//
// Unless the library is preloaded, each connection pays for all that happens here before its first
// id. So a feature sets itself up at its first use, and no variable has a constructor that runs at
// load: declare a large one constinit.
#include "pg/postgres.hpp"

#include <sodium.h>

#include "pg/generators/node.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(); // NOLINT(bugprone-reserved-identifier): PostgreSQL's name
}

void _PG_init() {
    uuidx::yugabyte::check_build();
    if (sodium_init() < 0)
        elog(ERROR, "could not initialize libsodium");
    uuidx::define_node_setting();
}
