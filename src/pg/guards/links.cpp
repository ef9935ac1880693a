#include "pg/guards/links.hpp"

#include "pg/foreign_keys/ddl.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/own_ddl.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "storage/lmgr.h"
}

namespace uuidx::guards {

void record_dependency(const ObjectAddress &object, const ObjectAddress &target,
                       DependencyType type) {
#ifndef UUIDX_YUGABYTE
    recordDependencyOn(&object, &target, type);
#endif
}

void delete_dependency(const ObjectAddress &object, const ObjectAddress &target,
                       DependencyType type) {
#ifndef UUIDX_YUGABYTE
    deleteDependencyRecordsForSpecific(object.classId, object.objectId, type, target.classId,
                                       target.objectId);
#endif
}

void ensure_dependency(const ObjectAddress &object, const ObjectAddress &target,
                       DependencyType type) {
    if (!depends_on(object, target, type))
        record_dependency(object, target, type);
}

void link_guard(const Guard &guard) {
#ifndef UUIDX_YUGABYTE
    const Oid index = subject_index(guard);
    const ObjectAddress subject = OidIsValid(index)
                                      ? ObjectAddress{RelationRelationId, index, 0}
                                      : ObjectAddress{RelationRelationId, guard.table,
                                                      linitial_node(Var, guard.subjects)->varattno};
    ensure_dependency({RelationRelationId, guard.ledger, 0}, {RelationRelationId, guard.table, 0},
                      DEPENDENCY_AUTO);
    for (const TriggerRow *row : items<TriggerRow>(triggers_of(guard, guard.table))) {
        const ObjectAddress trigger{TriggerRelationId, row->oid, 0};
        ensure_dependency(trigger, subject, DEPENDENCY_AUTO);
        const ObjectAddress key{ConstraintRelationId, guard.shape.constraint, 0};
        if (row->type == defining_type && !depends_on(trigger, key, DEPENDENCY_NORMAL)) {
            // It may have had another ledger.
            deleteDependencyRecordsForClass(TriggerRelationId, row->oid, ConstraintRelationId,
                                            DEPENDENCY_NORMAL);
            record_dependency(trigger, key, DEPENDENCY_NORMAL);
        }
    }
    CommandCounterIncrement();
#endif
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

// pg_upgrade loses the dependencies that link_guard() records. It also loses the one that marks
// them all as recorded, of this very function on the schema, so one probe tells.
SQL_FUNCTION(uuidx_before_ddl) {
    const ObjectAddress marker{ProcedureRelationId, fcinfo->flinfo->fn_oid, 0};
    const ObjectAddress schema{NamespaceRelationId, get_func_namespace(marker.objectId), 0};
    if (is_own_ddl() || XactReadOnly || depends_on(marker, schema, DEPENDENCY_AUTO))
        PG_RETURN_VOID();

    bool all_linked = true;
    for (const Guard *guard : items<Guard>(all_guards())) {
        if (!guard->is_at_work())
            continue;
        if (ConditionalLockRelationOid(guard->table, AccessShareLock) &&
            guard_on(guard->table, *guard)) {
            link_guard(*guard);
            foreign_keys::link_keys_to(guard->table);
        } else {
            all_linked = false;
        }
    }
    if (all_linked)
        record_dependency(marker, schema, DEPENDENCY_AUTO);
    PG_RETURN_VOID();
}
