// The error for a duplicate key.
#pragma once

#include "pg/global_unique/registry.hpp"

namespace uuidx::guards {

// Shows the keys of these notes, to a role that may see them.
[[noreturn]] void report_duplicates(const Guard &guard, List *notes, Claimant claimant);

} // namespace uuidx::guards
