#include "pg/guards/ledger_lookup.hpp"

#include "pg/guards/storage.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/pg_index.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

// The relations other than its own that a constraint mentions.
List *mentioned_by(Oid constraint, Oid relation) {
    List *mentioned = NIL;
    scan_dependencies(ConstraintRelationId, constraint, [&](const FormData_pg_depend &depend) {
        if (depend.refclassid == RelationRelationId && depend.refobjid != relation)
            mentioned = list_append_unique_oid(mentioned, depend.refobjid);
    });
    return mentioned;
}

// Whether the index is one that the direct path can keep up without running anyone's code.
bool is_plain(HeapTuple tuple, const FormData_pg_index &index) {
    HeapTuple relation = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index.indexrelid));
    return (!relation || is_btree(reinterpret_cast<Form_pg_class>(GETSTRUCT(relation))->relam)) &&
           index.indimmediate && !index.indisexclusion &&
           heap_attisnull(tuple, Anum_pg_index_indexprs, nullptr) &&
           heap_attisnull(tuple, Anum_pg_index_indpred, nullptr);
}

// REINDEX CONCURRENTLY gives the ledger a second unique index for a while.
bool read_key(Oid ledger, LedgerShape *shape) {
    bool sound = true;
    scan_catalog(IndexRelationId, IndexIndrelidIndexId, {{Anum_pg_index_indrelid, ledger}},
                 [&](HeapTuple tuple, TupleDesc) {
                     const auto &index = *reinterpret_cast<Form_pg_index>(GETSTRUCT(tuple));
                     sound &= is_plain(tuple, index);
                     if (!index.indisunique)
                         return;
                     const std::span columns(index.indkey.values, index.indnkeyatts);
                     if (shape->key_count == 0) {
                         shape->key_count = index.indnkeyatts;
                         std::copy(columns.begin(), columns.end(), shape->key.begin());
                     }
                     sound &= std::equal(columns.begin(), columns.end(), shape->key.begin(),
                                         shape->key.begin() + shape->key_count);
                 });
    return sound;
}

} // namespace

// Anyone can make a table that mentions ours, so a ledger that is not linked yet is believed only
// if it has the same owner.
Oid find_ledger(Oid table, const char *label) {
    Oid linked = InvalidOid, unlinked = InvalidOid;
    scan_dependents(RelationRelationId, table, [&](const FormData_pg_depend &depend) {
        const Form_pg_constraint check =
            depend.classid == ConstraintRelationId && depend.refobjsubid == 0
                ? constraint_row(depend.objid)
                : nullptr;
        if (!check || check->contype != CONSTRAINT_CHECK || check->conrelid == table ||
            strcmp(NameStr(check->conname), label) != 0 ||
            list_length(mentioned_by(check->oid, check->conrelid)) != 1 ||
            get_rel_relkind(check->conrelid) != RELKIND_RELATION ||
            get_rel_relispartition(check->conrelid))
            return;
        const Oid ledger = check->conrelid;
        if (depends_on({RelationRelationId, ledger, 0}, {RelationRelationId, table, 0},
                       DEPENDENCY_AUTO))
            linked = ledger;
        else if (owner_of(ledger) == owner_of(table) &&
                 (!OidIsValid(unlinked) || ledger < unlinked))
            unlinked = ledger;
    });
    return OidIsValid(linked) ? linked : unlinked;
}

const char *ledger_label(Oid relation) {
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(relation)))
        if (is_ledger_function(trigger->function))
            return trigger->label;
    return nullptr;
}

Oid find_ledger_key(Oid ledger) {
    Oid key = InvalidOid;
    scan_constraints(ledger, [&](HeapTuple, const FormData_pg_constraint &constraint) {
        if (constraint.contype == CONSTRAINT_PRIMARY || constraint.contype == CONSTRAINT_UNIQUE)
            key = constraint.oid;
    });
    return key;
}

List *guards_named_by(Oid relation) {
    List *guards = NIL;
    scan_constraints(relation, [&](HeapTuple, const FormData_pg_constraint &constraint) {
        if (constraint.contype != CONSTRAINT_CHECK)
            return;
        for (const ListCell &table : cells(mentioned_by(constraint.oid, relation)))
            if (const Guard *guard = find_guard(table.oid_value, NameStr(constraint.conname)))
                guards = lappend(guards, const_cast<Guard *>(guard));
    });
    return guards;
}

bool is_copy_of_ledger(Oid relation, const Guard &guard) {
    return list_member_oid(
        mentioned_by(get_relation_constraint_oid(relation, guard.label, false), relation),
        guard.ledger);
}

// Such a trigger would miss our writes: pg_repack copies a table with the help of one. And it would
// run the owner's code as whoever rebuilds the guard.
const char *check_ledger_triggers(Oid ledger) {
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(ledger)))
        if (!is_ledger_function(trigger->function) || trigger->has_when)
            return "has a trigger or a foreign key that uuidx did not make";
    return nullptr;
}

const char *check_ledger(const Guard &guard, LedgerShape *shape) {
    const LedgerLayout layout = guard.kind->layout(guard);
    if (!OidIsValid(guard.ledger))
        return "is missing";
    if (get_rel_persistence(guard.ledger) == RELPERSISTENCE_UNLOGGED)
        return "is unlogged, so a crash would empty it";
    if (const char *problem = check_ledger_triggers(guard.ledger))
        return problem;
    if (!read_key(guard.ledger, shape))
        return "has an index that uuidx cannot keep up";

    const auto has = [&](AttrNumber column, int position) {
        return get_atttype(guard.ledger, column) == layout.column(position).type;
    };
    shape->value = AttrNumber(layout.value + 1);
    bool fits = layout.columns && shape->key_count == list_length(layout.key) &&
                has(shape->value, layout.value);
    for (int i = 0; fits && i < shape->key_count; i++)
        fits = shape->key[i] != shape->value && has(shape->key[i], list_nth_int(layout.key, i));
    return fits ? nullptr : "does not have the columns that the guard needs";
}

void report_unusable_ledger(const Guard &guard, const char *problem) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("cannot build guard \"%s\" on table \"%s\"", guard.label, get_rel_name(guard.table)),
        errdetail("Its %s %s.", guard.kind->ledger, problem),
        errhint("Undo that, or drop the guard and add it again."));
}

bool is_protected(Oid ledger) {
    return list_length(triggers_on(ledger)) >= 2;
}

} // namespace uuidx::guards
