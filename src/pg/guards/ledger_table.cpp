#include "pg/guards/ledger_table.hpp"

#include "pg/guards/definition.hpp"
#include "pg/guards/query.hpp"
#include "pg/guards/setup.hpp"
#include "pg/guards/storage.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/dependency.h"

#include "catalog/pg_index.h"
#include "commands/defrem.h"
#include "storage/lmgr.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

constexpr const char *building_mark = "uuidx_building";

// YugabyteDB's backups keep dropped columns. There the stamp is a constraint named after the OID.
const char *oid_stamp(Oid ledger) {
    return psprintf("uuidx_stamp_%u", ledger);
}

bool has_constraint(Oid ledger, const char *name) {
    return OidIsValid(get_relation_constraint_oid(ledger, name, true));
}

void alter_ledger(Oid ledger, const char *action) {
    run_ddl(ledger, psprintf("ALTER TABLE %s %s", sql_name(ledger), action));
}

// The relations other than its own that a constraint mentions.
List *mentioned_by(Oid constraint, Oid relation) {
    List *mentioned = NIL;
    scan_dependencies(ConstraintRelationId, constraint, [&](const FormData_pg_depend &depend) {
        if (depend.refclassid == RelationRelationId && depend.refobjid != relation)
            mentioned = list_append_unique_oid(mentioned, depend.refobjid);
    });
    return mentioned;
}

// Whether the index is one that the direct path can keep up without running anyone's code.
bool is_plain(HeapTuple tuple, const FormData_pg_index &index) {
    HeapTuple relation = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index.indexrelid));
    return (!relation || is_btree(reinterpret_cast<Form_pg_class>(GETSTRUCT(relation))->relam)) &&
           index.indimmediate && !index.indisexclusion &&
           heap_attisnull(tuple, Anum_pg_index_indexprs, nullptr) &&
           heap_attisnull(tuple, Anum_pg_index_indpred, nullptr);
}

// REINDEX CONCURRENTLY gives the ledger a second unique index for a while.
bool read_key(Oid ledger, LedgerShape *shape) {
    bool sound = true;
    scan_catalog(IndexRelationId, IndexIndrelidIndexId, {{Anum_pg_index_indrelid, ledger}},
                 [&](HeapTuple tuple, TupleDesc) {
                     const auto &index = *reinterpret_cast<Form_pg_index>(GETSTRUCT(tuple));
                     sound &= is_plain(tuple, index);
                     if (!index.indisunique)
                         return;
                     const std::span columns(index.indkey.values, index.indnkeyatts);
                     if (shape->key_count == 0) {
                         shape->key_count = index.indnkeyatts;
                         std::copy(columns.begin(), columns.end(), shape->key.begin());
                     }
                     sound &= std::equal(columns.begin(), columns.end(), shape->key.begin(),
                                         shape->key.begin() + shape->key_count);
                 });
    return sound;
}

// Such a trigger would miss our writes: pg_repack copies a table with the help of one. And it would
// run the owner's code as whoever rebuilds the guard.
bool has_foreign_trigger(Oid ledger) {
    const std::span triggers = items<TriggerRow>(triggers_on(ledger));
    return std::any_of(triggers.begin(), triggers.end(), [](const TriggerRow *trigger) {
        return !is_ledger_function(trigger->function) || when_clause(trigger->oid);
    });
}

constexpr const char *foreign_trigger_problem =
    "has a trigger or a foreign key that uuidx did not make";

const LedgerColumn &column_at(const LedgerLayout &layout, int position) {
    return *items<LedgerColumn>(layout.columns)[position];
}

} // namespace

// Anyone can make a table that mentions ours, so a ledger that is not linked yet is believed only
// if it has the same owner.
Oid find_ledger(Oid table, const char *label) {
    Oid linked = InvalidOid, unlinked = InvalidOid;
    scan_dependents(RelationRelationId, table, [&](const FormData_pg_depend &depend) {
        HeapTuple tuple = depend.classid == ConstraintRelationId && depend.refobjsubid == 0
                              ? SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(depend.objid))
                              : nullptr;
        const auto *check =
            tuple ? reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple)) : nullptr;
        if (!check || check->contype != CONSTRAINT_CHECK || check->conrelid == table ||
            strcmp(NameStr(check->conname), label) != 0 ||
            list_length(mentioned_by(check->oid, check->conrelid)) != 1 ||
            get_rel_relkind(check->conrelid) != RELKIND_RELATION ||
            get_rel_relispartition(check->conrelid))
            return;
        const Oid ledger = check->conrelid;
        if (depends_on({RelationRelationId, ledger, 0}, {RelationRelationId, table, 0},
                       DEPENDENCY_AUTO))
            linked = ledger;
        else if (owner_of(ledger) == owner_of(table) &&
                 (!OidIsValid(unlinked) || ledger < unlinked))
            unlinked = ledger;
    });
    return OidIsValid(linked) ? linked : unlinked;
}

const char *ledger_label(Oid relation) {
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(relation)))
        if (is_ledger_function(trigger->function))
            return trigger->label;
    return nullptr;
}

Oid find_ledger_key(Oid ledger) {
    Oid key = InvalidOid;
    scan_constraints(ledger, [&](HeapTuple, const FormData_pg_constraint &constraint) {
        if (constraint.contype == CONSTRAINT_PRIMARY || constraint.contype == CONSTRAINT_UNIQUE)
            key = constraint.oid;
    });
    return key;
}

List *guards_named_by(Oid relation) {
    List *guards = NIL;
    scan_constraints(relation, [&](HeapTuple, const FormData_pg_constraint &constraint) {
        if (constraint.contype != CONSTRAINT_CHECK)
            return;
        for (const ListCell &table : cells(mentioned_by(constraint.oid, relation)))
            if (const Guard *guard = find_guard(table.oid_value, NameStr(constraint.conname)))
                guards = lappend(guards, const_cast<Guard *>(guard));
    });
    return guards;
}

bool is_copy_of_ledger(Oid relation, const Guard &guard) {
    return list_member_oid(
        mentioned_by(get_relation_constraint_oid(relation, guard.label, false), relation),
        guard.ledger);
}

const char *check_ledger(const Guard &guard, LedgerShape *shape) {
    const LedgerLayout layout = guard.kind->layout(guard);
    if (!OidIsValid(guard.ledger))
        return "is missing";
    if (get_rel_persistence(guard.ledger) == RELPERSISTENCE_UNLOGGED)
        return "is unlogged, so a crash would empty it";
    if (has_foreign_trigger(guard.ledger))
        return foreign_trigger_problem;
    if (!read_key(guard.ledger, shape))
        return "has an index that uuidx cannot keep up";

    const auto has = [&](AttrNumber column, int position) {
        return get_atttype(guard.ledger, column) == column_at(layout, position).type;
    };
    shape->value = AttrNumber(layout.value + 1);
    bool fits = layout.columns && shape->key_count == list_length(layout.key) &&
                has(shape->value, layout.value);
    for (int i = 0; fits && i < shape->key_count; i++)
        fits = shape->key[i] != shape->value && has(shape->key[i], list_nth_int(layout.key, i));
    return fits ? nullptr : "does not have the columns that the guard needs";
}

void report_unusable_ledger(const Guard &guard, const char *problem) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("cannot build guard \"%s\" on table \"%s\"", guard.label, get_rel_name(guard.table)),
        errdetail("Its %s %s.", guard.kind->ledger, problem),
        errhint("Undo that, or drop the guard and add it again."));
}

void truncate_ledger(const Guard &guard) {
    LockRelationOid(guard.ledger, AccessExclusiveLock);
    if (has_foreign_trigger(guard.ledger))
        report_unusable_ledger(guard, foreign_trigger_problem);
    run_ddl(guard.ledger, psprintf("TRUNCATE ONLY %s", sql_name(guard.ledger)));
}

bool is_marked_building(Oid ledger) {
    return has_constraint(ledger, building_mark);
}

void mark_building(Oid ledger) {
    alter_ledger(ledger, psprintf("ADD CONSTRAINT %s CHECK (true)", building_mark));
}

bool has_stamp(Oid ledger) {
    bool found = has_constraint(ledger, oid_stamp(ledger));
#ifndef UUIDX_YUGABYTE
    scan_catalog(AttributeRelationId, AttributeRelidNumIndexId,
                 {{Anum_pg_attribute_attrelid, ledger}}, [&](HeapTuple tuple, TupleDesc) {
                     found |= reinterpret_cast<Form_pg_attribute>(GETSTRUCT(tuple))->attisdropped;
                 });
#endif
    return found;
}

void set_stamp(Oid ledger) {
    if (is_marked_building(ledger))
        alter_ledger(ledger, psprintf("DROP CONSTRAINT %s", building_mark));
    if (has_stamp(ledger))
        return;
    if (uses_sql())
        return alter_ledger(ledger, psprintf("ADD CONSTRAINT %s CHECK (true)", oid_stamp(ledger)));
    alter_ledger(ledger, "ADD COLUMN uuidx_stamp boolean");
    alter_ledger(ledger, "DROP COLUMN uuidx_stamp");
}

// pg_repack passes over a table that has no primary key and no NOT NULL columns. On YugabyteDB, the
// primary key is how a table is stored, and any other index is a second write.
const char *sql_ledger_key(const LedgerLayout &layout) {
    StringInfo columns = makeStringInfo();
    for (const ListCell &position : cells(layout.key))
        appendStringInfo(columns, "%s%s", columns->len ? ", " : "",
                         quote_identifier(column_at(layout, position.int_value).name));
    return psprintf("%s (%s)",
                    layout.key_has_nulls ? "UNIQUE NULLS NOT DISTINCT"
                    : uses_sql()         ? "PRIMARY KEY"
                                         : "UNIQUE",
                    columns->data);
}

bool is_protected(Oid ledger) {
    return list_length(triggers_on(ledger)) >= 2;
}

void protect_ledger(Oid ledger, const char *label) {
    const char *name = sql_name(ledger);
    const char *action =
        psprintf("EXECUTE FUNCTION uuidx_internal.protect_ledger(%s)", quote_literal_cstr(label));
    run_ddl(ledger,
            psprintf("CREATE OR REPLACE TRIGGER discard BEFORE INSERT OR UPDATE OR DELETE ON %s "
                     "FOR EACH ROW %s",
                     name, action));
    run_ddl(ledger,
            psprintf("CREATE OR REPLACE TRIGGER refill AFTER TRUNCATE ON %s %s", name, action));
    alter_ledger(ledger, "ENABLE ALWAYS TRIGGER discard, ENABLE ALWAYS TRIGGER refill");
}

// The caller creates it, because the table's owner need not have the right to create in the schema.
void create_ledger(const Guard &guard) {
    const LedgerLayout layout = guard.kind->layout(guard);
    if (!layout.columns)
        ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                errmsg("the triggers of guard \"%s\" on table \"%s\" were not made by uuidx",
                       guard.label, get_rel_name(guard.table)));
    StringInfo columns = makeStringInfo();
    for (const LedgerColumn *column : items<LedgerColumn>(layout.columns))
        appendStringInfo(columns, "%s %s%s%s, ", quote_identifier(column->name),
                         sql_type(column->type), OidIsValid(column->collation) ? " COLLATE " : "",
                         OidIsValid(column->collation) ? generate_collation_name(column->collation)
                                                       : "");

    const Oid schema = get_rel_namespace(guard.table);
    const bool by_index = OidIsValid(subject_index(guard));
    const char *own_name = ChooseRelationName(
        by_index ? subject_name(guard) : get_rel_name(guard.table),
        by_index ? nullptr : subject_name(guard), guard.kind->ledger, schema, false);
    const char *name = quote_qualified_identifier(get_namespace_name(schema), own_name);
    run_ddl(guard.table,
            psprintf("CREATE TABLE %s (%s%s, "
                     "CONSTRAINT %s CHECK (%s::regclass::oid <> %s::regclass::oid)) %s",
                     name, columns->data, sql_ledger_key(layout), quote_identifier(guard.label),
                     quote_literal_cstr(sql_name(guard.table)), quote_literal_cstr(name),
                     uses_sql() ? "" : "USING heap"));

    const Oid ledger = get_relname_relid(own_name, schema);
    // In a publication, SQL may not update a table that has no replica identity.
    if (uses_sql() && layout.key_has_nulls)
        alter_ledger(ledger, "REPLICA IDENTITY FULL");
    protect_ledger(ledger, guard.label);
    run_ddl(ledger,
            psprintf("COMMENT ON TABLE %s IS 'kept by uuidx for %s; other writes are discarded'",
                     name, guard.kind->noun));
    if (const char *revoke = sql_revoke_from_others(ledger))
        run_ddl(ledger, revoke);

    Guard with_ledger = guard;
    with_ledger.ledger = ledger;
    follow_table(with_ledger);
}

// The ledger goes with the table, and the triggers go with the column or the index. The defining
// trigger needs the ledger's key, which keeps that from being dropped and has pg_dump restore it
// first. YugabyteDB refuses to write its catalogs outside DDL.
void link_guard(const Guard &guard) {
#ifndef UUIDX_YUGABYTE
    const auto link = [](const ObjectAddress &object, const ObjectAddress &target,
                         DependencyType type) {
        if (!depends_on(object, target, type))
            recordDependencyOn(&object, &target, type);
    };
    const Oid index = subject_index(guard);
    const ObjectAddress subject = OidIsValid(index)
                                      ? ObjectAddress{RelationRelationId, index, 0}
                                      : ObjectAddress{RelationRelationId, guard.table,
                                                      linitial_node(Var, guard.subjects)->varattno};
    link({RelationRelationId, guard.ledger, 0}, {RelationRelationId, guard.table, 0},
         DEPENDENCY_AUTO);
    for (const TriggerRow *row : items<TriggerRow>(triggers_of(guard))) {
        const ObjectAddress trigger{TriggerRelationId, row->oid, 0};
        link(trigger, subject, DEPENDENCY_AUTO);
        const ObjectAddress key{ConstraintRelationId, guard.shape.constraint, 0};
        if (row->type == defining_type && !depends_on(trigger, key, DEPENDENCY_NORMAL)) {
            // It may have had another ledger.
            deleteDependencyRecordsForClass(TriggerRelationId, row->oid, ConstraintRelationId,
                                            DEPENDENCY_NORMAL);
            recordDependencyOn(&trigger, &key, DEPENDENCY_NORMAL);
        }
    }
    CommandCounterIncrement();
#endif
}

void follow_table(const Guard &guard) {
    const Form_pg_class table = class_row(guard.table), ledger = class_row(guard.ledger);
    if (ledger->relowner != table->relowner)
        alter_ledger(
            guard.ledger,
            psprintf("OWNER TO %s", quote_identifier(GetUserNameFromId(table->relowner, false))));
    // With no policies, row security hides the whole ledger from a role that has a blanket grant.
    if (table->relrowsecurity && !ledger->relrowsecurity)
        alter_ledger(guard.ledger, "ENABLE ROW LEVEL SECURITY");
}

} // namespace uuidx::guards
