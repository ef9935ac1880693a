// Adding and dropping gapless numbers.
#include "pg/guards/counters.hpp"
#include "pg/guards/setup.hpp"

extern "C" {
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
}

namespace uuidx::guards {
namespace {

constexpr TriggerSpec confirm{"insert", "AFTER INSERT", [](const Arguments &row) {
                                  return psprintf("uuidx_internal.confirm_number(%s)", row.on_new);
                              }};
constexpr TriggerSpec refuse_change{"update", "AFTER UPDATE", [](const Arguments &row) {
                                        return psprintf("uuidx_internal.differs(%s)", row.pairs);
                                    }};

constexpr std::array plain_triggers{confirm, refuse_change,
                                    TriggerSpec{"number", "BEFORE INSERT", nullptr}};

// An update that moves a row to another partition fires no AFTER UPDATE trigger, but those of a
// deletion and an insertion.
constexpr std::array partitioned_triggers{
    confirm, refuse_change, TriggerSpec{"number", "BEFORE INSERT OR UPDATE", nullptr},
    TriggerSpec{"delete", "AFTER DELETE", [](const Arguments &row) {
                    return psprintf("uuidx_internal.release_number(%s)", row.on_old);
                }}};

// Two guards would each want to give the number.
void refuse_second_guard(const Guard &guard, Oid leaf) {
    const char *column = column_name(guard, leaf);
    for (const ListCell &cell : cells(guards_on(leaf))) {
        const auto *other = static_cast<Guard *>(cell.ptr_value);
        if (other->kind == &gapless && other->table != guard.table &&
            strcmp(column_name(*other, leaf), column) == 0)
            ereport(
                ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg(
                    "column \"%s\" cannot get gapless numbers from both table \"%s\" and table \"%s\"",
                    column, get_rel_name(guard.table), get_rel_name(other->table)),
                errhint("Drop one of the guards."));
    }
}

void count_existing_rows(const Guard &guard, Oid leaf) {
    refuse_second_guard(guard, leaf);
    Relation table = table_open(leaf, AccessShareLock);
    List *subjects = subjects_of(table, guard.label());
    const Caller *caller = begin_write(gapless, leaf, guard.label(), subjects);
    if (!caller)
        report_altered_ledger();
    TupleDesc shape = caller->shape;
    const auto sql = [&] {
        const char *series = "";
        for (const ListCell &subject : cells(subjects).subspan(1))
            series = psprintf("%s, %s", series, sql_subject(table, subject));
        const char *number = sql_subject(table, cells(subjects)[0]);
        return psprintf("SELECT max(%s)::bigint, true%s FROM ONLY %s WHERE %s > 0 GROUP BY 2%s",
                        number, series, sql_name(leaf), number, series);
    };
    for_each_chunk(leaf, shape, sql, [&](List *highest) {
        for (const ListCell &cell : cells(highest)) {
            LedgerRow row;
            heap_deform_tuple(row_in(cell), shape, row.values.data(), row.nulls.data());
            if (const int64 number = DatumGetInt64(row.values[0]);
                number > last_number(guard, shape, row))
                count_up_to(guard, shape, row, number);
        }
    });
    table_close(table, NoLock);
}

// A counter that comes from elsewhere is past the rows if the last ones have been deleted.
void learn_count(const Guard &guard, TupleDesc shape, HeapTuple tuple) {
    if (shape->natts < 2 || shape->natts > INDEX_MAX_KEYS + 1 ||
        TupleDescAttr(shape, 0)->atttypid != gapless.first_type ||
        TupleDescAttr(shape, 1)->atttypid != gapless.own_type)
        report_altered_ledger();
    LedgerRow row;
    heap_deform_tuple(tuple, shape, row.values.data(), row.nulls.data());
    if (!row.nulls[0])
        count_up_to(guard, shape, row, DatumGetInt64(row.values[0]));
}

void check_number_column(Relation table, const Var &column) {
    const Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(table), column.varattno - 1);
    const char *name = NameStr(attribute->attname);
    check_number_type(column.vartype);
    if (attribute->atthasdef || attribute->attidentity)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("column \"%s\" of table \"%s\" already gets its values elsewhere", name,
                       RelationGetRelationName(table)),
                errhint("Drop its default, identity or generation expression first."));

    List *family = list_concat(get_partition_ancestors(table->rd_id),
                               find_all_inheritors(table->rd_id, NoLock, nullptr));
    for (const ListCell &member : cells(family)) {
        Relation level = table_open(member.oid_value, AccessShareLock);
        const int number = get_attnum(level->rd_id, name) - FirstLowInvalidHeapAttributeNumber;
        if (has_partition_attrs(level, bms_make_singleton(number), nullptr))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("column \"%s\" is part of the partition key of table \"%s\"", name,
                           RelationGetRelationName(level)),
                    errdetail("A row is sent to its partition before it gets its number."));
        table_close(level, NoLock);
    }
}

List *with_series(List *subjects, Relation table, ArrayType *per) {
    Datum *names;
    int count;
    deconstruct_array(per, NAMEOID, NAMEDATALEN, false, TYPALIGN_CHAR, &names, nullptr, &count);
    if (count >= INDEX_MAX_KEYS)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("a series cannot have more than %d columns", INDEX_MAX_KEYS - 1));
    for (const Datum datum : std::span(names, count)) {
        const char *name = NameStr(*DatumGetName(datum));
        Var *column = column_named(table, name);
        if (list_member(subjects, column))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("column \"%s\" specified more than once", name));
        check_series_type(column->vartype);
        subjects = lappend(subjects, column);
    }
    return subjects;
}

} // namespace

const Kind gapless{
    .function = "gapless",
    .noun = "gapless numbers",
    .ledger = "counter",
    .first_type = INT8OID,
    // Always true. It gives the table a key even where there is only one series.
    .own_column = "uuidx_series",
    .own_type = BOOLOID,
    .keyed_by_first = false,
    // Only the counter remembers the numbers of deleted rows.
    .rebuilt_on_restore = false,
    .catch_up = count_existing_rows,
    .forget = forget_counters,
    .learn = learn_count,
};

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_add_gapless) {
    require_arguments(fcinfo);
    const char *name = NameStr(*PG_GETARG_NAME(1));
    Relation table = open_for_guarding(gapless, PG_GETARG_OID(0), name);
    Var *column = column_named(table, name);
    check_number_column(table, *column);
    List *subjects = with_series(list_make1(column), table, PG_GETARG_ARRAYTYPE_P(2));
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
        add_guard(gapless, table, subjects, partitioned_triggers);
    else
        add_guard(gapless, table, subjects, plain_triggers);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_drop_gapless) {
    require_arguments(fcinfo);
    drop_guard(gapless, PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));
    PG_RETURN_VOID();
}
