// Reading a guard from the catalogs and checking it as a whole. guard.cpp caches the results.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// The relation's guards, as a list of Guard in the current memory context.
List *read_guards(Oid relation);

// The triggers on the guard's relation that are part of it, as a list of TriggerRow.
List *triggers_of(const Guard &guard);

} // namespace uuidx::guards
