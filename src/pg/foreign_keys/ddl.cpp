#include "pg/foreign_keys/ddl.hpp"

#include "pg/foreign_keys/checks.hpp"
#include "pg/foreign_keys/children.hpp"
#include "pg/foreign_keys/parts.hpp"
#include "pg/guards/preconditions.hpp"
#include "pg/restoring.hpp"

extern "C" {
#include "catalog/indexing.h"
#include "catalog/partition.h"
#include "catalog/pg_event_trigger.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/syscache.h"
}

namespace uuidx::foreign_keys {
namespace {

// Our event trigger is written in C, so each command that fires it loads the library. It stays
// disabled in a database that has never had a foreign key.
void enable_event_trigger() {
#ifndef UUIDX_YUGABYTE
    const char *name = "uuidx_foreign_keys";
    const auto if_disabled = [&](auto work) {
        HeapTuple tuple = SearchSysCacheCopy1(EVENTTRIGGERNAME, CStringGetDatum(name));
        auto *row = tuple ? reinterpret_cast<Form_pg_event_trigger>(GETSTRUCT(tuple)) : nullptr;
        if (row && row->evtenabled != TRIGGER_FIRES_ALWAYS)
            work(tuple, row);
    };
    // Another session may be enabling it too, so look again once we have the lock.
    if_disabled([](HeapTuple, auto *row) {
        LockDatabaseObject(EventTriggerRelationId, row->oid, 0, ExclusiveLock);
    });
    if_disabled([](HeapTuple tuple, auto *row) {
        row->evtenabled = TRIGGER_FIRES_ALWAYS;
        Relation catalog = table_open(EventTriggerRelationId, RowExclusiveLock);
        CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
        table_close(catalog, RowExclusiveLock);
        CommandCounterIncrement();
    });
#endif
}

// Checks a definition that a dump has restored, or that someone has written by hand.
void accept_definition(Oid child, const char *name) {
    const ForeignKey *key = key_named(child, name);
    if (!key)
        ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                errmsg("trigger \"%s\" does not define a foreign key", name),
                errhint("Use uuidx_add_foreign_key."));
    guards::refuse_citus_at_commit(child, keys_from);
    check_columns(key->child, key->parent, key->on_delete);
    // This also waits for another worker of a parallel restore that is adding a part.
    members_of(key->parent.table, ShareRowExclusiveLock);
    CacheInvalidateRelcacheByRelid(key->parent.table);
    CommandCounterIncrement();
    if (!has_all_parts(*key))
        ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("foreign key \"%s\" is not in force until table \"%s\" has its triggers too",
                       name, get_rel_name(key->parent.table)),
                errhint("After the restore, see the view uuidx_internal.foreign_keys."));
}

void after_create_trigger(Oid relation, const CreateTrigStmt &statement) {
    for (const TriggerRow *trigger : items<TriggerRow>(guards::triggers_on(relation)))
        if (is_definition(*trigger) && strcmp(trigger->name, statement.trigname) == 0)
            accept_definition(relation, trigger->name);
    for (const Use *use : items<Use>(list_concat_copy(keys_from(relation), keys_to(relation)))) {
        if (statement.replace && is_linked(*use->key) && !has_all_parts(*use->key))
            ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                    errmsg("cannot replace trigger \"%s\", which foreign key \"%s\" needs",
                           statement.trigname, use->key->name));
        complete(*use->key);
    }
}

// Gives a new partition of a parent, and its own partitions, their parts and links.
void after_new_partition(Oid table, Oid partition) {
    for (const Use *use : items<Use>(keys_to(table))) {
        List *members = members_of(partition, NoLock);
        check_parent_members(members, use->key->child.table);
        add_leaf_parts(members);
        if (lock_child(*use->key) && is_linked(*use->key))
            link_leaves(*use->key, members);
    }
}

// Whether this transaction has enabled a trigger of a foreign key on the relation or a partition.
bool has_enabled_trigger(Oid relation) {
    for (const ListCell &member : cells(members_of(relation, NoLock)))
        for (const TriggerRow *trigger : items<TriggerRow>(guards::triggers_on(member.oid_value)))
            if (trigger->command != InvalidCommandId && trigger->fires() &&
                is_key_trigger(*trigger))
                return true;
    return false;
}

// Whether the key is or has been in force. Any other key will have all its rows checked by
// complete().
bool has_begun(const ForeignKey &key) {
    return is_linked(key) || is_whole(key);
}

// Checks the rows of `changed`, which is the table or a partition of it, against the table's keys.
void check_as_child(Oid table, Oid changed) {
    for (const Use *use : items<Use>(keys_from(table)))
        if (has_begun(*use->key))
            check_rows(*use->key, changed);
}

// Checks the keys of which the relation is a child, and those of which it is a parent.
void check_both_ways(Oid relation) {
    check_as_child(relation, relation);
    for (const Use *use : items<Use>(keys_to(relation)))
        if (lock_child(*use->key) && has_begun(*use->key))
            check_rows(*use->key, use->key->child.table);
}

// SET EXPRESSION has also rewritten the table's partitions and inheritance children, which may have
// keys of their own.
void check_recomputed_rows(Oid table) {
    check_both_ways(table);
    for (const ListCell &cell :
         cells(list_delete_first(find_all_inheritors(table, NoLock, nullptr)))) {
        const Oid member = cell.oid_value;
        for (const Use *use : items<Use>(list_concat_copy(keys_from(member), keys_to(member))))
            if (const ForeignKey &key = *use->key;
                (key.child.table == member || key.parent.table == member) && lock_child(key) &&
                has_begun(key))
                check_rows(key, key.child.table);
    }
}

// The detached leaves are those that a key is linked to and that its parent no longer has.
void after_detach(Oid table) {
    List *all_detached = NIL;
    for (const Use *use : items<Use>(keys_to(table))) {
        const ForeignKey &key = *use->key;
        if (!lock_child(key))
            continue;
        List *detached =
            list_difference_oid(linked_leaves(key), members_of(key.parent.table, NoLock));
        refuse_if_referenced(key, detached, NIL, "detach", ERRCODE_FOREIGN_KEY_VIOLATION);
        unlink_leaves(key, detached);
        complete(key);
        all_detached = list_concat_unique_oid(all_detached, detached);
    }
    drop_unused_parts(all_detached);
}

void after_alter_table(Oid relation, const AlterTableCmd &command) {
    switch (command.subtype) {
    case AT_AttachPartition:
        if (keys_to(relation) || keys_from(relation)) {
            const Oid partition = guards::newest_partition(relation);
            after_new_partition(relation, partition);
            check_as_child(relation, partition);
        }
        break;
    case AT_DetachPartition:
    case AT_DetachPartitionFinalize:
        after_detach(relation);
        break;
    case AT_SetUnLogged:
    case AT_SetAccessMethod:
        for (const Use *use : items<Use>(keys_to(relation)))
            check_parent_members(list_make1_oid(relation), use->key->child.table);
        break;
    case AT_EnableTrig:
    case AT_EnableAlwaysTrig:
    case AT_EnableTrigAll:
    case AT_EnableTrigUser:
        // A data-only restore enables each table's triggers before it loads the next, which may be
        // the parent. PostgreSQL's own foreign keys do not check those rows either.
        if (!is_restoring() && has_enabled_trigger(relation))
            check_both_ways(relation);
        break;
    default:
        if (compat::recomputes_column(command.subtype))
            check_recomputed_rows(relation);
    }
}

} // namespace

void after_ddl(Oid relation, Node *statement) {
    if (const guards::Guard *guard = guards::guard_served_by(relation)) {
        // In a parallel restore, the registry's index can be the last thing that a key waits for.
        for (const Use *use : items<Use>(keys_to(guard->table)))
            complete(*use->key);
    } else if (IsA(statement, CreateTrigStmt)) {
        after_create_trigger(relation, *castNode(CreateTrigStmt, statement));
    } else if (IsA(statement, CreateStmt) && get_rel_relispartition(relation)) {
        after_new_partition(get_partition_parent(relation, false), relation);
    } else if (IsA(statement, AlterTableStmt)) {
        for (const AlterTableCmd *command :
             items<AlterTableCmd>(castNode(AlterTableStmt, statement)->cmds))
            after_alter_table(relation, *command);
    }
}

void complete(const ForeignKey &key) {
    if (is_linked(key) || !lock_child(key))
        return;
    // Two workers of a parallel restore must not each take the other's part for missing.
    LockDatabaseObject(TriggerRelationId, key.definition, 0, ExclusiveLock);
    if (!guards::trigger_versions(key.definition) || !is_whole(key) || is_linked(key))
        return;
    check_types(key.child, key.parent);
    check_parent_members(members_of(key.parent.table, ShareRowExclusiveLock), key.child.table);
    check_rows(key, key.child.table);
    link(key);
    enable_event_trigger();
    CacheInvalidateRelcacheByRelid(key.parent.table);
}

void link_keys_to(Oid table) {
    for (const Use *use : items<Use>(keys_to(table)))
        if (!is_linked(*use->key) && lock_child(*use->key) && is_whole(*use->key))
            link(*use->key);
}

void after_guard_drop(Oid table) {
    drop_unused_parts(members_of(table, NoLock));
}

} // namespace uuidx::foreign_keys
