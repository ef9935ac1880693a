#include "pg/gapless/shortcut.hpp"

#include "pg/guards/statements.hpp"

namespace uuidx::gapless {
namespace {

using guards::triggers_of;

// The relation of the statement that this trigger belongs to, or null. Each has its own copy of
// the triggers. Looking only at the newest keeps a statement on many partitions linear.
ResultRelInfo *find_target(const EState &statement, const Trigger &trigger) {
    for (const List *targets :
         {statement.es_opened_result_relations, statement.es_tuple_routing_result_relations})
        if (auto *target = targets ? static_cast<ResultRelInfo *>(llast(targets)) : nullptr)
            for (const Trigger &candidate : triggers_of(*target))
                if (&candidate == &trigger)
                    return target;
    return nullptr;
}

} // namespace

void replace_when_clause(const TriggerData &before, ExprStateEvalFunc function, void *argument) {
    const PlanState *write = guards::latest_write();
    const Trigger &ours = *before.tg_trigger;
    ResultRelInfo *target = write ? find_target(*write->state, ours) : nullptr;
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
    if (after != triggers.end())
        guards::set_when_clause(*write->state, target, *after, function, argument);
}

} // namespace uuidx::gapless
