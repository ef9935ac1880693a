// What uuidx needs to know of Citus. It reads Citus's catalogs and links with none of its code.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx::citus {

// Whether this session runs parts of another node's queries. We tell by application_name, as Citus
// itself does.
bool is_internal_session();

// Whether Citus keeps the table's rows in shards: a distributed, reference or managed local table.
bool is_distributed(Oid table);

// Whether the current transaction has a lock on such a table, or works on shards for another node.
bool uses_distributed_table();

// This node's group id: 0 on the coordinator, and 1 or more on a worker. Returns nullopt if Citus
// is not installed in this database. The id is not cached, because it changes when the node is
// added to a cluster.
std::optional<int> local_group();

} // namespace uuidx::citus
