// Guards that 0.1.0 made. They arrive by ALTER EXTENSION uuidx UPDATE, or in its dumps.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// How many triggers 0.1.0 gave such a guard.
int old_trigger_count(const Guard &guard);

// The definition of today that keeps the old one's promise.
Guard upgraded_definition(const Guard &guard);

// Takes the primary key, the NOT NULL marks and the replica identity off an old ledger.
void upgrade_ledger(const Guard &guard);

} // namespace uuidx::guards
