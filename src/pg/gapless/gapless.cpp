// The triggers and hooks of a gapless guard, and the functions that add and drop one.
#include "pg/gapless/gapless.hpp"

#include "pg/gapless/repeats.hpp"
#include "pg/gapless/restart.hpp"
#include "pg/gapless/rows.hpp"
#include "pg/gapless/source.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/preconditions.hpp"
#include "pg/guards/setup.hpp"
#include "pg/guards/triggers.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/array.h"
#include "utils/partcache.h"
}

namespace uuidx::gapless {
namespace {

using guards::TriggerSpec;

const char *sql_call(const Guard &guard, const char *function, const char *row) {
    return psprintf("uuidx_internal.%s(%s.tableoid, %s)", function, row,
                    guards::sql_list_on(guard, row, number_and_series(guard)));
}

const char *when_inserted(const Guard &guard) {
    return sql_call(guard, "count_number", "new");
}

const char *when_updated(const Guard &guard) {
    const Columns columns(guard);
    if (!columns.once)
        return guards::sql_differs(guard);
    // The first call of differs() defines the guard. The second keeps the trigger from firing when
    // only the "once" column has changed. If it fired, a subscription that routes the row to a
    // partition would log a leaked relation.
    Guard without_once = guard;
    without_once.subjects = number_and_series(guard);
    return psprintf("CASE WHEN %s IS NULL THEN %s ELSE %s AND %s END",
                    guards::sql_on(guard, "old", columns.number), when_inserted(guard),
                    guards::sql_differs(guard), guards::sql_differs(without_once));
}

const char *when_deleted(const Guard &guard) {
    return sql_call(guard, "note_deleted_number", "old");
}

std::span<const TriggerSpec> triggers(const Guard &guard) {
    constexpr int16 before_row = TRIGGER_TYPE_ROW | TRIGGER_TYPE_BEFORE;
    constexpr int16 after_row = TRIGGER_TYPE_ROW | TRIGGER_TYPE_AFTER;
    static constexpr std::array all{
        TriggerSpec{"number", before_row | TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE, nullptr},
        TriggerSpec{"insert", after_row | TRIGGER_TYPE_INSERT, when_inserted},
        TriggerSpec{"update", guards::defining_type, when_updated},
        TriggerSpec{"truncate", TRIGGER_TYPE_AFTER | TRIGGER_TYPE_TRUNCATE, nullptr},
        TriggerSpec{"delete", after_row | TRIGGER_TYPE_DELETE, when_deleted},
    };
    // The delete trigger is only for rows that move between partitions.
    const bool is_partitioned = get_rel_relkind(guard.table) == RELKIND_PARTITIONED_TABLE;
    return std::span(all).first(all.size() - !is_partitioned);
}

bool mentions(void *expression, AttrNumber column) {
    const std::span found = items<Var>(pull_var_clause(static_cast<Node *>(expression), 0));
    return std::any_of(found.begin(), found.end(), [&](const Var *var) {
        return var->varattno == column || var->varattno == InvalidAttrNumber; // the whole row
    });
}

void refuse_as_partition_key(Oid relation, const char *number_column) {
    if (get_rel_relkind(relation) != RELKIND_PARTITIONED_TABLE)
        return;
    Relation table = table_open(relation, AccessShareLock);
    const PartitionKey key = RelationGetPartitionKey(table);
    const AttrNumber column = get_attnum(relation, number_column);
    if (std::count(key->partattrs, key->partattrs + key->partnatts, column) > 0 ||
        mentions(key->partexprs, column))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("column \"%s\" is part of the partition key of table \"%s\"", number_column,
                       RelationGetRelationName(table)),
                errdetail("A row is sent to its partition before it gets its number."));
    table_close(table, NoLock);
}

// Refuses a table or partition on which a row's number is needed before it can be given: to choose
// the partition, or to compute a "per" or "once" column.
void refuse_dependence_on_number(Oid relation, List *subjects) {
    const AttrNumber number = linitial_node(Var, subjects)->varattno;
    const char *name = get_attname(relation, number, false);
    for (const ListCell &ancestor : cells(get_partition_ancestors(relation)))
        refuse_as_partition_key(ancestor.oid_value, name);

    Relation table = table_open(relation, AccessShareLock);
    for (const Var *column : items<Var>(subjects))
        if (TupleDescAttr(RelationGetDescr(table), column->varattno - 1)->attgenerated &&
            mentions(build_column_default(table, column->varattno), number))
            ereport(
                ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                errmsg("column \"%s\" of table \"%s\" is generated from the gapless number",
                       get_attname(relation, column->varattno, false), get_rel_name(relation)),
                errdetail("Its value is needed before column \"%s\" can get its number.", name));
    table_close(table, NoLock);
}

void refuse_second_guard(const Guard &on_leaf) {
    for (const Guard *other : items<Guard>(guards::guards_on(on_leaf.relation)))
        if (other->kind == &guard_kind && other->table != on_leaf.table && other->subjects &&
            equal(linitial(other->subjects), linitial(on_leaf.subjects)))
            ereport(
                ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg(
                    "column \"%s\" cannot get gapless numbers from both table \"%s\" and table \"%s\"",
                    guards::subject_name(on_leaf), get_rel_name(on_leaf.table),
                    get_rel_name(other->table)),
                errhint("Drop one of the guards."));
}

// The rows that a new guard finds stay as they are, even if they repeat a number.
void count_existing_rows(const Guard &guard, List *leaves) {
    Counts &counts = Counts::of(guard);
    Snapshot snapshot = guards::push_latest_snapshot();
    for (const ListCell &leaf : cells(leaves))
        scan_numbers(guard, leaf.oid_value, snapshot, [&](SeriesKey key, int64 number) {
            counts.raise(counts.series.find_or_add(key), number);
        });
    PopActiveSnapshot();
}

void catch_up(const Guard &guard, List *leaves, guards::Cause cause) {
    for (const ListCell &leaf : cells(leaves)) {
        const Guard &on_leaf = *guards::guard_on(leaf.oid_value, guard);
        refuse_second_guard(on_leaf);
        if (cause == guards::Cause::rows_arrived)
            refuse_dependence_on_number(leaf.oid_value, on_leaf.subjects);
    }
    if (cause == guards::Cause::rows_arrived)
        admit_rows(guard, leaves);
    else
        count_existing_rows(guard, leaves);
    Counts::of(guard).store();
}

// Rails before 7.1 cannot parse an index definition that ends in NULLS NOT DISTINCT, and writes its
// error message into schema.rb as code. This changes nothing but that ending.
void spell_out_fillfactor(const Guard &guard) {
    const Oid index = get_constraint_index(guard.shape.constraint);
    if (!guards::uses_sql())
        guards::run_ddl(guard.ledger,
                        psprintf("ALTER INDEX %s SET (fillfactor = 90)", sql_name(index)));
}

void prepare(const Guard &guard) {
    prepare_restart_sequence(guard);
    spell_out_fillfactor(guard);
    announce_restore(guard);
}

void forget(const Guard &guard) {
    if (Counts *counts = Counts::existing(guard))
        counts->forget();
}

// Moves a series forward to the count in a row that was offered to the counter table.
void learn(const Guard &guard, TupleDesc shape, HeapTuple row) {
    bool is_null;
    const Datum count = heap_getattr(row, guard.shape.value, shape, &is_null);
    if (is_null)
        return;
    std::array<Datum, INDEX_MAX_KEYS> datums;
    std::array<bool, INDEX_MAX_KEYS> nulls;
    for (int i = 0; i < guard.shape.key_count; i++)
        datums[i] = heap_getattr(row, guard.shape.key[i], shape, &nulls[i]);

    Counts &counts = Counts::of(guard);
    Series *series =
        counts.series.find_or_add(series_of_counter(guard, {datums.data(), nulls.data()}).data());
    if (guards::uses_sql())
        counts.lock(series, Purpose::read_count);
    counts.raise(series, DatumGetInt64(count));
    if (guards::uses_sql())
        counts.store(series);
}

Var *number_column(Oid table, const char *name) {
    Var *column = guards::column_named(table, name);
    if (!is_number_type(column->vartype))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("gapless numbers need a column of type smallint, integer or bigint, not %s",
                       format_type_be(column->vartype)));

    Relation relation = table_open(table, NoLock);
    const Form_pg_attribute attribute = TupleDescAttr(relation->rd_att, column->varattno - 1);
    if (attribute->atthasdef || attribute->attidentity)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("column \"%s\" of table \"%s\" already gets its values elsewhere", name,
                       get_rel_name(table)),
                errhint("Drop its default, identity or generation expression first."));
    table_close(relation, NoLock);

    for (const ListCell &member : cells(find_all_inheritors(table, NoLock, nullptr)))
        refuse_as_partition_key(member.oid_value, name);
    return column;
}

// The column of that name, which must not be among those taken.
Var *another_column(Oid table, const char *name, List *taken) {
    Var *column = guards::column_named(table, name);
    if (list_member(taken, column))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                errmsg("column \"%s\" specified more than once", name));
    return column;
}

List *append_series(List *subjects, Oid table, ArrayType *per) {
    Datum *names;
    int count;
    deconstruct_array(per, NAMEOID, NAMEDATALEN, false, TYPALIGN_CHAR, &names, nullptr, &count);
    if (count > max_series_columns)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("a series cannot have more than %d columns", max_series_columns));
    for (const Datum name : std::span(names, count)) {
        Var *column = another_column(table, NameStr(*DatumGetName(name)), subjects);
        check_series_type(column->vartype);
        subjects = lappend(subjects, column);
    }
    return subjects;
}

} // namespace

const guards::Kind guard_kind{
    .function = "gapless",
    .noun = "gapless numbers",
    .ledger = "counter",
    .holds_oids = false,
    .triggers = triggers,
    .layout = counter_layout,
    .prepare = prepare,
    .catch_up = catch_up,
    .forget = forget,
    .learn = learn,
    .drop = drop_restart_sequence,
};

} // namespace uuidx::gapless

using namespace uuidx;
using namespace uuidx::gapless;

SQL_FUNCTION(uuidx_add_gapless) {
    guards::require_arguments(fcinfo, 3);
    const Oid table = PG_GETARG_OID(0);
    guards::lock_for_guarding(guard_kind, table);

    Var *number = number_column(table, NameStr(*PG_GETARG_NAME(1)));
    List *subjects = append_series(list_make1(number), table, PG_GETARG_ARRAYTYPE_P(2));
    // Until the extension is updated, the function has three arguments.
    const bool has_once = PG_NARGS() > 3 && !PG_ARGISNULL(3);
    if (has_once)
        subjects = lappend(subjects,
                           another_column(table, NameStr(*PG_GETARG_NAME(3)), list_make1(number)));
    refuse_dependence_on_number(table, subjects);
    guards::add_guard(guard_kind, table, has_once ? once_form : guards::column_form, subjects);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_drop_gapless) {
    guards::require_arguments(fcinfo);
    const Oid table = PG_GETARG_OID(0);
    lock_owned(table, AccessExclusiveLock);
    guards::drop_guard(guards::named_guard(guard_kind, table, NameStr(*PG_GETARG_NAME(1))));
    PG_RETURN_VOID();
}
