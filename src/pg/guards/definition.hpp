// Reading a guard from the catalogs and checking it as a whole. guard.cpp caches the results.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// The relation's guards, as a list of Guard in the current memory context.
List *read_guards(Oid relation);

// The guard's triggers on its table or on a partition, as a list of TriggerRow. Not cached.
List *triggers_of(const Guard &guard, Oid relation);

// Whether the trigger is one of a guard's, on its table or on its ledger.
bool belongs_to_guard(const TriggerRow &trigger);

} // namespace uuidx::guards
