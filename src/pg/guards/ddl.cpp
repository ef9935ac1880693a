// What the event triggers do in a database that has guards.
//
// The commands are not taken apart. A partition that is created or attached, a trigger that is
// restored and one that is enabled again all leave the same trace: a row of pg_trigger that this
// transaction wrote.
#include "pg/compat.hpp"
#include "pg/guards/calls.hpp"
#include "pg/guards/setup.hpp"

extern "C" {
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "tcop/deparse_utility.h"
}

namespace uuidx::guards {
namespace {

// Whether this transaction wrote the trigger's row, and this is the first look at that version.
bool is_news(HeapTuple tuple, Oid trigger) {
    if (!TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data)))
        return false;

    const std::array<uint32, 2> version{trigger, HeapTupleHeaderGetCmin(tuple->t_data)};
    static HTAB *seen;
    static FullTransactionId seen_in;
    if (!FullTransactionIdEquals(seen_in, GetTopFullTransactionId())) {
        HASHCTL control{};
        control.keysize = control.entrysize = sizeof(version);
        control.hcxt = TopTransactionContext;
        seen = hash_create("uuidx triggers", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
        seen_in = GetTopFullTransactionId();
    }
    bool found;
    hash_search(seen, &version, HASH_ENTER, &found);
    return !found;
}

// The labels of the guards whose triggers on the relation are news.
List *labels_with_news(Oid relation) {
    List *labels = NIL;
    scan_guard_triggers(relation, [&](HeapTuple tuple, auto &trigger, const char *label) {
        if (is_news(tuple, trigger.oid))
            labels = list_append_unique(labels, makeString(pstrdup(label)));
    });
    return labels;
}

// Has the chosen triggers fire for logical replication too, which ENABLE TRIGGER ALL undoes.
template <typename Choose>
void fire_always(Oid relation, Choose choose) {
    List *names = NIL;
    scan_triggers(relation, [&](HeapTuple, TupleDesc, auto &trigger) {
        if (trigger.tgenabled != TRIGGER_FIRES_ALWAYS && choose(trigger))
            names = lappend(names, pstrdup(NameStr(trigger.tgname)));
    });
    for (const ListCell &name : cells(names))
        run_ddl(psprintf("ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %s", sql_name(relation),
                         quote_identifier(static_cast<char *>(name.ptr_value))),
                relation);
}

// Checks the rows of a partition whose triggers have just begun to watch it.
void tend_partition(Oid partition, List *caught_up) {
    List *labels = labels_with_news(partition);
    if (!labels)
        return;
    fire_always(partition, [](const FormData_pg_trigger &trigger) {
        return trigger.tgenabled == TRIGGER_FIRES_ON_ORIGIN && kind_of(trigger.tgfoid);
    });
    labels_with_news(partition);

    for (const ListCell &label : cells(labels)) {
        const std::optional<Guard> guard = find_guard(partition, strVal(label.ptr_value));
        if (!guard)
            continue;
        refuse_foreign(*guard->kind, guard->table, partition);
        if (get_rel_relkind(partition) == RELKIND_RELATION && OidIsValid(guard->key) &&
            !list_member_oid(caught_up, guard->ledger) && is_armed(partition, guard->label()))
            guard->kind->catch_up(*guard, partition);
    }
}

void refuse_references_to_ledgers(Oid table) {
    Relation relation = relation_open(table, AccessShareLock);
    List *keys = static_cast<List *>(copyObjectImpl(RelationGetFKeyList(relation)));
    relation_close(relation, NoLock);
    for (const ListCell &key : cells(keys)) {
        const Oid target = static_cast<ForeignKeyCacheInfo *>(key.ptr_value)->confrelid;
        if (const std::optional<Guard> guard = guard_served_by(target))
            ereport(ERROR, errcode(ERRCODE_INVALID_FOREIGN_KEY),
                    errmsg("a foreign key cannot reference \"%s\", the %s of table \"%s\"",
                           get_rel_name(target), guard->kind->ledger, get_rel_name(guard->table)),
                    errdetail("Its rows do not come and go with those of the table."));
    }
}

void refuse_guarded_parents(Oid table) {
    for (const ListCell &parent : cells(parents_of(table)))
        if (get_rel_relkind(parent.oid_value) == RELKIND_RELATION)
            for (const ListCell &guard : cells(guards_on(parent.oid_value)))
                refuse_inheritance(*static_cast<Guard *>(guard.ptr_value)->kind, parent.oid_value);
}

// LIKE copies a ledger's constraint, which would keep the guarded table from being dropped.
void unmark_copy_of_ledger(Oid table) {
    for (const ListCell &cell : cells(guards_named_by(table))) {
        const auto *guard = static_cast<Guard *>(cell.ptr_value);
        if (!list_member_oid(ledgers_mentioning(guard->table), table) && !parents_of(table))
            run_ddl(psprintf("ALTER TABLE %s DROP CONSTRAINT %s", sql_name(table),
                             quote_identifier(guard->label())),
                    table);
    }
}

// The ledger works from anywhere, so it stays behind if one of its names is taken.
void move_ledger(const Guard &guard) {
    const Oid schema = get_rel_namespace(guard.table);
    if (!OidIsValid(guard.key) ||
        OidIsValid(get_relname_relid(get_rel_name(guard.ledger), schema)) ||
        OidIsValid(get_relname_relid(get_constraint_name(guard.key), schema)))
        return;
    run_ddl(psprintf("ALTER TABLE %s SET SCHEMA %s", sql_name(guard.ledger),
                     quote_identifier(get_namespace_name(schema))));
}

// The TRIGGER privilege is not enough to add a guard, to replace one of its triggers, or to put a
// trigger on its ledger, where it would run as the owner.
void check_new_trigger(Oid table, const CreateTrigStmt &statement) {
    if (caller_owns(table))
        return;
    bool has_guard = false;
    scan_guard_triggers(table, [&](HeapTuple, auto &trigger, const char *) {
        has_guard = true;
        if (strcmp(NameStr(trigger.tgname), statement.trigname) == 0)
            require_owner(table);
    });
    if ((has_guard && statement.replace) || guard_served_by(table))
        require_owner(table);
}

// When Citus takes over a table, it creates the triggers again on each shard or on a new table of
// the same name, which it enters into its catalog only afterwards.
List *adopted_tables; // in TopTransactionContext

void at_transaction_end(XactEvent event, void *) {
    List *tables = adopted_tables;
    adopted_tables = NIL;
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
        for (const ListCell &table : cells(tables))
            if (guards_on(table.oid_value))
                refuse_citus(table.oid_value);
}

void refuse_citus_at_commit(Oid table) {
    watch_transactions<at_transaction_end>();
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    adopted_tables = lappend_oid(adopted_tables, table);
    MemoryContextSwitchTo(caller);
}

bool alters_table_by(Node *statement, bool (*wanted)(AlterTableType)) {
    if (IsA(statement, AlterTableStmt))
        for (const ListCell &command : cells(castNode(AlterTableStmt, statement)->cmds))
            if (wanted(castNode(AlterTableCmd, command.ptr_value)->subtype))
                return true;
    return false;
}

void tend_ledger(Guard guard) {
    // A data-only restore disables the triggers, and would load rows of another database.
    fire_always(guard.ledger, [](auto &trigger) { return is_ledger_function(trigger.tgfoid); });
    // Adopting locks the table, which another worker of a parallel restore may hold.
    if (!is_linked(guard.ledger, guard.table))
        adopt(&guard);
    follow_table(guard);
}

void tend(Oid relation, Node *statement) {
    if (IsA(statement, CreateTrigStmt))
        check_new_trigger(relation, *castNode(CreateTrigStmt, statement));
    refuse_references_to_ledgers(relation);
    refuse_guarded_parents(relation);
    unmark_copy_of_ledger(relation);
    if (alters_table_by(statement, [](AlterTableType type) { return type == AT_DropColumn; }))
        drop_unused_ledgers(relation);

    if (const std::optional<Guard> guard = guard_served_by(relation);
        guard && caller_owns(relation))
        tend_ledger(*guard);

    List *guards = guards_on(relation);
    List *caught_up = NIL;
    for (const ListCell &cell : cells(guards)) {
        auto *guard = static_cast<Guard *>(cell.ptr_value);
        if (alters_table_by(statement, compat::recomputes_column))
            catch_up(*guard);
        if (guard->table != relation)
            continue;
        if (caller_owns(relation) && adopt(guard)) {
            caught_up = lappend_oid(caught_up, guard->ledger);
            refuse_citus_at_commit(relation);
        }
        follow_table(*guard);
        if (IsA(statement, AlterObjectSchemaStmt))
            move_ledger(*guard);
    }

    bool has_triggers = false;
    scan_guard_triggers(relation, [&](auto &&...) { has_triggers = true; });
    if (has_triggers)
        for (const ListCell &partition : cells(find_all_inheritors(relation, NoLock, nullptr)))
            tend_partition(partition.oid_value, caught_up);
    for (const ListCell &guard : cells(guards))
        fire_last(*static_cast<Guard *>(guard.ptr_value), relation);
}

} // namespace

void mark_triggers_seen(Oid table) {
    for (const ListCell &partition : cells(find_all_inheritors(table, NoLock, nullptr)))
        labels_with_news(partition.oid_value);
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

// Only an event trigger has a pg_ddl_command to pass.
SQL_FUNCTION(uuidx_tend_guards) {
    const Oid relation = PG_GETARG_OID(0);
    const char relkind = get_rel_relkind(relation);
    const auto *command = reinterpret_cast<CollectedCommand *>(PG_GETARG_POINTER(1));
    if (setting_up())
        PG_RETURN_VOID();
    if (command->type == SCT_Grant) {
        if (const std::optional<Guard> guard = guard_served_by(relation))
            keep_owner_privileges(guard->ledger);
    } else if (command->parsetree &&
               (relkind == RELKIND_RELATION || relkind == RELKIND_PARTITIONED_TABLE ||
                relkind == RELKIND_FOREIGN_TABLE)) {
        tend(relation, command->parsetree);
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_link_ledger) {
    if (setting_up())
        PG_RETURN_VOID();
    const std::optional<Guard> guard = guard_served_by(PG_GETARG_OID(0));
    if (guard && caller_owns(guard->table))
        link_after_upgrade(*guard);
    PG_RETURN_VOID();
}
