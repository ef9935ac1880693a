// Putting a C function in the place of a trigger's WHEN clause, for one statement.
//
// PostgreSQL parses and plans such a clause anew for each statement. It skips that if
// ResultRelInfo::ri_TrigWhenExprs has an expression already, which it does not document. Only speed
// depends on it, as each such function does the same as its clause.
//
// No trigger is told which statement calls it, so a hook watches the statements, from the first
// call of latest_write() or call_before_each_write() on.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace uuidx::guards {

// The plan of the INSERT, UPDATE, DELETE or MERGE that began last, or null if that has ended.
PlanState *latest_write();

// Has the function called with each such plan before it runs. There is room for one function.
void call_before_each_write(void (*function)(PlanState *));

// A statement's own copy of the triggers of a table that it writes to.
inline std::span<const Trigger> triggers_of(const ResultRelInfo &target) {
    const TriggerDesc *all = target.ri_TrigDesc;
    return all ? std::span(all->triggers, all->numtriggers) : std::span<const Trigger>();
}

// The trigger is one of those. The function finds the argument in ExprState::evalfunc_private, OLD
// in ecxt_innertuple and NEW in ecxt_outertuple.
void set_when_clause(const EState &statement, ResultRelInfo *target, const Trigger &trigger,
                     ExprStateEvalFunc function, void *argument);

} // namespace uuidx::guards
