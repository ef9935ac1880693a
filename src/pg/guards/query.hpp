// Writing and running SQL: for DDL, and for all work on the SQL path.
#pragma once

#include "pg/guards/catalog.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "executor/spi.h"
}

namespace uuidx::guards {

const char *sql_type(Oid type);

// An expression on the relation, whose columns are qualified by the alias. It means the same under
// any search path and settings.
const char *sql_expression(Oid relation, const char *alias, const void *expression);

// "left = right" by the type's own equality, whatever the search path.
const char *sql_equals(const char *left, Oid type, const char *right);

// A statement's $1, $2 and so on.
struct Parameters {
    int count = 0;
    std::array<Oid, 2 * INDEX_MAX_KEYS> types;
    std::array<Datum, 2 * INDEX_MAX_KEYS> values;

    // Adds one that is not null, and returns how the statement refers to it.
    const char *add(Oid type, Datum value);
};

struct QueryResult {
    uint64 processed;
    List *rows; // of HeapTuple
    TupleDesc shape;
};

// Without a snapshot, the statement runs with one that is taken now, whatever the isolation level.
QueryResult query(const char *sql, const Parameters &parameters = {}, Snapshot snapshot = nullptr);

// query(), as the relation's owner.
QueryResult query_as_owner(Oid relation, const char *sql, const Parameters &parameters = {},
                           Snapshot snapshot = nullptr);

// A cursor that reads as the relation's owner.
struct Cursor {
    Oid relation;
    Portal portal;

    static Cursor open(Oid relation, const char *sql, Snapshot snapshot);
    // The next few rows. When there are none left, it closes the cursor.
    QueryResult fetch() const;
};

} // namespace uuidx::guards
