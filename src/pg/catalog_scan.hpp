// Scanning the system catalogs by an index, and the lists in which callers keep what they find.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_trigger.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
}

namespace uuidx {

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

// Calls visit(tuple, descriptor, trigger) for each trigger on the relation, in the order of firing.
template <typename Visit>
void scan_triggers(Oid relation, Visit visit) {
    scan_catalog(TriggerRelationId, TriggerRelidNameIndexId, {{Anum_pg_trigger_tgrelid, relation}},
                 [&](HeapTuple tuple, TupleDesc descriptor) {
                     visit(tuple, descriptor, *reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple)));
                 });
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

} // namespace uuidx
