// Spares a statement the WHEN clause of the guard's AFTER trigger.
//
// PostgreSQL parses and plans such a clause anew for each statement, which for a single row costs
// more than the counter's update. It skips that if ResultRelInfo::ri_TrigWhenExprs has an
// expression already, so the BEFORE trigger puts a C function there that does the same as the
// clause. PostgreSQL does not document this. Only speed depends on it: where the statement is not
// found, as for COPY or a session's first write, the clause itself runs.
#pragma once

#include "pg/guards/calls.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace uuidx::gapless {

// For the first call of a guard's BEFORE trigger in a statement. The function finds the argument in
// ExprState::evalfunc_private, OLD in ecxt_innertuple and NEW in ecxt_outertuple.
void replace_when_clause(const TriggerData &before, ExprStateEvalFunc function, void *argument);

} // namespace uuidx::gapless
