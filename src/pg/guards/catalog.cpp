#include "pg/guards/catalog.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "rewrite/rewriteManip.h"
#include "storage/lmgr.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

TriggerRow *read_trigger(HeapTuple tuple, TupleDesc descriptor) {
    const auto &trigger = *reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple));
    bool is_null;
    // The arguments follow one another, each with a zero byte at its end.
    const char *first = VARDATA(
        DatumGetByteaPCopy(heap_getattr(tuple, Anum_pg_trigger_tgargs, descriptor, &is_null)));
    const TransactionId xmin = HeapTupleHeaderGetXmin(tuple->t_data);
    return allocate(TriggerRow{
        .oid = trigger.oid,
        .relation = trigger.tgrelid,
        .parent = trigger.tgparentid,
        .function = trigger.tgfoid,
        .name = pstrdup(NameStr(trigger.tgname)),
        .type = trigger.tgtype,
        .enabled = trigger.tgenabled,
        .has_when = !heap_attisnull(tuple, Anum_pg_trigger_tgqual, descriptor),
        .label = trigger.tgnargs > 0 ? first : nullptr,
        .form = trigger.tgnargs > 1 ? first + strlen(first) + 1 : nullptr,
        .xmin = xmin,
        .command = TransactionIdIsCurrentTransactionId(xmin) ? HeapTupleHeaderGetCmin(tuple->t_data)
                                                             : InvalidCommandId,
    });
}

} // namespace

bool is_internal_function(Oid function, const char *name) {
    const char *found = get_func_name(function);
    return found && strcmp(found, name) == 0 &&
           get_func_namespace(function) == get_namespace_oid("uuidx_internal", true);
}

bool depends_on(const ObjectAddress &object, const ObjectAddress &target, DependencyType type) {
    bool found = false;
    scan_dependencies(object.classId, object.objectId, [&](const FormData_pg_depend &depend) {
        found |= depend.refclassid == target.classId && depend.refobjid == target.objectId &&
                 depend.refobjsubid == target.objectSubId && depend.deptype == type;
    });
    return found;
}

Form_pg_constraint constraint_row(Oid constraint) {
    HeapTuple tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(constraint));
    return tuple ? reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple)) : nullptr;
}

List *triggers_on(Oid relation) {
    List *triggers = NIL;
    scan_triggers(relation, [&](HeapTuple tuple, TupleDesc descriptor, auto &) {
        triggers = lappend(triggers, read_trigger(tuple, descriptor));
    });
    return triggers;
}

List *trigger_versions(Oid trigger, Snapshot snapshot) {
    List *versions = NIL;
    scan_catalog(
        TriggerRelationId, TriggerOidIndexId, {{Anum_pg_trigger_oid, trigger}},
        [&](HeapTuple tuple, TupleDesc descriptor) {
            versions = lappend(versions, read_trigger(tuple, descriptor));
        },
        snapshot);
    return versions;
}

List *triggers_using(Oid catalog, Oid object) {
    List *triggers = NIL;
    scan_dependents(catalog, object, [&](const FormData_pg_depend &dependency) {
        if (dependency.classid == TriggerRelationId && dependency.deptype == DEPENDENCY_NORMAL)
            triggers = lappend_oid(triggers, dependency.objid);
    });
    list_sort(triggers, list_oid_cmp);
    list_deduplicate_oid(triggers);

    List *rows = NIL;
    for (const ListCell &trigger : cells(triggers))
        rows = list_concat(rows, trigger_versions(trigger.oid_value));
    return rows;
}

Node *when_clause(Oid trigger) {
    Node *when = nullptr;
    scan_catalog(TriggerRelationId, TriggerOidIndexId, {{Anum_pg_trigger_oid, trigger}},
                 [&](HeapTuple tuple, TupleDesc descriptor) {
                     bool is_null;
                     const Datum source =
                         heap_getattr(tuple, Anum_pg_trigger_tgqual, descriptor, &is_null);
                     if (!is_null)
                         when = static_cast<Node *>(stringToNode(TextDatumGetCString(source)));
                 });
    ChangeVarNodes(when, PRS2_NEW_VARNO, 1, 0);
    return when;
}

List *parents_of(Oid relation) {
    List *parents = NIL;
    scan_catalog(InheritsRelationId, InheritsRelidSeqnoIndexId,
                 {{Anum_pg_inherits_inhrelid, relation}}, [&](HeapTuple tuple, TupleDesc) {
                     parents = lappend_oid(
                         parents, reinterpret_cast<Form_pg_inherits>(GETSTRUCT(tuple))->inhparent);
                 });
    return parents;
}

Oid newest_partition(Oid table) {
    Oid newest = InvalidOid;
    CommandId attached_by = FirstCommandId;
    scan_catalog(
        InheritsRelationId, InheritsParentIndexId, {{Anum_pg_inherits_inhparent, table}},
        [&](HeapTuple tuple, TupleDesc) {
            if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data)) &&
                HeapTupleHeaderGetCmin(tuple->t_data) >= attached_by) {
                attached_by = HeapTupleHeaderGetCmin(tuple->t_data);
                newest = reinterpret_cast<Form_pg_inherits>(GETSTRUCT(tuple))->inhrelid;
            }
        });
    return newest;
}

List *members_of(Oid relation, LOCKMODE lock) {
    if (lock != NoLock)
        LockRelationOid(relation, lock);
    return get_rel_relkind(relation) == RELKIND_PARTITIONED_TABLE
               ? find_all_inheritors(relation, lock, nullptr)
               : list_make1_oid(relation);
}

List *leaves_of(Oid table, LOCKMODE lock) {
    List *leaves = NIL;
    for (const ListCell &member : cells(members_of(table, lock)))
        if (get_rel_relkind(member.oid_value) == RELKIND_RELATION)
            leaves = lappend_oid(leaves, member.oid_value);
    return leaves;
}

} // namespace uuidx::guards
