// The event trigger for the start of a command. It deals with the commands for which the end would
// be too late.
#include "pg/foreign_keys/checks.hpp"
#include "pg/foreign_keys/parts.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "catalog/pg_namespace.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/syscache.h"
}

namespace uuidx::foreign_keys {
namespace {

// DETACH CONCURRENTLY commits half-way, and from then on the partition's rows are not the table's.
// So it has to be checked at its start.
void before_alter_table(const AlterTableStmt &statement) {
    const auto *command = static_cast<AlterTableCmd *>(linitial(statement.cmds));
    if (command->subtype != AT_DetachPartition || !castNode(PartitionCmd, command->def)->concurrent)
        return;
    const Oid table =
        RangeVarGetRelidExtended(statement.relation, ShareUpdateExclusiveLock, RVR_MISSING_OK,
                                 RangeVarCallbackOwnsRelation, nullptr);
    const Oid partition =
        RangeVarGetRelid(castNode(PartitionCmd, command->def)->name, NoLock, true);
    if (!OidIsValid(table) || !list_member_oid(guards::parents_of(partition), table))
        return;
    for (const Use *use : items<Use>(keys_to(table))) {
        // This lock conflicts with that of a writer of the child who has found a parent there.
        List *members = members_of(partition, ExclusiveLock);
        // The partition's own rows stop being children, unless it is the child itself.
        List *ignored = list_member_oid(members, use->key->child.table) ? NIL : members;
        refuse_if_referenced(*use->key, members, ignored, "detach", ERRCODE_FOREIGN_KEY_VIOLATION);
    }
}

// The command has yet to check privileges, and a stranger must not get to take locks.
bool may_drop(Oid table) {
    HeapTuple schema =
        SearchSysCacheCopy1(NAMESPACEOID, ObjectIdGetDatum(get_rel_namespace(table)));
    return schema &&
           (caller_owns(table) ||
            has_privs_of_role(GetUserId(),
                              reinterpret_cast<Form_pg_namespace>(GETSTRUCT(schema))->nspowner));
}

List *tables_dropped_by(const DropStmt &statement) {
    List *tables = NIL;
    for (Node *name : items<Node>(statement.objects)) {
        if (statement.removeType == OBJECT_TABLE)
            tables =
                lappend_oid(tables, RangeVarGetRelid(makeRangeVarFromNameList(castNode(List, name)),
                                                     NoLock, true));
        else if (statement.removeType == OBJECT_SCHEMA && statement.behavior == DROP_CASCADE)
            scan_dependents(NamespaceRelationId, get_namespace_oid(strVal(name), true),
                            [&](const FormData_pg_depend &dependency) {
                                if (dependency.classid == RelationRelationId)
                                    tables = lappend_oid(tables, dependency.objid);
                            });
    }
    return tables;
}

// A key depends on each leaf of its parent. This lets go of the leaves that are about to be dropped
// if none of their rows is referenced.
void before_drop(const DropStmt &statement) {
    List *tables = tables_dropped_by(statement);
    if (std::none_of(cells(tables).begin(), cells(tables).end(), [](const ListCell &table) {
            return get_rel_relispartition(table.oid_value) && keys_to(table.oid_value);
        }))
        return;

    List *dropped = NIL;
    for (const ListCell &table : cells(tables)) {
        if (!may_drop(table.oid_value))
            continue;
        // As DROP does: the table that it is a partition of comes first.
        if (get_rel_relispartition(table.oid_value))
            LockRelationOid(get_partition_parent(table.oid_value, true), AccessExclusiveLock);
        dropped = list_concat_unique_oid(dropped, members_of(table.oid_value, AccessExclusiveLock));
    }
    for (const ListCell &member : cells(dropped))
        for (const Use *use : items<Use>(keys_to(member.oid_value))) {
            const ForeignKey &key = *use->key;
            if (list_member_oid(dropped, key.parent.table) ||
                list_member_oid(dropped, key.child.table))
                continue;
            List *leaf = list_make1_oid(member.oid_value);
            refuse_if_referenced(key, leaf, dropped, "drop", ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST);
            unlink_leaves(key, leaf);
        }
}

// The dump of one partition attaches it, which gives it its parts, and then creates those again.
void before_create_trigger(CreateTrigStmt *statement) {
    const char *function = psprintf("uuidx_internal.%s", parent_function);
    if (!statement->row && strcmp(NameListToString(statement->funcname), function) == 0)
        statement->replace = true;
}

} // namespace
} // namespace uuidx::foreign_keys

using namespace uuidx;
using namespace uuidx::foreign_keys;

SQL_FUNCTION(uuidx_before_foreign_key_ddl) {
    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        elog(ERROR, "not called as an event trigger");
    Node *statement = reinterpret_cast<EventTriggerData *>(fcinfo->context)->parsetree;
    if (IsA(statement, DropStmt))
        before_drop(*castNode(DropStmt, statement));
    else if (IsA(statement, AlterTableStmt))
        before_alter_table(*castNode(AlterTableStmt, statement));
    else if (IsA(statement, CreateTrigStmt))
        before_create_trigger(castNode(CreateTrigStmt, statement));
    PG_RETURN_VOID();
}
