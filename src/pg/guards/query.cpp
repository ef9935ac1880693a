#include "pg/guards/query.hpp"

extern "C" {
#include "access/heaptoast.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

SPIPlanPtr prepare(const char *sql, Oid type, int options) {
    SPIPlanPtr plan = SPI_prepare_cursor(sql, OidIsValid(type) ? 1 : 0, &type, options);
    if (!plan)
        elog(ERROR, "could not prepare \"%s\": %s", sql, SPI_result_code_string(SPI_result));
    return plan;
}

// Names are part of the text, so a rename leads to a new plan.
SPIPlanPtr kept_plan(const char *sql, Oid type) {
    struct Entry {
        std::array<uint64, 2> key;
        SPIPlanPtr plan;
    };
    static HTAB *plans;
    if (!plans) {
        HASHCTL control{};
        control.keysize = sizeof(Entry::key);
        control.entrysize = sizeof(Entry);
        plans = hash_create("uuidx guard plans", 16, &control, HASH_ELEM | HASH_BLOBS);
    }
    const auto *text = reinterpret_cast<const unsigned char *>(sql);
    const std::array<uint64, 2> key{type, hash_bytes_extended(text, int(strlen(sql)), 0)};
    if (auto *entry = static_cast<Entry *>(hash_search(plans, &key, HASH_FIND, nullptr)))
        return entry->plan;

    SPIPlanPtr plan = prepare(sql, type, CURSOR_OPT_GENERIC_PLAN);
    SPI_keepplan(plan);
    return static_cast<Entry *>(hash_search(plans, &key, HASH_ENTER, nullptr))->plan = plan;
}

// Appends copies of SPI's result rows, made in the given context, and returns their size.
size_t take_rows(List **rows, TupleDesc shape, MemoryContext context) {
    check_shape(SPI_tuptable->tupdesc, shape);
    MemoryContext spi = MemoryContextSwitchTo(context);
    size_t bytes = 0;
    for (HeapTuple row : std::span(SPI_tuptable->vals, SPI_processed)) {
        row = HeapTupleHasExternal(row) ? toast_flatten_tuple(row, shape) : heap_copytuple(row);
        *rows = lappend(*rows, row);
        bytes += HEAPTUPLESIZE + row->t_len;
    }
    MemoryContextSwitchTo(spi);
    return bytes;
}

} // namespace

const char *sql_type(Oid type) {
    return format_type_extended(type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

const char *sql_constraint(Oid constraint) {
    const char *name = get_constraint_name(constraint);
    if (!name)
        report_altered_ledger();
    return quote_identifier(name);
}

const char *sql_equals(const char *left, Oid type, const char *right) {
    StringInfo sql = makeStringInfo();
    generate_operator_clause(sql, left, type, lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr,
                             right, type);
    return sql->data;
}

bool fits(Oid type, Oid column_type) {
    return OidIsValid(type) && (type == column_type || getBaseType(type) == column_type);
}

void check_shape(TupleDesc found, TupleDesc expected) {
    if (found->natts != expected->natts)
        report_altered_ledger();
    for (int i = 0; i < found->natts; i++)
        if (!fits(TupleDescAttr(found, i)->atttypid, TupleDescAttr(expected, i)->atttypid))
            report_altered_ledger();
}

void report_altered_ledger() {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("a guard's registry or counter table has been altered"),
            errhint("Drop the guard and add it again."));
}

Parameter ledger_rows(List *rows, TupleDesc shape) {
    Parameter array = array_of(shape->tdtypeid, rows,
                               [&](HeapTuple row) { return heap_copy_tuple_as_datum(row, shape); });
    array.prepared = true;
    return array;
}

Result query(const char *sql, Parameter parameter, TupleDesc shape) {
    MemoryContext caller = CurrentMemoryContext;
    SPI_connect();
    SPIPlanPtr plan =
        parameter.prepared ? kept_plan(sql, parameter.type) : prepare(sql, parameter.type, 0);
    const int status = SPI_execute_snapshot(plan, &parameter.value, nullptr, GetLatestSnapshot(),
                                            InvalidSnapshot, false, true, 0);
    if (status < 0)
        elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(status));
    Result result{SPI_processed, NIL};
    if (shape && SPI_tuptable)
        take_rows(&result.rows, shape, caller);
    SPI_finish();
    return result;
}

Result query_as_owner(Oid relation, const char *sql, Parameter parameter, TupleDesc shape) {
    return as_owner(relation, [&] { return query(sql, parameter, shape); });
}

Portal open_cursor(const char *sql) {
    SPI_connect();
    SPIPlanPtr plan = prepare(sql, InvalidOid, CURSOR_OPT_NO_SCROLL);
    CommandCounterIncrement();
    PushActiveSnapshot(GetLatestSnapshot());
    Portal cursor = SPI_cursor_open(nullptr, plan, nullptr, nullptr, true);
    PopActiveSnapshot();
    SPI_finish();
    return cursor;
}

List *fetch_chunk(Portal cursor, TupleDesc shape) {
    MemoryContext caller = CurrentMemoryContext;
    List *rows = NIL;
    SPI_connect();
    for (size_t bytes = 0; bytes < chunk_bytes();) {
        SPI_cursor_fetch(cursor, true, 256);
        if (SPI_processed == 0)
            break;
        bytes += take_rows(&rows, shape, caller);
        SPI_freetuptable(SPI_tuptable);
    }
    SPI_finish();
    return rows;
}

} // namespace uuidx::guards
