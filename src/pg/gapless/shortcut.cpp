#include "pg/gapless/shortcut.hpp"

extern "C" {
#include "executor/executor.h"
}

namespace uuidx::gapless {
namespace {

// A trigger function is not told which statement calls it, so a hook notes the write that began
// last, until that write ends.
EState *latest_write;
ExecutorStart_hook_type next_hook;

void forget_write(void *state) {
    if (latest_write == state)
        latest_write = nullptr;
}

void note_write(QueryDesc *query, int flags) {
    (next_hook ? next_hook : standard_ExecutorStart)(query, flags);
    if (query->operation == CMD_SELECT)
        return;
    latest_write = query->estate;
    MemoryContext memory = latest_write->es_query_cxt;
    auto *callback = new (MemoryContextAlloc(memory, sizeof(MemoryContextCallback)))
        MemoryContextCallback{forget_write, latest_write, nullptr};
    MemoryContextRegisterResetCallback(memory, callback);
}

void watch_writes() {
    static bool hooked;
    if (!hooked) {
        next_hook = ExecutorStart_hook;
        ExecutorStart_hook = note_write;
        hooked = true;
    }
}

std::span<const Trigger> triggers_of(const ResultRelInfo &target) {
    const TriggerDesc *all = target.ri_TrigDesc;
    return all ? std::span(all->triggers, all->numtriggers) : std::span<const Trigger>();
}

// The relation of the latest write that this trigger belongs to, or null. Each has its own copy of
// the triggers. Looking only at the newest keeps a statement on many partitions linear.
ResultRelInfo *find_target(const Trigger &trigger) {
    for (const List *targets : {latest_write->es_opened_result_relations,
                                latest_write->es_tuple_routing_result_relations})
        if (auto *target = targets ? static_cast<ResultRelInfo *>(llast(targets)) : nullptr)
            for (const Trigger &candidate : triggers_of(*target))
                if (&candidate == &trigger)
                    return target;
    return nullptr;
}

} // namespace

void replace_when_clause(const TriggerData &before, ExprStateEvalFunc function, void *argument) {
    watch_writes();
    const Trigger &ours = *before.tg_trigger;
    ResultRelInfo *target = latest_write ? find_target(ours) : nullptr;
    if (!target)
        return;

    const int event =
        TRIGGER_FIRED_BY_INSERT(before.tg_event) ? TRIGGER_TYPE_INSERT : TRIGGER_TYPE_UPDATE;
    const std::span triggers = triggers_of(*target);
    const auto after = std::find_if(triggers.begin(), triggers.end(), [&](const Trigger &trigger) {
        return trigger.tgtype == (TRIGGER_TYPE_ROW | TRIGGER_TYPE_AFTER | event) &&
               trigger.tgfoid == ours.tgfoid && trigger.tgnargs > 0 &&
               strcmp(trigger.tgargs[0], ours.tgargs[0]) == 0;
    });
    if (after == triggers.end())
        return;

    auto *clause = static_cast<ExprState *>(
        MemoryContextAllocZero(latest_write->es_query_cxt, sizeof(ExprState)));
    NodeSetTag(clause, T_ExprState);
    clause->flags = EEO_FLAG_IS_QUAL;
    clause->evalfunc = function;
    clause->evalfunc_private = argument;
    target->ri_TrigWhenExprs[after - triggers.begin()] = clause;
}

} // namespace uuidx::gapless
