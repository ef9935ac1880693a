// Spares a statement the WHEN clause of the guard's AFTER trigger, which for a single row costs
// more to prepare than the counter does to update. See ../guards/statements.hpp. The clause itself
// runs where the statement is not found, as for COPY or a session's first write.
#pragma once

#include "pg/guards/calls.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace uuidx::gapless {

// For the first call of a guard's BEFORE trigger in a statement.
void replace_when_clause(const TriggerData &before, ExprStateEvalFunc function, void *argument);

} // namespace uuidx::gapless
