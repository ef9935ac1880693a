// Adding, building and dropping guards of any kind.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// Makes the triggers and the ledger of a guard that has at least its definition. Reads no rows.
const Guard &make_parts(const Guard &definition);

enum class Build { at_once, concurrently };

// Adds a guard to a table that lock_for_guarding() has locked, or raises an error if it has one of
// that kind on the first subject. Build::concurrently leaves it in State::building.
const Guard &add_guard(const Kind &kind, Oid table, const char *form, List *subjects,
                       Build build = Build::at_once);

// Makes the guard whole, from its definition and the table's rows. Shuts out writers.
const Guard &build_guard(const Guard &guard);

// Brings the ledger in line with those of the leaves whose triggers are enabled. Raises an error if
// rows arrive under a damaged guard.
void catch_up(const Guard &guard, List *leaves, Cause cause);

// Drops what there is of the guard. The caller has its table in AccessExclusiveLock.
void drop_guard(const Guard &guard);

} // namespace uuidx::guards
