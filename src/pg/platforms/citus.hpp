// What uuidx needs to know of Citus. It reads Citus's catalogs and links with none of its code.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx::citus {

// Whether this session runs parts of another node's queries. Citus itself goes by its name.
bool is_internal_session();

// Whether Citus keeps the table's rows in shards: a distributed, reference or managed local table.
bool is_distributed(Oid table);

// This node's group: 0 on the coordinator, and counting up on the workers. Empty where the
// database has no Citus. It is read anew each time, because adding the node to a cluster changes
// it.
std::optional<int> local_group();

} // namespace uuidx::citus
