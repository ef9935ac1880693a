// How guards run SQL: one table at a time, as that table's owner, on the latest committed data.
#pragma once

#include "pg/owner.hpp"

extern "C" {
#include "access/htup_details.h"
#include "executor/spi.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {

inline HeapTuple row_in(const ListCell &cell) {
    return static_cast<HeapTuple>(cell.ptr_value);
}

const char *sql_type(Oid type);
const char *sql_constraint(Oid constraint);

// "left = right" by the type's own equality, whatever the search path.
const char *sql_equals(const char *left, Oid type, const char *right);

// A statement's $1. With `prepared`, the plan is kept: that is for a statement without scans, whose
// best plan is the same for any table size, and whose parameter has a type that lives and dies with
// its table.
struct Parameter {
    Oid type = InvalidOid;
    Datum value = 0;
    bool prepared = false;
};

// An array of element(row) for each of the rows.
template <typename Element>
Parameter array_of(Oid type, List *rows, Element element) {
    auto *elements = static_cast<Datum *>(palloc(sizeof(Datum) * list_length(rows)));
    std::transform(cells(rows).begin(), cells(rows).end(), elements,
                   [&](const ListCell &cell) { return element(row_in(cell)); });
    const TypeCacheEntry *layout = lookup_type_cache(type, 0);
    ArrayType *array = construct_array(elements, list_length(rows), type, layout->typlen,
                                       layout->typbyval, layout->typalign);
    return {get_array_type(type), PointerGetDatum(array)};
}

// An array of a ledger's rows, for a statement that is kept prepared.
Parameter ledger_rows(List *rows, TupleDesc shape);

struct Result {
    uint64 processed;
    List *rows; // of HeapTuple
};

// Runs the statement with a snapshot taken now, whatever the isolation level. The rows that it
// returns are checked to have the given shape.
Result query(const char *sql, Parameter parameter = {}, TupleDesc shape = nullptr);

// query(), as the relation's owner.
Result query_as_owner(Oid relation, const char *sql, Parameter parameter = {},
                      TupleDesc shape = nullptr);

// Whether a value of that type may go into a ledger's column.
bool fits(Oid type, Oid column_type);

// Raises an error unless the columns have the same types: an owner can alter a ledger at any time.
void check_shape(TupleDesc found, TupleDesc expected);
[[noreturn]] void report_altered_ledger();

Portal open_cursor(const char *sql);
List *fetch_chunk(Portal cursor, TupleDesc shape);

// Calls visit(rows) for each chunk of a query's rows, in a memory context that is then reset. The
// query is made by sql() and run as the relation's owner.
template <typename Sql, typename Visit>
void for_each_chunk(Oid relation, TupleDesc shape, Sql sql, Visit visit) {
    Portal cursor = as_owner(relation, [&] { return open_cursor(sql()); });
    MemoryContext chunk =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx chunk", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(chunk);
    while (List *rows = as_owner(relation, [&] { return fetch_chunk(cursor, shape); })) {
        visit(rows);
        MemoryContextReset(chunk);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(chunk);
    SPI_cursor_close(cursor);
}

// How many bytes of rows make a chunk. Working on one takes a few times as much.
inline size_t chunk_bytes() {
    return std::min(work_mem, 16 * 1024) * size_t{1024} / 8;
}

} // namespace uuidx::guards
