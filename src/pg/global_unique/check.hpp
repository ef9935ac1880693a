// Checking all rows of some partitions and claiming their keys, by way of one sort. Each of these
// raises an error if it finds a duplicate, and keeps within maintenance_work_mem.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// Fills a registry that is empty and locked exclusively.
void fill_registry(const Guard &guard, List *leaves);

// Makes the claims that are missing or wrong.
void claim_leaves(const Guard &guard, List *leaves);

struct Tally {
    uint64 rows;
    uint64 repaired;
    uint64 purged;
};

// The same for all partitions while writers go on, and also removes the claims that no row needs.
// The caller has locked the table against DDL.
Tally verify_registry(const Guard &guard);

} // namespace uuidx::guards
