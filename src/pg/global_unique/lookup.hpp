// The arguments that uuidx_fetch and uuidx_claim share: (NULL::table, column, value).
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// The guard that makes that column unique, or an error. Locks the table and the registry.
const Guard &guard_for_lookup(FunctionCallInfo fcinfo, LOCKMODE registry_lock);

} // namespace uuidx::guards
