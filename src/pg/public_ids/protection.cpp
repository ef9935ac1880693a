// What keeps a key's secret from being lost or shown by an ordinary command.
//
// Three things protect a key. Its trigger refuses UPDATE, DELETE and TRUNCATE. Its row security
// policies refuse every reader but the owner. Two event triggers refuse the DDL that would destroy
// the secret or remove the other two. They look only at the tables that a command names, and pass
// over an ordinary table after one lookup in the catalog cache.
//
// All this guards against the slips of an owner and of the owner's tools, not against an owner who
// means to lose the secret. So the event triggers look names up without a lock, and trust
// is_restoring(). The checks against other roles do neither.
#include "pg/compat.hpp"

#include "pg/catalog_scan.hpp"
#include "pg/owner.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"
#include "pg/public_ids/key_table.hpp"
#include "pg/restoring.hpp"

extern "C" {
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/policy.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

using namespace uuidx;

namespace {

bool is_our_policy(std::string_view name) {
    return name == "uuidx_hide_key" || name == "uuidx_restrict_key";
}

[[noreturn]] void refuse(const char *action, Oid key) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("cannot %s key \"%s\"", action, get_rel_name(key)),
            errdetail("Public ids lead to their rows only while its secret is kept."),
            errhint("Its owner can remove it with uuidx_drop_key(). To keep migration tools away "
                    "from it, move it to a schema that is not on their search path."));
}

// Citus drops and truncates the copies of a key on other nodes through sessions of its own, after
// the node that the user talks to has allowed the command.
bool may_remove_secret() {
    return is_dropping_key() || citus::is_internal_session();
}

Oid table_named(const RangeVar *name) {
    return RangeVarGetRelid(name, NoLock, true);
}

bool is_key(Oid table) {
    return key_trigger_name(table) != nullptr;
}

bool is_key_trigger(Oid table, const char *name) {
    const char *trigger = key_trigger_name(table);
    return trigger && strcmp(trigger, name) == 0;
}

void check_policy_change(Oid table, const char *policy) {
    if (is_our_policy(policy) && is_key(table))
        refuse("unprotect", table);
}

// CREATE TABLE AS copies a column without its NOT NULL, so an owner's copy of a secret differs.
bool is_shaped_like_key(Oid table) {
    return has_secret_column(table) &&
           reinterpret_cast<Form_pg_attribute>(
               GETSTRUCT(SearchSysCacheCopyAttName(table, secret_column)))
               ->attnotnull;
}

// The first table that has a key's column and passes the test, or InvalidOid.
template <typename Test>
Oid find_table_with_secret(Test test) {
    Oid found = InvalidOid;
    scan_dependents(TypeRelationId, secret_type(), [&](const FormData_pg_depend &user) {
        if (!OidIsValid(found) && user.classid == RelationRelationId &&
            has_secret_column(user.objid) && test(user.objid))
            found = user.objid;
    });
    return found;
}

void check_drop(const DropStmt &statement) {
    // A restore with --clean drops what it is about to create, and never says CASCADE.
    if (is_restoring() && statement.behavior != DROP_CASCADE)
        return;
    for (const ListCell &object : cells(statement.objects)) {
        List *name = static_cast<List *>(object.ptr_value);
        if (statement.removeType == OBJECT_TABLE) {
            if (const Oid table = table_named(makeRangeVarFromNameList(name)); is_key(table))
                refuse("drop", table);
            continue;
        }

        List *table_name = list_delete_last(list_copy(name));
        const Oid table = table_named(makeRangeVarFromNameList(table_name));
        if (statement.removeType == OBJECT_POLICY)
            check_policy_change(table, strVal(llast(name)));
        else if (is_key_trigger(table, strVal(llast(name))))
            refuse("unprotect", table);
    }
}

void check_drop_owned(const DropOwnedStmt &statement) {
    if (statement.behavior == DROP_CASCADE)
        return;
    for (const ListCell &role : cells(statement.roles)) {
        const Oid owner = get_rolespec_oid(static_cast<RoleSpec *>(role.ptr_value), false);
        if (const Oid key = find_table_with_secret(
                [owner](Oid table) { return owner_of(table) == owner && is_key(table); }))
            refuse("drop", key);
    }
}

// What the part of ALTER TABLE would do to a key, or null if it is harmless.
const char *harm_of(const AlterTableCmd &command) {
    switch (command.subtype) {
    case AT_DropColumn:
    case AT_AlterColumnType:
        return strcmp(command.name, secret_column) == 0 ? "change" : nullptr;
    case AT_DisableRowSecurity:
    case AT_SetUnLogged: // a crash would empty it
    case AT_AddInherit:  // DELETE on the parent would not fire the key's trigger
    case AT_AddOf:       // DROP TYPE would take it along
        return "unprotect";
    default:
        return nullptr;
    }
}

void check_alter_table(const AlterTableStmt &statement) {
    for (const ListCell &cell : cells(statement.cmds)) {
        const auto &command = *static_cast<AlterTableCmd *>(cell.ptr_value);
        const bool attaches = command.subtype == AT_AttachPartition;
        const char *harm = attaches ? "unprotect" : harm_of(command);
        if (harm == nullptr)
            continue;
        const Oid table =
            table_named(attaches ? castNode(PartitionCmd, command.def)->name : statement.relation);
        if (is_key(table))
            refuse(harm, table);
    }
}

void check_alter_policy(const AlterPolicyStmt &statement) {
    check_policy_change(table_named(statement.table), statement.policy_name);
}

void check_rename(const RenameStmt &statement) {
    if (statement.renameType == OBJECT_POLICY)
        check_policy_change(table_named(statement.relation), statement.subname);
    else if (statement.renameType == OBJECT_COLUMN && strcmp(statement.subname, secret_column) == 0)
        if (const Oid table = table_named(statement.relation); is_key(table))
            refuse("unprotect", table);
}

void check_replace_trigger(const CreateTrigStmt &statement) {
    if (!statement.replace)
        return;
    const Oid table = table_named(statement.relation);
    if (is_key_trigger(table, statement.trigname))
        refuse("unprotect", table);
}

void refuse_harm(Node *statement) {
    if (IsA(statement, DropStmt))
        check_drop(*castNode(DropStmt, statement));
    else if (IsA(statement, DropOwnedStmt))
        check_drop_owned(*castNode(DropOwnedStmt, statement));
    else if (IsA(statement, AlterTableStmt))
        check_alter_table(*castNode(AlterTableStmt, statement));
    else if (IsA(statement, AlterPolicyStmt))
        check_alter_policy(*castNode(AlterPolicyStmt, statement));
    else if (IsA(statement, RenameStmt))
        check_rename(*castNode(RenameStmt, statement));
    else if (IsA(statement, CreateTrigStmt))
        check_replace_trigger(*castNode(CreateTrigStmt, statement));
}

// Drops the table's policy or trigger of that name, if it has one.
void drop_part(const RangeVar *table_name, Oid catalog, Oid (*find)(Oid, const char *, bool),
               const char *name) {
    const Oid table = table_named(table_name);
    if (!has_secret_column(table) || !caller_owns(table))
        return;
    LockRelationOid(table, AccessExclusiveLock);
    const ObjectAddress part{catalog, find(table, name, true), 0};
    if (OidIsValid(part.objectId))
        performDeletion(&part, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
}

// A restore is about to create a policy or the trigger, but protect_new_table() gave the key those
// at its CREATE TABLE. Drop ours, so that the restore's command succeeds.
void drop_what_restore_creates(Node *statement) {
    if (IsA(statement, CreatePolicyStmt)) {
        const auto &policy = *castNode(CreatePolicyStmt, statement);
        if (is_our_policy(policy.policy_name))
            drop_part(policy.table, PolicyRelationId, get_relation_policy_oid, policy.policy_name);
    } else if (IsA(statement, CreateTrigStmt)) {
        const auto &trigger = *castNode(CreateTrigStmt, statement);
        if (strcmp(NameListToString(trigger.funcname), "uuidx_internal.guard_key") == 0)
            drop_part(trigger.relation, TriggerRelationId, get_trigger_oid, trigger.trigname);
    }
}

void call_protect_key(Oid table, bool add_trigger = false) {
    SPI_connect();
    SPI_execute(psprintf("SELECT uuidx_internal.protect_key('%u'::pg_catalog.regclass, %s)", table,
                         add_trigger ? "true" : "false"),
                false, 0);
    SPI_finish();
}

// Protects a key as soon as a restore creates its table. The restore itself would load the secret
// long before it enables row security, and with --table it would create neither the policies nor
// the trigger.
void protect_new_table(const RangeVar *name) {
    const Oid table = get_relname_relid(name->relname, RangeVarGetCreationNamespace(name));
    if (is_shaped_like_key(table) && caller_owns(table))
        call_protect_key(table, is_restoring());
}

// Anyone with the privilege may truncate an empty key, as a subscriber must in order to follow a
// publisher whose secret was replaced. Citus truncates a key's shards apart from the key itself, so
// a key on Citus never counts as empty.
bool may_truncate(Oid table) {
    return (may_remove_secret() && caller_owns(table)) ||
           (!citus::is_distributed(table) && is_empty_key(table).value_or(false));
}

// The TRIGGER privilege would let its holder replace the key's trigger, or add one that sees the
// secret when the key is filled. The table's name could mean another table by now, so ask which one
// the command changed.
void require_owner_of_new_trigger() {
    if (!OidIsValid(find_table_with_secret([](Oid) { return true; })))
        return;
    SPI_connect();
    SPI_execute("SELECT t.tgrelid FROM pg_catalog.pg_event_trigger_ddl_commands() AS c "
                "JOIN pg_catalog.pg_trigger AS t ON t.oid OPERATOR(pg_catalog.=) c.objid",
                false, 0);
    for (HeapTuple row : std::span(SPI_tuptable->vals, SPI_processed)) {
        bool is_null;
        const Oid table = DatumGetObjectId(SPI_getbinval(row, SPI_tuptable->tupdesc, 1, &is_null));
        if (has_secret_column(table) && !caller_owns(table))
            aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE, get_rel_name(table));
    }
    SPI_finish();
}

Node *statement_of(FunctionCallInfo fcinfo) {
    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("function was not called by event trigger manager"));
    return reinterpret_cast<EventTriggerData *>(fcinfo->context)->parsetree;
}

} // namespace

SQL_FUNCTION(uuidx_keys_before_ddl) {
    Node *statement = statement_of(fcinfo);
    if (!may_remove_secret())
        refuse_harm(statement);
    drop_what_restore_creates(statement);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_keys_after_ddl) {
    Node *statement = statement_of(fcinfo);
    if (IsA(statement, CreateTrigStmt)) {
        require_owner_of_new_trigger();
    } else if (IsA(statement, CreateStmt)) {
        protect_new_table(castNode(CreateStmt, statement)->relation);
    } else if (IsA(statement, AlterTableStmt)) {
        // Tools disable the triggers of all tables at once. That must not fail, so undo it instead.
        const Oid table = table_named(castNode(AlterTableStmt, statement)->relation);
        if (is_key(table) && caller_owns(table))
            call_protect_key(table);
    }
    PG_RETURN_VOID();
}

// Row security does not stop TRUNCATE, nor the owner's slip. The owner may fill an empty key, as a
// restore does; the primary key refuses a second row.
SQL_FUNCTION(uuidx_guard_key) {
    if (!CALLED_AS_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("function \"guard_key\" was not called by trigger manager"));
    const auto *trigger = reinterpret_cast<TriggerData *>(fcinfo->context);
    const Oid table = RelationGetRelid(trigger->tg_relation);
    if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
        yugabyte::refuse_unsafe_writes("an insert into a key");
    else if (!TRIGGER_FIRED_BY_TRUNCATE(trigger->tg_event) || !may_truncate(table))
        refuse("change", table);

    // Should the change roll back, this makes the session forget the secret.
    CacheInvalidateRelcache(trigger->tg_relation);
    return Datum{0};
}

// The condition of a key's policies. It raises an error, because with a false condition pg_dump
// --enable-row-security would write an empty key.
SQL_FUNCTION(uuidx_refuse_to_show_key) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied to read the secret of a key"),
            errhint("Read or dump a key as its owner, a superuser or a role with BYPASSRLS."));
}
