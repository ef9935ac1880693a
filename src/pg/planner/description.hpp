// What the planner pass (pass.cpp) knows about a function of an id.
//
// To describe a function, add a row to one of the two tables below, and create the function with
// SUPPORT uuidx_internal.planner_support. The id is always its first argument. The names in a
// description are those of functions in uuidx_internal.
#pragma once

#include "pg/postgres.hpp"

#include "core/id_time.hpp"

// Declares a function that another file defines with SQL_FUNCTION.
using SqlFunction = Datum(FunctionCallInfo);

namespace uuidx::planner {

// Which values of an id's type have a time.
enum class Timed { all, version_7, not_negative };

// A function that gives an id's time, which never falls as the id rises. If `side` is set, it is
// instead the function of a time operator such as "id >= t", and returns whether the id's time is
// on that side of t.
struct TimeFunction {
    PGFunction function;
    // bound(time, side, the function's other arguments) is bound() of core/id_time.hpp.
    const char *bound;
    Timed timed;
    std::optional<Side> side = std::nullopt;
    int64 resolution_us = 1000;
};

// A function that gives no two ids the same result.
struct Reversible {
    PGFunction function;
    // inverse(result, the function's other arguments) is the id that has exactly this result, or
    // null if none has. An overload takes and gives arrays.
    const char *inverse;
};

extern const std::span<const TimeFunction> time_functions;     // time_queries/descriptions.cpp
extern const std::span<const Reversible> reversible_functions; // public_ids/descriptions.cpp

// Null if the function has no such description.
const TimeFunction *as_time_function(Oid function);
const Reversible *as_reversible(Oid function);

// Whether a described function, or an operator on one, is anywhere in the expression or list.
bool has_described_function(void *expression);

} // namespace uuidx::planner
