// The write path: the functions that a foreign key's triggers call.
#include "pg/foreign_keys/checks.hpp"
#include "pg/foreign_keys/children.hpp"
#include "pg/foreign_keys/orphans.hpp"
#include "pg/foreign_keys/parents.hpp"
#include "pg/foreign_keys/parts.hpp"
#include "pg/foreign_keys/rows.hpp"
#include "pg/global_unique/notes.hpp"
#include "pg/guards/calls.hpp"
#include "pg/restoring.hpp"

extern "C" {
#include "utils/datum.h"
}

namespace uuidx::foreign_keys {
namespace {

// Whether there is something to enforce. A key that a restore has yet to complete checks all rows
// when it is complete. Any other key that is not whole is an error.
bool is_in_force(const ForeignKey &key) {
    refuse_yugabyte();
    if (is_whole(key))
        return true;
    if (is_restoring() && !is_linked(key))
        return false;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("foreign key \"%s\" of table \"%s\" is incomplete", key.name,
                   get_rel_name(key.child.table)),
            errhint("The view uuidx_internal.foreign_keys says why, and how to repair it."));
}

const TriggerData &trigger_data(FunctionCallInfo fcinfo) {
    const auto *data = reinterpret_cast<TriggerData *>(fcinfo->context);
    if (!CALLED_AS_TRIGGER(fcinfo) ||
        !(TRIGGER_FIRED_BY_TRUNCATE(data->tg_event) ||
          (TRIGGER_FIRED_AFTER(data->tg_event) && TRIGGER_FIRED_FOR_ROW(data->tg_event))))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("function \"%s\" is only for the triggers that uuidx_add_foreign_key makes",
                       get_func_name(fcinfo->flinfo->fn_oid)));
    return *data;
}

bool has_changed(const TriggerData &update, AttrNumber column) {
    bool old_is_null;
    bool new_is_null;
    const Datum old_value = slot_getattr(update.tg_trigslot, column, &old_is_null);
    const Datum new_value = slot_getattr(update.tg_newslot, column, &new_is_null);
    if (old_is_null || new_is_null)
        return old_is_null != new_is_null;
    const Form_pg_attribute layout = TupleDescAttr(update.tg_relation->rd_att, column - 1);
    return !datum_image_eq(old_value, new_value, layout->attbyval, layout->attlen);
}

// Raises an error unless the row that has been written has a parent, which it locks.
void require_parent(const Use &use, Relation leaf, TupleTableSlot *written) {
    const ForeignKey &key = *use.key;
    const std::optional<Datum> value = current_value(leaf, written, use.column);
    if (!value || !is_in_force(key))
        return;
    guards::claim_pending();
    const std::optional<Datum> id = convert(*value, key.child, key.parent);
    if (!id || !lock_parent(key, *id))
        report_missing_parent(key, RelationGetRelid(leaf), *value);
}

// An id may leave a row if nothing references it, or if another row has it when the statement ends.
// That other row is usually the same one, in its new partition.
void release_id(const ForeignKey &key, Relation leaf, Datum id) {
    guards::claim_pending();
    CommandCounterIncrement();
    PushActiveSnapshot(GetTransactionSnapshot());
    const bool is_kept = try_lock_parent(key, id);
    PopActiveSnapshot();
    if (!is_kept && act_on_children(key, OnDelete::no_action, id) && !lock_parent(key, id))
        report_still_referenced(key, RelationGetRelid(leaf), id);
}

void after_parent_change(const Use &use, const TriggerData &data) {
    const ForeignKey &key = *use.key;
    const bool is_update = TRIGGER_FIRED_BY_UPDATE(data.tg_event);
    bool is_null;
    const Datum id = slot_getattr(data.tg_trigslot, use.column, &is_null);
    if (is_null || (is_update && !has_changed(data, use.column)) || !is_in_force(key))
        return;

    // Unless the id is in a unique index, the update has not waited for the writers of new
    // children.
    if (is_update)
        lock_exclusively(data.tg_relation, data.tg_newslot);
    if (is_update || has_moved(data.tg_trigtuple) || key.on_delete == OnDelete::no_action)
        release_id(key, data.tg_relation, id);
    else
        act_on_children(key, key.on_delete, id);
}

// A trigger is not told which other tables TRUNCATE is emptying, but TRUNCATE has locked them all.
// So before the parent's leaf is emptied, this looks for references to it from the child's leaves
// that are not so locked. Afterwards it checks whatever rows are left in the others.
void on_truncate(const ForeignKey &key, const TriggerData &data) {
    const Oid truncated = RelationGetRelid(data.tg_relation);
    const auto refuse = [&] {
        report_referenced_partition(key, truncated, "truncate", ERRCODE_FEATURE_NOT_SUPPORTED);
    };
    if (!lock_child(key))
        return;
    List *locked = NIL;
    for (const ListCell &cell : cells(guards::leaves_of(key.child.table, AccessShareLock)))
        if (compat::holds_lock(cell.oid_value, AccessExclusiveLock))
            locked = lappend_oid(locked, cell.oid_value);
    if (TRIGGER_FIRED_BEFORE(data.tg_event))
        if_referenced(key, truncated, locked, refuse);
    else if (find_orphan(key, locked))
        refuse();
}

} // namespace
} // namespace uuidx::foreign_keys

using namespace uuidx;
using namespace uuidx::foreign_keys;

// Most new rows have a parent that can be locked at once. For those this returns false, so that no
// trigger event is queued, and a large statement takes no more memory than a small one.
SQL_FUNCTION(uuidx_may_lack_parent) {
    const auto *column = static_cast<Var *>(linitial(guards::when_arguments(fcinfo)));
    if (PG_ARGISNULL(1))
        PG_RETURN_BOOL(false);
    for (const Use *use : items<Use>(keys_from(PG_GETARG_OID(0)))) {
        if (!IsA(column, Var) || use->column != column->varattno || !is_in_force(*use->key))
            continue;
        const std::optional<Datum> id =
            convert(PG_GETARG_DATUM(1), use->key->child, use->key->parent);
        if (!id || !try_lock_parent(*use->key, *id))
            PG_RETURN_BOOL(true);
    }
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(uuidx_foreign_key) {
    const TriggerData &data = trigger_data(fcinfo);
    for (const Use *use : items<Use>(keys_from(RelationGetRelid(data.tg_relation)))) {
        // A partition's clone of a trigger has the same name.
        if (TRIGGER_FIRED_BY_INSERT(data.tg_event) &&
            strcmp(use->key->name, data.tg_trigger->tgname) == 0)
            require_parent(*use, data.tg_relation, data.tg_trigslot);
        else if (TRIGGER_FIRED_BY_UPDATE(data.tg_event) && has_changed(data, use->column))
            require_parent(*use, data.tg_relation, data.tg_newslot);
    }
    return Datum(0);
}

SQL_FUNCTION(uuidx_referenced_key) {
    const TriggerData &data = trigger_data(fcinfo);
    if (data.tg_relation->rd_rel->relkind == RELKIND_RELATION &&
        !TRIGGER_FIRED_BY_INSERT(data.tg_event))
        for (const Use *use : items<Use>(keys_to(RelationGetRelid(data.tg_relation)))) {
            if (!TRIGGER_FIRED_BY_TRUNCATE(data.tg_event))
                after_parent_change(*use, data);
            else if (is_in_force(*use->key))
                on_truncate(*use->key, data);
        }
    return Datum(0);
}
