// TRUNCATE ... RESTART IDENTITY starts every series again.
//
// PostgreSQL does not tell a trigger about that option. But the option gives each sequence that the
// table owns a new storage file, before the AFTER TRUNCATE triggers fire. So the number column owns
// a sequence, the restart sequence, from which no value is ever taken.
#pragma once

#include "pg/gapless/definition.hpp"

namespace uuidx::gapless {

// Creates the sequence unless the guard has it, and makes the guard depend on it.
void prepare_restart_sequence(const Guard &guard);
void drop_restart_sequence(const Guard &guard);

// For the table's AFTER TRUNCATE trigger.
void restart_series_if_asked(const Guard &guard);

} // namespace uuidx::gapless
