#include "pg/guards/triggers.hpp"

#include "pg/guards/calls.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/query.hpp"

extern "C" {
#include "mb/pg_wchar.h"
}

namespace uuidx::guards {
namespace {

const char *clipped(const char *name, int bytes) {
    return pnstrdup(name, pg_mbcliplen(name, int(strlen(name)), bytes));
}

bool is_before_row(int16 type) {
    return TRIGGER_FOR_ROW(type) && TRIGGER_FOR_BEFORE(type);
}

// "AFTER INSERT OR UPDATE" and the like.
const char *sql_events(int16 type) {
    const char *events = nullptr;
    for (const auto &[bit, word] : {std::pair{TRIGGER_TYPE_INSERT, "INSERT"},
                                    {TRIGGER_TYPE_UPDATE, "UPDATE"},
                                    {TRIGGER_TYPE_DELETE, "DELETE"},
                                    {TRIGGER_TYPE_TRUNCATE, "TRUNCATE"}})
        if (type & bit)
            events = events ? psprintf("%s OR %s", events, word) : word;
    return psprintf("%s %s", TRIGGER_FOR_BEFORE(type) ? "BEFORE" : "AFTER", events);
}

// A trigger that is replaced keeps its name, by which a dump goes on to enable it, and stays
// disabled if it was. In a new one's name, the tilde spares most tables a rename by fire_last().
void create_trigger(const Guard &guard, const TriggerSpec &spec, const TriggerRow *old) {
    const char *name = quote_identifier(
        old ? old->name
            : psprintf("%s%s_%s", is_before_row(spec.type) ? "~" : "", guard.label, spec.suffix));
    run_ddl(guard.table,
            psprintf("CREATE %s TRIGGER %s %s ON %s FOR EACH %s %s "
                     "EXECUTE FUNCTION uuidx_internal.%s(%s, %s)",
                     old ? "OR REPLACE" : "", name, sql_events(spec.type), sql_name(guard.table),
                     TRIGGER_FOR_ROW(spec.type) ? "ROW" : "STATEMENT",
                     spec.when ? psprintf("WHEN (%s)", spec.when(guard)) : "", guard.kind->function,
                     quote_literal_cstr(guard.label), quote_literal_cstr(guard.form)));
    if (old && old->enabled == TRIGGER_DISABLED)
        alter_table(guard.table, psprintf("DISABLE TRIGGER %s", name));
}

// Keeps the event trigger from taking what we have done to the triggers for the arrival of rows.
void mark_all_checked(const Guard &guard) {
    for (const ListCell &member : cells(members_of(guard.table, NoLock)))
        mark_checked(guard, member.oid_value);
}

} // namespace

const char *sql_on(const Guard &guard, const char *row, const void *expression) {
    return sql_expression(guard.table, row, expression);
}

const char *sql_list_on(const Guard &guard, const char *row, List *expressions) {
    StringInfo sql = makeStringInfo();
    for (const Node *expression : items<Node>(expressions))
        appendStringInfo(sql, "%s%s", sql->len ? ", " : "", sql_on(guard, row, expression));
    return sql->data;
}

const char *sql_differs(const Guard &guard) {
    StringInfo pairs = makeStringInfo();
    for (const Node *subject : items<Node>(guard.subjects))
        appendStringInfo(pairs, "%s%s, %s", pairs->len ? ", " : "", sql_on(guard, "old", subject),
                         sql_on(guard, "new", subject));
    return psprintf("uuidx_internal.differs(%s)", pairs->data);
}

const char *sql_enable(List *triggers, const char *verb) {
    StringInfo sql = makeStringInfo();
    Oid relation = InvalidOid;
    for (const TriggerRow *trigger : items<TriggerRow>(triggers)) {
        if (trigger->relation == relation)
            appendStringInfoChar(sql, ',');
        else
            appendStringInfo(sql, "%sALTER TABLE %s", sql->len ? "; " : "",
                             sql_name(trigger->relation));
        relation = trigger->relation;
        appendStringInfo(sql, " %s TRIGGER %s", verb, quote_identifier(trigger->name));
    }
    return sql->data;
}

// The label is left short enough for the suffixes of the triggers' names.
const char *choose_label(const Guard &guard) {
    constexpr int room = 32;
    const char *stem =
        clipped(OidIsValid(subject_index(guard))
                    ? subject_name(guard)
                    : psprintf("%s_%s", get_rel_name(guard.table), subject_name(guard)),
                room);
    List *family = members_of(guard.table, NoLock);
    for (int attempt = 0;; attempt++) {
        const char *label =
            psprintf("%s_%s%s", stem, guard.kind->function, attempt ? psprintf("%d", attempt) : "");
        bool taken = OidIsValid(find_ledger(guard.table, label));
        for (const ListCell &member : cells(family))
            taken |= find_guard(member.oid_value, label) != nullptr;
        if (!taken)
            return label;
    }
}

void create_triggers(const Guard &guard) {
    List *existing = triggers_of(guard, guard.table);
    for (const TriggerSpec &spec : guard.kind->triggers(guard)) {
        // One of 0.1.0's triggers may fire at the same time, but for other events as well or
        // instead.
        const TriggerRow *old = first_item<TriggerRow>(existing, [&](const TriggerRow &trigger) {
            return (trigger.type & spec.type & TRIGGER_TYPE_EVENT_MASK) &&
                   !((trigger.type ^ spec.type) & ~TRIGGER_TYPE_EVENT_MASK);
        });
        if (!old || !old->form || old->type != spec.type)
            create_trigger(guard, spec, old);
    }
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard, guard.table)))
        if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
            alter_table(guard.table,
                        psprintf("ENABLE ALWAYS TRIGGER %s", quote_identifier(trigger->name)));
    mark_all_checked(guard);
    fire_last(guard, guard.table);
}

void fire_last(const Guard &guard, Oid relation) {
    const TriggerRow *ours =
        first_item<TriggerRow>(triggers_of(guard, guard.table),
                               [](const TriggerRow &row) { return is_before_row(row.type); });
    if (!ours)
        return;

    const char *last = ours->name;
    for (const ListCell &member : cells(members_of(relation, NoLock)))
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(member.oid_value)))
            if (is_before_row(trigger->type) && strcmp(trigger->name, last) > 0 &&
                !kind_of(trigger->function))
                last = trigger->name;
    const char *name = clipped(psprintf("%s~%s", last, guard.label), NAMEDATALEN - 1);
    if (last == ours->name || strcmp(name, last) <= 0)
        return;
    run_ddl(guard.table,
            psprintf("ALTER TRIGGER %s ON %s RENAME TO %s", quote_identifier(ours->name),
                     sql_name(guard.table), quote_identifier(name)));
    mark_all_checked(guard);
}

void fire_always(const TriggerRow &trigger) {
    run_ddl(trigger.relation, psprintf("ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %s",
                                       sql_name(trigger.relation), quote_identifier(trigger.name)));
}

bool mark_checked(const Guard &guard, Oid relation) {
    struct Version {
        Oid trigger;
        CommandId command;
    };
    bool has_changed = false;
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard, relation)))
        has_changed |= trigger->command != InvalidCommandId &&
                       is_first_in_transaction(Version{trigger->oid, trigger->command});
    return has_changed;
}

} // namespace uuidx::guards
