#include "pg/guards/statements.hpp"

extern "C" {
#include "executor/executor.h"
}

namespace uuidx::guards {
namespace {

PlanState *latest;
void (*before_write)(PlanState *);
ExecutorStart_hook_type next_hook;

void forget_write(void *plan) {
    if (latest == plan)
        latest = nullptr;
}

void start_statement(QueryDesc *query, int flags) {
    (next_hook ? next_hook : standard_ExecutorStart)(query, flags);
    if (query->operation == CMD_SELECT || (flags & EXEC_FLAG_EXPLAIN_ONLY))
        return;
    latest = query->planstate;
    MemoryContext memory = query->estate->es_query_cxt;
    auto *callback = new (MemoryContextAlloc(memory, sizeof(MemoryContextCallback)))
        MemoryContextCallback{forget_write, latest, nullptr};
    MemoryContextRegisterResetCallback(memory, callback);
    if (before_write)
        before_write(latest);
}

void watch_statements() {
    static bool hooked;
    if (!hooked) {
        next_hook = ExecutorStart_hook;
        ExecutorStart_hook = start_statement;
        hooked = true;
    }
}

} // namespace

PlanState *latest_write() {
    watch_statements();
    return latest;
}

void call_before_each_write(void (*function)(PlanState *)) {
    watch_statements();
    before_write = function;
}

void set_when_clause(const EState &statement, ResultRelInfo *target, const Trigger &trigger,
                     ExprStateEvalFunc function, void *argument) {
    auto *clause =
        static_cast<ExprState *>(MemoryContextAllocZero(statement.es_query_cxt, sizeof(ExprState)));
    NodeSetTag(clause, T_ExprState);
    clause->flags = EEO_FLAG_IS_QUAL;
    clause->evalfunc = function;
    clause->evalfunc_private = argument;
    target->ri_TrigWhenExprs[&trigger - target->ri_TrigDesc->triggers] = clause;
}

} // namespace uuidx::guards
