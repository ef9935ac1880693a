// pg_restore --clean drops a guard's triggers one by one, and fails if one has gone with another.
// So from the first of them on, a constraint that no row can meet keeps writers out of the table.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

void raise_barrier(const Guard &guard);

// Removes the barrier, if there is one, once that guard has all of its triggers or none.
void lower_barrier(Oid table, const char *label);

} // namespace uuidx::guards
