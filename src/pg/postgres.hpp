// The first include of every file that talks to the server.
//
// PostgreSQL reports errors by longjmp, so in src/pg no object with a destructor may live across a
// call into it.
#pragma once

// PostgreSQL redefines snprintf and its kin as macros; the standard headers must come first.
#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <string_view>

// The library is built with hidden symbols. Version 15 does not mark the ones it needs to see.
#define PGDLLEXPORT __attribute__((visibility("default")))

extern "C" {
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/tuplestore.h"
}

// Defined in a build against YugabyteDB's headers, which leaves out what only PostgreSQL runs.
#if __has_include("pg_yb_utils.h")
#define UUIDX_YUGABYTE
#endif

namespace uuidx {

// Lets a range-based for walk a list of pointers or of OIDs that does not change meanwhile.
inline std::span<ListCell> cells(const List *list) {
    return list ? std::span(list->elements, list->length) : std::span<ListCell>();
}

} // namespace uuidx

// Heads the definition of a function that SQL can call. Its name starts with uuidx_.
#define SQL_FUNCTION(name)                                                                         \
    extern "C" {                                                                                   \
    PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                                      \
    PG_FUNCTION_INFO_V1(name);                                                                     \
    }                                                                                              \
    Datum name(PG_FUNCTION_ARGS)
