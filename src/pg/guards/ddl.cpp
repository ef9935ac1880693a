// What the event triggers do in a database that has guards. They look only at the objects that the
// command has named.
//
// The commands are hardly taken apart. A partition that is created or attached, and a trigger that
// is enabled again, leave the same trace: a row of pg_trigger that this transaction wrote.
#include "pg/guards/calls.hpp"

#ifndef UUIDX_YUGABYTE

#include "pg/foreign_keys/ddl.hpp"
#include "pg/guards/barrier.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_table.hpp"
#include "pg/guards/query.hpp"
#include "pg/guards/setup.hpp"
#include "pg/restoring.hpp"

extern "C" {
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "storage/lmgr.h"
#include "tcop/deparse_utility.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

bool alters_table_by(Node *statement, bool (*wanted)(AlterTableType)) {
    if (IsA(statement, AlterTableStmt))
        for (const auto *command : items<AlterTableCmd>(castNode(AlterTableStmt, statement)->cmds))
            if (wanted(command->subtype))
                return true;
    return false;
}

// Has the triggers fire for logical replication too, which ENABLE TRIGGER ALL undoes.
void fire_always(const TriggerRow &trigger) {
    run_ddl(trigger.relation, psprintf("ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %s",
                                       sql_name(trigger.relation), quote_identifier(trigger.name)));
}

// Checks the rows of those partitions that the guard's triggers have just begun to watch.
void check_arrivals(const Guard &guard) {
    List *leaves = NIL;
    for (const ListCell &member : cells(find_all_inheritors(guard.relation, NoLock, nullptr))) {
        Guard on_member = guard;
        on_member.relation = member.oid_value;
        bool is_new = false;
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(on_member)))
            if (mark_checked(*trigger)) {
                is_new = true;
                if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
                    fire_always(*trigger);
            }
        if (!is_new)
            continue;
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(on_member)))
            mark_checked(*trigger);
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
        run_ddl(guard.ledger, psprintf("ALTER TABLE %s SET SCHEMA %s", sql_name(guard.ledger),
                                       quote_identifier(get_namespace_name(schema))));
}

bool is_at_work(const Guard &guard) {
    return guard.state == State::whole || guard.state == State::building;
}

// A guard in another state has all rows checked by whatever makes it whole. A damaged one may
// become whole just by the undoing of the damage, so catch_up() refuses new rows for it.
bool minds_arrivals(const Guard &guard) {
    return is_at_work(guard) || guard.state == State::damaged;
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

bool disables_row_security(AlterTableType command) {
    return command == AT_DisableRowSecurity;
}

bool adds_constraint(AlterTableType command) {
    return command == AT_AddConstraint || command == AT_AddIndex;
}

// The parts of ALTER TABLE that check_ledger() would not notice, but that would garble the ledger
// or keep its dump from being restored.
bool harms_ledger(AlterTableType command) {
    return command == AT_AlterColumnType || command == AT_AddColumn || command == AT_DropColumn ||
           command == AT_SetNotNull || adds_constraint(command) || command == AT_AddInherit;
}

void check_ledger_after_ddl(const Guard &guard, Node *statement) {
    // A data-only restore disables the triggers, and would load rows of another database.
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(guard.ledger)))
        if (trigger->enabled != TRIGGER_FIRES_ALWAYS && is_ledger_function(trigger->function))
            fire_always(*trigger);
    // No command on the ledger can have made the guard incomplete.
    if (guard.state == State::incomplete)
        return;
    if (is_restoring() && alters_table_by(statement, adds_constraint)) {
        build_if_complete(guard);
    } else if (!is_at_work(guard)) {
        const bool is_committed =
            IsA(statement, IndexStmt) && castNode(IndexStmt, statement)->concurrent;
        refuse_change_of_ledger(
            guard.ledger, guard, guard.problem,
            is_committed ? "The index exists already. The guard refuses writes until you drop it."
                         : nullptr);
    } else if (alters_table_by(statement, harms_ledger)) {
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

// A guard finds its ledger by a constraint, which ALTER TABLE can drop or rename.
void refuse_loss_of_ledger(Oid ledger) {
    const char *label = ledger_label(ledger);
    if (!label)
        return;
    scan_dependencies(RelationRelationId, ledger, [&](const FormData_pg_depend &depend) {
        const Guard *guard =
            depend.refclassid == RelationRelationId ? find_guard(depend.refobjid, label) : nullptr;
        if (guard && !OidIsValid(guard->ledger))
            refuse_change_of_ledger(ledger, *guard, "Its columns and constraints are fixed.");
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

// The command has also rewritten the partitions, which may have guards of their own.
void check_recomputed_rows(Oid table) {
    for (const ListCell &cell : cells(find_all_inheritors(table, NoLock, nullptr))) {
        const Oid member = cell.oid_value;
        refuse_loss_of_index(member);
        for (const Guard *guard : items<Guard>(guards_on(member)))
            if (minds_arrivals(*guard) && (member == table || guard->table == member))
                catch_up(*guard, leaves_of(member), Cause::rows_arrived);
    }
}

void check_table_after_ddl(Oid table, Node *statement) {
    refuse_references_to_ledgers(table);
    refuse_loss_of_ledger(table);
    for (const ListCell &parent : cells(parents_of(table)))
        if (get_rel_relkind(parent.oid_value) == RELKIND_RELATION)
            for (const Guard *guard : items<Guard>(guards_on(parent.oid_value)))
                refuse_unseen_rows(*guard->kind, parent.oid_value, table);

    // LIKE copies a ledger's constraint, which would keep the guarded table from being dropped.
    for (const Guard *guard : items<Guard>(guards_named_by(table)))
        if (guard->ledger == table)
            check_ledger_after_ddl(*guard, statement);
        else if (is_copy_of_ledger(table, *guard) && !parents_of(table))
            run_ddl(table, psprintf("ALTER TABLE %s DROP CONSTRAINT %s", sql_name(table),
                                    quote_identifier(guard->label)));

    for (const Guard *guard : items<Guard>(guards_on(table))) {
        if (minds_arrivals(*guard))
            check_arrivals(*guard);
        if (!is_at_work(*guard) || guard->table != table)
            continue;
        if (alters_table_by(statement, disables_row_security))
            run_ddl(guard->ledger,
                    psprintf("ALTER TABLE %s DISABLE ROW LEVEL SECURITY", sql_name(guard->ledger)));
        follow_table(*guard);
        if (IsA(statement, AlterObjectSchemaStmt))
            move_ledger(*guard);
    }
    if (alters_table_by(statement, compat::recomputes_column))
        check_recomputed_rows(table);
    for (const Guard *guard : items<Guard>(guards_on(table)))
        if (is_at_work(*guard))
            fire_last(*guard, table);
}

bool belongs_to_guard(const TriggerRow &trigger) {
    return trigger.label && (kind_of(trigger.function) || is_ledger_function(trigger.function));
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

// Refuses to let a guard lose a part, unless it goes as a whole with what it guards.
void check_dropped_trigger(const TriggerRow &trigger, bool was_named, bool lost_ledger) {
    const bool of_ledger = is_ledger_function(trigger.function);
    const Guard *guard =
        of_ledger ? guard_served_by(trigger.relation) : find_guard(trigger.relation, trigger.label);
    const bool had_definition =
        (guard && guard->subjects) || (!of_ledger && trigger.type == defining_type);
    if (!guard && !of_ledger)
        lower_barrier(trigger.relation, trigger.label);
    if (!had_definition)
        return;

    const char *table = get_rel_name(guard ? guard->table : trigger.relation);
    if (was_named && is_restoring()) {
        if (guard)
            raise_barrier(*guard);
        ereport(WARNING,
                errmsg("table \"%s\" is no longer guarded by \"%s\"", table, trigger.label));
    } else if (was_named || lost_ledger) {
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("cannot drop a part of guard \"%s\" on table \"%s\"", trigger.label, table),
                errhint("Drop the guard with uuidx_drop_global_unique or uuidx_drop_gapless."));
    } else if (!of_ledger) {
        Guard rest = guard ? *guard : Guard{};
        rest.kind = kind_of(trigger.function);
        rest.label = trigger.label;
        rest.table = rest.relation = trigger.relation;
        rest.ledger = find_ledger(rest.table, rest.label);
        drop_guard(rest);
    }
}

} // namespace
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
        if (!is_at_work(*guard))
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
        recordDependencyOn(&marker, &schema, DEPENDENCY_AUTO);
    PG_RETURN_VOID();
}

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
        HeapTuple renamed = SearchSysCacheCopy1(CONSTROID, PG_GETARG_DATUM(1));
        relation = renamed ? reinterpret_cast<Form_pg_constraint>(GETSTRUCT(renamed))->conrelid
                           : InvalidOid;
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

// The rows of the dropped triggers are still in pg_trigger, for whoever looks past visibility.
SQL_FUNCTION(uuidx_after_drop) {
    if (is_own_ddl())
        PG_RETURN_VOID();
    const QueryResult result =
        query("SELECT classid, objid, original FROM pg_catalog.pg_event_trigger_dropped_objects()");
    List *dropped = NIL, *named = NIL, *lost_ledgers = NIL;
    bool named_table_part = false;
    for (HeapTuple row : items<HeapTupleData>(result.rows)) {
        std::array<Datum, 3> values;
        std::array<bool, 3> nulls;
        heap_deform_tuple(row, result.shape, values.data(), nulls.data());
        const Oid catalog = DatumGetObjectId(values[0]), oid = DatumGetObjectId(values[1]);
        if (DatumGetBool(values[2])) {
            named = lappend_oid(named, oid);
            named_table_part |= catalog == RelationRelationId || catalog == ConstraintRelationId;
        }
        List *versions = catalog == TriggerRelationId ? trigger_versions(oid, SnapshotAny) : NIL;
        auto *trigger = versions ? items<TriggerRow>(versions).back() : nullptr;
        if (!trigger || OidIsValid(trigger->parent) || !belongs_to_guard(*trigger))
            continue;
        if (get_rel_relkind(trigger->relation) != '\0')
            dropped = lappend(dropped, trigger);
        else if (is_ledger_function(trigger->function))
            lost_ledgers = lappend(lost_ledgers, makeString(pstrdup(trigger->label)));
    }
    for (const TriggerRow *trigger : items<TriggerRow>(dropped)) {
        // The ledger's key may also go with the type of the guarded column, and then rightly.
        const Oid ledger = find_ledger(trigger->relation, trigger->label);
        const bool lost_ledger =
            OidIsValid(ledger) ? named_table_part && !OidIsValid(find_ledger_key(ledger))
                               : list_member(lost_ledgers, makeString(pstrdup(trigger->label)));
        check_dropped_trigger(*trigger, list_member_oid(named, trigger->oid), lost_ledger);
    }
    PG_RETURN_VOID();
}

#endif
