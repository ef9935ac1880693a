#include "pg/guards/query.hpp"

extern "C" {
#include "access/heaptoast.h"
#include "utils/guc.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

SPIPlanPtr prepare(const char *sql, const Parameters &parameters) {
    SPIPlanPtr plan =
        SPI_prepare(sql, parameters.count, const_cast<Oid *>(parameters.types.data()));
    if (!plan)
        elog(ERROR, "could not prepare \"%s\": %s", sql, SPI_result_code_string(SPI_result));
    return plan;
}

// Copies SPI's result into that memory context, and disconnects.
QueryResult finish(MemoryContext memory) {
    QueryResult result{SPI_processed, NIL, nullptr};
    if (SPI_tuptable) {
        MemoryContext spi = MemoryContextSwitchTo(memory);
        result.shape = CreateTupleDescCopy(SPI_tuptable->tupdesc);
        for (HeapTuple row : std::span(SPI_tuptable->vals, SPI_processed))
            result.rows = lappend(result.rows, HeapTupleHasExternal(row)
                                                   ? toast_flatten_tuple(row, result.shape)
                                                   : heap_copytuple(row));
        MemoryContextSwitchTo(spi);
    }
    SPI_finish();
    return result;
}

} // namespace

const char *sql_type(Oid type) {
    return format_type_extended(type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

const char *sql_expression(Oid relation, const char *alias, const void *expression) {
    const int settings = NewGUCNestLevel();
    set_meanwhile("search_path", "pg_catalog, pg_temp");
    set_meanwhile("datestyle", "ISO");
    set_meanwhile("intervalstyle", "postgres");
    set_meanwhile("extra_float_digits", "3");
    const char *sql = deparse_expression(static_cast<Node *>(const_cast<void *>(expression)),
                                         deparse_context_for(alias, relation), true, true);
    AtEOXact_GUC(false, settings);
    return sql;
}

const char *sql_equals(const char *left, Oid type, const char *right) {
    StringInfo sql = makeStringInfo();
    generate_operator_clause(sql, left, type, lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr,
                             right, type);
    return sql->data;
}

const char *Parameters::add(Oid type, Datum value) {
    Assert(size_t(count) < types.size());
    types[count] = type;
    values[count] = value;
    return psprintf("$%d", ++count);
}

QueryResult query(const char *sql, const Parameters &parameters, Snapshot snapshot) {
    MemoryContext caller = CurrentMemoryContext;
    SPI_connect();
    SPIPlanPtr plan = prepare(sql, parameters);
    // A read-only statement is one that keeps the snapshot's command id.
    const int status = SPI_execute_snapshot(plan, const_cast<Datum *>(parameters.values.data()),
                                            nullptr, snapshot ? snapshot : GetLatestSnapshot(),
                                            InvalidSnapshot, snapshot != nullptr, true, 0);
    if (status < 0)
        elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(status));
    return finish(caller);
}

QueryResult query_as_owner(Oid relation, const char *sql, const Parameters &parameters,
                           Snapshot snapshot) {
    return as_owner(relation, [&] { return query(sql, parameters, snapshot); });
}

Cursor Cursor::open(Oid relation, const char *sql, Snapshot snapshot) {
    return as_owner(relation, [&] {
        SPI_connect();
        PushActiveSnapshot(snapshot);
        Portal portal = SPI_cursor_open(nullptr, prepare(sql, {}), nullptr, nullptr, true);
        PopActiveSnapshot();
        SPI_finish();
        return Cursor{relation, portal};
    });
}

QueryResult Cursor::fetch() const {
    const QueryResult result = as_owner(relation, [&] {
        MemoryContext caller = CurrentMemoryContext;
        SPI_connect();
        SPI_cursor_fetch(portal, true, 256);
        return finish(caller);
    });
    if (!result.rows)
        SPI_cursor_close(portal);
    return result;
}

} // namespace uuidx::guards
