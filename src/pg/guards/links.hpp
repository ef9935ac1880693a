// The rows of pg_depend that SQL has no words for, by which PostgreSQL knows what a guard needs.
// YugabyteDB refuses to write its catalogs outside DDL, so there these functions do nothing.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

void record_dependency(const ObjectAddress &object, const ObjectAddress &target,
                       DependencyType type);
void delete_dependency(const ObjectAddress &object, const ObjectAddress &target,
                       DependencyType type);

// Records the dependency unless the object has it.
void ensure_dependency(const ObjectAddress &object, const ObjectAddress &target,
                       DependencyType type);

// The ledger goes with the table, and the triggers go with the column or the index. The defining
// trigger needs the ledger's key, which keeps that from being dropped and has pg_dump restore it
// first.
void link_guard(const Guard &guard);

} // namespace uuidx::guards
