// The event trigger for dropped objects. A guard goes as a whole with what it guards, and may not
// lose a part in any other way.
#include "pg/guards/barrier.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/query.hpp"
#include "pg/guards/setup.hpp"
#include "pg/restoring.hpp"

#ifndef UUIDX_YUGABYTE

namespace uuidx::guards {
namespace {

// Refuses the drop if the command named the trigger, or took it away with the ledger or the
// ledger's key. Otherwise something that the guard watches has gone, and the rest of it follows.
void check_dropped_trigger(const TriggerRow &trigger, bool was_named, bool lost_ledger) {
    const bool of_ledger = is_ledger_function(trigger.function);
    const Guard *guard =
        of_ledger ? guard_served_by(trigger.relation) : find_guard(trigger.relation, trigger.label);
    const bool had_definition =
        (guard && guard->subjects) || (!of_ledger && trigger.type == defining_type);
    if (!guard && !of_ledger)
        lower_barrier(trigger.relation, trigger.label);
    // Triggers without their definition promise nothing, and may go in any way.
    if (!had_definition)
        return;

    const char *table = get_rel_name(guard ? guard->table : trigger.relation);
    if (was_named && is_restoring()) {
        // This is pg_restore --clean.
        if (guard)
            raise_barrier(*guard);
        ereport(WARNING,
                errmsg("table \"%s\" is no longer guarded by \"%s\"", table, trigger.label));
    } else if (was_named || lost_ledger) {
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("cannot drop a part of guard \"%s\" on table \"%s\"", trigger.label, table),
                errhint("Drop the guard with uuidx_drop_global_unique or uuidx_drop_gapless."));
    } else if (!of_ledger) {
        Guard rest = guard ? *guard : Guard{};
        rest.kind = kind_of(trigger.function);
        rest.label = trigger.label;
        rest.table = rest.relation = trigger.relation;
        rest.ledger = find_ledger(rest.table, rest.label);
        drop_guard(rest);
    }
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

// The rows of the dropped triggers are still in pg_trigger, for whoever looks past visibility.
SQL_FUNCTION(uuidx_after_drop) {
    if (is_own_ddl())
        PG_RETURN_VOID();
    const QueryResult result =
        query("SELECT classid, objid, original FROM pg_catalog.pg_event_trigger_dropped_objects()");
    List *dropped = NIL, *named = NIL, *lost_ledgers = NIL;
    bool named_table_part = false;
    for (HeapTuple row : items<HeapTupleData>(result.rows)) {
        std::array<Datum, 3> values;
        std::array<bool, 3> nulls;
        heap_deform_tuple(row, result.shape, values.data(), nulls.data());
        const Oid catalog = DatumGetObjectId(values[0]), oid = DatumGetObjectId(values[1]);
        if (DatumGetBool(values[2])) {
            named = lappend_oid(named, oid);
            named_table_part |= catalog == RelationRelationId || catalog == ConstraintRelationId;
        }
        List *versions = catalog == TriggerRelationId ? trigger_versions(oid, SnapshotAny) : NIL;
        auto *trigger = versions ? items<TriggerRow>(versions).back() : nullptr;
        if (!trigger || OidIsValid(trigger->parent) || !belongs_to_guard(*trigger))
            continue;
        if (get_rel_relkind(trigger->relation) != '\0')
            dropped = lappend(dropped, trigger);
        else if (is_ledger_function(trigger->function))
            lost_ledgers = lappend(lost_ledgers, makeString(pstrdup(trigger->label)));
    }
    for (const TriggerRow *trigger : items<TriggerRow>(dropped)) {
        // The ledger's key may also go with the type of the guarded column, and then rightly.
        const Oid ledger = find_ledger(trigger->relation, trigger->label);
        const bool lost_ledger =
            OidIsValid(ledger) ? named_table_part && !OidIsValid(find_ledger_key(ledger))
                               : list_member(lost_ledgers, makeString(pstrdup(trigger->label)));
        check_dropped_trigger(*trigger, list_member_oid(named, trigger->oid), lost_ledger);
    }
    PG_RETURN_VOID();
}

#endif
