// The event trigger for the end of a command, in a database that has guards. It looks only at the
// objects that the command has named.
//
// The commands are hardly taken apart. A partition that is created or attached, and a trigger that
// is enabled again, leave the same trace: a row of pg_trigger that this transaction wrote.
#include "pg/foreign_keys/ddl.hpp"
#include "pg/guards/barrier.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/ledger_table.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/preconditions.hpp"
#include "pg/guards/setup.hpp"
#include "pg/guards/triggers.hpp"
#include "pg/owner.hpp"
#include "pg/restoring.hpp"

#ifndef UUIDX_YUGABYTE

extern "C" {
#include "catalog/index.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "tcop/deparse_utility.h"
}

namespace uuidx::guards {
namespace {

// Whether the statement is an ALTER TABLE that has such a subcommand.
template <typename Wanted>
bool has_subcommand(Node *statement, Wanted wanted) {
    return IsA(statement, AlterTableStmt) &&
           first_item<AlterTableCmd>(
               castNode(AlterTableStmt, statement)->cmds,
               [&](const AlterTableCmd &command) { return wanted(command.subtype); });
}

bool alters_table_by(Node *statement, std::initializer_list<AlterTableType> types) {
    return has_subcommand(statement, [&](AlterTableType type) {
        return std::count(types.begin(), types.end(), type) > 0;
    });
}

// Checks the rows of those partitions that the guard's triggers have just begun to watch.
void check_arrivals(const Guard &guard) {
    List *leaves = NIL;
    for (const ListCell &member : cells(members_of(guard.relation, NoLock))) {
        if (!mark_checked(guard, member.oid_value))
            continue;
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard, member.oid_value)))
            if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
                fire_always(*trigger);
        mark_checked(guard, member.oid_value);
        refuse_unseen_rows(*guard.kind, guard.table, member.oid_value);
        if (get_rel_relkind(member.oid_value) == RELKIND_RELATION)
            leaves = lappend_oid(leaves, member.oid_value);
    }
    catch_up(guard, leaves, Cause::rows_arrived);
}

// The ledger works from anywhere, so it stays behind if one of its names is taken.
void move_ledger(const Guard &guard) {
    const Oid schema = get_rel_namespace(guard.table);
    if (!OidIsValid(get_relname_relid(get_rel_name(guard.ledger), schema)) &&
        !OidIsValid(get_relname_relid(get_constraint_name(guard.shape.constraint), schema)))
        alter_table(guard.ledger,
                    psprintf("SET SCHEMA %s", quote_identifier(get_namespace_name(schema))));
}

// Whether new rows must be shown to catch_up(). An incomplete or outdated guard will have all its
// rows checked when it is built. A damaged one can become whole without that, when the damage is
// undone, so catch_up() refuses new rows for it.
bool must_check_arrivals(const Guard &guard) {
    return guard.is_at_work() || guard.state == State::damaged;
}

// Builds the guard if a restore has just brought its last part.
void build_if_complete(const Guard &found) {
    // Another worker of a parallel restore may be adding the ledger's key.
    if (OidIsValid(found.ledger))
        LockRelationOid(found.ledger, AccessShareLock);
    const Guard *guard = guard_on(found.table, found);
    // One that was dumped unfinished stays so: its table may well have duplicates.
    if (guard && guard->state == State::building)
        make_parts(*guard);
    else if (guard && guard->state != State::incomplete)
        build_guard(*guard);
}

[[noreturn]] void refuse_change_of_ledger(Oid ledger, const Guard &guard, const char *detail,
                                          const char *hint = nullptr) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot change table \"%s\" in this way, because it is the %s of guard \"%s\"",
                   get_rel_name(ledger), guard.kind->ledger, guard.label),
            errdetail_internal("%s", detail), hint ? errhint("%s", hint) : 0);
}

void check_ledger_after_ddl(const Guard &guard, Node *statement) {
    // A data-only restore disables the triggers, and would load rows of another database.
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(guard.ledger)))
        if (trigger->enabled != TRIGGER_FIRES_ALWAYS && is_ledger_function(trigger->function))
            fire_always(*trigger);
    // No command on the ledger can have made the guard incomplete.
    if (guard.state == State::incomplete)
        return;
    if (is_restoring() && alters_table_by(statement, {AT_AddConstraint, AT_AddIndex})) {
        build_if_complete(guard);
    } else if (!guard.is_at_work()) {
        const bool is_committed =
            IsA(statement, IndexStmt) && castNode(IndexStmt, statement)->concurrent;
        refuse_change_of_ledger(
            guard.ledger, guard, guard.problem,
            is_committed ? "The index exists already. The guard refuses writes until you drop it."
                         : nullptr);
    } else if (alters_table_by(statement,
                               {AT_AlterColumnType, AT_AddColumn, AT_DropColumn, AT_SetNotNull,
                                AT_AddConstraint, AT_AddIndex, AT_AddInherit})) {
        // These can leave the guard whole, yet garble the ledger or keep its dump from being
        // restored.
        refuse_change_of_ledger(guard.ledger, guard, "Its columns and constraints are fixed.");
    } else {
        follow_table(guard);
    }
}

void refuse_references_to_ledgers(Oid table) {
    scan_constraints(table, [](HeapTuple, const FormData_pg_constraint &constraint) {
        if (const Guard *guard = constraint.contype == CONSTRAINT_FOREIGN
                                     ? guard_served_by(constraint.confrelid)
                                     : nullptr)
            ereport(ERROR, errcode(ERRCODE_INVALID_FOREIGN_KEY),
                    errmsg("a foreign key cannot reference \"%s\", the %s of table \"%s\"",
                           get_rel_name(guard->ledger), guard->kind->ledger,
                           get_rel_name(guard->table)),
                    errdetail("Its rows do not come and go with those of the table."));
    });
}

// A guard finds its ledger by a constraint, which ALTER TABLE can drop or rename, and only among
// tables that are not partitions.
void refuse_loss_of_ledger(Oid ledger, const char *detail) {
    const char *label = ledger_label(ledger);
    if (!label)
        return;
    scan_dependencies(RelationRelationId, ledger, [&](const FormData_pg_depend &depend) {
        const Guard *guard =
            depend.refclassid == RelationRelationId ? find_guard(depend.refobjid, label) : nullptr;
        if (guard && !OidIsValid(guard->ledger))
            refuse_change_of_ledger(ledger, *guard, detail);
    });
}

// SET EXPRESSION drops the column's indexes and makes them anew. A guard on one of those loses its
// triggers without an event, and only its ledger is left to tell.
void refuse_loss_of_index(Oid table) {
    scan_dependents(RelationRelationId, table, [&](const FormData_pg_depend &depend) {
        const char *label =
            depend.classid == RelationRelationId ? ledger_label(depend.objid) : nullptr;
        if (label && !find_guard(table, label))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot change the expression of a column that the index of guard "
                           "\"%s\" uses",
                           label),
                    errhint("Drop the guard, change the expression and add the guard again."));
    });
}

// SET EXPRESSION has also rewritten the partitions, which may have guards of their own.
void check_recomputed_rows(Oid table) {
    for (const ListCell &cell : cells(find_all_inheritors(table, NoLock, nullptr))) {
        const Oid member = cell.oid_value;
        refuse_loss_of_index(member);
        for (const Guard *guard : items<Guard>(guards_on(member)))
            if (must_check_arrivals(*guard) && (member == table || guard->table == member))
                catch_up(*guard, leaves_of(member), Cause::rows_arrived);
    }
}

void check_table_after_ddl(Oid table, Node *statement) {
    refuse_references_to_ledgers(table);
    refuse_loss_of_ledger(table, "Its columns and constraints are fixed.");
    if (alters_table_by(statement, {AT_AttachPartition}))
        refuse_loss_of_ledger(newest_partition(table), "It cannot be a partition.");
    for (const ListCell &parent : cells(parents_of(table)))
        if (get_rel_relkind(parent.oid_value) == RELKIND_RELATION)
            for (const Guard *guard : items<Guard>(guards_on(parent.oid_value)))
                refuse_unseen_rows(*guard->kind, parent.oid_value, table);

    // LIKE copies a ledger's constraint, which would keep the guarded table from being dropped.
    for (const Guard *guard : items<Guard>(guards_named_by(table)))
        if (guard->ledger == table)
            check_ledger_after_ddl(*guard, statement);
        else if (is_copy_of_ledger(table, *guard) && !parents_of(table))
            alter_table(table, psprintf("DROP CONSTRAINT %s", quote_identifier(guard->label)));

    for (const Guard *guard : items<Guard>(guards_on(table))) {
        if (must_check_arrivals(*guard))
            check_arrivals(*guard);
        if (!guard->is_at_work() || guard->table != table)
            continue;
        if (alters_table_by(statement, {AT_DisableRowSecurity}))
            alter_table(guard->ledger, "DISABLE ROW LEVEL SECURITY");
        follow_table(*guard);
        if (IsA(statement, AlterObjectSchemaStmt))
            move_ledger(*guard);
    }
    if (has_subcommand(statement, compat::recomputes_column))
        check_recomputed_rows(table);
    for (const Guard *guard : items<Guard>(guards_on(table)))
        if (guard->is_at_work())
            fire_last(*guard, table);
}

// The TRIGGER privilege is not enough to add a guard. Nobody may replace one of its triggers.
void check_new_trigger(const TriggerRow &trigger, const CreateTrigStmt &statement) {
    List *versions = statement.replace ? trigger_versions(trigger.oid, SnapshotAny) : NIL;
    for (const TriggerRow *version : items<TriggerRow>(versions))
        if (belongs_to_guard(*version) && version->command != trigger.command)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot replace trigger \"%s\", because it is part of guard \"%s\"",
                           trigger.name, version->label));
    if (!belongs_to_guard(trigger))
        return;
    require_owner(trigger.relation);
    if (const Guard *guard = find_guard(trigger.relation, trigger.label))
        build_if_complete(*guard);
    else if (const Guard *served = guard_served_by(trigger.relation))
        lower_barrier(served->table, served->label);
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

// Only an event trigger has a pg_ddl_command to pass.
SQL_FUNCTION(uuidx_after_ddl) {
    const Oid catalog = PG_GETARG_OID(0);
    Oid relation = PG_GETARG_OID(1);
    Node *statement = reinterpret_cast<CollectedCommand *>(PG_GETARG_POINTER(2))->parsetree;
    if (is_own_ddl() || !statement)
        PG_RETURN_VOID();

    if (catalog == TriggerRelationId) {
        List *versions = trigger_versions(PG_GETARG_OID(1));
        if (!versions)
            PG_RETURN_VOID();
        const TriggerRow &trigger = *items<TriggerRow>(versions)[0];
        if (IsA(statement, CreateTrigStmt))
            check_new_trigger(trigger, *castNode(CreateTrigStmt, statement));
        relation = trigger.relation;
    } else if (catalog == ConstraintRelationId) {
        const Form_pg_constraint renamed = constraint_row(PG_GETARG_OID(1));
        relation = renamed ? renamed->conrelid : InvalidOid;
    } else if (catalog != RelationRelationId) {
        PG_RETURN_VOID();
    } else if (IsA(statement, IndexStmt)) {
        relation = IndexGetRelation(relation, true);
        if (!guard_served_by(relation))
            PG_RETURN_VOID();
    }

    if (const char relkind = get_rel_relkind(relation); relkind == RELKIND_RELATION ||
                                                        relkind == RELKIND_PARTITIONED_TABLE ||
                                                        relkind == RELKIND_FOREIGN_TABLE) {
        check_table_after_ddl(relation, statement);
        foreign_keys::after_ddl(relation, statement);
    }
    PG_RETURN_VOID();
}

#endif
