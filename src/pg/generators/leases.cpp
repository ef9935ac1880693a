// The parts of node leases that SQL cannot do. The rest is in src/sql/leases.sql.
#include "pg/postgres.hpp"

#include "pg/generators/node.hpp"
#include "pg/generators/standby.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"

using namespace uuidx;

SQL_FUNCTION(uuidx_begin_lease_change) {
    yugabyte::refuse_unsafe_writes("a change to a node lease");

    // Each node of Citus has its own copy of the table, and would give out the same numbers.
    if (citus::local_group().value_or(0) != 0)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("node leases cannot be changed on a Citus worker"),
                errhint("Connect to the coordinator."));

    // The client acts on the commit, so neither a crash nor a failover may undo it.
    standby::force_synchronous_commit();
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_server_node) {
    PG_RETURN_INT32(configured_node().number);
}
