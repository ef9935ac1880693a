// Reading the system catalogs. Nothing here opens or locks a user's table unless it says so.
#pragma once

#include "pg/compat.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
}

namespace uuidx::guards {

struct OidKey {
    AttrNumber column;
    Oid value;
};

// Calls visit(tuple, descriptor) for the catalog's rows whose leading index columns are these OIDs.
template <size_t n, typename Visit>
void scan_catalog(Oid catalog, Oid index, const OidKey (&keys)[n], Visit visit,
                  Snapshot snapshot = nullptr) {
    std::array<ScanKeyData, n> scan_keys;
    for (size_t i = 0; i < n; i++)
        ScanKeyInit(&scan_keys[i], keys[i].column, BTEqualStrategyNumber, F_OIDEQ,
                    ObjectIdGetDatum(keys[i].value));
    Relation relation = table_open(catalog, AccessShareLock);
    SysScanDesc scan = systable_beginscan(relation, index, true, snapshot, n, scan_keys.data());
    while (HeapTuple tuple = systable_getnext(scan))
        visit(tuple, RelationGetDescr(relation));
    systable_endscan(scan);
    table_close(relation, AccessShareLock);
}

// Calls visit(dependency) for each object that this one depends on.
template <typename Visit>
void scan_dependencies(Oid catalog, Oid object, Visit visit) {
    scan_catalog(DependRelationId, DependDependerIndexId,
                 {{Anum_pg_depend_classid, catalog}, {Anum_pg_depend_objid, object}},
                 [&](HeapTuple tuple, TupleDesc) {
                     visit(*reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple)));
                 });
}

// Calls visit(dependency) for each object that depends on this one.
template <typename Visit>
void scan_dependents(Oid catalog, Oid object, Visit visit) {
    scan_catalog(DependRelationId, DependReferenceIndexId,
                 {{Anum_pg_depend_refclassid, catalog}, {Anum_pg_depend_refobjid, object}},
                 [&](HeapTuple tuple, TupleDesc) {
                     visit(*reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple)));
                 });
}

// Calls visit(tuple, constraint) for each constraint of the relation.
template <typename Visit>
void scan_constraints(Oid relation, Visit visit) {
    scan_catalog(ConstraintRelationId, ConstraintRelidTypidNameIndexId,
                 {{Anum_pg_constraint_conrelid, relation}}, [&](HeapTuple tuple, TupleDesc) {
                     visit(tuple, *reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple)));
                 });
}

// Walks a list of pointers to T, as cells() does.
template <typename T>
std::span<T *const> items(const List *list) {
    static_assert(sizeof(ListCell) == sizeof(T *));
    return {reinterpret_cast<T *const *>(cells(list).data()), cells(list).size()};
}

// The first T in the list that is wanted, or null.
template <typename T, typename Wanted>
T *first_item(const List *list, Wanted wanted) {
    for (T *item : items<T>(list))
        if (wanted(*item))
            return item;
    return nullptr;
}

// A copy in the current memory context.
template <typename T>
T *allocate(const T &value) {
    return new (palloc(sizeof(T))) T(value);
}

// Whether the function is the one of that name in uuidx_internal.
bool is_internal_function(Oid function, const char *name);

bool depends_on(const ObjectAddress &object, const ObjectAddress &target, DependencyType type);

// A copy of the constraint's row in pg_constraint, or null.
Form_pg_constraint constraint_row(Oid constraint);

// A row of pg_trigger.
struct TriggerRow {
    Oid oid;
    Oid relation;
    Oid parent; // the trigger that this one is a partition's clone of
    Oid function;
    const char *name;
    int16 type;
    char enabled;
    bool has_when;
    const char *label; // its first argument, or null
    const char *form;  // its second argument, or null
    TransactionId xmin;
    CommandId command; // that wrote the row, if this transaction did; else InvalidCommandId

    // Whether it fires in ordinary sessions.
    bool fires() const {
        return enabled == TRIGGER_FIRES_ON_ORIGIN || enabled == TRIGGER_FIRES_ALWAYS;
    }
};

// The relation's triggers in the order of firing, as a list of TriggerRow.
List *triggers_on(Oid relation);

// The versions of one trigger's row that the snapshot sees: at most one, except under SnapshotAny.
List *trigger_versions(Oid trigger, Snapshot snapshot = nullptr);

// The triggers that call this function, or whose WHEN clauses name this table or one of its
// columns, as a list of TriggerRow.
List *triggers_using(Oid catalog, Oid object);

// The trigger's WHEN clause, in which the Vars of NEW have varno 1, or null.
Node *when_clause(Oid trigger);

// expression_tree_walker(), with the same signature on all versions.
bool walk_children(Node *node, bool (*walker)(Node *, void *), void *context);

// The tables that the relation is a partition or a child of.
List *parents_of(Oid relation);

// The relation and its partitions at all levels, as a list of OIDs. Locks each of them.
List *members_of(Oid relation, LOCKMODE lock);

// Those of the members that hold rows. All members are locked.
List *leaves_of(Oid table, LOCKMODE lock = RowExclusiveLock);

// Whether this session has that lock or a stronger one. It must have some lock on the relation.
bool holds_lock(Oid relation, LOCKMODE lock);

} // namespace uuidx::guards
