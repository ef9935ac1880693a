// Checking many rows of the child at once.
#pragma once

#include "pg/foreign_keys/key.hpp"

namespace uuidx::foreign_keys {

// A value in these leaves of the child that has no parent. The caller has shut out their writers.
std::optional<Datum> find_orphan(const ForeignKey &key, List *leaves);

// A leaf of the parent in which each lookup of an id would be a scan, or InvalidOid.
Oid unindexed_leaf(const guards::Guard &guard);

} // namespace uuidx::foreign_keys
