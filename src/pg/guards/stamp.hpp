// The marks by which a ledger shows how far it has been filled.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx::guards {

// While a guard is being added concurrently, its ledger has a constraint that says so.
bool is_marked_building(Oid ledger);
void mark_building(Oid ledger);

// The stamp says that the ledger was filled in this database. It is a dropped column, which
// pg_upgrade keeps and a dump leaves out. Setting it ends the building.
bool has_stamp(Oid ledger);
void set_stamp(Oid ledger);

} // namespace uuidx::guards
