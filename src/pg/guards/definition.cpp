#include "pg/guards/definition.hpp"

#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/stamp.hpp"
#include "pg/guards/upgrade.hpp"

extern "C" {
#include "catalog/pg_type.h"
}

namespace uuidx::guards {
namespace {

bool is_part_of(const TriggerRow &trigger, const Guard &guard) {
    return trigger.label && strcmp(trigger.label, guard.label) == 0 &&
           kind_of(trigger.function) == guard.kind;
}

// Finds the call of differs(), which lists each subject as OLD and then as NEW has it.
bool find_subjects(Node *node, void *result) {
    if (!node || !IsA(node, FuncExpr) ||
        !is_internal_function(castNode(FuncExpr, node)->funcid, "differs"))
        return compat::walk_children(node, find_subjects, result);
    List *pairs = castNode(FuncExpr, node)->args, *&subjects = *static_cast<List **>(result);
    for (int i = 1; i < list_length(pairs); i += 2)
        subjects = lappend(subjects, list_nth(pairs, i));
    return true;
}

bool begins_with_column_or_index(const Guard &guard) {
    const auto *first = guard.subjects ? static_cast<Node *>(linitial(guard.subjects)) : nullptr;
    return first && (IsA(first, Var) ? reinterpret_cast<const Var *>(first)->varattno > 0
                                     : OidIsValid(subject_index(guard)));
}

// The table of the trigger that this one is a clone of, through any number of levels.
Oid table_of_original(const TriggerRow &trigger) {
    List *parent = OidIsValid(trigger.parent) ? trigger_versions(trigger.parent) : NIL;
    return parent ? table_of_original(*items<TriggerRow>(parent)[0]) : trigger.relation;
}

bool has_all_triggers(const Guard &guard, List *triggers) {
    for (const TriggerSpec &spec : guard.kind->triggers(guard))
        if (!first_item<TriggerRow>(triggers,
                                    [&](const TriggerRow &row) { return row.type == spec.type; }))
            return false;
    return true;
}

void set_problem(Guard *guard, State state, const char *problem) {
    guard->state = state;
    guard->problem = problem;
}

// Finds the ledger and the state of a guard on its own table.
void check_guard(Guard *guard, List *triggers) {
    const Kind &kind = *guard->kind;
    guard->ledger = find_ledger(guard->table, guard->label);
    if (!guard->subjects)
        return set_problem(guard, State::incomplete, "Its update trigger is missing.");

    if (OidIsValid(guard->ledger))
        guard->shape.constraint = find_ledger_key(guard->ledger);
    const bool is_old =
        first_item<TriggerRow>(triggers, [](const TriggerRow &trigger) { return !trigger.form; });
    if (is_old ? list_length(triggers) < old_trigger_count(*guard)
               : !has_all_triggers(*guard, triggers))
        return set_problem(guard, State::incomplete, "One of its triggers is missing.");
    if (OidIsValid(guard->ledger) && !OidIsValid(guard->shape.constraint))
        return set_problem(guard, State::incomplete,
                           psprintf("Its %s has no unique constraint.", kind.ledger));
    if (is_old)
        return set_problem(guard, State::outdated, "It was made by uuidx 0.1.0.");

    if (const char *problem = check_ledger(*guard, &guard->shape))
        return set_problem(guard, State::damaged, psprintf("Its %s %s.", kind.ledger, problem));
    if (is_marked_building(guard->ledger))
        return set_problem(guard, State::building,
                           "It is being added concurrently, or that has failed.");
    if (kind.holds_oids && !has_stamp(guard->ledger))
        return set_problem(guard, State::damaged,
                           psprintf("Its %s was filled in another database.", kind.ledger));
}

Guard *read_guard(const TriggerRow &first, const Kind *kind) {
    auto *guard = allocate(Guard{});
    guard->kind = kind;
    guard->label = first.label;
    guard->table = table_of_original(first);
    guard->relation = first.relation;
    guard->memory = CurrentMemoryContext;
    guard->armed = true;

    List *triggers = triggers_of(*guard, guard->relation);
    for (const TriggerRow *trigger : items<TriggerRow>(triggers)) {
        guard->armed &= trigger->fires();
        if (trigger->type == defining_type) {
            guard->definition = trigger->oid;
            guard->form = trigger->form;
            guard->when = when_clause(trigger->oid);
            find_subjects(guard->when, &guard->subjects);
        }
    }
    if (!begins_with_column_or_index(*guard))
        guard->subjects = NIL;

    // Finding the ledger takes longer the more partitions there are, so they ask their table.
    if (guard->table == guard->relation) {
        check_guard(guard, triggers);
    } else if (const Guard *original = guard_on(guard->table, *guard)) {
        guard->ledger = original->ledger;
        guard->shape = original->shape;
        set_problem(guard, original->state,
                    original->problem ? pstrdup(original->problem) : nullptr);
    } else {
        set_problem(guard, State::damaged, "Its table is being dropped.");
    }
    Assert(!guard->is_at_work() || (OidIsValid(guard->ledger) && guard->shape.key_count > 0));
    return guard;
}

} // namespace

List *triggers_of(const Guard &guard, Oid relation) {
    List *triggers = NIL;
    for (TriggerRow *trigger : items<TriggerRow>(triggers_on(relation)))
        if (is_part_of(*trigger, guard))
            triggers = lappend(triggers, trigger);
    return triggers;
}

bool belongs_to_guard(const TriggerRow &trigger) {
    return trigger.label && (kind_of(trigger.function) || is_ledger_function(trigger.function));
}

List *read_guards(Oid relation) {
    List *guards = NIL;
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(relation))) {
        const Kind *kind = trigger->label ? kind_of(trigger->function) : nullptr;
        if (kind && !first_item<Guard>(
                        guards, [&](const Guard &known) { return is_part_of(*trigger, known); }))
            guards = lappend(guards, read_guard(*trigger, kind));
    }
    return guards;
}

} // namespace uuidx::guards
